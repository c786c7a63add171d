"""MAP and GMAP of each sample's labels, ranked by their scores."""

from __future__ import annotations

import numpy as np

from sklearn_hier._utils.arrays import row_numbers, row_offsets
from sklearn_hier._utils.sorted_rows import count_reaching, sorted_rows
from sklearn_hier.evaluation import measure
from sklearn_hier.evaluation.tally import Tally, divide, mean_tally
from sklearn_hier.metrics._hits import STANDING, Standing
from sklearn_hier.metrics.retrieval import geometric_tally

_NOTHING = "No sample has a true label, so there is nothing to rank."


def _average_precisions(standing: Standing) -> np.ndarray:
    """Ties enter together."""
    n_true = np.diff(standing.data.true.indptr)
    is_ranked = standing.tied > 0
    rows = row_numbers(standing.data.true.indptr)[is_ranked]
    scores = standing.scores[is_ranked]
    indptr = row_offsets(rows, len(n_true))
    # For each true label, the true labels of its sample that score at least as much.
    found = count_reaching(sorted_rows(scores, indptr), indptr, rows, scores, np.greater_equal)
    precisions = found / (standing.above + standing.tied)[is_ranked]
    # A true label without a score adds nothing, but still counts in the divisor.
    return divide(np.bincount(rows, precisions, len(n_true)), n_true, np.nan)


PRECISIONS = STANDING.then(_average_precisions)


@measure("map", PRECISIONS)
def label_map_score(precisions: np.ndarray) -> Tally:
    """Mean average precision of each sample's labels, ranked by score.

    Tied scores enter together, as in scikit-learn. A true label that its row does not list is
    never retrieved. A sample without a true label is left out. Ranked lists will do for scores.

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
