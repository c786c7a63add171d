"""Requirements on a report's scores, which decide the command's exit code."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import listed, suggestion
from sklearn_hier._tables import Table
from sklearn_hier.files._options import Options
from sklearn_hier.files._spelling import spelt
from sklearn_hier.files._values import Requirement
from sklearn_hier.io._advice import option
from sklearn_hier.report import Contents

if TYPE_CHECKING:
    from sklearn_hier.comparison import Comparison

Gate = dict[str, Any]  # as JSON has it


def _gate(requirement: str, of: tuple[str, ...], value: float, passed: bool) -> Gate:
    """`of` names the target, the namespace or the system, where a report has several."""
    return {"requirement": requirement, "of": ": ".join(of), "value": value, "passed": bool(passed)}


def no_worse_gates(result: Comparison, title: str) -> Iterator[Gate]:
    """A verdict for each measure of each system but the first. Its value is the difference."""
    (baseline, *others), worse = result.results, result.worse()
    for system in others:
        for measure, cell in result.results[system].items():
            requirement = f"no significant loss in {measure} against {baseline}"
            passed = (system, measure) not in worse and not math.isnan(cell["difference"])
            yield _gate(
                requirement, (title, system) if title else (system,), cell["difference"], passed
            )


def with_gates(report: Contents, options: Options) -> Contents:
    """The report with a verdict on each requirement, after any that its job has given."""
    gates = list(report.data.get("gates", ()))
    for requirement in options.require:
        gates += _verdicts(requirement, report, options)
    if not gates:
        return report
    rows = [[x["requirement"], x["of"], x["value"], "yes" if x["passed"] else "no"] for x in gates]
    table = Table("Requirements", ["requirement", "of", "value", "passed"], rows)
    csv_tables = report.csv_tables and [*report.csv_tables, table]
    data, tables = report.data | {"gates": gates}, [*report.tables, table]
    return replace(report, data=data, tables=tables, csv_tables=csv_tables)


def _verdicts(requirement: Requirement, report: Contents, options: Options) -> list[Gate]:
    """It holds for each target, namespace and system that has the measure, but not a baseline."""
    baseline = options.names[0] if len(set(options.names)) > 1 else None
    scores = [
        (of, measure, value)
        for of, measure, value in _flattened(report.scores | report.data.get("bioasq", {}))
        if baseline is None or of[-1] != baseline
    ]
    gates = [
        _gate(str(requirement), of, value, requirement.holds_for(value))
        for of, measure, value in scores
        if measure == requirement.measure
    ]
    if not gates:
        names = dict.fromkeys(measure for _, measure, _ in scores)
        raise ValueError(
            f"{option('require')} is on {requirement.measure}, which was not computed"
            f"{suggestion(requirement.measure, names)}. The report has {listed(names, 20)}. "
            + spelt("Choose others with {measures}.")
        )
    return gates


def _flattened(
    scores: Mapping[str, Any], of: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], str, float]]:
    for name, value in scores.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, (*of, name))
        else:
            yield of, name, value
