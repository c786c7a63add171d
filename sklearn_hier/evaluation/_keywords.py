"""The keywords of a call.

One that no measure would heed is refused, and so is one that only some of them would. The list of
measures itself is taken under two names.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from sklearn_hier._labels import suggestion
from sklearn_hier.evaluation._measure import READING
from sklearn_hier.evaluation._suites import Entry

Function = TypeVar("Function", bound=Callable[..., Any])
_WORDS_FOR_MEASURES = ("measures", "metrics")
_COUNTING = ("labels", "depth", "coarse_truth")
_GOES_WITH_THE_DATA = {
    "sample_weight": "to fit, update or a scorer's call",
    "known": "to evaluate or update",
    "filter_pairs": "to evaluate or update",
}


def measures_or_metrics(parameter: str = "measures") -> Callable[[Function], Function]:
    """Let a function take this parameter, its list of measures, as ``measures=`` or ``metrics=``.

    Both words are usual, and nobody should have to remember which call has which.
    """

    def decorate(function: Function) -> Function:
        place = list(inspect.signature(function).parameters).index(parameter)

        @functools.wraps(function)
        def with_either_word(*args: Any, **keywords: Any) -> Any:
            words = dict.fromkeys([parameter, *_WORDS_FOR_MEASURES])
            lists = [keywords.pop(word) for word in words if word in keywords]
            given = [names for names in lists if names is not None]
            if len(given) + (len(args) > place) > 1:
                raise ValueError("measures and metrics are two words for one list. Give it once.")
            if given:
                keywords[parameter] = given[0]
            return function(*args, **keywords)

        return cast(Function, with_either_word)

    return decorate


def counting(params: Mapping[str, Any]) -> list[str]:
    """The keywords that are set and change what is counted, so that they hold for all measures."""
    return [key for key in _COUNTING if params.get(key) is not None and params[key] is not False]


def check_parameters(entries: Mapping[str, Entry], params: Mapping[str, Any]) -> None:
    """Check a call's keywords, and those that the measures' names set."""
    _check_counted_alike(entries, params)
    check_can_penalize(params)
    for name, (measure, fixed, _) in entries.items():
        _check_among(fixed, measure.name, measure.parameters)
        for key in READING:
            if key in fixed:
                raise ValueError(
                    f"{name!r} cannot set {key}, which all measures share. Pass {key}=."
                )
    taken = dict.fromkeys(key for entry in entries.values() for key in entry.measure.parameters)
    _check_among(params, " or ".join(entries), taken)
    for key, value in params.items():
        takers = [name for name, entry in entries.items() if key in entry.measure.parameters]
        if all(_overrides(entries[name], key, value) for name in takers):
            raise ValueError(f"{key}={value!r:.60} contradicts {' and '.join(takers)}. Drop one.")


def check_suite_parameters(
    suite: str, entries: Mapping[str, Entry], params: Mapping[str, Any]
) -> None:
    """Check that some measure of a suite leaves each keyword to the user."""
    _check_counted_alike(entries, params)
    check_can_penalize(params)
    free = []
    for entry in entries.values():
        free += [key for key in entry.measure.parameters if key not in entry.fixed]
    _check_among(params, f"the suite {suite}", dict.fromkeys(free))


def _overrides(entry: Entry, key: str, value: Any) -> bool:
    return key in entry.fixed and not np.array_equal(entry.fixed[key], value)


def _check_counted_alike(entries: Mapping[str, Entry], params: Mapping[str, Any]) -> None:
    """Refuse a keyword that would change what some measures count, and not the others."""
    for key in counting(params):
        lacking = [name for name, entry in entries.items() if key not in entry.measure.parameters]
        if lacking:
            raise ValueError(
                f"{key!r} is not a parameter of {' or '.join(lacking)}, and it must hold for "
                "every measure of a call. Score those apart, or put it in the names of the "
                f'measures that take it, as in "flat_f1({key}=...)".'
            )


def check_can_penalize(params: Mapping[str, Any]) -> None:
    if params.get("handle_unknown") == "penalize" and isinstance(params.get("hierarchy"), str):
        raise ValueError(
            'hierarchy="paths" makes a class of every path that is predicted, so none would be '
            "penalized. Pass the real classes, as hierarchy=Hierarchy.from_paths(all_paths)."
        )


def _check_among(keys: Iterable[str], names: str, taken: Collection[str]) -> None:
    for key in keys:
        if key in taken:
            continue
        if key in _WORDS_FOR_MEASURES:
            raise ValueError(
                f"{key!r} is not a parameter here. For several measures, call evaluate or compare "
                "with measures= or metrics=."
            )
        if key in _GOES_WITH_THE_DATA:
            raise ValueError(
                f"{key} differs from fold to fold and from batch to batch, so it is no "
                f"parameter of a measure. Pass it with the data, {_GOES_WITH_THE_DATA[key]}."
            )
        raise ValueError(
            f"{key!r} is not a parameter of {names}{suggestion(key, taken)}. "
            f"The parameters are {', '.join(sorted(taken))}."
        )
