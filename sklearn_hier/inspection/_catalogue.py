"""Every class that occurs, with its confusions and some of its documents, for browsing."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import as_text
from sklearn_hier._targets import Encoded
from sklearn_hier.inspection._cells import cell_blocks
from sklearn_hier.inspection._ledger import Ledger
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
    """Of the classes down to the depth at which there are at `most` so many."""
    nodes, titles = tree.fold(max_depth=tree.depth_within(most)).shown()[:most], tree.titles or {}
    place = {node.label: number for number, node in enumerate(nodes)}
    places = np.array([place.get(name, -1) for name in data.hierarchy.names])
    found = _first_rows(data)
    numbers = data.hierarchy.nodes(list(place)).tolist()
    examples = [[rows.get(node, []) for rows in found] for node in numbers]

    def labels(side: Any, row: int) -> list[int]:
        return [
            x
            for x in places[side.indices[side.indptr[row] : side.indptr[row + 1]]].tolist()
            if x >= 0
        ]

    used = sorted({row for sides in examples for rows in sides for row in rows})
    return Catalogue(
        [
            [as_text(x.label), titles.get(x.label, ""), place.get(x.parent, -1), *x[-3:]]
            for x in nodes
        ],
        examples,
        [
            [place[x["true"]], place[x["predicted"]], x["count"], x["kind"]]
            for x in confusions
            if x["true"] in place and x["predicted"] in place
        ],
        {row: [str(ids[row]), labels(data.true, row), labels(data.pred, row)] for row in used},
    )


def _first_rows(data: Encoded) -> list[dict[int, list[int]]]:
    """For each node, the first samples in which it is missed, spurious and right."""
    ledgers, seen = (
        [Ledger() for _ in range(3)],
        np.zeros((3, data.hierarchy.graph.size), dtype=int),
    )
    for cells in cell_blocks(data):
        masks = cells.pred == 0, cells.true == 0, (cells.true > 0) & (cells.pred > 0)
        for ledger, counts, mask in zip(ledgers, seen, masks):
            wanted = np.flatnonzero(mask & (counts[cells.nodes] < _EXAMPLES))
            np.add.at(counts, cells.nodes[wanted], 1)
            ledger.add(cells.nodes[wanted], cells.rows[wanted] + cells.first, np.ones(len(wanted)))
    totals = (ledger.totals(np.ones(data.true.shape[0]), _EXAMPLES) for ledger in ledgers)
    return [dict(zip(x.keys.tolist(), x.examples)) for x in totals]
