"""With one label a side, many samples are alike, so measures see each distinct pair once."""

from __future__ import annotations

from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import scipy

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Paired
from sklearn_hier._utils.arrays import distinct_integers, some_place
from sklearn_hier.evaluation.tally import Tally

_FEWEST = 5_000  # samples, for it to be worth while


class Repeated:
    """The statistics of distinct pairs, as those of all the samples."""

    def __init__(self, statistics: Any, pairs: Distinct) -> None:
        self.statistics, self.pairs = statistics, pairs
        self.classes, self.over_classes = statistics.classes, statistics.over_classes

    def total(self, weights: np.ndarray | None) -> np.ndarray:
        pairs = self.pairs
        return self.statistics.total(
            pairs.times if weights is None else np.bincount(pairs.which, weights)
        )

    def by_unit(self, units: np.ndarray, weights: np.ndarray) -> Any:
        count, members = len(self.pairs.times), self.pairs.of_units(units, weights)
        each = self.statistics.by_unit(np.arange(count), np.ones(count))
        return members @ each if isinstance(each, np.ndarray) else members.tocsr() @ each


def _has_many_single_labels(rows: LabelRows) -> bool:
    n_samples = len(rows.indptr) - 1
    if n_samples < _FEWEST or len(rows.codes) != n_samples:
        return False
    return bool(np.diff(rows.indptr).all())


class Distinct:
    """A system's distinct pairs as a system of their own, and the way back from its results.

    Sample i is pair number ``which[i]``.
    """

    def __init__(self, system: Paired) -> None:
        true, pred = system.truth.batch.true, system.output
        n_names = len(pred.names)
        # One integer for each (truth, prediction) pair.
        keys = true.codes.astype(np.int64) * n_names + pred.codes
        pairs, self.which = distinct_integers(keys, len(true.names) * n_names)
        self.times = np.bincount(self.which).astype(float)
        true_codes, pred_codes = np.divmod(pairs, n_names)
        # Some sample stands for each pair, so that an error can still name a row of the input.
        indptr, samples = np.arange(len(pairs) + 1), some_place(self.which, len(pairs))
        true_rows = LabelRows(true.names, indptr, true_codes)
        truth = system.truth.of_rows(true_rows, system.truth.positions[samples])
        self.system = Paired(truth, system.place, LabelRows(pred.names, indptr, pred_codes))
        # Weak, since each refers back to this, and a circle would keep their arrays for too long.
        self._wrapped: WeakValueDictionary[int, Repeated] = WeakValueDictionary()
        self._last_units: tuple[Any, ...] = None, None, None

    @classmethod
    def of(cls, system: Any) -> Distinct | None:
        """None unless there are many samples, and all have one entry a side."""
        if not isinstance(getattr(system, "output", None), LabelRows):
            return None
        if cls not in system.derived:
            sides = system.truth.batch.true, system.output
            applies = all(map(_has_many_single_labels, sides))
            system.derived[cls] = cls(system) if applies else None
        return system.derived[cls]

    def of_units(self, units: np.ndarray, weights: np.ndarray) -> scipy.sparse.csc_array:
        """The weight of each pair in each unit. All measures ask for the same, so it is kept."""
        last_units, last_weights, members = self._last_units
        if units is not last_units or weights is not last_weights:
            by_sample = scipy.sparse.csr_array((weights, self.which, np.arange(len(units) + 1)))
            by_pair = by_sample.tocsc()
            members = scipy.sparse.csc_array((by_pair.data, units[by_pair.indices], by_pair.indptr))
            members.sum_duplicates()
            self._last_units = units, weights, members
        return members

    def repeated(self, result: Any) -> Any:
        """A tally, or an array with a value for each pair, as that of all samples."""
        if not isinstance(result, Tally):
            return result[self.which]
        fresh = Repeated(result.statistics, self)
        return result._replace(statistics=self._wrapped.setdefault(id(result.statistics), fresh))
