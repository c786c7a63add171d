"""The error analysis and the figures that evaluate adds on request."""

from __future__ import annotations

from sklearn_hier._labels import listed
from sklearn_hier._tables import Table
from sklearn_hier._targets import Paired, as_nodes
from sklearn_hier.files._documents import Documents
from sklearn_hier.files._options import Options
from sklearn_hier.inspection._analysis import analyse_errors
from sklearn_hier.inspection._confusion import confusion_of
from sklearn_hier.inspection._report import report_of
from sklearn_hier.inspection._stage_inputs import filter_then_classifier
from sklearn_hier.inspection._stages import analyse_stages
from sklearn_hier.plot import DepthScoresDisplay, HierarchicalConfusionDisplay
from sklearn_hier.report import CATALOGUE_CLASSES, Contents


def add_errors(
    report: Contents, options: Options, documents: Documents, system: Paired, is_page: bool
) -> None:
    """`system` holds the labels that were scored, which have been through any filter."""
    negative, ids, passed = options.negative_label, documents.ids.to_list(), documents.passed
    hierarchy = documents.titled_hierarchy(negative)
    system = system.on_hierarchy(hierarchy)
    unfiltered = system.with_output(documents.answers[0].labels)
    analysis = analyse_errors(as_nodes(unfiltered, options.unknown), ids, passed, negative)
    for document in options.explain:
        explanation = analysis.explain(document)
        report.data.setdefault("explanations", {})[document] = explanation.to_dict()
        for table in explanation.tables():
            title = f"{table.title} of {listed([document])}"
            report.tables.append(Table(title, table.columns, table.rows))
    if not options.errors and not is_page:
        return

    scored = as_nodes(system, options.unknown)
    tree = report_of(scored, max_depth=options.depth, worst=options.worst)
    report.data |= {"errors": analysis.to_dict(), "tree": tree.to_dict()}
    report.findings, tables = list(analysis.findings), analysis.tables(options.top)
    if passed is not None:
        pipeline = filter_then_classifier(unfiltered, passed, ids)
        followed = analyse_stages(pipeline, negative, options.unknown)
        report.data["stages"] = followed.stages
        tables.append(followed.tables()[0])
    if not is_page:
        report.tables += [*tree.tables(), *tables]
        return

    report.tree, report.catalogue = tree, analysis.catalogue(tree, CATALOGUE_CLASSES)
    if report.classes is not None:
        report.classes = report.classes.titled(hierarchy.titles(report.data["per_class"]), "class")
    depth = options.depth or 1
    confusions = HierarchicalConfusionDisplay(*confusion_of(scored, depth))
    if scored.hierarchy.graph.level.max() > 1:
        report.tables += tables
        report.figures["Scores by depth"] = DepthScoresDisplay(tree)
        report.figures[f"Confusions at depth {depth}"] = confusions
    else:  # With one level there is one decision, so blame and local classifiers say nothing.
        report.tables += tables[2:]
        report.figures["Confusions"] = confusions
