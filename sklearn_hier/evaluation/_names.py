"""A measure's name may carry an average, a cut and parameters: ``name_macro@8(beta=2)``."""

from __future__ import annotations

import ast
import re
from typing import Any

from sklearn_hier._labels import suggestion
from sklearn_hier.evaluation._measure import Measure, declared

_NAME = re.compile(
    r"(?P<base>\w+?)(?:_(?P<average>micro|macro|samples|weighted))?(?:@(?P<k>\d+))?"
    r"\s*(?P<call>\(.*\))?"
)
_WORDS = {"inf": float("inf"), "nan": float("nan"), "true": True, "false": False, "none": None}


def as_measures(measures: Any) -> list[Any]:
    """A list of measures, or of their names, from one or from several."""
    return [measures] if isinstance(measures, str | Measure) else list(measures)


def name_of(measure: str | Measure) -> str:
    """The key under which its score is given."""
    return measure.name if isinstance(measure, Measure) else str(measure)


def parse_name(name: Any, ranked: bool = False) -> tuple[Measure, dict[str, Any]]:
    """The measure that a name stands for, and the parameters that the name sets.

    A measure, such as one from `make_measure`, stands for itself.
    """
    if isinstance(name, Measure):
        if ranked and name.takes.output != "ranked":
            raise ValueError(f"{name.name} is a measure of labels, and not of ranked lists.")
        return name, {}
    measures = declared(ranked)
    match = _NAME.fullmatch(name.strip()) if isinstance(name, str) else None
    base = match["base"] if match else name
    average = match["average"] if match else None
    if f"{base}_{average}" in measures:  # a measure of its own, as fmax_micro is
        base, average = f"{base}_{average}", None
    if match and match["k"] and f"{base}_at_k" in measures:
        base += "_at_k"
    if not match or base not in measures:
        raise ValueError(
            f"{name!r} is not the name of a measure{suggestion(base, measures)}. "
            f"The names are {', '.join(sorted(measures))}."
        )
    settings: list[tuple[str, Any]] = []
    if average:
        settings.append(("average", average))
    if match["k"]:
        settings.append(("k", int(match["k"])))
    settings += _arguments(name, match["call"] or "()")
    if len(dict(settings)) < len(settings):
        raise ValueError(f"{name!r} sets a parameter twice.")
    return measures[base], dict(settings)


def _arguments(name: str, call: str) -> list[tuple[str, Any]]:
    try:
        tree = ast.parse(f"f{call}", mode="eval").body
        if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and not tree.args:
            return [(str(each.arg), _value(each.value)) for each in tree.keywords]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(
        f"The parameters of {name!r} cannot be read. Give each by name, with a plain value, as in "
        "hierarchical_fbeta(beta=2, average=macro)."
    )


def _value(node: ast.expr) -> Any:
    """A literal; text needs no quotes if it is one word."""
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_value, node.elts))
    return ast.literal_eval(node)
