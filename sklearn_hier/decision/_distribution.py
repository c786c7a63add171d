"""Probabilities of classes, of which exactly one is true for each sample."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from sklearn_hier._targets import Reader, check_hierarchy, find_nodes
from sklearn_hier._utils.arrays import one_hot, row_blocks
from sklearn_hier.hierarchy import Hierarchy

CALIBRATE = (
    "Use predict_proba of a classifier with one label a sample; wrap one that gives margins in "
    "sklearn.calibration.CalibratedClassifierCV, or pass a network's logits through softmax."
)
_TOLERANCE = 0.01  # saved probabilities are often rounded


class Distribution:
    """Column j of `scores` belongs to ``nodes[j]``, and those differ."""

    def __init__(self, hierarchy: Hierarchy, scores: Any, nodes: np.ndarray) -> None:
        self.hierarchy, self.graph = hierarchy, hierarchy.graph
        distinct, places = np.unique(nodes, return_inverse=True)
        if len(distinct) < len(nodes):  # spellings of one class
            scores, nodes = scores @ one_hot(places, len(distinct)), distinct
        self.scores, self.nodes, self.size = scores, nodes, scores.shape[0]

    @classmethod
    def read(cls, y_score: Any, reader: Reader) -> Distribution:
        check_hierarchy(reader.hierarchy)
        table = reader.scores(y_score)
        hierarchy, nodes = find_nodes(reader.hierarchy, table.names, "y_score")
        return cls(hierarchy, table.matrix, nodes).checked()

    def checked(self) -> Distribution:
        """This, if its scores are probabilities."""
        if not self.size:
            raise ValueError("y_score has no samples.")
        totals = self.scores.sum(axis=1, dtype=np.promote_types(self.scores.dtype, np.float32))
        adds_up = np.abs(totals - 1) <= _TOLERANCE
        if not adds_up.all():
            row = adds_up.argmin()
            fault = f"row {row} adds up to {totals[row]:.4g}"
            raise ValueError(f"The scores are not probabilities: {fault}. {CALIBRATE}")
        if self.scores.min() < 0:
            raise ValueError(f"The scores are not probabilities: some are negative. {CALIBRATE}")
        return self

    @property
    def above(self) -> scipy.sparse.csr_array:
        """Each column's node and its ancestors, with the root."""
        return self.graph.ancestors(include_root=True)[self.nodes]

    def blocks(self, cost: float) -> Iterator[np.ndarray]:
        """Dense runs of rows, each of which takes `cost` numbers of working memory."""
        for block in row_blocks(np.full(self.size, int(cost) + 1)):
            part = self.scores[block]
            part = part.toarray() if scipy.sparse.issparse(part) else part
            yield part.astype(np.promote_types(part.dtype, np.float32), copy=False)
