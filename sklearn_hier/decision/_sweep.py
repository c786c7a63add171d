"""Flat and hierarchical F at every threshold, from one pass over the sorted scores."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from sklearn_hier._targets import Paired
from sklearn_hier._targets._prepared import scores_in_hierarchy
from sklearn_hier._targets._thresholds import passing
from sklearn_hier._targets._vocabulary import tidied
from sklearn_hier._utils.arrays import first_of_runs, row_numbers
from sklearn_hier.decision._goal import Goal
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks
from sklearn_hier.metrics._reduce import Counts, fraction, zero_fill


class Candidates(NamedTuple):
    """(sample, class) pairs that some threshold predicts."""

    rows: np.ndarray
    classes: np.ndarray
    scores: np.ndarray
    hits: np.ndarray  # marks the true ones

    def taken(self, places: np.ndarray) -> Candidates:
        return Candidates(*(column[places] for column in self))

    def by_falling_score(self) -> Candidates:
        return self.taken(np.argsort(-self.scores))


def last_of_runs(values: np.ndarray) -> np.ndarray:
    """Marks the last of each run of equal values."""
    return first_of_runs(values[::-1])[::-1]


def running_counts(
    units: np.ndarray, hits: np.ndarray, weights: np.ndarray, n_true: np.ndarray
) -> Counts:
    """Each unit's counts after each of its entries, which lie together."""
    starts = np.flatnonzero(first_of_runs(units))
    lengths = np.diff(np.append(starts, len(units)))

    def running(values: np.ndarray) -> np.ndarray:
        sums = np.cumsum(values)
        return sums - np.repeat(sums[starts] - values[starts], lengths)

    return Counts(running(weights * hits), n_true[units], running(weights))


def scored_columns(matrix: object, true: scipy.sparse.csr_array, codes: np.ndarray) -> Candidates:
    """The scores of a matrix whose columns have these codes among those of `true`."""
    rows, columns, scores = passing(matrix)
    keys = row_numbers(true.indptr) * true.shape[1] + true.indices
    return Candidates(rows, columns, scores, np.isin(rows * true.shape[1] + codes[columns], keys))


def _pairs(goal: Goal, system: Paired) -> tuple[Candidates, np.ndarray, np.ndarray]:
    """The candidates, and the samples and the classes of all true pairs."""
    if goal.family == "flat":
        true, codes = tidied(system.truth.matrix), system.truth.vocabulary.codes[1]
        found = scored_columns(system.output.matrix, true, codes)
        return found._replace(classes=codes[found.classes]), row_numbers(true.indptr), true.indices
    data = scores_in_hierarchy(system, handle_unknown=goal.params["handle_unknown"])
    counted = np.ones(data.hierarchy.graph.size, dtype=bool)
    counted[0] = goal.params["include_root"]
    parts = []
    for scored, places, true in ScoreBlocks(data, 0, counted, "max"):
        hits = np.zeros(len(scored.rows), dtype=bool)
        hits[places] = True
        parts.append((*scored, hits, true.rows, true.nodes))
    *columns, true_rows, true_nodes = map(np.concatenate, zip(*parts))
    return Candidates(*columns), true_rows, true_nodes


def _pooled(goal: Goal, found: Candidates, n_true: int) -> tuple[np.ndarray, np.ndarray]:
    """Where all pairs count alike, only the top score or a true pair's can be best."""
    right, every = np.sort(found.scores[found.hits]), np.sort(found.scores)
    thresholds = np.unique(np.append(right, every[-1:]))
    hits = len(right) - np.searchsorted(right, thresholds)
    n_pred = len(every) - np.searchsorted(every, thresholds)
    counts = Counts(hits, np.full(len(hits), n_true), n_pred)
    values = divide(*fraction(counts, goal.beta), zero_fill(goal.params["zero_division"]))
    return thresholds[::-1], values[::-1]


def sweep(goal: Goal, system: Paired, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The scores that may be best, falling, and the measure with each as the threshold.

    Every average is a weighted mean over *units*: samples, classes, or one pool of everything.
    Each pair that passes changes its own unit alone, so the changes add up.
    """
    found, true_rows, true_classes = _pairs(goal, system)
    if goal.params["average"] == "micro" and (weights == 1).all():
        return _pooled(goal, found, len(true_rows))
    found, average = found.by_falling_score(), goal.params["average"]
    if average == "samples":
        units, amounts = found.rows, np.ones(len(found.rows))
        n_true = np.bincount(true_rows, minlength=len(weights))
    elif average == "micro":
        units, amounts = np.zeros(len(found.rows), dtype=np.int8), weights[found.rows]
        n_true = weights[true_rows].sum(keepdims=True)
    else:
        units, amounts = found.classes, weights[found.rows]
        n_true = np.bincount(true_classes, weights[true_rows], units.max(initial=0) + 1)

    def terms(counts: Counts, which: np.ndarray) -> np.ndarray:
        """What units add to the top and to the bottom of the mean."""
        values = divide(*fraction(counts, goal.beta), zero_fill(goal.params["zero_division"]))
        if average == "samples":
            shares = weights[which]
        elif average == "weighted":
            shares = counts.n_true
        else:  # every unit that occurs counts alike
            shares = counts.n_true + counts.n_pred > 0
        shares = np.where(np.isnan(values), 0, shares)
        return np.array([np.where(shares > 0, values, 0) * shares, shares])

    nothing = np.zeros(len(n_true))
    initial = terms(Counts(nothing, n_true, nothing), np.arange(len(n_true)))
    if average == "micro":
        sums = terms(running_counts(units, found.hits, amounts, n_true), units)
    else:
        order = np.argsort(units.astype(np.min_scalar_type(len(n_true))), kind="stable")
        units = units[order]
        after = terms(running_counts(units, found.hits[order], amounts[order], n_true), units)
        before, firsts = np.roll(after, 1, axis=1), first_of_runs(units)
        before[:, firsts] = initial[:, units[firsts]]
        sums = np.empty_like(after)
        sums[:, order] = after - before
        sums = np.cumsum(sums, axis=1) + initial.sum(axis=1, keepdims=True)
    lasts = last_of_runs(found.scores)
    return found.scores[lasts], divide(sums[0][lasts], sums[1][lasts], np.nan)
