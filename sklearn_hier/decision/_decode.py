"""Turns probabilities into the answer with the best expected score.

Conventions:

- Exactly one class of each sample is true, and the scores are its probabilities.
- A *gain* is what one answer earns against one true class. Every answer here is the one with the
  greatest expected gain, exactly, so nothing is tuned.
- A node's *mass* is the summed probability of the classes at or under it.
- Sets of ancestors are counted with the root, which `Gain` takes off again if the measure does.
- Samples are taken a block at a time, so memory does not grow with their number.

`decode` comes first, and then a part for each of its outputs: a label, a set and a ranking.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import check_choice, row_lists
from sklearn_hier._targets import Reader
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    first_of_runs,
    gather,
    keep_entries,
    label_array,
    offsets,
    pattern,
    row_blocks,
    row_lengths,
    row_numbers,
    row_offsets,
)
from sklearn_hier.decision._rules import Distribution
from sklearn_hier.decision._search import goal_of
from sklearn_hier.evaluation._evaluator import counting
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy._graph import Graph
from sklearn_hier.metrics._reduce import Counts, fraction
from sklearn_hier.metrics.own import OwnMeasure


@documented
def decode(
    y_score: Any,
    *,
    hierarchy: Any,
    classes: Any = None,
    id2label: Any = None,
    scoring: Any = "hierarchical_f1",
    output: str = "label",
) -> Any:
    """For each sample, the answer with the best expected score, where one class is true.

    The result is exact for the measure's mean over samples, given the probabilities.

    Parameters
    ----------
    y_score : array, sparse matrix or frame of shape (n_samples, n_classes)
        Probabilities that add up to 1 in each row. Margins and logits are refused.
    scoring : str, measure or scorer, default="hierarchical_f1"
        A hierarchical or LCA precision, recall or F, such as "hierarchical_fbeta(beta=2)";
        "neg_tree_distance"; or a measure from `make_measure`, under which the answer is None
        wherever its ``no_answer`` is better than any class.
    output : {"label", "set", "ranking"}, default="label"
        The best class at any depth. On trees also: the best set of classes for a hierarchical
        measure; or the columns' classes by the rising expected height of the mistake, which takes
        no `scoring`.

    Returns
    -------
    ndarray or list of set
        A label for each sample; a set with its ancestors; or a row of labels, best first. A label
        that is a path is a row, padded with "".

    See Also
    --------
    HierarchicalDecoder : The same around a classifier.
    tune_threshold : For several true labels a sample.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, decode
    >>> pets = ["cat", "dog", "fish", "bird"]
    >>> taxa = Hierarchy([*(("pet", pet) for pet in pets), ("plant", "oak")])
    >>> scores = [[0.2, 0.2, 0.15, 0.15, 0.3], [0.8, 0.1, 0.1, 0, 0]]
    >>> decode(scores, hierarchy=taxa, classes=[*pets, "oak"]).tolist()
    ['pet', 'cat']
    """
    check_choice("output", output, ("label", "set", "ranking"))
    if output == "ranking" and scoring not in ("hierarchical_f1", "neg_mistake_severity"):
        raise ValueError('output="ranking" goes by the height of mistakes. Leave scoring out.')
    gain = None if output == "ranking" else gain_of(scoring, hierarchy)
    distribution = Distribution.read(y_score, Reader(hierarchy, classes, id2label))
    names = distribution.hierarchy.names
    if output != "label" and not distribution.graph.is_tree:
        raise ValueError(f"output={output!r} needs a tree, but some classes have several parents.")
    if gain is None:
        return by_least_risk(distribution, label_array(names, distribution.nodes, as_rows=False))
    if output == "label":
        # With the columns' own labels, the type and width are the same whatever the answers.
        nodes = np.append(best_nodes(distribution, gain), distribution.nodes)
        return label_array([*names, None], nodes)[: distribution.size]
    if isinstance(gain, OwnMeasure) or gain.family != "hierarchical":
        raise ValueError(f'output="set" needs a hierarchical measure, not {scoring!r}.')
    sets = best_sets(distribution, gain)
    if not gain.include_root or distribution.hierarchy.root is None:
        sets = keep_entries(sets, sets.indices > 0)
    return list(map(set, row_lists(sets, names)))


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

    def of_one_node(self, true: Any, answer: Any) -> np.ndarray:
        """What each shared node adds to hierarchical F, from the sizes of the two sets."""
        return self.of_sets(1 if self.include_root else 2, true, answer)

    def of_steps(self, true: Any, answer: Any) -> np.ndarray:
        """From the steps up from each side to their nearest common ancestor."""
        if self.family == "distance":
            return -1.0 * (true + answer)
        return self._fscore(1, true + 1, answer + 1)


def gain_of(scoring: Any, hierarchy: Any) -> Gain | OwnMeasure:
    """What one sample earns under a measure."""
    goal = goal_of(scoring, {"hierarchy": hierarchy})
    if isinstance(goal.measure, OwnMeasure) and not counting(goal.params):
        return goal.measure
    if (
        goal.name == "neg_tree_distance"
        and goal.params["depth"] is None
        and not goal.measure.is_own
    ):
        return Gain("distance")
    if goal.family in ("hierarchical", "lca") and goal.params["average"] in ("micro", "samples"):
        return Gain(goal.family, goal.beta, goal.params.get("include_root", False))
    raise ValueError(
        f"scoring={scoring!r} cannot be decoded for. Choose a hierarchical or LCA precision, "
        'recall or F, over all classes and not averaged by class, "neg_tree_distance", or a '
        "measure from make_measure. "
        'For the height of mistakes, use decode with output="ranking".'
    )


# --------------------------------------------------------------------------------------------------
# The node with the greatest expected gain, when one class is true.
# --------------------------------------------------------------------------------------------------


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
    # LCA-F and distance on a DAG are no sums over ancestors, so each answer meets each class.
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
    weights = _gains_of_cells(gain, ancestors, answers, masses)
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


def _gains_of_cells(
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
            expected += _table_of_gains(graph, gain, nodes[block], answers) @ part[:, block].T
        chosen.append(answers[expected.argmax(axis=0)])
    return np.concatenate(chosen)


def _table_of_gains(graph: Graph, gain: Gain, true: np.ndarray, answers: np.ndarray) -> np.ndarray:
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


# --------------------------------------------------------------------------------------------------
# On a tree, when one class is true: the set of nodes with the greatest expected hierarchical F.
#
# At a given size of the answer, each node adds a fixed *value*: the probabilities of the classes
# under it, each times what one more shared node earns against that class. So the best set of a size
# is the nodes of greatest value, and what is left is to find the best size.
# --------------------------------------------------------------------------------------------------


_ROUNDING = 1e-12
_FEW_DEPTHS = 24  # of the classes; with more, a table by node and depth costs more than it saves

#: From some samples, and a column with a size for each, to the values of some nodes, root first.
Values: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]


def best_sets(distribution: Distribution, gain: Gain) -> scipy.sparse.csr_array:
    """Each sample's closed set with the greatest expected hierarchical F."""
    if len(np.unique(distribution.graph.depth[distribution.nodes])) <= _FEW_DEPTHS:
        return _on_shallow_tree(distribution, gain)
    return _on_deep_tree(distribution, gain)


def _on_deep_tree(distribution: Distribution, gain: Gain) -> scipy.sparse.csr_array:
    """In depth-first order, the columns under a node lie together, so running sums give values."""
    graph = distribution.graph
    n_under = np.bincount(distribution.above.indices)
    nodes = np.flatnonzero(n_under)
    turns = np.argsort(scipy.sparse.csgraph.depth_first_order(graph.children, 0)[0])
    order = np.argsort(turns[distribution.nodes])
    starts = np.searchsorted(turns[distribution.nodes[order]], turns[nodes])
    stops, true_sizes = starts + n_under[nodes], graph.depth[distribution.nodes[order]] + 1.0

    def sets_of(part: np.ndarray) -> scipy.sparse.csr_array:
        def values(rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
            sums = np.zeros((len(rows), len(order) + 1))
            np.cumsum(part[rows] * gain.of_one_node(true_sizes, sizes), axis=1, out=sums[:, 1:])
            found = sums.take(stops, axis=1) - sums.take(starts, axis=1)
            found[:, 0] *= gain.include_root
            return found

        sizes, _ = _best_sizes(values, len(part), _scales(gain, true_sizes, len(nodes)))
        rows, places = np.nonzero(_greatest(values, sizes))
        return pattern(row_offsets(rows), nodes[places], graph.size)

    parts = distribution.blocks(len(nodes))
    return scipy.sparse.vstack([sets_of(part.take(order, axis=1)) for part in parts], format="csr")


def _on_shallow_tree(distribution: Distribution, gain: Gain) -> scipy.sparse.csr_array:
    """A table of masses by sample, node and size of the true set gives the values."""
    graph, masses = distribution.graph, Masses.of(distribution.above)
    nodes = masses.nodes[first_of_runs(masses.nodes)]
    true_sizes, groups = np.unique(masses.sizes, return_inverse=True)
    places, parts = np.searchsorted(nodes, masses.nodes), []
    for part in distribution.blocks(len(nodes) * len(true_sizes) / 4):
        table = np.zeros((len(part), len(nodes), len(true_sizes)))
        table[:, places, groups] = (masses.matrix @ part.T).T
        # A best set is nearly always among a few heavy nodes. Look there first, and widen the
        # search whenever that cannot be proved.
        reach = 128
        while (found := _among_heaviest(table, min(reach, len(nodes)), gain, true_sizes)) is None:
            reach *= 4
        rows, columns = found
        parts.append(pattern(row_offsets(rows), nodes[columns], graph.size))
    return scipy.sparse.vstack(parts, format="csr") @ graph.ancestors(include_root=True)


def _among_heaviest(
    table: np.ndarray, reach: int, gain: Gain, true_sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The best sets, as samples and nodes; None if they may need more than the heaviest nodes."""
    totals = table.sum(axis=2)
    totals[:, 0] = np.inf
    near = np.sort(np.argpartition(totals, -reach)[:, -reach:])
    heavy, is_all = np.take_along_axis(table, near[:, :, None], axis=1), reach == table.shape[1]
    lightest = np.zeros(len(table)) if is_all else np.take_along_axis(totals, near, 1).min(axis=1)
    width = reach if is_all else 2 * reach

    def values(rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """After the heavy nodes come stand-ins for the others, worth the most that those can be."""
        earned, found = gain.of_one_node(true_sizes, sizes), np.empty((len(rows), width))
        found[:, :reach] = (heavy[rows] @ earned[:, :, None])[:, :, 0]
        found[:, reach:] = (lightest[rows] * earned.max(axis=1))[:, None]
        found[:, 0] *= gain.include_root
        return found

    sizes, best = _best_sizes(values, len(table), _scales(gain, true_sizes, reach))
    chosen, stand_ins = np.split(_greatest(values, sizes), [reach], axis=1)
    # No set of more nodes does better than one that holds every truth.
    ceilings = gain.of_sets(true_sizes, true_sizes, np.maximum(true_sizes, reach + 1))
    if not is_all and (stand_ins.any() or (table[:, 0] @ ceilings > best + _ROUNDING).any()):
        return None
    return np.nonzero(chosen)[0], near[chosen]


def _scales(gain: Gain, true_sizes: np.ndarray, largest: int) -> np.ndarray:
    """For each size of answer from 2 on, what a node earns against a class below all true ones.

    In these units a value is still a convex function of the size, but is far less curved.
    """
    return gain.of_one_node(true_sizes.max() + 1, np.arange(2, largest + 1))


def _best_sizes(values: Values, count: int, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least size at which each of `count` samples does best, and its expected F there.

    From size 2 on, every value is convex in the size, and so is the sum of the n greatest. Between
    two sizes that were tried, that sum thus lies under a straight line, which gives a *ceiling* on
    the expected F at size n. Each sample tries the size with its highest ceiling, until no ceiling
    leaves room to do better.
    """
    rows, sizes = np.arange(count), np.arange(2, len(scales) + 2, dtype=np.int32)
    best_sizes = np.ones(count, dtype=np.int64)  # the root alone
    best = values(rows, best_sizes[:, None])[:, 0].copy()
    if not len(sizes):
        return best_sizes, best

    def beats(expected: np.ndarray, size: np.ndarray) -> np.ndarray:
        return expected > best[rows] + np.where(size < best_sizes[rows], -_ROUNDING, _ROUNDING)

    def tried(size: np.ndarray) -> np.ndarray:
        """For each n of `sizes`, the sum of a sample's n greatest values at its own `size`."""
        found = values(rows, size[:, None])
        sums = np.sort(found[:, 1:])[:, ::-1][:, : len(sizes)].cumsum(axis=1)
        sums += found[:, :1]
        expected = sums[np.arange(len(rows)), size - 2]
        is_better = beats(expected, size)
        best[rows[is_better]], best_sizes[rows[is_better]] = expected[is_better], size[is_better]
        return sums / scales[size - 2, None]

    # By sample and size: the nearest sizes on either side that were tried, and the sums there.
    low, high = (np.full((count, len(sizes)), end) for end in sizes[[0, -1]])
    at_low, at_high = tried(low[:, 0]), tried(high[:, 0])
    while True:
        line = at_low + (at_high - at_low) * (sizes - low) / np.maximum(high - low, 1)
        ceilings = line * scales[: len(sizes)]
        ceilings[(sizes == low) | (sizes == high)] = -1
        highest = ceilings.max(axis=1)
        size = sizes[(ceilings >= highest[:, None] - _ROUNDING).argmax(axis=1)]
        may_gain = beats(highest, size)
        if not may_gain.any():
            return best_sizes, best
        # Samples that are done drop out, and so do the sizes that are too large for all the others.
        n_open = np.flatnonzero((ceilings > best[rows, None] - _ROUNDING).any(axis=0))[-1] + 1
        rows, size, sizes = rows[may_gain], size[may_gain], sizes[:n_open]
        low, high, at_low, at_high = (x[may_gain, :n_open] for x in (low, high, at_low, at_high))
        sums, size = tried(size), size[:, None]
        is_new_low, is_new_high = (low < size) & (size <= sizes), (sizes < size) & (size < high)
        for ends, at_ends, is_new in ((low, at_low, is_new_low), (high, at_high, is_new_high)):
            np.copyto(ends, size, where=is_new)
            np.copyto(at_ends, sums, where=is_new)


def _greatest(values: Values, sizes: np.ndarray) -> np.ndarray:
    """Marks each sample's root, and its nodes of greatest value up to its size."""
    rows = np.arange(len(sizes))
    found = values(rows, sizes[:, None])
    found[:, 0] = np.inf
    least = np.sort(found)[rows, -sizes, None]
    is_greater, is_tied = found > least, found == least
    # Of the nodes that tie for the last place the first are taken, as parents come before children.
    n_tied = sizes - is_greater.sum(axis=1)
    return is_greater | (is_tied & (is_tied.cumsum(axis=1) <= n_tied[:, None]))


# --------------------------------------------------------------------------------------------------
# On a tree, when one class is true: the ranking that risks least.
# --------------------------------------------------------------------------------------------------


def by_least_risk(distribution: Distribution, labels: np.ndarray) -> np.ndarray:
    """The columns' labels, by the expected height of their common ancestor with the truth."""
    graph, above = distribution.graph, distribution.above.astype(float)
    # The height of a common ancestor is a sum of one term for each shared node. So its mean is a
    # sum over masses, and no table of class against class is needed.
    drops = graph.height - graph.parents @ graph.height  # along a path, these add up to a height
    below, heights = above.T.tocsr(), graph.height[distribution.nodes]
    # A key is a risk with its column in the lowest bits, as sorting is far quicker than argsort.
    bits, first = len(labels).bit_length(), 0
    scale = 2.0 ** (61 - bits) / (graph.height[0] + 1)
    ranked = np.empty((distribution.size, len(labels)), dtype=labels.dtype)
    for part in distribution.blocks((graph.size + len(labels)) / 2):
        risks = (above @ (drops[:, None] * (below @ part.T))).T
        if heights.any():  # a right answer is no mistake, whatever its own height
            risks = risks - part * heights
        keys = ((risks * scale).astype(np.int64, order="C") << bits) | np.arange(len(labels))
        keys.sort()
        ranked[first : first + len(part)] = labels[keys & (2**bits - 1)]
        first += len(part)
    return ranked
