"""Sorts errors by how the prediction relates to the truth."""

from __future__ import annotations

from typing import NamedTuple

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


class Pairs(NamedTuple):
    """Confusions: the cell of a missed label, that of a wrong one, and the place in `KINDS`."""

    true: np.ndarray
    predicted: np.ndarray
    kinds: np.ndarray

    def keys(self, cells: Cells, size: int) -> np.ndarray:
        """A number for each pair of classes, in a hierarchy of this size."""
        true = cells.nodes[self.true].astype(np.int64)
        return (true * size + cells.nodes[self.predicted]) * len(KINDS) + self.kinds


def split_keys(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true nodes, the predicted nodes and the kinds behind `Pairs.keys`."""
    both, kinds = np.divmod(keys, len(KINDS))
    true, predicted = np.divmod(both, size)
    return true, predicted, kinds


class Kinds:
    """Errors by kind, and by the key of their pair."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.kinds, self.pairs = graph, Ledger(), Ledger()

    def add(self, cells: Cells) -> None:
        errors, kinds, pairs = sort_errors(self.graph, cells)
        self.kinds.add(kinds, cells.rows[errors] + cells.first, np.ones(len(errors)))
        keys = pairs.keys(cells, self.graph.size)
        self.pairs.add(keys, cells.rows[pairs.true] + cells.first, np.ones(len(keys)))


def sort_errors(graph: Graph, cells: Cells) -> tuple[np.ndarray, np.ndarray, Pairs]:
    """The cells that are errors, their kinds, and the pairs behind them.

    Among the most specific labels, each missed one is an error, of the closest kind that any wrong
    prediction gives it. Where none is missed, each wrong prediction is an extra label. A pair is
    counted if it gave that kind; for unrelated labels, only if the sample has no other candidates.
    """
    true, pred = cells.most_specific()
    rows = cells.rows
    is_missed, is_wrong = true & ~pred, pred & ~true
    missed, wrong = np.flatnonzero(is_missed), np.flatnonzero(is_wrong)
    n_missed = np.bincount(rows[missed], minlength=cells.n_samples)
    n_wrong = np.bincount(rows[wrong], minlength=cells.n_samples)
    has_one_of_each = (n_missed == 1) & (n_wrong == 1)

    # For each of the first four kinds, the missed cells and the wrong cells that pair up so.
    wrong_below, missed_above = _in_line(graph, cells, wrong, is_missed, cells.pred)
    pairs_by_kind = [
        _in_line(graph, cells, missed, is_wrong, cells.true),
        (missed_above, wrong_below),
        _siblings(graph, cells, missed, wrong),
        (missed[has_one_of_each[rows[missed]]], wrong[has_one_of_each[rows[wrong]]]),
    ]
    kinds = np.empty(len(rows), dtype=np.int64)
    kinds[missed] = np.where(n_wrong[rows[missed]] > 0, _OTHER_BRANCH, _NOTHING)
    for kind in reversed(range(len(pairs_by_kind))):  # so the closest kind is written last
        kinds[pairs_by_kind[kind][0]] = kind
    extra = wrong[n_missed[rows[wrong]] == 0]
    kinds[extra] = _EXTRA

    counted = []
    for kind, (true_cells, pred_cells) in enumerate(pairs_by_kind):
        gave_the_kind = kinds[true_cells] == kind
        counted.append((true_cells[gave_the_kind], pred_cells[gave_the_kind]))
    true_cells, pred_cells = map(np.concatenate, zip(*counted))
    errors = np.concatenate([missed, extra])
    return errors, kinds[errors], Pairs(true_cells, pred_cells, kinds[true_cells])


def _in_line(
    graph: Graph, cells: Cells, lower: np.ndarray, is_upper: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a lower cell and an upper one above it. `counts` are of the lower's side."""
    n_upper = np.bincount(cells.rows[is_upper & (counts > 0)], minlength=cells.n_samples)
    below, above = cells.above(lower[n_upper[cells.rows[lower]] > 0], graph.ancestry[0])
    found = np.flatnonzero(is_upper.take(above))
    return below[found], above[found]


def _siblings(
    graph: Graph, cells: Cells, missed: np.ndarray, wrong: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs that share a parent."""
    missed, parents_of_missed = cells.above(missed, graph.parents)
    wrong, parents_of_wrong = cells.above(wrong, graph.parents)
    size = len(cells.nodes)
    wrong_by_parent = wrong[stable_order(parents_of_wrong)]
    positions, lengths = gather(row_offsets(parents_of_wrong, size), parents_of_missed)
    keys = np.repeat(missed, lengths) * size + wrong_by_parent[positions]
    return np.divmod(np.unique(keys), max(size, 1))
