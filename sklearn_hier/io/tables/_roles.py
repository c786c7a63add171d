"""Gives each column of a table its role: the ids, the labels, their scores, or none.

A role comes from a flag, or else from a heading, or else from a column's position. All that is
asked of the values is their form, such as whether they are numbers. A column is never preferred for
what it holds. Where these rules do not settle a role, the user is shown the columns and asked.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._records import Records
from sklearn_hier.io._source import LAYOUTS, Offer, Source, option
from sklearn_hier.io.tables._columns import (
    Column,
    Known,
    Reading,
    answer,
    column_question,
    columns_of,
    counts_up,
    joined,
    level_number,
    named_places,
    places_of,
    plain_heading,
    stem,
)
from sklearn_hier.io.tables._table import (
    PAIR_CELL,
    FileTable,
    LabelCells,
    as_numbers,
    entries_of,
    is_list,
    is_whole,
    split_pairs,
)

Columns = Sequence[Column]
LARGEST_GRADE = 10
_ROWS_FOR_GRAMMAR = 200  # the rest are held to it when they are read


@dataclass
class Roles:
    """A table with the roles of its columns, and once they have been carried out, its records."""

    table: FileTable
    columns: Columns
    reading: Reading
    has_both_sides: bool = False  # the truth and a run are columns of this one file
    taken: Sequence[int] = ()  # the columns that serve its other sides
    records: Records = field(init=False)

    @property
    def source(self) -> Source:
        return self.table.source

    @cached_property
    def ids(self) -> Column | None:
        """None, if the rows go by position."""
        places = self.reading.id_column
        return joined([self.columns[place] for place in places]) if places else None

    @property
    def labels(self) -> list[Column]:
        return [self.columns[place] for place in self.reading.label_column]

    @property
    def numbers(self) -> list[Column]:
        return [self.columns[place] for place in self.reading.score_column]

    @property
    def spare(self) -> list[Column]:
        """The columns that are passed over, but for those whose purpose is plain."""
        left = _left(self.table, self.columns, {*self.reading.places, *self.taken})
        return [] if self.table.fixed else [column for column in left if not column.is_empty]

    def question(self, doubt: str, mend: str, known: Known, *answers: Offer) -> FileFormatError:
        return column_question(self.table, doubt, mend, known.classes, answers)

    def answer(self, meaning: str, **options: Any) -> Offer:
        return answer(self.table, meaning, **options)

    def name_the_labels(self) -> str:
        """The advice that ends most questions."""
        if self.has_both_sides:
            advice = f"Name them with {option('true_column')} and {option('pred_column')}."
        else:
            advice = f"Name the labels with {self.source.advice('label_column', 'COLUMN')}."
        if any(column.is_numeric for column in self.columns[1:]):
            numbers = "grades" if self.source.is_truth and not self.has_both_sides else "scores"
            advice += f" If they have {numbers}, name those with {option('score_column')}."
        if len(self.columns) > 2 and not self.source.ranked and not self.source.levels:
            advice += f" If they are the steps of a path, add {option('levels', True)}."
        return advice


def roles_of(
    table: FileTable, known: Known, truth: Roles | None = None, other_runs: Sequence[FileTable] = ()
) -> Roles:
    """The roles in a file of one side; or, with a `truth`, of a run in that truth's own file."""
    columns = columns_of(table)
    if table.fixed is not None:
        ids = (0,) if table.has_ids else ()
        return Roles(table, columns, Reading(table.fixed.layout, ids, table.fixed.labels))
    if table.source.layout not in (None, *LAYOUTS) or table.source.layout == "trec":
        raise table.source.error(None, f"this table cannot have the layout {table.source.layout}.")
    if truth is None:
        file = Roles(table, columns, Reading(id_column=_ids(table, columns, known)))
    else:
        taken = [*truth.reading.places, *(x for run in other_runs for x in named_columns(run))]
        file = Roles(table, columns, Reading(id_column=truth.reading.id_column), True, taken)
    file.reading = _labels_and_numbers(file, known)
    if truth is not None and set(truth.reading.label_column) & set(file.reading.places):
        doubt = "it holds the truth and the predictions, and no column can serve as both."
        raise file.question(doubt, file.name_the_labels(), known)
    return file


def roles_of_both_sides(table: FileTable, runs: Sequence[FileTable], known: Known) -> Roles:
    """The truth's roles in a file that also holds the runs."""
    columns = columns_of(table)
    taken = {place for run in runs for place in named_columns(run)}
    taken |= {x.place for x in columns if x.is_headed("pred", "score", "rank")}
    ids = _ids_of_both_sides(table, columns, taken)
    file = Roles(table, columns, Reading(id_column=ids), True, list(taken))
    file.reading = _labels_and_numbers(file, known)
    return file


def named_columns(table: FileTable) -> tuple[int, ...]:
    """The columns that flags give to the labels and their numbers."""
    return named_places(table, [*table.source.label_column, *table.source.score_column])


def _left(table: FileTable, columns: Columns, used: set[int]) -> list[Column]:
    """The columns without a role, but not a frame's index, groups, texts or empty nameless ones."""

    def has_a_purpose(column: Column) -> bool:
        if column.place in (*table.group_places, *table.text_places):
            return not column.is_headed("label", "true")
        if column.is_empty:  # Under a heading, it may be a class that no document has.
            return column.is_nameless or column.is_headed("score", "rank")
        is_index = table.header is not None and column.place == 0 and column.is_headed_as_an_index
        return is_index and len(columns) > 1

    return [x for x in columns if x.place not in used and not has_a_purpose(x)]


# The ids


def _named_ids(table: FileTable) -> tuple[int, ...] | None:
    """The ids as far as flags and the container give them."""
    source = table.source
    if list(source.id_column) == ["none"] and "none" not in (table.header or ()):
        return ()
    if places := named_places(table, source.id_column, "id_column" not in source.for_all):
        return places
    return None if table.has_ids else ()


def _ids(table: FileTable, columns: Columns, known: Known) -> tuple[int, ...]:
    """The one column with an id's heading, or else the first, after any row counter."""
    if (named := _named_ids(table)) is not None:
        return named
    taken = named_columns(table)
    free = [column for column in columns if column.place not in taken]
    headed = [x for x in free if x.is_headed("query" if table.source.ranked else "id")]
    if len(headed) == 1:
        return places_of(headed)
    if not free or len(columns) == 1 or _is_all_matrix(table, columns, known):
        return ()
    if table.header is not None and free[0].is_row_counter and len(columns) > 2 and free[1:]:
        has_another_role = free[1].is_headed("label", "true", "pred", "score", "rank")
        is_a_level = level_number(free[1].heading) is not None
        if not (has_another_role or is_a_level or _is_all_matrix(table, columns[1:], known)):
            return (free[1].place,)
    return (free[0].place,)


def _is_all_matrix(table: FileTable, columns: Columns, known: Known) -> bool:
    """Whether even the first of these columns is a class's."""
    first, source = columns[0], table.source
    if table.header is None:
        return first.is_real and all(column.is_within_0_and_1 for column in columns)
    if first.is_headed_as_an_index:
        return False
    if source.layout == "matrix" or source.wants_scores:
        return first.is_real or (first.holds_marks and not first.is_unique)
    return first in _matrix_columns(table, columns, known)


def _ids_of_both_sides(table: FileTable, columns: Columns, taken: set[int]) -> tuple[int, ...]:
    """Each row is a sample, unless a flag names the ids. Other ids only give the rows names."""
    if (named := _named_ids(table)) is not None:
        return named
    free = _left(table, columns, {*taken, *named_columns(table)})
    if headed := [column for column in free if column.is_headed("id")]:
        # Groups tell apart the rows of one id, as when two systems' rows are stacked.
        return () if table.group_places and not headed[0].is_unique else (headed[0].place,)
    n_needed = (not named_columns(table)) + (not taken)  # for the sides that have no column yet
    first = columns[0]
    could_be_a_side = first.is_headed("label", "true") or level_number(first.heading) is not None
    is_spare = first.is_row_counter or (first in free and len(free) > n_needed)
    return (0,) if is_spare and first.is_unique and not could_be_a_side else ()


# The labels and their numbers


def _labels_and_numbers(file: Roles, known: Known) -> Reading:
    source, table = file.source, file.table
    labels: Columns = [file.columns[x] for x in named_places(table, source.label_column)]
    numbers: Columns = [file.columns[x] for x in named_places(table, source.score_column)]
    used = {*file.reading.id_column, *file.taken, *places_of([*labels, *numbers])}
    left = _left(table, file.columns, used)
    if source.layout in ("rows", "pairs") and not (numbers or file.has_both_sides):
        return _reading(file, source.layout, labels or left)
    if source.layout == "matrix":
        return _as_matrix(file, numbers or labels or left, are_scores=bool(numbers))

    if labels:
        if not numbers and _are_all_classes(file, labels, known):
            return _as_matrix(file, labels)
        # Once the labels are named, other columns are passed over, unless scores are called for.
        if not numbers and (_needs_numbers(source) or source.is_cut):
            numbers = _numbers(file, left)
        return _with_layout(file, labels, numbers, known)

    if len(numbers) > 1:
        return _as_matrix(file, numbers, are_scores=True)
    if not numbers and (classes := _matrix(file, left, known)):
        return _as_matrix(file, classes)
    numbers = numbers or _by_number(_numbers(file, left))
    left = [column for column in left if column not in numbers]
    if len(numbers) == 1 and (source.score_column or not left):  # It may need no other column.
        if _hold_pairs(file, numbers, known):
            return _reading(file, "pairs", numbers)
        if _is_vector(file, numbers, known):
            return _as_matrix(file, numbers, are_scores=True)
    return _with_layout(file, _by_number(_labels(file, left, known)), numbers, known)


def _reading(file: Roles, layout: str, labels: Columns, numbers: Columns = ()) -> Reading:
    """The order of the labels is their ranking, or that of a path's steps."""
    of_labels, of_numbers = (tuple(x.place for x in columns) for columns in (labels, numbers))
    return Reading(layout, file.reading.id_column, of_labels, of_numbers)


def _by_number(columns: Columns) -> Columns:
    """In the order of the numbers in their headings, since top10 is often saved before top2."""
    numbers = [re.findall(r"\d+", column.heading) for column in columns]
    if not all(numbers):
        return columns
    order = sorted(range(len(columns)), key=lambda place: list(map(int, numbers[place])))
    return [columns[place] for place in order]


def _needs_numbers(source: Source) -> bool:
    return source.layout in ("scores", "ranks") or source.wants_scores


def _matrix(file: Roles, left: Columns, known: Known) -> Columns:
    """The columns of a matrix, which has one for each class; or none."""
    source = file.source
    if source.layout or source.levels or source.container == "filter" or len(left) < 2:
        return []
    if file.table.header is not None:
        found = _matrix_columns(file.table, left, known)
        is_said = source.wants_scores and not any(
            x.is_headed("label", "true", "pred") for x in left
        )
        return found or (left if is_said and all(column.is_real for column in left) else [])
    is_label_and_score = len(left) == 2 and left[0].holds_marks and left[1].is_real
    is_full = all(np.array_equal(column.filled, left[0].filled) for column in left)
    are_cells = all(column.is_within_0_and_1 or column.holds_marks for column in left)
    are_listed = len(left) == len(source.classes or ()) and all(x.is_numeric for x in left)
    return left if is_full and (are_listed or (are_cells and not is_label_and_score)) else []


def _matrix_columns(table: FileTable, columns: Columns, known: Known) -> Columns:
    """Two or more columns of numbers under the names of classes; or a truth's own 0 and 1."""
    source = table.source
    headed = [x for x in columns if not x.is_nameless and (x.is_numeric or x.is_empty)]
    if source.classes is not None:  # which may stand in for the headings 0, 1, 2 and so on
        listed = {*source.classes, *map(str, range(len(source.classes)))}
        if len(found := [column for column in headed if column.heading in listed]) > 1:
            return found
    if len(found := [column for column in headed if column.heading in known]) > 1:
        return found
    marks = [column for column in headed if column.holds_marks or column.is_empty]
    if not (source.is_truth or source.alone) or sum(not x.is_empty for x in marks) < 2:
        return []
    # Beside a column of labels, 0 and 1 are features. But among them, "y" or "tag2" is a class.
    for column in columns:
        is_plain = plain_heading(column.heading) in ("label", "labels", "class")
        if is_plain or column.is_headed("true", "pred"):
            return []
        if column.is_headed("label") and column not in marks:
            return []
    return marks


def _are_all_classes(file: Roles, named: Columns, known: Known) -> bool:
    """Whether columns that are named as the labels are a matrix."""
    source = file.source
    if source.layout or source.levels or not all(x.is_numeric or x.is_empty for x in named):
        return False
    if file.table.header is None:
        return bool(_matrix(file, named, known))
    if len(named) < 2 or (named[0].holds_marks and named[1].is_real):
        return False
    are_cells = all(x.is_within_0_and_1 or x.holds_marks or x.is_empty for x in named)
    return are_cells or any(column.heading in known for column in named)


def _as_matrix(file: Roles, columns: Columns, are_scores: bool = False) -> Reading:
    """A matrix of 0 and 1 holds labels, and any other holds scores."""
    source, columns = file.source, sorted(columns, key=lambda column: column.place)
    has_scores = any(column.is_numeric and not column.holds_marks for column in columns)
    has_zeros = any((column.given_numbers == 0).any() for column in columns)
    if not has_zeros and any((column.given_numbers == -1).any() for column in columns):
        has_scores = True  # the signs of a decision function
    if are_scores or (not source.is_truth and (has_scores or source.wants_scores)):
        return _reading(file, "matrix", [], columns)
    return _reading(file, "matrix", columns)


def _numbers(file: Roles, left: Columns) -> Columns:
    """The scores, ranks or grades: under their usual headings, or else third and last."""
    source, is_named = file.source, bool(file.source.label_column)
    if file.table.header is not None:
        headed = [x for x in left if x.is_headed("score")] or [
            x for x in left if x.is_headed("rank")
        ]
        if headed:
            return headed
    elif len(left) == 2 and not is_named and _could_be_their_numbers(file, *left):
        return left[1:]
    if _needs_numbers(source):  # They are said to be there, so the only numbers will be they.
        numeric = [x for x in left[0 if is_named else 1 :] if x.is_numeric]
        return numeric if len(numeric) == 1 else []
    return []


def _could_be_their_numbers(file: Roles, labels: Column, last: Column) -> bool:
    if last.is_within_0_and_1 and last.text.head(100).str.contains("[.,]").any():
        return True
    if not last.is_numeric or not np.array_equal(labels.filled, last.filled):
        return False
    is_any_number = file.source.ranked
    return is_any_number or counts_up(last, file.ids) or _are_fractions(last.given_numbers, labels)


def _are_fractions(numbers: np.ndarray, labels: Column) -> bool:
    """Codes such as ICD-9's 401.9 are fractions too, but they stand beside others of their kind."""
    if is_whole(numbers):
        return False
    is_code = np.abs(numbers).max() > 1 and labels.text.str.contains(r"^[A-Z]?\d+[.,]\d+$").any()
    return not is_code


def _labels(file: Roles, left: Columns, known: Known) -> Columns:
    """The first rule that applies. Headings that differ only in a number go together."""
    source, table = file.source, file.table
    own_side = "true" if source.is_truth else "pred"
    is_only_labels = table.header is None or (source.lines and table.delimiter == " ")
    if is_only_labels and not (file.has_both_sides and len(left) > 1):
        return left
    if len({column.heading for column in left}) == 1 and table.header is not None:
        return left
    if not left and not file.has_both_sides:
        return left
    of_this_side = [x for x in left if x.is_headed(own_side)]
    levels = [x for x in left if level_number(x.heading) is not None]
    headed = [x for x in left if x.is_headed("label")]
    if source.alone:  # The caller has not said which side it is, so any of these could be meant.
        of_this_side = headed = [x for x in left if x.is_headed("true", "pred", "label")]
    if _are_steps(source) and not file.has_both_sides:
        other_side = "pred" if source.is_truth else "true"
        headed = [column for column in left if not column.is_headed(other_side)]
        if len(headed) > 1 and len(of_this_side) < 2 and len(levels) < 2:
            return headed
    found = of_this_side or (levels if len(levels) > 1 else headed)
    if len({stem(column.heading) for column in found}) == 1:
        # evaluator.py's header is "label1 ... labelN".
        stems = {stem(found[0].heading), ""} if found[0].heading[-1].isdigit() else ()
        return [x for x in left if x in found or (x.heading and stem(x.heading) in stems)]

    sides = "the truth" if source.is_truth else "the predictions"
    if file.has_both_sides or source.alone:
        sides = "the labels" if source.alone else "the truth and the predictions"
    answers = []
    could_be_cells = all(column.is_real or column.holds_marks for column in left)
    if len(left) > 1 and could_be_cells and not file.has_both_sides:
        answers.append(file.answer("it is a matrix, with a column for each class", layout="matrix"))
    doubt = f"it does not say which columns hold {sides}."
    raise file.question(doubt, file.name_the_labels(), known, *answers)


def _are_steps(source: Source) -> bool:
    return source.levels or source.layout == "levels"


def _with_layout(file: Roles, labels: Columns, numbers: Columns, known: Known) -> Reading:
    """How the labels, and any numbers, are laid out in their columns."""
    source = file.source
    depths = [level_number(column.heading) for column in labels]
    have_level_headings = len(labels) > 1 and None not in depths and len(set(depths)) > 1
    if _are_steps(source) or (have_level_headings and not source.layout and not source.ranked):
        return _reading(file, "levels", labels)
    if not source.score_column and _are_of_the_whole_row(file, labels, numbers):
        numbers = []
    if numbers:
        return _reading(file, _scores_or_ranks(file, labels, numbers, known), labels, numbers)
    if source.layout in ("scores", "ranks"):  # but no column of numbers, so each label has its own
        return _reading(file, source.layout, labels)
    if source.layout == "pairs" or (labels and _hold_pairs(file, labels, known)):
        return _reading(file, "pairs", labels)
    if source.layout != "rows" and _is_vector(file, labels, known):
        return _as_matrix(file, labels)
    return _reading(file, "long" if source.layout == "long" else "rows", labels)


def _are_of_the_whole_row(file: Roles, labels: Columns, numbers: Columns) -> bool:
    """Whether the numbers leave the labels' order alone, as one confidence beside a list does."""
    source = file.source
    if source.container == "filter" or (source.is_truth and len(labels) > 1):
        return True
    if len(numbers) != 1 or not labels:
        return False
    if source.alone and source.is_truth and numbers[0].is_real:  # `read_labels` on a prediction
        return file.table.header is not None and (file.ids is None or file.ids.is_unique)
    return _lengths(file, labels).max() > 1 and _lengths(file, numbers).max() <= 1


def _scores_or_ranks(file: Roles, labels: Columns, numbers: Columns, known: Known) -> str:
    source, first = file.source, numbers[0]
    if not labels or (len(numbers) != len(labels) and not source.score_column):
        doubt = "it does not say which scores belong to which labels."
        raise file.question(doubt, file.name_the_labels(), known)
    if source.layout in ("scores", "ranks"):
        return source.layout
    if first.is_headed("score") or (source.is_truth and (source.score_column or source.ranked)):
        return "scores"
    if first.is_headed("rank") or counts_up(first, file.ids):
        return "ranks"
    if first.is_headed("order"):
        offers = [
            file.answer("the lowest is best", layout="ranks"),
            file.answer("the highest is best", layout="scores"),
        ]
        raise source.error(file.table.lines[0], f"is a lower number in {first} better?", offers)
    return "scores"


# Lists within cells


def _first_entries(file: Roles, columns: Columns) -> LabelCells:
    return entries_of(file.table.taken(slice(_ROWS_FOR_GRAMMAR)), places_of(columns)).with_values()


def _lengths(file: Roles, columns: Columns) -> np.ndarray:
    return np.bincount(_first_entries(file, columns).rows, minlength=1)


def _hold_pairs(file: Roles, columns: Columns, known: Known) -> bool:
    """Whether each label comes with its number: as a:0.9, or in turn in a list or in columns."""
    source, entries = file.source, _first_entries(file, columns)
    pairs = split_pairs(entries) if len(entries.rows) and source.layout != "rows" else None
    if pairs is None:
        return False
    labels, numbers = pairs[0].cells, pairs[1]
    if source.is_truth:  # JSON and Parquet can hold labels with their grades.
        are_graded = as_numbers(labels) is None and np.abs(numbers).max() <= LARGEST_GRADE
        is_one_list = len(columns) == 1 and is_list(columns[0].cells)
        return file.table.typed and is_one_list and are_graded and not entries.all_match(PAIR_CELL)
    if entries.all_match(PAIR_CELL):  # as codes such as GO:0008150 do too
        if any(cell in known for cell in entries.cells):
            return False
        could_be_scores = not is_whole(numbers) or _needs_numbers(source)
        could_be_scores &= not entries.cells.str.contains(r":0\d+$").any()  # as in HP:0000118
        return any(x in known for x in labels) or (could_be_scores and labels.n_unique() > 1)
    if len(columns) == 1 and as_numbers(labels) is None:
        return not any(cell in known for cell in entries.cells.gather_every(2, 1))
    has_only_numbers = labels.str.contains(r"^0?[.,]\d+$").any()
    return not has_only_numbers and _are_fractions(numbers, Column(labels))


def _is_vector(file: Roles, columns: Columns, known: Known) -> bool:
    """Whether one column holds, in each row, a list with a number for each class."""
    if len(columns) != 1:
        return False
    entries = _first_entries(file, columns)
    lengths, numbers = np.bincount(entries.rows, minlength=1), as_numbers(entries.cells)
    if numbers is None or not 1 < lengths.min() == lengths.max():
        return False
    if file.source.score_column or np.isin(numbers, (0, 1)).all():
        return True
    are_labels = any(cell in known for cell in entries.cells.gather_every(lengths[0]))
    return not (file.source.is_truth or are_labels or is_whole(numbers[:: lengths[0]]))
