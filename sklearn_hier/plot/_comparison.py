"""Systems with their intervals."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from sklearn_hier._docstrings import documented
from sklearn_hier.comparison import Comparison, compare
from sklearn_hier.plot._base import BLUE, GREY, Display, shortened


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
            labels.append(measure)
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
