"""The tables of scores in evaluate's report, with their intervals on request."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sklearn_hier._tables import Table
from sklearn_hier.comparison import Resampling, class_intervals, intervals
from sklearn_hier.evaluation import Evaluator, main_measures
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.report import Contents


def add_scores(
    report: Contents,
    title: str,
    key: str,
    tallies: Mapping[str, Tally],
    resampling: Resampling | None,
    evaluator: Evaluator | None = None,
) -> None:
    """A table of overall scores. If their `evaluator` is given, it names each one's average."""
    scores = report.data[key] = {name: tally.value() for name, tally in tallies.items()}
    report.spans |= {name: tally.span for name, tally in tallies.items()}
    records: list[dict[str, Any]] = [{"measure": name} for name in scores]
    for record, (name, value) in zip(records, scores.items()):
        if evaluator is not None:
            record["average"] = evaluator.requests[name].params.get("average", "samples")
        record["value"] = value
    if resampling is not None:
        bounds = intervals(list(tallies.values()), resampling)
        place = "intervals" if key == "scores" else f"{key}_intervals"
        report.data[place] = dict(zip(scores, bounds))
        records = [x | {"low": low, "high": high} for x, (low, high) in zip(records, bounds)]
        title += ", with 95% intervals"
    report.tables.append(Table.of_records(title, records))


def add_headline(report: Contents, tallies: Mapping[str, Tally], resampling: Resampling) -> None:
    """The few scores that the page starts with."""
    names = main_measures(tallies)[:4]
    bounds = intervals([tallies[name] for name in names], resampling)
    report.headline = {x: (tallies[x].value(), low, high) for x, (low, high) in zip(names, bounds)}


def add_class_intervals(report: Contents, resampling: Resampling) -> None:
    per_class, rows = report.data["per_class"], []
    by_class = class_intervals(per_class, resampling.n_resamples, resampling.seed)
    for label, bounds in by_class.items():
        per_class[label]["intervals"] = bounds
        rows.append([label, *(bound for part in PARTS for bound in bounds[part])])
    columns = [f"{part}_{end}" for part in PARTS for end in ("low", "high")]
    report.tables.append(Table("95% intervals per class", ["class", *columns], rows))
