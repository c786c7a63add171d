"""How far each sample's best few classes are from the single true one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from sklearn_hier._labels import Label
from sklearn_hier._targets import ScoredNodes, ScoreTable, tidied
from sklearn_hier._utils.arrays import Entries, first_of_runs, row_blocks, row_numbers
from sklearn_hier._utils.sorted_rows import sorted_rows
from sklearn_hier.evaluation import RANKED_NODES, measure
from sklearn_hier.evaluation.tally import Tally, mean_tally
from sklearn_hier.metrics.distance import Gaps, gaps_between, heights_are_fixed, single_nodes
from sklearn_hier.metrics.top_k import K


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
