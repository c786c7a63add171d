"""Confidence intervals, each of which holds its own score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

from sklearn_hier.comparison._resample import Resampling, Runs
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.metrics._reduce import Counts, scores_of


def intervals(
    tallies: Sequence[Tally], resampling: Resampling, confidence: float = 0.95
) -> list[list[float]]:
    """Each tally's bounds."""
    return intervals_of_means([[tally] for tally in tallies], resampling, confidence)


def intervals_of_means(
    measures: Sequence[Runs], resampling: Resampling, confidence: float = 0.95
) -> list[list[float]]:
    """The bounds of means over runs: by the jackknife if over classes too, else by the bootstrap.

    A bootstrap resample lacks a third of the classes that occur once. That shifts a mean over
    classes, and understates its spread; leaving out a few samples at a time does neither.
    """
    bounds: list[Any] = [None] * len(measures)
    for over_classes in (False, True):
        places = [
            place
            for place, runs in enumerate(measures)
            if runs[0].statistics.over_classes == over_classes
        ]
        chosen = [tally for place in places for tally in measures[place]]
        if not chosen:
            continue
        draws = iter(resampling.jackknife(chosen) if over_classes else resampling.bootstrap(chosen))
        for place in places:
            runs, weights = measures[place], resampling.weights
            score = float(np.mean([run.finish(run.statistics.total(weights)) for run in runs]))
            scores = np.mean([next(draws) for _ in runs], axis=0)
            if over_classes:
                low, high = _jackknife_bounds(score, scores, confidence)
            else:
                low, high = _bounds(scores, confidence)
            bounds[place] = [float(np.minimum(low, score)), float(np.maximum(high, score))]
    return bounds


def _bounds(draws: np.ndarray, confidence: float) -> np.ndarray:
    defined = draws[~np.isnan(draws)]
    tail = (1 - confidence) / 2
    return np.quantile(defined, [tail, 1 - tail]) if len(defined) else np.full(2, np.nan)


def _jackknife_bounds(score: float, others: np.ndarray, confidence: float) -> list[float]:
    """Wilson's interval of a proportion with the same standard error, so it stays in [0, 1]."""
    from scipy.special import stdtrit

    others = others[~np.isnan(others)]
    if len(others) < 2:
        return [0.0, 1.0]
    tail = (1 + confidence) / 2
    widening = stdtrit(len(others) - 1, tail) / NormalDist().inv_cdf(tail)
    variance = (len(others) - 1) * others.var() * widening**2
    if variance < 1e-24:
        return [score, score]
    trials = max(score * (1 - score), 0) / variance
    return wilson_interval(score * trials, trials, confidence)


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
    def f1_interval(*cells: int) -> list[float]:
        # Resampling the samples draws the cells of one matrix from a multinomial.
        rng, count = np.random.default_rng(random_state), sum(cells)
        tp, wrong, _ = rng.multinomial(count, np.divide(cells, count), n_resamples).T
        return _bounds(scores_of(Counts(tp, tp, tp + wrong), np.nan)["f1"], 0.95).tolist()

    return {
        label: {
            "precision": wilson_interval(matrix["tp"], matrix["tp"] + matrix["fp"]),
            "recall": wilson_interval(matrix["tp"], matrix["tp"] + matrix["fn"]),
            "f1": f1_interval(matrix["tp"], matrix["fp"] + matrix["fn"], matrix["tn"]),
        }
        for label, matrix in per_class.items()
    }
