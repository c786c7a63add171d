"""An estimator's scores as one matrix, with the label of each column.

scikit-learn's classifiers give scores in several shapes: a matrix, a vector for two classes, and a
list with a block for each output. A column under the wrong label would give a wrong score without
any error. So columns are named by the estimator's ``classes_``, and go by position only if it was
fitted on indicators.
"""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from sklearn_hier._labels import Label, listed
from sklearn_hier._utils.arrays import as_list, unwrap
from sklearn_hier.evaluation._sklearn_workarounds import (
    every_column_has,
    with_constant_columns_at_the_ends,
)
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy._paths import Path, as_path


class Response(NamedTuple):
    scores: Any
    names: list[Label] | None  # None: the columns are those of the indicators it was fitted on
    exclusive: bool  # probabilities of classes of which exactly one is true


def response_method(estimator: Any, wanted: str | None = None) -> str:
    """The method that gives the estimator's scores."""
    methods = ("predict_proba", "decision_function") if wanted is None else (wanted,)
    inner, _ = _innermost(estimator)
    for method in methods:
        if hasattr(estimator, method) and every_column_has(inner, method):
            return method
    raise ValueError(
        f"{type(estimator).__name__} gives no scores: it has no {' or '.join(methods)}. Use a "
        "classifier that has, or wrap this one in CalibratedClassifierCV."
    )


def _innermost(estimator: Any) -> tuple[Any, list[Any]]:
    """The fitted classifier inside pipelines and searches, and the transformers before it."""
    if isinstance(estimator, Pipeline):
        inner, before = _innermost(estimator.steps[-1][1])
        if len(estimator) > 1:
            before = [estimator[:-1], *before]
        return inner, before
    if isinstance(estimator, FrozenEstimator):
        return _innermost(estimator.estimator)
    if hasattr(estimator, "best_estimator_"):
        return _innermost(estimator.best_estimator_)
    return estimator, []


def get_response(
    estimator: Any, X: Any, method: str, columns: Sequence[Label] | None, y_pred: Any = None
) -> Response:
    """Call the estimator, and name its columns.

    `columns` are the names that the truth's columns have, or the `classes` given. `y_pred`, if it
    is at hand, saves a call of ``predict``.
    """
    inner, transformers = _innermost(estimator)
    if is_hiclass(inner):
        for transformer in transformers:
            X = transformer.transform(X)
        return Response(*path_probabilities(inner, X), True)
    scores, classes = unwrap(getattr(estimator, method)(X)).values, _classes(estimator)
    if classes and isinstance(classes[0], np.ndarray):
        return Response(_positive_columns(scores, classes), None, False)
    if method == "decision_function" and np.ndim(scores) == 2:
        _check_not_pairwise(inner)
        scores = with_constant_columns_at_the_ends(inner, scores)
    if np.ndim(scores) == 1:  # of the second of two classes
        of_first = 1 - scores if method == "predict_proba" else -scores
        scores = np.column_stack([of_first, scores])
    if classes is None:
        return Response(scores, None, False)
    if columns is not None and len(columns) == 1 and set(classes) <= {0, 1}:
        return Response(_positive_columns([scores], [np.array(classes)]), None, False)

    scores = scores if hasattr(scores, "sum") else np.asarray(scores)
    exclusive = method == "predict_proba" and np.allclose(scores.sum(axis=1), 1, atol=1e-2)
    # Fitted on indicators, an estimator reports the classes 0, 1, 2, ... whatever their names.
    unclear = classes == list(range(len(classes))) and classes != list(columns or ())
    if not unclear or (columns is None and exclusive and len(classes) == scores.shape[1]):
        by_position = isinstance(columns, range) and classes == list(columns)
        return Response(scores, None if by_position else classes, exclusive)
    if len(classes) != scores.shape[1] or _predicts_rows(estimator, X, y_pred):
        return Response(scores, None, False)
    are_ids = columns is not None and len(columns) == len(classes) and set(columns) != set(classes)
    return Response(scores, None if are_ids else classes, exclusive)


def _classes(estimator: Any) -> list[Any] | None:
    classes = getattr(estimator, "classes_", None)
    if classes is None:
        return None
    if isinstance(classes, np.ndarray) and classes.ndim == 2 and classes.dtype.kind == "U":
        return [as_path(row) for row in classes]
    return list(classes) if getattr(classes, "ndim", 1) == 2 else as_list(classes)


def _predicts_rows(estimator: Any, X: Any, y_pred: Any) -> bool:
    if y_pred is None and hasattr(estimator, "predict"):
        y_pred = estimator.predict(_safe_indexing(X, [0]))
    row_shape = getattr(y_pred, "shape", ())[1:]
    return row_shape > (1,)  # a row is neither one label nor a column of one


def _positive_columns(scores: Any, classes: list[np.ndarray]) -> Any:
    """A forest gives a block for each column; that of a constant column has only the class seen."""
    if not all(set(values.tolist()) <= {0, 1} for values in classes):
        raise ValueError("Scores of several outputs can only be used if each output is 0 or 1.")
    if not isinstance(scores, list):
        return scores
    return np.column_stack(
        [block[:, values == 1].sum(axis=1) for block, values in zip(scores, classes)]
    )


def _check_not_pairwise(estimator: Any) -> None:
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        return
    for name, value in estimator.get_params().items():
        if name.endswith("decision_function_shape") and value == "ovo":
            raise ValueError(
                'One-against-one scores belong to pairs; set decision_function_shape="ovr".'
            )


# --------------------------------------------------------------------------------------------------
# HiClass's probabilities, which it gives by level and by step, as those of whole paths.
# --------------------------------------------------------------------------------------------------


def is_hiclass(estimator: Any) -> bool:
    """Whether this is a HiClass estimator, which learns from whole paths."""
    return any(kind.__module__.startswith("hiclass.") for kind in type(estimator).__mro__)


def path_probabilities(model: Any, X: Any) -> tuple[np.ndarray, list[Path]]:
    """The probability of each path that the model can predict, and those paths."""
    every_level = copy.copy(model)
    every_level.return_all_probabilities = True
    try:
        scores = every_level.predict_proba(X)
    except IndexError as error:
        raise ValueError(
            f"HiClass's {type(model).__name__} fails to give probabilities, as it does on paths of "
            "uneven depth. Use LocalClassifierPerParentNode, or a measure of predicted labels."
        ) from error
    levels = [
        [tuple(name.split(model.separator_)) for name in names.tolist()]
        for names in model.global_classes_
    ]
    has_even_depth = all(all(path) for path in levels[-1])  # a shorter path ends in ""
    if has_even_depth:
        columns = _columns(levels[-1], scores[-1], model.classes_[-1])
        return np.column_stack(list(columns.values())), list(columns)

    # The last level knows nothing of shallow leaves, so go down from the top: at each level, a
    # path's probability is shared among its children.
    reached: dict[Path, np.ndarray] = {(): np.ones(len(scores[0]))}
    for paths, level_scores, steps in zip(levels, scores, model.classes_):
        columns = _columns([path for path in paths if all(path)], level_scores, steps)
        families = defaultdict(list)
        for path in columns:
            families[path[:-1]].append(path)
        for parent, children in families.items():
            total, mass = sum(columns[child] for child in children), reached.pop(parent)
            for child in children:
                reached[child] = mass * divide(columns[child], total, 1 / len(children))
    ends = sorted(reached)
    return np.column_stack([reached[path] for path in ends]), ends


def _columns(paths: list[Path], scores: np.ndarray, steps: np.ndarray) -> dict[Path, np.ndarray]:
    if repeated := [step for step, n in Counter(path[-1] for path in paths).items() if n > 1]:
        raise ValueError(
            f"HiClass adds up the probabilities of steps that have the same name, and "
            f"{listed(repeated)} ends several of its paths. Train it on distinct names, such as "
            "each step prefixed by its parent's, or use a measure of predicted labels."
        )
    place = {step: column for column, step in enumerate(steps.tolist())}
    return {path: scores[:, place[path[-1]]] for path in sorted(paths)}
