"""Which columns are the levels of a path? Those with like headings, or that nest in each other."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

import polars as pl

from sklearn_hier.io.tables._columns import Column, called
from sklearn_hier.io.tables._headings import stem
from sklearn_hier.io.tables._roles import Choice, Evidence, Roles, proved
from sklearn_hier.io.tables._table import is_list


def choose_levels(columns: Sequence[Column], evidence: Evidence) -> Choice:
    """The steps, where the user has said that each row is a path."""
    other_side = "pred" if evidence.source.is_truth else "true"
    columns = [x for x in columns if not x.is_probability and not x.is_headed("score")]
    columns = [x for x in columns if not x.is_headed(other_side)] or columns
    if steps := with_like_headings(columns):
        strays = [x for x in columns if x not in steps and _could_extend(x, steps)]
    else:
        steps, strays = list(columns[:1]), []
        for column in columns[1:]:
            if _is_next_level(steps[-1], column):
                steps.append(column)
            else:
                strays.append(column)
    if not strays:
        return proved("levels", steps)
    ways = [Roles("levels", part) for part in (steps, columns, columns[1:])]
    return Choice(ways, f"is {called(strays)} a level of the paths?")


def with_like_headings(columns: Sequence[Column]) -> list[Column]:
    """Such as Tier 1 and Tier 2."""
    stems = [stem(column.heading) for column in columns]
    return [column for column, own in zip(columns, stems) if own and stems.count(own) > 1]


def lies_under(lower: Column, upper: Column) -> bool:
    """Whether nearly each value stands beside one value of the other column. "Other" may recur."""
    steps = pl.DataFrame({"upper": upper.text, "lower": lower.text}).filter(lower.filled).unique()
    return len(steps) <= 1.5 * steps["lower"].n_unique()


def _is_next_level(upper: Column, lower: Column) -> bool:
    is_own_text = lower.is_unique and lower.n_distinct > 2 * upper.n_distinct  # as a title is
    has_gap = (lower.filled & ~upper.filled).any()
    is_a_measurement = lower.is_numeric and not upper.is_numeric
    return lies_under(lower, upper) and not (is_own_text or has_gap or is_a_measurement)


def _could_extend(column: Column, steps: Sequence[Column]) -> bool:
    """Whether a column under another heading could be a level above the first or below the last."""
    if column.n_distinct == 1 or column.is_numeric:
        return False
    if column.place < steps[0].place:
        return _is_next_level(column, steps[0])
    return _is_next_level(steps[-1], column)


def look_like_levels(columns: Sequence[Column], evidence: Evidence) -> bool:
    """Whether columns that would be read as a set of labels are rather the steps of a path."""
    if len(columns) < 2 or evidence.source.ranked or any(is_list(x.cells) for x in columns):
        return False
    top, below = columns[:2]
    if below.shares_values(top) or top.is_headed("label") or below.is_probability:
        return False
    if with_like_headings([top, below]):
        is_level = re.search(r"(?i)level|lvl|[\W_]l\W?\d", top.heading)
        return bool(is_level) or not top.is_headed("true", "pred")
    is_coarser = 1 < top.n_distinct < below.n_distinct and not below.is_numeric
    return is_coarser and all(lies_under(x, upper) for upper, x in itertools.pairwise(columns))
