"""The stages job: where in a pipeline the answer is lost.

Each file is one stage. It holds labels, scores or a filter's verdicts, and a threshold or a cut
that the options give is a stage of its own after the last.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from sklearn_hier._labels import LabelRows
from sklearn_hier.decision import cut_scores, first_labels
from sklearn_hier.files._documents import cut_settings, documents_of
from sklearn_hier.files._filter import as_filter, open_filter
from sklearn_hier.files._options import Options, numbered
from sklearn_hier.files._sources import FileAccounts, open_files
from sklearn_hier.files._spelling import spelt
from sklearn_hier.io._join import join, labels_at
from sklearn_hier.io.fields._ranked import as_entries, in_rank_order, with_pubmed_ids
from sklearn_hier.io.tables._read import read_together
from sklearn_hier.io.tables._table import FileTable
from sklearn_hier.report._contents import Origin
from sklearn_hier.report._make import make_report
from sklearn_hier.report._report import Report


class _StageFiles(NamedTuple):
    truth: LabelRows
    stages: dict[str, Any]  # each one's labels, or a filter's mask of the documents that pass
    keywords: dict[str, Any]  # for `make_report`
    origin: Origin


def report_on(options: Options) -> Report:
    tables = [] if options.retrieval else open_files(options)
    if options.retrieval or any(map(_is_ranked_run, tables)):
        pipeline = _of_queries(options)
    else:
        pipeline = _of_documents(options, tables)
    k = options.k[0] if options.k else None
    return make_report(
        pipeline.truth,
        stages=pipeline.stages,
        k=k,
        format=options.format,
        origin=pipeline.origin,
        **pipeline.keywords,
    )


def _is_ranked_run(table: FileTable) -> bool:
    """Whether it is in BioASQ's or TREC's format, which only ranked lists have."""
    return "targets" in table.extras or table.row(table.height - 1)[1:2] == ["Q0"]


def _of_queries(options: Options) -> _StageFiles:
    if options.given & {"binary_prediction_file", "hierarchy", "threshold", "top_k"}:
        unfit = "{binary_prediction_file}, {hierarchy}, {threshold} and {top_k}"
        raise ValueError(spelt(f"ranked lists take none of {unfit}; cut them with {{k}}."))
    level = options.relevance_level
    files = read_together(open_files(options, ranked=True, relevance_level=level or 1))
    gold, *runs = (in_rank_order(with_pubmed_ids(as_entries(file))) for file in files)
    joined, accounts = join(gold, runs, options.extra or "skip"), FileAccounts(options, files)
    lists = [labels_at(run.rows, places) for run, places in zip(runs, joined.systems)]
    origin = accounts.origin({"relevance-level": level} | accounts.settings())
    origin.opening["Queries"] = len(joined.ids)
    return _StageFiles(
        truth=labels_at(gold.rows, joined.truth),
        stages=dict(zip(options.names, lists)),
        keywords={"ids": joined.ids.to_list(), "retrieval": True},
        origin=origin,
    )


def _of_documents(options: Options, tables: list[FileTable]) -> _StageFiles:
    truths, given = tables[: -len(options.predictions)], tables[-len(options.predictions) :]
    as_filters = [as_filter(table, truths[0] if truths else None) for table in given]
    labelled = [table for table, verdicts in zip(given, as_filters) if verdicts is None]
    if not labelled:
        reason = "all the stages are filters. Add the one that gives the labels with {predictions}."
        raise ValueError(spelt(reason))
    filters = [*(open_filter(options, path) for path in options.filters), *as_filters]
    paths = [str(table.source.path) for table in labelled]
    uncut = replace(options, threshold=None, top_k=None, predictions=paths)
    documents = documents_of(uncut, [*truths, *labelled], [x for x in filters if x is not None])
    if (options.k or options.top_k) and not documents.are_ranked:
        reason = "{k} and {top_k} take the best labels, but a 0/1 matrix does not rank them."
        raise ValueError(spelt(reason))

    stages: dict[str, Any] = {}
    verdicts, answers = iter(documents.verdicts), iter(documents.answers)
    for name, table in zip(numbered([*options.filters, *options.names]), filters):
        if table is not None:
            stages[name] = next(verdicts)
        else:
            labels, scores, _ = next(answers)
            labels = stages[name] = cut_scores(scores, None) if labels is None else labels
    if options.threshold is not None:
        if scores is None:
            reason = spelt("{threshold} cuts the last stage's scores, but its layout is ")
            raise ValueError(f"{reason}{documents.accounts.layouts[-1]}.")
        labels = stages[f"threshold {options.threshold:g}"] = cut_scores(scores, options.threshold)
    if options.top_k:
        stages[f"top {options.top_k}"] = first_labels(labels, options.top_k)
    keywords = {
        "ids": documents.ids.to_list(),
        "hierarchy": documents.hierarchy,
        "handle_unknown": options.unknown,
        "negative_label": options.negative_label,
    }
    origin = documents.origin()
    origin.settings |= cut_settings(options)
    return _StageFiles(documents.y_true, stages, keywords, origin)
