"""Resamples per-sample statistics. Nothing here walks a hierarchy again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier._utils.progress import progress
from sklearn_hier.evaluation.tally import Streamed, Tally

_BATCH_ENTRIES = 1_000_000


class Resampling:
    """Draws whole *units*: samples, or the groups that `units` numbers from 0 for each sample."""

    def __init__(
        self,
        count: int,
        n_resamples: int = 1000,
        seed: Any = 0,
        weights: np.ndarray | None = None,
        units: np.ndarray | None = None,
    ) -> None:
        self.n_resamples, self.seed, self.weights = n_resamples, seed, weights
        self.units = np.arange(count) if units is None else units
        self.n_units = int(self.units.max()) + 1
        self._weights = np.ones(count) if weights is None else weights

    def tables(self, tallies: Sequence[Tally], units: np.ndarray) -> dict[int, Any]:
        """Each unit's sums, by the id of the statistics, which tallies may share."""
        distinct = _statistics(tallies)
        return {key: each.by_unit(units, self._weights) for key, each in distinct.items()}

    def _change(self, before: Any, after: Any) -> Any:
        """For each unit, how the sums of one system's statistics differ from another's."""
        arguments = self.units, self._weights
        if not isinstance(before, Streamed) or not isinstance(after, Streamed):
            return after.by_unit(*arguments) - before.by_unit(*arguments)
        change = after.minus(before).by_unit(*arguments)
        rounding = 1e-13 * self._weights.max()  # of equal sums, made in different orders
        change.data[(-rounding < change.data) & (change.data < rounding)] = 0
        change.eliminate_zeros()
        return change

    def bootstrap(self, tallies: Sequence[Tally]) -> np.ndarray:
        """Each tally's score on each resample."""
        tables, rng = self.tables(tallies, self.units), np.random.default_rng(self.seed)
        count, draws = self.n_units, []
        for batch in _batches(self.n_resamples, tables):
            times = np.empty((len(batch), count))
            for drawn in times:
                drawn[:] = np.bincount(rng.integers(count, size=count), minlength=count)
            draws.append(_finished(tallies, {key: times @ table for key, table in tables.items()}))
        return np.concatenate(draws, axis=1)

    def jackknife(self, tallies: Sequence[Tally]) -> np.ndarray:
        """Each tally's score without each unit; or, of many units, without each random share."""
        shares = np.random.default_rng(self.seed).permutation(self.n_units)
        count = min(self.n_units, max(self.n_resamples, 2))
        tables = self.tables(tallies, shares[self.units] % count)
        totals, scores = {key: table.sum(axis=0) for key, table in tables.items()}, []
        for batch in _batches(count, tables):
            rows = slice(batch.start, batch.stop)
            rest = {key: _tidied(totals[key] - table[rows]) for key, table in tables.items()}
            scores.append(_finished(tallies, rest))
        return np.concatenate(scores, axis=1)

    def p_values(self, first: Sequence[Tally], second: Sequence[Tally]) -> np.ndarray:
        """Two-sided, from swapping the two systems' results on each unit at random.

        Only units on which they differ matter. If those are few, every swap is tried.
        """
        statistics = _statistics([*first, *second])
        totals = {key: each.total(self.weights) for key, each in statistics.items()}
        pairs = dict.fromkeys((id(a.statistics), id(b.statistics)) for a, b in zip(first, second))
        changes = {(a, b): self._change(statistics[a], statistics[b]) for a, b in pairs}
        differing = np.flatnonzero(sum(map(_differs, changes.values())))
        count = len(differing)
        if count < self.n_units:
            changes = {pair: change[differing] for pair, change in changes.items()}
        observed = np.abs(_finished(first, totals) - _finished(second, totals))[:, None]
        exact = count < 62 and 2**count <= self.n_resamples
        total = 2**count if exact else self.n_resamples
        rng, extreme = np.random.default_rng(self.seed), np.zeros(len(first))
        for batch in _batches(total, changes):
            if exact:  # the bits of a trial's number say which units it swaps
                swaps = ((np.array(batch)[:, None] >> np.arange(count)) & 1).astype(float)
            else:
                swaps = rng.integers(2, size=(len(batch), count), dtype=bool).astype(float)
            sums: dict[int, np.ndarray] = {}
            for (a, b), change in changes.items():
                moved = swaps @ change
                sums |= {a: _tidied(totals[a] + moved), b: _tidied(totals[b] - moved)}
            gaps = np.abs(_finished(first, sums) - _finished(second, sums))
            is_smaller = gaps < observed * (1 - 1e-9) - 1e-12  # so a gap of NaN counts as extreme
            extreme += (~is_smaller).sum(axis=1)
        p_values = extreme / total if exact else (extreme + 1) / (total + 1)
        return np.where(np.isnan(observed[:, 0]), np.nan, p_values)


def _statistics(tallies: Sequence[Tally]) -> dict[int, Any]:
    return {id(tally.statistics): tally.statistics for tally in tallies}


def _differs(change: Any) -> Any:
    return change.any(axis=1) if isinstance(change, np.ndarray) else row_lengths(change)


def _batches(total: int, tables: dict[Any, Any]) -> Iterator[range]:
    step = max(1, _BATCH_ENTRIES // max(max(table.shape) for table in tables.values()))
    with progress(total, "resampling") as advance:
        for start in range(0, total, step):
            yield range(start, min(start + step, total))
            advance(step)


def _finished(tallies: Sequence[Tally], sums: dict[int, np.ndarray]) -> np.ndarray:
    return np.array([tally.finish(sums[id(tally.statistics)]) for tally in tallies])


def _tidied(sums: np.ndarray) -> np.ndarray:
    """Rounding must not turn an empty denominator into a tiny one."""
    return np.where(np.abs(sums) < 1e-13 * np.abs(sums).max(initial=0), 0, sums)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction of one family of tests."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]
