"""How many thresholds each score reaches.

This is ``np.searchsorted``, which is slow for scores in no order: each step of each search is a
branch that the processor cannot predict. Where every score of a dense matrix needs its level, as
in tuning a threshold or in an area under a curve with sample weights, a table of buckets makes the
whole call two to ten times as fast, and about three times as fast as sorting the scores first.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

_BUCKET_BITS = 19  # at most; fewer thresholds get a table that fits the CPU's cache
_FEW = 500  # scores, for which no table is worth its making
_STEPS = 4  # from one threshold of a bucket to the next, before searching


class ThresholdLevels:
    """A score's *level* is the number of some rising thresholds that it reaches."""

    def __init__(self, thresholds: np.ndarray) -> None:
        self.thresholds, self.count = thresholds, len(thresholds) + 1
        self._bits = min(self.count.bit_length() + 8, _BUCKET_BITS)

    def of(self, scores: np.ndarray) -> np.ndarray:
        """``searchsorted`` of scores. Among many, a table of buckets settles most."""
        if len(scores) < max(2**self._bits // 64, _FEW):
            return np.searchsorted(self.thresholds, scores, "right")
        # A score reaches the thresholds of lower buckets, and perhaps some of its own.
        levels = self._below_bucket.take(self._buckets(scores))
        unsure = np.flatnonzero(scores >= self._next_threshold.take(levels))
        for _ in range(_STEPS):
            levels[unsure] = higher = levels[unsure] + 1
            unsure = unsure.compress(scores.take(unsure) >= self._next_threshold.take(higher))
        unsure = unsure[np.argsort(scores[unsure])]  # so that the search stays in the CPU's cache
        levels[unsure] = np.searchsorted(self.thresholds, scores[unsure], "right")
        return levels

    def of_passing(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of the scores that reach some threshold, and their levels."""
        places = np.flatnonzero(scores >= self._next_threshold[0])
        return places, self.of(scores.take(places))

    @cached_property
    def _next_threshold(self) -> np.ndarray:
        """By level. No score reaches the NaN at the top."""
        return np.append(self.thresholds, self.thresholds.dtype.type(np.nan))

    @cached_property
    def _below_bucket(self) -> np.ndarray:
        counts = np.bincount(self._buckets(self.thresholds), minlength=2**self._bits)
        return np.cumsum(counts) - counts

    @cached_property
    def _span(self) -> np.ndarray:
        """The least and the greatest of 0 and the thresholds that are not huge."""
        moderate = self.thresholds[np.abs(self.thresholds) < 1e30]
        return np.array([moderate.min(initial=0), moderate.max(initial=0)], dtype=np.float32)

    def _buckets(self, values: np.ndarray) -> np.ndarray:
        """A coarse number that never falls as a value rises: the leading bits of its height above
        the start of the span. The buckets cover 16 powers of two; the outer two take the rest."""
        start, end = self._span
        shift = 23 + 4 - self._bits  # A float32 has 23 bits of fraction; 16 powers take 4 more.
        with np.errstate(over="ignore"):
            buckets = np.subtract(values, start, dtype=np.float32).view(np.int32)
        buckets >>= shift
        buckets -= ((end - start).view(np.int32) >> shift) + 2 - 2**self._bits
        return buckets.clip(0, 2**self._bits - 1, out=buckets)
