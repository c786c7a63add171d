"""The compare job: several systems on the same documents or queries."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Comparison, Resampling, compare_tallies
from sklearn_hier.comparison._compare import compared_by_default
from sklearn_hier.evaluation import Evaluator, Prepared, misleading_defaults, signature
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.files._documents import load_documents
from sklearn_hier.files._measures import check_measures, cycle_facts, main_evaluator
from sklearn_hier.files._movers import add_movers
from sklearn_hier.files._namespaces import Namespaces
from sklearn_hier.files._options import Options
from sklearn_hier.files._queries import load_queries
from sklearn_hier.plot import ComparisonDisplay
from sklearn_hier.report import Contents


def load(options: Options) -> Callable[[bool], Contents]:
    comparing = _Comparing(options)
    if options.retrieval:
        settings = comparing.add_queries()
    else:
        check_measures(options)
        is_cafa = options.suite == "cafa"
        settings = comparing.add_namespaces() if is_cafa else comparing.add_documents()
    seeding = {"resamples": options.resamples, "seed": options.seed}
    comparing.report.signature = signature(settings | seeding)
    return comparing.contents


class _Comparing:
    """Each `add_` method fills the report from one kind of file, and returns their settings."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.report = Contents("Comparison", "", {"baseline": options.names[0]}, {}, [])
        self.results: dict[str, Comparison] = {}  # by the prefix of their titles

    def add_queries(self) -> dict[str, Any]:
        queries, report = load_queries(self.options), self.report
        measures = self.options.measures or ["f1", "map", "gmap"]
        report.facts = queries.facts()
        report.data |= {**queries.data(), "targets": {}}
        for name, target in queries.targets.items():
            places = range(len(self.options.names))
            tallies = [queries.tallies(name, measures, place) for place in places]
            if tallies[0]:
                systems, report.scores[name] = self._compare(
                    tallies, len(target.queries), target.title
                )
                report.data["targets"][name] = target.counts | {"systems": systems}
        return queries.settings

    def add_namespaces(self) -> dict[str, Any]:
        files, report = Namespaces(self.options), self.report
        report.data |= {**files.readings.data(), "namespaces": {}}
        for name, evaluator, prepared, _ in files:
            tallies = self._tallies(evaluator, prepared)
            systems, report.scores[name] = self._compare(tallies, prepared.n_given, name)
            report.data["namespaces"][name] = {"systems": systems}
        report.facts = files.facts
        return files.settings

    def add_documents(self) -> dict[str, Any]:
        options, report = self.options, self.report
        documents = load_documents(options)
        has_hierarchy = documents.hierarchy is not None
        defaults = compared_by_default(documents.outputs, has_hierarchy, options.average)
        evaluator = main_evaluator(options, documents, defaults)
        report.facts = documents.facts()
        if options.suite == "bioasq":
            report.facts |= cycle_facts(documents)
        report.data |= documents.data()
        batch = evaluator.read(documents.y_true, documents.outputs, more=["y_pred"])
        prepared = Prepared.of_batch(batch, documents.hierarchy)
        tallies = self._tallies(evaluator, prepared)
        report.data["systems"], report.scores = self._compare(tallies, prepared.n_given)
        if "y_pred" in documents.outputs:
            add_movers(report, documents, prepared, options.names)
        return evaluator.settings() | documents.settings

    def _tallies(self, evaluator: Evaluator, prepared: Prepared) -> list[dict[str, Tally]]:
        left_out = set() if self.options.measures else misleading_defaults(evaluator, prepared)
        return [
            {name: tally for name, tally in evaluator.comparable(x).items() if name not in left_out}
            for x in prepared.systems
        ]

    def _compare(
        self, tallies: Sequence[Mapping[str, Tally]], count: int, title: str = ""
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Each system's results for JSON, and its scores alone."""
        resampling = Resampling(count, self.options.resamples, self.options.seed)
        result = compare_tallies(dict(zip(self.options.names, tallies)), resampling)
        self.results[f"{title}: " if title else ""] = result
        scores = {
            system: {measure: cell["score"] for measure, cell in cells.items()}
            for system, cells in result.results.items()
        }
        return result.to_dict(), scores

    def contents(self, is_page: bool) -> Contents:
        report = replace(self.report, tables=[], findings=[], headline={}, figures={})
        report.csv_tables = []
        for prefix, result in self.results.items():
            report.tables.append(_with_prefix(prefix, result.summary()))
            report.csv_tables.append(_with_prefix(prefix, result.tables()[0]))
            if is_page:
                report.figures[f"{prefix}Systems and their intervals"] = ComparisonDisplay(result)
                _add_verdicts(report, result, prefix)
        return report


def _with_prefix(prefix: str, table: Table) -> Table:
    return Table(prefix + table.title, table.columns, table.rows)


def _add_verdicts(report: Contents, result: Comparison, prefix: str) -> None:
    """The page's first screen: each system on the last of the measures."""
    measure, (baseline, *others) = result.measures[-1], result.results
    for system, cells in result.results.items():
        cell = cells[measure]
        report.headline[f"{prefix}{measure} of {system}"] = cell["score"], cell["low"], cell["high"]
    for system in others:
        cell = result.results[system][measure]
        is_chance = cell["p_holm"] > 0.05
        verdict = "which chance could explain" if is_chance else "more than chance explains"
        report.findings.append(
            f"{prefix}{system} differs from {baseline} by {cell['difference']:+.3f} in {measure}, "
            f"{verdict} (corrected p = {cell['p_holm']:.2g})."
        )
