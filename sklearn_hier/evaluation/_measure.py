"""What a measure is: steps that lead from prepared data to a `Tally`."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Any

from sklearn_hier._parameters import PARAMETERS, REQUIRED, Parameter
from sklearn_hier._targets import _prepared
from sklearn_hier._targets._chosen import mark_chosen, only_chosen

Step = Callable[..., Any]
READING = ("hierarchy", "classes", "id2label")  # these say how all measures' labels are written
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
            names = [READING[0], *names, *READING[1:]]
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
