"""The retrieval subcommand."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Resampling, intervals
from sklearn_hier.evaluation import signature
from sklearn_hier.evaluator._queries import load_queries
from sklearn_hier.metrics.retrieval import retrieval_per_query
from sklearn_hier.report import Report


def run(args: Namespace) -> Report:
    lists = load_queries(args)
    names = [
        "precision",
        "recall",
        "f1",
        "map",
        "gmap",
        "mrr",
        *(["precision_at_k"] if lists.settings["k"] != "all" else []),
    ]
    evaluator = lists.evaluator([*names, vars(retrieval_per_query)["declaration"]])
    data: dict[str, Any] = {"scores": {}, "queries": {}, "layouts": lists.layouts}
    rows, ends, tables = [], [], []
    for target, (title, queries, prepared, counts) in lists.targets.items():
        measured = evaluator.tallies(prepared.systems[0])
        values = measured.pop("retrieval_per_query")
        scores = data["scores"][target] = {name: measured[name].value() for name in names}
        data["queries"][target] = {"n_scored": len(queries), **counts}
        rows.append([title, len(queries), *scores.values()])
        if args.ci:
            resampling = Resampling(len(queries), args.resamples, args.seed)
            bounds = intervals(list(measured.values()), resampling)
            data.setdefault("intervals", {})[target] = dict(zip(names, bounds))
            ends += [[title, name, *pair] for name, pair in zip(names, bounds)]
        if args.per_query:
            columns = values._fields[: len(names) - 1]
            each = list(zip(queries, *(getattr(values, name).tolist() for name in columns)))
            tables.append(Table(f"Per query, {title}", ["query", *columns], each))
            records = {query: dict(zip(columns, row)) for query, *row in each}
            data.setdefault("per_query", {})[target] = records
    tables.append(Table("Means over queries", ["target", "queries", *names], rows))
    if args.ci:
        tables.append(Table("95% intervals", ["target", "measure", "low", "high"], ends))
        lists.settings |= {"resamples": args.resamples, "seed": args.seed}
    return Report("Retrieval", signature(lists.settings), data, lists.facts(), tables)
