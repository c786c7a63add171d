"""Edges from networkx's graphs and from nested dicts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import Label
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.hierarchy._edges import mapped_pairs

if TYPE_CHECKING:
    import networkx as nx


def networkx_edges(graph: nx.DiGraph) -> list[tuple[Label, Label]]:
    """The (parent, child) pairs, unless the graph shows that its edges are not such pairs."""
    if not graph.is_directed():
        raise HierarchyError("The graph is undirected; use a DiGraph from parent to child.")
    if graph.is_multigraph() and any(key == "is_a" for _, _, key in graph.edges(keys=True)):
        n_tops = sum(degree == 0 for _, degree in graph.in_degree())
        n_leaves = sum(degree == 0 for _, degree in graph.out_degree())
        if n_tops > n_leaves:
            raise HierarchyError(
                "This graph's is_a edges point from child to parent. Pass g.reverse(), or "
                "read the OBO file with io.read_hierarchy."
            )
    return list(graph.edges())


def nested_edges(mapping: Mapping[Label, Any]) -> list[tuple[Label, Label]]:
    """The (parent, child) pairs of a dict of children, in which children may be such a dict."""
    edges: list[tuple[Label, Label]] = []
    queue = [mapping]
    for level in queue:
        children_of = dict(level)
        for parent, children in level.items():
            if isinstance(children, Mapping):
                children_of[parent] = list(children)
                queue.append(children)
        edges += mapped_pairs(children_of)
    return edges
