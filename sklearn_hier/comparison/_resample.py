"""Resamples per-sample statistics. Nothing here walks a hierarchy again."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier._utils.progress import progress
from sklearn_hier.evaluation import Prepared
from sklearn_hier.evaluation.tally import Streamed, Tally

_BATCH_ENTRIES = 1_000_000


#: One measure's tally for each run of a system. The system's score is their mean.
Runs = Sequence[Tally]


class Draws(NamedTuple):
    """What a caller says of intervals and tests."""

    n_resamples: int
    seed: int
    confidence: float = 0.95

    @classmethod
    def checked(cls, n_resamples: Any, confidence: float, random_state: Any) -> Draws:
        is_count = isinstance(n_resamples, numbers.Integral) and int(n_resamples) >= 1
        if not is_count or not 0 < confidence < 1:
            raise ValueError(
                "n_resamples must be a positive integer, and confidence between 0 and 1."
            )
        if not isinstance(random_state, numbers.Integral):
            random_state = np.random.default_rng(random_state).integers(2**32)
        return cls(n_resamples, random_state, confidence)

    def over(self, prepared: Prepared, units: np.ndarray | None = None) -> Resampling:
        count = len(prepared.positions)
        return Resampling(count, self.n_resamples, self.seed, prepared.weights, units)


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
        count, draws, product = self.n_units, [], _product_with(tables)
        for batch in _batches(self.n_resamples, tables):
            times = np.empty((len(batch), count))
            for drawn in times:
                drawn[:] = np.bincount(rng.integers(count, size=count), minlength=count)
            draws.append(_finished(tallies, product(times)))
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

    def p_values(self, first: Sequence[Runs], second: Sequence[Runs]) -> np.ndarray:
        """For each measure, two-sided, from swapping the systems' results on each unit at random.

        Only units on which they differ matter. If those are few, every swap is tried. The runs of
        the two systems are paired off, and all pairs swap the same units.
        """
        pairs = [
            _Pair([runs[i] for runs in first], [runs[j] for runs in second], share)
            for i, j, share in _paired_off(len(first[0]), len(second[0]))
        ]
        statistics = _statistics([tally for runs in (*first, *second) for tally in runs])
        totals = {key: each.total(self.weights) for key, each in statistics.items()}
        keys = dict.fromkeys(key for pair in pairs for key in pair.keys)
        changes = {(a, b): self._change(statistics[a], statistics[b]) for a, b in keys}
        differing = np.flatnonzero(sum(map(_differs, changes.values())))
        count = len(differing)
        if count < self.n_units:
            changes = {key: change[differing] for key, change in changes.items()}
        observed = np.abs(sum(pair.gap(totals) for pair in pairs))[:, None]
        exact = count < 62 and 2**count <= self.n_resamples
        total = 2**count if exact else self.n_resamples
        rng, extreme = np.random.default_rng(self.seed), np.zeros(len(first))
        for batch in _batches(total, changes):
            if exact:  # the bits of a trial's number say which units it swaps
                swaps = ((np.array(batch)[:, None] >> np.arange(count)) & 1).astype(float)
            else:
                swaps = rng.integers(2, size=(len(batch), count), dtype=bool).astype(float)
            gaps = np.zeros((len(first), len(batch)))
            for pair in pairs:
                sums: dict[int, np.ndarray] = {}
                for a, b in pair.keys:
                    moved = swaps @ changes[a, b]
                    sums |= {a: _tidied(totals[a] + moved), b: _tidied(totals[b] - moved)}
                gaps += pair.gap(sums)
            # A gap of NaN is not smaller, so it counts as extreme.
            is_smaller = np.abs(gaps) < observed * (1 - 1e-9) - 1e-12
            extreme += (~is_smaller).sum(axis=1)
        p_values = extreme / total if exact else (extreme + 1) / (total + 1)
        return np.where(np.isnan(observed[:, 0]), np.nan, p_values)


class _Pair(NamedTuple):
    """A run of each of two systems, as a tally for each measure."""

    first: Sequence[Tally]
    second: Sequence[Tally]
    share: float  # of the difference between the systems' means

    @property
    def keys(self) -> list[tuple[int, int]]:
        """The ids of the statistics that meet."""
        sides = zip(self.first, self.second)
        return list(dict.fromkeys((id(a.statistics), id(b.statistics)) for a, b in sides))

    def gap(self, sums: dict[int, np.ndarray]) -> np.ndarray:
        return self.share * (_finished(self.first, sums) - _finished(self.second, sums))


def _paired_off(n_first: int, n_second: int) -> Iterator[tuple[int, int, float]]:
    """Pairs of runs, with shares that give all the runs of a system the same weight.

    Each system's runs are laid end to end over one length, and those that overlap are a pair.
    """
    length = n_first * n_second
    ends = sorted({*range(0, length + 1, n_first), *range(0, length + 1, n_second)})
    for start, stop in itertools.pairwise(ends):
        yield start // n_second, start // n_first, (stop - start) / length


def _statistics(tallies: Sequence[Tally]) -> dict[int, Any]:
    return {id(tally.statistics): tally.statistics for tally in tallies}


def _product_with(tables: dict[int, Any]) -> Callable[[np.ndarray], dict[int, np.ndarray]]:
    """Multiplies by each of the tables. The dense ones are narrow, so they share one product."""
    dense = {key: table for key, table in tables.items() if isinstance(table, np.ndarray)}
    joined = np.hstack(list(dense.values())) if dense else None
    ends = np.cumsum([table.shape[1] for table in dense.values()])

    def product(left: np.ndarray) -> dict[int, np.ndarray]:
        products = {key: left @ table for key, table in tables.items() if key not in dense}
        if joined is not None:
            products.update(zip(dense, np.split(left @ joined, ends[:-1], axis=1)))
        return products

    return product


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
