"""The records of a matrix, which has a column for each class and 0/1 or a score in each cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier.io._advice import option
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables._columns import Known
from sklearn_hier.io.tables._entries import NO_VALUE, Entries, entries_of
from sklearn_hier.io.tables._grouping import Ids, grouped
from sklearn_hier.io.tables._roles import Roles
from sklearn_hier.io.tables._table import Table, first_marked, is_list, numbers_in


def matrix_records(file: Roles, ids: Ids | None, known: Known) -> Records:
    table, reading = file.table, file.reading
    source, places = table.source, reading.label_column or reading.score_column
    matrix, headings = table.extras.get("matrix"), None
    if matrix is None:
        matrix, headings = _numbers(file, places)
    names = _class_names(table, matrix.shape[1], headings or _class_ids(file, matrix, known))
    if hasattr(matrix, "tocoo"):
        return _from_sparse(table, matrix.tocoo(), names)
    if reading.uncertain_cells is not None:
        matrix = np.where(matrix == -1, reading.uncertain_cells, matrix)
    is_blank = np.isnan(matrix) if matrix.dtype.kind == "f" else np.zeros((len(matrix), 1), bool)
    is_one = matrix == 1
    is_binary = bool((is_one | (matrix == 0) | is_blank).all())
    only_labels_are_marked = is_binary and not (matrix == 0).any()
    absent = np.asarray(is_blank.all(axis=1))
    if reading.blank_cells is not None or only_labels_are_marked:
        is_one |= is_blank & bool(reading.blank_cells)
        absent[:] = False
    elif (row := first_marked(is_blank.any(axis=1) & ~absent)) is not None:
        reason = f"there is no number for {names[is_blank[row].argmax()]!r}. Fill the cell in."
        raise source.error(table.lines[row], reason)
    if is_binary and not (reading.score_column or source.wants_scores):
        rows, columns = np.nonzero(is_one)
        entries = Entries(rows, pl.Series(names).gather(columns))
        records = grouped(table, ids, entries, None, "indicators", absent)
    elif source.is_truth:
        raise _no_truth(table, matrix, ~(is_one | (matrix == 0) | is_blank))
    else:
        nothing = Entries(np.zeros(0, dtype=int), pl.Series([], dtype=pl.String))
        records = grouped(table, ids, nothing, None, "matrix", absent, matrix)
    records.classes = names
    return records


def _no_truth(table: Table, values: np.ndarray, is_odd: np.ndarray) -> Exception:
    line = table.lines[np.argwhere(is_odd)[0, 0]] if is_odd.ndim == 2 else None
    reason = f"a matrix of true labels holds 0 and 1, not {values[is_odd][0]:g}."
    return table.source.error(line, f"{reason} Are the files swapped?")


def _numbers(file: Roles, places: Sequence[int]) -> tuple[np.ndarray, list[str] | None]:
    """The columns, or the equally long lists in one column, as floats; and their headings."""
    table = file.table
    entries = entries_of(table, places) if len(places) == 1 else None
    if entries is not None and len(entries.rows) > table.height:
        counts = np.bincount(entries.rows, minlength=table.height)
        if (row := first_marked(counts != counts[0])) is not None:
            reason = f"this row has {counts[row]:,} numbers, but the first has {counts[0]:,}."
            raise table.source.error(table.lines[row], reason)
        return _checked(table, entries.cells, entries.rows).reshape(table.height, -1), None
    matrix, rows = np.empty((len(places), table.height)), np.arange(table.height)
    for values, place in zip(matrix, places):
        is_beyond_header = table.header is not None and place >= len(table.header)
        if is_beyond_header or is_list(table.columns[place]):
            line = table.lines[table.columns[place].is_not_null().arg_max()]
            raise table.source.error(line, "this row has more cells than the matrix has classes.")
        values[:] = file.columns[place].numbers
        if np.isnan(values).any():
            values[:] = _checked(table, table.columns[place], rows)
    headings = list(map(table.name, places))
    return matrix.T, headings if all(headings) else None


def _checked(table: Table, cells: pl.Series, rows: np.ndarray) -> np.ndarray:
    """The cells as floats, with NaN for blank ones."""
    numbers = numbers_in(cells)
    if cells.dtype == pl.String and np.isnan(numbers).any():
        is_blank = cells.is_in(NO_VALUE).fill_null(True).to_numpy()
        if (place := first_marked(np.isnan(numbers) & ~is_blank)) is not None:
            raise table.source.error(
                table.lines[rows[place]],
                f"{cells[place]!r:.60} is no number. In a column for a class, write 0 and 1, or "
                "scores.",
            )
    return numbers


def _class_ids(file: Roles, matrix: Any, known: Known) -> list[str] | None:
    """Beside a truth of the class ids 0 to k-1, the k columns of an unnamed array are those."""
    ids = list(map(str, range(matrix.shape[1])))
    # In text, or in two columns, 0 and 1 could as well be the labels themselves.
    is_array = file.table.fixed is not None and len(ids) > 2
    is_plain = is_array or hasattr(matrix, "tocoo") or not np.isin(matrix, (0, 1)).all()
    return ids if is_plain and "0" in known.true_labels and known.true_labels <= set(ids) else None


def _class_names(table: Table, width: int, names: list[str] | None) -> list[str]:
    source = table.source
    by_position = names is None or names == list(map(str, range(width)))
    if source.classes is not None and by_position:
        if len(source.classes) != width:
            count = f"{option('classes')} names {len(source.classes):,}"
            raise source.error(table.lines[0], f"it has {width:,} columns, but {count}.")
        return list(source.classes)
    if names is None:
        raise source.error(
            table.lines[0],
            f"this is a matrix of {width:,} columns without names. Give it a header of classes, or "
            f"list them with {option('classes')}. If the numbers are the labels themselves, "
            f"pass {source.advice('layout', 'rows')}.",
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
        raise _no_truth(table, values, values != 1)
    else:
        records = grouped(table, None, entries, values, "matrix")
    records.classes = names
    return records
