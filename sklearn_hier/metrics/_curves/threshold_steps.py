"""Each sample's statistics at many thresholds at once, in one pass over the scores."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from sklearn_hier._utils.arrays import first_of_runs
from sklearn_hier.evaluation.tally import Piece, divide
from sklearn_hier.metrics._curve import COVERAGE, PRECISION, PREDICTED_WEIGHT, RECALL, RIGHT_WEIGHT
from sklearn_hier.metrics._curves.score_blocks import ScoreBlock

_BUCKET_BITS = 19


class ThresholdSteps:
    """A score's *level* is the number of (rising) thresholds that it reaches, and a *step* is the
    nodes of one sample at one level.

    If the thresholds are a range, the scores are their own levels.
    """

    def __init__(self, thresholds: Any, node_weight: np.ndarray, counted: np.ndarray) -> None:
        self.thresholds, self.node_weight = thresholds, node_weight
        self.is_unweighted = bool((node_weight[counted] == 1).all())

    def _buckets(self, values: np.ndarray) -> np.ndarray:
        """A coarse number that never falls as a value rises: the leading bits of the float.

        The buckets span 16 powers of two below the top threshold; the outer two take the rest.
        """
        shift = 52 + 4 - _BUCKET_BITS  # A float has 52 bits of fraction, and 16 powers take 4 more.
        top_bits = int(np.abs(self.thresholds[-1:]).view(np.int64)[0])
        lowest = (top_bits >> shift) - 2**_BUCKET_BITS
        buckets = values.view(np.int64) >> shift
        buckets -= lowest + 2
        return buckets.clip(0, 2**_BUCKET_BITS - 1, out=buckets)

    @cached_property
    def _level_of_bucket(self) -> np.ndarray:
        """-1 for a bucket that holds a threshold."""
        counts = np.bincount(self._buckets(self.thresholds), minlength=2**_BUCKET_BITS)
        levels = np.cumsum(counts, dtype=np.int32)
        levels[self._buckets(self.thresholds)] = -1
        return levels

    def _levels(self, scores: np.ndarray) -> np.ndarray:
        """``searchsorted`` of scores. Among many positive ones, their buckets settle most."""
        if isinstance(self.thresholds, range):
            return scores.astype(np.int64)
        if len(scores) < 2**_BUCKET_BITS // 16 or self.thresholds[0] <= 0:
            return np.searchsorted(self.thresholds, scores, "right")
        levels = self._level_of_bucket.take(self._buckets(scores))
        unsure = np.flatnonzero(levels < 0)
        if len(self.thresholds) > 2**14:  # in rising order, the search stays in the CPU's cache
            unsure = unsure[np.argsort(scores[unsure])]
        levels[unsure] = np.searchsorted(self.thresholds, scores[unsure], "right")
        return levels

    def changes(self, block: ScoreBlock, true_weight: np.ndarray) -> Iterator[Piece]:
        """What each level adds, over the next higher one, to five statistics of a sample:
        precision, recall, having a prediction, right weight and predicted weight."""
        rows, nodes, scores = block.scored
        top = len(self.thresholds)
        if not len(rows):
            return
        levels, level_bits = self._levels(scores), top.bit_length()
        # A key names a step. Keys sort by sample, and then by falling threshold.
        keys = ((rows - rows[0]) << level_bits) + (top - levels)
        hits = block.hits
        if self.is_unweighted:
            steps, step_weight = _sums_by_key(keys, None)
        else:
            steps, step_weight = _sums_by_key(keys, self.node_weight[nodes])
            hits = hits[self.node_weight[nodes[hits]] > 0]
        if not len(steps):
            return
        step_rows = (steps >> level_bits) + rows[0]
        step_levels = top - (steps & ((1 << level_bits) - 1))
        hit_rows, hit_levels = rows[hits], levels[hits]
        hit_weight = self.node_weight[nodes[hits]]
        right_weight = np.bincount(np.searchsorted(steps, keys[hits]), hit_weight, len(steps))
        first = np.flatnonzero(first_of_runs(step_rows))  # each sample's first step

        def running_sum_in_sample(values: np.ndarray) -> np.ndarray:
            total = np.cumsum(values)
            before_sample = total[first] - values[first]
            return total - np.repeat(before_sample, np.diff(first, append=len(total)))

        precision = divide(
            running_sum_in_sample(right_weight), running_sum_in_sample(step_weight), 0
        )
        precision_gain = np.diff(precision, prepend=0)
        precision_gain[first] = precision[first]
        yield Piece(PRECISION, step_rows, step_levels, precision_gain)
        yield Piece(RECALL, hit_rows, hit_levels, hit_weight / true_weight[hit_rows])
        yield Piece(COVERAGE, step_rows[first], step_levels[first])
        yield Piece(RIGHT_WEIGHT, hit_rows, hit_levels, hit_weight)
        yield Piece(PREDICTED_WEIGHT, step_rows, step_levels, step_weight)


def _sums_by_key(keys: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys whose weights add up to more than 0, rising, and those sums."""
    bound = int(keys.max()) + 1
    if bound <= 2 * len(keys):
        sums = np.bincount(keys, weights).astype(float, copy=False)
        return np.flatnonzero(sums), sums[sums > 0]
    if bound < 2**31:
        keys = keys.astype(np.int32)  # These sort more quickly.
    if weights is None:
        ordered = np.sort(keys)
        starts = np.flatnonzero(first_of_runs(ordered))
        return ordered[starts].astype(np.int64), np.diff(starts, append=len(keys)).astype(float)
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(first_of_runs(ordered))
    sums = np.add.reduceat(weights[order], starts)
    return ordered[starts[sums > 0]].astype(np.int64), sums[sums > 0]
