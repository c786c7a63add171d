"""MAP and GMAP of each sample's labels, ranked by their scores."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._arrays import row_blocks, row_lengths, row_numbers
from sklearn_hier._targets import ScoredColumns
from sklearn_hier.evaluation import SCORED_LABELS, measure
from sklearn_hier.evaluation.tally import Tally, divide, mean_tally
from sklearn_hier.metrics.retrieval import geometric_tally

_NOTHING = "No sample has a true label, so there is nothing to rank."


def _count_at_least(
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


def _precision_sums(true: scipy.sparse.csr_array, scores: Any) -> np.ndarray:
    """For each row, the sum of the precision at each true column. Ties enter together."""
    count, width = scores.shape
    is_sparse = scipy.sparse.issparse(scores)
    costs = 1 + row_lengths(true) + (row_lengths(scores) if is_sparse else width)
    sums = np.zeros(count)
    for block in row_blocks(costs):
        labels, part = true[block], scores[block]
        if not labels.nnz:
            continue
        rows = row_numbers(labels.indptr)
        values = np.asarray(part[rows, labels.indices]).ravel()
        found = _count_at_least(_sorted_rows(values, labels.indptr), labels.indptr, rows, values)
        if is_sparse:
            ranks = _count_at_least(_sorted_rows(part.data, part.indptr), part.indptr, rows, values)
            ranks += (values <= 0) * (width - row_lengths(part))[rows]
        else:
            indptr = np.arange(len(part) + 1) * width
            ranks = _count_at_least(np.sort(part, axis=1).ravel(), indptr, rows, values)
        sums[block] = np.bincount(rows, found / ranks, minlength=labels.shape[0])
    return sums


def _average_precisions(data: ScoredColumns) -> np.ndarray:
    return divide(_precision_sums(data.true, data.scores), data.n_true, np.nan)


PRECISIONS = SCORED_LABELS.then(_average_precisions)


@measure("map", PRECISIONS)
def label_map_score(precisions: np.ndarray) -> Tally:
    """Mean average precision of each sample's labels, ranked by score.

    Tied scores enter together, as in scikit-learn. A true label without a column is relevant and
    never retrieved. A sample without a true label is left out.

    Returns
    -------
    float
        From 0 to 1. The scorer is ``map``.

    See Also
    --------
    mean_average_precision : For ranked lists.
    hierarchical_average_precision_score : With credit for ancestors.

    Examples
    --------
    >>> from sklearn_hier import label_map_score
    >>> label_map_score(["oak", "cat"], [[0.7, 0.3], [0.7, 0.3]], classes=["dog", "oak"])
    0.25
    """
    return mean_tally(precisions, _NOTHING)


@measure("gmap", PRECISIONS)
def label_gmap_score(precisions: np.ndarray, *, epsilon: float, smoothing: str) -> Tally:
    """The geometric mean of each sample's average precision, which stresses the worst samples.

    Returns
    -------
    float
        From 0 to 1, or `epsilon` more. The scorer is ``gmap``.

    See Also
    --------
    label_map_score : The arithmetic mean, and how a sample is scored.

    Examples
    --------
    >>> from sklearn_hier import label_gmap_score
    >>> label_gmap_score(["oak", "dog"], [[0.7, 0.3], [0.7, 0.3]], classes=["dog", "oak"])
    0.707...
    """
    return geometric_tally(precisions, epsilon, smoothing, _NOTHING)
