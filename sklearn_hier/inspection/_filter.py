"""An account of what a binary filter did to a classifier's answers."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._parameters import QUIET
from sklearn_hier._targets import LabelSets, Vocabulary
from sklearn_hier._utils.arrays import pattern, row_lengths
from sklearn_hier.decision._filter import negative_rows, unseen, with_negative, without_negative
from sklearn_hier.evaluation import Evaluator, Prepared
from sklearn_hier.metrics._reduce import PARTS, Counts, scores_of

_MEASURES = [f"{family}_{part}" for family in ("flat", "hierarchical", "lca") for part in PARTS]


def filter_scores(
    is_positive: np.ndarray, passed: np.ndarray, weights: Any = 1
) -> dict[str, float]:
    """The filter's precision, recall and F1 at letting the positive samples through."""
    sizes = [np.sum(weights * mask) for mask in (is_positive & passed, is_positive, passed)]
    return {part: float(score) for part, score in scores_of(Counts(*sizes)).items()}


def apply_filter(
    data: LabelSets, passed: np.ndarray, negative_label: Label, weights: np.ndarray
) -> tuple[LabelSets, dict[str, Any]]:
    """The data after the filter, and an account of what it did. What is unknown is None."""
    hierarchy = with_negative(data.hierarchy, negative_label)
    size, negative = hierarchy.graph.size, hierarchy.node(negative_label)
    true = pattern(data.true.indptr, data.true.indices, size)
    before = pattern(data.pred.indptr, data.pred.indices, size)
    account = _counts(true, before, passed, negative, weights)

    true_rows = LabelRows(hierarchy.names, true.indptr, true.indices)
    unfiltered = LabelRows(hierarchy.names, before.indptr, before.indices)
    filtered = negative_rows(unfiltered, passed, negative)
    nodes = Vocabulary(hierarchy, [])  # each code is a node, so there is no label to look up
    prepared = Prepared.of_codes(nodes, true_rows, [filtered, unfiltered], weights.astype(float))
    evaluator = Evaluator(_MEASURES, {"hierarchy": hierarchy, "zero_division": QUIET})
    account["scores_with"] = evaluator.scores(prepared, 0)
    if account["unseen"]:
        account["scores_without"] = dict.fromkeys(_MEASURES)
    else:
        account["scores_without"] = evaluator.scores(prepared, 1)
    after = pattern(filtered.indptr, filtered.codes, size)
    return LabelSets(true, after, hierarchy, data.weights), account


def _counts(
    true: scipy.sparse.csr_array,
    unfiltered: scipy.sparse.csr_array,
    passed: np.ndarray,
    negative: int,
    weights: np.ndarray,
) -> dict[str, Any]:
    """The filter's confusion matrix and scores, and the errors that it caused and prevented."""
    dropped = ~passed
    true_positives = without_negative(true, negative)
    is_positive = row_lengths(true_positives) > 0
    is_unseen = unseen(unfiltered, passed, negative)
    had_a_hit = row_lengths(true_positives.multiply(unfiltered)) > 0
    had_an_alarm = row_lengths(without_negative(unfiltered, negative)) > 0
    per_sample = {
        "tp": passed & is_positive,
        "fp": passed & ~is_positive,
        "fn": dropped & is_positive,
        "tn": dropped & ~is_positive,
        "lost": np.where(dropped, row_lengths(true_positives), 0),
        "unseen": is_unseen,
        "errors_caused": dropped & had_a_hit,
        "errors_prevented": dropped & ~is_positive & had_an_alarm,
    }
    counts: dict[str, Any] = {key: (weights @ values).item() for key, values in per_sample.items()}
    if (is_unseen & is_positive).any():
        counts["errors_caused"] = None
    if (is_unseen & ~is_positive).any():
        counts["errors_prevented"] = None
    return counts | filter_scores(is_positive, passed, weights)
