"""Each sample's statistics at many thresholds at once, in one pass over the scores."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from sklearn_hier._utils.arrays import first_of_runs, matrix_blocks
from sklearn_hier._utils.sorted_rows import count_reaching
from sklearn_hier.evaluation.tally import Piece, divide
from sklearn_hier.metrics._curve import COVERAGE, PRECISION, PREDICTED_WEIGHT, RECALL, RIGHT_WEIGHT
from sklearn_hier.metrics._curves.levels import ThresholdLevels
from sklearn_hier.metrics._curves.score_blocks import DenseBlock, ScoreBlock


class ThresholdSteps:
    """A score's *level* is the number of (rising) thresholds that it reaches, and a *step* is the
    nodes of one sample at one level.

    If the thresholds are a range, the scores are their own levels.
    """

    def __init__(self, thresholds: Any, node_weight: np.ndarray, counted: np.ndarray) -> None:
        self.thresholds, self.node_weight = thresholds, node_weight
        self.is_unweighted = bool((node_weight[counted] == 1).all())
        self._lookup = ThresholdLevels(thresholds)

    def _levels(self, scores: np.ndarray) -> np.ndarray:
        if isinstance(self.thresholds, range):
            return np.maximum(scores, 0).astype(np.int64)
        return self._lookup.of(scores)

    def changes(self, block: ScoreBlock, true_weight: np.ndarray) -> Iterator[Piece]:
        """What each level adds, over the next higher one, to five statistics of a sample:
        precision, recall, having a prediction, right weight and predicted weight."""
        rows, nodes, scores = block.scored
        top = len(self.thresholds)
        if not len(rows):
            return
        levels, level_bits = self._levels(scores), top.bit_length()
        # A key names a step. Keys sort by sample, and then by falling threshold.
        keys = ((rows - rows[0]) << level_bits) + (top - levels)
        hits = block.hits
        if self.is_unweighted:
            steps, step_weight = sums_by_key(keys, None)
        else:
            steps, step_weight = sums_by_key(keys, self.node_weight[nodes])
            hits = hits[self.node_weight[nodes[hits]] > 0]
        if not len(steps):
            return
        step_rows = (steps >> level_bits) + rows[0]
        step_levels = top - (steps & ((1 << level_bits) - 1))
        hit_rows, hit_levels = rows[hits], levels[hits]
        hit_weight = self.node_weight[nodes[hits]]
        right_weight = np.bincount(np.searchsorted(steps, keys[hits]), hit_weight, len(steps))
        first = np.flatnonzero(first_of_runs(step_rows))  # each sample's first step
        precision = divide(running_sums(right_weight, first), running_sums(step_weight, first), 0)
        precision_gain = np.diff(precision, prepend=0)
        precision_gain[first] = precision[first]
        yield Piece(PRECISION, step_rows, step_levels, precision_gain)
        yield Piece(RECALL, hit_rows, hit_levels, hit_weight / true_weight[hit_rows])
        yield Piece(COVERAGE, step_rows[first], step_levels[first])
        yield Piece(RIGHT_WEIGHT, hit_rows, hit_levels, hit_weight)
        yield Piece(PREDICTED_WEIGHT, step_rows, step_levels, step_weight)

    def changes_in_table(self, block: DenseBlock, true_weight: np.ndarray) -> Iterator[Piece]:
        """The same where every node weighs 1, so that a node's place in its sample's ranking says
        how much is predicted with it. That spares dense scores most of the work."""
        ordered = np.array(block.scores.T, order="C")
        ordered.sort(axis=1)
        count, width = ordered.shape
        rows, _, scores = block.true
        hit_rows, hit_scores = rows[scores > -np.inf], scores[scores > -np.inf]
        samples, indptr = hit_rows - block.rows[0], np.arange(count + 1) * width
        places = count_reaching(ordered.ravel(), indptr, samples, hit_scores, np.greater_equal)
        hit_levels = self._levels(hit_scores)
        yield Piece(PRECISION, hit_rows, hit_levels, 1 / places)
        yield Piece(RECALL, hit_rows, hit_levels, 1 / true_weight[hit_rows])
        yield Piece(RIGHT_WEIGHT, hit_rows, hit_levels)
        covered, tops = block.tops()
        yield Piece(COVERAGE, covered, self._levels(tops))
        # Rows rise, so they end with place 1.
        # The node in place n lowers what each right node before it adds, from 1 / (n - 1) to 1 / n.
        dilution = np.append(-np.diff(1 / np.arange(width, 0, -1)), 0)
        for part in matrix_blocks(ordered):
            in_part = (samples >= part.start) & (samples < part.stop)
            cells = (samples[in_part] - part.start) * width + width - places[in_part]
            shape, scores = ordered[part].shape, ordered[part].ravel()
            hits = np.bincount(cells, minlength=len(scores)).reshape(shape)
            right_before = hits.sum(axis=1, keepdims=True) - hits.cumsum(axis=1)
            levels = self._levels(scores)
            levels[scores <= block.floor] = 0
            rows = np.repeat(block.rows[part], width)
            yield Piece(PRECISION, rows, levels, (right_before * dilution).ravel())
            yield Piece(PREDICTED_WEIGHT, rows, levels)


def running_sums(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Cumulative sums that begin anew at each of some places, of which the first is 0."""
    total = np.cumsum(values)
    before_run = total[starts] - values[starts]
    return total - np.repeat(before_run, np.diff(starts, append=len(total)))


def sums_by_key(keys: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys whose weights add up to more than 0, rising, and those sums."""
    bound = int(keys.max(initial=0)) + 1
    # The keys are dense enough to count in a table, which needs no sort.
    if bound <= 2 * len(keys):
        sums = np.bincount(keys, weights).astype(float, copy=False)
        return np.flatnonzero(sums), sums[sums > 0]
    if bound < 2**31:
        keys = keys.astype(np.int32)  # These sort more quickly.
    if weights is None:
        ordered = np.sort(keys)
        starts = np.flatnonzero(first_of_runs(ordered))
        return ordered[starts].astype(np.int64), np.diff(starts, append=len(keys)).astype(float)
    order = np.argsort(keys)
    ordered = keys[order]
    starts = np.flatnonzero(first_of_runs(ordered))
    sums = np.add.reduceat(weights[order], starts)
    return ordered[starts[sums > 0]].astype(np.int64), sums[sums > 0]
