"""Finds the one layout that accounts for every column of a table, or says what is unclear."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

import numpy as np
import polars as pl

from sklearn_hier.io._advice import option
from sklearn_hier.io._entries import PADDING, Entries, entries_of
from sklearn_hier.io._grouping import grouped
from sklearn_hier.io._headings import stem
from sklearn_hier.io._label_columns import check_all_labels
from sklearn_hier.io._matrices import read_matrix
from sklearn_hier.io._numbers import find_numbers, without_features
from sklearn_hier.io._records import Records
from sklearn_hier.io._roles import Roles, find_roles, id_cells
from sklearn_hier.io._table import Table, as_numbers, as_text, is_list, is_whole
from sklearn_hier.io._trec import trec_entries

LEVEL_SEPARATOR = " > "


def recognise(table: Table, known: Container[str] = (), shared: bool = False) -> Records:
    """The table's records. `known` holds the labels of the truth and of the hierarchy."""
    source = table.source
    if table.layout == "trec":
        return grouped(table, table.columns[0], *trec_entries(table), "trec")
    if table.layout == "bioasq":
        return grouped(table, table.columns[0], entries_of(table, [1]), None, "bioasq")
    roles = find_roles(table, shared)
    ids = id_cells(table, roles.ids)
    if source.levels:
        return grouped(table, ids, _paths(table, roles), None, "levels", roles.labels)
    if (records := read_matrix(table, roles, ids, known)) is not None:
        return records
    entries = entries_of(table, roles.labels)
    if source.lines and source.is_truth:
        table, entries = without_features(table, entries)
    entries, numbers, meaning = find_numbers(table, roles, ids, entries, known)
    if numbers is None and not roles.chosen and (source.layout or table.layout) != "rows":
        check_all_labels(table, roles.labels, known)
    _check_single_labels(table, entries)
    return grouped(table, ids, entries, numbers, meaning, roles.labels or roles.scores)


def _paths(table: Table, roles: Roles) -> Entries:
    """One label a row, of which the label columns are the steps."""
    source, steps = table.source, entries_of(table, roles.labels)
    separator = source.path_separator or LEVEL_SEPARATOR
    columns = [table.columns[place] for place in roles.labels]
    if columns and not any(map(is_list, columns)):
        texts = list(map(as_text, columns))
        filled = np.array([(x.is_not_null() & ~x.is_in(PADDING)).to_numpy() for x in texts])
        empty = np.array([x.is_null().to_numpy() for x in texts])
        for row in np.flatnonzero((empty[:-1] & filled[1:]).any(axis=0))[:1]:
            raise source.error(table.lines[row], "this path has a gap. Fill it, or close it up.")
        _check_all_steps(table, roles.labels)
    clashes = steps.cells.str.contains(separator, literal=True).to_numpy() & (len(columns) > 1)
    for row in steps.rows[clashes][:1]:
        raise source.error(
            table.lines[row],
            f"a step holds {separator!r}, which is put between steps. Choose another mark with "
            f"{option('path_separator')}.",
        )
    frame = pl.DataFrame({"row": steps.rows, "step": steps.cells})
    paths = frame.group_by("row", maintain_order=True).agg(pl.col("step").str.join(separator))
    return Entries(paths["row"].to_numpy(), paths["step"])


def _check_all_steps(table: Table, places: list[int]) -> None:
    """Refuse, as a level, a column of scores, one far finer than the next, or one named oddly."""
    stems = Counter(stem(table.name(place)) for place in places)
    numbered = not table.source.label_columns and max(stems.values()) > 1
    sizes = [table.columns[place].n_unique() for place in places]
    for place, size, finer in zip(places, sizes, [*sizes[1:], table.height]):
        numbers = as_numbers(table.columns[place].drop_nulls())
        scores = numbers is not None and not is_whole(numbers) and np.abs(numbers).max() <= 1
        apart = numbered and stems[stem(table.name(place))] == 1
        if scores or apart or (size == table.height > 9 and size > 2 * finer):
            raise table.source.error(
                table.lines[0],
                f"{table.called(place)} is no level of a path. Name those that are with "
                f"{table.source.label_option}.",
            )


def _check_single_labels(table: Table, entries: Entries) -> None:
    """Refuse what is left of a structure that was not recognised."""
    if table.source.ranked or not len(entries.rows):
        return
    remnant = r"""\n|^[\[({]+\s*['"]|['"]\s*[\])}]+$|^\[\[|^\{.*:.*\}$"""
    found = entries.cells.unique().str.extract(f"(?s)^(.*(?:{remnant}).*)$").drop_nulls()
    for cell in found.sort().head(1):
        raise table.source.error(
            table.lines[entries.rows[(entries.cells == cell).arg_max()]],
            f"{cell!r:.60} is no label, but text or part of a list. Quote each list as one cell, "
            f"or name the column of labels with {table.source.label_option}.",
        )
