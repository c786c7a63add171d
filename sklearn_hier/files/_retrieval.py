"""The retrieval job: one run of ranked lists."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Resampling, intervals
from sklearn_hier.evaluation import Measure, signature
from sklearn_hier.files._gates import check_none_skipped
from sklearn_hier.files._options import Options
from sklearn_hier.files._queries import Queries, load_queries
from sklearn_hier.metrics import retrieval, snippets
from sklearn_hier.report import Contents

_MEASURES = ("precision", "recall", "f1", "map", "gmap", "mrr", "precision_at_k", "ndcg")


def load(options: Options) -> Callable[[bool], Contents]:
    queries, measures = load_queries(options), options.measures or _MEASURES
    data: dict[str, Any] = {"scores": {}, "queries": {}, **queries.data()}
    means, interval_rows, tables = [], [], []
    for name, target in queries.targets.items():
        check_none_skipped(options, queries.settings["missing"], target.counts)
        tallies, count = queries.tallies(name, measures), len(target.queries)
        data["scores"][name] = {key: tally.value() for key, tally in tallies.items()}
        data["queries"][name] = {"n_scored": count, **target.counts}
        means += _means(queries, name, measures)
        if options.ci and tallies:
            resampling = Resampling(count, options.resamples, options.seed)
            bounds = dict(zip(tallies, intervals(list(tallies.values()), resampling)))
            data.setdefault("intervals", {})[name] = bounds
            interval_rows += [[target.title, key, *ends] for key, ends in bounds.items()]
        if options.per_query:
            columns = _per_query(queries, name)
            rows = list(zip(target.queries, *columns.values()))
            tables.append(Table(f"Per query, {target.title}", ["query", *columns], rows))
            by_query = {query: dict(zip(columns, values)) for query, *values in rows}
            data.setdefault("per_query", {})[name] = by_query
    tables.append(Table.of_records("Means over queries", means))
    settings = queries.settings
    if options.ci:
        tables.append(Table("95% intervals", ["target", "measure", "low", "high"], interval_rows))
        settings |= {"resamples": options.resamples, "seed": options.seed}
    report = Contents("Retrieval", signature(settings), data, queries.facts(), tables)
    report.scores = data["scores"]
    return lambda is_page: report


def _means(queries: Queries, name: str, measures: Sequence[str]) -> list[dict[str, Any]]:
    """A target's row for each cut."""
    target, rows = queries.targets[name], []
    for k in queries.cuts:
        row: dict[str, Any] = {"target": target.title}
        if len(queries.cuts) > 1:
            row["k"] = str(k or "all")
        row["queries"] = len(target.queries)
        for measure, tally in queries.measured(name, measures, k).items():
            row[measure] = tally.value()
        rows.append(row)
    return rows


def _per_query(queries: Queries, target: str) -> dict[str, list[float]]:
    if target == "snippets":
        wanted = [Measure("each", snippets.QUESTIONS)]
    else:
        wanted = [Measure("each", retrieval.QUERIES), Measure("ndcg", retrieval.NDCG)]
    columns = {}
    for k in queries.cuts:
        results = queries.measured(target, wanted, k)
        for name, values in (results.pop("each")._asdict() | results).items():
            if k or name != "precision_at_k":
                columns[queries.key(name, k)] = values.tolist()
    return columns
