"""Stands between a target of any form and a classifier that knows nothing of hierarchies."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import row_lengths
from sklearn_hier._targets import Target, class_names, resolve
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.model_selection._answers import AnswerForm, label_array
from sklearn_hier.model_selection._base_model import for_indicators, takes_paths
from sklearn_hier.model_selection._decision import Decision, probabilities
from sklearn_hier.scorers._responses import get_response, response_method


class Adapter:
    """Knows what the classifier is trained on, and so which node each of its columns is."""

    def __init__(
        self,
        y: Any,
        target: Target,
        labels: sparse.csr_array,
        hierarchy: Hierarchy,
        classes: Any,
        handle_unknown: str,
    ) -> None:
        self.form = target.form
        self.single = self.form in ("labels", "paths")
        self.numbered = False  # whether the classifier is trained on node numbers
        self.declared = self.form == "indicator" or (classes is not None and not self.single)
        if self.declared:
            given = target.rows.names if self.form == "indicator" else classes
            lists = {"classes": class_names(given, hierarchy._is_paths)}
            hierarchy, (self.columns,) = resolve(hierarchy, lists, handle_unknown)
            if (self.columns < 0).any():
                raise ValueError('Columns cannot be ignored here; use handle_unknown="isolate".')
        elif self.single:
            self.columns = np.unique(labels.indices)
        else:
            self.columns = np.unique(
                hierarchy._graph.ancestors()[np.unique(labels.indices)].indices
            )
        self.hierarchy = hierarchy
        self.answers = AnswerForm(y, target, hierarchy, self.columns)

    def training_input(self, estimator: Any, labels: sparse.csr_array) -> tuple[Any, np.ndarray]:
        """The estimator to fit, and its target."""
        if not self.single:
            ancestors = self.hierarchy._graph.ancestors(include_root=True)[: labels.shape[1]]
            # Not a smaller type: one-against-rest numbers its columns in it, and would overflow.
            table = (labels @ ancestors[:, self.columns]).astype(np.int32).toarray()
            return (
                (for_indicators(estimator), table)
                if table.shape[1] > 1
                else (estimator, table[:, 0])
            )
        if not row_lengths(labels).all():
            raise ValueError(
                f"Sample {row_lengths(labels).argmin()} of y has no label (NaN, None, '' or an "
                "ignored one). Remove it, or pass label sets."
            )
        self.numbered = self.form == "paths" and not takes_paths(estimator)
        return estimator, labels.indices if self.numbered else np.asarray(
            self.answers.write(labels)
        )

    def _scores(self, model: Any, X: Any) -> tuple[Any, np.ndarray]:
        """The model's probabilities, and the node of each column."""
        method, hierarchy = response_method(model), self.hierarchy
        names = None if self.single else list(map(hierarchy._names.__getitem__, self.columns))
        form = self.form if self.single else "indicator"
        scores, names, _ = get_response(model, X, method, form, names, hierarchy.labels)
        scores = probabilities(scores, method, self.single)
        if scores.shape[1] != len(names):
            raise ValueError(
                f"The estimator gives {scores.shape[1]} scores for {len(names)} classes. "
                "Pass classes= with the label of each of its columns."
            )
        if self.numbered:
            return scores, np.array(names)
        lists = {"The estimator": class_names(names, hierarchy._is_paths)}
        return scores, resolve(hierarchy, lists, "error")[1][0]

    def decision(self, model: Any, X: Any) -> Decision:
        return Decision(self.hierarchy, *self._scores(model, X), self.single)

    def classes(self, model: Any, X: Any) -> np.ndarray:
        nodes = self._scores(model, X)[1] if self.single else self.columns
        return label_array([self.hierarchy._names[node] for node in nodes])

    def predict_proba(self, model: Any, X: Any) -> np.ndarray:
        if self.single:
            return self._scores(model, X)[0]
        return self.decision(model, X).scores[:, self.columns].toarray()
