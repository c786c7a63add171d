"""Proposes a threshold for each class."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from sklearn_hier._targets import Paired
from sklearn_hier._targets._vocabulary import tidied, to_matrix
from sklearn_hier._utils.arrays import first_of_runs, gather, offsets, pattern, row_numbers
from sklearn_hier.decision._goal import Goal
from sklearn_hier.decision._sweep import last_of_runs, running_counts, scored_columns
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.metrics._reduce import Counts, fraction

RARE = 5  # a class with fewer true samples has no threshold of its own
_ROUNDS = 4


def proposals(
    goal: Goal, system: Paired, weights: np.ndarray, common: float
) -> Iterator[np.ndarray]:
    """Thresholds by column: for each class's own F, and then for the F of all classes pooled."""
    truth, codes = system.truth, system.truth.vocabulary.codes[1]
    true, graph, nodes = tidied(truth.matrix), None, codes
    if truth.vocabulary.hierarchy is not None:
        policy = "prefix" if goal.params.get("handle_unknown") == "prefix" else "isolate"
        hierarchy, places = truth.placed(policy)
        graph, nodes = hierarchy.graph, places[codes]
        if goal.family != "flat":
            closed = to_matrix(true, places, graph.size) @ graph.ancestors(include_root=True)
            true, codes = closed, nodes
    n_true_samples = np.bincount(true.indices, minlength=true.shape[1])[codes]
    pools, owners = _pools(n_true_samples, graph, nodes)
    support = np.bincount(true.indices, weights[row_numbers(true.indptr)], true.shape[1])[codes]

    # Each score is a candidate in every pool that its column helps to tune.
    found = scored_columns(system.output.matrix, true, codes)
    positions, lengths = gather(pools.indptr, found.classes)
    found = found.taken(np.repeat(np.arange(len(lengths)), lengths))
    found = found._replace(classes=pools.indices[positions])
    found = found.taken(np.lexsort((-found.scores, found.classes)))
    counts = running_counts(found.classes, found.hits, weights[found.rows], support @ pools)
    # A threshold takes all of a pool's equal scores, so only the counts after the last one matter.
    ends = last_of_runs(found.classes) | last_of_runs(found.scores)
    units, scores = found.classes[ends], found.scores[ends]
    counts = Counts(*(values[ends] for values in counts))
    top, bottom = fraction(counts, goal.beta)
    # What a pool adds to the bottom even if it predicts nothing.
    _, idle = fraction(counts._replace(n_pred=np.zeros_like(counts.n_pred)), goal.beta)

    # The pooled F is a ratio. Given its value, each class maximises `top - value * bottom` alone.
    worth = divide(top, bottom, 0)
    for _ in range(1 + _ROUNDS):
        best = np.lexsort((-worth, units))[first_of_runs(units)]
        useful = worth[best] > 0
        thresholds = np.full(pools.shape[1] + 1, common)
        thresholds[units[best]] = np.where(useful, scores[best], np.inf)
        yield thresholds[owners]
        value = divide(top[best] @ useful, np.where(useful, bottom[best], idle[best]).sum(), 0)
        worth = top - value * (bottom - idle)


def _pools(
    support: np.ndarray, graph: Graph | None, nodes: np.ndarray
) -> tuple[scipy.sparse.csr_array, np.ndarray]:
    """Columns by the pools that they help to tune; and the pool whose threshold each takes, or -1.

    A frequent class is a pool. So is a rare one's nearest ancestor that has no column, if the
    columns under it are frequent together.
    """
    width, frequent = len(support), np.flatnonzero(support >= RARE)
    owners = np.where(support >= RARE, np.arange(width), -1)
    alone = scipy.sparse.csr_array(
        (np.ones(len(frequent), bool), (frequent, frequent)), (width, width)
    )
    if graph is None:
        return alone, owners
    above = graph.ancestors()[nodes]
    pool_of = np.where(support @ above >= RARE, width + np.arange(graph.size), -1)
    pool_of[nodes] = owners
    for column in np.flatnonzero(owners < 0).tolist():
        upward = pool_of[list(graph.climb([int(nodes[column])]))]
        owners[column] = next((pool for pool in upward.tolist() if pool >= 0), -1)
    used = np.isin(np.arange(graph.size) + width, owners)
    shared = above @ pattern(offsets(used), np.flatnonzero(used), graph.size)
    return scipy.sparse.hstack([alone, shared], format="csr"), owners
