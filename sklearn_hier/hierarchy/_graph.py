"""A rooted DAG as integer arrays, without the names of its classes.

Node 0 is the root, and every node's number is above those of its ancestors. So one pass in rising
order goes down the graph, and one in falling order goes up.

A node's *depth* is its shortest way from the root, its *level* the longest, and its *height* its
longest way down to a leaf. To *close* a row of labels is to add all their ancestors, which is one
sparse product with the table of ancestors.

After `Graph` comes what is computed on one: the overlap of two sides' ancestors, the meeting of two
nodes, and the named levels, such as genus, which are not `Graph.level`.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, factorize, listed, suggestion
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    distinct_integers,
    first_of_runs,
    gather,
    keep_entries,
    offsets,
    pattern,
    places_among,
    product_blocks,
    row_blocks,
    row_lengths,
    row_offsets,
    rows_of,
)
from sklearn_hier.exceptions import HierarchyError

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


# --------------------------------------------------------------------------------------------------
# Closes two sides' label rows in one product, by giving each side half of an integer.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# Where the ways up from two single nodes meet.
# --------------------------------------------------------------------------------------------------


class Meetings(NamedTuple):
    """For each pair. Of the shortest ways up and then down, the one with the fewest steps up."""

    up: np.ndarray
    down: np.ndarray
    lowest: np.ndarray  # the common ancestor of least height, which need not be on that way


def meetings(graph: Graph, true: np.ndarray, pred: np.ndarray) -> Meetings:
    """Where each true node meets its predicted one."""
    return (_in_a_tree if graph.is_tree else _in_any_graph)(graph, true, pred)


def _in_a_tree(graph: Graph, true: np.ndarray, pred: np.ndarray) -> Meetings:
    """A row of ancestors is the path from the root, so a binary search finds where two part."""
    paths = graph.ancestors(include_root=True)
    true_start, pred_start = paths.indptr.take(true), paths.indptr.take(pred)
    true_depth, pred_depth = graph.depth.take(true), graph.depth.take(pred)
    deepest = np.minimum(true_depth, pred_depth)
    depth = np.zeros_like(deepest)
    for bit in reversed(range(int(deepest.max(initial=0)).bit_length())):
        # Two paths that agree at some depth agree at all depths above it.
        trial = np.minimum(depth + 2**bit, deepest)
        agree = paths.indices.take(true_start + trial) == paths.indices.take(pred_start + trial)
        depth = np.maximum(depth, trial * agree)
    lowest = paths.indices.take(true_start + depth).astype(np.int64)
    return Meetings(true_depth - depth, pred_depth - depth, lowest)


def _in_any_graph(graph: Graph, true: np.ndarray, pred: np.ndarray) -> Meetings:
    """Each distinct pair is looked at once."""
    true, pred, pair_of_sample = _distinct_pairs(true, pred, graph.size)
    ancestors, steps = graph.ancestry
    size, n_ancestors = graph.size, row_lengths(ancestors)
    # Each of these packs two numbers as ``first * size + second``, so that a minimum goes by both.
    length_and_up, height_and_node = np.empty((2, len(true)), dtype=np.int64)
    for block in row_blocks(n_ancestors[true] + n_ancestors[pred]):
        true_entries, true_keys = _ancestor_entries(graph, true[block])
        pred_entries, pred_keys = _ancestor_entries(graph, pred[block])
        places = places_among(pred_keys, true_keys)
        common = np.flatnonzero(places >= 0)
        pairs, nodes = np.divmod(true_keys[common], size)
        up = steps[true_entries[common]].astype(np.int64)
        down = steps[pred_entries[places[common]]]
        starts = np.flatnonzero(first_of_runs(pairs))
        # Every pair shares the root, so no run is empty, which `reduceat` could not take.
        length_and_up[block] = np.minimum.reduceat((up + down) * size + up, starts)
        height_and_node[block] = np.minimum.reduceat(graph.height[nodes] * size + nodes, starts)
    length, up = np.divmod(length_and_up, size)
    down, lowest = length - up, height_and_node % size
    return Meetings(up[pair_of_sample], down[pair_of_sample], lowest[pair_of_sample])


def _distinct_pairs(true: np.ndarray, pred: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """The two nodes of each distinct pair, and each sample's place among the pairs."""
    true_nodes, rows = distinct_integers(true, size)
    pred_nodes, columns = distinct_integers(pred, size)
    width = len(pred_nodes)
    cells, places = distinct_integers(rows * width + columns, len(true_nodes) * width)
    return true_nodes[cells // width], pred_nodes[cells % width], places


def _ancestor_entries(graph: Graph, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes' entries in the ancestor table, and a rising key of (place, ancestor) for each."""
    ancestors = graph.ancestors(include_root=True)
    entries, lengths = gather(ancestors.indptr, nodes)
    keys = np.repeat(np.arange(len(nodes)) * graph.size, lengths) + ancestors.indices[entries]
    return entries, keys


# --------------------------------------------------------------------------------------------------
# The levels of a hierarchy, such as genus and species.
#
# Levels go *by depth* unless each class was given its own. Then one level may lie at several
# depths, as in NCBI's tree, and a class may belong to none. A level's *key* is its name, or its
# depth if it has no name. On a tree, no path has two classes of one level.
# --------------------------------------------------------------------------------------------------


Depth = int | str  # what ``depth=`` takes
_RANKS = {
    "d": "domain",
    "sk": "superkingdom",
    "k": "kingdom",
    "p": "phylum",
    "c": "class",
    "o": "order",
    "f": "family",
    "g": "genus",
    "s": "species",
    "t": "strain",
}
_RANK_PREFIX = re.compile(rf"(?<!\w)({'|'.join(_RANKS)})__")
_CLASSES_JUDGED = 100


class Levels(NamedTuple):
    """The named levels of a graph."""

    graph: Graph
    names: tuple[str, ...] = ()  # from the top
    numbers: np.ndarray | None = None  # each node's place in `names`, or -1; None goes by depth

    def of_nodes(self) -> tuple[list[Depth], np.ndarray]:
        """The key of every level, and each node's place among those, or -1."""
        if self.numbers is not None:
            return list(self.names), self.numbers
        unnamed = range(len(self.names) + 1, int(self.graph.depth.max()) + 1)
        return [*self.names, *unnamed], self.graph.depth - 1

    def by_label(self, labels: Sequence[Label]) -> dict[Label, str]:
        """The name of each class's level, if it has one. `labels` has the label of each node."""
        pairs = zip(labels, self.of_nodes()[1].tolist())
        return {label: self.names[at] for label, at in pairs if 0 <= at < len(self.names)}

    def resolved(self, depth: Depth) -> Depth:
        """A level's depth; or its name, if it need not lie at one. The level must exist."""
        if not isinstance(depth, str):
            return depth
        if not self.names:
            raise ValueError(
                f"depth={depth!r} is no level, as the hierarchy's levels have no names. Give a "
                "positive integer, or name them with Hierarchy.with_levels."
            )
        if depth not in self.names:
            raise ValueError(
                f"depth={depth!r} is no level of the hierarchy{suggestion(depth, self.names)}. "
                f"Its levels are {listed(self.names, len(self.names))}."
            )
        return self.names.index(depth) + 1 if self.numbers is None else depth

    def lifted(self, rows: scipy.sparse.csr_array, depth: Depth) -> scipy.sparse.csr_array:
        """Replace each node by its ancestors at a depth or level. One that has none stays."""
        graph, depth = self.graph, self.resolved(depth)
        if not isinstance(depth, str):
            return graph.at_depth(rows, depth)
        is_member = self.of_nodes()[1] == self.names.index(depth)
        reaches = is_member | _bits_of_ancestors(graph, is_member)
        moves = reaches[rows.indices]
        lifted = [
            keep_entries(block, is_member[block.indices])
            for (block,) in graph.closed(keep_entries(rows, moves), include_root=True)
        ]
        return scipy.sparse.vstack(lifted, format="csr") + keep_entries(rows, ~moves)


def _bits_of_ancestors(graph: Graph, bits: np.ndarray) -> np.ndarray:
    """For each node, the union of the bits of all nodes above it."""
    above = np.zeros_like(bits)
    for nodes, parents, indptr in graph.generations():
        above[nodes] = np.bitwise_or.reduceat(above[parents] | bits[parents], indptr[:-1])
    return above


def _check_names(names: Sequence[Any]) -> None:
    # A number would be taken for a depth.
    if odd := [name for name in names if not isinstance(name, str) or not name]:
        raise HierarchyError(f"The name of a level must be text, unlike {listed(odd)}.")


def are_level_names(headings: Sequence[Any] | None) -> bool:
    """Whether the headings of level columns can serve as the levels' names."""
    names = {name for name in headings or () if isinstance(name, str) and name}
    return len(names) == len(headings or ()) > 0


def named_by_depth(graph: Graph, names: Sequence[Any], root: Label) -> Levels:
    """The first name is that of depth 1."""
    _check_names(names)
    if not names or len(set(names)) < len(names):
        raise HierarchyError(f"Give each level a name of its own; got {list(names)!r:.120}.")
    deepest = int(graph.depth.max())
    if root is not None and len(names) > deepest:
        raise HierarchyError(
            f"There are {len(names)} names for the {deepest} levels under the root {root!r}. The "
            "first is for depth 1. If it is meant for the root, leave it out, or build the "
            "hierarchy with root=None."
        )
    return Levels(graph, tuple(map(str, names)))


def named_by_class(
    graph: Graph, level_of_node: Mapping[int, Any], labels: Sequence[Label] | None = None
) -> Levels:
    """Levels in the order in which they lie above each other.

    Two classes of one level on one path of a tree are an error, which quotes their `labels`.
    Without those, the upper one alone keeps the level: nobody can mend what a reader has found.
    """
    if not level_of_node:
        return Levels(graph)
    names, codes = factorize(level_of_node.values())
    _check_names(names)
    nodes = np.fromiter(level_of_node, dtype=np.int64, count=len(codes))
    numbers = np.full(graph.size, -1, dtype=np.int32)
    numbers[nodes] = codes
    # A bit for each level keeps this small for millions of classes.
    level_bits = np.packbits(np.eye(len(names) + 1, len(names), dtype=bool), axis=1)
    bits_above = _bits_of_ancestors(graph, level_bits[numbers])
    if graph.is_tree:
        nested = np.flatnonzero((bits_above & level_bits[numbers]).any(axis=1))
        if len(nested) and labels is not None:
            lower = int(nested[0])
            upper = next(x for x in list(graph.climb([lower]))[1:] if numbers[x] == numbers[lower])
            raise HierarchyError(
                f"{labels[lower]!r} lies under {labels[upper]!r}, but both have the level "
                f"{names[numbers[lower]]!r}. Give one of them another level, or none."
            )
        numbers[nested] = -1

    levels_above, mean_depths = {}, {}
    for level in range(len(names)):
        members = np.flatnonzero(numbers == level)
        bits = np.unpackbits(np.bitwise_or.reduce(bits_above[members]))
        levels_above[level] = set(np.flatnonzero(bits).tolist()) - {level}
        mean_depths[level] = graph.depth[members].mean()
    order: list[int] = []
    while left := levels_above.keys() - order:
        # The depth decides between levels that never meet, or that lie in both orders.
        ranks = [(bool(levels_above[x] & left), mean_depths[x], names[x], x) for x in left]
        order.append(min(ranks)[-1])
    places = np.append(np.argsort(order), -1).astype(np.int32)
    return Levels(graph, tuple(str(names[level]) for level in order), places[numbers])


def _rank_in(label: Label) -> str | None:
    """The rank that the last prefix in a label stands for, as in "f__Felidae;g__Felis"."""
    text = label[-1] if isinstance(label, tuple) else label
    prefixes = _RANK_PREFIX.findall(text) if isinstance(text, str) else None
    return _RANKS[prefixes[-1]] if prefixes else None


def named_by_prefix(graph: Graph, labels: Sequence[Label]) -> Levels:
    """The ranks of taxonomic lineages. The uppermost classes show whether there are any."""
    if not any(map(_rank_in, labels[:_CLASSES_JUDGED])):
        return Levels(graph)
    ranks = enumerate(map(_rank_in, labels))
    return named_by_class(graph, {node: rank for node, rank in ranks if rank})


def named_as_icd10(graph: Graph, codes: Sequence[Label]) -> Levels:
    """Blocks nest, and only the innermost has the level. So has the first step under a category."""
    is_range = np.array(["-" in (code or "") for code in codes])
    is_code = ~is_range & (graph.depth > 1)
    is_category = is_code & (graph.parents @ ~is_code)
    has_inner_blocks = row_lengths(keep_entries(graph.children, is_range[graph.children.indices]))
    members = {
        "chapter": graph.depth == 1,
        "block": is_range & (has_inner_blocks == 0),
        "category": is_category,
        "subcategory": graph.parents @ is_category,
    }
    numbers = np.select(list(members.values()), list(range(len(members))), -1)
    return Levels(graph, tuple(members), numbers.astype(np.int8))
