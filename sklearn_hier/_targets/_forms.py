"""Recognises the form of ``y`` and reads it into rows of labels.

The forms are one label a sample, label sets, indicators, paths, and several paths a sample. Rows
are paths only if the `hierarchy` says so, and never by their looks. Input that fits two forms is
refused, with a message that says how to write each.

A null entry is an *unlabelled* sample, which is left out. An empty set is a sample that has no
label, which counts.

`read_form` comes first. Then follow padding, the layout of batches, and the refusals.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import (
    PADDING_ID,
    ROW_TYPES,
    Label,
    LabelRows,
    as_integers,
    factorize,
    is_missing,
    listed,
    plain,
)
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier._utils.arrays import Coded, Unwrapped, integer_codes, offsets, row_offsets, unwrap
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._paths import (
    Path,
    could_be_a_name,
    marks_among,
    read_paths,
    separator_in,
    without_padding,
)

Columns = Sequence[Label] | None
_MANY_LABELS = 10_000


class Target(NamedTuple):
    """One ``y``, read. Its form is "labels", "sets", "indicator", "paths" or "multipaths"."""

    rows: LabelRows  # an indicator's names are a range until its columns are named
    form: str
    missing: np.ndarray | None = None  # marks the samples whose whole entry is null
    width: int = 0  # the cells in each row, if it was a table; 1 for bare labels
    joined: bool = False  # its rows of steps were joined into the labels of a delimited hierarchy

    @property
    def names(self) -> Any:
        return self.rows.names

    @property
    def size(self) -> int:
        return len(self.rows.indptr) - 1

    def with_names(self, names: Sequence[Label]) -> Target:
        return self._replace(rows=self.rows._replace(names=names))


def read_form(y: Any, header: Columns, what: str, classes: Columns, paths: bool) -> Target:
    """Read one unwrapped target, which messages call `what`."""
    if isinstance(y, LabelRows):  # already read, from a file or by a decision rule
        return Target(y, "sets")
    if isinstance(y, Coded):
        # Each distinct entry is read once, as if it were a sample, and the result is spread to all.
        (names, _, codes), form, missing, width, _ = _read_sequence(y.names, what, None, paths)
        rows = LabelRows(names, np.arange(len(y.codes) + 1), codes[y.codes])
        return Target(rows, form, None if missing is None else missing[y.codes], width)
    if scipy.sparse.issparse(y):
        return _read_sparse(y, what)
    unordered = isinstance(y, str | bytes | Mapping | set | frozenset)
    if unordered or not isinstance(y, Iterable) or getattr(y, "ndim", 1) == 0:
        raise ValueError(
            f"{what} must be a list or array with one entry for each sample, "
            f"not a {type(y).__name__}."
        )
    if isinstance(y, np.ndarray) and y.ndim > 1:
        if classes is None and header and all(isinstance(name, tuple) for name in header):
            classes = header
        return _read_table(y, header, what, classes, paths)
    return _read_sequence(y, what, classes, paths)


def _read_sparse(y: Any, what: str) -> Target:
    if y.ndim != 2:
        raise ValueError(f"A sparse {what} must be 2-D, with a column for each class.")
    matrix = y.tocsr()
    indptr, indices, is_one = matrix.indptr, matrix.indices, matrix.data == 1
    if not is_one.all():
        odd = matrix.data[~is_one & (matrix.data != 0)]
        if len(odd):
            raise ValueError(
                f"The sparse {what} holds {odd[0]}, but indicators are 0 or 1. If these are "
                "probabilities or scores, threshold them or use a score-based measure."
            )
        # A sparse matrix may store zeros, which are no labels.
        indptr, indices = offsets(is_one)[indptr], indices[is_one]
    return Target(LabelRows(range(matrix.shape[1]), indptr, indices), "indicator")


def _read_table(
    table: np.ndarray, header: Columns, what: str, classes: Columns, paths: bool
) -> Target:
    count, width = table.shape[:2]
    # One column of 0 and 1 holds the labels of a binary task, unless `classes` names one class.
    one_column = width == 1 and (classes is None or len(classes) != 1)
    may_indicate = table.ndim == 2 and not one_column and (classes is not None or not paths)
    if may_indicate and width and _is_binary(table, what):
        rows, columns = np.divmod(np.flatnonzero(table.astype(bool, copy=False)), width)
        indptr = row_offsets(rows, count)
        return Target(LabelRows(range(width), indptr, columns), "indicator")
    if paths:
        return _read_path_rows(table, table[:, 0] if table.ndim == 2 and width else ())
    if table.ndim > 2:
        raise ValueError(f'{what} has {table.ndim} dimensions. For paths, pass hierarchy="paths".')
    labels = _label_rows(table.ravel(), np.arange(count + 1) * width, what)
    if width == 1:
        return Target(labels, "labels", _unlabelled_samples(labels, table[:, 0]), 1)
    check_not_indicators(labels, width, header, what, classes)
    return Target(labels, "sets", None, width)


def _is_binary(table: np.ndarray, what: str) -> bool:
    if table.dtype.kind == "O":
        try:
            return set(map(plain, set(table.ravel().tolist()))) <= {0, 1}
        except TypeError:
            raise ValueError(f"A cell of {what} is a collection; put one label in each.") from None
    if table.dtype.kind in "iu" and table.size:
        return bool(table.min() >= 0 and table.max() <= 1)
    if table.dtype.kind in "iuf":
        return bool(((table == 0) | (table == 1)).all())
    return table.dtype.kind == "b"


def built_in_entries(y: Any) -> tuple[list[Any], set[type]]:
    """A sequence's entries, with arrays, tensors and series as lists; and their types."""
    if isinstance(y, np.ndarray):
        y = y.tolist()
    items = y if isinstance(y, list) else list(y)
    kinds = set(map(type, items))
    arrays = {
        kind for kind in kinds if hasattr(kind, "__array__") and not issubclass(kind, np.generic)
    }
    if not arrays:
        return items, kinds
    items = [unwrap(item).values if type(item) in arrays else item for item in items]
    items = [item.tolist() if isinstance(item, np.ndarray) else item for item in items]
    return items, set(map(type, items))


def _read_sequence(y: Any, what: str, classes: Columns, paths: bool) -> Target:
    if isinstance(y, np.ndarray) and y.dtype.kind in "iu" and not paths:
        return Target(_integer_rows(y, np.arange(len(y) + 1)), "labels", None, 1)
    items, kinds = built_in_entries(y)
    if any(issubclass(kind, Mapping) for kind in kinds):
        raise ValueError(
            f"{what} holds dicts. Pass each sample's labels as a set or a list; scores by label "
            "go in y_score."
        )
    row_kinds = {kind for kind in kinds if issubclass(kind, ROW_TYPES)}
    if not row_kinds and paths:
        check_not_delimited(items, what)
        return _read_path_rows(items, items)._replace(width=1)
    if not row_kinds:
        labels = _label_rows(items, np.arange(len(items) + 1), what)
        return Target(labels, "labels", _unlabelled_samples(labels, items), 1)
    if row_kinds == kinds and _may_be_indicator(items, kinds, classes):
        if classes is not None:
            return _read_table(np.array(items), None, what, classes, paths)
        if not paths:
            raise ValueError(
                f"{what} is nested lists of only 0 and 1, which is ambiguous. For indicators, "
                "name the columns with classes=; for the labels 0 and 1, pass a list of sets."
            )
    if paths:
        return _read_path_rows(items, items, kinds)
    rows = items
    if row_kinds != kinds:  # a bare label among rows is a row of one
        rows = [item if type(item) in row_kinds else [item] for item in items]
    indptr = offsets(np.fromiter(map(len, rows), dtype=np.int64, count=len(rows)))
    labels = _label_rows(list(itertools.chain.from_iterable(rows)), indptr, what)
    return Target(labels, "sets", None if rows is items else _unlabelled_samples(labels, items))


def _unlabelled_samples(rows: LabelRows, entries: Any) -> np.ndarray | None:
    """Marks the samples whose whole entry is null. An empty set or "" only has no label."""
    if None not in rows.names or not len(entries):
        return None
    return np.fromiter(map(is_missing, entries), dtype=bool, count=len(entries))


def _may_be_indicator(rows: list[Any], kinds: set[type], classes: Columns) -> bool:
    """Whether nested lists are equally long and hold only 0 and 1. Sets never indicate."""
    if not rows or any(issubclass(kind, set | frozenset) for kind in kinds):
        return False
    width = len(rows[0])
    if width == 0 or (width == 1 and (classes is None or len(classes) != 1)):
        return False
    return all(len(row) == width and all(map(_is_bit, row)) for row in rows)


def _is_bit(value: Any) -> bool:
    is_number = isinstance(value, int | float) or getattr(value, "ndim", None) == 0
    return is_number and value in (0, 1)


def _read_path_rows(y: Any, entries: Any, kinds: set[type] | None = None) -> Target:
    rows, several = read_paths(y, kinds)
    return Target(rows, "multipaths" if several else "paths", _unlabelled_samples(rows, entries))


def _integer_rows(values: np.ndarray, indptr: np.ndarray) -> LabelRows:
    names, codes = integer_codes(values)
    return LabelRows(names, indptr, codes)


def _label_rows(values: Any, indptr: np.ndarray, what: str) -> LabelRows:
    """From a flat list or array. Many integers are numbered without a look-up."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind in "iu":
            return _integer_rows(values, indptr)
        values = values.tolist()
    # This is twice as fast with 600,000 distinct labels, and makes no difference with a hundred.
    if len(values) >= _MANY_LABELS and (numbers := as_integers(values)) is not None:
        return _integer_rows(numbers, indptr)
    try:
        names, codes = factorize(values)
    except TypeError:
        raise ValueError(
            f'{what} has lists where labels should be. For paths, pass hierarchy="paths".'
        ) from None
    try:
        return LabelRows([plain(name) for name in names], indptr, codes)
    except ValueError as error:
        raise ValueError(f"{what}: {error}") from None


# --------------------------------------------------------------------------------------------------
# Takes out what only fills a row: -100 among integers, and the marks of a missing value.
# --------------------------------------------------------------------------------------------------


class Padding:
    """A mark is padding unless the hierarchy, or another argument that lists classes, has it."""

    def __init__(self, hierarchy: Any, *lists: Container[Label] | None) -> None:
        self.hierarchy = hierarchy if isinstance(hierarchy, Hierarchy) else ()
        self.declared = [classes for classes in (self.hierarchy, *lists) if classes]

    def _is_class(self, label: Label) -> bool:
        return any(label in classes for classes in self.declared)

    def out_of_target(self, target: Target, what: str) -> Target:
        """The target, with None for the names that are padding."""
        names = target.names
        if target.form in ("paths", "multipaths"):
            return target.with_names(self.out_of_paths(names, what))
        found = self._marks_in_table(names, what) if target.width > 1 else set()
        if PADDING_ID in names and not self._is_class(PADDING_ID):
            found.add(PADDING_ID)
        if not found:
            return target
        is_padding = np.array([name in found for name in names])
        if target.form == "labels":  # a sample whose one label is padding is unlabelled
            missing = is_padding[target.rows.codes]
            if target.missing is not None:
                missing |= target.missing
            target = target._replace(missing=missing)
        return target.with_names([None if name in found else name for name in names])

    def _marks_in_table(self, names: Sequence[Label], what: str) -> set[Label]:
        marks = marks_among(name for name in names if isinstance(name, str))
        doubtful = sorted(filter(could_be_a_name, marks))
        if doubtful and not self.declared:
            raise ValueError(
                f"The table {what} holds {listed(doubtful)}, which could be padding or a class. "
                "Pad with None; or, if it is a class, pass classes= or a list of sets."
            )
        return {mark for mark in marks if not self._is_class(mark)}

    def out_of_paths(self, paths: list[Any], what: str) -> list[Any]:
        """The paths without the marks that end them; None for one that has nothing else."""
        marks = marks_among(itertools.chain.from_iterable(filter(None, paths)))
        if not marks:
            return paths
        return [self._out_of_path(path, marks, what) if path else path for path in paths]

    def _out_of_path(self, given: Path, marks: set[str], what: str) -> Path | None:
        if len(given) == 1 and could_be_a_name(given[0]) and not self.hierarchy:
            raise ValueError(
                f"{what} has the path {list(given)!r}, which could be padding or a class. Write "
                "None for a missing one; if it is a class, pass "
                "hierarchy=Hierarchy.from_paths(all_paths)."
            )
        path = without_padding(given, marks, self.hierarchy)
        for end, step in enumerate(path, 1):
            if step in marks and path[:end] not in self.hierarchy:
                raise ValueError(
                    f"The path {list(given)!r:.120} of {what} has a gap, {step!r}. Padding may "
                    "only end a path: fill the missing level or close the gap. If it is a class, "
                    "pass hierarchy=Hierarchy.from_paths(all_paths)."
                )
        return path or None

    def out_of_scores(self, table: ScoreTable) -> ScoreTable:
        """Scores that were listed by label, without those of padding."""
        if not table.listed or PADDING_ID not in table.names or self._is_class(PADDING_ID):
            return table
        return table.columns(np.flatnonzero([name != PADDING_ID for name in table.names]))


# --------------------------------------------------------------------------------------------------
# How a truth was written, so that an accumulator can hold its batches to one form.
# --------------------------------------------------------------------------------------------------


_BARE = "one label a sample"
_ROWS = "a list of rows"


class Layout(NamedTuple):
    """How a truth was written. Later batches must agree, or a squeezed row would be misread."""

    kind: str  # in words, for messages
    levels: list[Any] | None = None  # the names of a frame's columns of paths

    def check_mixes_with(self, other: Layout) -> None:
        kinds = {self.kind, other.kind}
        if len(kinds) > 1 and (_BARE in kinds or _ROWS not in kinds):
            raise ValueError(
                f"y_true was {self.kind} in an earlier batch, and is {other.kind} now. Give every "
                "batch in one form; a batch of one sample keeps its first dimension."
            )
        if not (self.levels and other.levels):
            return
        shared = set(self.levels).intersection(other.levels)
        if any(self.levels.index(name) != other.levels.index(name) for name in shared):
            raise ValueError(
                f"The levels of y_true were {listed(self.levels)} in an earlier batch, and are "
                f"{listed(other.levels)} now. Put them in one order."
            )


def layout_of(y: Unwrapped, target: Target) -> Layout | None:
    """None if it could belong to any form: it has one column, or no label."""
    dimensions = getattr(y.values, "ndim", 1)
    if isinstance(target.names, range):
        return Layout(f"a matrix of {len(target.names):,} unnamed indicators")
    if target.form == "indicator":
        return Layout("a matrix of indicators")
    if target.joined:
        return Layout(_ROWS, y.header)
    if target.width == 1:
        has_label = any(name is not None for name in target.names)
        return Layout(_BARE) if dimensions == 1 and has_label else None
    if dimensions == 1:
        return Layout(_ROWS)
    return Layout(f"a {dimensions}-D table of labels", y.header if target.form == "paths" else None)


# --------------------------------------------------------------------------------------------------
# Input that fits one form, but is plainly meant as another, and so would be scored wrongly.
# --------------------------------------------------------------------------------------------------


_ROWS_JUDGED = 1000
_FEWEST_TOKENS = 3
_SENTENCES_JUDGED = 200
_MANY_TOKENS = 30
_FOR_TOKENS = (
    "For a label for each token, flatten both sides, as with .ravel() or itertools.chain. For "
    "label sets, pass a list of sets."
)


def _some_columns(rows: LabelRows, width: int) -> list[list[Label]]:
    """The columns of a table, over rows spread evenly through it."""
    table = rows.codes.reshape(-1, width)
    columns = table[:: len(table) // _ROWS_JUDGED + 1].T.tolist()
    return [[rows.names[code] for code in column] for column in columns]


def _are_bits(values: set[Label]) -> bool:
    return values <= {0, 1} or values <= {"0", "1"}


def check_not_indicators(
    rows: LabelRows,
    width: int,
    header: Sequence[Label] | None,
    what: str,
    classes: Sequence[Label] | None,
) -> None:
    """Refuse, as label sets, a table of miscoded indicators or one with a column of ids."""
    values = set(rows.names) - {None, PADDING_ID}
    if not values:
        return
    are_bits = _are_bits(values) or values == {-1, 1}
    columns = _some_columns(rows, width)
    if are_bits and PADDING_ID in rows.names:  # padded labels, unlike masked bits, never repeat
        are_bits = any(row.count(value) > 1 for row in zip(*columns) for value in values)
    has_a_column_a_class = classes is not None and len(classes) == width
    are_counts = (
        has_a_column_a_class
        and values.isdisjoint(classes or ())
        and all(type(value) is int for value in values)
    )
    if are_bits or are_counts:
        raise ValueError(
            f"{what} looks like an indicator matrix, but holds {listed(rows.names)}. Indicators "
            "must be the numbers 0 and 1, with none missing; for label sets, pass a list of sets."
        )
    binary = [_are_bits(set(column)) for column in columns]
    repeats = any(len(set(row)) < len(row) for row in zip(*itertools.compress(columns, binary)))
    kinds = [set(map(type, column)) - {type(None)} for column in columns]
    if not all(binary) and (repeats or (header and any(binary))):
        odd, others = binary.index(False), "0/1 indicators"
    elif {int} in kinds and {str} in kinds:
        odd, others = kinds.index({int}), "labels that are text"
    else:
        _check_not_sequences(columns, values, what)
        return
    raise ValueError(
        f"Column {header[odd] if header else odd!r} of {what} holds "
        f"{listed(dict.fromkeys(columns[odd]), 3)}, beside {others}. If these are ids, leave the "
        "column out; for label sets, pass a list of sets."
    )


def _check_not_sequences(columns: list[list[Label]], values: set[Label], what: str) -> None:
    """Refuse rows of class ids with a place for each token, which as sets would nearly all match.

    Such a row has more ids than there are classes, or most of its ids are repeats.
    """
    if not all(type(value) is int for value in values) or len(columns) < _FEWEST_TOKENS:
        return
    rows = [[value for value in row if value in values] for row in zip(*columns)]
    n_ids, n_distinct = sum(map(len, rows)), sum(len(set(row)) for row in rows)
    if max(map(len, rows)) > len(values) or n_ids > 2 * n_distinct:
        raise ValueError(
            f"The rows of {what} repeat their class ids, so they are no label sets. {_FOR_TOKENS}"
        )


def check_not_sentences(true: LabelRows, predictions: Sequence[LabelRows], hierarchy: Any) -> None:
    """Refuse a truth with a tag for each token. As sets, tags in the wrong places would match.

    A list of labels may repeat one by accident. Sentences do so often, and their predictions have
    just their lengths; or, if those were cut short, most of their tags are repeats.
    """
    n_rows = len(true.indptr) - 1
    rows = []
    for row in range(0, n_rows, n_rows // _SENTENCES_JUDGED + 1):
        codes = true.codes[true.indptr[row] : true.indptr[row + 1]].tolist()
        labels = [true.names[code] for code in codes if true.names[code] is not None]
        if len(labels) >= _FEWEST_TOKENS:
            rows.append(labels)
    repeating = [row for row in rows if len(set(row)) < len(row)]
    if not repeating:
        return
    is_aligned = any(np.array_equal(true.indptr, pred.indptr) for pred in predictions)
    n_tokens, n_distinct = sum(map(len, rows)), sum(len(set(row)) for row in rows)
    # A quarter of the rows.
    often_repeats = 4 * len(repeating) >= len(rows)
    mostly_repeats = n_tokens >= _MANY_TOKENS and n_tokens > 2 * n_distinct
    if not (mostly_repeats or (is_aligned and often_repeats)):
        return
    # A short path is often filled up with copies of its last step.
    if not are_levels(list(itertools.zip_longest(*rows)), hierarchy):
        raise ValueError(
            f"The rows of y_true repeat their labels, as in {listed(repeating[0])}, so they look "
            f"like sentences of tags and not like label sets. {_FOR_TOKENS}"
        )


def check_not_grades(true: LabelRows, class_counts: Container[int]) -> None:
    """Refuse a truth with a whole number for each class, such as a grade or a count.

    Read as class ids, each row would hold about every class, so that any ranking is perfect.
    `class_counts` has the number of classes, by each argument that tells it.
    """
    lengths = np.diff(true.indptr)
    width = int(lengths.max(initial=0))
    if width < 2 or lengths.min() < width or not all(type(name) is int for name in true.names):
        return
    has_room_for_all_values = len(lengths) > 1 and width == len(true.names) >= _FEWEST_TOKENS
    if width in class_counts or has_room_for_all_values:
        raise ValueError(
            f"y_true has a whole number for each of {width:,} classes, such as "
            f"{listed(true.names, 3)}, so it looks like grades or counts. Indicators must be 0 and "
            "1, as y_true > 0 gives; mean_ndcg takes grades. For label sets, pass a list of sets."
        )


def check_no_id_column(
    scores: Any, names: Sequence[Label], known: Container[Label], what: str
) -> None:
    """Refuse a column that no sample has as a label, and that counts rows instead of scoring."""
    if not isinstance(scores, np.ndarray) or len(scores) < 2:
        return
    part = scores[:_ROWS_JUDGED]
    counting = np.flatnonzero((part == np.round(part)).all(axis=0) & np.isfinite(part).all(axis=0))
    binary = ((part == 0) | (part == 1)).all(axis=0)
    if len(counting) == len(names) and binary.sum() != len(names) - 1:
        return  # ranks or votes
    for place in counting.tolist():
        all_differ = len(set(part[:, place])) == len(part)
        could_be_scores = binary[place] and len(part) == 2  # one 0 and one 1
        if names[place] not in known and all_differ and not could_be_scores:
            raise ValueError(
                f"Column {names[place]!r} of {what} looks like ids, not scores. Leave it out; or, "
                "if it is a class, list all the classes in classes=."
            )


def are_levels(columns: Sequence[Sequence[Label]], hierarchy: Any = None) -> bool:
    """Whether each column of a table lies under the one before."""
    steps = {
        (upper, lower)
        for left, right in itertools.pairwise(columns)
        for upper, lower in zip(left, right)
        if lower is not None and upper != lower
    }
    if not steps or any(upper is None for upper, _ in steps):
        return False
    if isinstance(hierarchy, Hierarchy):
        return all(low in hierarchy and up in hierarchy.ancestors(low) for up, low in steps)
    tops, lowers = set(columns[0]), {lower for _, lower in steps}
    few_tops = 1 < len(tops) <= len(columns[0]) / 2 and tops.isdisjoint(lowers)
    mostly_filled = 2 * sum(step is not None for step in columns[1]) > len(columns[1])
    return few_tops and mostly_filled and len(steps) <= 1.5 * len(lowers)  # "Other" may recur


def check_not_levels(rows: LabelRows, width: int, what: str, hierarchy: Any) -> None:
    """Refuse the levels of paths as label sets."""
    if are_levels(_some_columns(rows, width), hierarchy):
        raise ValueError(
            f"The columns of {what} look like the levels of paths, which a flat measure would "
            'count as separate labels. Pass hierarchy="paths", or only the last label of each '
            "row; for label sets, pass a list of sets."
        )


def check_not_delimited(labels: list[Any], what: str) -> None:
    for label in dict.fromkeys(labels):
        if isinstance(label, str) and separator_in(label):
            raise ValueError(
                f"{what} holds {label!r}, which would be a path of one step. Split it into a list "
                "of steps, or use Hierarchy.from_delimited."
            )


def check_not_leaves(
    paths: list[Label], others: list[Label], what: str, bare: bool, hierarchy: Any
) -> None:
    """Refuse paths of one step that are rather the last steps of the other side's paths."""
    if any(len(path) > 1 for path in paths) or all(len(path) == 1 for path in others):
        return
    tops = {path[0] for path in others}
    if isinstance(hierarchy, Hierarchy):
        tops.update(path[0] for path in hierarchy.children(None))
    strays = {path[0] for path in paths} - tops
    deeper = strays.intersection(step for path in others for step in path[1:])
    if deeper or (bare and len(strays) == len(paths) > 0):
        raise ValueError(
            f"{what} has the bare labels {listed(sorted(deeper or strays), 3)} where the other "
            "side has whole paths. Write each as its path from the top, or give both sides as "
            "labels, with a Hierarchy of their edges."
        )


def check_not_printed(true_paths: list[Label], paths: list[Label], what: str) -> None:
    """An estimator that casts its target to strings predicts "1.0" for 1."""
    true_tops, tops = ({path[0] for path in side} for side in (true_paths, paths))
    if tops.isdisjoint(true_tops) and any(f"{top}.0" in tops for top in true_tops):
        raise ValueError(
            f"{what} has the steps {listed(sorted(tops), 2)} where y_true has whole numbers: "
            "floats were turned into strings. Train on integers or strings."
        )
