"""The measure that a decision is to be best for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn_hier.evaluation import Evaluator
from sklearn_hier.metrics._reduce import BETAS


class Goal(NamedTuple):
    evaluator: Evaluator
    name: str  # as declared
    params: dict[str, Any]

    @property
    def family(self) -> str | None:
        """For an F-beta over all classes: "flat", "hierarchical" or "lca"."""
        family, _, part = self.name.partition("_")
        whole = self.params.get("depth") is None and self.params.get("labels") is None
        return family if whole and part in (*BETAS, "fbeta") else None

    @property
    def beta(self) -> float:
        return self.params.get("beta", BETAS.get(self.name.partition("_")[2], 1.0))


def goal_of(scoring: Any, offered: Mapping[str, Any]) -> Goal:
    """From a name, one of our scorers or an `Evaluator`. It gets the `offered` that it lacks."""
    evaluator = getattr(getattr(scoring, "metric", None), "evaluator", scoring)
    if isinstance(scoring, str):
        evaluator = Evaluator([scoring], {}, offered)
    elif isinstance(evaluator, Evaluator):
        measures, params, earlier, _ = evaluator.arguments
        evaluator = Evaluator(measures, params, {**offered, **earlier})
    if not isinstance(evaluator, Evaluator) or evaluator.outputs != ["y_pred"]:
        raise ValueError(
            f"scoring={scoring!r} is no measure of predicted labels. Give a name such as "
            '"hierarchical_f1" or "lca_f1", or its scorer from get_scorer.'
        )
    (request,) = evaluator.requests.values()
    return Goal(evaluator, request.measure.name, request.params)
