"""Stands between a target of any form and a classifier that knows nothing of hierarchies.

Conventions:

- Inside a wrapper, labels are *nodes*: a sparse matrix of samples by the hierarchy's numbers.
- A target is *single* if each sample has one label or path. The classifier then learns one class a
  sample. Otherwise it learns a column of indicators for each class, mostly with the ancestors.
- Answers go back in the form, container and spelling of the training target, so that any scorer can
  set them against it.
- The user's estimator is never changed. Only clones are wrapped and fitted.

The parts are `Adapter`, which leads to the classifier and back; `AnswerForm`, which writes the
answers; and the fitting itself, with its weights and further keywords.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from scipy import sparse, special
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from sklearn_hier._labels import ROW_TYPES, Label, LabelRows, row_lists
from sklearn_hier._stored import DeepestRule, with_old_defaults
from sklearn_hier._targets import Reader, Target, encode_target, find_nodes, to_matrix
from sklearn_hier._targets._scores import read_matrix
from sklearn_hier._targets._vocabulary import only_columns
from sklearn_hier._utils.arrays import (
    framed_like,
    keep_entries,
    label_array,
    library_of,
    object_array,
    one_hot,
    padded,
    row_lengths,
    series_like,
)
from sklearn_hier.decision._rules import Climb, ClimbRule, Distribution, SetRule
from sklearn_hier.evaluation._sklearn_workarounds import (
    INDICATOR_DTYPE,
    allowing_constant_columns,
    own_fit_requests,
    supports_routing,
)
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.metrics._curves.score_blocks import node_scores
from sklearn_hier.scorers._responses import get_response, is_hiclass, response_method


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
        # A path is a tuple, which a classifier would take for several outputs. So it learns class
        # ids or node numbers instead, unless it is HiClass's.
        if not takes_paths(estimator):
            estimator = for_labels(estimator)
            self.on_ids = self._ids().keys() >= set(labels.indices.tolist())
            self.numbered = self.hierarchy.is_paths and not self.on_ids
        return estimator, self.training_target(labels)

    def training_target(self, labels: sparse.csr_array) -> np.ndarray:
        """Labels in the form that the estimator learns from."""
        if not self.single:
            table = self.closed(labels)[:, self.columns].astype(INDICATOR_DTYPE).toarray()
            # scikit-learn wants a single column as a vector.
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
        # Thresholds and masses need a scale from 0 to 1. This keeps the order of the margins, but
        # does not calibrate them.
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


# --------------------------------------------------------------------------------------------------
# Writes predicted nodes in the form that the training target had.
# --------------------------------------------------------------------------------------------------


@with_old_defaults
class AnswerForm:
    """Remembers a target's form, its container and how it spells its labels.

    With `specific`, label sets leave out their ancestors. With `ids`, a node is written as its id.
    """

    def __init__(
        self,
        y: Any,
        target: Target,
        hierarchy: Hierarchy,
        columns: np.ndarray,
        specific: bool,
        ids: dict[int, int] | None,
    ) -> None:
        self.specific, self.ids = specific, ids
        self.spellings = _spellings(target, hierarchy)
        self.form, self.hierarchy, self.columns = target.form, hierarchy, columns
        self.container = type(y)
        self.header = getattr(y, "column_names", getattr(y, "columns", None))
        self.is_sparse = sparse.issparse(y)
        self.shape: tuple[int, ...] = getattr(y, "shape", ())[1:]
        self.dtype = y.dtype if isinstance(y, np.ndarray) or self.is_sparse else None
        self.row_type: type = set
        if self.form == "sets" and not self.shape:
            first = next((row for row in y if isinstance(row, ROW_TYPES)), None)
            self.row_type = type(first) if type(first) in (list, tuple, frozenset) else set

    @property
    def labels(self) -> Sequence[Label]:
        """Each node's label, as the target spells it."""
        if not self.spellings:
            return self.hierarchy.names
        labels = list(self.hierarchy.names)
        for node, label in self.spellings.items():
            labels[node] = label
        return labels

    @property
    def names(self) -> Sequence[Label]:
        """What is written for each node."""
        if self.ids is None:
            return self.labels
        return list(map(self.ids.get, range(self.hierarchy.graph.size)))

    def allowed(self) -> np.ndarray:
        """Marks the nodes that can be written."""
        nodes = np.arange(self.hierarchy.graph.size)
        if self.ids is not None:
            return np.isin(nodes, list(self.ids))
        if self.form == "indicator":
            return np.isin(nodes, self.columns)
        may_be_root = 0 in self.columns or self.form in ("labels", "paths")
        allowed = np.ones(len(nodes), dtype=bool)
        allowed[0] = may_be_root and self.hierarchy.root is not None
        return allowed

    @property
    def leave_out_ancestors(self) -> bool:
        return self.specific or self.form == "multipaths"

    def _conventional(self, nodes: sparse.csr_array) -> sparse.csr_array:
        return self.hierarchy.graph.most_specific(nodes) if self.leave_out_ancestors else nodes

    def rows(self, nodes: sparse.csr_array) -> LabelRows:
        """The labels that `write` would give, already read."""
        nodes = self._conventional(nodes)
        return LabelRows(self.names, nodes.indptr, nodes.indices)

    def write(self, nodes: sparse.csr_array, X: Any = None) -> Any:
        """`nodes` has a row for each sample; a single-label form needs at most one node in each."""
        answers, library = self._written(self._conventional(nodes), X), library_of(self.container)
        is_series = library in ("polars", "pyarrow") and self.header is None
        return series_like(answers, library) if is_series else answers

    def _written(self, nodes: sparse.csr_array, X: Any) -> Any:
        names = [*self.names, None]  # The last is for the rows without an answer.
        if self.form == "labels":
            # With the columns' own labels, the type and width are the same whatever the answers.
            codes = np.append(only_columns(nodes), self.columns)
            labels = label_array(names, codes)[: nodes.shape[0]]
            numeric = self.dtype is not None and {self.dtype.kind, labels.dtype.kind} <= set("iuf")
            return labels.astype(np.result_type(self.dtype, labels)) if numeric else labels
        if self.form == "indicator":
            matrix = nodes[:, self.columns].astype(self.dtype or int)
            if self.is_sparse:
                return self.container(matrix)
            return self._framed(matrix.toarray(), X)
        if self.form == "paths":
            (width,) = self.shape or [max(len(names[node]) for node in self.columns.tolist())]
            paths = [names[node] or () for node in only_columns(nodes).tolist()]
            return self._framed(padded(paths, width, "").astype(str), X)
        if self.form == "multipaths":
            return self._several_paths(row_lists(nodes, names))
        nodes.sort_indices()
        rows = row_lists(nodes, names)
        if self.shape:
            return padded(rows, self.shape[0], None)
        sets = list(map(self.row_type, rows))
        return sets if self.container in (list, tuple) else object_array(sets)

    def _framed(self, table: np.ndarray, X: Any) -> Any:
        if self.header is None or table.shape[1] != len(self.header):
            return table
        return framed_like(table, self.header, library_of(self.container), X)

    def _several_paths(self, samples: list[list[Label]]) -> Any:
        if len(self.shape) != 2:
            return [[list(path) for path in paths] for paths in samples]
        most = max(self.shape[0], *map(len, samples))
        paths = []
        for row in samples:
            paths += row + [()] * (most - len(row))
        return padded(paths, self.shape[1], "").astype(str).reshape(len(samples), most, -1)


def _spellings(target: Target, hierarchy: Hierarchy) -> dict[int, Label]:
    """The nodes that the target writes otherwise than the hierarchy, with its commonest way."""
    counts = np.bincount(target.rows.codes, minlength=len(target.names))
    nodes = hierarchy.nodes(target.names)
    written = {
        int(nodes[code]): target.names[code]
        for code in np.argsort(counts, kind="stable").tolist()
        if nodes[code] >= 0
    }
    others = {node: label for node, label in written.items() if label != hierarchy.names[node]}
    if not (others and hierarchy.is_icd) or any("." in str(label) for label in written.values()):
        return others
    # The codes come without their dots, so their ancestors are written without them too.
    for node in hierarchy.graph.climb(list(written)):
        name = hierarchy.names[node]
        if node not in written and str(name).replace(".", "") in hierarchy.spellings:
            others[node] = name.replace(".", "")
    return others


# --------------------------------------------------------------------------------------------------
# Fits the wrapped classifier, whatever it needs its target and weights to look like.
# --------------------------------------------------------------------------------------------------


def _last_step(estimator: Any) -> Any:
    """The classifier inside pipelines and searches."""
    if isinstance(estimator, Pipeline):
        return _last_step(estimator.steps[-1][1])
    return _last_step(estimator.estimator) if _is_search(estimator) else estimator


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "refit") and hasattr(estimator, "estimator")


class Insulated(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Gives a classifier its weights without metadata routing, and classes numbered from 0."""

    def __init__(self, estimator: Any, numbered: bool = False) -> None:
        self.estimator, self.numbered = estimator, numbered

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep=False)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Insulated:
        self.classes_, codes = np.unique(y, return_inverse=True)
        if self.numbered:
            y, params = codes, with_eval_sets(params, self._numbered)
        is_routed = bool(params) and get_config()["enable_metadata_routing"]
        with config_context(enable_metadata_routing=is_routed):
            self.estimator_ = fit_copy(self.estimator, X, y, sample_weight, params)
        return self

    def _numbered(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        """The samples of the classes that are being learnt, with the numbers of those."""
        is_learnt = np.isin(y, self.classes_)
        if not is_learnt.all():
            X, y = _safe_indexing(X, np.flatnonzero(is_learnt)), y[is_learnt]
        return X, np.searchsorted(self.classes_, y)

    def predict(self, X: Any) -> Any:
        pred = self.estimator_.predict(X)
        return self.classes_[pred] if self.numbered else pred

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(X)


def for_labels(estimator: Any) -> Any:
    """The estimator, made to take any labels. XGBoost needs 0, 1, 2, ... without gaps."""
    kinds = type(_last_step(estimator)).__mro__
    is_xgboost = any(kind.__module__.startswith("xgboost.") for kind in kinds)
    return Insulated(estimator, numbered=True) if is_xgboost else estimator


def takes_paths(estimator: Any) -> bool:
    """Whether the classifier inside learns from whole paths."""
    return is_hiclass(_last_step(estimator))


def for_indicators(estimator: Any) -> Any:
    """The estimator, made one-against-rest if it cannot learn several columns itself."""
    if isinstance(estimator, Pipeline):
        *steps, (name, last) = estimator.steps
        return clone(estimator).set_params(steps=[*steps, (name, for_indicators(last))])
    tags = get_tags(_last_step(estimator))
    if tags.target_tags.multi_output or getattr(tags.classifier_tags, "multi_label", False):
        return estimator
    return OneVsRestClassifier(estimator)


def fit_copy(estimator: Any, X: Any, y: Any, sample_weight: Any, params: Mapping[str, Any]) -> Any:
    """Fit a clone. Weights reach every step of a composite estimator that takes them."""
    model = clone(estimator)
    fit = partial(model.fit, X, y, **params)
    with allowing_constant_columns():
        if sample_weight is None or "sample_weight" in params:
            return fit()
        if get_config()["enable_metadata_routing"] and _declines_weights(model):
            return fit()
        if has_fit_parameter(model, "sample_weight"):
            return fit(sample_weight=sample_weight)
        if (keys := _weight_keys(model)) and not get_config()["enable_metadata_routing"]:
            return fit(**dict.fromkeys(keys, sample_weight))
        for part in (model, *model.get_params().values()):
            # One-against-rest passes weights on only by routing.
            if isinstance(part, OneVsRestClassifier) and not _can_be_routed_to(part.estimator):
                part.estimator = Insulated(part.estimator)
        with config_context(enable_metadata_routing=True):
            if _request_weights(model):
                return fit(sample_weight=sample_weight)
        warnings.warn(
            f"{type(model).__name__} takes no sample_weight, so it is fitted without them.",
            stacklevel=2,
        )
        return fit()


def _declines_weights(model: Any) -> bool:
    """Whether the user has routed weights away from this model."""
    if not _can_be_routed_to(model):
        return False
    return own_fit_requests(model).get("sample_weight") is False


def _weight_keys(model: Any) -> list[str]:
    """The arguments of `fit` that take weights to each step; none if they miss the classifier."""
    if has_fit_parameter(model, "sample_weight"):
        return ["sample_weight"]
    if isinstance(model, Pipeline) and _weight_keys(model.steps[-1][1]):
        return [f"{name}__{key}" for name, step in model.steps for key in _weight_keys(step)]
    return _weight_keys(model.estimator) if _is_search(model) else []


def _can_be_routed_to(model: Any) -> bool:
    """A search cannot, since its scorer would have to ask for weights too."""
    return supports_routing(model) and not _is_search(model)


def _request_weights(model: Any) -> bool:
    """Ask for weights wherever the user has not decided; say whether any part now takes them."""
    requested = False
    for part in filter(_can_be_routed_to, model.get_params().values()):
        can_ask = hasattr(part, "set_fit_request") and has_fit_parameter(part, "sample_weight")
        if can_ask and not _declines_weights(part):
            part.set_fit_request(sample_weight=True)
            requested = True
    return requested


# --------------------------------------------------------------------------------------------------
# The further keywords of a wrapper's ``fit``, on their way to the estimator inside.
# --------------------------------------------------------------------------------------------------


def _own_name(key: str) -> str:
    """A keyword without the names of the pipeline steps that lead to its estimator."""
    return key.rpartition("__")[2]


def with_eval_sets(
    params: Mapping[str, Any], change: Callable[[Any, Any], tuple[Any, Any]]
) -> dict[str, Any]:
    """The keywords, with each (X, y) changed on which a boosted model watches its progress."""
    changed = dict(params)
    for key, value in params.items():
        if value is None:
            continue
        if _own_name(key) == "eval_set":
            is_one_pair = isinstance(value, tuple) and not isinstance(value[0], tuple)
            changed[key] = change(*value) if is_one_pair else [change(*pair) for pair in value]
        elif _own_name(key) == "y_val":
            x_key = key.removesuffix("y_val") + "X_val"
            changed[x_key], changed[key] = change(params.get(x_key), value)
    return changed


def of_rows(params: Mapping[str, Any], rows: np.ndarray, n_samples: int) -> dict[str, Any]:
    """The keywords for one fold. Those with a value for each sample are cut to its rows."""
    cut = dict(params)
    for key, value in params.items():
        # A validation set stays whole, even if it happens to be as long as the training set.
        if _own_name(key) in ("eval_set", "X_val", "y_val", "sample_weight_val"):
            continue
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        if shape[:1] == (n_samples,):
            cut[key] = _safe_indexing(value.tocsr() if sparse.issparse(value) else value, rows)
    return cut
