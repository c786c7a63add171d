"""Carries scores up the hierarchy, a block of samples at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from sklearn_hier._arrays import (
    as_dense,
    entry_keys,
    gather,
    keep_entries,
    keep_values,
    offsets,
    one_hot,
    product_blocks,
    row_blocks,
    row_lengths,
    row_numbers,
)
from sklearn_hier.hierarchy._graph import Graph


def node_scores(
    graph: Graph,
    scores: Any,
    nodes: np.ndarray,
    counted: np.ndarray,
    propagate: str | None,
    floor: float = 0.0,
) -> Iterator[tuple[slice, scipy.sparse.csr_array]]:
    """Yield runs of rows, and their node scores above `floor` as a samples-by-nodes matrix.

    Column j of `scores` belongs to ``nodes[j]``. The matrices hold the `counted` nodes, with
    sorted indices.
    """
    if propagate == "sum" and scores.size and scores.min() < 0:
        raise ValueError('propagate="sum" adds probabilities, but some scores are negative.')
    selves, above = one_hot(nodes, graph.size), graph.ancestors(include_root=True)[nodes]
    is_sparse = scipy.sparse.issparse(scores) and floor == 0
    # A sparse matrix that is largely filled is quicker to walk in dense blocks.
    is_filled = propagate == "max" and 4 * scores.size > np.prod(scores.shape, dtype=float)
    if propagate in ("max", "sum") and (is_filled or not is_sparse):
        reached = np.unique(above.indices)
        spread = _DenseSpread(graph, reached, nodes, above)
        for block in row_blocks(np.full(scores.shape[0], len(reached) + len(nodes) + 1)):
            values = spread(as_dense(scores[block]), propagate)
            yield block, _stored(values, (values > floor) & counted[reached], reached, graph.size)
        return
    targets = selves if propagate is None else above
    targets = targets if propagate == "fill" else keep_entries(targets, counted[targets.indices])
    costs = np.full(scores.shape[0], targets.nnz + 1)
    for block in product_blocks(targets, scores.astype(bool)) if is_sparse else row_blocks(costs):
        if is_sparse:
            part = keep_values(scores[block], scores[block].data > 0).astype(float)
        else:
            values = as_dense(scores[block])
            part = _stored(values, values > floor, np.arange(len(nodes)), len(nodes))
        result = (
            (part @ targets).sorted_indices() if propagate == "sum" else _greatest(part, targets)
        )
        if propagate == "fill":
            _fill(graph, result, _greatest(part, selves))
            result = keep_values(result, counted[result.indices])
        yield block, result


def _stored(
    values: np.ndarray, kept: np.ndarray, columns: np.ndarray, width: int
) -> scipy.sparse.csr_array:
    indices = np.broadcast_to(columns, values.shape)[kept]
    arrays = values[kept].astype(float, copy=False), indices, offsets(kept.sum(axis=1))
    return scipy.sparse.csr_array(arrays, shape=(len(values), width))


def _greatest(
    part: scipy.sparse.csr_array, above: scipy.sparse.csr_array
) -> scipy.sparse.csr_array:
    """The product ``part @ above``, with the maximum in place of the sum.

    A key holds an entry's row, its node and the rank of its score, so one sort finds the greatest.
    """
    levels, ranks = np.unique(part.data, return_inverse=True)
    low, middle = len(levels).bit_length(), above.shape[1].bit_length()
    kind = np.uint32 if part.shape[0].bit_length() + middle + low <= 32 else np.int64
    positions, lengths = gather(above.indptr, part.indices)
    keys = np.repeat((row_numbers(part.indptr) << middle + low | ranks).astype(kind), lengths)
    keys |= above.indices[positions].astype(kind) << low
    keys.sort()
    cells = keys >> low
    last = np.flatnonzero(np.append(cells[1:] != cells[:-1], True)[: len(keys)])
    cells, values = cells[last], levels[keys[last] & (1 << low) - 1]
    indptr = np.searchsorted(cells, (np.arange(part.shape[0] + 1) << middle).astype(kind))
    arrays = values, (cells & (1 << middle) - 1).astype(np.int32), indptr.astype(np.int32)
    return scipy.sparse.csr_array(arrays, shape=(part.shape[0], above.shape[1]))


def _fill(graph: Graph, closed: scipy.sparse.csr_array, given: scipy.sparse.csr_array) -> None:
    """Give the entries of `closed` their `given` score, or else their children's greatest."""
    keys, values = entry_keys(closed), closed.data
    values[:] = -np.inf
    values[np.searchsorted(keys, entry_keys(given))] = given.data
    positions, lengths = gather(graph.parents.indptr, closed.indices)
    children = np.repeat(np.arange(len(keys)), lengths)
    parents = np.searchsorted(
        keys, (keys - closed.indices)[children] + graph.parents.indices[positions]
    )
    open_ = values[parents] == -np.inf
    children, parents = children[open_], parents[open_]
    levels = graph.level[closed.indices[children]].astype(np.int16)
    order = np.argsort(levels, kind="stable")
    for edges in reversed(np.split(order, np.flatnonzero(np.diff(levels[order])) + 1)):
        np.maximum.at(values, parents[edges], values[children[edges]])


class _DenseSpread:
    """Propagates dense rows within `reached`, the scored nodes and their ancestors."""

    def __init__(
        self, graph: Graph, reached: np.ndarray, nodes: np.ndarray, above: scipy.sparse.csr_array
    ) -> None:
        self.below = above[:, reached].T.tocsr()
        self.places = np.searchsorted(reached, nodes)
        self.repeats = len(np.unique(nodes)) < len(nodes)
        children = graph.children[reached][:, reached]
        inner = np.flatnonzero(row_lengths(children))
        self.steps = []
        for start, stop in itertools.pairwise(np.searchsorted(reached[inner], graph.bounds)):
            if start < stop:
                positions, lengths = gather(children.indptr, inner[start:stop])
                self.steps.append(
                    (inner[start:stop], children.indices[positions], offsets(lengths)[:-1])
                )

    def __call__(self, part: np.ndarray, propagate: str) -> np.ndarray:
        if propagate == "sum":
            return np.ascontiguousarray((self.below @ part.T.astype(float)).T)
        values = np.full((len(part), self.below.shape[0]), -np.inf)
        if self.repeats:
            np.maximum.at(values.T, self.places, part.T)
        else:
            values[:, self.places] = part
        for parents, children, starts in reversed(self.steps):
            best = np.maximum.reduceat(values.take(children, axis=1), starts, axis=1)
            values[:, parents] = np.maximum(values[:, parents], best)
        return values
