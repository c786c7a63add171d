"""Measures that compare labels as given, without their ancestors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sklearn_hier._targets import check_weights, encode_flat
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import PARTS, Reducer, Tally, node_counts, scores_of
from sklearn_hier.metrics.any_correct import credited


def flat_tallies(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    average: str = "micro",
    classes: Any = None,
    labels: Any = None,
    zero_division: Any = "warn",
) -> dict[str, Tally]:
    """The family's per-sample statistics, by scorer name."""
    reducer = Reducer(average, 1.0, zero_division)
    true, pred, names = encode_flat(y_true, y_pred, hierarchy, classes, labels)
    return reducer.set_tallies("flat", [(true, pred)], names, every_node=labels is not None)


def class_matrices(
    y_true: Any, y_pred: Any, *, hierarchy: Hierarchy | None = None, match_any: bool = False
) -> dict[Any, dict[str, Any]]:
    """For each class, in sorted order: tp, fp, fn, tn, precision, recall and f1."""
    true, pred, names = encode_flat(y_true, y_pred, hierarchy)
    counts = node_counts([credited(true, pred) if match_any else (true, pred)])
    tp, fp, fn = counts.overlap, counts.n_pred - counts.overlap, counts.n_true - counts.overlap
    columns = {"tp": tp, "fp": fp, "fn": fn, "tn": true.shape[0] - tp - fp - fn} | scores_of(counts)
    rows = zip(*(values.tolist() for values in columns.values()))
    return {name: dict(zip(columns, row)) for name, row in zip(names, rows)}


def _scores(
    parts: Iterable[str],
    y_true: Any,
    y_pred: Any,
    hierarchy: Hierarchy | str | None,
    beta: float,
    average: str | None,
    classes: Any,
    labels: Any,
    sample_weight: Any,
    zero_division: Any,
) -> tuple[Any, ...]:
    reducer = Reducer(average, beta, zero_division)
    true, pred, _ = encode_flat(y_true, y_pred, hierarchy, classes, labels)
    weights = check_weights(sample_weight, true.shape[0])
    order = (lambda columns: columns) if labels is None else None
    return reducer.of_sets([(true, pred)], parts, weights, order)


def flat_precision_recall_fscore(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    beta: float = 1.0,
    average: str | None = "micro",
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> tuple[Any, ...]:
    """scikit-learn's precision, recall and F, for every form of ``y``.

    Parameters are as in `hierarchical_precision_recall_fscore`, but `hierarchy` is optional. It
    only says how labels are written: as paths, which are compared whole, or in several
    spellings, as ICD codes are. Two unnamed indicator matrices are matched by position.

    Examples
    --------
    >>> from sklearn_hier import flat_precision_recall_fscore
    >>> flat_precision_recall_fscore([{"cat", "oak"}], [{"cat"}])
    (1.0, 0.5, 0.666...)
    """
    return _scores(
        PARTS,
        y_true,
        y_pred,
        hierarchy,
        beta,
        average,
        classes,
        labels,
        sample_weight,
        zero_division,
    )


def flat_precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    average: str | None = "micro",
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """Flat precision. See `flat_precision_recall_fscore`."""
    return _scores(
        ["precision"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        classes,
        labels,
        sample_weight,
        zero_division,
    )[0]


def flat_recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    average: str | None = "micro",
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """Flat recall. See `flat_precision_recall_fscore`."""
    return _scores(
        ["recall"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        classes,
        labels,
        sample_weight,
        zero_division,
    )[0]


def flat_f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    average: str | None = "micro",
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """Flat F1. See `flat_precision_recall_fscore`."""
    return _scores(
        ["f1"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        classes,
        labels,
        sample_weight,
        zero_division,
    )[0]
