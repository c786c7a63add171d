"""Gathers a table's rows into documents."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from sklearn_hier._arrays import first_of_runs
from sklearn_hier._labels import listed
from sklearn_hier.io._entries import Entries
from sklearn_hier.io._records import Records
from sklearn_hier.io._table import Table, factorized, gathered, is_list

_EMPTY_LISTS = ("[]", "()", "set()")
_LAYOUTS = {
    "rows": "rows (id, labels)",
    "long": "long (id, label)",
    "scores": "scores (id, label, score)",
    "ranks": "ranks (id, label, rank)",
    "grades": "grades (id, label, grade)",
    "levels": "levels (id, steps of a path)",
    "indicators": "matrix (id, 0 or 1 for each class)",
    "matrix": "matrix (id, a score for each class)",
    "bioasq": "bioasq (question, items)",
    "trec": "trec (query, document, score or grade)",
}


def grouped(
    table: Table,
    ids: pl.Series | None,
    entries: Entries,
    numbers: np.ndarray | None,
    layout: str,
    places: Sequence[int] = (),
    absent: np.ndarray | None = None,
) -> Records:
    """The records of a table whose `entries`, from the columns at `places`, are understood."""
    source = table.source
    if absent is None:
        absent = _absent_rows(table, entries, places)
        if layout != "trec" and (given := (entries.cells != "?").to_numpy()).sum() < len(given):
            entries, numbers = entries.kept(given), None if numbers is None else numbers[given]
    if ids is not None and table.unfinished and layout in ("rows", "levels"):
        _check_finished(table, entries, absent)
    distinct, documents = (None, np.arange(table.height)) if ids is None else factorized(ids)
    first = np.flatnonzero(documents > np.append(-1, np.maximum.accumulate(documents)[:-1]))
    if distinct is not None and len(first) < table.height and numbers is None:
        layout = _check_repeats(table, distinct, documents, first, entries, absent, layout)

    graded = numbers is not None and source.is_truth and layout != "ranks"
    if numbers is not None and graded:
        _check_judged_once(table, documents, entries, numbers >= source.relevance_level)
        kept = numbers >= min(source.relevance_level, 1)
        entries, numbers = entries.kept(kept), numbers[kept]
    owners, items = documents[entries.rows], entries.cells
    if layout == "ranks" or (np.diff(owners) < 0).any():
        order = np.lexsort(
            [numbers, owners] if numbers is not None and layout == "ranks" else [owners]
        )
        owners, items = owners[order], items.gather(order)
        numbers = None if numbers is None or layout == "ranks" else numbers[order]
    described = _LAYOUTS[layout] if ids is not None else _LAYOUTS[layout].replace("id, ", "")
    lines = table.lines[first]
    records = Records(source, described, distinct, lines, absent[first], owners, items, numbers)
    records.graded, records.extras = graded, table.extras
    if graded:
        records.grades, records.values = numbers, None
    records.interleaved = bool((np.diff(documents) < 0).any())
    records.has_lists = any(_has_lists(table.columns[place]) for place in places[:1])
    if source.lines and not table.typed:
        filled = np.any([column.is_not_null().to_numpy() for column in table.columns], axis=0)
        records.n_blank = int(filled[::-1].argmax())
    return records


def _has_lists(column: pl.Series) -> bool:
    return is_list(column) or (column.dtype == pl.String and column.is_in(_EMPTY_LISTS).any())


def _absent_rows(table: Table, entries: Entries, places: Sequence[int]) -> np.ndarray:
    """The rows that say "?" and nothing else, or that are null in a container that has nulls."""
    absent = np.zeros(table.height, dtype=bool)
    if table.layout == "trec":
        return absent
    marks = (entries.cells == "?").to_numpy()
    absent[entries.rows[marks]] = True
    for column in (table.columns[place] for place in places[:1]):
        if table.typed:
            absent |= (
                (column.fill_nan(None) if column.dtype.is_float() else column).is_null().to_numpy()
            )
        elif column.dtype == pl.String:
            absent |= column.eq_missing("?").to_numpy()
    absent[entries.rows[~marks]] = False
    return absent


def _check_finished(table: Table, entries: Entries, absent: np.ndarray) -> None:
    """Refuse a file that breaks off in its only row without labels."""
    empty = (np.bincount(entries.rows, minlength=table.height) == 0) & ~absent
    if empty[-1] and empty.sum() == 1 and len(table.row(table.height - 1)) == 1:
        raise table.source.error(
            table.lines[-1],
            "the file ends in the middle of a row, so it seems cut off. If this id really has "
            "nothing after it, end its line with a line break.",
        )


def _check_repeats(
    table: Table,
    ids: pl.Series,
    documents: np.ndarray,
    first: np.ndarray,
    entries: Entries,
    absent: np.ndarray,
    layout: str,
) -> str:
    """The layout, given that ids recur. A row that only repeats an earlier one says nothing new."""
    source, counts = table.source, np.bincount(entries.rows, minlength=table.height)
    cells = (
        entries.cells if (counts == 1).all() else gathered(entries.cells, counts).list.join("\t")
    )
    rows = pl.DataFrame({"document": documents, "cells": cells, "absent": absent})
    new = rows.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy().copy()
    new[first] = False
    if layout == "matrix":
        new = np.arange(table.height) != first[documents]
    blocks = np.cumsum(first_of_runs(documents))
    if (source.is_truth or source.layout == "long") and layout in ("rows", "levels"):
        wrong, mend = new & (absent | absent[first[documents]]), "Give each id one row."
    elif counts.max() > 1 or layout not in ("rows", "levels"):
        wrong, mend = new, "Give each id one row."
    else:
        wrong = new & (absent | absent[first[documents]] | (blocks != blocks[first[documents]]))
        mend = (
            "Are there two runs in this file? If the rows are one run's, in any order, pass "
            f"{source.advice('layout', 'long')}."
        )
    for row in np.flatnonzero(wrong)[:1].tolist():
        earlier = int(first[documents[row]])
        here, there = (
            listed(entries.cells.filter(pl.Series(entries.rows == x)).to_list() or "?")
            for x in (row, earlier)
        )
        where = f" on line {table.lines[earlier]}" if table.lines[earlier] else " before"
        raise source.error(
            table.lines[row],
            f"the id {ids[int(documents[row])]!r} is repeated with other labels: {here} here, "
            f"{there}{where}. {mend}",
        )
    return "long" if new.any() and layout == "rows" else layout


def _check_judged_once(
    table: Table, documents: np.ndarray, entries: Entries, relevant: np.ndarray
) -> None:
    if relevant.all():
        return
    frame = pl.DataFrame({"owner": documents[entries.rows], "item": entries.cells, "yes": relevant})
    pair, verdict = pl.struct("owner", "item"), pl.struct(pl.all())
    clashes = frame.select(verdict.is_first_distinct() & ~pair.is_first_distinct()).to_series()
    for place in clashes.arg_true().head(1):
        reason = f"{entries.cells[place]!r} is judged both relevant and not relevant for this id."
        raise table.source.error(table.lines[entries.rows[place]], reason)
