"""From an estimator's scores to the nodes predicted at a threshold."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse, special

from sklearn_hier._arrays import first_of_runs, keep_entries, pattern, row_numbers
from sklearn_hier._targets._scores import read_matrix
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._propagate import node_scores


def probabilities(scores: Any, method: str, single: bool) -> Any:
    """The scores on a scale from 0 to 1. Margins go through softmax or the logistic function."""
    scores = read_matrix(scores)
    if method == "predict_proba":
        return scores
    return special.softmax(scores, axis=1) if single else special.expit(scores)


class Decision:
    """Holds each sample's node scores, so that many thresholds can be tried.

    A node never scores below a descendant, so every cut is consistent with the hierarchy.
    """

    def __init__(self, hierarchy: Hierarchy, scores: Any, nodes: np.ndarray, single: bool) -> None:
        self.graph, self.single = hierarchy.graph, single
        counted = np.ones(self.graph.size, dtype=bool)
        counted[0] = hierarchy.root is not None and (single or 0 in nodes)
        blocks = node_scores(self.graph, scores, nodes, counted, "sum" if single else "max")
        self.scores = sparse.vstack([matrix for _, matrix in blocks], "csr")
        if single:
            self._rank()

    def _rank(self) -> None:
        """Order each sample's nodes by depth and then by score, and note where to fall back to."""
        rows, nodes, values = row_numbers(self.scores.indptr), self.scores.indices, self.scores.data
        if len(np.unique(rows)) < self.scores.shape[0]:
            raise ValueError("The estimator gives some samples no probability for any known class.")
        level = self.graph.level[nodes]
        self._order = np.lexsort((-values, -level, rows))
        top = np.lexsort((-values, level, rows))
        self._fallback = nodes[top[first_of_runs(rows[top])]]

    def at(self, threshold: float) -> sparse.csr_array:
        """All nodes that reach the threshold; for a single label, the deepest of them."""
        if not self.single:
            return keep_entries(self.scores, self.scores.data >= threshold)
        # The tolerance lets probabilities that add up to the threshold pass it despite rounding.
        passing = self._order[self.scores.data[self._order] >= threshold - 1e-12]
        rows = row_numbers(self.scores.indptr)[passing]
        first, chosen = first_of_runs(rows), self._fallback.copy()
        chosen[rows[first]] = self.scores.indices[passing[first]]
        return pattern(np.arange(len(chosen) + 1), chosen, self.graph.size)
