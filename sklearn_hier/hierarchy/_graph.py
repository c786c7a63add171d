"""A rooted DAG as integer arrays, without names."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    first_of_runs,
    gather,
    keep_entries,
    offsets,
    pattern,
    product_blocks,
    row_blocks,
    row_lengths,
    row_offsets,
)

_STEP_BITS = limits.DEPTH.bit_length()
_SMALL_TABLE = 20_000_000  # ancestor pairs
_SHALLOW = 200  # generations; walking up takes a product for each
_PROBES = 41  # nodes whose ancestors are counted, to judge the table's size


class Graph:
    """Node 0 is the root. Nodes come in generations, each with all its parents in earlier ones.

    `parents` has a row for each node; generation g is ``range(bounds[g], bounds[g + 1])``.
    All that is derived from them is computed on first use, and left out of pickles.
    """

    def __init__(self, indptr: np.ndarray, indices: np.ndarray, bounds: np.ndarray) -> None:
        self.size = len(indptr) - 1
        self.parents = pattern(indptr, indices, self.size)
        self.bounds = bounds
        self._base: Graph | None = None
        self.tables: dict[Hashable, Any] = {}  # what is derived, by its parameters

    def __reduce__(self) -> tuple[type, tuple[np.ndarray, ...]]:
        return Graph, (self.parents.indptr, self.parents.indices, self.bounds)

    def with_leaves(self, parents: list[int]) -> Graph:
        """This graph with a new child, numbered last, for each of these nodes."""
        count = len(parents)
        graph = Graph(
            np.append(self.parents.indptr, self.parents.nnz + np.arange(1, count + 1)),
            np.append(self.parents.indices, np.array(parents, dtype=np.int32)),
            np.append(self.bounds, self.size + count),
        )
        # Unknown labels add a few leaves in each call, so the ancestor table is only extended.
        graph._base = self
        return graph

    def generations(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For each generation below the root: its nodes, their parents, and CSR offsets."""
        for start, stop in itertools.pairwise(self.bounds[1:].tolist()):
            indptr = self.parents.indptr[start : stop + 1]
            parents = self.parents.indices[indptr[0] : indptr[-1]]
            yield slice(start, stop), parents, indptr - indptr[0]

    @property
    def is_tree(self) -> bool:
        # Every node but the root has a parent, so with this few edges none has two.
        return self.parents.nnz == self.size - 1

    @cached_property
    def children(self) -> scipy.sparse.csr_array:
        return self.parents.T.tocsr()

    @cached_property
    def depth(self) -> np.ndarray:
        """The fewest edges from the root to each node."""
        return self._steps_from_root(np.minimum)

    @cached_property
    def level(self) -> np.ndarray:
        """The most edges from the root to each node, so always more than any ancestor's."""
        return self._steps_from_root(np.maximum)

    def _steps_from_root(self, pick: np.ufunc) -> np.ndarray:
        steps = np.zeros(self.size, dtype=np.int64)
        for nodes, parents, indptr in self.generations():
            steps[nodes] = pick.reduceat(steps[parents], indptr[:-1]) + 1
        return steps

    @cached_property
    def height(self) -> np.ndarray:
        """The longest path from each node down to a leaf."""
        height = np.zeros(self.size, dtype=np.int64)
        for nodes, parents, indptr in reversed(list(self.generations())):
            np.maximum.at(height, parents, np.repeat(height[nodes] + 1, np.diff(indptr)))
        return height

    @cached_property
    def ancestry(self) -> tuple[scipy.sparse.csr_array, np.ndarray]:
        """Each node's ancestors and itself, in rising order, and the fewest edges up to each."""
        return _Ancestry(self).build(self._base)

    @cached_property
    def closure(self) -> scipy.sparse.csr_array:
        """Each node's ancestors and itself, without the root."""
        matrix = self.ancestry[0]
        keep = matrix.indices != 0
        # Every row loses exactly one entry, the root.
        return pattern(matrix.indptr - np.arange(self.size + 1), matrix.indices[keep], self.size)

    def ancestors(self, include_root: bool = False) -> scipy.sparse.csr_array:
        """The matrix that closes label rows: ``rows @ ancestors()`` adds all their ancestors."""
        return self.ancestry[0] if include_root else self.closure

    @cached_property
    def typical_pairs(self) -> float:
        """The size of the ancestor table, judged by the median of some evenly spread nodes."""
        # Even a chain of this many nodes has a small table.
        if self.size**2 < 2 * _SMALL_TABLE:
            return 0
        nodes = np.linspace(0, self.size - 1, _PROBES).astype(int).tolist()
        return self.size * float(np.median([len(self.climb([node])) for node in nodes]))

    @property
    def has_small_table(self) -> bool:
        return self.typical_pairs <= _SMALL_TABLE / 4

    def closed(
        self, *sides: scipy.sparse.csr_array, include_root: bool = False
    ) -> Iterator[list[scipy.sparse.csr_array]]:
        """Each side's label rows with all their ancestors, in blocks of bounded size."""
        if self.prefers_walking(*sides):
            cost_per_label = int(self.typical_pairs / self.size / 8 + 1)
            costs = 1 + sum(map(row_lengths, sides)) * cost_per_label
            for block in row_blocks(costs):
                yield [self._walk_up(side[block], include_root) for side in sides]
            return
        ancestors = self.ancestors(include_root)
        for block in product_blocks(ancestors, *sides):
            yield [side[block] @ ancestors for side in sides]

    def prefers_walking(self, *sides: scipy.sparse.csr_array) -> bool:
        """Whether to close these rows without the ancestor table."""
        few_labels = sum(side.nnz for side in sides) < self.size / 4
        largest_table = _SMALL_TABLE if few_labels else limits.ANCESTOR_PAIRS / 2
        return self.typical_pairs > largest_table and len(self.bounds) < _SHALLOW

    def at_distance(self, steps: int) -> scipy.sparse.csr_array:
        """Each node's ancestors to which the shortest way has this many edges."""
        if steps not in self.tables:
            order, bounds = self._by_distance
            entries, ancestors = order[bounds[steps] : bounds[steps + 1]], self.ancestry[0]
            indptr = np.searchsorted(entries, ancestors.indptr)
            self.tables[steps] = pattern(indptr, ancestors.indices[entries], self.size)
        return self.tables[steps]

    @cached_property
    def _by_distance(self) -> tuple[np.ndarray, np.ndarray]:
        steps = self.ancestry[1]
        return np.argsort(steps, kind="stable"), row_offsets(steps)

    def _walk_up(self, rows: scipy.sparse.csr_array, include_root: bool) -> scipy.sparse.csr_array:
        """Close rows a step at a time, where the ancestor table would cost more than it saves."""
        frontier = rows
        while frontier.nnz:
            frontier = (frontier @ self.parents) > rows  # the parents that the rows lack
            rows = rows + frontier
        return rows if include_root else keep_entries(rows, rows.indices != 0)

    def most_specific(self, rows: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
        """Drop from each row the nodes that are above another of its nodes."""
        ancestors = self.ancestors(include_root=True)
        parts = []
        for block in product_blocks(ancestors, rows):
            part = rows[block]
            # Going by way of the parents keeps a node from counting as its own ancestor.
            above = part @ self.parents @ ancestors
            parts.append(part > above)
        result = scipy.sparse.vstack(parts, format="csr")
        result.sort_indices()
        return keep_entries(result, result.data)

    def at_depth(self, rows: scipy.sparse.csr_array, depth: int) -> scipy.sparse.csr_array:
        """Replace each node by its ancestors at a depth; shallower nodes stay."""
        shallow = self.depth[rows.indices] < depth
        lifted = [
            keep_entries(block, self.depth[block.indices] == depth)
            for (block,) in self.closed(keep_entries(rows, ~shallow))
        ]
        return scipy.sparse.vstack(lifted, format="csr") + keep_entries(rows, shallow)

    def climb(self, sources: list[int]) -> dict[int, int]:
        """The fewest edges from any source to each node at or above one."""
        steps = dict.fromkeys(sources, 0)
        queue = list(steps)
        # The queue grows as it is read. Breadth first, the first way to a node is the shortest.
        for node in queue:
            for parent in self.parents_of(node):
                if parent not in steps:
                    steps[parent] = steps[node] + 1
                    queue.append(parent)
        return steps

    def at_or_below(self, top: int) -> set[int]:
        found, queue = {top}, [top]
        for node in queue:
            for child in self.children_of(node):
                if child not in found:
                    found.add(child)
                    queue.append(child)
        return found

    def parents_of(self, node: int) -> list[int]:
        return _row_as_list(self.parents, node)

    def children_of(self, node: int) -> list[int]:
        return _row_as_list(self.children, node)


def _row_as_list(matrix: scipy.sparse.csr_array, row: int) -> list[int]:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].tolist()


def _with_room(values: np.ndarray, size: int) -> np.ndarray:
    grown = np.empty(size, dtype=values.dtype)
    grown[: len(values)] = values
    return grown


class _Ancestry:
    """Builds ancestor rows generation by generation, each from its parents' rows."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.indptr = np.zeros(graph.size + 1, dtype=np.int64)
        self.nodes = np.empty(0, dtype=np.int32)
        self.steps = np.empty(0, dtype=np.int16)

    def build(self, base: Graph | None) -> tuple[scipy.sparse.csr_array, np.ndarray]:
        """Start from `base`, a graph whose nodes are this one's first, or from the root."""
        graph = self.graph
        # Refuse on an estimate, before any memory is spent on the table.
        self._check(max(graph.depth.sum(), graph.typical_pairs / 2))
        if base is None:
            self._append(0, np.ones(1, dtype=int), np.zeros(1), np.zeros(1))
        else:
            matrix, steps = base.ancestry
            self._append(0, np.diff(matrix.indptr), matrix.indices, steps)
        merged = 0
        for nodes, parents, indptr in graph.generations():
            if base is not None and nodes.start < base.size:
                continue
            parent_lengths = self.indptr[parents + 1] - self.indptr[parents]
            inherited = np.add.reduceat(parent_lengths, indptr[:-1])
            # Nodes with very many parents cost time even where few pairs result.
            merged += inherited.sum()
            self._check(merged / 5)
            for block in row_blocks(inherited):
                block_parents = parents[indptr[block.start] : indptr[block.stop]]
                self._inherit(nodes.start + block.start, block_parents, inherited[block])
        total = self.indptr[-1]
        return pattern(self.indptr, self.nodes[:total], graph.size), self.steps[:total]

    def _inherit(self, first: int, parents: np.ndarray, lengths: np.ndarray) -> None:
        positions, _ = gather(self.indptr, parents)
        nodes, steps = self.nodes[positions], self.steps[positions] + 1
        count, size = len(lengths), self.graph.size
        if len(parents) > count:  # Ancestors may repeat: keep each at its least distance.
            pairs = np.repeat(np.arange(count, dtype=np.int64) * size, lengths) + nodes
            keys = np.sort((pairs << _STEP_BITS) | steps)
            keys = keys[first_of_runs(keys >> _STEP_BITS)]
            rows, nodes = np.divmod(keys >> _STEP_BITS, size)
            steps, lengths = keys & (2**_STEP_BITS - 1), np.bincount(rows)
        # A node's number is above those of its ancestors, so its row stays sorted with it last.
        ends = np.cumsum(lengths)
        selves = np.arange(first, first + count)
        self._append(first, lengths + 1, np.insert(nodes, ends, selves), np.insert(steps, ends, 0))

    def _append(
        self, first: int, lengths: np.ndarray, nodes: np.ndarray, steps: np.ndarray
    ) -> None:
        start = self.indptr[first]
        stop = start + len(nodes)
        self._check(stop)
        if stop > len(self.nodes):
            room = min(2 * stop, limits.ANCESTOR_PAIRS)
            self.nodes = _with_room(self.nodes[:start], room)
            self.steps = _with_room(self.steps[:start], room)
        self.indptr[first : first + len(lengths) + 1] = start + offsets(lengths)
        self.nodes[start:stop], self.steps[start:stop] = nodes, steps

    @staticmethod
    def _check(pairs: float) -> None:
        limits.check(
            pairs,
            limits.ANCESTOR_PAIRS,
            "(node, ancestor) pairs in the hierarchy",
            "Build it from the labels in use and their ancestors alone.",
        )
