"""The scores of labels as given, without their ancestors, as (sample, label) pairs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from sklearn_hier._targets import ScoredColumns
from sklearn_hier._utils.arrays import Entries, matrix_blocks, row_numbers
from sklearn_hier.metrics._hits import scores_at, stored_in


def true_pairs(data: ScoredColumns, absent: float) -> Entries:
    """The true pairs. Those that have no score get `absent`."""
    rows = row_numbers(data.true.indptr)
    scores, is_listed = scores_at(data.table, rows, data.true_columns())
    scores[~is_listed] = absent
    return Entries(rows, data.true.indices, scores)


def score_parts(matrix: Any) -> Iterator[np.ndarray]:
    """The scores that an array or a CSR matrix stores, a block of samples at a time."""
    for block in matrix_blocks(matrix):
        yield stored_in(matrix, block)


def stored_pairs(data: ScoredColumns) -> Iterator[Entries]:
    """The pairs that have a score, a block of samples at a time."""
    matrix = data.table.matrix
    for block in matrix_blocks(matrix):
        part = matrix[block]
        if data.table.is_dense:
            rows = np.repeat(np.arange(block.start, block.stop), part.shape[1])
            yield Entries(rows, np.tile(data.codes, len(part)), part.ravel())
        else:
            rows = row_numbers(part.indptr) + block.start
            yield Entries(rows, data.codes[part.indices], part.data)
