"""The one table of measures, behind the scorers, the command and the comparisons."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn_hier._labels import suggestion
from sklearn_hier.metrics import (
    any_correct,
    average_precision,
    curves,
    distance,
    flat,
    hemkit,
    hierarchical,
    lca,
    ranking,
)
from sklearn_hier.metrics._reduce import AVERAGES, SAMPLE_AVERAGES, Tally


def keywords(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """A function's keyword-only parameters."""
    parameters = inspect.signature(function).parameters
    return {name: p for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY}


def taken_by(function: Callable[..., Any], params: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `params` that a function takes."""
    taken = keywords(function)
    return {name: value for name, value in params.items() if name in taken}


@dataclass(frozen=True)
class Measure:
    """A public function, and what a scorer needs to know about it."""

    function: Callable[..., Any]
    family: Callable[..., dict[str, Tally]] | None  # per-sample statistics, if it has them
    averages: tuple[str | None, ...] = AVERAGES
    is_loss: bool = False
    needs_scores: bool = False

    @property
    def scorer_params(self) -> set[str]:
        extra = {"response_method"} if self.needs_scores else set()
        return keywords(self.function).keys() - {"sample_weight"} | extra

    @property
    def needs_hierarchy(self) -> bool:
        parameter = keywords(self.function).get("hierarchy")
        return parameter is not None and parameter.default is parameter.empty

    @property
    def default_average(self) -> str:
        parameter = keywords(self.function).get("average")
        return "samples" if parameter is None else parameter.default


MEASURES: dict[str, Measure] = {
    "flat_precision": Measure(flat.flat_precision_score, flat.flat_tallies),
    "flat_recall": Measure(flat.flat_recall_score, flat.flat_tallies),
    "flat_f1": Measure(flat.flat_f1_score, flat.flat_tallies),
    "any_correct": Measure(any_correct.any_correct_score, any_correct.any_correct_tallies),
    "hierarchical_precision": Measure(
        hierarchical.hierarchical_precision_score, hierarchical.hierarchical_tallies
    ),
    "hierarchical_recall": Measure(
        hierarchical.hierarchical_recall_score, hierarchical.hierarchical_tallies
    ),
    "hierarchical_f1": Measure(
        hierarchical.hierarchical_f1_score, hierarchical.hierarchical_tallies
    ),
    "hierarchical_fbeta": Measure(hierarchical.hierarchical_fbeta_score, None),
    "lca_precision": Measure(lca.lca_precision_score, lca.lca_tallies, SAMPLE_AVERAGES),
    "lca_recall": Measure(lca.lca_recall_score, lca.lca_tallies, SAMPLE_AVERAGES),
    "lca_f1": Measure(lca.lca_f1_score, lca.lca_tallies, SAMPLE_AVERAGES),
    "lca_fbeta": Measure(lca.lca_fbeta_score, None, SAMPLE_AVERAGES),
    "hemkit_lca_f1": Measure(hemkit.hemkit_lca_f1_score, hemkit.hemkit_tallies),
    "neg_tree_distance": Measure(distance.tree_distance, distance.distance_tallies, is_loss=True),
    "neg_mistake_severity": Measure(
        distance.mistake_severity, distance.distance_tallies, is_loss=True
    ),
    "map": Measure(ranking.label_map_score, None, needs_scores=True),
    "gmap": Measure(ranking.label_gmap_score, None, needs_scores=True),
    "fmax": Measure(curves.fmax_score, None, needs_scores=True),
    "neg_smin": Measure(curves.smin_loss, None, is_loss=True, needs_scores=True),
    "hierarchical_average_precision": Measure(
        average_precision.hierarchical_average_precision_score, None, needs_scores=True
    ),
}


def find_measure(name: Any) -> Measure:
    """The measure of a scorer name."""
    if not isinstance(name, str) or name not in MEASURES:
        raise ValueError(
            f"{name!r} is not the name of a measure{suggestion(name, MEASURES)}. "
            f"The names are {', '.join(MEASURES)}."
        )
    return MEASURES[name]


def tallies(names: Iterable[str], y_true: Any, y_pred: Any, **params: Any) -> dict[str, Tally]:
    """Per-sample statistics of hard-label measures, signed as their scorers are.

    Each family is computed once, with those of `params` that it takes.
    """
    computed: dict[str, Tally] = {}
    result = {}
    for name in names:
        measure = find_measure(name)
        if measure.family is None:
            usable = ", ".join(key for key, other in MEASURES.items() if other.family)
            raise ValueError(f"{name!r} cannot be used here. Choose from {usable}.")
        key = name.removeprefix("neg_")
        if key not in computed:
            computed |= measure.family(y_true, y_pred, **taken_by(measure.family, params))
        result[name] = computed[key].negated() if measure.is_loss else computed[key]
    return result
