"""A confusion matrix of the classes at one depth."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import as_text
from sklearn_hier._targets import LabelSets, Reader, encode_pair
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier._utils.name_order import name_order
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._hierarchy import levels_of


def confusion_at_depth(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    depth: int | str = 1,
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
    reader = Reader(hierarchy, classes, id2label)
    data, _ = encode_pair(y_true, y_pred, reader, handle_unknown, sample_weight)
    return confusion_of(data, depth, max_classes)


def confusion_of(
    data: LabelSets, depth: int | str = 1, max_classes: int = 25
) -> tuple[np.ndarray, list[str]]:
    """`confusion_at_depth` of encoded labels."""
    if (not isinstance(depth, str) and depth < 1) or max_classes < 1:
        raise ValueError("depth and max_classes must be 1 or more.")
    hierarchy, graph = data.hierarchy, data.hierarchy.graph
    weights = np.ones(data.true.shape[0]) if data.weights is None else data.weights
    true = levels_of(hierarchy).lifted(graph.most_specific(data.true), depth)
    pred = levels_of(hierarchy).lifted(graph.most_specific(data.pred), depth)
    frequency = weights @ true + weights @ pred
    n_shown = min(max_classes, int(np.count_nonzero(frequency)))
    most_frequent = np.argsort(-frequency, kind="stable")[:n_shown].tolist()
    shown = sorted(most_frequent, key=lambda node: name_order(as_text(hierarchy.names[node])))

    # The matrix has a row and a column for each class shown, then "(rest)", then "(none)".
    column_of = np.full(graph.size, n_shown)
    column_of[shown] = np.arange(n_shown)
    entries = np.ones(graph.size), (np.arange(graph.size), column_of)
    to_columns = scipy.sparse.csr_array(entries, (graph.size, n_shown + 2))

    missed, wrong = true > pred, pred > true
    n_missed, n_wrong = row_lengths(missed), row_lengths(wrong)
    shares = scipy.sparse.diags_array(weights / np.maximum(n_wrong, 1))
    matrix = ((missed @ to_columns).T @ shares @ (wrong @ to_columns)).toarray()
    matrix += np.diag(weights @ true.multiply(pred) @ to_columns)
    matrix[:, -1] += np.where(n_wrong == 0, weights, 0) @ missed @ to_columns
    matrix[-1] += np.where(n_missed == 0, weights, 0) @ wrong @ to_columns

    labels = [hierarchy.names[node] for node in shown]
    captions = [f"{as_text(label)} {hierarchy.title(label) or ''}".rstrip() for label in labels]
    captions += ["(rest)", "(none)"]
    used = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    return matrix[np.ix_(used, used)], [captions[place] for place in used]
