"""Every accepted form of scores, as a matrix with a row for each sample."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier import _limits
from sklearn_hier._arrays import first_of_runs, offsets, row_numbers, row_offsets
from sklearn_hier._labels import Label, factorize, plain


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
        dense = np.full(matrix.shape, -np.inf)
        dense[row_numbers(matrix.indptr), matrix.indices] = matrix.data
        return dense


def is_pair(item: Any) -> bool:
    """Whether this could be (label, score)."""
    return isinstance(item, tuple | list) and len(item) == 2 and _is_number(item[1])


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) or (
        getattr(value, "ndim", None) == 0 and _is_number(value.item())
    )


def read_scores(y_score: Any) -> ScoreTable:
    """Read unwrapped scores. Only those that are listed by label come back with names."""
    if isinstance(y_score, ScoreTable):
        return y_score._replace(matrix=read_matrix(y_score.matrix))
    is_sequence = isinstance(y_score, list | tuple) or np.ndim(y_score) == 1
    sized = (row for row in y_score if hasattr(row, "__len__") and len(row)) if is_sequence else ()
    first = next(iter(sized), None)
    if not isinstance(first, Mapping) and not (first is not None and is_pair(next(iter(first)))):
        return ScoreTable(read_matrix(y_score))
    rows = [list(row.items() if isinstance(row, Mapping) else row) for row in y_score]
    pairs = [pair for row in rows for pair in row]
    for odd in (pair for pair in pairs if not is_pair(pair)):
        raise ValueError(f"y_score has {odd!r:.60} among its (label, score) pairs.")
    labels = (tuple(label) if isinstance(label, list) else plain(label) for label, _ in pairs)
    values = np.array([float(score) for _, score in pairs])
    return listed_scores(
        row_numbers(offsets(list(map(len, rows)))), *factorize(labels), values, len(rows)
    )


def listed_scores(
    rows: np.ndarray, names: Sequence[Label], columns: np.ndarray, values: np.ndarray, count: int
) -> ScoreTable:
    """The table of (row, column, value) entries. A repeated entry keeps its greatest value."""
    keys = rows.astype(np.int64) * len(names) + columns
    order = np.argsort(keys, kind="stable")  # which is quick on the sorted runs that rows give
    starts = np.flatnonzero(first_of_runs(keys[order]))
    first, values = order[starts], np.maximum.reduceat(values[order], starts)
    arrays = values, columns[first], row_offsets(rows[first], count)
    return ScoreTable(read_matrix(scipy.sparse.csr_array(arrays, (count, len(names)))), names, True)


def read_matrix(y_score: Any) -> Any:
    """A float array or CSR matrix, without NaN."""
    if scipy.sparse.issparse(y_score):
        scores = scipy.sparse.csr_array(y_score, dtype=float, copy=True)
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
        scores = scores if scores.dtype.kind == "f" else scores.astype(float)
        has_nan = np.isnan(scores.min(initial=0))
        places = list(np.argwhere(np.isnan(scores))[:1]) if has_nan else []
    for row, column in places:
        raise ValueError(
            f"y_score is NaN in row {row}, column {column}. Find why the model gave no score, or "
            "replace it with one below all others."
        )
    return scores
