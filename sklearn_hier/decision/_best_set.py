"""On a tree, when one class is true: the set of nodes with the greatest expected hierarchical F.

At a given size of the answer, each node adds a fixed *value*: the probabilities of the classes
under it, each times what one more shared node earns against that class. So the best set of a size
is the nodes of greatest value, and what is left is to find the best size.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import numpy as np
import scipy

from sklearn_hier._utils.arrays import first_of_runs, pattern, row_offsets
from sklearn_hier.decision._best_node import Gain, Masses
from sklearn_hier.decision._distribution import Distribution

_ROUNDING = 1e-12
_FEW_DEPTHS = 24  # of the classes; with more, a table by node and depth costs more than it saves

#: From some samples and a size to the value of each of some nodes, with the root first.
Values: TypeAlias = Callable[[np.ndarray, int], np.ndarray]
#: From a size to what the root, and what any other node, earns against each of some classes.
Earnings: TypeAlias = Callable[[int], tuple[np.ndarray, np.ndarray]]


def best_sets(distribution: Distribution, gain: Gain) -> scipy.sparse.csr_array:
    """Each sample's closed set with the greatest expected hierarchical F."""
    if len(np.unique(distribution.graph.depth[distribution.nodes])) <= _FEW_DEPTHS:
        return _on_shallow_tree(distribution, gain)
    return _on_deep_tree(distribution, gain)


def _earnings(gain: Gain, true_sizes: np.ndarray) -> Earnings:
    @cache
    def at(size: int) -> tuple[np.ndarray, np.ndarray]:
        root = gain.of_sets(1, true_sizes, size)
        return root, np.where(true_sizes > 1, gain.of_sets(2, true_sizes, size) - root, 0)

    return at


def _on_deep_tree(distribution: Distribution, gain: Gain) -> scipy.sparse.csr_array:
    """In depth-first order, the columns under a node lie together, so running sums give values."""
    graph = distribution.graph
    n_under = np.bincount(distribution.above.indices)
    nodes = np.flatnonzero(n_under)
    turns = np.argsort(scipy.sparse.csgraph.depth_first_order(graph.children, 0)[0])
    order = np.argsort(turns[distribution.nodes])
    starts = np.searchsorted(turns[distribution.nodes[order]], turns[nodes])
    true_sizes, depth_of = np.unique(
        graph.depth[distribution.nodes[order]] + 1, return_inverse=True
    )
    earnings = _earnings(gain, true_sizes)

    def sets_of(part: np.ndarray) -> scipy.sparse.csr_array:
        def values(rows: np.ndarray, size: int) -> np.ndarray:
            (root, step), probabilities = earnings(size), part[rows]
            sums = np.zeros((len(rows), len(order) + 1))
            np.cumsum(probabilities * step[depth_of], axis=1, out=sums[:, 1:])
            found = sums.take(starts + n_under[nodes], axis=1) - sums.take(starts, axis=1)
            found[:, 0] = probabilities @ root[depth_of]
            return found

        sizes, _ = _best_sizes(values, len(part), len(nodes))
        rows, places = np.nonzero(_greatest(values, sizes, len(nodes)))
        return pattern(row_offsets(rows), nodes[places], graph.size)

    parts = distribution.blocks(len(nodes))
    return scipy.sparse.vstack([sets_of(part.take(order, axis=1)) for part in parts], format="csr")


def _on_shallow_tree(distribution: Distribution, gain: Gain) -> scipy.sparse.csr_array:
    """A table of masses by sample, node and size of the true set gives the values."""
    graph, masses = distribution.graph, Masses.of(distribution.above)
    nodes = masses.nodes[first_of_runs(masses.nodes)]
    true_sizes, groups = np.unique(masses.sizes, return_inverse=True)
    places, earnings = np.searchsorted(nodes, masses.nodes), _earnings(gain, true_sizes)
    parts = []
    for part in distribution.blocks(len(nodes) * len(true_sizes) / 4):
        table = np.zeros((len(part), len(nodes), len(true_sizes)))
        table[:, places, groups] = (masses.matrix @ part.T).T
        reach = 128
        while True:
            # No set of more nodes does better than one that holds every truth.
            ceilings = gain.of_sets(true_sizes, true_sizes, np.maximum(true_sizes, reach + 1))
            found = _among_heaviest(table, min(reach, len(nodes)), earnings, ceilings)
            if found is not None:
                break
            reach *= 4
        rows, columns = found
        parts.append(pattern(row_offsets(rows), nodes[columns], graph.size))
    return scipy.sparse.vstack(parts, format="csr") @ graph.ancestors(include_root=True)


def _among_heaviest(
    table: np.ndarray, reach: int, earnings: Earnings, ceilings: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The best sets, as samples and nodes; None if they may need more than the heaviest nodes."""
    totals = table.sum(axis=2)
    totals[:, 0] = np.inf
    near = np.sort(np.argpartition(totals, -reach)[:, -reach:])
    heavy, is_all = np.take_along_axis(table, near[:, :, None], axis=1), reach == table.shape[1]
    lightest = np.zeros(len(table)) if is_all else np.take_along_axis(totals, near, 1).min(axis=1)
    width = reach if is_all else 2 * reach

    def values(rows: np.ndarray, size: int) -> np.ndarray:
        """After the heavy nodes come stand-ins for the others, worth the most that those can be."""
        root, step = earnings(size)
        found = np.empty((len(rows), width))
        found[:, :reach], found[:, reach:] = heavy[rows] @ step, lightest[rows, None] * step.max()
        found[:, 0] = heavy[rows, 0] @ root
        return found

    sizes, best = _best_sizes(values, len(table), reach)
    chosen, stand_ins = np.split(_greatest(values, sizes, width), [reach], axis=1)
    if not is_all and (stand_ins.any() or (table[:, 0] @ ceilings > best + _ROUNDING).any()):
        return None
    return np.nonzero(chosen)[0], near[chosen]


def _best_sizes(values: Values, count: int, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """The least size at which each of `count` samples does best, and its expected F there.

    From size 2 on, every value is a convex function of the size, and so is the sum of the greatest
    few. Between two sizes that were tried, those sums thus lie under a straight line. A range is
    halved only for the samples whose line leaves room to do better.
    """
    best, sizes = np.full(count, -1.0), np.zeros(count, dtype=np.int64)

    def beats(rows: np.ndarray, expected: np.ndarray, size: np.ndarray) -> np.ndarray:
        margin = np.where(size < sizes[rows, None], -_ROUNDING, _ROUNDING)
        return (expected > best[rows, None] + margin).any(axis=1)

    def tried(rows: np.ndarray, size: int) -> np.ndarray:
        """In column n, the sum of the n greatest values at this size."""
        found = values(rows, size)
        falling = np.sort(found[:, 1:])[:, ::-1]
        sums = np.hstack([np.zeros((len(rows), 1)), found[:, :1], falling]).cumsum(axis=1)
        better = beats(rows, sums[:, [size]], np.array(size))
        best[rows[better]], sizes[rows[better]] = sums[better, size], size
        return sums

    rows, low = np.arange(count), min(2, largest)
    tried(rows, 1)
    inner = slice(low + 1, largest)
    ranges = deque(
        [(rows, low, largest, tried(rows, low)[:, inner], tried(rows, largest)[:, inner])]
    )
    while ranges:
        rows, low, high, at_low, at_high = ranges.popleft()
        between = np.arange(low + 1, high)
        line = at_low + (at_high - at_low) * ((between - low) / max(high - low, 1))
        may_gain = beats(rows, line, between)
        if not may_gain.any():
            continue
        rows, middle = rows[may_gain], max(int(np.sqrt(low * high)), low + 1)
        sums, place = tried(rows, middle), middle - low - 1
        below, above = sums[:, low + 1 : middle].copy(), sums[:, middle + 1 : high].copy()
        ranges.append((rows, low, middle, at_low[may_gain, :place], below))
        ranges.append((rows, middle, high, above, at_high[may_gain, place + 1 :]))
    return sizes, best


def _greatest(values: Values, sizes: np.ndarray, width: int) -> np.ndarray:
    """Marks each sample's root, and its nodes of greatest value up to its size."""
    chosen = np.zeros((len(sizes), width), dtype=bool)
    chosen[:, 0] = True
    for size in np.unique(sizes).tolist():
        rows = np.flatnonzero(sizes == size)
        order = np.argsort(-values(rows, size)[:, 1:], kind="stable")  # parents first on ties
        chosen[rows[:, None], order[:, : size - 1] + 1] = True
    return chosen
