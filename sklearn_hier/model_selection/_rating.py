"""Scores predictions that are already made, by a measure's name or by any scorer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from sklearn_hier._labels import LabelRows
from sklearn_hier.decision._goal import goal_of
from sklearn_hier.decision._search import score_candidates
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
            self.goal = goal_of(scoring, offered if isinstance(scoring, str) else {})

    @property
    def credits_ancestors(self) -> bool:
        return self.goal is not None and self.goal.evaluator.needs_hierarchy

    def score(self, y_true: Any, y_pred: Any, weights: Any) -> float:
        if self.goal is None:
            options = {} if weights is None else {"sample_weight": weights}
            return self.scoring(_Answer(y_pred), None, y_true, **options)
        return self.goal.score(self.goal.evaluator.prepare(y_true, {"y_pred": [y_pred]}, weights))

    def rate(
        self,
        y_true: Any,
        size: int,
        candidates: Iterable[sparse.csr_array],
        possible: np.ndarray,
        answers: AnswerForm,
        weights: np.ndarray | None,
    ) -> list[float]:
        """The score of each matrix of predicted nodes, with the truth read only once.

        Only the `possible` nodes occur, so only their labels need reading.
        """
        goal = self.goal
        if goal is None or goal.evaluator.reader.hierarchy is None:
            return [self.score(y_true, answers.write(nodes), weights) for nodes in candidates]
        names: list[Any] = [None] * answers.hierarchy.graph.size
        labels = answers.labels
        for node in possible.tolist():
            names[node] = labels[node]
        no_answers = LabelRows(names, np.zeros(size + 1, dtype=int), possible[:0])
        prepared = goal.evaluator.prepare(y_true, {"y_pred": [no_answers]}, weights)
        if len(prepared.positions) < prepared.n_given:
            candidates = (nodes[prepared.positions] for nodes in candidates)
        truth = prepared.systems[0]["y_pred"].truth
        return score_candidates(goal, truth, map(answers.rows, candidates))
