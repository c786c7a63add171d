"""What the Displays share."""

from __future__ import annotations

from typing import Any, Self

from sklearn_hier._extras import require
from sklearn_hier._tables import printable

BLUE, ORANGE, GREY = "#2166ac", "#d6801d", "#777777"


def shortened(text: str, most: int) -> str:
    """A label that fits. Draw it with ``parse_math=False``, so that $ stays a dollar sign."""
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 - most + 1 :]}"


class Display:
    """Holds computed values, and draws them.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure
    """

    def size(self) -> tuple[float, float]:
        """A figure size that suits the values, in inches."""
        raise NotImplementedError

    def _draw(self, ax: Any) -> None:
        raise NotImplementedError

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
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
    def from_estimator(
        cls, estimator: Any, X: Any, y: Any, *, hierarchy: Any, **options: Any
    ) -> Self:
        """Predict with a fitted estimator, and draw. `options` are those of `from_predictions`."""
        return cls.from_predictions(y, estimator.predict(X), hierarchy=hierarchy, **options)
