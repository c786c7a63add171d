"""Turns a formula into a public function, with its signature and its docstring completed.

As it is written in ``metrics/``, a formula takes prepared data and returns a `Tally`. The function
that users call under its name takes ``(y_true, y_pred, *, ...)`` and returns a number. Its
docstring is written for them.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from sklearn_hier._docstrings import complete
from sklearn_hier._parameters import PARAMETERS, REQUIRED, Parameter
from sklearn_hier.evaluation._evaluator import Evaluator, Prepared
from sklearn_hier.evaluation._measure import REGISTRY, Measure, Step, Takes
from sklearn_hier.evaluation._sklearn_workarounds import (
    renaming_for,
    scored_estimator,
    signature_without_labels,
    stopping_searches,
)
from sklearn_hier.evaluation.tally import Tally, map_results

Decorator = Callable[[Step], Callable[..., Any]]
_KEYWORDS = {"answers": "y_pred"}  # what a function calls the further labels under this key


def measure(
    name: str,
    takes: Takes,
    *,
    summable: Callable[..., bool] = lambda: True,
    **variants: Parameter,
) -> Decorator:
    """Declare a measure, whose formula returns a `Tally`. A name with ``neg_`` declares a loss.

    The formula's keyword-only arguments are shared parameters, or `variants` of them.
    """

    def decorate(formula: Step) -> Callable[..., Any]:
        steps = takes.then(formula, None, **variants)
        declaration = Measure(name, steps, is_loss=name.startswith("neg_"), summable=summable)
        REGISTRY[takes.output == "ranked"][name] = declaration
        return _public_function(declaration, formula, weighted=True)

    return decorate


def function(takes: Takes, *, weighted: bool = True, **variants: Parameter) -> Decorator:
    """Declare a function of several results: a tuple or dict of tallies or per-sample arrays."""

    def decorate(formula: Step) -> Callable[..., Any]:
        steps = takes.then(formula, None, **variants)
        declaration = Measure(formula.__name__, steps, is_per_sample=not weighted)
        return _public_function(declaration, formula, weighted)

    return decorate


def _public_function(declaration: Measure, formula: Step, weighted: bool) -> Callable[..., Any]:
    output, parameters = declaration.takes.output, declaration.parameters
    truth = "relevant" if output == "ranked" else "y_true"
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    also = {_KEYWORDS.get(key, key): key for key in declaration.takes.also}
    defaults |= dict.fromkeys(also)
    if weighted:
        defaults["sample_weight"] = None
    signature = _signature((truth, output), defaults)

    def public(*args: Any, **kwargs: Any) -> Any:
        # A caller inside scikit-learn may pass positions in place of labels, and may swallow
        # errors.
        estimator = scored_estimator(sys._getframe(1))
        if len(args) > 2 and hasattr(args[0], "fit"):
            with stopping_searches():
                raise ValueError(
                    f"{formula.__name__} takes labels, not an estimator. As scoring, pass "
                    "get_scorer(name, hierarchy=...); get_scorer_names() lists the names."
                )
        with nullcontext() if estimator is None else stopping_searches():
            return score(bound(args, kwargs), estimator)

    def bound(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            return signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            required = [name for name, default in defaults.items() if default is REQUIRED]
            call = ", ".join([truth, output, *(f"{name}=..." for name in required)])
            raise TypeError(f"{error}. Call {formula.__name__}({call}).") from None

    def score(params: dict[str, Any], estimator: Any) -> Any:
        y_true, given = params.pop(truth), params.pop(output)
        sample_weight = params.pop("sample_weight", None)
        beside = {key: [params.pop(name, None)] for name, key in also.items()}
        evaluator = Evaluator([declaration], params)
        renaming = renaming_for(estimator, evaluator)
        if renaming is not None:
            y_true = renaming.of(y_true)
            if output == "y_pred":
                given = renaming.of(given)
        outputs = {output: [given]} | beside
        prepared = evaluator.prepare(y_true, outputs, sample_weight)
        result = evaluator.tallies(prepared.systems[0])[declaration.name]
        return map_results(partial(_final_value, prepared), result)

    for name in ("__name__", "__qualname__", "__module__", "__doc__"):
        setattr(public, name, getattr(formula, name))
    vars(public).update(__signature__=signature_without_labels(signature), declaration=declaration)
    complete(public, PARAMETERS | parameters)
    return public


def _signature(positional: tuple[str, ...], defaults: dict[str, Any]) -> inspect.Signature:
    argument = inspect.Parameter
    listing = [argument(name, argument.POSITIONAL_OR_KEYWORD) for name in positional]
    for name, default in defaults.items():
        listing.append(argument(name, argument.KEYWORD_ONLY, default=default))
    return inspect.Signature(listing)


def _final_value(prepared: Prepared, result: Any) -> Any:
    """A tally as its value, or a per-sample array with 0 or NaN for the samples left out."""
    if isinstance(result, Tally):
        return result.value(prepared.weights)
    values = np.full(prepared.n_given, 0 if result.dtype.kind == "i" else np.nan, result.dtype)
    values[prepared.positions] = result
    return values
