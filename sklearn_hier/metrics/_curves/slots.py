"""Areas under curves turn on the scores of true pairs, so pairs are counted between those."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from sklearn_hier._utils.arrays import Entries, first_of_runs, gather, rounded_up
from sklearn_hier._utils.sorted_rows import count_reaching
from sklearn_hier.evaluation.tally import Piece
from sklearn_hier.metrics._curves.levels import ThresholdLevels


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
