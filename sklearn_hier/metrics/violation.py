"""How often a model's scores contradict the hierarchy."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import check_distinct
from sklearn_hier._targets import ScoredNodes
from sklearn_hier._utils.arrays import one_hot, product_blocks, row_blocks, row_numbers
from sklearn_hier.evaluation import CHOSEN_NODES, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally


def _has_fixed_edges(*, hierarchy: Any, classes: Any, handle_unknown: str) -> bool:
    """Whether every batch is judged on the same edges, by whose number each sample is divided."""
    return classes is not None or (hierarchy != "paths" and handle_unknown != "prefix")


@measure("neg_violation_rate", CHOSEN_NODES, summable=_has_fixed_edges)
def violation_rate(data: ScoredNodes, *, classes: Any) -> Tally:
    """The share of (sample, edge) pairs in which the child scores above its parent.

    An edge counts if both its ends have a column. Scores that are listed by label, without
    `classes`, leave out what ranks last, so there all edges between classes count.

    Returns
    -------
    float
        From 0 to 1; lower is better. The scorer is ``neg_violation_rate``.

    See Also
    --------
    constrained_f1_score : Gives no credit for a label without its ancestors.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, violation_rate
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog")])
    >>> violation_rate(["cat"], [[0.5, 0.7, 0.2]], hierarchy=taxa, classes=taxa.labels)
    0.5
    """
    graph = data.hierarchy.graph
    table, nodes = data.systems[data.place]
    check_distinct(list(data.hierarchy.named(nodes)), "y_score")
    no_column = len(nodes)  # one past the last
    columns = np.full(graph.size, no_column)
    columns[nodes] = np.arange(len(nodes))
    counted = columns != no_column
    # A row that lists its labels could have listed any class, so those that none lists count too.
    if table.listed and classes is None:
        counted[1:] = True
    if data.invented is not None:
        counted &= ~data.invented
    counted = data.among_chosen(counted)
    child_nodes, parent_nodes = row_numbers(graph.parents.indptr), graph.parents.indices
    edge_counts = counted[child_nodes] & counted[parent_nodes]
    child, parent = columns[child_nodes[edge_counts]], columns[parent_nodes[edge_counts]]
    if not len(child):
        raise ValueError(
            "No class has a score beside one for its parent, so none can be a violation. This "
            "measure is for models that score the inner classes too."
        )
    count_violations = _count_in_dense if table.is_dense else _count_in_sparse
    return mean_tally(count_violations(table.matrix, child, parent) / len(child))


def _count_in_dense(scores: np.ndarray, child: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """Each row's violations. The column past the last stands for a node without a score."""
    counts = np.zeros(len(scores))
    for block in row_blocks(np.full(len(scores), len(child))):
        part = np.pad(scores[block], [(0, 0), (0, 1)], constant_values=-np.inf)
        counts[block] = (part.take(child, axis=1) > part.take(parent, axis=1)).sum(axis=1)
    return counts


def _count_in_sparse(
    scores: scipy.sparse.csr_array, child: np.ndarray, parent: np.ndarray
) -> np.ndarray:
    """The same for sparse scores, of which an absent one ranks last."""
    if scores.data.min(initial=1) <= 0:  # Their ranks, from 1, lie above the absent ones' 0.
        _, ranks = np.unique(scores.data, return_inverse=True)
        scores = scipy.sparse.csr_array((ranks + 1.0, scores.indices, scores.indptr), scores.shape)
    # A product with one of these gives the score of each edge's child, or of its parent.
    pick_child = one_hot(child, scores.shape[1] + 1).T.tocsr()[:-1]
    pick_parent = one_hot(parent, scores.shape[1] + 1).T.tocsr()[:-1]
    pick_both = scipy.sparse.hstack([pick_child, pick_parent], "csr")
    counts = np.zeros(scores.shape[0])
    for block in product_blocks(pick_both, scores.astype(bool)):
        part = scores[block]
        counts[block] = (part @ pick_child > part @ pick_parent).sum(axis=1)
    return counts
