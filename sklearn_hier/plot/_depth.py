"""Scores by level."""

from __future__ import annotations

from typing import Any, Self

from sklearn_hier._docstrings import documented
from sklearn_hier.inspection import HierarchicalReport, hierarchical_classification_report
from sklearn_hier.plot._base import BLUE, ORANGE, PredictionDisplay, shortened

_LINES = {"precision": (BLUE, "^--"), "recall": (ORANGE, "v--"), "f1": ("black", "o-")}


class DepthScoresDisplay(PredictionDisplay):
    """Precision, recall and F1, pooled over the classes of each level.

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
        levels = self.report.by_level()
        places = range(1, len(levels) + 1)
        for name, (colour, style) in _LINES.items():
            values = [scores[name] for scores in levels.values()]
            ax.plot(places, values, style, color=colour, label=name)
        ax.set(xlabel="level", ylabel="score", ylim=(0, 1.03))
        names = [shortened(str(level), 16) for level in levels]
        if len(levels) <= 14:
            ticks = [f"{name}\n{row['support']:,.0f}" for name, row in zip(names, levels.values())]
            ax.set_xticks(places, ticks, parse_math=False)
            ax.set_xlabel("level, and its support")
        elif any(isinstance(level, str) for level in levels):
            ax.set_xticks(places, names, rotation=90, parse_math=False)
        ax.grid(axis="y", alpha=0.3)
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, ncols=3, loc="lower left")
