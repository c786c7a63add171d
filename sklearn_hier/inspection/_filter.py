"""A binary filter in front of the classifier."""

from __future__ import annotations

from typing import Any

import numpy as np

from sklearn_hier._arrays import keep_entries, offsets, pattern, row_lengths
from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._targets import Encoded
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


def apply_filter(
    data: Encoded, passed: np.ndarray, negative_label: Label, weights: np.ndarray
) -> tuple[Encoded, dict[str, Any]]:
    """The data after the filter, and an account of what the filter did."""
    hierarchy = with_negative(data.hierarchy, negative_label)
    size, negative = hierarchy.graph.size, hierarchy.node(negative_label)
    true, before = (pattern(side.indptr, side.indices, size) for side in data[:2])
    replaced = pattern(offsets(~passed), np.full((~passed).sum(), negative), size)
    after = keep_entries(before, np.repeat(passed, row_lengths(before))) + replaced

    positive, alarms = (keep_entries(side, side.indices != negative) for side in (true, before))
    is_positive = row_lengths(positive) > 0
    masks = {
        "tp": passed & is_positive,
        "fp": passed & ~is_positive,
        "fn": ~passed & is_positive,
        "tn": ~passed & ~is_positive,
        "errors_caused": ~passed & (row_lengths(positive.multiply(before)) > 0),
        "errors_prevented": ~passed & ~is_positive & (row_lengths(alarms) > 0),
    }
    account: dict[str, Any] = {key: (weights @ mask).item() for key, mask in masks.items()}
    tp, fp, fn = (np.array(account[key]) for key in ("tp", "fp", "fn"))
    account |= {key: float(x) for key, x in scores_of(Counts(tp, tp + fn, tp + fp)).items()}
    evaluator = Evaluator(_NAMES, {"hierarchy": hierarchy, "zero_division": 0})
    truth, *systems = (
        LabelRows(hierarchy.names, x.indptr, x.indices) for x in (true, after, before)
    )
    prepared = evaluator.prepare(truth, {"y_pred": systems}, weights)
    account["scores_with"] = evaluator.scores(prepared, 0)
    account["scores_without"] = evaluator.scores(prepared, 1)
    return Encoded(true, after, hierarchy, data.weights), account
