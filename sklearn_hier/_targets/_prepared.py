"""The truth, encoded once, and each system's output beside it: what formulas start from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._arrays import keep_entries, row_lengths
from sklearn_hier._labels import Label, LabelRows, check_distinct
from sklearn_hier._targets._batch import Batch
from sklearn_hier._targets._vocabulary import Vocabulary, tidied, to_matrix
from sklearn_hier.hierarchy import Hierarchy


class Truth:
    """A batch's truth, on one vocabulary with all systems' outputs of one kind."""

    def __init__(self, hierarchy: Any, batch: Batch, output: str) -> None:
        if not len(batch.positions):
            raise ValueError(
                "y_true has no samples to score: each needs a truth other than None or NaN, and a "
                "sample_weight that is not zero."
            )
        self.systems = batch.outputs[output]
        lists = [("y_true", batch.true.names), *((output, x.names) for x in self.systems)]
        by_position = isinstance(batch.true.names, range)
        self.vocabulary = Vocabulary(None if by_position else hierarchy, lists)
        self.matrix = to_matrix(batch.true, self.vocabulary.codes[0], self.vocabulary.size)
        self.positions = batch.positions
        self._derived: dict[Hashable, Any] = {}

    def once(self, key: Hashable, derive: Callable[[], Any]) -> Any:
        """What is derived for all systems alike."""
        if key not in self._derived:
            self._derived[key] = derive()
        return self._derived[key]

    def placed(self, handle_unknown: str) -> tuple[Hierarchy, np.ndarray]:
        return self.once(handle_unknown, lambda: self.vocabulary.placed(handle_unknown))

    def on_nodes(
        self, matrix: scipy.sparse.csr_array, handle_unknown: str, depth: int | None = None
    ) -> scipy.sparse.csr_array:
        """A matrix over codes, moved to the nodes of the hierarchy."""
        hierarchy, nodes = self.placed(handle_unknown)
        if self.vocabulary.others:
            matrix = to_matrix(matrix, nodes, hierarchy.graph.size)
        return matrix if depth is None else hierarchy.graph.at_depth(matrix, depth)

    def true_nodes(self, handle_unknown: str, depth: int | None = None) -> scipy.sparse.csr_array:
        key = handle_unknown, depth
        return self.once(key, lambda: self.on_nodes(self.matrix, *key))


class Paired:
    """One system's output beside the truth. `derived` keeps what measures make of the two."""

    def __init__(self, truth: Truth, place: int, output: Any = None) -> None:
        """Another `output` with the same names may stand in for that of the system."""
        self.truth, self.place = truth, place
        self.output = truth.systems[place] if output is None else output
        self.derived: dict[Hashable, Any] = {}
        if isinstance(self.output, LabelRows):
            vocabulary = truth.vocabulary
            self.matrix = to_matrix(self.output, vocabulary.codes[place + 1], vocabulary.size)


class LabelSets(NamedTuple):
    """Truth and prediction as boolean matrices with a row for each sample."""

    true: scipy.sparse.csr_array
    pred: scipy.sparse.csr_array
    names: Sequence[Label]  # of the columns
    find: Callable[[Sequence[Label]], np.ndarray]  # the columns of labels, or -1
    hierarchy: Any  # whose nodes the columns are, if they are nodes
    positions: np.ndarray  # each row's number among the samples that were given

    def tidied(self) -> LabelSets:
        """These sets, of which each row is now sorted and has no repeats."""
        return self._replace(true=tidied(self.true), pred=tidied(self.pred))


def labels_in_hierarchy(system: Paired, *, depth: int | None, handle_unknown: str) -> LabelSets:
    """The labels as nodes. Rows may be unsorted and repeat a node."""
    truth = system.truth
    hierarchy = truth.placed(handle_unknown)[0]
    sides = (
        truth.true_nodes(handle_unknown, depth),
        truth.on_nodes(system.matrix, handle_unknown, depth),
    )
    return LabelSets(*sides, hierarchy.names, hierarchy.nodes, hierarchy, truth.positions)


def labels_as_given(system: Paired, *, depth: int | None, handle_unknown: str) -> LabelSets:
    """Every label, whether or not it is a class; but only classes have a depth."""
    if depth is not None:
        return labels_in_hierarchy(system, depth=depth, handle_unknown=handle_unknown).tidied()
    truth, vocabulary = system.truth, system.truth.vocabulary
    truth.once("types", vocabulary.check_types)
    sides = tidied(truth.matrix), tidied(system.matrix)
    return LabelSets(*sides, vocabulary.names, vocabulary.find, None, truth.positions)


class ScoredColumns(NamedTuple):
    true: scipy.sparse.csr_array  # over the columns of the scores
    n_true: np.ndarray  # with the true labels that have no column
    scores: Any


def scores_as_given(system: Paired) -> ScoredColumns:
    truth, vocabulary = system.truth, system.truth.vocabulary
    truth.once("types", vocabulary.check_types)
    codes = vocabulary.codes[system.place + 1]
    check_distinct([vocabulary.names[code] for code in codes.tolist()], "y_score")
    columns = np.full(vocabulary.size, -1)
    columns[codes] = np.arange(len(codes))
    true = tidied(truth.matrix)
    scored = tidied(to_matrix(true, columns, len(codes)))
    if system.output.unanswered is not None:
        scored = keep_entries(scored, np.repeat(~system.output.unanswered, row_lengths(scored)))
    return ScoredColumns(scored, row_lengths(true), system.output.filled())


class NodeScores(NamedTuple):
    scores: Any  # samples by columns
    nodes: np.ndarray  # the node of each column


class ScoredNodes(NamedTuple):
    """A system's scores among those of all systems, which are swept at the same thresholds."""

    true: scipy.sparse.csr_array
    hierarchy: Hierarchy
    systems: list[NodeScores]
    place: int
    once: Callable[[Hashable, Callable[[], Any]], Any]  # see `Truth.once`


def scores_in_hierarchy(system: Paired, *, handle_unknown: str) -> ScoredNodes:
    truth = system.truth
    hierarchy, nodes = truth.placed(handle_unknown)

    def placed(table: Any, codes: np.ndarray) -> NodeScores:
        kept = np.flatnonzero(nodes[codes] >= 0)
        table = table if len(kept) == len(codes) else table._replace(matrix=table.matrix[:, kept])
        return NodeScores(table.filled(), nodes[codes[kept]])

    def once(key: Hashable, derive: Callable[[], Any]) -> Any:
        return truth.once((handle_unknown, key), derive)

    systems = once("scores", lambda: list(map(placed, truth.systems, truth.vocabulary.codes[1:])))
    return ScoredNodes(truth.true_nodes(handle_unknown), hierarchy, systems, system.place, once)
