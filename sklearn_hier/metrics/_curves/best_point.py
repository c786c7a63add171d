"""Finds a curve's best point from the highest scores alone, where the others cannot beat it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy

from sklearn_hier._targets._prepared import NodeScores, ScoredNodes
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier._targets._thresholds import in_precision, passing
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import row_offsets
from sklearn_hier.evaluation.tally import Deferred, Tally, divide
from sklearn_hier.metrics._curve import (
    COVERAGE,
    N_PARTS,
    N_SAMPLES,
    OVERALL,
    RIGHT_WEIGHT,
    TRUE_WEIGHT,
    Curve,
    curve_of,
)
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks
from sklearn_hier.metrics._curves.whole_curve import swept, targets

Loss = Callable[[Curve], Any]
_FIRST_TRY = 6  # scores for each true label
_GROWTH = 4  # from each try to the next
_DENSE = 1 / 8  # of the cells: with more, it is quicker to take all
_PROBES = 100_000  # scores drawn to judge where to cut


class CurveSearch:
    """One system's curve. Resampling needs all of it, but a score only its best point."""

    def __init__(
        self,
        data: ScoredNodes,
        thresholds: np.ndarray | None,
        propagate: str | None,
        norm: str,
        node_weight: np.ndarray,
    ) -> None:
        self.data, self.thresholds, self.propagate = data, thresholds, propagate
        self.norm, self.node_weight, self.counted = norm, node_weight, node_weight > 0
        self._tried: dict[float, tuple[Tally, ScoreBlocks]] = {}

    def _swept(self, data: ScoredNodes, thresholds: Any) -> Tally:
        result = swept(data, self.counted, thresholds, self.propagate, self.norm, self.node_weight)
        return result.curve

    def _blocks(self, data: ScoredNodes) -> ScoreBlocks:
        return ScoreBlocks.of_all(data, self.counted, self.propagate)[data.place]

    @cached_property
    def whole(self) -> Tally:
        return self._swept(self.data, self.thresholds)

    def least(self, loss: Loss) -> Tally:
        """The tally of a curve's least loss, which no wrong node lowers and no right one raises."""
        tally = Deferred(lambda: self.whole).tally() if self.thresholds is None else self.whole
        return tally.mapped(loss)._replace(shortcut=partial(self._search, loss))

    def _search(self, loss: Loss, weights: np.ndarray | None) -> float | None:
        """The least loss, or None if it takes the whole curve to find it."""
        for cut in self._cuts():
            if cut not in self._tried:
                self._tried[cut] = self._curve_from(cut)
            tally, blocks = self._tried[cut]
            sums = tally.statistics.total(weights).reshape(N_PARTS, -1)
            best = min(map(loss, self._turning_parts(sums)), default=None)
            if best is None:
                continue
            if cut == -np.inf or best < loss(self._bound_below_cut(blocks, weights)):
                return float(best)
        return None

    def _cuts(self) -> Iterator[float]:
        """Falling scores, each of which lets `_GROWTH` times as many pass; then -inf, if few
        enough scores matter."""
        blocks = self._blocks(self.data)
        is_sparse = scipy.sparse.issparse(blocks.scores)
        can_drop_low_scores = self.propagate in (None, "max") and self.data.known is None
        if not can_drop_low_scores or (is_sparse and blocks.floor < 0):
            return
        values = blocks.scores.data if is_sparse else blocks.scores
        places = np.random.default_rng(0).integers(values.size or 1, size=min(values.size, _PROBES))
        probes = np.sort(values.flat[places])[::-1]
        lowest = blocks.floor if self.thresholds is None else max(blocks.floor, self.thresholds[0])
        n_that_matter = values.size * np.count_nonzero(probes > lowest) / max(len(probes), 1)
        most = _DENSE * np.prod(blocks.scores.shape)
        n_passing = _FIRST_TRY * (blocks.true.nnz + 1)
        while n_passing < min(n_that_matter / 2, most):
            yield float(probes[n_passing * len(probes) // values.size])
            n_passing *= _GROWTH
        if n_that_matter <= most and (self.thresholds is None or not is_sparse):
            yield -np.inf

    def _curve_from(self, cut: float) -> tuple[Tally, ScoreBlocks]:
        """The curve from a cut up. Scores give way to their levels, whose maxima are the same."""
        given = self._blocks(self.data)
        if self.thresholds is None:
            rows, columns, scores = passing(given.scores, max(cut, given.floor))
            thresholds, places = np.unique(scores, return_inverse=True)
        else:
            thresholds = in_precision(self.thresholds, given.scores.dtype)
            last_below_cut = max(np.searchsorted(thresholds, cut, "right") - 1, 0)
            thresholds = thresholds[last_below_cut:]
            rows, columns, scores = passing(given.scores, max(thresholds[0], given.floor))
            places = np.searchsorted(thresholds, scores, "right") - 1
        arrays = places + 1.0, columns, row_offsets(rows, given.scores.shape[0])
        levels = ScoreTable(scipy.sparse.csr_array(arrays, given.scores.shape))
        made: dict[Any, Any] = {}

        def once(key: Any, make: Callable[[], Any]) -> Any:
            """What is derived from the levels must not be shared with the real scores."""
            if key not in made:
                made[key] = make()
            return made[key]

        data = self.data._replace(systems=[NodeScores(levels, given.nodes)], place=0, once=once)
        return self._swept(data, range(len(thresholds) + 1)), self._blocks(data)

    def _turning_parts(self, sums: np.ndarray) -> Iterator[Curve]:
        """In parts that fit the CPU's cache, the points that gain a right node or a sample."""
        true_weight, n_samples = sums[OVERALL, TRUE_WEIGHT], sums[OVERALL, N_SAMPLES]
        highest_first = sums[:OVERALL, :0:-1]  # Level 0 reaches no threshold.
        width = limits.BLOCK_ENTRIES // 8 + 1
        totals = np.zeros((len(highest_first), 1))
        for start in range(0, highest_first.shape[1], width):
            gains = highest_first[:, start : start + width]
            totals = totals[:, -1:] + np.cumsum(gains, axis=1)
            points = np.flatnonzero(gains[COVERAGE] + gains[RIGHT_WEIGHT])
            if len(points):
                yield curve_of(points, self.norm, totals[:, points], true_weight, n_samples)

    def _bound_below_cut(self, blocks: ScoreBlocks, weights: np.ndarray | None) -> Curve:
        """A point that no lower threshold beats: all true nodes, and no more wrong ones."""
        is_target = targets(self.data, self.node_weight)
        true, wrong = np.zeros((2, len(is_target)))
        for block in blocks:
            wrong_weight = self.node_weight[block.scored.nodes]
            wrong_weight[block.hits] = 0
            np.add.at(wrong, block.scored.rows, wrong_weight)
            np.add.at(true, block.true.rows, self.node_weight[block.true.nodes])
        precision = divide(true, true + wrong, 1)
        recall = coverage = is_target
        by_sample = np.array([precision, recall, coverage, true, true + wrong])
        totals = by_sample @ (is_target * (1.0 if weights is None else weights))
        true_weight, n_samples = totals[RIGHT_WEIGHT], totals[COVERAGE]
        return curve_of(np.zeros(1), self.norm, totals[:, None], true_weight, n_samples)
