"""A binary filter in front of the classifier."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._targets import Encoded
from sklearn_hier._utils.arrays import in_rows, keep_entries, pattern, row_lengths
from sklearn_hier.decision import negative_rows
from sklearn_hier.evaluation import Evaluator
from sklearn_hier.hierarchy._paths import as_path
from sklearn_hier.metrics._reduce import PARTS, Counts, scores_of

_NAMES = [f"{family}_{part}" for family in ("flat", "hierarchical", "lca") for part in PARTS]


def read_verdicts(binary_filter: Any, count: int) -> np.ndarray:
    verdicts = np.asarray(binary_filter)
    if verdicts.shape != (count,) or not set(verdicts.tolist()) <= {0, 1}:
        raise ValueError(f"binary_filter must hold a 0 or a 1 for each of the {count:,} samples.")
    return verdicts.astype(bool)


def with_negative(hierarchy: Any, negative_label: Label) -> Any:
    """The hierarchy with the negative label, as a top-level class if it is new."""
    if isinstance(hierarchy, str):
        return hierarchy
    label = as_path(negative_label) if hierarchy.is_paths else negative_label
    return hierarchy if label in hierarchy else hierarchy.with_leaves({label: None})


def unseen(pred: scipy.sparse.csr_array, passed: np.ndarray, negative: int) -> np.ndarray:
    """The dropped samples that the next stage never saw: those for which it has no label, or all
    of them if it has none but the negative one, which was then most likely filled in."""
    saw_some = (in_rows(pred, ~passed).indices != negative).any()
    return ~passed & (row_lengths(pred) == 0) if saw_some else ~passed


def filter_scores(
    is_positive: np.ndarray, passed: np.ndarray, weights: Any = 1
) -> dict[str, float]:
    sizes = (np.sum(weights * x) for x in (is_positive & passed, is_positive, passed))
    return {f"filter_{part}": float(x) for part, x in scores_of(Counts(*sizes)).items()}


def apply_filter(
    data: Encoded, passed: np.ndarray, negative_label: Label, weights: np.ndarray
) -> tuple[Encoded, dict[str, Any]]:
    """The data after the filter, and an account of what it did. What is unknown is None."""
    hierarchy = with_negative(data.hierarchy, negative_label)
    size, negative = hierarchy.graph.size, hierarchy.node(negative_label)
    true, before = (pattern(side.indptr, side.indices, size) for side in data[:2])
    truth, unfiltered = (LabelRows(hierarchy.names, x.indptr, x.indices) for x in (true, before))
    filtered = negative_rows(unfiltered, passed, negative)
    positive, alarms = (keep_entries(side, side.indices != negative) for side in (true, before))
    is_positive, is_unseen = row_lengths(positive) > 0, unseen(before, passed, negative)
    masks = {
        "tp": passed & is_positive,
        "fp": passed & ~is_positive,
        "fn": ~passed & is_positive,
        "tn": ~passed & ~is_positive,
        "lost": ~passed * row_lengths(positive),
        "unseen": is_unseen,
        "errors_caused": ~passed & (row_lengths(positive.multiply(before)) > 0),
        "errors_prevented": ~passed & ~is_positive & (row_lengths(alarms) > 0),
    }
    account: dict[str, Any] = {key: (weights @ mask).item() for key, mask in masks.items()}
    for key, concerned in (("errors_caused", is_positive), ("errors_prevented", ~is_positive)):
        account[key] = None if (is_unseen & concerned).any() else account[key]
    scores = filter_scores(is_positive, passed, weights)
    account |= {key.removeprefix("filter_"): score for key, score in scores.items()}
    evaluator = Evaluator(_NAMES, {"hierarchy": hierarchy, "zero_division": 0})
    prepared = evaluator.prepare(truth, {"y_pred": [filtered, unfiltered]}, weights)
    account["scores_with"] = evaluator.scores(prepared, 0)
    account["scores_without"] = (
        dict.fromkeys(_NAMES) if is_unseen.any() else evaluator.scores(prepared, 1)
    )
    after = pattern(filtered.indptr, filtered.codes, size)
    return Encoded(true, after, hierarchy, data.weights), account
