"""A classifier whose decision threshold is tuned on a hierarchical measure."""

from __future__ import annotations

import numbers
import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError, UndefinedMetricWarning
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, column_or_1d

from sklearn_hier._docstrings import documented
from sklearn_hier._frames import check_aligned, unwrap
from sklearn_hier._parameters import check_weights, checked
from sklearn_hier._targets import Reader, encode_target
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.model_selection._adapter import Adapter
from sklearn_hier.model_selection._base_model import fit_copy
from sklearn_hier.model_selection._rating import Rater
from sklearn_hier.model_selection._split import HierarchicalStratifiedKFold
from sklearn_hier.scorers._responses import response_method


@documented
class HierarchicalThresholdClassifierCV(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Cut a classifier's probabilities at the threshold that cross-validates best.

    With several labels a sample, it predicts every class that reaches the threshold, itself or
    through a descendant. With one label a sample, it predicts the deepest class whose summed
    probability does; failing that the root, or the likeliest top class if the root has no name.
    Predictions have the form of the training target.

    Parameters
    ----------
    estimator : classifier
        With ``predict_proba``, or else ``decision_function``. For label sets, one that is not
        multi-label is fitted one-against-rest.
    classes : list, optional
        The names of the columns of an indicator target, or of a prefit estimator's columns.
    id2label : list or dict, optional
        The label that each integer class id of ``y`` stands for. Predictions are labels, since an
        ancestor may have no id; scorers with the same `id2label` take them.
    scoring : str or scorer, default="hierarchical_f1"
        The name of a hard-label measure, or a scorer from `get_scorer`.
    thresholds : int or array-like, default=99
        The candidates, or how many to spread evenly between 0 and 1. Of equally good ones, that
        nearest to 0.5 is taken.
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
        The threshold chosen, and its mean score on the folds.
    cv_results_ : dict of arrays
        ``thresholds``; the mean ``scores`` and their ``std``; and ``split0_score`` and so on.
    classes_ : ndarray
        The label of each column of `predict_proba`. Paths are rows, padded with "".
    estimator_ : classifier
        Fitted on all the data.

    See Also
    --------
    sklearn.model_selection.TunedThresholdClassifierCV : For two classes.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import HierarchicalThresholdClassifierCV, Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("animal", "fox")], root=None)
    >>> model = HierarchicalThresholdClassifierCV(DummyClassifier(), hierarchy=taxa)
    >>> print(model.fit([[0]] * 15, ["cat", "dog", "fox"] * 5).predict([[0]]))
    ['animal']
    """

    id2label: Any = None  # also of instances that were stored without one

    def __init__(
        self,
        estimator: Any,
        *,
        hierarchy: Hierarchy | str,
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
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> HierarchicalThresholdClassifierCV:
        """Tune the threshold, then fit the estimator on all the data.

        `sample_weight` weighs both the fitting and the scoring. `groups` goes to the splitter.

        Returns
        -------
        HierarchicalThresholdClassifierCV
            This one.
        """
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        prefit, candidates = isinstance(self.cv, str) and self.cv == "prefit", self._candidates()
        self._check_estimator(prefit)
        reader = Reader(self.hierarchy, self.classes, self.id2label)
        if any(isinstance(label, int) for label in (reader.id2label or {}).values()):
            raise ValueError("Predicted integer labels would be mistaken for ids. Decode y first.")
        check_aligned({"y": unwrap(y).index, "sample_weight": unwrap(sample_weight).index})
        target, labels, hierarchy = encode_target(y, reader, self.handle_unknown)
        if target.form == "labels" and len(getattr(y, "shape", ())) == 2:
            y = column_or_1d(y, warn=True)
        X, y = indexable(X, y)
        weights = check_weights(sample_weight, target.size)
        self._adapter = adapter = Adapter(y, target, labels, hierarchy, reader, self.handle_unknown)
        if prefit and not (adapter.single or adapter.declared):
            raise ValueError("A prefit estimator's columns need names. Pass classes=.")
        rater = self._rater()

        def try_fold(model: Any, test: Any) -> list[float]:
            decision = adapter.decision(model, _safe_indexing(X, test))
            shares = None if weights is None else weights[test]
            cuts = map(decision.at, candidates)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UndefinedMetricWarning)
                return rater.rate(_safe_indexing(y, test), cuts, decision, adapter.answers, shares)

        if prefit:
            self.estimator_ = self.estimator
            scores = [try_fold(self.estimator, np.arange(target.size))]
        else:
            estimator, y_fit = adapter.training_input(self.estimator, labels)

            def fit_fold(train: Any, test: Any) -> list[float]:
                shares = None if weights is None else weights[train]
                return try_fold(
                    fit_copy(estimator, _safe_indexing(X, train), y_fit[train], shares), test
                )

            folds = self._splitter().split(X, y, groups)
            scores = Parallel(self.n_jobs)(delayed(fit_fold)(train, test) for train, test in folds)
            self.estimator_ = fit_copy(estimator, X, y_fit, weights)
        self._choose(candidates, np.array(scores))
        self.classes_ = adapter.classes(self.estimator_, _safe_indexing(X, [0]))
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    @documented
    def predict(self, X: Any) -> Any:
        """Predict at `best_threshold_`.

        Returns
        -------
        labels, label sets, indicators or paths
            In the form of the training target. Label sets and indicators include all ancestors.
        """
        check_is_fitted(self, "best_threshold_")
        nodes = self._adapter.decision(self.estimator_, X).at(self.best_threshold_)
        return self._adapter.answers.write(nodes, X)

    @documented
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probabilities that the threshold cuts.

        Returns
        -------
        ndarray
            A column for each of `classes_`. With several labels, none is below a descendant's.
        """
        check_is_fitted(self, "best_threshold_")
        return self._adapter.predict_proba(self.estimator_, X)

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

    def _candidates(self) -> np.ndarray:
        if isinstance(self.thresholds, int | np.integer) and self.thresholds > 0:
            count = int(self.thresholds)
            return np.arange(1, count + 1) / (count + 1)
        return checked("thresholds", self.thresholds)

    def _check_estimator(self, prefit: bool) -> None:
        try:
            if prefit and not hasattr(self.estimator, "classes_"):
                check_is_fitted(self.estimator)
        except NotFittedError:
            raise NotFittedError(
                'With cv="prefit" the estimator must be fitted already. Inside a search, which '
                "clones it, wrap it in sklearn.frozen.FrozenEstimator."
            ) from None
        response_method(self.estimator)

    def _splitter(self) -> Any:
        if self.cv is not None and not isinstance(self.cv, numbers.Integral):
            return check_cv(self.cv)
        return HierarchicalStratifiedKFold(
            self.hierarchy,
            5 if self.cv is None else int(self.cv),
            classes=self.classes,
            id2label=self.id2label,
            shuffle=self.random_state is not None,
            random_state=self.random_state,
            handle_unknown=self.handle_unknown,
        )

    def _rater(self) -> Rater:
        names = ("hierarchy", "classes", "id2label", "handle_unknown")
        return Rater(self.scoring, {name: getattr(self, name) for name in names})

    def _choose(self, candidates: np.ndarray, scores: np.ndarray) -> None:
        mean = scores.mean(axis=0)
        if np.isnan(mean).all():
            raise ValueError(
                "The score is NaN at every threshold. Check the scorer's zero_division."
            )
        best = np.flatnonzero(mean >= np.nanmax(mean) - 1e-12)
        best = best[np.abs(candidates[best] - 0.5).argmin()]
        self.best_threshold_, self.best_score_ = float(candidates[best]), float(mean[best])
        self.cv_results_ = {"thresholds": candidates, "scores": mean, "std": scores.std(axis=0)}
        self.cv_results_ |= {f"split{i}_score": row for i, row in enumerate(scores)}

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        tags.classifier_tags.multi_label = True
        return tags
