"""The reports on several outputs: systems side by side, and the stages of one pipeline."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import as_text
from sklearn_hier._tables import Table
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier.comparison import Comparison, Draws, compare_tallies
from sklearn_hier.comparison._breakdown import group_name
from sklearn_hier.comparison._compare import least_p_value
from sklearn_hier.comparison._group_scores import measured
from sklearn_hier.comparison._result import SIGNIFICANT
from sklearn_hier.evaluation import Prepared
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.inspection._classes import class_matrices
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.report._contents import Contents, Origin, Section, View
from sklearn_hier.report._gates import no_worse_gates

if TYPE_CHECKING:
    from sklearn_hier.inspection import StageAnalysis
    from sklearn_hier.report._documents import Documents

_MOVERS_SHOWN = 15
_ABSENT = {"tp": 0, "fp": 0, "fn": 0, "f1": 0.0}


class OfSystems:
    """Compares the systems once, in every section and group, and lays that out for each view.

    `names` has each run's system, and the first is the baseline.
    """

    def __init__(self, names: Sequence[str], draws: Draws, fail_if_worse: bool) -> None:
        self.names, self.draws, self.fail_if_worse = names, draws, fail_if_worse
        data = {"baseline": names[0]}
        self.report = Contents("Comparison", data=data, confidence=draws.confidence)
        self.results: dict[str, Comparison] = {}  # by the prefix of their titles
        self.of_groups: dict[str, Comparison] = {}
        self.by_level: list[Table] = []
        self.least_p = 1.0  # that any predictions could have reached, in any of the comparisons
        if fail_if_worse:
            _check_could_be_worse(len(set(names)) - 1, draws)

    def add_sections(self, sections: Iterable[Section], n_sections: int, key: str) -> None:
        """In JSON, each section goes under `key`; or, for documents, at the top."""
        report = self.report
        for section in sections:
            tallies = [section.tallies(x, only_scores=True) for x in range(len(self.names))]
            if not tallies[0]:  # None of the measures applies to this kind of item.
                continue
            losses = section.evaluator.losses
            result = self._compared(tallies, section.prepared, losses, n_sections, section.title)
            self.results[f"{section.title}: " if section.title else ""] = result
            scores = {
                system: {measure: cell["score"] for measure, cell in cells.items()}
                for system, cells in result.results.items()
            }
            if key:
                entry = {**section.counts, "systems": result.to_dict()}
                report.data.setdefault(key, {})[section.name] = entry
                report.scores[section.name] = scores
            else:
                report.data["systems"], report.scores = result.to_dict(), scores

    def add_documents(self, documents: Documents) -> None:
        documents.describe(self.report, self.names)
        self.add_sections([documents.section], 1, "")
        result = self.results[""]
        has_one_run_each = len(result.results) == len(self.names)
        if "y_pred" in documents.section.prepared.systems[0] and has_one_run_each:
            _add_movers(self.report, documents, self.names)
            if documents.hierarchy is not None and not documents.section.evaluator.suite:
                self._add_levels(documents)
        if documents.groups is not None:
            self._add_groups(documents, result.measures)

    def _add_levels(self, documents: Documents) -> None:
        by_system = self.report.data["levels"] = {
            name: documents.by_level(documents.as_counted(outputs["y_pred"])).to_dict()
            for name, outputs in zip(self.names, documents.section.prepared.systems)
        }
        records = [
            {"level": str(level), "system": name, **{part: rows[level][part] for part in PARTS}}
            for level in dict.fromkeys(level for rows in by_system.values() for level in rows)
            for name, rows in by_system.items()
            if level in rows
        ]
        self.by_level = [Table.of_records("Scores by level", records)]

    def _add_groups(self, documents: Documents, measures: Sequence[str]) -> None:
        """Each group is compared on the measures that it defines for all the systems."""
        section, entries = documents.section, self.report.data.setdefault("groups", {})
        assert documents.groups is not None
        # The whole has had its own chance of a false alarm, so the groups share half as much.
        n_shares = 2 * len(documents.groups.names)
        for group in documents.groups.parts(section.evaluator, section.prepared):
            name = group_name(group.name)
            entries[name] = {"systems": {}, "support": group.support}
            tallies = [measured(group, measures, place)[1] for place in range(len(self.names))]
            if shared := [x for x in measures if all(x in own for own in tallies)]:
                tallies = [{measure: own[measure] for measure in shared} for own in tallies]
                losses = group.evaluator.losses
                result = self._compared(tallies, group.prepared, losses, n_shares, f"group {name}")
                self.of_groups[f"Group {name}: "] = result
                entries[name]["systems"] = result.to_dict()

    def _compared(
        self,
        tallies: Sequence[Mapping[str, Tally]],
        prepared: Prepared,
        losses: Collection[str],
        n_shares: int,
        title: str,
    ) -> Comparison:
        self.report.spans |= {name: tally.span for name, tally in tallies[0].items()}
        runs, draws = list(zip(self.names, tallies)), self.draws
        result = compare_tallies(runs, draws.over(prepared), draws.confidence, losses, n_shares)
        n_tests = n_shares * len(result.measures) * (len(result.results) - 1)
        self.least_p = min(self.least_p, n_tests * least_p_value(len(prepared.positions)))
        if self.fail_if_worse:
            self.report.data.setdefault("gates", []).extend(no_worse_gates(result, title))
        return result

    def finish(self, origin: Origin, settings: Mapping[str, Any]) -> None:
        if self.fail_if_worse and self.least_p > SIGNIFICANT:
            raise ValueError(
                "With so few documents no difference can be significant, so a gate against a worse "
                "system could never fail. Compare more documents or fewer measures, or require a "
                "score."
            )
        self.report.sign(origin, settings, self.draws)

    def __call__(self, view: View) -> Contents:
        report = replace(self.report, tables=[], findings=[], headline={}, figures={})
        report.csv_tables, report.print_tables = [], []
        for prefix, result in (self.results | self.of_groups).items():
            tables = [result.summary()]
            if len(result.results) > 1 and (view != "summary" or prefix in self.results):
                tables.append(result.differences())
            report.tables += [_with_prefix(prefix, table) for table in tables]
            report.print_tables.append(_with_prefix(prefix, result.paper_table()))
            report.csv_tables.append(_with_prefix(prefix, result.tables()[0]))
            if view != "plain" and prefix in self.results:
                _add_verdicts(report, result, prefix)
            if view == "page" and prefix in self.results:
                from sklearn_hier.plot import ComparisonDisplay

                report.figures[f"{prefix}Systems and their intervals"] = ComparisonDisplay(result)
        report.tables += self.by_level
        report.csv_tables += self.by_level
        return report


def _check_could_be_worse(n_others: int, draws: Draws) -> None:
    if not n_others:
        raise ValueError("A gate against a worse system needs a baseline, and then another system.")
    if draws.n_resamples + 1 < n_others / SIGNIFICANT:
        raise ValueError(
            "With so few resamples no difference can be significant, so a gate against a worse "
            "system could never fail."
        )


def _with_prefix(prefix: str, table: Table) -> Table:
    return replace(table, title=prefix + table.title)


def _add_verdicts(report: Contents, result: Comparison, prefix: str) -> None:
    """The first screen: each system on the last of the measures, and which is better in words."""
    measure, (baseline, *others) = result.measures[-1], result.results
    for system, cells in result.results.items():
        cell = cells[measure]
        report.headline[f"{prefix}{measure} of {system}"] = cell["score"], cell["low"], cell["high"]
    for system in others:
        cell = result.results[system][measure]
        is_better = (cell["difference"] > 0) != (measure in result.losses)
        verdict = f"{system} is {'better' if is_better else 'worse'} than {baseline}"
        is_chance = not cell["p_holm"] <= SIGNIFICANT
        if is_chance:
            verdict = f"Neither {system} nor {baseline} is shown to be better"
        report.findings.append(
            f"{prefix}{verdict}. They differ by {cell['difference']:+.3f} in {measure}, "
            f"{'which chance could explain' if is_chance else 'more than chance explains'} "
            f"(corrected p = {cell['p_holm']:.2g}). The interval of the difference is "
            f"{cell['difference_low']:+.3f} to {cell['difference_high']:+.3f}."
        )


def _add_movers(report: Contents, documents: Documents, systems: Sequence[str]) -> None:
    """The classes that gained and lost most against the first system, by their number of errors."""
    by_system, prepared = [], documents.section.prepared
    for outputs in prepared.systems:
        system = documents.as_counted(outputs["y_pred"])
        labels = labels_as_given(system, depth=None, handle_unknown="error")
        by_system.append(class_matrices(labels, False, prepared.weights))
    baseline = by_system[0]
    titles = {as_text(x): text for x, text in documents.titles_of(set().union(*by_system)).items()}
    report.data["classes"] = {}
    for name, classes in zip(systems[1:], by_system[1:]):
        changes = [
            _change(label, baseline.get(label, _ABSENT), classes.get(label, _ABSENT))
            for label in sorted(baseline.keys() | classes.keys(), key=as_text)
        ]
        changes.sort(key=lambda change: -abs(change["errors_saved"]))
        report.data["classes"][name] = {}
        for word in ("gained", "lost"):
            movers = [change for change in changes if _verdict(change) == word]
            report.data["classes"][name][word] = movers[:_MOVERS_SHOWN]
            title = f"Classes that {word} most with {name}"
            if len(movers) > _MOVERS_SHOWN:
                title += f" (first {_MOVERS_SHOWN} of {len(movers):,})"
            table = Table.of_records(title, movers[:_MOVERS_SHOWN])
            report.page_tables.append(table.titled(titles, "class"))


def _verdict(change: dict[str, Any]) -> str | None:
    """A class that is found more often can have both more errors and a better F1: it is neither."""
    if change["errors_saved"] > 0 and change["f1_after"] >= change["f1_before"]:
        return "gained"
    if change["errors_saved"] < 0 and change["f1_after"] <= change["f1_before"]:
        return "lost"
    return None


def _change(label: Any, before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "class": as_text(label),
        "support": before["tp"] + before["fn"],
        "f1_before": before["f1"],
        "f1_after": after["f1"],
        "errors_saved": before["fp"] + before["fn"] - after["fp"] - after["fn"],
    }


def of_stages(
    analysis: StageAnalysis, n_samples: int, origin: Origin, settings: Mapping[str, Any], view: View
) -> Contents:
    tables = analysis.tables()
    report = Contents(
        "Stages",
        data={"n_samples": n_samples, **analysis.to_dict()},
        tables=tables[:2] if view == "summary" else tables,
        opening={} if "Queries" in origin.opening else {"Documents": n_samples},
        findings=analysis.findings,
        scores={stage["name"]: stage["scores"] for stage in analysis.stages},
    )
    report.sign(origin, settings, None)
    return report
