"""Every class that occurs, with its confusions and some of its documents, for browsing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import as_text
from sklearn_hier._targets import Encoded
from sklearn_hier.inspection._ledger import Ledger
from sklearn_hier.inspection._node_cells import cell_blocks
from sklearn_hier.inspection._report import HierarchicalReport

_EXAMPLES = 3


class Catalogue(NamedTuple):
    """Classes go by their place in `classes`, and documents by their row."""

    classes: list[list[Any]]  # label, title, parent or -1, support, predicted, errors
    examples: list[list[list[int]]]  # for each class: where it is missed, spurious and right
    confusions: list[list[Any]]  # true, predicted, count, kind
    documents: dict[int, list[Any]]  # id, true classes, predicted classes


def catalogue(
    tree: HierarchicalReport, data: Encoded, ids: Any, confusions: list[dict[str, Any]], most: int
) -> Catalogue:
    """The catalogue of the classes down to the depth at which there are at `most` so many."""
    nodes, titles = tree.fold(max_depth=tree.depth_within(most)).shown()[:most], tree.titles or {}
    place_of = {node.label: place for place, node in enumerate(nodes)}
    place_of_node = np.array([place_of.get(name, -1) for name in data.hierarchy.names])

    classes = []
    for node in nodes:
        text, title = as_text(node.label), titles.get(node.label, "")
        parent = place_of.get(node.parent, -1)
        classes.append([text, title, parent, node.support, node.predicted, node.errors])

    first_rows = _first_rows(data)
    examples = [
        [rows_by_node.get(node, []) for rows_by_node in first_rows]
        for node in data.hierarchy.nodes(list(place_of)).tolist()
    ]
    pairs = [
        [place_of[pair["true"]], place_of[pair["predicted"]], pair["count"], pair["kind"]]
        for pair in confusions
        if pair["true"] in place_of and pair["predicted"] in place_of
    ]

    def shown_classes(side: Any, row: int) -> list[int]:
        places = place_of_node[side.indices[side.indptr[row] : side.indptr[row + 1]]]
        return places[places >= 0].tolist()

    used_rows = {row for outcomes in examples for rows in outcomes for row in rows}
    documents = {
        row: [str(ids[row]), shown_classes(data.true, row), shown_classes(data.pred, row)]
        for row in sorted(used_rows)
    }
    return Catalogue(classes, examples, pairs, documents)


def _first_rows(data: Encoded) -> list[dict[int, list[int]]]:
    """For each node, the first samples in which it is missed, spurious and right."""
    ledgers = [Ledger() for _ in range(3)]
    n_found = np.zeros((3, data.hierarchy.graph.size), dtype=int)
    for cells in cell_blocks(data):
        outcomes = cells.pred == 0, cells.true == 0, (cells.true > 0) & (cells.pred > 0)
        for ledger, counts, has_outcome in zip(ledgers, n_found, outcomes):
            wanted = np.flatnonzero(has_outcome & (counts[cells.nodes] < _EXAMPLES))
            np.add.at(counts, cells.nodes[wanted], 1)
            ledger.add(cells.nodes[wanted], cells.rows[wanted] + cells.first, np.ones(len(wanted)))
    all_totals = (ledger.totals(np.ones(data.true.shape[0]), _EXAMPLES) for ledger in ledgers)
    return [dict(zip(totals.keys.tolist(), totals.examples)) for totals in all_totals]
