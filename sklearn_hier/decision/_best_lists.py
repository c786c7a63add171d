"""On a tree, when one class is true: the best set of nodes, and the ranking that risks least."""

from __future__ import annotations

import numpy as np
import scipy

from sklearn_hier._utils.arrays import first_of_runs, pattern, row_offsets
from sklearn_hier.decision._best_node import Gain, Masses
from sklearn_hier.decision._distribution import Distribution

_ROUNDING = 1e-12


def best_sets(distribution: Distribution, gain: Gain) -> scipy.sparse.csr_array:
    """Each sample's closed set with the greatest expected hierarchical F."""
    graph, masses = distribution.graph, Masses.of(distribution.above)
    starts = np.flatnonzero(first_of_runs(masses.nodes))
    nodes = masses.nodes[starts]
    sizes, groups = np.unique(masses.sizes, return_inverse=True)
    places = np.searchsorted(nodes, masses.nodes)
    parts = []
    for part in distribution.blocks(len(nodes) * len(sizes) / 4):
        table = np.zeros((len(part), len(nodes), len(sizes)))
        table[:, places, groups] = (masses.matrix @ part.T).T
        rows, columns = _best_of_each_size(table, sizes, gain)
        parts.append(pattern(row_offsets(rows, len(part)), nodes[columns], graph.size))
    return scipy.sparse.vstack(parts, format="csr") @ graph.ancestors(include_root=True)


def _best_of_each_size(
    table: np.ndarray, sizes: np.ndarray, gain: Gain, reach: int = 128
) -> tuple[np.ndarray, ...]:
    """`table` holds masses by sample, node (the root first) and size of the true set.

    At a given size of the answer, each node adds a fixed amount, so the best are simply the
    greatest. Sizes are tried until not even a set that holds every truth could do better. Only
    the `reach` heaviest nodes are looked at, unless a lighter one could matter.
    """
    totals, reach = table.sum(axis=2), min(reach, table.shape[1])
    totals[:, 0] = np.inf
    near = np.sort(np.argpartition(totals, -reach)[:, -reach:])
    heavy = np.take_along_axis(table, near[:, :, None], axis=1)
    is_all = reach == table.shape[1]
    lightest = np.zeros(len(table)) if is_all else np.take_along_axis(totals, near, 1).min(axis=1)
    best, chosen = np.full(len(table), -1.0), np.zeros(near.shape, dtype=bool)
    for size in range(1, table.shape[1] + 1):
        ceilings = table[:, 0] @ gain.of_sets(np.minimum(sizes, size), sizes, size)
        rows = np.flatnonzero(ceilings > best + _ROUNDING)
        if not len(rows) and size >= sizes.max():
            break
        root = gain.of_sets(1, sizes, size)
        step = np.where(sizes > 1, gain.of_sets(2, sizes, size) - root, 0)  # for each shared node
        values = heavy[rows, 1:] @ step
        top = np.sort(values)[:, ::-1][:, : size - 1]
        if size > reach or (top.min(axis=1, initial=np.inf) < lightest[rows] * step.max()).any():
            return _best_of_each_size(table, sizes, gain, 4 * reach)
        expected = table[rows, 0] @ root + top.sum(axis=1)
        better = expected > best[rows] + _ROUNDING
        rows = rows[better]
        best[rows], chosen[rows, 1:] = expected[better], False
        places = np.argsort(-values[better], kind="stable")[:, : size - 1]  # parents first on ties
        chosen[rows[:, None], places + 1] = True
    chosen[:, 0] = True
    return np.nonzero(chosen)[0], near[chosen]


def by_least_risk(distribution: Distribution, labels: np.ndarray) -> np.ndarray:
    """The columns' labels, by the expected height of their common ancestor with the truth."""
    graph, above = distribution.graph, distribution.above.astype(float)
    drops = graph.height - graph.parents @ graph.height  # along a path, these add up to a height
    below, heights = above.T.tocsr(), graph.height[distribution.nodes]
    # A key is a risk with its column in the lowest bits, as sorting is far quicker than argsort.
    bits, first = len(labels).bit_length(), 0
    scale = 2.0 ** (61 - bits) / (graph.height[0] + 1)
    ranked = np.empty((distribution.size, len(labels)), dtype=labels.dtype)
    for part in distribution.blocks((graph.size + len(labels)) / 2):
        risks = (above @ (drops[:, None] * (below @ part.T))).T
        if heights.any():  # a right answer is no mistake, whatever its own height
            risks = risks - part * heights
        keys = ((risks * scale).astype(np.int64, order="C") << bits) | np.arange(len(labels))
        keys.sort()
        ranked[first : first + len(part)] = labels[keys & (2**bits - 1)]
        first += len(part)
    return ranked
