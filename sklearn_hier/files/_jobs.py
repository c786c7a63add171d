"""The four jobs on saved files.

Each turns its keywords into `Options`, checks those before any file is read, and hands them to the
module for its kind of file: `_scoring.py` for documents, `_queries.py` for ranked lists,
`_namespaces.py` for CAFA's files and `_stages.py` for pipelines.
"""

from __future__ import annotations

import inspect
import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from typing import Any, NoReturn

from sklearn_hier._labels import suggestion
from sklearn_hier._output import format_for
from sklearn_hier.files._options import DECLARATIONS, SIDE_FILES, Options, input_files, numbered
from sklearn_hier.files._spelling import Flags, JobKeywords, spelt
from sklearn_hier.io._source import SPELLING, FilePath, option
from sklearn_hier.report._report import Report as Report

Job = Callable[..., Report]
Systems = Mapping[str, Any] | Sequence[FilePath]


def _with_its_options(job: Job) -> Job:
    """List the job's options in its docstring."""
    entries = [
        textwrap.fill(f"- ``{name}``: {each.help}.", 88, subsequent_indent="  ")
        for name, each in DECLARATIONS.items()
        if job.__name__ in each.jobs and name not in ("truth", "predictions")
    ]
    text = "Any flag of the command, as a keyword. For one file, pass a dict from its path.\n\n"
    text = textwrap.indent(text + "\n".join(entries), "    ")
    if job.__doc__:  # python -OO has none
        job.__doc__ = inspect.cleandoc(job.__doc__).replace("    OPTIONS", text) + "\n"
    return job


@_with_its_options
def evaluate(truth: FilePath | None, predictions: FilePath | None = None, **options: Any) -> Report:
    """Score a file of predicted labels or scores against a file of true labels.

    Parameters
    ----------
    truth : path or None
        None, if the predictions are Weka's and hold the actual classes.
    predictions : path, optional
        The labels or the scores of one system, unless the truth's file holds those too.
    **options : dict
        OPTIONS

    Returns
    -------
    Report
        Its ``scores`` go from each measure's name to its value.

    See Also
    --------
    sklearn_hier.evaluate : For labels that are in memory.

    Examples
    --------
    >>> from sklearn_hier import files
    >>> paths = "examples/files/truth.tsv", "examples/files/predictions.tsv"
    >>> files.evaluate(*paths, hierarchy="examples/files/hierarchy.tsv", measures=["lca_f1"]).scores
    {'lca_f1': 0.6708...}
    """
    return _run("evaluate", truth, predictions, options)


@_with_its_options
def retrieval(truth: FilePath, predictions: FilePath, **options: Any) -> Report:
    """Score a file of ranked lists against judgements of relevance.

    Parameters
    ----------
    truth : path
        BioASQ's gold standard, TREC's qrels, or a table of queries and their relevant items.
    predictions : path
        The run, in one of the same formats.
    **options : dict
        OPTIONS

    Returns
    -------
    Report
        Its ``scores`` go from each target, such as "documents", to its measures.

    See Also
    --------
    sklearn_hier.mean_average_precision : For lists that are in memory.

    Examples
    --------
    >>> from sklearn_hier import files
    >>> report = files.retrieval("examples/files/qrels.trec", "examples/files/run.trec")
    >>> report.scores["documents"]["map"]
    0.75
    """
    return _run("retrieval", truth, predictions, options)


@_with_its_options
def compare(truth: FilePath | None, predictions: Systems | None = None, **options: Any) -> Report:
    """Set the files of several systems side by side, with intervals and paired tests.

    Parameters
    ----------
    truth : path or None
        None, if the predictions are Weka's and hold the actual classes.
    predictions : dict or list
        From each system's name to its path, or only the paths. The first is the baseline. A list
        of paths under one name is a system of several runs. Leave it out if the truth's file has a
        column for each system, and list those as ``pred_column``.
    **options : dict
        OPTIONS

    Returns
    -------
    Report
        Its ``scores`` go from each system to its measures.

    See Also
    --------
    sklearn_hier.compare : For labels that are in memory.

    Examples
    --------
    >>> from sklearn_hier import files
    >>> truth, run = "examples/files/truth.tsv", "examples/files/predictions.tsv"
    >>> files.compare(truth, {"old": run, "new": truth}).scores
    {'old': {'flat_f1': 0.4705...}, 'new': {'flat_f1': 1.0}}
    """
    return _run("compare", truth, predictions, options)


@_with_its_options
def stages(truth: FilePath | None, predictions: Systems, **options: Any) -> Report:
    """Find the stage of a pipeline that loses the answer, from a file for each stage.

    Parameters
    ----------
    truth : path or None
        None, if the predictions are Weka's and hold the actual classes.
    predictions : dict or list
        From each stage's name to its path, or only the paths, in order. A stage holds labels,
        scores, or a filter's 0 or 1.
    **options : dict
        OPTIONS

    Returns
    -------
    Report
        Its ``scores`` go from each stage to its measures.

    See Also
    --------
    sklearn_hier.stage_analysis : For labels that are in memory.

    Examples
    --------
    >>> from sklearn_hier import files
    >>> pipeline = {"gate": "examples/files/filter.tsv", "model": "examples/files/predictions.tsv"}
    >>> list(files.stages("examples/files/truth.tsv", pipeline).scores)
    ['gate', 'model']
    """
    return _run("stages", truth, predictions, options)


def _run(job: str, truth: Any, predictions: Any, keywords: dict[str, Any]) -> Report:
    # A copy of the context keeps the way in which options are spelt from outliving the call.
    return copy_context().run(_report, job, {"truth": truth, "predictions": predictions} | keywords)


def _report(job: str, keywords: dict[str, Any]) -> Report:
    if not isinstance(SPELLING.get(), Flags):
        SPELLING.set(JobKeywords())
    options = _options_of(job, keywords)
    _check_files(options)
    _check_files_that_are_named(options)
    _check_needs(options)
    # Imported only now, since each job needs only some of the package.
    if job == "stages":
        from sklearn_hier.files._stages import report_on
    elif job == "retrieval" or options.retrieval:
        from sklearn_hier.files._queries import report_on
    elif options.suite == "cafa":
        from sklearn_hier.files._namespaces import report_on
    else:
        from sklearn_hier.files._scoring import report_on
    report = report_on(options)
    if options.output is not None:
        report.save(options.output, options.format)
    return report


def _options_of(job: str, keywords: dict[str, Any]) -> Options:
    declarations = {name: each for name, each in DECLARATIONS.items() if job in each.jobs}
    if job in DECLARATIONS["measures"].jobs and "metrics" in keywords:
        if keywords.get("measures") is not None:
            raise ValueError("measures and metrics are two words for one list. Give it once.")
        keywords["measures"] = keywords.pop("metrics")
    values = {}
    for name, given in keywords.items():
        if name not in declarations:
            raise TypeError(f"files.{job} has no option {name!r}{suggestion(name, declarations)}.")
        is_unset = given is None and not declarations[name].takes_none
        is_off = given is False and declarations[name].form == "switch" and name != "child_first"
        if not is_unset and not is_off:
            try:
                values[name] = declarations[name].value_of(given)
            except ValueError as error:
                raise ValueError(f"{option(name)}: {error}") from None
    if "output" in values:
        values.setdefault("format", format_for(values["output"]) or "text")
    runs, is_one_file = values.get("predictions", []), False
    if not runs and "truth" in values and job in ("evaluate", "compare"):
        runs, is_one_file = [(None, values["truth"])], True
    columns = _columns_of_systems(runs, values) if job == "compare" else []
    if columns:
        in_turn = runs * len(columns) if len(runs) == 1 else runs
        runs = [((len(runs) > 1 and name) or x, path) for (name, path), x in zip(in_turn, columns)]
    values["predictions"] = [path for _, path in runs]
    unnamed = iter(numbered([path for name, path in runs if name is None]))
    names = [next(unnamed) if name is None else name for name, _ in runs]
    return Options(job, frozenset(values), names, columns, is_one_file, **values)


def _columns_of_systems(runs: Sequence[tuple[Any, str]], values: Mapping[str, Any]) -> list[str]:
    """Where only one file is compared, each `pred_column` is a system in it.

    A system of several columns is written as one value, such as "a,b" or "2-4".
    """
    paths, by_file = {path for _, path in runs}, values.get("pred_column", {})
    columns = by_file.get(runs[0][1], by_file.get(None, [])) if len(paths) == 1 else []
    if len(columns) < 2:
        return []
    are_single = not any(re.search(r",|\d-", column) for column in columns)
    takes_several = values.get("levels") or set(values.get("layout", {}).values()) - {"rows"}
    if are_single and takes_several:
        _refuse(
            "is each {pred_column} a system, or are they one system's columns? Write each system's "
            "as one value, as in {pred_column:a1,a2} {pred_column:b1,b2}"
        )
    if len(runs) not in (1, len(columns)):
        _refuse("give {predictions} once, or once for each {pred_column}")
    return columns


# Checks of the options


def _refuse(reason: str) -> NoReturn:
    raise ValueError(spelt(reason))


def _check_needs(options: Options) -> None:
    for name, declaration in DECLARATIONS.items():
        if name in options.given:
            for need in declaration.needs:
                if not need.holds(options):
                    _refuse(f"{{{name}}} {need.fault}")


def _check_files(options: Options) -> None:
    inputs, output = input_files(vars(options)), options.output
    if not options.predictions or (options.is_one_file and options.suite == "cafa"):
        _refuse("{predictions} is required")
    if options.truth is None and not options.weka:
        _refuse(
            "{truth} is required, unless {weka} gives a Weka file that holds the actual classes"
        )
    if options.job in ("evaluate", "retrieval"):
        for name in ("predictions", "binary_prediction_file"):
            if len(getattr(options, name)) > 1:
                _refuse(f"{{{name}}} is given twice; to set systems side by side, use 'compare'")
    if options.job == "stages" and len(set(options.names)) < len(options.names):
        _refuse("each stage needs a name of its own")
    if inputs.count("-") > 1:
        _refuse("only one file can come from standard input, and only as one side")
    if output is not None and os.path.isfile(output):
        for path in filter(os.path.isfile, inputs):
            if os.path.samefile(path, output):
                raise ValueError(f"{option('output')} would overwrite the input file {output}")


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
