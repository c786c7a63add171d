"""scikit-learn's average precision, over the closed truth and the propagated scores."""

from __future__ import annotations

from typing import Any

import numpy as np

from sklearn_hier._arrays import offsets
from sklearn_hier._labels import check_choice, sorted_order
from sklearn_hier._targets import check_weights, find_nodes
from sklearn_hier._targets._scores import encode_scores
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import AVERAGES, divide, mean_tally
from sklearn_hier.metrics._score_blocks import Entries, ScoreBlocks
from sklearn_hier.metrics.ranking import count_at_least


def _by_group(
    blocks: ScoreBlocks, average: str | None, weights: np.ndarray, group_weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's average precision and true weight. A group is a sample, a node, or all pairs.

    Precision only matters at the scores of true pairs, so the other pairs are just counted into
    the gaps between those. `group_weight` is the weight of all of a group's pairs.
    """

    def groups(entries: Entries) -> np.ndarray:
        if average == "micro":
            return np.zeros(len(entries.rows), dtype=np.int64)
        return entries.rows if average == "samples" else entries.nodes

    true = Entries(*map(np.concatenate, zip(*(block.true for block in blocks))))
    order = np.lexsort((true.scores, groups(true)))
    group, levels, weight = groups(true)[order], true.scores[order], weights[true.rows[order]]
    indptr = offsets(np.bincount(group, minlength=len(group_weight)))

    def reached(gaps: np.ndarray) -> np.ndarray:
        """The weight at or above each true pair, within its group."""
        tail = np.append(np.cumsum(gaps[::-1])[::-1], 0)
        return tail[:-1] - tail[indptr[group + 1]]

    def gaps_of(entries: Entries) -> np.ndarray:
        """Add each pair's weight to the last true pair of its group that does not outscore it."""
        own = groups(entries)
        higher = count_at_least(levels, indptr, own, np.nextafter(entries.scores, np.inf))
        last = indptr[own + 1] - np.where(entries.scores == np.inf, 0, higher) - 1
        inside = last >= indptr[own]
        return np.bincount(last[inside], weights[entries.rows[inside]], len(levels))

    retrieved = reached(sum((gaps_of(block.scored) for block in blocks), np.zeros(len(levels))))
    retrieved = np.where(levels > blocks.floor, retrieved, group_weight[group])
    precision = divide(reached(gaps_of(true)), retrieved, 0)
    support = np.bincount(group, weight, len(group_weight))
    return divide(np.bincount(group, weight * precision, len(support)), support, np.nan), support


def hierarchical_average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    average: str | None = "micro",
    exclude: Any = None,
    propagate: str = "max",
    include_root: bool = False,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> Any:
    """The area under the precision-recall curve of all (sample, node) pairs.

    A node with no scored class at or below it scores 0, or ranks last if some scores are negative.

    Parameters
    ----------
    y_true, y_score, hierarchy, classes, propagate, include_root, sample_weight, handle_unknown
        As in `fmax_score`.
    average : {"micro", "samples", "macro", "weighted", None}, default="micro"
        Samples and nodes with no true pair are left out. None gives a value for each node in the
        truth, in sorted label order.
    exclude : list, optional
        Classes to leave out, such as the Gene Ontology's three top terms.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_average_precision_score
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> options = {"hierarchy": taxa, "classes": ["cat", "dog"]}
    >>> hierarchical_average_precision_score(["cat"], [[0.3, 0.6]], **options)
    0.583...
    """
    check_choice("average", average, AVERAGES)
    data = encode_scores(y_true, y_score, hierarchy, classes, handle_unknown)
    count, size = data.true.shape
    given = check_weights(sample_weight, count)
    weights = np.ones(count) if given is None or average == "samples" else given
    counted = np.ones(size, dtype=bool)
    counted[0] = include_root
    if exclude is not None:
        counted[find_nodes(data.hierarchy, exclude, "exclude")] = False
    floor = -np.inf if data.scores.size and data.scores.min() < 0 else 0.0
    if average == "micro":
        group_weight = np.array([weights.sum() * counted.sum()])
    else:
        group_weight = np.full(
            *((count, counted.sum()) if average == "samples" else (size, weights.sum()))
        )
    values, support = _by_group(
        ScoreBlocks(data, counted, propagate, floor), average, weights, group_weight
    )
    if not support.any():
        raise ValueError("No sample has a true class that counts, so there is nothing to rank.")
    if average is None:
        nodes = np.flatnonzero(support)
        return values[nodes[sorted_order([data.hierarchy._names[node] for node in nodes])]]
    return mean_tally(values).value({"samples": given, "weighted": support}.get(average))
