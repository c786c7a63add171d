"""All that exists only so that objects which users have stored still open.

A pickle names each class and function by its module, and holds each instance's attributes. So a
change to the code can break it in four ways, and each has its remedy here.

- A module is moved or merged: list it in `MOVED_MODULES`.
- A class or function is renamed, or leaves its module: list it in `MOVED_NAMES`.
- A class gains an attribute: give old instances a value in `OLD_DEFAULTS`.
- A rule changes on which a stored result rests: keep the old rule at the foot of this file.

Modules are named from below ``sklearn_hier``, and as text. This file is loaded with the package, so
it imports nothing until a stored object needs it.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, TypeVar

_PREFIX = "sklearn_hier."

#: Each module of today, with the modules of earlier releases whose contents it has.
MOVED_MODULES: dict[str, str] = {
    "files._scoring": "files._cafa files._compare files._readings",
    "io._side_tables": "io._numbering io._weights",
    "io.taxonomies._taxonomy": "io.taxonomies._hierarchy_errors",
    "report._report": "files._report",
}

#: From ``module:name`` in an earlier release to the same of today.
MOVED_NAMES: dict[str, str] = {
    "_targets._encode:Encoded": "_targets._prepared:LabelSets",
    "files._cafa:_contents": "_stored:Discarded",
    "files._compare:_Comparing": "_stored:Discarded",
    "files._readings:Readings": "_stored:Discarded",
    "files._report:Report": "_stored:FormerReport",
    "files._values:Requirement": "_stored:Discarded",
}

#: By class, the attributes that earlier releases did not store, with the values that they implied.
OLD_DEFAULTS: dict[str, dict[str, Any]] = {
    "Accumulator": {"_layouts": ()},
    "Adapter": {"id2label": None, "climbs": False, "propagates": True, "unseen": ()},
    "AnswerForm": {"specific": False, "ids": None, "spellings": {}},
    "Breakdown": {"_shortfalls": None},
    "HierarchicalLabelBinarizer": {"id2label": None},
    "HierarchicalStratifiedKFold": {"id2label": None},
    "TunedThreshold": {"max_labels": None},
}

#: The functions that turn an accumulator's sums into scores, or check them. A pickle holds the key,
#: which must never change, and nor may the function's arguments. Its name and place are free.
FORMULAS: dict[str, str] = {
    "at optimum": "metrics.cafa:_at_optimum",
    "bioasq macro": "metrics.bioasq:_macro",
    "composed": "evaluation.tally:_composed",
    "curve": "metrics._curve:_curve",
    "harmonic mean": "metrics._reduce:_harmonic",
    "icm": "metrics.icm:_score",
    "least distance": "metrics.curves:_least_distance",
    "least negated f": "metrics.curves:_least_negated_f",
    "mean gap": "metrics.calibration:_mean_gap",
    "mean over classes": "metrics._reduce:_over_classes",
    "mean over samples": "metrics._reduce:_over_samples",
    "negated": "evaluation.tally:negated",
    "pair": "evaluation.tally:_pair",
    "ratio": "evaluation.tally:_ratio",
    "refuse if zero": "evaluation.tally:refuse_if_zero",
    "refuse unmatched": "metrics.top_k:_refuse_unmatched",
    "twice": "metrics.cafa:_twice",
    "warn if undefined": "metrics._reduce:_warn_if_undefined",
}


# Moved modules and names


def _found(place: str) -> Any:
    module, _, name = place.partition(":")
    return getattr(import_module(_PREFIX + module), name)


def _former_name(module: str, successor: str | None, name: str) -> Any:
    if f"{module}:{name}" in MOVED_NAMES:
        return _found(MOVED_NAMES[f"{module}:{name}"])
    # Tools probe every loaded module for names such as __file__, which must not load another.
    if successor is None or name.startswith("__"):
        raise AttributeError(f"module {_PREFIX + module!r} has no attribute {name!r}")
    return _found(f"{successor}:{name}")


class FormerModules:
    """An import finder that stands in for the modules of `MOVED_MODULES`.

    `pickle.load` has no hook but the import system. This finder is asked last, so it never hides a
    module that exists.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX):
            return None
        for successor, former in MOVED_MODULES.items():
            if name.removeprefix(_PREFIX) in former.split():
                return ModuleSpec(name, self, loader_state=successor)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        former = spec.name.removeprefix(_PREFIX)
        vars(module)["__getattr__"] = partial(_former_name, former, spec.loader_state)
        return module

    def exec_module(self, module: ModuleType) -> None:
        """There is no code to run."""


def keep_former_names(module: str) -> None:
    """Let a module that still exists answer to its entries in `MOVED_NAMES`."""
    former = partial(_former_name, module.removeprefix(_PREFIX), None)
    vars(sys.modules[module])["__getattr__"] = former


# Old defaults

_Class = TypeVar("_Class", bound=type)


def with_old_defaults(cls: _Class) -> _Class:
    """Put a class's `OLD_DEFAULTS` on the class, where an instance's own attributes hide them."""
    for name, value in OLD_DEFAULTS[cls.__name__].items():
        setattr(cls, name, value)
    return cls


# Formulas by name


class Formula:
    """One of `FORMULAS`, as a pickle holds it."""

    def __init__(self, key: str) -> None:
        self.key = key

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _found(FORMULAS[self.key])(*args, **kwargs)


def by_key(item: Callable[..., Any] | None) -> Any:
    """A function, or a nest of partial ones, with a `Formula` in place of each of `FORMULAS`."""
    if isinstance(item, partial):
        return partial(by_key(item.func), *map(by_key, item.args), **item.keywords)
    if not callable(item):
        return item
    place = f"{getattr(item, '__module__', '')}:{getattr(item, '__qualname__', '')}"
    keys = [key for key, each in FORMULAS.items() if _PREFIX + each == place]
    return Formula(keys[0]) if keys else item


# Former classes


class FormerReport:
    """A report that was stored before 0.4.0, which turns itself into one of today as it opens.

    It held its contents, and the job that could add a page's figures to them. The job is dropped,
    so its page has figures only if it had been built before the report was stored.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        contents, options = _found("report._contents:Contents"), state["_options"]
        plain = contents(**vars(state["_contents"]))
        page = contents(**vars(state.get("_page", plain)))
        # A headline's section, measure and system were one text: "documents: map of run.tsv".
        page.headline = {
            re.findall(r"^(.*?: )?(.*?)(?: of (.*))?$", name, re.DOTALL)[0]: figures
            for name, figures in page.headline.items()
        }
        report = _found("report._report:Report")(
            lambda view: page if view == "page" else plain, options.format, options.tex
        )
        # These already have their table of requirements, which building would add again.
        vars(self).update(vars(report), _views={"plain": plain, "summary": plain, "page": page})
        self.__class__ = type(report)


class Discarded:
    """Stands in for the parts of such a report's job, which a pickle holds but nothing needs."""

    contents = None  # A pickle asks for this method by name.

    def __new__(cls, *fields: Any) -> Discarded:
        return super().__new__(cls)


# Old rules


class DeepestRule:
    """Predicts the deepest node whose mass reaches a threshold, or else the likeliest at the top.

    Classifiers that version 0.1.0 stored chose their threshold for this rule.
    """

    _ROUNDING = 1e-12

    def __init__(self, masses: Any, levels: Any) -> None:
        self.scores, self.levels = masses, levels[masses.indices]

    def at(self, threshold: float) -> Any:
        import numpy as np

        from sklearn_hier._utils.arrays import first_of_runs, one_hot, row_numbers

        rows, masses = row_numbers(self.scores.indptr), self.scores.data
        short = masses < threshold - self._ROUNDING
        order = np.lexsort((-masses, np.where(short, self.levels, -self.levels), short, rows))
        return one_hot(self.scores.indices[order[first_of_runs(rows)]], self.scores.shape[1])


def findings_without_tests(breakdown: Any) -> list[str]:
    """A `Breakdown` that was stored before 0.4.0 has no tests, and says what it said then."""
    measure, intervals = breakdown.measure, breakdown.intervals
    overall = breakdown.overall[measure]
    below = [group for group, bounds in intervals.items() if bounds[measure][1] < overall]
    sentences = []
    for group in sorted(below, key=lambda group: breakdown[group][measure]):
        score, (low, high) = breakdown[group][measure], intervals[group][measure]
        sentences.append(
            f"The group {breakdown.caption(group)} scores {score:.3f} in {measure}. "
            f"Its interval, {low:.3f} to {high:.3f}, lies below the overall {overall:.3f}."
        )
    return sentences
