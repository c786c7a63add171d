"""Checks edges and numbers the nodes, in an order that does not depend on the edges' own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import Label, factorize, likely_meant, listed, plain, sorted_order
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import first_of_runs, gather, row_offsets
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.hierarchy._graph import Graph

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
