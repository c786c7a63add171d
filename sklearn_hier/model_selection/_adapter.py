"""Stands between a target of any form and a classifier that knows nothing of hierarchies."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from scipy import sparse, special

from sklearn_hier._stored import DeepestRule, with_old_defaults
from sklearn_hier._targets import Reader, Target, encode_target, find_nodes, to_matrix
from sklearn_hier._targets._scores import read_matrix
from sklearn_hier._utils.arrays import keep_entries, label_array, one_hot, row_lengths
from sklearn_hier.decision._climb import Climb
from sklearn_hier.decision._distribution import Distribution
from sklearn_hier.decision._rules import ClimbRule, SetRule
from sklearn_hier.evaluation._sklearn_workarounds import INDICATOR_DTYPE
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._curves.propagate import node_scores
from sklearn_hier.model_selection._answers import AnswerForm
from sklearn_hier.model_selection._base_model import for_indicators, for_labels, takes_paths
from sklearn_hier.scorers._responses import get_response, response_method


@with_old_defaults
class Adapter:
    """Knows what the classifier is trained on, and so which node each of its columns is.

    With `flat`, label sets that lack their ancestors are learnt and predicted as they are. With
    `as_ids`, answers are the class ids of the reader.
    """

    def __init__(
        self,
        y: Any,
        encoded: tuple[Target, sparse.csr_array, Hierarchy],
        reader: Reader,
        handle_unknown: str,
        flat: bool = False,
        as_ids: bool = False,
    ) -> None:
        target, labels, hierarchy = encoded
        self.id2label, self.form, self.climbs = reader.id2label, target.form, True
        if self.id2label and hierarchy.is_paths and self.form in ("labels", "sets") and not as_ids:
            self.form = "paths" if self.form == "labels" else "multipaths"
            y, target = [], target._replace(form=self.form)
        self.single = self.form in ("labels", "paths")
        self.numbered = False  # whether the classifier is trained on node numbers
        self.on_ids = False  # or on class ids
        self.propagates = True
        self.unseen: Any = ()  # the columns that no training sample has
        self.declared = self.form == "indicator" or (reader.columns is not None and not self.single)
        self.columns = np.unique(labels.indices)
        if self.declared:
            given: Any = target.names if self.form == "indicator" else reader.columns
            hierarchy, self.columns = find_nodes(hierarchy, given, "classes", handle_unknown)
            if (self.columns < 0).any():
                raise ValueError('Columns cannot be ignored here; use handle_unknown="isolate".')
        self.hierarchy = hierarchy
        is_closed = True  # whether the target has every ancestor that its form can hold
        if not self.single:
            labels = self.widened(labels)
            lacking = (labels @ hierarchy.graph.ancestors() > labels).indices
            if self.form == "indicator":
                lacking = np.intersect1d(lacking, self.columns)
            is_closed = len(lacking) == 0
            self.propagates = is_closed or not flat
            if self.propagates and not self.declared:
                self.columns = np.union1d(self.columns, lacking)
        ids = self._ids() if as_ids else None
        if ids is not None:
            self.columns = self.columns[np.isin(self.columns, list(ids))]
        specific = self.propagates and not is_closed
        self.answers = AnswerForm(y, target, hierarchy, self.columns, specific, ids)

    def widened(self, labels: sparse.csr_array) -> sparse.csr_array:
        """The labels, with columns for any classes that were adopted after them."""
        arrays = labels.data, labels.indices, labels.indptr
        return sparse.csr_array(arrays, (labels.shape[0], self.hierarchy.graph.size))

    def closed(self, labels: sparse.csr_array) -> sparse.csr_array:
        """What each sample's labels imply."""
        above = self.hierarchy.graph.ancestors(include_root=True)
        return self.widened(labels) @ above if self.propagates else self.widened(labels)

    def _ids(self) -> dict[int, int]:
        """The class id of each node that has one."""
        id2label = self.id2label or {}
        nodes = self.hierarchy.nodes(list(id2label.values())).tolist()
        return {node: class_id for node, class_id in zip(nodes, id2label) if node >= 0}

    def check_labelled(self, labels: sparse.csr_array) -> None:
        if self.single and not row_lengths(labels).all():
            raise ValueError(
                f"Sample {row_lengths(labels).argmin()} of y has no label (NaN, None, '' or an "
                "ignored one). Remove it, or pass label sets."
            )

    def training_input(self, estimator: Any, labels: sparse.csr_array) -> tuple[Any, np.ndarray]:
        """The estimator to fit, and its target."""
        if not self.single:
            target = self.training_target(labels)
            self.unseen = self.columns[~target.reshape(len(target), -1).any(axis=0)]
            if target.ndim == 2:
                estimator = for_indicators(estimator)
            return estimator, target
        if not takes_paths(estimator):
            estimator = for_labels(estimator)
            self.on_ids = self._ids().keys() >= set(labels.indices.tolist())
            self.numbered = self.hierarchy.is_paths and not self.on_ids
        return estimator, self.training_target(labels)

    def training_target(self, labels: sparse.csr_array) -> np.ndarray:
        """Labels in the form that the estimator learns from."""
        if not self.single:
            table = self.closed(labels)[:, self.columns].astype(INDICATOR_DTYPE).toarray()
            return table if table.shape[1] > 1 else table[:, 0]
        self.check_labelled(labels)
        if self.on_ids:
            ids = self._ids()
            return np.array([ids[node] for node in labels.indices.tolist()])
        if self.numbered:
            return labels.indices
        return label_array(self.answers.labels, labels.indices)

    def _scores(self, model: Any, X: Any) -> tuple[Any, np.ndarray]:
        """The model's scores on a scale from 0 to 1, and the node of each column."""
        method, hierarchy = response_method(model), self.hierarchy
        names = None if self.single else list(map(hierarchy.names.__getitem__, self.columns))
        scores, classes, _ = get_response(model, X, method, names)
        names = names if classes is None else classes
        if names is None:
            raise ValueError("The estimator was fitted on indicators; give y in that form too.")
        scores = read_matrix(scores)
        if method != "predict_proba":
            scores = special.softmax(scores, axis=1) if self.single else special.expit(scores)
        if scores.shape[1] != len(names):
            raise ValueError(
                f"The estimator gives {scores.shape[1]} scores for {len(names)} classes. "
                "Pass classes= with the label of each of its columns."
            )
        if self.numbered:
            return scores, np.array(names)
        names = Reader(hierarchy, None, self.id2label).labels(names, "The estimator")
        nodes = find_nodes(hierarchy, names, "The estimator")[1]
        if len(self.unseen):
            scores = scores * ~np.isin(nodes, self.unseen)  # those columns become 0
        return scores, nodes

    def distribution(self, model: Any, X: Any) -> Distribution:
        return Distribution(self.hierarchy, *self._scores(model, X))

    def rule(self, model: Any, X: Any) -> SetRule:
        graph, allowed = self.hierarchy.graph, self.answers.allowed()
        if self.single and self.climbs:
            distribution = self.distribution(model, X)
            climb = Climb.of(distribution).among(allowed)
            return ClimbRule(climb, graph.size, distribution.scores.dtype)
        scores, nodes = self._scores(model, X)
        if not self.propagates:
            return SetRule(sparse.csr_array(scores) @ one_hot(nodes, graph.size), scores.dtype)
        blocks = node_scores(graph, scores, nodes, allowed, "sum" if self.single else "max")
        carried = sparse.vstack([matrix for _, matrix in blocks], "csr")
        if self.single:  # Only an adapter that was stored does not climb.
            return cast(SetRule, DeepestRule(carried, graph.level))
        return SetRule(carried, scores.dtype)

    def prediction(self, model: Any, X: Any) -> sparse.csr_array:
        """The nodes that the model predicts by itself."""
        pred, size = model.predict(X), self.hierarchy.graph.size
        if self.numbered:
            return one_hot(np.asarray(pred), size)
        if self.single or (np.ndim(pred) == 1 and len(self.columns) > 1):
            nodes = encode_target(pred, Reader(self.hierarchy, None, self.id2label))[1]
        else:
            indicators = pred if np.ndim(pred) == 2 else np.reshape(pred, (-1, 1))
            column_nodes = np.where(np.isin(self.columns, self.unseen), -1, self.columns)
            nodes = to_matrix(sparse.csr_array(indicators) > 0, column_nodes, size)
        if self.single:
            return nodes
        nodes = self.closed(nodes)
        return keep_entries(nodes, self.answers.allowed()[nodes.indices])

    def classes(self, model: Any, X: Any) -> np.ndarray:
        nodes = self._scores(model, X)[1] if self.single else self.columns
        return label_array(self.answers.names, nodes)

    def predict_proba(self, model: Any, X: Any) -> np.ndarray:
        if self.single:
            return self._scores(model, X)[0]
        return self.rule(model, X).scores[:, self.columns].toarray()
