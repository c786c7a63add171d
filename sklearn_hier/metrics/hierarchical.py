"""Hierarchical precision, recall and F: label sets extended by all their ancestors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from sklearn_hier._labels import sorted_order
from sklearn_hier._targets import Encoded, check_weights, encode
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import PARTS, Blocks, Counts, Reducer, Tally, sample_counts


def closed_blocks(
    data: Encoded, include_root: bool = False, nodes: np.ndarray | None = None
) -> Blocks:
    """Both sides with their ancestors, in blocks of bounded size; only `nodes`, if given."""
    for true, pred in data.hierarchy._graph.closed(data.true, data.pred, include_root=include_root):
        yield (true, pred) if nodes is None else (true[:, nodes], pred[:, nodes])


def hierarchical_counts(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    include_root: bool = False,
    classes: Any = None,
    handle_unknown: str = "error",
) -> Counts:
    """The per-sample set sizes behind `hierarchical_precision_recall_fscore`.

    Returns
    -------
    Counts
        A named tuple of integer arrays: ``overlap``, ``n_true`` and ``n_pred``.

    Examples
    --------
    >>> from sklearn_hier import hierarchical_counts
    >>> hierarchical_counts([["A", "a"]], [["A", "b"]], hierarchy="paths")
    Counts(overlap=array([1]), n_true=array([2]), n_pred=array([2]))
    """
    data = encode(y_true, y_pred, hierarchy, classes, handle_unknown)
    return sample_counts(closed_blocks(data, include_root))


def _encode_with_labels(
    y_true: Any,
    y_pred: Any,
    hierarchy: Hierarchy | str,
    include_root: bool,
    classes: Any,
    labels: Any,
    handle_unknown: str,
) -> tuple[Encoded, Blocks]:
    data = encode(y_true, y_pred, hierarchy, classes, handle_unknown, labels)
    if data.chosen is not None and not include_root and 0 in data.chosen:
        raise ValueError(
            f"labels has the root, {data.hierarchy.root!r}. Remove it, or pass include_root=True."
        )
    return data, closed_blocks(data, include_root, data.chosen)


def hierarchical_tallies(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str = "micro",
    include_root: bool = False,
    classes: Any = None,
    labels: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
) -> dict[str, Tally]:
    """The family's per-sample statistics, by scorer name."""
    reducer = Reducer(average, 1.0, zero_division)
    data, blocks = _encode_with_labels(
        y_true, y_pred, hierarchy, include_root, classes, labels, handle_unknown
    )
    keys = data.hierarchy._names if data.chosen is None else list(range(len(data.chosen)))
    return reducer.set_tallies("hierarchical", blocks, keys, every_node=labels is not None)


def _scores(
    parts: Iterable[str],
    y_true: Any,
    y_pred: Any,
    hierarchy: Hierarchy | str,
    beta: float,
    average: str | None,
    include_root: bool,
    classes: Any,
    labels: Any,
    sample_weight: Any,
    zero_division: Any,
    handle_unknown: str,
) -> tuple[Any, ...]:
    reducer = Reducer(average, beta, zero_division)
    data, blocks = _encode_with_labels(
        y_true, y_pred, hierarchy, include_root, classes, labels, handle_unknown
    )

    def by_label(nodes: np.ndarray) -> np.ndarray:
        return nodes[sorted_order([data.hierarchy._names[node] for node in nodes.tolist()])]

    weights = check_weights(sample_weight, data.true.shape[0])
    return reducer.of_sets(blocks, parts, weights, by_label if labels is None else None)


def hierarchical_precision_recall_fscore(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    beta: float = 1.0,
    average: str | None = "micro",
    include_root: bool = False,
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
) -> tuple[Any, ...]:
    """Precision, recall and F of the label sets, each extended by all its ancestors.

    Parameters
    ----------
    y_true, y_pred : labels, label sets, indicators or paths
        One entry for each sample. The two may differ in form; see docs/inputs.md.
    hierarchy : Hierarchy or "paths"
        "paths" reads each row as a path from the top, and builds the tree from both arguments.
    beta : float, default=1.0
        The weight of recall in F.
    average : {"micro", "samples", "macro", "weighted", None}, default="micro"
        As in scikit-learn. The last three run over the nodes that occur in the truth or the
        prediction; None gives a value for each, in sorted label order.
    include_root : bool, default=False
        Count the root, which all non-empty sets share.
    classes : list, optional
        The names of the columns of indicator input.
    labels : list, optional
        Score only these nodes, in this order.
    sample_weight : array-like of shape (n_samples,), optional
    zero_division : {"warn", 0, 1, np.nan}, default="warn"
        The score of an empty denominator. NaN leaves it out of the mean.
    handle_unknown : {"error", "isolate", "ignore"}, default="error"
        A label outside the hierarchy is an error, becomes a top-level class, or is dropped.

    Returns
    -------
    precision, recall, fscore : float, or arrays if `average` is None

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_precision_recall_fscore
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_precision_recall_fscore(["cat", "oak"], ["dog", "oak"], hierarchy=taxa)
    (0.75, 0.75, 0.75)
    """
    return _scores(
        PARTS,
        y_true,
        y_pred,
        hierarchy,
        beta,
        average,
        include_root,
        classes,
        labels,
        sample_weight,
        zero_division,
        handle_unknown,
    )


def hierarchical_precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str | None = "micro",
    include_root: bool = False,
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
) -> Any:
    """Hierarchical precision. See `hierarchical_precision_recall_fscore`."""
    return _scores(
        ["precision"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        include_root,
        classes,
        labels,
        sample_weight,
        zero_division,
        handle_unknown,
    )[0]


def hierarchical_recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str | None = "micro",
    include_root: bool = False,
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
) -> Any:
    """Hierarchical recall. See `hierarchical_precision_recall_fscore`."""
    return _scores(
        ["recall"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        include_root,
        classes,
        labels,
        sample_weight,
        zero_division,
        handle_unknown,
    )[0]


def hierarchical_f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str | None = "micro",
    include_root: bool = False,
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
) -> Any:
    """Hierarchical F1. See `hierarchical_precision_recall_fscore`."""
    return _scores(
        ["f1"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        include_root,
        classes,
        labels,
        sample_weight,
        zero_division,
        handle_unknown,
    )[0]


def hierarchical_fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    beta: float,
    average: str | None = "micro",
    include_root: bool = False,
    classes: Any = None,
    labels: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
) -> Any:
    """Hierarchical F-beta. See `hierarchical_precision_recall_fscore`."""
    return _scores(
        ["f1"],
        y_true,
        y_pred,
        hierarchy,
        beta,
        average,
        include_root,
        classes,
        labels,
        sample_weight,
        zero_division,
        handle_unknown,
    )[0]
