"""Cuts scores at a threshold, or after the best few."""

from __future__ import annotations

from typing import Any

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import ScoreTable
from sklearn_hier._targets._thresholds import passing
from sklearn_hier._utils.arrays import (
    Entries,
    entry_keys,
    offsets,
    places_among,
    places_in_rows,
    row_offsets,
    stable_order,
)


def best_first(table: ScoreTable, threshold: Any, top_k: int | None = None) -> Entries:
    """The scores that pass, by sample and then falling; at most `top_k` of each sample.

    Tied labels keep the order in which their row or the columns gave them, whatever their names.
    """
    rows, columns, values = passing(table.matrix, threshold, top_k)
    order = np.arange(len(rows))
    if table.given_order is not None:
        keys = rows * table.matrix.shape[1] + columns
        order = stable_order(table.given_order[places_among(entry_keys(table.matrix), keys)])
    _, ranks = np.unique(-values, return_inverse=True)
    order = order[stable_order(ranks[order])]
    order = order[stable_order(rows[order])]
    if top_k is not None:
        order = order[places_in_rows(row_offsets(rows)) < top_k]
    return Entries(rows[order], columns[order], values[order])


def cut_scores(table: ScoreTable, threshold: Any, top_k: int | None = None) -> LabelRows:
    """Each sample's labels that pass, best first."""
    rows, columns, _ = best_first(table, threshold, top_k)
    return LabelRows(table.names, row_offsets(rows, table.size), columns)


def first_labels(rows: LabelRows, count: int | None) -> LabelRows:
    """The first labels of each row."""
    if count is None:
        return rows
    places = places_in_rows(rows.indptr)
    lengths = np.minimum(np.diff(rows.indptr), count)
    return LabelRows(rows.names, offsets(lengths), rows.codes[places < count])
