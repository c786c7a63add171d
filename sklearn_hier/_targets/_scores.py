"""Every accepted form of scores, as a matrix with a row for each sample.

Higher is likelier, and NaN is refused. A score that is absent differs from one of 0: its label is
not retrieved at all. Scores keep the precision in which they came, and a threshold is rounded to
that before it is compared.
"""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, filterfalse
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows, factorize, plain
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    Entries,
    as_dense,
    first_of_runs,
    gather,
    matrix_blocks,
    offsets,
    row_lengths,
    row_numbers,
    row_offsets,
    stable_order,
    with_sorted_indices,
)


class ScoreTable(NamedTuple):
    """A dense row lists every label. What a sparse row does not hold is not retrieved: it is never
    a hit, and where all cells are judged it ranks last."""

    matrix: Any  # a float array or CSR matrix without NaN, not to be changed
    names: Any = None  # the label of each column; a range where they have only positions
    listed: bool = False  # the rows named their own labels, and the columns are those labels
    unanswered: np.ndarray | None = None  # marks the samples that have no ranking at all
    given_order: np.ndarray | None = None  # where each stored score stood among those listed

    @property
    def size(self) -> int:
        return self.matrix.shape[0]

    @property
    def is_dense(self) -> bool:
        return isinstance(self.matrix, np.ndarray)

    @property
    def n_stored(self) -> np.ndarray:
        """How many scores each row holds."""
        n_rows, n_columns = self.matrix.shape
        return np.full(n_rows, n_columns) if self.is_dense else row_lengths(self.matrix)

    def filled(self) -> Any:
        """The matrix, for a reader that takes an absent score for 0."""
        matrix = self.matrix
        if self.is_dense or matrix.data.min(initial=0) >= 0:
            return matrix
        # 0 would rank an absent score above a negative one, so every cell must be written out.
        mend = "Make the scores positive, with a sigmoid or an exponential, to keep them sparse."
        limits.check(np.prod(matrix.shape), limits.SCORE_CELLS, "cells of negative scores", mend)
        return as_dense(matrix, -np.inf)

    def of_samples(self, kept: np.ndarray) -> ScoreTable:
        """The table of some samples. Labels that only the others listed go with them."""
        unanswered = None if self.unanswered is None else self.unanswered[kept]
        table = ScoreTable(self.matrix[kept], self.names, self.listed, unanswered)
        if self.listed:
            table = table.columns(np.unique(table.matrix.indices))
        if self.given_order is None:
            return table
        return table._replace(given_order=self.given_order[gather(self.matrix.indptr, kept)[0]])

    def columns(self, kept: np.ndarray) -> ScoreTable:
        """The table of some columns, in rising order."""
        if len(kept) == self.matrix.shape[1]:
            return self
        matrix = self.matrix.take(kept, axis=1) if self.is_dense else self.matrix[:, kept]
        names = [self.names[i] for i in kept.tolist()]
        return ScoreTable(matrix, names, self.listed, self.unanswered)

    def check_probabilities(self, reason: str) -> None:
        """Refuse scores outside [0, 1], but for rounding."""
        values = self.matrix if self.is_dense else self.matrix.data
        least, most = values.min(initial=0), values.max(initial=0)
        # A softmax in low precision can come out just above 1.
        if least < 0 or most > 1.001:
            odd = least if least < 0 else most
            raise ValueError(
                f"{reason}, so the scores must be probabilities, but one is {odd:.4g}. Put "
                "margins or logits through a sigmoid or a softmax."
            )


class RankedLists(NamedTuple):
    """Each sample's labels, best first, which stand in for scores."""

    lists: Any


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
    if not all(isinstance(first, str) for first in firsts):
        return False
    later_cells = (cell for row in y_score for cell in row[1:])
    return not any(_is_number(cell) and cell == cell for cell in later_cells)  # NaN is padding


def are_listed(y_score: Any) -> bool:
    """Whether some row names its own labels: as a dict, as pairs, or as a pipeline's records."""
    if isinstance(y_score, LabelRows):
        return False
    if not isinstance(y_score, list | tuple) and np.ndim(y_score) != 1:
        return False
    first = next((row for row in y_score if hasattr(row, "__len__") and len(row)), None)
    if first is None:
        return False
    if isinstance(first, Mapping):
        return True
    item = next(iter(first))
    return is_pair(item) or _is_record(item)


def _lists_nothing(y_score: Any) -> bool:
    is_sequence = isinstance(y_score, list | tuple) or getattr(y_score, "ndim", None) == 1
    return is_sequence and all(isinstance(row, Sized) and not len(row) for row in y_score)


def read_scores(y_score: Any) -> ScoreTable:
    """Read unwrapped scores. Only those that are listed by label come back with names."""
    if isinstance(y_score, ScoreTable):
        return y_score._replace(matrix=read_matrix(y_score.matrix))
    if are_listed(y_score) or _lists_nothing(y_score):
        return _read_listed(y_score)
    if _are_outputs(y_score):
        return ScoreTable(read_matrix(_positive_columns(y_score)))
    return ScoreTable(read_matrix(y_score))


def _read_listed(y_score: Any) -> ScoreTable:
    rows = list(map(_scores_by_label, y_score))
    labels = list(chain.from_iterable(row.keys() for row in rows))
    values = list(chain.from_iterable(row.values() for row in rows))
    kinds = set(map(type, values))
    if not kinds <= {float, int, np.float32, np.float64}:
        values = list(map(_as_float, _LabelScorePairs(zip(labels, values)).values()))
        kinds = set(map(type, values))
    if not set(map(type, labels)) <= {str, int}:
        labels = [tuple(label) if isinstance(label, list) else plain(label) for label in labels]
    names, columns = factorize(labels)
    places = row_numbers(offsets(list(map(len, rows))))
    names = [None if name == "" else name for name in names]
    # Single precision is kept, because a threshold is compared in the scores' own precision.
    scores = np.array(values, dtype=np.float32 if kinds == {np.float32} else float)
    return listed_scores(places, names, columns, scores, len(rows))


def _as_float(score: Any) -> Any:
    """A number of any library. One of single precision stays so, as it does in a matrix."""
    is_single = str(getattr(score, "dtype", "")).endswith("float32")
    return np.float32(float(score)) if is_single else float(score)


def _is_record(item: Any) -> bool:
    """Whether this is ``{"label": ..., "score": ...}``, as Hugging Face's pipelines give."""
    # With a float under "label", it is the scores of two classes that happen to have these names.
    has_keys = isinstance(item, Mapping) and "label" in item and "score" in item
    return has_keys and not isinstance(item["label"], float | np.floating)


def _scores_by_label(row: Any) -> Any:
    """One sample's scores, as a dict or as `_LabelScorePairs`."""
    if not isinstance(row, Mapping):
        if len(row) and all(map(_is_record, row)):
            return _LabelScorePairs((item["label"], item["score"]) for item in row)
        return _LabelScorePairs(row)
    if "label" in row and _is_record(row):
        return {row["label"]: row["score"]}
    if isinstance(row.get("labels"), list) and "scores" in row:  # a zero-shot pipeline
        return _LabelScorePairs(zip(row["labels"], row["scores"], strict=True))
    return row


class _LabelScorePairs(list[Any]):
    """(label, score) pairs, with the methods of a dict."""

    def __init__(self, pairs: Iterable[Any]) -> None:
        super().__init__(pairs)
        if not all(map(is_pair, self)):
            odd = next(filterfalse(is_pair, self))
            raise ValueError(f"y_score has {odd!r:.60} among its (label, score) pairs.")

    def keys(self) -> Iterator[Any]:
        return map(itemgetter(0), self)

    def values(self) -> Iterator[Any]:
        return map(itemgetter(1), self)


def _are_outputs(y_score: Any) -> bool:
    """Whether this is a table for each label, as a multi-output ``predict_proba`` gives."""
    return isinstance(y_score, list | tuple) and all(
        isinstance(table, np.ndarray) and table.ndim == 2 and len(table) == len(y_score[0])
        for table in y_score
    )


def _positive_columns(outputs: Sequence[np.ndarray]) -> np.ndarray:
    for place, table in enumerate(outputs):
        if table.shape[1] == 1:
            raise ValueError(
                f"Output {place} of y_score has one column: its label was constant in training, "
                "and only the model's classes_ says whether it was 0 or 1. Score the model with "
                "get_scorer, or pass a matrix with the probability of each label."
            )
        if table.shape[1] != 2 or not np.allclose(table.sum(axis=1), 1, atol=0.01):
            raise ValueError(
                f"y_score is a list of tables, but table {place} does not hold the probabilities "
                "of 0 and 1 for one label. If these are batches, join them with np.concatenate."
            )
    return np.column_stack([table[:, 1] for table in outputs])


def listed_scores(
    rows: np.ndarray, names: Sequence[Label], columns: np.ndarray, values: np.ndarray, count: int
) -> ScoreTable:
    """The table of (row, column, value) entries. A repeated entry keeps its greatest value."""
    keys = rows.astype(np.int64) * len(names) + columns
    order = stable_order(keys)
    starts = np.flatnonzero(first_of_runs(keys[order]))
    first, values = order[starts], np.maximum.reduceat(values[order], starts)
    arrays = values, columns[first], row_offsets(rows[first], count)
    matrix = read_matrix(scipy.sparse.csr_array(arrays, (count, len(names))))
    return ScoreTable(matrix, names, listed=True, given_order=first)


def read_matrix(y_score: Any) -> Any:
    """A float array or CSR matrix, without NaN."""
    return _read_sparse(y_score) if scipy.sparse.issparse(y_score) else _read_dense(y_score)


def _read_sparse(y_score: Any) -> scipy.sparse.csr_array:
    scores = scipy.sparse.csr_array(y_score, dtype="f" if y_score.dtype == "f" else float)
    if not scores.has_canonical_format:
        scores = with_sorted_indices(scores)
        scores.sum_duplicates()
    if np.isnan(scores.data.min(initial=0)):
        entry = np.isnan(scores.data).argmax()
        raise _nan_error(np.searchsorted(scores.indptr, entry, "right") - 1, scores.indices[entry])
    return scores


def _read_dense(y_score: Any) -> np.ndarray:
    wanted = (
        "y_score must be a matrix of numbers, with a row for each sample and a column for each "
        "class"
    )
    try:
        scores = np.asarray(y_score)
    except ValueError:
        raise ValueError(f"{wanted}, but its rows differ in length.") from None
    is_text = scores.dtype.kind == "O" and str in set(map(type, scores.flat))
    if scores.ndim != 2 or scores.dtype.kind not in "fiubO" or is_text or not scores.shape[1]:
        raise ValueError(
            f"{wanted}; got shape {scores.shape} of {'text' if is_text else scores.dtype}."
        )
    if scores.dtype.kind == "O":
        scores = np.frompyfunc(lambda cell: cell if _is_number(cell) else np.nan, 1, 1)(scores)
    # Half precision is widened: on some CPUs, NumPy can sort it wrongly if it has -inf.
    kind = np.promote_types(scores.dtype, "f") if scores.dtype.kind == "f" else float
    scores = scores.astype(kind, copy=False)
    # The minimum is NaN if any cell is, and needs no array of marks.
    if np.isnan(scores.min(initial=0)):
        raise _nan_error(*np.argwhere(np.isnan(scores))[0])
    return scores


def _nan_error(row: Any, column: Any) -> ValueError:
    return ValueError(
        f"y_score is NaN in row {row}, column {column}. Find why the model gave no score, or "
        "replace it with one below all others."
    )


# --------------------------------------------------------------------------------------------------
# What it means for a score to pass a threshold.
# --------------------------------------------------------------------------------------------------


def in_precision(threshold: Any, dtype: Any) -> np.ndarray:
    """A threshold as scores of this type meet it. As in NumPy, 0.3 equals a float32 of 0.3."""
    with np.errstate(over="ignore"):
        return np.asarray(threshold).astype(dtype)


def stored_scores(matrix: Any) -> np.ndarray:
    """All the cells of an array, or those that a sparse matrix holds."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.data


def passing(matrix: Any, threshold: Any = None, top_k: int | None = None) -> Entries:
    """The scores that reach the threshold, or their column's; with `top_k`, at least the best.

    Where neither a score nor a threshold is negative, 0 is "not predicted". So is what a sparse
    matrix leaves out.
    """
    given = in_precision(-np.inf if threshold is None else threshold, matrix.dtype)
    is_signed = threshold is not None and given.min(initial=0) < 0
    is_signed = is_signed or stored_scores(matrix).min(initial=0) < 0
    floor = in_precision(-np.inf if is_signed else 0, matrix.dtype)
    # "Above the floor" is "at least the next number", so one comparison applies both rules.
    lowest = np.broadcast_to(np.maximum(_next_above(floor), given), matrix.shape[1])
    if not isinstance(matrix, np.ndarray):
        kept = matrix.data >= lowest[matrix.indices]
        return Entries(row_numbers(matrix.indptr)[kept], matrix.indices[kept], matrix.data[kept])
    parts = []
    for block in matrix_blocks(matrix):
        scores, least = matrix[block], lowest
        if top_k and top_k < scores.shape[1]:
            least = np.maximum(least, np.partition(scores, -top_k, axis=1)[:, [-top_k]])
        rows, columns = np.divmod(np.flatnonzero(scores >= least), scores.shape[1])
        parts.append((rows + block.start, columns, scores[rows, columns]))
    return Entries(*map(np.concatenate, zip(*parts)))


def _next_above(values: np.ndarray) -> np.ndarray:
    return np.nextafter(values, values.dtype.type(np.inf))


def label_sets(table: ScoreTable, threshold: Any) -> LabelRows:
    """Each sample's labels that reach the threshold, in no order."""
    rows, columns, _ = passing(table.matrix, threshold)
    return LabelRows(table.names, row_offsets(rows, table.size), columns)


def label_sets_above(table: ScoreTable, threshold: float) -> LabelRows:
    """Each sample's labels that score more than the threshold, in no order."""
    return label_sets(table, _next_above(in_precision(threshold, table.matrix.dtype)))
