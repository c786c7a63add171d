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
        keys, rows, is_new = keys[order], rows[order], first_of_runs(keys[order])
        places, distinct = np.cumsum(is_new) - 1, is_new | first_of_runs(rows)
        amounts = np.bincount(places, amounts[order] * weights[rows])
        places, rows = places[distinct], rows[distinct]
        sizes = np.bincount(places)
        early = rows[places_in_rows(offsets(sizes)) < n_examples].tolist()
        bounds = offsets(np.minimum(sizes, n_examples)).tolist()
        ranked = np.argsort(-np.round(amounts, 9), kind="stable")
        examples = [early[bounds[i] : bounds[i + 1]] for i in ranked.tolist()]
        samples = np.bincount(places, weights[rows])
        return Totals(keys[is_new][ranked], amounts[ranked], samples[ranked], examples)
