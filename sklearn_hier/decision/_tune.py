"""Finds the threshold at which saved scores do best."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, check_choice, row_labels
from sklearn_hier._targets import Paired, Reader, Truth
from sklearn_hier._targets._thresholds import between_scores, label_sets, passing, stored_scores
from sklearn_hier._utils.arrays import pattern
from sklearn_hier.decision._goal import Goal, goal_of
from sklearn_hier.decision._per_class import proposals
from sklearn_hier.decision._search import best_place, refine, score_candidates
from sklearn_hier.decision._sweep import sweep
from sklearn_hier.hierarchy import Hierarchy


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
    """

    threshold: Any
    score: float
    classes: Sequence[Label] = field(repr=False)
    _common: float = field(repr=False)  # for a class that had no score
    _reader: Reader = field(repr=False)
    _as_matrix: bool = field(repr=False)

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
        rows = label_sets(table, threshold)
        if not (self._as_matrix and list(table.names) == list(self.classes)):
            return list(map(set, row_labels(rows)))
        matrix = pattern(rows.indptr, rows.codes, len(rows.names)).astype(np.int8)
        return matrix if scipy.sparse.issparse(table.matrix) else matrix.toarray()


@documented
def tune_threshold(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Hierarchy | str | None = None,
    classes: Any = None,
    id2label: Any = None,
    scoring: Any = "hierarchical_f1",
    per_class: bool = False,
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

    Returns
    -------
    TunedThreshold
        With ``threshold``, ``score``, ``classes`` and ``predict(y_score)``.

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
    """
    offered = {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    goal = goal_of(scoring, offered | {"handle_unknown": handle_unknown})
    check_choice("per_class", per_class, (False, True))
    return tuned(goal, y_true, y_score, per_class, sample_weight)


def tuned(
    goal: Goal, y_true: Any, y_score: Any, per_class: bool = False, sample_weight: Any = None
) -> TunedThreshold:
    """`tune_threshold` for a goal that is already made."""
    evaluator, reader = goal.evaluator, goal.evaluator.reader
    batch = reader.batch(
        y_true, {"y_score": [y_score]}, sample_weight, need_names=evaluator.needs_hierarchy
    )
    (table,) = batch.outputs["y_score"]
    truth = Truth(reader.hierarchy, batch, "y_score")
    weights = np.ones(table.size) if batch.weights is None else batch.weights
    system, codes = Paired(truth, 0), truth.vocabulary.codes[1]

    def score_all(thresholds: Iterable[Any]) -> list[float]:
        return score_candidates(goal, truth, (label_sets(table, each) for each in thresholds))

    has_distinct_columns = len(set(codes.tolist())) == len(codes)
    if goal.family == "hierarchical" or (goal.family == "flat" and has_distinct_columns):
        thresholds, swept = sweep(goal, system, weights)
        common = float(thresholds[best_place(thresholds, swept)])
    else:
        common = refine(np.unique(passing(table.matrix).scores)[::-1], score_all)
    options: list[Any] = [common]
    if per_class:
        options = [*proposals(goal, system, weights, common), np.full(len(codes), common)]
    scores = score_all(options)
    best = int(np.nanargmax(scores))

    lowered = between_scores(np.append(options[best], common), stored_scores(table.matrix))
    threshold = lowered[:-1] if per_class else float(lowered[0])
    as_matrix = getattr(y_true, "ndim", 1) == 2 and list(batch.true.names) == list(table.names)
    names = table.names if isinstance(table.names, range) else list(table.names)
    return TunedThreshold(threshold, scores[best], names, float(lowered[-1]), reader, as_matrix)
