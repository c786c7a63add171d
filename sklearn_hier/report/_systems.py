"""The reports on several outputs: systems side by side, and the stages of one pipeline.

The first system is the baseline. A system is called better or worse only on a corrected test.
What is said of single classes and of stages is a count, and is worded as one.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import as_text, captioned
from sklearn_hier._output import Table
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier.comparison import Comparison, Draws, compare_tallies
from sklearn_hier.comparison._breakdown import group_name
from sklearn_hier.comparison._compare import SIGNIFICANT, least_p_value
from sklearn_hier.comparison._groups import measured
from sklearn_hier.evaluation import Prepared, main_measures
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.inspection.levels import class_matrices
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.report._contents import Contents, Origin, Section, View
from sklearn_hier.report._gates import no_worse_gates
from sklearn_hier.report._glossary import Glossary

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
        self.of_classes: list[str] = []  # findings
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
            self.of_classes = _add_movers(self.report, documents, self.names)
            if documents.hierarchy is not None and not documents.section.evaluator.suite:
                self._add_levels(documents)
        if documents.groups is not None:
            self._add_groups(documents, result.measures)

    def _add_levels(self, documents: Documents) -> None:
        # NaN marks a score that is undefined. As in every other table, it then counts as 0.
        by_system = {
            name: documents.by_level(documents.as_counted(outputs["y_pred"]), math.nan)
            for name, outputs in zip(self.names, documents.section.prepared.systems)
        }
        filled = self.report.data["levels"] = {
            name: {x: {k: 0.0 if math.isnan(v) else v for k, v in rows[x].items()} for x in rows}
            for name, rows in by_system.items()
        }
        levels = dict.fromkeys(level for rows in by_system.values() for level in rows)
        pairs = [(level, name) for level in levels for name in filled if level in filled[name]]
        rows = [[str(x), name, *map(filled[name][x].get, PARTS)] for x, name in pairs]
        undefined = {
            (number, part)
            for number, (level, name) in enumerate(pairs)
            for part in PARTS
            if math.isnan(by_system[name][level][part])
        }
        columns = ["level", "system", *PARTS]
        self.by_level = [Table("Scores by level", columns, rows, undefined=undefined)]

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
        if view != "plain":
            report.findings += self.of_classes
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
    in_words = Glossary.of(report).in_a_sentence
    for system, cells in result.results.items():
        cell = cells[measure]
        report.headline[prefix, measure, system] = cell["score"], cell["low"], cell["high"]
    for system in others:
        cells = result.results[system]
        shown = {  # the measures in which it is shown to be better or worse
            name: "better" if (cell["difference"] > 0) != (name in result.losses) else "worse"
            for name, cell in cells.items()
            if cell["p_holm"] <= SIGNIFICANT
        }
        verdict = f"Neither {system} nor {baseline} is shown to be better"
        reason, cell = "which chance could explain", cells[measure]
        if measure in shown:
            verdict = f"{system} is {shown[measure]} than {baseline}"
            reason = "more than chance explains"
        finding = (
            f"{prefix}{verdict} in {in_words(measure)}. They differ by {cell['difference']:+.3f}, "
            f"{reason} (corrected p = {cell['p_holm']:.2g}). The interval of the difference is "
            f"{cell['difference_low']:+.3f} to {cell['difference_high']:+.3f}."
        )
        # One measure must not speak for others that say otherwise.
        if others_say := [
            f"{x} in {in_words(y)}" for y, x in shown.items() if x != shown.get(measure)
        ]:
            finding += f" But {system} is {' and '.join(others_say)}."
        report.findings.append(finding)


def _add_movers(report: Contents, documents: Documents, systems: Sequence[str]) -> list[str]:
    """List the classes whose errors changed most against the first system; return the findings."""
    by_system, prepared = [], documents.section.prepared
    for outputs in prepared.systems:
        system = documents.as_counted(outputs["y_pred"])
        labels = labels_as_given(system, depth=None, handle_unknown="error")
        by_system.append(class_matrices(labels, False, prepared.weights))
    baseline, findings = by_system[0], []
    titles = {as_text(x): text for x, text in documents.titles_of(set().union(*by_system)).items()}
    report.data["classes"], report.data["class_errors"] = {}, {}
    for name, classes in zip(systems[1:], by_system[1:]):
        changes = [
            _change(label, baseline.get(label, _ABSENT), classes.get(label, _ABSENT))
            for label in sorted(baseline.keys() | classes.keys(), key=as_text)
        ]
        changes.sort(key=lambda change: -abs(change["errors_saved"]))
        report.data["classes"][name] = {
            word: [change for change in changes if _verdict(change) == word][:_MOVERS_SHOWN]
            for word in ("gained", "lost")
        }
        by_errors, largest = report.data["class_errors"].setdefault(name, {}), []
        for word, sign in (("rose", -1), ("fell", 1)):
            movers = [change for change in changes if sign * change["errors_saved"] > 0]
            by_errors[word] = movers[:_MOVERS_SHOWN]
            title = f"Classes whose errors {word} most with {name}"
            if len(movers) > _MOVERS_SHOWN:
                title += f" (first {_MOVERS_SHOWN} of {len(movers):,})"
            report.page_tables.append(_table_of_movers(title, by_errors[word], titles))
            largest += [
                f"{word} most for {captioned(x['class'], titles.get(x['class']))}, from "
                f"{x['errors_before']:,.10g} to {x['errors_after']:,.10g}"
                for x in movers[:1]
            ]
        if largest:
            findings.append(
                f"With {name}, errors {', and '.join(largest)}. Single classes are not tested."
            )
    return findings


def _table_of_movers(title: str, movers: list[dict[str, Any]], titles: Mapping[str, str]) -> Table:
    columns = ["class", "support", "errors_before", "errors_after", "f1_before", "f1_after"]
    table = Table(title, columns, [[change[key] for key in columns] for change in movers])
    return table.titled(titles, "class").with_denominators(
        f1_before=[change["support"] + change["errors_before"] for change in movers],
        f1_after=[change["support"] + change["errors_after"] for change in movers],
    )


def _verdict(change: dict[str, Any]) -> str | None:
    """A class that is found more often can have more errors and a better F1. It has neither gained
    nor lost, so the page goes by errors alone."""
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
        "errors_before": before["fp"] + before["fn"],
        "errors_after": after["fp"] + after["fn"],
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
    if view == "page":
        _add_first_screen_of_stages(report, analysis)
    report.sign(origin, settings, None)
    return report


def _add_first_screen_of_stages(report: Contents, analysis: StageAnalysis) -> None:
    """The scores of the final answer, and what its errors are charged to."""
    from sklearn_hier.plot._base import TableBars

    final = analysis.stages[-1]["scores"]
    names = [name for name in main_measures(final) if not name.startswith("filter_")]
    report.headline = {("", name, "the final answer"): (final[name],) for name in names}
    records = [{"stage": x["name"], **x["charged"], "errors": x["errors"]} for x in analysis.stages]
    table = Table.of_records("Final errors by stage", records)
    legends = {"lost": "true labels lost", "added": "wrong labels added", "kept": "candidates kept"}
    report.page_tables.append(table)
    report.figures[table.title] = TableBars(table, legends, "errors of the final answer")
