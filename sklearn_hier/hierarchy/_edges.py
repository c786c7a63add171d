"""Edges out of frames and mappings, the right way up."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sklearn_hier._frames import as_list, unwrap
from sklearn_hier._labels import ROW_TYPES, Label, listed, plain
from sklearn_hier.exceptions import HierarchyError

Edges = list[tuple[Label, Label]]
_PARENT = re.compile(r"parent|broader|super|hypernym|ancestor|^(is_?a|pid)$", re.I)
_CHILD = re.compile(r"child|narrower|^sub(?!ject)|hyponym|descendant", re.I)
_ID = re.compile(r"(\w*_)?id|code|node|term|label|class|category", re.I)


def edge_columns(header: list[Any]) -> tuple[int, int] | None:
    """The positions of the parent's and the child's column, if their names say so."""
    parents, children, ids = (
        [i for i, name in enumerate(header) if matches(str(name))]
        for matches in (_PARENT.search, _CHILD.search, _ID.fullmatch)
    )
    if len(header) == 2 and len(parents) + len(children) == 1:
        parent = parents[0] if parents else 1 - children[0]
        return parent, 1 - parent
    if len(parents) != 1:
        return None
    stem = _PARENT.sub("", str(header[parents[0]])).strip("_ ").lower()
    twins = [i for i, name in enumerate(header) if str(name).lower() == stem]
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


def check_upright(edges: Edges, method: str, opposite: str) -> None:
    """Refuse edges that fan out upwards, as those of a mapping read the wrong way round do."""
    parents, children = {parent for parent, _ in edges}, {child for _, child in edges}
    tops, leaves = len(parents - children), len(children - parents)
    inverted_forest = len(parents) == len(set(edges))
    if tops > 2 and tops > leaves * (1 if inverted_forest else 3):
        raise HierarchyError(
            f"Read by {method}, this mapping has {tops:,} top-level classes and only {leaves:,} "
            f"leaves, so it seems upside down. Use Hierarchy.{opposite}; or, if it is as meant, "
            "pass its (parent, child) pairs to Hierarchy."
        )
