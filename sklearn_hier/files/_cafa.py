"""The evaluate job under CAFA's suite: a row for each namespace."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Resampling, intervals
from sklearn_hier.evaluation import Evaluator, signature
from sklearn_hier.files._namespaces import Namespaces, Part
from sklearn_hier.files._options import Options
from sklearn_hier.metrics.cafa import PLAIN_CURVE
from sklearn_hier.report import Contents


def load(options: Options) -> Callable[[bool], Contents]:
    files = Namespaces(options)
    scores: dict[str, dict[str, Any]] = {}
    data: dict[str, Any] = {"namespaces": scores, **files.readings.data()}
    curves, interval_rows, spans = {}, [], {"n_missing": (0.0, math.inf)}
    for part in files:
        scores[part.namespace] = _scores(part)
        tallies = part.evaluator.tallies(part.prepared.systems[0])
        spans |= {name: tally.span for name, tally in tallies.items()}
        if options.ci:
            bounds = _intervals(part, options)
            data.setdefault("intervals", {})[part.namespace] = bounds
            interval_rows += [[part.namespace, name, *ends] for name, ends in bounds.items()]
        if options.format == "html":
            curves[part.namespace] = _curve(part)
    tables = [_optima("Scores", scores, "")]
    if options.ia:
        tables.append(_optima("Weighted by information accretion", scores, "_weighted"))
    tables.append(_proteins(scores, has_known=options.known is not None))
    settings = files.settings
    if options.ci:
        columns = ["namespace", "measure", "low", "high"]
        tables.append(Table("95% intervals", columns, interval_rows))
        settings |= {"resamples": options.resamples, "seed": options.seed}
    report = Contents("CAFA", signature(settings), data, dict(files.facts), tables, scores=scores)
    report.spans = spans
    return partial(_contents, report, files, curves)


def _contents(
    report: Contents, files: Namespaces, curves: dict[str, Any], is_page: bool
) -> Contents:
    """To save memory no namespace is kept, so a page that was not asked for prepares them anew."""
    if not is_page:
        return report
    from sklearn_hier.plot import HierarchicalPrecisionRecallDisplay

    curves = curves or {part.namespace: _curve(part) for part in files}
    figure = HierarchicalPrecisionRecallDisplay(curves)
    return replace(report, figures={"Precision and recall": figure})


def _scores(part: Part) -> dict[str, Any]:
    scores = part.evaluator.scores(part.prepared)
    counts = {key: int(value) for key, value in scores.items() if key.startswith("n_")}
    return {**scores, **counts, "n_missing": part.n_missing}


def _intervals(part: Part, options: Options) -> dict[str, Any]:
    tallies = part.evaluator.comparable(part.prepared.systems[0])
    resampling = Resampling(part.prepared.n_given, options.resamples, options.seed)
    return dict(zip(tallies, intervals(list(tallies.values()), resampling)))


def _curve(part: Part) -> Any:
    evaluator = Evaluator([PLAIN_CURVE], {}, part.evaluator.shared)
    return evaluator.tallies(part.prepared.systems[0])[PLAIN_CURVE.name].value()


def _optima(title: str, namespaces: dict[str, dict[str, Any]], suffix: str) -> Table:
    headings = {}  # by key
    for measure in ("fmax", "smin"):
        headings[measure + suffix] = measure + suffix
        for detail in ("_threshold", "_coverage"):
            headings[measure + suffix + detail] = measure + detail
    headings[f"fmax_micro{suffix}"] = f"fmax_micro{suffix}"
    rows = [[name, *map(scores.get, headings)] for name, scores in namespaces.items()]
    return Table(title, ["namespace", *headings.values()], rows)


def _proteins(namespaces: dict[str, dict[str, Any]], has_known: bool) -> Table:
    headings = {"n_targets": "targets", "n_missing": "without a prediction"}
    if has_known:
        headings["n_nothing_left"] = "with all terms known"
    rows = [[name, *map(scores.get, headings)] for name, scores in namespaces.items()]
    return Table("Proteins", ["namespace", *headings.values()], rows)
