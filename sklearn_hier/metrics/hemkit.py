"""The hierarchical and LCA measures as HEMKit, BioASQ's scorer, computes them."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from sklearn_hier import _limits
from sklearn_hier._arrays import offsets, row_numbers
from sklearn_hier._labels import Label, LabelRows, listed
from sklearn_hier._targets import encode, to_matrix
from sklearn_hier.exceptions import HierarchyError, LimitError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import Counts, Tally, mean_tally, scores_of
from sklearn_hier.metrics._threads import run_rows

FIGURES = ("hP", "hR", "hF", "LCA-P", "LCA-R", "LCA-F")
_LARGEST_NUMBER = 2**47  # so that the weight of the longest pair of paths fits 64 bits


def check_max_distance(max_distance: Any) -> None:
    if max_distance is not None and not (
        isinstance(max_distance, int | np.integer) and max_distance > 0
    ):
        raise ValueError(f"max_distance must be a positive integer, or None; got {max_distance!r}.")


def node_numbers(hierarchy: Hierarchy | str, numbering: Mapping[Label, int] | None) -> np.ndarray:
    """The HEMKit number of each label of the hierarchy."""
    if numbering is None and (
        isinstance(hierarchy, str) or set(map(type, hierarchy.labels)) != {int}
    ):
        raise ValueError(
            "HEMKit breaks ties between ancestors by label number, so its scores depend on the "
            "numbering, and labels that are not integers need one. Pass the numbering of the "
            "results to be matched, as numbering={label: number} or --numbering FILE. For new "
            "results use lca_f1_score, which needs none."
        )
    if isinstance(hierarchy, str):
        raise ValueError(
            'A numbering needs a fixed hierarchy: use Hierarchy.from_paths, not "paths".'
        )
    if hierarchy._fused:
        raise HierarchyError(
            "HEMKit has no defined scores on a hierarchy with cycles, even merged."
        )
    if numbering is not None and not hasattr(numbering, "get"):
        raise ValueError("numbering must be a dict from label to number; see io.read_numbering.")
    labels = hierarchy.labels
    numbers = labels if numbering is None else list(map(numbering.get, labels))
    if None in numbers:
        lacking = [label for label, number in zip(labels, numbers) if number is None]
        raise ValueError(f"The numbering lacks {listed(lacking)}. Every class needs a number.")
    result = np.array(numbers)
    if result.dtype.kind not in "iu" or not 0 < result.min() <= result.max() < _LARGEST_NUMBER:
        raise ValueError("HEMKit's label numbers must be positive integers; 0 is its own top node.")
    ordered = np.sort(result)
    for number in ordered[1:][ordered[1:] == ordered[:-1]][:1]:
        sharing = list(itertools.compress(labels, result == number))
        raise ValueError(f"{listed(sharing)} share the number {number}. Numbers must differ.")
    return result.astype(np.int64)


def _per_sample(
    y_true: Any,
    y_pred: Any,
    hierarchy: Hierarchy | str,
    numbering: Mapping[Label, int] | None,
    max_distance: int | None,
    classes: Any,
    handle_unknown: str,
    n_jobs: int | None,
) -> dict[str, np.ndarray]:
    check_max_distance(max_distance)
    true, pred, hierarchy, _ = encode(
        y_true, y_pred, hierarchy, classes, handle_unknown, tidy=False
    )
    numbers = np.append([-1, 0], node_numbers(hierarchy, numbering))

    from sklearn_hier.metrics import _hemkit_kernel as kernel
    from sklearn_hier.metrics import _jit

    # An added root is HEMKit's node 0. A named root gets that node above it.
    order, size, parents = np.argsort(numbers), len(numbers), hierarchy._graph.parents
    rank = np.argsort(order)[size - hierarchy._graph.size :].astype(np.int32)
    child, parent = rank[row_numbers(parents.indptr)], rank[parents.indices]
    if hierarchy.root is not None:
        child, parent = np.append(child, rank[0]), np.append(parent, kernel.TOP)
    edges = LabelRows([], offsets(np.bincount(child, minlength=size)), parent[np.argsort(child)])
    sides = (
        to_matrix(LabelRows([], side.indptr, side.indices), rank, size) for side in (true, pred)
    )
    problem = _jit.problem(to_matrix(edges, np.arange(size), size), *sides)
    distance = min(max_distance or np.inf, _limits.DEPTH + 2)

    def check(block: np.ndarray, start: int) -> None:
        for row in np.flatnonzero(block[:, 0] == kernel.TOO_LARGE)[:1]:
            raise LimitError(
                f"Sample {start + row} (counting from 0) has too many upward paths for the HEMKit "
                f"measure: the limits are {_limits.HEMKIT_PATHS:,} paths and "
                f"{_limits.HEMKIT_LINKS:,} links. Lower max_distance, or use lca_f1_score."
            )

    out = np.empty((true.shape[0], 6), dtype=np.int64)
    run_rows(
        kernel.count_rows,
        problem,
        lambda: kernel.scratch(numbers[order], int(distance)),
        out,
        n_jobs,
        check,
    )
    halves = (scores_of(Counts(*half)).values() for half in (out.T[:3], out.T[3:]))
    return dict(zip(FIGURES, itertools.chain(*halves)))


def hemkit_tallies(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    numbering: Mapping[Label, int] | None = None,
    max_distance: int | None = 4,
    classes: Any = None,
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> dict[str, Tally]:
    """The per-sample statistics of the six figures, and of the scorer."""
    values = _per_sample(
        y_true, y_pred, hierarchy, numbering, max_distance, classes, handle_unknown, n_jobs
    )
    tallies = {name: mean_tally(own) for name, own in values.items()}
    return tallies | {"hemkit_lca_f1": tallies["LCA-F"]}


def hemkit_scores(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    numbering: Mapping[Label, int] | None = None,
    max_distance: int | None = 4,
    sample_weight: Any = None,
    per_sample: bool = False,
    classes: Any = None,
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> dict[str, Any]:
    """HEMKit's six figures, for setting results beside published BioASQ ones.

    They depend on how the labels are numbered. For model selection and new results, use
    `lca_precision_recall_fscore`. A sample with an empty side scores 0.

    Parameters
    ----------
    y_true, y_pred, hierarchy, sample_weight, classes, handle_unknown, n_jobs
        As in `lca_precision_recall_fscore`.
    numbering : dict, optional
        A distinct positive integer for every class. Integer labels are their own numbers.
    max_distance : int or None, default=4
        How far up HEMKit looks; BioASQ uses 4. None is unlimited.
    per_sample : bool, default=False
        Return an array for each figure, in place of its mean.

    Returns
    -------
    dict
        With the keys "hP", "hR", "hF", "LCA-P", "LCA-R" and "LCA-F".

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hemkit_scores
    >>> hemkit_scores([2], [3], hierarchy=Hierarchy([(1, 2), (1, 3)]))
    {'hP': 0.666..., 'hR': 0.666..., 'hF': 0.666..., 'LCA-P': 0.5, 'LCA-R': 0.5, 'LCA-F': 0.5}
    """
    values = _per_sample(
        y_true, y_pred, hierarchy, numbering, max_distance, classes, handle_unknown, n_jobs
    )
    return (
        values
        if per_sample
        else {name: mean_tally(own).value(sample_weight) for name, own in values.items()}
    )


def hemkit_lca_f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    numbering: Mapping[Label, int] | None = None,
    max_distance: int | None = 4,
    sample_weight: Any = None,
    classes: Any = None,
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> float:
    """The "LCA-F" of `hemkit_scores`."""
    values = _per_sample(
        y_true, y_pred, hierarchy, numbering, max_distance, classes, handle_unknown, n_jobs
    )
    return mean_tally(values["LCA-F"]).value(sample_weight)
