"""How many of a model's answers can be accepted unchecked, at an accuracy that is certified.

Each sample has one answer and one confidence. The answer is *right* if it is a true label, after
``depth`` has moved both up. A sample is *accepted* if it has an answer whose confidence reaches the
threshold, and is otherwise *referred* to a person. So no answer is never counted as right.

The certificate is "Learn then Test" (Angelopoulos and colleagues, 2021): a binomial test at each of
some thresholds, with the chance of a false certificate shared out among them. It assumes that the
samples are independent, and drawn as the new ones will be. It does not assume calibration.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._parameters import rule
from sklearn_hier._targets import Batch, LabelSets, Paired, Reader, Truth, without_unassigned
from sklearn_hier._targets._prepared import labels_as_given, scores_as_given
from sklearn_hier._targets._reader import in_level_order, unassigned_among
from sklearn_hier._targets._scores import in_precision
from sklearn_hier._targets._vocabulary import only_columns, tidied
from sklearn_hier._utils.arrays import (
    check_aligned,
    first_of_runs,
    matrix_blocks,
    object_array,
    offsets,
    one_hot,
    pattern,
    row_lengths,
    unwrap,
)
from sklearn_hier.decision._rules import CALIBRATE
from sklearn_hier.decision._search import between_scores
from sklearn_hier.evaluation import LABELS, Evaluator, Measure, Takes
from sklearn_hier.evaluation._evaluator import Distinct
from sklearn_hier.hierarchy._graph import Depth
from sklearn_hier.hierarchy._hierarchy import levels_of

_COVERAGES = 50  # that are tested
_MOST_MASS = 1.02  # Saved probabilities are often rounded.
_DECIMALS = 12  # Sums of probabilities that differ by less are tied.
_check_share = rule("above 0 and below 1", lambda value: 0 < value < 1)


class ReferralCurve(NamedTuple):
    """An entry for each distinct confidence, from the highest down."""

    thresholds: np.ndarray
    coverage: np.ndarray  # the share of all samples that are accepted at it
    accuracy: np.ndarray  # the share of those that are right


@dataclass(frozen=True, eq=False)
class TunedReferral:
    """What `tune_referral` found.

    Attributes
    ----------
    threshold : float
        An answer is accepted if its confidence is this or more. Infinite if none is certified.
    coverage : float
        The share of the samples that are accepted.
    accuracy : float
        The share of those that are right; NaN if there are none.
    curve : named tuple
        The arrays ``thresholds``, ``coverage`` and ``accuracy``, from the highest confidence down.
    required_accuracy : float
        The accuracy that was asked for.
    confidence : float
        The probability with which new samples keep that accuracy.
    depth : int, str or None
        The level at which answers are judged.
    """

    threshold: float
    coverage: float
    accuracy: float
    curve: ReferralCurve = field(repr=False)
    required_accuracy: float = field(repr=False)
    confidence: float = field(repr=False)
    depth: Depth | None = field(default=None, repr=False)
    _reading: dict[str, Any] = field(default_factory=dict, repr=False)  # how `predict` reads

    @documented
    def predict(self, y_pred: Any = None, y_confidence: Any = None, *, y_score: Any = None) -> Any:
        """Accept or refer new samples, which come in the form that the threshold was tuned on.

        Parameters
        ----------
        y_pred : labels or paths, optional
            One answer for each sample.
        y_confidence : array-like of shape (n_samples,), optional
            The confidence of each answer.
        y_score : array, sparse matrix or frame, optional
            Probabilities, in place of those two. They may also be the only positional argument.

        Returns
        -------
        ndarray of objects
            Each sample's answer, at the level that was tuned for; None for a referred one.
        """
        reading = self._reading
        if reading["output"] == "y_score" and y_score is None and y_confidence is None:
            y_pred, y_score = None, y_pred
        output = _output_of(y_pred, y_confidence, y_score)
        if output != reading["output"]:
            form = "y_score" if output == "y_pred" else "y_pred and y_confidence"
            raise ValueError(f"The threshold holds only for what it was tuned on. Pass {form}.")
        reader = Reader(*map(reading.get, ("hierarchy", "classes", "id2label")))
        given: Any
        if output == "y_score":
            given = reader.scores(y_score, reading["columns"])
            count = given.size
        else:
            steps = in_level_order(unwrap(y_pred), reading["headings"], "y_pred")
            given = reader.target(steps.values if reading["headings"] else y_pred, "y_pred").rows
            count = len(given.indptr) - 1
        # The answers are found as they were in tuning, beside a truth whose rows are empty.
        no_truth = LabelRows(reading["true_words"], np.zeros(count + 1, int), np.zeros(0, int))
        batch = Batch(no_truth, {output: [given]}, None, np.arange(count), count)
        system = Paired(
            Truth(reader.hierarchy, without_unassigned(batch, reader.hierarchy), output), 0
        )
        if output == "y_score":
            data, confidences = _likeliest(system, reading["depth"], reading["handle_unknown"])
        else:
            data = _given(system, reading["depth"], reading["handle_unknown"])
            confidences = _read_confidences(y_confidence, count, y_pred)
        answers = _labels_of(data, system)
        answers[confidences < in_precision(self.threshold, confidences.dtype)] = None
        return answers


def _taken(system: Paired, *, depth: Depth | None, handle_unknown: str) -> None:
    """Declares the parameters, so that an `Evaluator` checks them and reads the data for them."""


@documented
def tune_referral(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_confidence: Any = None,
    y_score: Any = None,
    accuracy: float = 0.95,
    confidence: float = 0.95,
    hierarchy: Any = None,
    depth: Depth | None = None,
    classes: Any = None,
    id2label: Any = None,
    handle_unknown: str = "error",
) -> TunedReferral:
    """Find how many answers can be accepted unchecked at an accuracy. The rest go to a person.

    The threshold is certified: with probability `confidence`, new samples that reach it are right
    at least as often as `accuracy`. Use samples that the model was not trained or tuned on.

    Parameters
    ----------
    y_pred : labels or paths, optional
        One answer for each sample. A sample without one is always referred.
    y_confidence : array-like of shape (n_samples,), optional
        How sure the model is of each answer, on any scale on which higher is surer.
    y_score : array, sparse matrix or frame of shape (n_samples, n_classes), optional
        Probabilities, in place of those two. The answer is the likeliest class.
    accuracy : float, default=0.95
        The share of the accepted answers that must be right.
    confidence : float, default=0.95
        The probability with which that must hold.
    depth : int or str, optional
        Judge the answers at this depth or named level. With `y_score`, a class's confidence is the
        sum of the probabilities at and under it.

    Returns
    -------
    TunedReferral
        With ``threshold``, ``coverage``, ``accuracy``, ``curve`` and ``predict``. If no threshold
        can be certified, it is infinite and the coverage is 0.

    See Also
    --------
    sklearn_hier.plot.ReferralDisplay : Draws the curve.
    make_measure : To decide by what a mistake and a referral cost.

    Examples
    --------
    >>> from sklearn_hier import tune_referral
    >>> pred, sure = ["cat"] * 300 + ["dog"] * 100, [0.75] * 300 + [0.25] * 100
    >>> cut = tune_referral(["cat"] * 400, pred, y_confidence=sure)
    >>> cut
    TunedReferral(threshold=0.5, coverage=0.75, accuracy=1.0)
    >>> cut.predict(["cat", "dog"], [0.8, 0.3]).tolist()
    ['cat', None]
    """
    output = _output_of(y_pred, y_confidence, y_score)
    params = {"hierarchy": hierarchy, "classes": classes, "id2label": id2label}
    params |= {"depth": depth, "handle_unknown": handle_unknown}
    evaluator = Evaluator(
        Measure("tune_referral", Takes(output, (_taken,), LABELS.variants)), params
    )
    reader = evaluator.reader
    batch = evaluator.read(y_true, {output: [y_score if y_pred is None else y_pred]})
    prepared = evaluator.encoded(without_unassigned(batch, reader.hierarchy))
    if y_confidence is not None:
        y_confidence = _read_confidences(y_confidence, batch.n_given, y_true, y_pred)
    system = prepared.main_output()
    result = referral_of(system, y_confidence, accuracy, confidence, depth, handle_unknown)
    result._reading.update(
        hierarchy=reader.hierarchy,
        classes=reader.classes and list(reader.classes),
        id2label=reader.id2label,
    )
    return result


def _output_of(y_pred: Any, y_confidence: Any, y_score: Any) -> str:
    given = y_pred is not None, y_confidence is not None, y_score is not None
    if given not in ((True, True, False), (False, False, True)):
        raise ValueError(
            "Pass either one label and one confidence for each sample, as y_pred and "
            "y_confidence, or only probabilities, as y_score."
        )
    return "y_pred" if y_score is None else "y_score"


def _read_confidences(y_confidence: Any, count: int, *beside: Any) -> np.ndarray:
    values, _, index = unwrap(y_confidence)
    for labels in beside if index is not None else ():
        check_aligned({"labels": unwrap(labels, coded=True).index, "y_confidence": index})
    confidences = np.asarray(values)
    if confidences.shape != (count,):
        raise ValueError(
            f"y_confidence has shape {confidences.shape}, but there are {count:,} samples. Pass "
            "one number for each; the probabilities of all classes go in y_score."
        )
    if confidences.dtype.kind not in "biufO":
        raise ValueError(f"y_confidence must be numbers, unlike {confidences[0].item()!r:.60}.")
    if confidences.dtype not in (np.float32, np.float64):
        try:
            confidences = confidences.astype(float)
        except (TypeError, ValueError):
            raise ValueError("y_confidence must be numbers, with none missing or NaN.") from None
    if not np.isfinite(confidences).all():
        row = np.isfinite(confidences).argmin()
        raise ValueError(
            f"y_confidence is {'NaN' if np.isnan(confidences[row]) else 'infinite'} for sample "
            f"{row}. To have a sample referred, give it a confidence below all others."
        )
    return confidences


# Referral of labels that are already read


def referral_by_level(
    system: Paired,
    confidences: np.ndarray | None = None,
    accuracy: float = 0.95,
    confidence: float = 0.95,
    handle_unknown: str = "error",
) -> dict[Depth | None, TunedReferral]:
    """`referral_of` at each level that the truth reaches, and under None for the labels as given.

    Each certificate holds for itself, and not for the best of them that one might pick.
    """
    depths: list[Depth | None] = []
    truth = system.truth
    if truth.vocabulary.hierarchy is not None:
        hierarchy = truth.placed(handle_unknown)[0]
        used = np.unique(truth.true_nodes(handle_unknown).indices).tolist()
        keys, numbers = levels_of(hierarchy).of_nodes()
        reached = set(numbers[list(hierarchy.graph.climb(used))].tolist())
        depths = [key for number, key in enumerate(keys) if number in reached]
    return {
        depth: referral_of(system, confidences, accuracy, confidence, depth, handle_unknown)
        for depth in [*depths, None]
    }


def referral_of(
    system: Paired,
    confidences: np.ndarray | None = None,
    accuracy: float = 0.95,
    confidence: float = 0.95,
    depth: Depth | None = None,
    handle_unknown: str = "error",
) -> TunedReferral:
    """`tune_referral` of a system's probabilities, or of its labels and their `confidences`.

    Those are finite, with one for each sample that was given, whether or not it has a truth.
    """
    _check_share("accuracy", accuracy)
    _check_share("confidence", confidence)
    truth, of_labels = system.truth, isinstance(system.output, LabelRows)
    if truth.batch.weights is not None:
        raise ValueError("An accuracy cannot be certified for samples that have weights.")
    # An answer outside the hierarchy is wrong, and must not be dropped as if there were none.
    policy = "isolate" if handle_unknown == "ignore" else handle_unknown
    if of_labels:
        assert confidences is not None
        if len(truth.positions) < len(confidences):
            confidences = confidences[truth.positions]
        distinct = Distinct.of(system)
        is_answered, is_wrong = _judged(
            _given(distinct.system if distinct else system, depth, policy)
        )
        if distinct:
            is_answered, is_wrong = is_answered[distinct.which], is_wrong[distinct.which]
    else:
        data, confidences = _likeliest(system, depth, policy)
        is_answered, is_wrong = _judged(data)

    of_answers = confidences if is_answered.all() else confidences[is_answered]
    thresholds, n_accepted, n_wrong = _counts(of_answers, confidences[is_wrong])
    curve = ReferralCurve(thresholds, n_accepted / len(confidences), 1 - n_wrong / n_accepted)
    place = _last_certified(n_accepted, n_wrong, accuracy, confidence)
    point = np.inf, 0.0, np.nan
    if place is not None:
        around = thresholds[place : place + 2]
        (threshold,) = between_scores(around[:1], [around], thresholds.dtype)
        point = float(threshold), float(curve.coverage[place]), float(curve.accuracy[place])

    hierarchy, names = truth.vocabulary.hierarchy, system.output.names
    reading = {
        "output": "y_pred" if of_labels else "y_score",
        "hierarchy": hierarchy,
        "columns": None if of_labels else names if isinstance(names, range) else list(names),
        # New paths may come without the headings that named the levels.
        "depth": levels_of(hierarchy).resolved(depth) if depth and hierarchy else None,
        "handle_unknown": policy,
        "headings": truth.batch.layout.levels if truth.batch.layout else None,
        "true_words": list(unassigned_among(truth.rows.names)),
    }
    return TunedReferral(*point, curve, accuracy, confidence, depth, reading)


# Each sample's answer


def _given(system: Paired, depth: Depth | None, policy: str) -> LabelSets:
    """The truth and the one predicted label, at a depth. On a DAG it may have several there."""
    data = labels_as_given(system, depth=None, handle_unknown=policy)
    lengths = row_lengths(data.pred)
    if lengths.max() > 1:
        raise ValueError(
            f"Referral takes one answer a sample, but sample {data.positions[lengths.argmax()]} "
            f"of y_pred has {lengths.max()}. Pass the best label of each."
        )
    return data if depth is None else labels_as_given(system, depth=depth, handle_unknown=policy)


def _likeliest(system: Paired, depth: Depth | None, policy: str) -> tuple[LabelSets, np.ndarray]:
    """The truth and the likeliest class at a depth, and its probability. The first wins a tie."""
    truth, scored = system.truth, scores_as_given(system)
    table, true, hierarchy = scored.table, scored.true, None
    table.check_probabilities("Referral compares the confidence of different samples")
    classes, lift = scored.codes, None
    if depth is not None:
        true, hierarchy = tidied(truth.true_nodes(policy, depth)), truth.placed(policy)[0]
        lifted = truth.on_nodes(one_hot(scored.codes, scored.vocabulary.size), policy, depth)
        classes = lifted.indices[np.sort(np.unique(lifted.indices, return_index=True)[1])]
        lift = lifted[:, classes].astype(float)
    answers, confidences = np.full(table.size, -1), np.zeros(table.size, table.matrix.dtype)
    for block in matrix_blocks(table.matrix) if len(classes) else ():
        part = table.matrix[block]
        if lift is not None:
            if (totals := part.sum(axis=1)).max() > _MOST_MASS:
                raise ValueError(
                    "The probabilities under a class are added up, but those of sample "
                    f"{truth.positions[block][totals.argmax()]} come to {totals.max():.4g}. "
                    + CALIBRATE
                )
            part = part @ lift
            masses = part if table.is_dense else part.data
            masses.round(_DECIMALS, out=masses)
        best = np.ravel(part.argmax(axis=1))
        confidences[block] = np.ravel(part[np.arange(len(best)), best])
        answers[block] = np.where(confidences[block] > 0, classes[best], -1)
    pred = pattern(offsets(answers >= 0), answers[answers >= 0], true.shape[1])
    data = LabelSets(true, pred, hierarchy, positions=truth.positions, vocabulary=scored.vocabulary)
    return data, confidences


def _judged(data: LabelSets) -> tuple[np.ndarray, np.ndarray]:
    """Marks the samples that have an answer, and those that have a wrong one."""
    return row_lengths(data.pred) > 0, row_lengths(data.pred > data.true) > 0


def _labels_of(data: LabelSets, system: Paired) -> np.ndarray:
    """Each sample's answer, or None. A label with several classes at the level stays as it is."""

    def labels(matrix: scipy.sparse.csr_array, names: Sequence[Label]) -> np.ndarray:
        return object_array([*names, None])[only_columns(matrix)]

    has_several = row_lengths(data.pred) > 1
    if not has_several.any():
        return labels(data.pred, data.names)
    answers = labels(tidied(system.matrix), system.truth.vocabulary.names)
    answers[~has_several] = labels(data.pred[~has_several], data.names)
    return answers


# The certificate


def _counts(of_answers: np.ndarray, of_wrong: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct confidences, falling; and how many answers, and wrong ones, reach each."""
    rising = np.sort(of_answers)
    starts = np.flatnonzero(first_of_runs(rising))
    distinct = rising[starts]
    # Two plain sorts and a search in order are far quicker than one argsort.
    wrong_at = np.bincount(np.searchsorted(distinct, np.sort(of_wrong)), minlength=len(distinct))
    return distinct[::-1], (len(rising) - starts)[::-1], np.cumsum(wrong_at[::-1])


def _last_certified(
    n_accepted: np.ndarray, n_wrong: np.ndarray, accuracy: float, confidence: float
) -> int | None:
    """The place of the lowest threshold that can be certified.

    The thresholds to test are chosen without a look at the errors, and have equal shares of the
    chance of a false certificate. From the highest down, one that passes hands its share on to the
    next. That is Wiens's fallback procedure, which passes all that Bonferroni's does, and more.
    """
    if not len(n_accepted):
        return None
    wanted = np.ceil(np.arange(1, _COVERAGES + 1) * n_accepted[-1] / _COVERAGES).astype(int)
    places = np.unique(np.searchsorted(n_accepted, wanted))
    # With too few samples a threshold would fail even without an error, so it gets no share.
    places = places[accuracy ** n_accepted[places] <= 1 - confidence]
    p_values = scipy.special.bdtr(n_wrong[places], n_accepted[places], 1 - accuracy)
    certified, shares = None, 1
    for place, p_value in zip(places.tolist(), p_values.tolist()):
        if p_value <= (1 - confidence) * shares / len(places):
            certified, shares = place, shares + 1
        else:
            shares = 1
    return certified
