"""CAFA's measures: precision, recall and semantic distance as a threshold sweeps the scores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from sklearn_hier._arrays import row_lengths
from sklearn_hier._labels import Label, listed
from sklearn_hier._targets import ScoredNodes
from sklearn_hier.evaluation import BESIDE_KNOWN, function, measure
from sklearn_hier.evaluation.tally import Piece, Streamed, Tally, divide, refuse_if_zero
from sklearn_hier.metrics._reduce import harmonic_mean
from sklearn_hier.metrics._score_blocks import ScoreBlocks
from sklearn_hier.metrics._sweep import Sweep

_NOTHING = "No sample has a true label in the hierarchy, so there is nothing to score."
_ALL_KNOWN = "No sample has a true label that was not known, so there is nothing to score."


class Curve(NamedTuple):
    """One value for each threshold, in rising order of threshold."""

    thresholds: np.ndarray
    precision: np.ndarray
    recall: np.ndarray
    f1: np.ndarray
    coverage: np.ndarray
    remaining_uncertainty: np.ndarray
    misinformation: np.ndarray

    def distance(self) -> np.ndarray:
        return np.hypot(self.remaining_uncertainty, self.misinformation)

    def usable(self) -> np.ndarray:
        """The thresholds that predict anything. If none does, the lowest stands for all."""
        return (self.coverage > 0) | (self.thresholds == self.thresholds[0])


class Swept(NamedTuple):
    curve: Tally
    targets: np.ndarray  # marks the samples that have a true label
    nothing_left: np.ndarray  # and those of them of which all was known


def _weight_of_nodes(data: ScoredNodes, given: Mapping[Label, float] | None) -> np.ndarray:
    hierarchy = data.hierarchy
    weights = np.ones(hierarchy.graph.size)
    if given is not None:
        weights[0], weights[1:] = 0, np.nan
        nodes = hierarchy.nodes(list(given))
        weights[nodes[nodes >= 0]] = np.array(list(given.values()))[nodes >= 0]
        labels = np.concatenate([data.true.indices, *(system.nodes for system in data.systems)])
        used = hierarchy.graph.ancestors()[np.unique(labels)].indices
        if lacking := hierarchy.named(np.unique(used[np.isnan(weights[used])])):
            raise ValueError(f"node_weights lacks {listed(lacking)}. Give 0 to leave a class out.")
    return np.nan_to_num(weights)


def _turning_points(systems: list[ScoreBlocks], labelled: np.ndarray) -> np.ndarray:
    """The scores of true nodes, and the top score. Between them, a lower threshold only adds
    wrong nodes, so no other threshold can be better."""
    points = []
    for blocks in systems:
        top = blocks.floor
        for (rows, _, scores), hits, _ in blocks:
            points.append(np.unique(scores[hits]))
            top = scores.max(initial=top, where=labelled[rows])
        points.append(np.array([top]))
    return np.unique(np.concatenate(points))


def _swept(
    data: ScoredNodes,
    *,
    thresholds: np.ndarray | None,
    node_weights: Mapping[Label, float] | None,
    propagate: str | None,
    include_root: bool,
    norm: str,
) -> Tally:
    node_weight = _weight_of_nodes(data, node_weights)
    node_weight[0] *= include_root
    return swept(data, node_weight > 0, thresholds, propagate, norm, node_weight).curve


def swept(
    data: ScoredNodes,
    counted: np.ndarray,
    thresholds: np.ndarray | None,
    propagate: str | None,
    norm: str,
    node_weight: np.ndarray,
) -> Swept:
    """The tally of the whole curve. Sweeps of the same `counted` nodes share their scores."""
    labelled, systems = row_lengths(data.true) > 0, ScoreBlocks.of_all(data, counted, propagate)
    if thresholds is None:
        thresholds = data.once(id(systems), partial(_turning_points, systems, labelled))
    sweep, blocks, left = Sweep(thresholds, node_weight, counted), systems[data.place], labelled
    if data.known is not None:
        sides = data.hierarchy.graph.closed(data.true, data.known, include_root=True)
        left = np.concatenate([(true > known) @ node_weight > 0 for true, known in sides])

    def pieces() -> Iterator[Piece]:
        true_weight = np.zeros(len(labelled))
        for block in blocks:
            np.add.at(true_weight, block.true.rows, node_weight[block.true.nodes])
            for piece in sweep.changes(block, true_weight):
                values = piece.values if labelled.all() else piece.values * labelled[piece.rows]
                yield piece._replace(values=values)
        rows = np.flatnonzero(left)
        yield Piece(5, rows, np.zeros_like(rows), true_weight[rows])
        yield Piece(5, rows, np.ones_like(rows))

    levels, nothing = len(thresholds) + 1, _NOTHING if data.known is None else _ALL_KNOWN
    check = partial(refuse_if_zero, nothing, 5 * levels + 1)
    tally = Tally(Streamed(pieces, (6, levels)), partial(_curve, thresholds, norm), check)
    return Swept(tally, labelled, labelled & ~left)


def _curve(thresholds: np.ndarray, norm: str, sums: np.ndarray) -> Curve:
    parts = np.moveaxis(sums.reshape(*sums.shape[:-1], 6, -1), -2, 0)
    true_weight, count = parts[5, ..., :1], parts[5, ..., 1:2]
    means = divide(np.cumsum(parts[:5, ..., :0:-1], axis=-1)[..., ::-1], count, np.nan)
    precision, recall, coverage, right, predicted = means
    missed = np.maximum(divide(true_weight, count, np.nan) - right, 0)
    wrong, recall = np.maximum(predicted - right, 0), recall.clip(0, 1)
    precision = (precision if norm == "gt" else divide(precision, coverage, 0)).clip(0, 1)
    if norm == "pred":
        recall, missed, wrong = (divide(x, coverage, 0) for x in (recall, missed, wrong))
    f1 = harmonic_mean(precision, recall)
    return Curve(thresholds, precision, recall, f1, coverage, missed, wrong)


def _best_f(curve: Curve) -> np.ndarray:
    return curve.f1.max(axis=-1)


def _least_distance(curve: Curve) -> np.ndarray:
    return np.where(curve.usable(), curve.distance(), np.inf).min(axis=-1)


def _has_fixed_levels(*, thresholds: np.ndarray | None) -> bool:
    """Whether 0 is predicted depends on all the scores, but only at thresholds of 0 or less."""
    return thresholds is not None and thresholds[0] > 0


CURVE = BESIDE_KNOWN.then(_swept)


@function(CURVE)
def hierarchical_precision_recall_curve(curve: Tally) -> Tally:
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
    return curve


@measure("fmax", CURVE, summable=_has_fixed_levels)
def fmax_score(curve: Tally) -> Tally:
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
    return curve.mapped(_best_f)


@measure("neg_smin", CURVE, summable=_has_fixed_levels)
def smin_loss(curve: Tally) -> Tally:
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
    return curve.mapped(_least_distance)
