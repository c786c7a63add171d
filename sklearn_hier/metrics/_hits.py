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
        if k is None:
            cut = np.inf
        elif np.ndim(k):
            cut = k[self.rows]
        else:
            cut = k
        # Each label gets an equal share of the places that its tie takes up within the cut.
        before_tie = np.minimum(self.above, cut).astype(int)
        end_of_tie = np.minimum(self.above + self.tied, cut).astype(int)
        places = np.arange(1.0, end_of_tie.max(initial=0) + 1)
        weight_up_to = np.append(0, np.cumsum(discount(places)))
        shares = (weight_up_to[end_of_tie] - weight_up_to[before_tie]) / self.tied
        return np.bincount(self.rows, self.gains * shares, len(self.indptr) - 1)

    def ideal(self, k: int | None, discount: Discount = np.ones_like) -> np.ndarray:
        """The most that each sample could gain."""
        places = places_in_rows(self.indptr) + 1.0
        gains = -sorted_rows(-self.true_gains, self.indptr)  # falling within each sample
        if k is not None:
            gains[places > k] = 0
        return np.bincount(row_numbers(self.indptr), gains * discount(places), len(self.indptr) - 1)

    def ndcg(self, k: int | None) -> np.ndarray:
        return divide(self.gained(k, logarithmic), self.ideal(k, logarithmic), 0)

    def r_precision(self) -> np.ndarray:
        return divide(self.gained(self.n_true), self.n_true, 0)


def logarithmic(places: np.ndarray) -> np.ndarray:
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
        is_ranked = self.tied > 0
        return Hits(
            rows=row_numbers(indptr)[is_ranked],
            above=self.above[is_ranked],
            tied=self.tied[is_ranked],
            gains=gains[is_ranked],
            indptr=indptr,
            true_gains=gains,
        )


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
    rows = row_numbers(indptr)
    scores, is_listed = scores_at(table, rows, data.true_columns())
    above, at_least = np.zeros((2, len(rows)), dtype=np.int64)
    n_stored = table.n_stored
    for block in row_blocks(1 + np.diff(indptr) + n_stored // 4):
        part, bounds = table.matrix[block], offsets(n_stored[block])
        if table.is_dense:
            ordered = np.sort(part, axis=1).ravel()
        else:
            ordered = sorted_rows(part.data, bounds)
        span = slice(indptr[block.start], indptr[block.stop])
        part_rows = rows[span] - block.start
        above[span] = count_reaching(ordered, bounds, part_rows, scores[span], np.greater)
        at_least[span] = count_reaching(ordered, bounds, part_rows, scores[span], np.greater_equal)
    return Standing(data, scores, above, np.where(is_listed, at_least - above, 0))


STANDING = RANKED_LABELS.then(standing)
