"""The tally of precision, recall and semantic distance at each of many thresholds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._targets import ScoredNodes
from sklearn_hier._targets._thresholds import in_precision
from sklearn_hier._utils.arrays import first_of_runs, row_lengths
from sklearn_hier.evaluation.tally import Piece, Streamed, Tally, divide, refuse_if_zero
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks
from sklearn_hier.metrics._curves.sweep import Sweep
from sklearn_hier.metrics._reduce import harmonic_mean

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
    targets: np.ndarray  # marks the samples that are scored
    nothing_left: np.ndarray  # and those of them of which all was known


def _turning_points(systems: list[ScoreBlocks], labelled: np.ndarray, norm: str) -> np.ndarray:
    """The scores of true nodes, and the top score. Between them, a lower threshold only adds
    wrong nodes, so no other threshold can be better. But with ``norm="pred"`` it also helps to
    cover one more sample, so each sample's top score is among them."""
    points = []
    for blocks in systems:
        top = blocks.floor
        for (rows, _, scores), hits, _ in blocks:
            points.append(np.unique(scores[hits]))
            starts = np.flatnonzero(first_of_runs(rows))
            tops = np.maximum.reduceat(scores, starts)[labelled[rows[starts]]]
            points.append(tops if norm == "pred" else tops[:0])
            top = tops.max(initial=top)
        points.append(np.array([top]))
    return np.unique(np.concatenate(points))


def targets(data: ScoredNodes, node_weight: np.ndarray) -> np.ndarray:
    """Marks the samples that are scored: those with a true label.

    With known or chosen terms, as in CAFA-evaluator-PK, it must bring in a node that counts.
    """
    if data.known is None and data.chosen is None:
        return row_lengths(data.true) > 0
    blocks = data.hierarchy.graph.closed(data.true, include_root=True)
    return np.concatenate([true @ node_weight > 0 for (true,) in blocks])


def swept(
    data: ScoredNodes,
    counted: np.ndarray,
    thresholds: Any,
    propagate: str | None,
    norm: str,
    node_weight: np.ndarray,
) -> Swept:
    """The tally of the whole curve. Sweeps of the same `counted` nodes share their scores."""
    labelled, systems = targets(data, node_weight), ScoreBlocks.of_all(data, counted, propagate)
    blocks, left = systems[data.place], labelled
    if thresholds is None:
        key = id(systems), norm, labelled.tobytes()
        thresholds = met = data.once(key, partial(_turning_points, systems, labelled, norm))
    elif isinstance(thresholds, range):
        met = thresholds
    else:
        met = in_precision(thresholds, blocks.scores.dtype).astype(float)
    sweep = Sweep(met, node_weight, counted)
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
    totals = np.cumsum(parts[:5, ..., :0:-1], axis=-1)[..., ::-1]
    return curve_of(thresholds, norm, totals, parts[5, ..., :1], parts[5, ..., 1:2])


def curve_of(thresholds: Any, norm: str, totals: np.ndarray, true_weight: Any, count: Any) -> Curve:
    """From the totals of `Sweep`'s five statistics at each threshold."""
    precision, recall, coverage, right, predicted = divide(totals, count, np.nan)
    missed = np.maximum(divide(true_weight, count, np.nan) - right, 0)
    wrong, recall = np.maximum(predicted - right, 0), recall.clip(0, 1)
    precision = (precision if norm == "gt" else divide(precision, coverage, 0)).clip(0, 1)
    if norm == "pred":
        recall, missed, wrong = (divide(x, coverage, 0) for x in (recall, missed, wrong))
    f1 = harmonic_mean(precision, recall)
    return Curve(thresholds, precision, recall, f1, coverage, missed, wrong)
