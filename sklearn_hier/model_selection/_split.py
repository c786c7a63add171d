"""Folds in which every class of the hierarchy is about equally frequent.

Each sample counts for its labels and all their ancestors. As in iterative stratification, the
rarest classes are dealt out first, while there is still freedom to balance them. A lone sample is a
group of one, so `_Dealer` knows only groups.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from sklearn_hier._docstrings import documented
from sklearn_hier._parameters import check_groups
from sklearn_hier._stored import with_old_defaults
from sklearn_hier._targets import Reader, check_hierarchy, encode_target
from sklearn_hier._utils.arrays import check_aligned, pattern, unwrap
from sklearn_hier.hierarchy import as_hierarchy


@with_old_defaults
@documented
class HierarchicalStratifiedKFold(BaseCrossValidator):
    """K folds that balance every node of the hierarchy, for every form of ``y``.

    Samples are dealt out rarest class first. Each goes to a fold with the fewest of its rarest
    class, and among those to the one that has least of its other classes and their ancestors. So
    a class rarer than the number of folds is balanced through its ancestors. Fold sizes differ by
    at most one. Given `groups`, it deals out whole groups, and sizes are as even as those allow.

    Parameters
    ----------
    n_splits : int, default=5
        The number of folds.
    classes : list, optional
        The names of the columns of an indicator target.
    shuffle : bool, default=False
        Deal out equally rare samples in random order.
    random_state : int or RandomState, optional
        Seeds the shuffling.

    See Also
    --------
    sklearn.model_selection.StratifiedGroupKFold : For one label a sample, without a hierarchy.

    Examples
    --------
    >>> from sklearn_hier import HierarchicalStratifiedKFold, Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "fir")])
    >>> y = ["cat", "dog", "oak", "fir"]
    >>> [[y[i] for i in test] for _, test in HierarchicalStratifiedKFold(taxa, 2).split(y, y)]
    [['dog', 'oak'], ['cat', 'fir']]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self,
        hierarchy: Any,
        n_splits: int = 5,
        *,
        classes: Any = None,
        id2label: Any = None,
        shuffle: bool = False,
        random_state: Any = None,
        handle_unknown: str = "error",
    ) -> None:
        check_hierarchy(hierarchy)
        if not isinstance(n_splits, int | np.integer) or n_splits < 2:
            raise ValueError(f"n_splits must be an integer of 2 or more; got {n_splits!r}.")
        if random_state is not None and not shuffle:
            raise ValueError("random_state has no effect unless shuffle=True.")
        self.hierarchy = as_hierarchy(hierarchy)
        self.n_splits: int = n_splits
        self.classes = classes
        self.id2label = id2label
        self.shuffle = shuffle
        self.random_state = random_state
        self.handle_unknown = handle_unknown

    @documented
    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds, which depends on none of the arguments.

        Returns
        -------
        int
            `n_splits`.
        """
        return self.n_splits

    @documented
    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Deal the samples into folds, keeping each of the `groups` in one.

        Yields
        ------
        train, test : ndarray
            The positions of a fold's samples.
        """
        if y is None:
            raise ValueError("Stratifying needs the target: call split(X, y).")
        reader = Reader(self.hierarchy, self.classes, self.id2label)
        _, labels, hierarchy = encode_target(y, reader, self.handle_unknown)
        count = labels.shape[0]
        if X is not None:
            given = X.shape[0] if hasattr(X, "shape") else len(X)
            if given != count:
                raise ValueError(f"X has {given:,} samples and y has {count:,}.")
        check_aligned({"y": unwrap(y).index, "groups": unwrap(groups).index})
        units = np.arange(count) if groups is None else check_groups(groups, count)
        if units.max() + 1 < self.n_splits:
            what = "n_samples" if groups is None else "n_groups"
            raise ValueError(f"n_splits={self.n_splits} is more than {what}={units.max() + 1}.")
        root = pattern(np.arange(count + 1), np.zeros(count), labels.shape[1])
        members = sparse.csr_array((np.ones(count), (units, np.arange(count))))
        nodes = members @ (labels @ hierarchy.graph.ancestors() + root)
        nodes.sort_indices()
        rng = check_random_state(self.random_state) if self.shuffle else None
        folds = _Dealer(nodes, self.n_splits).deal(rng)[units]
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


class _Dealer:
    """Deals out the rows of `nodes`, each of which counts a group's samples of each node.

    Every sample has the root. A node's *load* in a fold is the share of its samples that are
    there. Adding a group where its nodes' loads are least adds least to the chi-square distance
    from perfect balance.
    """

    def __init__(self, nodes: sparse.csr_array, n_splits: int) -> None:
        self.nodes, self.n_splits = nodes, n_splits
        n_groups, n_nodes = nodes.shape
        starts = nodes.indptr[:-1]
        self.group_sizes = nodes.data[starts]  # a row's first entry is the root's
        self.frequency = np.bincount(nodes.indices, nodes.data, n_nodes)
        share = 1 / np.maximum(self.frequency, 1)
        self.entry_loads = nodes.data * share[nodes.indices]
        self.disturbance = nodes.power(2) @ share  # how much each group can upset the balance
        # Of equally rare nodes, the deeper comes first.
        by_rarity = np.lexsort((-np.arange(n_nodes), self.frequency))
        self.rarest_rank = np.minimum.reduceat(np.argsort(by_rarity)[nodes.indices], starts)
        self.rarest = by_rarity[self.rarest_rank]  # each group's rarest node
        self.load = np.zeros((n_nodes, n_splits))
        self.folds = np.empty(n_groups, dtype=int)

    def deal(self, rng: np.random.RandomState | None) -> np.ndarray:
        """The fold of each group."""
        self._place(self._order(rng))
        self._even_out_sizes()
        return self.folds

    def _order(self, rng: np.random.RandomState | None) -> np.ndarray:
        """Groups of several samples, most disturbing first; then lone ones, rarest first."""
        if rng is None:
            order, rarity = np.arange(len(self.folds)), self.rarest_rank
        else:
            order = rng.permutation(len(self.folds))
            rarity = self.frequency[self.rarest[order]]
        disturbance = np.where(self.group_sizes > 1, self.disturbance, 0)[order]
        return order[np.lexsort((rarity, -disturbance))]

    def _place(self, order: np.ndarray) -> None:
        nodes, load, bounds = self.nodes, self.load, self.nodes.indptr.tolist()
        # For a lone sample, the load of its rarest node outweighs all the others.
        outweighing = self.frequency[self.rarest] * (len(load) + 1.0)
        priority = np.where(self.group_sizes == 1, outweighing, 0)
        for group, rarest in zip(order.tolist(), self.rarest[order].tolist()):
            entries = slice(bounds[group], bounds[group + 1])
            held = nodes.indices[entries]
            costs = (load.take(held, 0) * nodes.data[entries, None]).sum(0)
            fold = (costs + load[rarest] * priority[group]).argmin()
            self.folds[group] = fold
            load[held, fold] += self.entry_loads[entries]

    def _even_out_sizes(self) -> None:
        """Move groups to the smallest fold, by the moves that disturb the balance least."""
        nodes, load, folds = self.nodes, self.load, self.folds
        sizes = np.bincount(folds, self.group_sizes, self.n_splits)
        while (movable := self.group_sizes < sizes[folds] - sizes.min()).any():
            can_give = np.bincount(folds[movable], minlength=self.n_splits) > 0
            source, target = np.where(can_give, sizes, 0).argmax(), sizes.argmin()
            groups = np.flatnonzero(movable & (folds == source))
            surplus = load[:, target] - load[:, source]
            has_enough_of_rarest = surplus[self.rarest[groups]] > -1e-12
            harm = nodes[groups] @ surplus + self.disturbance[groups]
            harm += np.where(has_enough_of_rarest, len(load), 0)
            group = groups[harm.argmin()]

            entries = slice(nodes.indptr[group], nodes.indptr[group + 1])
            load[nodes.indices[entries], source] -= self.entry_loads[entries]
            load[nodes.indices[entries], target] += self.entry_loads[entries]
            folds[group] = target
            sizes[source] -= self.group_sizes[group]
            sizes[target] += self.group_sizes[group]
