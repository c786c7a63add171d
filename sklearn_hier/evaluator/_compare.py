"""The compare subcommand."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Comparison, Resampling, compare_tallies
from sklearn_hier.comparison._compare import compared_by_default
from sklearn_hier.evaluation import Evaluator, Prepared, signature
from sklearn_hier.evaluator._documents import load_documents
from sklearn_hier.evaluator._measures import check_metrics, chosen_measures, evaluator_of
from sklearn_hier.evaluator._queries import load_queries
from sklearn_hier.plot import ComparisonDisplay
from sklearn_hier.report import Report


def run(args: Namespace) -> Report:
    systems = [
        f"{path} ({number})" if path in args.systems[: number - 1] else path
        for number, path in enumerate(args.systems, 1)
    ]
    report = Report("Comparison", "", {"baseline": systems[0]}, {}, [])

    def add(evaluator: Evaluator, prepared: Prepared, target: str = "") -> Comparison:
        measured = dict(zip(systems, map(evaluator.tallies, prepared.systems)))
        result = compare_tallies(measured, Resampling(prepared.n_given, args.resamples, args.seed))
        table = result.tables()[0] if args.format == "csv" else result.summary()
        prefix = f"{target}: " if target else ""
        report.tables.append(Table(prefix + table.title, table.columns, table.rows))
        report.figures[f"{prefix}Systems and their intervals"] = ComparisonDisplay(result)
        return result

    settings: dict[str, Any]
    if args.retrieval:
        queries = load_queries(args)
        evaluator = queries.evaluator(args.metrics or ["f1", "map", "gmap"])
        settings, report.facts = queries.settings, queries.facts()
        report.data |= {"layouts": queries.layouts, "targets": {}}
        for name, (title, _, prepared, counts) in queries.targets.items():
            result = add(evaluator, prepared, title)
            report.data["targets"][name] = {**counts, "systems": result.to_dict()}
    else:
        check_metrics(args)
        docs = load_documents(args)
        defaults = compared_by_default(docs.outputs, docs.hierarchy is not None, args.average)
        evaluator = evaluator_of(chosen_measures(args, docs, defaults), args, docs.hierarchy)
        settings, report.facts = evaluator.settings() | docs.settings, docs.facts()
        result = add(evaluator, evaluator.prepare(docs.y_true, docs.outputs))
        report.data |= {"n_samples": len(docs.ids), **docs.counts, "layouts": docs.layouts}
        report.data["systems"] = result.to_dict()
    report.signature = signature(settings | {"resamples": args.resamples, "seed": args.seed})
    return report
