"""How well probabilities match what happens, when one class of a level is true.

A row's probabilities may add up to less than 1, but not to more. With `depth`, those of the classes
under a node are added up first. All three measures are losses.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._targets import Paired, tidied
from sklearn_hier._targets._prepared import scores_as_given
from sklearn_hier._utils.arrays import matrix_blocks, one_hot, places_among, row_lengths
from sklearn_hier.evaluation import SCORES, measure
from sklearn_hier.evaluation.tally import Tally, dense, divide, mean_tally
from sklearn_hier.metrics.distance import single_columns

_WHO = "Calibration measures"
_LEAST = 2.0**-23  # float32's epsilon, at which HiClass clips
_BINS = 10
_ROUNDING = 0.02  # how far above 1 a row of saved probabilities may add up to


class Forecasts(NamedTuple):
    """For each sample."""

    true: np.ndarray  # the probability of the truth
    squares: np.ndarray  # the sum of all squared probabilities
    confidence: np.ndarray  # the greatest probability
    right: np.ndarray  # 1 if the likeliest class is true, or its share of a tie
    true_columns: np.ndarray
    system: Paired


def _scores_by_class(
    system: Paired, depth: int | str | None, policy: str
) -> tuple[Any, Any, np.ndarray]:
    """The scores, the matrix that adds up their columns by class, and those classes."""
    data, truth = scores_as_given(system), system.truth
    data.table.check_probabilities(f"{_WHO} compare scores with frequencies")
    lift = one_hot(data.codes, data.vocabulary.size)
    if depth is not None:
        lift = tidied(truth.on_nodes(lift, policy, depth))
        has_several = row_lengths(lift) > 1
        if has_several.any():
            column = int(has_several.argmax())
            raise ValueError(
                f"{data.table.names[column]!r} has several ancestors at depth {depth}, so its "
                "probability cannot be given to one. Pass the probabilities of that level."
            )
    classes = np.union1d(lift.indices, [0])  # so that there is a column, though nothing is scored
    return data.table.matrix, lift[:, classes].astype(float), classes


def _probability_blocks(
    matrix: Any, lift: scipy.sparse.csr_array
) -> Iterator[tuple[slice, Any, Any, Any]]:
    """Runs of rows, their probabilities by class, and the same as CSR values and offsets.

    Each sparse row gets a 0 at its end, since ``reduceat`` cannot take an empty one.
    """
    is_dense = isinstance(matrix, np.ndarray)
    for block in matrix_blocks(matrix):
        part = matrix[block] @ lift
        rows = np.arange(part.shape[0] + 1)
        if is_dense:
            yield block, part, part.ravel(), rows * part.shape[1]
        else:
            yield block, part, np.insert(part.data, part.indptr[1:], 0), part.indptr + rows


def _forecasts(system: Paired, *, depth: int | str | None, handle_unknown: str) -> Forecasts:
    truth = system.truth
    matrix, lift, classes = _scores_by_class(system, depth, handle_unknown)
    labels = truth.matrix if depth is None else truth.true_nodes(handle_unknown, depth)
    true = single_columns(tidied(labels), truth.positions, "y_true", _WHO)
    columns = places_among(classes, true)
    # A true class that the model does not know has probability 0. Column 0 stands in for the
    # look-up, and its value is dropped below.
    has_column = columns >= 0
    columns[~has_column] = 0
    of_truth, squares, confidence, right = np.zeros((4, len(true)))
    for block, part, cells, indptr in _probability_blocks(matrix, lift):
        starts = indptr[:-1]
        _check_exclusive(np.add.reduceat(cells, starts), truth.positions[block])
        in_true_column = part[np.arange(len(starts)), columns[block]]
        of_truth[block] = np.where(has_column[block], in_true_column, 0)
        squares[block] = np.add.reduceat(cells**2, starts)
        confidence[block] = best = np.maximum.reduceat(cells, starts)
        at_best = np.flatnonzero(cells == np.repeat(best, np.diff(indptr)))
        n_tied = np.diff(np.searchsorted(at_best, indptr))
        is_right = (of_truth[block] == best) & (best > 0)
        right[block] = divide(is_right, n_tied, 0)
    return Forecasts(of_truth, squares, confidence, right, true, system)


def _check_exclusive(totals: np.ndarray, positions: np.ndarray) -> None:
    is_too_much = totals > 1 + _ROUNDING
    if is_too_much.any():
        row = is_too_much.argmax()
        raise ValueError(
            f"{_WHO} need classes that exclude each other, but the probabilities of sample "
            f"{positions[row]} add up to {totals[row]:.3g}. Pass those of one "
            "level, or of the leaves."
        )


FORECASTS = SCORES.then(_forecasts)


@measure("neg_brier", FORECASTS)
def brier_loss(forecasts: Forecasts) -> Tally:
    """The mean of the summed squared gaps between the probabilities and the one true class.

    With `depth`, the probabilities below each class of that depth are added up first.

    Returns
    -------
    float
        From 0 to 2; lower is better. The scorer is ``neg_brier``.

    See Also
    --------
    expected_calibration_error : Of the greatest probability alone.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, brier_loss
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> options = {"hierarchy": taxa, "classes": ["cat", "dog", "oak"]}
    >>> brier_loss(["cat"], [[0.25, 0.5, 0.25]], depth=1, **options)
    0.125
    """
    # The sum of (p - y) ** 2 over the classes, multiplied out: y is 1 for the truth and else 0.
    return mean_tally(forecasts.squares - 2 * forecasts.true + 1).within(0, 2)


@measure("neg_log_loss", FORECASTS)
def label_log_loss(forecasts: Forecasts) -> Tally:
    """The mean of -ln of the truth's probability, which is kept 2 ** -23 away from 0 and 1.

    With `depth`, the probabilities below each class of that depth are added up first.

    Returns
    -------
    float
        0 or more; lower is better. The scorer is ``neg_log_loss``.

    See Also
    --------
    brier_loss : Less harsh on a confident mistake.

    Examples
    --------
    >>> from sklearn_hier import label_log_loss
    >>> label_log_loss(["cat"], [[0.5, 0.5]], classes=["cat", "dog"])
    0.693...
    """
    return mean_tally(-np.log(forecasts.true.clip(_LEAST, 1 - _LEAST))).within(0)


def _mean_gap(sums: np.ndarray) -> np.ndarray:
    """Gaps of opposite sign cancel within a bin, so the absolute value is taken of its sum."""
    return divide(np.abs(sums[..., 1:]).sum(axis=-1), sums[..., 0], np.nan)


@measure("neg_ece", replace(FORECASTS, also=("answers",)))
def expected_calibration_error(
    forecasts: Forecasts, *, depth: int | str | None, handle_unknown: str
) -> Tally:
    """The gap between confidence and accuracy, over ten equal bins of confidence.

    A sample's confidence is its greatest probability. It is right if its predicted label is, or
    without `y_pred` if its likeliest class is. With `depth`, the probabilities below each class
    of that depth are added up first.

    Returns
    -------
    float
        From 0 to 1; lower is better. The scorer is ``neg_ece``.

    See Also
    --------
    brier_loss : Of all the probabilities.

    Examples
    --------
    >>> from sklearn_hier import expected_calibration_error
    >>> expected_calibration_error(["a", "b"], [[0.75, 0.25]] * 2, classes=["a", "b"])
    0.25
    """
    right, truth = forecasts.right, forecasts.system.truth
    if "answers" in truth.batch.outputs:
        rows = truth.batch.outputs["answers"][forecasts.system.place]
        policy = None if depth is None else handle_unknown
        answers = truth.placed_beside(rows, "y_pred", policy, depth)
        right = single_columns(answers, truth.positions, "y_pred", _WHO) == forecasts.true_columns
    # Sums of probabilities can fall just short of an edge that they stand for.
    bins = np.minimum((forecasts.confidence * _BINS + 1e-9).astype(int), _BINS - 1)
    gaps = np.zeros((_BINS, len(bins)))  # Each sample's gap goes in the row of its bin.
    gaps[bins, np.arange(len(bins))] = right - forecasts.confidence
    return Tally(dense(np.ones(len(bins)), *gaps), _mean_gap)
