"""Fits the wrapped classifier, whatever it needs its target and weights to look like."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from sklearn_hier.evaluation._sklearn_workarounds import (
    allowing_constant_columns,
    own_fit_requests,
    supports_routing,
)
from sklearn_hier.model_selection._fit_params import with_eval_sets
from sklearn_hier.scorers._hiclass import is_hiclass


def _last_step(estimator: Any) -> Any:
    """The classifier inside pipelines and searches."""
    if isinstance(estimator, Pipeline):
        return _last_step(estimator.steps[-1][1])
    return _last_step(estimator.estimator) if _is_search(estimator) else estimator


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "refit") and hasattr(estimator, "estimator")


class Insulated(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Gives a classifier its weights without metadata routing, and classes numbered from 0."""

    def __init__(self, estimator: Any, numbered: bool = False) -> None:
        self.estimator, self.numbered = estimator, numbered

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep=False)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Insulated:
        self.classes_, codes = np.unique(y, return_inverse=True)
        if self.numbered:
            y, params = codes, with_eval_sets(params, self._numbered)
        is_routed = bool(params) and get_config()["enable_metadata_routing"]
        with config_context(enable_metadata_routing=is_routed):
            self.estimator_ = fit_copy(self.estimator, X, y, sample_weight, params)
        return self

    def _numbered(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        """The samples of the classes that are being learnt, with the numbers of those."""
        is_learnt = np.isin(y, self.classes_)
        if not is_learnt.all():
            X, y = _safe_indexing(X, np.flatnonzero(is_learnt)), y[is_learnt]
        return X, np.searchsorted(self.classes_, y)

    def predict(self, X: Any) -> Any:
        pred = self.estimator_.predict(X)
        return self.classes_[pred] if self.numbered else pred

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(X)


def for_labels(estimator: Any) -> Any:
    """The estimator, made to take any labels. XGBoost needs 0, 1, 2, ... without gaps."""
    kinds = type(_last_step(estimator)).__mro__
    is_xgboost = any(kind.__module__.startswith("xgboost.") for kind in kinds)
    return Insulated(estimator, numbered=True) if is_xgboost else estimator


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


def fit_copy(estimator: Any, X: Any, y: Any, sample_weight: Any, params: Mapping[str, Any]) -> Any:
    """Fit a clone. Weights reach every step of a composite estimator that takes them."""
    model = clone(estimator)
    fit = partial(model.fit, X, y, **params)
    with allowing_constant_columns():
        if sample_weight is None or "sample_weight" in params:
            return fit()
        if get_config()["enable_metadata_routing"] and _declines_weights(model):
            return fit()
        if has_fit_parameter(model, "sample_weight"):
            return fit(sample_weight=sample_weight)
        if (keys := _weight_keys(model)) and not get_config()["enable_metadata_routing"]:
            return fit(**dict.fromkeys(keys, sample_weight))
        for part in (model, *model.get_params().values()):
            # One-against-rest passes weights on only by routing.
            if isinstance(part, OneVsRestClassifier) and not _can_be_routed_to(part.estimator):
                part.estimator = Insulated(part.estimator)
        with config_context(enable_metadata_routing=True):
            if _request_weights(model):
                return fit(sample_weight=sample_weight)
        warnings.warn(
            f"{type(model).__name__} takes no sample_weight, so it is fitted without them.",
            stacklevel=2,
        )
        return fit()


def _declines_weights(model: Any) -> bool:
    """Whether the user has routed weights away from this model."""
    if not _can_be_routed_to(model):
        return False
    return own_fit_requests(model).get("sample_weight") is False


def _weight_keys(model: Any) -> list[str]:
    """The arguments of `fit` that take weights to each step; none if they miss the classifier."""
    if has_fit_parameter(model, "sample_weight"):
        return ["sample_weight"]
    if isinstance(model, Pipeline) and _weight_keys(model.steps[-1][1]):
        return [f"{name}__{key}" for name, step in model.steps for key in _weight_keys(step)]
    return _weight_keys(model.estimator) if _is_search(model) else []


def _can_be_routed_to(model: Any) -> bool:
    """A search cannot, since its scorer would have to ask for weights too."""
    return supports_routing(model) and not _is_search(model)


def _request_weights(model: Any) -> bool:
    """Ask for weights wherever the user has not decided; say whether any part now takes them."""
    requested = False
    for part in filter(_can_be_routed_to, model.get_params().values()):
        can_ask = hasattr(part, "set_fit_request") and has_fit_parameter(part, "sample_weight")
        if can_ask and not _declines_weights(part):
            part.set_fit_request(sample_weight=True)
            requested = True
    return requested
