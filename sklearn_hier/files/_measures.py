"""What the options mean for the measures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from sklearn_hier._parameters import QUIET, REQUIRED
from sklearn_hier.evaluation import Evaluator, Measure, Prepared, chosen, parse_name
from sklearn_hier.files._documents import Documents
from sklearn_hier.files._options import Options
from sklearn_hier.files._side_files import (
    chosen_labels,
    filter_pairs,
    numbering,
    side_options,
    train_counts,
    weights,
)
from sklearn_hier.files._spelling import spelt
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._advice import option
from sklearn_hier.report import Contents

#: From the kinds of output, and the parameters, to the measures of a job that names none.
Defaults = Callable[[Collection[str], Mapping[str, Any]], list[str]]
_NEED_LABELS = ("hemkit", "errors", "explain", "tex", "binary_prediction_file")
_COMMONEST = 5


def check_measures(options: Options) -> None:
    """Refuse measures that the other options cannot serve, before any file is read."""
    for name, (measure, _) in _asked_for(options).items():
        if "train_counts" in measure.parameters and not options.n_train:
            raise ValueError(f"{name} needs {spelt('{train_counts} and {n_train}')}.")


def check_needs_no_hierarchy(options: Options) -> None:
    """Whether there is a hierarchy is known only from the files, as columns of levels imply one."""
    for name, (measure, params) in _asked_for(options).items():
        if measure.parameters["hierarchy"].default is REQUIRED or params.get("depth"):
            mend = spelt("Give one with {hierarchy} or {path_separator}.")
            raise ValueError(f"{name} needs a hierarchy. {mend}")


def _asked_for(options: Options) -> dict[str, Any]:
    """Each measure with its parameters, by the words that name it. A suite gives its first."""
    names = list(options.measures or ())
    if options.hemkit:
        names.append("hemkit_lca_f1")
    parsed = {name: parse_name(name) for name in names}
    if options.suite:
        first, *_ = chosen(None, options.suite, ["y_score"], {}).entries({}).values()
        parsed[option("suite", options.suite)] = first[:2]
    return parsed


def measure_params(options: Options, documents: Documents | None = None) -> dict[str, Any]:
    """The parameters that options set, and that some measure must therefore take."""
    names = "average", "propagate", "norm", "no_orphans", "n_train", "coarse_truth"
    params = {name: getattr(options, name) for name in names if name in options.given}
    if options.propagate == "none":
        params["propagate"] = None
    if options.threshold_step:
        params["thresholds"] = np.arange(options.threshold_step, 1, options.threshold_step)
    for name, path in (("node_weights", options.ia), ("heights", options.heights)):
        if path is not None:
            params[name] = weights(options, path, documents.hierarchy if documents else None)
    if options.n_train and documents:  # Without n_train, the counts are only for groups of labels.
        params["train_counts"] = train_counts(options, documents)
    if "(root)" in params.get("heights", ()):
        params["heights"][None] = params["heights"].pop("(root)")
    return params


def main_evaluator(
    options: Options, documents: Documents, defaults: Defaults, more: Sequence[Measure] = ()
) -> Evaluator:
    """The suite, the measures asked for or the defaults, if the files hold what they take."""
    if documents.hierarchy is None and not documents.cycle:
        check_needs_no_hierarchy(options)
    documents.readings.options += side_options(options)
    params = measure_params(options, documents)
    if options.labels:
        params["labels"] = chosen_labels(options, documents)
    to_suit = params | {"hierarchy": documents.hierarchy}
    if options.by_label:
        to_suit["labels"] = options.by_label
    if options.suite:
        measures: Any = chosen(None, options.suite, documents.outputs, {})
    else:
        measures = [*(options.measures or defaults(documents.outputs, to_suit)), *more]
    evaluator = evaluator_of(measures, options, documents.hierarchy, **params)
    needs = {option(name): "y_pred" for name in _NEED_LABELS if name in options.given}
    has_rankings = documents.are_ranked and "y_pred" in documents.outputs
    for name, request in evaluator.requests.items():
        if not (request.measure.takes.ranks and has_rankings):
            what = f"{name}, of {option('suite', options.suite)}," if options.suite else name
            needs[what] = request.output
    for what, output in needs.items():
        if output not in documents.outputs:
            raise ValueError(_lacking(what, output, documents))
    return evaluator


def prepared_for(
    evaluator: Evaluator, options: Options, documents: Documents, more: Collection[str]
) -> Prepared:
    """The documents, encoded with the outputs that the measures take and with any `more`."""
    outputs = documents.outputs | filter_pairs(options, documents)
    return evaluator.prepare(documents.y_true, outputs, more=more)


def add_unknown(report: Contents, options: Options, prepared: Prepared) -> None:
    """How many labels outside the hierarchy each system gave, and the commonest."""
    if options.unknown == "error":
        return
    by_system: dict[str, Counter[str]] = {}
    for place, system in enumerate(options.names):
        by_system[system] = by_system.get(system, Counter()) + prepared.outside(place).counts
    entries = {}
    for system, counts in by_system.items():
        commonest = dict(counts.most_common(_COMMONEST))
        entries[system] = {"count": counts.total(), "commonest": commonest}
        whose = f" of {system}" if options.job == "compare" else ""
        if counts:
            report.facts[f"Predicted labels{whose} outside the hierarchy"] = counts.total()
            shown = ", ".join(f"{label!r:.80} ({count:,})" for label, count in commonest.items())
            report.facts[f"The commonest unknown labels{whose}"] = shown
    report.data["unknown"] = entries if options.job == "compare" else entries[options.names[0]]


def _lacking(what: str, output: str, documents: Documents) -> str:
    if output == "y_pred":
        mend = spelt("Cut them with {threshold:T} or {top_k:K}.")
        return f"{what} needs predicted labels, but the predictions are scores. {mend}"
    return (
        f"{what} is a measure of scores. It needs every system's scores, for known classes and "
        f"without a binary filter, but the layout is {documents.readings.layouts[-1]}. For ranked "
        "lists, see 'retrieval'."
    )


def evaluator_of(
    measures: Any, options: Options, hierarchy: Hierarchy | None, **params: Any
) -> Evaluator:
    """The measures, each with those of the options that concern it."""
    offered: dict[str, Any] = {
        "hierarchy": hierarchy,
        "handle_unknown": options.unknown,
        "zero_division": QUIET,
        "n_jobs": -1,
        "max_distance": options.max_distance,
    }
    if options.numbering:
        offered["numbering"] = numbering(options, hierarchy)
    elif hierarchy is not None and all(str(label).isdecimal() for label in hierarchy):
        offered["numbering"] = {label: int(label) for label in hierarchy}
    if options.average:
        params["average"] = options.average
    return Evaluator(measures, params, offered)


def cycle_facts(documents: Documents) -> dict[str, str]:
    """Why six of BioASQ's sixteen figures are absent, if they are."""
    if not documents.cycle:
        return {}
    reason = "HEMKit has no defined scores on a hierarchy with cycles, such as that of"
    return {"hP, hR, hF, LCA-P, LCA-R and LCA-F are absent": f"{reason} {documents.cycle}"}
