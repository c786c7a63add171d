"""Requirements on a report's scores, which decide the command's exit code.

Conventions:

- A gate holds for every part that the report shows: each target, namespace, system and group.
- A gate that could not have failed is bad input, since passing it would say nothing of the system.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from sklearn_hier._labels import listed, suggestion
from sklearn_hier._output import Table

if TYPE_CHECKING:
    from sklearn_hier.comparison import Comparison
    from sklearn_hier.report._contents import Contents

Gate = dict[str, Any]  # as JSON has it
_CONDITION = re.compile(r"\s*([^<>]+?)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


class Requirement(NamedTuple):
    measure: str
    relation: str
    bound: float

    def __str__(self) -> str:
        return f"{self.measure}{self.relation}{self.bound:.12g}"

    def holds_for(self, score: float) -> bool:
        """A score of NaN meets no requirement. One that differs by rounding alone is equal."""
        if math.isclose(score, self.bound, rel_tol=1e-12):
            return self.relation in (">=", "<=")
        return score > self.bound if self.relation in (">", ">=") else score < self.bound


def requirements(value: Sequence[str] | str) -> list[Requirement]:
    found = []
    for text in [value] if isinstance(value, str) else value:
        match = _CONDITION.fullmatch(text)
        if not match:
            raise ValueError(f"expected a condition in quotes, like 'lca_f1>=0.8'; got {text!r}")
        found.append(Requirement(match[1], match[2], float(match[3])))
    return found


def _gate(requirement: str, of: tuple[str, ...], value: float, passed: bool) -> Gate:
    """`of` names the target, the namespace, the group or the system, where a report has several."""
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


def with_gates(report: Contents, required: Sequence[Requirement]) -> Contents:
    """The report with a verdict on each requirement, after any that its job has given."""
    gates = list(report.data.get("gates", ()))
    for requirement in required:
        gates += _verdicts(requirement, report)
    if not gates:
        return report
    rows = [[x["requirement"], x["of"], x["value"], "yes" if x["passed"] else "no"] for x in gates]
    table = Table("Requirements", ["requirement", "of", "value", "passed"], rows)
    csv_tables = report.csv_tables and [*report.csv_tables, table]
    data, tables = report.data | {"gates": gates}, [*report.tables, table]
    return replace(report, data=data, tables=tables, csv_tables=csv_tables)


def _verdicts(requirement: Requirement, report: Contents) -> list[Gate]:
    """It holds for each part of the report that has the measure, but not for a baseline."""
    baseline = report.data.get("baseline")
    of_the_whole = report.scores | report.data.get("bioasq", {})
    if all(of[-1:] == (baseline,) for of, _, _ in _flattened(of_the_whole)):  # It is the only one.
        baseline = None
    scores = [
        (of, measure, value)
        for of, measure, value in _flattened(of_the_whole)
        if baseline is None or of[-1] != baseline
    ]
    overall_measures = dict.fromkeys(measure for _, measure, _ in scores)
    if requirement.measure not in overall_measures:
        raise ValueError(
            f"A requirement is on {requirement.measure}, which was not computed"
            f"{suggestion(requirement.measure, overall_measures)}. The report has "
            f"{listed(overall_measures, 20)}. Add it to the measures."
        )
    _check_can_fail(requirement, report.spans.get(requirement.measure, (0, 1)))
    scores += _of_groups(report, requirement.measure, baseline)
    return [
        _gate(str(requirement), of, value, requirement.holds_for(value))
        for of, measure, value in scores
        if measure == requirement.measure
    ]


def _check_can_fail(requirement: Requirement, span: tuple[float, float]) -> None:
    if not all(map(requirement.holds_for, span)):
        return
    message = (
        f"The requirement {requirement} cannot fail, since {requirement.measure} lies between "
        f"{span[0]:g} and {span[1]:g}."
    )
    if span[1] == 0 and requirement.relation.startswith("<") and requirement.bound > 0:
        floor = Requirement(requirement.measure, ">=", -requirement.bound)
        message += f" It is a negated loss; to keep the loss that low, require {floor}."
    raise ValueError(message)


def _of_groups(
    report: Contents, measure: str, baseline: str | None
) -> Iterator[tuple[tuple[str, ...], str, float]]:
    """Each group's score, or in a comparison each system's there; NaN if it is undefined."""
    for name, group in report.data.get("groups", {}).items():
        compared = {
            x: own[measure] for x, own in group.get("systems", {}).items() if measure in own
        }
        for system, cell in compared.items():
            if system != baseline:
                yield (f"group {name}", system), measure, cell["score"]
        if not compared and measure not in report.data.get("bioasq", ()):  # only of the whole
            yield (f"group {name}",), measure, group.get("scores", {}).get(measure, math.nan)


def _flattened(
    scores: Mapping[str, Any], of: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], str, float]]:
    for name, value in scores.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, (*of, name))
        else:
            yield of, name, value
