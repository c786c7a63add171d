"""Which groups of a breakdown score lower than chance explains.

Conventions:

- A group is set against what it would score if it were like the others. That is not always the
  overall score: a mean over classes, for one, depends on the number of samples.
- The p-values are one-sided, and corrected by Holm's method for the number of groups.
- Among thousands of groups a p-value must be right far out in its tail, which resampling does not
  reach and the normal curve gets wrong. So it comes from a law of rare errors; see `_p_value`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._utils.arrays import as_dense
from sklearn_hier.comparison._intervals import NO_VARIANCE, Estimate, finite_span
from sklearn_hier.comparison._resample import BATCH_ENTRIES, Resampling, holm, value_of
from sklearn_hier.comparison._result import SIGNIFICANT
from sklearn_hier.evaluation.tally import Tally

_FEWEST_SHUFFLES = 400  # for a mean and a variance that can be trusted far into the tail


class Shortfall(NamedTuple):
    expected: float  # the score of a group that is like the others
    p_value: float


def significant(shortfalls: Mapping[Any, Shortfall]) -> dict[Any, tuple[float, float]]:
    """The expected score and the corrected p of each group that chance does not explain."""
    corrected = holm(np.array([each.p_value for each in shortfalls.values()])).tolist()
    pairs = zip(shortfalls.items(), corrected)
    return {group: (each.expected, p) for (group, each), p in pairs if p <= SIGNIFICANT}


def of_sample_groups(
    tally: Tally, groups: np.ndarray, resampling: Resampling
) -> dict[int, Shortfall]:
    """Each group, by its number, against as many samples drawn at random from all the groups."""
    quantity = [[tally]]
    units = resampling.ordered(quantity)
    count = len(units.order)
    if not count:
        return {}
    numbers, bins, sizes = np.unique(groups[units.order], return_inverse=True, return_counts=True)
    ((key, table),) = units.summed(np.arange(count), bins).items()
    step = max(1, BATCH_ENTRIES // table.shape[1])
    blocks = (table[start : start + step] for start in range(0, len(numbers), step))
    scores = np.concatenate([value_of(quantity, {key: block}) for block in blocks])

    # The first samples of one shuffle are a random set of every size, so the sums are cumulative.
    distinct, size_places = np.unique(sizes, return_inverse=True)
    stretches = np.searchsorted(distinct, np.arange(distinct[-1]), side="right")
    rng, by_chance = np.random.default_rng(resampling.seed), []
    for _ in range(max(resampling.n_resamples, _FEWEST_SHUFFLES)):
        drawn = rng.choice(count, distinct[-1], replace=False)
        sums = as_dense(units.summed(drawn, stretches)[key])
        by_chance.append(value_of(quantity, {key: sums.cumsum(axis=0)}))
    by_size = [column[~np.isnan(column)] for column in np.transpose(by_chance)]

    shortfalls = {}
    for number, score, size, place in zip(numbers.tolist(), scores, sizes, size_places):
        others = by_size[place]
        if len(others) and not np.isnan(score):
            expected, best = float(others.mean()), tally.span[1]
            third_moment = np.mean((expected - others) ** 3)
            p_value = _p_value(score, expected, others.var(), best, size, third_moment)
            # Where the shuffles do reach a score, they are the better witness.
            shortfalls[number] = Shortfall(expected, max(p_value, np.mean(others <= score + 1e-12)))
    return shortfalls


def of_label_groups(
    estimates: Mapping[Any, Estimate], support: Mapping[Any, int], overall: float
) -> dict[Any, Shortfall]:
    """Each group against the overall score, or against the mean of the groups if that is lower.

    Some measures are lower on every group than on the whole. A mean over samples is, since taking
    one group for another then spoils a sample in both.
    """
    scores, weights = [x.value for x in estimates.values()], [support[x] for x in estimates]
    expected = overall
    if np.count_nonzero(weights) > 1:
        expected = min(overall, float(np.average(scores, weights=weights)))
    return {group: _against(expected, estimate) for group, estimate in estimates.items()}


def _against(expected: float, estimate: Estimate) -> Shortfall:
    score, size = estimate.value, estimate.samples.size
    worst, best = finite_span(estimate.span, score)
    if not worst <= score < expected < best:
        return Shortfall(expected, 1.0)
    # The group's variance, as a share of what it would be if each sample were all right or all
    # wrong. Few samples can agree by luck, so two that do vary so much are counted with them.
    utmost = (score - worst) * (best - score) / size
    share = estimate.samples.variance / utmost if utmost > NO_VARIANCE else 1.0
    share = (size * share + 2) / (size + 2)
    variance = share * (expected - worst) * (best - expected) / size
    return Shortfall(expected, _p_value(score, expected, variance, best, size))


def _p_value(
    score: float,
    expected: float,
    variance: float,
    best: float,
    size: float,
    third_moment: float = 0,
) -> float:
    """The chance of so low a score, for `size` samples whose score has this mean and variance.

    What a score lacks from the best is taken as a Poisson number of equal errors. That has the
    long tail of a small group with few errors, and becomes the normal curve for a large one. The
    errors are taken to be larger and fewer if the third moment of that lack says so.
    """
    lacking, usually_lacking = best - score, best - expected
    if lacking <= usually_lacking + 1e-12 or usually_lacking <= 0:
        return 1.0
    variance = max(variance, NO_VARIANCE)
    one_error = max(variance / usually_lacking, third_moment / variance)
    usual_errors, further_errors = variance / one_error**2, (expected - score) / one_error
    poisson = scipy.special.gammainc(usual_errors + further_errors, usual_errors)
    # Errors need not be equal. At worst they all have the size that is seen here, and then this is
    # the chance that the group's other samples are like its first. So one sample proves nothing.
    all_alike = (usually_lacking / lacking) ** (size - 1)
    return float(max(poisson, all_alike))
