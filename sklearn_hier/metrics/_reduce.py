"""From node sets to precision, recall and F: the one place where they are averaged.

The flat, hierarchical and LCA measures differ only in the two sets that they make for a sample.
From there on the conventions are scikit-learn's: "micro" pools the counts, "samples" averages the
samples' scores, and "macro" and "weighted" average the classes'. 0 over 0 is `zero_division`.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy

from sklearn_hier._labels import Label, check_distinct, sorted_order
from sklearn_hier._parameters import PARAMETERS, QUIET
from sklearn_hier._targets import LabelSets
from sklearn_hier._utils.arrays import offsets, pattern, row_lengths, row_numbers
from sklearn_hier.evaluation.tally import (
    Piece,
    Streamed,
    Tally,
    dense,
    divide,
    mean_tally,
    ratio_tally,
)

#: Precision and recall are the two ends of F-beta.
BETAS = {"precision": 0.0, "recall": np.inf, "f1": 1.0}
PARTS = tuple(BETAS)
NO_TRUTH = "No sample has a true label, so there is nothing to score."
BETA_OR_1 = PARAMETERS["beta"]._replace(default=1.0)

#: Gives the true and the predicted sets, a block of rows at a time; first their hits, if those
#: are not simply what the two share.
Blocks: TypeAlias = "Callable[[], Iterable[Sequence[scipy.sparse.csr_array]]]"


class Counts(NamedTuple):
    """The sizes of the true set, the predicted set and their overlap, for each sample."""

    overlap: np.ndarray
    n_true: np.ndarray
    n_pred: np.ndarray


def fraction(counts: Counts, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """The numerator and denominator of F-beta."""
    # Top and bottom stay apart, since a micro average sums each before it divides.
    if beta == 0:
        return counts.overlap, counts.n_pred
    if beta == np.inf:
        return counts.overlap, counts.n_true
    return (1 + beta**2) * counts.overlap, beta**2 * counts.n_true + counts.n_pred


def scores_of(counts: Counts, fill: float = 0.0) -> dict[str, np.ndarray]:
    """Precision, recall and F1 of each entry of `counts`."""
    return {part: divide(*fraction(counts, beta), fill) for part, beta in BETAS.items()}


class NodeSets:
    """Two sets for each sample, counted by sample or by class.

    If `fixed`, every column is a class, whether or not it occurs. The columns that `invented`
    marks count for a sample, but are no classes.
    """

    def __init__(
        self,
        blocks: Blocks,
        names: Sequence[Label],
        fixed: bool = False,
        invented: np.ndarray | None = None,
    ) -> None:
        self.blocks, self.names, self.fixed, self.invented = blocks, names, fixed, invented
        self.sizes: Callable[[], Any] | None = None  # a quicker way to the blocks of `counts`
        self.is_group = False  # the columns are a `LabelGroup`

    @classmethod
    def over(cls, data: LabelSets, blocks: Blocks) -> NodeSets:
        """Sets that were made from `data`, over its columns, or over those that are chosen."""
        if data.chosen is None:
            return cls(blocks, data.names, invented=data.invented)
        labels, columns, names = data.chosen.labels, data.chosen.columns, data.names
        # Two spellings of one class would count it twice.
        check_distinct([names[column] for column in columns[columns >= 0].tolist()], "labels")
        invented = None if data.invented is None else data.invented[columns] & (columns >= 0)
        is_group = data.chosen.is_group
        sets = cls(_over_columns(blocks, columns, len(names)), labels, not is_group, invented)
        sets.is_group = is_group
        return sets

    @cached_property
    def counts(self) -> Counts:
        if self.sizes is not None:
            by_block = list(self.sizes())
        else:
            by_block = [list(map(_set_sizes, sets)) for sets in _blocks_with_overlap(self.blocks)]
        overlap, n_true, n_pred = zip(*by_block)
        return Counts(np.concatenate(overlap), np.concatenate(n_true), np.concatenate(n_pred))

    @cached_property
    def by_class(self) -> Streamed:
        """Each sample's right, true and predicted classes."""
        blocks, names = self.blocks, self.names
        if self.invented is not None:
            classes = np.flatnonzero(~self.invented)
            blocks = _over_columns(blocks, classes, len(names))
            names = [names[column] for column in classes.tolist()]
        pieces, shape = partial(_pieces_by_class, blocks), (3, len(names))
        return Streamed(pieces, shape, names, over_classes=True)

    def class_counts(self, weights: np.ndarray | None = None) -> Counts:
        sums = self.by_class.total(weights)
        return split_counts(sums.astype(int) if weights is None else sums)


def _over_columns(blocks: Blocks, columns: np.ndarray, width: int) -> Blocks:
    """The same sets over some of their columns, in that order. A column of -1 is empty."""
    # A product with this matrix picks, orders and pads the columns in one step.
    choice = pattern(offsets(columns >= 0), columns[columns >= 0], width).T.tocsr()

    def chosen_blocks() -> Iterator[list[scipy.sparse.csr_array]]:
        for block in blocks():
            yield [side @ choice for side in block]

    return chosen_blocks


def _set_sizes(sets: scipy.sparse.csr_array) -> np.ndarray:
    """A matrix of integers holds sets in which a class counts several times."""
    # CoPHE's sets are such matrices.
    return row_lengths(sets) if sets.dtype == bool else sets.sum(axis=1)


def _blocks_with_overlap(blocks: Blocks) -> Iterator[tuple[scipy.sparse.csr_array, ...]]:
    for *hits, true, pred in blocks():
        overlap = hits[0] if hits else true.multiply(pred).tocsr()
        yield overlap, true, pred


def _pieces_by_class(blocks: Blocks) -> Iterator[Piece]:
    first = 0
    for sets in _blocks_with_overlap(blocks):
        for part, matrix in enumerate(sets):
            times = 1.0 if matrix.dtype == bool else matrix.data.astype(float)
            yield Piece(part, row_numbers(matrix.indptr) + first, matrix.indices, times)
        first += sets[0].shape[0]


def split_counts(sums: np.ndarray) -> Counts:
    """The sums of `NodeSets.by_class`, as counts for each class."""
    return Counts(*np.split(sums, 3, axis=-1))


class Averages:
    """Gives the tally of any F-beta. Mere counts do for the averages over samples."""

    def __init__(self, sets: Any, *, average: str | None, zero_division: Any) -> None:
        self.sets, self.average, self.warns = sets, average, zero_division == "warn"
        self.fill = zero_fill(zero_division)
        self.counted: Any = True  # the samples that a mean over samples is of
        if getattr(sets, "is_group", False):
            self.counted = sets.counts.n_true + sets.counts.n_pred > 0
            if not self.counted.any():
                raise ValueError("No label of the group is true or predicted of any sample.")

    def fscore(self, beta: float) -> Tally:
        sets, fill = self.sets, self.fill
        if self.average in ("micro", "samples"):
            top, bottom = fraction(getattr(sets, "counts", sets), beta)
            if self.average == "micro":
                tally = ratio_tally(top, bottom, fill)
            else:
                # Undefined samples are counted apart, so that `fill` can be given to them in the
                # end, or they can be left out if it is NaN.
                statistics = dense(
                    divide(top, bottom, 0), bottom != 0, (bottom == 0) & self.counted
                )
                tally = Tally(statistics, partial(_over_samples, fill))
        elif self.average is None:
            names = sets.by_class.classes
            tally = Tally(sets.by_class, partial(_of_each_class, beta, fill, sets.fixed, names))
        else:
            weighted = self.average == "weighted"
            finish = partial(_over_classes, beta, fill, sets.fixed, weighted)
            # A class that no sample has is in the mean only if the user listed it, as in
            # scikit-learn. Resampling can lose a class, so `finish` decides this from the sums.
            tally = Tally(sets.by_class, finish, ignores_absent=not sets.fixed)
        check = partial(_warn_if_undefined, beta, self.average, getattr(sets, "fixed", False))
        return tally._replace(check=check) if self.warns else tally

    def f1(self) -> Tally:
        return self.fscore(1)

    def f1_of_means(self) -> Tally:
        """The harmonic mean of averaged precision and recall, which some fields call macro-F1."""
        precision, recall = self.fscore(0), self.fscore(np.inf)
        # The two tallies of a mean over classes have the same statistics, so one set of sums
        # serves.
        return precision._replace(finish=partial(_harmonic, precision.finish, recall.finish))

    def all_three(self, beta: float = 1.0) -> tuple[Tally, ...]:
        """Precision, recall and F."""
        return self.fscore(0), self.fscore(np.inf), self.fscore(beta)


def _harmonic(precision: Callable[..., Any], recall: Callable[..., Any], sums: np.ndarray) -> Any:
    return harmonic_mean(precision(sums), recall(sums))


def harmonic_mean(precision: Any, recall: Any) -> np.ndarray:
    return divide(2 * precision * recall, precision + recall, 0)


def counted_mean(values: np.ndarray, n_true: np.ndarray, empty_truth: str) -> Tally:
    """The mean over all samples, or over those that have a true label."""
    if empty_truth != "count":
        values = np.where(n_true > 0, values, np.nan)
    return mean_tally(values, NO_TRUTH)


def zero_fill(zero_division: Any) -> float:
    """The score of an empty denominator."""
    return 0.0 if is_unset(zero_division) else float(zero_division)


def is_unset(zero_division: Any) -> bool:
    """Whether the user left `zero_division` alone, so that a measure may apply its own rule."""
    return zero_division in ("warn", QUIET)


def _over_samples(fill: float, sums: np.ndarray) -> np.ndarray:
    """The mean of the samples' scores, with `fill` for those that are 0 over 0."""
    total, defined, undefined = np.moveaxis(sums, -1, 0)
    if np.isnan(fill):
        return divide(total, defined, np.nan)
    return divide(total + fill * undefined, defined + undefined, np.nan)


def _class_scores(beta: float, fill: float, fixed: bool, counts: Counts) -> tuple[np.ndarray, ...]:
    """Each class's score, and whether it counts."""
    return divide(*fraction(counts, beta), fill), fixed | (counts.n_true + counts.n_pred > 0)


def _of_each_class(
    beta: float, fill: float, fixed: bool, names: Sequence[Label], sums: np.ndarray
) -> np.ndarray:
    """The scores in the order of `labels` if it was given, and else in sorted label order."""
    scores, counted = _class_scores(beta, fill, fixed, split_counts(sums))
    return scores if fixed else scores[in_label_order(np.flatnonzero(counted), names)]


def in_label_order(columns: np.ndarray, names: Sequence[Label]) -> np.ndarray:
    return columns[sorted_order([names[column] for column in columns.tolist()])]


def _over_classes(
    beta: float, fill: float, fixed: bool, weighted: bool, sums: np.ndarray
) -> np.ndarray:
    """The mean of the classes' scores, which are `weighted` by their true samples or all alike."""
    counts = split_counts(sums)
    scores, shares = _class_scores(beta, fill, fixed, counts)
    if np.isnan(fill):
        scores, shares = np.nan_to_num(scores), shares & ~np.isnan(scores)
    if weighted:
        support = counts.n_true * shares
        # With no true label at all, scikit-learn falls back on the plain mean.
        shares = np.where(support.any(axis=-1, keepdims=True), support, shares)
    return divide((scores * shares).sum(axis=-1), shares.sum(axis=-1), fill)


def _warn_if_undefined(beta: float, average: str | None, fixed: bool, sums: np.ndarray) -> None:
    if average == "micro":
        where, is_undefined = "the samples", sums[1] == 0
    elif average == "samples":
        where, is_undefined = "some samples", sums[2] > 0
    else:
        scores, counted = _class_scores(beta, np.nan, fixed, split_counts(sums))
        where, is_undefined = "some classes", np.isnan(scores[counted]).any()
    if not is_undefined:
        return
    # Imported late, because the command must start without scikit-learn.
    from sklearn.exceptions import UndefinedMetricWarning

    if beta == 0:
        name, lack = "Precision", "no prediction"
    elif beta == np.inf:
        name, lack = "Recall", "no true label"
    else:
        name, lack = "F", "no true label and no prediction"
    warnings.warn(
        f"{name} is undefined, and set to 0, for {where} with {lack}. "
        "Choose the value with zero_division.",
        UndefinedMetricWarning,
        stacklevel=2,
    )
