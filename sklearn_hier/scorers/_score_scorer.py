"""The scorers that call the estimator themselves: those of scores, and of several measures.

``make_scorer`` cannot serve them: it never shows a measure the estimator's ``classes_``, so a fold
that lacks a class would shift the columns.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest

from sklearn_hier._parameters import checked
from sklearn_hier._targets import Reader, ScoreTable
from sklearn_hier._targets._scores import read_matrix
from sklearn_hier.evaluation import Evaluator, Prepared, has_label_sets
from sklearn_hier.evaluation._evaluator import with_built_hierarchy
from sklearn_hier.evaluation._sklearn_workarounds import (
    PrivateScorerInterface,
    stopping_searches,
    with_own_labels,
)
from sklearn_hier.scorers._label_scorer import described
from sklearn_hier.scorers._responses import get_response, response_method


def _table(
    estimator: Any, X: Any, y_true: Any, reader: Reader, method: str | None, y_pred: Any = None
) -> tuple[ScoreTable, bool]:
    """The estimator's scores, and whether their classes exclude each other."""
    is_matrix = len(getattr(y_true, "shape", ())) == 2
    truth = reader.target(y_true, "y_true", need_names=False) if is_matrix else None
    columns = truth.names if truth and truth.form == "indicator" else reader.classes
    method = response_method(estimator, method)
    scores, names, exclusive = get_response(estimator, X, method, columns, y_pred)
    return ScoreTable(scores, names), exclusive


def _propagation(exclusive: bool, prepared: Prepared) -> str:
    return "sum" if exclusive and not has_label_sets(prepared) else "max"


def scores_and_propagation(
    estimator: Any, X: Any, y_true: Any, **reading: Any
) -> tuple[ScoreTable, str]:
    """What a scorer would pass to a measure of scores."""
    evaluator = Evaluator(["map"], reading)
    table, exclusive = _table(estimator, X, y_true, evaluator.reader, None)
    return table, _propagation(exclusive, evaluator.prepare(y_true, {"y_score": [table]}))


class _EstimatorScorer(PrivateScorerInterface):
    def __init__(self, name: Any, params: dict[str, Any]) -> None:
        self.name, self.params = name, with_built_hierarchy(params)
        self._weight_request: bool | str | None = None
        self.evaluator().check_known()
        method = checked("response_method", params.get("response_method"))
        if method and "y_score" not in self.evaluator().outputs:
            raise ValueError("response_method only affects measures of scores.")

    @cached_property
    def _evaluators(self) -> dict[str, Evaluator]:
        return {}

    def evaluator(self, propagate: str = "max") -> Evaluator:
        """The measures, with this propagation wherever the user chose none."""
        if propagate not in self._evaluators:
            params = dict(self.params)
            params.pop("response_method", None)
            self._evaluators[propagate] = Evaluator(self.name, params, {"propagate": propagate})
        return self._evaluators[propagate]

    def _scores(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any) -> dict[str, float]:
        evaluator = self.evaluator()
        estimator, y_true = with_own_labels(estimator, y_true, evaluator)
        outputs, y_pred, exclusive = {}, None, False
        if "y_pred" in evaluator.outputs:
            y_pred = estimator.predict(X)
            outputs["y_pred"] = [y_pred]
        if "y_score" in evaluator.outputs:
            method = self.params.get("response_method")
            table, exclusive = _table(estimator, X, y_true, evaluator.reader, method, y_pred)
            # Scores that are NaN are one candidate's fault, and must not stop a search.
            outputs["y_score"] = [table._replace(matrix=read_matrix(table.matrix))]
        with stopping_searches():
            prepared = evaluator.prepare(y_true, outputs, sample_weight)
            return self.evaluator(_propagation(exclusive, prepared)).scores(prepared)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under what name, metadata routing should pass sample weights."""
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs sklearn.set_config(enable_metadata_routing=True)."
            )
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_evaluators"}


class ScoreScorer(_EstimatorScorer):
    """Calls the estimator, names its columns, and applies a measure of scores."""

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> float:
        return self._scores(estimator, X, y_true, sample_weight)[self.name]

    def __repr__(self) -> str:
        return described("get_scorer", self.name, self.params)


class MultimetricScorer(_EstimatorScorer):
    """Calls the estimator once for labels and once for scores, and applies several measures."""

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None
    ) -> dict[str, float]:
        return self._scores(estimator, X, y_true, sample_weight)

    def __repr__(self) -> str:
        return described("get_multimetric_scorer", self.name, self.params)
