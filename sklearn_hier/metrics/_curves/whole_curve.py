"""The tally of a whole curve, from one sweep over the scores."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._targets import ScoredNodes
from sklearn_hier._targets._thresholds import in_precision
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.evaluation.tally import Piece, Streamed, Tally, refuse_if_zero
from sklearn_hier.metrics._curve import N_PARTS, N_SAMPLES, OVERALL, TRUE_WEIGHT, _curve
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks
from sklearn_hier.metrics._curves.threshold_steps import ThresholdSteps

_NOTHING = "No sample has a true label in the hierarchy, so there is nothing to score."
_ALL_KNOWN = "No sample has a true label that was not known, so there is nothing to score."


class Swept(NamedTuple):
    curve: Tally
    pooled: Tally  # the curve of the same statistics with micro-averaged precision and recall
    targets: np.ndarray  # marks the samples that are scored
    nothing_left: np.ndarray  # and those of them of which all was known


def _turning_points(systems: list[ScoreBlocks], is_target: np.ndarray, norm: str) -> np.ndarray:
    """The scores of true nodes, and the top score. Between them, a lower threshold only adds
    wrong nodes, so no other threshold can be better. But with ``norm="pred"`` it also helps to
    cover one more sample, so each sample's top score is among them."""
    points = []
    for blocks in systems:
        top = blocks.floor
        for block in blocks.quickest():
            points.append(np.unique(block.true.scores[block.true.scores > -np.inf]))
            rows, sample_tops = block.tops()
            sample_tops = sample_tops[is_target[rows]]
            if norm == "pred":
                points.append(sample_tops)
            top = sample_tops.max(initial=top)
        points.append(np.array([top], dtype=float))
    return np.unique(np.concatenate(points))


def targets(data: ScoredNodes, node_weight: np.ndarray) -> np.ndarray:
    """Marks the samples that are scored: those with a true label.

    With known or chosen terms, as in CAFA-evaluator-PK, it must bring in a node that counts.
    """
    if data.known is None and data.chosen is None:
        return row_lengths(data.true) > 0
    blocks = data.hierarchy.graph.closed(data.true, include_root=True)
    return np.concatenate([true @ node_weight > 0 for (true,) in blocks])


def with_truth_left(data: ScoredNodes, node_weight: np.ndarray) -> np.ndarray:
    """Marks the `targets` of which not all was known."""
    if data.known is None:
        return targets(data, node_weight)
    sides = data.hierarchy.graph.closed(data.true, data.known, include_root=True)
    return np.concatenate([(true > known) @ node_weight > 0 for true, known in sides])


def swept(
    data: ScoredNodes,
    counted: np.ndarray,
    thresholds: Any,
    propagate: str | None,
    norm: str,
    node_weight: np.ndarray,
) -> Swept:
    """The tally of the whole curve. Sweeps of the same `counted` nodes share their scores."""
    is_target = targets(data, node_weight)
    systems = ScoreBlocks.of_all(data, counted, propagate)
    blocks = systems[data.place]
    if thresholds is None:
        # All systems are swept at the same thresholds, so that their statistics line up.
        key = id(systems), norm, is_target.tobytes()
        thresholds = data.once(key, partial(_turning_points, systems, is_target, norm))
        comparable = thresholds
    elif isinstance(thresholds, range):
        comparable = thresholds
    else:
        # A threshold of 0.3 must let a float32 score of 0.3 pass.
        comparable = in_precision(thresholds, blocks.scores.dtype).astype(float)
    steps = ThresholdSteps(comparable, node_weight, counted)
    has_truth_left = with_truth_left(data, node_weight)

    def pieces() -> Iterator[Piece]:
        true_weight = np.zeros(len(is_target))
        by_table = blocks.is_dense and steps.is_unweighted
        changes: Any = steps.changes_in_table if by_table else steps.changes
        for block in blocks.tables() if by_table else blocks:
            np.add.at(true_weight, block.true.rows, node_weight[block.true.nodes])
            for piece in changes(block, true_weight):
                if is_target.all():
                    yield piece
                else:
                    yield piece._replace(values=piece.values * is_target[piece.rows])
        rows = np.flatnonzero(has_truth_left)
        yield Piece(OVERALL, rows, np.full_like(rows, TRUE_WEIGHT), true_weight[rows])
        yield Piece(OVERALL, rows, np.full_like(rows, N_SAMPLES))

    n_levels = len(thresholds) + 1
    if_none = _NOTHING if data.known is None else _ALL_KNOWN
    check = partial(refuse_if_zero, if_none, OVERALL * n_levels + N_SAMPLES)
    tally = Tally(Streamed(pieces, (N_PARTS, n_levels)), partial(_curve, thresholds, norm), check)
    pooled = tally._replace(finish=partial(_curve, thresholds, "micro"))
    return Swept(tally, pooled, is_target, is_target & ~has_truth_left)
