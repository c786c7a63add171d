"""The closed truth beside the propagated scores, for measures that sweep a threshold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from sklearn_hier import _limits
from sklearn_hier._arrays import (
    Entries,
    entry_keys,
    keep_entries,
    keep_values,
    places_among,
    product_blocks,
    row_numbers,
)
from sklearn_hier._targets import ScoredNodes
from sklearn_hier.metrics._propagate import node_scores


class ScoreBlock(NamedTuple):
    scored: Entries  # all pairs above the floor
    hits: np.ndarray  # the positions of the true ones among them
    true: Entries  # all true pairs; those not in `scored` have the score -inf


class ScoreBlocks:
    """One system's pairs. Small inputs are kept for the next walk, and large ones computed again.

    A node is scored if it is above the *floor*: 0, or -inf once any score is negative.
    """

    def __init__(
        self, data: ScoredNodes, place: int, counted: np.ndarray, propagate: str | None
    ) -> None:
        self.true, self.graph = data.true, data.hierarchy.graph
        table, self.nodes = data.systems[place]
        self.scores, self.known = table.filled(), data.known
        self.counted, self.propagate = counted, propagate
        self.floor = -np.inf if self.scores.size and self.scores.min() < 0 else 0.0
        self._kept: list[ScoreBlock] | None = None

    @classmethod
    def of_all(
        cls, data: ScoredNodes, counted: np.ndarray, propagate: str | None
    ) -> list[ScoreBlocks]:
        """The blocks of each system, shared by all measures that count these nodes."""
        places = range(len(data.systems))
        key = counted.tobytes(), propagate, data.known is None
        return data.once(key, lambda: [cls(data, place, counted, propagate) for place in places])

    def __iter__(self) -> Iterator[ScoreBlock]:
        if self._kept is not None:
            yield from self._kept
            return
        kept, room = [], 32 * _limits.BLOCK_ENTRIES
        for block in self._compute():
            room -= len(block.scored.rows) + len(block.true.rows)
            if room >= 0:
                kept.append(block)
            yield block
        self._kept = kept if room >= 0 else None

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
                closed = labels[inner] @ ancestors
                closed.sort_indices()
                closed = keep_entries(closed, self.counted[closed.indices])
                if self.known is not None:
                    known = (self.known[outer][inner] @ ancestors).sorted_indices()
                    scored, closed = (
                        keep_values(x, places_among(entry_keys(known), entry_keys(x)) < 0)
                        for x in (scored, closed)
                    )
                places = places_among(entry_keys(scored), entry_keys(closed))
                hits, values = places[places >= 0], np.full(len(places), -np.inf)
                values[places >= 0] = scored.data[hits]
                true = _entries(closed, first)._replace(scores=values)
                yield ScoreBlock(_entries(scored, first), hits, true)


def _entries(matrix: scipy.sparse.csr_array, first_row: int) -> Entries:
    return Entries(row_numbers(matrix.indptr) + first_row, matrix.indices, matrix.data)
