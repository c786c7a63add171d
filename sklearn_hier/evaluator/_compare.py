"""The compare subcommand."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn_hier._labels import check_choice
from sklearn_hier._tables import Table
from sklearn_hier.comparison import Comparison, compare_tallies
from sklearn_hier.evaluator._documents import load_documents
from sklearn_hier.evaluator._measures import check_metrics, measure_params
from sklearn_hier.evaluator._rankings import score_rankings
from sklearn_hier.evaluator._retrieval import query_facts
from sklearn_hier.metrics._reduce import Tally
from sklearn_hier.metrics.retrieval import retrieval_tallies
from sklearn_hier.plot import ComparisonDisplay
from sklearn_hier.report import Report, signature
from sklearn_hier.scorers import tallies


def run(args: Namespace) -> Report:
    systems = [
        f"{path} ({number})" if path in args.systems[: number - 1] else path
        for number, path in enumerate(args.systems, 1)
    ]
    report = Report("Comparison", "", {"baseline": systems[0]}, {}, [])

    def add(measured: list[dict[str, Tally]], target: str = "") -> Comparison:
        result = compare_tallies(
            dict(zip(systems, measured)), args.resamples, random_state=args.seed
        )
        table = result.tables()[0] if args.format == "csv" else result.summary()
        prefix = f"{target}: " if target else ""
        report.tables.append(Table(prefix + table.title, table.columns, table.rows))
        report.figures[f"{prefix}Systems and their intervals"] = ComparisonDisplay(result)
        return result

    settings: dict[str, Any]
    if args.retrieval:
        rankings = score_rankings(args)
        settings, names = rankings.settings, args.metrics or ["f1", "map", "gmap"]
        report.data["targets"] = {}
        for target, (title, _, scores, counts) in rankings.targets.items():
            available = [retrieval_tallies(own, settings["gmap"]) for own in scores]
            usable = [x for x in available[0] if settings["k"] != "all" or x != "precision_at_k"]
            for name in names:
                check_choice("--metrics", name, usable)
            result = add([{name: own[name] for name in names} for own in available], title)
            report.data["targets"][target] = {**counts, "systems": result.to_dict()}
            report.facts |= query_facts(title, counts, args.missing)
    else:
        check_metrics(args)
        docs = load_documents(args)
        params, settings = measure_params(args, docs)
        report.facts = docs.facts()
        names = args.metrics or [
            "flat_f1",
            *(["hierarchical_f1", "lca_f1"] if docs.hierarchy else []),
        ]
        result = add([tallies(names, docs.y_true, y_pred, **params) for y_pred in docs.y_preds])
        report.data |= {"n_samples": len(docs.ids), **docs.counts, "systems": result.to_dict()}
    report.signature = signature(settings | {"resamples": args.resamples, "seed": args.seed})
    return report
