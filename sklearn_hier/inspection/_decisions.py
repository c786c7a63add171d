"""Each parent's choice among its children, and the errors that follow from it."""

from __future__ import annotations

import numpy as np
import scipy

from sklearn_hier._arrays import first_of_runs, gather, row_blocks, row_lengths, row_numbers
from sklearn_hier._targets import Encoded
from sklearn_hier.inspection._ledger import Ledger
from sklearn_hier.metrics._reduce import Counts


class Decisions:
    """Sums by parent. Errors of samples that a filter removed go to an extra, last, entry.

    A wrong node is charged to its nearest ancestor that is both true and predicted: that is where
    the way down went wrong. On a DAG, equally near ancestors share the charge.
    """

    def __init__(
        self, data: Encoded, weights: np.ndarray, passed: np.ndarray, n_examples: int
    ) -> None:
        self.graph = graph = data.hierarchy.graph
        self.weights, self.passed = weights, passed
        self.ledger = Ledger(n_examples)
        self.reached = np.zeros(graph.size)  # the samples for which a node is true and predicted
        self.wrong_children = np.zeros((2, graph.size))  # missed, spurious
        self.charges = np.zeros((2, graph.size + 1))  # false negatives, false positives
        start = 0
        for true, pred in graph.closed(data.true, data.pred):
            both = true.multiply(pred).tocsr()
            self.reached += (weights * passed)[start : start + both.shape[0]] @ both
            self._charge(true > pred, pred > true, both, start)
            start += both.shape[0]
        self.reached[0] = weights @ passed

    def local_counts(self) -> Counts:
        """For each parent, its children that are right, true and predicted where it is reached."""
        right = self.graph.children @ self.reached
        return Counts(right, right + self.wrong_children[0], right + self.wrong_children[1])

    def _charge(
        self,
        missed: scipy.sparse.csr_array,
        spurious: scipy.sparse.csr_array,
        both: scipy.sparse.csr_array,
        start: int,
    ) -> None:
        graph = self.graph
        ancestors, steps = graph.ancestry
        wrong = (missed.astype(np.int8) + 2 * spurious.astype(np.int8)).tocsr()
        all_rows, all_sides = row_numbers(wrong.indptr), wrong.data - 1
        agreed = np.sort(np.append(row_numbers(both.indptr) * graph.size + both.indices, 2**62))
        for block in row_blocks(row_lengths(ancestors)[wrong.indices]):
            positions, lengths = gather(ancestors.indptr, wrong.indices[block])
            entry, above = np.repeat(np.arange(len(lengths)), lengths), ancestors.indices[positions]
            keys = all_rows[block][entry] * graph.size + above
            sound = (agreed[np.searchsorted(agreed, keys)] == keys) | (above == 0)
            entry, above, distance = entry[sound], above[sound], steps[positions[sound]]
            nearest = (
                distance
                == np.minimum.reduceat(distance, np.flatnonzero(first_of_runs(entry)))[entry]
            )
            entry, above, distance = entry[nearest], above[nearest], distance[nearest]

            rows, sides = all_rows[block][entry] + start, all_sides[block][entry]
            weight, passed = self.weights[rows], self.passed[rows]
            np.add.at(self.wrong_children, (sides, above), weight * passed * (distance == 1))
            culprit, share = np.where(passed, above, graph.size), weight / np.bincount(entry)[entry]
            np.add.at(self.charges, (sides, culprit), share)
            self.ledger.add(culprit, rows, share)
