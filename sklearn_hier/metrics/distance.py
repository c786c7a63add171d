"""How far a single predicted label is from the single true one."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import first_of_runs, gather, row_blocks, row_lengths
from sklearn_hier._targets import encode
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.metrics._reduce import Tally, mean_tally, ratio_tally


def _single_nodes(matrix: sparse.csr_array, graph: Graph, what: str) -> np.ndarray:
    if (row_lengths(matrix) > 1).any():
        matrix = graph.most_specific(matrix)
    lengths = row_lengths(matrix)
    if (lengths != 1).any():
        row = int(np.argmax(lengths != 1))
        raise ValueError(
            f"Distance measures need exactly one label a sample, but sample {row} of {what} has "
            f"{lengths[row]}. Use the hierarchical or LCA measures for label sets."
        )
    return matrix.indices.astype(np.int64)


def _distance_and_height(graph: Graph, true: np.ndarray, pred: np.ndarray) -> np.ndarray:
    """Per pair: the fewest up-then-down edges, and the least height of a common ancestor."""
    ancestors, steps = graph.ancestry
    sizes = row_lengths(ancestors)
    result = np.empty((2, len(true)))
    for block in row_blocks(sizes[true] + sizes[pred]):
        entries, keys = [], []
        for nodes in (true[block], pred[block]):
            positions, lengths = gather(ancestors.indptr, nodes)
            entries.append(positions)
            pairs = np.repeat(np.arange(len(nodes)), lengths)
            keys.append(pairs * graph.size + ancestors.indices[positions])
        common, *places = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
        pairs, nodes = np.divmod(common, graph.size)
        starts = np.flatnonzero(first_of_runs(pairs))
        total = steps[entries[0][places[0]]] + steps[entries[1][places[1]]]
        result[0, block] = np.minimum.reduceat(total, starts)
        result[1, block] = np.minimum.reduceat(graph.height[nodes], starts)
    return result


def distance_tallies(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    handle_unknown: str = "error",
) -> dict[str, Tally]:
    """The family's per-sample statistics, as losses."""
    data = encode(y_true, y_pred, hierarchy, classes, handle_unknown)
    graph = data.hierarchy._graph
    true, pred = (
        _single_nodes(data.true, graph, "y_true"),
        _single_nodes(data.pred, graph, "y_pred"),
    )
    pairs, which = np.unique(true * graph.size + pred, return_inverse=True)
    distance, height = _distance_and_height(graph, *np.divmod(pairs, graph.size))[:, which]
    wrong = true != pred
    return {
        "tree_distance": mean_tally(distance),
        "mistake_severity": ratio_tally(height * wrong, wrong, fill=0.0),
    }


def tree_distance(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> float:
    """The mean of the fewest edges, up and then down, from the truth to the prediction.

    Each sample has one label a side, with or without its ancestors. Parameters are as in
    `hierarchical_precision_recall_fscore`.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, tree_distance
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> tree_distance(["cat", "cat", "cat"], ["cat", "dog", "oak"], hierarchy=taxa)
    2.0
    """
    tallies = distance_tallies(
        y_true, y_pred, hierarchy=hierarchy, classes=classes, handle_unknown=handle_unknown
    )
    return tallies["tree_distance"].value(sample_weight)


def mistake_severity(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> float:
    """Over wrong predictions, the mean height of their lowest common ancestor with the truth.

    A node's height is its longest path down to a leaf. Without mistakes the value is 0.
    Parameters are as in `tree_distance`.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, mistake_severity
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> mistake_severity(["cat", "cat", "cat"], ["cat", "dog", "oak"], hierarchy=taxa)
    1.5
    """
    tallies = distance_tallies(
        y_true, y_pred, hierarchy=hierarchy, classes=classes, handle_unknown=handle_unknown
    )
    return tallies["mistake_severity"].value(sample_weight)
