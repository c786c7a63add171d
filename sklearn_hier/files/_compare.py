"""The compare job: several systems on the same documents or queries."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Comparison, Resampling, compare_tallies
from sklearn_hier.comparison._breakdown import group_name
from sklearn_hier.comparison._compare import compared_by_default, least_p_value
from sklearn_hier.comparison._group_scores import measured
from sklearn_hier.comparison._groups import Part
from sklearn_hier.comparison._result import SIGNIFICANT
from sklearn_hier.evaluation import Evaluator, Prepared, misleading_defaults, signature
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.files._breakdown import groups_of
from sklearn_hier.files._documents import load_documents
from sklearn_hier.files._gates import check_none_skipped, no_worse_gates
from sklearn_hier.files._measures import (
    add_unknown,
    check_measures,
    cycle_facts,
    main_evaluator,
    prepared_for,
)
from sklearn_hier.files._movers import add_movers
from sklearn_hier.files._namespaces import Namespaces
from sklearn_hier.files._options import Options
from sklearn_hier.files._queries import load_queries
from sklearn_hier.files._spelling import spelt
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
    if options.fail_if_worse and comparing.least_p > SIGNIFICANT:
        raise ValueError(
            spelt(
                "With so few documents no difference can be significant, so {fail_if_worse} could "
                "never fail. Compare more documents or fewer measures, or use {require}."
            )
        )
    seeding = {"resamples": options.resamples, "seed": options.seed}
    comparing.report.signature = signature(settings | seeding)
    return comparing.contents


class _Comparing:
    """Each `add_` method fills the report from one kind of file, and returns their settings."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.report = Contents("Comparison", "", {"baseline": options.names[0]}, {}, [])
        self.results: dict[str, Comparison] = {}  # by the prefix of their titles
        self.of_groups: dict[str, Comparison] = {}
        self.least_p = 1.0  # that any predictions could have reached, in any of the comparisons

    def add_queries(self) -> dict[str, Any]:
        queries, report = load_queries(self.options), self.report
        measures = self.options.measures or ["f1", "map", "gmap"]
        report.facts = queries.facts()
        report.data |= {**queries.data(), "targets": {}}
        for name, target in queries.targets.items():
            places = range(len(self.options.names))
            tallies = [queries.tallies(name, measures, place) for place in places]
            check_none_skipped(self.options, queries.settings["missing"], target.counts)
            if tallies[0]:
                result = self._compared(tallies, len(target.queries), n_shares=len(queries.targets))
                systems, report.scores[name] = self._add(result, target.title)
                report.data["targets"][name] = target.counts | {"systems": systems}
        return queries.settings

    def add_namespaces(self) -> dict[str, Any]:
        files, report = Namespaces(self.options), self.report
        report.data |= {**files.readings.data(), "namespaces": {}}
        for name, evaluator, prepared, _ in files:
            result = self._of_prepared(evaluator, prepared, len(files.hierarchies))
            systems, report.scores[name] = self._add(result, name)
            report.data["namespaces"][name] = {"systems": systems}
        report.facts = files.facts
        return files.settings

    def add_documents(self) -> dict[str, Any]:
        options, report = self.options, self.report
        documents = load_documents(options)
        check_none_skipped(options, options.missing, documents.counts)
        evaluator = main_evaluator(options, documents, compared_by_default)
        report.facts = documents.facts()
        if options.suite == "bioasq":
            report.facts |= cycle_facts(documents)
        report.data |= documents.data()
        prepared = prepared_for(evaluator, options, documents, ["y_pred"])
        add_unknown(report, options, prepared)
        result = self._of_prepared(evaluator, prepared)
        report.data["systems"], report.scores = self._add(result)
        if "y_pred" in documents.outputs and len(result.results) == len(options.names):
            add_movers(report, documents, prepared, options.names)
        if options.by or options.by_label:
            groups = groups_of(options, documents, evaluator, prepared)
            self._add_groups(groups.parts(evaluator, prepared), len(groups.names), result.measures)
        return evaluator.settings() | documents.settings

    def _add_groups(self, parts: Iterable[Part], n_groups: int, measures: Sequence[str]) -> None:
        """Each group is compared on the measures that it defines for all the systems."""
        groups = self.report.data["groups"] = {}
        # The whole has had its own chance of a false alarm, so the groups share half as much.
        n_shares = 2 * n_groups
        for part in parts:
            name = group_name(part.name)
            groups[name] = {"systems": {}, "support": part.support}
            tallies = [measured(part, measures, x)[1] for x in range(len(self.options.names))]
            shared = [x for x in measures if all(x in own for own in tallies)]
            if shared:
                tallies = [{measure: own[measure] for measure in shared} for own in tallies]
                count, losses = len(part.prepared.positions), part.evaluator.losses
                result = self.of_groups[name] = self._compared(tallies, count, losses, n_shares)
                groups[name]["systems"] = result.to_dict()
                self._add_gates(result, f"group {name}")

    def _of_prepared(
        self, evaluator: Evaluator, prepared: Prepared, n_shares: int = 1
    ) -> Comparison:
        left_out = set() if self.options.measures else misleading_defaults(evaluator, prepared)
        tallies = [
            {name: tally for name, tally in evaluator.comparable(x).items() if name not in left_out}
            for x in prepared.systems
        ]
        return self._compared(tallies, prepared.n_given, evaluator.losses, n_shares)

    def _compared(
        self,
        tallies: Sequence[Mapping[str, Tally]],
        count: int,
        losses: Collection[str] = (),
        n_shares: int = 1,
    ) -> Comparison:
        self.report.spans |= {name: tally.span for name, tally in tallies[0].items()}
        resampling = Resampling(count, self.options.resamples, self.options.seed)
        runs = list(zip(self.options.names, tallies))
        result = compare_tallies(runs, resampling, losses=losses, n_shares=n_shares)
        n_tests = n_shares * len(result.measures) * (len(result.results) - 1)
        self.least_p = min(self.least_p, n_tests * least_p_value(count))
        return result

    def _add_gates(self, result: Comparison, title: str) -> None:
        if self.options.fail_if_worse:
            self.report.data.setdefault("gates", []).extend(no_worse_gates(result, title))

    def _add(self, result: Comparison, title: str = "") -> tuple[dict[str, Any], dict[str, Any]]:
        """Returns each system's results for JSON, and its scores alone."""
        self.results[f"{title}: " if title else ""] = result
        self._add_gates(result, title)
        scores = {
            system: {measure: cell["score"] for measure, cell in cells.items()}
            for system, cells in result.results.items()
        }
        return result.to_dict(), scores

    def contents(self, is_page: bool) -> Contents:
        report = replace(self.report, tables=[], findings=[], headline={}, figures={})
        report.csv_tables, report.print_tables = [], []
        of_groups = {f"Group {name}: ": result for name, result in self.of_groups.items()}
        for prefix, result in (self.results | of_groups).items():
            report.tables.append(_with_prefix(prefix, result.summary()))
            if len(result.results) > 1:
                report.tables.append(_with_prefix(prefix, result.differences()))
            report.print_tables.append(_with_prefix(prefix, result.paper_table()))
            report.csv_tables.append(_with_prefix(prefix, result.tables()[0]))
            if is_page and prefix in self.results:
                report.figures[f"{prefix}Systems and their intervals"] = ComparisonDisplay(result)
                _add_verdicts(report, result, prefix)
        return report


def _with_prefix(prefix: str, table: Table) -> Table:
    return replace(table, title=prefix + table.title)


def _add_verdicts(report: Contents, result: Comparison, prefix: str) -> None:
    """The page's first screen: each system on the last of the measures."""
    measure, (baseline, *others) = result.measures[-1], result.results
    for system, cells in result.results.items():
        cell = cells[measure]
        report.headline[f"{prefix}{measure} of {system}"] = cell["score"], cell["low"], cell["high"]
    for system in others:
        cell = result.results[system][measure]
        is_chance = cell["p_holm"] > SIGNIFICANT
        verdict = "which chance could explain" if is_chance else "more than chance explains"
        report.findings.append(
            f"{prefix}{system} differs from {baseline} by {cell['difference']:+.3f} in {measure}, "
            f"{verdict} (corrected p = {cell['p_holm']:.2g}). The interval of the difference is "
            f"{cell['difference_low']:+.3f} to {cell['difference_high']:+.3f}."
        )
