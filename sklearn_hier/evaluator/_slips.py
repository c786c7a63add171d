"""Finds labels that would be scored as wrong only because of how a file was written."""

from __future__ import annotations

import re
from collections.abc import Container

from sklearn_hier._labels import folded, listed
from sklearn_hier.io._label_files import LabelFile
from sklearn_hier.io._text import note

_OVERRIDE = "If the labels are meant as written, pass --literal-labels."


def check_slips(
    truth: LabelFile,
    true_labels: list[str],
    system: LabelFile,
    predicted: list[str],
    declared: Container[str],
) -> None:
    """Look at the labels that only one file has, unless the hierarchy declares them."""
    spellings: dict[str, list[str]] = {}
    for label in dict.fromkeys(true_labels + predicted):
        spellings.setdefault(folded(label), []).append(label)
    for file, own, others in (
        (system, predicted, set(true_labels)),
        (truth, true_labels, set(predicted)),
    ):
        for label in own:
            if label in others or label in declared:
                continue
            if twin := next((x for x in spellings[folded(label)] if x != label), None):
                where = (truth if twin in true_labels else system).path
                raise file.label_error(
                    label,
                    f"{label!r} differs from {twin!r} in {where} only in letter case, Unicode "
                    f"form, spacing or punctuation. Spell them alike. {_OVERRIDE}",
                )
            for mark in "|;,@":
                parts = [part.strip() for part in label.split(mark)]
                if len(parts) > 1 and others.issuperset(parts):
                    raise file.label_error(
                        label,
                        f"{label!r} looks like several labels in one cell. Pass --label-separator "
                        f"'{mark}'. {_OVERRIDE}",
                    )
    if not any(map(_is_score, true_labels)):
        for label in filter(_is_score, predicted):
            if label not in declared:
                reason = f"{label!r} looks like a score. Keep only ids and labels. {_OVERRIDE}"
                raise system.label_error(label, reason)
    if true_labels and predicted and set(true_labels).isdisjoint(predicted):
        shown = f"{listed(predicted, 3)} against {listed(true_labels, 3)}"
        note(system.path, None, f"no label is also in the truth: {shown}.")


def _is_score(label: str) -> bool:
    return bool(re.fullmatch(r"0?[.,][0-9]+([eE]-[0-9]+)?", label))
