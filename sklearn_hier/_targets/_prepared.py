"""The truth, encoded once, and each system's output beside it: what formulas start from.

A `Truth` numbers the labels of a `Batch`, and each system is `Paired` with it. A measure's first
step turns that into `LabelSets`, `ScoredColumns` or `ScoredNodes`. Their matrices have a row for
each sample that counts, and `positions` leads back to the rows that the user gave.

Measures and systems share all of these, so a step returns new data and never changes the sets that
it is given.

After those types come `coarse_truth`, `labels`, the count of unknown labels, and the short ways in
for callers that are no measures.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows, check_distinct, listed, row_lists
from sklearn_hier._targets._batch import Batch
from sklearn_hier._targets._forms import Target
from sklearn_hier._targets._reader import Reader
from sklearn_hier._targets._scores import ScoreTable, listed_scores
from sklearn_hier._targets._vocabulary import (
    ColumnNames,
    IntegerNames,
    Vocabulary,
    check_hierarchy,
    check_known,
    check_truth,
    find_nodes,
    tidied,
    to_matrix,
)
from sklearn_hier._utils.arrays import (
    entry_keys,
    gather,
    keep_entries,
    never_falls,
    one_hot,
    pattern,
    places_among,
    product_blocks,
    row_lengths,
    row_numbers,
    row_offsets,
)
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._graph import Depth, Graph
from sklearn_hier.hierarchy._hierarchy import levels_of


class Truth:
    """A batch's truth, on one vocabulary with all systems' outputs of one kind."""

    def __init__(
        self, hierarchy: Any, batch: Batch, output: str, vocabulary: Vocabulary | None = None
    ) -> None:
        """Pass a `vocabulary` only if it numbers the truth and these outputs already."""
        if not len(batch.positions):
            raise ValueError(
                "y_true has no samples to score: each needs a truth other than None or NaN, and a "
                "sample_weight that is not zero."
            )
        self.batch, self.systems = batch, batch.outputs[output]
        if vocabulary is None:
            lists = [("y_true", batch.true.names)]
            lists += [(output, system.names) for system in self.systems]
            # Unnamed columns 0, 1, 2 must not be taken for the classes of a hierarchy of integers.
            by_position = isinstance(batch.true.names, range)
            headings = batch.layout.levels if batch.layout else None
            vocabulary = Vocabulary(None if by_position else hierarchy, lists, headings)
        self.vocabulary = vocabulary
        self.rows = batch.true
        self.positions = batch.positions
        self._derived: dict[Hashable, Any] = {}

    @cached_property
    def matrix(self) -> scipy.sparse.csr_array:
        return to_matrix(self.rows, self.vocabulary.codes[0], self.vocabulary.size)

    def of_rows(self, rows: LabelRows, positions: np.ndarray) -> Truth:
        """The truth of some samples, on the same vocabulary."""
        truth = copy.copy(self)
        truth.rows, truth.positions, truth._derived = rows, positions, {}
        vars(truth).pop("matrix", None)  # it is cached for all the samples
        return truth

    def once(self, key: Hashable, derive: Callable[[], Any]) -> Any:
        """What is derived for all systems alike."""
        if key not in self._derived:
            self._derived[key] = derive()
        return self._derived[key]

    def placed(self, handle_unknown: str) -> tuple[Hierarchy, np.ndarray]:
        """The hierarchy with any adopted labels, and each code's node in it, or -1."""

        def place() -> tuple[Hierarchy, np.ndarray]:
            hierarchy = self.vocabulary.hierarchy
            if hierarchy is not None and self.vocabulary.others:
                check_truth(hierarchy, self.rows, "y_true", handle_unknown)
            return self.vocabulary.placed(handle_unknown)

        return self.once(handle_unknown, place)

    def invented_nodes(self, handle_unknown: str) -> np.ndarray | None:
        """Marks the nodes that the policy "penalize" has added, if there are any."""
        given = self.vocabulary.hierarchy
        if handle_unknown != "penalize" or given is None or not self.vocabulary.unknown.any():
            return None
        return np.arange(self.placed(handle_unknown)[0].graph.size) >= given.graph.size

    def on_nodes(
        self, matrix: scipy.sparse.csr_array, handle_unknown: str, depth: Depth | None = None
    ) -> scipy.sparse.csr_array:
        """A matrix over codes, moved to the nodes of the hierarchy."""
        hierarchy, nodes = self.placed(handle_unknown)
        # Without other labels, every code is its node already.
        if self.vocabulary.others:
            matrix = to_matrix(matrix, nodes, hierarchy.graph.size)
        return matrix if depth is None else levels_of(hierarchy).lifted(matrix, depth)

    def true_nodes(self, handle_unknown: str, depth: Depth | None = None) -> scipy.sparse.csr_array:
        key = handle_unknown, depth
        return self.once(key, lambda: self.on_nodes(self.matrix, *key))

    def placed_beside(
        self, rows: LabelRows, what: str, handle_unknown: str | None, depth: Depth | None = None
    ) -> scipy.sparse.csr_array:
        """Further labels as nodes, or without a policy as codes. New ones get further columns."""
        if handle_unknown is None:
            codes, size = self.vocabulary.find(rows.names), self.vocabulary.size
            codes[(codes < 0) & [name is not None for name in rows.names]] = size
            return tidied(to_matrix(rows, codes, size + 1))
        wider, nodes = find_nodes(self.placed(handle_unknown)[0], rows.names, what, handle_unknown)
        matrix = to_matrix(rows, nodes, wider.graph.size)
        return tidied(matrix if depth is None else levels_of(wider).lifted(matrix, depth))


class Paired:
    """One system's output beside the truth. `derived` keeps what measures make of the two."""

    def __init__(self, truth: Truth, place: int, output: Any = None) -> None:
        """Another `output` with the same names may stand in for that of the system."""
        self.truth, self.place = truth, place
        self.output = truth.systems[place] if output is None else output
        self.derived: dict[Hashable, Any] = {}

    @cached_property
    def matrix(self) -> scipy.sparse.csr_array:
        """The predicted labels, over the vocabulary's codes."""
        vocabulary = self.truth.vocabulary
        return to_matrix(self.output, vocabulary.codes[self.place + 1], vocabulary.size)

    def with_output(self, rows: LabelRows) -> Paired:
        """Other labels for the same samples, with this system's names or the first of those."""
        if len(rows.indptr) != len(self.truth.rows.indptr):
            raise ValueError("The other output must have a row for each sample that counts.")
        if list(rows.names) != list(self.output.names[: len(rows.names)]):
            raise ValueError("The other output must number its labels as the system does.")
        return Paired(self.truth, self.place, rows)

    def on_hierarchy(self, hierarchy: Hierarchy) -> Paired:
        """The same predicted labels on another hierarchy, without reading them again.

        That is the truth's own with titles added; or, if it has none, any that has every label.
        """
        vocabulary = self.truth.vocabulary.on_hierarchy(hierarchy)
        truth = Truth(hierarchy, self.truth.batch, "y_pred", vocabulary)
        return Paired(truth, self.place, self.output)


class LabelSets(NamedTuple):
    """Truth and prediction as boolean matrices with a row for each sample.

    The columns are the nodes of `hierarchy`, or else the codes of `vocabulary`. A stored
    `ErrorAnalysis` holds the first five fields by position, so new ones go at the end.
    """

    true: scipy.sparse.csr_array
    pred: scipy.sparse.csr_array
    hierarchy: Any  # with any adopted labels; None if the columns are codes
    weights: np.ndarray | None = None  # for analyses; a measure leaves weights to its tally
    invented: np.ndarray | None = None  # marks the columns that count as errors, but as no classes
    positions: Any = None  # each row's number among the samples that were given
    vocabulary: Any = None
    chosen: ChosenLabels | None = None  # if `labels` was given

    @property
    def names(self) -> Sequence[Label]:
        """The label of each column."""
        return self.vocabulary.names if self.hierarchy is None else self.hierarchy.names

    def find(self, labels: Sequence[Label]) -> np.ndarray:
        """The column of each label, or -1."""
        if self.hierarchy is None:
            return self.vocabulary.find(labels)
        return self.hierarchy.nodes(labels)

    def classes_among(self, marks: np.ndarray) -> list[int]:
        """The marked columns that are classes."""
        return np.flatnonzero(marks if self.invented is None else marks & ~self.invented).tolist()

    def tidied(self) -> LabelSets:
        """These sets, of which each row is now sorted and has no repeats."""
        return self._replace(true=tidied(self.true), pred=tidied(self.pred))


def labels_in_hierarchy(
    system: Paired, *, depth: Depth | None, handle_unknown: str, coarse_truth: bool = False
) -> LabelSets:
    """The labels as nodes. Rows may be unsorted and repeat a node."""
    truth = system.truth
    hierarchy, invented = truth.placed(handle_unknown)[0], truth.invented_nodes(handle_unknown)
    true = truth.true_nodes(handle_unknown, depth)
    pred = truth.on_nodes(system.matrix, handle_unknown)
    if coarse_truth:
        # An unknown label hangs from the root, but adds no detail to a truth that is the root.
        # Only "prefix" finds it a real place.
        real = hierarchy if handle_unknown == "prefix" else truth.vocabulary.hierarchy
        assert real is not None
        pred = cut_back(hierarchy.graph, truth.true_nodes(handle_unknown), pred, real.graph.size)
    # Only after the cut: lifted first, a prediction could no longer be seen to lie under the truth.
    if depth is not None:
        pred = levels_of(hierarchy).lifted(pred, depth)
    return LabelSets(true, pred, hierarchy, invented=invented, positions=truth.positions)


def labels_as_given(
    system: Paired, *, depth: Depth | None, handle_unknown: str, coarse_truth: bool = False
) -> LabelSets:
    """Every label, whether or not it is a class; but only classes lie above or below others."""
    if depth is not None or coarse_truth:
        return labels_in_hierarchy(
            system, depth=depth, handle_unknown=handle_unknown, coarse_truth=coarse_truth
        ).tidied()
    truth, vocabulary = system.truth, system.truth.vocabulary
    truth.once("types", vocabulary.check_types)
    invented = None
    if truth.invented_nodes(handle_unknown) is not None:
        invented = vocabulary.unknown
    true, pred = tidied(truth.matrix), tidied(system.matrix)
    return LabelSets(
        true, pred, None, invented=invented, positions=truth.positions, vocabulary=vocabulary
    )


class ScoredColumns(NamedTuple):
    """The truth over a vocabulary's codes, and scores for some of those."""

    true: scipy.sparse.csr_array
    table: ScoreTable
    codes: np.ndarray  # of the table's columns; distinct
    vocabulary: Vocabulary
    chosen: ChosenLabels | None = None  # if `labels` was given

    def find(self, labels: Sequence[Label]) -> np.ndarray:
        """The code of each label, or -1."""
        return self.vocabulary.find(labels)

    @property
    def n_labels(self) -> int:
        """How many labels there are to rank: those chosen, or all that either side names."""
        if self.chosen is not None:
            return len(self.chosen.labels)
        return len(np.union1d(self.codes, self.true.indices))

    def true_columns(self) -> np.ndarray:
        """The column of each of the truth's entries, or -1."""
        if len(self.codes) == self.true.shape[1] and never_falls(self.codes):  # Each is its code.
            return self.true.indices.astype(np.intp)
        columns = np.full(self.true.shape[1], -1, dtype=np.int32)
        columns[self.codes] = np.arange(len(self.codes), dtype=np.int32)
        return columns[self.true.indices].astype(np.intp)


def scores_as_given(system: Paired) -> ScoredColumns:
    """Scores for the labels as they are written, whether or not those are classes."""
    truth, vocabulary, table = system.truth, system.truth.vocabulary, system.output
    truth.once("types", vocabulary.check_types)
    codes = vocabulary.codes[system.place + 1]
    are_distinct = isinstance(table.names, range | IntegerNames)
    if not are_distinct and np.bincount(codes, minlength=1).max() > 1:
        distinct, places = np.unique(codes, return_inverse=True)  # A class is spelt in two ways.
        if not table.listed:
            check_distinct([vocabulary.names[code] for code in codes.tolist()], "y_score")
        matrix, names = table.matrix, [vocabulary.names[code] for code in distinct.tolist()]
        entries = row_numbers(matrix.indptr), names, places[matrix.indices], matrix.data
        table, codes = listed_scores(*entries, table.size), distinct
    return ScoredColumns(tidied(truth.matrix), table, codes, vocabulary)


class NodeScores(NamedTuple):
    table: ScoreTable
    nodes: np.ndarray  # the node of each column


class ScoredNodes(NamedTuple):
    """A system's scores among those of all systems, which are swept at the same thresholds."""

    true: scipy.sparse.csr_array
    hierarchy: Hierarchy
    systems: list[NodeScores]
    place: int
    once: Callable[[Hashable, Callable[[], Any]], Any]  # see `Truth.once`
    positions: np.ndarray
    known: scipy.sparse.csr_array | None = None  # each sample's nodes that are not to be scored
    chosen: ChosenLabels | None = None  # if `labels` was given
    invented: np.ndarray | None = None  # marks the nodes that count as errors, but as no classes

    def find(self, labels: Sequence[Label]) -> np.ndarray:
        """The node of each label, or -1."""
        return self.hierarchy.nodes(labels)

    def among_chosen(self, values: np.ndarray) -> np.ndarray:
        """A mark or a weight for each node, with 0 for those that `labels` leaves out."""
        return values if self.chosen is None else values * self.chosen.marks


def scores_in_hierarchy(system: Paired, *, handle_unknown: str) -> ScoredNodes:
    """Scores for nodes. Nothing has gone up the hierarchy yet."""
    truth = system.truth
    hierarchy, nodes = truth.placed(handle_unknown)

    def placed(table: ScoreTable, codes: np.ndarray) -> NodeScores:
        # The policy "ignore" gives an unknown label no node, and its column goes.
        kept = np.flatnonzero(nodes[codes] >= 0)
        return NodeScores(table.columns(kept), nodes[codes[kept]])

    def once(key: Hashable, derive: Callable[[], Any]) -> Any:
        return truth.once((handle_unknown, key), derive)

    systems = once("scores", lambda: list(map(placed, truth.systems, truth.vocabulary.codes[1:])))
    true, invented = truth.true_nodes(handle_unknown), truth.invented_nodes(handle_unknown)
    return ScoredNodes(
        true, hierarchy, systems, system.place, once, truth.positions, invented=invented
    )


def scores_beside_known(system: Paired, *, handle_unknown: str) -> ScoredNodes:
    """The same, with what was known of each sample beforehand, if that was given."""
    data = scores_in_hierarchy(system, handle_unknown=handle_unknown)
    given = system.truth.batch.outputs.get("known")
    if not given:
        return data
    known = system.truth.placed_beside(given[0], "known", handle_unknown)
    # A known label that is new to the hierarchy was given a further column. It changes no score.
    return data._replace(known=known[:, : data.true.shape[1]])


# --------------------------------------------------------------------------------------------------
# Cuts predictions back to a truth that stops early.
# --------------------------------------------------------------------------------------------------


def cut_back(
    graph: Graph,
    true: scipy.sparse.csr_array,
    pred: scipy.sparse.csr_array,
    n_classes: float = np.inf,
) -> scipy.sparse.csr_array:
    """Replace each predicted node by the most specific true nodes above it, if there are any.

    If `n_classes` is given, only so many of the first nodes can be replaced. Each row keeps its
    order, and may repeat a node.
    """
    ancestors, specific = graph.ancestors(include_root=True), graph.most_specific(true)
    parts = []
    for block in product_blocks(ancestors, pred):
        part = pred[block]
        positions, lengths = gather(ancestors.indptr, part.indices)
        entries, above = np.repeat(np.arange(part.nnz), lengths), ancestors.indices[positions]
        rows = row_numbers(part.indptr)[entries]
        # Each predicted node is paired with each of its ancestors. Keep the pairs whose ancestor is
        # a most specific true node; and for a prediction without one, the pair with itself.
        is_true = places_among(entry_keys(specific[block]), rows * graph.size + above) >= 0
        is_true &= part.indices[entries] < n_classes
        is_cut = np.bincount(entries[is_true], minlength=part.nnz) > 0
        is_itself = above == part.indices[entries]
        kept = is_true | (is_itself & ~is_cut[entries])
        parts.append(pattern(row_offsets(rows[kept], part.shape[0]), above[kept], graph.size))
    return scipy.sparse.vstack(parts, format="csr")


# --------------------------------------------------------------------------------------------------
# What ``labels=`` does: a call is scored on some classes alone.
#
# `mark_chosen` is the one step that looks the labels up. It leaves a `ChosenLabels` in the data's
# ``chosen``, and changes nothing else. The other labels must stay until a measure has added
# ancestors, or a true "cat" would no longer count for ``labels=["animal"]``. A flat measure adds no
# ancestors, so it takes `only_chosen`, which drops the others at once.
#
# A chosen label need not occur in the data. It then has no column, and is a class with no sample.
# --------------------------------------------------------------------------------------------------


AnyData = TypeVar("AnyData", LabelSets, ScoredColumns, ScoredNodes)
FlatData = TypeVar("FlatData", LabelSets, ScoredColumns)


class LabelGroup(ColumnNames):
    """The `labels` of one group in a breakdown.

    Labels that a user lists all count, and so do all samples, as in scikit-learn. A group is
    scored only on the classes that occur, and on the samples that have one of them on some side.
    """


class ChosenLabels(NamedTuple):
    """The value of ``labels=``, found among the columns of some data."""

    labels: list[Label]  # in the user's order, which is that of scores by class
    columns: np.ndarray  # of each label, or -1
    marks: np.ndarray  # for each column, whether it is chosen

    @property
    def is_group(self) -> bool:
        return isinstance(self.labels, LabelGroup)


def mark_chosen(data: AnyData, *, labels: list[Label] | None) -> AnyData:
    """The same data, with a note of which columns count."""
    if labels is None:
        return data
    columns = data.find(labels)
    marks = np.zeros(data.true.shape[1], dtype=bool)
    marks[columns[columns >= 0]] = True
    return data._replace(chosen=ChosenLabels(labels, columns, marks))


def only_chosen(data: FlatData, *, labels: list[Label] | None) -> FlatData:
    """The data without the other labels, which then take no place in a ranking either."""
    data = mark_chosen(data, labels=labels)
    if data.chosen is None:
        return data
    marks = data.chosen.marks

    def without_others(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
        return keep_entries(matrix, marks[matrix.indices])

    true = without_others(data.true)
    if isinstance(data, LabelSets):
        return data._replace(true=true, pred=without_others(data.pred))
    kept = np.flatnonzero(marks[data.codes])
    return data._replace(true=true, table=data.table.columns(kept), codes=data.codes[kept])


def samples_that_count(data: LabelSets, values: np.ndarray) -> np.ndarray:
    """Each sample's value; or NaN, where `only_chosen` has left it no label of a group.

    Otherwise a small group would score nearly 1, for all the samples that have nothing to do
    with it.
    """
    if data.chosen is None or not data.chosen.is_group:
        return values
    return np.where(row_lengths(data.true) + row_lengths(data.pred) > 0, values, np.nan)


def labels_at_depth(
    hierarchy: Any, labels: list[Label], depth: Depth, handle_unknown: str
) -> list[Label]:
    """The labels in their order, with each deeper one replaced by its ancestors at the depth.

    ``depth=`` moves the samples' labels up in this way, so a deeper choice would match none.
    """
    hierarchy, nodes = find_nodes(hierarchy, labels, "labels", handle_unknown)
    graph = hierarchy.graph
    if not isinstance(depth, str) and (graph.depth[nodes] <= depth).all():
        return labels
    above = tidied(levels_of(hierarchy).lifted(one_hot(nodes, graph.size), depth))
    return list(dict.fromkeys(x for row in row_lists(above, hierarchy.names) for x in row))


# --------------------------------------------------------------------------------------------------
# Counts the labels outside the hierarchy that a system gave.
# --------------------------------------------------------------------------------------------------


def unknown_given(system: Paired) -> scipy.sparse.csr_array:
    """The unknown labels that each sample has among its predictions or scores, over the codes."""
    vocabulary, output = system.truth.vocabulary, system.output
    codes, n_samples = vocabulary.codes[system.place + 1], len(system.truth.positions)
    if not vocabulary.unknown.any():
        return scipy.sparse.csr_array((n_samples, vocabulary.size), dtype=bool)
    if isinstance(output, LabelRows):
        given = system.matrix
    elif output.is_dense:
        columns = codes[vocabulary.unknown[codes]]
        indptr = np.arange(n_samples + 1) * len(columns)
        given = pattern(indptr, np.tile(columns, n_samples), vocabulary.size)
    else:
        given = to_matrix(output.matrix, codes, vocabulary.size)
    return tidied(keep_entries(given, vocabulary.unknown[given.indices]))


def counted_by_name(codes: np.ndarray, system: Paired) -> Counter[Label]:
    """How often each label occurs among some of the system's codes, the commonest first."""
    distinct, counts = np.unique(codes, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    labels = [system.truth.vocabulary.names[code] for code in distinct[order].tolist()]
    return Counter(dict(zip(labels, counts[order].tolist())))


class Outside(NamedTuple):
    """What some samples show of whether the hierarchy fits their labels."""

    counts: Counter[Label]  # of the unknown labels that the system gave
    knows_truth: bool  # some true label is a class
    knows_output: bool

    @classmethod
    def of(cls, system: Paired) -> Outside:
        truth, output = system.truth, system.output
        vocabulary = truth.vocabulary
        if isinstance(output, LabelRows):
            used = output.codes
        else:
            used = np.arange(len(output.names)) if output.is_dense else output.matrix.indices
        if not vocabulary.unknown.any():
            return cls(Counter(), len(truth.rows.codes) > 0, len(used) > 0)
        is_class = np.append(~vocabulary.unknown, False)  # Padding has the code -1.
        return cls(
            counted_by_name(unknown_given(system).indices, system),
            bool(is_class[vocabulary.codes[0]][truth.rows.codes].any()),
            bool(is_class[vocabulary.codes[system.place + 1]][used].any()),
        )

    def merged(self, other: Outside) -> Outside:
        return Outside(
            self.counts + other.counts,
            self.knows_truth or other.knows_truth,
            self.knows_output or other.knows_output,
        )

    def check_some_are_known(self, hierarchy: Hierarchy) -> None:
        """Labels of which none is a class are another way of writing them, and no wrong answers.

        Beside a known truth, one label throughout may well be an answer, such as "none".
        """
        if self.knows_output or len(self.counts) < (2 if self.knows_truth else 1):
            return
        labels = list(self.counts)
        check_known(hierarchy, labels, "The prediction", "isolate")  # Their type may be the cause.
        raise UnknownLabelError(
            f"No predicted label is in the hierarchy: it has {listed(hierarchy.labels[-3:])}, and "
            f"they are {listed(labels, 3)}. Check that the two belong together. If these are "
            "titles or other spellings, see Hierarchy.with_spellings.",
            labels,
        )


# --------------------------------------------------------------------------------------------------
# Labels as nodes, for what is not a measure: splitting, binarizing and error analysis.
# --------------------------------------------------------------------------------------------------


def read_system(y_true: Any, y_pred: Any, reader: Reader, sample_weight: Any = None) -> Paired:
    """Read one system's labels beside the truth, under the reader's hierarchy."""
    check_hierarchy(reader.hierarchy)
    batch = reader.batch(y_true, {"y_pred": [y_pred]}, sample_weight)
    return Paired(Truth(reader.hierarchy, batch, "y_pred"), 0)


def as_nodes(system: Paired, handle_unknown: str) -> LabelSets:
    """Both sides of a prepared system as nodes, sorted and without repeats, with the weights."""
    sets = labels_in_hierarchy(system, depth=None, handle_unknown=handle_unknown).tidied()
    return sets._replace(weights=system.truth.batch.weights)


def encode_pair(
    y_true: Any, y_pred: Any, reader: Reader, handle_unknown: str, sample_weight: Any = None
) -> tuple[LabelSets, Batch]:
    """Encode the samples that count; also return them as read."""
    system = read_system(y_true, y_pred, reader, sample_weight)
    return as_nodes(system, handle_unknown), system.truth.batch


def encode_target(
    y: Any, reader: Reader, handle_unknown: str = "error"
) -> tuple[Target, scipy.sparse.csr_array, Hierarchy]:
    """Encode one target; also return it as read, and the hierarchy with any adopted labels."""
    check_hierarchy(reader.hierarchy)
    target = reader.target(y)
    hierarchy, nodes = find_nodes(reader.hierarchy, target.names, "y", handle_unknown)
    if isinstance(reader.hierarchy, Hierarchy):
        check_truth(reader.hierarchy, target.rows, "y", handle_unknown)
    return target, tidied(to_matrix(target.rows, nodes, hierarchy.graph.size)), hierarchy
