"""Every accepted form of scores, as a matrix with a row for each sample."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, filterfalse
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier import _limits
from sklearn_hier._arrays import (
    Entries,
    as_dense,
    first_of_runs,
    matrix_blocks,
    offsets,
    rounded_up,
    row_numbers,
    row_offsets,
    stable_order,
)
from sklearn_hier._labels import Label, LabelRows, factorize, plain


class ScoreTable(NamedTuple):
    matrix: Any  # a float array or CSR matrix without NaN, not to be changed
    names: Any = None  # the label of each column; a range where they have only positions
    listed: bool = False  # it is sparse, and what is absent ranks below all that is stored
    unanswered: np.ndarray | None = None  # marks the samples that have no ranking at all

    @property
    def size(self) -> int:
        return self.matrix.shape[0]

    def filled(self) -> Any:
        """The matrix, such that an absent score of 0 is right."""
        matrix = self.matrix
        if not self.listed or matrix.data.min(initial=0) >= 0:
            return matrix
        mend = "Make the scores positive, with a sigmoid or an exponential, to keep them sparse."
        _limits.check(np.prod(matrix.shape), _limits.SCORE_CELLS, "cells of negative scores", mend)
        return as_dense(matrix, -np.inf)

    @property
    def absent(self) -> float:
        """The score of what has none: 0, unless a list or a negative score puts it below all."""
        is_dense = isinstance(self.matrix, np.ndarray)
        return -np.inf if self.listed or (is_dense and self.matrix.min(initial=0) < 0) else 0.0

    def columns(self, kept: np.ndarray) -> ScoreTable:
        """The table of some columns, in rising order."""
        if len(kept) == self.matrix.shape[1]:
            return self
        is_dense = isinstance(self.matrix, np.ndarray)
        matrix = self.matrix.take(kept, axis=1) if is_dense else self.matrix[:, kept]
        return self._replace(matrix=matrix, names=[self.names[i] for i in kept.tolist()])

    def check_probabilities(self, reason: str) -> None:
        """Refuse scores outside [0, 1], but for rounding."""
        values = self.matrix if isinstance(self.matrix, np.ndarray) else self.matrix.data
        for odd in (
            x for x in (values.min(initial=0), values.max(initial=0)) if x < 0 or x > 1.001
        ):
            raise ValueError(
                f"{reason}, so the scores must be probabilities, but one is {odd:.4g}. Put "
                "margins or logits through a sigmoid or a softmax."
            )


class RankedLists(NamedTuple):
    """Each sample's labels, best first, which stand in for scores."""

    lists: Any


def passing(matrix: Any, threshold: Any = None, top_k: int | None = None) -> Entries:
    """The scores that reach the threshold, or their column's; with `top_k`, at least the best.

    Where no score is negative, 0 is "not predicted". Neither is what a sparse matrix leaves out.
    """
    is_dense = isinstance(matrix, np.ndarray)
    floor = -np.inf if (matrix if is_dense else matrix.data).min(initial=0) < 0 else 0
    lowest = np.full(matrix.shape[1], np.nextafter(floor, 1))
    lowest = lowest if threshold is None else np.maximum(lowest, threshold)
    if not is_dense:
        kept = matrix.data >= lowest[matrix.indices]
        return Entries(row_numbers(matrix.indptr)[kept], matrix.indices[kept], matrix.data[kept])
    parts, lowest = [], rounded_up(lowest, matrix.dtype)
    for block in matrix_blocks(matrix):
        scores, least = matrix[block], lowest
        if top_k and top_k < scores.shape[1]:
            least = np.maximum(least, np.partition(scores, -top_k, axis=1)[:, [-top_k]])
        rows, columns = np.divmod(np.flatnonzero(scores >= least), scores.shape[1])
        parts.append((rows + block.start, columns, scores[rows, columns]))
    return Entries(*map(np.concatenate, zip(*parts)))


def label_sets(table: ScoreTable, threshold: Any) -> LabelRows:
    """Each sample's labels that pass, in no order."""
    rows, columns, _ = passing(table.matrix, threshold)
    return LabelRows(table.names, row_offsets(rows, table.size), columns)


def is_pair(item: Any) -> bool:
    """Whether this could be (label, score)."""
    return isinstance(item, (tuple, list)) and len(item) == 2 and _is_number(item[1])


def _is_number(value: Any) -> bool:
    return isinstance(value, (float, numbers.Real)) or (
        getattr(value, "ndim", None) == 0 and _is_number(value.item())
    )


def holds_labels(y_score: Any) -> bool:
    """Whether these are plainly ranked lists, and no scores: rows of text, or uneven rows."""
    if isinstance(y_score, np.ndarray) and y_score.dtype.kind != "O":
        return y_score.dtype.kind == "U" and y_score.ndim == 2
    if isinstance(y_score, ScoreTable) or not isinstance(y_score, list | tuple | np.ndarray):
        return False
    if not all(isinstance(row, list | tuple | np.ndarray) for row in y_score):
        return False
    firsts = [row[0] for row in y_score if len(row)]
    if all(isinstance(first, numbers.Integral) for first in firsts):
        return len(set(map(len, y_score))) > 1
    return all(isinstance(first, str) for first in firsts) and not any(
        _is_number(x) and x == x for row in y_score for x in row[1:]
    )


def are_listed(y_score: Any) -> bool:
    """Whether each row is a dict from label to score, or (label, score) pairs."""
    if isinstance(y_score, LabelRows):
        return False
    is_sequence = isinstance(y_score, list | tuple) or np.ndim(y_score) == 1
    sized = (row for row in y_score if hasattr(row, "__len__") and len(row)) if is_sequence else ()
    first = next(iter(sized), None)
    return isinstance(first, Mapping) or (first is not None and is_pair(next(iter(first))))


def read_scores(y_score: Any) -> ScoreTable:
    """Read unwrapped scores. Only those that are listed by label come back with names."""
    if isinstance(y_score, ScoreTable):
        return y_score._replace(matrix=read_matrix(y_score.matrix))
    if not are_listed(y_score):
        return ScoreTable(read_matrix(y_score))
    rows = [row if isinstance(row, Mapping) else _Pairs(row) for row in y_score]
    labels = list(chain.from_iterable(row.keys() for row in rows))
    values = list(chain.from_iterable(row.values() for row in rows))
    if not set(map(type, values)) <= {float, int, np.float32, np.float64}:
        values = [float(score) for score in _Pairs(zip(labels, values)).values()]
    if not set(map(type, labels)) <= {str, int}:
        labels = [tuple(label) if isinstance(label, list) else plain(label) for label in labels]
    names, columns = factorize(labels)
    places = row_numbers(offsets(list(map(len, rows))))
    names = [None if name == "" else name for name in names]
    return listed_scores(places, names, columns, np.array(values, dtype=float), len(rows))


class _Pairs(list[Any]):
    """(label, score) pairs, with the methods of a dict."""

    def __init__(self, pairs: Iterable[Any]) -> None:
        super().__init__(pairs)
        for odd in filterfalse(is_pair, self):
            raise ValueError(f"y_score has {odd!r:.60} among its (label, score) pairs.")

    def keys(self) -> Iterator[Any]:
        return map(itemgetter(0), self)

    def values(self) -> Iterator[Any]:
        return map(itemgetter(1), self)


def listed_scores(
    rows: np.ndarray, names: Sequence[Label], columns: np.ndarray, values: np.ndarray, count: int
) -> ScoreTable:
    """The table of (row, column, value) entries. A repeated entry keeps its greatest value."""
    keys = rows.astype(np.int64) * len(names) + columns
    order = stable_order(keys)
    starts = np.flatnonzero(first_of_runs(keys[order]))
    first, values = order[starts], np.maximum.reduceat(values[order], starts)
    arrays = values, columns[first], row_offsets(rows[first], count)
    return ScoreTable(read_matrix(scipy.sparse.csr_array(arrays, (count, len(names)))), names, True)


def read_matrix(y_score: Any) -> Any:
    """A float array or CSR matrix, without NaN."""
    if scipy.sparse.issparse(y_score):
        scores = scipy.sparse.csr_array(y_score, dtype="f" if y_score.dtype == "f" else float)
        if not scores.has_canonical_format:
            scores = scores.copy()
            scores.sum_duplicates()
        lost = np.flatnonzero(np.isnan(scores.data))[:1]
        places = [(np.searchsorted(scores.indptr, i, "right") - 1, scores.indices[i]) for i in lost]
    else:
        scores = np.asarray(y_score)
        is_text = scores.dtype.kind == "O" and str in set(map(type, scores.flat))
        if scores.ndim != 2 or scores.dtype.kind not in "fiubO" or is_text or not scores.shape[1]:
            raise ValueError(
                "y_score must be a matrix of numbers, with a row for each sample and a column for "
                f"each class; got shape {scores.shape} of {'text' if is_text else scores.dtype}."
            )
        if scores.dtype.kind == "O":
            scores = np.frompyfunc(lambda x: x if _is_number(x) else np.nan, 1, 1)(scores)
        # Half precision is widened: on some CPUs, NumPy can sort it wrongly if it has -inf.
        kind = np.promote_types(scores.dtype, "f") if scores.dtype.kind == "f" else float
        scores = scores.astype(kind, copy=False)
        has_nan = np.isnan(scores.min(initial=0))
        places = list(np.argwhere(np.isnan(scores))[:1]) if has_nan else []
    for row, column in places:
        raise ValueError(
            f"y_score is NaN in row {row}, column {column}. Find why the model gave no score, or "
            "replace it with one below all others."
        )
    return scores
