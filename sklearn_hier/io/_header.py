"""Tells titles and headers from data, by how a first row fits the rows of all the files."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sklearn_hier.io._entries import LIST_CELL
from sklearn_hier.io._headings import says
from sklearn_hier.io._table import Table, as_numbers, as_text, is_list, spread

REACH = 20  # how many rows may stand above a header
_SAMPLE = 500


def settle_headers(tables: Sequence[Table], declared: Container[str] = ()) -> list[Table]:
    """The tables without titles, and with their headers set apart."""
    tables = [table if table.settled else _without_titles(table) for table in tables]
    bodies = [table if table.settled else _below_first(table) for table in tables]
    verdicts = [
        False if table.settled else _is_header(table, body, bodies, declared)
        for table, body in zip(tables, bodies)
    ]
    firsts = [None if table.settled else table.row(0)[:1] for table in tables]
    settled = []
    for table, body, first, verdict in zip(tables, bodies, firsts, verdicts):
        alike = [x for key, x in zip(firsts, verdicts) if key == first and x is not None]
        if verdict is None and not alike:
            source, row = table.source, " ".join(filter(None, table.row(0)))
            raise source.error(
                table.lines[0],
                f"is {row!r:.80} a header? It is unlike the other rows, but could be data. Pass "
                f"{source.advice('header', True)} or {source.advice('header', False)}.",
            )
        if alike[0] if verdict is None else verdict:
            _note_skipped(table, 0, "the header")
            table = replace(body, header=[cell or "" for cell in table.row(0)])
        if not table.height:
            raise table.source.error(1, "there are no rows of data.")
        _check_no_footer(table)
        settled.append(replace(table, settled=True))
    return settled


def _check_no_footer(table: Table) -> None:
    """Refuse a last row of a word and numbers, below rows of coded ids and of labels."""
    if table.typed or not table.has_ids or table.height < 4 or len(table.columns) < 2:
        return
    key, cell = [*table.row(table.height - 1), None, None][:2]
    if not key or not cell or as_numbers(pl.Series([cell])) is None or has_digit(key):
        return
    ids, labels = table.taken(slice(-1)).columns[:2]
    if _misfits(key, ids) and as_numbers(labels) is None and not occurs(cell, [labels]):
        reason = f"{key!r:.60} is unlike the other ids. If this row is a total, remove it."
        raise table.source.error(table.lines[-1], reason)


def _note_skipped(table: Table, place: int, role: str) -> None:
    text = " ".join(filter(None, table.row(place)))
    table.source.note(table.lines[place], f"{text!r:.80} is taken for {role}.")


def _cells(column: pl.Series) -> pl.Series:
    return (spread(column)[0] if is_list(column) else as_text(column)).drop_nulls()


def _sample(column: pl.Series) -> list[str]:
    return _cells(column.gather_every(len(column) // _SAMPLE + 1)).head(10 * _SAMPLE).to_list()


def _below_first(table: Table) -> Table:
    """The other rows, without copies of the first, which files that were joined together have."""
    body, first = table.taken(slice(1, None)), table.taken(slice(1))
    if table.source.lines or is_list(table.columns[0]):
        return body
    copies = np.ones(body.height, dtype=bool)
    for column, cell in zip(body.columns, first.columns):
        copies &= column.eq_missing(cell).to_numpy()
        if not copies.any():
            return body
    return body.taken(~copies)


def has_digit(text: str) -> bool:
    return bool(re.search(r"\d", text))


def skeleton(text: str) -> str:
    """What the ids or the codes of one scheme share: "doc9" for doc17, and "A9.9" for C50.1."""
    return re.sub(r"\d+", "9", re.sub(r"\b[A-Z](?=\d)", "A", text))


def _outline(text: str) -> str:
    return re.sub("[a-z]+", "a", re.sub("[A-Z]+", "A", re.sub(r"\d+", "9", text)))


def _fits_as_code(cell: str, others: list[str]) -> bool:
    """Whether a cell has digits, and is made as the others are."""
    shapes = set(map(skeleton, others))
    are_hashes = 2 * len(shapes) > max(len(set(others)), 2) and all(map(has_digit, others))
    return has_digit(cell) and (skeleton(cell) in shapes or (are_hashes and " " not in cell))


def _misfits(cell: str | None, column: pl.Series) -> bool:
    """Whether a column's cells all are numbers, have digits or are lists, unlike this one."""
    if cell is None or is_list(column) or column.null_count() == len(column):
        return False
    one = pl.Series([cell])
    if as_numbers(one) is None and as_numbers(column) is not None:
        return True
    return any(
        not one.str.contains(pattern)[0] and column.str.contains(pattern).all()
        for pattern in (r"\d", LIST_CELL)
    )


def _names_classes(pairs: list[tuple[str, pl.Series]]) -> bool:
    """Whether the cells above columns of numbers are words, or lie outside 0 to 1."""
    cells = [as_numbers(pl.Series([cell])) for cell, _ in pairs]
    if sum(cell is None for cell in cells) > 1:
        return True
    if not any(cell is None or cell[0] > 1 for cell in cells):
        return False
    columns = (as_numbers(column.head(_SAMPLE)) for _, column in pairs)
    return all(x is not None and not ((x < 0) | (x > 1)).any() for x in columns)


def occurs(cell: str, columns: Sequence[pl.Series]) -> bool:
    return any((_cells(column) == cell).any() for column in columns[:_SAMPLE])


def _without_titles(table: Table) -> Table:
    """Rows above a header are a title. So is prose that stands apart from the rows below."""
    source, rows = table.source, [table.row(i) for i in range(min(table.height, REACH))]
    named = set(source.named_columns).union(*(x.split(",") for x in source.named_columns))
    if source.header is False or (source.lines and not named):
        return table
    keys = [row[0] or "" if row else "" for row in rows]
    found = [i for i, row in enumerate(rows) if any(x in named and not x.isdigit() for x in row)]
    found = found or [i for i, key in enumerate(keys) if says(key, "id")]
    coded = [has_digit(key) and " " not in key for key in keys]
    start = coded.index(True) if any(coded) and all(coded[coded.index(True) :]) else 0
    if found:
        start = found[0]
    elif start:
        last, widest = rows[start - 1], max(map(len, rows[start:]))
        apart = table.lines[start] > table.lines[start - 1] + 1
        prose = len(last) > widest or (len(last) == 1 and " " in keys[start - 1])
        start -= not (prose and apart and len(last) != widest)
    else:
        gaps = np.flatnonzero(np.diff(table.lines[:REACH]) > 1)[:1] + 1
        prose = all(len(row) == 1 and " " in key for row, key in zip(rows[: gaps.sum()], keys))
        start = int(gaps.sum()) * (prose and any(len(row) > 1 for row in rows))
    rest = table.taken(slice(start, None))
    labels = (cell for row in rows[:start] for cell in row[1:2] if cell and not cell.isdigit())
    if any(occurs(label, rest.columns[1:]) for label in labels):
        return table  # they are data after all
    for place in range(start):
        _note_skipped(table, place, "a title")
    return rest


def _is_header(
    table: Table, body: Table, bodies: Sequence[Table], declared: Container[str]
) -> bool | None:
    """Whether the first row is a header; None if the evidence is split."""
    source, first = table.source, table.row(0)
    if any(
        x in first and not x.isdigit() for names in source.named_columns for x in names.split(",")
    ):
        return True
    if source.header is not None:
        return source.header
    if not first or not body.height or (len(body.columns) == 1 and not source.lines):
        return bool(first) and not source.lines and says(first[0] or "", "id")
    start = 0 if source.lines else 1
    key = first[0] or ""
    pairs = [(cell, column) for cell, column in zip(first[start:], body.columns[start:]) if cell]
    is_matrix = len(body.columns) - start > 1 and all(
        as_numbers(column.head(_SAMPLE)) is not None for column in body.columns[start:][:REACH]
    )
    counts_columns = len(first) > 1 and first == list(map(str, range(len(first))))
    if counts_columns and as_numbers(body.columns[1]) is None:  # pandas' default names
        return True
    if not source.lines:
        ids = _sample(body.columns[0])
        if not key:  # the heading of a frame's index, unless a label follows
            return is_matrix or not any(x != "0" and occurs(x, [column]) for x, column in pairs[:1])
        if says(key, "id"):
            return True
        if _fits_as_code(key, ids) or occurs(key, [x.columns[0] for x in bodies if x.columns]):
            return False
        names = (x for x in first[:_SAMPLE] if x and says(x, "id", "true", "pred", "label"))
        if any(not occurs(x, body.columns) and x not in declared for x in names):
            return True
    if is_matrix and _names_classes(pairs[:_SAMPLE]):
        return True

    misfit = not source.lines and _misfits(key, body.columns[0])
    labels = [column for other in bodies for column in other.columns[start * other.has_ids :]]
    familiar = not (is_matrix and misfit) and any(
        cell in declared or _fits_as_code(cell, _sample(column)) or occurs(cell, labels)
        for cell, column in pairs[:REACH]
    )
    if misfit or familiar:
        return None if misfit and familiar else misfit
    if not source.lines and (len(key) <= 2 or not pairs) and len(key) in map(len, ids):
        return False
    # Nothing in the row recurs. That is no surprise only where little else does.
    cell, column = pairs[0] if pairs else (key, body.columns[0])
    others = _sample(column)
    lengths = list(map(len, others)) or [0]
    usual = _outline(cell) in map(_outline, others) and len(cell) <= 2 * max(lengths)
    rare = 2 * len(set(others)) > len(others) and not says(cell, "label", "true", "pred")
    return False if usual and rare and (source.lines or len(bodies) == 1) else None
