"""The scorer of measures that rank scores.

``make_scorer`` cannot serve them: it never shows a measure the estimator's ``classes_``, so a fold
that lacks a class would shift the columns.
"""

from __future__ import annotations

from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest

from sklearn_hier._targets import class_names, read_target, wants_paths
from sklearn_hier.scorers._responses import get_response, response_method
from sklearn_hier.scorers._table import MEASURES, taken_by


class ScoreScorer:
    """Calls the estimator, aligns its columns with the truth, and applies a measure."""

    def __init__(self, name: str, params: dict[str, Any]) -> None:
        self.name, self.params = name, params
        self._weight_request: bool | str | None = None

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> float:
        measure, hierarchy = MEASURES[self.name], self.params.get("hierarchy")
        paths, classes = wants_paths(hierarchy), self.params.get("classes")
        classes = None if classes is None else class_names(classes, paths)
        target = read_target(y_true, classes, paths, "y_true", need_names=measure.needs_hierarchy)
        method = response_method(estimator, self.params.get("response_method"))
        known = getattr(hierarchy, "labels", target.rows.names)
        columns = target.rows.names if target.form == "indicator" else classes
        scores, names, exclusive = get_response(estimator, X, method, target.form, columns, known)
        params = {"propagate": "sum" if exclusive else "max"} | self.params | {"classes": names}
        options = taken_by(measure.function, params)
        value = measure.function(target.rows, scores, sample_weight=sample_weight, **options)
        return -value if measure.is_loss else value

    def set_score_request(self, *, sample_weight: bool | str | None) -> ScoreScorer:
        """Say whether, or under what name, metadata routing should pass sample weights."""
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs sklearn.set_config(enable_metadata_routing=True)."
            )
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """Searches ask this when routing is off."""
        return True

    def __repr__(self) -> str:
        params = "".join(f", {key}={value!r:.60}" for key, value in self.params.items())
        return f"get_scorer({self.name!r}{params})"
