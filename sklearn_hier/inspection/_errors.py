"""Counts errors by kind and by the decision that caused them, and names the largest causes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import as_text, captioned
from sklearn_hier._output import Wording
from sklearn_hier._targets import LabelSets
from sklearn_hier._utils.arrays import (
    first_of_runs,
    gather,
    offsets,
    places_in_rows,
    row_blocks,
    row_lengths,
    row_numbers,
    row_offsets,
    stable_order,
)
from sklearn_hier.hierarchy._graph import Graph, counted_below
from sklearn_hier.metrics._reduce import Counts

# --------------------------------------------------------------------------------------------------
# The nodes of both sides with all their ancestors, a block of samples at a time.
# --------------------------------------------------------------------------------------------------


class Cells:
    """A *cell* is a sample and a node that either side has, by sample. `true` and `pred` count
    that side's labels at or under the node."""

    def __init__(self, data: LabelSets, block: slice, columns: np.ndarray) -> None:
        """`columns` is working space with an entry for each node."""
        graph, sides = data.hierarchy.graph, (data.true[block], data.pred[block])
        closed, counts = counted_below(graph, *sides, include_root=True)
        self.true, self.pred = counts.T.copy()
        self.first = block.start  # the block's first sample; `rows` count from there
        self.rows, self.nodes = row_numbers(closed.indptr), closed.indices
        self.n_samples, self._sides = closed.shape[0], sides

        # Each node that the block uses gets a column. Of a node's cells, one is written last, which
        # finds the distinct nodes without a sort.
        cells = np.arange(len(self.nodes), dtype=np.int32)
        columns[self.nodes] = cells
        distinct = self.nodes[columns[self.nodes] == cells]
        columns[distinct] = cells[: len(distinct)]
        self._columns, self._width = columns, len(distinct)
        # The table gives the cell of a row and a column. Only cells that exist are looked up, so
        # it needs no clearing.
        self._table = np.empty(self.n_samples * self._width, dtype=np.int32)
        self._starts = self.rows * self._width
        self._table[self._starts + columns[self.nodes]] = cells

    def beside(self, cells: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """For each cell, that of the same sample and an ancestor."""
        return self._table.take(self._starts.take(cells) + self._columns.take(nodes))

    def above(self, cells: np.ndarray, up: scipy.sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Each cell, as often as its node has entries in `up`, and the cells of those."""
        positions, lengths = gather(up.indptr, self.nodes[cells])
        cells = np.repeat(cells, lengths)
        return cells, self.beside(cells, up.indices.take(positions))

    def most_specific(self) -> list[np.ndarray]:
        """For each side, a mask of its labels that are above none of its others."""
        masks = []
        for side, counts in zip(self._sides, (self.true, self.pred)):
            starts = row_numbers(side.indptr) * self._width
            is_label = np.zeros(len(self.nodes), dtype=bool)
            is_label[self._table.take(starts + self._columns.take(side.indices))] = True
            masks.append(is_label & (counts == 1))
        return masks


def cell_blocks(data: LabelSets) -> Iterator[Cells]:
    """A block's table has a row for each sample and a column for each node in use, so it grows
    with the square of the block. Hence the square root in a sample's cost."""
    graph = data.hierarchy.graph
    sizes, columns = row_lengths(graph.ancestry[0]), np.empty(graph.size, dtype=np.int32)
    entries = 1 + data.true @ sizes + data.pred @ sizes
    costs = np.maximum(entries, 30 * np.sqrt(entries).astype(int))
    return (Cells(data, block, columns) for block in row_blocks(costs))


# --------------------------------------------------------------------------------------------------
# Adds up errors by some key, and remembers the first samples behind each.
# --------------------------------------------------------------------------------------------------


class ErrorTotals(NamedTuple):
    """An entry for each key, by falling total."""

    keys: np.ndarray
    amounts: np.ndarray
    samples: np.ndarray  # the weight of those behind it
    examples: list[list[int]]


class Ledger:
    """Add rows in rising order."""

    def __init__(self) -> None:
        self._parts = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))]

    def add(self, keys: np.ndarray, rows: np.ndarray, amounts: np.ndarray) -> None:
        self._parts.append((keys, rows, amounts))

    def totals(self, weights: np.ndarray, n_examples: int) -> ErrorTotals:
        """Each amount is multiplied by its sample's weight."""
        keys, rows, amounts = map(np.concatenate, zip(*self._parts))
        order = stable_order(keys)
        keys, rows, amounts = keys[order], rows[order], amounts[order]
        starts_key = first_of_runs(keys)
        key_numbers = np.cumsum(starts_key) - 1
        totals = np.bincount(key_numbers, amounts * weights[rows])
        ranked = np.argsort(-np.round(totals, 9), kind="stable")

        # From here on, a sample counts once for each of its keys.
        is_distinct = starts_key | first_of_runs(rows)
        key_numbers, rows = key_numbers[is_distinct], rows[is_distinct]
        samples = np.bincount(key_numbers, weights[rows])
        n_rows = np.bincount(key_numbers)
        first_rows = rows[places_in_rows(offsets(n_rows)) < n_examples].tolist()
        bounds = offsets(np.minimum(n_rows, n_examples)).tolist()
        examples = [first_rows[bounds[key] : bounds[key + 1]] for key in ranked.tolist()]
        return ErrorTotals(keys[starts_key][ranked], totals[ranked], samples[ranked], examples)


# --------------------------------------------------------------------------------------------------
# Sorts errors by how the prediction relates to the truth.
# --------------------------------------------------------------------------------------------------


KINDS = (
    "too general",
    "too specific",
    "sibling",
    "other branch",
    "nothing predicted",
    "extra label",
)
_OTHER_BRANCH, _NOTHING, _EXTRA = 3, 4, 5


class ErrorPairs(NamedTuple):
    """Confusions: the cell of a missed label, that of a wrong one, and the place in `KINDS`."""

    true: np.ndarray
    predicted: np.ndarray
    kinds: np.ndarray

    def keys(self, cells: Cells, size: int) -> np.ndarray:
        """A number for each pair of classes, in a hierarchy of this size."""
        true = cells.nodes[self.true].astype(np.int64)
        return (true * size + cells.nodes[self.predicted]) * len(KINDS) + self.kinds


def split_keys(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The true nodes, the predicted nodes and the kinds behind `Pairs.keys`."""
    both, kinds = np.divmod(keys, len(KINDS))
    true, predicted = np.divmod(both, size)
    return true, predicted, kinds


class Kinds:
    """Errors by kind, and by the key of their pair."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.kinds, self.pairs = graph, Ledger(), Ledger()

    def add(self, cells: Cells) -> None:
        errors, kinds, pairs = sort_errors(self.graph, cells)
        self.kinds.add(kinds, cells.rows[errors] + cells.first, np.ones(len(errors)))
        keys = pairs.keys(cells, self.graph.size)
        self.pairs.add(keys, cells.rows[pairs.true] + cells.first, np.ones(len(keys)))


def sort_errors(graph: Graph, cells: Cells) -> tuple[np.ndarray, np.ndarray, ErrorPairs]:
    """The cells that are errors, their kinds, and the pairs behind them.

    Among the most specific labels, each missed one is an error, of the closest kind that any wrong
    prediction gives it. Where none is missed, each wrong prediction is an extra label. A pair is
    counted if it gave that kind; for unrelated labels, only if the sample has no other candidates.
    """
    true, pred = cells.most_specific()
    rows = cells.rows
    is_missed, is_wrong = true & ~pred, pred & ~true
    missed, wrong = np.flatnonzero(is_missed), np.flatnonzero(is_wrong)
    n_missed = np.bincount(rows[missed], minlength=cells.n_samples)
    n_wrong = np.bincount(rows[wrong], minlength=cells.n_samples)
    has_one_of_each = (n_missed == 1) & (n_wrong == 1)

    # For each of the first four kinds, the missed cells and the wrong cells that pair up so.
    wrong_below, missed_above = _in_line(graph, cells, wrong, is_missed, cells.pred)
    pairs_by_kind = [
        _in_line(graph, cells, missed, is_wrong, cells.true),
        (missed_above, wrong_below),
        _siblings(graph, cells, missed, wrong),
        (missed[has_one_of_each[rows[missed]]], wrong[has_one_of_each[rows[wrong]]]),
    ]
    kinds = np.empty(len(rows), dtype=np.int64)
    kinds[missed] = np.where(n_wrong[rows[missed]] > 0, _OTHER_BRANCH, _NOTHING)
    for kind in reversed(range(len(pairs_by_kind))):  # so the closest kind is written last
        kinds[pairs_by_kind[kind][0]] = kind
    extra = wrong[n_missed[rows[wrong]] == 0]
    kinds[extra] = _EXTRA

    counted = []
    for kind, (true_cells, pred_cells) in enumerate(pairs_by_kind):
        gave_the_kind = kinds[true_cells] == kind
        counted.append((true_cells[gave_the_kind], pred_cells[gave_the_kind]))
    true_cells, pred_cells = map(np.concatenate, zip(*counted))
    errors = np.concatenate([missed, extra])
    return errors, kinds[errors], ErrorPairs(true_cells, pred_cells, kinds[true_cells])


def _in_line(
    graph: Graph, cells: Cells, lower: np.ndarray, is_upper: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a lower cell and an upper one above it. `counts` are of the lower's side."""
    n_upper = np.bincount(cells.rows[is_upper & (counts > 0)], minlength=cells.n_samples)
    below, above = cells.above(lower[n_upper[cells.rows[lower]] > 0], graph.ancestry[0])
    found = np.flatnonzero(is_upper.take(above))
    return below[found], above[found]


def _siblings(
    graph: Graph, cells: Cells, missed: np.ndarray, wrong: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs that share a parent."""
    missed, parents_of_missed = cells.above(missed, graph.parents)
    wrong, parents_of_wrong = cells.above(wrong, graph.parents)
    size = len(cells.nodes)
    wrong_by_parent = wrong[stable_order(parents_of_wrong)]
    positions, lengths = gather(row_offsets(parents_of_wrong, size), parents_of_missed)
    keys = np.repeat(missed, lengths) * size + wrong_by_parent[positions]
    return np.divmod(np.unique(keys), max(size, 1))


# --------------------------------------------------------------------------------------------------
# Each parent's choice among its children, and the errors that follow from it.
# --------------------------------------------------------------------------------------------------


class Decisions:
    """Sums by parent. Errors of samples that a filter removed go to an extra, last, entry.

    A wrong node is charged to its nearest ancestor that is both true and predicted: that is where
    the way down went wrong. On a DAG, equally near ancestors share the charge.
    """

    def __init__(self, graph: Graph, weights: np.ndarray, passed: np.ndarray) -> None:
        self.graph, self.weights, self.passed = graph, weights, passed
        self.ledger = Ledger()
        self.hits = 0.0
        self.reached = np.zeros(graph.size)  # the samples for which a node is true and predicted
        # Each of these has a row for the missed nodes, and one for the spurious.
        self.wrong_children = np.zeros((2, graph.size))  # by the parent that was reached
        self.charges = np.zeros((2, graph.size + 1))

    def pooled_counts(self) -> Counts:
        """The nodes that are right, true and predicted, over all samples."""
        return Counts(*(self.hits + np.append(0, self.charges.sum(axis=1))))

    def local_counts(self) -> Counts:
        """For each parent, its children that are right, true and predicted where it is reached."""
        right = self.graph.children @ self.reached
        return Counts(right, right + self.wrong_children[0], right + self.wrong_children[1])

    def samples(self) -> np.ndarray:
        """For each parent, the samples that reach it. All that passed reach the root."""
        return np.append(self.weights @ self.passed, self.reached[1:])

    def add(self, cells: Cells) -> None:
        nodes, rows = cells.nodes, cells.rows + cells.first
        is_agreed = ((cells.true > 0) & (cells.pred > 0)) | (nodes == 0)
        agreed = np.flatnonzero(is_agreed)
        weight, passed = self.weights[rows[agreed]], self.passed[rows[agreed]]
        self.hits += weight @ (nodes[agreed] > 0)
        np.add.at(self.reached, nodes[agreed], 1.0 * weight * passed)
        culprits = np.where(passed, nodes[agreed], self.graph.size)
        total = np.zeros(len(agreed))
        # A node is missed if the prediction lacks it, and spurious if the truth does.
        for side, counts in enumerate((cells.pred, cells.true)):
            wrong = np.flatnonzero((counts == 0) & ~is_agreed)
            n_led = np.bincount(self._leaders(cells, wrong, is_agreed))
            below, above, n_direct = self._nearest(cells, np.flatnonzero(n_led), is_agreed)
            shares = 1 / np.bincount(below)[below]
            charged = np.bincount(above, shares * n_led[below], len(nodes))[agreed]
            np.add.at(self.charges[side], culprits, charged * weight)
            children = np.bincount(above[:n_direct], minlength=len(nodes))[agreed]
            np.add.at(self.wrong_children[side], nodes[agreed], 1.0 * children * weight * passed)
            total += charged
        is_charged = total > 0
        self.ledger.add(culprits[is_charged], rows[agreed][is_charged], total[is_charged])

    def _leaders(self, cells: Cells, wrong: np.ndarray, is_agreed: np.ndarray) -> np.ndarray:
        """For each wrong cell, the highest wrong one that every way up from it must pass, as far
        as single parents show. Both have the same nearest agreed cells, so one search does."""
        parents, nodes = self.graph.parents, cells.nodes[wrong]
        starts = parents.indptr[nodes]
        above = cells.beside(wrong, parents.indices[starts])
        follows = (parents.indptr[nodes + 1] == starts + 1) & ~is_agreed[above]
        leader_of = np.arange(len(is_agreed))
        leaders = np.where(follows, above, wrong)
        while not np.array_equal(leaders, leader_of[wrong]):  # Each round doubles the stride.
            leader_of[wrong] = leaders
            leaders = leader_of[leaders]
        return leaders

    def _nearest(
        self, cells: Cells, wrong: np.ndarray, is_agreed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Pairs of a wrong cell and a nearest agreed one; and how many, at the start, are of a
        child and its parent. The search goes up a step at a time, for the cells still open."""
        lower, upper = [wrong[:0]], [wrong[:0]]
        is_open = np.ones(len(is_agreed), dtype=bool)
        distance = n_direct = 0
        while len(wrong):
            distance += 1
            # A tree needs only the first step, which spares it the sorting of all distances.
            up = self.graph.parents if distance == 1 else self.graph.at_distance(distance)
            below, above = cells.above(wrong, up)
            found = np.flatnonzero(is_agreed.take(above))
            lower.append(below[found])
            upper.append(above[found])
            if distance == 1:
                n_direct = len(found)
            is_open[below[found]] = False
            wrong = wrong[is_open.take(wrong)]
        return np.concatenate(lower), np.concatenate(upper), n_direct


# --------------------------------------------------------------------------------------------------
# The largest causes of error, in words.
#
# A finding states counts, and claims no more than they show. The class that is missed most and the
# one that is wrongly picked most need not meet in any document, so a pair is counted by itself.
# --------------------------------------------------------------------------------------------------


FILTER = "(binary filter)"


def counted(number: float, noun: str) -> str:
    return f"{round(number, 1):,.10g} {noun}{'' if number == 1 else 's'}"


def findings(
    data: LabelSets,
    decisions: Decisions,
    blame: list[dict[str, Any]],
    confusions: list[dict[str, Any]],
    score: float,
) -> Iterator[Wording]:
    """The decisions most to blame, and then the commonest confusions."""
    hierarchy, total = data.hierarchy, counted(decisions.weights.sum(), "document")
    is_flat = hierarchy.graph.level.max() == 1
    measure = "F1" if is_flat else "hierarchical F1"
    for cause in blame:
        subject: Wording = ["The binary filter"]
        detail: Wording = []
        if cause["parent"] != FILTER:
            node = hierarchy.node(cause["parent"])
            slips = _slips_under(node, data, decisions)
            if is_flat:  # Its only decision is the whole classifier.
                yield _most_confused(hierarchy, slips, bool(decisions.passed.all()))
                continue
            subject = ["The choice at the top level"]
            if node:
                subject = ["The choice within ", _mention(hierarchy, cause["parent"])]
            detail = _commonest_slips(hierarchy, slips)
        yield [
            *subject,
            f" causes {cause['share']:.0%} of the errors, in "
            f"{cause['documents']:,.10g} of {total}.",
            *detail,
            f" If it and every later choice were right there, {measure} would rise from "
            f"{score:.3f} to {cause['f1_if_mended']:.3f}.",
        ]
    for pair in confusions:
        true, predicted = (_mention(hierarchy, pair[side]) for side in ("true", "predicted"))
        yield [true, " is taken for ", predicted, f" in {counted(pair['count'], 'document')}."]


def _mention(hierarchy: Any, label: Any, with_title: bool = True) -> tuple[str, str]:
    return captioned(label, hierarchy.title(label) if with_title else None), as_text(label)


class _Slips(NamedTuple):
    """One parent's wrong choices, counted in documents. The arrays follow `children`."""

    children: list[Any]
    missed: np.ndarray
    picked: np.ndarray
    pairs: Any  # a sparse matrix: the row's child is missed, and the column's is wrongly picked


def _slips_under(parent: int, data: LabelSets, decisions: Decisions) -> _Slips:
    graph = data.hierarchy.graph
    children = graph.children_of(parent)
    # The choice is made only where the parent is both true and predicted, as the root always is.
    weights = decisions.weights * decisions.passed
    if parent:
        is_under = graph.closure[:, [parent]].toarray().ravel()
        weights = weights * (data.true @ is_under) * (data.pred @ is_under)
    rows, to_children = np.flatnonzero(weights), graph.closure[:, children]
    true, pred = (side[rows] @ to_children for side in (data.true, data.pred))
    missed, picked, weights = true > pred, pred > true, weights[rows].astype(float)
    pairs = missed.T.multiply(weights) @ picked
    labels = [data.hierarchy.names[child] for child in children]
    return _Slips(
        labels, weights @ missed, weights @ picked, pairs.tocsr().sorted_indices().tocoo()
    )


def _most_confused(hierarchy: Any, slips: _Slips, is_unfiltered: bool) -> Wording:
    """A sentence on the classes of a flat hierarchy that have most errors."""
    errors = slips.missed + slips.picked
    worst = np.argsort(-errors, kind="stable")[: min(3, np.count_nonzero(errors))]
    opening = "The" if is_unfiltered else "Among the documents that pass the filter, the"
    wording: Wording = [
        f"{opening} most confused {'class is' if len(worst) == 1 else 'classes are'} "
    ]
    for child in worst:
        wording += [
            _mention(hierarchy, slips.children[child]),
            f", missed in {counted(slips.missed[child], 'document')} and wrongly predicted in "
            f"{slips.picked[child]:,.10g}{'.' if child == worst[-1] else '; '}",
        ]
    return wording


def _commonest_slips(hierarchy: Any, slips: _Slips) -> Wording:
    """A parent's commonest pair, and the children that it misses and wrongly picks most."""
    named: set[int] = set()

    def mention(child: int) -> tuple[str, str]:
        is_new = child not in named  # A title is long, so it is given once.
        named.add(child)
        return _mention(hierarchy, slips.children[child], is_new)

    wording: Wording = []
    in_pair = 0.0
    if slips.pairs.nnz:
        place = slips.pairs.data.argmax()
        in_pair = slips.pairs.data[place]
        wording += [" Its commonest confusion is ", mention(slips.pairs.row[place]), " taken for "]
        wording += [mention(slips.pairs.col[place]), f", in {counted(in_pair, 'document')}."]
    lead = " Over all its errors, it" if in_pair else " It"
    for verb, counts in (("misses", slips.missed), ("wrongly picks", slips.picked)):
        if round(counts.max(), 9) > round(in_pair, 9):  # Or else the pair has said it.
            wording += [f"{lead} {verb} ", mention(int(counts.argmax()))]
            wording.append(f" most, in {counted(counts.max(), 'document')}")
            lead = ", and"
    return [*wording, "."] if lead == ", and" else wording
