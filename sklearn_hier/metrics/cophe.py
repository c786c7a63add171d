"""CoPHE: each ancestor counts as often as it has labels at or under it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import scipy

from sklearn_hier._parameters import choice
from sklearn_hier._targets import LabelSets
from sklearn_hier._targets._prepared import mark_chosen
from sklearn_hier._utils.arrays import keep_entries, product_blocks
from sklearn_hier.evaluation import NODES, measure
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._icd import icd9_top_blocks
from sklearn_hier.metrics._reduce import Averages, NodeSets


def _below_chapters(hierarchy: Hierarchy) -> np.ndarray:
    """Marks the classes that have a parent, and those ranges of ICD-9 that are blocks to CoPHE."""
    counted = hierarchy.graph.level > 1
    if hierarchy.is_icd:
        blocks = hierarchy.nodes(icd9_top_blocks())
        counted[blocks[blocks >= 0]] = True
    return counted


def _counts_under_nodes(data: LabelSets) -> NodeSets:
    """For each node, how many labels of a side lie at or under it (Falis et al., 2021)."""
    data, graph = data.tidied(), data.hierarchy.graph
    ancestors = graph.ancestors()
    if data.hierarchy.root is None:
        ancestors = keep_entries(ancestors, _below_chapters(data.hierarchy)[ancestors.indices])

    def blocks() -> Iterator[tuple[scipy.sparse.csr_array, ...]]:
        for block in product_blocks(ancestors, data.true, data.pred):
            # With integers the product counts the labels under a node, where booleans would only
            # mark it.
            true = data.true[block].astype(np.int64) @ ancestors
            pred = data.pred[block].astype(np.int64) @ ancestors
            yield true.minimum(pred), true, pred

    return NodeSets.over(data, blocks)


_AVERAGE = choice(
    ("micro", "samples", "macro"),
    "All counts pooled, or the mean over samples, or over the classes that occur or that `labels` "
    "lists. Macro-F1 is the F1 of macro precision and recall.",
)
COPHE = NODES.then(mark_chosen).then(_counts_under_nodes).then(Averages, average=_AVERAGE)


@measure("cophe_precision", COPHE)
def cophe_precision_score(counts: Averages) -> Tally:
    """The share of the predicted counts that the truth has too.

    A class counts once for each label at or under it. Classes without a parent are left out,
    except the ranges of ICD-9 that lie directly above their categories.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    hierarchical_precision_score : Counts each ancestor once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, cophe_precision_score
    >>> codes = Hierarchy([("eye", "364"), ("364", "364.1"), ("364", "364.2")])
    >>> cophe_precision_score([{"364.1"}], [{"364.1", "364.2"}], hierarchy=codes)
    0.5
    """
    return counts.fscore(0)


@measure("cophe_recall", COPHE)
def cophe_recall_score(counts: Averages) -> Tally:
    """The share of the true counts that the prediction has too.

    A class counts once for each label at or under it. Classes without a parent are left out,
    except the ranges of ICD-9 that lie directly above their categories.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    hierarchical_recall_score : Counts each ancestor once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, cophe_recall_score
    >>> codes = Hierarchy([("eye", "364"), ("364", "364.1"), ("364", "364.2")])
    >>> cophe_recall_score([{"364.1"}], [{"364.1", "364.2"}], hierarchy=codes)
    1.0
    """
    return counts.fscore(np.inf)


@measure("cophe_f1", COPHE)
def cophe_f1_score(counts: Averages) -> Tally:
    """The harmonic mean of count-preserving precision and recall.

    A class counts once for each label at or under it. Classes without a parent are left out,
    except the ranges of ICD-9 that lie directly above their categories.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    hierarchical_f1_score : Counts each ancestor once.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, cophe_f1_score
    >>> codes = Hierarchy([("eye", "364"), ("364", "364.1"), ("364", "364.2")])
    >>> cophe_f1_score([{"364.1"}], [{"364.1", "364.2"}], hierarchy=codes)
    0.666...
    """
    return counts.f1_of_means() if counts.average == "macro" else counts.f1()
