"""What a table or a JSON file says of its classes, before they are made a hierarchy."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sklearn_hier._labels import folded
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._edges import looks_upside_down, tops_and_leaves
from sklearn_hier.io._advice import Offer, Option, option
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._columns import Column
from sklearn_hier.io.tables._table import Table, occurs
from sklearn_hier.io.taxonomies._hierarchy_errors import hierarchy_errors

DIRECTIONS = (
    Offer([Option("child_first", True)], "the child comes first"),
    Offer([Option("child_first", False)], "the parent comes first"),
)


class InUse:
    """The labels that the files to be scored have. They are the evidence on a taxonomy."""

    def __init__(self, tables: Sequence[Table] = (), labels: Iterable[str] = ()) -> None:
        self.tables, self.labels = tables, set(labels)

    def __bool__(self) -> bool:
        return bool(self.tables or self.labels)

    def __contains__(self, label: object) -> bool:
        if label in self.labels:
            return True
        return any(occurs(str(label), table.columns[:100]) for table in self.tables)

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

        with hierarchy_errors(source.path, line_in):
            if self.path_separator:
                hierarchy = Hierarchy.from_delimited(self.classes, self.path_separator)
            else:
                root = None if self.rootless and root == "auto" else root
                hierarchy = Hierarchy(
                    list(self.edges), nodes=self.classes, cycles=cycles, root=root
                )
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


def check_upright(source: Source, taxonomy: Taxonomy, in_use: InUse, line: int) -> None:
    """Refuse edges that fan out upwards, or whose leaves are not what the files use."""
    edges = list(taxonomy.edges)
    tops, leaves = tops_and_leaves(edges)
    has_one_child_each = len({parent for parent, _ in edges}) == len(edges)
    if looks_upside_down(edges):
        sign = f"it has {len(tops):,} top classes and {len(leaves):,} leaves"
    elif has_one_child_each and in_use.has_any(tops) and not in_use.has_any(x for _, x in edges):
        sign = "the labels in use are all top classes, with one child each"
    else:
        return
    raise source.error(
        line, f"read as 'parent child', {sign}, so it seems upside down.", DIRECTIONS
    )


def check_stray_tops(source: Source, taxonomy: Taxonomy, in_use: InUse) -> None:
    """A misspelt parent, or an unknown header, would add a top class and change the scores."""
    edges = taxonomy.edges
    tops, _ = tops_and_leaves(edges)
    if len(tops) < 2 or source.literal:
        return
    uses = Counter(itertools.chain.from_iterable(edges))
    spellings = Counter(map(folded, uses))
    for (parent, _), line in edges.items():
        if parent in tops and spellings[folded(parent)] > 1:
            twin = next(x for x in uses if x != parent and folded(x) == folded(parent))
            raise source.error(
                line,
                f"{parent!r} has no parent, and is nearly {twin!r}. Spell them alike; or pass "
                f"{option('literal', True)}.",
            )
    (parent, child), line = next(iter(edges.items()))
    is_apart = len(tops) == 2 and uses[parent] == uses[child] == 1 and source.header is None
    is_unused = parent not in in_use and child not in in_use if in_use else len(edges) > 20
    if is_apart and is_unused:
        raise source.error(
            line,
            f"'{parent} {child}' is joined to no other row. Is it a header?",
            [
                Offer([Option("header", True, source.path)], "it is a header"),
                Offer([Option("header", False, source.path)], "it is an edge"),
            ],
        )


def nearest_above(code: str, codes: Collection[str], cut: Callable[[str], str]) -> str | None:
    """The longest of the codes that is left when this one is cut again and again."""
    while code := cut(code):
        if code in codes:
            return code
    return None
