"""CAFA's files, read as its evaluator reads them and shared out among the namespaces."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import LabelRows, listed
from sklearn_hier._targets._scores import ScoreTable, listed_scores
from sklearn_hier._utils.arrays import offsets, row_offsets, stable_order
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._records import Records, grouped
from sklearn_hier.io.fields._ranked import as_entries
from sklearn_hier.io.tables._read import read_together
from sklearn_hier.io.tables._table import (
    FileTable,
    LabelCells,
    as_numbers,
    factorized,
    first_marked,
    numbers_in,
    places_in,
)

_ROWS_JUDGED = 500


def cafa_records(table: FileTable, terms: Collection[str]) -> Records:
    """The records of ``protein term`` or ``protein term score`` rows, or of any other layout."""
    plain = _plain_records(table, terms) if _is_plain(table, terms) else None
    records = as_entries(plain if plain is not None else read_together([table], terms, True)[0])
    if not table.source.is_truth and records.values is None:
        raise records.error(0, f"CAFA's measures need scores, but the layout is {records.layout}.")
    if unknown := [name for name in records.coded[0] if name not in terms]:
        if len(unknown) == len(records.coded[0]):
            raise records.error(
                0, f"none of its terms, such as {listed(unknown, 3)}, is in the ontology."
            )
        text = f"{listed(unknown, 3)}: not in the ontology, or obsolete, so left out."
        table.source.note(None, text)
    return records


def _is_plain(table: FileTable, terms: Collection[str]) -> bool:
    """Whether the second column alone has terms, and only a run's third has numbers."""
    source, head = table.source, table.taken(slice(_ROWS_JUDGED))
    told = source.named_columns or source.layout or source.header is not None
    is_text = all(column.dtype == pl.String for column in table.columns[:3])
    if told or "header" not in table.options or not is_text:
        return False
    rows = head.rows()
    places = {place for row in rows for place, cell in enumerate(row) if cell in terms}
    if places != {1}:
        return False
    named = pl.Series([row[1] in terms for row in rows])
    has_numbers = False
    if len(head.columns) > 2:
        third = head.columns[2].filter(named).drop_nulls()
        has_numbers = len(third) > 0 and as_numbers(third) is not None
    if source.is_truth:
        return not has_numbers
    return has_numbers and (named[0] or len(rows[0]) == 3)


def _plain_records(table: FileTable, terms: Collection[str]) -> Records:
    """Further cells are passed over, and so are rows that have too few."""
    source, width = table.source, 2 if table.source.is_truth else 3
    whole = np.all([column.is_not_null().to_numpy() for column in table.columns[:width]], axis=0)
    if table.unfinished and not whole[-1]:
        raise source.error(table.lines[-1], "the file ends in the middle of a row. Is it cut off?")
    if (row := first_marked(~whole)) is not None:
        text = f"{(~whole).sum():,} rows with under {width} fields, such as this, are left out."
        source.note(table.lines[row], text)
    first_term = table.columns[1][0]
    if whole[0] and first_term not in terms and not any(map(str.isdigit, first_term)):
        source.note(table.lines[0], "this row is taken for the header.")
        whole[0] = False
    if not whole.all():
        table = table.taken(whole)
    numbers = None
    if width == 3:
        numbers = numbers_in(table.columns[2])
        if (row := first_marked(np.isnan(numbers))) is not None:
            raise source.error(table.lines[row], f"{table.columns[2][row]!r:.60} is no score.")
    entries = LabelCells(np.arange(table.height), table.columns[1])
    layout = "rows" if numbers is None else "scores"
    table = replace(table, source=replace(source, layout="long"))
    return grouped(table, factorized(table.columns[0]), entries, numbers, layout)


class Placed(NamedTuple):
    """Those entries of a file that are of a namespace's targets and terms, in the file's order."""

    rows: np.ndarray
    columns: np.ndarray  # among the hierarchy's labels
    entries: np.ndarray

    def as_labels(self, hierarchy: Hierarchy, count: int) -> LabelRows:
        order = stable_order(self.rows)
        return LabelRows(list(hierarchy.labels), row_offsets(self.rows, count), self.columns[order])


def placed(records: Records, targets: pl.Series, hierarchy: Hierarchy) -> Placed:
    """`hierarchy` has an added root."""
    names, codes = records.coded
    rows, nodes = places_in(records.keys, targets)[records.owners], hierarchy.nodes(names)[codes]
    entries = np.flatnonzero((rows >= 0) & (nodes > 0))
    return Placed(rows[entries], nodes[entries] - 1, entries)


def targets_of(truth: Records, hierarchy: Hierarchy) -> pl.Series:
    """The proteins that have a true term in the namespace."""
    return truth.keys.gather(np.unique(placed(truth, truth.keys, hierarchy).rows))


def scores_of(
    run: Records, found: Placed, count: int, hierarchy: Hierarchy, max_terms: int | None
) -> ScoreTable:
    """A row gets in while its protein has at most `max_terms` terms, so one more than that do."""
    rows, columns, entries = found
    assert run.values is not None
    values = run.values[entries]
    if max_terms is not None:
        scored, is_new = np.flatnonzero(values > 0), np.zeros(len(rows), dtype=bool)
        keys = rows[scored] * len(hierarchy) + columns[scored]
        is_new[scored[np.unique(keys, return_index=True)[1]]] = True
        before, owners = offsets(is_new), run.owners[entries]
        kept = before[:-1] - before[row_offsets(owners)[owners]] <= max_terms
        rows, columns, values = rows[kept], columns[kept], values[kept]
    return listed_scores(rows, list(hierarchy.labels), columns, values, count)
