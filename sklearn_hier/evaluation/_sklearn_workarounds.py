"""All that relies on scikit-learn's internals, or works around them, each with its reason.

tests/evaluation/test_sklearn_workarounds.py has a test of each reason, in the same order. When one
of those fails on every version that we support, its workaround can go. The command loads this
module, so it imports scikit-learn only inside functions.
"""

from __future__ import annotations

import copy
import inspect
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._utils.arrays import library_of
from sklearn_hier.evaluation._evaluator import Evaluator
from sklearn_hier.exceptions import LimitError

# Positions in place of labels
#
# RidgeClassifierCV and LogisticRegressionCV score a stand-in for themselves, whose classes are 0 to
# k-1, and a forest passes the same positions to its `oob_score`. Where the labels are integers too,
# the positions would pass for labels. No public interface tells the two apart, so these functions
# look at scikit-learn's own calls.


class Renaming(NamedTuple):
    """The classes that a stand-in has, and what the measure must see in their place."""

    passed: np.ndarray
    meant: np.ndarray
    # If given, only these targets hold positions. A user's function may have decoded them since.
    targets: Sequence[np.ndarray] = ()

    def of(self, y: Any) -> Any:
        if self.targets and not any(_is_copy_of(target, y) for target in self.targets):
            return y
        return self.meant[np.searchsorted(self.passed, y)]


def _is_copy_of(target: np.ndarray, y: Any) -> bool:
    if isinstance(y, np.ndarray):
        y = y.ravel()
    return hasattr(y, "__len__") and list(y) == target.ravel().tolist()


def scored_estimator(caller: FrameType) -> Any:
    """The estimator whose predictions a function was given, if `make_scorer` called it."""
    if caller.f_globals.get("__name__") != "sklearn.metrics._scorer":
        return None
    return caller.f_locals.get("estimator")


def renaming_for(estimator: Any, evaluator: Evaluator) -> Renaming | None:
    """None if the estimator is no stand-in, or if its classes can stay as they are."""
    if estimator is None:
        return out_of_bag_renaming(evaluator)
    name = type(estimator).__name__
    if name == "_IdentityClassifier":
        _check_positions_will_do("RidgeClassifierCV", len(estimator.classes_), evaluator)
        return None
    if name != "LogisticRegression" or hasattr(estimator, "n_iter_"):  # a real fit sets n_iter_
        return None
    positions = np.arange(len(estimator.classes_))
    labels = _labels_in_logistic_regression_cv()
    if labels is None:
        _check_positions_will_do("LogisticRegressionCV", len(positions), evaluator)
        # Before scikit-learn 1.8, the positions of two classes are -1 and 1.
        return Renaming(estimator.classes_, positions)
    return Renaming(estimator.classes_, _as_expected(labels, evaluator))


def out_of_bag_renaming(evaluator: Evaluator) -> Renaming | None:
    """None unless a forest that classifies is asking for its score out of bag."""
    variables = _variables_of_caller("_set_oob_score_and_attributes")
    forest: Any = variables.get("self")
    if not hasattr(forest, "oob_decision_function_") or forest.n_outputs_ > 1:
        return None
    labels = np.ravel(forest.classes_)  # While it is being fitted, they are in a list of one.
    targets = variables["y"], forest.oob_decision_function_.argmax(axis=1)
    return Renaming(np.arange(len(labels)), _as_expected(labels, evaluator), targets)


def _as_expected(labels: np.ndarray, evaluator: Evaluator) -> np.ndarray:
    """The labels; or their positions, if the user has said by `id2label` what those stand for."""
    expects_positions = evaluator.reader.id2label == dict(enumerate(labels.tolist()))
    return np.arange(len(labels)) if expects_positions else labels


def with_own_labels(estimator: Any, y_true: Any, evaluator: Evaluator) -> tuple[Any, Any]:
    """The estimator and the truth, with labels where scikit-learn has put their positions."""
    renaming = renaming_for(estimator, evaluator)
    if renaming is None:
        return estimator, y_true
    renamed = copy.copy(estimator)
    renamed.classes_ = renaming.meant
    return renamed, renaming.of(y_true)


def _labels_in_logistic_regression_cv() -> np.ndarray | None:
    """From scikit-learn 1.8, the function that scores a fold has them, beside the stand-in."""
    variables = _variables_of_caller("_log_reg_scoring_path")
    return np.asarray(variables["classes"]) if "classes" in variables else None


def _variables_of_caller(function: str) -> dict[str, Any]:
    """The local variables of the nearest running function of this name, or none."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != function:
        frame = frame.f_back
    return {} if frame is None else frame.f_locals


def _check_positions_will_do(owner: str, count: int, evaluator: Evaluator) -> None:
    if not _positions_will_do(set(range(count)), evaluator):
        raise ValueError(
            f"{owner} passes its scorer the class ids 0 to {count - 1} in place of the labels. "
            "Say what they stand for, with id2label=np.unique(y)."
        )


def _positions_will_do(positions: set[int], evaluator: Evaluator) -> bool:
    reader = evaluator.reader
    if reader.id2label is not None:
        return reader.id2label.keys() == positions
    known_labels = list(reader.classes or ())
    if evaluator.needs_hierarchy:
        known_labels += reader.hierarchy
    parameters_name_labels = any(
        request.params.get("labels") or request.params.get("train_counts") or request.measure.is_own
        for request in evaluator.requests.values()
    )
    if not known_labels and not parameters_name_labels:
        return True  # the score does not depend on what the classes are called
    # If every integer that could be a label is a position, each label is at its own.
    return {label for label in known_labels if isinstance(label, int)} == positions


# Scorers


def signature_without_labels(signature: inspect.Signature) -> inspect.Signature:
    """A measure's signature, with ``**selection`` in place of its parameter `labels`.

    From scikit-learn 1.9, LogisticRegressionCV passes its own classes to any scoring function that
    shows a parameter `labels`. That would leave out all ancestors, or be a list of positions.
    """
    if "labels" not in signature.parameters:
        return signature
    shown = [each for each in signature.parameters.values() if each.name != "labels"]
    shown.append(inspect.Parameter("selection", inspect.Parameter.VAR_KEYWORD))
    return inspect.Signature(shown)


@contextmanager
def stopping_searches() -> Iterator[None]:
    """Make a refusal of the labels end a search, which would otherwise pick its first candidate.

    scikit-learn turns a scorer's error into NaN and a warning that quotes the traceback. A label
    that is unknown, or a target that cannot be read, fails every candidate alike, so the warning
    that quotes this one error is made an error.
    """
    try:
        yield
    except LimitError:
        raise  # Another candidate may predict fewer labels.
    except ValueError as error:
        quoted = "(?s).*" + re.escape(f"{type(error).__name__}: {error}")
        warnings.filterwarnings("error", quoted, UserWarning, r"sklearn\.")
        raise


def scorer_base() -> type:
    """The private class of what ``make_scorer`` makes.

    TunedThresholdClassifierCV and LogisticRegressionCV read its attributes, so a scorer of labels
    has to be one.
    """
    from sklearn.metrics import make_scorer

    return type(make_scorer(max))


def new_scorer(subclass: type, metric: Callable[..., float]) -> Any:
    """What ``make_scorer(metric)`` makes, as an instance of a subclass of `scorer_base`."""
    from sklearn.metrics import make_scorer

    scorer: Any = object.__new__(subclass)
    vars(scorer).update(vars(make_scorer(metric)))
    return scorer


class NotAMetricError(AttributeError, ValueError):
    """Says why a scorer has no function of predicted labels inside; `hasattr` still works."""


class PrivateScorerInterface:
    """What scikit-learn asks of a scorer that ``make_scorer`` did not make."""

    def _accept_sample_weight(self) -> bool:
        """From scikit-learn 1.7, searches ask this when metadata routing is off."""
        return True

    @property
    def _score_func(self) -> Any:
        """TunedThresholdClassifierCV takes this, and would fail without saying why."""
        raise NotAMetricError(
            f"{self!r} cannot choose a threshold, which takes one measure of predicted labels, "
            'such as get_scorer("hierarchical_f1", ...).'
        )


# One-against-rest

#: The type of an indicator target. From scikit-learn 1.9, OneVsRestClassifier numbers the columns
#: of its predictions in the target's own type, so that a smaller one would overflow.
INDICATOR_DTYPE = np.int32


def with_constant_columns_at_the_ends(estimator: Any, margins: Any) -> Any:
    """The margins, with a class that was never seen last and one that was always there first.

    OneVsRestClassifier fits no classifier to a constant column. It gives the column's 0 or 1 as
    the margin, which would rank among the real ones.
    """
    parts = _column_models(estimator)
    if not len(parts):
        return margins
    margins = np.array(margins, dtype=float)
    for column, part in enumerate(parts):
        if hasattr(part, "y_") and not hasattr(part, "classes_"):
            margins[:, column] = np.inf if part.y_.any() else -np.inf
    return margins


def every_column_has(estimator: Any, method: str) -> bool:
    """Whether a fitted one-against-rest can call a method for all its columns; True of all else.

    OneVsRestClassifier shows the methods of its first column. If that is constant, it shows
    `predict_proba` even around a classifier that has none, and fails when it is called.
    """
    return all(hasattr(part, method) for part in _column_models(estimator))


def _column_models(estimator: Any) -> Sequence[Any]:
    is_one_against_rest = hasattr(estimator, "label_binarizer_")
    return getattr(estimator, "estimators_", ()) if is_one_against_rest else ()


@contextmanager
def allowing_constant_columns() -> Iterator[None]:
    """Silence OneVsRestClassifier's warning of a constant column, which has no class of its own.

    A rare class is often absent from a fold, and a top class present throughout.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Label .* is present in all training examples")
        yield


# Metadata routing


def supports_routing(estimator: Any) -> bool:
    """AdaBoost, and whatever holds one, raises when it is asked what metadata it takes."""
    if not hasattr(estimator, "get_metadata_routing"):
        return True
    try:
        estimator.get_metadata_routing()
    except NotImplementedError:
        return False
    return True


def own_fit_requests(estimator: Any) -> dict[str, Any]:
    """What an estimator's `fit` asks for itself, and not for the estimators inside it.

    A router has no public way to tell. It lists its own requests among its routes, under the name
    "$self_request".
    """
    from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

    routing = get_routing_for_object(estimator)
    if not isinstance(routing, MetadataRouter):
        return routing.fit.requests
    own_route = dict(iter(routing)).get("$self_request")
    return {} if own_route is None else own_route.router.fit.requests


# Indexing


def take_rows(y: Any, rows: np.ndarray) -> Any:
    """Some rows of a target in any container. scikit-learn 1.6 cannot index pyarrow's."""
    from sklearn.utils import _safe_indexing

    return y.take(rows) if library_of(type(y)) == "pyarrow" else _safe_indexing(y, rows)
