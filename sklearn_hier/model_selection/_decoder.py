"""A classifier that answers with the class of the best expected score."""

from __future__ import annotations

from typing import Any

from sklearn.utils.validation import check_is_fitted

from sklearn_hier._docstrings import documented
from sklearn_hier._utils.arrays import offsets, pattern
from sklearn_hier.decision._decode import best_nodes, gain_of
from sklearn_hier.model_selection._meta import DecidingClassifier, Rater


@documented
class HierarchicalDecoder(DecidingClassifier):
    """Predict the class, at any depth, with the best expected score under a classifier.

    It takes one label or path a sample, and tunes nothing, so it is as good as the probabilities.

    Parameters
    ----------
    estimator : classifier
        With ``predict_proba``. Wrap one that is fitted already in ``FrozenEstimator``.
    scoring : str, measure or scorer, default="hierarchical_f1"
        A hierarchical or LCA precision, recall or F; "neg_tree_distance"; or a measure from
        `make_measure`, whose ``no_answer`` lets it refer a sample by answering None.
    id2label : list or dict, optional
        The label of each integer class id. Predictions are labels, as ancestors may have no id.

    Attributes
    ----------
    classes_ : ndarray
        The label of each column of `predict_proba`. Paths are rows, padded with "".
    estimator_ : classifier
        Fitted on all the data.

    See Also
    --------
    decode : The same for saved probabilities.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import HierarchicalDecoder, Hierarchy
    >>> pets = Hierarchy([("pet", x) for x in ("cat", "dog", "fish", "bird")], root=None)
    >>> model = HierarchicalDecoder(DummyClassifier(), hierarchy=pets)
    >>> print(model.fit([[0]] * 4, ["cat", "dog", "fish", "bird"]).predict([[0]]))
    ['pet']
    """

    def __init__(
        self,
        estimator: Any,
        *,
        hierarchy: Any,
        scoring: Any = "hierarchical_f1",
        id2label: Any = None,
        handle_unknown: str = "error",
    ) -> None:
        self.estimator = estimator
        self.hierarchy = hierarchy
        self.scoring = scoring
        self.id2label = id2label
        self.handle_unknown = handle_unknown

    @documented
    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> HierarchicalDecoder:
        """Fit the estimator.

        Returns
        -------
        HierarchicalDecoder
            This one.
        """
        gain_of(self.scoring, self.hierarchy)
        self._fit(self._read(X, y, sample_weight), params)
        return self

    @documented
    def predict(self, X: Any) -> Any:
        """Decode the estimator's probabilities.

        Returns
        -------
        labels or paths
            In the form of the training target.
        """
        check_is_fitted(self, "classes_")
        distribution = self._adapter.distribution(self.estimator_, X).checked()
        nodes = best_nodes(distribution, gain_of(self.scoring, self.hierarchy))
        answers = pattern(offsets(nodes >= 0), nodes[nodes >= 0], distribution.graph.size)
        return self._adapter.answers.write(answers, X)

    @documented
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score the predictions for some samples.

        Returns
        -------
        float
            The measure that is decoded for: a name's mean over samples, or a scorer as it is.
        """
        names = ("hierarchy", "id2label", "handle_unknown")
        offered = {name: getattr(self, name) for name in names} | {"average": "samples"}
        return Rater(self.scoring, offered).score(y, self.predict(X), sample_weight)
