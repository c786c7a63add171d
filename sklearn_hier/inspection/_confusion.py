"""A confusion matrix of the classes at one depth."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import keep_entries, row_lengths
from sklearn_hier._labels import as_text
from sklearn_hier._targets import check_weights, encode
from sklearn_hier.hierarchy import Hierarchy


def confusion_at_depth(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    depth: int = 1,
    max_classes: int = 25,
    classes: Any = None,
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
    data = encode(y_true, y_pred, hierarchy, classes, handle_unknown)
    graph, count = data.hierarchy._graph, data.true.shape[0]
    weights = check_weights(sample_weight, count)
    weights = np.ones(count) if weights is None else weights
    ancestors = graph.ancestors()
    lift = keep_entries(ancestors, graph.depth[ancestors.indices] == depth)

    def at_depth(labels: sparse.csr_array) -> sparse.csr_array:
        labels = graph.most_specific(labels)
        return labels @ lift + keep_entries(labels, graph.depth[labels.indices] < depth)

    true, pred = at_depth(data.true), at_depth(data.pred)
    frequency = weights @ true + weights @ pred
    common = np.argsort(-frequency, kind="stable")[: min(max_classes, np.count_nonzero(frequency))]
    shown = np.sort(common)
    group = np.full(graph.size, len(shown))
    group[shown] = np.arange(len(shown))
    size = len(shown) + 2
    merge = sparse.csr_array(
        (np.ones(graph.size), (np.arange(graph.size), group)), (graph.size, size)
    )

    missed, wrong = true > pred, pred > true
    n_missed, n_wrong = row_lengths(missed), row_lengths(wrong)
    shares = sparse.diags_array(weights / np.maximum(n_wrong, 1))
    matrix = ((missed @ merge).T @ shares @ (wrong @ merge)).toarray()
    matrix += np.diag(weights @ true.multiply(pred) @ merge)
    matrix[:, -1] += weights * (n_wrong == 0) @ missed @ merge
    matrix[-1] += weights * (n_missed == 0) @ wrong @ merge
    names = [*(as_text(data.hierarchy._names[node]) for node in shown), "(rest)", "(none)"]
    used = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    return matrix[np.ix_(used, used)], [names[i] for i in used]
