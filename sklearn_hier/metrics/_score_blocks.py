"""The closed truth beside the propagated scores, for measures that sweep a threshold."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sklearn_hier import _limits
from sklearn_hier._arrays import keep_entries, product_blocks, row_numbers
from sklearn_hier._targets._scores import Scored
from sklearn_hier.metrics._propagate import node_scores


class Entries(NamedTuple):
    """(sample, node) pairs, by sample and then by node, with their scores."""

    rows: np.ndarray
    nodes: np.ndarray
    scores: np.ndarray


class ScoreBlock(NamedTuple):
    scored: Entries  # all pairs above the floor
    hits: np.ndarray  # the positions of the true ones among them
    true: Entries  # all true pairs; those not in `scored` have the floor as their score


class ScoreBlocks:
    """Can be walked repeatedly. Small inputs are kept, and large ones computed again."""

    def __init__(
        self, data: Scored, counted: np.ndarray, propagate: str, floor: float = 0.0
    ) -> None:
        self.data, self.counted, self.propagate, self.floor = data, counted, propagate, floor
        self._kept: list[ScoreBlock] | None = None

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
        data, graph = self.data, self.data.hierarchy._graph
        ancestors = graph.ancestors(include_root=True)
        for outer, matrix in node_scores(
            graph, data.scores, data.nodes, self.counted, self.propagate, self.floor
        ):
            labels = data.true[outer]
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
                values = np.full(len(wanted), self.floor)
                values[found] = scored.scores[places[found]]
                yield ScoreBlock(scored, places[found], true._replace(scores=values))


def _entries(matrix: sparse.csr_array, first_row: int) -> Entries:
    return Entries(row_numbers(matrix.indptr) + first_row, matrix.indices, matrix.data)
