"""A confusion matrix at a chosen depth."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.inspection._confusion import confusion_at_depth
from sklearn_hier.plot._base import PredictionDisplay, shortened


class HierarchicalConfusionDisplay(PredictionDisplay):
    """Counts, shaded by their share of the row. True classes are rows.

    Where a document has several wrong labels, a missed class is shared equally among them, so a
    count can be a fraction; from 1 up it is rounded. "(none)" stands in where a side has no such
    class, and "(rest)" for all but the most frequent classes.

    Parameters
    ----------
    confusion_matrix : ndarray of shape (n, n)
        The counts.
    display_labels : list of str
        The names of its rows and columns.

    See Also
    --------
    sklearn_hier.error_analysis : The most confused pairs, as a table.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> from sklearn_hier.plot import HierarchicalConfusionDisplay
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> true, pred = ["cat", "dog", "oak"], ["cat", "cat", "oak"]
    >>> display = HierarchicalConfusionDisplay.from_predictions(true, pred, hierarchy=taxa)
    >>> display.figure_.savefig("figure.png")
    """

    def __init__(self, confusion_matrix: np.ndarray, display_labels: Sequence[str]) -> None:
        self.confusion_matrix, self.display_labels = confusion_matrix, display_labels

    @classmethod
    @documented
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        *,
        hierarchy: Any,
        depth: int | str = 1,
        max_classes: int = 25,
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Lift the labels to `depth`, count and draw. Shallower labels stay as they are.

        Parameters
        ----------
        max_classes : int, default=25
            All but this many of the most frequent classes are shown together, as "(rest)".
        **options
            ``classes``, ``id2label``, ``sample_weight`` and ``handle_unknown``, as for a measure.

        Returns
        -------
        HierarchicalConfusionDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        options |= {"hierarchy": hierarchy, "depth": depth, "max_classes": max_classes}
        return cls(*confusion_at_depth(y_true, y_pred, **options)).plot(ax)

    def _size(self) -> tuple[float, float]:
        longest = min(28, max(map(len, self.display_labels), default=0))
        side = 2.4 + 0.26 * len(self.display_labels) + 0.06 * longest
        return side + 1, side

    def _draw(self, ax: Any) -> None:
        matrix = self.confusion_matrix
        shares = divide(matrix, matrix.sum(axis=1, keepdims=True), 0)
        if matrix.size:
            self.im_ = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
            ax.figure.colorbar(self.im_, ax=ax, label="share of the true class", fraction=0.04)
        labels = [shortened(label, 28) for label in self.display_labels]
        style = {"fontsize": 8, "parse_math": False}
        ax.set_yticks(range(len(labels)), labels, **style)
        ax.set_xticks(
            range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor", **style
        )
        ax.set(xlabel="predicted", ylabel="true")
        least_shown = min(0.5, matrix.max(initial=1e-9) / 100)
        for row, column in np.argwhere(matrix >= least_shown):
            text = _count_text(matrix[row, column])
            colour = "white" if shares[row, column] > 0.6 else "black"
            ax.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)


def _count_text(count: float) -> str:
    """A count that fits a cell. Label sets and weights can make it a fraction."""
    if count >= 1e4:
        return f"{count / 1000:.0f}k"
    if count > 0.5:
        return f"{count:.0f}"
    return f"{count:.1g}"
