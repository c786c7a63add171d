"""On a tree, when one class is true: the ranking that risks least."""

from __future__ import annotations

import numpy as np

from sklearn_hier.decision._distribution import Distribution


def by_least_risk(distribution: Distribution, labels: np.ndarray) -> np.ndarray:
    """The columns' labels, by the expected height of their common ancestor with the truth."""
    graph, above = distribution.graph, distribution.above.astype(float)
    drops = graph.height - graph.parents @ graph.height  # along a path, these add up to a height
    below, heights = above.T.tocsr(), graph.height[distribution.nodes]
    # A key is a risk with its column in the lowest bits, as sorting is far quicker than argsort.
    bits, first = len(labels).bit_length(), 0
    scale = 2.0 ** (61 - bits) / (graph.height[0] + 1)
    ranked = np.empty((distribution.size, len(labels)), dtype=labels.dtype)
    for part in distribution.blocks((graph.size + len(labels)) / 2):
        risks = (above @ (drops[:, None] * (below @ part.T))).T
        if heights.any():  # a right answer is no mistake, whatever its own height
            risks = risks - part * heights
        keys = ((risks * scale).astype(np.int64, order="C") << bits) | np.arange(len(labels))
        keys.sort()
        ranked[first : first + len(part)] = labels[keys & (2**bits - 1)]
        first += len(part)
    return ranked
