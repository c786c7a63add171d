"""What the Displays share."""

from __future__ import annotations

from typing import Any, Self

from sklearn_hier._docstrings import documented
from sklearn_hier._tables import clipped, printable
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
