"""Each sample's statistics at many thresholds at once, in one pass over the scores."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from sklearn_hier._utils.arrays import first_of_runs
from sklearn_hier.evaluation.tally import Piece, divide
from sklearn_hier.metrics._curves.score_blocks import ScoreBlock

_BUCKET_BITS = 19


class Sweep:
    """A score's *level* is the number of (rising) thresholds that it reaches.

    If the thresholds are a range, the scores are their own levels.
    """

    def __init__(self, thresholds: Any, node_weight: np.ndarray, counted: np.ndarray) -> None:
        self.thresholds, self.node_weight = thresholds, node_weight
        self.plain = bool((node_weight[counted] == 1).all())

    def _buckets(self, values: np.ndarray) -> np.ndarray:
        """A coarse number that never falls as a value rises: the leading bits of the float.

        The buckets span 16 powers of two below the top threshold; the outer two take the rest.
        """
        shift = 56 - _BUCKET_BITS
        lowest = (int(np.abs(self.thresholds[-1:]).view(np.int64)[0]) >> shift) - 2**_BUCKET_BITS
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
        level, width = self._levels(scores), top.bit_length()
        keys = (rows - rows[0] << width) + (top - level)  # by sample, then by falling threshold
        # A step is one sample at one level.
        steps, weight = _sums_by_key(keys, None if self.plain else self.node_weight[nodes])
        if not len(steps):
            return
        step_rows, step_levels = (steps >> width) + rows[0], top - (steps & (1 << width) - 1)
        hits = block.hits if self.plain else block.hits[self.node_weight[nodes[block.hits]] > 0]
        hit_rows, hit_weight = rows[hits], self.node_weight[nodes[hits]]
        right = np.bincount(np.searchsorted(steps, keys[hits]), hit_weight, len(steps))
        first = np.flatnonzero(first_of_runs(step_rows))

        def so_far(values: np.ndarray) -> np.ndarray:
            total = np.cumsum(values)
            return total - np.repeat(
                (total[first] - values[first]), np.diff(first, append=len(total))
            )

        precision = divide(so_far(right), so_far(weight), 0)
        gain = np.diff(precision, prepend=0)
        gain[first] = precision[first]
        hit_levels = level[hits]
        yield Piece(0, step_rows, step_levels, gain)
        yield Piece(1, hit_rows, hit_levels, hit_weight / true_weight[hit_rows])
        yield Piece(2, step_rows[first], step_levels[first])
        yield Piece(3, hit_rows, hit_levels, hit_weight)
        yield Piece(4, step_rows, step_levels, weight)


def _sums_by_key(keys: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys whose weights add up to more than 0, rising, and those sums."""
    bound = int(keys.max()) + 1
    if bound <= 2 * len(keys):
        sums = np.bincount(keys, weights).astype(float, copy=False)
        return np.flatnonzero(sums), sums[sums > 0]
    keys = keys.astype(np.int32) if bound < 2**31 else keys
    order = None if weights is None else np.argsort(keys)
    ordered = np.sort(keys) if order is None else keys[order]
    starts = np.flatnonzero(first_of_runs(ordered))
    if weights is None:
        return ordered[starts].astype(np.int64), np.diff(starts, append=len(keys)).astype(float)
    sums = np.add.reduceat(weights[order], starts)
    return ordered[starts[sums > 0]].astype(np.int64), sums[sums > 0]
