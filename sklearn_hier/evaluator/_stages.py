"""The stages subcommand."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier.decision import cut_scores, first_labels
from sklearn_hier.evaluation import signature
from sklearn_hier.evaluator._documents import load_documents
from sklearn_hier.evaluator._filter import as_filter, open_filter
from sklearn_hier.evaluator._readings import Readings
from sklearn_hier.evaluator._sources import (
    distinct_names,
    negative_label,
    open_files,
)
from sklearn_hier.inspection import stage_analysis
from sklearn_hier.io._join import join, labels_at
from sklearn_hier.io.fields._ranked import as_entries, in_rank_order, with_pubmed_ids
from sklearn_hier.io.tables._decision import read_together
from sklearn_hier.io.tables._table import Table
from sklearn_hier.report import Report


def run(args: Namespace) -> Report:
    tables = (
        []
        if args.retrieval
        else open_files(args, levels=args.levels, path_separator=args.path_separator)
    )
    report = Report("Stages", "", {}, {}, [])
    if args.retrieval or any(map(_is_ranked_run, tables)):
        truth, stages, options, settings = _of_queries(args, report)
    else:
        truth, stages, options, settings = _of_documents(args, tables, report)
    analysis = stage_analysis(truth, stages, k=args.k, **options)
    report.signature = signature(settings | {"k": args.k})
    report.data |= {"n_samples": len(options["ids"]), **analysis.to_dict()}
    report.findings, report.tables = analysis.findings, analysis.tables()
    return report


def _is_ranked_run(table: Table) -> bool:
    """Whether it is in BioASQ's or TREC's format, which only ranked lists have."""
    return "targets" in table.extras or table.row(table.height - 1)[1:2] == ["Q0"]


def _of_queries(args: Namespace, report: Report) -> tuple[Any, ...]:
    if args.filters or args.hierarchy or args.threshold is not None or args.top_k:
        raise ValueError(
            "ranked lists take none of -b, -H, --threshold and --top-k; cut them with -k."
        )
    files = read_together(open_files(args, ranked=True, relevance_level=args.relevance_level or 1))
    gold, *runs = (in_rank_order(with_pubmed_ids(as_entries(file))) for file in files)
    joined = join(gold, runs, args.extra or "skip")
    lists = [labels_at(run.rows, places) for run, places in zip(runs, joined.systems)]
    readings = Readings(args, files)
    report.data |= readings.data()
    report.facts = {"Queries": len(joined.ids), **readings.facts()}
    return (
        labels_at(gold.rows, joined.truth),
        dict(zip(distinct_names(args.systems), lists)),
        {"ids": joined.ids.to_list(), "retrieval": True},
        {"relevance-level": args.relevance_level} | readings.settings(),
    )


def _of_documents(args: Namespace, tables: list[Table], report: Report) -> tuple[Any, ...]:
    truth, given = tables[: -len(args.systems)], tables[-len(args.systems) :]
    filters: list[Any] = [open_filter(args, path) for path in args.filters]
    filters += [as_filter(table, truth) for table in given]
    labelled = [x for x, verdicts in zip(given, filters[len(args.filters) :]) if verdicts is None]
    if not labelled:
        raise ValueError("all the stages are filters. Add the one that gives the labels with -p.")
    whole = {"threshold": None, "top_k": None, "systems": [x.source.path for x in labelled]}
    docs = load_documents(
        Namespace(**vars(args) | whole), [*truth, *labelled], list(filter(None, filters))
    )
    verdicts, outputs = iter(docs.verdicts), zip(docs.unfiltered, docs.scores)
    stages: dict[str, LabelRows | np.ndarray | None] = {}
    labels: Any = None
    scores: Any = None
    for name, table in zip(distinct_names([*args.filters, *args.systems]), filters):
        if table is None:
            labels, scores = next(outputs)
            labels = cut_scores(scores, None) if labels is None else labels
        stages[name] = labels if table is None else next(verdicts)
    if args.threshold is not None:
        if scores is None:
            layout = docs.readings.layouts[-1]
            raise ValueError(
                f"--threshold cuts the last stage's scores, but its layout is {layout}."
            )
        labels = stages[f"threshold {args.threshold:g}"] = cut_scores(scores, args.threshold)
    if args.top_k:
        stages[f"top {args.top_k}"] = first_labels(labels, args.top_k)
    if (args.k or args.top_k) and not docs.are_ranked:
        raise ValueError(
            "-k and --top-k take the best labels, but a 0/1 matrix does not rank them."
        )
    report.facts, report.data = docs.facts(), {**docs.counts, **docs.readings.data()}
    options = {
        "ids": docs.ids.to_list(),
        "hierarchy": docs.hierarchy,
        "handle_unknown": args.unknown,
    }
    cuts = {
        "threshold": None if args.threshold is None else str(args.threshold),
        "top-k": args.top_k,
    }
    return (
        docs.y_true,
        stages,
        options | {"negative_label": negative_label(args)},
        docs.settings | cuts,
    )
