"""Exact LCA precision, recall and F. docs/measures.md defines them.

Each side is extended only up to where it meets the other, so a deep class earns no credit for its
many ancestors. Unlike in `hemkit`, the result does not depend on how the labels are numbered.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from sklearn_hier._parameters import PARAMETERS, choice
from sklearn_hier._targets import LabelSets
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.evaluation import NODES, function, measure
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.exceptions import LimitError
from sklearn_hier.hierarchy._graph import meetings
from sklearn_hier.metrics._kernels import lca_search as kernel
from sklearn_hier.metrics._kernels.runner import GAVE_UP, Problem
from sklearn_hier.metrics._reduce import BETA_OR_1, Averages, Counts, is_unset


def _counts_of_single_labels(data: LabelSets) -> Counts:
    """With at most one label a side, the graphs are the two ways up to where they meet."""
    n_true, n_pred = row_lengths(data.true), row_lengths(data.pred)
    # The two ways share only the node at which they meet.
    overlap = n_true & n_pred
    both = np.flatnonzero(overlap)
    true = data.true.indices[data.true.indptr[both]]
    pred = data.pred.indices[data.pred.indptr[both]]
    met = meetings(data.hierarchy.graph, true, pred)
    n_true[both], n_pred[both] = met.up + 1, met.down + 1
    return Counts(overlap, n_true, n_pred)


def _search_lca_graphs(data: LabelSets, *, n_jobs: int | None) -> Counts:
    """The sizes of each sample's two graphs and of their overlap (Kosmopoulos et al., 2015).

    There are three ways, each exact: a formula for single labels, the compiled search, and an
    integer program for the few rows on which that gives up.
    """
    n_true, n_pred = row_lengths(data.true), row_lengths(data.pred)
    lengths = n_true + n_pred
    limits.check(
        lengths.max(),
        limits.LCA_LABELS,
        f"labels in sample {data.positions[lengths.argmax()]} for the LCA measure",
        "Predict fewer labels, or use the hierarchical measure.",
    )
    graph = data.hierarchy.graph
    if n_true.max() <= 1 and n_pred.max() <= 1 and graph.has_small_table:
        return _counts_of_single_labels(data)
    problem = Problem.of(graph.parents, data.true, data.pred)
    out = np.empty((len(lengths), 3), dtype=np.int64)
    solved: dict[tuple[bytes, ...], tuple[int, int, int]] = {}

    def solve_the_rest(block: np.ndarray, start: int) -> None:
        """The integer program takes the rows that the kernel gave up, each distinct one once."""
        for row in (np.flatnonzero(block[:, 0] == GAVE_UP) + start).tolist():
            key = tuple(side[[row]].indices.tobytes() for side in (data.true, data.pred))
            if key not in solved:
                true, pred = lca_node_sets(data, row, data.positions[row])
                solved[key] = len(true & pred), len(true), len(pred)
            out[row] = solved[key]

    kernel.count_rows.run(
        problem, partial(kernel.make_scratch, problem), out, n_jobs, solve_the_rest
    )
    return Counts(*out.T.copy())


def lca_node_sets(data: LabelSets, row: int, sample: object) -> tuple[set[int], set[int]]:
    """The nodes of one row's true and predicted graphs. Messages call it `sample`."""
    # Imported late, because few calls need the solver.
    from sklearn_hier.metrics._kernels.lca_program import best_graphs

    true, pred = (side[[row]].indices.tolist() for side in (data.true, data.pred))
    try:
        return best_graphs(data.hierarchy.graph, true, pred)
    except LimitError as error:
        raise LimitError(
            f"The exact LCA of sample {sample} (counting from 0; {len(true):,} true and "
            f"{len(pred):,} predicted labels) is out of reach. {error}"
        ) from None


def _lca_averages(counts: Counts, *, average: str, zero_division: Any) -> Averages:
    """A sample that is rightly given no label is as right as one can be, so it scores 1."""
    if average == "samples" and is_unset(zero_division):
        is_rightly_empty = counts.n_true + counts.n_pred == 0
        overlap, n_true, n_pred = (sizes + is_rightly_empty for sizes in counts)
        counts = counts._replace(overlap=overlap, n_true=n_true, n_pred=n_pred)
    return Averages(counts, average=average, zero_division=zero_division)


_ZERO_DIVISION = PARAMETERS["zero_division"]._replace(
    text=PARAMETERS["zero_division"].text + " Unless it is passed, a sample that is rightly given "
    "no label scores 1 in a mean over samples."
)
_AVERAGE = choice(("samples", "micro"), "The mean of the samples' scores, or their counts pooled.")
SEARCHED = NODES.then(_search_lca_graphs)
LCA = SEARCHED.then(_lca_averages, average=_AVERAGE, zero_division=_ZERO_DIVISION)


@function(SEARCHED, weighted=False)
def lca_counts(counts: Counts) -> Counts:
    """The sizes of each sample's sets, extended up to their lowest common ancestors.

    Returns
    -------
    Counts
        A named tuple of integer arrays: ``overlap``, ``n_true`` and ``n_pred``. All are 0 for an
        unlabelled sample.

    See Also
    --------
    lca_precision_recall_fscore : The scores that follow from them.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_counts
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_counts(["cat"] * 3, ["dog", "animal", "oak"], hierarchy=taxa)
    Counts(overlap=array([1, 1, 1]), n_true=array([2, 2, 3]), n_pred=array([2, 1, 3]))
    """
    return counts


@function(LCA, beta=BETA_OR_1)
def lca_precision_recall_fscore(sets: Averages, *, beta: float) -> tuple[Tally, ...]:
    """Precision, recall and F of the label sets, extended up to their lowest common ancestors.

    Ties between ancestors are resolved exactly, so names and order never change the result.

    Returns
    -------
    precision : float
        The share of what is predicted that is true.
    recall : float
        The share of what is true that is predicted.
    fscore : float
        Their weighted harmonic mean.

    See Also
    --------
    hemkit_scores : With the tie rules behind published BioASQ figures.

    References
    ----------
    .. [1] A. Kosmopoulos, I. Partalas, E. Gaussier, G. Paliouras and I. Androutsopoulos,
       "Evaluation measures for hierarchical classification: a unified view and novel approaches",
       2015. The rules for ties are this project's own.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_precision_recall_fscore
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_precision_recall_fscore(["cat"], ["animal"], hierarchy=taxa)
    (1.0, 0.5, 0.666...)
    """
    return sets.all_three(beta)


@measure("lca_precision", LCA)
def lca_precision_score(sets: Averages) -> Tally:
    """Precision of the label sets, extended up to their lowest common ancestors.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    lca_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_precision_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_precision_score(["cat"], ["animal"], hierarchy=taxa)
    1.0
    """
    return sets.fscore(0)


@measure("lca_recall", LCA)
def lca_recall_score(sets: Averages) -> Tally:
    """Recall of the label sets, extended up to their lowest common ancestors.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    lca_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_recall_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_recall_score(["cat"], ["animal"], hierarchy=taxa)
    0.5
    """
    return sets.fscore(np.inf)


@measure("lca_f1", LCA)
def lca_f1_score(sets: Averages) -> Tally:
    """The harmonic mean of LCA precision and recall.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    lca_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_f1_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_f1_score(["cat"], ["animal"], hierarchy=taxa)
    0.666...
    """
    return sets.fscore(1)


@measure("lca_fbeta", LCA)
def lca_fbeta_score(sets: Averages, *, beta: float) -> Tally:
    """The weighted harmonic mean of LCA precision and recall.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    lca_precision_recall_fscore : Precision, recall and F at once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_fbeta_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_fbeta_score(["cat"], ["animal"], hierarchy=taxa, beta=2)
    0.555...
    """
    return sets.fscore(beta)
