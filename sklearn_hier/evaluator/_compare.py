"""The compare subcommand."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Resampling, compare_tallies
from sklearn_hier.comparison._compare import compared_by_default
from sklearn_hier.evaluation import Evaluator, Prepared, misleading_defaults, signature
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.evaluator._documents import load_documents
from sklearn_hier.evaluator._measures import check_metrics, cycle_facts, main_evaluator
from sklearn_hier.evaluator._movers import add_movers, add_verdicts
from sklearn_hier.evaluator._namespaces import Namespaces
from sklearn_hier.evaluator._queries import load_queries
from sklearn_hier.evaluator._sources import distinct_names
from sklearn_hier.plot import ComparisonDisplay
from sklearn_hier.report import Report


def run(args: Namespace) -> Report:
    if not args.retrieval:
        check_metrics(args)
    systems = distinct_names(args.systems)
    report = Report("Comparison", "", {"baseline": systems[0]}, {}, [])

    def add(tallies: Sequence[Mapping[str, Tally]], count: int, target: str = "") -> dict[str, Any]:
        resampling = Resampling(count, args.resamples, args.seed)
        result = compare_tallies(dict(zip(systems, tallies)), resampling)
        table = result.tables()[0] if args.format == "csv" else result.summary()
        prefix = f"{target}: " if target else ""
        report.tables.append(Table(prefix + table.title, table.columns, table.rows))
        report.figures[f"{prefix}Systems and their intervals"] = ComparisonDisplay(result)
        if args.format == "html":
            add_verdicts(report, result, prefix)
        return {"systems": result.to_dict()}

    def add_prepared(evaluator: Evaluator, prepared: Prepared, target: str = "") -> dict[str, Any]:
        left_out = set() if args.metrics else misleading_defaults(evaluator, prepared)
        tallies = [
            {name: tally for name, tally in evaluator.comparable(x).items() if name not in left_out}
            for x in prepared.systems
        ]
        return add(tallies, prepared.n_given, target)

    settings: dict[str, Any]
    if args.retrieval:
        queries, names = load_queries(args), args.metrics or ["f1", "map", "gmap"]
        settings, report.facts = queries.settings, queries.facts()
        report.data |= {**queries.data(), "targets": {}}
        for name, (title, ids, _, counts) in queries.targets.items():
            tallies = [queries.tallies(name, names, place) for place in range(len(systems))]
            if tallies[0]:
                report.data["targets"][name] = counts | add(tallies, len(ids), title)
    elif args.suite == "cafa":
        files = Namespaces(args)
        parts = {x.namespace: add_prepared(x.evaluator, x.prepared, x.namespace) for x in files}
        report.data |= {**files.readings.data(), "namespaces": parts}
        settings, report.facts = files.settings, files.facts
    else:
        docs = load_documents(args)
        defaults = compared_by_default(docs.outputs, docs.hierarchy is not None, args.average)
        evaluator = main_evaluator(args, docs, defaults, [])
        settings, report.facts = evaluator.settings() | docs.settings, docs.facts()
        report.facts |= cycle_facts(docs) if args.suite == "bioasq" else {}
        report.data |= {"n_samples": len(docs.ids), **docs.counts, **docs.readings.data()}
        report.data |= add_prepared(evaluator, evaluator.prepare(docs.y_true, docs.outputs))
        if "y_pred" in docs.outputs and args.format in ("html", "json"):
            add_movers(report, docs, systems)
    report.signature = signature(settings | {"resamples": args.resamples, "seed": args.seed})
    return report
