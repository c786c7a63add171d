"""The scorer of a measure of labels.

It is what ``make_scorer`` makes, since TunedThresholdClassifierCV and LogisticRegressionCV look
inside. Its function holds the parameters, so that they are checked once and nothing adds to them.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from sklearn_hier.evaluation import Evaluator, Measure, name_of
from sklearn_hier.evaluation._sklearn_workarounds import (
    new_scorer,
    scorer_base,
    stopping_searches,
    with_own_labels,
)


def described(function: str, names: Any, params: Mapping[str, Any]) -> str:
    """The call that makes a scorer."""
    arguments = [repr(names), *(f"{key}={value!r:.60}" for key, value in params.items())]
    return f"{function}({', '.join(arguments)})"


class _Metric:
    def __init__(self, name: str | Measure, params: dict[str, Any]) -> None:
        self.__name__, self.evaluator = name_of(name), Evaluator([name], params)
        self.evaluator.check_known()

    @cached_property
    def description(self) -> str:
        """scikit-learn asks for it in every call, and a long list of classes is slow to write."""
        return described("get_scorer", self.__name__, self.evaluator.shared)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
        with stopping_searches():
            prepared = self.evaluator.prepare(y_true, {"y_pred": [y_pred]}, sample_weight)
            return self.evaluator.scores(prepared)[self.__name__]


class LabelScorer(scorer_base()):  # type: ignore[misc]
    metric: _Metric

    @classmethod
    def of(cls, name: str | Measure, params: dict[str, Any]) -> LabelScorer:
        metric = _Metric(name, params)
        scorer = new_scorer(cls, metric)
        scorer.metric = metric
        return scorer

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None, **more: Any
    ) -> float:
        estimator, y_true = with_own_labels(estimator, y_true, self.metric.evaluator)
        if sample_weight is not None:
            more["sample_weight"] = sample_weight
        return super().__call__(estimator, X, y_true, **more)

    def __repr__(self) -> str:
        return self.metric.description
