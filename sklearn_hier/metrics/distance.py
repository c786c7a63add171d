"""How far a single predicted label is from the single true one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, listed
from sklearn_hier._targets import LabelSets, ScoredNodes
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.evaluation import NODES, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally, ratio_tally
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._pairs import meetings


class Gaps(NamedTuple):
    """For each sample. All are 0 where the prediction is right."""

    distance: np.ndarray
    height: np.ndarray
    wrong: np.ndarray


def single_columns(
    matrix: scipy.sparse.csr_array, positions: np.ndarray, what: str, who: str
) -> np.ndarray:
    """The one column in each row."""
    lengths = row_lengths(matrix)
    is_not_single = lengths != 1
    if is_not_single.any():
        row = is_not_single.argmax()
        raise ValueError(
            f"{who} need exactly one label a sample, but sample {positions[row]} of {what} has "
            f"{lengths[row]}. Use the hierarchical or LCA measures for label sets."
        )
    return matrix.indices.astype(np.int64)


def single_nodes(
    data: LabelSets | ScoredNodes, matrix: scipy.sparse.csr_array, what: str
) -> np.ndarray:
    """The one node in each row, which may come with its ancestors."""
    if (row_lengths(matrix) > 1).any():
        matrix = data.hierarchy.graph.most_specific(matrix)
    return single_columns(matrix, data.positions, what, "Distance measures")


def gaps_between(
    hierarchy: Hierarchy, true: np.ndarray, pred: np.ndarray, heights: Mapping[Label, float] | None
) -> Gaps:
    """How far apart each pair is. `heights` replace the graph's heights of the meeting points."""
    met, wrong = meetings(hierarchy.graph, true, pred), true != pred
    cost = hierarchy.graph.height.astype(float)
    if heights is not None:
        # Only the nodes at which some mistake meets the truth need a height.
        cost[:] = np.nan
        cost[[hierarchy.node(label) for label in heights]] = list(heights.values())
        lacking = np.unique(met.lowest[wrong & np.isnan(cost[met.lowest])])
        if len(lacking):
            names = [hierarchy.names[node] for node in lacking.tolist()]
            raise ValueError(f"heights lacks {listed(names)}. An added root goes by None.")
    return Gaps(met.up + met.down, np.where(wrong, cost[met.lowest], 0), wrong)


def _single_node_pairs(data: LabelSets) -> tuple[Hierarchy, np.ndarray, np.ndarray]:
    data = data.tidied()
    true, pred = single_nodes(data, data.true, "y_true"), single_nodes(data, data.pred, "y_pred")
    return data.hierarchy, true, pred


def _gaps_with_heights(pairs: tuple[Hierarchy, np.ndarray, np.ndarray], *, heights: Any) -> Gaps:
    return gaps_between(*pairs, heights)


def _gaps_without_heights(pairs: tuple[Hierarchy, np.ndarray, np.ndarray]) -> Gaps:
    return gaps_between(*pairs, None)


def heights_are_fixed(*, hierarchy: Any, handle_unknown: str) -> bool:
    """Whether a node's height is the same in every batch, as new leaves could change it."""
    return hierarchy != "paths" and handle_unknown != "prefix"


def accuracy(gaps: Gaps) -> Tally:
    return mean_tally(1.0 - gaps.wrong)


def severity(gaps: Gaps) -> Tally:
    """The mean is over the mistakes alone, as in Bertinetto et al. (2020)."""
    return ratio_tally(gaps.height, gaps.wrong, fill=0.0).within(0)


GAPS = NODES.then(_single_node_pairs).then(_gaps_with_heights)


@measure("neg_tree_distance", NODES.then(_single_node_pairs).then(_gaps_without_heights))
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
    return mean_tally(gaps.distance).within(0)


@measure("neg_mistake_severity", GAPS, summable=heights_are_fixed)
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
    return severity(gaps)
