"""Information accretion: how much a class adds to what its parents already say."""

from __future__ import annotations

from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label
from sklearn_hier._parameters import check_weights
from sklearn_hier._targets import Reader, encode_target
from sklearn_hier._utils.arrays import product_blocks, row_lengths, row_numbers
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy import Hierarchy


@documented
def information_accretion(
    y: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    id2label: Any = None,
    pseudocount: float = 0.0,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> dict[Label, float]:
    """For each class, -log2 of its share among the samples that have all its parents.

    Estimate it on training labels. Every sample lies under the root, but one whose entry is
    missing is left out.

    Parameters
    ----------
    pseudocount : float, default=0.0
        Add this many samples that have every class. Without it, a class that never occurs gets 0.

    Returns
    -------
    dict
        From each class to its bits.

    See Also
    --------
    smin_loss : Takes the result as ``node_weights``, as does `fmax_score`.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, information_accretion
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> information_accretion(["cat", "dog", "oak", "oak"], hierarchy=taxa)
    {'animal': 1.0, 'plant': 1.0, 'cat': 1.0, 'dog': 1.0, 'oak': 0.0}
    """
    if not pseudocount >= 0:
        raise ValueError(f"pseudocount cannot be negative; got {pseudocount!r}.")
    reader = Reader(hierarchy, classes, id2label)
    target, labels, hierarchy = encode_target(y, reader, handle_unknown)
    graph, ancestors = hierarchy.graph, hierarchy.graph.ancestors()
    weights = check_weights(sample_weight, labels.shape[0])
    if weights is None:
        weights = np.ones(labels.shape[0])
    if target.missing is not None:
        weights = np.where(target.missing, 0, weights)
    children = graph.children.astype(np.int32)
    # The root is left out: every sample has it, so all could have a top class.
    n_parents = row_lengths(graph.parents[:, 1:])
    # The weight of the samples that have each class, and of those that have all its parents.
    has = np.zeros(graph.size)
    could_have = np.where(n_parents == 0, weights.sum(), 0)
    for outer in product_blocks(ancestors, labels):
        closed = labels[outer] @ ancestors
        has += weights[outer] @ closed
        for inner in product_blocks(children, closed):
            # For each sample and class, how many of the class's parents the sample has.
            parents_present = closed[inner] @ children
            has_all = parents_present.data == n_parents[parents_present.indices]
            rows = row_numbers(parents_present.indptr)[has_all]
            nodes = parents_present.indices[has_all]
            could_have += np.bincount(nodes, weights[outer][inner][rows], graph.size)
    # Clark and Radivojac (2013). Without a pseudocount, a class that no sample has gets 0 bits
    # rather than infinitely many.
    bits = np.log2(np.maximum(divide(could_have + pseudocount, has + pseudocount, 1), 1))
    bits[0] = 0
    return {name: value for name, value in zip(hierarchy.names, bits.tolist()) if name is not None}
