"""A truth beside a matrix of scores with named columns."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._targets._encode import check_hierarchy, encode_flat, resolve, to_matrix
from sklearn_hier._targets._forms import ScoreColumns
from sklearn_hier._targets._naming import read_pair, wants_paths
from sklearn_hier.hierarchy import Hierarchy


class Scored(NamedTuple):
    true: sparse.csr_array  # samples by nodes
    scores: Any  # samples by columns; a float array or CSR matrix, not to be changed
    nodes: np.ndarray  # the node of each column
    hierarchy: Hierarchy


def read_scores(y_score: Any) -> Any:
    """A float array or CSR matrix, without NaN."""
    if hasattr(y_score, "columns") and hasattr(y_score, "sparse"):
        y_score = y_score.sparse.to_coo()
    if sparse.issparse(y_score):
        scores = sparse.csr_array(y_score, dtype=float, copy=True)
        scores.sum_duplicates()
        lost = np.flatnonzero(np.isnan(scores.data))[:1]
        places = [(np.searchsorted(scores.indptr, i, "right") - 1, scores.indices[i]) for i in lost]
    else:
        scores = np.asarray(y_score)
        if scores.ndim != 2 or scores.dtype.kind not in "fiubO" or not scores.size:
            raise ValueError(
                "y_score must be a matrix of numbers, with a row for each sample and a column for "
                f"each class; got shape {scores.shape} of {scores.dtype}."
            )
        scores = scores if scores.dtype.kind == "f" else scores.astype(float)
        places = list(np.argwhere(np.isnan(scores))[:1]) if np.isnan(scores.min()) else []
    for row, column in places:
        raise ValueError(
            f"y_score is NaN in row {row}, column {column}. Find why the model gave no score, or "
            "replace it with one below all others."
        )
    return scores


def _read(
    y_true: Any, y_score: Any, classes: Any, paths: bool, need_names: bool
) -> tuple[LabelRows, Any, list[Label]]:
    """The truth, the scores, and the names of the scores' columns."""
    scores = read_scores(y_score)
    header = getattr(y_score, "columns", None)
    true, columns = read_pair(
        y_true, ScoreColumns(scores.shape, header), classes, paths, need_names, "y_score"
    )
    return true.rows, scores, columns.rows.names


def encode_scores(
    y_true: Any, y_score: Any, hierarchy: Any, classes: Any, handle_unknown: str
) -> Scored:
    """Encode a truth and the columns of a score matrix over the nodes of a hierarchy."""
    check_hierarchy(hierarchy)
    true, scores, names = _read(y_true, y_score, classes, wants_paths(hierarchy), True)
    lists = {"y_true": true.names, "y_score": names}
    hierarchy, (true_nodes, nodes) = resolve(hierarchy, lists, handle_unknown)
    if (nodes < 0).any():
        scores, nodes = scores[:, np.flatnonzero(nodes >= 0)], nodes[nodes >= 0]
    return Scored(to_matrix(true, true_nodes, hierarchy._graph.size), scores, nodes, hierarchy)


def encode_flat_scores(
    y_true: Any, y_score: Any, hierarchy: Any, classes: Any
) -> tuple[sparse.csr_array, np.ndarray, Any]:
    """The truth over the scores' columns, each sample's number of true labels, and the scores."""
    true, scores, names = _read(y_true, y_score, classes, wants_paths(hierarchy), False)
    scored = encode_flat(true, true, hierarchy, labels=names)[0]
    return scored, np.diff(encode_flat(true, true, hierarchy)[0].indptr), scores
