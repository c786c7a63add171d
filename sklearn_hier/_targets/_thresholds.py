"""What it means for a score to pass a threshold."""

from __future__ import annotations

from typing import Any

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier._utils.arrays import Entries, matrix_blocks, row_numbers, row_offsets


def in_precision(threshold: Any, dtype: Any) -> np.ndarray:
    """A threshold as scores of this type meet it. As in NumPy, 0.3 equals a float32 of 0.3."""
    with np.errstate(over="ignore"):
        return np.asarray(threshold).astype(dtype)


def stored_scores(matrix: Any) -> np.ndarray:
    """All the cells of an array, or those that a sparse matrix holds."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def passing(matrix: Any, threshold: Any = None, top_k: int | None = None) -> Entries:
    """The scores that reach the threshold, or their column's; with `top_k`, at least the best.

    Where neither a score nor a threshold is negative, 0 is "not predicted". So is what a sparse
    matrix leaves out.
    """
    given = in_precision(-np.inf if threshold is None else threshold, matrix.dtype)
    is_signed = threshold is not None and given.min(initial=0) < 0
    is_signed = is_signed or stored_scores(matrix).min(initial=0) < 0
    floor = in_precision(-np.inf if is_signed else 0, matrix.dtype)
    # "Above the floor" is "at least the next number", so one comparison applies both rules.
    lowest = np.broadcast_to(np.maximum(_next_above(floor), given), matrix.shape[1])
    if not isinstance(matrix, np.ndarray):
        kept = matrix.data >= lowest[matrix.indices]
        return Entries(row_numbers(matrix.indptr)[kept], matrix.indices[kept], matrix.data[kept])
    parts = []
    for block in matrix_blocks(matrix):
        scores, least = matrix[block], lowest
        if top_k and top_k < scores.shape[1]:
            least = np.maximum(least, np.partition(scores, -top_k, axis=1)[:, [-top_k]])
        rows, columns = np.divmod(np.flatnonzero(scores >= least), scores.shape[1])
        parts.append((rows + block.start, columns, scores[rows, columns]))
    return Entries(*map(np.concatenate, zip(*parts)))


def _next_above(values: np.ndarray) -> np.ndarray:
    return np.nextafter(values, values.dtype.type(np.inf))


def label_sets(table: ScoreTable, threshold: Any) -> LabelRows:
    """Each sample's labels that reach the threshold, in no order."""
    rows, columns, _ = passing(table.matrix, threshold)
    return LabelRows(table.names, row_offsets(rows, table.size), columns)


def label_sets_above(table: ScoreTable, threshold: float) -> LabelRows:
    """Each sample's labels that score more than the threshold, in no order."""
    return label_sets(table, _next_above(in_precision(threshold, table.matrix.dtype)))
