"""What backing off gains in accuracy, and loses in specificity."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._parameters import checked
from sklearn_hier._targets import Paired, Reader, ScoreTable, Truth, check_hierarchy
from sklearn_hier._targets._prepared import scores_in_hierarchy
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.decision._climb import accuracy_and_specificity
from sklearn_hier.decision._distribution import Distribution
from sklearn_hier.plot._base import BLUE, Display


class AccuracySpecificityDisplay(Display):
    """Accuracy against specificity, as answers climb from the likeliest class to its ancestors.

    Parameters
    ----------
    thresholds : ndarray
        The summed probability that an answer must reach.
    accuracy : ndarray
        The share of answers that are the true class or one of its ancestors.
    specificity : ndarray
        The answers' mean of 1 - log(scored classes under it) / log(all scored classes).

    See Also
    --------
    sklearn_hier.HierarchicalConformalClassifier : Keeps a chosen accuracy.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> from sklearn_hier.plot import AccuracySpecificityDisplay
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> options = {"hierarchy": taxa, "classes": ["cat", "dog", "oak"], "thresholds": [0, 0.8]}
    >>> AccuracySpecificityDisplay.from_predictions(["dog"], [[0.5, 0.4, 0.1]], **options).accuracy
    array([0., 1.])
    """

    def __init__(
        self, thresholds: np.ndarray, accuracy: np.ndarray, specificity: np.ndarray
    ) -> None:
        self.thresholds, self.accuracy, self.specificity = thresholds, accuracy, specificity

    @classmethod
    @documented
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any,
        *,
        hierarchy: Any,
        classes: Any = None,
        id2label: Any = None,
        thresholds: Any = None,
        ax: Any = None,
    ) -> Self:
        """Score probabilities against one true label a sample, and draw.

        Parameters
        ----------
        thresholds : array-like, optional
            By default, 200 that are spread over the probabilities.

        Returns
        -------
        AccuracySpecificityDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        check_hierarchy(hierarchy)
        reader = Reader(hierarchy, classes, id2label)
        batch = reader.batch(y_true, {"y_score": [y_score]})
        data = scores_in_hierarchy(
            Paired(Truth(reader.hierarchy, batch, "y_score"), 0), handle_unknown="error"
        )
        if (row_lengths(data.hierarchy.graph.most_specific(data.true)) != 1).any():
            raise ValueError("Backing off needs one true label a sample.")
        table, nodes = data.systems[0]
        distribution = Distribution(data.hierarchy, table.filled(), nodes).checked()
        thresholds = None if thresholds is None else checked("thresholds", thresholds)
        return cls(*accuracy_and_specificity(distribution, data.true, thresholds)).plot(ax)

    @classmethod
    @documented
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, hierarchy: Any = None, **options: Any
    ) -> Self:
        """Take a fitted classifier's probabilities, score and draw.

        Parameters
        ----------
        estimator : classifier
            Already fitted.
        hierarchy : Hierarchy or "paths", optional
            By default the estimator's.
        **options
            Passed to `from_predictions`.

        Returns
        -------
        AccuracySpecificityDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        from sklearn_hier.scorers._responses import get_response, response_method

        scores, names, _ = get_response(estimator, X, response_method(estimator), None)
        hierarchy = getattr(estimator, "hierarchy", None) if hierarchy is None else hierarchy
        options = {"id2label": getattr(estimator, "id2label", None), **options}
        return cls.from_predictions(y, ScoreTable(scores, names), hierarchy=hierarchy, **options)

    def _size(self) -> tuple[float, float]:
        return 5.5, 4

    def _draw(self, ax: Any) -> None:
        ax.plot(self.specificity, self.accuracy, color=BLUE, clip_on=False)
        ax.set(
            xlabel="specificity (0 is the root, 1 a single class)", ylabel="accuracy", xlim=(0, 1)
        )
        ax.grid(alpha=0.3)
        ax.spines[["top", "right"]].set_visible(False)
