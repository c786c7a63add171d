"""CAFA's measures: precision, recall and semantic distance as a threshold sweeps the scores.

The truth gets its ancestors, and scores go up the hierarchy as `propagate` says. A node is
predicted if its score reaches the threshold. Without `thresholds` the best point is exact, so it
can be better than the best on CAFA's grid. The sweep itself is in ``_curves/``.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from sklearn_hier._labels import Label, listed
from sklearn_hier._parameters import PARAMETERS
from sklearn_hier._targets import ScoredNodes
from sklearn_hier.evaluation import BESIDE_KNOWN, Measure, function, measure
from sklearn_hier.evaluation.tally import Tally, beside, negated
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._curves.curve import Curve, CurveSearch, Swept, swept
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks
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


# --------------------------------------------------------------------------------------------------
# CAFA-evaluator's conventions for Fmax and Smin, on one namespace.
# --------------------------------------------------------------------------------------------------


GRID = np.arange(0.01, 1, 0.01)  # with its rounding errors, on which published figures depend


def _term_weights(hierarchy: Hierarchy, given: Mapping[Label, float]) -> np.ndarray:
    """A term that is not given under its own name weighs 0."""
    weights = np.array([given.get(name, 0.0) for name in hierarchy.names])
    if given.keys().isdisjoint(hierarchy.labels):
        raise ValueError(
            f"The weights are for other terms ({listed(given, 3)}) than the hierarchy's "
            f"({listed(hierarchy.labels, 3)})."
        )
    return weights


def _both_curves(
    data: ScoredNodes,
    *,
    thresholds: np.ndarray | None,
    node_weights: Mapping[Label, float] | None,
    no_orphans: bool,
    propagate: str | None,
    norm: str,
) -> dict[bool, Swept]:
    """By whether it is weighted, a tally of two curves: the one to be read, and the plain one."""
    hierarchy, graph = data.hierarchy, data.hierarchy.graph
    if thresholds is None:
        data.systems[data.place].table.check_probabilities("CAFA's thresholds are 0.01 to 0.99")
        thresholds = GRID
    is_term = np.ones(graph.size, dtype=bool)
    orphan_level = 0
    if hierarchy.root is None:  # An added root is no term, so the orphans are its children.
        is_term[0] = False
        orphan_level = 1
    counted = data.among_chosen(is_term)
    sweep = partial(swept, data, counted, thresholds, propagate, norm)
    if node_weights is None:  # One walk will do, and keeping its blocks would take time.
        ScoreBlocks.of_all(data, counted, propagate)[data.place].room = 0
    plain_weights = counted.astype(float)
    if no_orphans:
        plain_weights[graph.level <= orphan_level] = 0
    # CAFA-evaluator takes the usable thresholds from the unweighted curve, even for weighted
    # figures. So each tally gives a pair of curves, of which the second is the plain one.
    plain = sweep(plain_weights)
    curve, pooled = plain.curve.mapped(_twice), plain.pooled.mapped(_twice)
    curves = {False: plain._replace(curve=curve, pooled=pooled)}
    if node_weights is not None:
        weighted = sweep(_term_weights(hierarchy, node_weights) * counted)
        curve = beside(weighted.curve, plain.curve)
        pooled = curve._replace(finish=beside(weighted.pooled, plain.curve).finish)
        curves[True] = weighted._replace(curve=curve, pooled=pooled)
    return curves


def _twice(curve: Curve) -> tuple[Curve, Curve]:
    return curve, curve


def _check_one_namespace(*, hierarchy: Any) -> None:
    names = set(getattr(hierarchy, "namespaces", {}).values())
    if len(names) > 1:
        raise ValueError(
            f"CAFA scores each namespace by itself, but the hierarchy has {listed(sorted(names))}. "
            "Read one at a time, with io.read_hierarchy(path, namespace=...), and pass "
            'handle_unknown="ignore" for the terms of the others.'
        )


_THRESHOLDS = PARAMETERS["thresholds"]._replace(text="By default 0.01, 0.02, ... 0.99.")
CURVES = BESIDE_KNOWN.then(_both_curves, _check_one_namespace, thresholds=_THRESHOLDS)
PLAIN_CURVE = Measure(
    "curve", CURVES.then(lambda curves: curves[False].curve.mapped(itemgetter(0)))
)


def optimum(name: str, part: str, weighted: bool, curves: dict[bool, Swept]) -> Tally:
    """The tally of "fmax", "fmax_micro" or "smin"; or of its "_threshold" or "_coverage"."""
    if name == "fmax_micro":
        return curves[weighted].pooled.mapped(partial(_at_optimum, "fmax", part))
    tally = curves[weighted].curve.mapped(partial(_at_optimum, name, part))
    return tally.within(0) if name + part == "smin" else tally


def _at_optimum(name: str, part: str, curves: tuple[Curve, Curve]) -> np.ndarray:
    curve, plain = curves
    if name == "fmax":
        values, losses = curve.f1, -curve.f1
    else:
        values = losses = curve.distance()
    losses = np.where(plain.usable(), losses, np.inf)
    # Sums in another order must not decide a tie, which goes to the lowest threshold.
    is_best = losses <= losses.min(axis=-1, keepdims=True) + 1e-12
    best = is_best.argmax(axis=-1, keepdims=True)
    shown = {"": values, "_threshold": curve.thresholds, "_coverage": curve.coverage}[part]
    return np.take_along_axis(np.broadcast_to(shown, values.shape), best, -1)[..., 0]
