"""Folds in which every class of the hierarchy is about equally frequent."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from sklearn_hier._arrays import pattern
from sklearn_hier._targets import check_hierarchy, encode_target
from sklearn_hier.hierarchy import Hierarchy


class HierarchicalStratifiedKFold(BaseCrossValidator):
    """K folds that balance every node of the hierarchy, for every form of ``y``.

    Samples are dealt out rarest class first. Each goes to a fold with the fewest of its rarest
    class, and among those to the one that has least of its other classes and their ancestors. So
    a class rarer than the number of folds is balanced through its ancestors. Fold sizes differ by
    at most one.

    Parameters
    ----------
    hierarchy : Hierarchy or "paths"
    n_splits : int, default=5
    classes : list, optional
        The names of the columns of an indicator target.
    shuffle : bool, default=False
        Deal out equally rare samples in random order.
    random_state : int or RandomState, optional
    handle_unknown : {"error", "isolate", "ignore"}, default="error"

    Examples
    --------
    >>> from sklearn_hier import HierarchicalStratifiedKFold, Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "fir")])
    >>> y = ["cat", "dog", "oak", "fir"]
    >>> [[y[i] for i in test] for _, test in HierarchicalStratifiedKFold(taxa, 2).split(y, y)]
    [['dog', 'oak'], ['cat', 'fir']]
    """

    def __init__(
        self,
        hierarchy: Hierarchy | str,
        n_splits: int = 5,
        *,
        classes: Any = None,
        shuffle: bool = False,
        random_state: Any = None,
        handle_unknown: str = "error",
    ) -> None:
        check_hierarchy(hierarchy)
        if not isinstance(n_splits, int | np.integer) or n_splits < 2:
            raise ValueError(f"n_splits must be an integer of 2 or more; got {n_splits!r}.")
        if random_state is not None and not shuffle:
            raise ValueError("random_state has no effect unless shuffle=True.")
        self.hierarchy = hierarchy
        self.n_splits: int = n_splits
        self.classes = classes
        self.shuffle = shuffle
        self.random_state = random_state
        self.handle_unknown = handle_unknown

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training and test positions of each fold. `groups` is not used."""
        if y is None:
            raise ValueError("Stratifying needs the target: call split(X, y).")
        _, labels, hierarchy = encode_target(y, self.hierarchy, self.classes, self.handle_unknown)
        count = labels.shape[0]
        given = X.shape[0] if hasattr(X, "shape") else count if X is None else len(X)
        if given != count:
            raise ValueError(f"X has {given:,} samples and y has {count:,}.")
        if count < self.n_splits:
            raise ValueError(f"n_splits={self.n_splits} is more than n_samples={count}.")
        root = pattern(np.arange(count + 1), np.zeros(count), labels.shape[1])
        nodes = labels @ hierarchy._graph.ancestors() + root
        nodes.sort_indices()
        rng = check_random_state(self.random_state) if self.shuffle else None
        folds = _deal(nodes, self.n_splits, rng)
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _deal(nodes: sparse.csr_array, n_splits: int, rng: np.random.RandomState | None) -> np.ndarray:
    """Each sample's fold. Every row of `nodes` holds the root.

    A node's *load* in a fold is the share of its samples that are there. Adding a sample where its
    nodes' loads are least adds least to the chi-square distance from perfect balance.
    """
    count, size = nodes.shape
    frequency = np.bincount(nodes.indices, minlength=size)
    share = 1 / np.maximum(frequency, 1)
    by_rarity = np.lexsort((-np.arange(size), frequency))  # of equally rare nodes, the deeper first
    rank = np.minimum.reduceat(np.argsort(by_rarity)[nodes.indices], nodes.indptr[:-1])
    rarest = by_rarity[rank]
    order = np.arange(count) if rng is None else rng.permutation(count)
    order = order[
        np.argsort(rank[order] if rng is None else frequency[rarest[order]], kind="stable")
    ]

    load, folds = np.zeros((size, n_splits)), np.empty(count, dtype=int)
    bounds, priority = nodes.indptr.tolist(), frequency * (size + 1.0)
    for row, rare in zip(order.tolist(), rarest[order].tolist()):
        own = nodes.indices[bounds[row] : bounds[row + 1]]
        folds[row] = fold = (load.take(own, 0).sum(0) + load[rare] * priority[rare]).argmin()
        load[own, fold] += share.take(own)

    # Even out the sizes by the moves that disturb the balance least.
    sizes, own_share = np.bincount(folds, minlength=n_splits), nodes @ share
    while sizes.max() - sizes.min() > 1:
        full, short = sizes.argmax(), sizes.argmin()
        rows, lack = np.flatnonzero(folds == full), load[:, short] - load[:, full]
        harm = nodes[rows] @ lack + own_share[rows] + size * (lack[rarest[rows]] > -1e-12)
        row = rows[harm.argmin()]
        own = nodes.indices[bounds[row] : bounds[row + 1]]
        load[own, full] -= share[own]
        load[own, short] += share[own]
        folds[row], sizes[full], sizes[short] = short, sizes[full] - 1, sizes[short] + 1
    return folds
