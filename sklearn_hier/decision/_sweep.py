"""Flat and hierarchical F at many thresholds, from one pass over the scores.

Every average is a weighted mean over *units*: samples, classes, or one pool of everything. Each
pair that passes changes its own unit alone, so the changes add up.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._targets import Paired
from sklearn_hier._targets._prepared import scores_as_given, scores_in_hierarchy
from sklearn_hier._utils.arrays import Entries, first_of_runs
from sklearn_hier.decision._goal import Goal
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.metrics._curves.label_pairs import stored_pairs, true_pairs
from sklearn_hier.metrics._curves.levels import ThresholdLevels
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks, floor_of
from sklearn_hier.metrics._curves.threshold_steps import running_sums, sums_by_key
from sklearn_hier.metrics._reduce import Counts, fraction, zero_fill


class _Pairs(NamedTuple):
    """The (sample, class) pairs that a measure counts."""

    true: Entries
    scored: Callable[[], Iterator[Entries]]  # a block at a time
    floor: float  # no score passes unless it is above this
    shape: tuple[int, int]  # the numbers of samples and of classes


def _labels_as_given(system: Paired) -> _Pairs:
    data = scores_as_given(system)
    true, floor = true_pairs(data, absent=-np.inf), floor_of(data.table.matrix)
    return _Pairs(true, partial(stored_pairs, data), floor, data.true.shape)


def _with_ancestors(system: Paired, goal: Goal) -> _Pairs:
    data = scores_in_hierarchy(system, handle_unknown=goal.params["handle_unknown"])
    counted = np.ones(data.hierarchy.graph.size, dtype=bool)
    counted[0] = goal.params["include_root"]
    source = ScoreBlocks(data, 0, counted, "max")
    blocks = list(source.quickest())

    def scored() -> Iterator[Entries]:
        return (pairs for block in blocks for pairs in block.parts())

    true = Entries(*map(np.concatenate, zip(*(block.true for block in blocks))))
    return _Pairs(true, scored, source.floor, data.true.shape)


def can_sweep(goal: Goal, system: Paired) -> bool:
    if goal.family is None:
        return False
    has_invented = system.truth.invented_nodes(goal.params["handle_unknown"]) is not None
    if has_invented and goal.params["average"] in ("macro", "weighted"):
        return False  # The sweep would take each invented label for a class.
    if goal.family == "flat":  # unless some class has two columns, under two spellings
        codes = system.truth.vocabulary.codes[1]
        return len(np.unique(codes)) == len(codes)
    return goal.family == "hierarchical"


class Sweep:
    """A goal's measure of a system's scores, as a function of the threshold."""

    def __init__(self, goal: Goal, system: Paired) -> None:
        self.goal, self.average = goal, goal.params["average"]
        self.weights = system.truth.batch.weights
        is_flat = goal.family == "flat"
        self.pairs = _labels_as_given(system) if is_flat else _with_ancestors(system, goal)
        n_samples, n_classes = self.pairs.shape
        self.n_units = {"micro": 1, "samples": n_samples}.get(self.average, n_classes)

    @property
    def is_exact(self) -> bool:
        """Whether it only adds integers, so that not even rounding sets it apart from the goal."""
        return self.average == "micro" and self.weights is None

    def turning_points(self) -> np.ndarray:
        """The rising scores that may be best: those of true pairs, and each unit's greatest.

        Any other pair is one more mistake of a unit that counts already.
        """
        if self.average == "micro":
            top = max(pairs.scores.max(initial=-np.inf) for pairs in self.pairs.scored())
            return self._with_true_scores([top])
        tops = np.full(self.n_units, -np.inf, self.pairs.true.scores.dtype)
        for pairs in self.pairs.scored():
            np.maximum.at(tops, self._units(pairs), pairs.scores)
        return self._with_true_scores(tops)

    def _with_true_scores(self, tops: Any) -> np.ndarray:
        points = np.unique(np.append(self.pairs.true.scores, tops))
        return points[points > self.pairs.floor]

    def at(self, thresholds: np.ndarray) -> np.ndarray:
        """The measure at some rising thresholds; NaN where no unit counts."""
        floor, infinity = np.array([self.pairs.floor, np.inf], thresholds.dtype)
        levels = ThresholdLevels(np.maximum(thresholds, np.nextafter(floor, infinity)))
        return self._pooled(levels) if self.average == "micro" else self._mean_of_units(levels)

    def _units(self, pairs: Entries) -> np.ndarray:
        return pairs.rows if self.average == "samples" else pairs.nodes

    def _amounts(self, rows: np.ndarray) -> np.ndarray | None:
        """What a pair of each of these samples adds to its unit's counts; None for 1."""
        return None if self.weights is None or self.average == "samples" else self.weights[rows]

    def _fscores(self, *counts: Any) -> np.ndarray:
        fill = zero_fill(self.goal.params["zero_division"])
        return divide(*fraction(Counts(*np.broadcast_arrays(*counts)), self.goal.beta), fill)

    def _pooled(self, levels: ThresholdLevels) -> np.ndarray:
        def reaching(parts: Iterable[Entries]) -> np.ndarray:
            by_level = np.zeros(levels.count)
            for rows, _, scores in parts:
                passes, reached = levels.of_passing(scores)
                amounts = 1.0 if self.weights is None else self.weights[rows[passes]]
                np.add.at(by_level, reached, amounts)
            return _from_the_top(by_level)

        true = self.pairs.true
        n_true = len(true.rows) if self.weights is None else self.weights[true.rows].sum()
        return self._fscores(reaching([true]), n_true, reaching(self.pairs.scored()))

    def _mean_of_units(self, levels: ThresholdLevels) -> np.ndarray:
        """A *step* is the pairs of one unit at one level."""

        def steps_of(pairs: Entries) -> tuple[np.ndarray, np.ndarray]:
            """Keys that sort by unit and then by falling level, and the sample of each."""
            passes, reached = levels.of_passing(pairs.scores)
            ends = (self._units(pairs)[passes].astype(np.int64) + 1) * levels.count - 1
            return ends - reached, pairs.rows[passes]

        true = self.pairs.true
        n_true = np.bincount(self._units(true), self._amounts(true.rows), self.n_units)
        hit_keys, hit_rows = steps_of(true)
        keys, rows = map(np.concatenate, zip(*map(steps_of, self.pairs.scored())))
        steps, predicted = sums_by_key(keys, self._amounts(rows))
        right = np.bincount(np.searchsorted(steps, hit_keys), self._amounts(hit_rows), len(steps))
        units, levels_above = np.divmod(steps, levels.count)
        step_levels, starts = levels.count - 1 - levels_above, np.flatnonzero(first_of_runs(units))
        counts = Counts(running_sums(right, starts), n_true[units], running_sums(predicted, starts))
        nothing = np.zeros(self.n_units)
        at_first = self._terms(Counts(nothing, n_true, nothing), np.arange(self.n_units))
        sums = []
        for initial, after in zip(at_first, self._terms(counts, units)):
            changes = np.diff(after, prepend=0)
            changes[starts] = after[starts] - initial[units[starts]]
            by_level = np.bincount(step_levels, changes, levels.count)
            sums.append(initial.sum() + _from_the_top(by_level))
        top, bottom = sums
        return divide(top, bottom, np.nan)

    def _terms(self, counts: Counts, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What some units add to the top and to the bottom of the mean."""
        if self.average == "samples":
            shares = 1.0 if self.weights is None else self.weights[units]
        elif self.average == "weighted":
            shares = counts.n_true
        else:  # every class that occurs counts alike
            shares = counts.n_true + counts.n_pred > 0
        values = self._fscores(*counts)
        is_undefined = np.isnan(values)
        return np.where(is_undefined, 0, values * shares), np.where(is_undefined, 0.0, shares)


def _from_the_top(by_level: np.ndarray) -> np.ndarray:
    """For each threshold, the sum over the levels that reach it."""
    return np.cumsum(by_level[:0:-1])[::-1]
