"""Where true labels stand in a ranking. A tie counts as the mean over all its orders."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._targets import Rankings, ScoredColumns, ScoreTable
from sklearn_hier._utils.arrays import (
    count_reaching,
    entry_keys,
    offsets,
    places_among,
    places_in_rows,
    row_blocks,
    row_lengths,
    row_numbers,
    sorted_rows,
)
from sklearn_hier.evaluation import RANKED_LABELS
from sklearn_hier.evaluation.tally import divide

Discount = Callable[[np.ndarray], np.ndarray]  # the weight of each place, counted from 1


class Hits(NamedTuple):
    """The first four fields have an entry for each true label that is ranked."""

    rows: np.ndarray
    above: np.ndarray  # the labels that are ahead of it
    tied: np.ndarray  # those that are level with it, itself among them
    gains: np.ndarray
    indptr: np.ndarray  # of `true_gains`, which also has the labels that are not ranked
    true_gains: np.ndarray

    @classmethod
    def of_lists(cls, data: Rankings) -> Hits:
        ones, indptr = np.ones(len(data.ranks)), offsets(data.n_relevant)
        return cls(data.queries, data.ranks - 1, ones, ones, indptr, np.ones(indptr[-1]))

    @classmethod
    def of_grades(cls, data: Rankings) -> Hits:
        queries, ranks, *gains = data.grades()
        return cls(queries, ranks - 1, np.ones(len(ranks)), *gains)

    @property
    def n_true(self) -> np.ndarray:
        return np.diff(self.indptr)

    def gained(self, k: Any, discount: Discount = np.ones_like) -> np.ndarray:
        """Each sample's gain in the first `k` places; or, given an array, in its own number."""
        cut = np.inf if k is None else k[self.rows] if np.ndim(k) else k
        first, last = (np.minimum(x, cut).astype(int) for x in (self.above, self.above + self.tied))
        upto = np.append(0, np.cumsum(discount(np.arange(1.0, last.max(initial=0) + 1))))
        shares = (upto[last] - upto[first]) / self.tied
        return np.bincount(self.rows, self.gains * shares, len(self.indptr) - 1)

    def ideal(self, k: int | None, discount: Discount = np.ones_like) -> np.ndarray:
        """The most that each sample could gain."""
        places = places_in_rows(self.indptr) + 1.0
        gains = -sorted_rows(-self.true_gains, self.indptr) * (places <= (k or np.inf))
        return np.bincount(row_numbers(self.indptr), gains * discount(places), len(self.indptr) - 1)

    def ndcg(self, k: int | None) -> np.ndarray:
        return divide(self.gained(k, _logarithmic), self.ideal(k, _logarithmic), 0)

    def r_precision(self) -> np.ndarray:
        return divide(self.gained(self.n_true), self.n_true, 0)


def _logarithmic(places: np.ndarray) -> np.ndarray:
    return 1 / np.log2(places + 1)


class Standing(NamedTuple):
    """For each entry of the truth. One that its row does not list has no tie."""

    data: ScoredColumns
    scores: np.ndarray
    above: np.ndarray
    tied: np.ndarray

    def hits(self, gains: np.ndarray | None = None) -> Hits:
        indptr = self.data.true.indptr
        gains = np.ones(len(self.tied)) if gains is None else gains
        kept = self.tied > 0
        ranked = (x[kept] for x in (row_numbers(indptr), self.above, self.tied, gains))
        return Hits._make([*ranked, indptr, gains])


def scores_at(
    table: ScoreTable, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores in some cells, and which are listed. The others, as in column -1, have -inf."""
    matrix, is_listed = table.matrix, columns >= 0
    values = np.full(len(rows), -np.inf, matrix.dtype)
    if table.is_dense:
        values[is_listed] = matrix[rows[is_listed], columns[is_listed]]
    else:
        places = places_among(entry_keys(matrix), rows * matrix.shape[1] + columns)
        is_listed &= places >= 0
        values[is_listed] = matrix.data[places[is_listed]]
    if table.unanswered is not None:
        is_listed &= ~table.unanswered[rows]
    return values, is_listed


def standing(data: ScoredColumns) -> Standing:
    """Rank each sample's true labels among its scores, a block of rows at a time."""
    table, indptr = data.table, data.true.indptr
    rows, is_dense = row_numbers(indptr), table.is_dense
    values, is_listed = scores_at(table, rows, data.true_columns())
    counts = np.zeros((2, len(rows)), dtype=np.int64)
    stored = np.full(*table.matrix.shape) if is_dense else row_lengths(table.matrix)
    for block in row_blocks(1 + np.diff(indptr) + stored // 4):
        part, span = table.matrix[block], slice(indptr[block.start], indptr[block.stop])
        bounds = offsets(stored[block])
        ordered = np.sort(part, axis=1).ravel() if is_dense else sorted_rows(part.data, bounds)
        for count, test in zip(counts, (np.greater, np.greater_equal)):
            within = rows[span] - block.start
            count[span] = count_reaching(ordered, bounds, within, values[span], test)
    return Standing(data, values, counts[0], (counts[1] - counts[0]) * is_listed)


STANDING = RANKED_LABELS.then(standing)
