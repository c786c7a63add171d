"""A score is a function of the sums of per-sample statistics.

Weighting, batching, resampling and swapping samples then only change the sums.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, factorize
from sklearn_hier._stored import by_key

#: The least and the greatest value that a score can take.
Span = tuple[float, float]


class Dense(NamedTuple):
    """A few statistics, with a row for each sample."""

    table: np.ndarray
    classes: None = None
    over_classes: bool = False

    def total(self, weights: np.ndarray | None) -> np.ndarray:
        return self.table.sum(axis=0) if weights is None else weights @ self.table

    def by_unit(self, units: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted sums over the samples of each unit, numbered from 0."""
        return np.array([np.bincount(units, weights * column) for column in self.table.T]).T

    def dot(self, factors: np.ndarray, count: int) -> np.ndarray:
        """For each of the `count` samples, the sum of its statistics, each times its factor."""
        return self.table @ factors


class Piece(NamedTuple):
    """Entries of one of a `Streamed` statistic's parts. Those at one place add up."""

    part: int
    rows: np.ndarray
    columns: np.ndarray
    values: Any = 1.0


def _first_row(piece: Piece) -> int:
    return piece.rows[0] if len(piece.rows) else 0


def summed(
    pieces: Iterable[Piece], shape: tuple[int, int], weights: np.ndarray | None = None
) -> np.ndarray:
    """The sums over the samples, with a row for each part."""
    sums = np.zeros(shape)
    for part, rows, columns, values in pieces:
        # Unlike +=, this adds every one of the entries that share a column.
        np.add.at(sums[part], columns, values if weights is None else values * weights[rows])
    return sums


class Streamed:
    """Many statistics, most of them 0 for any one sample, made a block of samples at a time.

    They come in equally wide parts. If `classes` names the columns of a part, sums from different
    vocabularies can merge. `over_classes` says that the score is a mean over classes.
    `unweighted` is a quicker way to the plain sums, if there is one.
    """

    def __init__(
        self,
        pieces: Callable[[], Iterable[Piece]],
        shape: tuple[int, int],
        classes: Sequence[Label] | None = None,
        over_classes: bool = False,
        unweighted: Callable[[], np.ndarray] | None = None,
    ) -> None:
        self.pieces, self.shape, self.unweighted = pieces, shape, unweighted
        self.classes, self.over_classes = classes, over_classes
        self._last: tuple[Any, np.ndarray] | None = None

    def total(self, weights: np.ndarray | None) -> np.ndarray:
        # Precision, recall and F share their statistics, and ask for the same sums in turn.
        if self._last is None or self._last[0] is not weights:
            quick = self.unweighted if weights is None else None
            sums = quick() if quick else summed(self.pieces(), self.shape, weights)
            self._last = weights, sums.ravel()
        return self._last[1]

    def by_unit(self, units: np.ndarray, weights: np.ndarray) -> scipy.sparse.csr_array:
        """The weighted sums over the samples of each unit, numbered from 0."""
        shape = units.max() + 1, self.shape[0] * self.shape[1]
        kind = np.int32 if max(shape) < 2**31 else np.int64
        stack: list[scipy.sparse.csr_array] = []
        for part, rows, columns, values in self.pieces():
            places = units[rows].astype(kind), (columns + part * self.shape[1]).astype(kind)
            stack.append(scipy.sparse.csr_array((values * weights[rows], places), shape))
            # Adding only matrices of like size keeps the work near linear.
            while len(stack) > 1 and stack[-2].nnz <= 2 * stack[-1].nnz:
                stack.append(stack.pop() + stack.pop())
        while len(stack) > 1:
            stack.append(stack.pop() + stack.pop())
        return stack[0] if stack else scipy.sparse.csr_array(shape)

    def dot(self, factors: np.ndarray, count: int) -> np.ndarray:
        """For each of the `count` samples, the sum of its statistics, each times its factor."""
        by_part, sums = factors.reshape(self.shape), np.zeros(count)
        for part, rows, columns, values in self.pieces():
            np.add.at(sums, rows, values * by_part[part].take(columns))
        return sums

    def minus(self, other: Streamed) -> Streamed:
        """The two take turns, so that what they share cancels before it fills the memory."""

        def pieces() -> Iterator[Piece]:
            taken = (piece._replace(values=-piece.values) for piece in other.pieces())
            return heapq.merge(self.pieces(), taken, key=_first_row)

        return Streamed(pieces, self.shape)


class Tally(NamedTuple):
    """`finish` maps sums, along their last axis, to the score.

    `check` sees the sums of the real samples, never resampled ones, and may warn or refuse. Both
    must pickle. `shortcut` is a quicker way from sample weights to the score, or to None.
    `ignores_absent` says that `finish` gives the same without the named classes whose sums are 0.
    Intervals stay within `span`, and a requirement that all of it meets is refused.
    """

    statistics: Any  # Dense, Streamed, or what has their methods
    finish: Callable[[np.ndarray], Any]
    check: Callable[[np.ndarray], None] | None = None
    shortcut: Callable[[np.ndarray | None], float | None] | None = None
    ignores_absent: bool = False
    span: Span = (0.0, 1.0)

    def sums(self, weights: np.ndarray | None = None) -> Sums:
        totals = self.statistics.total(weights)
        return Sums(totals, self.statistics.classes, self.finish, self.check)

    def value(self, weights: np.ndarray | None = None) -> Any:
        quick = self.shortcut(weights) if self.shortcut else None
        return self.sums(weights).value() if quick is None else quick

    def mapped(self, function: Callable[[Any], Any]) -> Tally:
        """The tally of a function of this one's score."""
        shortcut = self.shortcut and partial(_composed, function, self.shortcut)
        finish, (least, most) = partial(_composed, function, self.finish), self.span
        span = (negated(most), negated(least)) if function is negated else self.span
        return self._replace(finish=finish, shortcut=shortcut, span=span)

    def within(self, least: float, most: float = np.inf) -> Tally:
        """The same tally, of a score that does not run from 0 to 1."""
        return self._replace(span=(least, most))


class Deferred:
    """Stands in for a tally of unnamed statistics, which is made only if its sums are needed."""

    classes, over_classes = None, False

    def __init__(self, make: Callable[[], Tally]) -> None:
        self.made = cache(make)

    def total(self, weights: np.ndarray | None) -> np.ndarray:
        return self.made().statistics.total(weights)

    def by_unit(self, units: np.ndarray, weights: np.ndarray) -> Any:
        return self.made().statistics.by_unit(units, weights)

    def dot(self, factors: np.ndarray, count: int) -> np.ndarray:
        return self.made().statistics.dot(factors, count)

    def tally(self) -> Tally:
        """It does not pickle."""
        return Tally(self, self._finish, self._check)

    def _finish(self, sums: np.ndarray) -> Any:
        return self.made().finish(sums)

    def _check(self, sums: np.ndarray) -> None:
        check = self.made().check
        if check is not None:
            check(sums)


class Sums(NamedTuple):
    """A tally's statistics, added up. They pickle, and merge with those of other samples."""

    values: np.ndarray
    classes: Sequence[Label] | None
    finish: Callable[[np.ndarray], Any]
    check: Callable[[np.ndarray], None] | None

    def value(self) -> Any:
        if self.check is not None:
            self.check(self.values)
        result = self.finish(self.values)
        return float(result) if getattr(result, "ndim", None) == 0 else result

    def merged(self, other: Sums) -> Sums:
        if self.classes is None or other.classes is None or self.classes == other.classes:
            return self._replace(values=self.values + other.values)
        # Each batch numbers the classes in its own way, so their sums are lined up by name.
        classes, places = factorize([*self.classes, *other.classes])
        parts = (len(self.values) + len(other.values)) // len(places)
        values = np.zeros((parts, len(classes)))
        values[:, places[: len(self.classes)]] += self.values.reshape(parts, -1)
        values[:, places[len(self.classes) :]] += other.values.reshape(parts, -1)
        return self._replace(values=values.ravel(), classes=classes)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.values, self.classes, by_key(self.finish), by_key(self.check))


def map_results(function: Callable[[Any], Any], result: Any) -> Any:
    """A formula's result, with each of its tallies and per-sample arrays changed."""
    if isinstance(result, Tally | np.ndarray):
        return function(result)
    if isinstance(result, dict):
        return {name: map_results(function, part) for name, part in result.items()}
    parts = [map_results(function, part) for part in result]
    is_named_tuple = hasattr(result, "_make")
    return result._make(parts) if is_named_tuple else tuple(parts)


def _composed(outer: Callable[[Any], Any], inner: Callable[[Any], Any], sums: np.ndarray) -> Any:
    result = inner(sums)
    return None if result is None else outer(result)


def negated(score: Any) -> Any:
    return 0.0 - score  # never -0.0


def divide(top: Any, bottom: Any, fill: float) -> np.ndarray:
    """``top / bottom``, with `fill` where `bottom` is 0."""
    return np.divide(top, bottom, out=np.full(np.shape(top), float(fill)), where=bottom != 0)


def dense(*columns: Any) -> Dense:
    # Column-major, so that each column is summed pairwise and not one row at a time.
    return Dense(np.array(columns, dtype=float).T)


def _ratio(fill: float, sums: np.ndarray) -> np.ndarray:
    return divide(sums[..., 0], sums[..., 1], fill)


def ratio_tally(top: Any, bottom: Any, fill: float = np.nan, if_none: str = "") -> Tally:
    """The sum of `top` over the sum of `bottom`, which with a message must not be 0."""
    check = partial(refuse_if_zero, if_none, 1) if if_none else None
    return Tally(dense(top, bottom), partial(_ratio, fill), check)


def sum_tally(values: np.ndarray) -> Tally:
    return Tally(dense(values), itemgetter((..., 0))).within(0)


def beside(first: Tally, second: Tally) -> Tally:
    """The tally of the pair of two results, whose statistics are streamed in one shape."""
    left, right = first.statistics, second.statistics
    assert isinstance(left, Streamed) and isinstance(right, Streamed)
    n_parts, width = left.shape

    def pieces() -> Iterator[Piece]:
        yield from left.pieces()
        yield from (piece._replace(part=piece.part + n_parts) for piece in right.pieces())

    def unweighted() -> np.ndarray:
        return np.append(left.total(None), right.total(None))

    statistics = Streamed(pieces, (2 * n_parts, width), unweighted=unweighted)
    return Tally(statistics, partial(_pair, first.finish, second.finish), first.check)


def _pair(first: Callable[..., Any], second: Callable[..., Any], sums: np.ndarray) -> Any:
    left, right = np.split(sums, 2, axis=-1)
    return first(left), second(right)


def refuse_if_zero(message: str, places: Any, sums: np.ndarray) -> None:
    if not sums[places].any():
        raise ValueError(message)


def mean_tally(values: np.ndarray, if_none: str = "No sample can be scored.") -> Tally:
    """The mean of the values that are not NaN, of which there must be some."""
    counted = ~np.isnan(values)
    return ratio_tally(np.where(counted, values, 0), counted, if_none=if_none)
