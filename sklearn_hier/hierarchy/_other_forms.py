"""Hierarchies that a call makes for itself: from what ``hierarchy=`` was given, or as a copy."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from functools import cache, lru_cache
from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import ROW_TYPES, Label, as_text, listed
from sklearn_hier._utils.arrays import unwrap
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.hierarchy._edges import (
    Edges,
    edge_columns,
    looks_upside_down,
    nested_edges,
    networkx_edges,
    read_edges,
)
from sklearn_hier.hierarchy._hierarchy import Hierarchy
from sklearn_hier.hierarchy._paths import as_path, separator_in

# --------------------------------------------------------------------------------------------------
# What ``hierarchy=`` takes besides a `Hierarchy`: graphs, edges, dicts and built-in names.
#
# Every call converts its argument with `as_hierarchy`. Edges go from parent to child. A dict or a
# frame that could be read in two ways is refused, and the error names the constructor for each.
#
# A scorer from ``make_scorer``, or a cloned wrapper, converts its argument again for every fold. So
# the last few hierarchies are kept, with all the tables that they have derived. They are found by
# their edges and not by the object's identity, since a graph or a dict may be changed between
# calls.
# --------------------------------------------------------------------------------------------------


_ICD10_VARIANTS = {"icd10": "who", "icd10cm": "cm"}
_ENDS_OF_AN_ARROW = (["source", "target"], ["from", "to"])
_KEPT = 4
_FOR_PATHS = "If its rows are paths from the top, pass Hierarchy.from_paths(rows)."
_FOR_MATRIX = (
    "If it is an adjacency matrix, pass Hierarchy.from_networkx(networkx.DiGraph(matrix))."
)
_ANY_CONSTRUCTOR = (
    "Build one from (parent, child) pairs with Hierarchy(edges), or from ICD-9's codes with "
    "Hierarchy.icd9(codes)."
)

Pairs = tuple[tuple[Label, ...], ...]


def as_hierarchy(given: Any) -> Any:
    """A `Hierarchy`, from any form. None and "paths", which need the data, stay as they are."""
    if given is None or isinstance(given, Hierarchy):
        return given
    if isinstance(given, str | os.PathLike):
        return _hierarchy_by_name(os.fspath(given))
    try:
        if hasattr(given, "is_directed") and hasattr(given, "adj"):
            return _hierarchy_of_edges(tuple(networkx_edges(given)), tuple(given))
        if isinstance(given, Mapping) and not isinstance(given, Set):  # A graph's edges are both.
            is_nested = any(isinstance(value, Mapping) for value in given.values())
            convert = _hierarchy_of_nested_dict if is_nested else _hierarchy_of_dict
            return convert(tuple(nested_edges(given)), tuple(given))
        _check_holds_edges(given)
        edges, nodes = read_edges(given, None)
        return _hierarchy_of_edges(tuple(map(tuple, edges)), tuple(nodes))
    except TypeError:  # Something that is no label stands where one should.
        raise _refusal(given, _ANY_CONSTRUCTOR) from None


@cache
def _hierarchy_by_name(name: str) -> Any:
    if name == "paths":
        return name
    if name in _ICD10_VARIANTS:
        return Hierarchy.icd10(_ICD10_VARIANTS[name])
    if name == "icd9":
        raise _refusal(name, "ICD-9 is built over the codes in use: pass Hierarchy.icd9(codes).")
    raise _refusal(name, f"For a file, pass io.read_hierarchy({name!r:.200}).")


@lru_cache(_KEPT)
def _hierarchy_of_edges(edges: Pairs, nodes: tuple[Label, ...]) -> Hierarchy:
    return Hierarchy(edges, nodes=nodes)


def _hierarchy_of_nested_dict(edges: Pairs, keys: tuple[Label, ...]) -> Hierarchy:
    """Records such as ``{"cat": {"parent": "animal"}}`` are nested too, but repeat their keys."""
    if not _is_forest(set(edges)):
        raise HierarchyError(
            "The nested dict given as hierarchy has one name under several keys. If that is a "
            "class with several parents, pass Hierarchy.from_children(mapping). If it is a field "
            "of a record, pass a dict from each class to its parent."
        )
    return _hierarchy_of_edges(edges, keys)


@lru_cache(_KEPT)
def _hierarchy_of_dict(pairs: Pairs, keys: tuple[Label, ...]) -> Hierarchy:
    """From a dict's (key, value) pairs, read in the one way in which they fan out downwards."""
    as_children = list(dict.fromkeys((key, value) for key, value in pairs if key != value))
    as_parents = [(value, key) for key, value in as_children]
    for edges, opposite in (as_children, as_parents), (as_parents, as_children):
        if _is_forest(edges) and not _is_forest(opposite):
            return Hierarchy(edges, nodes=keys)
        if looks_upside_down(opposite) and _mostly_have_one_parent(edges):
            return Hierarchy(edges, nodes=keys)
    raise HierarchyError(
        "The dict given as hierarchy could go from each class to its parents or to its children. "
        "Say which, with Hierarchy.from_parents or Hierarchy.from_children. If its values are "
        "whole paths, pass them to Hierarchy.from_paths."
    )


def _is_forest(edges: Collection[tuple[Label, ...]]) -> bool:
    """Whether no class has two parents."""
    return len({child for _, child in edges}) == len(edges)


def _mostly_have_one_parent(edges: Edges) -> bool:
    """Or else the "parents" of each class may well be all of its ancestors."""
    n_parents = Counter(child for _, child in edges)
    return 2 * sum(count == 1 for count in n_parents.values()) > len(n_parents)


def _check_holds_edges(given: Any) -> None:
    """Refuse anything but pairs, and name the constructor that fits what is there."""
    if isinstance(given, Iterator):
        raise _refusal(given, "It can be read only once, so pass Hierarchy(edges).")
    if scipy.sparse.issparse(given):
        raise _refusal(given, _FOR_MATRIX)
    values, header, index = unwrap(given)
    if header:
        if edge_columns(header) or [str(name).lower() for name in header] in _ENDS_OF_AN_ARROW:
            return
        raise HierarchyError(
            f"The frame given as hierarchy has the columns {listed(header)}. If its rows are "
            "edges, name two columns parent and child. If it has a column for each level, pass "
            "Hierarchy.from_paths(frame)."
        )
    rows = list(values)
    if all(isinstance(row, tuple | list | np.ndarray) and len(row) == 2 for row in rows):
        return
    if all(isinstance(row, ROW_TYPES) for row in rows):
        is_matrix = all(len(row) == len(rows) and set(row) <= {0, 1} for row in rows)
        raise _refusal(given, _FOR_MATRIX if is_matrix else _FOR_PATHS)
    for row in rows:
        if isinstance(row, str) and (separator := separator_in(row)):
            raise _refusal(given, f"Pass Hierarchy.from_delimited(labels, sep={separator!r}).")
    if index is not None:
        raise _refusal(given, "If it has each class's parent, pass Hierarchy.from_parents(series).")
    raise _refusal(given, _ANY_CONSTRUCTOR)


def _refusal(given: Any, advice: str) -> HierarchyError:
    shown = repr(given) if isinstance(given, str) else f"this {type(given).__name__}"
    return HierarchyError(
        'hierarchy must be a Hierarchy, its edges, a graph, a dict, "paths", "icd10" or "icd10cm", '
        f"not {shown:.80}. {advice}"
    )


# --------------------------------------------------------------------------------------------------
# Copies of a hierarchy with a place for labels that are no classes: obsolete or invented ones.
# --------------------------------------------------------------------------------------------------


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
