"""Stands between a target of any form and a classifier that knows nothing of hierarchies."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import row_lengths
from sklearn_hier._targets import Reader, Target, find_nodes
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.model_selection._answers import AnswerForm, label_array
from sklearn_hier.model_selection._base_model import for_indicators, takes_paths
from sklearn_hier.model_selection._decision import Decision, probabilities
from sklearn_hier.scorers._responses import get_response, response_method


class Adapter:
    """Knows what the classifier is trained on, and so which node each of its columns is."""

    id2label: Any = None  # also of instances that were stored without one

    def __init__(
        self,
        y: Any,
        target: Target,
        labels: sparse.csr_array,
        hierarchy: Hierarchy,
        reader: Reader,
        handle_unknown: str,
    ) -> None:
        classes, self.id2label = reader.columns, reader.id2label
        self.form = target.form
        if self.id2label and hierarchy.is_paths and self.form in ("labels", "sets"):
            self.form = "paths" if self.form == "labels" else "multipaths"
            y, target = [], target._replace(form=self.form)
        self.single = self.form in ("labels", "paths")
        self.numbered = False  # whether the classifier is trained on node numbers
        self.declared = self.form == "indicator" or (classes is not None and not self.single)
        if self.declared:
            given: Any = target.names if self.form == "indicator" else classes
            hierarchy, self.columns = find_nodes(hierarchy, given, "classes", handle_unknown)
            if (self.columns < 0).any():
                raise ValueError('Columns cannot be ignored here; use handle_unknown="isolate".')
        elif self.single:
            self.columns = np.unique(labels.indices)
        else:
            self.columns = np.unique(hierarchy.graph.ancestors()[np.unique(labels.indices)].indices)
        self.hierarchy = hierarchy
        self.answers = AnswerForm(y, target, hierarchy, self.columns)

    def training_input(self, estimator: Any, labels: sparse.csr_array) -> tuple[Any, np.ndarray]:
        """The estimator to fit, and its target."""
        if not self.single:
            ancestors = self.hierarchy.graph.ancestors(include_root=True)[: labels.shape[1]]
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
        if self.id2label and not takes_paths(estimator):
            nodes = self.hierarchy.nodes(list(self.id2label.values())).tolist()
            ids = dict(zip(nodes, self.id2label))
            if ids.keys() >= set(labels.indices.tolist()):
                return estimator, np.array([ids[node] for node in labels.indices.tolist()])
        self.numbered = self.form == "paths" and not takes_paths(estimator)
        return estimator, labels.indices if self.numbered else np.asarray(
            self.answers.write(labels)
        )

    def _scores(self, model: Any, X: Any) -> tuple[Any, np.ndarray]:
        """The model's probabilities, and the node of each column."""
        method, hierarchy = response_method(model), self.hierarchy
        names = None if self.single else list(map(hierarchy.names.__getitem__, self.columns))
        scores, classes, _ = get_response(model, X, method, names)
        names = names if classes is None else classes
        if names is None:
            raise ValueError("The estimator was fitted on indicators; give y in that form too.")
        scores = probabilities(scores, method, self.single)
        if scores.shape[1] != len(names):
            raise ValueError(
                f"The estimator gives {scores.shape[1]} scores for {len(names)} classes. "
                "Pass classes= with the label of each of its columns."
            )
        if self.numbered:
            return scores, np.array(names)
        names = Reader(hierarchy, None, self.id2label).labels(names, "The estimator")
        return scores, find_nodes(hierarchy, names, "The estimator")[1]

    def decision(self, model: Any, X: Any) -> Decision:
        return Decision(self.hierarchy, *self._scores(model, X), self.single)

    def classes(self, model: Any, X: Any) -> np.ndarray:
        nodes = self._scores(model, X)[1] if self.single else self.columns
        return label_array([self.hierarchy.names[node] for node in nodes])

    def predict_proba(self, model: Any, X: Any) -> np.ndarray:
        if self.single:
            return self._scores(model, X)[0]
        return self.decision(model, X).scores[:, self.columns].toarray()
