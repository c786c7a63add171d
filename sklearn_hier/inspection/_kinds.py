"""Sorts errors by how the prediction relates to the truth."""

from __future__ import annotations

import numpy as np

from sklearn_hier._utils.arrays import gather, row_offsets, stable_order
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.inspection._ledger import Ledger
from sklearn_hier.inspection._node_cells import Cells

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
        true, pred = cells.most_specific()
        rows = cells.rows
        is_missed, is_wrong = true & ~pred, pred & ~true
        missed, wrong = np.flatnonzero(is_missed), np.flatnonzero(is_wrong)
        n_missed = np.bincount(rows[missed], minlength=cells.n_samples)
        n_wrong = np.bincount(rows[wrong], minlength=cells.n_samples)
        has_one_of_each = (n_missed == 1) & (n_wrong == 1)

        # For each of the first four kinds, the missed cells and the wrong cells that pair up so.
        wrong_below, missed_above = self._in_line(cells, wrong, is_missed, cells.pred)
        pairs_by_kind = [
            self._in_line(cells, missed, is_wrong, cells.true),
            (missed_above, wrong_below),
            self._siblings(cells, missed, wrong),
            (missed[has_one_of_each[rows[missed]]], wrong[has_one_of_each[rows[wrong]]]),
        ]
        kinds = np.empty(len(rows), dtype=np.int64)
        kinds[missed] = np.where(n_wrong[rows[missed]] > 0, _OTHER_BRANCH, _NOTHING)
        for kind in reversed(range(len(pairs_by_kind))):  # so the closest kind is written last
            kinds[pairs_by_kind[kind][0]] = kind
        extra = wrong[n_missed[rows[wrong]] == 0]
        kinds[extra] = _EXTRA
        for errors in (missed, extra):
            self.kinds.add(kinds[errors], rows[errors] + cells.first, np.ones(len(errors)))

        for kind, (true_cells, pred_cells) in enumerate(pairs_by_kind):
            gave_the_kind = kinds[true_cells] == kind
            true_cells, pred_cells = true_cells[gave_the_kind], pred_cells[gave_the_kind]
            true_nodes = cells.nodes[true_cells].astype(np.int64)
            keys = (true_nodes * self.graph.size + cells.nodes[pred_cells]) * len(KINDS) + kind
            self.pairs.add(keys, rows[true_cells] + cells.first, np.ones(len(keys)))

    def _in_line(
        self, cells: Cells, lower: np.ndarray, is_upper: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a lower cell and an upper one above it. `counts` are of the lower's side."""
        n_upper = np.bincount(cells.rows[is_upper & (counts > 0)], minlength=cells.n_samples)
        below, above = cells.above(lower[n_upper[cells.rows[lower]] > 0], self.graph.ancestry[0])
        found = np.flatnonzero(is_upper.take(above))
        return below[found], above[found]

    def _siblings(
        self, cells: Cells, missed: np.ndarray, wrong: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distinct pairs that share a parent."""
        missed, parents_of_missed = cells.above(missed, self.graph.parents)
        wrong, parents_of_wrong = cells.above(wrong, self.graph.parents)
        size = len(cells.nodes)
        wrong_by_parent = wrong[stable_order(parents_of_wrong)]
        positions, lengths = gather(row_offsets(parents_of_wrong, size), parents_of_missed)
        keys = np.repeat(missed, lengths) * size + wrong_by_parent[positions]
        return np.divmod(np.unique(keys), max(size, 1))
