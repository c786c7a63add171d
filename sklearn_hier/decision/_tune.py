"""Finds the threshold at which saved scores do best.

Conventions:

- While the search runs, a threshold is the lowest score that is to pass. Only at the end is it
  lowered into the gap below that score.
- Thresholds by class are only *proposed*, from each class's own counts. The measure itself then
  judges them beside the common threshold, so on these samples they never do worse.
- Of equally good choices the more cautious wins: the higher threshold, and the smaller limit.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, LabelRows, check_choice, row_labels
from sklearn_hier._parameters import positive_integer
from sklearn_hier._stored import with_old_defaults
from sklearn_hier._targets import Paired, Reader, ScoreTable, Truth
from sklearn_hier._targets._scores import in_precision, label_sets, passing
from sklearn_hier._targets._vocabulary import tidied, to_matrix
from sklearn_hier._utils.arrays import (
    entry_keys,
    first_of_runs,
    gather,
    offsets,
    pattern,
    places_in_rows,
    row_numbers,
    row_offsets,
    stable_order,
)
from sklearn_hier.decision._cut import best_first
from sklearn_hier.decision._search import (
    Goal,
    Sweep,
    best_place,
    between_scores,
    can_sweep,
    goal_of,
    refine,
    score_candidates,
)
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.metrics._curves.curve import running_sums
from sklearn_hier.metrics._curves.slots import score_parts
from sklearn_hier.metrics._reduce import Counts, fraction


@with_old_defaults
@dataclass(frozen=True, eq=False)
class TunedThreshold:
    """What `tune_threshold` found.

    Attributes
    ----------
    threshold : float or ndarray
        A label is predicted if it scores this or more. With `per_class`, one for each of `classes`.
    score : float
        The measure on the samples that it was tuned on, so higher than on new ones.
    classes : sequence
        The label of each column of the scores.
    max_labels : int or None
        Only so many of a sample's best labels can be predicted. None is no limit.
    """

    threshold: Any
    score: float
    classes: Sequence[Label]
    _common: float  # for a class that had no score
    _reader: Reader
    _as_matrix: bool
    max_labels: int | None

    def __repr__(self) -> str:
        limit = "" if self.max_labels is None else f", max_labels={self.max_labels}"
        return f"TunedThreshold(threshold={self.threshold!r}, score={self.score!r}{limit})"

    @documented
    def predict(self, y_score: Any) -> Any:
        """Cut some scores.

        Returns
        -------
        list of set, or matrix
            The labels that pass. If the truth was indicators with the same columns, so is this.
        """
        table, threshold = self._reader.scores(y_score, self.classes), self.threshold
        if np.ndim(threshold):
            by_class = dict(zip(self.classes, threshold))
            threshold = np.array([by_class.get(name, self._common) for name in table.names])
        if self.max_labels is None:
            rows = label_sets(table, threshold)
        else:
            rows = _among_best(table, threshold, self.max_labels)
        if not (self._as_matrix and list(table.names) == list(self.classes)):
            return list(map(set, row_labels(rows)))
        matrix = pattern(rows.indptr, rows.codes, len(rows.names)).astype(np.int8)
        return matrix if scipy.sparse.issparse(table.matrix) else matrix.toarray()


def _among_best(table: ScoreTable, threshold: Any, count: int) -> LabelRows:
    """Of each sample's best labels, those that reach the threshold, or their column's."""
    rows, columns, scores = best_first(table, np.min(threshold, initial=np.inf), count)
    by_column = np.broadcast_to(in_precision(threshold, scores.dtype), len(table.names))
    passes = scores >= by_column[columns]
    return LabelRows(table.names, row_offsets(rows[passes], table.size), columns[passes])


@documented
def tune_threshold(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Any = None,
    classes: Any = None,
    id2label: Any = None,
    scoring: Any = "hierarchical_f1",
    per_class: bool = False,
    max_labels: Any = None,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> TunedThreshold:
    """Find the threshold at which scores give the best labels. Use a development set.

    For flat and hierarchical precision, recall and F, every threshold is tried. Other measures are
    tried at 200, and then ever more finely around the best. Of equally good ones, the highest wins.
    It lies halfway between the lowest score that passes and the next, so that no score equals it.

    Parameters
    ----------
    scoring : str or scorer, default="hierarchical_f1"
        The name of a measure of labels, or its scorer from `get_scorer`.
    per_class : bool, default=False
        Give each class its own threshold, unless one for all does better. A class with fewer than
        five true samples takes that of its nearest ancestor with enough, or else the common one.
    max_labels : int or list of int, optional
        The limits on a sample's number of labels to try, each with its own best threshold. None
        among them is no limit. A label must be among its sample's best, and reach its threshold.
        Of tied labels, the one given first stays. Of equally good limits, the smallest wins.

    Returns
    -------
    TunedThreshold
        With ``threshold``, ``score``, ``classes``, ``max_labels`` and ``predict(y_score)``.

    See Also
    --------
    HierarchicalThresholdClassifierCV : Tunes a classifier, by cross-validation.
    decode : For one true label a sample.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, tune_threshold
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> true, scores = [{"cat", "oak"}, {"dog"}], [[0.4, 0.1, 0.3], [0.2, 0.6, 0.1]]
    >>> tuned = tune_threshold(true, scores, hierarchy=taxa, classes=["cat", "dog", "oak"])
    >>> tuned, tuned.predict([[0.1, 0.35, 0.2]])
    (TunedThreshold(threshold=0.25, score=1.0), [{'dog'}])
    >>> true, scores = [{"cat"}, {"dog"}], [[0.9, 0.8], [0.25, 0.75]]
    >>> tune_threshold(true, scores, hierarchy=taxa, classes=["cat", "dog"], max_labels=[1, 2])
    TunedThreshold(threshold=0.5, score=1.0, max_labels=1)
    """
    offered = {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    goal = goal_of(scoring, offered | {"handle_unknown": handle_unknown})
    check_choice("per_class", per_class, (False, True))
    return tuned(goal, y_true, y_score, per_class, sample_weight, _limits(max_labels))


def _limits(max_labels: Any) -> list[int | None]:
    """The distinct limits, rising, with None last."""
    given = list(max_labels) if np.iterable(max_labels) else [max_labels]
    if not given:
        raise ValueError("max_labels is empty. List the limits to try, or leave it out.")
    limits = {int(positive_integer("max_labels", each)) for each in given if each is not None}
    return [*sorted(limits), None] if None in given else [*sorted(limits)]


def tuned(
    goal: Goal,
    y_true: Any,
    y_score: Any,
    per_class: bool = False,
    sample_weight: Any = None,
    limits: Sequence[int | None] = (None,),
) -> TunedThreshold:
    """`tune_threshold` for a goal that is already made."""
    evaluator, reader = goal.evaluator, goal.evaluator.reader
    batch = reader.batch(
        y_true, {"y_score": [y_score]}, sample_weight, need_names=evaluator.needs_hierarchy
    )
    (table,) = batch.outputs["y_score"]
    truth = Truth(reader.hierarchy, batch, "y_score")
    counts = [limit for limit in limits if limit is not None]
    found = list(_best_within_limits(goal, truth, per_class, counts)) if counts else []
    if None in limits:
        found.append(_best_cut(goal, truth, per_class))
    place = best_place(np.arange(len(found)), np.array([score for _, score in found]))
    thresholds, score = found[place]

    lowered = between_scores(thresholds, score_parts(table.matrix), table.matrix.dtype)
    common = float(lowered[-1])
    threshold = lowered[:-1] if per_class else common
    as_matrix = getattr(y_true, "ndim", 1) == 2 and list(batch.true.names) == list(table.names)
    names = table.names if isinstance(table.names, range) else list(table.names)
    return TunedThreshold(threshold, score, names, common, reader, as_matrix, limits[place])


def _best_cut(goal: Goal, truth: Truth, per_class: bool) -> tuple[np.ndarray, float]:
    """The lowest scores that are to pass, by column if `per_class` and last the common one; and
    the measure with them."""
    system = Paired(truth, 0)
    table = system.output

    def score_all(thresholds: Iterable[Any]) -> list[float]:
        return score_candidates(goal, truth, (label_sets(table, each) for each in thresholds))

    if can_sweep(goal, system):
        sweep = Sweep(goal, system)
        points = sweep.turning_points()
        falling, values = points[::-1], sweep.at(points)[::-1]
        best = best_place(falling, values)
        common = float(falling[best])
        if sweep.is_exact and not per_class:
            return np.array([common]), float(values[best])
    else:
        common = refine(np.unique(passing(table.matrix).scores)[::-1], score_all)
    options: list[Any] = [common]
    if per_class:
        options = [*proposals(goal, system, common), np.full(len(table.names), common)]
    scores = score_all(options)
    best = int(np.nanargmax(scores))
    return np.append(options[best], common), scores[best]


def _best_within_limits(
    goal: Goal, truth: Truth, per_class: bool, limits: list[int]
) -> Iterator[tuple[np.ndarray, float]]:
    """`_best_cut` of each sample's best scores, for each of some rising limits on their number."""
    (table,) = truth.systems
    rows, columns, scores = best_first(table, None, limits[-1])
    places = places_in_rows(row_offsets(rows))
    # Ranks from 1 stand in for the scores, so that a 0 still counts if the negative ones are cut.
    distinct, ranks = np.unique(scores, return_inverse=True)
    score_of_rank = np.append(distinct, np.inf)
    for limit in limits:
        kept = places < limit
        entries = ranks[kept] + 1.0, (rows[kept], columns[kept])
        within = ScoreTable(scipy.sparse.csr_array(entries, table.matrix.shape), table.names)
        batch = truth.batch._replace(outputs={"y_score": [within]})
        limited = Truth(truth.vocabulary.hierarchy, batch, "y_score", truth.vocabulary)
        thresholds, score = _best_cut(goal, limited, per_class)
        yield score_of_rank[np.minimum(thresholds - 1, len(distinct)).astype(int)], score


# --------------------------------------------------------------------------------------------------
# Proposes a threshold for each class.
# --------------------------------------------------------------------------------------------------


RARE = 5  # a class with fewer true samples has no threshold of its own
_ROUNDS = 4


def proposals(goal: Goal, system: Paired, common: float) -> Iterator[np.ndarray]:
    """Thresholds by column: for each class's own F, and then for the F of all classes pooled."""
    truth, codes = system.truth, system.truth.vocabulary.codes[1]
    weights = np.ones(system.output.size) if truth.batch.weights is None else truth.batch.weights
    true, graph, nodes = tidied(truth.matrix), None, codes
    if truth.vocabulary.hierarchy is not None:
        # Every column needs a node here, whatever the measure does with unknown labels.
        policy = "prefix" if goal.params.get("handle_unknown") == "prefix" else "isolate"
        hierarchy, places = truth.placed(policy)
        graph, nodes = hierarchy.graph, places[codes]
        if goal.family != "flat":
            closed = to_matrix(true, places, graph.size) @ graph.ancestors(include_root=True)
            true, codes = closed, nodes
    n_true_samples = np.bincount(true.indices, minlength=true.shape[1])[codes]
    pools, owners = _pools(n_true_samples, graph, nodes)
    support = np.bincount(true.indices, weights[row_numbers(true.indptr)], true.shape[1])[codes]

    # Each score is a candidate in every pool that its column helps to tune.
    rows, columns, scores = passing(system.output.matrix)
    hits = np.isin(rows * true.shape[1] + codes[columns], entry_keys(true))
    falling = np.argsort(-scores)
    positions, lengths = gather(pools.indptr, columns[falling])
    by_pool = stable_order(pools.indices[positions])
    units, taken = pools.indices[positions[by_pool]], np.repeat(falling, lengths)[by_pool]
    amounts, scores, starts = weights[rows[taken]], scores[taken], _starts(units)
    right, predicted = running_sums(amounts * hits[taken], starts), running_sums(amounts, starts)
    # A threshold takes all of a pool's equal scores, so only the counts after the last one matter.
    ends = np.flatnonzero(_last_of_runs(units) | _last_of_runs(scores))
    # Nor can one be best that adds only mistakes to a higher one.
    ends = ends[first_of_runs(units[ends]) | first_of_runs(right[ends])]
    units, scores = units[ends], scores[ends]
    counts, starts = Counts(right[ends], (support @ pools)[units], predicted[ends]), _starts(units)
    top, bottom = fraction(counts, goal.beta)
    # What a pool adds to the bottom even if it predicts nothing.
    _, idle = fraction(counts._replace(n_pred=np.zeros_like(counts.n_pred)), goal.beta)

    # The pooled F is a ratio. Given its value, each class maximises `top - value * bottom` alone.
    # That gives a better value, and so on: Dinkelbach's method, which needs few rounds.
    worth = divide(top, bottom, 0)
    for _ in range(1 + _ROUNDS):
        greatest = np.repeat(np.maximum.reduceat(worth, starts), np.diff(starts, append=len(worth)))
        tied = np.flatnonzero(worth == greatest)
        best = tied[_starts(units[tied])]
        useful = worth[best] > 0
        thresholds = np.full(pools.shape[1] + 1, common)
        thresholds[units[best]] = np.where(useful, scores[best], np.inf)
        yield thresholds[owners]
        value = divide(top[best] @ useful, np.where(useful, bottom[best], idle[best]).sum(), 0)
        worth = top - value * (bottom - idle)


def _starts(values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(first_of_runs(values))


def _last_of_runs(values: np.ndarray) -> np.ndarray:
    return first_of_runs(values[::-1])[::-1]


def _pools(
    support: np.ndarray, graph: Graph | None, nodes: np.ndarray
) -> tuple[scipy.sparse.csr_array, np.ndarray]:
    """Columns by the pools that they help to tune; and the pool whose threshold each takes, or -1.

    A frequent class is a pool. So is a rare one's nearest ancestor that has no column, if the
    columns under it are frequent together.
    """
    width, frequent = len(support), np.flatnonzero(support >= RARE)
    owners = np.where(support >= RARE, np.arange(width), -1)
    alone = scipy.sparse.csr_array(
        (np.ones(len(frequent), bool), (frequent, frequent)), (width, width)
    )
    if graph is None:
        return alone, owners
    above = graph.ancestors()[nodes]
    pool_of = np.where(support @ above >= RARE, width + np.arange(graph.size), -1)
    pool_of[nodes] = owners
    for column in np.flatnonzero(owners < 0).tolist():
        upward = pool_of[list(graph.climb([int(nodes[column])]))]
        owners[column] = next((pool for pool in upward.tolist() if pool >= 0), -1)
    used = np.isin(np.arange(graph.size) + width, owners)
    shared = above @ pattern(offsets(used), np.flatnonzero(used), graph.size)
    return scipy.sparse.hstack([alone, shared], format="csr"), owners
