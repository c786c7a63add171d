"""The retrieval subcommand."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Resampling, intervals
from sklearn_hier.evaluation import Measure, signature
from sklearn_hier.evaluator._queries import Queries, load_queries
from sklearn_hier.metrics import retrieval, snippets
from sklearn_hier.report import Report

_MEASURES = ("precision", "recall", "f1", "map", "gmap", "mrr", "precision_at_k", "ndcg")


def run(args: Namespace) -> Report:
    lists, names = load_queries(args), args.metrics or _MEASURES
    data: dict[str, Any] = {"scores": {}, "queries": {}, **lists.data()}
    rows, ends, tables = [], [], []
    for target, (title, queries, _, counts) in lists.targets.items():
        tallies = lists.tallies(target, names)
        data["scores"][target] = {key: tally.value() for key, tally in tallies.items()}
        data["queries"][target] = {"n_scored": len(queries), **counts}
        for k in lists.cuts:
            row = {"target": title} | ({"k": str(k or "all")} if lists.cuts[1:] else {})
            scores = {name: x.value() for name, x in lists.measured(target, names, k).items()}
            rows.append(row | {"queries": len(queries)} | scores)
        if args.ci and tallies:
            resampling = Resampling(len(queries), args.resamples, args.seed)
            bounds = dict(zip(tallies, intervals(list(tallies.values()), resampling)))
            data.setdefault("intervals", {})[target] = bounds
            ends += [[title, name, *pair] for name, pair in bounds.items()]
        if args.per_query:
            columns = _per_query(lists, target)
            each = list(zip(queries, *columns.values()))
            tables.append(Table(f"Per query, {title}", ["query", *columns], each))
            records = {query: dict(zip(columns, row)) for query, *row in each}
            data.setdefault("per_query", {})[target] = records
    tables.append(Table.of_records("Means over queries", rows))
    if args.ci:
        tables.append(Table("95% intervals", ["target", "measure", "low", "high"], ends))
        lists.settings |= {"resamples": args.resamples, "seed": args.seed}
    return Report("Retrieval", signature(lists.settings), data, lists.facts(), tables)


def _per_query(lists: Queries, target: str) -> dict[str, list[float]]:
    wanted = [Measure("each", retrieval.QUERIES), Measure("ndcg", retrieval.NDCG)]
    wanted = [Measure("each", snippets.QUESTIONS)] if target == "snippets" else wanted
    columns = {}
    for k in lists.cuts:
        results = lists.measured(target, wanted, k)
        for name, values in (results.pop("each")._asdict() | results).items():
            if k or name != "precision_at_k":
                columns[lists.key(name, k)] = values.tolist()
    return columns
