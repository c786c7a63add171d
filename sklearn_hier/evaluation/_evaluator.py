"""Runs measures: checks their parameters once, prepares the data once, and shares their steps.

Every interface goes through an `Evaluator`, so all give the same numbers. Building one checks all
that can be checked without data. `prepare` then reads and encodes the data, and `tallies` runs each
measure's steps on one system. A step that another measure has taken with the same parameters is not
taken again.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast
from weakref import WeakValueDictionary

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows, suggestion
from sklearn_hier._parameters import PARAMETERS, QUIET, REQUIRED, Parameter, check_weights
from sklearn_hier._targets import (
    Batch,
    Paired,
    RankedLists,
    Rankings,
    Reader,
    Truth,
    Vocabulary,
    check_known,
)
from sklearn_hier._targets._prepared import Outside, labels_at_depth
from sklearn_hier._targets._queries import read_rankings
from sklearn_hier._targets._reader import without_pairs
from sklearn_hier._targets._vocabulary import TAKE_ANY_LABEL, ColumnNames, check_truth
from sklearn_hier._utils.arrays import distinct_integers, some_place
from sklearn_hier.evaluation._measure import (
    LABEL_PARAMETERS,
    Entry,
    Measure,
    Suite,
    as_measures,
    keywords,
    name_of,
    parse_name,
)
from sklearn_hier.evaluation.tally import Tally, map_results, negated
from sklearn_hier.hierarchy import Hierarchy, as_hierarchy
from sklearn_hier.hierarchy._graph import Depth
from sklearn_hier.hierarchy._hierarchy import levels_of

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
            parsed = _entries_by_name(measures, ranked)
            check_parameters(parsed, params)
        self.reader = Reader(*map(self.shared.get, LABEL_PARAMETERS))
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

    def with_zero_division(self, value: float) -> Evaluator:
        """The same measures, with this for an empty denominator unless the user has chosen."""
        measures, params, offered, ranked = self.arguments
        return Evaluator(measures, params, offered | {"zero_division": value}, ranked)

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


def _entries_by_name(measures: Iterable[str | Measure], ranked: bool) -> dict[str, Entry]:
    """Each measure, by the name under which its score is given."""
    entries: dict[str, Entry] = {}
    for measure in measures:
        name, entry = name_of(measure), Entry(*parse_name(measure, ranked))
        if entries.setdefault(name, entry).measure is not entry.measure:
            raise ValueError(f"Two measures are called {name!r}. Give yours another name.")
    return entries


# --------------------------------------------------------------------------------------------------
# The keywords of a call.
#
# One that no measure would heed is refused, and so is one that only some of them would. The list of
# measures itself is taken under two names.
# --------------------------------------------------------------------------------------------------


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
        for key in LABEL_PARAMETERS:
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


# --------------------------------------------------------------------------------------------------
# Systems that are encoded beside one truth, ready for any measures.
# --------------------------------------------------------------------------------------------------


class Prepared(NamedTuple):
    """Systems beside one truth. Any number of evaluators can use it, and share what they derive."""

    systems: list[dict[str, Any]]  # by output: a Paired, or Rankings
    weights: np.ndarray | None
    positions: np.ndarray  # of the samples that count, among all that were given
    n_given: int

    @classmethod
    def of_batch(cls, batch: Batch, hierarchy: Any) -> Prepared:
        kinds = [output for output in batch.outputs if output in ("y_pred", "y_score")]
        truths = {output: Truth(hierarchy, batch, output) for output in kinds}
        n_systems = len(next(iter(batch.outputs.values())))
        systems = [
            {output: Paired(truth, place) for output, truth in truths.items()}
            for place in range(n_systems)
        ]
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

    def main_output(self, place: int = 0) -> Paired:
        """A system's predicted labels, or else its scores."""
        system = self.systems[place]
        return system["y_pred"] if "y_pred" in system else system["y_score"]

    def outside(self, place: int = 0) -> Outside:
        """What a system gave that is not in the hierarchy."""
        output = self.main_output(place)
        return output.truth.once((Outside, place), lambda: Outside.of(output))


# --------------------------------------------------------------------------------------------------
# With one label a side, many samples are alike, so measures see each distinct pair once.
# --------------------------------------------------------------------------------------------------


_FEWEST = 5_000  # samples, for it to be worth while


class Repeated:
    """The statistics of distinct pairs, as those of all the samples."""

    def __init__(self, statistics: Any, pairs: Distinct) -> None:
        self.statistics, self.pairs = statistics, pairs
        self.classes, self.over_classes = statistics.classes, statistics.over_classes

    def total(self, weights: np.ndarray | None) -> np.ndarray:
        pairs = self.pairs
        return self.statistics.total(
            pairs.times if weights is None else np.bincount(pairs.which, weights)
        )

    def by_unit(self, units: np.ndarray, weights: np.ndarray) -> Any:
        count, members = len(self.pairs.times), self.pairs.of_units(units, weights)
        each = self.statistics.by_unit(np.arange(count), np.ones(count))
        return members @ each if isinstance(each, np.ndarray) else members.tocsr() @ each

    def dot(self, factors: np.ndarray, count: int) -> np.ndarray:
        return self.statistics.dot(factors, len(self.pairs.times))[self.pairs.which]


def _has_many_single_labels(rows: LabelRows) -> bool:
    n_samples = len(rows.indptr) - 1
    if n_samples < _FEWEST or len(rows.codes) != n_samples:
        return False
    return bool(np.diff(rows.indptr).all())


class Distinct:
    """A system's distinct pairs as a system of their own, and the way back from its results.

    Sample i is pair number ``which[i]``.
    """

    def __init__(self, system: Paired) -> None:
        true, pred = system.truth.batch.true, system.output
        n_names = len(pred.names)
        # One integer for each (truth, prediction) pair.
        keys = true.codes.astype(np.int64) * n_names + pred.codes
        pairs, self.which = distinct_integers(keys, len(true.names) * n_names)
        self.times = np.bincount(self.which).astype(float)
        true_codes, pred_codes = np.divmod(pairs, n_names)
        # Some sample stands for each pair, so that an error can still name a row of the input.
        indptr, samples = np.arange(len(pairs) + 1), some_place(self.which, len(pairs))
        true_rows = LabelRows(true.names, indptr, true_codes)
        truth = system.truth.of_rows(true_rows, system.truth.positions[samples])
        self.system = Paired(truth, system.place, LabelRows(pred.names, indptr, pred_codes))
        # Weak, since each refers back to this, and a circle would keep their arrays for too long.
        self._wrapped: WeakValueDictionary[int, Repeated] = WeakValueDictionary()
        self._last_units: tuple[Any, ...] = None, None, None

    @classmethod
    def of(cls, system: Any) -> Distinct | None:
        """None unless there are many samples, and all have one entry a side."""
        if not isinstance(getattr(system, "output", None), LabelRows):
            return None
        if cls not in system.derived:
            sides = system.truth.batch.true, system.output
            applies = all(map(_has_many_single_labels, sides))
            system.derived[cls] = cls(system) if applies else None
        return system.derived[cls]

    def of_units(self, units: np.ndarray, weights: np.ndarray) -> scipy.sparse.csc_array:
        """The weight of each pair in each unit. All measures ask for the same, so it is kept."""
        last_units, last_weights, members = self._last_units
        if units is not last_units or weights is not last_weights:
            by_sample = scipy.sparse.csr_array((weights, self.which, np.arange(len(units) + 1)))
            by_pair = by_sample.tocsc()
            members = scipy.sparse.csc_array((by_pair.data, units[by_pair.indices], by_pair.indptr))
            members.sum_duplicates()
            self._last_units = units, weights, members
        return members

    def repeated(self, result: Any) -> Any:
        """A tally, or an array with a value for each pair, as that of all samples."""
        if not isinstance(result, Tally):
            return result[self.which]
        fresh = Repeated(result.statistics, self)
        return result._replace(statistics=self._wrapped.setdefault(id(result.statistics), fresh))
