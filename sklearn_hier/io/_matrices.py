"""The layout with a column for each class, and 0/1 or a score in each cell."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier.io._advice import option
from sklearn_hier.io._entries import Entries, entries_of
from sklearn_hier.io._grouping import grouped
from sklearn_hier.io._headings import says, stem
from sklearn_hier.io._records import Records
from sklearn_hier.io._roles import Roles
from sklearn_hier.io._table import Table, as_numbers, as_text, is_list, is_whole


def read_matrix(
    table: Table, roles: Roles, ids: pl.Series | None, known: Container[str]
) -> Records | None:
    """The table's records, if it is a matrix."""
    source, matrix, names = table.source, table.extras.get("matrix"), None
    if matrix is None:
        places = roles.labels or roles.scores
        if (roles.labels and roles.scores) or (source.layout or table.layout) not in (
            None,
            "matrix",
        ):
            return None
        matrix, names = _numbers(table, places)
        if matrix is None or not _is_matrix(table, roles, matrix, names, known):
            return None
    names = _class_names(table, matrix.shape[1], names)
    if hasattr(matrix, "tocoo"):
        return _from_sparse(table, matrix.tocoo(), names)
    blank = np.isnan(matrix) if matrix.dtype.kind == "f" else np.zeros((len(matrix), 1), bool)
    absent, ones = np.asarray(blank.all(axis=1)), matrix == 1
    is_binary = (ones | (matrix == 0) | blank).all()
    if is_binary and not (matrix == 0).any():  # only the labels are marked
        absent[:] = blank[:] = False
    for row in np.flatnonzero(blank.any(axis=1) & ~absent)[:1]:
        reason = f"there is no number for {names[blank[row].argmax()]!r}. Fill the cell in."
        raise source.error(table.lines[row], reason)
    if is_binary and not (roles.scores or source.wants_scores):
        rows, columns = np.nonzero(ones)
        entries = Entries(rows, pl.Series(names).gather(columns))
        records = grouped(table, ids, entries, None, "indicators", absent=absent)
    elif source.is_truth:
        raise _no_truth(table, matrix[~(ones | (matrix == 0) | blank)][0])
    else:
        nothing = Entries(np.zeros(0, dtype=int), pl.Series([], dtype=pl.String))
        records = grouped(table, ids, nothing, None, "matrix", absent=absent)
        records.matrix = matrix if matrix.dtype.kind == "f" else matrix.astype(float)
    records.classes = names
    return records


def _no_truth(table: Table, value: Any) -> Exception:
    reason = f"a matrix of true labels holds 0 and 1, not {value:g}. Are the files swapped?"
    return table.source.error(table.lines[0], reason)


def _numbers(table: Table, places: Sequence[int]) -> tuple[np.ndarray | None, list[str] | None]:
    """The columns, or the equally long lists in one column, as floats; and their headings."""
    columns = [table.columns[place] for place in places]
    if len(columns) == 1:
        first = entries_of(table.taken(slice(20)), places)
        if len(first.rows) <= min(table.height, 20) or as_numbers(first.cells) is None:
            return None, None
        entries = entries_of(table, places)
        numbers, counts = (
            as_numbers(entries.cells),
            np.bincount(entries.rows, minlength=table.height),
        )
        even = numbers is not None and counts.min() == counts.max()
        return numbers.reshape(table.height, -1) if even else None, None  # type: ignore[union-attr]
    if not columns or any(is_list(x) or as_numbers(x.head(3)) is None for x in columns[:3]):
        return None, None
    matrix = np.empty((len(columns), table.height))
    for values, column in zip(matrix, columns):
        if (numbers := as_numbers(column)) is None:
            return None, None
        values[:] = numbers
    names = list(map(table.name, places))
    return matrix.T, names if all(names) else None


def _is_matrix(
    table: Table, roles: Roles, matrix: np.ndarray, names: list[str] | None, known: Container[str]
) -> bool:
    """Whether these numbers belong to classes, and are not labels themselves."""
    source, given = table.source, matrix[~np.isnan(matrix)]
    if source.layout == "matrix" or roles.scores or (source.wants_scores and names and names[2:]):
        return True
    if names is None and len(given) < matrix.shape[1] * (~np.isnan(matrix[:, 0])).sum():
        return False
    if len(names or ()) == 2 and says(names[1], "score", "rank"):  # type: ignore[index]
        return False
    if np.isin(given, (0, 1)).all() or np.isin(given, (-1, 1)).all():
        return True
    if source.is_truth or (
        names and len(set(map(stem, names))) == 1 and says(names[0], "label", "pred")
    ):
        return False
    if any(name in known for name in names or ()) or (
        source.wants_scores and not is_whole(matrix[:, 0]) and names
    ):
        return True
    first = entries_of(table.taken(slice(200)), roles.labels)
    labels = as_text(first.cells).filter(pl.Series(first.places == 0))
    if len(source.classes or ()) == matrix.shape[1] and not is_whole(given):
        return True
    return not is_whole(matrix[:, 0]) and not any(label in known for label in labels)


def _class_names(table: Table, width: int, names: list[str] | None) -> list[str]:
    source = table.source
    by_position = names is None or names == list(map(str, range(width)))
    if source.classes is not None and by_position:
        if len(source.classes) != width:
            reason = (
                f"it has {width:,} columns, but {option('classes')} names {len(source.classes):,}."
            )
            raise source.error(table.lines[0], reason)
        return list(source.classes)
    if names is None:
        raise source.error(
            table.lines[0],
            f"this is a matrix of {width:,} columns without names. Give it a header of classes, or "
            f"list them with {option('classes')}. If the numbers are labels, pass "
            f"{source.advice('layout', 'rows')}.",
        )
    if len(set(names)) < width:
        repeated = {name for name in names if names.count(name) > 1}
        raise source.error(table.lines[0], f"the header repeats {listed(repeated)}.")
    return names


def _from_sparse(table: Table, cells: Any, names: list[str]) -> Records:
    stored = cells.data != 0
    entries = Entries(cells.row.astype(np.int64), pl.Series(names).gather(cells.col)).kept(stored)
    values = cells.data[stored].astype(float)
    if (values == 1).all() and not table.source.wants_scores:
        records = grouped(table, None, entries, None, "indicators")
    elif table.source.is_truth:
        raise _no_truth(table, values[values != 1][0])
    else:
        records = grouped(table, None, entries, values, "matrix")
    records.classes = names
    return records
