"""The four jobs on saved files. Each checks its options, and hands them to its own module."""

from __future__ import annotations

import importlib
import inspect
import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from typing import Any

from sklearn_hier._labels import suggestion
from sklearn_hier.files._conflicts import check_options
from sklearn_hier.files._options import DECLARATIONS, Options, numbered
from sklearn_hier.files._report import Report, format_for
from sklearn_hier.files._spelling import Flags, JobKeywords
from sklearn_hier.io._advice import SPELLING, option
from sklearn_hier.io._text import FilePath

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
def evaluate(truth: FilePath | None, predictions: FilePath, **options: Any) -> Report:
    """Score a file of predicted labels or scores against a file of true labels.

    Parameters
    ----------
    truth : path or None
        None, if the predictions are Weka's and hold the actual classes.
    predictions : path
        The labels or the scores of one system.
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
def compare(truth: FilePath | None, predictions: Systems, **options: Any) -> Report:
    """Set the files of several systems side by side, with intervals and paired tests.

    Parameters
    ----------
    truth : path or None
        None, if the predictions are Weka's and hold the actual classes.
    predictions : dict or list
        From each system's name to its path, or only the paths. The first is the baseline. A list
        of paths under one name is a system of several runs.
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
    check_options(options)
    # Imported only now, since each job needs only some of the package.
    name = "cafa" if job == "evaluate" and options.suite == "cafa" else job
    report = Report(importlib.import_module(f"{__package__}._{name}").load(options), options)
    if options.output is not None:
        report.save(options.output, options.format)
    return report


def _options_of(job: str, keywords: dict[str, Any]) -> Options:
    declarations = {name: each for name, each in DECLARATIONS.items() if job in each.jobs}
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
        values.setdefault("format", format_for(values["output"]))
    runs = values.get("predictions", [])
    values["predictions"] = [path for _, path in runs]
    unnamed = iter(numbered([path for name, path in runs if name is None]))
    names = [next(unnamed) if name is None else name for name, _ in runs]
    return Options(job, frozenset(values), names, **values)
