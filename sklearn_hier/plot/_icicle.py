"""The hierarchy as nested bars, coloured by F1."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Self

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label
from sklearn_hier._utils.extras import require
from sklearn_hier.inspection import HierarchicalReport, hierarchical_classification_report
from sklearn_hier.inspection._report import NodeRow
from sklearn_hier.plot._base import PredictionDisplay, shortened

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
