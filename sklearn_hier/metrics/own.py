"""The user's own measure: the mean of a value for each pair of a truth and a prediction.

The user's function sees labels as the hierarchy names them, and paths as tuples. It is called once
for each distinct pair of a call, and never for an empty prediction. A loss is negated here, so all
that follows sees a measure of which more is better.
"""

from __future__ import annotations

import functools
import hashlib
import numbers
import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label, check_choice, factorize, plain, row_lists
from sklearn_hier._parameters import rule
from sklearn_hier._targets import LabelSets, Paired
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier._targets._vocabulary import only_columns
from sklearn_hier._utils.arrays import distinct_integers, object_array, row_lengths, unwrap
from sklearn_hier.evaluation import LABELS, Measure, Takes
from sklearn_hier.evaluation.tally import Span, Tally, mean_tally, negated
from sklearn_hier.hierarchy._graph import Depth

Pair = tuple[Any, Any]
_check_no_answer = rule("a finite number, or None", np.isfinite, numbers.Real | None)


def make_measure(
    value: Any,
    *,
    name: str,
    greater_is_better: bool = True,
    no_answer: float | None = None,
    sets: bool = False,
) -> OwnMeasure:
    """Make a measure of your own, such as what each kind of mistake costs.

    It is the mean over samples of a value for the true and the predicted label. It goes wherever
    the name of a measure goes.

    Parameters
    ----------
    value : callable, dict or frame
        ``value(true, predicted)``, which is called once for each distinct pair. Or a table of those
        values: ``{(true, predicted): value}``, ``{true: {predicted: value}}``, or a frame with a
        row for each true label and a column for each predicted one.
    name : str
        The key of its score.
    greater_is_better : bool, default=True
        If false, the values are losses. The score is then negated, and called ``neg_<name>``.
    no_answer : float, optional
        The value of an empty prediction. Without it, an empty prediction is an error.
    sets : bool, default=False
        Pass the function two frozensets, so that a sample may have several labels.

    Returns
    -------
    OwnMeasure
        For ``measures=`` and `get_scorer`, and for the ``scoring=`` of this package.

    See Also
    --------
    decode : Gives the answers with the best expected value, and None where `no_answer` is better.
    get_scorer : Makes a scorer of it, for scikit-learn's searches.

    Examples
    --------
    >>> from sklearn_hier import evaluate, make_measure
    >>> def price(true, predicted):
    ...     return 0 if predicted == true else 10
    >>> cost = make_measure(price, name="cost", greater_is_better=False, no_answer=2)
    >>> evaluate(["cat", "cat", "oak"], ["cat", "dog", None], measures=[cost])
    {'neg_cost': -4.0}
    """
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"name must be some text; got {name!r}.")
    check_choice("greater_is_better", greater_is_better, (True, False))
    check_choice("sets", sets, (False, True))
    _check_no_answer("no_answer", no_answer)
    value = value if callable(value) else _by_pair(value)
    return OwnMeasure(value, name, greater_is_better, no_answer, sets)


def _by_pair(table: Any) -> dict[Pair, Any]:
    """A copy of a table in any of its forms."""
    if isinstance(table, Mapping) and table:
        if all(isinstance(row, Mapping) for row in table.values()):
            return {(true, x): row[x] for true, row in table.items() for x in row}
        if all(isinstance(key, tuple) and len(key) == 2 for key in table):
            return dict(table)
    elif hasattr(table, "columns"):
        cells, _, index = unwrap(table)
        rows, columns = cells.tolist(), list(getattr(table, "column_names", table.columns))
        if index is None or (rows and isinstance(rows[0][0], str)):  # The first column has them.
            index, rows, columns = [row[0] for row in rows], [row[1:] for row in rows], columns[1:]
        pairs = [(plain(true), plain(pred)) for true in index for pred in columns]
        if len(set(pairs)) < len(pairs):
            raise ValueError("The frame of values repeats a label among its rows or its columns.")
        return dict(zip(pairs, (cell for row in rows for cell in row)))
    raise ValueError(
        "value must be a function of (true, predicted), a dict from such pairs to numbers, a dict "
        f"of dicts, or a frame with the true labels as rows; got {table!r:.80}."
    )


def _as_number(value: Any) -> float:
    """One number of any library; or NaN, for text, a row or anything else."""
    is_one = hasattr(value, "__float__") and not np.ndim(value) and not isinstance(value, str)
    return float(value) if is_one else np.nan


class OwnMeasure(Measure):
    """What `make_measure` makes. Its arguments are all that a pickle holds."""

    # Two measures may share a name, so each equals only itself.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(
        self, value: Any, name: str, greater_is_better: bool, no_answer: float | None, sets: bool
    ) -> None:
        self.arguments = value, name, greater_is_better, no_answer, sets
        self.value, self.no_answer, self.sets = value, no_answer, sets
        self.sign = 1 if greater_is_better else -1
        if isinstance(value, dict):
            source: Any = sorted(map(ascii, value.items()))
        else:
            source = getattr(value, "__qualname__", type(value).__qualname__)
        digest = hashlib.sha256(ascii((source, no_answer, sets)).encode()).hexdigest()[:12]
        takes = Takes("y_pred", (self._tally,), LABELS.variants)
        super().__init__(name if greater_is_better else f"neg_{name}", takes, fingerprint=digest)

    def _tally(
        self, system: Paired, *, depth: Depth | None, handle_unknown: str, coarse_truth: bool
    ) -> Tally:
        """The mean over samples of a value that you have defined."""
        data = labels_as_given(
            system, depth=depth, handle_unknown=handle_unknown, coarse_truth=coarse_truth
        )
        is_answered = row_lengths(data.pred) > 0
        if self.no_answer is None and not is_answered.all():
            raise ValueError(
                f"Sample {data.positions[is_answered.argmin()]} has no predicted label. Tell "
                f"make_measure what that is worth in {self.name}, with no_answer=."
            )
        true_labels, true = self._distinct(data, data.true, "y_true")
        pred_labels, pred = self._distinct(data, data.pred, "y_pred")
        width = len(pred_labels)
        keys = (true * width + pred)[is_answered]
        pairs, places = distinct_integers(keys, len(true_labels) * width)
        function = self.value
        if callable(function) and len(system.truth.systems) > 1:  # They share many pairs.
            function = system.truth.vocabulary.derived.setdefault(self, functools.cache(function))
        sides = true_labels[pairs // width].tolist(), pred_labels[pairs % width].tolist()
        values = np.full(len(true), self.no_answer or 0, dtype=float)
        values[is_answered] = self._values(function, *sides)[places]
        tally = mean_tally(values).within(*self._span(values))
        return tally if self.sign > 0 else tally.mapped(negated)

    def _distinct(
        self, data: LabelSets, side: scipy.sparse.csr_array, what: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """What the function gets for the samples of one side, and each sample's place among it."""
        if self.sets:
            sets, places = factorize(map(frozenset, row_lists(side, data.names)))
            return object_array(sets), places.astype(np.int64)
        lengths = row_lengths(side)
        is_odd = lengths != 1 if what == "y_true" else lengths > 1
        if is_odd.any():
            row = is_odd.argmax()
            raise ValueError(
                f"{self.name} takes one label a sample, but sample {data.positions[row]} of {what} "
                f"has {lengths[row]}. For label sets, pass sets=True to make_measure."
            )
        # An empty prediction is never looked up, so any column may stand for it.
        used, places = distinct_integers(only_columns(side).clip(0), side.shape[1])
        return object_array([data.names[column] for column in used.tolist()]), places

    def _values(
        self, source: Callable[..., Any] | Mapping[Pair, Any], true: list[Any], pred: list[Any]
    ) -> np.ndarray:
        """The value of each of some pairs, which must be a finite number."""
        values: list[Any] = []

        def pair(place: int) -> str:
            return f"the true {true[place]!r:.80} and the predicted {pred[place]!r:.80}"

        try:
            # What was appended before an error stays, and so shows the pair at fault.
            if callable(source):
                values.extend(map(source, true, pred))
                if len(values) < len(true):  # map takes a StopIteration for its own end.
                    raise StopIteration
            else:
                values.extend(map(source.__getitem__, zip(true, pred)))
        except Exception as error:
            at = pair(len(values))
            if callable(source):
                message = f"The function of {self.name} raised {error!r:.200} for {at}."
                raise ValueError(message) from error
            raise ValueError(f"The table of {self.name} has no value for {at}.") from None
        are_plain = all(issubclass(kind, numbers.Real) for kind in set(map(type, values)))
        result = np.fromiter(values if are_plain else map(_as_number, values), float, len(values))
        if not np.isfinite(result).all():
            place = int(np.isfinite(result).argmin())
            raise ValueError(
                f"{self.name} is {values[place]!r:.60} for {pair(place)}, but each value must be "
                "a finite number."
            )
        return result

    def _span(self, values: np.ndarray) -> Span:
        """The range for intervals, which only the values can show: as for our measures, a gain
        runs from 0 to 1 and a loss from 0 up, unless some value lies beyond."""
        least, most = values.min(), values.max()
        if least < 0:
            return -np.inf, 0 if most <= 0 else np.inf
        return 0, 1 if most <= 1 and self.sign > 0 else np.inf

    def gains_of_answers(self, true: Sequence[Label], answers: Sequence[Label]) -> np.ndarray:
        """True labels by answers, with more for better."""
        if self.sets:
            true, answers = ([frozenset([x]) for x in side] for side in (true, answers))
        rows = [self._values(self.value, [label] * len(answers), list(answers)) for label in true]
        return self.sign * np.array(rows)

    def __repr__(self) -> str:
        return f"OwnMeasure({self.name!r})"

    def __deepcopy__(self, memo: dict[int, Any]) -> OwnMeasure:
        return self

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        from joblib import wrap_non_picklable_objects

        try:  # as a parallel search does it, which can send a lambda too
            pickle.dumps(wrap_non_picklable_objects([self.value]))
        except Exception as error:
            raise pickle.PicklingError(
                f"The function of {self.name} cannot be pickled, as a parallel search needs "
                f"({error}). Define it at the top of a module, pass make_measure a table of its "
                "values, or search with n_jobs=1."
            ) from error
        return OwnMeasure, self.arguments
