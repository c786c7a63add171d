"""The scorer of a measure of labels.

It is what ``make_scorer`` makes, since TunedThresholdClassifierCV and LogisticRegressionCV look
inside. Its function holds the parameters, so that they are checked once and nothing adds to them.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sklearn.metrics import make_scorer

from sklearn_hier.evaluation import Evaluator
from sklearn_hier.hierarchy import Hierarchy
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
        check_not_positions(estimator, self.metric.evaluator)
        more |= {} if sample_weight is None else {"sample_weight": sample_weight}
        return super().__call__(estimator, X, y_true, **more)

    def __repr__(self) -> str:
        return described("get_scorer", self.metric.__name__, self.metric.evaluator.shared)


def check_not_positions(estimator: Any, evaluator: Evaluator) -> None:
    """RidgeClassifierCV scores a stand-in whose classes are 0, 1, 2, ..., whatever the labels.

    Where labels are integers too, nothing else would notice.
    """
    hierarchy = evaluator.reader.hierarchy
    if type(estimator).__name__ != "_IdentityClassifier" or evaluator.reader.id2label:
        return
    requests = evaluator.requests.values()
    if not any(x.needs_hierarchy or x.params.get("labels") for x in requests):
        return
    if isinstance(hierarchy, Hierarchy):
        leaves = {label for label in hierarchy if not hierarchy.children(label)}
        if leaves == set(range(len(estimator.classes_))):
            return
    raise ValueError(
        "RidgeClassifierCV passes its scorer the class ids 0, 1, 2, ... in place of the labels. "
        "Say what they stand for, with id2label=np.unique(y)."
    )
