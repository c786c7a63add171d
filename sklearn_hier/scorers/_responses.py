"""An estimator's scores as one matrix, with the label of each column."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import Label, listed
from sklearn_hier.hierarchy._paths import as_path

RESPONSE_METHODS = ("predict_proba", "decision_function")


class Response(NamedTuple):
    scores: Any
    names: list[Label]
    exclusive: bool  # probabilities of classes of which exactly one is true


def response_method(estimator: Any, wanted: str | None = None) -> str:
    """The method that gives the estimator's scores."""
    methods = RESPONSE_METHODS if wanted is None else (wanted,)
    for method in methods:
        if hasattr(estimator, method):
            return method
    raise ValueError(
        f"{type(estimator).__name__} gives no scores: it has no {' or '.join(methods)}. Use a "
        "classifier that has, or wrap this one in CalibratedClassifierCV."
    )


def get_response(
    estimator: Any,
    X: Any,
    method: str,
    form: str,
    columns: list[Label] | None,
    known_paths: Iterable[Label] = (),
) -> Response:
    """Call the estimator, and name its columns.

    ``classes_`` names them only if it was fitted on a 1-D target. Fitted on indicators, it reports
    0, 1, 2, ... or a list of arrays, and the columns are those of the indicator.
    `form` is the truth's form, and `columns` are its columns' names, or the `classes` given.
    """
    scores, own = getattr(estimator, method)(X), getattr(estimator, "classes_", None)
    if isinstance(own, np.ndarray) and own.ndim == 2 and own.dtype.kind == "U":
        own = [as_path(row) for row in own]
    if own is not None and len(own) and isinstance(own[0], np.ndarray):
        if form == "paths" and columns is None:
            return Response(scores, _leaf_paths(scores, own, known_paths), True)
        scores, own = _positive_columns(scores, own), None
    elif own is not None:
        own = own.tolist() if hasattr(own, "tolist") else list(own)
    if method == "decision_function":
        _check_not_pairwise(estimator, scores)
    if np.ndim(scores) == 1:
        scores = np.column_stack([1 - scores if method == "predict_proba" else -scores, scores])

    if own is not None and not _by_position(estimator, own, form, columns):
        return Response(scores, own, method == "predict_proba" and form in ("labels", "paths"))
    if columns is None:
        raise ValueError(
            f"The columns of {type(estimator).__name__}'s scores have no names, as it was fitted "
            "on indicators. Pass classes= with the label of each column."
        )
    if len(columns) == 1 and own is not None:  # one column was fitted as a binary target
        scores = _positive_columns([scores], [np.array(own)])
    return Response(scores, columns, False)


def _by_position(estimator: Any, own: list[Label], form: str, columns: list[Label] | None) -> bool:
    if columns is not None and len(columns) == 1 and form == "indicator":
        return set(own) <= {0, 1}
    if own != list(range(len(own))):
        return False
    if form == "indicator" or getattr(estimator, "multilabel_", False):
        return True
    named = columns is not None and not set(own) <= set(columns)
    return named or (columns is not None and form != "labels")


def _positive_columns(scores: Any, own: list[np.ndarray]) -> Any:
    """A forest gives a block for each column; that of a constant column has only the class seen."""
    if not all(set(values.tolist()) <= {0, 1} for values in own):
        raise ValueError("Scores of several outputs can only be used if each output is 0 or 1.")
    if not isinstance(scores, list):
        return scores
    return np.column_stack(
        [block[:, values == 1].sum(axis=1) for block, values in zip(scores, own)]
    )


def _check_not_pairwise(estimator: Any, scores: Any) -> None:
    fitted = getattr(estimator, "best_estimator_", estimator)
    params = fitted.get_params() if hasattr(fitted, "get_params") else {}
    shapes = [value for key, value in params.items() if key.endswith("decision_function_shape")]
    if "ovo" in shapes and np.ndim(scores) == 2:
        raise ValueError(
            'One-against-one scores belong to pairs; set decision_function_shape="ovr".'
        )


def _leaf_paths(scores: Any, own: list[np.ndarray], known_paths: Iterable[Label]) -> list[Label]:
    """HiClass scores the last level, and names each column by its last step alone."""
    if isinstance(scores, list):
        raise ValueError(
            "The estimator scores each level of the paths apart, which gives no score for a path. "
            "With HiClass, leave return_all_probabilities off."
        )
    matches: dict[str, set[Label]] = {str(step): set() for step in own[-1]}
    for path in known_paths:
        if path and len(path) == len(own) and path[-1] in matches:
            matches[path[-1]].add(path)
    if unclear := [step for step, paths in matches.items() if len(paths) != 1]:
        raise ValueError(
            f"The estimator names its columns by their last step, and {listed(unclear)} end no "
            "path or several. Use paths of one length with distinct last steps, and pass "
            "hierarchy=Hierarchy.from_paths(all_paths)."
        )
    return [paths.pop() for paths in matches.values()]
