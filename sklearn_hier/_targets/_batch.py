"""Samples that have been read, and whose labels still go by name.

Nothing here is numbered for a hierarchy yet, so batches can be split and joined freely. That lets
an accumulator keep them, and a breakdown score some samples as if they had been given alone.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import LabelRows, factorize, listed
from sklearn_hier._targets._forms import Layout
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier._utils.arrays import distinct_integers, gather, offsets

Output = LabelRows | ScoreTable


class Batch(NamedTuple):
    """The truth, and each system's output, without the samples that do not count."""

    true: LabelRows
    outputs: Mapping[str, Sequence[Any]]  # "y_pred" or "y_score" -> each system's Output
    weights: np.ndarray | None
    positions: np.ndarray  # of these samples among all that were given
    n_given: int
    layout: Layout | None = None  # of the truth, if it shows one

    def without(self, dropped: np.ndarray) -> Batch:
        """The other samples. Every label that stays keeps its code."""
        return self._with_samples(np.flatnonzero(~dropped), _with_same_codes)

    def of_samples(self, kept: np.ndarray) -> Batch:
        """The samples at these places, with only the labels that they use."""
        return self._with_samples(kept, _with_new_codes)

    def _with_samples(
        self, kept: np.ndarray, take: Callable[[LabelRows, np.ndarray], LabelRows]
    ) -> Batch:
        outputs = {
            key: [x.of_samples(kept) if isinstance(x, ScoreTable) else take(x, kept) for x in parts]
            for key, parts in self.outputs.items()
        }
        weights = None if self.weights is None else self.weights[kept]
        true, positions = take(self.true, kept), self.positions[kept]
        return self._replace(true=true, outputs=outputs, weights=weights, positions=positions)

    def detached(self, first: int) -> Batch:
        """A copy that shares no memory with the caller, with positions that start at `first`."""
        # A training loop may fill the same buffer again before an accumulator scores it.
        outputs = {key: list(map(_copied_output, systems)) for key, systems in self.outputs.items()}
        true, positions = _copied_output(self.true), self.positions + first
        return self._replace(true=true, outputs=outputs, positions=positions)

    @property
    def entries(self) -> int:
        """How many labels and scores it holds."""
        parts = [self.true, *itertools.chain(*self.outputs.values())]
        return sum(map(_n_entries, parts))


def _n_entries(part: Output) -> int:
    return part.matrix.size if isinstance(part, ScoreTable) else len(part.codes)


def joined(batches: Sequence[Batch]) -> Batch:
    """Batches of the same systems, one after another."""
    if len(batches) == 1:
        return batches[0]
    outputs = {
        key: [_joined_output(parts) for parts in zip(*(batch.outputs[key] for batch in batches))]
        for key in batches[0].outputs
    }
    weights = None
    if any(batch.weights is not None for batch in batches):
        each = [np.ones(len(x.positions)) if x.weights is None else x.weights for x in batches]
        weights = np.concatenate(each)
    positions = np.concatenate([batch.positions for batch in batches])
    true = _joined_output([batch.true for batch in batches])
    layouts = [batch.layout for batch in batches if batch.layout and batch.layout.levels]
    n_given = sum(batch.n_given for batch in batches)
    return Batch(true, outputs, weights, positions, n_given, layouts[0] if layouts else None)


def _with_same_codes(part: LabelRows, rows: np.ndarray) -> LabelRows:
    """These rows, whose codes still point into the same list of names."""
    positions, lengths = gather(part.indptr, rows)
    names, codes = part.names, part.codes[positions]
    gone = np.setdiff1d(part.codes, codes).tolist()
    if gone and type(names) is list:  # labels that only the other rows had can do no harm
        names = list(names)
        for code in gone:
            names[code] = None
    return LabelRows(names, offsets(lengths), codes)


def _with_new_codes(part: LabelRows, rows: np.ndarray) -> LabelRows:
    """These rows, with a list of only the names that they use."""
    positions, lengths = gather(part.indptr, rows)
    names, codes = part.names, part.codes[positions]
    if type(names) is list:  # and not the columns of a matrix
        used, codes = distinct_integers(codes, len(names))
        names = [names[code] for code in used.tolist()]
    return LabelRows(names, offsets(lengths), codes)


def _copied_output(part: Any) -> Any:
    if isinstance(part, ScoreTable):
        return part._replace(matrix=part.matrix.copy(), given_order=None)
    return LabelRows(part.names, part.indptr.copy(), part.codes.copy())


def _joined_output(parts: Sequence[Any]) -> Any:
    names, places = parts[0].names, None
    if any(part.names is not names and part.names != names for part in parts):
        # Position 3 of one width need not be position 3 of another.
        if any(isinstance(part.names, range) for part in parts):
            raise ValueError("Batches with unnamed columns must all be alike. Pass classes=.")
        names, codes = factorize(itertools.chain.from_iterable(part.names for part in parts))
        places = np.split(codes, np.cumsum([len(part.names) for part in parts])[:-1])
    if isinstance(parts[0], ScoreTable):
        return _join_scores(parts, names, places)
    each = [part.codes for part in parts]
    if places is not None:
        each = [moved[codes] for moved, codes in zip(places, each)]
    indptr = offsets(np.concatenate([np.diff(part.indptr) for part in parts]))
    return LabelRows(names, indptr, np.concatenate(each))


def _join_scores(parts: Sequence[ScoreTable], names: Any, places: Any) -> ScoreTable:
    if all(part.is_dense for part in parts):
        return _join_dense(parts, names, places)
    matrices = [with_every_cell(part.matrix) if part.is_dense else part.matrix for part in parts]
    columns = [matrix.indices for matrix in matrices]
    if places is not None:
        columns = [moved[indices] for moved, indices in zip(places, columns)]
    # A batch without a score says nothing of the precision of the others.
    values = [matrix.data for matrix in matrices if matrix.nnz] or [np.zeros(0)]
    counts = np.concatenate([np.diff(matrix.indptr) for matrix in matrices])
    arrays = np.concatenate(values), np.concatenate(columns), offsets(counts)
    matrix = scipy.sparse.csr_array(arrays, (len(counts), len(names)))
    matrix.sort_indices()
    return ScoreTable(matrix, names, listed=all(part.listed for part in parts))


def with_every_cell(scores: np.ndarray) -> scipy.sparse.csr_array:
    """A sparse matrix that holds the zeros too, since a dense row lists every label."""
    count, width = scores.shape
    arrays = scores.ravel(), np.tile(np.arange(width), count), np.arange(count + 1) * width
    return scipy.sparse.csr_array(arrays, scores.shape)


def _join_dense(parts: Sequence[ScoreTable], names: Any, places: Any) -> ScoreTable:
    if places is None:
        return ScoreTable(np.concatenate([part.matrix for part in parts]), names)
    for part in parts:
        if len(part.names) < len(names):
            raise ValueError(
                f"Some batches of y_score lack the columns {listed(set(names) - set(part.names))}. "
                "Give every batch the same classes."
            )
    matrices = [part.matrix[:, np.argsort(order)] for part, order in zip(parts, places)]
    return ScoreTable(np.concatenate(matrices), names)
