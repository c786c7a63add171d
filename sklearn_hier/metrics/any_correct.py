"""One true label against several candidates, any of which may match."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import keep_entries, row_lengths
from sklearn_hier._targets import encode_flat
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import Tally, mean_tally


def credited(
    true: sparse.csr_array, pred: sparse.csr_array
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Both sides as any-correct counts them: a hit cancels the other labels of its row."""
    hits = true.multiply(pred)
    missed = row_lengths(hits) == 0
    true, pred = (keep_entries(side, np.repeat(missed, row_lengths(side))) for side in (true, pred))
    return hits + true, hits + pred


def any_correct_tallies(
    y_true: Any, y_pred: Any, *, hierarchy: Hierarchy | str | None = None, classes: Any = None
) -> dict[str, Tally]:
    """The family's per-sample statistics, by scorer name."""
    true, pred, _ = encode_flat(y_true, y_pred, hierarchy, classes)
    return {"any_correct": mean_tally((row_lengths(true.multiply(pred)) > 0).astype(float))}


def any_correct_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    classes: Any = None,
    sample_weight: Any = None,
) -> float:
    """The share of samples for which some candidate is a true label.

    Longer lists of candidates score higher, so report their mean length too. Parameters are as
    in `flat_precision_recall_fscore`.

    Examples
    --------
    >>> from sklearn_hier import any_correct_score
    >>> any_correct_score(["cat", "oak"], [["dog", "cat"], ["rose"]])
    0.5
    """
    tallies = any_correct_tallies(y_true, y_pred, hierarchy=hierarchy, classes=classes)
    return tallies["any_correct"].value(sample_weight)
