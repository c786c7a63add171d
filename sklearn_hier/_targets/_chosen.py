"""What ``labels=`` does to prepared data: the call is scored on those columns alone."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label, row_lists
from sklearn_hier._targets._prepared import LabelSets, ScoredColumns, ScoredNodes
from sklearn_hier._targets._vocabulary import find_nodes, tidied
from sklearn_hier._utils.arrays import keep_entries, one_hot
from sklearn_hier.hierarchy._hierarchy import levels_of
from sklearn_hier.hierarchy._levels import Depth


def _marks(columns: np.ndarray, width: int) -> np.ndarray:
    marks = np.zeros(width, dtype=bool)
    marks[columns[columns >= 0]] = True
    return marks


def _within(matrix: scipy.sparse.csr_array, marks: np.ndarray) -> scipy.sparse.csr_array:
    return keep_entries(matrix, marks[matrix.indices])


def labels_at_depth(
    hierarchy: Any, labels: list[Label], depth: Depth, handle_unknown: str
) -> list[Label]:
    """The labels in their order, with each deeper one replaced by its ancestors at the depth."""
    hierarchy, nodes = find_nodes(hierarchy, labels, "labels", handle_unknown)
    graph = hierarchy.graph
    if not isinstance(depth, str) and (graph.depth[nodes] <= depth).all():
        return labels
    above = tidied(levels_of(hierarchy).lifted(one_hot(nodes, graph.size), depth))
    return list(dict.fromkeys(x for row in row_lists(above, hierarchy.names) for x in row))


def chosen_labels(data: LabelSets, *, labels: list[Label] | None) -> LabelSets:
    """Both sides without their other labels."""
    if labels is None:
        return data
    marks = _marks(data.find(labels), data.true.shape[1])
    return data._replace(true=_within(data.true, marks), pred=_within(data.pred, marks))


def chosen_columns(data: ScoredColumns, *, labels: list[Label] | None) -> ScoredColumns:
    """The truth and the scores without the other labels, which then take no place in a ranking."""
    if labels is None:
        return data
    marks = _marks(data.vocabulary.find(labels), data.true.shape[1])
    kept = np.flatnonzero(marks[data.codes])
    true, table = _within(data.true, marks), data.table.columns(kept)
    return ScoredColumns(true, table, data.codes[kept], data.vocabulary, len(labels))


def chosen_nodes(data: ScoredNodes, *, labels: list[Label] | None) -> ScoredNodes:
    """Marks the nodes that count. Labels and scores still go up the whole hierarchy first."""
    if labels is None:
        return data
    return data._replace(chosen=_marks(data.hierarchy.nodes(labels), data.true.shape[1]))
