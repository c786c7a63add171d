"""Path-constrained F: a predicted class is right only along with all its ancestors."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from sklearn_hier._targets import LabelSets
from sklearn_hier._targets._chosen import mark_chosen
from sklearn_hier._utils.arrays import gather, keep_entries, offsets, product_blocks, row_numbers
from sklearn_hier.evaluation import NODES, measure
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.metrics._reduce import Averages, NodeSets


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
