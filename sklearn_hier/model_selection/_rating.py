"""Scores predictions that are already made, by a measure's name or by any scorer."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Paired, ScoreTable, Truth
from sklearn_hier._targets._scores import read_matrix
from sklearn_hier.decision._goal import Goal, goal_of
from sklearn_hier.decision._rules import SetRule
from sklearn_hier.decision._search import score_candidates
from sklearn_hier.decision._sweep import Sweep, can_sweep
from sklearn_hier.evaluation import Measure
from sklearn_hier.model_selection._answers import AnswerForm
from sklearn_hier.scorers._label_scorer import LabelScorer
from sklearn_hier.scorers._score_scorer import MultimetricScorer, ScoreScorer


class _Answer(BaseEstimator):
    """Shows a scorer predictions that are already made."""

    def __init__(self, y_pred: Any) -> None:
        self.y_pred = y_pred

    def predict(self, X: Any) -> Any:
        return self.y_pred


def _is_foreign(scoring: Any) -> bool:
    """Whether this is a scorer, but none of ours."""
    is_ours = isinstance(scoring, LabelScorer | ScoreScorer | MultimetricScorer)
    return callable(scoring) and not is_ours


class Rater:
    """A classifier's `scoring`: a `Goal`, or else a foreign scorer, which can only be called.

    A name gets those of the `offered` parameters that its measure takes. A scorer stays as it is.
    """

    def __init__(self, scoring: Any, offered: Mapping[str, Any]) -> None:
        self.scoring, self.goal = scoring, None
        if not _is_foreign(scoring):
            self.goal = goal_of(scoring, offered if isinstance(scoring, str | Measure) else {})

    @property
    def credits_ancestors(self) -> bool:
        requests = self.goal.evaluator.requests.values() if self.goal else ()
        return any(request.uses_ancestors for request in requests)

    def score(self, y_true: Any, y_pred: Any, weights: Any) -> float:
        if self.goal is None:
            options = {} if weights is None else {"sample_weight": weights}
            return self.scoring(_Answer(y_pred), None, y_true, **options)
        return self.goal.score(self.goal.evaluator.prepare(y_true, {"y_pred": [y_pred]}, weights))

    def rate(
        self,
        y_true: Any,
        rule: SetRule,
        thresholds: np.ndarray,
        others: Sequence[sparse.csr_array],
        answers: AnswerForm,
        weights: np.ndarray | None,
    ) -> np.ndarray:
        """The score of a rule at rising thresholds, and then of some other predicted nodes."""
        goal = self.goal
        if goal is None or goal.evaluator.reader.hierarchy is None:
            predictions = itertools.chain(map(rule.at, thresholds), others)
            return np.array([self.score(y_true, answers.write(x), weights) for x in predictions])
        truth = _read_once(goal, y_true, [rule.scores, *others], answers, weights)

        def of_counted_samples(nodes: sparse.csr_array) -> sparse.csr_array:
            return nodes[truth.positions] if len(truth.positions) < nodes.shape[0] else nodes

        def rated(predictions: Iterable[sparse.csr_array]) -> list[float]:
            labels = (answers.rows(of_counted_samples(nodes)) for nodes in predictions)
            return score_candidates(goal, truth, labels)

        scores = np.full(len(thresholds), np.nan)
        if type(rule) is SetRule and _only_gains_labels(goal, truth, answers):
            system = _as_system(truth, of_counted_samples(rule.scores))
            if can_sweep(goal, system):
                scores = Sweep(goal, system).at(np.array(list(map(rule.met, thresholds))))
        unsettled = np.isnan(scores)
        scores[unsettled] = rated(map(rule.at, thresholds[unsettled]))
        return np.append(scores, rated(others))


def _read_once(
    goal: Goal,
    y_true: Any,
    matrices: Sequence[sparse.csr_array],
    answers: AnswerForm,
    weights: np.ndarray | None,
) -> Truth:
    """The truth, beside the labels of only those nodes that some matrices hold."""
    count, width = matrices[0].shape
    occurs = np.zeros(width, dtype=bool)
    for matrix in matrices:
        occurs[matrix.indices] = True
    names = [label if is_used else None for label, is_used in zip(answers.labels, occurs.tolist())]
    no_answers = LabelRows(names, np.zeros(count + 1, dtype=int), np.zeros(0, dtype=int))
    prepared = goal.evaluator.prepare(y_true, {"y_pred": [no_answers]}, weights)
    return prepared.systems[0]["y_pred"].truth


def _only_gains_labels(goal: Goal, truth: Truth, answers: AnswerForm) -> bool:
    """Whether a lower threshold only adds to what the measure counts.

    If answers leave out their ancestors, that takes a measure that puts the same ones back.
    """
    if not answers.leave_out_ancestors:
        return True
    if goal.family != "hierarchical":
        return False
    hierarchy, _ = truth.placed(goal.params["handle_unknown"])
    return goal.evaluator.reader.hierarchy == "paths" or hierarchy == answers.hierarchy


def _as_system(truth: Truth, node_scores: sparse.csr_array) -> Paired:
    """Scores beside the truth of `_read_once`, with a column for each node that it names."""
    names = truth.systems[0].names
    is_named = np.array([name is not None for name in names])
    columns = (np.cumsum(is_named, dtype=np.int32) - 1).take(node_scores.indices)
    shape = node_scores.shape[0], is_named.sum()
    matrix = sparse.csr_array((node_scores.data, columns, node_scores.indptr), shape)
    table = ScoreTable(read_matrix(matrix), list(itertools.compress(names, is_named)))
    batch = truth.batch._replace(outputs={"y_score": [table]})
    return Paired(Truth(truth.vocabulary.hierarchy, batch, "y_score"), 0)
