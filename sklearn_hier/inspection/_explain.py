"""Why one sample scored as it did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, as_text
from sklearn_hier._output import Table, Tabular
from sklearn_hier._targets import Batch, LabelSets, Reader, encode_pair
from sklearn_hier._utils.arrays import as_list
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
    titles: dict[str, str] | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"hierarchical": self.hierarchical, "lca": self.lca}

    def to_frame(self) -> Any:
        """A pandas DataFrame that says, for each node, how each measure counts it."""
        return self.tables()[0].to_frame()

    def tables(self) -> list[Table]:
        measures = self.to_dict()
        sets = [(set(result["true"]), set(result["pred"])) for result in measures.values()]
        words = {(True, True): "both", (True, False): "true only", (False, True): "predicted only"}
        labels = dict.fromkeys(self.hierarchical["true"] + self.hierarchical["pred"])
        of_lca = dict.fromkeys(self.lca["true"] + self.lca["pred"])
        root = [label for label in of_lca if label not in labels]  # only LCA can count it
        rows = []
        for label in [*root, *labels]:
            counted_as = [words.get((label in true, label in pred), "-") for true, pred in sets]
            rows.append([as_text(label), *counted_as])
        scores = [[name, *map(result.get, PARTS)] for name, result in measures.items()]
        return [
            Table("Nodes", ["class", *measures], rows).titled(self.titles or {}, "class"),
            Table("Sample scores", ["measure", *PARTS], scores),
        ]


def explain_row(data: LabelSets, row: int) -> Explanation:
    graph, names = data.hierarchy.graph, data.hierarchy.names

    def described(true: set[int], pred: set[int]) -> dict[str, Any]:
        scores = scores_of(Counts(*np.array([len(true & pred), len(true), len(pred)])))
        labels: dict[str, list[Label]] = {
            "true": [names[node] for node in sorted(true)],
            "pred": [names[node] for node in sorted(pred)],
        }
        return labels | {name: float(value) for name, value in scores.items()}

    def with_ancestors(side: Any) -> set[int]:
        return set(graph.climb(side[[row]].indices.tolist())) - {0}

    true, pred = with_ancestors(data.true), with_ancestors(data.pred)
    titles = data.hierarchy.titles(data.hierarchy.named(true | pred))
    sets = described(true, pred), described(*lca_node_sets(data, row, row))
    return Explanation(*sets, {as_text(label): title for label, title in titles.items()})


@documented
def explain_sample(
    true: Any,
    pred: Any,
    *,
    hierarchy: Hierarchy | str,
    id2label: Any = None,
    handle_unknown: str = "error",
) -> Explanation:
    """The two node sets behind one sample's hierarchical score, and the two behind its LCA score.

    Parameters
    ----------
    true : label or set of labels
        The truth; under a hierarchy of paths, a path or a list of paths.
    pred : label or set of labels
        The prediction, likewise.

    Returns
    -------
    Explanation
        Print it, or read ``hierarchical`` and ``lca``.

    See Also
    --------
    error_analysis : Its ``explain`` does this by a sample's id.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, explain_sample
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> explain_sample("cat", "dog", hierarchy=taxa).lca
    {'true': ['animal', 'cat'], 'pred': ['animal', 'dog'], 'precision': 0.5, ...}
    """
    reader = Reader(hierarchy, None, id2label)
    if not reader.paths:
        true, pred = _as_label_or_set(true), _as_label_or_set(pred)
    data, _ = encode_pair([true], [pred], reader, handle_unknown)
    return explain_row(data, 0)


def _as_label_or_set(labels: Any) -> Any:
    return set(labels) if isinstance(labels, list | tuple | np.ndarray) else labels


# --------------------------------------------------------------------------------------------------
# What the samples of an analysis are called.
# --------------------------------------------------------------------------------------------------


def sample_ids(ids: Any, batch: Batch) -> Sequence[Any]:
    """The id of each sample that counts; by default its position."""
    names = range(batch.n_given) if ids is None else as_list(ids)
    if len(names) != batch.n_given:
        raise ValueError(f"There are {len(names):,} ids for {batch.n_given:,} samples.")
    whole = len(batch.positions) == len(names)
    return names if whole else [names[position] for position in batch.positions]
