"""CAFA-evaluator's conventions for Fmax and Smin, on one namespace."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from sklearn_hier._labels import Label, listed
from sklearn_hier._parameters import PARAMETERS
from sklearn_hier._targets import ScoredNodes
from sklearn_hier.evaluation import BESIDE_KNOWN, Measure
from sklearn_hier.evaluation.tally import Tally, beside
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._curve import Curve
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks
from sklearn_hier.metrics._curves.whole_curve import Swept, swept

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
