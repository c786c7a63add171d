"""From counts to scores: the one place where measures are averaged."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import row_lengths
from sklearn_hier._labels import check_choice
from sklearn_hier._targets import check_weights

PARTS = ("precision", "recall", "f1")
SAMPLE_AVERAGES = ("micro", "samples")
AVERAGES = (*SAMPLE_AVERAGES, "macro", "weighted", None)

#: True and predicted node sets, a block of rows at a time.
Blocks = Iterable[tuple[sparse.csr_array, sparse.csr_array]]


class Counts(NamedTuple):
    """The sizes of the true set, the predicted set and their overlap, for each sample."""

    overlap: np.ndarray
    n_true: np.ndarray
    n_pred: np.ndarray


@dataclass(frozen=True)
class Tally:
    """A score as a function of the column sums of per-sample statistics.

    Weighting, resampling and swapping samples then only change the sums. `finish` maps sums,
    along their last axis, to the score.
    """

    columns: Any
    finish: Callable[[np.ndarray], np.ndarray]
    keys: Sequence[Any] = ()  # if the columns are three for each class: those classes

    def value(self, sample_weight: Any = None) -> float:
        weights = check_weights(sample_weight, self.columns.shape[0])
        sums = self.columns.sum(axis=0) if weights is None else weights @ self.columns
        return float(self.finish(np.asarray(sums)))

    def over(self, keys: Sequence[Any]) -> Tally:
        """The same tally, with columns for these classes, which include its own."""
        place = dict(zip(keys, range(len(keys))))
        moved = np.array([place[key] for key in self.keys]) + len(keys) * np.arange(3)[:, None]
        arrays = self.columns.data, moved.ravel()[self.columns.indices], self.columns.indptr
        shape = self.columns.shape[0], 3 * len(keys)
        return Tally(sparse.csr_array(arrays, shape=shape), self.finish, keys)

    def negated(self) -> Tally:
        return Tally(self.columns, lambda sums: 0.0 - self.finish(sums))


def divide(top: Any, bottom: Any, fill: float) -> np.ndarray:
    """``top / bottom``, with `fill` where `bottom` is 0."""
    return np.divide(top, bottom, out=np.full(np.shape(top), float(fill)), where=bottom != 0)


def ratio_tally(top: Any, bottom: Any, fill: float = np.nan) -> Tally:
    """The sum of `top` over the sum of `bottom`."""
    # Column-major, so that each column is summed pairwise and not one row at a time.
    columns = np.array([top, bottom], dtype=float).T
    return Tally(columns, lambda sums: divide(sums[..., 0], sums[..., 1], fill))


def mean_tally(values: np.ndarray) -> Tally:
    """The mean of the values that are not NaN."""
    counted = ~np.isnan(values)
    return ratio_tally(np.where(counted, values, 0), counted)


def fraction(counts: Counts, part: str, beta: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """The numerator and denominator of precision, recall or F."""
    if part == "precision" or (part == "f1" and beta == 0):
        return counts.overlap, counts.n_pred
    if part == "recall" or beta == np.inf:
        return counts.overlap, counts.n_true
    return (1 + beta**2) * counts.overlap, beta**2 * counts.n_true + counts.n_pred


def scores_of(counts: Counts, fill: float = 0.0) -> dict[str, np.ndarray]:
    """Precision, recall and F1 of each entry of `counts`."""
    return {part: divide(*fraction(counts, part), fill) for part in PARTS}


def sample_counts(blocks: Blocks) -> Counts:
    """Count the nodes of each sample."""
    parts = [[row_lengths(m) for m in (true.multiply(pred), true, pred)] for true, pred in blocks]
    return Counts(*map(np.concatenate, zip(*parts)))


def node_counts(blocks: Blocks, weights: np.ndarray | None = None) -> Counts:
    """Count, or add up the weights of, the samples of each node."""
    totals: Any = 0
    start = 0
    for true, pred in blocks:
        rows, width = true.shape
        sums = []
        for matrix in (true.multiply(pred), true, pred):
            own = None if weights is None else weights[start : start + rows]
            each = None if own is None else np.repeat(own, row_lengths(matrix))
            sums.append(np.bincount(matrix.indices, each, minlength=width))
        totals, start = totals + np.array(sums), start + rows
    return Counts(*totals)


def class_columns(blocks: Blocks) -> sparse.csr_array:
    """For each sample, side by side: its right, its true and its predicted nodes."""
    rows = [sparse.hstack([true.multiply(pred), true, pred], "csr") for true, pred in blocks]
    return sparse.vstack(rows, "csr").astype(float)


def check_beta(beta: Any) -> None:
    if not isinstance(beta, numbers.Real) or not float(beta) >= 0:
        raise ValueError(f"beta must be a number, 0 or more; got {beta!r}.")


def zero_fill(zero_division: Any) -> float:
    """The score of an empty denominator."""
    if isinstance(zero_division, float) and np.isnan(zero_division):
        return np.nan
    if not isinstance(zero_division, str | numbers.Real) or zero_division not in ("warn", 0, 1):
        raise ValueError(f'zero_division must be "warn", 0, 1 or np.nan; got {zero_division!r}.')
    return 0.0 if zero_division == "warn" else float(zero_division)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Reducer:
    """Averages precision, recall and F, under settings that are checked when it is made."""

    average: str | None
    beta: float = 1.0
    zero_division: Any = "warn"
    averages: tuple[str | None, ...] = AVERAGES

    def __post_init__(self) -> None:
        check_choice("average", self.average, self.averages)
        check_beta(self.beta)
        zero_fill(self.zero_division)

    def of_counts(
        self, counts: Counts, parts: Iterable[str], sample_weight: Any
    ) -> tuple[Any, ...]:
        """The micro or samples average of per-sample counts."""
        return tuple(self._tally(counts, part).value(sample_weight) for part in parts)

    def of_sets(
        self,
        blocks: Blocks,
        parts: Iterable[str],
        weights: np.ndarray | None,
        order: Callable[[np.ndarray], np.ndarray] | None,
    ) -> tuple[Any, ...]:
        """Any average of node sets.

        Averages over nodes take those that occur, arranged by `order`; or, if that is None,
        every column as it stands.
        """
        if self.average in SAMPLE_AVERAGES:
            return self.of_counts(sample_counts(blocks), parts, weights)
        counts = node_counts(blocks, weights)
        if order is not None:
            nodes = order(np.flatnonzero(counts.n_true + counts.n_pred))
            counts = Counts(*(values[nodes] for values in counts))
        for part in parts:
            self._warn_if(not fraction(counts, part, self.beta)[1].all(), part, "some classes")
        results = [self._over_nodes(counts, part, every_node=True) for part in parts]
        return tuple(results if self.average is None else map(float, results))

    def count_tallies(self, family: str, counts: Counts) -> dict[str, Tally]:
        """A family's three micro or samples averages, by scorer name."""
        return {f"{family}_{part}": self._tally(counts, part) for part in PARTS}

    def set_tallies(
        self, family: str, blocks: Blocks, keys: Sequence[Any], every_node: bool
    ) -> dict[str, Tally]:
        """A family's three averages of node sets, by scorer name. `keys` name the columns."""
        if self.average in SAMPLE_AVERAGES:
            return self.count_tallies(family, sample_counts(blocks))
        columns = class_columns(blocks)

        def finish(part: str, sums: np.ndarray) -> np.ndarray:
            return self._over_nodes(Counts(*np.split(sums, 3, axis=-1)), part, every_node)

        return {f"{family}_{part}": Tally(columns, partial(finish, part), keys) for part in PARTS}

    def _tally(self, counts: Counts, part: str) -> Tally:
        top, bottom = fraction(counts, part, self.beta)
        fill = zero_fill(self.zero_division)
        if self.average == "micro":
            self._warn_if(not bottom.any(), part, "the samples")
            return ratio_tally(top, bottom, fill)
        self._warn_if(not bottom.all(), part, "some samples")
        return mean_tally(divide(top, bottom, fill))

    def _over_nodes(self, counts: Counts, part: str, every_node: bool) -> np.ndarray:
        fill = zero_fill(self.zero_division)
        scores = divide(*fraction(counts, part, self.beta), fill)
        if self.average is None:
            return scores
        shares = ~np.isnan(scores) & (every_node | (counts.n_true + counts.n_pred > 0))
        if self.average == "weighted":
            support = counts.n_true * shares
            shares = np.where(support.any(axis=-1, keepdims=True), support, shares)
        return divide((np.nan_to_num(scores) * shares).sum(axis=-1), shares.sum(axis=-1), fill)

    def _warn_if(self, undefined: bool, part: str, where: str) -> None:
        if undefined and self.zero_division == "warn":
            from sklearn.exceptions import UndefinedMetricWarning

            name, lack = {
                "precision": ("Precision", "no prediction"),
                "recall": ("Recall", "no true label"),
                "f1": ("F", "no true label and no prediction"),
            }[part]
            warnings.warn(
                f"{name} is undefined, and set to 0, for {where} with {lack}. "
                "Choose the value with zero_division.",
                UndefinedMetricWarning,
                stacklevel=2,
            )
