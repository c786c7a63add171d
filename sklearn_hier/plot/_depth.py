"""Scores by depth."""

from __future__ import annotations

from typing import Any, Self

from sklearn_hier._docstrings import documented
from sklearn_hier.inspection import HierarchicalReport, hierarchical_classification_report
from sklearn_hier.plot._base import BLUE, ORANGE, PredictionDisplay

_LINES = {"precision": (BLUE, "^--"), "recall": (ORANGE, "v--"), "f1": ("black", "o-")}


class DepthScoresDisplay(PredictionDisplay):
    """Precision, recall and F1, pooled over the classes of each depth.

    Parameters
    ----------
    report : HierarchicalReport
        The scores.

    See Also
    --------
    sklearn_hier.hierarchical_classification_report : The scores that it draws.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> from sklearn_hier.plot import DepthScoresDisplay
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> true, pred = ["cat", "dog", "oak"], ["cat", "cat", "oak"]
    >>> display = DepthScoresDisplay.from_predictions(true, pred, hierarchy=taxa)
    >>> display.figure_.savefig("figure.png")
    """

    def __init__(self, report: HierarchicalReport) -> None:
        self.report = report

    @classmethod
    @documented
    def from_predictions(
        cls, y_true: Any, y_pred: Any, *, hierarchy: Any, ax: Any = None, **options: Any
    ) -> Self:
        """Score and draw.

        Parameters
        ----------
        **options
            Passed to `hierarchical_classification_report`.

        Returns
        -------
        DepthScoresDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        report = hierarchical_classification_report(y_true, y_pred, hierarchy=hierarchy, **options)
        return cls(report).plot(ax)

    def _size(self) -> tuple[float, float]:
        return 9, 3.4

    def _draw(self, ax: Any) -> None:
        depths = {depth: scores for depth, scores in self.report.depths.items() if depth != "all"}
        for name, (colour, style) in _LINES.items():
            values = [scores[name] for scores in depths.values()]
            ax.plot(list(depths), values, style, color=colour, label=name)
        ax.set(xlabel="depth", ylabel="score", ylim=(0, 1.03))
        if len(depths) <= 14:
            ticks = [f"{depth}\n{scores['support']:,.0f}" for depth, scores in depths.items()]
            ax.set_xticks(list(depths), ticks)
            ax.set_xlabel("depth, and its support")
        ax.grid(axis="y", alpha=0.3)
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, ncols=3, loc="lower left")
