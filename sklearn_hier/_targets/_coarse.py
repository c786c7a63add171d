"""Cuts predictions back to a truth that stops early."""

from __future__ import annotations

import numpy as np
import scipy

from sklearn_hier._utils.arrays import (
    entry_keys,
    gather,
    pattern,
    places_among,
    product_blocks,
    row_numbers,
    row_offsets,
)
from sklearn_hier.hierarchy._graph import Graph


def cut_back(
    graph: Graph,
    true: scipy.sparse.csr_array,
    pred: scipy.sparse.csr_array,
    n_classes: float = np.inf,
) -> scipy.sparse.csr_array:
    """Replace each predicted node by the most specific true nodes above it, if there are any.

    If `n_classes` is given, only so many of the first nodes can be replaced. Each row keeps its
    order, and may repeat a node.
    """
    ancestors, specific = graph.ancestors(include_root=True), graph.most_specific(true)
    parts = []
    for block in product_blocks(ancestors, pred):
        part = pred[block]
        positions, lengths = gather(ancestors.indptr, part.indices)
        entries, above = np.repeat(np.arange(part.nnz), lengths), ancestors.indices[positions]
        rows = row_numbers(part.indptr)[entries]
        # Each predicted node is paired with each of its ancestors. Keep the pairs whose ancestor is
        # a most specific true node; and for a prediction without one, the pair with itself.
        is_true = places_among(entry_keys(specific[block]), rows * graph.size + above) >= 0
        is_true &= part.indices[entries] < n_classes
        is_cut = np.bincount(entries[is_true], minlength=part.nnz) > 0
        is_itself = above == part.indices[entries]
        kept = is_true | (is_itself & ~is_cut[entries])
        parts.append(pattern(row_offsets(rows[kept], part.shape[0]), above[kept], graph.size))
    return scipy.sparse.vstack(parts, format="csr")
