"""The closed truth beside the propagated scores, for measures that sweep a threshold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._targets import ScoredNodes
from sklearn_hier._targets._thresholds import stored_scores
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    Entries,
    entry_keys,
    first_of_runs,
    keep_entries,
    keep_values,
    matrix_blocks,
    places_among,
    product_blocks,
    row_numbers,
)
from sklearn_hier.metrics._curves.propagate import DenseSpread, is_spread_densely, node_scores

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
                closed = _without(closed, known)
                table[_cells(known, spread.reached)[1]] = -np.inf
            is_reached, cells = _cells(closed, spread.reached)
            scores = np.full(closed.nnz, -np.inf, table.dtype)
            scores[is_reached] = table[cells]
            scores[scores <= self.floor] = -np.inf
            true = _entries(closed, block.start)._replace(scores=scores)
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
                    scored, closed = _without(scored, known), _without(closed, known)
                places = places_among(entry_keys(scored), entry_keys(closed))
                hits = places[places >= 0]
                values = np.full(len(places), -np.inf)
                values[places >= 0] = scored.data[hits]
                true = _entries(closed, first)._replace(scores=values)
                yield ScoreBlock(_entries(scored, first), hits, true)


def _without(
    matrix: scipy.sparse.csr_array, dropped: scipy.sparse.csr_array
) -> scipy.sparse.csr_array:
    places = places_among(entry_keys(matrix), entry_keys(dropped))
    kept = np.ones(matrix.nnz, dtype=bool)
    kept[places[places >= 0]] = False
    return keep_values(matrix, kept)


def _cells(labels: scipy.sparse.csr_array, nodes: np.ndarray) -> tuple[np.ndarray, Any]:
    """Marks the labels that have a cell in a table of some nodes by samples; and those cells."""
    places = places_among(nodes, labels.indices)
    has_cell = places >= 0
    return has_cell, (places[has_cell], row_numbers(labels.indptr)[has_cell])


def _entries(matrix: scipy.sparse.csr_array, first_row: int) -> Entries:
    return Entries(row_numbers(matrix.indptr) + first_row, matrix.indices, matrix.data)
