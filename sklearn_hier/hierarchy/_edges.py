"""Edges out of frames, mappings and networkx's graphs, the right way up."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import ROW_TYPES, Label, listed, plain
from sklearn_hier._utils.frames import as_list, unwrap
from sklearn_hier.exceptions import HierarchyError

if TYPE_CHECKING:
    import networkx as nx

Edges = list[tuple[Label, Label]]
_MANY_TOPS = 10
_TO_INSIST = "or, if it is as meant, give the constructor check_direction=False."
_NOUN = r"(id|code|label|name|class|category|node|term|concept|type|uri|taxid)?"
_PARENT = re.compile(
    rf"(parent|broader|super|hypernym|ancestor|isa|p(?=id))s?(?P<noun>\w*id|{_NOUN})"
)
_CHILD = re.compile(rf"(child|children|narrower|sub|hyponym|descendant)s?(\w*id|{_NOUN})")
_ID = re.compile(r"\w*id|code|node|term|label|class|category")


def says_parent(heading: str) -> bool:
    return bool(_PARENT.fullmatch(re.sub(r"[\W_]", "", heading).lower()))


def edge_columns(header: list[Any]) -> tuple[int, int] | None:
    """The positions of the parent's and the child's column, if their names say so."""
    names = [re.sub(r"[\W_]", "", str(name)).lower() for name in header]
    parents, children, ids = (
        [i for i, name in enumerate(names) if pattern.fullmatch(name)]
        for pattern in (_PARENT, _CHILD, _ID)
    )
    if len(header) == 2 and len(parents) + len(children) == 1:
        parent = parents[0] if parents else 1 - children[0]
        return parent, 1 - parent
    if len(parents) != 1:
        return None
    # As "code" is beside "parent_code".
    twins = [i for i, name in enumerate(names) if name and names[parents[0]].endswith(name)]
    twins.remove(parents[0])
    children = children or twins or [i for i in ids if i not in parents]
    return (parents[0], children[0]) if len(children) == 1 and children != parents else None


def read_edges(edges: Any, nodes: Any) -> tuple[Iterable[Any], list[Label]]:
    """(parent, child) pairs, and the further classes. A frame's null parent marks a top class."""
    values, header, _ = unwrap(edges)
    if isinstance(values, str | dict) or hasattr(edges, "adj") or not isinstance(values, Iterable):
        raise HierarchyError(
            f"edges must be (parent, child) pairs, not a {type(edges).__name__}. See "
            "Hierarchy.from_parents, from_children, from_networkx and io.read_hierarchy."
        )
    if isinstance(nodes, str):
        raise HierarchyError(f"nodes must be a list of labels; write nodes=[{nodes!r}].")
    nodes = [] if nodes is None else as_list(nodes)
    columns = header and edge_columns(header)
    if not columns:
        if header and len(header) != 2:
            raise HierarchyError(
                f"The frame has the columns {listed(header)}. Name two of them parent and child."
            )
        return values, nodes
    pairs = values[:, list(columns)].tolist()  # type: ignore[index]
    tops = [child for parent, child in pairs if plain(parent) is None]
    return [pair for pair in pairs if plain(pair[0]) is not None], nodes + tops


def mapped_pairs(mapping: Mapping[Label, Any]) -> Edges:
    """(key, value) for each value, which a key has one of, a collection of, or None."""
    return [
        (key, value)
        for key, values in mapping.items()
        for value in (values if isinstance(values, ROW_TYPES) else [values])
        if plain(value) is not None
    ]


def networkx_edges(graph: nx.DiGraph) -> Edges:
    """The (parent, child) pairs, unless the graph shows that its edges are not such pairs."""
    if not graph.is_directed():
        raise HierarchyError("The graph is undirected; use a DiGraph from parent to child.")
    # This is how obonet reads an ontology.
    if graph.is_multigraph() and any(key == "is_a" for _, _, key in graph.edges(keys=True)):
        n_tops = sum(degree == 0 for _, degree in graph.in_degree())
        n_leaves = sum(degree == 0 for _, degree in graph.out_degree())
        if n_tops > n_leaves:
            raise HierarchyError(
                "This graph's is_a edges point from child to parent. Pass g.reverse(), or "
                "read the OBO file with io.read_hierarchy."
            )
    return list(graph.edges())


def nested_edges(mapping: Mapping[Label, Any]) -> Edges:
    """The (parent, child) pairs of a dict of children, in which children may be such a dict."""
    edges: Edges = []
    queue = [mapping]
    for level in queue:
        children_of = dict(level)
        for parent, children in level.items():
            if isinstance(children, Mapping):
                children_of[parent] = list(children)
                queue.append(children)
        edges += mapped_pairs(children_of)
    return edges


def tops_and_leaves(edges: Iterable[tuple[Label, Label]]) -> tuple[set[Label], set[Label]]:
    proper = [edge for edge in edges if edge[0] != edge[1]]
    parents, children = {parent for parent, _ in proper}, {child for _, child in proper}
    return parents - children, children - parents


def looks_upside_down(edges: Edges) -> bool:
    """Whether the edges fan out upwards. They would make a valid hierarchy, and wrong scores."""
    tops, leaves = map(len, tops_and_leaves(edges))
    # If no node has two children, the reverse is a forest, which is evidence enough. A real DAG may
    # have somewhat more tops than leaves, so any other graph needs twice as many.
    inverted_forest = len({parent for parent, _ in edges}) == len(set(edges))
    return tops > 2 and tops > leaves * (1 if inverted_forest else 2)


def could_be_a_real_dag(edges: Edges) -> bool:
    """Whether edges that fan out upwards may be as meant, if they were given as (parent, child).

    A small DAG can do so by chance. And a dense one is no likelier reversed, since the classes of
    real hierarchies, even the Gene Ontology's, have under three parents on average.
    """
    tops, _ = tops_and_leaves(edges)
    n_edges, n_parents = len(set(edges)), len({parent for parent, _ in edges})
    if n_edges > n_parents:
        return len(tops) < _MANY_TOPS or n_edges >= 3 * n_parents
    # Reversed, this is a forest. Only three top classes are too few, unless it has just two levels.
    return len(tops) <= 3 and len(tops) < n_parents


def check_upright(edges: Edges, reading: str, mend: str) -> None:
    """Refuse edges that seem upside down. The message says how they were read, and the mend."""
    if looks_upside_down(edges):
        tops, leaves = map(len, tops_and_leaves(edges))
        raise HierarchyError(
            f"Read {reading}, this has {tops:,} top-level classes and only {leaves:,} "
            f"{'leaf' if leaves == 1 else 'leaves'}, so it seems upside down. {mend}; {_TO_INSIST}"
        )


def check_top_first(paths: Iterable[tuple[str, ...]]) -> None:
    """Refuse paths that start at their leaves: they never part, and they meet in several places.

    Upright paths may share a step such as "Other", but they also part somewhere.
    """
    next_steps: dict[str, str] = {}
    for path in paths:
        for step, following in itertools.pairwise(path):
            if step != following and next_steps.setdefault(step, following) != following:
                return
    n_meetings = sum(count > 1 for count in Counter(next_steps.values()).values())
    if n_meetings > 1:
        check_upright(list(next_steps.items()), "as paths from the top", "Reverse each path")
