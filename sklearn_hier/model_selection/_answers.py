"""Writes predicted nodes in the form that the training target had."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import keep_entries, object_array, row_lists
from sklearn_hier._frames import framed_like, library_of
from sklearn_hier._labels import ROW_TYPES, Label, LabelRows
from sklearn_hier._targets import Target
from sklearn_hier.hierarchy import Hierarchy


def label_array(labels: list[Label]) -> np.ndarray:
    """Labels as scikit-learn expects them in ``classes_``; paths become padded rows."""
    kinds = set(map(type, labels))
    if kinds == {tuple}:
        return _padded(labels, max(map(len, labels)), "").astype(str)
    return np.array(labels) if len(kinds) == 1 else object_array(labels)


def _padded(rows: Any, width: int, fill: Any) -> np.ndarray:
    table = np.full((len(rows), max([width, *map(len, rows)])), fill, dtype=object)
    for cells, row in zip(table, rows):
        cells[: len(row)] = object_array(row)
    return table


class AnswerForm:
    """Remembers a target's form and container, and nothing of its content."""

    def __init__(self, y: Any, target: Target, hierarchy: Hierarchy, columns: np.ndarray) -> None:
        self.form, self.hierarchy, self.columns = target.form, hierarchy, columns
        self.container, self.header = (
            type(y),
            getattr(y, "column_names", getattr(y, "columns", None)),
        )
        self.is_sparse = sparse.issparse(y)
        self.shape: tuple[int, ...] = getattr(y, "shape", ())[1:]
        self.dtype = y.dtype if isinstance(y, np.ndarray) or self.is_sparse else None
        self.row_type: type = set
        if self.form == "sets" and not self.shape:
            first = next((row for row in y if isinstance(row, ROW_TYPES)), None)
            self.row_type = type(first) if type(first) in (list, tuple, frozenset) else set

    def rows(self, nodes: sparse.csr_array) -> LabelRows:
        """The labels that `write` would give, already read."""
        if self.form == "indicator":
            nodes = keep_entries(nodes, np.isin(nodes.indices, self.columns))
        elif self.form == "multipaths":
            nodes = self.hierarchy.graph.most_specific(nodes)
        return LabelRows(self.hierarchy.names, nodes.indptr, nodes.indices)

    def write(self, nodes: sparse.csr_array, X: Any = None) -> Any:
        """`nodes` has a row for each sample; a single-label form needs one node in each."""
        names = self.hierarchy.names
        if self.form == "labels":
            used, which = np.unique(np.append(nodes.indices, self.columns), return_inverse=True)
            labels = label_array([names[node] for node in used])[which[: nodes.shape[0]]]
            numeric = self.dtype is not None and {self.dtype.kind, labels.dtype.kind} <= set("iuf")
            return labels.astype(np.result_type(self.dtype, labels)) if numeric else labels
        if self.form == "indicator":
            matrix = nodes[:, self.columns].astype(self.dtype or int)
            if self.is_sparse:
                return self.container(matrix)
            return self._framed(matrix.toarray(), X)
        if self.form == "paths":
            paths = [names[node] for node in nodes.indices.tolist()]
            return self._framed(_padded(paths, (self.shape or (0,))[0], "").astype(str), X)
        if self.form == "multipaths":
            return self._several_paths(row_lists(self.hierarchy.graph.most_specific(nodes), names))
        nodes.sort_indices()
        rows = row_lists(nodes, names)
        if self.shape:
            return _padded(rows, self.shape[0], None)
        sets = list(map(self.row_type, rows))
        return sets if self.container in (list, tuple) else object_array(sets)

    def _framed(self, table: np.ndarray, X: Any) -> Any:
        if self.header is None or table.shape[1] != len(self.header):
            return table
        return framed_like(table, self.header, library_of(self.container), X)

    def _several_paths(self, samples: list[list[Label]]) -> Any:
        if len(self.shape) != 2:
            return [[list(path) for path in paths] for paths in samples]
        most = max(self.shape[0], *map(len, samples))
        paths = [path for row in samples for path in [*row, *[()] * (most - len(row))]]
        return _padded(paths, self.shape[1], "").astype(str).reshape(len(samples), most, -1)
