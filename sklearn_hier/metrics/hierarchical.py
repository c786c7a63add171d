"""Hierarchical precision, recall and F: label sets extended by all their ancestors.

On a DAG that is every ancestor, by every way up. The root is left out unless `include_root` is set,
because all samples share it, and it would give credit to any answer.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label
from sklearn_hier._targets import LabelSets
from sklearn_hier._targets._prepared import mark_chosen
from sklearn_hier._utils.arrays import gather, keep_entries, offsets, product_blocks, row_numbers
from sklearn_hier.evaluation import NODES, function, measure
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.hierarchy._graph import closed_sizes
from sklearn_hier.metrics._reduce import BETA_OR_1, Averages, Counts, NodeSets


def _closed_sets(data: LabelSets, *, include_root: bool) -> NodeSets:
    """Each side with all its ancestors, as Kiritchenko et al. (2006) define the measure."""
    blocks = partial(data.hierarchy.graph.closed, data.true, data.pred, include_root=include_root)
    sets = NodeSets.over(data, blocks)
    # Averages over samples need only the sizes of the sets. Counting without building them is about
    # nine times as fast on MeSH, but cannot leave out the classes that are not chosen.
    if data.chosen is None and not data.hierarchy.graph.prefers_walking(data.true, data.pred):
        sets.sizes = partial(closed_sizes, data.hierarchy.graph, data.true, data.pred, include_root)
    return sets


def check_root(*, hierarchy: Any, include_root: bool, labels: list[Label] | None) -> None:
    """Refuse a chosen root that is not counted: it would be a class that always scores 0."""
    if not include_root and getattr(hierarchy, "root", None) in (labels or ()):
        raise ValueError(
            f"labels has the root, {hierarchy.root!r}. Remove it, or pass include_root=True."
        )


CLOSED = NODES.then(mark_chosen).then(_closed_sets, check_root)
HIERARCHICAL = CLOSED.then(Averages)


@function(CLOSED, weighted=False)
def hierarchical_counts(sets: NodeSets) -> Counts:
    """The sizes of each sample's sets, with their ancestors.

    Returns
    -------
    Counts
        A named tuple of integer arrays: ``overlap``, ``n_true`` and ``n_pred``. All are 0 for an
        unlabelled sample.

    See Also
    --------
    hierarchical_precision_recall_fscore : The scores that follow from them.

    Examples
    --------
    >>> from sklearn_hier import hierarchical_counts
    >>> hierarchical_counts([["A", "a"]], [["A", "b"]], hierarchy="paths")
    Counts(overlap=array([1]), n_true=array([2]), n_pred=array([2]))
    """
    return sets.counts


@function(HIERARCHICAL, beta=BETA_OR_1)
def hierarchical_precision_recall_fscore(sets: Averages, *, beta: float) -> tuple[Tally, ...]:
    """Precision, recall and F of the label sets, each extended by all its ancestors.

    Returns
    -------
    precision : float or ndarray
        The share of what is predicted that is true; an array if `average` is None.
    recall : float or ndarray
        The share of what is true that is predicted; an array if `average` is None.
    fscore : float or ndarray
        Their weighted harmonic mean; an array if `average` is None.

    See Also
    --------
    lca_precision_recall_fscore : Only up to the lowest common ancestors.

    References
    ----------
    .. [1] S. Kiritchenko, S. Matwin and A. F. Famili, "Functional annotation of genes using
       hierarchical text categorization", 2005.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_precision_recall_fscore
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_precision_recall_fscore(["cat"], ["animal"], hierarchy=taxa)
    (1.0, 0.5, 0.666...)
    """
    return sets.all_three(beta)


@measure("hierarchical_precision", HIERARCHICAL)
def hierarchical_precision_score(sets: Averages) -> Tally:
    """The share of the predicted labels and their ancestors that are true.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    hierarchical_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_precision_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_precision_score(["cat"], ["animal"], hierarchy=taxa)
    1.0
    """
    return sets.fscore(0)


@measure("hierarchical_recall", HIERARCHICAL)
def hierarchical_recall_score(sets: Averages) -> Tally:
    """The share of the true labels and their ancestors that are predicted.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    hierarchical_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_recall_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_recall_score(["cat"], ["animal"], hierarchy=taxa)
    0.5
    """
    return sets.fscore(np.inf)


@measure("hierarchical_f1", HIERARCHICAL)
def hierarchical_f1_score(sets: Averages) -> Tally:
    """The harmonic mean of hierarchical precision and recall.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    hierarchical_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_f1_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_f1_score(["cat"], ["animal"], hierarchy=taxa)
    0.666...
    """
    return sets.fscore(1)


@measure("hierarchical_fbeta", HIERARCHICAL)
def hierarchical_fbeta_score(sets: Averages, *, beta: float) -> Tally:
    """The weighted harmonic mean of hierarchical precision and recall.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    hierarchical_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_fbeta_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_fbeta_score(["cat"], ["animal"], hierarchy=taxa, beta=2)
    0.555...
    """
    return sets.fscore(beta)


# --------------------------------------------------------------------------------------------------
# Path-constrained F: a predicted class is right only along with all its ancestors.
# --------------------------------------------------------------------------------------------------


def constrained_sets(data: LabelSets) -> NodeSets:
    """The sets of Yu et al. (2022). Hits come first, as they are not all that the sides share."""
    data, ancestors = data.tidied(), data.hierarchy.graph.ancestors()

    def blocks() -> Iterator[tuple[scipy.sparse.csr_array, ...]]:
        for block in product_blocks(ancestors, data.true, data.pred):
            true, pred = data.true[block] @ ancestors, data.pred[block]
            if data.hierarchy.is_paths:  # A path names every class on its way.
                pred = pred @ ancestors
            else:
                pred = keep_entries(pred, pred.indices > 0)  # Leave out the root.
            yield _with_all_ancestors(true.multiply(pred).tocsr(), ancestors), true, pred

    return NodeSets.over(data, blocks)


def _with_all_ancestors(
    sets: scipy.sparse.csr_array, ancestors: scipy.sparse.csr_array
) -> scipy.sparse.csr_array:
    """The entries whose ancestors are all in the same row."""
    # A key numbers a (row, node) pair, so that one search serves all rows.
    row_keys = row_numbers(sets.indptr) * sets.shape[1]
    positions, n_needed = gather(ancestors.indptr, sets.indices)
    needed = np.repeat(row_keys, n_needed) + ancestors.indices[positions]
    is_lacking = ~np.isin(needed, row_keys + sets.indices)
    n_lacking = np.diff(offsets(is_lacking)[offsets(n_needed)])  # summed for each entry
    return keep_entries(sets, n_lacking == 0)


@measure("constrained_f1", NODES.then(mark_chosen).then(constrained_sets).then(Averages))
def constrained_f1_score(sets: Averages) -> Tally:
    """F1 of predictions as given, in which a class is a hit only if all its ancestors are too.

    The truth gets its ancestors; the prediction must name its own, as a path does. The root is
    left out.

    Returns
    -------
    float or ndarray
        From 0 to 1; an array if `average` is None.

    See Also
    --------
    hierarchical_f1_score : Adds the prediction's ancestors, and is equal where it has them.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, constrained_f1_score
    >>> taxa = Hierarchy([("animal", "cat"), ("plant", "oak")])
    >>> constrained_f1_score([{"cat", "oak"}], [{"animal", "cat", "oak"}], hierarchy=taxa)
    0.571...
    """
    return sets.fscore(1)
