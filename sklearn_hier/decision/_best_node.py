"""The node with the greatest expected gain, when one class is true."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    first_of_runs,
    gather,
    offsets,
    row_blocks,
    row_lengths,
    row_numbers,
    row_offsets,
)
from sklearn_hier.decision._distribution import Distribution
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.metrics._reduce import Counts, fraction
from sklearn_hier.metrics.own import OwnMeasure


class Gain(NamedTuple):
    """What an answer earns against one true class."""

    family: str  # "hierarchical", "lca" or "distance"
    beta: float = 1.0
    include_root: bool = False

    def _fscore(self, *counts: Any) -> np.ndarray:
        return divide(*fraction(Counts(*np.broadcast_arrays(*counts)), self.beta), 0)

    def of_sets(self, shared: Any, true: Any, answer: Any) -> np.ndarray:
        """From the sizes of the two sets of ancestors and of their overlap, all with the root.

        For LCA-F and distance, this holds on trees only.
        """
        if self.family != "hierarchical":
            return self.of_steps(true - shared, answer - shared)
        uncounted = 0 if self.include_root else 1
        return self._fscore(shared - uncounted, true - uncounted, answer - uncounted)

    def of_steps(self, true: Any, answer: Any) -> np.ndarray:
        """From the steps up from each side to their nearest common ancestor."""
        if self.family == "distance":
            return -1.0 * (true + answer)
        return self._fscore(1, true + 1, answer + 1)


class Masses(NamedTuple):
    """Sums probabilities by *cell*: an ancestor, and the number of ancestors of the class."""

    matrix: scipy.sparse.csr_array  # cells by columns
    nodes: np.ndarray  # each cell's ancestor, in rising order
    sizes: np.ndarray  # and its classes' number of ancestors

    @classmethod
    def of(cls, above: scipy.sparse.csr_array) -> Masses:
        columns, sizes = row_numbers(above.indptr), row_lengths(above)
        base = sizes.max() + 1
        cells, places = np.unique(above.indices * base + sizes[columns], return_inverse=True)
        matrix = scipy.sparse.csr_array((np.ones(len(places)), (places, columns)))
        return cls(matrix, *np.divmod(cells, base))


def best_nodes(distribution: Distribution, gain: Gain | OwnMeasure) -> np.ndarray:
    """Each sample's answer, which is never a root that has no name; -1 where none is best."""
    if isinstance(gain, OwnMeasure):
        return _by_own_measure(distribution, gain)
    graph = distribution.graph
    has_columns = np.bincount(distribution.above.indices, minlength=graph.size) > 0
    has_columns[0] = distribution.hierarchy.root is not None
    if graph.is_tree or gain.family == "hierarchical":
        # On a tree, a class with none of the columns under it is no better than its parent.
        wanted = has_columns.copy()
        wanted[1:] |= not graph.is_tree
        found = _by_masses(distribution, gain, wanted)
        if found is not None:
            return found
    answers = np.union1d(np.flatnonzero(has_columns), _joins(graph, has_columns))
    return _by_table(distribution, gain, answers)


def _by_own_measure(distribution: Distribution, measure: OwnMeasure) -> np.ndarray:
    """Nothing is known of the measure's shape, so every class is tried against every column."""
    hierarchy = distribution.hierarchy
    true, labels = [hierarchy.names[node] for node in distribution.nodes.tolist()], hierarchy.labels
    mend = "Build the hierarchy from the classes in use and their ancestors alone."
    limits.check(len(true) * len(labels), limits.OWN_PAIRS, "pairs of a column and a class", mend)
    gains = measure.gains_of_answers(true, labels)
    answers = np.arange(distribution.graph.size - len(labels), distribution.graph.size)
    if measure.no_answer is not None:
        # No answer must be better by more than rounding.
        gain = measure.sign * measure.no_answer
        gains = np.column_stack([gains, np.full(len(true), gain - 1e-12 * abs(gain))])
        answers = np.append(answers, -1)
    parts = distribution.blocks(len(true) + len(answers))
    return np.concatenate([answers[(part @ gains).argmax(axis=1)] for part in parts])


def _joins(graph: Graph, has_columns: np.ndarray) -> np.ndarray:
    """The classes that may be best though no column is under them, as they join several parents.

    Any other is no better than its one parent, but the root may be no answer, so its children stay.
    Of classes with the same parents, the first stands for all.
    """
    may_win = (row_lengths(graph.parents) > 1) | ((graph.depth == 1) & (not graph.is_tree))
    last_first = np.flatnonzero(may_win & ~has_columns)[::-1].tolist()
    by_parents = {tuple(graph.parents_of(node)): node for node in last_first}
    return np.array(list(by_parents.values()), dtype=np.int64)


def _by_masses(distribution: Distribution, gain: Gain, wanted: np.ndarray) -> np.ndarray | None:
    """The gain is a sum over shared ancestors, so its mean is a weighted sum of their masses.

    Sibling leaves differ only in their own probability, so each such *family* is one column with
    their sum, and one answer with their greatest. None if the weights would not fit in memory.
    """
    graph, nodes, ancestors = distribution.graph, distribution.nodes, distribution.graph.ancestry[0]
    is_parent = np.bincount(graph.parents[np.flatnonzero(wanted)].indices, minlength=graph.size) > 0
    is_leaf = ~is_parent[nodes] & (row_lengths(graph.parents)[nodes] == 1)
    # A leaf's family goes by its parent. Any other column is a family of its own.
    families = nodes + graph.size
    families[is_leaf] = graph.parents[nodes[is_leaf]].indices
    family_sizes = np.bincount(families)[families]
    order = np.lexsort((families, family_sizes))
    starts = np.flatnonzero(first_of_runs(families[order]))
    heads = nodes[order[starts]]  # the first member of each family stands for it
    leaf_families = np.flatnonzero(is_leaf[order[starts]])
    wanted[nodes[is_leaf]] = False
    wanted[heads[leaf_families]] = True
    answers, masses = np.flatnonzero(wanted), Masses.of(ancestors[heads])
    weights = _weights(gain, ancestors, answers, masses)
    if weights is None:
        return None
    leaf_cells = np.searchsorted(masses.nodes, heads[leaf_families])
    family_of = np.full(graph.size, -1)
    family_of[heads[leaf_families]] = leaf_families
    # Families of one size are reduced together, which is far quicker than one at a time.
    columns_by_size = [
        order[family_sizes[order] == size].reshape(-1, size).T for size in np.unique(family_sizes)
    ]
    chosen = []
    for part in distribution.blocks((len(nodes) + len(masses.nodes) + len(answers)) / 3):
        tables = [part.take(columns, axis=1) for columns in columns_by_size]
        cells = masses.matrix @ np.hstack([table.sum(axis=1, dtype=float) for table in tables]).T
        cells[leaf_cells] = np.hstack([table.max(axis=1) for table in tables]).T[leaf_families]
        best = answers[(weights @ cells).argmax(axis=0)]
        # Where a family of leaves won, the answer is its likeliest member.
        rows = np.flatnonzero(family_of[best] >= 0)
        columns, lengths = gather(np.append(starts, len(nodes)), family_of[best[rows]])
        rows = np.repeat(rows, lengths)
        winners = np.lexsort((-part[rows, order[columns]], rows))[first_of_runs(rows)]
        best[rows[winners]] = nodes[order[columns[winners]]]
        chosen.append(best)
    return np.concatenate(chosen)


def _weights(
    gain: Gain, ancestors: scipy.sparse.csr_array, answers: np.ndarray, masses: Masses
) -> scipy.sparse.csr_array | None:
    """Answers by cells: what sharing the cell's ancestor adds to the gain."""
    sizes, above = row_lengths(ancestors), ancestors[answers]
    bounds = row_offsets(masses.nodes, len(sizes))
    if np.diff(bounds)[above.indices].sum() > limits.DECODING_ENTRIES // 4:
        return None
    cells, lengths = gather(bounds, above.indices)
    indptr = offsets(lengths)[above.indptr]
    shared = sizes[masses.nodes[cells]]
    true_sizes, answer_sizes = masses.sizes[cells], sizes[answers][row_numbers(indptr)]
    with_it = gain.of_sets(shared, true_sizes, answer_sizes)
    without_it = gain.of_sets(np.maximum(shared - 1, 1), true_sizes, answer_sizes)
    steps = with_it - np.where(shared > 1, without_it, 0)  # the root brings all of its gain
    return scipy.sparse.csr_array((steps, cells, indptr), (len(answers), len(masses.nodes)))


def _by_table(distribution: Distribution, gain: Gain, answers: np.ndarray) -> np.ndarray:
    """Multiplies by the gain of every answer against every class, some classes at a time."""
    graph, nodes, chosen = distribution.graph, distribution.nodes, []
    room = limits.DECODING_ENTRIES / limits.BLOCK_ENTRIES  # long runs make each table worth while
    for part in distribution.blocks((len(nodes) + len(answers)) / room):
        expected = np.zeros((len(answers), len(part)))
        for block in row_blocks(np.full(len(nodes), graph.size), room / 3):
            expected += _table(graph, gain, nodes[block], answers) @ part[:, block].T
        chosen.append(answers[expected.argmax(axis=0)])
    return np.concatenate(chosen)


def _table(graph: Graph, gain: Gain, true: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Answers by true classes."""
    ancestors, steps = graph.ancestry
    if gain.family == "hierarchical":
        sizes = row_lengths(ancestors)
        shared = (ancestors[answers].astype(np.int32) @ ancestors[true].T).toarray()
        return gain.of_sets(shared, sizes[true], sizes[answers, None])
    # A key orders the ways up and then down by their length, and then by their steps up.
    base = int(steps.max()) + 1
    no_way = 2 * base**2
    keys = np.full((graph.size, len(true)), no_way, np.min_scalar_type(no_way + base))
    positions, lengths = gather(ancestors.indptr, true)
    columns = np.repeat(np.arange(len(true)), lengths)
    keys[ancestors.indices[positions], columns] = steps[positions].astype(np.int64) * (base + 1)
    for generation, parents, indptr in graph.generations():
        own, n_parents = keys[generation], np.diff(indptr)
        for place in range(n_parents.max()):
            have_one = np.flatnonzero(n_parents > place)
            through_it = keys[parents[indptr[have_one] + place]] + base
            own[have_one] = np.minimum(own[have_one], through_it)

    def gain_of(keys: np.ndarray) -> np.ndarray:
        length, up = np.divmod(keys.astype(np.int64), base)
        return gain.of_steps(up, np.maximum(length - up, 0))

    keys = keys[answers]
    return gain_of(np.arange(no_way)).take(keys) if no_way < keys.size else gain_of(keys)
