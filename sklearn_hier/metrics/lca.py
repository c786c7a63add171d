"""Exact LCA precision, recall and F. docs/measures.md defines them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from sklearn_hier import _limits
from sklearn_hier._arrays import row_lengths
from sklearn_hier._targets import Encoded, encode
from sklearn_hier.exceptions import LimitError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import PARTS, SAMPLE_AVERAGES, Counts, Reducer, Tally
from sklearn_hier.metrics._threads import run_rows


def lca_counts(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    classes: Any = None,
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> Counts:
    """The per-sample set sizes behind `lca_precision_recall_fscore`.

    Returns
    -------
    Counts
        A named tuple of integer arrays: ``overlap``, ``n_true`` and ``n_pred``.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_counts
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_counts(["cat"] * 3, ["dog", "animal", "oak"], hierarchy=taxa)
    Counts(overlap=array([1, 1, 1]), n_true=array([2, 2, 3]), n_pred=array([2, 1, 3]))
    """
    from sklearn_hier.metrics import _jit
    from sklearn_hier.metrics import _lca_kernel as kernel

    data = encode(y_true, y_pred, hierarchy, classes, handle_unknown, tidy=False)
    lengths = row_lengths(data.true) + row_lengths(data.pred)
    _limits.check(
        lengths.max(),
        _limits.LCA_LABELS,
        f"labels in sample {lengths.argmax()} for the LCA measure",
        "Predict fewer labels, or use the hierarchical measure.",
    )
    problem = _jit.problem(data.hierarchy._graph.parents, data.true, data.pred)
    out = np.empty((len(lengths), 3), dtype=np.int64)
    solved: dict[tuple[bytes, ...], tuple[int, int, int]] = {}

    def solve_the_rest(block: np.ndarray, start: int) -> None:
        for row in (np.flatnonzero(block[:, 0] == kernel.UNSOLVED) + start).tolist():
            key = tuple(side[[row]].indices.tobytes() for side in data[:2])
            if key not in solved:
                true, pred = lca_node_sets(data, row)
                solved[key] = len(true & pred), len(true), len(pred)
            out[row] = solved[key]

    run_rows(
        kernel.count_rows, problem, lambda: kernel.scratch(problem), out, n_jobs, solve_the_rest
    )
    return Counts(*out.T.copy())


def lca_node_sets(data: Encoded, row: int) -> tuple[set[int], set[int]]:
    """The nodes of one sample's true and predicted graphs."""
    from sklearn_hier.metrics._lca_program import best_graphs

    true, pred = (side[[row]].indices.tolist() for side in (data.true, data.pred))
    try:
        return best_graphs(data.hierarchy._graph, true, pred)
    except LimitError as error:
        raise LimitError(
            f"The exact LCA of sample {row} (counting from 0; {len(true):,} true and "
            f"{len(pred):,} predicted labels) is out of reach. {error}"
        ) from None


def lca_tallies(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str = "samples",
    classes: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> dict[str, Tally]:
    """The family's per-sample statistics, by scorer name."""
    reducer = Reducer(average, 1.0, zero_division, SAMPLE_AVERAGES)
    counts = lca_counts(
        y_true,
        y_pred,
        hierarchy=hierarchy,
        classes=classes,
        handle_unknown=handle_unknown,
        n_jobs=n_jobs,
    )
    return reducer.count_tallies("lca", counts)


def _scores(
    parts: Iterable[str],
    y_true: Any,
    y_pred: Any,
    hierarchy: Hierarchy | str,
    beta: float,
    average: str,
    classes: Any,
    sample_weight: Any,
    zero_division: Any,
    handle_unknown: str,
    n_jobs: int | None,
) -> tuple[float, ...]:
    reducer = Reducer(average, beta, zero_division, SAMPLE_AVERAGES)
    counts = lca_counts(
        y_true,
        y_pred,
        hierarchy=hierarchy,
        classes=classes,
        handle_unknown=handle_unknown,
        n_jobs=n_jobs,
    )
    return reducer.of_counts(counts, parts, sample_weight)


def lca_precision_recall_fscore(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    beta: float = 1.0,
    average: str = "samples",
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> tuple[float, ...]:
    """Precision, recall and F of the label sets, extended up to their lowest common ancestors.

    Ties between ancestors are resolved exactly, so names and order never change the result.

    Parameters
    ----------
    y_true, y_pred, hierarchy, beta, classes, sample_weight, zero_division, handle_unknown
        As in `hierarchical_precision_recall_fscore`.
    average : {"samples", "micro"}, default="samples"
    n_jobs : int, optional
        The number of threads; -1 uses every core.

    Returns
    -------
    precision, recall, fscore : float

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, lca_precision_recall_fscore
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> lca_precision_recall_fscore(["cat"], ["animal"], hierarchy=taxa)
    (1.0, 0.5, 0.666...)
    """
    return _scores(
        PARTS,
        y_true,
        y_pred,
        hierarchy,
        beta,
        average,
        classes,
        sample_weight,
        zero_division,
        handle_unknown,
        n_jobs,
    )


def lca_precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str = "samples",
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> float:
    """LCA precision. See `lca_precision_recall_fscore`."""
    return _scores(
        ["precision"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        classes,
        sample_weight,
        zero_division,
        handle_unknown,
        n_jobs,
    )[0]


def lca_recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str = "samples",
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> float:
    """LCA recall. See `lca_precision_recall_fscore`."""
    return _scores(
        ["recall"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        classes,
        sample_weight,
        zero_division,
        handle_unknown,
        n_jobs,
    )[0]


def lca_f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    average: str = "samples",
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> float:
    """LCA F1. See `lca_precision_recall_fscore`."""
    return _scores(
        ["f1"],
        y_true,
        y_pred,
        hierarchy,
        1.0,
        average,
        classes,
        sample_weight,
        zero_division,
        handle_unknown,
        n_jobs,
    )[0]


def lca_fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    beta: float,
    average: str = "samples",
    classes: Any = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    handle_unknown: str = "error",
    n_jobs: int | None = None,
) -> float:
    """LCA F-beta. See `lca_precision_recall_fscore`."""
    return _scores(
        ["f1"],
        y_true,
        y_pred,
        hierarchy,
        beta,
        average,
        classes,
        sample_weight,
        zero_division,
        handle_unknown,
        n_jobs,
    )[0]
