"""Builds scorers, and checks all that can be checked before a search starts.

A scorer that raises inside GridSearchCV only yields NaN, so mistakes must surface here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from sklearn_hier._labels import check_choice, suggestion
from sklearn_hier._targets import check_hierarchy, class_names, resolve, wants_paths
from sklearn_hier._targets._encode import UNKNOWN_POLICIES
from sklearn_hier.metrics._propagate import PROPAGATIONS
from sklearn_hier.metrics._reduce import check_beta, zero_fill
from sklearn_hier.metrics._threads import check_n_jobs
from sklearn_hier.metrics.curves import check_node_weights, check_thresholds
from sklearn_hier.metrics.hemkit import check_max_distance, node_numbers
from sklearn_hier.metrics.retrieval import check_epsilon
from sklearn_hier.scorers._responses import RESPONSE_METHODS
from sklearn_hier.scorers._table import MEASURES, find_measure, keywords

_CHECKS: dict[str, Callable[[Any], Any]] = {
    "beta": check_beta,
    "zero_division": zero_fill,
    "n_jobs": check_n_jobs,
    "max_distance": check_max_distance,
    "epsilon": check_epsilon,
    "thresholds": check_thresholds,
    "node_weights": check_node_weights,
    "smoothing": partial(check_choice, "smoothing", choices=("add", "floor")),
    "propagate": partial(check_choice, "propagate", choices=PROPAGATIONS),
    "response_method": partial(check_choice, "response_method", choices=RESPONSE_METHODS),
    "include_root": partial(check_choice, "include_root", choices=(False, True)),
    "handle_unknown": partial(check_choice, "handle_unknown", choices=UNKNOWN_POLICIES),
}


def get_scorer_names() -> list[str]:
    """The names that `get_scorer` takes, sorted."""
    return sorted(MEASURES)


def get_scorer(name: str, **params: Any) -> Any:
    """A scorer for ``GridSearchCV``, ``cross_validate`` and the like.

    Parameters
    ----------
    name : str
        One of `get_scorer_names`. Greater is always better; ``neg_*`` are negated losses.
    **params
        Keywords of the measure's function, such as ``hierarchy`` and ``average``. Measures of
        scores also take ``response_method``; by default ``predict_proba`` is preferred to
        ``decision_function``.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import Hierarchy, get_scorer
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> always_cat = DummyClassifier().fit([[0]], ["cat"])
    >>> get_scorer("hierarchical_f1", hierarchy=taxa)(always_cat, [[0]], ["dog"])
    0.5
    """
    from sklearn.metrics import make_scorer

    from sklearn_hier.scorers._score_scorer import ScoreScorer

    check_params([name], params)
    measure = MEASURES[name]
    if measure.needs_scores:
        return ScoreScorer(name, params)
    return make_scorer(measure.function, greater_is_better=not measure.is_loss, **params)


def get_scorers(names: Iterable[str], **params: Any) -> dict[str, Any]:
    """A dict of scorers, for ``scoring=``. Each gets those of `params` that it takes.

    Examples
    --------
    >>> from sklearn_hier import get_scorers
    >>> list(get_scorers(["flat_f1", "lca_f1"], hierarchy="paths", n_jobs=2))
    ['flat_f1', 'lca_f1']
    """
    names = [names] if isinstance(names, str) else list(names)
    check_params(names, params)
    return {name: get_scorer(name, **_own(name, params)) for name in names}


def _own(name: str, params: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in params.items() if key in MEASURES[name].scorer_params}


def check_params(names: list[str], params: Mapping[str, Any]) -> None:
    """Refuse unknown measures, and parameters that are misspelt, missing or invalid."""
    if not names:
        raise ValueError("Name at least one measure; get_scorer_names() lists them.")
    taken = {key for name in names for key in find_measure(name).scorer_params}
    if "sample_weight" in params:
        raise ValueError(
            "sample_weight differs from fold to fold, so it is no parameter of a scorer. Pass it "
            "to the search's fit, or to the scorer's call."
        )
    for key in params.keys() - taken:
        raise ValueError(
            f"{key!r} is not a parameter of {' or '.join(names)}{suggestion(key, taken)}. "
            f"The parameters are {', '.join(sorted(taken))}."
        )
    for name in names:
        _check_values(name, _own(name, params))


def _check_values(name: str, params: Mapping[str, Any]) -> None:
    measure = MEASURES[name]
    taken = keywords(measure.function)
    for key, parameter in taken.items():
        if parameter.default is parameter.empty and params.get(key) is None:
            raise ValueError(f"{name} needs {key}: write get_scorer({name!r}, {key}=...).")
    for key in params.keys() & _CHECKS.keys():
        if params[key] is not None or (key in taken and taken[key].default is not None):
            _CHECKS[key](params[key])
    if "average" in params:
        check_choice("average", params["average"], [a for a in measure.averages if a])
    hierarchy = params.get("hierarchy")
    if hierarchy is not None:
        check_hierarchy(hierarchy)
        if "numbering" in taken:
            node_numbers(hierarchy, params.get("numbering"))
    lists = {
        key: class_names(params[key], wants_paths(hierarchy), key)
        for key in ("classes", "labels", "exclude")
        if params.get(key) is not None
    }
    if lists and hierarchy is not None and "handle_unknown" in taken:
        resolve(hierarchy, lists, params.get("handle_unknown", "error"))
