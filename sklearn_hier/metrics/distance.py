"""How far a single predicted label is from the single true one.

Each side has exactly one label a sample, which may come with its ancestors. A *distance* counts the
edges up and then down between two nodes. A *height* is that of their lowest common ancestor, and is
0 for a right answer. Less is better, so the measures' names start with ``neg_``.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, listed
from sklearn_hier._targets import LabelSets, ScoredNodes, ScoreTable, tidied
from sklearn_hier._utils.arrays import (
    Entries,
    first_of_runs,
    row_blocks,
    row_lengths,
    row_numbers,
    sorted_rows,
)
from sklearn_hier.evaluation import NODES, RANKED_NODES, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally, ratio_tally
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._graph import meetings
from sklearn_hier.metrics.top_k import K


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


# --------------------------------------------------------------------------------------------------
# How far each sample's best few classes are from the single true one.
# --------------------------------------------------------------------------------------------------


def _best_cells(table: ScoreTable, k: int) -> Iterator[Entries]:
    """Each row's `k` best cells, and all that tie with the last of them."""
    matrix = table.matrix
    if not table.is_dense:
        rows = row_numbers(matrix.indptr)
        least = sorted_rows(matrix.data, matrix.indptr)[matrix.indptr[1:] - k]
        kept = matrix.data >= least[rows]
        yield Entries(rows[kept], matrix.indices[kept], matrix.data[kept])
        return
    for block in row_blocks(np.full(table.size, matrix.shape[1] // 4 + 1)):
        part = matrix[block]
        rows, columns = np.nonzero(part >= np.partition(part, -k, axis=1)[:, [-k]])
        yield Entries(rows + block.start, columns, part[rows, columns])


def _places_to_fill(data: ScoredNodes, table: ScoreTable, k: int) -> int:
    """`k`, or all the classes if there are fewer. Every sample must rank that many."""
    width, graph = table.matrix.shape[1], data.hierarchy.graph
    lengths = table.n_stored
    if table.unanswered is not None:
        lengths = np.where(table.unanswered, 0, lengths)
    # Scores that are listed by label may leave out classes, so there the leaves are counted too.
    fewest_classes = (graph.height == 0).sum() if table.listed else 1
    places = min(k, max(width, fewest_classes))
    is_short = lengths < places
    if is_short.any():
        row = is_short.argmax()
        raise ValueError(
            f"The distance at {k} needs the {places} best classes, but sample "
            f"{data.positions[row]} ranks only {lengths[row]}. Give scores for all classes, or "
            "choose measures with a smaller k."
        )
    return int(places)


def best_gaps(data: ScoredNodes, *, k: int, heights: Mapping[Label, float] | None) -> Gaps:
    """Each sample's mean gaps over its best places."""
    table, nodes = data.systems[data.place]
    true = single_nodes(data, tidied(data.true), "y_true")
    k = _places_to_fill(data, table, k)
    sums = np.zeros((len(Gaps._fields), table.size))
    for rows, columns, scores in _best_cells(table, k):
        if not len(rows):
            continue
        starts = np.flatnonzero(first_of_runs(rows))
        sizes = np.diff(starts, append=len(rows))
        # The classes that tie for last share the places that the others leave.
        is_last = scores == np.repeat(np.minimum.reduceat(scores, starts), sizes)
        n_tied = np.add.reduceat(is_last, starts, dtype=int)
        places_left = k - (sizes - n_tied)
        shares = np.where(is_last, np.repeat(places_left / n_tied, sizes), 1) / k
        gaps = gaps_between(data.hierarchy, true[rows], nodes[columns], heights)
        sums[:, rows[starts]] = np.add.reduceat(np.array(gaps) * shares, starts, axis=1)
    return Gaps(*sums)


BEST_GAPS = RANKED_NODES.then(best_gaps, k=K)


@measure("neg_distance_at_k", BEST_GAPS, summable=heights_are_fixed)
def distance_at_k(gaps: Gaps) -> Tally:
    """The mean height of the lowest common ancestor of the truth and each of the `k` best classes.

    Each sample has one true label, which itself costs 0. Tied scores count as the mean over their
    orders. If there are fewer than `k` classes, all count.

    Returns
    -------
    float
        0 or more; lower is better. The scorers are named like ``neg_distance@5``.

    See Also
    --------
    mistake_severity : Over the wrong first choices alone.
    decode : Ranks the classes by their expected cost.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, distance_at_k
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> distance_at_k(["cat"], [["oak", "dog", "cat"]], hierarchy=taxa, k=2)
    1.5
    """
    return mean_tally(gaps.height).within(0)
