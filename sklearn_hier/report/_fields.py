"""The reports on one system that have a row for each section: ranked lists, and CAFA's."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Draws
from sklearn_hier.evaluation import Evaluator, Measure
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.metrics import retrieval, snippets
from sklearn_hier.report._contents import Contents, Origin, Section, View, measured

#: What is given for one system's ranked lists, and what systems are compared on.
OF_RANKED_LISTS = ("precision", "recall", "f1", "map", "gmap", "mrr", "precision_at_k", "ndcg")
COMPARED_OF_RANKED_LISTS = ("f1", "map", "gmap")
Cut = int | None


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
            own = (snippets.MEASURES.get(x) if isinstance(x, str) else x for x in measures)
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
    for section, _, scores, bounds in measured(report, sections, resampling):
        report.data["scores"][section.name] = scores
        report.data["queries"][section.name] = {"n_scored": len(section.ids), **section.counts}
        means += _means(section, scores)
        if bounds:
            report.data.setdefault("intervals", {})[section.name] = bounds
            interval_rows += [[section.title, name, *ends] for name, ends in bounds.items()]
        if per_query:
            _add_each_query(report, section)
    report.tables.append(Table.of_records("Means over queries", means))
    if resampling is not None:
        columns = ["target", "measure", "low", "high"]
        report.tables.append(Table(report.intervals, columns, interval_rows))
    report.scores = report.data["scores"]
    report.sign(origin, origin.settings, resampling)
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


def _add_each_query(report: Contents, section: Section) -> None:
    measures, columns = section.evaluator, {}
    wanted = [Measure("each", retrieval.QUERIES), Measure("ndcg", retrieval.NDCG)]
    if measures.are_snippets:
        wanted = [Measure("each", snippets.QUESTIONS)]
    for k in measures.cuts:
        results = measures.at(k, section.prepared.systems[0], wanted)
        for name, values in (results.pop("each")._asdict() | results).items():
            if k or name != "precision_at_k":
                columns[measures.key(name, k)] = values.tolist()
    rows = list(zip(section.ids, *columns.values()))
    report.tables.append(Table(f"Per query, {section.title}", ["query", *columns], rows))
    by_query = {query: dict(zip(columns, values)) for query, *values in rows}
    report.data.setdefault("per_query", {})[section.name] = by_query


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
    from sklearn_hier.metrics.cafa import PLAIN_CURVE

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
