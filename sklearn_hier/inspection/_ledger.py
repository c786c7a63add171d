"""Adds up errors by some key, and remembers the first samples behind each."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from sklearn_hier._arrays import first_of_runs


class Ledger:
    """Totals and example rows by integer key. Add rows in rising order."""

    def __init__(self, n_examples: int) -> None:
        self.n_examples = n_examples
        self.totals: dict[int, float] = defaultdict(float)
        self.examples: dict[int, list[int]] = defaultdict(list)

    def add(self, keys: np.ndarray, rows: np.ndarray, amounts: np.ndarray) -> None:
        order = np.lexsort((rows, keys))
        order = order[amounts[order] > 0]
        keys, rows = keys[order], rows[order]
        starts = np.flatnonzero(first_of_runs(keys))
        for key, amount in zip(
            keys[starts].tolist(), np.add.reduceat(amounts[order], starts).tolist()
        ):
            self.totals[key] += amount
        distinct = first_of_runs(keys) | first_of_runs(rows)
        keys, rows = keys[distinct], rows[distinct]
        early = np.arange(len(keys)) - np.searchsorted(keys, keys) < self.n_examples
        for key, row in zip(keys[early].tolist(), rows[early].tolist()):
            examples = self.examples[key]
            if len(examples) < self.n_examples and row not in examples:
                examples.append(row)

    def ranked(self) -> list[int]:
        """The keys, by falling total."""
        return sorted(self.totals, key=lambda key: (-round(self.totals[key], 9), key))
