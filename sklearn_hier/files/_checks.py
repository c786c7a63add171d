"""Refuses files that can each be read, but whose labels would be scored wrongly."""

from __future__ import annotations

from collections.abc import Container, Sequence

import numpy as np

from sklearn_hier._labels import folded, listed
from sklearn_hier._targets import unknown_labels
from sklearn_hier.files._options import Options
from sklearn_hier.files._spelling import spelt
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._icd import categories
from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io._agreement import Side, check_agreement
from sklearn_hier.io._records import Records


class IcdCodes:
    """Every ICD code is a known label, whether or not the truth has it."""

    def __contains__(self, label: object) -> bool:
        return bool(categories(str(label), None))


def check_written_alike(options: Options, sides: Sequence[Side], declared: Container[str]) -> None:
    """`sides` are the truth, and then each system."""
    if options.literal_labels:
        return
    known = IcdCodes() if options.icd or options.hierarchy == "icd9" else declared
    penalizes = options.unknown == "penalize" and bool(declared)
    for system in sides[1:]:
        check_agreement(sides[0], system, declared, known, options.negative_label, penalizes)


def check_has_labels(truth: Records, match: str | None) -> None:
    """Where no document has several true labels, one without any is most likely a slip."""
    if truth.ids is None or truth.classes or truth.graded:
        return
    sizes = np.diff(truth.rows.indptr)
    empty = np.flatnonzero((sizes == 0) & ~truth.absent)
    if not len(empty) or sizes.max() > 1:
        return
    if not sizes.any():
        offer = Offer([Option("lines", True)], "the files have no ids, only labels")
    elif match == "set" or truth.may_be_empty:
        return
    else:
        offer = Offer([Option("missing_marks", "empty", truth.source.path)], "it has no class")
    raise truth.source.error(
        truth.lines[empty[0]],
        f"{truth.keys[int(empty[0])]!r} has no label. Check its separator, or remove the row if it "
        "is a title. Write ? for an unlabelled document.",
        [offer],
    )


def check_in_hierarchy(side: Side, hierarchy: Hierarchy) -> None:
    unknown = unknown_labels(hierarchy, list(side.labels))
    if not unknown:
        return
    first, *others = unknown
    cause = f"{first!r} is not in the hierarchy{hierarchy.hint(first)}"
    if others:
        cause += f"; nor are {listed(others)}"
    raise side.records.label_error(first, f"{cause}. {spelt(_mend(side, unknown, hierarchy))}")


def _mend(side: Side, unknown: Sequence[str], hierarchy: Hierarchy) -> str:
    """A policy for unknown labels would hide a fault in the reading, so it is named last of all."""
    spellings = "If it is a title or another spelling, see {match_titles}, {ignore_case} and "
    spellings += "{spellings}."
    rows = side.records.rows
    is_unknown = np.isin(np.array(rows.names, dtype=object), unknown)
    if len(rows.codes) > 1 and is_unknown[rows.codes].mean() > 0.5:
        return (
            "Most of this file's labels are unknown. Check that the right column is read, and that "
            f"it belongs to this hierarchy. {spellings} For lists, see {{label_separator}}."
        )
    if {folded(str(label)) for label in hierarchy}.issuperset(map(folded, unknown)):
        return f"Correct the label. {spellings}"
    if side.records.source.is_truth:
        return "Correct the label, or pass {unknown:isolate} (a top-level class), prefix or ignore."
    return (
        "If the model made it up, pass {unknown:penalize}, which counts it as wrong. "
        f"{spellings} If the hierarchy lacks it, pass {{unknown:isolate}} (a top-level class), "
        "prefix or ignore."
    )
