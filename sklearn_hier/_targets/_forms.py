"""Recognises the form of ``y`` and reads it into rows of labels."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import gather, keep_entries, offsets
from sklearn_hier._labels import ROW_TYPES, Label, LabelRows, factorize, listed, plain, plain_list
from sklearn_hier.hierarchy._paths import as_path, read_paths


@dataclass(frozen=True)
class Target:
    """One ``y``, read. Its form is "labels", "sets", "indicator", "paths" or "multipaths"."""

    rows: LabelRows
    form: str
    named: bool = True  # False: indicator columns, for now named by their positions

    def __len__(self) -> int:
        return len(self.rows.indptr) - 1

    def with_names(self, names: list[Label]) -> Target:
        return replace(self, rows=self.rows._replace(names=names), named=True)


class ScoreColumns(NamedTuple):
    """Stands in for a score matrix, whose columns get their names as an indicator's do."""

    shape: tuple[int, int]
    header: Any  # a DataFrame's columns, or None


class KnownNames(list[Label]):
    """Distinct labels of a hierarchy, with their nodes. They need no further checks."""

    nodes: np.ndarray


def label_rows(sets: Iterable[tuple[Label, ...]]) -> LabelRows:
    """Number tuples of labels. It is quick when the same tuples recur."""
    distinct, which = factorize(sets)
    names, codes = factorize(itertools.chain.from_iterable(distinct))
    positions, lengths = gather(offsets(list(map(len, distinct))), which)
    return LabelRows(names, offsets(lengths), codes[positions])


def class_names(classes: Any, paths: bool, what: str = "classes") -> list[Label]:
    """A list of distinct labels from a parameter."""
    if isinstance(classes, KnownNames):
        return classes
    names = plain_list(classes, what)
    return [as_path(name) for name in names] if paths else names


def read_form(y: Any, what: str, classes: list[Label] | None, paths: bool) -> Target:
    """Read one target, which messages call `what`. An indicator may come back unnamed."""
    if isinstance(y, LabelRows):  # already read, for callers that score one y many times
        target = Target(y, "sets")
    elif isinstance(y, ScoreColumns):
        target = _read_sparse(sparse.csr_array(y.shape, dtype=bool), what)
        if y.header is not None:
            target = _with_header(target, y.header, what, classes, paths)
    elif sparse.issparse(y):
        target = _read_sparse(y, what)
    else:
        if hasattr(y, "__array__") and not hasattr(y, "columns"):
            y = np.asarray(y)
        unordered = isinstance(y, str | bytes | Mapping | set | frozenset)
        if unordered or not isinstance(y, Iterable) or getattr(y, "ndim", 1) == 0:
            raise ValueError(
                f"{what} must be a list or array with one entry for each sample, "
                f"not a {type(y).__name__}."
            )
        if hasattr(y, "columns"):
            target = _read_frame(y, what, classes, paths)
        elif isinstance(y, np.ndarray) and y.ndim > 1:
            target = _read_table(y, what, classes, paths)
        else:
            target = _read_sequence(y, what, classes, paths)
    if not len(target):
        raise ValueError(f"{what} has no samples.")
    return target


def _read_sparse(y: Any, what: str) -> Target:
    if y.ndim != 2:
        raise ValueError(f"A sparse {what} must be 2-D, with a column for each class.")
    matrix = sparse.csr_array(y)
    if not np.all(matrix.data == 1):
        odd = matrix.data[(matrix.data != 0) & (matrix.data != 1)]
        if len(odd):
            raise ValueError(
                f"The sparse {what} holds {odd[0]}, but indicators are 0 or 1. If these are "
                "probabilities or scores, threshold them or use a score-based measure."
            )
        matrix = keep_entries(matrix, matrix.data != 0)
    rows = LabelRows(range(matrix.shape[1]), matrix.indptr, matrix.indices)
    return Target(rows, "indicator", named=False)


def _read_frame(frame: Any, what: str, classes: list[Label] | None, paths: bool) -> Target:
    columns = list(frame.columns)
    if hasattr(frame, "sparse") and len(columns) > 1:
        target = _read_sparse(frame.sparse.to_coo(), what)
    else:
        named_by_paths = all(isinstance(column, tuple) for column in columns)
        known = columns if named_by_paths and classes is None else classes
        target = _read_table(np.asarray(frame), what, known, paths)
    return _with_header(target, frame.columns, what, classes, paths)


def _with_header(
    target: Target, header: Any, what: str, classes: list[Label] | None, paths: bool
) -> Target:
    """Name an indicator's columns by its frame's, unless those are just positions."""
    by_position = type(header).__name__ == "RangeIndex" and list(header[:2]) in ([0], [0, 1])
    if target.form != "indicator" or by_position:
        return target
    names = class_names(header, paths, f"The header of {what}")
    if classes is None or set(names) <= set(classes):
        return target.with_names(names)
    if set(names).isdisjoint(classes):
        return target
    raise ValueError(
        f"{what} has the columns {listed([x for x in names if x not in classes])}, which are not "
        "in classes. Make the two agree, or leave classes out."
    )


def _read_table(table: np.ndarray, what: str, classes: list[Label] | None, paths: bool) -> Target:
    one_column = table.shape[1] == 1 and (classes is None or len(classes) != 1)
    may_indicate = table.ndim == 2 and not one_column and (classes is not None or not paths)
    if may_indicate and table.shape[1] and _is_binary(table, what):
        return _read_sparse(sparse.csr_array(table.astype(bool, copy=False)), what)
    if paths:
        return _read_path_rows(table)
    if table.ndim > 2:
        raise ValueError(f'{what} has {table.ndim} dimensions. For paths, pass hierarchy="paths".')
    indptr = np.arange(len(table) + 1) * table.shape[1]
    rows = _label_rows(table.ravel().tolist(), indptr, what)
    if may_indicate:
        _check_not_miscoded(rows.names, table.shape[1], what, classes)
    return Target(rows, "labels" if table.shape[1] == 1 else "sets")


def _is_binary(table: np.ndarray, what: str) -> bool:
    if table.dtype.kind == "O":
        try:
            return set(map(plain, set(table.ravel().tolist()))) <= {0, 1}
        except TypeError:
            raise ValueError(f"A cell of {what} is a collection; put one label in each.") from None
    if table.dtype.kind in "iu" and table.size:
        return bool(table.min() >= 0 and table.max() <= 1)
    return table.dtype.kind in "biuf" and bool(((table == 0) | (table == 1)).all())


def _check_not_miscoded(
    names: list[Label], width: int, what: str, classes: list[Label] | None
) -> None:
    """Refuse a table that is nearly an indicator: as label sets it would score, and wrongly."""
    values = set(names) - {None}
    near = values <= {0, 1} or values <= {"0", "1"} or values == {-1, 1}
    foreign = classes is not None and len(classes) == width and values.isdisjoint(classes)
    if width > 1 and values and (near or (foreign and all(type(x) is int for x in values))):
        raise ValueError(
            f"{what} looks like an indicator matrix, but holds {listed(names)}. Indicators must "
            "be the numbers 0 and 1, with none missing; for label sets, pass a list of sets."
        )


def _read_sequence(y: Any, what: str, classes: list[Label] | None, paths: bool) -> Target:
    if isinstance(y, np.ndarray) and y.dtype.kind in "iu" and not paths:
        names, codes = np.unique(y, return_inverse=True)
        return Target(LabelRows(names.tolist(), np.arange(len(y) + 1), codes), "labels")
    items = y.tolist() if isinstance(y, np.ndarray) else y if isinstance(y, list) else list(y)
    kinds = set(map(type, items))
    if any(issubclass(kind, Mapping) for kind in kinds):
        raise ValueError(f"{what} holds dicts. Pass each sample's labels as a set or a list.")
    row_kinds = {kind for kind in kinds if issubclass(kind, ROW_TYPES) or hasattr(kind, "to_numpy")}
    if not row_kinds and not paths:
        return Target(_label_rows(items, np.arange(len(items) + 1), what), "labels")
    if not row_kinds:
        _check_not_delimited(items, what)
    if row_kinds == kinds and _may_be_indicator(items, kinds, classes):
        if classes is not None:
            return _read_table(np.array(items), what, classes, paths)
        if not paths:
            raise ValueError(
                f"{what} is nested lists of only 0 and 1, which is ambiguous. For indicators, "
                "name the columns with classes=; for the labels 0 and 1, pass a list of sets."
            )
    if paths:
        return _read_path_rows(items)
    if row_kinds != kinds:
        items = [item if type(item) in row_kinds else [item] for item in items]
    indptr = offsets(np.fromiter(map(len, items), dtype=np.int64, count=len(items)))
    return Target(_label_rows(itertools.chain.from_iterable(items), indptr, what), "sets")


def _may_be_indicator(rows: list[Any], kinds: set[type], classes: list[Label] | None) -> bool:
    if not rows or any(issubclass(kind, set | frozenset) for kind in kinds):
        return False
    width = len(rows[0])
    if width == 0 or (width == 1 and (classes is None or len(classes) != 1)):
        return False
    number = (int, float, np.number, np.bool_)
    return all(
        len(row) == width and all(isinstance(x, number) and x in (0, 1) for x in row)
        for row in rows
    )


def _read_path_rows(y: Any) -> Target:
    rows, several = read_paths(y)
    return Target(rows, "multipaths" if several else "paths")


def _label_rows(values: Iterable[Any], indptr: np.ndarray, what: str) -> LabelRows:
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


def _check_not_delimited(labels: list[Any], what: str) -> None:
    for label in dict.fromkeys(labels):
        if isinstance(label, str) and ("/" in label or ">" in label or "::" in label):
            raise ValueError(
                f"{what} holds {label!r}, which would be a path of one step. Split it into a list "
                "of steps, or use Hierarchy.from_delimited."
            )
