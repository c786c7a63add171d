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
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

TYPE_CHECKING = False  # To import this from `typing` would slow the import of the package.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    _Class = TypeVar("_Class", bound=type)

_PREFIX = "sklearn_hier."

#: Each module of today, with the modules of earlier releases whose contents it has.
MOVED_MODULES: dict[str, str] = {
    "_labels": "_utils.missing _utils.name_order",
    "_output": "_tables",
    "_targets._forms": "_targets._layout _targets._lookalikes _targets._padding",
    "_targets._prepared": "_targets._chosen _targets._coarse _targets._encode _targets._outside",
    "_targets._reader": "_targets._by_name _targets._filter_pairs",
    "_targets._scores": "_targets._thresholds",
    "_targets._vocabulary": "_targets._unknown",
    "_utils.arrays": "_utils.frames _utils.sorted_rows",
    "comparison._compare": "comparison._result",
    "comparison._groups": "comparison._group_scores",
    "comparison._resample": "comparison._intervals",
    "decision._cut": "decision._filter",
    "decision._decode": "decision._best_node decision._best_set decision._least_risk",
    "decision._rules": "decision._climb decision._distribution",
    "decision._search": "decision._goal decision._sweep",
    "decision._tune": "decision._per_class",
    "evaluation._evaluate": "evaluation._defaults evaluation._signature",
    "evaluation._evaluator": "evaluation._keywords evaluation._prepared evaluation._repeats",
    "evaluation._measure": "evaluation._names evaluation._suites",
    "files._scoring": "files._cafa files._compare files._readings",
    "hierarchy._edges": "hierarchy._combine hierarchy._node_order hierarchy._spellings",
    "hierarchy._graph": "hierarchy._overlap metrics._pairs",
    "hierarchy._icd": "hierarchy._icd9",
    "hierarchy._other_forms": "hierarchy._outsiders",
    "hierarchy._paths": "hierarchy._marks",
    "inspection._analysis": "inspection._result_rows",
    "inspection._errors": (
        "inspection._decisions inspection._findings inspection._kinds inspection._ledger "
        "inspection._node_cells"
    ),
    "inspection._explain": "inspection._sample_ids",
    "inspection._stages": "inspection._filter inspection._follow inspection._stage_inputs",
    "inspection.levels": "inspection._classes inspection._confusion",
    "io._join": "io._agreement",
    "io._records": "io.tables._grouping",
    "io._side_tables": "io._numbering io._weights",
    "io._source": "io._advice io._layout_names io._text",
    "io.tables._columns": "io.tables._headings",
    "io.tables._containers": "io.tables._features",
    "io.tables._read": "io.tables._build io.tables._cells io.tables._matrices",
    "io.tables._table": "io._forks io.tables._delimited io.tables._entries",
    "io.taxonomies._ontologies": "io.taxonomies._obo io.taxonomies._skos",
    "io.taxonomies._taxonomy": "io.taxonomies._hierarchy_errors",
    "io.weka._arff": (
        "io.weka._arff_header io.weka._arff_rows io.weka._arff_syntax io.weka._clus io.weka._mulan"
    ),
    "io.weka._datasets": "io.weka._arff_load io.weka._arff_write",
    "io.weka._predictions": "io._weka io.weka._output io.weka._output_table",
    "metrics._curves.curve": (
        "metrics._curve metrics._curves.best_point metrics._curves.threshold_steps "
        "metrics._curves.whole_curve"
    ),
    "metrics._curves.score_blocks": "metrics._curves.propagate",
    "metrics._curves.slots": "metrics._curves.label_pairs metrics._curves.levels",
    "metrics._kernels.lca_program": "metrics._kernels.lca_cover",
    "metrics._kernels.runner": "metrics._kernels.jit metrics._kernels.threads",
    "metrics.bioasq": "metrics.snippets",
    "metrics.curves": "metrics.cafa",
    "metrics.distance": "metrics.distance_at_k",
    "metrics.flat": "metrics.any_correct metrics.exact_match",
    "metrics.hierarchical": "metrics.constrained",
    "metrics.retrieval": "metrics.ranking",
    "model_selection._adapter": (
        "model_selection._answers model_selection._base_model model_selection._fit_params"
    ),
    "model_selection._meta": "model_selection._rating",
    "plot._classes": "plot._confusion plot._depth plot._icicle",
    "plot._curves": "plot._precision_recall plot._specificity",
    "plot._intervals": "plot._breakdown plot._comparison",
    "report._report": "files._report",
    "scorers._responses": "scorers._hiclass",
    "scorers._scorers": "scorers._factory scorers._label_scorer scorers._score_scorer",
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
    "at optimum": "metrics.curves:_at_optimum",
    "bioasq macro": "metrics.bioasq:_macro",
    "composed": "evaluation.tally:_composed",
    "curve": "metrics._curves.curve:_curve",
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
    "twice": "metrics.curves:_twice",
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
