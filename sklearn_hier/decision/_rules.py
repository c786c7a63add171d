"""An estimator's scores, held so that many thresholds can be tried on them."""

from __future__ import annotations

from typing import Any

import scipy

from sklearn_hier._targets._thresholds import in_precision
from sklearn_hier._utils.arrays import keep_entries, one_hot
from sklearn_hier.decision._climb import Climb


class SetRule:
    """Predicts every node whose score reaches the threshold."""

    neutral = 0.5  # where it answers as a classifier usually does

    def __init__(self, scores: scipy.sparse.csr_array, precision: Any = float) -> None:
        self.scores = scores  # samples by nodes
        self.precision = precision  # the type of the estimator's own scores

    def met(self, threshold: float) -> float:
        return float(in_precision(threshold, self.precision))

    def at(self, threshold: float) -> scipy.sparse.csr_array:
        return keep_entries(self.scores, self.scores.data >= self.met(threshold))


class ClimbRule(SetRule):
    """Predicts the first node on the way up from the likeliest class whose mass reaches it."""

    neutral = 0.0

    def __init__(self, climb: Climb, width: int, precision: Any) -> None:
        self.climb, shape = climb, (len(climb.indptr) - 1, width)
        arrays = climb.masses, climb.nodes, climb.indptr
        super().__init__(scipy.sparse.csr_array(arrays, shape, copy=True), precision)

    def at(self, threshold: float) -> scipy.sparse.csr_array:
        stops = self.climb.stops(self.met(threshold))
        return one_hot(self.climb.nodes[stops], self.scores.shape[1])
