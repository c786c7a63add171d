"""Finds a curve's best point from the highest scores alone, where the others cannot beat it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
import scipy

from sklearn_hier._targets._prepared import NodeScores, ScoredNodes
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier._targets._thresholds import in_precision, passing, stored_scores
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import keep_values, row_offsets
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
from sklearn_hier.metrics._curves.whole_curve import swept, targets, with_truth_left
from sklearn_hier.metrics._reduce import harmonic_mean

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
        # Under these rules a low score can decide a high one, so none is cut before they apply.
        self._propagates_first = propagate in ("sum", "fill")
        self._propagated: dict[float, scipy.sparse.csr_array] = {}  # by their least score

    @cached_property
    def _given(self) -> ScoreBlocks:
        return ScoreBlocks.of_all(self.data, self.counted, self.propagate)[self.data.place]

    @cached_property
    def whole(self) -> Tally:
        options = self.thresholds, self.propagate, self.norm, self.node_weight
        return swept(self.data, self.counted, *options).curve

    def least(self, loss: Loss) -> Tally:
        """The tally of a curve's least loss, which no wrong node lowers and no right one raises."""
        tally = Deferred(lambda: self.whole).tally() if self.thresholds is None else self.whole
        return tally.mapped(loss)._replace(shortcut=partial(self._search, loss))

    def _search(self, loss: Loss, weights: np.ndarray | None) -> float | None:
        """The least loss, or None if it takes the whole curve to find it."""
        for cut in self._cuts:
            if cut not in self._tried:
                self._tried[cut] = self._curve_from(cut)
            tally, blocks = self._tried[cut]
            sums = tally.statistics.total(weights).reshape(N_PARTS, -1)
            if not sums[OVERALL, N_SAMPLES]:
                return None
            best = min(map(loss, self._turning_parts(sums)), default=None)
            if best is None:
                continue
            # The best point so far is the best of all if even a perfect rest of the curve cannot
            # beat it.
            if cut == -np.inf or best < loss(self._bound_below_cut(blocks, weights)):
                return float(best)
        return None

    @cached_property
    def _cuts(self) -> list[float]:
        """Falling scores, each of which lets `_GROWTH` times as many pass; then -inf, if few
        enough scores matter."""
        blocks = self._given
        is_sparse = scipy.sparse.issparse(blocks.scores)
        if is_sparse and (blocks.floor < 0 or self._propagates_first):
            return []
        values = stored_scores(blocks.scores)
        n_values, n_cells = values.size, np.prod(blocks.scores.shape)
        n_passing = _FIRST_TRY * (blocks.true.nnz + 1)
        if self._propagates_first:  # The first samples stand for all.
            values = next(blocks.tables()).scores
            n_values = n_cells = len(values) * blocks.scores.shape[0]
            n_passing *= _GROWTH  # for the ancestors
        # The probes only choose where to cut. They affect the time, and never the score.
        places = np.random.default_rng(0).integers(values.size or 1, size=min(values.size, _PROBES))
        probes = np.sort(values.flat[places])[::-1]
        lowest = blocks.floor if self.thresholds is None else max(blocks.floor, self.thresholds[0])
        n_that_matter = n_values * np.count_nonzero(probes > lowest) / max(len(probes), 1)
        most, cuts = _DENSE * n_cells, []
        while n_passing < min(n_that_matter / 2, most):
            cuts.append(float(probes[n_passing * len(probes) // n_values]))
            n_passing *= _GROWTH
        if n_that_matter <= most and (self.thresholds is None or not is_sparse):
            cuts.append(-np.inf)
        return cuts

    def _scores_reaching(self, least: float) -> NodeScores:
        """The scores from `least` up, as a sparse matrix."""
        given = self._given
        if not self._propagates_first:
            rows, columns, scores = passing(given.scores, max(least, given.floor))
            arrays = scores, columns, row_offsets(rows, given.scores.shape[0])
            matrix = scipy.sparse.csr_array(arrays, given.scores.shape)
            return NodeScores(ScoreTable(matrix), given.nodes)
        lowest = min(least, self._cuts[-1])  # One walk serves every cut.
        if lowest not in self._propagated:
            parts = (block.reaching(lowest) for block in given.tables())
            rows, nodes, scores = map(np.concatenate, zip(*parts))
            matrix = scipy.sparse.csr_array((scores, (rows, nodes)), given.true.shape)
            self._propagated[lowest] = matrix
        matrix = self._propagated[lowest]
        matrix = keep_values(matrix, matrix.data >= least)
        return NodeScores(ScoreTable(matrix), np.arange(given.graph.size))

    def _curve_from(self, cut: float) -> tuple[Tally, ScoreBlocks]:
        """The curve from a cut up. Scores give way to their levels, whose maxima are the same."""
        if self.thresholds is None:
            system = self._scores_reaching(cut)
            thresholds, places = np.unique(system.table.matrix.data, return_inverse=True)
        else:
            thresholds = in_precision(self.thresholds, self._given.scores.dtype)
            last_below_cut = max(np.searchsorted(thresholds, cut, "right") - 1, 0)
            thresholds = thresholds[last_below_cut:]
            system = self._scores_reaching(thresholds[0])
            places = np.searchsorted(thresholds, system.table.matrix.data, "right") - 1
        system.table.matrix.data = places + 1.0
        made: dict[Any, Any] = {}

        def once(key: Any, make: Callable[[], Any]) -> Any:
            """What is derived from the levels must not be shared with the real scores."""
            if key not in made:
                made[key] = make()
            return made[key]

        data = self.data._replace(systems=[system], place=0, once=once)
        propagate = None if self._propagates_first else self.propagate
        levels = range(len(thresholds) + 1)
        curve = swept(data, self.counted, levels, propagate, self.norm, self.node_weight).curve
        return curve, ScoreBlocks.of_all(data, self.counted, propagate)[0]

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
        weights = np.ones(len(is_target)) if weights is None else weights
        totals = by_sample @ (is_target * weights)
        n_samples = with_truth_left(self.data, self.node_weight) @ weights
        bound = curve_of(np.zeros(1), self.norm, totals[:, None], totals[RIGHT_WEIGHT], n_samples)
        # Recall is 1, even where samples with nothing left to find would lower it.
        return bound._replace(f1=harmonic_mean(bound.precision, 1))
