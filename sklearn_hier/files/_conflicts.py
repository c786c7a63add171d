"""Refuses options that cannot be used together, or that the others leave without an effect."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import Any

from sklearn_hier.files._options import DECLARATIONS, OTHER_NAMES, SIDE_FILES, Options, input_files
from sklearn_hier.files._spelling import spelt
from sklearn_hier.io._advice import option

_OF_PREDICTED_LABELS = (
    "weka",
    "binary_prediction_file",
    "icd",
    "lines",
    "levels",
    "path_separator",
    "threshold",
    "top_k",
    "coarse_truth",
    "filter_pairs",
    "by",
    "by_label",
    *OTHER_NAMES,
)
_OF_HIERARCHIES = ("hierarchy", "average", "suite", "propagate", "ia", "norm", "train_counts")
_OF_HIERARCHY_FILES = (
    "root",
    "cycles",
    "child_first",
    "parent_first",
    "hierarchy_type",
    "namespace",
    "relations",
)
_OF_RANKED_LISTS = ("k", "denominator", "relevance_level", "bioasq_edition", "input_format")


def check_options(options: Options) -> None:
    _check_files(options)
    _check_files_that_are_named(options)
    _check_measures(options)
    if options.suite == "cafa":
        _check_cafa(options)
    _check_ranked_lists(options)
    _check_groups(options)
    _check_gates(options)
    _check_filters_and_weka(options)
    _check_hierarchy(options)
    _check_output(options)


def _refuse(is_wrong: object, reason: str) -> None:
    if is_wrong:
        raise ValueError(spelt(reason))


def _exclude(options: Options, names: Collection[str], reason: str) -> None:
    """Refuse the first of these options that is given."""
    for name in names:
        if name in options.given:
            raise ValueError(f"{option(name)} has no effect: {spelt(reason)}")


def _check_files(options: Options) -> None:
    inputs, output = input_files(vars(options)), options.output
    _refuse(not options.predictions, "{predictions} is required")
    _refuse(
        options.truth is None and not options.weka,
        "{truth} is required, unless {weka} gives a Weka file that holds the actual classes",
    )
    if options.job in ("evaluate", "retrieval"):
        several = "to set systems side by side, use 'compare'"
        _refuse(len(options.predictions) > 1, "{predictions} is given twice; " + several)
        _refuse(len(options.filters) > 1, "{binary_prediction_file} is given twice; " + several)
    _refuse(
        options.job == "stages" and len(set(options.names)) < len(options.names),
        "each stage needs a name of its own",
    )
    _refuse(inputs.count("-") > 1, "only one file can come from standard input")
    if output is not None and os.path.isfile(output):
        for path in filter(os.path.isfile, inputs):
            if os.path.samefile(path, output):
                raise ValueError(f"{option('output')} would overwrite the input file {output}")
    _refuse(
        options.job == "stages" and options.missing == "skip",
        "a document that a stage lacks is what that stage lost, so it cannot be skipped",
    )


def _check_files_that_are_named(options: Options) -> None:
    """A reading option for one file must name a file that it can describe."""
    tuning_truth, tuning_run = options.tune_on or (None, None)
    truths = {options.truth, options.known, tuning_truth}
    truths |= {getattr(options, name) for name in SIDE_FILES}
    runs = {*options.predictions, *options.filters, tuning_run}
    inputs = input_files(vars(options))
    files_for: dict[str, Any] = {
        "encoding": set(inputs),
        "true_column": truths | runs if options.weka else truths,
        "pred_column": runs,
        "parent_column": {options.hierarchy_path},
    }
    tables = {*truths, *runs, options.hierarchy_path}
    for name in options.given:
        if DECLARATIONS[name].form != "per file":
            continue
        for path in getattr(options, name).keys() - {None}:
            if path not in inputs:
                raise ValueError(f"{option(name)} names {path}, which is none of the input files")
            if path not in files_for.get(name, tables):
                raise ValueError(f"{option(name)} has no effect on {path}")


def _check_measures(options: Options) -> None:
    if options.suite:
        _exclude(options, ["measures", "average", "hemkit"], "{suite} is a fixed table")
    if options.suite != "cafa":
        _exclude(options, ["known", "max_terms", "no_orphans"], "it needs {suite:cafa}")
    if options.tune_on:
        _exclude(options, ["threshold", "top_k"], "{tune_on} picks the threshold")
    _refuse(
        (options.train_counts is None) != (options.n_train is None)
        and options.by_label != "frequency",
        "{train_counts} and {n_train} go together",
    )
    names_hemkit = any(name.startswith("hemkit_lca_f1") for name in options.measures or ())
    if not (options.hemkit or options.suite == "bioasq" or names_hemkit):
        reason = "it only affects {hemkit}, {suite:bioasq} and hemkit_lca_f1"
        _exclude(options, ["numbering", "max_distance"], reason)


def _check_cafa(options: Options) -> None:
    _refuse(
        not isinstance(options.hierarchy, str) or options.hierarchy == "icd9",
        "{suite:cafa} needs the ontology: give its file with {hierarchy}",
    )
    reason = "{suite:cafa} sweeps scores, so it takes none of the flags for predicted labels"
    _exclude(options, [*_OF_PREDICTED_LABELS, "tune_on", "errors", "explain", "tex"], reason)
    _refuse(
        options.root != "auto"
        or options.unknown in ("penalize", "isolate", "prefix")
        or options.extra == "empty",
        "{suite:cafa} sets the root, and drops unknown terms and proteins; see {no_orphans}",
    )


def _check_ranked_lists(options: Options) -> None:
    if options.retrieval:
        reason = "{retrieval} takes none of the options for labels and hierarchies"
        _exclude(options, [*_OF_PREDICTED_LABELS, *_OF_HIERARCHIES, "heights", "labels"], reason)
    elif options.job == "compare":
        _exclude(options, _OF_RANKED_LISTS, "it needs {retrieval}")
    if options.bioasq_edition:
        _exclude(options, ["denominator"], "{bioasq_edition} sets the denominator")
    is_always_cut = options.k is not None and None not in options.k
    _refuse(
        options.denominator in ("k", "min") and not is_always_cut, "this {denominator} needs {k}"
    )
    if options.job == "stages" and options.k is not None:
        _refuse(len(options.k) > 1 or not is_always_cut, "for stages, {k} is one number")


def _check_groups(options: Options) -> None:
    _refuse(options.by and options.by_label, "give {by} or {by_label}, not both")
    if options.by_label:
        _exclude(options, ["labels"], "{by_label} says which labels each group has")
    if options.by_label != "frequency":
        _exclude(options, ["bins"], "it needs {by_label:frequency}")
    _refuse(
        options.by_label == "frequency" and not options.train_counts,
        "{by_label:frequency} needs each label's count in training. Give them with {train_counts}",
    )


def _check_gates(options: Options) -> None:
    """Those faults of a gate that show before any file is read. `_gates` finds the others."""
    if options.suite == "cafa" and (options.require or options.fail_if_worse):
        _refuse(
            options.missing == "skip" or options.norm == "pred",
            "with {missing:skip} or {norm:pred}, a system could pass a gate by not answering the "
            "hard proteins",
        )
    if not options.fail_if_worse:
        return
    n_others = len(set(options.names)) - 1
    _refuse(not n_others, "{fail_if_worse} needs a baseline, and then another system")
    _refuse(
        options.resamples + 1 < 20 * n_others,
        "with so few {resamples}, no difference can be significant for {fail_if_worse}",
    )


def _check_filters_and_weka(options: Options) -> None:
    if not options.filters:
        reason = "it describes the file of {binary_prediction_file}, which is missing"
        _exclude(options, ["filter_negative", "binary_weka"], reason)
    _refuse(
        options.job == "compare" and len(options.filters) not in (0, 1, len(options.predictions)),
        "give {binary_prediction_file} once for all systems, or once for each: a file, or 'none'",
    )
    if options.weka or options.binary_weka:
        _refuse(options.lines, "{lines} has no ids to join Weka output by")
    else:
        _exclude(options, ["weka_header"], "it needs {weka} or {binary_weka}")


def _check_hierarchy(options: Options) -> None:
    if options.hierarchy_path is None:
        names = [*_OF_HIERARCHY_FILES, "parent_column"]
        _exclude(options, names, "it describes the file of {hierarchy}")
    if options.hierarchy is None and not (options.path_separator or options.levels):
        reason = "it needs a hierarchy. Give one with {hierarchy}"
        _exclude(options, ["unknown", "coarse_truth"], reason)
        _refuse(options.by_label == "branch", "{by_label:branch} needs {hierarchy}")
    if options.hierarchy is None:
        _refuse(
            options.unknown == "penalize",
            "{unknown:penalize} needs the list of real classes. Give it with {hierarchy}",
        )
        _exclude(options, OTHER_NAMES, "it adds names to the classes of {hierarchy}")
    _refuse(options.child_first and options.parent_first, "give {child_first} or {parent_first}")


def _check_output(options: Options) -> None:
    # Without a format, a report may yet be saved as a page.
    is_page = options.format == "html"
    could_be_a_page = options.job == "evaluate" and (is_page or "format" not in options.given)
    if not (options.ci or options.job == "compare" or could_be_a_page):
        _exclude(options, ["resamples", "seed"], "it only affects {ci}")
    if not (options.errors or could_be_a_page):
        _exclude(options, ["top"], "it shapes what {errors} adds")
    # In the library `depth` changes the scores, so here it must not be taken and leave no trace.
    if not (options.errors or is_page):
        reason = (
            "it folds the tree of {errors} or {format:html}, and changes no score. To score at a "
            "depth, put it in a measure's name, as in flat_f1(depth=1)"
        )
        _exclude(options, ["depth"], reason)
    if not options.errors or is_page:
        _exclude(options, ["worst"], "it folds the tree of {errors}, but not that of a page")
    if options.format not in ("text", "latex"):
        _exclude(options, ["tex"], "it adds to text output; use {format:latex} for LaTeX alone")
