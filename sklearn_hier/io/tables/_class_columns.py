"""Which columns are the classes of a matrix? Known classes, and columns that are like them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sklearn_hier.io.tables._columns import Column, places_of
from sklearn_hier.io.tables._entries import entries_of
from sklearn_hier.io.tables._roles import Evidence, Roles
from sklearn_hier.io.tables._table import as_numbers, is_whole

Columns = Sequence[Column]
_OF_LABELS = "label", "true", "pred"
_MARKS = -1, 0, 1  # where -1 may stand for "uncertain"


class Classes(NamedTuple):
    proved: list[Column]
    doubtful: list[Column]  # nearly like those
    are_known: bool  # the hierarchy or another file has some of them


def list_classes(columns: Columns, evidence: Evidence) -> Classes:
    known = [column for column in columns if _is_known_class(column, evidence)]
    if len(known) == 1 and not known[0].is_numeric:  # such as a column "text" beside that label
        known = []
    models = known or _unknown_classes(columns, evidence)
    found = Classes(list(models), [], bool(known))
    if not any(column.is_numeric for column in models):
        return found
    kind, modelled = _Kind.of(models), set(models)
    for column in columns:
        if column in modelled or column.is_headed("score", "id", *_OF_LABELS):
            continue
        if kind.fits(column):
            found.proved.append(column)
        elif kind.nearly_fits(column):
            found.doubtful.append(column)
    return found


def _is_known_class(column: Column, evidence: Evidence) -> bool:
    if column.is_nameless:
        return False
    if column.heading in evidence.known:
        return column.is_numeric or len(column.values) <= 2
    return column.heading in evidence.known.headings and _holds_marks(column)


def _holds_marks(column: Column) -> bool:
    return column.is_numeric and bool(np.isin(column.given_numbers, _MARKS).all())


def _unknown_classes(columns: Columns, evidence: Evidence) -> list[Column]:
    """Without a known heading, it takes two columns of 0 and 1, or two of scores."""
    source = evidence.source
    marks = [column for column in columns if _holds_marks(column)]
    scores = [column for column in columns if column.is_real and not source.is_truth]
    if not all(column.heading for column in columns):  # then the numbers must be all there is
        is_label_and_score = len(columns) == 2 and columns[0].is_binary and columns[1].is_real
        is_matrix = all(x.is_within_0_and_1 for x in columns) and not is_label_and_score
        is_matrix = is_matrix or len(marks) == len(columns)
        is_matrix = is_matrix or len(scores) == len(columns) == len(source.classes or ())
        is_full = all(np.array_equal(x.filled, columns[0].filled) for x in columns)
        return list(columns) if is_matrix and is_full and len(columns) > 1 else []
    for column in columns:  # class1 and class2 can be classes, but "label" cannot
        is_numbered = column.heading[-1].isdigit() and column.is_within_0_and_1
        if column.is_headed(*_OF_LABELS) and not is_numbered:
            return []
    if not source.wants_scores:
        scores = [column for column in scores if column.is_probability]
    more = max(marks, scores, key=len)
    return more if len(more) > 1 else []


class _Kind(NamedTuple):
    """What the cells of the classes are like."""

    low: float
    high: float
    is_real: bool

    @classmethod
    def of(cls, classes: Columns) -> _Kind:
        numeric = [column for column in classes if column.is_numeric]
        low = min(column.given_numbers.min() for column in numeric)
        high = max(column.given_numbers.max() for column in numeric)
        return cls(low, high, any(column.is_real for column in numeric))

    @property
    def is_of_marks(self) -> bool:
        return not self.is_real and self.low >= -1 and self.high <= 1

    def fits(self, column: Column) -> bool:
        numbers = column.given_numbers
        if not column.is_numeric:  # where only the labels are marked, a class may have no mark
            return self.is_of_marks and not column.filled.any()
        if self.is_of_marks or not numbers.any():
            return _holds_marks(column)
        if column.is_real != self.is_real:
            return False
        if self.low >= 0 and self.high <= 1:
            return column.is_within_0_and_1
        margin = (self.high - self.low) / 2
        return self.low - margin <= numbers.min() and numbers.max() <= self.high + margin

    def nearly_fits(self, column: Column) -> bool:
        if not column.is_numeric:
            return False
        if self.is_of_marks:
            return column.is_probability or np.isin(column.given_numbers, _MARKS).mean() > 0.75
        is_unbounded = self.low < 0 or self.high > 1
        return column.is_within_0_and_1 or (is_unbounded and column.is_real == self.is_real)


def could_name_classes(column: Column, classes: Columns) -> bool:
    """Whether a column beside a matrix could hold the labels, as a model's best class does."""
    if column.is_headed(*_OF_LABELS) or (len(classes) == 1 and not column.is_numeric):
        return True
    return not column.is_numeric and any(other.heading in column.values for other in classes)


def is_vector(columns: Columns, evidence: Evidence) -> bool:
    """Whether one column holds, in each row, a list with a number for each class."""
    if len(columns) > 1:
        return False
    entries = entries_of(evidence.table.taken(slice(200)), places_of(columns))
    lengths, numbers = np.bincount(entries.rows, minlength=1), as_numbers(entries.cells)
    if numbers is None or not 1 < lengths.min() == lengths.max():
        return False
    if evidence.source.score_column or np.isin(numbers, (0, 1)).all():
        return True
    are_labels = any(cell in evidence.known for cell in entries.cells.gather_every(lengths[0]))
    return not (evidence.source.is_truth or are_labels or is_whole(numbers[:: lengths[0]]))


def as_matrix(columns: Columns, evidence: Evidence) -> Roles:
    """A matrix of 0 and 1 holds labels, and any other holds scores."""
    source = evidence.source
    has_scores = any(column.is_numeric and not _holds_marks(column) for column in columns)
    has_zeros = any((column.given_numbers == 0).any() for column in columns)
    if not has_zeros and any((column.given_numbers == -1).any() for column in columns):
        has_scores = True  # the signs of a decision function
    if source.is_truth or not (has_scores or source.wants_scores):
        return Roles("matrix", columns)
    return Roles("matrix", [], columns)
