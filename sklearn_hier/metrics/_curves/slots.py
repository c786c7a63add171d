"""Areas under curves turn on the scores of true pairs, so pairs are counted between those.

There are far fewer true pairs than scores. Counting the others into a *slot* for each true score
gives statistics that are small, and that can be weighted and resampled without another sort.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from sklearn_hier._targets import ScoredColumns
from sklearn_hier._utils.arrays import (
    Entries,
    count_reaching,
    first_of_runs,
    gather,
    matrix_blocks,
    rounded_up,
    row_numbers,
)
from sklearn_hier.evaluation.tally import Piece
from sklearn_hier.metrics._hits import scores_at, stored_in


class Slots:
    """A *group* is ranked by itself: a sample, a column, or all pairs.

    Each group that has a true pair has a *slot* for each of their scores, in rising order, after
    one for -inf. A pair falls into the last slot whose score it reaches.
    """

    def __init__(self, true: Iterable[Entries], average: str | None, ties: bool = False) -> None:
        """With `ties`, those scores and 0 have slots that hold nothing else."""
        self.average = average
        pairs = Entries(*map(np.concatenate, zip(*true)))
        groups, scores = self._groups(pairs), pairs.scores
        distinct = np.unique(groups) if len(groups) else np.zeros(1, dtype=np.int64)
        scores_of_every_group = [-np.inf, 0] if ties else [-np.inf]
        for score in scores_of_every_group:
            groups = np.append(groups, distinct)
            scores = np.append(scores, np.full(len(distinct), score, scores.dtype))
        if ties:
            with np.errstate(over="ignore"):
                following = np.nextafter(scores, scores.dtype.type(np.inf))
            groups, scores = np.tile(groups, 2), np.append(scores, following)
        self.levels, ranks = np.unique(scores, return_inverse=True)
        self._ranks = ThresholdLevels(self.levels[1:])
        # A key numbers a (group, score) pair, so that one sorted array holds every group's slots.
        keys = np.sort(groups * len(self.levels) + ranks)
        self.keys = keys[first_of_runs(keys)]
        self.groups, ranks = np.divmod(self.keys, len(self.levels))
        self.scores = self.levels[ranks]
        self.starts = np.flatnonzero(first_of_runs(self.groups))
        self.bounds = np.append(self.starts, len(self.keys))
        # By group. A last one stands for all that come later.
        self._has_slots = np.append(np.bincount(distinct) > 0, False)

    def __len__(self) -> int:
        return len(self.keys)

    def _groups(self, pairs: Entries) -> np.ndarray:
        if self.average == "micro":
            return np.zeros(len(pairs.rows), dtype=np.int64)
        return (pairs.rows if self.average == "samples" else pairs.nodes).astype(np.int64)

    def piece(self, part: int, pairs: Entries) -> Piece:
        """The slot of each pair whose group has any."""
        if self.average == "micro":
            return Piece(part, pairs.rows, self._ranks.of(pairs.scores))
        groups = self._groups(pairs)
        kept = np.flatnonzero(self._has_slots.take(groups, mode="clip"))
        keys = groups[kept] * len(self.levels) + self._ranks.of(pairs.scores[kept])
        return Piece(part, pairs.rows[kept], np.searchsorted(self.keys, keys, "right") - 1)

    def counted(self, tables: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The cells in each slot, of tables with a row for each of some groups.

        Sorting the cells and looking up the slots is far quicker than looking up the cells.
        """
        reaching = np.zeros(len(self) + 1)  # the cells in each slot, or in a higher one
        groups_with_slots = self.groups[self.starts]
        for groups, table in tables:
            if self.average == "micro":
                cells = np.sort(table.ravel("K"))
                n_below = cells.searchsorted(rounded_up(self.scores, cells.dtype))
                reaching[:-1] += len(cells) - n_below
                continue
            kept = np.flatnonzero(self._has_slots.take(groups, mode="clip"))
            ordered = np.ascontiguousarray(table[kept])
            ordered.sort(axis=1)
            slots, lengths = gather(self.bounds, np.searchsorted(groups_with_slots, groups[kept]))
            rows = np.repeat(np.arange(len(kept)), lengths)
            indptr = np.arange(len(kept) + 1) * table.shape[1]
            reaching[slots] += count_reaching(
                ordered.ravel(), indptr, rows, self.scores[slots], np.greater_equal
            )
        higher = reaching[1:].copy()
        higher[self.bounds[1:] - 1] = 0
        return reaching[:-1] - higher

    def at_or_above(self, values: np.ndarray) -> np.ndarray:
        """For each slot, the sum of its value and the higher ones of its group."""
        total = np.cumsum(values, axis=-1)
        ends = np.repeat(total[..., self.bounds[1:] - 1], np.diff(self.bounds), axis=-1)
        return ends - total + values

    def by_group(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=-1)


# --------------------------------------------------------------------------------------------------
# The scores of labels as given, without their ancestors, as (sample, label) pairs.
# --------------------------------------------------------------------------------------------------


def true_pairs(data: ScoredColumns, absent: float) -> Entries:
    """The true pairs. Those that have no score get `absent`."""
    rows = row_numbers(data.true.indptr)
    scores, is_listed = scores_at(data.table, rows, data.true_columns())
    scores[~is_listed] = absent
    return Entries(rows, data.true.indices, scores)


def score_parts(matrix: Any) -> Iterator[np.ndarray]:
    """The scores that an array or a CSR matrix stores, a block of samples at a time."""
    for block in matrix_blocks(matrix):
        yield stored_in(matrix, block)


def stored_pairs(data: ScoredColumns) -> Iterator[Entries]:
    """The pairs that have a score, a block of samples at a time."""
    matrix = data.table.matrix
    for block in matrix_blocks(matrix):
        part = matrix[block]
        if data.table.is_dense:
            rows = np.repeat(np.arange(block.start, block.stop), part.shape[1])
            yield Entries(rows, np.tile(data.codes, len(part)), part.ravel())
        else:
            rows = row_numbers(part.indptr) + block.start
            yield Entries(rows, data.codes[part.indices], part.data)


# --------------------------------------------------------------------------------------------------
# How many thresholds each score reaches.
#
# This is ``np.searchsorted``, which is slow for scores in no order: each step of each search is a
# branch that the processor cannot predict. Where every score of a dense matrix needs its level, as
# in tuning a threshold or in an area under a curve with sample weights, a table of buckets makes
# the whole call two to ten times as fast, and about three times as fast as sorting the scores
# first.
# --------------------------------------------------------------------------------------------------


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
