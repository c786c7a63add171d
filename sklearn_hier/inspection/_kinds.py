"""Sorts errors by how the prediction relates to the truth."""

from __future__ import annotations

import numpy as np

from sklearn_hier._arrays import gather, row_blocks, row_lengths, row_numbers
from sklearn_hier._targets import Encoded
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.inspection._ledger import Ledger

KINDS = (
    "too general",
    "too specific",
    "sibling",
    "other branch",
    "nothing predicted",
    "extra label",
)
_OTHER_BRANCH, _NOTHING, _EXTRA = 3, 4, 5


def relations(graph: Graph, true: np.ndarray, pred: np.ndarray) -> np.ndarray:
    """The position in KINDS of each pair of different nodes."""
    if not len(true):
        return np.zeros(0, dtype=int)
    ancestors = graph.ancestors(include_root=True)
    siblings = row_lengths(graph.parents[true].multiply(graph.parents[pred])) > 0
    related = [np.ravel(ancestors[true, pred]), np.ravel(ancestors[pred, true]), siblings]
    return np.select(related, [0, 1, 2], _OTHER_BRANCH)


def sort_errors(data: Encoded, weights: np.ndarray, n_examples: int) -> tuple[Ledger, Ledger]:
    """Errors by kind, and by the pair ``true * size + predicted``.

    Among the most specific labels, each missed one is an error, of the closest kind that any wrong
    prediction gives it. Where none is missed, each wrong prediction is an extra label. A pair is
    counted if it gave that kind; for unrelated labels, only if the sample has no other candidates.
    """
    graph = data.hierarchy.graph
    true, pred = graph.most_specific(data.true), graph.most_specific(data.pred)
    all_missed, all_wrong = true > pred, pred > true
    kinds, pairs = Ledger(n_examples), Ledger(n_examples)
    for block in row_blocks((row_lengths(all_missed) + 1) * (row_lengths(all_wrong) + 1)):
        missed, wrong, weight = all_missed[block], all_wrong[block], weights[block]
        rows = row_numbers(missed.indptr)
        positions, lengths = gather(wrong.indptr, rows)
        entry = np.repeat(np.arange(len(rows)), lengths)
        nodes, guesses = missed.indices[entry].astype(np.int64), wrong.indices[positions]
        relation, kind = relations(graph, nodes, guesses), np.full(len(rows), _NOTHING)
        np.minimum.at(kind, entry, relation)
        kinds.add(kind, rows + block.start, weight[rows])

        n_missed, n_wrong = row_lengths(missed), row_lengths(wrong)
        extra = np.flatnonzero(n_missed == 0)
        kinds.add(np.full(len(extra), _EXTRA), extra + block.start, (weight * n_wrong)[extra])
        alone = (n_missed * n_wrong == 1)[rows[entry]]
        counted = (relation == kind[entry]) & ((relation < _OTHER_BRANCH) | alone)
        samples = rows[entry][counted]
        pairs.add((nodes * graph.size + guesses)[counted], samples + block.start, weight[samples])
    return kinds, pairs
