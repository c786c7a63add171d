"""A confusion matrix of the classes at one depth."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import as_text
from sklearn_hier._targets import Reader, encode_pair
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.hierarchy import Hierarchy


def confusion_at_depth(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    depth: int = 1,
    max_classes: int = 25,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> tuple[np.ndarray, list[str]]:
    """The matrix, with true classes as rows, and the names of its rows and columns.

    Labels are replaced by their ancestors at `depth`; shallower ones stay. In a label set, a missed
    class is shared equally among the wrongly predicted ones. "(none)" stands in where a side has
    no such class, and "(rest)" for all but the `max_classes` most frequent.
    """
    if depth < 1 or max_classes < 1:
        raise ValueError("depth and max_classes must be 1 or more.")
    reader = Reader(hierarchy, classes, id2label)
    data, _ = encode_pair(y_true, y_pred, reader, handle_unknown, sample_weight)
    graph = data.hierarchy.graph
    weights = np.ones(data.true.shape[0]) if data.weights is None else data.weights
    true, pred = (graph.at_depth(graph.most_specific(side), depth) for side in data[:2])
    frequency = weights @ true + weights @ pred
    common = np.argsort(-frequency, kind="stable")[: min(max_classes, np.count_nonzero(frequency))]
    shown = np.sort(common)
    group = np.full(graph.size, len(shown))
    group[shown] = np.arange(len(shown))
    size = len(shown) + 2
    merge = scipy.sparse.csr_array(
        (np.ones(graph.size), (np.arange(graph.size), group)), (graph.size, size)
    )

    missed, wrong = true > pred, pred > true
    n_missed, n_wrong = row_lengths(missed), row_lengths(wrong)
    shares = scipy.sparse.diags_array(weights / np.maximum(n_wrong, 1))
    matrix = ((missed @ merge).T @ shares @ (wrong @ merge)).toarray()
    matrix += np.diag(weights @ true.multiply(pred) @ merge)
    matrix[:, -1] += weights * (n_wrong == 0) @ missed @ merge
    matrix[-1] += weights * (n_missed == 0) @ wrong @ merge
    labels = [data.hierarchy.names[node] for node in shown]
    names = [
        *(f"{as_text(x)} {data.hierarchy.title(x) or ''}".rstrip() for x in labels),
        "(rest)",
        "(none)",
    ]
    used = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    return matrix[np.ix_(used, used)], [names[i] for i in used]
