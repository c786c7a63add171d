"""Makes a hierarchy from others: the graph of a union or a subtree, and the aliases that stay."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Container, Iterable, Mapping
from typing import Any, Protocol

from sklearn_hier._labels import Label
from sklearn_hier._utils.arrays import row_numbers
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.hierarchy._node_order import NamedGraph, build


class Part(Protocol):
    """What is read here of a `Hierarchy`."""

    @property
    def graph(self) -> Graph: ...
    @property
    def names(self) -> tuple[Label, ...]: ...
    @property
    def labels(self) -> tuple[Label, ...]: ...
    def node(self, label: Label) -> int: ...
    def __contains__(self, label: Label) -> bool: ...


def named_edges(part: Part) -> list[tuple[Label, Label]]:
    """The (parent, child) pairs, without those of an added root."""
    parents, names = part.graph.parents, part.names
    pairs = zip(parents.indices.tolist(), row_numbers(parents.indptr).tolist())
    return [(names[parent], names[child]) for parent, child in pairs if names[parent] is not None]


def subtree_graph(part: Part, top: int) -> NamedGraph:
    labels = {part.names[node] for node in part.graph.at_or_below(top)}
    edges = [(parent, child) for parent, child in named_edges(part) if parent in labels]
    return build(edges, labels, part.names[top], "error")


def union_graph(first: Part, second: Part, renamed: Mapping[Label, Label]) -> NamedGraph:
    """Its root is one of theirs, or else an added one."""

    def rename(label: Label) -> Label:
        return renamed.get(label, label)

    old_edges = named_edges(first) + named_edges(second)
    edges = [(rename(parent), rename(child)) for parent, child in old_edges]
    nodes = [rename(label) for label in first.labels + second.labels]
    built = build(edges, nodes, "auto", "error")
    if built.names[0] in (rename(first.names[0]), rename(second.names[0]), None):
        return built
    return build(edges, nodes, None, "error")


def renamed_in_union(first: Part, second: Part) -> dict[Label, Label]:
    """A class that is another's spelling in either hierarchy becomes that one."""
    new_names = {}
    for label in second.labels:
        new_names[label] = first.names[first.node(label)] if label in first else label
    for label in first.labels:
        if label in second and label not in new_names:
            new_names[label] = second.names[second.node(label)]
    # No class takes a name that is itself given up.
    return {
        old: new for old, new in new_names.items() if old != new and new_names.get(new, new) == new
    }


def kept_aliases(
    tables: Iterable[Mapping[Label, Label]],
    renamed: Mapping[Label, Label],
    classes: Container[Label],
) -> dict[Label, Label]:
    """The aliases that stand for one of the classes, and are not themselves one.

    The first table that has such an alias decides.
    """
    pairs = [pair for table in tables for pair in table.items()]
    kept = {}
    for alias, old_label in reversed(pairs):
        label = renamed.get(old_label, old_label)
        if label in classes and alias not in classes:
            kept[alias] = label
    return kept


def layered_titles(*tables: Any) -> Mapping[Label, str]:
    """The first table that has a key decides. No table is read before it is needed."""
    kept = [table for table in tables if not isinstance(table, dict) or table]
    return kept[0] if len(kept) == 1 else ChainMap(*kept)
