"""Which columns hold labels? Those that the hierarchy, the other files or their headings prove."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from sklearn_hier.io.tables._columns import Column
from sklearn_hier.io.tables._headings import stem
from sklearn_hier.io.tables._roles import Evidence
from sklearn_hier.io.tables._table import is_list

#: Columns that are labels together or not at all, such as label1, label2 and label3.
Family = Sequence[Column]


def list_families(columns: Sequence[Column], evidence: Evidence) -> list[Family]:
    """The columns, gathered by what their headings or their values have in common."""
    families: list[Family] = []
    for column in columns:
        related = [x for x in families if _belongs(column, x, x is families[-1], evidence)]
        families = [family for family in families if family not in related]
        families.append([member for family in related for member in family] + [column])
    return sorted(families, key=lambda family: family[0].place)


def _belongs(column: Column, family: Family, is_beside: bool, evidence: Evidence) -> bool:
    first, known = family[0], evidence.known
    if column.heading and first.heading:
        is_ellipsis = not re.search(r"\w", column.heading)
        return stem(column.heading) == stem(first.heading) or (is_beside and is_ellipsis)
    if column.heading or first.heading:
        return False
    return (
        (is_beside and _is_ragged_tail(column, first))
        or any(map(column.shares_values, family))
        or _are_of_one_scheme(column, first, evidence)
        or bool(known.witnesses(column) & known.witnesses(first))
    )


def _is_ragged_tail(column: Column, first: Column) -> bool:
    """Whether only some rows reach it, as where documents have different numbers of labels."""
    return is_list(column.cells) or column.filled.sum() < first.filled.sum()


def _are_of_one_scheme(column: Column, other: Column, evidence: Evidence) -> bool:
    """Whether both hold codes that are made alike. Only in ranked lists can those be numbers."""
    shapes = column.shapes & other.shapes
    if evidence.source.ranked:
        return any("9" in shape for shape in shapes) and column.is_real == other.is_real
    return any(re.fullmatch(r"\S*[A-Za-z]\S*9\S*", shape) for shape in shapes)


def proved_families(families: Sequence[Family], evidence: Evidence) -> list[Family]:
    """Those with the best evidence of being the labels; none, if no family has any."""
    known, is_truth = evidence.known, evidence.source.is_truth
    own_side, other_side = ("true", "pred") if is_truth else ("pred", "true")
    families = [family for family in families if not family[0].is_headed(other_side)] or families
    headed = _headed(families, own_side) or _headed(families, "label", other_side)
    sharing = [family for family in families if any(map(known.witnesses, family))]
    if is_truth:  # two files may have more in common than their labels
        sharing = [x for x in sharing if any(map(known.is_in_the_hierarchy, x))] or sharing
    if headed:  # numbers share values by chance, so they do not contest a heading
        sharing = [family for family in sharing if family in headed or not family[0].is_numeric]
    return [family for family in headed if family in sharing] or [*headed, *sharing]


def _headed(families: Sequence[Family], *roles: str) -> list[Family]:
    return [family for family in families if family[0].is_headed(*roles)]


def could_add_labels(family: Family, labels: Family, evidence: Evidence) -> bool:
    """Whether columns under another heading could hold each document's further labels."""
    column = family[0]
    if not column.heading or column.is_headed("true", "pred", "id"):
        return False
    is_known = any(value in evidence.known.labels for value in column.values)
    has_labels = is_known or any(map(column.shares_values, labels))
    return has_labels and not repeats(column, labels[0]).any()


def repeats(column: Column, other: Column) -> np.ndarray:
    """Marks the rows in which both have the same value. A row lists a label once."""
    return (column.text == other.text).to_numpy() & column.filled


def repeats_too_often(family: Family) -> bool:
    """Whether a full column is rather a copy of the labels, or numbers that meet them by chance."""
    first, *others = family
    for column in others[:3]:
        if column.heading or _is_ragged_tail(column, first):
            continue
        share = repeats(column, first).mean()
        if share > 0.5 or (share > 0 and column.is_numeric and not column.is_real):
            return True
    return False
