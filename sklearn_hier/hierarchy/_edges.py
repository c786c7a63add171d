"""From edges, however they are given, to a checked and numbered `Graph`.

An edge is always (parent, child). Reversed edges make a valid graph and wrong scores, so those that
seem upside down are refused, and never turned round. The numbers of the nodes depend only on the
classes and edges, and not on the order in which those came.

The parts read the edges, `build` the graph, make it anew for a union or a subtree, and settle which
class an ambiguous name stands for.
"""

from __future__ import annotations

import itertools
import re
from collections import ChainMap, Counter
from collections.abc import Container, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from sklearn_hier._labels import (
    ROW_TYPES,
    Label,
    factorize,
    likely_meant,
    listed,
    plain,
    sorted_order,
)
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    as_list,
    first_of_runs,
    gather,
    row_numbers,
    row_offsets,
    unwrap,
)
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.hierarchy._graph import Graph

if TYPE_CHECKING:
    import networkx as nx


# --------------------------------------------------------------------------------------------------
# Edges out of frames, mappings and networkx's graphs, the right way up.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# Checks edges and numbers the nodes, in an order that does not depend on the edges' own.
# --------------------------------------------------------------------------------------------------


_TOO_BIG = "Build the hierarchy from the labels in use and their ancestors alone."


class NamedGraph(NamedTuple):
    names: list[Label]  # by node; names[0] is None for an added root
    graph: Graph
    fused: dict[Label, Label]  # a member of a merged cycle -> the name of its node


def build(edges: Any, nodes: Iterable[Label], root: Label, cycles: str) -> NamedGraph:
    """Lay out a hierarchy given by (parent, child) pairs."""
    names, parent, child = _numbered_edges(edges, nodes)
    parent, child = _distinct_edges(parent, child, len(names))
    level = _longest_paths(parent, child, len(names))
    fused: dict[Label, Label] = {}
    if (level < 0).any():  # Refuse the cycles, or fuse each into its first node.
        inside = level[parent] < 0
        leader = _cycle_leaders(names, parent[inside], child[inside], cycles)
        fused = {names[i]: names[j] for i, j in enumerate(leader.tolist()) if i != j}
        kept, number = np.unique(leader, return_inverse=True)
        names = [names[i] for i in kept]
        parent, child = _distinct_edges(number[parent], number[child], len(names))
        level = _longest_paths(parent, child, len(names))

    tops = np.flatnonzero(level == 0)
    top = _find_root(names, tops, fused.get(root, root))
    if top is None:  # Add a root.
        top = len(names)
        names, level = [*names, None], np.append(level + 1, 0)
    others = tops[tops != top]  # These become the root's children.
    parent, child = np.append(parent, np.full(len(others), top)), np.append(child, others)
    if names[top] is not None and len(others):
        level = _longest_paths(*_distinct_edges(parent, child, len(names)), len(names))
    check_depth(level.max())

    # By generation, and within one by label. So parents come first, as `Graph` requires, and the
    # same classes give the same numbers and fingerprint in whatever order the edges came.
    order = np.argsort(level, kind="stable")
    number = np.argsort(order)
    child, parent = _distinct_edges(number[child], number[parent], len(names))
    graph = Graph(row_offsets(child, len(names)), parent, row_offsets(level))
    return NamedGraph([names[i] for i in order.tolist()], graph, fused)


def _numbered_edges(
    edges: Any, nodes: Iterable[Label]
) -> tuple[list[Label], np.ndarray, np.ndarray]:
    """The sorted labels, and the edges' ends as positions among them."""
    ends: list[Label] = []
    for edge in edges:
        if not isinstance(edge, tuple | list | np.ndarray) or len(edge) != 2:
            raise HierarchyError(f"{edge!r:.80} is not an edge; write it as (parent, child).")
        ends.extend(edge)
    n_ends = len(ends)
    limits.check(n_ends // 2, limits.EDGES, "edges", _TOO_BIG)
    ends.extend(nodes)
    try:
        names, codes = factorize(ends)
    except TypeError as error:
        raise HierarchyError(f"Labels must be strings, integers or tuples ({error}).") from None
    check_nodes(len(names))
    names = _checked_names(names)
    order = sorted_order(names)
    codes = np.argsort(order)[codes[:n_ends]]
    return [names[i] for i in order], codes[0::2], codes[1::2]


def _checked_names(names: list[Label]) -> list[Label]:
    if not names:
        raise HierarchyError("The hierarchy is empty; give at least one edge or node.")
    names = [plain(name) for name in names]
    if None in names:
        raise HierarchyError(
            "An edge or node has an empty label (None, NaN or ''). A top-level class needs no "
            "edge of its own: leave that edge out, and list the class in nodes= if it is childless."
        )
    numbers = {str(name) for name in names if type(name) is int}
    if twins := numbers.intersection(names):
        raise HierarchyError(
            f"The labels {listed(sorted(twins))} occur both as integers and as strings, which "
            "would be different classes. Convert all labels to one type."
        )
    return names


def _distinct_edges(
    first: np.ndarray, second: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs in sorted order, without repeats and self-loops."""
    keys = np.sort((first.astype(np.int64) * size + second)[first != second])
    return np.divmod(keys[first_of_runs(keys)], size)


def _longest_paths(parent: np.ndarray, child: np.ndarray, size: int) -> np.ndarray:
    """The longest path down to each node; -1 on or below a cycle. Edges are sorted by parent."""
    indptr = row_offsets(parent, size)
    # Kahn's algorithm, a generation at a time: a node is ready once all its parents are placed.
    waiting = np.bincount(child, minlength=size)
    level = np.full(size, -1)
    ready, depth = np.flatnonzero(waiting == 0), 0
    while len(ready):
        check_depth(depth)
        level[ready] = depth
        edges, _ = gather(indptr, ready)
        reached, times = np.unique(child[edges], return_counts=True)
        waiting[reached] -= times
        ready = reached[waiting[reached] == 0]
        depth += 1
    return level


def check_nodes(count: int) -> None:
    limits.check(count, limits.NODES, "nodes", _TOO_BIG)


def check_depth(depth: int) -> None:
    limits.check(
        depth, limits.DEPTH, "levels in the hierarchy", "Check that the edges are the right ones."
    )


def _cycle_leaders(
    names: list[Label], parent: np.ndarray, child: np.ndarray, cycles: str
) -> np.ndarray:
    """For each node, the first node of its cyclic group; or the error that shows a cycle."""
    import networkx as nx

    graph = nx.DiGraph(zip(parent.tolist(), child.tolist()))
    groups = [group for group in nx.strongly_connected_components(graph) if len(group) > 1]
    if cycles == "error":
        # A short cycle is the easiest to mend, and ties go by label so that the message is stable.
        smallest = min(groups, key=lambda group: (len(group), min(group)))
        edges = nx.find_cycle(graph.subgraph(smallest), min(smallest))
        steps = [str(names[node]) for node, _ in [*edges, edges[0]]]
        shown = steps if len(steps) <= 30 else [*steps[:15], "...", *steps[-15:]]
        more = f" ({len(groups)} cyclic groups in all)" if len(groups) > 1 else ""
        error = HierarchyError(
            f"The hierarchy has a cycle: {' -> '.join(shown)}{more}. Remove one of its edges, or "
            'fuse each cycle into one class with cycles="merge".'
        )
        error.cycle = [names[node] for node, _ in edges]
        raise error
    leader = np.arange(len(names))
    for group in groups:
        leader[list(group)] = min(group)
    return leader


def _find_root(names: list[Label], tops: np.ndarray, root: Label) -> int | None:
    """The node that is the root, or None if one has to be added."""
    if root is None:
        return None
    if root == "auto":
        return int(tops[0]) if len(tops) == 1 and len(names) > 1 else None
    if root not in names:
        raise HierarchyError(
            f"root={root!r} is not in the hierarchy{likely_meant(root, names)}. "
            "Use root=None to add a root."
        )
    if names.index(root) not in tops:
        raise HierarchyError(
            f"root={root!r} has a parent. The parentless nodes are "
            f"{listed([names[i] for i in tops])}; are the edges written (child, parent)?"
        )
    return names.index(root)


# --------------------------------------------------------------------------------------------------
# Makes a hierarchy from others: the graph of a union or a subtree, and the aliases that stay.
# --------------------------------------------------------------------------------------------------


class HierarchyLike(Protocol):
    """What is read here of a `Hierarchy`."""

    @property
    def graph(self) -> Graph: ...
    @property
    def names(self) -> tuple[Label, ...]: ...
    @property
    def labels(self) -> tuple[Label, ...]: ...
    def node(self, label: Label) -> int: ...
    def __contains__(self, label: Label) -> bool: ...


def named_edges(part: HierarchyLike) -> list[tuple[Label, Label]]:
    """The (parent, child) pairs, without those of an added root."""
    parents, names = part.graph.parents, part.names
    pairs = zip(parents.indices.tolist(), row_numbers(parents.indptr).tolist())
    return [(names[parent], names[child]) for parent, child in pairs if names[parent] is not None]


def subtree_graph(part: HierarchyLike, top: int) -> NamedGraph:
    labels = {part.names[node] for node in part.graph.at_or_below(top)}
    edges = [(parent, child) for parent, child in named_edges(part) if parent in labels]
    return build(edges, labels, part.names[top], "error")


def union_graph(
    first: HierarchyLike, second: HierarchyLike, renamed: Mapping[Label, Label]
) -> NamedGraph:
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


def renamed_in_union(first: HierarchyLike, second: HierarchyLike) -> dict[Label, Label]:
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


# --------------------------------------------------------------------------------------------------
# Which class a title, a synonym or a name in another letter case stands for.
# --------------------------------------------------------------------------------------------------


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
