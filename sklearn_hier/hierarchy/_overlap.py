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
    each side's labels at or under it."""
    longest = max(row_lengths(side).max(initial=0) for side in (true, pred))
    kind, half = (np.uint32, np.uint16) if longest < 2**16 else (np.uint64, np.uint32)
    halves = [
        scipy.sparse.csr_array((np.full(x.nnz, unit, kind), x.indices, x.indptr), x.shape)
        for x, unit in zip((true, pred), np.eye(2, dtype=half).view(kind).ravel())
    ]
    if (key := (include_root, but_common, kind)) not in graph.tables:
        table = _split(graph, include_root)[1] if but_common else graph.ancestors(include_root)
        arrays = table.data.astype(kind), table.indices, table.indptr  # or each product converts it
        graph.tables[key] = scipy.sparse.csr_array(arrays, table.shape)
    closed = (halves[0] + halves[1]) @ graph.tables[key]
    return closed, closed.data.view(half).reshape(-1, 2)


def closed_sizes(
    graph: Graph, true: scipy.sparse.csr_array, pred: scipy.sparse.csr_array, include_root: bool
) -> Iterator[np.ndarray]:
    """By blocks of samples, the sizes of the closed rows' overlap and of each side."""
    has_many = true.nnz + pred.nnz > 4 * max(graph.size, true.shape[0])  # so that bits pay
    for block in product_blocks(graph.ancestors(include_root), true, pred, blocks=4):
        sides = true[block], pred[block]
        closed, halves = counted_below(graph, *sides, include_root, has_many)
        # With each half cut to 0 or 1, one sum of 64 bits counts both sides.
        flags = (halves > 0).astype(np.uint32).view(np.uint64)
        own = _by_row(np.add, flags, closed).view(np.uint32).T.astype(np.int64)
        sizes = np.array([own.sum(axis=0) - row_lengths(closed), *own])
        if has_many:
            bits = _split(graph, include_root)[0]
            a, b = (_by_row(np.bitwise_or, bits.take(x.indices, axis=0), x) for x in sides)
            sizes += _BITS_SET.take(np.array([a & b, a, b]).view(np.uint8)).sum(axis=2, dtype=int)
        yield sizes


def _split(graph: Graph, include_root: bool) -> tuple[np.ndarray, scipy.sparse.csr_array]:
    """The ancestor table: as bits for the nodes that are in most rows, and then the rest."""
    if (key := ("split", include_root)) not in graph.tables:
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
    joined, filled = np.zeros((rows.shape[0], values.shape[1]), values.dtype), row_lengths(rows) > 0
    joined[filled] = join.reduceat(values, rows.indptr[:-1][filled])
    return joined
