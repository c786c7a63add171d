"""Sorts errors by how the prediction relates to the truth."""

from __future__ import annotations

import numpy as np

from sklearn_hier._utils.arrays import gather, row_offsets, stable_order
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.inspection._cells import Cells
from sklearn_hier.inspection._ledger import Ledger

KINDS = (
    "too general",
    "too specific",
    "sibling",
    "other branch",
    "nothing predicted",
    "extra label",
)
_OTHER_BRANCH, _NOTHING, _EXTRA = 3, 4, 5


class Kinds:
    """Errors by kind, and by the key ``(true * size + predicted) * len(KINDS) + kind``.

    Among the most specific labels, each missed one is an error, of the closest kind that any wrong
    prediction gives it. Where none is missed, each wrong prediction is an extra label. A pair is
    counted if it gave that kind; for unrelated labels, only if the sample has no other candidates.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, self.kinds, self.pairs = graph, Ledger(), Ledger()

    def add(self, cells: Cells) -> None:
        (true, pred), rows, graph = cells.most_specific(), cells.rows, self.graph
        is_missed, is_wrong = true & ~pred, pred & ~true
        missed, wrong = np.flatnonzero(is_missed), np.flatnonzero(is_wrong)
        count = rows[-1] + 1 if len(rows) else 0
        n_missed, n_wrong = (np.bincount(rows[x], minlength=count) for x in (missed, wrong))
        alone = n_missed * n_wrong == 1
        related = [
            self._lines(cells, missed, is_wrong, cells.true),
            self._lines(cells, wrong, is_missed, cells.pred)[::-1],
            self._siblings(cells, missed, wrong),
            (missed[alone[rows[missed]]], wrong[alone[rows[wrong]]]),
        ]
        kinds = np.empty(len(rows), dtype=np.int64)
        kinds[missed] = np.where(n_wrong[rows[missed]] > 0, _OTHER_BRANCH, _NOTHING)
        for kind, (these, _) in reversed(list(enumerate(related))):
            kinds[these] = kind
        extra = wrong[n_missed[rows[wrong]] == 0]
        kinds[extra] = _EXTRA
        for these in (missed, extra):
            self.kinds.add(kinds[these], rows[these] + cells.first, np.ones(len(these)))
        for kind, pair in enumerate(related):
            these, others = (x[kinds[pair[0]] == kind] for x in pair)
            keys = cells.nodes[these].astype(np.int64) * graph.size + cells.nodes[others]
            self.pairs.add(keys * len(KINDS) + kind, rows[these] + cells.first, np.ones(len(keys)))

    def _lines(
        self, cells: Cells, lower: np.ndarray, is_upper: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a lower cell and an upper one above it. `counts` are of the lower's side."""
        rows = cells.rows
        has_upper = np.bincount(rows[is_upper & (counts > 0)], minlength=len(rows) and rows[-1] + 1)
        below, above = cells.above(lower[has_upper[rows[lower]] > 0], self.graph.ancestry[0])
        found = np.flatnonzero(is_upper.take(above))
        return below[found], above[found]

    def _siblings(
        self, cells: Cells, missed: np.ndarray, wrong: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distinct pairs that share a parent."""
        (missed, first), (wrong, second) = (
            cells.above(x, self.graph.parents) for x in (missed, wrong)
        )
        size = len(cells.nodes)
        positions, lengths = gather(row_offsets(second, size), first)
        keys = np.repeat(missed, lengths) * size + wrong[stable_order(second)[positions]]
        return np.divmod(np.unique(keys), max(size, 1))
