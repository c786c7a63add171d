"""Precision against recall, as a threshold sweeps the scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier.metrics._curve import Curve
from sklearn_hier.metrics.curves import hierarchical_precision_recall_curve
from sklearn_hier.plot._base import GREY, Display, shortened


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
        from sklearn_hier.scorers._score_scorer import scores_and_propagation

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
