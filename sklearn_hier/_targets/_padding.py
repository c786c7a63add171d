"""Takes out what only fills a row: -100 among integers, and the marks of a missing value."""

from __future__ import annotations

import itertools
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from sklearn_hier._labels import PADDING_ID, Label, listed
from sklearn_hier._targets._forms import Target
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._marks import Path, could_be_a_name, marks_among, without_padding


class Padding:
    """A mark is padding unless the hierarchy, or another argument that lists classes, has it."""

    def __init__(self, hierarchy: Any, *lists: Container[Label] | None) -> None:
        self.hierarchy = hierarchy if isinstance(hierarchy, Hierarchy) else ()
        self.declared = [classes for classes in (self.hierarchy, *lists) if classes]

    def _is_class(self, label: Label) -> bool:
        return any(label in classes for classes in self.declared)

    def out_of_target(self, target: Target, what: str) -> Target:
        """The target, with None for the names that are padding."""
        names = target.names
        if target.form in ("paths", "multipaths"):
            return target.with_names(self.out_of_paths(names, what))
        found = self._marks_in_table(names, what) if target.width > 1 else set()
        if PADDING_ID in names and not self._is_class(PADDING_ID):
            found.add(PADDING_ID)
        if not found:
            return target
        is_padding = np.array([name in found for name in names])
        if target.form == "labels":  # a sample whose one label is padding is unlabelled
            missing = is_padding[target.rows.codes]
            if target.missing is not None:
                missing |= target.missing
            target = target._replace(missing=missing)
        return target.with_names([None if name in found else name for name in names])

    def _marks_in_table(self, names: Sequence[Label], what: str) -> set[Label]:
        marks = marks_among(name for name in names if isinstance(name, str))
        doubtful = sorted(filter(could_be_a_name, marks))
        if doubtful and not self.declared:
            raise ValueError(
                f"The table {what} holds {listed(doubtful)}, which could be padding or a class. "
                "Pad with None; or, if it is a class, pass classes= or a list of sets."
            )
        return {mark for mark in marks if not self._is_class(mark)}

    def out_of_paths(self, paths: list[Any], what: str) -> list[Any]:
        """The paths without the marks that end them; None for one that has nothing else."""
        marks = marks_among(itertools.chain.from_iterable(filter(None, paths)))
        if not marks:
            return paths
        return [self._out_of_path(path, marks, what) if path else path for path in paths]

    def _out_of_path(self, given: Path, marks: set[str], what: str) -> Path | None:
        if len(given) == 1 and could_be_a_name(given[0]) and not self.hierarchy:
            raise ValueError(
                f"{what} has the path {list(given)!r}, which could be padding or a class. Write "
                "None for a missing one; if it is a class, pass "
                "hierarchy=Hierarchy.from_paths(all_paths)."
            )
        path = without_padding(given, marks, self.hierarchy)
        for end, step in enumerate(path, 1):
            if step in marks and path[:end] not in self.hierarchy:
                raise ValueError(
                    f"The path {list(given)!r:.120} of {what} has a gap, {step!r}. Padding may "
                    "only end a path: fill the missing level or close the gap. If it is a class, "
                    "pass hierarchy=Hierarchy.from_paths(all_paths)."
                )
        return path or None

    def out_of_scores(self, table: ScoreTable) -> ScoreTable:
        """Scores that were listed by label, without those of padding."""
        if not table.listed or PADDING_ID not in table.names or self._is_class(PADDING_ID):
            return table
        return table.columns(np.flatnonzero([name != PADDING_ID for name in table.names]))
