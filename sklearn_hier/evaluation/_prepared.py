"""Systems that are encoded beside one truth, ready for any measures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier._parameters import check_weights
from sklearn_hier._targets import Batch, Paired, Rankings, Truth, Vocabulary
from sklearn_hier._targets._outside import Outside


class Prepared(NamedTuple):
    """Systems beside one truth. Any number of evaluators can use it, and share what they derive."""

    systems: list[dict[str, Any]]  # by output: a Paired, or Rankings
    weights: np.ndarray | None
    positions: np.ndarray  # of the samples that count, among all that were given
    n_given: int

    @classmethod
    def of_batch(cls, batch: Batch, hierarchy: Any) -> Prepared:
        kinds = [output for output in batch.outputs if output in ("y_pred", "y_score")]
        truths = {output: Truth(hierarchy, batch, output) for output in kinds}
        n_systems = len(next(iter(batch.outputs.values())))
        systems = [
            {output: Paired(truth, place) for output, truth in truths.items()}
            for place in range(n_systems)
        ]
        return cls(systems, batch.weights, batch.positions, batch.n_given)

    @classmethod
    def of_codes(
        cls,
        vocabulary: Vocabulary,
        true: LabelRows,
        predictions: Sequence[LabelRows],
        weights: np.ndarray | None = None,
    ) -> Prepared:
        """Systems of predicted labels, from rows that hold a vocabulary's codes already."""
        count = len(true.indptr) - 1
        batch = Batch(true, {"y_pred": predictions}, weights, np.arange(count), count)
        sides = [("y_true", true), *(("y_pred", rows) for rows in predictions)]
        truth = Truth(vocabulary.hierarchy, batch, "y_pred", vocabulary.of_coded_rows(sides))
        systems = [{"y_pred": Paired(truth, place)} for place in range(len(predictions))]
        return cls(systems, weights, batch.positions, count)

    @classmethod
    def of_rankings(cls, systems: Sequence[Rankings], sample_weight: Any = None) -> Prepared:
        count = len(systems[0].counted)
        weights = check_weights(sample_weight, count)
        return cls([{"ranked": system} for system in systems], weights, np.arange(count), count)

    def main_output(self, place: int = 0) -> Paired:
        """A system's predicted labels, or else its scores."""
        system = self.systems[place]
        return system["y_pred"] if "y_pred" in system else system["y_score"]

    def outside(self, place: int = 0) -> Outside:
        """What a system gave that is not in the hierarchy."""
        output = self.main_output(place)
        return output.truth.once((Outside, place), lambda: Outside.of(output))
