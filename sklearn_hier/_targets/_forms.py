"""Recognises the form of ``y`` and reads it into rows of labels."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import (
    ROW_TYPES,
    Label,
    LabelRows,
    as_integers,
    factorize,
    is_missing,
    plain,
)
from sklearn_hier._targets._lookalikes import check_not_delimited, check_not_indicators
from sklearn_hier._utils.arrays import integer_codes, offsets, row_offsets
from sklearn_hier._utils.frames import Coded, unwrap
from sklearn_hier.hierarchy._paths import read_paths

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
