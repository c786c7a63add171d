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
    graph, (table, nodes) = data.hierarchy.graph, data.systems[data.place]
    check_distinct(list(data.hierarchy.named(nodes)), "y_score")
    columns = np.full(graph.size, -1)
    columns[nodes] = np.arange(len(nodes))
    counted = columns >= 0
    counted[1:] |= table.listed and classes is None
    counted = data.among_chosen(counted)
    ends = np.array([row_numbers(graph.parents.indptr), graph.parents.indices])
    child, parent = columns[ends[:, counted[ends].all(axis=0)]]
    if not len(child):
        raise ValueError(
            "No class has a score beside one for its parent, so none can be a violation. This "
            "measure is for models that score the inner classes too."
        )
    matrix, counts = table.matrix, np.zeros(table.size)
    if table.is_dense:
        for block in row_blocks(np.full(table.size, len(child))):
            part = np.pad(matrix[block], [(0, 0), (0, 1)], constant_values=-np.inf)
            counts[block] = (part.take(child, axis=1) > part.take(parent, axis=1)).sum(axis=1)
    else:
        if matrix.data.min(initial=1) <= 0:  # their ranks, from 1, lie above the absent ones' 0
            ranks = np.unique(matrix.data, return_inverse=True)[1] + 1.0
            matrix = scipy.sparse.csr_array((ranks, matrix.indices, matrix.indptr), matrix.shape)
        sides = [
            one_hot(x % (len(nodes) + 1), len(nodes) + 1).T.tocsr()[:-1] for x in (child, parent)
        ]
        for block in product_blocks(scipy.sparse.hstack(sides, "csr"), matrix.astype(bool)):
            counts[block] = (matrix[block] @ sides[0] > matrix[block] @ sides[1]).sum(axis=1)
    return mean_tally(counts / len(child))
