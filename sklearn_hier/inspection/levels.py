"""Scores with a row for each level of the hierarchy.

On each side, a sample's classes at a level are its labels, or their ancestors, that belong to that
level. So a prediction that stops early has no class at the deeper levels: it costs recall there,
but not precision. A level at which no class occurs has no row.

The later parts have the confusion matrix of each class, and that of all the classes at one depth.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, as_text, name_order
from sklearn_hier._output import Table, Tabular
from sklearn_hier._parameters import checked, positive_integer
from sklearn_hier._targets import (
    LabelSets,
    Paired,
    RankedLists,
    Reader,
    as_nodes,
    check_hierarchy,
    encode_pair,
    without_unassigned,
)
from sklearn_hier._targets._batch import with_every_cell
from sklearn_hier._targets._prepared import scores_in_hierarchy
from sklearn_hier._targets._vocabulary import TAKE_ANY_LABEL
from sklearn_hier._utils.arrays import (
    in_rows,
    keep_entries,
    matrix_blocks,
    offsets,
    one_hot,
    pattern,
    row_lengths,
    row_numbers,
    sorted_rows,
)
from sklearn_hier.decision._cut import cut_scores
from sklearn_hier.evaluation import Prepared
from sklearn_hier.evaluation._evaluator import Distinct, check_can_penalize
from sklearn_hier.evaluation.tally import divide
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._graph import Depth
from sklearn_hier.hierarchy._hierarchy import levels_of
from sklearn_hier.metrics._reduce import Counts, NodeSets, in_label_order, scores_of, zero_fill

Rows = dict[Depth, dict[str, float]]


class LevelScores(Tabular, Mapping[Depth, dict[str, float]]):
    """The result of `scores_by_level`: from each level's name, or its depth, to its scores."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __getitem__(self, level: Depth) -> dict[str, float]:
        return self.rows[level]

    def __iter__(self) -> Iterator[Depth]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def tables(self) -> list[Table]:
        records = [{"level": str(level), **row} for level, row in self.items()]
        return [Table.of_records("Scores by level", records)]

    def to_dict(self) -> Rows:
        """The same as built-in dicts."""
        return {level: dict(row) for level, row in self.items()}

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each level."""
        return Table.of_records("", [{"level": x, **row} for x, row in self.items()]).to_frame()


@documented
def scores_by_level(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    k: Any = None,
    hierarchy: Any,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    zero_division: Any = 0,
    handle_unknown: str = "error",
) -> LevelScores:
    """Score each level of the hierarchy, such as family, genus and species.

    A sample's classes at a level are its labels, or their ancestors, that belong to that level.
    "Unassigned" or "Unclassified", as a whole prediction, is no answer, unless the hierarchy or the
    truth has it.

    Parameters
    ----------
    y_score : array, sparse matrix, frame or ranked lists, optional
        For ``recall@k``. Without `y_pred`, each sample's best label is its prediction.
    k : int or list of int, optional
        How many of the best labels count in ``recall@k``; by default 1, if there are scores.
        Without scores, the lists in `y_pred` are taken as rankings.

    Returns
    -------
    LevelScores
        From each level's name, or its depth if it has none, to a dict. It prints as a table, and
        has ``to_frame()``. The keys are ``support``, ``precision``, ``recall``, ``f1``,
        ``recall_macro`` and each ``recall@k``. With one label a sample on a tree, there are also
        the counts ``right``, ``wrong``, ``unanswered`` and ``too_specific``.

    See Also
    --------
    Hierarchy.with_levels : Names the levels.
    hierarchical_classification_report : With a row for each class too.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, scores_by_level
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> taxa = taxa.with_levels(["kingdom", "species"])
    >>> table = scores_by_level(["cat", "oak"], ["animal", "oak"], hierarchy=taxa)
    >>> table["species"]["precision"], table["species"]["recall"], table["species"]["unanswered"]
    (1.0, 0.5, 1)
    """
    check_hierarchy(hierarchy)
    check_can_penalize({"hierarchy": hierarchy, "handle_unknown": handle_unknown})
    zero_division, cuts = checked("zero_division", zero_division), _cuts(k)
    if y_pred is None and y_score is None:
        raise ValueError("Pass predicted labels as y_pred, or scores as y_score, or both.")
    if y_score is None and k is not None:
        y_score = RankedLists(y_pred)
    given = {"y_pred": y_pred, "y_score": y_score}
    outputs = {key: [output] for key, output in given.items() if output is not None}
    reader = Reader(hierarchy, classes, id2label)
    batch = reader.batch(y_true, outputs, sample_weight, ranks=True)
    batch = without_unassigned(batch, reader.hierarchy)
    if y_pred is None:
        best = cut_scores(batch.outputs["y_score"][0], None, 1)
        batch = batch._replace(outputs={**batch.outputs, "y_pred": [best]})
    prepared = Prepared.of_batch(batch, reader.hierarchy)
    if handle_unknown in TAKE_ANY_LABEL:
        prepared.outside().check_some_are_known(reader.hierarchy)

    (system,) = prepared.systems
    table = level_scores_of(_encoded_pairs(system["y_pred"], handle_unknown), zero_division)
    if "y_score" in system:
        table = with_recall_at_k(table, system["y_score"], cuts, handle_unknown, zero_division)
    return table


def _cuts(k: Any) -> list[int]:
    given = list(k) if np.iterable(k) else [1 if k is None else k]
    return sorted({int(positive_integer("k", each)) for each in given})


def _encoded_pairs(system: Paired, handle_unknown: str) -> LabelSets:
    """The labels as nodes. Where many samples are alike, one stands for all by its weight."""
    distinct = Distinct.of(system)
    if distinct is None:
        return as_nodes(system, handle_unknown)
    weights = system.truth.batch.weights
    times = distinct.times.astype(int) if weights is None else np.bincount(distinct.which, weights)
    return as_nodes(distinct.system, handle_unknown)._replace(weights=times)


def class_counts(data: LabelSets) -> Counts:
    """How often each node is right, true and predicted, with the root. Whole weights stay whole."""
    graph, weights = data.hierarchy.graph, data.weights
    sets = NodeSets(
        lambda: graph.closed(data.true, data.pred, include_root=True), data.hierarchy.names
    )
    kind = int if weights is None else weights.dtype
    return Counts(*(counts.astype(kind) for counts in sets.class_counts(weights)))


def _members(
    hierarchy: Hierarchy, invented: np.ndarray | None
) -> tuple[list[Depth], scipy.sparse.csr_array]:
    """The levels' keys, and the matrix of nodes by the levels that they belong to."""
    levels = levels_of(hierarchy)
    keys, numbers = levels.of_nodes()
    if invented is None or levels.numbers is None:
        return keys, pattern(offsets(numbers >= 0), numbers[numbers >= 0], len(keys))
    # An invented label is as wrong as can be. Its path has a class at every depth but at no named
    # level, so the top of that path is counted in all of those.
    belongs = (numbers[:, None] == np.arange(len(keys))) & ~invented[:, None]
    belongs[invented & (hierarchy.graph.depth == 1)] = True
    return keys, scipy.sparse.csr_array(belongs)


def level_scores_of(
    data: LabelSets, zero_division: Any = 0, counts: Counts | None = None
) -> LevelScores:
    """`scores_by_level` of encoded labels, whose `class_counts` may be at hand already."""
    counts = class_counts(data) if counts is None else counts
    fill, (keys, members) = zero_fill(zero_division), _members(data.hierarchy, data.invented)
    pooled = Counts(*(by_class @ members for by_class in counts))
    recalls = divide(counts.overlap, counts.n_true, 0)
    n_true_classes = (counts.n_true > 0).astype(int) @ members
    columns = {
        "support": pooled.n_true,
        **scores_of(pooled, fill),
        "recall_macro": divide(recalls @ members, n_true_classes, fill),
    }
    on_both_sides = _on_both_sides(data, members)
    if on_both_sides is not None:
        # Sums of weights in different orders differ by rounding, which must not fall below 0.
        columns |= {
            "right": pooled.overlap,
            "wrong": (on_both_sides - pooled.overlap).clip(0),
            "unanswered": (pooled.n_true - on_both_sides).clip(0),
            "too_specific": (pooled.n_pred - on_both_sides).clip(0),
        }
    rows = {
        keys[place]: {name: column[place].item() for name, column in columns.items()}
        for place in np.flatnonzero(pooled.n_true + pooled.n_pred).tolist()
    }
    return LevelScores(rows)


def _on_both_sides(data: LabelSets, members: scipy.sparse.csr_array) -> np.ndarray | None:
    """How many samples have a true and a predicted class at each level.

    None unless the hierarchy is a tree, and each side has at most one label beside its ancestors.
    """
    graph = data.hierarchy.graph
    if not graph.is_tree:
        return None
    sides = []
    for side in data.true, data.pred:
        if row_lengths(side).max() > 1:
            side = graph.most_specific(side)
            if row_lengths(side).max() > 1:
                return None
        sides.append(side)
    # Many nodes reach the same levels, so the samples are counted by each side's set of levels.
    used = np.flatnonzero(sum(np.bincount(side.indices, minlength=graph.size) for side in sides))
    totals = np.zeros(members.shape[1], dtype=int if data.weights is None else data.weights.dtype)
    if not len(used):
        return totals
    closed = graph.closed(one_hot(used, graph.size), include_root=True)
    reached = scipy.sparse.vstack([block @ members for (block,) in closed]).toarray()
    bits = np.packbits(reached, axis=1)  # np.unique is slow on rows of many columns.
    _, firsts, set_of_used = np.unique(bits, axis=0, return_index=True, return_inverse=True)
    level_sets = reached[firsts]
    to_sets = scipy.sparse.csr_array(
        (np.ones(len(used)), (used, set_of_used.ravel())), (graph.size, len(level_sets))
    )
    true, pred = (side @ to_sets for side in sides)
    if data.weights is not None:
        true = true * data.weights[:, None]
    pairs = (true.T @ pred).tocoo()
    return (pairs.data @ (level_sets[pairs.row] & level_sets[pairs.col])).astype(totals.dtype)


def with_recall_at_k(
    table: LevelScores,
    system: Paired,
    cuts: Sequence[int],
    handle_unknown: str = "error",
    zero_division: Any = 0,
) -> LevelScores:
    """The table with ``recall@k`` for each of the `cuts`, from scores of the same samples."""
    data = scores_in_hierarchy(system, handle_unknown=handle_unknown)
    (scores, nodes), graph = data.systems[data.place], data.hierarchy.graph
    weights, ancestors = system.truth.batch.weights, graph.ancestors(include_root=True)
    above_columns = ancestors[nodes].astype(np.int32)
    found = np.zeros((len(cuts), graph.size))
    for block in matrix_blocks(scores.matrix):
        listed = with_every_cell(scores.matrix[block]) if scores.is_dense else scores.matrix[block]
        true = data.true[block] @ ancestors
        rows = row_numbers(true.indptr)
        shares = np.ones(len(rows)) if weights is None else weights[block][rows]
        if scores.unanswered is not None:
            shares = shares * ~scores.unanswered[block][rows]
        if listed.nnz and true.nnz:
            for sums, chances in zip(found, _chances(listed, above_columns, true, cuts)):
                sums += np.bincount(true.indices, shares * chances, graph.size)

    keys, members = _members(data.hierarchy, data.invented)
    by_level, fill = dict(zip(keys, (found @ members).T.tolist())), zero_fill(zero_division)
    extended = table.to_dict()
    for level, row in extended.items():
        for place, k in enumerate(cuts):
            row[f"recall@{k}"] = by_level[level][place] / row["support"] if row["support"] else fill
    return LevelScores(extended)


def _chances(
    listed: scipy.sparse.csr_array,
    above_columns: scipy.sparse.csr_array,
    true: scipy.sparse.csr_array,
    cuts: Sequence[int],
) -> Iterator[np.ndarray]:
    """For each k, whether each true class lies at or above one of its row's k best labels.

    A tie at the k-th place counts as the mean over all its orders, so that names do not decide it.
    """
    rising, lengths = sorted_rows(listed.data, listed.indptr), row_lengths(listed)
    rows = row_numbers(true.indptr)
    for k in cuts:
        kth_score = rising[(listed.indptr[1:] - np.minimum(k, lengths)).clip(max=len(rising) - 1)]
        ahead = keep_entries(listed, listed.data > np.repeat(kth_score, lengths))
        tied = keep_entries(listed, listed.data == np.repeat(kth_score, lengths))
        ahead_under, tied_under = (
            np.ravel((labels @ above_columns)[rows, true.indices]) for labels in (ahead, tied)
        )
        # The places that are left go to the tied labels one by one, and each may miss the class.
        n_tied = row_lengths(tied)[rows]
        n_places = np.minimum(k, lengths)[rows] - row_lengths(ahead)[rows]
        missed = (ahead_under == 0).astype(float)
        for taken in range(n_places.max()):
            misses = divide((n_tied - tied_under - taken).clip(0), n_tied - taken, 1)
            missed *= np.where(taken < n_places, misses, 1)
        yield 1 - missed


# --------------------------------------------------------------------------------------------------
# A confusion matrix for each class, as the command prints them.
# --------------------------------------------------------------------------------------------------


def _credited(
    true: scipy.sparse.csr_array, pred: scipy.sparse.csr_array
) -> tuple[scipy.sparse.csr_array, ...]:
    """Both sides as any-correct counts them: a hit cancels the other labels of its row."""
    hits = true.multiply(pred)
    missed = row_lengths(hits) == 0
    return hits + in_rows(true, missed), hits + in_rows(pred, missed)


def class_matrices(
    data: LabelSets, match_any: bool, weights: np.ndarray | None = None
) -> dict[Label, dict[str, Any]]:
    """For each class that occurs, in sorted order: tp, fp, fn, tn, precision, recall and f1."""
    sides = data.true, data.pred
    counted = _credited(*sides) if match_any else sides
    counts = NodeSets(lambda: [counted], data.names).class_counts(weights)
    total = len(data.positions) if weights is None else weights.sum()
    tp, fp, fn = counts.overlap, counts.n_pred - counts.overlap, counts.n_true - counts.overlap
    columns = {"tp": tp, "fp": fp, "fn": fn, "tn": total - tp - fp - fn}
    columns |= scores_of(counts)
    uses = sum(np.bincount(side.indices, minlength=len(data.names)) for side in sides)
    order = in_label_order(np.flatnonzero(uses), data.names)
    rows = zip(*(values[order].tolist() for values in columns.values()))
    return {data.names[code]: dict(zip(columns, row)) for code, row in zip(order.tolist(), rows)}


# --------------------------------------------------------------------------------------------------
# A confusion matrix of the classes at one depth.
# --------------------------------------------------------------------------------------------------


def confusion_at_depth(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    depth: int | str = 1,
    max_classes: int = 25,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> tuple[np.ndarray, list[str]]:
    """The matrix, with true classes as rows, and the names of its rows and columns.

    Labels are replaced by their ancestors at `depth`; shallower ones stay. In a label set, a missed
    class is shared equally among the wrongly predicted ones. "(none)" stands in where a side has
    no such class, and "(rest)" for all but the `max_classes` most frequent.
    """
    reader = Reader(hierarchy, classes, id2label)
    data, _ = encode_pair(y_true, y_pred, reader, handle_unknown, sample_weight)
    return confusion_of(data, depth, max_classes)


def confusion_of(
    data: LabelSets, depth: int | str = 1, max_classes: int = 25
) -> tuple[np.ndarray, list[str]]:
    """`confusion_at_depth` of encoded labels."""
    if (not isinstance(depth, str) and depth < 1) or max_classes < 1:
        raise ValueError("depth and max_classes must be 1 or more.")
    hierarchy, graph = data.hierarchy, data.hierarchy.graph
    weights = np.ones(data.true.shape[0]) if data.weights is None else data.weights
    true = levels_of(hierarchy).lifted(graph.most_specific(data.true), depth)
    pred = levels_of(hierarchy).lifted(graph.most_specific(data.pred), depth)
    frequency = weights @ true + weights @ pred
    n_shown = min(max_classes, int(np.count_nonzero(frequency)))
    most_frequent = np.argsort(-frequency, kind="stable")[:n_shown].tolist()
    shown = sorted(most_frequent, key=lambda node: name_order(as_text(hierarchy.names[node])))

    # The matrix has a row and a column for each class shown, then "(rest)", then "(none)".
    column_of = np.full(graph.size, n_shown)
    column_of[shown] = np.arange(n_shown)
    entries = np.ones(graph.size), (np.arange(graph.size), column_of)
    to_columns = scipy.sparse.csr_array(entries, (graph.size, n_shown + 2))

    missed, wrong = true > pred, pred > true
    n_missed, n_wrong = row_lengths(missed), row_lengths(wrong)
    shares = scipy.sparse.diags_array(weights / np.maximum(n_wrong, 1))
    matrix = ((missed @ to_columns).T @ shares @ (wrong @ to_columns)).toarray()
    matrix += np.diag(weights @ true.multiply(pred) @ to_columns)
    matrix[:, -1] += np.where(n_wrong == 0, weights, 0) @ missed @ to_columns
    matrix[-1] += np.where(n_missed == 0, weights, 0) @ wrong @ to_columns

    labels = [hierarchy.names[node] for node in shown]
    captions = [f"{as_text(label)} {hierarchy.title(label) or ''}".rstrip() for label in labels]
    captions += ["(rest)", "(none)"]
    used = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    return matrix[np.ix_(used, used)], [captions[place] for place in used]
