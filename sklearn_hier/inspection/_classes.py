"""A confusion matrix for each class, as the command prints them."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label
from sklearn_hier._targets import LabelSets
from sklearn_hier._utils.arrays import in_rows, row_lengths
from sklearn_hier.metrics._reduce import NodeSets, in_label_order, scores_of


def _credited(
    true: scipy.sparse.csr_array, pred: scipy.sparse.csr_array
) -> tuple[scipy.sparse.csr_array, ...]:
    """Both sides as any-correct counts them: a hit cancels the other labels of its row."""
    hits = true.multiply(pred)
    missed = row_lengths(hits) == 0
    return hits + in_rows(true, missed), hits + in_rows(pred, missed)


def class_matrices(
    data: LabelSets, match_any: bool, weights: np.ndarray | None = None
) -> dict[Label, dict[str, Any]]:
    """For each class that occurs, in sorted order: tp, fp, fn, tn, precision, recall and f1."""
    sides = data.true, data.pred
    counted = _credited(*sides) if match_any else sides
    counts = NodeSets(lambda: [counted], data.names).class_counts(weights)
    total = len(data.positions) if weights is None else weights.sum()
    tp, fp, fn = counts.overlap, counts.n_pred - counts.overlap, counts.n_true - counts.overlap
    columns = {"tp": tp, "fp": fp, "fn": fn, "tn": total - tp - fp - fn}
    columns |= scores_of(counts)
    uses = sum(np.bincount(side.indices, minlength=len(data.names)) for side in sides)
    order = in_label_order(np.flatnonzero(uses), data.names)
    rows = zip(*(values[order].tolist() for values in columns.values()))
    return {data.names[code]: dict(zip(columns, row)) for code, row in zip(order.tolist(), rows)}
