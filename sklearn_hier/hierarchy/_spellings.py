"""Which class a title, a synonym or a name in another letter case stands for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sklearn_hier._labels import Label
from sklearn_hier.hierarchy._graph import Graph


class Settled(NamedTuple):
    nodes: dict[Label, int]  # of the names that stand for one class
    ambiguous: dict[Label, list[int]]  # the other names, with all the nodes that they fit


def settled(claims: Iterable[tuple[Label, int]], graph: Graph) -> Settled:
    """A name that fits several nodes stands for the one that is under all the others, or none."""
    nodes: dict[Label, int] = {}
    rivals: dict[Label, set[int]] = {}
    for name, node in claims:
        first = nodes.setdefault(name, node)
        if first != node:
            rivals.setdefault(name, {first}).add(node)
    ambiguous = {}
    for name, fitting in rivals.items():
        deepest = max(fitting)  # A node's number is above those of its ancestors.
        if fitting <= graph.climb([deepest]).keys():
            nodes[name] = deepest
        else:
            del nodes[name]
            ambiguous[name] = sorted(fitting)
    return Settled(nodes, ambiguous)


def without_case(label: Label) -> Label:
    if isinstance(label, tuple):
        return tuple(map(without_case, label))
    return label.casefold() if isinstance(label, str) else label


def caseless_index(
    index: Mapping[Label, int], retired: Iterable[Label], graph: Graph
) -> dict[Label, int]:
    """The node of each name in any letter case. A retired name stays unknown in all of them."""
    nodes = settled(zip(map(without_case, index), index.values()), graph).nodes
    for label in retired:
        if label not in index:
            nodes.pop(without_case(label), None)
    return nodes
