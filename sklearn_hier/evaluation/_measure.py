"""What a measure is: steps that lead from prepared data to a `Tally`.

A step is a function of the result before it, and its keyword-only arguments are the measure's
parameters. So a measure's signature is never written out: it is gathered from its steps. Under its
name a measure is always one of which more is better, and a loss starts with ``neg_``.

The later parts find a measure by its name, and group measures into suites.
"""

from __future__ import annotations

import ast
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

from sklearn_hier._labels import suggestion
from sklearn_hier._parameters import PARAMETERS, REQUIRED, Parameter, checked
from sklearn_hier._targets import _prepared
from sklearn_hier._targets._prepared import mark_chosen, only_chosen
from sklearn_hier.hierarchy._other_forms import without_replacements

Step = Callable[..., Any]
LABEL_PARAMETERS = (
    "hierarchy",
    "classes",
    "id2label",
)  # these say how all measures' labels are written
REGISTRY: dict[bool, dict[str, Measure]] = {False: {}, True: {}}  # of ranked lists or not


@lru_cache(1024)
def keywords(step: Step) -> tuple[str, ...]:
    """The names of a function's keyword-only parameters."""
    parameters = inspect.signature(step).parameters.values()
    return tuple(each.name for each in parameters if each.kind is each.KEYWORD_ONLY)


@dataclass(frozen=True)
class Takes:
    """What a formula is given: a system's output, after some steps.

    A step gets the result of the step before, and the parameters that it names as keywords. Its
    result is shared by all measures that take the same steps with the same parameters.
    """

    output: str  # "y_pred", "y_score" or "ranked"
    steps: tuple[Step, ...] = ()
    variants: Mapping[str, Parameter] = field(default_factory=dict)
    checks: tuple[Step, ...] = ()
    ranks: bool = False  # only the order of the scores counts, so ranked lists will do
    also: tuple[str, ...] = ()  # further labels of each sample, which it uses if they are given

    def then(self, step: Step, check: Step | None = None, **variants: Parameter) -> Takes:
        """Add a step. `check` sees the parameters that it names before any data is read, and
        `variants` stand in for shared parameters of the same names."""
        checks = self.checks if check is None else (*self.checks, check)
        steps, variants = (*self.steps, step), {**self.variants, **variants}
        return replace(self, steps=steps, variants=variants, checks=checks)

    def checked_by(self, check: Step) -> Takes:
        """The same steps, with one more check of the parameters."""
        return replace(self, checks=(*self.checks, check))

    def inserted(self, place: int, step: Step, **changes: Any) -> Takes:
        """The same steps with one more among them."""
        return replace(self, steps=(*self.steps[:place], step, *self.steps[place:]), **changes)


_HIERARCHY_NEEDED = {"hierarchy": PARAMETERS["hierarchy"]._replace(default=REQUIRED)}
_UNKNOWN_COUNTS = PARAMETERS["handle_unknown"]._replace(
    text=PARAMETERS["handle_unknown"].text + " Without `depth` or `coarse_truth`, every label "
    'counts as it is, and only "penalize" has an effect: it adds no class to a mean over classes.'
)
# What a measure can start from. LABELS are as written, and NODES are placed in the hierarchy.
# SCORED_ is the same for scores, and RANKED_ takes ranked lists too. CHOSEN_ applies `labels`, as
# SCORED_LABELS always does.
LABELS = Takes("y_pred", (_prepared.labels_as_given,), {"handle_unknown": _UNKNOWN_COUNTS})
NODES = Takes("y_pred", (_prepared.labels_in_hierarchy,), _HIERARCHY_NEEDED)
CHOSEN_LABELS = LABELS.then(only_chosen)
SCORED_LABELS = Takes("y_score", (_prepared.scores_as_given, only_chosen))
SCORED_NODES = Takes("y_score", (_prepared.scores_in_hierarchy,), _HIERARCHY_NEEDED)
CHOSEN_NODES = SCORED_NODES.then(mark_chosen)
BESIDE_KNOWN = Takes(
    "y_score", (_prepared.scores_beside_known, mark_chosen), _HIERARCHY_NEEDED, also=("known",)
)
RANKED_LABELS = replace(SCORED_LABELS, ranks=True)
RANKED_NODES = replace(SCORED_NODES, ranks=True)
SCORES = Takes("y_score", (), LABELS.variants)
RANKINGS = Takes("ranked")


@dataclass(frozen=True)
class Measure:
    """A formula, as the last of its steps, and what its users need to know about it."""

    name: str
    takes: Takes
    is_loss: bool = False
    # Given the parameters that it names: do the sums of batches add up to the sums of the whole?
    summable: Callable[..., bool] = lambda: True
    is_per_sample: bool = False  # it gives a result for each sample, and no score
    fingerprint: str | None = None  # tells apart the measures that users make, for a signature

    @property
    def is_own(self) -> bool:
        """Whether a user made it, so that its name says nothing of what it is."""
        return self.fingerprint is not None

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        # The formula's own parameters come first in its signature, and those of the reading last.
        names = [name for step in reversed(self.takes.steps) for name in keywords(step)]
        if self.takes.output != "ranked":
            names = [LABEL_PARAMETERS[0], *names, *LABEL_PARAMETERS[1:]]
        return {name: self.takes.variants.get(name) or PARAMETERS[name] for name in names}


@cache
def declared(ranked: bool = False) -> Mapping[str, Measure]:
    """The measures of labels and scores, or those of ranked lists, by name."""
    # A measure registers itself when its module is imported. The metrics import this module, so
    # they can only be found by name, at run time.
    package = importlib.import_module("sklearn_hier.metrics")
    for module in pkgutil.iter_modules(package.__path__):
        if not module.name.startswith("_"):
            importlib.import_module(f"{package.__name__}.{module.name}")
    return REGISTRY[ranked]


# --------------------------------------------------------------------------------------------------
# A measure's name may carry an average, a cut and parameters: ``name_macro@8(beta=2)``.
# --------------------------------------------------------------------------------------------------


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
    settings += _arguments_in_name(name, match["call"] or "()")
    if len(dict(settings)) < len(settings):
        raise ValueError(f"{name!r} sets a parameter twice.")
    return measures[base], dict(settings)


def _arguments_in_name(name: str, call: str) -> list[tuple[str, Any]]:
    try:
        tree = ast.parse(f"f{call}", mode="eval").body
        if isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name) and not tree.args:
            return [(str(each.arg), _literal_value(each.value)) for each in tree.keywords]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    raise ValueError(
        f"The parameters of {name!r} cannot be read. Give each by name, with a plain value, as in "
        "hierarchical_fbeta(beta=2, average=macro)."
    )


def _literal_value(node: ast.expr) -> Any:
    """A literal; text needs no quotes if it is one word."""
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id, node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_literal_value, node.elts))
    return ast.literal_eval(node)


# --------------------------------------------------------------------------------------------------
# What a suite is: one field's table of results, as a declaration over the measures.
# --------------------------------------------------------------------------------------------------


class Entry(NamedTuple):
    """A measure, with the parameters that its name or its suite sets."""

    measure: Measure
    fixed: Mapping[str, Any] = MappingProxyType({})
    is_score: bool = True  # and not a threshold or a count, which have no interval


#: From the kinds of output at hand, and the user's parameters, to the suite's entries by key.
Declaration = Callable[[Collection[str], Mapping[str, Any]], dict[str, Entry]]
_DECLARATIONS: dict[str, Declaration] = {}


def suite(declaration: Declaration) -> Declaration:
    """Declare a suite under the name of its function."""
    _DECLARATIONS[declaration.__name__] = declaration
    return declaration


class Suite(NamedTuple):
    """A suite, for systems that give these kinds of output. Unlike its entries, it pickles."""

    name: str
    outputs: tuple[str, ...]

    def as_read(self, hierarchy: Any) -> Any:
        """The hierarchy as the field's tool has it. CAFA's does not replace obsolete terms."""
        return without_replacements(hierarchy) if self.name == "cafa" else hierarchy

    def entries(self, params: Mapping[str, Any]) -> dict[str, Entry]:
        # Importing the metrics is what registers the suites.
        declared()
        return _DECLARATIONS[checked("suite", self.name)](self.outputs, params)
