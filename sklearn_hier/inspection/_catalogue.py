"""Every class that occurs, with its confusions and some of its documents, for browsing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import as_text, name_order
from sklearn_hier._output import printable
from sklearn_hier._targets import LabelSets
from sklearn_hier._utils.arrays import places_in_rows, row_lengths, row_numbers
from sklearn_hier.inspection._errors import KINDS, Ledger, cell_blocks, sort_errors, split_keys
from sklearn_hier.inspection._report import HierarchicalReport

_EXAMPLES = 3
_PAIRS = 5
_LARGEST_SEARCHED = 150_000  # classes; of a larger hierarchy, those that do not occur are left out


class Confusion(NamedTuple):
    true: int
    predicted: int
    kind: str
    documents: int


class Outcome(NamedTuple):
    """The documents in which a class is missed, or is wrongly predicted, or is right."""

    documents: int
    examples: list[int]  # the rows of the first
    paired: int  # how many of them one confusion accounts for
    pairs: list[Confusion]  # the commonest of those confusions


class ClassEntry(NamedTuple):
    label: str
    title: str
    parents: list[int]  # all of them, the nearest to the root first; -1 is the root
    scores: list[float]  # precision, recall and F1
    outcomes: list[Outcome]  # missed, wrongly predicted and right


class Catalogue(NamedTuple):
    """Classes go by their place in `classes`, or by -1 if they have none; documents by row."""

    classes: list[ClassEntry]  # in the order of their names
    documents: dict[int, list[Any]]  # id, true classes, predicted classes
    others: list[tuple[str, str, int]] | None  # label, title and the nearest listed ancestor
    is_icd: bool


def catalogue(
    tree: HierarchicalReport, data: LabelSets, ids: Sequence[Any], most: int
) -> Catalogue:
    """The catalogue of the `most` most frequent classes."""
    hierarchy, graph, titles = data.hierarchy, data.hierarchy.graph, tree.titles or {}
    nodes = hierarchy.nodes([row.label for row in tree.nodes])
    frequency = np.array([row.support + row.predicted for row in tree.nodes])
    # A parent is as frequent as its child at least, and has a lower number, so it is kept too.
    kept = np.lexsort((nodes, -frequency))[:most].tolist()
    kept.sort(key=lambda place: name_order(as_text(tree.nodes[place].label)))
    place_of = np.full(graph.size, -1)
    place_of[nodes[kept]] = np.arange(len(kept))

    rows_missed, rows_spurious, rows_right = _first_rows(data)
    confusions = _confusions_by_class(data)
    paired_missed, paired_spurious = (side.sum(axis=1).tolist() for side in confusions)
    pairs_missed, pairs_spurious = (_commonest_pairs(side, place_of) for side in confusions)
    classes = []
    for node, row in zip(nodes[kept].tolist(), (tree.nodes[place] for place in kept)):
        right = round((row.support + row.predicted - row.errors) / 2)
        missed, spurious = round(row.support) - right, round(row.predicted) - right
        outcomes = [
            Outcome(missed, rows_missed[node], paired_missed[node], pairs_missed[node]),
            Outcome(spurious, rows_spurious[node], paired_spurious[node], pairs_spurious[node]),
            Outcome(right, rows_right[node], 0, []),
        ]
        parents = sorted(graph.parents_of(node), key=graph.depth.__getitem__)
        label, title = printable(as_text(row.label)), printable(titles.get(row.label, ""))
        scores = [row.precision, row.recall, row.f1]
        classes.append(ClassEntry(label, title, place_of[parents].tolist(), scores, outcomes))

    def places(side: scipy.sparse.csr_array, row: int) -> list[int]:
        return place_of[side.indices[side.indptr[row] : side.indptr[row + 1]]].tolist()

    used = {row for entry in classes for outcome in entry.outcomes for row in outcome.examples}
    documents = {
        row: [printable(str(ids[row])), places(data.true, row), places(data.pred, row)]
        for row in sorted(used)
    }
    others = _others(data, place_of) if graph.size <= _LARGEST_SEARCHED else None
    return Catalogue(classes, documents, others, hierarchy.is_icd)


def _first_rows(data: LabelSets) -> list[dict[int, list[int]]]:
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
    return [defaultdict(list, zip(x.keys.tolist(), x.examples)) for x in all_totals]


def _confusions_by_class(data: LabelSets) -> list[scipy.sparse.csr_array]:
    """For misses and for wrong predictions, the samples by node and by the key of a pair.

    A pair accounts for a missed node if its true label is at or under that node, and no other
    pair of the sample is so; likewise for a wrongly predicted one. So no error is counted twice.
    """
    graph = data.hierarchy.graph
    ancestors = graph.ancestry[0]
    n_ancestors = row_lengths(ancestors)
    found: list[list[np.ndarray]] = [[], []]
    for cells in cell_blocks(data):
        _, _, pairs = sort_errors(graph, cells)
        keys = pairs.keys(cells, graph.size)
        sides = (pairs.true, cells.pred), (pairs.predicted, cells.true)
        for entries, (labels, other_side) in zip(found, sides):
            _, above = cells.above(labels, ancestors)
            keys_above = np.repeat(keys, n_ancestors[cells.nodes[labels]])
            accounts = (other_side[above] == 0) & (np.bincount(above)[above] == 1)
            entries.append(np.array([cells.nodes[above[accounts]], keys_above[accounts]]))
    shape = graph.size, graph.size**2 * len(KINDS)
    return [
        scipy.sparse.csr_array((np.ones(len(nodes), dtype=int), (nodes, keys)), shape)
        for nodes, keys in map(np.hstack, found)
    ]


def _commonest_pairs(
    confusions: scipy.sparse.csr_array, place_of: np.ndarray
) -> list[list[Confusion]]:
    """For each node, its few pairs with most samples."""
    nodes, counts = row_numbers(confusions.indptr), confusions.data
    commonest = np.lexsort((-counts, nodes))[places_in_rows(confusions.indptr) < _PAIRS]
    true, predicted, kinds = split_keys(confusions.indices[commonest], len(place_of))
    columns = place_of[true], place_of[predicted], np.take(KINDS, kinds), counts[commonest]
    pairs: list[list[Confusion]] = [[] for _ in place_of]
    for node, *fields in zip(nodes[commonest].tolist(), *(x.tolist() for x in columns)):
        pairs[node].append(Confusion(*fields))
    return pairs


def _others(data: LabelSets, place_of: np.ndarray) -> list[tuple[str, str, int]]:
    """The classes that are not listed, so that a search can lead from them to one that is."""
    hierarchy, nodes = data.hierarchy, data.classes_among(place_of < 0)[1:]  # The root is first.
    titles = hierarchy.titles(hierarchy.named(nodes))
    nearest = [(0 if place >= 0 else np.inf, place) for place in place_of.tolist()]  # steps, place
    others = []
    for node in nodes:
        steps, place = min(nearest[parent] for parent in hierarchy.graph.parents_of(node))
        nearest[node] = steps + 1, place
        label = hierarchy.names[node]
        others.append((printable(as_text(label)), printable(titles.get(label, "")), place))
    return others
