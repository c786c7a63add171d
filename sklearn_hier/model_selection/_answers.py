"""Writes predicted nodes in the form that the training target had."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._labels import ROW_TYPES, Label, LabelRows, row_lists
from sklearn_hier._stored import with_old_defaults
from sklearn_hier._targets import Target
from sklearn_hier._targets._vocabulary import only_columns
from sklearn_hier._utils.arrays import label_array, object_array, padded
from sklearn_hier._utils.frames import framed_like, library_of, series_like
from sklearn_hier.hierarchy import Hierarchy


@with_old_defaults
class AnswerForm:
    """Remembers a target's form, its container and how it spells its labels.

    With `specific`, label sets leave out their ancestors. With `ids`, a node is written as its id.
    """

    def __init__(
        self,
        y: Any,
        target: Target,
        hierarchy: Hierarchy,
        columns: np.ndarray,
        specific: bool,
        ids: dict[int, int] | None,
    ) -> None:
        self.specific, self.ids = specific, ids
        self.spellings = _spellings(target, hierarchy)
        self.form, self.hierarchy, self.columns = target.form, hierarchy, columns
        self.container = type(y)
        self.header = getattr(y, "column_names", getattr(y, "columns", None))
        self.is_sparse = sparse.issparse(y)
        self.shape: tuple[int, ...] = getattr(y, "shape", ())[1:]
        self.dtype = y.dtype if isinstance(y, np.ndarray) or self.is_sparse else None
        self.row_type: type = set
        if self.form == "sets" and not self.shape:
            first = next((row for row in y if isinstance(row, ROW_TYPES)), None)
            self.row_type = type(first) if type(first) in (list, tuple, frozenset) else set

    @property
    def labels(self) -> Sequence[Label]:
        """Each node's label, as the target spells it."""
        if not self.spellings:
            return self.hierarchy.names
        labels = list(self.hierarchy.names)
        for node, label in self.spellings.items():
            labels[node] = label
        return labels

    @property
    def names(self) -> Sequence[Label]:
        """What is written for each node."""
        if self.ids is None:
            return self.labels
        return list(map(self.ids.get, range(self.hierarchy.graph.size)))

    def allowed(self) -> np.ndarray:
        """Marks the nodes that can be written."""
        nodes = np.arange(self.hierarchy.graph.size)
        if self.ids is not None:
            return np.isin(nodes, list(self.ids))
        if self.form == "indicator":
            return np.isin(nodes, self.columns)
        may_be_root = 0 in self.columns or self.form in ("labels", "paths")
        allowed = np.ones(len(nodes), dtype=bool)
        allowed[0] = may_be_root and self.hierarchy.root is not None
        return allowed

    @property
    def leave_out_ancestors(self) -> bool:
        return self.specific or self.form == "multipaths"

    def _conventional(self, nodes: sparse.csr_array) -> sparse.csr_array:
        return self.hierarchy.graph.most_specific(nodes) if self.leave_out_ancestors else nodes

    def rows(self, nodes: sparse.csr_array) -> LabelRows:
        """The labels that `write` would give, already read."""
        nodes = self._conventional(nodes)
        return LabelRows(self.names, nodes.indptr, nodes.indices)

    def write(self, nodes: sparse.csr_array, X: Any = None) -> Any:
        """`nodes` has a row for each sample; a single-label form needs at most one node in each."""
        answers, library = self._written(self._conventional(nodes), X), library_of(self.container)
        is_series = library in ("polars", "pyarrow") and self.header is None
        return series_like(answers, library) if is_series else answers

    def _written(self, nodes: sparse.csr_array, X: Any) -> Any:
        names = [*self.names, None]  # The last is for the rows without an answer.
        if self.form == "labels":
            # With the columns' own labels, the type and width are the same whatever the answers.
            codes = np.append(only_columns(nodes), self.columns)
            labels = label_array(names, codes)[: nodes.shape[0]]
            numeric = self.dtype is not None and {self.dtype.kind, labels.dtype.kind} <= set("iuf")
            return labels.astype(np.result_type(self.dtype, labels)) if numeric else labels
        if self.form == "indicator":
            matrix = nodes[:, self.columns].astype(self.dtype or int)
            if self.is_sparse:
                return self.container(matrix)
            return self._framed(matrix.toarray(), X)
        if self.form == "paths":
            (width,) = self.shape or [max(len(names[node]) for node in self.columns.tolist())]
            paths = [names[node] or () for node in only_columns(nodes).tolist()]
            return self._framed(padded(paths, width, "").astype(str), X)
        if self.form == "multipaths":
            return self._several_paths(row_lists(nodes, names))
        nodes.sort_indices()
        rows = row_lists(nodes, names)
        if self.shape:
            return padded(rows, self.shape[0], None)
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
        paths = []
        for row in samples:
            paths += row + [()] * (most - len(row))
        return padded(paths, self.shape[1], "").astype(str).reshape(len(samples), most, -1)


def _spellings(target: Target, hierarchy: Hierarchy) -> dict[int, Label]:
    """The nodes that the target writes otherwise than the hierarchy, with its commonest way."""
    counts = np.bincount(target.rows.codes, minlength=len(target.names))
    nodes = hierarchy.nodes(target.names)
    written = {
        int(nodes[code]): target.names[code]
        for code in np.argsort(counts, kind="stable").tolist()
        if nodes[code] >= 0
    }
    others = {node: label for node, label in written.items() if label != hierarchy.names[node]}
    if not (others and hierarchy.is_icd) or any("." in str(label) for label in written.values()):
        return others
    # The codes come without their dots, so their ancestors are written without them too.
    for node in hierarchy.graph.climb(list(written)):
        name = hierarchy.names[node]
        if node not in written and str(name).replace(".", "") in hierarchy.spellings:
            others[node] = name.replace(".", "")
    return others
