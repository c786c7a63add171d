"""What the Displays share.

Conventions:

- As in scikit-learn, the constructor takes values that are already computed, `plot` draws them, and
  ``from_predictions`` and ``from_estimator`` do both.
- A subclass gives `_size` and `_draw`. It draws only on the axes that it is given, so that a report
  can make its figures without pyplot.
- matplotlib is optional, and is imported only to draw.
- Users' labels are text, never mathematics: see `shortened`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._output import Table, clipped, printable
from sklearn_hier._utils.extras import require

BLUE, ORANGE, GREY = "#2166ac", "#d6801d", "#777777"


def shortened(text: str, most: int) -> str:
    """A label that fits. Draw it with ``parse_math=False``, so that $ stays a dollar sign."""
    text = printable(text)
    if len(text) <= most:
        return text
    is_path = "/" in text or " > " in text
    if " " in text[:most] and not is_path:  # A title says most at its start.
        return clipped(text, most)
    n_first = most // 2
    n_last = most - n_first - 1
    return f"{text[:n_first]}…{text[-n_last:]}"


class Display:
    """Holds computed values, and draws them.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    # How the name of a measure is written. A page has words for them.
    _in_words: Callable[[str], str] = staticmethod(str)

    def size(self) -> tuple[float, float]:
        """A figure size that suits the values.

        Returns
        -------
        tuple of float
            The width and the height, in inches.
        """
        return self._size()

    def _size(self) -> tuple[float, float]:
        raise NotImplementedError

    def _draw(self, ax: Any) -> None:
        raise NotImplementedError

    @documented
    def plot(self, ax: Any = None) -> Self:
        """Draw the values.

        Returns
        -------
        Display
            Drawn, with ``ax_`` and ``figure_``.
        """
        if ax is None:
            pyplot = require("matplotlib.pyplot", "plot")
            ax = pyplot.subplots(figsize=self.size(), layout="constrained")[1]
        self.ax_, self.figure_ = ax, ax.figure
        self._draw(ax)
        return self


class PredictionDisplay(Display):
    """A Display of one system's predictions."""

    @classmethod
    def from_predictions(cls, y_true: Any, y_pred: Any, *, hierarchy: Any, **options: Any) -> Self:
        raise NotImplementedError

    @classmethod
    @documented
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, hierarchy: Any, **options: Any
    ) -> Self:
        """Predict, score and draw.

        Parameters
        ----------
        estimator : classifier
            Already fitted.
        **options
            Passed to `from_predictions`.

        Returns
        -------
        Display
            Drawn, with ``ax_`` and ``figure_``.
        """
        return cls.from_predictions(y, estimator.predict(X), hierarchy=hierarchy, **options)


class TableBars(Display):
    """A bar for each row of a table of counts. Several columns are stacked."""

    def __init__(self, table: Table, legends: Mapping[str, str], unit: str) -> None:
        self.table, self.legends, self.unit = table, legends, unit  # `legends` is by column

    def _size(self) -> tuple[float, float]:
        return 7, 1.2 + 0.3 * len(self.table.rows)

    def _draw(self, ax: Any) -> None:
        rows = self.table.rows
        places, totals = range(len(rows)), np.zeros(len(rows), dtype=int)
        for (column, legend), colour in zip(self.legends.items(), (BLUE, ORANGE, GREY)):
            counts = [row[self.table.columns.index(column)] for row in rows]
            bars = ax.barh(places, counts, left=totals, color=colour, label=legend)
            totals = totals + counts
        ax.bar_label(bars, [f"{total:,}" for total in totals], padding=3)
        ax.set_yticks(places, [shortened(str(row[0]), 30) for row in rows], parse_math=False)
        ax.set(xlabel=self.unit, xlim=(0, 1.1 * max(totals.max(), 1)), ylim=(len(rows) - 0.4, -0.6))
        ax.locator_params(axis="x", integer=True)
        ax.tick_params(axis="y", length=0)
        ax.spines[["top", "right"]].set_visible(False)
        if len(self.legends) > 1:
            ax.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), fontsize=9)
