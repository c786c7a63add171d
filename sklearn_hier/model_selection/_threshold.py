"""A classifier whose decision threshold is tuned on a hierarchical measure.

Each fold's model is asked for its scores once, and all thresholds are tried on those. Every fold
tries the same thresholds, so that their scores can be averaged. The threshold NaN stands for the
estimator's own prediction.
"""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from sklearn_hier._docstrings import documented
from sklearn_hier._parameters import checked
from sklearn_hier.decision._rules import SetRule
from sklearn_hier.decision._search import best_place, spread_over_true_scores
from sklearn_hier.metrics._curves.slots import score_parts
from sklearn_hier.model_selection._meta import DecidingClassifier, Rater, Training


class _HeldOut(NamedTuple):
    """What a fold's model makes of the fold's test rows."""

    rule: SetRule
    own_prediction: sparse.csr_array | None  # None if it does not compete


@documented
class HierarchicalThresholdClassifierCV(DecidingClassifier):
    """Cut a classifier's scores at the threshold that cross-validates best.

    With several labels a sample, it predicts every class that reaches the threshold. With one, it
    climbs from the likeliest class to the first whose summed probability does. The estimator's own
    prediction competes too, so tuning cannot lose on the folds. Predictions have the form of the
    training target.

    Parameters
    ----------
    estimator : classifier
        With ``predict_proba``, or else ``decision_function``. For label sets, one that is not
        multi-label is fitted one-against-rest.
    classes : list, optional
        The names of the columns of an indicator target, or of a prefit estimator's columns.
    id2label : list or dict, optional
        The label that each integer class id of ``y`` stands for. Predictions are then ids too, so
        an ancestor is only predicted if it has one.
    scoring : str or scorer, default="hierarchical_f1"
        The name of a hard-label measure, or a scorer from `get_scorer`.
    thresholds : int or array-like, default=99
        The candidates, or how many to take from the scores of true classes. A list of one is used
        as it is. Of equally good ones, that nearest to 0.5 is taken; with one label, the lowest.
    cv : int, splitter, iterable or "prefit", optional
        By default five folds of `HierarchicalStratifiedKFold`. Each fold is fitted once. With
        "prefit", the estimator is used as it is, and all of ``X`` tunes the threshold.
    n_jobs : int, optional
        How many folds to fit at once.
    random_state : int or RandomState, optional
        Shuffles the default folds.

    Attributes
    ----------
    best_threshold_, best_score_ : float
        The threshold chosen, and its mean score on the folds. The threshold is NaN if the
        estimator's own prediction beat them all, and is used instead.
    estimator_score_ : float
        The mean score of the estimator's own prediction; NaN if it did not compete.
    cv_results_ : dict of arrays
        ``thresholds``; the mean ``scores`` and their ``std``; and ``split0_score`` and so on.
    classes_ : ndarray
        The label of each column of `predict_proba`. Paths are rows, padded with "".
    estimator_ : classifier
        Fitted on all the data.

    See Also
    --------
    tune_threshold : For saved scores.
    sklearn.model_selection.TunedThresholdClassifierCV : For two classes.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import HierarchicalThresholdClassifierCV, Hierarchy
    >>> taxa = Hierarchy([("animal", x) for x in ("cat", "dog", "fox", "owl")], root=None)
    >>> model = HierarchicalThresholdClassifierCV(DummyClassifier(), hierarchy=taxa)
    >>> print(model.fit([[0]] * 20, ["cat", "dog", "fox", "owl"] * 5).predict([[0]]))
    ['animal']
    """

    _needs_distribution = False

    def __init__(
        self,
        estimator: Any,
        *,
        hierarchy: Any,
        classes: Any = None,
        id2label: Any = None,
        scoring: Any = "hierarchical_f1",
        thresholds: Any = 99,
        cv: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        handle_unknown: str = "error",
    ) -> None:
        self.estimator = estimator
        self.hierarchy = hierarchy
        self.classes = classes
        self.id2label = id2label
        self.scoring = scoring
        self.thresholds = thresholds
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.handle_unknown = handle_unknown

    @documented
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> HierarchicalThresholdClassifierCV:
        """Tune the threshold, then fit the estimator on all the data.

        `sample_weight` weighs both the fitting and the scoring. `groups` goes to the splitter.

        Returns
        -------
        HierarchicalThresholdClassifierCV
            This one.
        """
        given, rater = self._given_thresholds(), self._rater()
        data = self._read(X, y, sample_weight, flat=not rater.credits_ancestors)
        adapter, competes = self._adapter, given is None or len(given) > 1

        def held_out(model: Any, X: Any) -> _HeldOut:
            own = adapter.prediction(model, X) if competes and hasattr(model, "predict") else None
            return _HeldOut(adapter.rule(model, X), own)

        folds = self._fit(data, params, held_out, groups)
        candidates = self._candidates(data, folds) if given is None else given

        def rate(rows: np.ndarray, fold: _HeldOut) -> np.ndarray:
            weights = None if data.weights is None else data.weights[rows]
            own = [] if fold.own_prediction is None else [fold.own_prediction]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UndefinedMetricWarning)
                truth = data.truth(rows)
                return rater.rate(truth, fold.rule, candidates, own, adapter.answers, weights)

        scores = Parallel(self.n_jobs)(delayed(rate)(rows, fold) for rows, fold in folds)
        _, first_fold = folds[0]
        self._choose(candidates, np.array(scores), first_fold.rule.neutral)
        return self

    @documented
    def predict(self, X: Any) -> Any:
        """Predict at `best_threshold_`.

        Returns
        -------
        labels, label sets, indicators or paths
            In the form of the training target; with ancestors only if that had them all.
        """
        check_is_fitted(self, "best_threshold_")
        adapter, model = self._adapter, self.estimator_
        if np.isnan(self.best_threshold_):
            return adapter.answers.write(adapter.prediction(model, X), X)
        return adapter.answers.write(adapter.rule(model, X).at(self.best_threshold_), X)

    @documented
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions for some samples.

        Returns
        -------
        float
            The measure that the threshold was tuned on.
        """
        y_pred = self.predict(X)
        return self._rater().score(y, y_pred, sample_weight)

    def _given_thresholds(self) -> np.ndarray | None:
        is_count = isinstance(self.thresholds, int | np.integer) and self.thresholds > 0
        return None if is_count else checked("thresholds", self.thresholds)

    def _candidates(self, data: Training, folds: list[tuple[np.ndarray, _HeldOut]]) -> np.ndarray:
        """The thresholds to try, from the held-out scores of the samples that count."""
        closed_truth = self._adapter.closed(data.labels)
        of_true: list[np.ndarray] = []
        of_all: list[np.ndarray] = []
        for rows, (rule, _) in folds:
            scores = rule.scores
            if data.weights is not None:
                counted = data.weights[rows] > 0
                scores, rows = scores[counted], rows[counted]
            of_true.append(scores.multiply(closed_truth[rows].sorted_indices()).data)
            of_all.extend(score_parts(scores))
        options = int(self.thresholds), rule.neutral, rule.precision
        return spread_over_true_scores(np.concatenate(of_true), of_all, *options)

    def _rater(self) -> Rater:
        names = ("hierarchy", "classes", "id2label", "handle_unknown")
        return Rater(self.scoring, {name: getattr(self, name) for name in names})

    def _choose(self, candidates: np.ndarray, scores: np.ndarray, neutral: float) -> None:
        """`scores` has a row for each fold, and may end in a column for the estimator itself."""
        count = len(candidates)
        # The estimator's own prediction takes part as the threshold NaN.
        thresholds, means = np.append(candidates, np.nan), np.full(count + 1, np.nan)
        means[: scores.shape[1]] = scores.mean(axis=0)
        best = best_place(thresholds, means, nearest_to=neutral)
        self.best_threshold_, self.best_score_ = float(thresholds[best]), float(means[best])
        self.estimator_score_ = float(means[count])
        by_fold = scores[:, :count]
        self.cv_results_ = {
            "thresholds": candidates,
            "scores": means[:count],
            "std": by_fold.std(axis=0),
            **{f"split{fold}_score": row for fold, row in enumerate(by_fold)},
        }
