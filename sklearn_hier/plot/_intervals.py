"""Displays of scores with their confidence intervals.

Each keeps the conventions in `_base.py`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import check_choice
from sklearn_hier.comparison import Breakdown, Comparison, compare, evaluate_by
from sklearn_hier.plot._base import BLUE, GREY, Display, PredictionDisplay, shortened

# --------------------------------------------------------------------------------------------------
# Systems with their intervals.
# --------------------------------------------------------------------------------------------------


class ComparisonDisplay(Display):
    """For each measure, each system's score and interval, and its corrected p against the first.

    Parameters
    ----------
    comparison : Comparison
        The result of `compare`.

    See Also
    --------
    sklearn_hier.compare : The intervals and tests that it draws.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> from sklearn_hier.plot import ComparisonDisplay
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> true, pred = ["cat", "dog", "oak"], ["cat", "cat", "oak"]
    >>> display = ComparisonDisplay.from_predictions(true, [pred, true], hierarchy=taxa)
    >>> display.figure_.savefig("figure.png")
    """

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison

    @classmethod
    @documented
    def from_predictions(cls, y_true: Any, systems: Any, *, ax: Any = None, **options: Any) -> Self:
        """Compare and draw.

        Parameters
        ----------
        systems : dict or list
            Each system's predictions, as for `compare`.
        **options
            Passed to `compare`.

        Returns
        -------
        ComparisonDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        return cls(compare(y_true, systems, **options)).plot(ax)

    @classmethod
    @documented
    def from_estimator(cls, estimator: Any, X: Any, y: Any, **options: Any) -> Self:
        """Predict, compare and draw.

        Parameters
        ----------
        estimator : classifier, or dict of them by name
            Already fitted.
        **options
            Passed to `from_predictions`.

        Returns
        -------
        ComparisonDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        if not isinstance(estimator, Mapping):
            estimator = {type(estimator).__name__: estimator}
        predictions = {name: model.predict(X) for name, model in estimator.items()}
        return cls.from_predictions(y, predictions, **options)

    def _size(self) -> tuple[float, float]:
        return 9, 0.9 + 0.26 * len(self.comparison.measures) * (len(self.comparison.results) + 1)

    def _draw(self, ax: Any) -> None:
        labels: list[str] = []
        headings = []
        for measure in self.comparison.measures:
            headings.append(len(labels))
            labels.append(self._in_words(measure))
            for system, results in self.comparison.results.items():
                cell, place = results[measure], len(labels)
                colour = BLUE if "p_holm" in cell else GREY
                ax.plot([cell["low"], cell["high"]], [place, place], color=colour, linewidth=2)
                ax.plot(cell["score"], place, "o", color=colour)
                text = f"{cell['score']:.3f}"
                if "p_holm" in cell:
                    text += f", p = {cell['p_holm']:.2g}"
                ax.text(
                    1.01, place, text, transform=ax.get_yaxis_transform(), va="center", fontsize=9
                )
                labels.append(shortened(str(system), 36))
        ticks = ax.set_yticks(range(len(labels)), labels, fontsize=9, parse_math=False)
        for place in headings:
            ticks[place].label1.set_fontweight("bold")
        ax.set(ylim=(len(labels) - 0.4, -0.6))
        ax.set_xlabel(f"score, with its {100 * self.comparison.confidence:g}% interval")
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="x", alpha=0.3)
        ax.spines[["top", "right", "left"]].set_visible(False)


# --------------------------------------------------------------------------------------------------
# Groups with their intervals.
# --------------------------------------------------------------------------------------------------


_MOST_GROUPS = 60


class BreakdownDisplay(PredictionDisplay):
    """Each group's score and any interval, beside a line at the overall score.

    Of more than 60 groups, the 60 with the lowest scores are drawn.

    Parameters
    ----------
    breakdown : Breakdown
        The result of `evaluate_by`.
    measure : str, optional
        The measure to draw. By default, the one that the breakdown's findings are about.

    See Also
    --------
    sklearn_hier.evaluate_by : The scores that it draws.

    Examples
    --------
    >>> from sklearn_hier.plot import BreakdownDisplay
    >>> true, pred = ["cat", "dog", "oak", "oak"], ["cat", "dog", "oak", "cat"]
    >>> display = BreakdownDisplay.from_predictions(true, pred, groups=["n", "n", "s", "s"])
    >>> display.figure_.savefig("figure.png")
    """

    def __init__(self, breakdown: Breakdown, measure: str | None = None) -> None:
        self.breakdown = breakdown
        self.measure = check_choice("measure", measure or breakdown.measure, [*breakdown.overall])

    @classmethod
    @documented
    def from_predictions(
        cls, y_true: Any, y_pred: Any, *, hierarchy: Any = None, ax: Any = None, **options: Any
    ) -> Self:
        """Score by group and draw.

        Parameters
        ----------
        **options
            Passed to `evaluate_by`. Without any groups, the scores are by branch.

        Returns
        -------
        BreakdownDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        if options.get("groups") is None:
            options.setdefault("label_groups", "branch")
        return cls(evaluate_by(y_true, y_pred, hierarchy=hierarchy, **options)).plot(ax)

    def _shown(self) -> list[Any]:
        groups = list(self.breakdown)
        lowest = np.argsort([scores[self.measure] for scores in self.breakdown.values()])
        return [groups[place] for place in sorted(lowest[:_MOST_GROUPS])]

    def _size(self) -> tuple[float, float]:
        return 9, 1.1 + 0.26 * len(self._shown())

    def _draw(self, ax: Any) -> None:
        breakdown, measure, groups = self.breakdown, self.measure, self._shown()
        for place, group in enumerate(groups):
            score = breakdown[group][measure]
            if measure in breakdown.intervals.get(group, ()):
                ax.plot(breakdown.intervals[group][measure], [place] * 2, color=BLUE, linewidth=2)
            ax.plot(score, place, "o", color=BLUE)
            figure = "undefined" if np.isnan(score) else f"{score:.3f}"
            text = f"{figure}, support {breakdown.support[group]:,}"
            ax.text(1.01, place, text, transform=ax.get_yaxis_transform(), va="center", fontsize=9)
        overall = breakdown.overall[measure]
        ax.axvline(overall, color=GREY, linestyle="--")
        names = [shortened(breakdown.caption(group), 44) for group in groups]
        ax.set_yticks(range(len(groups)), names, fontsize=9, parse_math=False)
        ax.set(ylim=(len(groups) - 0.4, -0.6))
        caption = f"{self._in_words(measure)}; the dashed line is the overall {overall:.3f}"
        if len(groups) < len(breakdown):
            caption += f"; the lowest {len(groups)} of {len(breakdown):,} groups"
        ax.set_xlabel(caption, parse_math=False)
        ax.tick_params(axis="y", length=0)
        ax.grid(axis="x", alpha=0.3)
        ax.spines[["top", "right", "left"]].set_visible(False)
