"""The closed truth beside the propagated scores, for measures that sweep a threshold.

With its ancestors, a matrix of scores can be many times as large, so it is made a block of samples
at a time. A score must be above the *floor* to be predicted at all. Dense scores give a
`DenseBlock` and sparse ones a `ScoreBlock`, and both must lead to the same numbers.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._targets import ScoredNodes
from sklearn_hier._targets._scores import stored_scores
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    Entries,
    as_dense,
    distinct_integers,
    entry_keys,
    first_of_runs,
    gather,
    keep_entries,
    keep_values,
    matrix_blocks,
    offsets,
    one_hot,
    places_among,
    product_blocks,
    row_blocks,
    row_lengths,
    row_numbers,
)
from sklearn_hier.hierarchy._graph import Graph

_BYTES_KEPT = 640  # for each entry of a block of working memory
_BYTES_PER_PAIR = 20


def floor_of(scores: Any) -> float:
    """What a score must be above to be predicted: 0, or -inf once any score is negative."""
    return -np.inf if stored_scores(scores).min(initial=0) < 0 else 0.0


class ScoreBlock(NamedTuple):
    scored: Entries  # all pairs above the floor
    hits: np.ndarray  # the positions of the true ones among them
    true: Entries  # all true pairs; those not in `scored` have the score -inf

    def tops(self) -> tuple[np.ndarray, np.ndarray]:
        """The samples that have a score, and the greatest of each."""
        starts = np.flatnonzero(first_of_runs(self.scored.rows))
        return self.scored.rows[starts], np.maximum.reduceat(self.scored.scores, starts)

    def parts(self) -> Iterator[Entries]:
        yield self.scored


class DenseBlock(NamedTuple):
    """The scores of some samples, with a row for each of some nodes.

    Those that do not count have -inf. Unlike a `ScoreBlock`, it holds the scores at the floor too.
    """

    rows: np.ndarray
    nodes: np.ndarray
    scores: np.ndarray
    true: Entries
    floor: float

    def tops(self) -> tuple[np.ndarray, np.ndarray]:
        greatest = self.scores.max(axis=0, initial=self.floor)
        return self.rows[greatest > self.floor], greatest[greatest > self.floor]

    def reaching(self, least: float) -> Entries:
        """The pairs above the floor that score this or more, by node."""
        passes = self.scores >= least if least > self.floor else self.scores > self.floor
        places, samples = np.divmod(np.flatnonzero(passes), len(self.rows))
        return Entries(self.rows[samples], self.nodes[places], self.scores[places, samples])

    def parts(self) -> Iterator[Entries]:
        """All cells, a few nodes at a time."""
        for part in matrix_blocks(self.scores):
            nodes = self.nodes[part]
            rows = np.tile(self.rows, len(nodes))
            yield Entries(rows, np.repeat(nodes, len(self.rows)), self.scores[part].ravel())


class ScoreBlocks:
    """One system's pairs. Small inputs are kept for the next walk, and large ones computed again.

    A node is scored if it is above the floor.
    """

    def __init__(
        self, data: ScoredNodes, place: int, counted: np.ndarray, propagate: str | None
    ) -> None:
        self.true, self.graph = data.true, data.hierarchy.graph
        table, self.nodes = data.systems[place]
        self.scores, self.known = table.matrix, data.known
        self.counted, self.propagate = counted, propagate
        self.floor = floor_of(self.scores)
        self.is_dense = is_spread_densely(self.scores, propagate, self.floor)
        self.room = _BYTES_KEPT * limits.BLOCK_ENTRIES
        self._kept: dict[str, list[Any]] = {}

    @classmethod
    def of_all(
        cls, data: ScoredNodes, counted: np.ndarray, propagate: str | None
    ) -> list[ScoreBlocks]:
        """The blocks of each system, shared by all measures that count these nodes."""
        places = range(len(data.systems))
        key = counted.tobytes(), propagate, data.known is None
        return data.once(key, lambda: [cls(data, place, counted, propagate) for place in places])

    def __iter__(self) -> Iterator[ScoreBlock]:
        def n_bytes(block: ScoreBlock) -> int:
            return _BYTES_PER_PAIR * (len(block.scored.rows) + len(block.true.rows))

        return self._walk(self._compute, n_bytes)

    def tables(self) -> Iterator[DenseBlock]:
        """All the scores, if `is_dense`."""
        return self._walk(self._tables, lambda table: table.scores.nbytes)

    def _walk(self, compute: Callable[[], Iterator[Any]], size: Callable[[Any], int]) -> Any:
        """Yield what `compute` does, and keep it for the next walk if all of it fits the room."""
        if compute.__name__ in self._kept:
            yield from self._kept[compute.__name__]
            return
        kept, room = [], self.room
        for block in compute():
            room -= size(block)
            if room >= 0:
                kept.append(block)
            yield block
        if room >= 0:
            self._kept[compute.__name__] = kept

    def quickest(self) -> Iterator[ScoreBlock | DenseBlock]:
        """The blocks of the kind that is less work to make."""
        return self.tables() if self.is_dense else iter(self)

    def _tables(self) -> Iterator[DenseBlock]:
        spread = DenseSpread(self.graph, self.nodes, self.propagate, self.floor)
        for block, table in spread.tables(self.scores, blocks=16):
            table[~self.counted[spread.reached]] = -np.inf
            closed = self._closed(self.true[block])
            if self.known is not None:
                known = self._closed(self.known[block])
                closed = _without_entries(closed, known)
                table[_cells_in_table(known, spread.reached)[1]] = -np.inf
            is_reached, cells = _cells_in_table(closed, spread.reached)
            scores = np.full(closed.nnz, -np.inf, table.dtype)
            scores[is_reached] = table[cells]
            scores[scores <= self.floor] = -np.inf
            true = _as_entries(closed, block.start)._replace(scores=scores)
            rows = np.arange(block.start, block.stop)
            yield DenseBlock(rows, spread.reached, table, true, self.floor)

    def _closed(self, labels: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
        closed = labels @ self.graph.ancestors(include_root=True)
        closed.sort_indices()
        return keep_entries(closed, self.counted[closed.indices])

    def _compute(self) -> Iterator[ScoreBlock]:
        graph = self.graph
        ancestors = graph.ancestors(include_root=True)
        for outer, matrix in node_scores(
            graph, self.scores, self.nodes, self.counted, self.propagate, self.floor
        ):
            labels = self.true[outer]
            for inner in product_blocks(ancestors, labels):
                first = outer.start + inner.start
                scored = matrix if inner == slice(0, matrix.shape[0]) else matrix[inner]
                closed = self._closed(labels[inner])
                if self.known is not None:
                    known = self._closed(self.known[outer][inner])
                    scored, closed = (
                        _without_entries(scored, known),
                        _without_entries(closed, known),
                    )
                places = places_among(entry_keys(scored), entry_keys(closed))
                hits = places[places >= 0]
                values = np.full(len(places), -np.inf)
                values[places >= 0] = scored.data[hits]
                true = _as_entries(closed, first)._replace(scores=values)
                yield ScoreBlock(_as_entries(scored, first), hits, true)


def _without_entries(
    matrix: scipy.sparse.csr_array, dropped: scipy.sparse.csr_array
) -> scipy.sparse.csr_array:
    places = places_among(entry_keys(matrix), entry_keys(dropped))
    kept = np.ones(matrix.nnz, dtype=bool)
    kept[places[places >= 0]] = False
    return keep_values(matrix, kept)


def _cells_in_table(labels: scipy.sparse.csr_array, nodes: np.ndarray) -> tuple[np.ndarray, Any]:
    """Marks the labels that have a cell in a table of some nodes by samples; and those cells."""
    places = places_among(nodes, labels.indices)
    has_cell = places >= 0
    return has_cell, (places[has_cell], row_numbers(labels.indptr)[has_cell])


def _as_entries(matrix: scipy.sparse.csr_array, first_row: int) -> Entries:
    return Entries(row_numbers(matrix.indptr) + first_row, matrix.indices, matrix.data)


# --------------------------------------------------------------------------------------------------
# Carries scores up the hierarchy, a block of samples at a time.
# --------------------------------------------------------------------------------------------------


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
    if is_spread_densely(scores, propagate, floor):
        spread = DenseSpread(graph, nodes, propagate, floor)
        for block, table in spread.tables(scores, blocks=1):
            values = np.ascontiguousarray(table.T)
            kept = (values > floor) & counted[spread.reached]
            yield block, _as_sparse(values, kept, spread.reached, graph.size)
        return
    own_node = one_hot(nodes, graph.size)
    # For each column, the nodes that its score goes to.
    receivers = own_node if propagate is None else graph.ancestors(include_root=True)[nodes]
    if propagate != "fill":  # A filled score may come by way of a node that does not count.
        receivers = keep_entries(receivers, counted[receivers.indices])
    for block in product_blocks(receivers, scores.astype(bool)):
        given = scores[block]
        part = keep_values(given, given.data > 0).astype(float)
        if propagate == "sum":
            result = (part @ receivers).sorted_indices()
        else:
            result = _max_product(part, receivers)
        if propagate == "fill":
            _fill_unscored(graph, result, _max_product(part, own_node))
            result = keep_values(result, counted[result.indices])
        yield block, result


def is_spread_densely(scores: Any, propagate: str | None, floor: float) -> bool:
    """Whether `DenseSpread` is the way. It is also quicker for a largely filled sparse matrix."""
    if propagate == "sum" and scores.size and scores.min() < 0:
        raise ValueError('propagate="sum" adds probabilities, but some scores are negative.')
    is_filled = propagate in ("max", "fill") and 4 * scores.size > np.prod(
        scores.shape, dtype=float
    )
    return is_filled or floor < 0 or isinstance(scores, np.ndarray)


def _as_sparse(
    values: np.ndarray, kept: np.ndarray, columns: np.ndarray, width: int
) -> scipy.sparse.csr_array:
    """The `kept` cells of a table, whose columns are these of a sparse matrix."""
    indices = np.broadcast_to(columns.astype(np.int32), values.shape)[kept]
    indptr = offsets(np.count_nonzero(kept, axis=1)).astype(np.int32)
    arrays = values[kept].astype(float, copy=False), indices, indptr
    return scipy.sparse.csr_array(arrays, shape=(len(values), width))


def _max_product(
    part: scipy.sparse.csr_array, above: scipy.sparse.csr_array
) -> scipy.sparse.csr_array:
    """The product ``part @ above``, with the maximum in place of the sum.

    A key holds an entry's row, its node and the rank of its score, so one sort finds the greatest.
    """
    distinct_scores, ranks = np.unique(part.data, return_inverse=True)
    row_bits = part.shape[0].bit_length()
    node_bits = above.shape[1].bit_length()
    rank_bits = len(distinct_scores).bit_length()
    # Sorting is most of the work, and narrow keys sort more quickly.
    key_type = np.uint32 if row_bits + node_bits + rank_bits <= 32 else np.int64
    reached = above[part.indices]
    row_and_rank = (row_numbers(part.indptr) << (node_bits + rank_bits)) | ranks
    keys = np.repeat(row_and_rank.astype(key_type), row_lengths(reached))
    keys |= reached.indices.astype(key_type) << rank_bits
    keys.sort()
    cells = keys >> rank_bits
    is_last_of_cell = np.ones(len(keys), dtype=bool)
    is_last_of_cell[:-1] = cells[1:] != cells[:-1]
    greatest = np.flatnonzero(is_last_of_cell)
    cells = cells[greatest]
    values = distinct_scores.take(keys[greatest] & ((1 << rank_bits) - 1))
    nodes = cells & ((1 << node_bits) - 1)
    indptr = np.searchsorted(cells, (np.arange(part.shape[0] + 1) << node_bits).astype(key_type))
    arrays = values, nodes.astype(np.int32), indptr.astype(np.int32)
    return scipy.sparse.csr_array(arrays, shape=(part.shape[0], above.shape[1]))


def _fill_unscored(
    graph: Graph, closed: scipy.sparse.csr_array, given: scipy.sparse.csr_array
) -> None:
    """Give the entries of `closed` their `given` score, or else their children's greatest."""
    keys, values = entry_keys(closed), closed.data
    values[:] = -np.inf
    values[np.searchsorted(keys, entry_keys(given))] = given.data
    positions, lengths = gather(graph.parents.indptr, closed.indices)
    # The edges, as pairs of entries in one row.
    children = np.repeat(np.arange(len(keys)), lengths)
    row_keys = keys - closed.indices
    parents = np.searchsorted(keys, row_keys[children] + graph.parents.indices[positions])
    lacks_score = values[parents] == -np.inf
    children, parents = children[lacks_score], parents[lacks_score]
    levels = graph.level[closed.indices[children]].astype(np.int16)
    order = np.argsort(levels, kind="stable")
    # From the deepest level up, so that a child's score is final before its parent takes it.
    for edges in reversed(np.split(order, np.flatnonzero(np.diff(levels[order])) + 1)):
        np.maximum.at(values, parents[edges], values[children[edges]])


class DenseSpread:
    """Propagates dense rows within `reached`, the nodes that come to have a score."""

    def __init__(
        self, graph: Graph, nodes: np.ndarray, propagate: str | None, floor: float
    ) -> None:
        self.propagate, self.floor = propagate, floor
        above = graph.ancestors(include_root=True)[nodes]
        self.reached, _ = distinct_integers(above.indices if propagate else nodes, graph.size)
        self.below = above[:, self.reached].T.tocsr() if propagate == "sum" else None
        self.places = np.searchsorted(self.reached, nodes)
        self.unscored = np.flatnonzero(np.bincount(self.places, minlength=len(self.reached)) == 0)
        self.families = list(self._families(graph)) if propagate in ("max", "fill") else []

    def _families(self, graph: Graph) -> Iterator[np.ndarray]:
        """From the leaves up, tables in which each column has a node and then its children."""
        children = graph.children[self.reached][:, self.reached]
        sizes = row_lengths(children)
        inner = np.flatnonzero(sizes)
        # Nodes share a table if they have the same height, and about as many children.
        size_class = np.ceil(2 * np.log2(sizes[inner] + 1)).astype(np.int64)
        kinds = (graph.height[self.reached[inner]] << 8) | size_class
        order = np.argsort(kinds, kind="stable")
        for nodes in np.split(inner[order], np.flatnonzero(first_of_runs(kinds[order])))[1:]:
            # A short column repeats its last child, which changes no maximum.
            places = np.minimum(np.arange(sizes[nodes].max())[:, None], sizes[nodes] - 1)
            yield np.vstack([nodes, children.indices[children.indptr[nodes] + places]])

    def tables(self, scores: Any, blocks: float) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of samples, and their scores with a row for each reached node."""
        costs = np.full(scores.shape[0], len(self.reached) + len(self.places) + 1)
        absent = -np.inf if self.below is None else 0.0  # what changes no maximum, or no sum
        for block in row_blocks(costs, blocks):
            yield block, self._spread(as_dense(scores[block], absent).T)

    def _spread(self, given: np.ndarray) -> np.ndarray:
        if self.below is not None:
            return self.below @ given.astype(float, order="C")
        # A row for each node makes each maximum below run along contiguous memory.
        table = np.empty((len(self.reached), given.shape[1]), given.dtype)
        table[self.unscored] = -np.inf
        table[self.places] = given
        if len(self.places) + len(self.unscored) > len(table):  # some columns share a node
            np.maximum.at(table, self.places, given)
        for family in self.families:
            members = table.take(family, axis=0)
            own, greatest = members[0], members.max(axis=0)
            if self.propagate == "fill":
                np.copyto(greatest, own, where=own > self.floor)
            table[family[0]] = greatest
        return table
