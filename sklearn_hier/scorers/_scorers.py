"""Scorers for scikit-learn's searches and cross-validation.

Conventions:

- A scorer that raises inside GridSearchCV only yields NaN, and the search then takes its first
  candidate. So all that can be checked is checked when the scorer is built, and a fault that every
  candidate would share is raised under `stopping_searches`.
- Greater is always better. A loss goes by a name with ``neg_``, and is negated.
- Scorers pickle, since parallel searches send them to workers and fitted searches hold them.

The public functions come first, then the scorer of labels, and then those that need scores.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRequest

from sklearn_hier._parameters import checked
from sklearn_hier._targets import Reader, ScoreTable
from sklearn_hier._targets._scores import read_matrix
from sklearn_hier.evaluation import (
    Evaluator,
    Measure,
    Prepared,
    as_measures,
    declared,
    has_label_sets,
    measures_or_metrics,
    name_of,
    parse_name,
)
from sklearn_hier.evaluation._evaluator import with_built_hierarchy
from sklearn_hier.evaluation._sklearn_workarounds import (
    PrivateScorerInterface,
    new_scorer,
    scorer_base,
    stopping_searches,
    with_own_labels,
)
from sklearn_hier.scorers._responses import get_response, response_method


def get_scorer_names() -> list[str]:
    """The names of the measures.

    Returns
    -------
    list of str
        Sorted. Wherever one is taken, it may carry an average or parameters, as in
        ``"flat_f1_macro"`` and ``"hierarchical_fbeta(beta=2)"``.

    See Also
    --------
    get_scorer : The scorer of a name.

    Examples
    --------
    >>> from sklearn_hier import get_scorer_names
    >>> get_scorer_names()
    ['any_correct', ..., 'lca_f1', ...]
    """
    return sorted(declared())


def get_scorer(name: str | Measure, **params: Any) -> Any:
    """A scorer for ``GridSearchCV``, ``cross_validate`` and the like.

    Parameters
    ----------
    name : str or measure
        One of `get_scorer_names`, perhaps with an average or parameters; or a measure from
        `make_measure`.
    **params
        Keywords of the measure's function, such as ``hierarchy`` and ``id2label``. Measures of
        scores also take ``response_method``; by default ``predict_proba`` is preferred to
        ``decision_function``.

    Returns
    -------
    callable
        ``scorer(estimator, X, y)``. Greater is always better; ``neg_*`` are negated losses.

    See Also
    --------
    get_multimetric_scorer : Several measures for about the cost of one.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import Hierarchy, get_scorer
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> always_cat = DummyClassifier().fit([[0]], ["cat"])
    >>> get_scorer("hierarchical_f1", hierarchy=taxa)(always_cat, [[0]], ["dog"])
    0.5
    """
    of_scores = parse_name(name)[0].takes.output == "y_score"
    return ScoreScorer(name, params) if of_scores else LabelScorer.of(name, params)


@measures_or_metrics("names")
def get_scorers(names: Iterable[str | Measure], **params: Any) -> dict[str, Any]:
    """A dict of scorers, for ``scoring=``.

    Parameters
    ----------
    names : list of str
        Names as `get_scorer` takes them.
    **params
        Each goes to the measures that take it.

    Returns
    -------
    dict
        From each name to its scorer.

    See Also
    --------
    get_multimetric_scorer : The same scores, without repeated work.

    Examples
    --------
    >>> from sklearn_hier import get_scorers
    >>> list(get_scorers(["flat_f1", "lca_f1"], hierarchy="paths", n_jobs=2))
    ['flat_f1', 'lca_f1']
    """
    scorers, measures = {}, as_measures(names)
    requests = get_multimetric_scorer(measures, **params).evaluator().requests
    for measure in measures:
        name = name_of(measure)
        request = requests[name]
        taken = request.params.keys() - parse_name(measure)[1].keys()
        if not request.needs_hierarchy:
            taken.discard("handle_unknown")
        if request.output == "y_score":
            taken.add("response_method")
        scorers[name] = get_scorer(measure, **{key: params[key] for key in params if key in taken})
    return scorers


@measures_or_metrics("names")
def get_multimetric_scorer(names: Iterable[str | Measure], **params: Any) -> MultimetricScorer:
    """One scorer for several measures, which predicts once and reads the predictions once.

    Parameters
    ----------
    names : list of str
        Names as `get_scorer` takes them, of labels, of scores or of both.
    **params
        Each goes to the measures that take it.

    Returns
    -------
    callable
        For ``scoring=``. ``scorer(estimator, X, y)`` gives a dict from each name to its score.

    See Also
    --------
    evaluate : The same for predictions that are already made.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn_hier import Hierarchy, get_multimetric_scorer
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> scorer = get_multimetric_scorer(["flat_f1", "hierarchical_f1", "fmax"], hierarchy=taxa)
    >>> scorer(DummyClassifier().fit([[0]], ["cat"]), [[0]], ["dog"])
    {'flat_f1': 0.0, 'hierarchical_f1': 0.5, 'fmax': 0.5}
    """
    return MultimetricScorer(as_measures(names), params)


# --------------------------------------------------------------------------------------------------
# The scorer of a measure of labels.
#
# It is what ``make_scorer`` makes, since TunedThresholdClassifierCV and LogisticRegressionCV look
# inside. Its function holds the parameters, so that they are checked once and nothing adds to them.
# --------------------------------------------------------------------------------------------------


def described(function: str, names: Any, params: Mapping[str, Any]) -> str:
    """The call that makes a scorer."""
    arguments = [repr(names), *(f"{key}={value!r:.60}" for key, value in params.items())]
    return f"{function}({', '.join(arguments)})"


class _Metric:
    def __init__(self, name: str | Measure, params: dict[str, Any]) -> None:
        self.__name__, self.evaluator = name_of(name), Evaluator([name], params)
        self.evaluator.check_known()

    @cached_property
    def description(self) -> str:
        """scikit-learn asks for it in every call, and a long list of classes is slow to write."""
        return described("get_scorer", self.__name__, self.evaluator.shared)

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
        with stopping_searches():
            prepared = self.evaluator.prepare(y_true, {"y_pred": [y_pred]}, sample_weight)
            return self.evaluator.scores(prepared)[self.__name__]


class LabelScorer(scorer_base()):  # type: ignore[misc]
    metric: _Metric

    @classmethod
    def of(cls, name: str | Measure, params: dict[str, Any]) -> LabelScorer:
        metric = _Metric(name, params)
        scorer = new_scorer(cls, metric)
        scorer.metric = metric
        return scorer

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None, **more: Any
    ) -> float:
        estimator, y_true = with_own_labels(estimator, y_true, self.metric.evaluator)
        if sample_weight is not None:
            more["sample_weight"] = sample_weight
        return super().__call__(estimator, X, y_true, **more)

    def __repr__(self) -> str:
        return self.metric.description


# --------------------------------------------------------------------------------------------------
# The scorers that call the estimator themselves: those of scores, and of several measures.
#
# ``make_scorer`` cannot serve them: it never shows a measure the estimator's ``classes_``, so a
# fold that lacks a class would shift the columns.
# --------------------------------------------------------------------------------------------------


def _score_table(
    estimator: Any, X: Any, y_true: Any, reader: Reader, method: str | None, y_pred: Any = None
) -> tuple[ScoreTable, bool]:
    """The estimator's scores, and whether their classes exclude each other."""
    is_matrix = len(getattr(y_true, "shape", ())) == 2
    truth = reader.target(y_true, "y_true", need_names=False) if is_matrix else None
    columns = truth.names if truth and truth.form == "indicator" else reader.classes
    method = response_method(estimator, method)
    scores, names, exclusive = get_response(estimator, X, method, columns, y_pred)
    return ScoreTable(scores, names), exclusive


def _propagation(exclusive: bool, prepared: Prepared) -> str:
    # Probabilities of classes that exclude each other add up to their ancestor's. Any other scores
    # could add up to more than 1, so an ancestor takes the greatest.
    return "sum" if exclusive and not has_label_sets(prepared) else "max"


def scores_and_propagation(
    estimator: Any, X: Any, y_true: Any, **reading: Any
) -> tuple[ScoreTable, str]:
    """What a scorer would pass to a measure of scores."""
    evaluator = Evaluator(["map"], reading)
    table, exclusive = _score_table(estimator, X, y_true, evaluator.reader, None)
    return table, _propagation(exclusive, evaluator.prepare(y_true, {"y_score": [table]}))


class _EstimatorScorer(PrivateScorerInterface):
    def __init__(self, name: Any, params: dict[str, Any]) -> None:
        self.name, self.params = name, with_built_hierarchy(params)
        self._weight_request: bool | str | None = None
        self.evaluator().check_known()
        method = checked("response_method", params.get("response_method"))
        if method and "y_score" not in self.evaluator().outputs:
            raise ValueError("response_method only affects measures of scores.")

    @cached_property
    def _evaluators(self) -> dict[str, Evaluator]:
        return {}

    def evaluator(self, propagate: str = "max") -> Evaluator:
        """The measures, with this propagation wherever the user chose none."""
        if propagate not in self._evaluators:
            params = dict(self.params)
            params.pop("response_method", None)
            self._evaluators[propagate] = Evaluator(self.name, params, {"propagate": propagate})
        return self._evaluators[propagate]

    def _scores(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any) -> dict[str, float]:
        evaluator = self.evaluator()
        estimator, y_true = with_own_labels(estimator, y_true, evaluator)
        outputs, y_pred, exclusive = {}, None, False
        if "y_pred" in evaluator.outputs:
            y_pred = estimator.predict(X)
            outputs["y_pred"] = [y_pred]
        if "y_score" in evaluator.outputs:
            method = self.params.get("response_method")
            table, exclusive = _score_table(estimator, X, y_true, evaluator.reader, method, y_pred)
            # Scores that are NaN are one candidate's fault, and must not stop a search.
            outputs["y_score"] = [table._replace(matrix=read_matrix(table.matrix))]
        with stopping_searches():
            prepared = evaluator.prepare(y_true, outputs, sample_weight)
            return self.evaluator(_propagation(exclusive, prepared)).scores(prepared)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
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

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_evaluators"}


class ScoreScorer(_EstimatorScorer):
    """Calls the estimator, names its columns, and applies a measure of scores."""

    def __call__(self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None) -> float:
        return self._scores(estimator, X, y_true, sample_weight)[self.name]

    def __repr__(self) -> str:
        return described("get_scorer", self.name, self.params)


class MultimetricScorer(_EstimatorScorer):
    """Calls the estimator once for labels and once for scores, and applies several measures."""

    def __call__(
        self, estimator: Any, X: Any, y_true: Any, sample_weight: Any = None
    ) -> dict[str, float]:
        return self._scores(estimator, X, y_true, sample_weight)

    def __repr__(self) -> str:
        return described("get_multimetric_scorer", self.name, self.params)
