"""The information contrast model, in which rarer classes weigh more."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from sklearn_hier._targets import LabelSets
from sklearn_hier._utils.arrays import in_rows, row_lengths
from sklearn_hier.evaluation import NODES, measure
from sklearn_hier.evaluation.tally import Tally, divide, refuse_if_zero
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import NodeSets, split_counts


def _check_tree(*, hierarchy: Any) -> None:
    if isinstance(hierarchy, Hierarchy) and not hierarchy.graph.is_tree:
        raise ValueError(
            "ICM is defined on trees, but some classes have several parents. Use the hierarchical "
            "or LCA measures, or Smin with information_accretion."
        )


def _contrast(data: LabelSets) -> Callable[[bool], Tally]:
    """ICM (Amigó and Delgado, 2022), as a function of whether to normalise it.

    A class's information comes from its frequency in the truth. So the statistics are counts by
    class, and the weights are worked out anew from each resample's sums.
    """
    graph = data.hierarchy.graph
    pred = in_rows(data.pred, row_lengths(data.true) > 0)

    def blocks() -> Iterator[Any]:
        return graph.closed(data.true, pred, include_root=True)

    # The root's true count is the number of samples that have a truth.
    counts = NodeSets(blocks, data.names).by_class
    parents = np.append(0, graph.parents.indices)
    check = partial(refuse_if_zero, "No sample has a true label, so ICM is undefined.", graph.size)
    return lambda normalised: Tally(counts, partial(_score, parents, normalised), check)


def _score(parents: np.ndarray, normalised: bool, sums: np.ndarray) -> np.ndarray:
    both, true, pred = split_counts(sums)
    once = true.min(axis=-1, keepdims=True, initial=1, where=true > 0)  # weights may be below 1
    bits = -np.log2(np.maximum(true, once))  # the number of samples cancels out of the differences
    # On a tree, the information of a set is the sum of what each node adds to its parent.
    weights = bits - bits[..., parents]
    # A shared class counts for the prediction, and one on a single side against it.
    total = (weights * (3 * both - true - pred)).sum(axis=-1)
    best = (weights * true).sum(axis=-1)
    if normalised:
        return np.maximum(divide(total + best, 2 * best, 0), 0)
    return divide(total, true[..., 0], np.nan)


def _has_fixed_nodes(*, hierarchy: Any, handle_unknown: str) -> bool:
    """The sums are by node number, so batches add up only if no label adds a node."""
    return isinstance(hierarchy, Hierarchy) and handle_unknown in ("error", "ignore")


CONTRAST = NODES.then(_contrast, _check_tree)


@measure("icm", CONTRAST, summable=_has_fixed_nodes)
def icm_score(tally: Callable[[bool], Tally]) -> Tally:
    """The mean information of the shared ancestors, less that of those on one side only.

    A class's information is -log2 of its share of the truth that is being scored, counting it at
    least once, less its parent's. A sample without a true label is left out. It needs a tree.

    Returns
    -------
    float
        In bits, and negative for poor predictions. Sample weights count as repeated samples.

    See Also
    --------
    icm_norm_score : The same, from 0 to 1.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, icm_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> icm_score(["cat", "dog", "oak", "oak"], ["cat", "cat", "oak", "oak"], hierarchy=taxa)
    0.75
    """
    return tally(False).within(-np.inf)


@measure("icm_norm", CONTRAST, summable=_has_fixed_nodes)
def icm_norm_score(tally: Callable[[bool], Tally]) -> Tally:
    """ICM on a scale on which no prediction scores 0, and the truth itself 1.

    Returns
    -------
    float
        From 0 to 1. What is worse than no prediction is 0 too.

    See Also
    --------
    icm_score : The same, in bits.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, icm_norm_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> icm_norm_score(["cat", "dog", "oak", "oak"], ["cat", "cat", "oak", "oak"], hierarchy=taxa)
    0.75
    """
    return tally(True)
