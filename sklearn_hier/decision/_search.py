"""The search for a threshold, for saved scores and for classifiers alike.

A search proposes candidates, scores the labels that each gives against a truth that is encoded
once, and takes the best. `_sweep` scores all candidates at once, where the measure allows. Saved
scores can afford to try every score that way, or else by `refine`. The folds of a classifier must
all try the same candidates, which `spread_over_true_scores` gives.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Paired, Truth
from sklearn_hier._targets._thresholds import in_precision
from sklearn_hier.decision._goal import Goal
from sklearn_hier.evaluation import Prepared
from sklearn_hier.metrics._curves.levels import ThresholdLevels

_TRIALS = 200  # thresholds a round, for measures that cannot be swept
_TIE = 1e-12  # scores this close are equally good


def score_candidates(goal: Goal, truth: Truth, candidates: Iterable[LabelRows]) -> list[float]:
    """The measure of each candidate's labels, which have the names of the truth's one system."""
    batch, scores = truth.batch, []
    with warnings.catch_warnings():
        # A high threshold predicts nothing, which is no news to the user.
        warnings.filterwarnings("ignore", ".* is undefined, and set to 0")
        for labels in candidates:
            systems = [{"y_pred": Paired(truth, 0, labels)}]
            prepared = Prepared(systems, batch.weights, batch.positions, batch.n_given)
            scores.append(goal.score(prepared))
    return scores


def best_place(thresholds: np.ndarray, scores: np.ndarray, nearest_to: float | None = None) -> int:
    """The place of the best score. Of equally good thresholds, the first or the nearest wins.

    A threshold of NaN is the farthest from any.
    """
    if np.isnan(scores).all():
        raise ValueError(
            "No threshold gives a score: y_score is all 0, or the measure is NaN at every "
            "threshold. Check its zero_division."
        )
    tied = np.flatnonzero(scores >= np.nanmax(scores) - _TIE)
    if nearest_to is None:
        return int(tied[0])
    return int(tied[np.abs(thresholds[tied] - nearest_to).argsort(kind="stable")[0]])


def refine(thresholds: np.ndarray, score_all: Callable[[np.ndarray], list[float]]) -> float:
    """The best of some falling thresholds, tried coarsely and then finely around the best."""
    if len(thresholds) <= _TRIALS:
        return float(thresholds[best_place(thresholds, np.array(score_all(thresholds)))])
    # Most thresholds are low and poor, so half of the trials crowd towards the high ones.
    crowded = np.geomspace(1, len(thresholds), _TRIALS // 2)
    even = np.linspace(1, len(thresholds), _TRIALS // 2)
    places = np.unique(np.append(crowded, even).round().astype(int) - 1)
    coarse = thresholds[places]
    best = best_place(coarse, np.array(score_all(coarse)))
    start, stop = places[max(best - 1, 0)], places[min(best + 1, len(places) - 1)]
    finer = refine(thresholds[start : stop + 1], score_all)
    return refine(np.array(sorted({finer, coarse[best]}, reverse=True)), score_all)


def between_scores(thresholds: np.ndarray, parts: Iterable[np.ndarray], dtype: Any) -> np.ndarray:
    """Each threshold, lowered halfway to the next score below it. The scores come in `parts`.

    The same scores reach it as before, but none equals it, so "above" and "at least" agree. It
    stays as it is only if the scores' type has no number in between.
    """
    met, places = np.unique(in_precision(thresholds, dtype), return_inverse=True)
    levels, least = ThresholdLevels(met), np.inf
    greatest = np.full(len(met), -np.inf, dtype)  # of the scores at each level but the top
    for scores in parts:
        least = scores.min(initial=least)
        is_below = scores < met[0]
        greatest[0] = scores.compress(is_below).max(initial=greatest[0])
        inside = scores.compress(~is_below & (scores < met[-1]))
        np.maximum.at(greatest, levels.of(inside), inside)
    upper, lower = thresholds.astype(float), np.maximum.accumulate(greatest)[places].astype(float)
    if least >= 0:
        lower = np.maximum(lower, 0)
    with np.errstate(invalid="ignore"):
        lower = np.where(lower > -np.inf, lower, upper - np.maximum(np.abs(upper), 1))
        middle = lower / 2 + upper / 2
    return np.where(in_precision(middle, dtype) > lower, middle, upper)


def spread_over_true_scores(
    of_true: np.ndarray, of_all: list[np.ndarray], count: int, neutral: float, precision: Any
) -> np.ndarray:
    """At most `count` rising thresholds, of which one stands for `neutral`.

    The others are evenly spread among the scores of true classes, each in the gap below such a
    score. `of_all` has all scores in parts, and `precision` is the type in which they were given.
    """
    true_scores = np.unique(_without_noise(of_true))
    true_scores = true_scores[true_scores > 0]
    places = np.linspace(0, len(true_scores) - 1, min(count - 1, len(true_scores)))
    chosen = np.append(true_scores[places.round().astype(int)], neutral)
    bounds = (_without_noise(scores).astype(precision) for scores in [*of_all, np.zeros(1)])
    lowered = between_scores(chosen, bounds, precision)
    near = [scores[(scores >= neutral) & (scores < neutral + 1e-6)] for scores in of_all]
    if neutral not in _without_noise(np.concatenate(near)):  # then it need not move
        lowered[-1] = neutral
    return np.unique(lowered)


def _without_noise(scores: np.ndarray) -> np.ndarray:
    """Rounding down merges the scores that differ only by noise, and keeps their classes in."""
    fractions, powers = np.frexp(scores)
    return np.ldexp(np.floor(fractions * 2**30) / 2**30, powers)
