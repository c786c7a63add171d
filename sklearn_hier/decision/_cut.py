"""Cuts scores at a threshold, or after the best few."""

from __future__ import annotations

import numpy as np

from sklearn_hier._arrays import offsets, row_blocks, row_numbers
from sklearn_hier._labels import LabelRows, sorted_order
from sklearn_hier._targets import ScoreTable


def cut_scores(table: ScoreTable, threshold: float | None, top_k: int | None) -> LabelRows:
    """Each sample's labels, best first, that score at least `threshold` and are among its `top_k`.

    Where no score is negative, 0 is "not predicted". Tied labels go in their sorted order.
    """
    matrix = table.matrix
    is_dense = isinstance(matrix, np.ndarray)
    floor = -np.inf if (matrix if is_dense else matrix.data).min(initial=0) < 0 else 0
    lowest = max(np.nextafter(floor, 1), -np.inf if threshold is None else threshold)
    if is_dense:
        parts = []
        for block in row_blocks(np.full(*matrix.shape)):
            scores, least = matrix[block], np.full(block.stop - block.start, lowest)
            if top_k and top_k < scores.shape[1]:
                least = np.maximum(least, np.partition(scores, -top_k, axis=1)[:, -top_k])
            rows, columns = np.nonzero(scores >= least[:, None])
            parts.append((rows + block.start, columns, scores[rows, columns]))
        rows, columns, values = map(np.concatenate, zip(*parts))
    else:
        kept = matrix.data >= lowest
        rows, columns, values = (
            row_numbers(matrix.indptr)[kept],
            matrix.indices[kept],
            matrix.data[kept],
        )
    order = np.lexsort((np.argsort(sorted_order(table.names))[columns], -values, rows))
    indptr = offsets(np.bincount(rows, minlength=table.size))
    return first_labels(LabelRows(table.names, indptr, columns[order]), top_k)


def first_labels(rows: LabelRows, count: int | None) -> LabelRows:
    """The first labels of each row."""
    if count is None:
        return rows
    places = np.arange(len(rows.codes)) - np.repeat(rows.indptr[:-1], np.diff(rows.indptr))
    lengths = np.minimum(np.diff(rows.indptr), count)
    return LabelRows(rows.names, offsets(lengths), rows.codes[places < count])
