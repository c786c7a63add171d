"""Confidence intervals of scores, and of the differences between systems.

Conventions:

- An interval holds its own score, and stays within the values that the measure can take.
- It covers the chance in the choice of samples and, for several runs, that in training too.
- Resampling shows only the kinds of sample that the test set has, so three right answers would
  look certain. An interval also leaves room for a kind that so few samples could have missed.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier.comparison._resample import Quantity, Resampled, Resampling, is_over_classes
from sklearn_hier.evaluation.tally import Span, Tally
from sklearn_hier.metrics._reduce import Counts, scores_of

NO_VARIANCE = 1e-24  # Less than this is rounding.


class Estimate(NamedTuple):
    """A score or a difference, with what is known of its chance."""

    value: float
    span: Span
    samples: Resampled
    by_jackknife: bool
    run_scores: list[np.ndarray]  # of the one system, or of the two

    @property
    def has_runs(self) -> bool:
        return any(len(scores) > 1 for scores in self.run_scores)

    def error(self) -> tuple[float, float]:
        """The standard error over samples and runs, and Satterthwaite's degrees of freedom."""
        parts = [(self.samples.variance, max(self.samples.size - 1, 1))]
        # A single run has had its luck too, and is taken to vary as the other system's runs do.
        n_single = sum(len(scores) == 1 for scores in self.run_scores)
        for scores in self.run_scores:
            if len(scores) > 1:
                parts.append((scores.var(ddof=1) * (1 / len(scores) + n_single), len(scores) - 1))
        variances, freedoms = np.transpose(parts)
        total = variances.sum()
        if total < NO_VARIANCE:
            return 0.0, 1.0
        return float(np.sqrt(total)), float(total**2 / (variances**2 / freedoms).sum())

    def t_test(self) -> float:
        """The two-sided p of a difference."""
        error, freedom = self.error()
        if error == 0:
            return float(self.value**2 < NO_VARIANCE)
        return float(2 * scipy.special.stdtr(freedom, -abs(self.value) / error))

    def bounds(self, confidence: float, with_unseen: bool = True) -> list[float]:
        if np.isnan(self.value):
            return [np.nan, np.nan]
        ends = [self.value, *self._seen_bounds(confidence)]
        if with_unseen:
            ends += _unseen_bounds(self.value, self.span, self.samples.size, confidence)
        low, high = np.clip([min(ends), max(ends)], *self.span).tolist()
        return [min(low, self.value), max(high, self.value)]  # GMAP can pass 1, by its epsilon.

    def _seen_bounds(self, confidence: float) -> list[float]:
        """The ends that the variation in the data gives, if there is any."""
        (error, freedom), value, size = self.error(), self.value, self.samples.size
        if error == 0:
            return []
        tail = (1 + confidence) / 2
        t = float(scipy.special.stdtrit(freedom, tail))
        is_difference = len(self.run_scores) > 1
        if self.has_runs or (self.by_jackknife and is_difference):
            return [value - t * error, value + t * error]
        if self.by_jackknife:  # Wilson's interval of a proportion with this error stays in [0, 1].
            trials = max(value * (1 - value), 0) * (NormalDist().inv_cdf(tail) / (t * error)) ** 2
            return wilson_interval(value * trials, trials, confidence)
        # Plain percentiles are too close together for few samples, as z is for Student's t.
        beyond = NormalDist().cdf(-t * np.sqrt(size / freedom))
        return np.quantile(self.samples.values, [beyond, 1 - beyond]).tolist()


def estimates(quantities: Sequence[Quantity], resampling: Resampling) -> list[Estimate]:
    found = []
    for quantity, samples in zip(quantities, resampling.resampled(quantities)):
        # This does not run the tallies' checks, which have had their say on the score itself.
        run_scores = [
            np.array([run.finish(run.statistics.total(resampling.weights)) for run in runs])
            for runs in quantity
        ]
        # The span of a user's own measure goes by its values, which differ from run to run.
        lows, highs = zip(*(run.span for runs in quantity for run in runs))
        value, least, most = run_scores[-1].mean(), min(lows), max(highs)
        if len(quantity) > 1:
            value, least, most = value - run_scores[0].mean(), least - most, most - least
        by_jackknife = is_over_classes(quantity)
        found.append(Estimate(float(value), (least, most), samples, by_jackknife, run_scores))
    return found


def intervals(
    tallies: Sequence[Tally], resampling: Resampling, confidence: float = 0.95
) -> list[list[float]]:
    """Each tally's bounds."""
    quantities = [[[tally]] for tally in tallies]
    return [estimate.bounds(confidence) for estimate in estimates(quantities, resampling)]


def finite_span(span: Span, value: float) -> Span:
    """An open end is put as far from the value as that is from 0, and at least 1 away."""
    reach = max(abs(value), 1)
    least, most = span
    return value - reach if np.isinf(least) else least, value + reach if np.isinf(most) else most


def _unseen_bounds(value: float, span: Span, size: float, confidence: float) -> list[float]:
    """Where the value would be if the samples of an unseen kind all had the worst or best score.

    They can be as common as Wilson's interval allows for something that never happened.
    """
    share = wilson_interval(0, size, confidence)[1]
    return [value + share * (end - value) for end in finite_span(span, value)]


def wilson_interval(hits: float, total: float, confidence: float = 0.95) -> list[float]:
    """Wilson's score interval of a proportion; all of [0, 1] without any trials."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    spread = z * (hits * (total - hits) / total + z**2 / 4) ** 0.5 if total else z**2 / 2
    low, high = ((hits + z**2 / 2 + sign * spread) / (total + z**2) for sign in (-1, 1))
    return [low if hits else 0.0, high if hits < total else 1.0]


def class_intervals(
    per_class: Mapping[Any, Mapping[str, Any]], n_resamples: int = 1000, random_state: int = 0
) -> dict[Any, dict[str, list[float]]]:
    """95% intervals for each class: Wilson's for precision and recall, the bootstrap for F1."""

    @cache
    def f1_interval(hits: int, errors: int) -> list[float]:
        size = hits + errors
        if not size:
            return [0.0, 1.0]
        # Resampling the samples that have the class, on either side, draws hits from a binomial.
        drawn = np.random.default_rng(random_state).binomial(size, hits / size, n_resamples)
        tp = np.append(hits, drawn)
        scores = scores_of(Counts(tp, tp, np.full_like(tp, size)))["f1"]
        samples = Resampled(scores[1:], scores[1:].var(), size)
        return Estimate(float(scores[0]), (0, 1), samples, False, [scores[:1]]).bounds(0.95)

    return {
        label: {
            "precision": wilson_interval(matrix["tp"], matrix["tp"] + matrix["fp"]),
            "recall": wilson_interval(matrix["tp"], matrix["tp"] + matrix["fn"]),
            "f1": f1_interval(matrix["tp"], matrix["fp"] + matrix["fn"]),
        }
        for label, matrix in per_class.items()
    }
