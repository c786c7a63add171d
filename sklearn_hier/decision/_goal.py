"""The measure that a decision is to be best for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn_hier.evaluation import Evaluator, Measure, Prepared
from sklearn_hier.evaluation._keywords import counting
from sklearn_hier.metrics._reduce import BETAS


class Goal(NamedTuple):
    """One measure of predicted labels, with a value for each of its parameters."""

    evaluator: Evaluator
    name: str  # as declared
    params: dict[str, Any]

    @property
    def measure(self) -> Measure:
        (request,) = self.evaluator.requests.values()
        return request.measure

    @property
    def family(self) -> str | None:
        """For an F-beta over all classes: "flat", "hierarchical" or "lca"."""
        if self.measure.is_own:  # Its name says nothing.
            return None
        family, _, part = self.name.partition("_")
        return family if part in (*BETAS, "fbeta") and not counting(self.params) else None

    @property
    def beta(self) -> float:
        return self.params.get("beta", BETAS.get(self.name.partition("_")[2], 1.0))

    def score(self, prepared: Prepared) -> float:
        """The measure of the first of some prepared systems."""
        (score,) = self.evaluator.scores(prepared).values()
        return score


def goal_of(scoring: Any, offered: Mapping[str, Any]) -> Goal:
    """The one way from a `scoring` argument to a measure.

    It may be a name, a measure, one of our scorers of labels or an `Evaluator`. The measure gets
    those of the `offered` parameters that it takes and has from nowhere else.
    """
    evaluator = _evaluator_of(scoring, offered)
    if evaluator is None or evaluator.outputs != ["y_pred"]:
        raise ValueError(
            f"scoring={scoring!r} is no measure of predicted labels. Give a name such as "
            '"hierarchical_f1" or "lca_f1", or its scorer from get_scorer.'
        )
    (request,) = evaluator.requests.values()
    return Goal(evaluator, request.measure.name, request.params)


def _evaluator_of(scoring: Any, offered: Mapping[str, Any]) -> Evaluator | None:
    if isinstance(scoring, str | Measure):
        return Evaluator([scoring], {}, offered)
    # A `LabelScorer` is known by its attributes, since importing it would load scikit-learn.
    evaluator = getattr(getattr(scoring, "metric", None), "evaluator", scoring)
    if not isinstance(evaluator, Evaluator):
        return None
    if not offered:
        return evaluator
    measures, params, offered_before, _ = evaluator.arguments
    return Evaluator(measures, params, {**offered, **offered_before})
