"""A curve of precision, recall and semantic distance, and the sweep of the scores that gives it.

Thresholds rise. A score's *level* is the number of them that it reaches, which has nothing to do
with the levels of a hierarchy. The statistics say what each level adds to a sample, so one
cumulative sum from the top gives the whole curve. Stored accumulators hold these sums, in the order
of the parts below.

`Curve` follows from the sums. The later parts make them in one sweep, and find the best point
without the whole curve where they can.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._targets._prepared import NodeScores, ScoredNodes
from sklearn_hier._targets._scores import ScoreTable, in_precision, passing, stored_scores
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    count_reaching,
    first_of_runs,
    keep_values,
    matrix_blocks,
    row_lengths,
    row_offsets,
)
from sklearn_hier.evaluation.tally import Deferred, Piece, Streamed, Tally, divide, refuse_if_zero
from sklearn_hier.metrics._curves.score_blocks import DenseBlock, ScoreBlock, ScoreBlocks
from sklearn_hier.metrics._curves.slots import ThresholdLevels
from sklearn_hier.metrics._reduce import harmonic_mean

# The parts of a curve's statistics. The first five have a column for each level, which is the
# number of thresholds that a score reaches.
PRECISION, RECALL, COVERAGE, RIGHT_WEIGHT, PREDICTED_WEIGHT, OVERALL = range(6)
N_PARTS = 6
# The two columns that the last part uses.
TRUE_WEIGHT, N_SAMPLES = range(2)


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


def _curve(thresholds: np.ndarray, norm: str, sums: np.ndarray) -> Curve:
    """The curve from what each level adds. A threshold has its own level and all higher ones."""
    parts = np.moveaxis(sums.reshape(*sums.shape[:-1], N_PARTS, -1), -2, 0)
    highest_first = parts[:OVERALL, ..., :0:-1]  # Level 0 reaches no threshold.
    totals = np.cumsum(highest_first, axis=-1)[..., ::-1]
    overall = parts[OVERALL]
    return curve_of(
        thresholds, norm, totals, overall[..., [TRUE_WEIGHT]], overall[..., [N_SAMPLES]]
    )


def curve_of(
    thresholds: Any, norm: str, totals: np.ndarray, true_weight: Any, n_samples: Any
) -> Curve:
    """The curve from the totals of the first five parts at each threshold.

    `norm` is one of CAFA's, or "micro" for the precision and recall of all samples' nodes pooled.
    """
    precision, recall, coverage, right, predicted = divide(totals, n_samples, np.nan)
    true = divide(true_weight, n_samples, np.nan)
    # These are Clark and Radivojac's (2013) remaining uncertainty and misinformation. Rounding in
    # the sums can take a difference just below 0, or a mean just above 1.
    missed, wrong = np.maximum(true - right, 0), np.maximum(predicted - right, 0)
    if norm == "micro":
        precision, recall = divide(right, predicted, 0), divide(right, true, 0)
    elif norm != "gt":
        # CAFA averages precision over the samples that have a prediction, but recall over all.
        precision = divide(precision, coverage, 0)
    precision, recall = precision.clip(0, 1), recall.clip(0, 1)
    if norm == "pred":
        recall = divide(recall, coverage, 0)
        missed = divide(missed, coverage, 0)
        wrong = divide(wrong, coverage, 0)
    f1 = harmonic_mean(precision, recall)
    return Curve(thresholds, precision, recall, f1, coverage, missed, wrong)


# --------------------------------------------------------------------------------------------------
# The tally of a whole curve, from one sweep over the scores.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# Each sample's statistics at many thresholds at once, in one pass over the scores.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# Finds a curve's best point from the highest scores alone, where the others cannot beat it.
# --------------------------------------------------------------------------------------------------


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
