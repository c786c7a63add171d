"""The search for a threshold, for saved scores and for classifiers alike.

A search has a `Goal`. It proposes candidates, scores the labels that each gives against a truth
that is encoded once, and takes the best. `Sweep` scores all candidates at once, where the measure
allows. Saved scores can afford to try every score that way, or else by `refine`. The folds of a
classifier must all try the same candidates, which `spread_over_true_scores` gives.

Conventions:

- Greater is better, and a score passes if it reaches the threshold.
- A threshold that is given back lies between two scores, so that rounding cannot change which pass.
- The sweep repeats what flat and hierarchical F count, and must agree with them. Whatever it cannot
  count is ruled out in `can_sweep`, and goes to the measure itself.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Paired, Truth
from sklearn_hier._targets._prepared import scores_as_given, scores_in_hierarchy
from sklearn_hier._targets._scores import in_precision
from sklearn_hier._utils.arrays import Entries, first_of_runs
from sklearn_hier.evaluation import Evaluator, Measure, Prepared
from sklearn_hier.evaluation._evaluator import counting
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.metrics._curves.curve import running_sums, sums_by_key
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks, floor_of
from sklearn_hier.metrics._curves.slots import ThresholdLevels, stored_pairs, true_pairs
from sklearn_hier.metrics._reduce import BETAS, Counts, fraction, zero_fill

# --------------------------------------------------------------------------------------------------
# The measure that a decision is to be best for.
# --------------------------------------------------------------------------------------------------


class Goal(NamedTuple):
    """One measure of predicted labels, with a value for each of its parameters."""

    evaluator: Evaluator
    name: str  # as declared
    params: dict[str, Any]

    @property
    def measure(self) -> Measure:
        (request,) = self.evaluator.requests.values()
        return request.measure

    @property
    def family(self) -> str | None:
        """For an F-beta over all classes: "flat", "hierarchical" or "lca"."""
        if self.measure.is_own:  # Its name says nothing.
            return None
        family, _, part = self.name.partition("_")
        return family if part in (*BETAS, "fbeta") and not counting(self.params) else None

    @property
    def beta(self) -> float:
        return self.params.get("beta", BETAS.get(self.name.partition("_")[2], 1.0))

    def score(self, prepared: Prepared) -> float:
        """The measure of the first of some prepared systems."""
        (score,) = self.evaluator.scores(prepared).values()
        return score


def goal_of(scoring: Any, offered: Mapping[str, Any]) -> Goal:
    """The one way from a `scoring` argument to a measure.

    It may be a name, a measure, one of our scorers of labels or an `Evaluator`. The measure gets
    those of the `offered` parameters that it takes and has from nowhere else.
    """
    evaluator = _evaluator_of(scoring, offered)
    if evaluator is None or evaluator.outputs != ["y_pred"]:
        raise ValueError(
            f"scoring={scoring!r} is no measure of predicted labels. Give a name such as "
            '"hierarchical_f1" or "lca_f1", or its scorer from get_scorer.'
        )
    (request,) = evaluator.requests.values()
    return Goal(evaluator, request.measure.name, request.params)


def _evaluator_of(scoring: Any, offered: Mapping[str, Any]) -> Evaluator | None:
    if isinstance(scoring, str | Measure):
        return Evaluator([scoring], {}, offered)
    # A `LabelScorer` is known by its attributes, since importing it would load scikit-learn.
    evaluator = getattr(getattr(scoring, "metric", None), "evaluator", scoring)
    if not isinstance(evaluator, Evaluator):
        return None
    if not offered:
        return evaluator
    measures, params, offered_before, _ = evaluator.arguments
    return Evaluator(measures, params, {**offered, **offered_before})


# --------------------------------------------------------------------------------------------------
# Candidates, and the best of them.
# --------------------------------------------------------------------------------------------------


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
        # The sum of two very large scores could overflow.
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


# --------------------------------------------------------------------------------------------------
# Flat and hierarchical F at many thresholds, from one pass over the scores.
#
# Every average is a weighted mean over *units*: samples, classes, or one pool of everything. Each
# pair that passes changes its own unit alone, so the changes add up.
# --------------------------------------------------------------------------------------------------


def can_sweep(goal: Goal, system: Paired) -> bool:
    """Whether `Sweep` gives just what the measure would give at each threshold."""
    if goal.family is None:
        return False
    has_invented = system.truth.invented_nodes(goal.params["handle_unknown"]) is not None
    if has_invented and goal.params["average"] in ("macro", "weighted"):
        return False  # The sweep would take each invented label for a class.
    if goal.family == "flat":  # unless some class has two columns, under two spellings
        codes = system.truth.vocabulary.codes[1]
        return len(np.unique(codes)) == len(codes)
    return goal.family == "hierarchical"


class _ScoredPairs(NamedTuple):
    """The (sample, class) pairs that a measure counts."""

    true: Entries
    scored: Callable[[], Iterator[Entries]]  # a block at a time
    floor: float  # no score passes unless it is above this
    shape: tuple[int, int]  # the numbers of samples and of classes


def _labels_as_given(system: Paired) -> _ScoredPairs:
    data = scores_as_given(system)
    true, floor = true_pairs(data, absent=-np.inf), floor_of(data.table.matrix)
    return _ScoredPairs(true, partial(stored_pairs, data), floor, data.true.shape)


def _with_ancestors(system: Paired, goal: Goal) -> _ScoredPairs:
    data = scores_in_hierarchy(system, handle_unknown=goal.params["handle_unknown"])
    counted = np.ones(data.hierarchy.graph.size, dtype=bool)
    counted[0] = goal.params["include_root"]
    source = ScoreBlocks(data, 0, counted, "max")
    blocks = list(source.quickest())

    def scored() -> Iterator[Entries]:
        return (pairs for block in blocks for pairs in block.parts())

    true = Entries(*map(np.concatenate, zip(*(block.true for block in blocks))))
    return _ScoredPairs(true, scored, source.floor, data.true.shape)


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
