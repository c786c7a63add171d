"""Where the ways up from two single nodes meet."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sklearn_hier._utils.arrays import (
    distinct_integers,
    first_of_runs,
    gather,
    places_among,
    row_blocks,
    row_lengths,
)
from sklearn_hier.hierarchy._graph import Graph


class Meetings(NamedTuple):
    """For each pair. Of the shortest ways up and then down, the one with the fewest steps up."""

    up: np.ndarray
    down: np.ndarray
    lowest: np.ndarray  # the common ancestor of least height, which need not be on that way


def meetings(graph: Graph, true: np.ndarray, pred: np.ndarray) -> Meetings:
    """Each distinct pair is looked at once."""
    (trues, rows), (preds, columns) = (distinct_integers(x, graph.size) for x in (true, pred))
    pairs, which = distinct_integers(rows * len(preds) + columns, len(trues) * len(preds))
    true, pred = trues[pairs // len(preds)], preds[pairs % len(preds)]
    (ancestors, steps), size = graph.ancestry, graph.size
    sizes, found = row_lengths(ancestors), np.empty((2, len(pairs)), dtype=np.int64)
    for block in row_blocks(sizes[true] + sizes[pred]):
        entries, keys = [], []
        for nodes in (true[block], pred[block]):
            positions, lengths = gather(ancestors.indptr, nodes)
            entries.append(positions)
            keys.append(
                np.repeat(np.arange(len(nodes)) * size, lengths) + ancestors.indices[positions]
            )
        places = places_among(keys[1], keys[0])
        common = np.flatnonzero(places >= 0)
        owners, nodes = np.divmod(keys[0][common], size)
        up, down = steps[entries[0][common]].astype(np.int64), steps[entries[1][places[common]]]
        orders = (up + down) * size + up, graph.height[nodes] * size + nodes
        found[:, block] = np.minimum.reduceat(orders, np.flatnonzero(first_of_runs(owners)), axis=1)
    length, up = np.divmod(found[0], size)
    return Meetings(up[which], (length - up)[which], (found[1] % size)[which])
