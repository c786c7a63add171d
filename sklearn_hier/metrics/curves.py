"""CAFA's measures: precision, recall and semantic distance as a threshold sweeps the scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import Label, listed
from sklearn_hier._targets import check_weights, class_names
from sklearn_hier._targets._scores import Scored, encode_scores
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import divide
from sklearn_hier.metrics._score_blocks import ScoreBlocks
from sklearn_hier.metrics._sweep import Sweep


class Curve(NamedTuple):
    """One value for each threshold, in rising order of threshold."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    coverage: np.ndarray
    remaining_uncertainty: np.ndarray
    misinformation: np.ndarray


def check_thresholds(thresholds: Any) -> np.ndarray:
    """The distinct thresholds, rising."""
    values = np.asarray(thresholds, dtype=float)
    if values.ndim != 1 or not len(values) or np.isnan(values).any():
        raise ValueError(f"thresholds must be a list of numbers; got {thresholds!r:.60}.")
    return np.unique(values)


def check_node_weights(node_weights: Any) -> dict[Label, float]:
    if not hasattr(node_weights, "items"):
        raise ValueError(
            "node_weights must be a dict from label to weight; see information_accretion."
        )
    weights = {label: float(weight) for label, weight in node_weights.items()}
    if bad := [label for label, weight in weights.items() if not 0 <= weight < np.inf]:
        raise ValueError(
            f"node_weights must be finite and not negative, unlike those of {listed(bad)}."
        )
    return weights


def _weight_of_nodes(data: Scored, node_weights: Any, include_root: bool) -> np.ndarray:
    hierarchy = data.hierarchy
    weights = np.ones(hierarchy._graph.size)
    if node_weights is not None:
        given = check_node_weights(node_weights)
        weights[0], weights[1:] = 0, np.nan
        for label, weight in zip(class_names(list(given), hierarchy._is_paths), given.values()):
            if label in hierarchy._index:
                weights[hierarchy._index[label]] = weight
        used = hierarchy._graph.ancestors()[np.union1d(data.nodes, data.true.indices)].indices
        if lacking := hierarchy._named(np.unique(used[np.isnan(weights[used])])):
            raise ValueError(f"node_weights lacks {listed(lacking)}. Give 0 to leave a class out.")
    weights[0] *= include_root
    return np.nan_to_num(weights)


def _turning_points(blocks: ScoreBlocks) -> np.ndarray:
    """The scores of true nodes, and the top score. Between them, a lower threshold only adds
    wrong nodes, so no other threshold can be better."""
    points, top = [], 0.0
    for block in blocks:
        points.append(np.unique(block.scored.scores[block.hits]))
        top = max(top, block.scored.scores.max(initial=0))
    return np.unique(np.concatenate([*points, [top]]))


def hierarchical_precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    thresholds: Any = None,
    node_weights: Mapping[Label, float] | None = None,
    propagate: str = "max",
    include_root: bool = False,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> Curve:
    """The values that `fmax_score` and `smin_loss` take the best of; parameters are theirs.

    Without `thresholds`, the curve has those scores at which either measure can be at its best.

    Returns
    -------
    Curve
        A named tuple of arrays: ``thresholds``, ``precision``, ``recall``, ``f1``, ``coverage``,
        ``remaining_uncertainty`` and ``misinformation``.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_precision_recall_curve
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> options = {"hierarchy": taxa, "classes": ["cat", "dog"]}
    >>> curve = hierarchical_precision_recall_curve(["cat"], [[0.3, 0.6]], **options)
    >>> print(curve.thresholds[curve.f1.argmax()])
    0.3
    """
    data = encode_scores(y_true, y_score, hierarchy, classes, handle_unknown)
    count = data.true.shape[0]
    shares = check_weights(sample_weight, count)
    shares = np.ones(count) if shares is None else shares
    if not shares.all():
        kept = np.flatnonzero(shares)
        data, shares = data._replace(true=data.true[kept], scores=data.scores[kept]), shares[kept]
    node_weight = _weight_of_nodes(data, node_weights, include_root)
    blocks = ScoreBlocks(data, node_weight > 0, propagate)
    levels = _turning_points(blocks) if thresholds is None else check_thresholds(thresholds)

    sweep = Sweep(levels, node_weight, shares)
    true_weight, changes = np.zeros(len(shares)), np.zeros((5, len(levels)))
    for block in blocks:
        np.add.at(true_weight, block.true.rows, node_weight[block.true.nodes])
        changes += sweep.changes(block, true_weight)
    sums = np.cumsum(changes[:, ::-1], axis=1)[:, ::-1] / shares.sum()
    precision, recall, coverage, right, predicted = sums
    precision, recall = np.clip([divide(precision, coverage, 0), recall], 0, 1)
    f1 = divide(2 * precision * recall, precision + recall, 0)
    missed = np.maximum(shares @ true_weight / shares.sum() - right, 0)
    return Curve(levels, precision, recall, f1, coverage, missed, np.maximum(predicted - right, 0))


def fmax_score(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    thresholds: Any = None,
    node_weights: Mapping[Label, float] | None = None,
    propagate: str = "max",
    include_root: bool = False,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> float:
    """CAFA's Fmax: the best F, over thresholds, of mean precision and mean recall.

    A node is predicted if its score is at least the threshold, and above 0. Precision is averaged
    over the samples that have a prediction, and recall over all.

    Parameters
    ----------
    y_true, y_score, classes, sample_weight
        As in `label_map_score`.
    hierarchy, include_root, handle_unknown
        As in `hierarchical_precision_recall_fscore`. CAFA-evaluator counts the root by default.
    thresholds : array-like, optional
        By default the result is exact, over all distinct scores.
    node_weights : dict, optional
        The weight of each class, usually from `information_accretion`. By default all are 1.
    propagate : {"max", "sum"}, default="max"
        A node's score is the maximum, or the sum, over itself and its descendants. The sum suits
        the probabilities of classes that exclude each other.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, fmax_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> fmax_score(["cat"], [[0.3, 0.6]], hierarchy=taxa, classes=["cat", "dog"])
    0.8
    """
    curve = hierarchical_precision_recall_curve(
        y_true,
        y_score,
        hierarchy=hierarchy,
        classes=classes,
        thresholds=thresholds,
        node_weights=node_weights,
        propagate=propagate,
        include_root=include_root,
        sample_weight=sample_weight,
        handle_unknown=handle_unknown,
    )
    return float(curve.f1.max())


def smin_loss(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    thresholds: Any = None,
    node_weights: Mapping[Label, float] | None = None,
    propagate: str = "max",
    include_root: bool = False,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> float:
    """CAFA's Smin: the least ``hypot(ru, mi)`` over the thresholds that predict anything.

    ru and mi are the mean weights of the nodes missed and wrongly predicted. Parameters are as
    in `fmax_score`; published figures take `node_weights` from `information_accretion`.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, smin_loss
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> smin_loss(["cat"], [[0.3, 0.6]], hierarchy=taxa, classes=["cat", "dog"])
    1.0
    """
    curve = hierarchical_precision_recall_curve(
        y_true,
        y_score,
        hierarchy=hierarchy,
        classes=classes,
        thresholds=thresholds,
        node_weights=node_weights,
        propagate=propagate,
        include_root=include_root,
        sample_weight=sample_weight,
        handle_unknown=handle_unknown,
    )
    distance = np.hypot(curve.remaining_uncertainty, curve.misinformation)
    return float(distance[curve.coverage > 0].min() if curve.coverage.any() else distance[0])
