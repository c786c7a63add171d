"""Closes two sides' label rows in one product, by giving each side half of an integer."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from sklearn_hier._utils.arrays import keep_entries, product_blocks, row_lengths, rows_of
from sklearn_hier.hierarchy._graph import Graph

_WORDS = 4  # of 64 bits, for the commonest nodes. NumPy is slow to join wider rows.
_BITS_IN_BYTE = np.array([byte.bit_count() for byte in range(256)], dtype=np.uint8)
_BITS_IN_TWO_BYTES = np.add.outer(_BITS_IN_BYTE, _BITS_IN_BYTE).ravel()


def counted_below(
    graph: Graph, true: scipy.sparse.csr_array, pred: scipy.sparse.csr_array, include_root: bool
) -> tuple[scipy.sparse.csr_array, np.ndarray]:
    """The nodes at or above either side's labels, and for each entry a row with the number of
    each side's labels at or under it."""
    return _count_both_sides(_counting_table(graph, include_root), true, pred)


def _counting_table(graph: Graph, include_root: bool) -> scipy.sparse.csr_array:
    """The ancestor table as integers, to which each product would convert it anew."""
    key = "counting", include_root
    if key not in graph.tables:
        graph.tables[key] = _filled_with(graph.ancestors(include_root), np.uint32(1))
    return graph.tables[key]


def _count_both_sides(
    table: scipy.sparse.csr_array, true: scipy.sparse.csr_array, pred: scipy.sparse.csr_array
) -> tuple[scipy.sparse.csr_array, np.ndarray]:
    longest = max(row_lengths(side).max(initial=0) for side in (true, pred))
    whole, half = (np.uint32, np.uint16) if longest < 2**16 else (np.uint64, np.uint32)
    # These are the integers whose halves read (1, 0) and (0, 1), in either byte order.
    one_true, one_pred = np.eye(2, dtype=half).view(whole).ravel()
    closed = (_filled_with(true, one_true) + _filled_with(pred, one_pred)) @ table
    return closed, closed.data.view(half).reshape(-1, 2)


def _filled_with(matrix: scipy.sparse.csr_array, value: np.generic) -> scipy.sparse.csr_array:
    """The same entries, all with this value and its type."""
    arrays = np.full(matrix.nnz, value), matrix.indices, matrix.indptr
    return scipy.sparse.csr_array(arrays, matrix.shape)


def closed_sizes(
    graph: Graph, true: scipy.sparse.csr_array, pred: scipy.sparse.csr_array, include_root: bool
) -> Iterator[np.ndarray]:
    """By blocks of samples, the sizes of the closed rows' overlap and of each side."""
    # With many labels, it pays to hold the commonest ancestors as bits.
    if true.nnz + pred.nnz > 4 * max(graph.size, true.shape[0]):
        key = "split", include_root
        if key not in graph.tables:  # Any split gives the same sizes, so the first labels choose.
            graph.tables[key] = _split_into_bits(graph.ancestors(include_root), true, pred)
        bits, table = graph.tables[key]
    else:
        bits, table = None, _counting_table(graph, include_root)
    for block in product_blocks(table, true, pred, blocks=2):
        true_part, pred_part = rows_of(true, block), rows_of(pred, block)
        either, halves = _count_both_sides(table, true_part, pred_part)
        # With each half cut to 0 or 1, one sum of 64 bits counts both sides.
        flags = (halves > 0).astype(np.uint32).view(np.uint64)
        n_true, n_pred = _joined_by_row(np.add, flags, either).view(np.uint32).T.astype(np.int64)
        # The overlap is both sizes less that of the union.
        sizes = np.array([n_true + n_pred - row_lengths(either), n_true, n_pred])
        if bits is not None:
            true_bits = _joined_by_row(
                np.bitwise_or, bits.take(true_part.indices, axis=0), true_part
            )
            pred_bits = _joined_by_row(
                np.bitwise_or, bits.take(pred_part.indices, axis=0), pred_part
            )
            pieces = np.array([true_bits & pred_bits, true_bits, pred_bits]).view(np.uint16)
            sizes += _BITS_IN_TWO_BYTES.take(pieces).sum(axis=2, dtype=int)
        yield sizes


def _split_into_bits(
    table: scipy.sparse.csr_array, *sides: scipy.sparse.csr_array
) -> tuple[np.ndarray, scipy.sparse.csr_array]:
    """An ancestor table: as bits for the nodes that are above most labels, and then the rest."""
    size = table.shape[0]
    n_below = sum(np.bincount(side.indices, minlength=size) for side in sides) @ table
    common = np.argsort(-n_below)[: 64 * _WORDS]
    words, places = np.divmod(np.arange(len(common)), 64)
    own = scipy.sparse.csr_array(
        (np.uint64(1) << places.astype(np.uint64), (common, words)), (size, _WORDS)
    )
    rest = keep_entries(table, ~np.isin(table.indices, common))
    return (table @ own).toarray(), _filled_with(rest, np.uint32(1))


def _joined_by_row(join: np.ufunc, values: np.ndarray, rows: scipy.sparse.csr_array) -> np.ndarray:
    """Join the values of each row's entries, of which there may be none."""
    joined = np.zeros((rows.shape[0], values.shape[1]), values.dtype)
    # For an empty row, `reduceat` would give the next row's first value.
    filled = row_lengths(rows) > 0
    joined[filled] = join.reduceat(values, rows.indptr[:-1][filled])
    return joined
