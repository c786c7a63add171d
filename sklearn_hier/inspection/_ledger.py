"""Adds up errors by some key, and remembers the first samples behind each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sklearn_hier._utils.arrays import first_of_runs, offsets, places_in_rows, stable_order


class Totals(NamedTuple):
    """An entry for each key, by falling total."""

    keys: np.ndarray
    amounts: np.ndarray
    samples: np.ndarray  # the weight of those behind it
    examples: list[list[int]]


class Ledger:
    """Add rows in rising order."""

    def __init__(self) -> None:
        self._parts = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))]

    def add(self, keys: np.ndarray, rows: np.ndarray, amounts: np.ndarray) -> None:
        self._parts.append((keys, rows, amounts))

    def totals(self, weights: np.ndarray, n_examples: int) -> Totals:
        """Each amount is multiplied by its sample's weight."""
        keys, rows, amounts = map(np.concatenate, zip(*self._parts))
        order = stable_order(keys)
        keys, rows, amounts = keys[order], rows[order], amounts[order]
        starts_key = first_of_runs(keys)
        key_numbers = np.cumsum(starts_key) - 1
        totals = np.bincount(key_numbers, amounts * weights[rows])
        ranked = np.argsort(-np.round(totals, 9), kind="stable")

        # From here on, a sample counts once for each of its keys.
        is_distinct = starts_key | first_of_runs(rows)
        key_numbers, rows = key_numbers[is_distinct], rows[is_distinct]
        samples = np.bincount(key_numbers, weights[rows])
        n_rows = np.bincount(key_numbers)
        first_rows = rows[places_in_rows(offsets(n_rows)) < n_examples].tolist()
        bounds = offsets(np.minimum(n_rows, n_examples)).tolist()
        examples = [first_rows[bounds[key] : bounds[key + 1]] for key in ranked.tolist()]
        return Totals(keys[starts_key][ranked], totals[ranked], samples[ranked], examples)
