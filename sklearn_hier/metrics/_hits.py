"""Where true labels stand in a ranking. A tie counts as the mean over all its orders."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._targets import Rankings, ScoredColumns, ScoreTable
from sklearn_hier._utils.arrays import (
    count_reaching,
    offsets,
    places_in_rows,
    row_blocks,
    row_numbers,
    sorted_rows,
    stored_at,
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
    true_gains: np.ndarray | None = None  # falling within each sample; None, if all are 1

    @classmethod
    def of_lists(cls, data: Rankings) -> Hits:
        ones, indptr = np.ones(len(data.ranks)), offsets(data.n_relevant)
        return cls(data.queries, data.ranks - 1, ones, ones, indptr)

    @classmethod
    def of_grades(cls, data: Rankings) -> Hits:
        queries, ranks, gains, indptr, true_gains = data.grades()
        ones = np.ones(len(ranks))
        return cls(queries, ranks - 1, ones, gains, indptr, _falling(true_gains, indptr))

    @property
    def n_true(self) -> np.ndarray:
        return np.diff(self.indptr)

    def gained(self, k: Any, discount: Discount = np.ones_like) -> np.ndarray:
        """Each sample's gain in the first `k` places; or, given an array, in its own number."""
        if k is None:
            cut: Any = np.inf
        elif np.ndim(k):
            cut = k[self.rows]
        else:
            cut = k
        within = np.flatnonzero(self.above < cut)
        above, tied = self.above[within], self.tied[within]
        # Each label gets an equal share of the places that its tie takes up within the cut.
        end_of_tie = np.minimum(above + tied, cut[within] if np.ndim(cut) else cut).astype(int)
        weight_up_to = _weight_up_to(end_of_tie.max(initial=0), discount)
        shares = (weight_up_to[end_of_tie] - weight_up_to[above]) / tied
        return np.bincount(self.rows[within], self.gains[within] * shares, len(self.indptr) - 1)

    def ideal(self, k: int | None, discount: Discount = np.ones_like) -> np.ndarray:
        """The most that each sample could gain."""
        n_true = self.n_true
        n_places = n_true if k is None else np.minimum(n_true, k)
        if self.true_gains is None:
            return _weight_up_to(n_places.max(initial=0), discount)[n_places]
        bounds = offsets(n_places)
        rows, places = row_numbers(bounds), places_in_rows(bounds)
        weights = discount(np.arange(1.0, n_places.max(initial=0) + 1))[places]
        return np.bincount(rows, self.true_gains[self.indptr[rows] + places] * weights, len(n_true))

    def ndcg(self, k: int | None) -> np.ndarray:
        return divide(self.gained(k, logarithmic), self.ideal(k, logarithmic), 0)

    def r_precision(self) -> np.ndarray:
        return divide(self.gained(self.n_true), self.n_true, 0)


def _weight_up_to(last: int, discount: Discount) -> np.ndarray:
    """The weight of the first 0, 1, 2, ... places together."""
    return np.append(0, np.cumsum(discount(np.arange(1.0, last + 1))))


def _falling(gains: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    return -sorted_rows(-gains, indptr)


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
        ranked = np.flatnonzero(self.tied > 0)
        return Hits(
            rows=row_numbers(indptr)[ranked],
            above=self.above[ranked],
            tied=self.tied[ranked],
            gains=np.ones(len(ranked)) if gains is None else gains[ranked],
            indptr=indptr,
            true_gains=None if gains is None else _falling(gains, indptr),
        )


def scores_at(
    table: ScoreTable, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores in some cells, and which are listed. The others, as in column -1, have -inf."""
    matrix, is_listed = table.matrix, columns >= 0
    if table.is_dense:
        values = np.full(len(rows), -np.inf, matrix.dtype)
        values[is_listed] = matrix[rows[is_listed], columns[is_listed]]
    else:
        values, is_listed = stored_at(matrix, rows, columns)
    if table.unanswered is not None:
        is_listed &= ~table.unanswered[rows]
    return values, is_listed


def standing(data: ScoredColumns) -> Standing:
    """Rank each sample's true labels among its scores, a block of rows at a time."""
    table, indptr = data.table, data.true.indptr
    rows = row_numbers(indptr)
    scores, is_listed = scores_at(table, rows, data.true_columns())
    above, tied = np.zeros((2, len(rows)), dtype=np.int64)
    n_stored = table.n_stored
    for block in row_blocks(1 + np.diff(indptr) + n_stored // 4):
        bounds = offsets(n_stored[block])
        ordered = sorted_rows(stored_in(table.matrix, block), bounds)
        first = indptr[block.start]
        found = first + np.flatnonzero(is_listed[first : indptr[block.stop]])
        own_rows, own_scores = rows[found] - block.start, scores[found]
        above[found] = count_reaching(ordered, bounds, own_rows, own_scores, np.greater)
        tied[found] = 1
        # Its own score stands just below those that are above it. Most are not that of the next.
        next_below = bounds[own_rows + 1] - above[found] - 2
        has_tie = ordered[np.maximum(next_below, 0)] == own_scores
        level = count_reaching(
            ordered, bounds, own_rows[has_tie], own_scores[has_tie], np.greater_equal
        )
        tied[found[has_tie]] = level - above[found[has_tie]]
    return Standing(data, scores, above, tied)


def stored_in(matrix: Any, block: slice) -> np.ndarray:
    """The scores of some rows of an array or a CSR matrix, one row after another."""
    if isinstance(matrix, np.ndarray):
        return matrix[block].ravel()
    return matrix.data[matrix.indptr[block.start] : matrix.indptr[block.stop]]


STANDING = RANKED_LABELS.then(standing)
