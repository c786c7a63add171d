"""Runs measures: checks their parameters once, prepares the data once, and shares their steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import LabelRows, suggestion
from sklearn_hier._parameters import REQUIRED, Parameter, check_weights
from sklearn_hier._targets import Batch, Paired, RankedLists, Reader, Truth, Vocabulary, check_known
from sklearn_hier._targets._queries import Rankings, read_rankings
from sklearn_hier.evaluation._measure import READING, Measure, keywords
from sklearn_hier.evaluation._names import parse_name
from sklearn_hier.evaluation._repeats import Distinct
from sklearn_hier.evaluation._suites import Entry, Suite
from sklearn_hier.evaluation.tally import map_results, negated
from sklearn_hier.hierarchy import Hierarchy

_SCALARS = (str, int, float, type(None))
COUNTING = ("labels", "depth")  # these change what is counted, so they hold for all measures
_BY_LABEL = ("node_weights", "train_counts", "heights")


class Prepared(NamedTuple):
    """Systems beside one truth. Any number of evaluators can use it, and share what they derive."""

    systems: list[dict[str, Any]]  # by output: a Paired, or Rankings
    weights: np.ndarray | None
    positions: np.ndarray  # of the samples that count, among all that were given
    n_given: int

    @classmethod
    def of_batch(cls, batch: Batch, hierarchy: Any) -> Prepared:
        truths = {
            output: Truth(hierarchy, batch, output)
            for output in batch.outputs
            if output in ("y_pred", "y_score")
        }
        places = range(len(next(iter(batch.outputs.values()))))
        systems = [{key: Paired(truth, i) for key, truth in truths.items()} for i in places]
        return cls(systems, batch.weights, batch.positions, batch.n_given)

    @classmethod
    def of_codes(
        cls,
        vocabulary: Vocabulary,
        true: LabelRows,
        predictions: Sequence[LabelRows],
        weights: np.ndarray | None = None,
    ) -> Prepared:
        """Systems of predicted labels, from rows that hold a vocabulary's codes already."""
        count = len(true.indptr) - 1
        batch = Batch(true, {"y_pred": predictions}, weights, np.arange(count), count)
        sides = [("y_true", true), *(("y_pred", rows) for rows in predictions)]
        truth = Truth(vocabulary.hierarchy, batch, "y_pred", vocabulary.of_coded_rows(sides))
        systems = [{"y_pred": Paired(truth, place)} for place in range(len(predictions))]
        return cls(systems, weights, batch.positions, count)

    @classmethod
    def of_rankings(cls, systems: Sequence[Rankings], sample_weight: Any = None) -> Prepared:
        count = len(systems[0].counted)
        weights = check_weights(sample_weight, count)
        return cls([{"ranked": system} for system in systems], weights, np.arange(count), count)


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
    def needs_hierarchy(self) -> bool:
        hierarchy = self.measure.parameters.get("hierarchy")
        return bool(hierarchy and hierarchy.default is REQUIRED) or bool(self.params.get("depth"))

    def call(self, function: Callable[..., Any], *data: Any) -> Any:
        return function(*data, **{name: self.params[name] for name in keywords(function)})

    def run(self, system: Mapping[str, Any]) -> Any:
        """The formula's result, after those steps that no other measure has taken yet."""
        distinct = Distinct.of(system[self.output])
        data: Any
        data = source = system[self.output] if distinct is None else distinct.system
        key: tuple[Any, ...] = ()
        for step in self.measure.takes.steps:
            values = [self.params[name] for name in keywords(step)]
            key += (step, *(x if isinstance(x, _SCALARS) else (id(x),) for x in values))
            if key not in source.derived:  # holding on to the values keeps their ids distinct
                source.derived[key] = self.call(step, data), values
            data = source.derived[key][0]
        data = data if distinct is None else map_results(distinct.repeated, data)
        return data.mapped(negated) if self.signed and self.measure.is_loss else data


class Evaluator:
    """Measures, by name, as declared or as a suite, with their parameters checked.

    Each of `params` goes to the measures that take it, and some measure must; all must take those
    that change what is counted. Each of `offered` goes to those that take it and have it from
    nowhere else. A name's parameters come first.
    """

    def __init__(
        self,
        measures: Iterable[str | Measure] | str | Suite,
        params: Mapping[str, Any],
        offered: Mapping[str, Any] | None = None,
        ranked: bool = False,
    ) -> None:
        if not isinstance(measures, Suite):
            measures = [measures] if isinstance(measures, str) else list(measures)
        if not measures:
            raise ValueError("Name at least one measure; get_scorer_names() lists them.")
        self.arguments = measures, dict(params), dict(offered or {}), ranked
        self.shared = {**(offered or {}), **params}
        self.suite = measures.name if isinstance(measures, Suite) else None
        if isinstance(measures, Suite):
            parsed = measures.entries(self.shared)
            _check_counted_alike(parsed, params)
            free = {
                key: None
                for x in parsed.values()
                for key in x.measure.parameters
                if key not in x.fixed
            }
            _check_among(params, f"the suite {self.suite}", free)
        else:
            parsed = {
                getattr(each, "name", str(each)): (
                    Entry(each) if isinstance(each, Measure) else Entry(*parse_name(each, ranked))
                )
                for each in measures
            }
            _check_counted_alike(parsed, params)
            _check_taken(parsed, params)
        self.reader = Reader(*map(self.shared.get, READING))
        self._checked: dict[tuple[str, int, int], Any] = {}
        self.requests = {
            name: self._request(name, entry, not self.suite and name in measures)
            for name, entry in parsed.items()
        }
        self.outputs = list(dict.fromkeys(request.output for request in self.requests.values()))
        self.also = {key for x in self.requests.values() for key in x.measure.takes.also}
        placing = [request for request in self.requests.values() if request.needs_hierarchy]
        self._policies = {(x.output, x.params["handle_unknown"]) for x in placing}
        self._flat = any(
            not x.needs_hierarchy or x.params.get("depth") for x in self.requests.values()
        )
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
        return Evaluator, self.arguments

    def _request(self, name: str, entry: Entry, signed: bool) -> Request:
        (measure, fixed, is_score), params = entry, {}
        for key, parameter in measure.parameters.items():
            value = fixed.get(key, self.shared.get(key, parameter.default))
            if parameter.default is REQUIRED and (value is REQUIRED or value is None):
                asker = f"The suite {self.suite}" if self.suite else name
                raise ValueError(f"{asker} needs {key}: pass {key}=...")
            params[key] = self._value(key, parameter, value)
        request = Request(measure, params, signed, is_score)
        if signed and params.get("average", "") is None:
            raise ValueError(
                f"average=None is not valid for {name}, which must be one number. For a value a "
                "class, call its function, or hierarchical_classification_report."
            )
        if request.needs_hierarchy and params["hierarchy"] is None:
            raise ValueError(f"{name} needs hierarchy to find the labels at a depth.")
        if request.needs_hierarchy and isinstance(params["hierarchy"], Hierarchy):
            policy = params["handle_unknown"].replace("ignore", "error")
            for key in ("labels", "exclude"):
                if params.get(key):
                    check_known(params["hierarchy"], params[key], key, policy)
        for check in measure.takes.checks:
            request.call(check)
        return request

    def _value(self, name: str, parameter: Parameter, value: Any) -> Any:
        """The value to use; the same object for all measures, so that they can share steps."""
        key = name, id(parameter), id(value)
        if key not in self._checked:
            ready = parameter.checked(name, value)
            if name in ("labels", "exclude") and value is not None:
                ready = self.reader.labels(value, name)
            elif name == "classes":
                ready = self.reader.classes
            elif name in _BY_LABEL and value is not None:
                ready = self.reader.by_label(ready, name)
            self._checked[key] = ready, value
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
            for what, labels in lists.items():
                if getattr(labels, "nodes", None) is None:  # or else all were found when read
                    check_known(reader.hierarchy, labels, what, policy)

    def read(
        self,
        y_true: Any,
        outputs: Mapping[str, Any],
        sample_weight: Any = None,
        more: Iterable[str] = (),
        levels: list[Any] | None = None,
    ) -> Batch:
        """Read a truth and, for the outputs that are taken and any `more`, each system's."""
        given = {key: x for key, x in outputs.items() if all(each is not None for each in x)}
        ranks = all(x.measure.takes.ranks for x in self.requests.values() if x.output == "y_score")
        if ranks and "y_pred" in given:
            given.setdefault("y_score", list(map(RankedLists, given["y_pred"])))
        for name, request in self.requests.items():
            if request.output not in given and not (
                request.measure.takes.ranks and "y_pred" in given
            ):
                kind = "predicted labels" if request.output == "y_pred" else "scores"
                raise ValueError(f"{name} is a measure of {kind}: pass them as {request.output}.")
        if "known" in given and "known" not in self.also:
            raise ValueError("known only affects Fmax, Smin and their curve.")
        needed = {key: x for key, x in given.items() if key in {*self.outputs, *self.also, *more}}
        return self.reader.batch(
            y_true,
            needed,
            sample_weight,
            need_names=self.needs_hierarchy,
            flat=self._flat,
            ranks=ranks,
            levels=levels,
        )

    def prepare(
        self, y_true: Any, outputs: Mapping[str, Any], sample_weight: Any = None
    ) -> Prepared:
        """Read and encode; the arguments are those of `read`."""
        if self.outputs == ["ranked"]:
            systems = [read_rankings(y_true, ranked) for ranked in outputs["ranked"]]
            return Prepared.of_rankings(systems, sample_weight)
        return Prepared.of_batch(self.read(y_true, outputs, sample_weight), self.reader.hierarchy)

    def tallies(self, system: Mapping[str, Any]) -> dict[str, Any]:
        """Each measure's result for one of the prepared systems."""
        return {name: request.run(system) for name, request in self.requests.items()}

    def comparable(self, system: Mapping[str, Any]) -> dict[str, Any]:
        """The tallies of the scores alone."""
        return {name: x.run(system) for name, x in self.requests.items() if x.is_score}

    def scores(self, prepared: Prepared, place: int = 0) -> dict[str, float]:
        """The scores of one of the prepared systems."""
        tallies = self.tallies(prepared.systems[place])
        return {name: tally.value(prepared.weights) for name, tally in tallies.items()}

    def settings(self) -> dict[str, Any]:
        """For a signature: the hierarchy, and the shared parameters that differ from defaults."""
        hierarchy = self.reader.hierarchy
        settings: dict[str, Any] = {"suite": self.suite}
        settings |= {} if self.outputs == ["ranked"] else {"hierarchy": hierarchy or "none"}
        if isinstance(hierarchy, Hierarchy):
            root = "added" if hierarchy.root is None else hierarchy.root
            settings |= {"hierarchy": hierarchy.fingerprint, "root": root}
        if hierarchy is not None:
            settings["unknown"] = self.shared.get("handle_unknown", "error")
        for name in sorted(self.shared.keys() - {"hierarchy", "handle_unknown"}):
            for parameter in (x.measure.parameters.get(name) for x in self.requests.values()):
                if parameter is None or not parameter.affects_scores:
                    continue
                value = self._value(name, parameter, self.shared[name])
                usual = ("warn", 0) if name == "zero_division" else (parameter.default,)
                if not (isinstance(value, _SCALARS) and value in usual):
                    value = self.reader.id2label if name == "id2label" else value
                    settings[name.replace("_", "-")] = "none" if value is None else value
        return settings


def _check_counted_alike(parsed: Mapping[str, Entry], params: Mapping[str, Any]) -> None:
    """Refuse a keyword that would change what some measures count, and not the others."""
    for key in COUNTING:
        lacking = [name for name, entry in parsed.items() if key not in entry.measure.parameters]
        if lacking and params.get(key) is not None:
            raise ValueError(
                f"{key!r} is not a parameter of {' or '.join(lacking)}, and it must hold for "
                "every measure of a call. Score those apart, or put it in the names of the "
                f'measures that take it, as in "flat_f1({key}=...)".'
            )


def _check_taken(parsed: Mapping[str, Entry], params: Mapping[str, Any]) -> None:
    """Refuse a parameter that would have no effect."""
    for name, (measure, fixed, _) in parsed.items():
        _check_among(fixed, measure.name, measure.parameters)
        for key in fixed.keys() & set(READING):
            raise ValueError(f"{name!r} cannot set {key}, which all measures share. Pass {key}=.")
    taken = {key: None for x in parsed.values() for key in x.measure.parameters}
    _check_among(params, " or ".join(parsed), taken)
    for key, value in params.items():
        takers = {name: fixed for name, (x, fixed, _) in parsed.items() if key in x.parameters}
        if all(key in fixed and not np.array_equal(fixed[key], value) for fixed in takers.values()):
            raise ValueError(f"{key}={value!r:.60} contradicts {' and '.join(takers)}. Drop one.")


def _check_among(keys: Iterable[str], names: str, taken: Mapping[str, Any]) -> None:
    for key in (key for key in keys if key not in taken):
        if key in ("measures", "metrics"):
            raise ValueError(
                f"{key!r} is not a parameter here. compare takes the measures as metrics=; "
                "evaluate and Accumulator take them as measures=."
            )
        if key in ("sample_weight", "known"):
            raise ValueError(
                f"{key} differs from fold to fold and from batch to batch, so it is no "
                "parameter of a measure. Pass it with the data, "
                + (
                    "to evaluate or update."
                    if key == "known"
                    else "to fit, update or a scorer's call."
                )
            )
        raise ValueError(
            f"{key!r} is not a parameter of {names}{suggestion(key, taken)}. "
            f"The parameters are {', '.join(sorted(taken))}."
        )
