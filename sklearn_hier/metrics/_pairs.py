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
    """Where each true node meets its predicted one."""
    return (_in_a_tree if graph.is_tree else _in_any_graph)(graph, true, pred)


def _in_a_tree(graph: Graph, true: np.ndarray, pred: np.ndarray) -> Meetings:
    """A row of ancestors is the path from the root, so a binary search finds where two part."""
    paths = graph.ancestors(include_root=True)
    true_start, pred_start = paths.indptr.take(true), paths.indptr.take(pred)
    true_depth, pred_depth = graph.depth.take(true), graph.depth.take(pred)
    deepest = np.minimum(true_depth, pred_depth)
    depth = np.zeros_like(deepest)
    for bit in reversed(range(int(deepest.max(initial=0)).bit_length())):
        # Two paths that agree at some depth agree at all depths above it.
        trial = np.minimum(depth + 2**bit, deepest)
        agree = paths.indices.take(true_start + trial) == paths.indices.take(pred_start + trial)
        depth = np.maximum(depth, trial * agree)
    lowest = paths.indices.take(true_start + depth).astype(np.int64)
    return Meetings(true_depth - depth, pred_depth - depth, lowest)


def _in_any_graph(graph: Graph, true: np.ndarray, pred: np.ndarray) -> Meetings:
    """Each distinct pair is looked at once."""
    true, pred, pair_of_sample = _distinct_pairs(true, pred, graph.size)
    ancestors, steps = graph.ancestry
    size, n_ancestors = graph.size, row_lengths(ancestors)
    # Each of these packs two numbers as ``first * size + second``, so that a minimum goes by both.
    length_and_up, height_and_node = np.empty((2, len(true)), dtype=np.int64)
    for block in row_blocks(n_ancestors[true] + n_ancestors[pred]):
        true_entries, true_keys = _ancestor_entries(graph, true[block])
        pred_entries, pred_keys = _ancestor_entries(graph, pred[block])
        places = places_among(pred_keys, true_keys)
        common = np.flatnonzero(places >= 0)
        pairs, nodes = np.divmod(true_keys[common], size)
        up = steps[true_entries[common]].astype(np.int64)
        down = steps[pred_entries[places[common]]]
        starts = np.flatnonzero(first_of_runs(pairs))
        # Every pair shares the root, so no run is empty, which `reduceat` could not take.
        length_and_up[block] = np.minimum.reduceat((up + down) * size + up, starts)
        height_and_node[block] = np.minimum.reduceat(graph.height[nodes] * size + nodes, starts)
    length, up = np.divmod(length_and_up, size)
    down, lowest = length - up, height_and_node % size
    return Meetings(up[pair_of_sample], down[pair_of_sample], lowest[pair_of_sample])


def _distinct_pairs(true: np.ndarray, pred: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """The two nodes of each distinct pair, and each sample's place among the pairs."""
    true_nodes, rows = distinct_integers(true, size)
    pred_nodes, columns = distinct_integers(pred, size)
    width = len(pred_nodes)
    cells, places = distinct_integers(rows * width + columns, len(true_nodes) * width)
    return true_nodes[cells // width], pred_nodes[cells % width], places


def _ancestor_entries(graph: Graph, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes' entries in the ancestor table, and a rising key of (place, ancestor) for each."""
    ancestors = graph.ancestors(include_root=True)
    entries, lengths = gather(ancestors.indptr, nodes)
    keys = np.repeat(np.arange(len(nodes)) * graph.size, lengths) + ancestors.indices[entries]
    return entries, keys
