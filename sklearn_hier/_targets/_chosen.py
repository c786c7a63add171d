"""What ``labels=`` does: a call is scored on some classes alone.

`mark_chosen` is the one step that looks the labels up. It leaves a `ChosenLabels` in the data's
``chosen``, and changes nothing else. The other labels must stay until a measure has added
ancestors, or a true "cat" would no longer count for ``labels=["animal"]``. A flat measure adds no
ancestors, so it takes `only_chosen`, which drops the others at once.

A chosen label need not occur in the data. It then has no column, and is a class with no sample.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy

from sklearn_hier._labels import Label, row_lists
from sklearn_hier._targets._prepared import LabelSets, ScoredColumns, ScoredNodes
from sklearn_hier._targets._vocabulary import ColumnNames, find_nodes, tidied
from sklearn_hier._utils.arrays import keep_entries, one_hot, row_lengths
from sklearn_hier.hierarchy._hierarchy import levels_of
from sklearn_hier.hierarchy._levels import Depth

AnyData = TypeVar("AnyData", LabelSets, ScoredColumns, ScoredNodes)
FlatData = TypeVar("FlatData", LabelSets, ScoredColumns)


class LabelGroup(ColumnNames):
    """The `labels` of one group in a breakdown.

    Labels that a user lists all count, and so do all samples, as in scikit-learn. A group is
    scored only on the classes that occur, and on the samples that have one of them on some side.
    """


class ChosenLabels(NamedTuple):
    """The value of ``labels=``, found among the columns of some data."""

    labels: list[Label]  # in the user's order, which is that of scores by class
    columns: np.ndarray  # of each label, or -1
    marks: np.ndarray  # for each column, whether it is chosen

    @property
    def is_group(self) -> bool:
        return isinstance(self.labels, LabelGroup)


def mark_chosen(data: AnyData, *, labels: list[Label] | None) -> AnyData:
    """The same data, with a note of which columns count."""
    if labels is None:
        return data
    columns = data.find(labels)
    marks = np.zeros(data.true.shape[1], dtype=bool)
    marks[columns[columns >= 0]] = True
    return data._replace(chosen=ChosenLabels(labels, columns, marks))


def only_chosen(data: FlatData, *, labels: list[Label] | None) -> FlatData:
    """The data without the other labels, which then take no place in a ranking either."""
    data = mark_chosen(data, labels=labels)
    if data.chosen is None:
        return data
    marks = data.chosen.marks

    def without_others(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
        return keep_entries(matrix, marks[matrix.indices])

    true = without_others(data.true)
    if isinstance(data, LabelSets):
        return data._replace(true=true, pred=without_others(data.pred))
    kept = np.flatnonzero(marks[data.codes])
    return data._replace(true=true, table=data.table.columns(kept), codes=data.codes[kept])


def samples_that_count(data: LabelSets, values: np.ndarray) -> np.ndarray:
    """Each sample's value; or NaN, where `only_chosen` has left it no label of a group.

    Otherwise a small group would score nearly 1, for all the samples that have nothing to do
    with it.
    """
    if data.chosen is None or not data.chosen.is_group:
        return values
    return np.where(row_lengths(data.true) + row_lengths(data.pred) > 0, values, np.nan)


def labels_at_depth(
    hierarchy: Any, labels: list[Label], depth: Depth, handle_unknown: str
) -> list[Label]:
    """The labels in their order, with each deeper one replaced by its ancestors at the depth.

    ``depth=`` moves the samples' labels up in this way, so a deeper choice would match none.
    """
    hierarchy, nodes = find_nodes(hierarchy, labels, "labels", handle_unknown)
    graph = hierarchy.graph
    if not isinstance(depth, str) and (graph.depth[nodes] <= depth).all():
        return labels
    above = tidied(levels_of(hierarchy).lifted(one_hot(nodes, graph.size), depth))
    return list(dict.fromkeys(x for row in row_lists(above, hierarchy.names) for x in row))
