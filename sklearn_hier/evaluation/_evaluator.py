"""Runs measures: checks their parameters once, prepares the data once, and shares their steps."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from sklearn_hier._labels import Label
from sklearn_hier._parameters import PARAMETERS, QUIET, REQUIRED, Parameter
from sklearn_hier._targets import Batch, RankedLists, Reader, check_known
from sklearn_hier._targets._chosen import labels_at_depth
from sklearn_hier._targets._filter_pairs import without_pairs
from sklearn_hier._targets._outside import Outside
from sklearn_hier._targets._queries import read_rankings
from sklearn_hier._targets._unknown import TAKE_ANY_LABEL, check_truth
from sklearn_hier._targets._vocabulary import ColumnNames
from sklearn_hier.evaluation._keywords import check_parameters, check_suite_parameters
from sklearn_hier.evaluation._measure import READING, Measure, keywords
from sklearn_hier.evaluation._names import as_measures, name_of, parse_name
from sklearn_hier.evaluation._prepared import Prepared
from sklearn_hier.evaluation._repeats import Distinct
from sklearn_hier.evaluation._suites import Entry, Suite
from sklearn_hier.evaluation.tally import map_results, negated
from sklearn_hier.hierarchy import Hierarchy, as_hierarchy
from sklearn_hier.hierarchy._hierarchy import levels_of
from sklearn_hier.hierarchy._levels import Depth

_SCALARS = (str, int, float, type(None))
_BY_LABEL = ("node_weights", "train_counts", "heights")


def _as_key(value: Any) -> Any:
    """A parameter's value for a key: itself if it is a scalar, or else its identity."""
    return value if isinstance(value, _SCALARS) else (id(value),)


def with_built_hierarchy(params: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of some parameters, in which any hierarchy is converted from its other forms."""
    return {key: as_hierarchy(x) if key == "hierarchy" else x for key, x in params.items()}


class Request(NamedTuple):
    """A measure with a value for each of its parameters."""

    measure: Measure
    params: dict[str, Any]
    signed: bool  # it was asked for by name, under which greater is better
    is_score: bool = True

    @property
    def output(self) -> str:
        return self.measure.takes.output

    @property
    def is_flat(self) -> bool:
        """Whether it counts labels without their ancestors."""
        hierarchy = self.measure.parameters.get("hierarchy")
        return hierarchy is None or hierarchy.default is not REQUIRED

    @property
    def uses_ancestors(self) -> bool:
        return not self.is_flat or bool(self.params.get("depth") or self.params.get("coarse_truth"))

    @property
    def needs_hierarchy(self) -> bool:
        return self.uses_ancestors or self.params.get("handle_unknown") == "penalize"

    def call(self, function: Callable[..., Any], *data: Any) -> Any:
        return function(*data, **{name: self.params[name] for name in keywords(function)})

    def run(self, system: Mapping[str, Any]) -> Any:
        """The formula's result, after those steps that no other measure has taken yet."""
        # With many single labels, the steps see each distinct (truth, prediction) pair once.
        distinct = Distinct.of(system[self.output])
        source = system[self.output] if distinct is None else distinct.system
        data: Any = source
        key: tuple[Any, ...] = ()  # the steps so far, with their parameters
        for step in self.measure.takes.steps:
            values = [self.params[name] for name in keywords(step)]
            key += (step, *map(_as_key, values))
            if key not in source.derived:  # holding on to the values keeps their ids distinct
                source.derived[key] = self.call(step, data), values
            data = source.derived[key][0]
        if distinct is not None:
            data = map_results(distinct.repeated, data)
        # scikit-learn's convention: under a name such as "neg_smin", greater is better.
        return data.mapped(negated) if self.signed and self.measure.is_loss else data


class Evaluator:
    """Measures, by name, as declared or as a suite, with their parameters checked.

    Each of `params` goes to the measures that take it, and some measure must; all must take those
    that change what is counted. Each of `offered` goes to those that take it and have it from
    nowhere else. A name's parameters come first.
    """

    def __init__(
        self,
        measures: Iterable[str | Measure] | str | Measure | Suite,
        params: Mapping[str, Any],
        offered: Mapping[str, Any] | None = None,
        ranked: bool = False,
    ) -> None:
        if not isinstance(measures, Suite):
            measures = as_measures(measures)
        if not measures:
            raise ValueError("Name at least one measure; get_scorer_names() lists them.")
        params, offered = with_built_hierarchy(params), with_built_hierarchy(offered or {})
        self.arguments = measures, params, offered, ranked
        self.shared = offered | params
        self.suite = measures.name if isinstance(measures, Suite) else None
        if isinstance(measures, Suite):
            self.shared["hierarchy"] = measures.as_read(self.shared.get("hierarchy"))
            parsed = measures.entries(self.shared)
            check_suite_parameters(measures.name, parsed, params)
        else:
            parsed = _entries(measures, ranked)
            check_parameters(parsed, params)
        self.reader = Reader(*map(self.shared.get, READING))
        self._checked: dict[tuple[str, int, Depth], Any] = {}
        self.requests = {
            name: self._request(name, entry, not self.suite and name in measures)
            for name, entry in parsed.items()
        }
        requests = self.requests.values()
        self.outputs = list(dict.fromkeys(request.output for request in requests))
        self.also = {key for request in requests for key in request.measure.takes.also}
        placing = [request for request in requests if request.needs_hierarchy]
        self._policies = {(request.output, request.params["handle_unknown"]) for request in placing}
        self._takes_unknown = any(
            request.params["handle_unknown"] in TAKE_ANY_LABEL
            for request in placing
            if not request.measure.is_per_sample
        )
        self._flat = any(request.is_flat or request.params.get("depth") for request in requests)
        if not placing and params.get("handle_unknown", "error") != "error":
            raise ValueError(
                f"handle_unknown has no effect on {' or '.join(parsed)}: flat measures count every "
                "label. To score only some, pass labels=."
            )

    @property
    def needs_hierarchy(self) -> bool:
        """Whether some measure places its labels in the hierarchy."""
        return bool(self._policies)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        # Only the arguments are stored, so a pickle does not depend on how a measure is computed.
        return Evaluator, self.arguments

    def with_labels(self, labels: Any) -> Evaluator:
        """The same measures of only these labels."""
        measures, params, offered, ranked = self.arguments
        return Evaluator(measures, params | {"labels": labels}, offered, ranked)

    def _request(self, name: str, entry: Entry, signed: bool) -> Request:
        measure, fixed, is_score = entry
        params = {}
        for key, parameter in measure.parameters.items():
            # What the name or the suite sets comes first, then the call's keyword, then the
            # default.
            value = fixed.get(key, self.shared.get(key, parameter.default))
            if parameter.default is REQUIRED and (value is REQUIRED or value is None):
                asker = f"The suite {self.suite}" if self.suite else name
                raise ValueError(f"{asker} needs {key}: pass {key}=...")
            params[key] = self._value(key, parameter, value)
        request = Request(measure, params, signed, is_score)
        if request.is_flat and params.get("handle_unknown") == "ignore":
            # A flat measure counts every label. Where `depth` or `coarse_truth` has it place them
            # in the hierarchy, an unknown one must stay as it is, and not be dropped.
            params["handle_unknown"] = "isolate"
        if signed and params.get("average", "") is None:
            raise ValueError(
                f"average=None is not valid for {name}, which must be one number. For a value a "
                "class, call its function, or hierarchical_classification_report."
            )
        if request.needs_hierarchy and params["hierarchy"] is None:
            raise ValueError(
                f"{name} needs hierarchy to find the labels at a depth, under a coarse truth, or "
                'that handle_unknown="penalize" is for.'
            )
        if request.needs_hierarchy and isinstance(params["hierarchy"], Hierarchy):
            if isinstance(params.get("depth"), str):
                levels_of(params["hierarchy"]).resolved(params["depth"])  # The level must exist.
            policy = params["handle_unknown"]
            if policy in ("ignore", "penalize"):  # These make no class of an unknown label.
                policy = "error"
            for key in ("labels", "exclude"):
                if params.get(key):
                    check_known(params["hierarchy"], params[key], key, policy)
        if params.get("depth") and params.get("labels"):
            params["labels"] = self._at_depth(
                params["labels"], params["depth"], params["handle_unknown"]
            )
        # Checked now, before any data: inside a search, scikit-learn turns a scorer's error into
        # NaN.
        for check in measure.takes.checks:
            request.call(check)
        return request

    def _value(self, name: str, parameter: Parameter, value: Any) -> Any:
        """The value to use; the same object for all measures, so that they can share steps."""
        key = name, id(parameter), id(value)
        if key not in self._checked:
            ready = parameter.checked(name, value)
            if name in ("labels", "exclude") and not isinstance(value, ColumnNames | None):
                ready = self.reader.labels(value, name)
            elif name == "classes":
                ready = self.reader.classes
            elif name in _BY_LABEL and value is not None:
                ready = self.reader.by_label(ready, name)
            # The value is kept too, or another object could get its id.
            self._checked[key] = ready, value
        return self._checked[key][0]

    def _at_depth(self, labels: list[Label], depth: Depth, handle_unknown: str) -> list[Label]:
        """The chosen labels, moved up as those of the samples are; or else none would be left."""
        if isinstance(labels, ColumnNames):  # a whole branch, which has its classes at every depth
            return labels
        key = f"labels under {handle_unknown}", id(labels), depth
        if key not in self._checked:
            moved = labels_at_depth(self.reader.hierarchy, labels, depth, handle_unknown)
            self._checked[key] = moved, labels
        return self._checked[key][0]

    def check_known(self, batch: Batch | None = None) -> None:
        """Refuse now the labels, of a batch or else of the parameters, that would fail later."""
        reader = self.reader
        if not isinstance(reader.hierarchy, Hierarchy):
            return
        for output, policy in self._policies:
            if batch is None:
                id2label = reader.id2label or {}
                lists = {"classes": reader.classes or (), "id2label": list(id2label.values())}
            else:
                lists = {"y_true": batch.true.names, output: batch.outputs[output][0].names}
                check_truth(reader.hierarchy, batch.true, "y_true", policy)
            for what, labels in lists.items():
                if getattr(labels, "nodes", None) is None:  # or else all were found when read
                    check_known(reader.hierarchy, labels, what, policy)

    def check_some_are_known(self, outside: Outside) -> None:
        """A policy for a few unknown labels must not hide that the hierarchy is the wrong one."""
        if self._takes_unknown:
            outside.check_some_are_known(self.reader.hierarchy)

    def read(
        self,
        y_true: Any,
        outputs: Mapping[str, Any],
        sample_weight: Any = None,
        more: Iterable[str] = (),
        levels: list[Any] | None = None,
    ) -> Batch:
        """Read a truth and, for the outputs that are taken and any `more`, each system's.

        Under "filter_pairs", `outputs` may have one list of pairs, which holds for all systems.
        """
        given = {
            key: systems
            for key, systems in outputs.items()
            if all(system is not None for system in systems)
        }
        of_scores = [request for request in self.requests.values() if request.output == "y_score"]
        # Where only the order counts, predicted lists can stand in for the scores that are not
        # given.
        ranks = all(request.measure.takes.ranks for request in of_scores)
        if ranks and "y_pred" in given:
            given.setdefault("y_score", list(map(RankedLists, given["y_pred"])))
        for name, request in self.requests.items():
            lists_will_do = request.measure.takes.ranks and "y_pred" in given
            if request.output not in given and not lists_will_do:
                kind = "predicted labels" if request.output == "y_pred" else "scores"
                raise ValueError(f"{name} is a measure of {kind}: pass them as {request.output}.")
        if "known" in given and "known" not in self.also:
            raise ValueError("known only affects Fmax, Smin and their curve.")
        if "filter_pairs" in given and self.outputs != ["y_score"]:
            raise ValueError("filter_pairs removes scores, so it is only for measures of scores.")
        wanted = {*self.outputs, *self.also, *more}
        needed = {key: systems for key, systems in given.items() if key in wanted}
        batch = self.reader.batch(
            y_true,
            needed,
            sample_weight,
            need_names=self.needs_hierarchy,
            flat=self._flat,
            ranks=ranks,
            levels=levels,
        )
        if "filter_pairs" in given:
            return without_pairs(batch, given["filter_pairs"][0], self.reader)
        return batch

    def prepare(
        self,
        y_true: Any,
        outputs: Mapping[str, Any],
        sample_weight: Any = None,
        more: Iterable[str] = (),
    ) -> Prepared:
        """Read and encode; the arguments are those of `read`."""
        if self.outputs == ["ranked"]:
            systems = [read_rankings(y_true, ranked) for ranked in outputs["ranked"]]
            return Prepared.of_rankings(systems, sample_weight)
        return self.encoded(self.read(y_true, outputs, sample_weight, more))

    def encoded(self, batch: Batch) -> Prepared:
        prepared = Prepared.of_batch(batch, self.reader.hierarchy)
        if self._takes_unknown:
            for place in range(len(prepared.systems)):
                self.check_some_are_known(prepared.outside(place))
        return prepared

    @property
    def losses(self) -> list[str]:
        """The figures of which less is better. Only a suite has any; a name is negated."""
        requests = self.requests.items()
        return [name for name, each in requests if each.measure.is_loss and not each.signed]

    def tallies(self, system: Mapping[str, Any]) -> dict[str, Any]:
        """Each measure's result for one of the prepared systems."""
        return {name: request.run(system) for name, request in self.requests.items()}

    def comparable(self, system: Mapping[str, Any]) -> dict[str, Any]:
        """The tallies of the scores alone."""
        requests = self.requests.items()
        return {name: request.run(system) for name, request in requests if request.is_score}

    def scores(self, prepared: Prepared, place: int = 0) -> dict[str, float]:
        """The scores of one of the prepared systems."""
        tallies = self.tallies(prepared.systems[place])
        return {name: tally.value(prepared.weights) for name, tally in tallies.items()}

    def settings(self) -> dict[str, Any]:
        """For a signature: the hierarchy, and the shared parameters that differ from defaults."""
        hierarchy = self.reader.hierarchy
        settings: dict[str, Any] = {"suite": self.suite}
        if self.outputs != ["ranked"]:
            settings["hierarchy"] = hierarchy or "none"
        if isinstance(hierarchy, Hierarchy):
            root = "added" if hierarchy.root is None else hierarchy.root
            settings |= {
                "hierarchy": hierarchy.fingerprint,
                "edition": hierarchy.edition,
                "root": root,
            }
            depths = [request.params.get("depth") for request in self.requests.values()]
            if any(isinstance(depth, str) for depth in depths):  # The fingerprint lacks the levels.
                keys, numbers = levels_of(hierarchy).of_nodes()
                digest = hashlib.sha256(numbers.astype("<i4").tobytes())
                settings["levels"] = [*keys, digest.hexdigest()]
        if hierarchy is not None:
            settings["unknown"] = self.shared.get("handle_unknown", "error")
        for name, request in sorted(self.requests.items()):
            settings[f"own {name}"] = request.measure.fingerprint
        for name in sorted(self.shared.keys() - {"hierarchy", "handle_unknown"}):
            for request in self.requests.values():
                parameter = request.measure.parameters.get(name)
                if parameter is None or not parameter.affects_scores:
                    continue
                value = self._value(name, parameter, self.shared[name])
                usual = [parameter.default]
                if name == "zero_division":  # Only in the LCA measures does 0 change a score.
                    usual += [QUIET, 0] if parameter is PARAMETERS[name] else [QUIET]
                if not (isinstance(value, _SCALARS) and value in usual):
                    value = self.reader.id2label if name == "id2label" else value
                    settings[name.replace("_", "-")] = "none" if value is None else value
        return settings


def _entries(measures: Iterable[str | Measure], ranked: bool) -> dict[str, Entry]:
    """Each measure, by the name under which its score is given."""
    entries: dict[str, Entry] = {}
    for measure in measures:
        name, entry = name_of(measure), Entry(*parse_name(measure, ranked))
        if entries.setdefault(name, entry).measure is not entry.measure:
            raise ValueError(f"Two measures are called {name!r}. Give yours another name.")
    return entries
