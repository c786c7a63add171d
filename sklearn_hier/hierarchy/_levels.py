"""The levels of a hierarchy, such as genus and species.

Levels go *by depth* unless each class was given its own. Then one level may lie at several depths,
as in NCBI's tree, and a class may belong to none. A level's *key* is its name, or its depth if it
has no name. On a tree, no path has two classes of one level.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, factorize, listed, suggestion
from sklearn_hier._utils.arrays import keep_entries, row_lengths
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.hierarchy._graph import Graph

Depth = int | str  # what ``depth=`` takes
_RANKS = {
    "d": "domain",
    "sk": "superkingdom",
    "k": "kingdom",
    "p": "phylum",
    "c": "class",
    "o": "order",
    "f": "family",
    "g": "genus",
    "s": "species",
    "t": "strain",
}
_RANK_PREFIX = re.compile(rf"(?<!\w)({'|'.join(_RANKS)})__")
_CLASSES_JUDGED = 100


class Levels(NamedTuple):
    """The named levels of a graph."""

    graph: Graph
    names: tuple[str, ...] = ()  # from the top
    numbers: np.ndarray | None = None  # each node's place in `names`, or -1; None goes by depth

    def of_nodes(self) -> tuple[list[Depth], np.ndarray]:
        """The key of every level, and each node's place among those, or -1."""
        if self.numbers is not None:
            return list(self.names), self.numbers
        unnamed = range(len(self.names) + 1, int(self.graph.depth.max()) + 1)
        return [*self.names, *unnamed], self.graph.depth - 1

    def by_label(self, labels: Sequence[Label]) -> dict[Label, str]:
        """The name of each class's level, if it has one. `labels` has the label of each node."""
        pairs = zip(labels, self.of_nodes()[1].tolist())
        return {label: self.names[at] for label, at in pairs if 0 <= at < len(self.names)}

    def resolved(self, depth: Depth) -> Depth:
        """A level's depth; or its name, if it need not lie at one. The level must exist."""
        if not isinstance(depth, str):
            return depth
        if not self.names:
            raise ValueError(
                f"depth={depth!r} is no level, as the hierarchy's levels have no names. Give a "
                "positive integer, or name them with Hierarchy.with_levels."
            )
        if depth not in self.names:
            raise ValueError(
                f"depth={depth!r} is no level of the hierarchy{suggestion(depth, self.names)}. "
                f"Its levels are {listed(self.names, len(self.names))}."
            )
        return self.names.index(depth) + 1 if self.numbers is None else depth

    def lifted(self, rows: scipy.sparse.csr_array, depth: Depth) -> scipy.sparse.csr_array:
        """Replace each node by its ancestors at a depth or level. One that has none stays."""
        graph, depth = self.graph, self.resolved(depth)
        if not isinstance(depth, str):
            return graph.at_depth(rows, depth)
        is_member = self.of_nodes()[1] == self.names.index(depth)
        reaches = is_member | _bits_of_ancestors(graph, is_member)
        moves = reaches[rows.indices]
        lifted = [
            keep_entries(block, is_member[block.indices])
            for (block,) in graph.closed(keep_entries(rows, moves), include_root=True)
        ]
        return scipy.sparse.vstack(lifted, format="csr") + keep_entries(rows, ~moves)


def _bits_of_ancestors(graph: Graph, bits: np.ndarray) -> np.ndarray:
    """For each node, the union of the bits of all nodes above it."""
    above = np.zeros_like(bits)
    for nodes, parents, indptr in graph.generations():
        above[nodes] = np.bitwise_or.reduceat(above[parents] | bits[parents], indptr[:-1])
    return above


def _check_names(names: Sequence[Any]) -> None:
    # A number would be taken for a depth.
    if odd := [name for name in names if not isinstance(name, str) or not name]:
        raise HierarchyError(f"The name of a level must be text, unlike {listed(odd)}.")


def are_level_names(headings: Sequence[Any] | None) -> bool:
    """Whether the headings of level columns can serve as the levels' names."""
    names = {name for name in headings or () if isinstance(name, str) and name}
    return len(names) == len(headings or ()) > 0


def named_by_depth(graph: Graph, names: Sequence[Any], root: Label) -> Levels:
    """The first name is that of depth 1."""
    _check_names(names)
    if not names or len(set(names)) < len(names):
        raise HierarchyError(f"Give each level a name of its own; got {list(names)!r:.120}.")
    deepest = int(graph.depth.max())
    if root is not None and len(names) > deepest:
        raise HierarchyError(
            f"There are {len(names)} names for the {deepest} levels under the root {root!r}. The "
            "first is for depth 1. If it is meant for the root, leave it out, or build the "
            "hierarchy with root=None."
        )
    return Levels(graph, tuple(map(str, names)))


def named_by_class(
    graph: Graph, level_of_node: Mapping[int, Any], labels: Sequence[Label] | None = None
) -> Levels:
    """Levels in the order in which they lie above each other.

    Two classes of one level on one path of a tree are an error, which quotes their `labels`.
    Without those, the upper one alone keeps the level: nobody can mend what a reader has found.
    """
    if not level_of_node:
        return Levels(graph)
    names, codes = factorize(level_of_node.values())
    _check_names(names)
    nodes = np.fromiter(level_of_node, dtype=np.int64, count=len(codes))
    numbers = np.full(graph.size, -1, dtype=np.int32)
    numbers[nodes] = codes
    # A bit for each level keeps this small for millions of classes.
    level_bits = np.packbits(np.eye(len(names) + 1, len(names), dtype=bool), axis=1)
    bits_above = _bits_of_ancestors(graph, level_bits[numbers])
    if graph.is_tree:
        nested = np.flatnonzero((bits_above & level_bits[numbers]).any(axis=1))
        if len(nested) and labels is not None:
            lower = int(nested[0])
            upper = next(x for x in list(graph.climb([lower]))[1:] if numbers[x] == numbers[lower])
            raise HierarchyError(
                f"{labels[lower]!r} lies under {labels[upper]!r}, but both have the level "
                f"{names[numbers[lower]]!r}. Give one of them another level, or none."
            )
        numbers[nested] = -1

    levels_above, mean_depths = {}, {}
    for level in range(len(names)):
        members = np.flatnonzero(numbers == level)
        bits = np.unpackbits(np.bitwise_or.reduce(bits_above[members]))
        levels_above[level] = set(np.flatnonzero(bits).tolist()) - {level}
        mean_depths[level] = graph.depth[members].mean()
    order: list[int] = []
    while left := levels_above.keys() - order:
        # The depth decides between levels that never meet, or that lie in both orders.
        ranks = [(bool(levels_above[x] & left), mean_depths[x], names[x], x) for x in left]
        order.append(min(ranks)[-1])
    places = np.append(np.argsort(order), -1).astype(np.int32)
    return Levels(graph, tuple(str(names[level]) for level in order), places[numbers])


def _rank_in(label: Label) -> str | None:
    """The rank that the last prefix in a label stands for, as in "f__Felidae;g__Felis"."""
    text = label[-1] if isinstance(label, tuple) else label
    prefixes = _RANK_PREFIX.findall(text) if isinstance(text, str) else None
    return _RANKS[prefixes[-1]] if prefixes else None


def named_by_prefix(graph: Graph, labels: Sequence[Label]) -> Levels:
    """The ranks of taxonomic lineages. The uppermost classes show whether there are any."""
    if not any(map(_rank_in, labels[:_CLASSES_JUDGED])):
        return Levels(graph)
    ranks = enumerate(map(_rank_in, labels))
    return named_by_class(graph, {node: rank for node, rank in ranks if rank})


def named_as_icd10(graph: Graph, codes: Sequence[Label]) -> Levels:
    """Blocks nest, and only the innermost has the level. So has the first step under a category."""
    is_range = np.array(["-" in (code or "") for code in codes])
    is_code = ~is_range & (graph.depth > 1)
    is_category = is_code & (graph.parents @ ~is_code)
    has_inner_blocks = row_lengths(keep_entries(graph.children, is_range[graph.children.indices]))
    members = {
        "chapter": graph.depth == 1,
        "block": is_range & (has_inner_blocks == 0),
        "category": is_category,
        "subcategory": graph.parents @ is_category,
    }
    numbers = np.select(list(members.values()), list(range(len(members))), -1)
    return Levels(graph, tuple(members), numbers.astype(np.int8))
