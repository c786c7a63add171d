"""evaluate's report under --suite cafa: a row for each namespace."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Resampling, intervals
from sklearn_hier.evaluation import Evaluator, signature
from sklearn_hier.evaluator._namespaces import Namespaces
from sklearn_hier.metrics.cafa import PLAIN_CURVE
from sklearn_hier.report import Report


def run(args: Namespace) -> Report:
    files, curves, ends = Namespaces(args), {}, []
    data: dict[str, Any] = {"namespaces": {}, **files.readings.data()}
    for name, evaluator, prepared, n_missing in files:
        scores = evaluator.scores(prepared).items()
        data["namespaces"][name] = {key: int(x) if key[:2] == "n_" else x for key, x in scores}
        data["namespaces"][name]["n_missing"] = n_missing
        if args.ci:
            tallies = evaluator.comparable(prepared.systems[0])
            resampling = Resampling(prepared.n_given, args.resamples, args.seed)
            bounds = dict(zip(tallies, intervals(list(tallies.values()), resampling)))
            data.setdefault("intervals", {})[name] = bounds
            ends += [[name, measure, *pair] for measure, pair in bounds.items()]
        if args.format == "html":
            drawn = Evaluator([PLAIN_CURVE], {}, evaluator.shared)
            curves[name] = drawn.tallies(prepared.systems[0])[PLAIN_CURVE.name].value()
    counts = {"n_targets": "targets", "n_missing": "without a prediction"}
    counts |= {"n_nothing_left": "with all terms known"} if args.known else {}
    tables = [
        _optima(data["namespaces"], suffix) for suffix in ["", "_weighted"][: 1 + bool(args.ia)]
    ]
    rows = [[name, *map(cells.get, counts)] for name, cells in data["namespaces"].items()]
    tables.append(Table("Proteins", ["namespace", *counts.values()], rows))
    if args.ci:
        tables.append(Table("95% intervals", ["namespace", "measure", "low", "high"], ends))
        files.settings |= {"resamples": args.resamples, "seed": args.seed}
    report = Report("CAFA", signature(files.settings), data, files.facts, tables)
    if curves:
        from sklearn_hier.plot import HierarchicalPrecisionRecallDisplay

        report.figures["Precision and recall"] = HierarchicalPrecisionRecallDisplay(curves)
    return report


def _optima(namespaces: dict[str, dict[str, float]], suffix: str) -> Table:
    keys = [x + suffix + part for x in ("fmax", "smin") for part in ("", "_threshold", "_coverage")]
    rows = [[name, *map(scores.get, keys)] for name, scores in namespaces.items()]
    title = "Weighted by information accretion" if suffix else "Scores"
    return Table(
        title,
        [
            "namespace",
            *(
                key if key.endswith(("max", "min", "weighted")) else key.replace(suffix, "")
                for key in keys
            ),
        ],
        rows,
    )
