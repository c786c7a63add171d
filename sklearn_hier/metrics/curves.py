"""CAFA's measures: precision, recall and semantic distance as a threshold sweeps the scores."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from sklearn_hier._labels import Label, listed
from sklearn_hier._targets import ScoredNodes
from sklearn_hier.evaluation import BESIDE_KNOWN, function, measure
from sklearn_hier.evaluation.tally import Tally, negated
from sklearn_hier.metrics._curve import Curve
from sklearn_hier.metrics._curves.best_point import CurveSearch
from sklearn_hier.metrics.hierarchical import check_root


def _weight_of_nodes(data: ScoredNodes, given: Mapping[Label, float] | None) -> np.ndarray:
    """Each node's weight. Only those at or above a label in use have to be given."""
    hierarchy = data.hierarchy
    weights = np.ones(hierarchy.graph.size)
    if given is not None:
        weights[0] = 0  # The root need not be given.
        weights[1:] = np.nan
        nodes = hierarchy.nodes(list(given))
        weights[nodes[nodes >= 0]] = np.array(list(given.values()))[nodes >= 0]
        labels = np.concatenate([data.true.indices, *(system.nodes for system in data.systems)])
        used = hierarchy.graph.ancestors()[np.unique(labels)].indices
        if lacking := hierarchy.named(np.unique(used[np.isnan(weights[used])])):
            raise ValueError(f"node_weights lacks {listed(lacking)}. Give 0 to leave a class out.")
    return np.nan_to_num(weights)


def _curve_search(
    data: ScoredNodes,
    *,
    thresholds: np.ndarray | None,
    node_weights: Mapping[Label, float] | None,
    propagate: str | None,
    include_root: bool,
    norm: str,
) -> CurveSearch:
    node_weight = _weight_of_nodes(data, node_weights)
    if not include_root:
        node_weight[0] = 0
    return CurveSearch(data, thresholds, propagate, norm, data.among_chosen(node_weight))


def _pooled_curve_search(
    data: ScoredNodes,
    *,
    thresholds: np.ndarray | None,
    node_weights: Mapping[Label, float] | None,
    propagate: str | None,
    include_root: bool,
) -> CurveSearch:
    return _curve_search(
        data,
        thresholds=thresholds,
        node_weights=node_weights,
        propagate=propagate,
        include_root=include_root,
        norm="micro",
    )


def _least_negated_f(curve: Curve) -> np.ndarray:
    """Fmax as a loss, since `CurveSearch` looks for the least of something."""
    return -curve.f1.max(axis=-1)


def _least_distance(curve: Curve) -> np.ndarray:
    return np.where(curve.usable(), curve.distance(), np.inf).min(axis=-1)


def _has_fixed_levels(*, thresholds: np.ndarray | None) -> bool:
    """Whether 0 is predicted depends on all the scores, but only at thresholds of 0 or less."""
    return thresholds is not None and thresholds[0] > 0


CURVE = BESIDE_KNOWN.then(_curve_search, check_root)


@function(CURVE)
def hierarchical_precision_recall_curve(search: CurveSearch) -> Tally:
    """Precision, recall and semantic distance at each threshold.

    Without `thresholds`, the curve has those scores at which Fmax or Smin can be at its best.
    A node is predicted if its score is at least the threshold; where no score is negative, a
    score of 0 is never predicted. A sample with no true label in the hierarchy is left out.

    Returns
    -------
    Curve
        A named tuple of arrays: ``thresholds``, ``precision``, ``recall``, ``f1``, ``coverage``,
        ``remaining_uncertainty`` and ``misinformation``.

    See Also
    --------
    fmax_score : The best F on the curve.
    smin_loss : The least distance on the curve.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_precision_recall_curve
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_precision_recall_curve(
    ...     ["cat"], [[0.3, 0.6]], hierarchy=taxa, classes=["cat", "dog"]
    ... )
    Curve(thresholds=array([0.3, 0.6]), precision=array([0.666..., 0.5 ...]), ...)
    """
    return search.whole


@measure("fmax", CURVE, summable=_has_fixed_levels)
def fmax_score(search: CurveSearch) -> Tally:
    """CAFA's Fmax: the best F, over thresholds, of mean precision and mean recall.

    Precision is averaged over the samples that have a prediction, and recall over all.
    A node is predicted if its score is at least the threshold; where no score is negative, a
    score of 0 is never predicted. A sample with no true label in the hierarchy is left out.
    CAFA-evaluator counts the root by default.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    hierarchical_precision_recall_curve : The values at each threshold.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, fmax_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> fmax_score(["cat"], [[0.3, 0.6]], hierarchy=taxa, classes=["cat", "dog"])
    0.8
    """
    return search.least(_least_negated_f).within(-1, 0).mapped(negated)


@measure(
    "fmax_micro", BESIDE_KNOWN.then(_pooled_curve_search, check_root), summable=_has_fixed_levels
)
def fmax_micro_score(search: CurveSearch) -> Tally:
    """The best F, over thresholds, of the nodes of all samples pooled: CAFA's best ``f_micro``.

    A node is predicted if its score is at least the threshold; where no score is negative, a
    score of 0 is never predicted. A sample with no true label in the hierarchy is left out.
    CAFA-evaluator counts the root by default.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    fmax_score : Of precision and recall that are averaged over the samples.
    tune_threshold : Finds the threshold for hierarchical F.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, fmax_micro_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> true, scores = [{"cat", "oak"}, {"dog"}], [[0.9, 0, 0], [0, 0.8, 0]]
    >>> fmax_micro_score(true, scores, hierarchy=taxa, classes=["cat", "dog", "oak"])
    0.8
    """
    return search.least(_least_negated_f).within(-1, 0).mapped(negated)


@measure("neg_smin", CURVE, summable=_has_fixed_levels)
def smin_loss(search: CurveSearch) -> Tally:
    """CAFA's Smin: the least ``hypot(ru, mi)`` over the thresholds that predict anything.

    ru and mi are the mean weights of the nodes missed and wrongly predicted.
    A node is predicted if its score is at least the threshold; where no score is negative, a
    score of 0 is never predicted. A sample with no true label in the hierarchy is left out.

    Returns
    -------
    float
        0 or more; lower is better. The scorer is ``neg_smin``.

    See Also
    --------
    information_accretion : The `node_weights` behind published figures.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, smin_loss
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> smin_loss(["cat"], [[0.3, 0.6]], hierarchy=taxa, classes=["cat", "dog"])
    1.0
    """
    return search.least(_least_distance).within(0)
