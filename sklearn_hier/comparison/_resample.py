"""Resamples per-sample statistics. Nothing here walks a hierarchy again.

Conventions:

- What is drawn is a *unit*: a sample, or a group of samples that belong together.
- A *table* has the sums of one measure's statistics, with a row for each unit.
- A unit whose rows are all 0 has no bearing on a score, and is not drawn.
- Units are put in an order that their rows alone decide, before any is drawn. So a result depends
  on the seed, but not on the order of the samples or of the runs, nor on the other measures.
"""

from __future__ import annotations

import numbers
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._utils.arrays import as_dense
from sklearn_hier._utils.progress import progress
from sklearn_hier.evaluation import Prepared
from sklearn_hier.evaluation.tally import Span, Streamed, Tally
from sklearn_hier.metrics._reduce import Counts, scores_of

BATCH_ENTRIES = 1_000_000
_ENOUGH_EXTREMES = 20  # after which further swaps would hardly change a p-value

#: One measure's tally for each run of a system. The system's score is their mean.
Runs = Sequence[Tally]
#: One system's runs, for its score; or a baseline's and then a system's, for their difference.
Quantity = Sequence[Runs]
#: By the id of the statistics, which tallies may share.
Tables = dict[int, Any]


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


class Resampled(NamedTuple):
    """What resampling shows of one quantity."""

    values: np.ndarray  # on each resample that defines it
    variance: float  # over test sets of this size
    size: float  # how many units of equal weight would tell as much as those that bear on it


class Units(NamedTuple):
    """The units that bear on a quantity, in the order of their rows."""

    order: np.ndarray  # their numbers
    kinds: np.ndarray  # the same for those whose rows are the same, and rising from 0
    statistics: Mapping[int, Any]  # of the quantity's runs, by their ids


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

    def ordered(self, quantity: Quantity) -> Units:
        statistics, keys = {}, np.zeros(self.n_units)
        for side, runs in enumerate(quantity):
            for run in runs:
                statistics[id(run.statistics)] = run.statistics
                own = self._keys(run.statistics)
                # A factor for each run keeps a hit in one apart from a hit in another. It comes
                # from the run's own rows, since its place among the runs must not matter.
                keys += own * (2 + np.sin(own.sum() + side))
        order = np.flatnonzero(keys)
        order = order[np.argsort(keys[order])]
        is_new = np.diff(keys[order], prepend=keys[order[:1]]) > 1e-13 * np.abs(keys[order])
        return Units(order, np.cumsum(is_new), statistics)

    def _keys(self, statistics: Any) -> np.ndarray:
        """Each unit's key, without making the table, which by class can take gigabytes."""
        factors = _key_factors(len(statistics.total(self.weights)), statistics.classes)
        return np.bincount(self.units, self._weights * statistics.dot(factors, len(self.units)))

    def summed(self, units: Units, bins: np.ndarray) -> Tables:
        """Tables with a row for each bin. `bins` numbers that of each unit, in their order."""
        bin_of_unit = np.zeros(self.n_units, dtype=int)  # The other units add only zeros.
        bin_of_unit[units.order] = bins
        arguments = bin_of_unit[self.units], self._weights
        return {key: each.by_unit(*arguments) for key, each in units.statistics.items()}

    def resampled(self, quantities: Sequence[Quantity]) -> list[Resampled]:
        """Each quantity's values: by the jackknife for a mean over classes, else by the bootstrap.

        A bootstrap resample lacks a third of the classes that occur once. That shifts a mean over
        classes, and understates its spread; leaving out a few samples at a time does neither.
        """
        results: dict[int, Resampled] = {}
        for places in _sharing_statistics(quantities):
            results.update(zip(places, self._resampled([quantities[place] for place in places])))
        return [results[place] for place in range(len(quantities))]

    def _resampled(self, alike: Sequence[Quantity]) -> list[Resampled]:
        """Of quantities that share their tables. Those are large, and go before the next come."""
        units, by_jackknife = self.ordered(alike[0]), is_over_classes(alike[0])
        if len(units.order) < 2:
            return [Resampled(np.empty(0), 0.0, len(units.order))] * len(alike)
        weights = np.bincount(self.units, self._weights)[units.order]
        size = float(weights.sum() ** 2 / (weights**2).sum())  # Kish's effective size
        batches = self._jackknife(units, alike) if by_jackknife else self._bootstrap(units)
        results = []
        for values in np.hstack([[value_of(each, sums) for each in alike] for sums in batches]):
            values = values[~np.isnan(values)]
            variance = float(values.var()) if len(values) else 0.0
            if by_jackknife:
                variance *= len(values) - 1
            results.append(Resampled(values, variance, size))
        return results

    def _bootstrap(self, units: Units) -> Iterator[Tables]:
        """The sums of each resample, a batch at a time."""
        count, sizes = len(units.order), np.bincount(units.kinds)
        tables, rng = self.summed(units, units.kinds), np.random.default_rng(self.seed)
        for batch in _batches(self.n_resamples, tables.values()):
            if 8 * len(sizes) < count:  # Drawing how often each kind comes is then quicker.
                times = rng.multinomial(count, sizes / count, len(batch))
            else:
                drawn = units.kinds[rng.integers(count, size=(len(batch), count))]
                drawn += np.arange(len(batch))[:, None] * len(sizes)  # a resample has its own bins
                times = np.bincount(drawn.ravel(), minlength=len(batch) * len(sizes))
                times = times.reshape(len(batch), -1)
            yield {key: (times / sizes) @ table for key, table in tables.items()}

    def _jackknife(self, units: Units, alike: Sequence[Quantity]) -> Iterator[Tables]:
        """The sums without each unit; or, of many units, without each random share of them."""
        turns = np.argsort(np.random.default_rng(self.seed).permutation(len(units.order)))
        count = min(len(turns), max(self.n_resamples, 2))
        tables = _without_absent(self.summed(units, turns % count), alike)
        totals = {key: table.sum(axis=0) for key, table in tables.items()}
        for batch in _batches(count, tables.values()):
            rows = slice(batch.start, batch.stop)
            yield {key: _tidied(totals[key] - table[rows]) for key, table in tables.items()}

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

    def n_differing(self, tallies: Sequence[Tally]) -> int:
        """The number of units on which these runs are not all alike."""
        first, *others = (tally.statistics for tally in tallies)
        keys = (_row_keys(self._change(first, other), first.classes) for other in others)
        return int(np.count_nonzero(sum(map(np.abs, keys))))

    def permutation_tests(
        self, differences: Sequence[Quantity], most_swaps: int
    ) -> list[tuple[float, int]]:
        """For differences of single runs: the two-sided p, and on how many units the runs differ.

        The runs' results on each unit are swapped at random, `n_resamples` times, or up to
        `most_swaps` while a p-value stays small. If few units differ, every swap is tried.
        """
        results: dict[int, tuple[float, int]] = {}
        for places in _sharing_statistics(differences):
            alike = [differences[place] for place in places]
            before, after = (runs[0].statistics for runs in alike[0])
            change = self._change(before, after)
            keys = _row_keys(change, before.classes)
            differing = np.flatnonzero(keys)
            change = change[differing[np.argsort(keys[differing])]]
            p_values = self._p_values(alike, change, max(most_swaps, self.n_resamples))
            results |= {place: (p, len(differing)) for place, p in zip(places, p_values.tolist())}
        return [results[place] for place in range(len(differences))]

    def _p_values(self, alike: Sequence[Quantity], change: Any, most_swaps: int) -> np.ndarray:
        before, after = (runs[0].statistics for runs in alike[0])
        first, second = before.total(self.weights), after.total(self.weights)

        def gaps(moved: np.ndarray) -> np.ndarray:
            sums = {id(before): _tidied(first + moved), id(after): _tidied(second - moved)}
            return np.abs([value_of(each, sums) for each in alike])

        count, observed = change.shape[0], gaps(np.zeros((1, change.shape[1])))
        exact = count < 62 and 2**count <= most_swaps
        rng, extreme, tried = np.random.default_rng(self.seed), np.zeros(len(alike)), 0
        for batch in _batches(2**count if exact else most_swaps, [change], self.n_resamples):
            if exact:  # the bits of a trial's number say which units it swaps
                swaps = (np.array(batch)[:, None] >> np.arange(count)) & 1
            elif tried >= self.n_resamples and extreme.min() >= _ENOUGH_EXTREMES:
                break
            else:
                swaps = rng.integers(2, size=(len(batch), count), dtype=bool)
            # A gap of NaN is not smaller, so it counts as extreme.
            is_smaller = gaps(swaps.astype(float) @ change) < observed * (1 - 1e-9) - 1e-12
            extreme += (~is_smaller).sum(axis=1)
            tried += len(batch)
        # The real assignment is one of the permutations, so a sampled p is never 0.
        p_values = extreme / tried if exact else (extreme + 1) / (tried + 1)
        return np.where(np.isnan(observed[:, 0]), np.nan, p_values)


def is_over_classes(quantity: Quantity) -> bool:
    return bool(quantity[0][0].statistics.over_classes)


def value_of(quantity: Quantity, sums: Tables) -> np.ndarray:
    """The score or the difference, for each row of sums."""
    means = [
        np.mean([run.finish(as_dense(sums[id(run.statistics)])) for run in runs], axis=0)
        for runs in quantity
    ]
    return means[0] if len(means) == 1 else means[1] - means[0]


def _sharing_statistics(quantities: Sequence[Quantity]) -> Iterable[list[int]]:
    """The places of the quantities, with those together that can use the same sums."""
    places = defaultdict(list)
    for place, quantity in enumerate(quantities):
        key = tuple(tuple(id(run.statistics) for run in runs) for runs in quantity)
        places[key].append(place)
    return places.values()


def _without_absent(tables: Tables, alike: Sequence[Quantity]) -> Tables:
    """A test set has few of a large hierarchy's classes, and most scores need only those."""
    runs = [run for quantity in alike for runs in quantity for run in runs]
    if not all(run.ignores_absent for run in runs):
        return tables
    narrowed = {}
    for key, classes in {id(run.statistics): run.statistics.classes for run in runs}.items():
        occurs = abs(tables[key]).sum(axis=0).reshape(-1, len(classes)) > 0  # by part and class
        narrowed[key] = tables[key][:, np.tile(occurs.any(axis=0), len(occurs))]
    return narrowed


def _row_keys(table: Any, classes: Sequence[Any] | None) -> np.ndarray:
    return table @ _key_factors(table.shape[1], classes)


def _key_factors(width: int, classes: Sequence[Any] | None) -> np.ndarray:
    """A row times these is its *key*, which tells unlike rows apart and is 0 for a row of zeros."""
    rng = np.random.default_rng(0)
    if not classes:
        return 1 + rng.random(width)
    # Classes are numbered as they come in the data, so only their names are the same in any order.
    by_name = np.array([zlib.crc32(ascii(str(name)).encode()) for name in classes])
    by_part = rng.random((width // len(classes), 1))
    return (2 + np.sin(by_part * by_name)).ravel()


def _batches(total: int, tables: Iterable[Any], longest: int = BATCH_ENTRIES) -> Iterator[range]:
    widest = max(max(table.shape) for table in tables)
    step = min(max(1, BATCH_ENTRIES // max(widest, 1)), longest)
    with progress(total, "resampling") as advance:
        for start in range(0, total, step):
            yield range(start, min(start + step, total))
            advance(step)


def _tidied(sums: np.ndarray) -> np.ndarray:
    """Rounding must not turn an empty denominator into a tiny one."""
    sizes = np.abs(sums)
    return np.where(sizes < 1e-13 * sizes.max(initial=0), 0, sums)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction of one family of tests."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


# --------------------------------------------------------------------------------------------------
# Confidence intervals of scores, and of the differences between systems.
#
# Conventions:
#
# - An interval holds its own score, and stays within the values that the measure can take.
# - It covers the chance in the choice of samples and, for several runs, that in training too.
# - Resampling shows only the kinds of sample that the test set has, so three right answers would
#   look certain. An interval also leaves room for a kind that so few samples could have missed.
# --------------------------------------------------------------------------------------------------


NO_VARIANCE = 1e-24  # Less than this is rounding.


class Estimate(NamedTuple):
    """A score or a difference, with what is known of its chance."""

    value: float
    span: Span
    samples: Resampled
    by_jackknife: bool
    run_scores: list[np.ndarray]  # of the one system, or of the two

    @property
    def has_runs(self) -> bool:
        return any(len(scores) > 1 for scores in self.run_scores)

    def error(self) -> tuple[float, float]:
        """The standard error over samples and runs, and Satterthwaite's degrees of freedom."""
        parts = [(self.samples.variance, max(self.samples.size - 1, 1))]
        # A single run has had its luck too, and is taken to vary as the other system's runs do.
        n_single = sum(len(scores) == 1 for scores in self.run_scores)
        for scores in self.run_scores:
            if len(scores) > 1:
                parts.append((scores.var(ddof=1) * (1 / len(scores) + n_single), len(scores) - 1))
        variances, freedoms = np.transpose(parts)
        total = variances.sum()
        if total < NO_VARIANCE:
            return 0.0, 1.0
        return float(np.sqrt(total)), float(total**2 / (variances**2 / freedoms).sum())

    def t_test(self) -> float:
        """The two-sided p of a difference."""
        error, freedom = self.error()
        if error == 0:
            return float(self.value**2 < NO_VARIANCE)
        return float(2 * scipy.special.stdtr(freedom, -abs(self.value) / error))

    def bounds(self, confidence: float, with_unseen: bool = True) -> list[float]:
        if np.isnan(self.value):
            return [np.nan, np.nan]
        ends = [self.value, *self._seen_bounds(confidence)]
        if with_unseen:
            ends += _unseen_bounds(self.value, self.span, self.samples.size, confidence)
        low, high = np.clip([min(ends), max(ends)], *self.span).tolist()
        return [min(low, self.value), max(high, self.value)]  # GMAP can pass 1, by its epsilon.

    def _seen_bounds(self, confidence: float) -> list[float]:
        """The ends that the variation in the data gives, if there is any."""
        (error, freedom), value, size = self.error(), self.value, self.samples.size
        if error == 0:
            return []
        tail = (1 + confidence) / 2
        t = float(scipy.special.stdtrit(freedom, tail))
        is_difference = len(self.run_scores) > 1
        if self.has_runs or (self.by_jackknife and is_difference):
            return [value - t * error, value + t * error]
        if self.by_jackknife:  # Wilson's interval of a proportion with this error stays in [0, 1].
            trials = max(value * (1 - value), 0) * (NormalDist().inv_cdf(tail) / (t * error)) ** 2
            return wilson_interval(value * trials, trials, confidence)
        # Plain percentiles are too close together for few samples, as z is for Student's t.
        beyond = NormalDist().cdf(-t * np.sqrt(size / freedom))
        return np.quantile(self.samples.values, [beyond, 1 - beyond]).tolist()


def estimates(quantities: Sequence[Quantity], resampling: Resampling) -> list[Estimate]:
    found = []
    for quantity, samples in zip(quantities, resampling.resampled(quantities)):
        # This does not run the tallies' checks, which have had their say on the score itself.
        run_scores = [
            np.array([run.finish(run.statistics.total(resampling.weights)) for run in runs])
            for runs in quantity
        ]
        # The span of a user's own measure goes by its values, which differ from run to run.
        lows, highs = zip(*(run.span for runs in quantity for run in runs))
        value, least, most = run_scores[-1].mean(), min(lows), max(highs)
        if len(quantity) > 1:
            value, least, most = value - run_scores[0].mean(), least - most, most - least
        by_jackknife = is_over_classes(quantity)
        found.append(Estimate(float(value), (least, most), samples, by_jackknife, run_scores))
    return found


def intervals(
    tallies: Sequence[Tally], resampling: Resampling, confidence: float = 0.95
) -> list[list[float]]:
    """Each tally's bounds."""
    quantities = [[[tally]] for tally in tallies]
    return [estimate.bounds(confidence) for estimate in estimates(quantities, resampling)]


def finite_span(span: Span, value: float) -> Span:
    """An open end is put as far from the value as that is from 0, and at least 1 away."""
    reach = max(abs(value), 1)
    least, most = span
    return value - reach if np.isinf(least) else least, value + reach if np.isinf(most) else most


def _unseen_bounds(value: float, span: Span, size: float, confidence: float) -> list[float]:
    """Where the value would be if the samples of an unseen kind all had the worst or best score.

    They can be as common as Wilson's interval allows for something that never happened.
    """
    share = wilson_interval(0, size, confidence)[1]
    return [value + share * (end - value) for end in finite_span(span, value)]


def wilson_interval(hits: float, total: float, confidence: float = 0.95) -> list[float]:
    """Wilson's score interval of a proportion; all of [0, 1] without any trials."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    spread = z * (hits * (total - hits) / total + z**2 / 4) ** 0.5 if total else z**2 / 2
    low, high = ((hits + z**2 / 2 + sign * spread) / (total + z**2) for sign in (-1, 1))
    return [low if hits else 0.0, high if hits < total else 1.0]


def class_intervals(
    per_class: Mapping[Any, Mapping[str, Any]], n_resamples: int = 1000, random_state: int = 0
) -> dict[Any, dict[str, list[float]]]:
    """95% intervals for each class: Wilson's for precision and recall, the bootstrap for F1."""

    @cache
    def f1_interval(hits: int, errors: int) -> list[float]:
        size = hits + errors
        if not size:
            return [0.0, 1.0]
        # Resampling the samples that have the class, on either side, draws hits from a binomial.
        drawn = np.random.default_rng(random_state).binomial(size, hits / size, n_resamples)
        tp = np.append(hits, drawn)
        scores = scores_of(Counts(tp, tp, np.full_like(tp, size)))["f1"]
        samples = Resampled(scores[1:], scores[1:].var(), size)
        return Estimate(float(scores[0]), (0, 1), samples, False, [scores[:1]]).bounds(0.95)

    return {
        label: {
            "precision": wilson_interval(matrix["tp"], matrix["tp"] + matrix["fp"]),
            "recall": wilson_interval(matrix["tp"], matrix["tp"] + matrix["fn"]),
            "f1": f1_interval(matrix["tp"], matrix["fp"] + matrix["fn"]),
        }
        for label, matrix in per_class.items()
    }
