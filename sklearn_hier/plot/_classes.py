"""Displays of where in the hierarchy a model does well or badly.

Each keeps the conventions in `_base.py`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label
from sklearn_hier._utils.extras import require
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.inspection import HierarchicalReport, hierarchical_classification_report
from sklearn_hier.inspection._report import NodeRow
from sklearn_hier.inspection.levels import confusion_at_depth
from sklearn_hier.plot._base import BLUE, ORANGE, PredictionDisplay, shortened

# --------------------------------------------------------------------------------------------------
# The hierarchy as nested bars, coloured by F1.
# --------------------------------------------------------------------------------------------------


_THINNEST = 0.0005  # of the whole height
_FONT = 8


class IcicleDisplay(PredictionDisplay):
    """A column for each depth. A class lies beside its parent, as tall as it is frequent.

    Parameters
    ----------
    report : HierarchicalReport
        The scores.
    max_depth : int, default=4
        The deepest level to draw.

    See Also
    --------
    sklearn_hier.hierarchical_classification_report : The scores that it draws.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> from sklearn_hier.plot import IcicleDisplay
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> true, pred = ["cat", "dog", "oak"], ["cat", "cat", "oak"]
    >>> display = IcicleDisplay.from_predictions(true, pred, hierarchy=taxa)
    >>> display.figure_.savefig("figure.png")
    """

    def __init__(self, report: HierarchicalReport, *, max_depth: int = 4) -> None:
        self.report, self.max_depth = report, max_depth

    @classmethod
    @documented
    def from_predictions(
        cls,
        y_true: Any,
        y_pred: Any,
        *,
        hierarchy: Any,
        max_depth: int = 4,
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Score and draw.

        Parameters
        ----------
        max_depth : int, default=4
            The deepest level to draw.
        **options
            Passed to `hierarchical_classification_report`.

        Returns
        -------
        IcicleDisplay
            Drawn, with ``ax_`` and ``figure_``.
        """
        report = hierarchical_classification_report(y_true, y_pred, hierarchy=hierarchy, **options)
        return cls(report, max_depth=max_depth).plot(ax)

    def _size(self) -> tuple[float, float]:
        return 9, min(7.5, 2 + 0.25 * len(self.report.nodes))

    def _boxes(self) -> Iterator[tuple[NodeRow, float, float]]:
        """Each visible class, with its top and its height."""
        below: dict[Label, list[NodeRow]] = defaultdict(list)
        for node in self.report.nodes:
            if node.depth <= self.max_depth:
                below[node.parent].append(node)
        pending: list[tuple[Label, float, float, float]] = [(None, 0, 1, 0)]
        for parent, top, height, parent_size in pending:
            sizes = [max(node.support, node.predicted) for node in below[parent]]
            total = max(parent_size, sum(sizes))  # in label sets, children can outnumber a parent
            for node, size in zip(below[parent], sizes):
                share = height * size / total
                if share >= _THINNEST:
                    yield node, top, share
                    pending.append((node.label, top, share, size))
                top += share

    def _draw(self, ax: Any) -> None:
        collections = require("matplotlib.collections", "plot")
        boxes = list(self._boxes())
        depth = max((node.depth for node, _, _ in boxes), default=1)
        corners = []
        for node, top, height in boxes:
            left, right, bottom = node.depth - 0.49, node.depth + 0.49, top + height
            corners.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        widths = [0.5 if height > 0.004 else 0 for _, _, height in boxes]
        self.bars_ = collections.PolyCollection(
            corners, cmap="RdYlBu", edgecolors="white", linewidths=widths
        )
        self.bars_.set(array=[node.f1 for node, _, _ in boxes], clim=(0, 1))
        ax.add_collection(self.bars_)
        ax.set(xlim=(0.5, depth + 0.5), ylim=(1, 0), xticks=range(1, depth + 1), yticks=[])
        ax.set(xlabel="depth", ylabel="classes, by frequency")
        ax.spines[:].set_visible(False)
        ax.figure.colorbar(self.bars_, ax=ax, label="F1", fraction=0.04, pad=0.02)

        width_in_points, height_in_points = 72 * ax.bbox.size / ax.figure.dpi
        # A character is about 0.6 of the font's size wide, and the score takes six of them.
        room = max(4, int(width_in_points / depth / (0.6 * _FONT)) - 6)
        for node, top, height in boxes:
            if height * height_in_points >= _FONT * 0.9:
                ax.text(
                    node.depth - 0.46,
                    top + height / 2,
                    f"{shortened(self.report.caption(node.label), room)}  {node.f1:.2f}",
                    color="black" if 0.15 < node.f1 < 0.82 else "white",
                    fontsize=_FONT,
                    verticalalignment="center_baseline",
                    parse_math=False,
                    in_layout=False,
                )


# --------------------------------------------------------------------------------------------------
# Scores by level.
# --------------------------------------------------------------------------------------------------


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
            ax.plot(places, values, style, color=colour, label=self._in_words(name))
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


# --------------------------------------------------------------------------------------------------
# A confusion matrix at a chosen depth.
# --------------------------------------------------------------------------------------------------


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
