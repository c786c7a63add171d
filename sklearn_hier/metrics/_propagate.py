"""Carries scores up the hierarchy, a block of samples at a time."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from sklearn_hier._arrays import (
    first_of_runs,
    gather,
    keep_entries,
    offsets,
    product_blocks,
    row_blocks,
    row_lengths,
    row_numbers,
    row_offsets,
)
from sklearn_hier.hierarchy._graph import Graph


def node_scores(
    graph: Graph,
    scores: Any,
    nodes: np.ndarray,
    counted: np.ndarray,
    propagate: str,
    floor: float = 0.0,
) -> Iterator[tuple[slice, scipy.sparse.csr_array]]:
    """Yield runs of rows, and their node scores above `floor` as a samples-by-nodes matrix.

    Column j of `scores` belongs to ``nodes[j]``. A node's score is the maximum, or the sum, over
    itself and its descendants. The matrices hold the `counted` nodes, with sorted indices.
    """
    if propagate == "sum" and scores.size and scores.min() < 0:
        raise ValueError('propagate="sum" adds probabilities, but some scores are negative.')
    above = graph.ancestors(include_root=True)[nodes]
    # A sparse matrix that is largely filled is quicker to walk in dense blocks.
    is_filled = propagate == "max" and 4 * scores.size > np.prod(scores.shape, dtype=float)
    if scipy.sparse.issparse(scores) and floor == 0 and not is_filled:
        above = keep_entries(above, counted[above.indices])
        for block in product_blocks(above, scores.astype(bool)):
            yield block, _from_sparse(scores[block], above, propagate)
        return
    reached = np.unique(above.indices)
    spread = _DenseSpread(graph, reached, nodes, above)
    for block in row_blocks(np.full(scores.shape[0], len(reached) + len(nodes) + 1)):
        part = scores[block]
        values = spread(part.toarray() if scipy.sparse.issparse(part) else part, propagate)
        kept = (values > floor) & counted[reached]
        columns = np.broadcast_to(reached, values.shape)[kept]
        arrays = values[kept], columns, offsets(kept.sum(axis=1))
        yield block, scipy.sparse.csr_array(arrays, shape=(len(values), graph.size))


def _from_sparse(
    part: scipy.sparse.csr_array, above: scipy.sparse.csr_array, propagate: str
) -> scipy.sparse.csr_array:
    if propagate == "sum":
        result = part @ above
        result.sort_indices()
        return result
    positive = part.data > 0
    positions, lengths = gather(above.indptr, part.indices[positive])
    width = above.shape[1]
    keys = np.repeat(row_numbers(part.indptr)[positive] * width, lengths) + above.indices[positions]
    order = np.argsort(keys)
    starts = np.flatnonzero(first_of_runs(keys[order]))
    values = np.maximum.reduceat(np.repeat(part.data[positive], lengths)[order], starts)
    rows, columns = np.divmod(keys[order[starts]], width)
    indptr = row_offsets(rows, part.shape[0])
    return scipy.sparse.csr_array((values, columns, indptr), shape=(part.shape[0], width))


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
