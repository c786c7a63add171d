"""How far a single predicted label is from the single true one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._arrays import first_of_runs, gather, row_blocks, row_lengths
from sklearn_hier._targets import LabelSets
from sklearn_hier.evaluation import NODES, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally, ratio_tally
from sklearn_hier.hierarchy._graph import Graph


class Gaps(NamedTuple):
    distance: np.ndarray
    height: np.ndarray


def _single_nodes(data: LabelSets, matrix: scipy.sparse.csr_array, what: str) -> np.ndarray:
    if (row_lengths(matrix) > 1).any():
        matrix = data.hierarchy.graph.most_specific(matrix)
    lengths = row_lengths(matrix)
    for row in np.flatnonzero(lengths != 1)[:1]:
        raise ValueError(
            f"Distance measures need exactly one label a sample, but sample {data.positions[row]} "
            f"of {what} has {lengths[row]}. Use the hierarchical or LCA measures for label sets."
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


def _gaps(data: LabelSets) -> Gaps:
    data, graph = data.tidied(), data.hierarchy.graph
    true, pred = _single_nodes(data, data.true, "y_true"), _single_nodes(data, data.pred, "y_pred")
    pairs, which = np.unique(true * graph.size + pred, return_inverse=True)
    return Gaps(*_distance_and_height(graph, *np.divmod(pairs, graph.size))[:, which])


def _heights_are_fixed(*, hierarchy: Any, handle_unknown: str) -> bool:
    return hierarchy != "paths" and handle_unknown != "prefix"


GAPS = NODES.then(_gaps)


@measure("neg_tree_distance", GAPS)
def tree_distance(gaps: Gaps) -> Tally:
    """The mean of the fewest edges, up and then down, from the truth to the prediction.

    Each sample has one label a side, with or without its ancestors.

    Returns
    -------
    float
        0 or more; lower is better. The scorer is ``neg_tree_distance``.

    See Also
    --------
    mistake_severity : Over the wrong predictions alone.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, tree_distance
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> tree_distance(["cat", "cat", "cat"], ["cat", "dog", "oak"], hierarchy=taxa)
    2.0
    """
    return mean_tally(gaps.distance)


@measure("neg_mistake_severity", GAPS, summable=_heights_are_fixed)
def mistake_severity(gaps: Gaps) -> Tally:
    """Over wrong predictions, the mean height of their lowest common ancestor with the truth.

    A node's height is its longest path down to a leaf. Each sample has one label a side, with or
    without its ancestors.

    Returns
    -------
    float
        0 without mistakes; lower is better. The scorer is ``neg_mistake_severity``.

    See Also
    --------
    tree_distance : Over all predictions, in edges.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, mistake_severity
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> mistake_severity(["cat", "cat", "cat"], ["cat", "dog", "oak"], hierarchy=taxa)
    1.5
    """
    wrong = gaps.distance > 0
    return ratio_tally(gaps.height * wrong, wrong, fill=0.0)
