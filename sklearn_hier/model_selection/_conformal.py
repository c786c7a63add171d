"""A classifier that backs off to an ancestor, to be right as often as is asked.

On each held-out sample's way up, the mass of the highest wrong node is what a threshold must exceed
for the answer to be right. The threshold is the conformal quantile of those masses.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sklearn_hier._docstrings import documented
from sklearn_hier._parameters import rule
from sklearn_hier._targets import Reader, encode_pair
from sklearn_hier._utils.arrays import one_hot, row_lengths
from sklearn_hier.decision._rules import Climb, conformal_threshold
from sklearn_hier.model_selection._meta import DecidingClassifier

_check_accuracy = rule("above 0 and at most 1", lambda value: 0 < value <= 1)


@documented
class HierarchicalConformalClassifier(DecidingClassifier):
    """Predict the most specific class that keeps a chosen accuracy.

    From the likeliest class it climbs to the first whose summed probability is above a calibrated
    threshold. An answer is right if it is the true class or one of its ancestors. So no
    answer at all counts as right, and the answers that it does give may be right far less often
    than `accuracy`. To accept only answers that keep an accuracy, use `tune_referral`.

    Parameters
    ----------
    estimator : classifier
        With ``predict_proba``, which need not be well calibrated.
    accuracy : float, default=0.9
        The share of right answers to reach, on average, on samples like those it is fitted on.
    cv : int, splitter, iterable or "prefit", optional
        By default five folds of `HierarchicalStratifiedKFold`, whose held-out samples calibrate.
        With "prefit" the estimator is used as it is, and ``X`` must be new to it. Only then is the
        accuracy guaranteed; with folds it is approximate, as the last fit sees more data.
    id2label : list or dict, optional
        The label of each integer class id. Predictions are labels, as ancestors may have no id.
    n_jobs : int, optional
        How many folds to fit at once.
    random_state : int or RandomState, optional
        Shuffles the default folds.

    Attributes
    ----------
    threshold_ : float
        Infinite if there are too few samples for the accuracy, so that every answer is the root.
    classes_ : ndarray
        The label of each column of `predict_proba`. Paths are rows, padded with "".
    estimator_ : classifier
        Fitted on all the data.

    See Also
    --------
    tune_referral : How many samples can be answered at an accuracy.
    sklearn_hier.plot.AccuracySpecificityDisplay : What each accuracy costs.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import HierarchicalConformalClassifier, Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> model = HierarchicalConformalClassifier(DummyClassifier(), hierarchy=taxa, accuracy=0.8)
    >>> print(model.fit([[0]] * 50, ["cat"] * 25 + ["dog"] * 20 + ["oak"] * 5).predict([[0]]))
    ['animal']
    """

    def __init__(
        self,
        estimator: Any,
        *,
        hierarchy: Any,
        accuracy: float = 0.9,
        cv: Any = None,
        id2label: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        handle_unknown: str = "error",
    ) -> None:
        self.estimator = estimator
        self.hierarchy = hierarchy
        self.accuracy = accuracy
        self.cv = cv
        self.id2label = id2label
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.handle_unknown = handle_unknown

    @documented
    def fit(
        self, X: Any, y: Any, groups: Any = None, **params: Any
    ) -> HierarchicalConformalClassifier:
        """Calibrate the threshold, and fit the estimator on all the data.

        Returns
        -------
        HierarchicalConformalClassifier
            This one.
        """
        accuracy, data = _check_accuracy("accuracy", self.accuracy), self._read(X, y, None)
        self._adapter.check_labelled(data.labels)
        closed = self._adapter.closed(data.labels)
        folds = self._fit(data, params, self._climb, groups)
        masses = [climb.wrong_mass(closed[rows]) for rows, climb in folds]
        self.threshold_ = conformal_threshold(np.concatenate(masses), accuracy)
        return self

    def _climb(self, model: Any, X: Any) -> Climb:
        return Climb.of(self._adapter.distribution(model, X).checked())

    @documented
    def predict(self, X: Any) -> Any:
        """Predict, backing off where the estimator is unsure.

        Returns
        -------
        labels or paths
            In the form of the training target. A root without a name is None, or an empty path.
        """
        check_is_fitted(self, "threshold_")
        climb = self._climb(self.estimator_, X)
        nodes = climb.nodes[climb.stops(self.threshold_, above=True)]
        return self._adapter.answers.write(one_hot(nodes, self._adapter.hierarchy.graph.size), X)

    @documented
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions for some samples.

        Returns
        -------
        float
            The share that are the true class or one of its ancestors.
        """
        reader = Reader(self.hierarchy, None, self.id2label)
        sets = encode_pair(y, self.predict(X), reader, self.handle_unknown, sample_weight)[0]
        wrong = sets.pred > sets.true @ sets.hierarchy.graph.ancestors(include_root=True)
        return float(np.average(row_lengths(wrong) == 0, weights=sets.weights))
