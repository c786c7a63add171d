"""The closed truth beside the propagated scores, for measures that sweep a threshold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy

from sklearn_hier import _limits
from sklearn_hier._arrays import keep_entries, product_blocks, row_numbers
from sklearn_hier._targets import ScoredNodes
from sklearn_hier.metrics._propagate import node_scores


class Entries(NamedTuple):
    """(sample, node) pairs, by sample and then by node, with their scores."""

    rows: np.ndarray
    nodes: np.ndarray
    scores: np.ndarray


class ScoreBlock(NamedTuple):
    scored: Entries  # all pairs above the floor
    hits: np.ndarray  # the positions of the true ones among them
    true: Entries  # all true pairs; those not in `scored` have the score -inf


class ScoreBlocks:
    """One system's pairs. Small inputs are kept for the next walk, and large ones computed again.

    A node is scored if it is above the *floor*: 0, or -inf once any score is negative.
    """

    def __init__(self, data: ScoredNodes, place: int, counted: np.ndarray, propagate: str) -> None:
        self.true, self.graph = data.true, data.hierarchy.graph
        self.scores, self.nodes = data.systems[place]
        self.counted, self.propagate = counted, propagate
        self.floor = -np.inf if self.scores.size and self.scores.min() < 0 else 0.0
        self._kept: list[ScoreBlock] | None = None

    @classmethod
    def of_all(cls, data: ScoredNodes, counted: np.ndarray, propagate: str) -> list[ScoreBlocks]:
        """The blocks of each system, shared by all measures that count these nodes."""
        places = range(len(data.systems))
        key = counted.tobytes(), propagate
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
                closed = labels[inner] @ ancestors
                closed.sort_indices()
                closed = keep_entries(closed, self.counted[closed.indices])
                first = outer.start + inner.start
                whole = inner == slice(0, matrix.shape[0])
                scored, true = (
                    _entries(matrix if whole else matrix[inner], first),
                    _entries(closed, first),
                )
                keys, wanted = (side.rows * graph.size + side.nodes for side in (scored, true))
                places = np.searchsorted(keys, wanted)
                found = np.append(keys, -1)[places] == wanted
                values = np.full(len(wanted), -np.inf)
                values[found] = scored.scores[places[found]]
                yield ScoreBlock(scored, places[found], true._replace(scores=values))


def _entries(matrix: scipy.sparse.csr_array, first_row: int) -> Entries:
    return Entries(row_numbers(matrix.indptr) + first_row, matrix.indices, matrix.data)
