"""The other names that a job accepts for the classes, and how many labels each kind resolves."""

from __future__ import annotations

from collections.abc import Container, Sequence

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.files._options import Options
from sklearn_hier.files._sources import side_source
from sklearn_hier.files._spelling import spelt
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._side_tables import SPELLINGS, read_pairs, read_titles


class OtherNames:
    """A hierarchy as it was given, and then after each of the options that add to its names."""

    def __init__(self, options: Options, given: Hierarchy) -> None:
        self.given, self.hierarchy = given, given
        self.after: dict[str, Hierarchy] = {}  # by option
        if options.spellings:
            self._add("spellings", given.with_spellings(read_spellings(options, given)))
        if options.match_titles:
            self._add("match_titles", _matching_titles(options, self.hierarchy))
        if options.ignore_case:
            self._add("ignore_case", self.hierarchy.with_spellings(ignore_case=True))

    def _add(self, name: str, hierarchy: Hierarchy) -> None:
        self.hierarchy = self.after[name] = hierarchy

    def resolved(self, sides: Sequence[LabelRows]) -> dict[str, int]:
        """For each option, how many of these labels became known through it."""
        counts = dict.fromkeys(self.after, 0)
        for rows in sides:
            times = np.bincount(rows.codes, minlength=len(rows.names))
            was_known = self.given.nodes(rows.names) >= 0
            for name, hierarchy in self.after.items():
                is_known = hierarchy.nodes(rows.names) >= 0
                counts[name] += int(times[is_known & ~was_known].sum())
                was_known = is_known
        return counts


def read_spellings(options: Options, classes: Container[str]) -> dict[str, str]:
    """From each spelling in the file to its class."""
    source = side_source(options, str(options.spellings))
    spellings: dict[str, str] = {}
    for label, spelling, line in read_pairs(source, SPELLINGS, classes):
        if label not in classes:
            raise source.error(line, f"{label!r} is not in the hierarchy, so it has no spelling.")
        if spelling is not None and spellings.setdefault(spelling, label) != label:
            reason = f"{spelling!r} cannot stand for both {spellings[spelling]!r} and {label!r}."
            raise source.error(line, f"{reason} Keep one row.")
    return spellings


def _matching_titles(options: Options, hierarchy: Hierarchy) -> Hierarchy:
    if options.titles:
        titles = read_titles(side_source(options, options.titles), hierarchy)
        hierarchy = hierarchy.with_titles(titles)
    try:
        return hierarchy.with_spellings(titles=True)
    except HierarchyError:
        reason = "{match_titles} finds no titles in the hierarchy. Give them with {titles}."
        raise ValueError(spelt(reason)) from None
