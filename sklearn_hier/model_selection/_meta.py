"""What the classifiers that decide from another's scores have in common.

Conventions:

- A subclass's ``fit`` calls `_read`, and then `_fit` with a function that makes something of each
  fold's test rows. So a decision is never tuned on samples that its model was trained on.
- Only what that function returns is kept of a fold, and not the fold's model.
- With ``cv="prefit"`` or a frozen estimator nothing is fitted, and all the samples are one fold.
  The user must then have held them out.
"""

from __future__ import annotations

import copy
import itertools
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, column_or_1d

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import LabelRows, listed
from sklearn_hier._parameters import check_weights
from sklearn_hier._targets import Paired, Reader, ScoreTable, Truth, encode_target
from sklearn_hier._targets._reader import holds_integers
from sklearn_hier._targets._scores import read_matrix
from sklearn_hier._utils.arrays import check_aligned, label_array, unwrap
from sklearn_hier.decision._rules import CALIBRATE, SetRule
from sklearn_hier.decision._search import Goal, Sweep, can_sweep, goal_of, score_candidates
from sklearn_hier.evaluation import Measure
from sklearn_hier.evaluation._sklearn_workarounds import supports_routing, take_rows
from sklearn_hier.model_selection._adapter import (
    Adapter,
    AnswerForm,
    fit_copy,
    of_rows,
    with_eval_sets,
)
from sklearn_hier.model_selection._split import HierarchicalStratifiedKFold
from sklearn_hier.scorers._responses import response_method
from sklearn_hier.scorers._scorers import LabelScorer, MultimetricScorer, ScoreScorer


class Training(NamedTuple):
    X: Any
    y: Any
    labels: sparse.csr_array
    weights: np.ndarray | None

    def truth(self, rows: np.ndarray) -> Any:
        return take_rows(self.y, rows)


class DecidingClassifier(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """The attributes here stand in for the parameters that a subclass does not have."""

    estimator: Any
    hierarchy: Any
    classes: Any = None
    id2label: Any = None
    cv: Any = None
    n_jobs: int | None = None
    random_state: Any = None
    handle_unknown = "error"
    _needs_distribution = True  # one label a sample, with probabilities

    @property
    def _is_prefit(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "prefit"

    @property
    def _fits_estimator(self) -> bool:
        return not (self._is_prefit or isinstance(self.estimator, FrozenEstimator))

    def _read(self, X: Any, y: Any, sample_weight: Any, flat: bool = False) -> Training:
        name = type(self).__name__
        if y is None:
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        self._check_estimator()
        reader, values = Reader(self.hierarchy, self.classes, self.id2label), unwrap(y)
        check_aligned({"y": values.index, "sample_weight": unwrap(sample_weight).index})
        target, labels, _ = encoded = encode_target(y, reader, self.handle_unknown)
        as_ids = (  # whether the answers are to be class ids, as the target is
            not self._needs_distribution
            and bool(reader.id2label)
            and target.form != "indicator"
            and holds_integers(values.values)
        )
        has_integer_labels = any(
            isinstance(label, int) for label in (reader.id2label or {}).values()
        )
        if has_integer_labels and not as_ids:
            raise ValueError("Predicted integer labels would be mistaken for ids. Decode y first.")
        if target.joined and target.form == "labels":  # The estimator learns each row as a label.
            y = label_array(target.names, target.rows.codes)
        elif target.form == "labels" and len(getattr(y, "shape", ())) == 2:
            y = column_or_1d(y, warn=True)
        self._adapter = Adapter(y, encoded, reader, self.handle_unknown, flat, as_ids)
        if self._needs_distribution and not self._adapter.single:
            raise ValueError(
                f"{name} needs one label or path a sample. For label sets, use "
                "HierarchicalThresholdClassifierCV."
            )
        if self._is_prefit and not (self._adapter.single or self._adapter.declared):
            raise ValueError("A prefit estimator's columns need names. Pass classes=.")
        X, y = indexable(X, y)
        return Training(X, y, labels, check_weights(sample_weight, target.size))

    def _check_estimator(self) -> None:
        try:
            if self._is_prefit and not hasattr(self.estimator, "classes_"):
                check_is_fitted(self.estimator)
        except NotFittedError:
            raise NotFittedError(
                'With cv="prefit" the estimator must be fitted already. Inside a search, which '
                "clones it, wrap it in sklearn.frozen.FrozenEstimator."
            ) from None
        if response_method(self.estimator) != "predict_proba" and self._needs_distribution:
            raise ValueError(f"{type(self.estimator).__name__} gives no probabilities. {CALIBRATE}")

    def _fit(
        self,
        data: Training,
        params: Mapping[str, Any],
        held_out: Callable[[Any, Any], Any] | None = None,
        groups: Any = None,
    ) -> list[tuple[np.ndarray, Any]]:
        """Fit on all the data. Return each fold's test rows, and ``held_out(model, their X)``."""
        folds = []
        if not self._fits_estimator:
            if params:
                raise ValueError(
                    f"The estimator is fitted already, so nothing takes {listed(params)}."
                )
            self.estimator_ = self.estimator
            if held_out is not None:
                folds = [(np.arange(data.labels.shape[0]), held_out(self.estimator, data.X))]
        else:
            estimator, y_fit = self._adapter.training_input(self.estimator, data.labels)
            params = with_eval_sets(self._routed(params, groups), self._as_trained)
            if held_out is not None:
                is_pairwise = get_tags(self).input_tags.pairwise
                folds = Parallel(self.n_jobs)(
                    delayed(_fit_fold)(
                        estimator, data.X, y_fit, data.weights, params, split, held_out, is_pairwise
                    )
                    for split in self._splitter().split(data.X, data.y, groups)
                )
            self.estimator_ = fit_copy(estimator, data.X, y_fit, data.weights, params)
        # Some estimators show which columns they have only by giving scores.
        self.classes_ = self._adapter.classes(self.estimator_, _safe_indexing(data.X, [0]))
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
            elif hasattr(self, name):  # from an earlier fit
                delattr(self, name)
        return folds

    def _routed(self, params: Mapping[str, Any], groups: Any) -> Mapping[str, Any]:
        """The keywords for the estimator's `fit`: all, or with routing those that it asks for."""
        if not get_config()["enable_metadata_routing"]:
            return params
        if groups is not None and self._estimator_asks_for("groups"):
            params = {**params, "groups": groups}
        return process_routing(self, "fit", **params).estimator.fit if params else {}

    def _estimator_asks_for(self, name: str) -> bool:
        if not supports_routing(self.estimator):
            return False
        return bool(get_routing_for_object(self.estimator).consumes("fit", [name]))

    def _as_trained(self, X: Any, y: Any) -> tuple[Any, np.ndarray]:
        """Further samples, with their target in the form that the estimator learns from."""
        reader = Reader(self._adapter.hierarchy, self.classes, self.id2label)
        policy = "error" if self.handle_unknown == "error" else "ignore"
        return X, self._adapter.training_target(encode_target(y, reader, policy)[1])

    def get_metadata_routing(self) -> MetadataRouter:
        """Say where the keywords of `fit` go.

        Returns
        -------
        MetadataRouter
            The estimator gets what it asks for. Folds always take ``groups``, and
            ``sample_weight`` is taken if the estimator asks for it.
        """
        own: Any = copy.deepcopy(super().get_metadata_routing())
        undecided = [name for name, wish in own.fit.requests.items() if wish is None]
        for name in undecided:
            if name == "groups" or self._estimator_asks_for(name):
                own.fit.add_request(param=name, alias=True)
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        fit_to_fit = MethodMapping().add(caller="fit", callee="fit")
        if supports_routing(self.estimator):
            router.add(estimator=self.estimator, method_mapping=fit_to_fit)
        return router

    def _splitter(self) -> Any:
        if self.cv is not None and not isinstance(self.cv, numbers.Integral):
            return check_cv(self.cv)
        return HierarchicalStratifiedKFold(
            self.hierarchy,
            5 if self.cv is None else int(self.cv),
            classes=self.classes,
            id2label=self.id2label,
            shuffle=self.random_state is not None,
            random_state=self.random_state,
            handle_unknown=self.handle_unknown,
        )

    @documented
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probabilities that the predictions are made from.

        Returns
        -------
        ndarray
            A column for each of `classes_`.
        """
        check_is_fitted(self, "classes_")
        return self._adapter.predict_proba(self.estimator_, X)

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator).input_tags
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        # The columns of a fitted estimator are the samples of its own training, and must all stay.
        tags.input_tags.pairwise = inner.pairwise and self._fits_estimator
        tags.classifier_tags.multi_label = not self._needs_distribution
        return tags


def _fit_fold(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    weights: np.ndarray | None,
    params: Mapping[str, Any],
    split: tuple[Any, Any],
    held_out: Callable[[Any, Any], Any],
    is_pairwise: bool,
) -> tuple[np.ndarray, Any]:
    """A fold's test rows, and what `held_out` makes of them with a model of the other rows."""
    train, test = split
    train_weights = None if weights is None else weights[train]
    train_params = of_rows(params, train, len(y))
    if is_pairwise:  # Each column is a sample too, and a model knows only those of its training.
        X = _safe_indexing(np.asarray(X) if isinstance(X, list) else X, train, axis=1)
    model = fit_copy(estimator, _safe_indexing(X, train), y[train], train_weights, train_params)
    return np.arange(len(y))[test], held_out(model, _safe_indexing(X, test))


# --------------------------------------------------------------------------------------------------
# Scores predictions that are already made, by a measure's name or by any scorer.
# --------------------------------------------------------------------------------------------------


class _Answer(BaseEstimator):
    """Shows a scorer predictions that are already made."""

    def __init__(self, y_pred: Any) -> None:
        self.y_pred = y_pred

    def predict(self, X: Any) -> Any:
        return self.y_pred


class Rater:
    """A classifier's `scoring`: a `Goal`, or else a foreign scorer, which can only be called.

    A name gets those of the `offered` parameters that its measure takes. A scorer stays as it is.
    """

    def __init__(self, scoring: Any, offered: Mapping[str, Any]) -> None:
        self.scoring, self.goal = scoring, None
        is_ours = isinstance(scoring, LabelScorer | ScoreScorer | MultimetricScorer)
        if is_ours or not callable(scoring):
            self.goal = goal_of(scoring, offered if isinstance(scoring, str | Measure) else {})

    @property
    def credits_ancestors(self) -> bool:
        requests = self.goal.evaluator.requests.values() if self.goal else ()
        return any(request.uses_ancestors for request in requests)

    def score(self, y_true: Any, y_pred: Any, weights: Any) -> float:
        if self.goal is None:
            options = {} if weights is None else {"sample_weight": weights}
            return self.scoring(_Answer(y_pred), None, y_true, **options)
        return self.goal.score(self.goal.evaluator.prepare(y_true, {"y_pred": [y_pred]}, weights))

    def rate(
        self,
        y_true: Any,
        rule: SetRule,
        thresholds: np.ndarray,
        others: Sequence[sparse.csr_array],
        answers: AnswerForm,
        weights: np.ndarray | None,
    ) -> np.ndarray:
        """The score of a rule at rising thresholds, and then of some other predicted nodes."""
        goal = self.goal
        if goal is None or goal.evaluator.reader.hierarchy is None:
            predictions = itertools.chain(map(rule.at, thresholds), others)
            return np.array([self.score(y_true, answers.write(x), weights) for x in predictions])
        truth = _read_once(goal, y_true, [rule.scores, *others], answers, weights)

        def of_counted_samples(nodes: sparse.csr_array) -> sparse.csr_array:
            return nodes[truth.positions] if len(truth.positions) < nodes.shape[0] else nodes

        def rated(predictions: Iterable[sparse.csr_array]) -> list[float]:
            labels = (answers.rows(of_counted_samples(nodes)) for nodes in predictions)
            return score_candidates(goal, truth, labels)

        scores = np.full(len(thresholds), np.nan)
        if type(rule) is SetRule and _only_gains_labels(goal, truth, answers):
            system = _as_system(truth, of_counted_samples(rule.scores))
            if can_sweep(goal, system):
                scores = Sweep(goal, system).at(np.array(list(map(rule.met, thresholds))))
        # What the sweep could not score, or left undefined, goes to the measure itself.
        unsettled = np.isnan(scores)
        scores[unsettled] = rated(map(rule.at, thresholds[unsettled]))
        return np.append(scores, rated(others))


def _read_once(
    goal: Goal,
    y_true: Any,
    matrices: Sequence[sparse.csr_array],
    answers: AnswerForm,
    weights: np.ndarray | None,
) -> Truth:
    """The truth, beside the labels of only those nodes that some matrices hold."""
    count, width = matrices[0].shape
    occurs = np.zeros(width, dtype=bool)
    for matrix in matrices:
        occurs[matrix.indices] = True
    names = [label if is_used else None for label, is_used in zip(answers.labels, occurs.tolist())]
    no_answers = LabelRows(names, np.zeros(count + 1, dtype=int), np.zeros(0, dtype=int))
    prepared = goal.evaluator.prepare(y_true, {"y_pred": [no_answers]}, weights)
    return prepared.systems[0]["y_pred"].truth


def _only_gains_labels(goal: Goal, truth: Truth, answers: AnswerForm) -> bool:
    """Whether a lower threshold only adds to what the measure counts.

    If answers leave out their ancestors, that takes a measure that puts the same ones back.
    """
    if not answers.leave_out_ancestors:
        return True
    if goal.family != "hierarchical":
        return False
    hierarchy, _ = truth.placed(goal.params["handle_unknown"])
    return goal.evaluator.reader.hierarchy == "paths" or hierarchy == answers.hierarchy


def _as_system(truth: Truth, node_scores: sparse.csr_array) -> Paired:
    """Scores beside the truth of `_read_once`, with a column for each node that it names."""
    names = truth.systems[0].names
    is_named = np.array([name is not None for name in names])
    columns = (np.cumsum(is_named, dtype=np.int32) - 1).take(node_scores.indices)
    shape = node_scores.shape[0], is_named.sum()
    matrix = sparse.csr_array((node_scores.data, columns, node_scores.indptr), shape)
    table = ScoreTable(read_matrix(matrix), list(itertools.compress(names, is_named)))
    batch = truth.batch._replace(outputs={"y_score": [table]})
    return Paired(Truth(truth.vocabulary.hierarchy, batch, "y_score"), 0)
