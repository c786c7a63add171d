"""The evaluate and compare jobs on documents: from the options to the arguments of `make_report`.

Nothing is scored here. What is checked here, `make_report` would refuse too, but it could not say
which option or file mends the fault.
"""

from __future__ import annotations

import filecmp
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._parameters import REQUIRED
from sklearn_hier.evaluation import chosen, parse_name
from sklearn_hier.files._documents import JoinedFiles, load_documents
from sklearn_hier.files._options import Options
from sklearn_hier.files._side_files import (
    chosen_labels,
    document_groups,
    filter_pairs,
    label_groups,
    numbering,
    train_counts,
    weights,
)
from sklearn_hier.files._sources import FileAccounts, check_none_skipped
from sklearn_hier.files._spelling import spelt
from sklearn_hier.io._source import option
from sklearn_hier.report._contents import Origin
from sklearn_hier.report._make import evaluator_for, make_report
from sklearn_hier.report._report import Report

_NEED_LABELS = ("hemkit", "errors", "explain", "tex", "binary_prediction_file")
#: The options that `make_report` takes as they are: in both jobs, and in evaluate alone.
_OF_BOTH = ("measures", "suite", "bins", "negative_label", "require", "fail_if_worse", "format")
_OF_ONE_SYSTEM = ("ci", "accuracy", "errors", "explain", "worst", "top", "match", "hemkit")


def report_on(options: Options) -> Report:
    _check_has_counts(options)
    tuning = None
    if options.tune_on:
        tuning = _tune(options, *options.tune_on)
        options = replace(options, threshold=tuning.threshold)
    documents = load_documents(options)
    check_none_skipped(options, options.missing, documents.counts)
    params = _offered(options, documents) | measure_params(options, documents)
    if options.labels:
        params["labels"] = chosen_labels(options, documents)
    _check_can_be_measured(options, documents, params)

    keywords = {name: getattr(options, name) for name in _OF_BOTH}
    if options.filter_pairs:
        keywords["filter_pairs"] = filter_pairs(options, documents)
    if options.job == "compare":
        keywords["systems"] = _systems(options, documents)
    else:
        keywords |= _one_system(options, documents)
    return make_report(
        documents.y_true,
        hierarchy=documents.hierarchy,
        ids=documents.ids,
        titles=documents.titles,
        n_resamples=options.resamples,
        random_state=options.seed,
        origin=_origin(options, documents, tuning),
        **keywords,
        **params | _groups(options, documents),
    )


def _one_system(options: Options, documents: JoinedFiles) -> dict[str, Any]:
    (answers,), passed = documents.answers, next(iter(documents.verdicts), None)
    keywords = {name: getattr(options, name) for name in (*_OF_ONE_SYSTEM, "summary", "tex")}
    return keywords | {
        "y_pred": answers.labels,
        "y_score": answers.scores if "y_score" in documents.outputs else None,
        "y_confidence": answers.confidences if passed is None else None,
        "binary_filter": passed,
        "texts": documents.texts,
        "max_depth": options.depth,
    }


def _systems(options: Options, documents: JoinedFiles) -> dict[str, Any]:
    """Each system has its own filter, so its labels have been through that already."""
    runs: dict[str, list[Any]] = {}
    for place, name in enumerate(options.names):
        run = {kind: outputs[place] for kind, outputs in documents.outputs.items()}
        runs.setdefault(name, []).append(run)
    return {name: {"runs": own} for name, own in runs.items()}


def _groups(options: Options, documents: JoinedFiles) -> dict[str, Any]:
    if options.by is not None:
        return {"groups": document_groups(options, documents)}
    if options.by_label_path is not None:
        return {"label_groups": label_groups(options, options.by_label_path, documents)}
    if options.by_label == "frequency" and not options.n_train:  # or the measures have them
        return {"label_groups": "frequency", "train_counts": train_counts(options, documents)}
    return {"label_groups": options.by_label}


def _origin(options: Options, documents: JoinedFiles, tuning: Tuning | None) -> Origin:
    if tuning:
        documents.accounts.options += tuning.accounts.options
    origin = documents.origin()
    origin.has_implied_hierarchy = options.hierarchy is None
    if tuning and options.tune_on:
        measure, threshold, score, _ = tuning
        origin.data["tuning"] = {"measure": measure, "threshold": threshold, "score": score}
        origin.facts[f"Threshold, tuned for {measure} on {options.tune_on[1]}"] = str(threshold)
    if documents.cycle and (options.hemkit or options.suite == "bioasq"):
        what = "hP, hR, hF, LCA-P, LCA-R and LCA-F are absent"
        why = "HEMKit has no defined scores on a hierarchy with cycles, such as that of "
        origin.facts[what] = why + documents.cycle
        origin.data["absent"] = f"{what}: {origin.facts[what]}"
    return origin


# The measures' parameters


def measure_params(options: Options, documents: JoinedFiles | None = None) -> dict[str, Any]:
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


def _offered(options: Options, documents: JoinedFiles) -> dict[str, Any]:
    """The parameters that go to whichever measures have a use for them."""
    offered: dict[str, Any] = {"handle_unknown": options.unknown}
    offered["max_distance"] = options.max_distance
    if options.numbering:
        offered["numbering"] = numbering(options, documents.hierarchy)
    return offered


# Whether the files hold what the measures take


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


def _check_has_counts(options: Options) -> None:
    """This reads the measures' names, so a slip in one is told before any file is read."""
    for name, (measure, _) in _asked_for(options).items():
        if "train_counts" in measure.parameters and not options.n_train:
            raise ValueError(f"{name} needs {spelt('{train_counts} and {n_train}')}.")


def _check_has_hierarchy(options: Options, documents: JoinedFiles) -> None:
    """Whether there is a hierarchy is known only from the files, as columns of levels imply one."""
    if documents.hierarchy is not None or documents.cycle:
        return
    for name, (measure, params) in _asked_for(options).items():
        if measure.parameters["hierarchy"].default is REQUIRED or params.get("depth"):
            mend = spelt("Give one with {hierarchy} or {path_separator}.")
            raise ValueError(f"{name} needs a hierarchy. {mend}")


def _check_can_be_measured(
    options: Options, documents: JoinedFiles, params: Mapping[str, Any]
) -> None:
    _check_has_hierarchy(options, documents)
    needs = {option(name): "y_pred" for name in _NEED_LABELS if name in options.given}
    if options.measures or options.suite:  # The defaults are chosen to suit the files.
        measures = chosen(options.measures, options.suite, documents.outputs, {})
        has_rankings = documents.are_ranked and "y_pred" in documents.outputs
        for name, request in evaluator_for(measures, documents.hierarchy, params).requests.items():
            if not (request.measure.takes.ranks and has_rankings):
                what = f"{name}, of {option('suite', options.suite)}," if options.suite else name
                needs[what] = request.output
    elif not documents.outputs:
        needs["A comparison with labels"] = "y_pred"
    layout = documents.accounts.layouts[-1]
    if options.accuracy and (options.filters or documents.answers[0].confidences is None):
        needs[option("accuracy")] = "y_score"
    for what, output in needs.items():
        if output in documents.outputs:
            continue
        if output == "y_pred":
            mend = spelt("Cut them with {threshold:T} or {top_k:K}.")
            raise ValueError(
                f"{what} needs predicted labels, but the predictions are scores. {mend}"
            )
        raise ValueError(
            f"{what} is a measure of scores. It needs every system's scores, for known classes and "
            f"without a binary filter, but the layout is {layout}. For ranked lists, see "
            "'retrieval'."
        )


# A threshold from a development set


class Tuning(NamedTuple):
    measure: str
    threshold: float
    score: float  # on the development set
    accounts: FileAccounts


def _tune(options: Options, truth: str, scores: str) -> Tuning:
    from sklearn_hier.decision._search import goal_of
    from sklearn_hier.decision._tune import tuned

    for path, scored in ((truth, options.truth), (scores, options.predictions[0])):
        are_files = scored is not None and os.path.isfile(path) and os.path.isfile(scored)
        if are_files and filecmp.cmp(path, str(scored), shallow=False):
            raise ValueError(
                f"{path}, of {option('tune_on')}, is the same as {scored}, which is being scored, "
                "so the scores would be too high. Give a development set."
            )
    on_development = replace(options, truth=truth, predictions=[scores], binary_prediction_file=[])
    documents = load_documents(replace(on_development, by=None, text_column=None))
    if "y_score" not in documents.outputs:
        layout = documents.accounts.layouts[1]
        raise ValueError(
            f"{option('tune_on')} needs scores, but the layout of {scores} is {layout}."
        )
    _check_has_hierarchy(options, documents)
    of_labels = [x for x in options.measures or () if parse_name(x)[0].takes.output == "y_pred"]
    by_default = "flat_f1" if documents.hierarchy is None else "hierarchical_f1"
    measure = of_labels[0] if of_labels else by_default
    params = _offered(options, documents)
    params |= {x: getattr(options, x) for x in ("average", "coarse_truth") if x in options.given}
    if options.labels:
        params["labels"] = chosen_labels(options, documents)
    goal = goal_of(evaluator_for([measure], documents.hierarchy, params), {})
    result = tuned(goal, documents.y_true, documents.outputs["y_score"][0])
    return Tuning(measure, result.threshold, result.score, documents.accounts)
