"""The search for a threshold, for saved scores and for classifiers alike.

A search proposes candidates, scores the labels that each gives against a truth that is encoded
once, and takes the best. Only the first step differs between its users. Saved scores can afford to
try every score, in `_sweep` or by `refine`. The folds of a classifier must all try the same
candidates, which `spread_over_true_scores` gives.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import DTypeLike

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Paired, Truth
from sklearn_hier._targets._thresholds import between_scores
from sklearn_hier.decision._goal import Goal
from sklearn_hier.evaluation import Prepared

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


def spread_over_true_scores(
    of_true: np.ndarray, of_all: np.ndarray, count: int, neutral: float, precision: DTypeLike
) -> np.ndarray:
    """At most `count` rising thresholds, of which one stands for `neutral`.

    The others are evenly spread among the scores of true classes, each in the gap below such a
    score. `precision` is the type in which the scores were given.
    """
    true_scores, all_scores = np.unique(_without_noise(of_true)), _without_noise(of_all)
    true_scores = true_scores[true_scores > 0]
    places = np.linspace(0, len(true_scores) - 1, min(count - 1, len(true_scores)))
    chosen = true_scores[places.round().astype(int)]
    bounds = np.append(all_scores, 0).astype(precision)
    if neutral in all_scores:  # then it too moves into the gap below
        return np.unique(between_scores(np.append(chosen, neutral), bounds))
    return np.unique(np.append(between_scores(chosen, bounds), neutral))


def _without_noise(scores: np.ndarray) -> np.ndarray:
    """Rounding down merges the scores that differ only by noise, and keeps their classes in."""
    fractions, powers = np.frexp(scores)
    return np.ldexp(np.floor(fractions * 2**30) / 2**30, powers)
