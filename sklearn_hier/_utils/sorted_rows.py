"""Sorts ragged rows, held as CSR offsets and values, and searches all of them at once."""

from __future__ import annotations

import numpy as np
import scipy

from sklearn_hier._utils.arrays import row_numbers, stable_order

_MOST_PADDING = 4  # times the number of values
_SEARCHED_TOGETHER = 8_000  # so few that their rows stay in the processor's cache between steps


def sorted_rows(values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """The values, rising within each row. Rows of like length are sorted as one table."""
    lengths = np.diff(indptr)
    shape = len(lengths), int(lengths.max(initial=0))
    if shape[0] * shape[1] == len(values):
        return np.sort(values.reshape(shape), axis=1).ravel()
    # A few long rows would make the table mostly padding, so sort by value and then by row.
    if shape[0] * shape[1] > _MOST_PADDING * len(values):
        order = np.argsort(values)
        return values[order[stable_order(row_numbers(indptr)[order])]]
    is_filled = np.arange(shape[1]) < lengths[:, None]
    # Padded with the greatest value, a sorted row starts with its own values.
    table = np.full(shape, values.max(), values.dtype)
    table[is_filled] = values
    table.sort(axis=1)
    return table[is_filled]


def with_sorted_indices(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """A copy in which each row's columns rise, in less than half the time that SciPy takes."""
    bits = matrix.nnz.bit_length()
    column_and_place = (matrix.indices.astype(np.int64) << bits) | np.arange(matrix.nnz)
    order = sorted_rows(column_and_place, matrix.indptr) & ((1 << bits) - 1)
    arrays = matrix.data[order], matrix.indices[order], matrix.indptr.copy()
    return scipy.sparse.csr_array(arrays, matrix.shape)


def stored_at(
    matrix: scipy.sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The values in some cells, and which are stored. The others have -inf.

    SciPy's own indexing would go through each whole row, and give 0 for what is not stored.
    """
    if not matrix.nnz:
        return np.full(len(rows), -np.inf, matrix.dtype), np.zeros(len(rows), dtype=bool)
    if not matrix.has_sorted_indices:
        matrix = with_sorted_indices(matrix)
    columns = columns.astype(matrix.indices.dtype)
    n_onward = count_reaching(matrix.indices, matrix.indptr, rows, columns, np.greater_equal)
    places = matrix.indptr[rows + 1] - n_onward
    is_stored = (n_onward > 0) & (matrix.indices.take(places, mode="clip") == columns)
    return np.where(is_stored, matrix.data.take(places, mode="clip"), -np.inf), is_stored


def count_reaching(
    ordered: np.ndarray, indptr: np.ndarray, rows: np.ndarray, values: np.ndarray, test: np.ufunc
) -> np.ndarray:
    """How many entries of its row pass `test`, > or >=, against each value. Each row rises."""
    counts = np.empty(len(rows), dtype=np.intp)
    for first in range(0, len(rows), _SEARCHED_TOGETHER):
        some = slice(first, first + _SEARCHED_TOGETHER)
        start, stop = indptr[rows[some]].astype(np.intp), indptr[rows[some] + 1].astype(np.intp)
        # A binary search for many values at once: move back from the row's end by shorter steps.
        first_passing = stop.copy()
        for power in reversed(range(int((stop - start).max()).bit_length())):
            probe = np.maximum(first_passing - (1 << power), start)
            passes = test(ordered.take(probe, mode="clip"), values[some])
            first_passing -= passes.astype(np.intp) << power
        counts[some] = stop - np.maximum(first_passing, start)
    return counts
