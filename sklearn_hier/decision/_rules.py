"""From an estimator's scores to nodes, by a rule with one threshold.

Conventions:

- With several labels a sample, the rule takes every node whose score reaches the threshold.
- With one label a sample, it *climbs*: from the likeliest class up to the first node whose mass
  reaches the threshold. A higher threshold can only move the answer up the same way, so a right
  answer stays right. The conformal guarantee rests on that.
- A threshold is met in the number type of the estimator's own scores. Otherwise a float32 score of
  0.7 would fall short of 0.7.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._targets import Reader, check_hierarchy, find_nodes
from sklearn_hier._targets._scores import in_precision
from sklearn_hier._utils.arrays import (
    first_of_runs,
    gather,
    keep_entries,
    offsets,
    one_hot,
    row_blocks,
    row_numbers,
    row_offsets,
)
from sklearn_hier.hierarchy import Hierarchy

# --------------------------------------------------------------------------------------------------
# Probabilities of classes, of which exactly one is true for each sample.
# --------------------------------------------------------------------------------------------------


CALIBRATE = (
    "Use predict_proba of a classifier with one label a sample; wrap one that gives margins in "
    "sklearn.calibration.CalibratedClassifierCV, or pass a network's logits through softmax."
)
_TOLERANCE = 0.01  # saved probabilities are often rounded


class Distribution:
    """Column j of `scores` belongs to ``nodes[j]``, and those differ."""

    def __init__(self, hierarchy: Hierarchy, scores: Any, nodes: np.ndarray) -> None:
        self.hierarchy, self.graph = hierarchy, hierarchy.graph
        distinct, places = np.unique(nodes, return_inverse=True)
        if len(distinct) < len(nodes):  # spellings of one class
            scores, nodes = scores @ one_hot(places, len(distinct)), distinct
        self.scores, self.nodes, self.size = scores, nodes, scores.shape[0]

    @classmethod
    def read(cls, y_score: Any, reader: Reader) -> Distribution:
        check_hierarchy(reader.hierarchy)
        table = reader.scores(y_score)
        hierarchy, nodes = find_nodes(reader.hierarchy, table.names, "y_score")
        return cls(hierarchy, table.matrix, nodes).checked()

    def checked(self) -> Distribution:
        """This, if its scores are probabilities."""
        if not self.size:
            raise ValueError("y_score has no samples.")
        # Summed in float16, many small probabilities would not add up to 1.
        totals = self.scores.sum(axis=1, dtype=np.promote_types(self.scores.dtype, np.float32))
        adds_up = np.abs(totals - 1) <= _TOLERANCE
        if not adds_up.all():
            row = adds_up.argmin()
            fault = f"row {row} adds up to {totals[row]:.4g}"
            raise ValueError(f"The scores are not probabilities: {fault}. {CALIBRATE}")
        if self.scores.min() < 0:
            raise ValueError(f"The scores are not probabilities: some are negative. {CALIBRATE}")
        return self

    @property
    def above(self) -> scipy.sparse.csr_array:
        """Each column's node and its ancestors, with the root."""
        return self.graph.ancestors(include_root=True)[self.nodes]

    def blocks(self, cost: float) -> Iterator[np.ndarray]:
        """Dense runs of rows, each of which takes `cost` numbers of working memory."""
        for block in row_blocks(np.full(self.size, int(cost) + 1)):
            part = self.scores[block]
            part = part.toarray() if scipy.sparse.issparse(part) else part
            yield part.astype(np.promote_types(part.dtype, np.float32), copy=False)


# --------------------------------------------------------------------------------------------------
# Backs off from the likeliest class to an ancestor that is likely enough.
# --------------------------------------------------------------------------------------------------


ROUNDING = 1e-12  # lets probabilities that add up to a threshold reach it


class Climb(NamedTuple):
    """Each sample's way up to the root, as CSR rows. On a DAG it takes the likeliest parent.

    A node's *mass* is the summed probability of the classes at or under it, so it never falls.
    """

    indptr: np.ndarray
    nodes: np.ndarray
    masses: np.ndarray

    @classmethod
    def of(cls, distribution: Distribution) -> Climb:
        parents, below = distribution.graph.parents, distribution.above.T.tocsr().astype(float)
        steps, first = [], 0
        for part in distribution.blocks(distribution.graph.size + len(distribution.nodes)):
            masses, rows = below @ part.T, np.arange(len(part))
            nodes = distribution.nodes[part.argmax(axis=1)]
            while len(rows):
                steps.append((rows + first, nodes, masses[nodes, rows]))
                positions, lengths = gather(parents.indptr, nodes)
                rows, nodes = np.repeat(rows, lengths), parents.indices[positions]
                order = np.lexsort((-nodes, -masses[nodes, rows], rows))
                likeliest = order[first_of_runs(rows)]
                rows, nodes = rows[likeliest], nodes[likeliest]
            first += len(part)
        rows, nodes, masses = map(np.concatenate, zip(*steps))
        order = np.argsort(rows, kind="stable")
        return cls(row_offsets(rows), nodes[order], masses[order])

    def among(self, allowed: np.ndarray) -> Climb:
        """The ways without the nodes that are not `allowed`. Each keeps its first."""
        kept = allowed[self.nodes]
        kept[self.indptr[:-1]] = True
        return Climb(offsets(kept)[self.indptr], self.nodes[kept], self.masses[kept])

    def stops(self, threshold: float, above: bool = False) -> np.ndarray:
        """Where each way first reaches a mass, or gets `above` it; or else where it ends."""
        short = self.masses <= threshold if above else self.masses < threshold - ROUNDING
        passed = np.diff(offsets(short)[self.indptr])
        return np.minimum(self.indptr[:-1] + passed, self.indptr[1:] - 1)

    def right(self, closed_truth: scipy.sparse.csr_array) -> np.ndarray:
        """Marks the nodes that are true."""
        return np.asarray(closed_truth[row_numbers(self.indptr), self.nodes]).ravel()

    def wrong_mass(self, closed_truth: scipy.sparse.csr_array) -> np.ndarray:
        """The mass of each way's highest wrong node; 0 if its first is right."""
        wrong_masses = np.where(self.right(closed_truth), 0, self.masses)
        return np.maximum.reduceat(wrong_masses, self.indptr[:-1])


def conformal_threshold(wrong_masses: np.ndarray, accuracy: float) -> float:
    """The mass above which a further sample's answer is right with that probability, or more."""
    # Split conformal prediction: a further sample is as likely to fall at any rank among the n + 1.
    # The 1e-9 keeps a product that should be whole from being rounded up.
    rank = int(np.ceil((len(wrong_masses) + 1) * accuracy - 1e-9))
    # Too few samples give infinity, at which every answer is the root.
    return float(np.sort(np.append(wrong_masses, np.inf))[max(rank, 1) - 1])


def accuracy_and_specificity(
    distribution: Distribution, true: scipy.sparse.csr_array, thresholds: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The thresholds, and at each the share of right answers and their mean specificity."""
    climb, graph = Climb.of(distribution), distribution.graph
    if thresholds is None:
        spread = np.quantile(climb.masses[climb.nodes > 0], np.linspace(0, 1, 200))
        thresholds = np.unique([0, *spread, 1])
    right = climb.right(true @ graph.ancestors(include_root=True))
    classes = np.bincount(distribution.above.indices, minlength=graph.size)
    # The share of the information in a class that its ancestor gives, if all classes are equally
    # likely: 0 at the root, and 1 at a class.
    specificity = 1 - np.log(classes[climb.nodes]) / np.log(max(classes[0], 2))
    all_stops = map(climb.stops, thresholds)
    means = [(right[stops].mean(), specificity[stops].mean()) for stops in all_stops]
    accuracy, mean_specificity = np.transpose(means)
    return thresholds, accuracy, mean_specificity


# --------------------------------------------------------------------------------------------------
# An estimator's scores, held so that many thresholds can be tried on them.
# --------------------------------------------------------------------------------------------------


class SetRule:
    """Predicts every node whose score reaches the threshold."""

    neutral = 0.5  # where it answers as a classifier usually does

    def __init__(self, scores: scipy.sparse.csr_array, precision: Any = float) -> None:
        self.scores = scores  # samples by nodes
        self.precision = precision  # the type of the estimator's own scores

    def met(self, threshold: float) -> float:
        return float(in_precision(threshold, self.precision))

    def at(self, threshold: float) -> scipy.sparse.csr_array:
        return keep_entries(self.scores, self.scores.data >= self.met(threshold))


class ClimbRule(SetRule):
    """Predicts the first node on the way up from the likeliest class whose mass reaches it."""

    neutral = 0.0

    def __init__(self, climb: Climb, width: int, precision: Any) -> None:
        self.climb, shape = climb, (len(climb.indptr) - 1, width)
        arrays = climb.masses, climb.nodes, climb.indptr
        super().__init__(scipy.sparse.csr_array(arrays, shape, copy=True), precision)

    def at(self, threshold: float) -> scipy.sparse.csr_array:
        stops = self.climb.stops(self.met(threshold))
        return one_hot(self.climb.nodes[stops], self.scores.shape[1])
