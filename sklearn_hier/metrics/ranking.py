"""MAP and GMAP of each sample's labels, ranked by their scores."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import row_blocks, row_lengths, row_numbers
from sklearn_hier._targets._scores import encode_flat_scores
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import divide, mean_tally
from sklearn_hier.metrics.retrieval import geometric_tally


def count_at_least(
    ordered: np.ndarray, indptr: np.ndarray, rows: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """How many entries of its row are at least each value. Each row of `ordered` rises."""
    stop = indptr[rows + 1].astype(np.int64)
    low, high = indptr[rows].astype(np.int64), stop
    while (open_ := low < high).any():
        middle = (low + high) // 2
        below = ordered[np.minimum(middle, len(ordered) - 1)] < values
        low, high = np.where(open_ & below, middle + 1, low), np.where(below, high, middle)
    return stop - low


def _sorted_rows(values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    return values[np.lexsort((values, row_numbers(indptr)))]


def precision_sums(true: sparse.csr_array, scores: Any) -> np.ndarray:
    """For each row, the sum of the precision at each true column. Ties enter together."""
    count, width = scores.shape
    is_sparse = sparse.issparse(scores)
    costs = 1 + row_lengths(true) + (row_lengths(scores) if is_sparse else width)
    sums = np.zeros(count)
    for block in row_blocks(costs):
        own, part = true[block], scores[block]
        if not own.nnz:
            continue
        rows = row_numbers(own.indptr)
        values = np.asarray(part[rows, own.indices]).ravel()
        found = count_at_least(_sorted_rows(values, own.indptr), own.indptr, rows, values)
        if is_sparse:
            ranks = count_at_least(_sorted_rows(part.data, part.indptr), part.indptr, rows, values)
            ranks += (values <= 0) * (width - row_lengths(part))[rows]
        else:
            indptr = np.arange(len(part) + 1) * width
            ranks = count_at_least(np.sort(part, axis=1).ravel(), indptr, rows, values)
        sums[block] = np.bincount(rows, found / ranks, minlength=own.shape[0])
    return sums


def _average_precisions(y_true: Any, y_score: Any, hierarchy: Any, classes: Any) -> np.ndarray:
    true, n_true, scores = encode_flat_scores(y_true, y_score, hierarchy, classes)
    if not n_true.any():
        raise ValueError("No sample has a true label, so there is nothing to rank.")
    return divide(precision_sums(true, scores), n_true, np.nan)


def label_map_score(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    classes: Any = None,
    sample_weight: Any = None,
) -> float:
    """Mean average precision of each sample's labels, ranked by score: the ``map`` scorer.

    Tied scores enter together, as in scikit-learn. A true label without a column is relevant and
    never retrieved. A sample without a true label is left out.

    Parameters
    ----------
    y_true : labels, label sets, indicators or paths
    y_score : array, sparse matrix or DataFrame of shape (n_samples, n_classes)
    hierarchy : Hierarchy or "paths", optional
        Only says how labels are written, as in `flat_precision_recall_fscore`.
    classes : list, optional
        The label of each column. By default the columns' own names, or those of `y_true`.
    sample_weight : array-like of shape (n_samples,), optional

    Examples
    --------
    >>> from sklearn_hier import label_map_score
    >>> label_map_score(["oak", "cat"], [[0.7, 0.3], [0.7, 0.3]], classes=["dog", "oak"])
    0.25
    """
    return mean_tally(_average_precisions(y_true, y_score, hierarchy, classes)).value(sample_weight)


def label_gmap_score(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    classes: Any = None,
    epsilon: float = 1e-5,
    smoothing: str = "add",
    sample_weight: Any = None,
) -> float:
    """The geometric mean in place of `label_map_score`'s: the ``gmap`` scorer.

    `epsilon` and `smoothing` are as in `geometric_mean_average_precision`.
    """
    values = _average_precisions(y_true, y_score, hierarchy, classes)
    return geometric_tally(values, epsilon, smoothing).value(sample_weight)
