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
from sklearn_hier.metrics._curve import Curve, curve_of, swept, targets
from sklearn_hier.metrics._curves.score_blocks import ScoreBlocks

Loss = Callable[[Curve], Any]
_FIRST_TRY = 6  # scores for each true label
_GROWTH = 4
_DENSE = 1 / 8  # of the cells: with more, it is quicker to take all
_PROBES = 100_000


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
        options = self.propagate, self.norm, self.node_weight
        return swept(data, self.counted, thresholds, *options).curve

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
        for cut in self._cuts():
            tally, blocks = self._from(cut)
            sums = tally.statistics.total(weights).reshape(6, -1)
            best = min(map(loss, self._turning_parts(sums)), default=None)
            if best is not None and (cut == -np.inf or best < loss(self._at_best(blocks, weights))):
                return float(best)
        return None

    def _cuts(self) -> Iterator[float]:
        """Falling scores, each of which lets some times as many pass; -inf if it is quick."""
        blocks = self._blocks(self.data)
        is_sparse = scipy.sparse.issparse(blocks.scores)
        is_local = self.propagate in (None, "max") and self.data.known is None
        if not is_local or (is_sparse and blocks.floor < 0):
            return
        values = blocks.scores.data if is_sparse else blocks.scores
        places = np.random.default_rng(0).integers(values.size or 1, size=min(values.size, _PROBES))
        probes = np.sort(values.flat[places])[::-1]
        lowest = blocks.floor if self.thresholds is None else max(blocks.floor, self.thresholds[0])
        mattering = values.size * np.count_nonzero(probes > lowest) / max(len(probes), 1)
        count, most = _FIRST_TRY * (blocks.true.nnz + 1), _DENSE * np.prod(blocks.scores.shape)
        while count < min(mattering / 2, most):
            yield float(probes[count * len(probes) // values.size])
            count *= _GROWTH
        if mattering <= most and (self.thresholds is None or not is_sparse):
            yield -np.inf

    def _from(self, cut: float) -> tuple[Tally, ScoreBlocks]:
        """The curve from a cut up. Scores give way to their levels, whose maxima are the same."""
        if cut not in self._tried:
            given, thresholds = self._blocks(self.data), self.thresholds
            if thresholds is not None:
                thresholds = in_precision(thresholds, given.scores.dtype)
                thresholds = thresholds[max(np.searchsorted(thresholds, cut, "right") - 1, 0) :]
            lowest = cut if thresholds is None else thresholds[0]
            rows, columns, scores = passing(given.scores, max(lowest, given.floor))
            if thresholds is None:
                thresholds, places = np.unique(scores, return_inverse=True)
            else:
                places = np.searchsorted(thresholds, scores, "right") - 1
            arrays = places + 1.0, columns, row_offsets(rows, given.scores.shape[0])
            table = ScoreTable(scipy.sparse.csr_array(arrays, given.scores.shape))
            made: dict[Any, Any] = {}
            data = self.data._replace(
                systems=[NodeScores(table, given.nodes)],
                place=0,
                once=lambda key, make: made[key] if key in made else made.setdefault(key, make()),
            )
            self._tried[cut] = self._swept(data, range(len(thresholds) + 1)), self._blocks(data)
        return self._tried[cut]

    def _turning_parts(self, sums: np.ndarray) -> Iterator[Curve]:
        """In parts that fit the CPU's cache, the points that gain a right node or a sample."""
        totals = np.zeros((5, 1))
        for stop in range(sums.shape[1], 1, -(step := limits.BLOCK_ENTRIES // 8 + 1)):
            gains = sums[:5, stop - 1 : max(stop - step - 1, 0) : -1]
            totals = totals[:, -1:] + np.cumsum(gains, axis=1)
            points = np.flatnonzero(gains[2] + gains[3])
            if len(points):
                yield curve_of(points, self.norm, totals[:, points], *sums[5, :2])

    def _at_best(self, blocks: ScoreBlocks, weights: np.ndarray | None) -> Curve:
        """A point that no lower threshold beats: all true nodes, and no more wrong ones."""
        labelled = targets(self.data, self.node_weight)
        true, wrong = np.zeros((2, len(labelled)))
        for scored, hits, pairs in blocks:
            amounts = self.node_weight[scored.nodes]
            amounts[hits] = 0
            np.add.at(wrong, scored.rows, amounts)
            np.add.at(true, pairs.rows, self.node_weight[pairs.nodes])
        each = [divide(true, true + wrong, 1), labelled, labelled, true, true + wrong]
        totals = np.array(each) @ (labelled * (1.0 if weights is None else weights))
        return curve_of(np.zeros(1), self.norm, totals[:, None], totals[3], totals[2])
