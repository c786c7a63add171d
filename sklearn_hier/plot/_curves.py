"""Displays of what is gained and lost as a threshold moves.

Each keeps the conventions in `_base.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._parameters import checked
from sklearn_hier._targets import Paired, Reader, ScoreTable, Truth, check_hierarchy
from sklearn_hier._targets._prepared import scores_in_hierarchy
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier.decision._rules import Distribution, accuracy_and_specificity
from sklearn_hier.decision.referral import TunedReferral, tune_referral
from sklearn_hier.metrics._curves.curve import Curve
from sklearn_hier.metrics.curves import hierarchical_precision_recall_curve
from sklearn_hier.plot._base import BLUE, GREY, Display, shortened

# --------------------------------------------------------------------------------------------------
# Precision against recall, as a threshold sweeps the scores.
# --------------------------------------------------------------------------------------------------


class HierarchicalPrecisionRecallDisplay(Display):
    """CAFA's precision-recall curves, each with its Fmax marked, over lines of equal F.

    Parameters
    ----------
    curves : dict
        From a name to a result of `hierarchical_precision_recall_curve`.

    See Also
    --------
    sklearn_hier.hierarchical_precision_recall_curve : The values that it draws.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> from sklearn_hier.plot import HierarchicalPrecisionRecallDisplay
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> display = HierarchicalPrecisionRecallDisplay.from_predictions(
    ...     ["cat"], [[0.3, 0.6]], hierarchy=taxa, classes=["cat", "dog"]
    ... )
    >>> display.figure_.savefig("figure.png")
    """

    def __init__(self, curves: Mapping[str, Curve]) -> None:
        self.curves = curves

    @classmethod
    @documented
    def from_predictions(
        cls,
        y_true: Any,
        y_score: Any,
        *,
        hierarchy: Any,
        name: str = "",
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Sweep the scores and draw.

        Parameters
        ----------
        name : str, default=""
            For the legend.
        **options
            Passed to `hierarchical_precision_recall_curve`.

        Returns
        -------
        HierarchicalPrecisionRecallDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        curve = hierarchical_precision_recall_curve(y_true, y_score, hierarchy=hierarchy, **options)
        return cls({name: curve}).plot(ax)

    @classmethod
    @documented
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, hierarchy: Any, **options: Any
    ) -> Self:
        """Get an estimator's scores as the scorer ``fmax`` does, and draw.

        Parameters
        ----------
        estimator : classifier
            Already fitted.
        **options
            Passed to `from_predictions`.

        Returns
        -------
        HierarchicalPrecisionRecallDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        from sklearn_hier.scorers._scorers import scores_and_propagation

        reading = {key: options.get(key) for key in ("classes", "id2label")}
        scores, propagate = scores_and_propagation(estimator, X, y, hierarchy=hierarchy, **reading)
        options = {"name": type(estimator).__name__, "propagate": propagate} | options
        return cls.from_predictions(y, scores, hierarchy=hierarchy, **options)

    def _size(self) -> tuple[float, float]:
        return 6.5, 5.5

    def _draw(self, ax: Any) -> None:
        if not ax.lines:  # Draw the lines of equal F only once on the same axes.
            for f in np.arange(1, 10) / 10:
                recall = np.linspace(f / (2 - f), 1)
                precision = f * recall / (2 * recall - f)
                ax.plot(recall, precision, color=GREY, alpha=0.25, linewidth=0.6)
        for name, curve in self.curves.items():
            shown, best = curve.coverage > 0, curve.f1.argmax()
            text = f"Fmax {curve.f1[best]:.3f}"
            if name:
                text = f"{shortened(name, 40)}: {text}"
            (line,) = ax.plot(curve.recall[shown], curve.precision[shown], label=f" {text}")
            ax.plot(curve.recall[best], curve.precision[best], "o", color=line.get_color())
        ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
        ax.spines[["top", "right"]].set_visible(False)
        for text in ax.legend(frameon=False).get_texts():
            text.set_parse_math(False)


# --------------------------------------------------------------------------------------------------
# What backing off gains in accuracy, and loses in specificity.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# The accuracy of the accepted answers, as more of them are accepted.
# --------------------------------------------------------------------------------------------------


_MOST_POINTS = 500


class ReferralDisplay(Display):
    """The accuracy of the accepted answers against their share, with the surest accepted first.

    A dot marks the most that can be accepted with the required accuracy certified.

    Parameters
    ----------
    referral : TunedReferral or dict
        A result of `tune_referral`, or a dict from the name of each curve to one.

    See Also
    --------
    sklearn_hier.tune_referral : The values that it draws.

    Examples
    --------
    >>> from sklearn_hier.plot import ReferralDisplay
    >>> pred, sure = ["cat"] * 300 + ["dog"] * 100, [0.75] * 300 + [0.25] * 100
    >>> display = ReferralDisplay.from_predictions(["cat"] * 400, pred, y_confidence=sure)
    >>> display.referral.coverage
    0.75
    """

    def __init__(self, referral: TunedReferral | Mapping[Any, TunedReferral]) -> None:
        self.referral = referral

    @classmethod
    @documented
    def from_predictions(
        cls, y_true: Any, y_pred: Any = None, *, ax: Any = None, **options: Any
    ) -> Self:
        """Tune the threshold, and draw.

        Parameters
        ----------
        **options
            Passed to `tune_referral`: ``y_confidence`` or ``y_score``, ``accuracy`` and so on.

        Returns
        -------
        ReferralDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        return cls(tune_referral(y_true, y_pred, **options)).plot(ax)

    @classmethod
    @documented
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **options: Any) -> Self:
        """Take a fitted classifier's probabilities, tune the threshold, and draw.

        Parameters
        ----------
        estimator : classifier
            Already fitted, with ``predict_proba``.
        **options
            Passed to `from_predictions`.

        Returns
        -------
        ReferralDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        from sklearn_hier.scorers._responses import get_response, response_method

        method = response_method(estimator, "predict_proba")
        scores, names, _ = get_response(estimator, X, method, None)
        own = {name: getattr(estimator, name, None) for name in ("hierarchy", "id2label")}
        return cls.from_predictions(y, y_score=ScoreTable(scores, names), **own | options)

    def _size(self) -> tuple[float, float]:
        return 6.5, 4

    def _draw(self, ax: Any) -> None:
        results = self.referral if isinstance(self.referral, Mapping) else {None: self.referral}
        for name, result in results.items():
            _, coverage, accuracy = result.curve
            count = len(coverage)
            shown = np.linspace(0, count - 1, min(count, _MOST_POINTS)).round().astype(int)
            caption = "as predicted" if name is None else shortened(str(name), 30)
            # It often lies on the curve of the deepest level, which a solid line would hide.
            style = ":" if name is None and len(results) > 1 else "-"
            (line,) = ax.plot(
                coverage[shown],
                accuracy[shown],
                f".{style}" if count < 30 else style,
                color=BLUE if len(results) == 1 else None,
                label=f"{caption}: {result.coverage:.0%} can be accepted",
                clip_on=False,
            )
            if result.coverage:
                ax.plot(
                    result.coverage, result.accuracy, "o", color=line.get_color(), clip_on=False
                )
        for required in sorted({result.required_accuracy for result in results.values()}):
            ax.axhline(required, color=GREY, linestyle="--", label=f"required: {required:g}")
        ax.set(xlabel="share of the samples accepted", ylabel="accuracy of those", xlim=(0, 1))
        ax.grid(alpha=0.3)
        ax.spines[["top", "right"]].set_visible(False)
        for text in ax.legend(frameon=False, loc="best").get_texts():
            text.set_parse_math(False)
