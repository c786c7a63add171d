"""Resamples per-sample statistics. Nothing here walks a hierarchy again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._progress import progress
from sklearn_hier.metrics._reduce import Counts, Tally, scores_of

_BATCH_ENTRIES = 1_000_000


class _Stack:
    """Several tallies side by side, so that one product sums them all."""

    def __init__(self, tallies: Sequence[Tally], weights: np.ndarray | None) -> None:
        parts = [tally.columns for tally in tallies]
        if any(map(sparse.issparse, parts)):
            self.columns = sparse.hstack(list(map(sparse.csr_array, parts)), "csr")
        else:
            self.columns = np.hstack(parts)
        if weights is not None:
            self.columns = sparse.diags_array(weights) @ self.columns
        self.tallies, self.cuts = tallies, np.cumsum([part.shape[1] for part in parts])[:-1]

    def finish(self, sums: np.ndarray) -> np.ndarray:
        """Scores along the last axis, one for each tally."""
        pieces = np.split(sums, self.cuts, axis=-1)
        return np.stack([t.finish(piece) for t, piece in zip(self.tallies, pieces)], axis=-1)

    def batches(self, total: int) -> Iterator[range]:
        step = max(1, _BATCH_ENTRIES // max(self.columns.shape))
        with progress(total, "resampling") as advance:
            for start in range(0, total, step):
                yield range(start, min(start + step, total))
                advance(step)


def _bounds(draws: np.ndarray, confidence: float) -> np.ndarray:
    defined = draws[~np.isnan(draws)]
    tail = (1 - confidence) / 2
    return np.quantile(defined, [tail, 1 - tail]) if len(defined) else np.full(2, np.nan)


def bootstrap_intervals(
    tallies: Sequence[Tally],
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    weights: np.ndarray | None = None,
) -> list[list[float]]:
    """The percentile interval of each tally, all from the same resamples of the samples."""
    stack, rng = _Stack(tallies, weights), np.random.default_rng(random_state)
    count, draws = stack.columns.shape[0], []
    for batch in stack.batches(n_resamples):
        times = np.empty((len(batch), count))
        for own in times:
            own[:] = np.bincount(rng.integers(count, size=count), minlength=count)
        draws.append(stack.finish(times @ stack.columns))
    return [_bounds(own, confidence).tolist() for own in np.concatenate(draws).T]


def permutation_p_values(
    first: Sequence[Tally],
    second: Sequence[Tally],
    n_resamples: int,
    random_state: Any,
    weights: np.ndarray | None,
) -> np.ndarray:
    """Two-sided p-values, from swapping the two systems' results on each sample at random.

    Only samples on which they differ matter. If those are few, every swap is tried.
    """
    a, b = _Stack(first, weights), _Stack(second, weights)
    sums_a, sums_b = a.columns.sum(axis=0), b.columns.sum(axis=0)
    change = b.columns - a.columns
    change = change[np.flatnonzero(abs(change).sum(axis=1))]
    count = change.shape[0]
    observed = np.abs(a.finish(sums_a) - b.finish(sums_b))
    exact = count < 62 and 2**count <= n_resamples
    total, rng = 2**count if exact else n_resamples, np.random.default_rng(random_state)
    extreme = np.zeros(len(first))
    for batch in a.batches(total):
        if exact:
            swaps = np.array(batch)[:, None] >> np.arange(count) & 1
        else:
            swaps = rng.integers(2, size=(len(batch), count), dtype=bool)
        moved = swaps.astype(float) @ change
        gaps = np.abs(a.finish(_tidied(sums_a + moved)) - b.finish(_tidied(sums_b - moved)))
        extreme += (~(gaps < observed * (1 - 1e-9) - 1e-12)).sum(axis=0)
    p_values = extreme / total if exact else (extreme + 1) / (total + 1)
    return np.where(np.isnan(observed), np.nan, p_values)


def _tidied(sums: np.ndarray) -> np.ndarray:
    """Rounding must not turn an empty denominator into a tiny one."""
    return np.where(np.abs(sums) < 1e-13 * np.abs(sums).max(), 0, sums)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down correction of one family of tests."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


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
    def f1_interval(*cells: int) -> list[float]:
        # Resampling the samples draws the cells of one matrix from a multinomial.
        rng, count = np.random.default_rng(random_state), sum(cells)
        tp, wrong, _ = rng.multinomial(count, np.divide(cells, count), n_resamples).T
        return _bounds(scores_of(Counts(tp, tp, tp + wrong), np.nan)["f1"], 0.95).tolist()

    return {
        label: {
            "precision": wilson_interval(own["tp"], own["tp"] + own["fp"]),
            "recall": wilson_interval(own["tp"], own["tp"] + own["fn"]),
            "f1": f1_interval(own["tp"], own["fp"] + own["fn"], own["tn"]),
        }
        for label, own in per_class.items()
    }
