"""Sorts ragged rows, held as CSR offsets and values, and searches all of them at once."""

from __future__ import annotations

import numpy as np
import scipy

from sklearn_hier._utils.arrays import row_numbers, stable_order

_MOST_PADDING = 4  # times the number of values


def sorted_rows(values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """The values, rising within each row. Rows of like length are sorted as one table."""
    lengths = np.diff(indptr)
    shape = len(lengths), int(lengths.max(initial=0))
    if shape[0] * shape[1] == len(values):
        return np.sort(values.reshape(shape), axis=1).ravel()
    if shape[0] * shape[1] > _MOST_PADDING * len(values):
        order = np.argsort(values)
        return values[order[stable_order(row_numbers(indptr)[order])]]
    is_filled = np.arange(shape[1]) < lengths[:, None]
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


def count_reaching(
    ordered: np.ndarray, indptr: np.ndarray, rows: np.ndarray, values: np.ndarray, test: np.ufunc
) -> np.ndarray:
    """How many entries of its row pass `test`, > or >=, against each value. Each row rises."""
    start, stop = indptr[rows].astype(np.intp), indptr[rows + 1].astype(np.intp)
    longest = int((stop - start).max(initial=0))
    # A binary search for all values at once: move back from the row's end by ever shorter steps.
    first_passing = stop.copy()
    for power in reversed(range(longest.bit_length())):
        probe = np.maximum(first_passing - (1 << power), start)
        passes = test(ordered.take(probe, mode="clip"), values)
        first_passing -= (first_passing - probe) * passes
    return stop - first_passing
