"""The area under the ROC curve of labels as given."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from sklearn_hier._arrays import Entries, matrix_blocks, row_blocks, row_numbers
from sklearn_hier._parameters import choice
from sklearn_hier._targets import Paired, ScoredColumns
from sklearn_hier._targets._prepared import scores_as_given
from sklearn_hier.evaluation import Takes, measure
from sklearn_hier.evaluation.tally import Piece, Streamed, Tally, divide, summed
from sklearn_hier.metrics._hits import scores_at
from sklearn_hier.metrics._slots import Slots

_AVERAGE = choice(
    ("macro", "micro"),
    "The mean over the classes that some samples have and some lack, or all cells pooled.",
)
# The third part of the statistics has these sums.
_SAMPLES, _CELLS, _ABSENT_IS_ZERO = range(3)


def _true_pairs(data: ScoredColumns) -> Entries:
    rows = row_numbers(data.true.indptr)
    return Entries(rows, data.true.indices, scores_at(data.table, rows, data.true_columns()))


def _stored_pairs(data: ScoredColumns) -> Iterator[Entries]:
    matrix = data.table.matrix
    is_dense = isinstance(matrix, np.ndarray)
    for block in matrix_blocks(matrix):
        part = matrix[block]
        if is_dense:
            rows, columns = np.divmod(np.arange(part.size), part.shape[1])
            yield Entries(rows + block.start, data.codes[columns], part.ravel())
        else:
            rows = row_numbers(part.indptr) + block.start
            yield Entries(rows, data.codes[part.indices], part.data)


def _statistics(data: ScoredColumns, slots: Slots) -> Streamed:
    """The true cells and the stored cells in each slot; and what says how many are absent."""
    matrix, rows = data.table.matrix, np.arange(data.table.size)
    width = len(np.union1d(data.codes, data.true.indices))

    def few() -> Iterator[Piece]:
        yield slots.piece(0, _true_pairs(data))
        for place, value in enumerate((1.0, width, data.table.absent == 0)):
            yield Piece(2, rows, np.full_like(rows, place), float(value))

    def pieces() -> Iterator[Piece]:
        yield from few()
        yield from (slots.piece(1, pairs) for pairs in _stored_pairs(data))

    def by_sorting() -> np.ndarray:
        sums = summed(few(), (3, len(slots)))
        table = matrix if slots.average == "micro" else matrix.T
        blocks = row_blocks(np.full(len(table), table.shape[1] // 8 + 1))
        sums[1] = slots.counted((data.codes[block], table[block]) for block in blocks)
        return sums

    quick = by_sorting if isinstance(matrix, np.ndarray) else None
    return Streamed(pieces, (3, len(slots)), None, slots.average == "macro", quick)


def _area(slots: Slots, sums: np.ndarray) -> np.ndarray:
    true, cells, counts = np.split(sums.copy(), 3, axis=-1)
    total = counts[..., [_CELLS if slots.average == "micro" else _SAMPLES]]
    absent = total - slots.by_group(cells)
    zeros = absent * divide(counts[..., [_ABSENT_IS_ZERO]], counts[..., [_SAMPLES]], 0)
    cells[..., slots.scores == 0] += zeros
    cells[..., slots.starts] += absent - zeros
    beaten = slots.by_group((cells - true) * (slots.at_or_above(true) - true / 2))
    n_true = slots.by_group(true)
    counted = (n_true > 0) & (total - n_true > 1e-9 * total)
    areas = divide(beaten, n_true * (total - n_true) * counted, 0)
    return divide(areas.sum(axis=-1), counted.sum(axis=-1), np.nan)


def _check_defined(slots: Slots, sums: np.ndarray) -> None:
    if np.isnan(_area(slots, sums)):
        raise ValueError("ROC AUC needs a class that some samples have and others lack.")


@measure("roc_auc", Takes("y_score"), summable=lambda: False, average=_AVERAGE)
def label_roc_auc_score(system: Paired, *, average: str) -> Tally:
    """The chance that a true (sample, label) cell outscores a false one. A tie counts a half.

    A true label without a column scores 0 throughout, or ranks last if some scores are negative.

    Returns
    -------
    float
        From 0 to 1. The scorers are ``roc_auc_macro`` and ``roc_auc_micro``.

    See Also
    --------
    hierarchical_average_precision_score : Says more where true labels are rare.

    Examples
    --------
    >>> from sklearn_hier import label_roc_auc_score
    >>> label_roc_auc_score(["a", "b"], [[0.9, 0.6], [0.1, 0.6]], classes=["a", "b"])
    0.75
    """
    truth = system.truth
    others = (scores_as_given(Paired(truth, place)) for place in range(len(truth.systems)))
    slots = truth.once(("roc", average), lambda: Slots(map(_true_pairs, others), average, True))
    statistics = _statistics(scores_as_given(system), slots)
    return Tally(statistics, partial(_area, slots), partial(_check_defined, slots))
