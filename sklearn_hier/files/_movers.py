"""The classes that gained and lost most from one system to another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sklearn_hier._labels import as_text
from sklearn_hier._tables import Table
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier.evaluation import Prepared
from sklearn_hier.files._documents import Documents
from sklearn_hier.inspection._classes import class_matrices
from sklearn_hier.report import Contents

_SHOWN = 15
_ABSENT = {"tp": 0, "fp": 0, "fn": 0, "f1": 0.0}


def add_movers(
    report: Contents, documents: Documents, prepared: Prepared, systems: Sequence[str]
) -> None:
    """Against the first system, by the change in each class's false positives and negatives."""
    by_system = []
    for system in prepared.systems:
        labels = labels_as_given(system["y_pred"], depth=None, handle_unknown="error")
        by_system.append(class_matrices(labels, match_any=False))
    baseline = by_system[0]
    titles = documents.titled_hierarchy().titles(set().union(*by_system))
    report.data["classes"] = {}
    for name, classes in zip(systems[1:], by_system[1:]):
        changes = [
            _change(label, baseline.get(label, _ABSENT), classes.get(label, _ABSENT))
            for label in sorted(baseline.keys() | classes.keys())
        ]
        changes.sort(key=lambda change: -abs(change["errors_saved"]))
        report.data["classes"][name] = {}
        for word in ("gained", "lost"):
            movers = [change for change in changes if _verdict(change) == word]
            report.data["classes"][name][word] = movers[:_SHOWN]
            title = f"Classes that {word} most with {name}"
            if len(movers) > _SHOWN:
                title += f" (first {_SHOWN} of {len(movers):,})"
            table = Table.of_records(title, movers[:_SHOWN])
            report.page_tables.append(table.titled(titles, "class"))


def _verdict(change: dict[str, Any]) -> str | None:
    """A class that is found more often can have both more errors and a better F1: it is neither."""
    if change["errors_saved"] > 0 and change["f1_after"] >= change["f1_before"]:
        return "gained"
    if change["errors_saved"] < 0 and change["f1_after"] <= change["f1_before"]:
        return "lost"
    return None


def _change(label: Any, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    return {
        "class": as_text(label),
        "support": before["tp"] + before["fn"],
        "f1_before": before["f1"],
        "f1_after": after["f1"],
        "errors_saved": before["fp"] + before["fn"] - after["fp"] - after["fn"],
    }
