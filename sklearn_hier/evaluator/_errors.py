"""The error analysis and the figures that evaluate adds on request."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn_hier._labels import listed
from sklearn_hier._tables import Table
from sklearn_hier.evaluator._documents import Documents
from sklearn_hier.evaluator._sources import negative_label
from sklearn_hier.inspection import (
    error_analysis,
    hierarchical_classification_report,
    stage_analysis,
)
from sklearn_hier.inspection._confusion import confusion_at_depth
from sklearn_hier.plot import DepthScoresDisplay, HierarchicalConfusionDisplay, IcicleDisplay
from sklearn_hier.report import Report


def add_errors(report: Report, args: Namespace, docs: Documents) -> None:
    unfiltered, hierarchy = docs.unfiltered[0], docs.titled_hierarchy(negative_label(args))
    options: dict[str, Any] = {"hierarchy": hierarchy, "handle_unknown": args.unknown}
    analysis = error_analysis(
        docs.y_true,
        unfiltered,
        ids=docs.ids.to_list(),
        binary_filter=docs.passed,
        negative_label=negative_label(args),
        **options,
    )
    for doc in args.explain:
        explanation = analysis.explain(doc)
        report.data.setdefault("explanations", {})[doc] = explanation.to_dict()
        for table in explanation.tables():
            report.tables.append(
                Table(f"{table.title} of {listed([doc])}", table.columns, table.rows)
            )
    if not args.errors and args.format != "html":
        return

    sides = docs.y_true, docs.outputs["y_pred"][0]
    tree = hierarchical_classification_report(
        *sides, max_depth=args.depth, worst=args.worst, **options
    )
    report.data |= {"errors": analysis.to_dict(), "tree": tree.to_dict()}
    report.findings, tables = list(analysis.findings), analysis.tables(args.top)
    if docs.passed is not None:
        stages = {"binary filter": docs.passed, "classifier": unfiltered}
        names: dict[str, Any] = {"ids": docs.ids.to_list(), "negative_label": negative_label(args)}
        followed = stage_analysis(docs.y_true, stages, **names, **options)
        report.data["stages"] = followed.stages
        tables.append(followed.tables()[0])
    if args.format != "html":
        report.tables += [*tree.tables(), *tables]
        return

    from sklearn_hier.report._html import CATALOGUE_CLASSES

    report.tables += tables
    report.tree, report.catalogue = tree, analysis.catalogue(tree, CATALOGUE_CLASSES)
    if report.classes is not None:
        report.classes = report.classes.titled(hierarchy.titles(report.data["per_class"]), "class")
    depth = args.depth or 1
    report.figures = {
        "F1 across the hierarchy": IcicleDisplay(tree),
        "Scores by depth": DepthScoresDisplay(tree),
        f"Confusions at depth {depth}": HierarchicalConfusionDisplay(
            *confusion_at_depth(*sides, depth=depth, **options)
        ),
    }
