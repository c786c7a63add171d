"""Backs off from the likeliest class to an ancestor that is likely enough."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from sklearn_hier._utils.arrays import first_of_runs, gather, offsets, row_numbers, row_offsets
from sklearn_hier.decision._distribution import Distribution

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
    rank = int(np.ceil((len(wrong_masses) + 1) * accuracy - 1e-9))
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
    specificity = 1 - np.log(classes[climb.nodes]) / np.log(max(classes[0], 2))
    all_stops = map(climb.stops, thresholds)
    means = [(right[stops].mean(), specificity[stops].mean()) for stops in all_stops]
    accuracy, mean_specificity = np.transpose(means)
    return thresholds, accuracy, mean_specificity
