"""The scores by group that evaluate adds on request."""

from __future__ import annotations

from collections.abc import Mapping

from sklearn_hier.comparison import Breakdown, Draws
from sklearn_hier.comparison._groups import USUAL_BINS, LabelGroups, SampleGroups
from sklearn_hier.evaluation import Evaluator, Prepared, main_measures
from sklearn_hier.files._documents import Documents
from sklearn_hier.files._options import Options
from sklearn_hier.files._side_files import document_groups, label_groups, train_counts
from sklearn_hier.report import Contents

Groups = SampleGroups | LabelGroups


def groups_of(
    options: Options, documents: Documents, evaluator: Evaluator, prepared: Prepared
) -> Groups:
    if options.by is not None:
        return SampleGroups.of(document_groups(options, documents), prepared)
    if options.by_label_path is not None:
        return LabelGroups(label_groups(options, options.by_label_path, documents))
    counts = None if options.train_counts is None else train_counts(options, documents)
    bins = options.bins or USUAL_BINS
    groups = LabelGroups.of(options.by_label, evaluator, prepared, counts, bins)
    if options.by_label == "branch":
        return groups._replace(titles=documents.titled_hierarchy().titles(groups.members))
    return groups


def add_breakdown(
    report: Contents,
    options: Options,
    groups: Groups,
    evaluator: Evaluator,
    prepared: Prepared,
    is_page: bool,
) -> None:
    """Break down the report's overall scores. Its tables for reading have only the main ones."""
    overall: Mapping[str, float] = report.scores
    draws = Draws(options.resamples, options.seed) if options.ci or is_page else None
    breakdown = Breakdown.of(groups, evaluator, prepared, overall, draws, {})
    report.data["groups"] = breakdown.to_dict()
    if draws is not None:
        report.data["group_findings"] = breakdown.findings
    report.findings = [*report.findings, *breakdown.findings]
    are_named = options.measures or options.suite
    after_overall = slice(1, 1)
    report.csv_tables = list(report.tables)
    report.csv_tables[after_overall] = breakdown.tables()
    report.tables[after_overall] = [
        breakdown.table(overall if are_named else main_measures(overall))
    ]
    if is_page:
        from sklearn_hier.plot import BreakdownDisplay

        report.figures = {"Scores by group": BreakdownDisplay(breakdown), **report.figures}
