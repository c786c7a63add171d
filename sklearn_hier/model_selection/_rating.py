"""Scores predictions that are already made, by a measure's name or by any scorer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Paired
from sklearn_hier.evaluation import Evaluator
from sklearn_hier.model_selection._answers import AnswerForm
from sklearn_hier.scorers._label_scorer import LabelScorer
from sklearn_hier.scorers._score_scorer import MultimetricScorer, ScoreScorer


class _Answer(BaseEstimator):
    """Shows a scorer predictions that are already made."""

    def __init__(self, y_pred: Any) -> None:
        self.y_pred = y_pred

    def predict(self, X: Any) -> Any:
        return self.y_pred


class Rater:
    """A name gets those of the `offered` parameters that its measure takes."""

    def __init__(self, scoring: Any, offered: Mapping[str, Any]) -> None:
        self.scoring, self.evaluator = scoring, None
        if isinstance(scoring, str):
            self.evaluator = Evaluator([scoring], {}, offered)
        elif isinstance(scoring, LabelScorer):
            self.evaluator = scoring.metric.evaluator
        foreign = callable(scoring) and not isinstance(scoring, ScoreScorer | MultimetricScorer)
        if not (self.evaluator.outputs == ["y_pred"] if self.evaluator else foreign):
            raise ValueError(
                f"scoring={scoring!r} does not depend on a threshold, or is not one number. Choose "
                'a measure of predicted labels, such as "hierarchical_f1" or "lca_f1".'
            )

    @property
    def credits_ancestors(self) -> bool:
        return self.evaluator is not None and self.evaluator.needs_hierarchy

    def score(self, y_true: Any, y_pred: Any, weights: Any) -> float:
        if self.evaluator is None:
            options = {} if weights is None else {"sample_weight": weights}
            return self.scoring(_Answer(y_pred), None, y_true, **options)
        prepared = self.evaluator.prepare(y_true, {"y_pred": [y_pred]}, weights)
        return next(iter(self.evaluator.scores(prepared).values()))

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
        evaluator = self.evaluator
        if evaluator is None or evaluator.reader.hierarchy is None:
            return [self.score(y_true, answers.write(nodes), weights) for nodes in candidates]
        names: list[Any] = [None] * answers.hierarchy.graph.size
        labels = answers.labels
        for node in possible.tolist():
            names[node] = labels[node]
        widest = LabelRows(names, np.zeros(size + 1, dtype=int), possible[:0])
        prepared = evaluator.prepare(y_true, {"y_pred": [widest]}, weights)
        truth, whole = (
            prepared.systems[0]["y_pred"].truth,
            len(prepared.positions) == prepared.n_given,
        )
        scores: list[float] = []
        for nodes in candidates:
            system = Paired(truth, 0, answers.rows(nodes if whole else nodes[prepared.positions]))
            scores += evaluator.scores(prepared._replace(systems=[{"y_pred": system}])).values()
        return scores
