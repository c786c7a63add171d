"""Cuts scores at a threshold, or after the best few."""

from __future__ import annotations

from typing import Any

import numpy as np

from sklearn_hier._arrays import offsets, places_in_rows, row_blocks, row_numbers, row_offsets
from sklearn_hier._labels import LabelRows, sorted_order
from sklearn_hier._targets import ScoreTable
from sklearn_hier.metrics._score_blocks import Entries


def passing(matrix: Any, threshold: Any = None, top_k: int | None = None) -> Entries:
    """The scores that reach the threshold, or their column's; with `top_k`, at least the best.

    Where no score is negative, 0 is "not predicted". Neither is what a sparse matrix leaves out.
    """
    is_dense = isinstance(matrix, np.ndarray)
    floor = -np.inf if (matrix if is_dense else matrix.data).min(initial=0) < 0 else 0
    lowest = np.full(matrix.shape[1], np.nextafter(floor, 1))
    lowest = lowest if threshold is None else np.maximum(lowest, threshold)
    if not is_dense:
        kept = matrix.data >= lowest[matrix.indices]
        return Entries(row_numbers(matrix.indptr)[kept], matrix.indices[kept], matrix.data[kept])
    parts = []
    for block in row_blocks(np.full(*matrix.shape)):
        scores, least = matrix[block], lowest
        if top_k and top_k < scores.shape[1]:
            least = np.maximum(least, np.partition(scores, -top_k, axis=1)[:, [-top_k]])
        rows, columns = np.nonzero(scores >= least)
        parts.append((rows + block.start, columns, scores[rows, columns]))
    return Entries(*map(np.concatenate, zip(*parts)))


def cut_scores(table: ScoreTable, threshold: Any, top_k: int | None = None) -> LabelRows:
    """Each sample's labels that pass, best first. Tied labels go in their sorted order."""
    rows, columns, values = passing(table.matrix, threshold, top_k)
    order = np.lexsort((np.argsort(sorted_order(table.names))[columns], -values, rows))
    indptr = row_offsets(rows, table.size)
    return first_labels(LabelRows(table.names, indptr, columns[order]), top_k)


def label_sets(table: ScoreTable, threshold: Any) -> LabelRows:
    """Each sample's labels that pass, in no order."""
    rows, columns, _ = passing(table.matrix, threshold)
    return LabelRows(table.names, row_offsets(rows, table.size), columns)


def first_labels(rows: LabelRows, count: int | None) -> LabelRows:
    """The first labels of each row."""
    if count is None:
        return rows
    places = places_in_rows(rows.indptr)
    lengths = np.minimum(np.diff(rows.indptr), count)
    return LabelRows(rows.names, offsets(lengths), rows.codes[places < count])
