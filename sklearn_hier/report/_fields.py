"""The reports on one system that have a row for each section: ranked lists, and CAFA's.

A section is scored once and then let go, since it can be large. Findings on queries are counts at
the deepest cut. They rest on no test, so they claim no cause.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sklearn_hier._output import Table, clipped
from sklearn_hier.comparison import Draws
from sklearn_hier.evaluation import Evaluator, Measure
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.metrics import bioasq, retrieval
from sklearn_hier.report._contents import Contents, Origin, Section, View, measured, scored

#: What is given for one system's ranked lists, and what systems are compared on.
OF_RANKED_LISTS = ("precision", "recall", "f1", "map", "gmap", "mrr", "precision_at_k", "ndcg")
COMPARED_OF_RANKED_LISTS = ("f1", "map", "gmap")
Cut = int | None
_WEAKEST_SHOWN = 10
_BANDS = (0.2, 0.4, 0.6, 0.8)  # of average precision


@dataclass
class AtCuts:
    """Measures of ranked lists, each at several cuts. It stands in for an Evaluator."""

    measures: Sequence[Any]
    cuts: Sequence[Cut]
    params: Mapping[str, Any]
    are_snippets: bool = False
    losses: Sequence[str] = ()

    def at(self, k: Cut, system: Any, measures: Sequence[Any] | None = None) -> dict[str, Any]:
        """The results at one cut, by those of the measures that apply."""
        measures = self.measures if measures is None else measures
        if self.are_snippets:  # which have their own measures under some of the usual names
            own = (bioasq.MEASURES.get(x) if isinstance(x, str) else x for x in measures)
            measures = list(filter(None, own))
        if k is None:
            measures = [measure for measure in measures if measure != "precision_at_k"]
        if not measures:
            return {}
        return Evaluator(measures, {}, {**self.params, "k": k}, ranked=True).tallies(system)

    def key(self, name: str, k: Cut) -> str:
        """Among several cuts, the name under which a measure takes this one."""
        if k is None or len(self.cuts) == 1 or "@" in name or "k=" in name or name == "r_precision":
            return name
        base, bracket, rest = name.removesuffix("_at_k").partition("(")
        return f"precision(k={k})" if name == "precision" else f"{base}@{k}{bracket}{rest}"

    def tallies(self, system: Any) -> dict[str, Tally]:
        return {self.key(name, k): x for k in self.cuts for name, x in self.at(k, system).items()}

    comparable = tallies


def of_queries(
    sections: Iterable[Section],
    origin: Origin,
    view: View,
    *,
    draws: Draws,
    ci: bool,
    per_query: bool,
) -> Contents:
    resampling = draws if ci or view == "summary" else None
    report = Contents("Retrieval", data={"scores": {}, "queries": {}}, confidence=draws.confidence)
    means, interval_rows = [], []
    for section, tallies, scores, bounds in measured(report, sections, resampling):
        report.data["scores"][section.name] = scores
        report.data["queries"][section.name] = {"n_scored": len(section.ids), **section.counts}
        means += _means(section, scores)
        if bounds:
            report.data.setdefault("intervals", {})[section.name] = bounds
            interval_rows += [[section.title, name, *ends] for name, ends in bounds.items()]
        if per_query:
            _add_each_query(report, section)
        if view != "plain":
            _add_weakest_queries(report, section, view)
        if view == "page":
            main = {name: tallies[name] for name in _main_of_queries(section, scores)}
            ends = bounds or scored(report, section, main, draws).bounds
            for name in main:
                report.headline[f"{section.title}: ", name, ""] = (
                    scores[name],
                    *ends.get(name, ()),
                )
    report.tables.append(Table.of_records("Means over queries", means))
    if resampling is not None:
        columns = ["target", "measure", "low", "high"]
        report.tables.append(Table(report.intervals, columns, interval_rows))
    report.scores = report.data["scores"]
    report.sign(origin, origin.settings, draws if view == "page" else resampling)
    return report


def _means(section: Section, scores: Mapping[str, float]) -> list[dict[str, Any]]:
    """A section's row for each cut."""
    measures, rows = section.evaluator, []
    for k in measures.cuts:
        row: dict[str, Any] = {"target": section.title}
        if len(measures.cuts) > 1:
            row["k"] = str(k or "all")
        row["queries"] = len(section.ids)
        names = measures.at(k, section.prepared.systems[0])
        rows.append(row | {name: scores[measures.key(name, k)] for name in names})
    return rows


def _deepest_cut(section: Section) -> Cut:
    cuts = section.evaluator.cuts
    return None if None in cuts else max(cuts)


def _main_of_queries(section: Section, scores: Mapping[str, float]) -> list[str]:
    k = _deepest_cut(section)
    usual = [section.evaluator.key(name, k) for name in ("map", "recall")]
    return [name for name in usual if name in scores] or list(scores)[:2]


def _of_each_query(section: Section, k: Cut) -> dict[str, np.ndarray]:
    """Each query's values at one cut, by measure."""
    wanted = [Measure("each", retrieval.QUERIES), Measure("ndcg", retrieval.NDCG)]
    if section.evaluator.are_snippets:
        wanted = [Measure("each", bioasq.QUESTIONS)]
    results = section.evaluator.at(k, section.prepared.systems[0], wanted)
    values = results.pop("each")._asdict() | results
    return {name: x for name, x in values.items() if k or name != "precision_at_k"}


def _add_each_query(report: Contents, section: Section) -> None:
    columns = {
        section.evaluator.key(name, k): values.tolist()
        for k in section.evaluator.cuts
        for name, values in _of_each_query(section, k).items()
    }
    rows = list(zip(section.ids, *columns.values()))
    report.tables.append(Table(f"Per query, {section.title}", ["query", *columns], rows))
    by_query = {query: dict(zip(columns, values)) for query, *values in rows}
    report.data.setdefault("per_query", {})[section.name] = by_query


def _add_weakest_queries(report: Contents, section: Section, view: View) -> None:
    """Say how many queries miss relevant items, and which do worst. A page lists and draws them."""
    k, columns = _deepest_cut(section), {}
    each = _of_each_query(section, k)
    # A query without relevant items has no recall, and cannot be weak.
    judged = np.flatnonzero(~np.isnan(each["recall"]))
    if not len(judged):
        return
    if not section.evaluator.are_snippets:  # Those are counted in characters.
        lists = section.prepared.systems[0]["ranked"]
        columns = {"relevant": lists.n_relevant, "returned": lists.n_ranked.clip(0, k)}
    columns |= {name: each[name] for name in ("recall", "average_precision")}
    quality = np.nan_to_num(each["average_precision"][judged])
    # Among equals, those come first that had most to find.
    order = np.lexsort((-columns.get("relevant", each["recall"])[judged], quality))
    weakest = judged[order[quality[order] < 1][:_WEAKEST_SHOWN]].tolist()
    ids = [str(section.ids[query]) for query in weakest]
    report.findings.append(
        f"{section.title}: {_what_is_found(each['recall'][judged], k)}{_lowest(quality, ids)}"
    )
    if view != "page":
        return
    from sklearn_hier.plot._base import TableBars

    cut = f", cut after {k:,}" if k else ""
    bands = _bands(f"{section.title}: Queries by average precision{cut}", quality)
    report.figures[bands.title] = TableBars(bands, {"queries": ""}, "queries")
    rows = list(zip(ids, *(values[weakest].tolist() for values in columns.values())))
    table = Table(f"{section.title}: Weakest queries{cut}", ["query", *columns], rows)
    report.page_tables += [bands, table]


def _what_is_found(recall: np.ndarray, k: Cut) -> str:
    n_empty, n_partial = (recall == 0).sum(), ((recall > 0) & (recall < 1)).sum()
    within = f" in the first {k:,}" if k else ""
    of_all = f"of {len(recall):,} {'query' if len(recall) == 1 else 'queries'}"
    if n_empty:
        others = f", and only a part of it for {n_partial:,}" if n_partial else ""
        return f"Nothing relevant is found{within} for {n_empty:,} {of_all}{others}."
    if n_partial:
        return f"Only a part of what is relevant is found{within} for {n_partial:,} {of_all}."
    return f"Every query finds all that is relevant{within}."


def _lowest(quality: np.ndarray, weakest_ids: Sequence[str]) -> str:
    """A sentence on the queries that share the lowest average precision, unless that is 1."""
    if not weakest_ids:
        return ""
    count = (quality == quality.min()).sum()
    named = [clipped(name, 40) for name in weakest_ids[: min(3, count)]]
    more = f" and {count - len(named):,} more" if count > len(named) else ""
    return f" Average precision is lowest, {quality.min():.3f}, for {', '.join(named)}{more}."


def _bands(title: str, values: np.ndarray) -> Table:
    """How many queries have each range of values. Complete failures have a row to themselves."""
    edges = (0, *_BANDS, 1)
    names = ["0", *(f"over {low:g}, up to {high:g}" for low, high in pairwise(edges))]
    counts = np.bincount(np.searchsorted(edges[:-1], values.round(9)), minlength=len(names))
    return Table(title, ["average_precision", "queries"], list(zip(names, counts.tolist())))


def of_namespaces(
    sections: Iterable[Section], origin: Origin, view: View, *, draws: Draws, ci: bool
) -> Contents:
    resampling = draws if ci else None
    report = Contents("CAFA", spans={"n_missing": (0.0, math.inf)}, confidence=draws.confidence)
    namespaces = report.scores = report.data["namespaces"] = {}
    curves, interval_rows = {}, []
    for section, _, scores, bounds in measured(report, sections, resampling):
        counts = {key: int(value) for key, value in scores.items() if key.startswith("n_")}
        namespaces[section.name] = {**scores, **counts, **section.counts}
        if ci:
            report.data.setdefault("intervals", {})[section.name] = bounds
            interval_rows += [[section.name, name, *ends] for name, ends in bounds.items()]
        if view == "page":
            curves[section.name] = _curve(section)
            ends = bounds.get("fmax", ())
            report.headline[f"{section.name}: ", "fmax", ""] = (scores["fmax"], *ends)
    report.tables.append(_optima("Scores", namespaces, ""))
    if any("fmax_weighted" in scores for scores in namespaces.values()):
        report.tables.append(_optima("Weighted by information accretion", namespaces, "_weighted"))
    headings = {"n_targets": "targets", "n_missing": "without a prediction"}
    if origin.settings.get("known") is not None:
        headings["n_nothing_left"] = "with all terms known"
    report.tables.append(_by_namespace("Proteins", namespaces, headings))
    if ci:
        columns = ["namespace", "measure", "low", "high"]
        report.tables.append(Table(report.intervals, columns, interval_rows))
    if view == "page":
        from sklearn_hier.plot import HierarchicalPrecisionRecallDisplay

        report.figures["Precision and recall"] = HierarchicalPrecisionRecallDisplay(curves)
    report.sign(origin, origin.settings, resampling)
    return report


def _curve(section: Section) -> Any:
    from sklearn_hier.metrics.curves import PLAIN_CURVE

    evaluator = Evaluator([PLAIN_CURVE], {}, section.evaluator.shared)
    return evaluator.tallies(section.prepared.systems[0])[PLAIN_CURVE.name].value()


def _optima(title: str, namespaces: Mapping[str, dict[str, Any]], suffix: str) -> Table:
    headings = {}  # by key
    for measure in ("fmax", "smin"):
        headings[measure + suffix] = measure + suffix
        for detail in ("_threshold", "_coverage"):
            headings[measure + suffix + detail] = measure + detail
    headings[f"fmax_micro{suffix}"] = f"fmax_micro{suffix}"
    return _by_namespace(title, namespaces, headings)


def _by_namespace(
    title: str, namespaces: Mapping[str, dict[str, Any]], headings: Mapping[str, str]
) -> Table:
    rows = [[name, *map(scores.get, headings)] for name, scores in namespaces.items()]
    return Table(title, ["namespace", *headings.values()], rows)
