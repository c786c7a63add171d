"""Each parent's choice among its children, and the errors that follow from it."""

from __future__ import annotations

import numpy as np

from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.inspection._ledger import Ledger
from sklearn_hier.inspection._node_cells import Cells
from sklearn_hier.metrics._reduce import Counts


class Decisions:
    """Sums by parent. Errors of samples that a filter removed go to an extra, last, entry.

    A wrong node is charged to its nearest ancestor that is both true and predicted: that is where
    the way down went wrong. On a DAG, equally near ancestors share the charge.
    """

    def __init__(self, graph: Graph, weights: np.ndarray, passed: np.ndarray) -> None:
        self.graph, self.weights, self.passed = graph, weights, passed
        self.ledger = Ledger()
        self.hits = 0.0
        self.reached = np.zeros(graph.size)  # the samples for which a node is true and predicted
        # Each of these has a row for the missed nodes, and one for the spurious.
        self.wrong_children = np.zeros((2, graph.size))  # by the parent that was reached
        self.charges = np.zeros((2, graph.size + 1))

    def pooled_counts(self) -> Counts:
        """The nodes that are right, true and predicted, over all samples."""
        return Counts(*(self.hits + np.append(0, self.charges.sum(axis=1))))

    def local_counts(self) -> Counts:
        """For each parent, its children that are right, true and predicted where it is reached."""
        right = self.graph.children @ self.reached
        return Counts(right, right + self.wrong_children[0], right + self.wrong_children[1])

    def samples(self) -> np.ndarray:
        """For each parent, the samples that reach it. All that passed reach the root."""
        return np.append(self.weights @ self.passed, self.reached[1:])

    def add(self, cells: Cells) -> None:
        nodes, rows = cells.nodes, cells.rows + cells.first
        is_agreed = ((cells.true > 0) & (cells.pred > 0)) | (nodes == 0)
        agreed = np.flatnonzero(is_agreed)
        weight, passed = self.weights[rows[agreed]], self.passed[rows[agreed]]
        self.hits += weight @ (nodes[agreed] > 0)
        np.add.at(self.reached, nodes[agreed], 1.0 * weight * passed)
        culprits = np.where(passed, nodes[agreed], self.graph.size)
        total = np.zeros(len(agreed))
        # A node is missed if the prediction lacks it, and spurious if the truth does.
        for side, counts in enumerate((cells.pred, cells.true)):
            wrong = np.flatnonzero((counts == 0) & ~is_agreed)
            n_led = np.bincount(self._leaders(cells, wrong, is_agreed))
            below, above, n_direct = self._nearest(cells, np.flatnonzero(n_led), is_agreed)
            shares = 1 / np.bincount(below)[below]
            charged = np.bincount(above, shares * n_led[below], len(nodes))[agreed]
            np.add.at(self.charges[side], culprits, charged * weight)
            children = np.bincount(above[:n_direct], minlength=len(nodes))[agreed]
            np.add.at(self.wrong_children[side], nodes[agreed], 1.0 * children * weight * passed)
            total += charged
        is_charged = total > 0
        self.ledger.add(culprits[is_charged], rows[agreed][is_charged], total[is_charged])

    def _leaders(self, cells: Cells, wrong: np.ndarray, is_agreed: np.ndarray) -> np.ndarray:
        """For each wrong cell, the highest wrong one that every way up from it must pass, as far
        as single parents show. Both have the same nearest agreed cells, so one search does."""
        parents, nodes = self.graph.parents, cells.nodes[wrong]
        starts = parents.indptr[nodes]
        above = cells.beside(wrong, parents.indices[starts])
        follows = (parents.indptr[nodes + 1] == starts + 1) & ~is_agreed[above]
        leader_of = np.arange(len(is_agreed))
        leaders = np.where(follows, above, wrong)
        while not np.array_equal(leaders, leader_of[wrong]):  # Each round doubles the stride.
            leader_of[wrong] = leaders
            leaders = leader_of[leaders]
        return leaders

    def _nearest(
        self, cells: Cells, wrong: np.ndarray, is_agreed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Pairs of a wrong cell and a nearest agreed one; and how many, at the start, are of a
        child and its parent. The search goes up a step at a time, for the cells still open."""
        lower, upper = [wrong[:0]], [wrong[:0]]
        is_open = np.ones(len(is_agreed), dtype=bool)
        distance = n_direct = 0
        while len(wrong):
            distance += 1
            # A tree needs only the first step, which spares it the sorting of all distances.
            up = self.graph.parents if distance == 1 else self.graph.at_distance(distance)
            below, above = cells.above(wrong, up)
            found = np.flatnonzero(is_agreed.take(above))
            lower.append(below[found])
            upper.append(above[found])
            if distance == 1:
                n_direct = len(found)
            is_open[below[found]] = False
            wrong = wrong[is_open.take(wrong)]
        return np.concatenate(lower), np.concatenate(upper), n_direct
