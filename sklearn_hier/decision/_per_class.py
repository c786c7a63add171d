"""Proposes a threshold for each class."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from sklearn_hier._targets import Paired
from sklearn_hier._targets._thresholds import passing
from sklearn_hier._targets._vocabulary import tidied, to_matrix
from sklearn_hier._utils.arrays import (
    entry_keys,
    first_of_runs,
    gather,
    offsets,
    pattern,
    row_numbers,
    stable_order,
)
from sklearn_hier.decision._goal import Goal
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.metrics._curves.threshold_steps import running_sums
from sklearn_hier.metrics._reduce import Counts, fraction

RARE = 5  # a class with fewer true samples has no threshold of its own
_ROUNDS = 4


def proposals(goal: Goal, system: Paired, common: float) -> Iterator[np.ndarray]:
    """Thresholds by column: for each class's own F, and then for the F of all classes pooled."""
    truth, codes = system.truth, system.truth.vocabulary.codes[1]
    weights = np.ones(system.output.size) if truth.batch.weights is None else truth.batch.weights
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
    rows, columns, scores = passing(system.output.matrix)
    hits = np.isin(rows * true.shape[1] + codes[columns], entry_keys(true))
    falling = np.argsort(-scores)
    positions, lengths = gather(pools.indptr, columns[falling])
    by_pool = stable_order(pools.indices[positions])
    units, taken = pools.indices[positions[by_pool]], np.repeat(falling, lengths)[by_pool]
    amounts, scores, starts = weights[rows[taken]], scores[taken], _starts(units)
    right, predicted = running_sums(amounts * hits[taken], starts), running_sums(amounts, starts)
    # A threshold takes all of a pool's equal scores, so only the counts after the last one matter.
    ends = np.flatnonzero(_last_of_runs(units) | _last_of_runs(scores))
    # Nor can one be best that adds only mistakes to a higher one.
    ends = ends[first_of_runs(units[ends]) | first_of_runs(right[ends])]
    units, scores = units[ends], scores[ends]
    counts, starts = Counts(right[ends], (support @ pools)[units], predicted[ends]), _starts(units)
    top, bottom = fraction(counts, goal.beta)
    # What a pool adds to the bottom even if it predicts nothing.
    _, idle = fraction(counts._replace(n_pred=np.zeros_like(counts.n_pred)), goal.beta)

    # The pooled F is a ratio. Given its value, each class maximises `top - value * bottom` alone.
    worth = divide(top, bottom, 0)
    for _ in range(1 + _ROUNDS):
        greatest = np.repeat(np.maximum.reduceat(worth, starts), np.diff(starts, append=len(worth)))
        tied = np.flatnonzero(worth == greatest)
        best = tied[_starts(units[tied])]
        useful = worth[best] > 0
        thresholds = np.full(pools.shape[1] + 1, common)
        thresholds[units[best]] = np.where(useful, scores[best], np.inf)
        yield thresholds[owners]
        value = divide(top[best] @ useful, np.where(useful, bottom[best], idle[best]).sum(), 0)
        worth = top - value * (bottom - idle)


def _starts(values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(first_of_runs(values))


def _last_of_runs(values: np.ndarray) -> np.ndarray:
    return first_of_runs(values[::-1])[::-1]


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
