"""Some of scikit-learn's estimators show their scorer 0 to k-1 in place of the labels.

RidgeClassifierCV and LogisticRegressionCV score a stand-in for themselves. Where the labels are
integers too, the positions would pass for labels. No public interface tells the two apart, so this
module looks at scikit-learn's own calls; tests/test_scorers.py fails if those change.
"""

from __future__ import annotations

import inspect
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier.evaluation._evaluator import Evaluator


class Renaming(NamedTuple):
    """The classes that a stand-in has, and what the measure must see in their place."""

    passed: np.ndarray
    meant: np.ndarray

    def of(self, y: Any) -> np.ndarray:
        return self.meant[np.searchsorted(self.passed, y)]


def scored_estimator(caller: FrameType) -> Any:
    """The estimator whose predictions a function was given, if `make_scorer` called it."""
    if caller.f_globals.get("__name__") != "sklearn.metrics._scorer":
        return None
    return caller.f_locals.get("estimator")


def renaming_for(estimator: Any, evaluator: Evaluator) -> Renaming | None:
    """None if the estimator is no stand-in, or if its classes can stay as they are."""
    name = type(estimator).__name__
    is_logistic = name == "LogisticRegression" and not hasattr(estimator, "n_iter_")
    if name != "_IdentityClassifier" and not is_logistic:
        return None
    id2label, count = evaluator.reader.id2label, len(estimator.classes_)
    labels = _labels_in_logistic_regression_cv() if is_logistic else None
    if labels is None:
        owner = "LogisticRegressionCV" if is_logistic else "RidgeClassifierCV"
        _check_positions_will_do(owner, count, evaluator)
        # Before scikit-learn 1.8, the positions of two classes are -1 and 1.
        return Renaming(estimator.classes_, np.arange(count)) if is_logistic else None
    expects_positions = id2label == dict(enumerate(labels.tolist()))
    return Renaming(estimator.classes_, np.arange(count) if expects_positions else labels)


def _labels_in_logistic_regression_cv() -> np.ndarray | None:
    """From scikit-learn 1.8, the function that scores a fold has them, beside the stand-in."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "_log_reg_scoring_path":
        frame = frame.f_back
    if frame is None or "classes" not in frame.f_locals:
        return None
    return np.asarray(frame.f_locals["classes"])


def _check_positions_will_do(owner: str, count: int, evaluator: Evaluator) -> None:
    reader, positions = evaluator.reader, set(range(count))
    if reader.id2label is not None:
        will_do = reader.id2label.keys() == positions
    else:
        # If every integer that could be a label is a position, each label is at its own.
        lists = [reader.classes or (), reader.hierarchy if evaluator.needs_hierarchy else ()]
        names_labels = any(
            request.params.get(key)
            for request in evaluator.requests.values()
            for key in ("labels", "train_counts")
        )
        integers = {x for labels in lists for x in labels if isinstance(x, int)}
        will_do = integers == positions or not (names_labels or any(lists))
    if not will_do:
        raise ValueError(
            f"{owner} passes its scorer the class ids 0 to {count - 1} in place of the labels. "
            "Say what they stand for, with id2label=np.unique(y)."
        )
