"""The retrieval subcommand."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import bootstrap_intervals
from sklearn_hier.evaluator._rankings import score_rankings
from sklearn_hier.metrics.retrieval import retrieval_tallies
from sklearn_hier.report import Report, signature


def query_facts(title: str, counts: dict[str, int], missing: str) -> dict[str, int]:
    words = {
        "n_missing": f"not in the run, {'scored 0' if missing == 'empty' else 'left out'}",
        "n_without_relevant": "without a relevant item, left out",
    }
    return {f"Queries for {title} {words[key]}": count for key, count in counts.items() if count}


def run(args: Namespace) -> Report:
    rankings = score_rankings(args)
    names = [
        "precision",
        "recall",
        "f1",
        "map",
        "gmap",
        "mrr",
        *(["precision_at_k"] if rankings.settings["k"] != "all" else []),
    ]
    data: dict[str, Any] = {"scores": {}, "queries": {}}
    facts: dict[str, Any] = {}
    rows, ends, tables = [], [], []
    for target, (title, queries, (values,), counts) in rankings.targets.items():
        measured = retrieval_tallies(values, rankings.settings["gmap"])
        scores = data["scores"][target] = {name: measured[name].value() for name in names}
        data["queries"][target] = {"n_scored": len(queries), **counts}
        facts |= query_facts(title, counts, args.missing)
        rows.append([title, len(queries), *scores.values()])
        if args.ci:
            chosen = [measured[name] for name in names]
            bounds = bootstrap_intervals(chosen, args.resamples, random_state=args.seed)
            data.setdefault("intervals", {})[target] = dict(zip(names, bounds))
            ends += [[title, name, *own] for name, own in zip(names, bounds)]
        if args.per_query:
            columns = values._fields[: len(names) - 1]
            each = list(zip(queries, *(getattr(values, name).tolist() for name in columns)))
            tables.append(Table(f"Per query, {title}", ["query", *columns], each))
            records = {query: dict(zip(columns, own)) for query, *own in each}
            data.setdefault("per_query", {})[target] = records
    tables.append(Table("Means over queries", ["target", "queries", *names], rows))
    if args.ci:
        tables.append(Table("95% intervals", ["target", "measure", "low", "high"], ends))
        rankings.settings |= {"resamples": args.resamples, "seed": args.seed}
    return Report("Retrieval", signature(rankings.settings), data, facts, tables)
