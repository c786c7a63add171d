"""Closes two sides' label rows in one product, by giving each side half of an integer."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from sklearn_hier._utils.arrays import keep_entries, product_blocks, row_lengths
from sklearn_hier.hierarchy._graph import Graph

_COMMON = 256  # nodes; a multiple of 64
_BITS_SET = np.array([byte.bit_count() for byte in range(256)], dtype=np.uint8)


def counted_below(
    graph: Graph,
    true: scipy.sparse.csr_array,
    pred: scipy.sparse.csr_array,
    include_root: bool,
    but_common: bool = False,
) -> tuple[scipy.sparse.csr_array, np.ndarray]:
    """The nodes at or above either side's labels, and for each entry a row with the number of
    each side's labels at or under it. `but_common` leaves out the nodes that `_split` has as bits.
    """
    longest = max(row_lengths(side).max(initial=0) for side in (true, pred))
    whole, half = (np.uint32, np.uint16) if longest < 2**16 else (np.uint64, np.uint32)
    # These are the integers whose halves read (1, 0) and (0, 1), in either byte order.
    one_true, one_pred = np.eye(2, dtype=half).view(whole).ravel()
    key = include_root, but_common, whole
    if key not in graph.tables:
        table = _split(graph, include_root)[1] if but_common else graph.ancestors(include_root)
        graph.tables[key] = _filled_with(table, whole(1))  # Each product would convert it anew.
    closed = (_filled_with(true, one_true) + _filled_with(pred, one_pred)) @ graph.tables[key]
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
    uses_bits = true.nnz + pred.nnz > 4 * max(graph.size, true.shape[0])
    for block in product_blocks(graph.ancestors(include_root), true, pred, blocks=4):
        true_part, pred_part = true[block], pred[block]
        either, halves = counted_below(graph, true_part, pred_part, include_root, uses_bits)
        # With each half cut to 0 or 1, one sum of 64 bits counts both sides.
        flags = (halves > 0).astype(np.uint32).view(np.uint64)
        n_true, n_pred = _by_row(np.add, flags, either).view(np.uint32).T.astype(np.int64)
        sizes = np.array([n_true + n_pred - row_lengths(either), n_true, n_pred])
        if uses_bits:
            bits, _ = _split(graph, include_root)
            true_bits = _by_row(np.bitwise_or, bits.take(true_part.indices, axis=0), true_part)
            pred_bits = _by_row(np.bitwise_or, bits.take(pred_part.indices, axis=0), pred_part)
            as_bytes = np.array([true_bits & pred_bits, true_bits, pred_bits]).view(np.uint8)
            sizes += _BITS_SET.take(as_bytes).sum(axis=2, dtype=int)
        yield sizes


def _split(graph: Graph, include_root: bool) -> tuple[np.ndarray, scipy.sparse.csr_array]:
    """The ancestor table: as bits for the nodes that are in most rows, and then the rest."""
    key = "split", include_root
    if key not in graph.tables:
        table = graph.ancestors(include_root)
        ranks = np.argsort(np.argsort(-np.bincount(table.indices, minlength=graph.size)))
        words, places = np.divmod(ranks, 64)
        common = np.flatnonzero(ranks < _COMMON)
        own = scipy.sparse.csr_array(
            (np.uint64(1) << places[common].astype(np.uint64), (common, words[common])),
            (graph.size, _COMMON // 64),
        )
        rest = keep_entries(table, ranks[table.indices] >= _COMMON)
        graph.tables[key] = (table @ own).toarray(), rest
    return graph.tables[key]


def _by_row(join: np.ufunc, values: np.ndarray, rows: scipy.sparse.csr_array) -> np.ndarray:
    """Join the values of each row's entries, of which there may be none."""
    joined = np.zeros((rows.shape[0], values.shape[1]), values.dtype)
    filled = row_lengths(rows) > 0
    joined[filled] = join.reduceat(values, rows.indptr[:-1][filled])
    return joined
