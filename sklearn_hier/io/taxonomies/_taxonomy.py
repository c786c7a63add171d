"""What the readers of hierarchies share.

A table or a JSON file is first read into a `Taxonomy`, whose edges remember their lines, so that a
fault of the hierarchy can be given its place in the file. The labels `InUse` can object to a
reading, and they say whether the files to be scored go by codes or by titles.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sklearn_hier.exceptions import FileFormatError, HierarchyError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._edges import looks_upside_down, tops_and_leaves
from sklearn_hier.hierarchy._hierarchy import with_found_levels
from sklearn_hier.io._source import FilePath, Offer, Option, Source, option
from sklearn_hier.io.tables._columns import Column
from sklearn_hier.io.tables._table import FileTable, occurs

DIRECTIONS = (
    Offer([Option("child_first", True)], "the child comes first"),
    Offer([Option("child_first", False)], "the parent comes first"),
)


class HierarchyFileError(FileFormatError, HierarchyError):
    """A file was read, but its edges make no hierarchy."""


@contextmanager
def hierarchy_errors(
    path: FilePath, line_of: Callable[[Sequence[Any]], int | None] = lambda cycle: None
) -> Iterator[None]:
    """Gives a fault its place in the file. `line_of` gets the labels of a cycle, if it is one."""
    try:
        yield
    except HierarchyError as error:
        reason = str(error).replace('cycles="merge"', option("cycles", "merge"))
        if error.cycle and all(str(label).isdecimal() for label in error.cycle):
            # To merge would hide the likeliest cause, and score classes that do not exist.
            reason = reason.partition(", or fuse")[0]
            reason += ". If each level has numbers of its own, give each class a name instead."
        placed = HierarchyFileError(path, line_of(error.cycle), reason)
        placed.cycle = error.cycle
        raise placed from None


class InUse:
    """The labels that the files to be scored have. Their columns have no roles yet."""

    def __init__(self, tables: Sequence[FileTable] = (), labels: Iterable[str] = ()) -> None:
        self.tables, self.labels = tables, set(labels)

    def __bool__(self) -> bool:
        return bool(self.tables or self.labels)

    def is_a_label(self, name: str) -> bool:
        """Whether it occurs below the first row, which may have the hierarchy's own headings."""
        below = (x.taken(slice(int("header" in x.options), None)) for x in self.tables)
        return name in self.labels or any(occurs(name, table.columns[:100]) for table in below)

    @cached_property
    def _values(self) -> set[str]:
        values = set(self.labels)
        for table in self.tables:
            skipped = int(table.has_ids and len(table.columns) > 1)
            for cells in table.columns[skipped:100]:
                values.update(Column(cells).values)
            values.update(table.header or ())
        return values

    def count_among(self, classes: Iterable[str]) -> tuple[int, int]:
        """How many of the classes are in use: words first, since numbers also meet by chance."""
        found = self._values.intersection(classes)
        return sum(not label.isdecimal() for label in found), len(found)

    def has_any(self, classes: Iterable[str]) -> bool:
        return any(self.count_among(classes))


@dataclass
class Taxonomy:
    edges: dict[tuple[str, str], int] = field(default_factory=dict)  # (parent, child) to its line
    classes: list[str] = field(default_factory=list)  # those that may have no edge
    titles: dict[str, str] = field(default_factory=dict)
    spellings: dict[str, str] = field(default_factory=dict)
    levels: dict[str, str] = field(default_factory=dict)  # from a class to its level's name
    namesakes: Collection[str] = ()  # names that several classes have
    rootless: bool = False  # even a single top class is no root
    path_separator: str | None = None  # if the classes are paths, which imply their edges

    def add(self, parent: str | None, child: str, line: int = 0) -> None:
        if parent is None:
            self.classes.append(child)
        else:
            self.edges.setdefault((parent, child), line)

    @property
    def names(self) -> set[str]:
        """All that a label can be."""
        return {*itertools.chain.from_iterable(self.edges), *self.classes, *self.spellings}

    def hierarchy(self, source: Source, cycles: str, root: Any, in_use: InUse) -> Hierarchy:
        def line_in(cycle: Sequence[Any]) -> int:
            return self.edges[cycle[-1], cycle[0]] if cycle else 1

        # The file or the user has said which way up it is, or else `check_upright` has judged it.
        with hierarchy_errors(source.path, line_in):
            if self.path_separator:
                hierarchy = Hierarchy.from_delimited(
                    self.classes, self.path_separator, check_direction=False
                )
            else:
                root = None if self.rootless and root == "auto" else root
                hierarchy = Hierarchy(
                    list(self.edges),
                    nodes=self.classes,
                    cycles=cycles,
                    root=root,
                    check_direction=False,
                )
            if self.levels:
                hierarchy = with_found_levels(hierarchy, self.levels)
            spellings = self._other_names(hierarchy, in_use) | self.spellings
            retired = dict.fromkeys(self.namesakes, "the name of several classes; give its path")
            return hierarchy.with_spellings(spellings, retired=retired).with_titles(self.titles)

    def _other_names(self, hierarchy: Hierarchy, in_use: InUse) -> dict[str, str]:
        """An address with or without its < and >; and the titles, if the files use those."""
        names = {}
        if any("://" in label for label in hierarchy.labels[-5:]):
            for label in hierarchy:
                other = label[1:-1] if re.fullmatch("<.*>", label) else f"<{label}>"
                names[other] = label
        count = in_use.count_among
        if self.titles and count(self.titles.values()) > count(self.names):
            uses = Counter(self.titles.values())
            names |= {title: label for label, title in self.titles.items() if uses[title] == 1}
        return {name: label for name, label in names.items() if name not in hierarchy}


def upside_down(taxonomy: Taxonomy, in_use: InUse) -> str | None:
    """Why the edges seem upside down, if they fan out upwards or the files use only their tops."""
    edges = list(taxonomy.edges)
    tops, leaves = tops_and_leaves(edges)
    if looks_upside_down(edges):
        sign = f"it has {len(tops):,} top classes and {len(leaves):,} leaves"
    elif in_use.has_any(tops) and not in_use.has_any(child for _, child in edges):
        sign = "the labels in use are all top classes"
    else:
        return None
    return f"read as 'parent child', {sign}, so it seems upside down."
