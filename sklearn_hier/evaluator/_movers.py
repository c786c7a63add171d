"""What compare says in words, and the classes that gained and lost most."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sklearn_hier._labels import as_text
from sklearn_hier._tables import Table
from sklearn_hier._targets import Reader
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier.comparison import Comparison
from sklearn_hier.evaluation import Prepared
from sklearn_hier.evaluator._documents import Documents
from sklearn_hier.inspection._classes import class_matrices
from sklearn_hier.report import Report

_SHOWN = 15
_ABSENT = {"tp": 0, "fp": 0, "fn": 0, "f1": 0.0}


def add_verdicts(report: Report, result: Comparison, prefix: str) -> None:
    """The page's first screen: each system on the last of the measures."""
    measure, (baseline, *others) = result.measures[-1], result.results
    for system, cells in result.results.items():
        cell = cells[measure]
        report.headline[f"{prefix}{measure} of {system}"] = cell["score"], cell["low"], cell["high"]
    for system in others:
        cell = result.results[system][measure]
        chance = (
            "which chance could explain" if cell["p_holm"] > 0.05 else "more than chance explains"
        )
        report.findings.append(
            f"{prefix}{system} differs from {baseline} by {cell['difference']:+.3f} in {measure}, "
            f"{chance} (corrected p = {cell['p_holm']:.2g})."
        )


def add_movers(report: Report, docs: Documents, systems: Sequence[str]) -> None:
    """Against the first system, by the change in each class's false positives and negatives."""
    batch = Reader(docs.hierarchy).batch(docs.y_true, {"y_pred": docs.outputs["y_pred"]})
    first, *others = (
        class_matrices(labels_as_given(x["y_pred"], depth=None, handle_unknown="error"), False)
        for x in Prepared.of_batch(batch, docs.hierarchy).systems
    )
    titles = docs.titled_hierarchy().titles({x for each in (first, *others) for x in each})
    report.data["classes"] = {}
    for system, matrices in zip(systems[1:], others):
        changes = [
            _change(label, first.get(label, _ABSENT), matrices.get(label, _ABSENT))
            for label in sorted(first.keys() | matrices.keys())
        ]
        movers = report.data["classes"][system] = {}
        for word, sign in (("gained", 1), ("lost", -1)):
            moved = (x for x in changes if sign * x["errors_saved"] > 0)
            movers[word] = sorted(moved, key=lambda x: -abs(x["errors_saved"]))[:_SHOWN]
            table = Table.of_records(f"Classes that {word} most with {system}", movers[word])
            report.page_tables.append(table.titled(titles, "class"))


def _change(label: Any, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {
        "class": as_text(label),
        "support": before["tp"] + before["fn"],
        "f1_before": before["f1"],
        "f1_after": after["f1"],
        "errors_saved": before["fp"] + before["fn"] - after["fp"] - after["fn"],
    }
