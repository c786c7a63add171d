"""The scorer of a measure of labels.

It is what ``make_scorer`` makes, since TunedThresholdClassifierCV and LogisticRegressionCV look
inside. Its function holds the parameters, so that they are checked once and nothing adds to them.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

from sklearn.metrics import make_scorer

from sklearn_hier.evaluation import Evaluator
from sklearn_hier.evaluation._stand_ins import renaming_for
from sklearn_hier.scorers._searches import stopping_searches


def described(function: str, names: Any, params: Mapping[str, Any]) -> str:
    """The call that makes a scorer."""
    return f"{function}({names!r}{''.join(f', {key}={x!r:.60}' for key, x in params.items())})"


class _Metric:
    def __init__(self, name: str, params: dict[str, Any]) -> None:
        self.__name__, self.evaluator = name, Evaluator([name], params)
        self.evaluator.check_known()

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
        with stopping_searches():
            prepared = self.evaluator.prepare(y_true, {"y_pred": [y_pred]}, sample_weight)
            return self.evaluator.scores(prepared)[self.__name__]


class LabelScorer(type(make_scorer(max))):  # type: ignore[misc]
    metric: _Metric

    @classmethod
    def of(cls, name: str, params: dict[str, Any]) -> LabelScorer:
        scorer: Any = object.__new__(cls)
        metric = _Metric(name, params)
        vars(scorer).update(vars(make_scorer(metric)), metric=metric)
        return scorer

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None, **more: Any
    ) -> float:
        estimator, y_true = with_own_labels(estimator, y_true, self.metric.evaluator)
        more |= {} if sample_weight is None else {"sample_weight": sample_weight}
        return super().__call__(estimator, X, y_true, **more)

    def __repr__(self) -> str:
        return described("get_scorer", self.metric.__name__, self.metric.evaluator.shared)


def with_own_labels(estimator: Any, y_true: Any, evaluator: Evaluator) -> tuple[Any, Any]:
    """The estimator and the truth, with labels where scikit-learn has put their positions."""
    renaming = renaming_for(estimator, evaluator)
    if renaming is None:
        return estimator, y_true
    renamed = copy.copy(estimator)
    renamed.classes_ = renaming.meant
    return renamed, renaming.of(y_true)
