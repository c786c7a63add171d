"""Fits the wrapped classifier, whatever it needs its target and weights to look like."""

from __future__ import annotations

import warnings
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from sklearn_hier.scorers._hiclass import is_hiclass


def _last_step(estimator: Any) -> Any:
    """The classifier inside pipelines and searches."""
    if isinstance(estimator, Pipeline):
        return _last_step(estimator.steps[-1][1])
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    return _last_step(estimator.estimator) if is_search else estimator


def takes_paths(estimator: Any) -> bool:
    """Whether the classifier inside learns from whole paths."""
    return is_hiclass(_last_step(estimator))


def for_indicators(estimator: Any) -> Any:
    """The estimator, made one-against-rest if it cannot learn several columns itself."""
    if isinstance(estimator, Pipeline):
        *steps, (name, last) = estimator.steps
        return clone(estimator).set_params(steps=[*steps, (name, for_indicators(last))])
    tags = get_tags(_last_step(estimator))
    if tags.target_tags.multi_output or getattr(tags.classifier_tags, "multi_label", False):
        return estimator
    return OneVsRestClassifier(estimator)


def fit_copy(estimator: Any, X: Any, y: Any, sample_weight: Any) -> Any:
    """Fit a clone. Weights reach every step of a composite estimator that takes them."""
    model = clone(estimator)
    with warnings.catch_warnings():
        # A rare class is often absent from a fold, and a top class present throughout.
        warnings.filterwarnings("ignore", "Label .* is present in all training examples")
        if sample_weight is None:
            return model.fit(X, y)
        if has_fit_parameter(model, "sample_weight"):
            return model.fit(X, y, sample_weight=sample_weight)
        with config_context(enable_metadata_routing=True):
            if _request_weights(model):
                return model.fit(X, y, sample_weight=sample_weight)
        warnings.warn(
            f"{type(model).__name__} takes no sample_weight, so the weights only affect the choice "
            "of threshold.",
            stacklevel=2,
        )
        return model.fit(X, y)


def _request_weights(model: Any) -> bool:
    """Ask for weights wherever the user has not decided; say whether any part now takes them."""
    requested = False
    for part in model.get_params().values():
        if hasattr(part, "set_fit_request") and has_fit_parameter(part, "sample_weight"):
            request = getattr(part.get_metadata_routing(), "fit", None)
            wish = None if request is None else request.requests.get("sample_weight")
            if wish is not False:
                part.set_fit_request(sample_weight=True)
                requested = True
    return requested
