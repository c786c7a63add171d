"""A curve of precision, recall and semantic distance, and how it follows from summed statistics.

Stored curves and accumulators name `Curve` and `_curve` by this module.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier.evaluation.tally import divide
from sklearn_hier.metrics._reduce import harmonic_mean

# The parts of a curve's statistics. The first five have a column for each level, which is the
# number of thresholds that a score reaches.
PRECISION, RECALL, COVERAGE, RIGHT_WEIGHT, PREDICTED_WEIGHT, OVERALL = range(6)
N_PARTS = 6
# The two columns that the last part uses.
TRUE_WEIGHT, N_SAMPLES = range(2)


class Curve(NamedTuple):
    """One value for each threshold, in rising order of threshold."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    coverage: np.ndarray
    remaining_uncertainty: np.ndarray
    misinformation: np.ndarray

    def distance(self) -> np.ndarray:
        return np.hypot(self.remaining_uncertainty, self.misinformation)

    def usable(self) -> np.ndarray:
        """The thresholds that predict anything. If none does, the lowest stands for all."""
        return (self.coverage > 0) | (self.thresholds == self.thresholds[0])


def _curve(thresholds: np.ndarray, norm: str, sums: np.ndarray) -> Curve:
    """The curve from what each level adds. A threshold has its own level and all higher ones."""
    parts = np.moveaxis(sums.reshape(*sums.shape[:-1], N_PARTS, -1), -2, 0)
    highest_first = parts[:OVERALL, ..., :0:-1]  # Level 0 reaches no threshold.
    totals = np.cumsum(highest_first, axis=-1)[..., ::-1]
    overall = parts[OVERALL]
    return curve_of(
        thresholds, norm, totals, overall[..., [TRUE_WEIGHT]], overall[..., [N_SAMPLES]]
    )


def curve_of(
    thresholds: Any, norm: str, totals: np.ndarray, true_weight: Any, n_samples: Any
) -> Curve:
    """The curve from the totals of the first five parts at each threshold.

    `norm` is one of CAFA's, or "micro" for the precision and recall of all samples' nodes pooled.
    """
    precision, recall, coverage, right, predicted = divide(totals, n_samples, np.nan)
    true = divide(true_weight, n_samples, np.nan)
    # These are Clark and Radivojac's (2013) remaining uncertainty and misinformation. Rounding in
    # the sums can take a difference just below 0, or a mean just above 1.
    missed, wrong = np.maximum(true - right, 0), np.maximum(predicted - right, 0)
    if norm == "micro":
        precision, recall = divide(right, predicted, 0), divide(right, true, 0)
    elif norm != "gt":
        # CAFA averages precision over the samples that have a prediction, but recall over all.
        precision = divide(precision, coverage, 0)
    precision, recall = precision.clip(0, 1), recall.clip(0, 1)
    if norm == "pred":
        recall = divide(recall, coverage, 0)
        missed = divide(missed, coverage, 0)
        wrong = divide(wrong, coverage, 0)
    f1 = harmonic_mean(precision, recall)
    return Curve(thresholds, precision, recall, f1, coverage, missed, wrong)
