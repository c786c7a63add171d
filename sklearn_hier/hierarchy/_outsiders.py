"""Copies of a hierarchy with a place for labels that are no classes: obsolete or invented ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_hier._labels import Label, as_text
from sklearn_hier.hierarchy._hierarchy import Hierarchy
from sklearn_hier.hierarchy._paths import as_path


def with_replacements(hierarchy: Hierarchy, heirs: Mapping[Label, Label]) -> Hierarchy:
    """The hierarchy in which each of some obsolete terms is a spelling of its heir."""
    return hierarchy.with_spellings(heirs)._replace(_replaced=frozenset(heirs))


def without_replacements(hierarchy: Any) -> Any:
    """The hierarchy in which obsolete terms are unknown again."""
    if not isinstance(hierarchy, Hierarchy) or not hierarchy._replaced:
        return hierarchy
    kept = {x: label for x, label in hierarchy._spellings.items() if x not in hierarchy._replaced}
    return hierarchy._replace(_spellings=kept, _replaced=frozenset())


def with_own_paths(hierarchy: Hierarchy, labels: Sequence[Label]) -> Hierarchy:
    """Hang each label from the root on a path of its own, as deep as the deepest class."""
    if not labels:
        return hierarchy
    graph, names, parents = hierarchy.graph, list(hierarchy.names), [0] * len(labels)
    # Right under the root, an invented label would cost one wrong node, and so less than a wrong
    # real class. On such a path it costs as much as the deepest of those.
    deepest = max(int(graph.depth.max()), 1)
    for depth in range(1, deepest + 1):
        graph = graph.with_leaves(parents)
        parents = list(range(graph.size - len(labels), graph.size))
        steps: list[Label] = [f"(the unknown {as_text(x)}, level {depth})" for x in labels]
        if hierarchy.is_paths:
            steps = list(map(as_path, steps))
        names += labels if depth == deepest else steps
    return hierarchy._replace(_names=names, _graph=graph)
