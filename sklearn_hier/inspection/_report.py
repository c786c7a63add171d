"""Precision, recall and F for each node, as a tree."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, as_text, name_order
from sklearn_hier._output import Table, Tabular
from sklearn_hier._parameters import checked
from sklearn_hier._targets import LabelSets, Reader, encode_pair
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.inspection.levels import Rows, class_counts, level_scores_of
from sklearn_hier.metrics._reduce import Counts, scores_of, zero_fill

_COLUMNS = ("precision", "recall", "f1", "support")
_ROWS_PRINTED = 200


class NodeRow(NamedTuple):
    label: Label
    parent: Label  # the one it is shown under; None at the top level
    depth: int
    precision: float
    recall: float
    f1: float
    support: float
    predicted: float
    errors: float  # false positives and false negatives


@dataclass(frozen=True, repr=False)
class HierarchicalReport(Tabular):
    """The result of `hierarchical_classification_report`. Folding only affects what is shown.

    Attributes
    ----------
    nodes : list of named tuples
        Every class that occurs, in tree order.
    depths : dict
        From each depth, and from "all", to the pooled precision, recall, f1 and support.
    root : label or None
        The root that was left out; None if it was an added one.
    titles : dict or None
        From a class to its title, if any has one.
    levels : dict
        From each level's name, or its depth if it has none, to its row of `scores_by_level`.
    """

    nodes: list[NodeRow]
    depths: dict[int | str, dict[str, float]]
    root: Label
    max_depth: int | None = None
    worst: int | None = None
    titles: dict[Label, str] | None = None
    levels: Rows | None = None  # A report that an earlier version stored has only `depths`.

    def __post_init__(self) -> None:
        for name in ("max_depth", "worst"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int | np.integer) and value > 0):
                raise ValueError(f"{name} must be a positive integer; got {value!r}.")

    def fold(self, *, max_depth: int | None = None, worst: int | None = None) -> HierarchicalReport:
        """The same report, folded another way."""
        return replace(self, max_depth=max_depth, worst=worst)

    def by_level(self) -> Rows:
        """The scores of each level; or of each depth, if no class that occurs has a level."""
        return self.levels or {depth: row for depth, row in self.depths.items() if depth != "all"}

    def depth_within(self, rows: int) -> int:
        """The greatest depth down to which the tree has at most this many rows; at least 1."""
        sizes = Counter(node.depth for node in self.nodes)
        rows_down_to = np.cumsum([sizes[depth] for depth in sorted(sizes)])
        return max(1, int((rows_down_to <= rows).sum()))

    def shown(self) -> list[NodeRow]:
        """The nodes that remain after folding."""
        limit = self.max_depth
        if limit is None and self.worst is None:
            limit = self.depth_within(_ROWS_PRINTED)
        nodes = [node for node in self.nodes if limit is None or node.depth <= limit]
        if self.worst is None:
            return nodes
        faulty = [node for node in nodes if node.errors]
        ranked = sorted(faulty, key=lambda node: (node.f1, -node.errors))
        kept = {node.label for node in ranked[: self.worst]}
        for node in reversed(nodes):
            if node.label in kept:
                kept.add(node.parent)
        return [node for node in nodes if node.label in kept]

    def tables(self) -> list[Table]:
        nodes = self.shown()
        title = "Scores by class"
        if len(nodes) < len(self.nodes):
            title += f" ({len(nodes):,} of {len(self.nodes):,} shown)"
        rows = [[as_text(node.label), *(getattr(node, key) for key in _COLUMNS)] for node in nodes]
        tree = Table(title, ["class", *_COLUMNS], rows, [node.depth - 1 for node in nodes])
        tree = tree.with_denominators(
            precision=[node.predicted for node in nodes], recall=[node.support for node in nodes]
        )
        class_titles = {as_text(label): text for label, text in (self.titles or {}).items()}
        tree = tree.titled(class_titles, "class")
        left_out = "an added root" if self.root is None else f"the root {as_text(self.root)}"
        totals = [*self.by_level().items(), ("all", self.depths["all"])]
        records = [{"level": str(level), **row} for level, row in totals]
        return [tree, Table.of_records(f'Scores by level; "all" is without {left_out}', records)]

    def to_dict(self) -> dict[str, Any]:
        """``nodes``, by label, ``depths`` and ``levels``; nothing is folded away."""
        nodes = {node.label: dict(zip(node._fields[1:], node[1:])) for node in self.nodes}
        for label, title in (self.titles or {}).items():
            nodes[label]["title"] = title
        levels = {} if self.levels is None else {"levels": self.levels}
        return {"root": self.root, "nodes": nodes, "depths": self.depths, **levels}

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each class that occurs."""
        return Table("", NodeRow._fields, self.nodes).titled(self.titles or {}, "label").to_frame()

    def caption(self, label: Label) -> str:
        """A class's label, and its title if it has one."""
        return f"{as_text(label)} {(self.titles or {}).get(label, '')}".rstrip()


@documented
def hierarchical_classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    max_depth: int | None = None,
    worst: int | None = None,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    zero_division: Any = 0,
    handle_unknown: str = "error",
) -> HierarchicalReport:
    """Precision, recall, F1 and support for each class as an indented tree, and for each level.

    A sample counts for a class if it has that class or one below it. On a DAG, a class is shown
    once, under a parent nearest to the root.

    Parameters
    ----------
    max_depth : int, optional
        Show classes down to this depth. By default, as deep as fits in 200 rows.
    worst : int, optional
        Show only this many classes, those of lowest F1 and then most errors, with their ancestors.

    Returns
    -------
    HierarchicalReport
        Print it, or call ``to_dict()`` or ``to_frame()``.

    See Also
    --------
    error_analysis : Which decisions cause the errors.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, hierarchical_classification_report
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> hierarchical_classification_report(["cat", "dog"], ["cat", "cat"], hierarchy=taxa)
    Scores by class:
    class   precision  recall      f1  support
    animal     1.0000  1.0000  1.0000        2
      cat      0.5000  1.0000  0.6667        1
      dog      0.0000  0.0000  0.0000        1
    ...
    """
    zero_division = checked("zero_division", zero_division)
    reader = Reader(hierarchy, classes, id2label)
    data, _ = encode_pair(y_true, y_pred, reader, handle_unknown, sample_weight)
    return report_of(data, max_depth, worst, zero_division)


def report_of(
    data: LabelSets, max_depth: int | None = None, worst: int | None = None, zero_division: Any = 0
) -> HierarchicalReport:
    """`hierarchical_classification_report` of encoded labels."""
    hierarchy, fill = data.hierarchy, zero_fill(zero_division)
    counts = class_counts(data)
    occurs = counts.n_true + counts.n_pred > 0
    occurs[0] = False  # the root
    nodes = _rows_in_tree_order(hierarchy, data.classes_among(occurs), counts, fill)
    depths_in_use = np.unique(hierarchy.graph.depth[occurs]).tolist()
    depths = _totals_by_depth(hierarchy, counts, depths_in_use, fill)
    titles = hierarchy.titles(node.label for node in nodes) or None
    levels = level_scores_of(data, zero_division, counts).to_dict()
    return HierarchicalReport(nodes, depths, hierarchy.root, max_depth, worst, titles, levels)


def _rows_in_tree_order(
    hierarchy: Hierarchy, occurring: list[int], counts: Counts, fill: float
) -> list[NodeRow]:
    """Each class that occurs, followed by its children in the order of their names."""
    graph, names = hierarchy.graph, hierarchy.names
    shown_under = defaultdict(list)  # in reverse order, as they go on a stack
    for node in sorted(occurring, key=lambda node: name_order(as_text(names[node])), reverse=True):
        shallowest_parent = min(graph.parents_of(node), key=graph.depth.__getitem__)
        shown_under[shallowest_parent].append(node)

    errors = counts.n_true + counts.n_pred - 2 * counts.overlap
    columns = [graph.depth, *scores_of(counts, fill).values(), counts.n_true, counts.n_pred, errors]
    rows = []
    stack = [(node, None) for node in shown_under[0]]
    while stack:
        node, parent = stack.pop()
        rows.append(NodeRow(names[node], parent, *(column[node].item() for column in columns)))
        stack += [(child, names[node]) for child in shown_under[node]]
    return rows


def _totals_by_depth(
    hierarchy: Hierarchy, counts: Counts, depths: list[int], fill: float
) -> dict[int | str, dict[str, float]]:
    """The scores of the classes at each depth together, and then of all."""
    pooled = []
    for by_class in counts:
        by_depth = np.bincount(hierarchy.graph.depth, by_class).astype(by_class.dtype)[depths]
        pooled.append(np.append(by_depth, by_depth.sum()))
    totals = Counts(*pooled)
    columns = scores_of(totals, fill) | {"support": totals.n_true}
    keys: list[int | str] = [*depths, "all"]
    return {
        key: {name: column[place].item() for name, column in columns.items()}
        for place, key in enumerate(keys)
    }
