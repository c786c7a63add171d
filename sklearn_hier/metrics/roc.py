"""The area under the ROC curve of labels as given.

A tie counts a half. A cell that a sparse row leaves out scores 0, or ranks last if any score is
negative. Such cells are only counted and never made, so a sparse matrix stays sparse.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from sklearn_hier._labels import Label
from sklearn_hier._parameters import choice
from sklearn_hier._targets import Paired, ScoredColumns
from sklearn_hier._targets._prepared import only_chosen, scores_as_given
from sklearn_hier._utils.arrays import Entries, row_blocks
from sklearn_hier.evaluation import Takes, measure
from sklearn_hier.evaluation.tally import Piece, Streamed, Tally, divide, summed
from sklearn_hier.metrics._curves.score_blocks import floor_of
from sklearn_hier.metrics._curves.slots import Slots, stored_pairs, true_pairs

_AVERAGE = choice(
    ("macro", "micro", "weighted"),
    "The mean over the classes that some samples have and some lack, all cells pooled, or that "
    "mean weighted by each class's true samples.",
)
# The third part of the statistics has these sums.
_SAMPLES, _CELLS, _ABSENT_IS_ZERO = range(3)


def _true_pairs(data: ScoredColumns) -> Entries:
    """A cell without a score has the lowest that there can be."""
    return true_pairs(data, absent=floor_of(data.table.matrix))


def _cells_in_slots(data: ScoredColumns, slots: Slots) -> Streamed:
    """The true cells and the stored cells in each slot; and what says how many are absent."""
    matrix, rows = data.table.matrix, np.arange(data.table.size)

    def all_but_stored_cells() -> Iterator[Piece]:
        yield slots.piece(0, _true_pairs(data))
        yield Piece(2, rows, np.full_like(rows, _SAMPLES), 1.0)
        yield Piece(2, rows, np.full_like(rows, _CELLS), float(data.n_labels))
        yield Piece(2, rows, np.full_like(rows, _ABSENT_IS_ZERO), float(floor_of(matrix) == 0))

    def pieces() -> Iterator[Piece]:
        yield from all_but_stored_cells()
        yield from (slots.piece(1, pairs) for pairs in stored_pairs(data))

    def by_sorting() -> np.ndarray:
        sums = summed(all_but_stored_cells(), (3, len(slots)))
        table = matrix if slots.average == "micro" else matrix.T
        blocks = row_blocks(np.full(len(table), table.shape[1] // 8 + 1))
        sums[1] = slots.counted((data.codes[block], table[block]) for block in blocks)
        return sums

    quick = by_sorting if data.table.is_dense else None
    return Streamed(pieces, (3, len(slots)), None, slots.average != "micro", quick)


def _area(slots: Slots, sums: np.ndarray) -> np.ndarray:
    """The Mann-Whitney statistic of each group, from its counts in the slots; then their mean."""
    true, cells, counts = np.split(sums.copy(), 3, axis=-1)
    total = counts[..., [_CELLS if slots.average == "micro" else _SAMPLES]]
    # The cells without a score join the slot of 0, or else the lowest slot.
    absent = total - slots.by_group(cells)
    zeros = absent * divide(counts[..., [_ABSENT_IS_ZERO]], counts[..., [_SAMPLES]], 0)
    cells[..., slots.scores == 0] += zeros
    cells[..., slots.starts] += absent - zeros
    # Each false cell is beaten by the true ones above it, and by half of those that tie with it.
    beaten = slots.by_group((cells - true) * (slots.at_or_above(true) - true / 2))
    n_true = slots.by_group(true)
    # A class that all samples have has no area. With weights, "all" holds only up to rounding.
    counted = (n_true > 0) & (total - n_true > 1e-9 * total)
    areas = divide(beaten, np.where(counted, n_true * (total - n_true), 0), 0)
    shares = np.where(counted, n_true, 0) if slots.average == "weighted" else counted
    return divide((areas * shares).sum(axis=-1), shares.sum(axis=-1), np.nan)


def _check_defined(slots: Slots, sums: np.ndarray) -> None:
    if np.isnan(_area(slots, sums)):
        raise ValueError("ROC AUC needs a class that some samples have and others lack.")


@measure("roc_auc", Takes("y_score"), summable=lambda: False, average=_AVERAGE)
def label_roc_auc_score(system: Paired, *, average: str, labels: list[Label] | None) -> Tally:
    """The chance that a true (sample, label) cell outscores a false one. A tie counts a half.

    A cell without a score ranks last, beside the zeros if no score is negative.

    Returns
    -------
    float
        From 0 to 1. The scorers are ``roc_auc_macro``, ``roc_auc_micro`` and
        ``roc_auc_weighted``.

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

    def scores_of(place: int) -> ScoredColumns:
        return only_chosen(scores_as_given(Paired(truth, place)), labels=labels)

    def slots_of_all() -> Slots:
        pairs = (_true_pairs(scores_of(place)) for place in range(len(truth.systems)))
        return Slots(pairs, average, ties=True)

    # All systems get the same slots, so that a permutation test can swap their samples.
    slots = truth.once(("roc", average, None if labels is None else tuple(labels)), slots_of_all)
    statistics = _cells_in_slots(scores_of(system.place), slots)
    return Tally(statistics, partial(_area, slots), partial(_check_defined, slots))
