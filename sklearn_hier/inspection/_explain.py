"""Why one sample scored as it did."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_hier._labels import Label, as_text
from sklearn_hier._tables import Table, Tabular
from sklearn_hier._targets import Encoded, encode, wants_paths
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._reduce import PARTS, Counts, scores_of
from sklearn_hier.metrics.lca import lca_node_sets


@dataclass(frozen=True, repr=False)
class Explanation(Tabular):
    """The node sets that the two measures compare, parents first.

    Attributes
    ----------
    hierarchical, lca : dict
        ``true`` and ``pred`` list the labels, with None for an added root; ``precision``,
        ``recall`` and ``f1`` follow from them. Where several LCA graphs are equally good, this is
        one of them.
    """

    hierarchical: dict[str, Any]
    lca: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"hierarchical": self.hierarchical, "lca": self.lca}

    def to_frame(self) -> Any:
        """A pandas DataFrame that says, for each node, how each measure counts it."""
        return self.tables()[0].to_frame()

    def tables(self) -> list[Table]:
        measures = self.to_dict()
        sets = [(set(own["true"]), set(own["pred"])) for own in measures.values()]
        words = {(True, True): "both", (True, False): "true only", (False, True): "predicted only"}
        labels = dict.fromkeys(self.hierarchical["true"] + self.hierarchical["pred"])
        root = [x for x in dict.fromkeys(self.lca["true"] + self.lca["pred"]) if x not in labels]
        rows = [
            [as_text(label), *(words.get((label in t, label in p), "-") for t, p in sets)]
            for label in [*root, *labels]
        ]
        scores = [[name, *map(own.get, PARTS)] for name, own in measures.items()]
        return [
            Table("Nodes", ["class", *measures], rows),
            Table("Sample scores", ["measure", *PARTS], scores),
        ]


def explain_row(data: Encoded, row: int) -> Explanation:
    graph, names = data.hierarchy._graph, data.hierarchy._names

    def described(true: set[int], pred: set[int]) -> dict[str, Any]:
        scores = scores_of(Counts(*np.array([len(true & pred), len(true), len(pred)])))
        labels: dict[str, list[Label]] = {
            "true": [names[node] for node in sorted(true)],
            "pred": [names[node] for node in sorted(pred)],
        }
        return labels | {name: float(value) for name, value in scores.items()}

    true, pred = (set(graph.climb(side[[row]].indices.tolist())) - {0} for side in data[:2])
    return Explanation(described(true, pred), described(*lca_node_sets(data, row)))


def explain_sample(
    true: Any, pred: Any, *, hierarchy: Hierarchy | str, handle_unknown: str = "error"
) -> Explanation:
    """The two node sets behind one sample's hierarchical score, and the two behind its LCA score.

    `true` and `pred` are each a label or a set of labels; under a hierarchy of paths, a path or a
    list of paths.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, explain_sample
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> explain_sample("cat", "dog", hierarchy=taxa).lca
    {'true': ['animal', 'cat'], 'pred': ['animal', 'dog'], 'precision': 0.5, ...}
    """
    if not wants_paths(hierarchy):
        true, pred = (
            set(x) if isinstance(x, list | tuple | np.ndarray) else x for x in (true, pred)
        )
    return explain_row(encode([true], [pred], hierarchy, None, handle_unknown), 0)
