"""Scorers of predicted scores, where scikit-learn's own make_scorer misaligns the columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from hiclass import LocalClassifierPerLevel, LocalClassifierPerNode, LocalClassifierPerParentNode
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import sklearn_hier as sh
from tests.helpers.measures import OF_ANY_SCORES, signed_score

SEARCHES_WEIGH_SCORES = tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 7)


def test_class_that_the_estimator_never_saw():
    model = DummyClassifier().fit([[0]] * 10, ["dog"] * 5 + ["oak"] * 3 + ["rose"] * 2)
    score = sh.get_scorer("map")(model, [[0]] * 3, ["cat", "oak", "rose"])
    assert score == pytest.approx((0 + 1 / 2 + 1 / 3) / 3)


def labels_task(X, y):
    """Sorted, so that unshuffled folds lack classes."""
    order = np.argsort(y)

    def scores(model, X):
        return pd.DataFrame(model.predict_proba(X), columns=model.classes_)

    return X[order], y[order], LogisticRegression(), scores, {"propagate": "sum"}


def two_classes_task(X, y):
    def scores(model, X):
        margin = model.decision_function(X)
        return pd.DataFrame({"cat": -margin, "oak": margin})

    return (
        X,
        np.where(np.isin(y, ["cat", "dog"]), "cat", "oak"),
        LinearSVC(random_state=0),
        scores,
        {},
    )


def two_columns_task(X, y):
    Y = pd.DataFrame({"oak": y == "oak", "animal": np.isin(y, ["cat", "dog"])}).astype(int)
    return X, Y, OneVsRestClassifier(LogisticRegression()), OneVsRestClassifier.predict_proba, {}


def constant_columns_task(X, y):
    def scores(model, X):
        return np.column_stack([np.zeros(len(X)), model.predict_proba(X)[1][:, 1], np.ones(len(X))])

    Y = pd.DataFrame({"oak": 0, "cat": (y == "cat").astype(int), "plant": 1})
    return X, Y, RandomForestClassifier(5, max_depth=3, bootstrap=False, random_state=0), scores, {}


TASKS = [labels_task, two_classes_task, two_columns_task, constant_columns_task]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("weighting", ["none", "routed", "plain"])
def test_grid_search(taxa, blobs, task, weighting):
    X, y, model, scores, params = task(*blobs)
    weights, cv = np.arange(len(X)) % 3 + 1.0, KFold(3)
    if weighting == "plain" and (task is two_columns_task or not SEARCHES_WEIGH_SCORES):
        pytest.skip("scikit-learn does not pass these weights on")
    with sklearn.config_context(enable_metadata_routing=weighting == "routed"):
        scoring = sh.get_scorers([*OF_ANY_SCORES, "flat_f1"], hierarchy=taxa)
        extra = {"none": {}, "routed": {"w": weights}, "plain": {"sample_weight": weights}}[
            weighting
        ]
        if weighting == "routed":
            scoring = {name: s.set_score_request(sample_weight="w") for name, s in scoring.items()}
        search = GridSearchCV(model, {}, scoring=scoring, refit=False, cv=cv, error_score="raise")
        # A search reaches its workers as a pickle, which must keep the scorers' requests.
        results = pickle.loads(pickle.dumps(clone(search))).fit(X, y, **extra).cv_results_
    take = y.iloc if hasattr(y, "iloc") else y
    for i, (train, test) in enumerate(cv.split(X)):
        fit_params = {"sample_weight": weights[train]} if weighting == "plain" else {}
        matrix = scores(clone(model).fit(X[train], take[train], **fit_params), X[test])
        own = None if weighting == "none" else weights[test]
        for name in OF_ANY_SCORES:
            expected = signed_score(
                name, take[test], matrix, hierarchy=taxa, sample_weight=own, **params
            )
            assert results[f"split{i}_test_{name}"][0] == pytest.approx(expected)


@pytest.mark.parametrize("task", TASKS)
def test_halving(taxa, blobs, task):
    X, y, model, scores, params = task(*blobs)
    train, test = np.arange(100), np.arange(100, len(X))
    search = HalvingGridSearchCV(
        model,
        {},
        scoring=sh.get_scorer("fmax", hierarchy=taxa),
        cv=[(train, test)],
        min_resources=len(X),
        error_score="raise",
    )
    take = y.iloc if hasattr(y, "iloc") else y
    matrix = scores(clone(model).fit(X[train], take[train]), X[test])
    expected = signed_score("fmax", take[test], matrix, hierarchy=taxa, **params)
    assert search.fit(X, y).best_score_ == pytest.approx(expected, abs=1e-9)


def test_indicator_columns_are_named_by_classes_not_by_the_estimator(blobs):
    X, y = blobs
    Y = np.column_stack([y == "cat", y == "oak", y == "dog"]).astype(int)
    sets = [{label for label, on in zip([2, 0, 1], row) if on} for row in Y]
    for model in (
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(LogisticRegression()),
    ):
        by_position = sh.get_scorer("map")(model.fit(X, Y), X, Y)
        assert sh.get_scorer("map", classes=[2, 0, 1])(model, X, sets) == by_position > 0.8


def test_hiclass(blobs, taxa):
    X, y = blobs
    paths = np.array([[*taxa.parents(label), label] for label in y])
    model = LocalClassifierPerParentNode(LogisticRegression()).fit(X, paths)
    expected = sh.fmax_score(
        y, model.predict_proba(X), hierarchy=taxa, classes=model.classes_[-1], propagate="sum"
    )
    assert sh.get_scorer("fmax", hierarchy="paths")(model, X, paths) == pytest.approx(expected)


def test_unusable_estimators(blobs):
    X, y = blobs
    y = np.where(y == "rose", "oak", y)
    for model in (SVC(), LinearSVC()):
        assert sh.get_scorer("map")(model.fit(X, y), X, y) > 0.7
    with pytest.raises(ValueError, match="ovr"):
        sh.get_scorer("map")(SVC(decision_function_shape="ovo").fit(X, y), X, y)
    with pytest.raises(ValueError, match="no predict_proba"):
        sh.get_scorer("map", response_method="predict_proba")(LinearSVC().fit(X, y), X, y)


@pytest.mark.parametrize(
    "params", [{"propagate": "mean"}, {"thresholds": 0.5}, {"node_weights": [1]}]
)
def test_parameters_are_checked_early(taxa, params):
    sound = {"propagate": "max", "thresholds": [0.5], "node_weights": {"cat": 1}}
    assert callable(sh.get_scorer("fmax", hierarchy=taxa, **sound))
    with pytest.raises(ValueError, match=next(iter(params))):
        sh.get_scorer("fmax", hierarchy=taxa, **params)


@pytest.mark.parametrize(
    "kind", [LocalClassifierPerParentNode, LocalClassifierPerNode, LocalClassifierPerLevel]
)
def test_hiclass_with_uneven_depth(kind):
    paths = np.array([["a", "", ""], ["b", "b1", ""], ["b", "b2", "x"], ["b", "b2", "y"]] * 9)
    X = np.tile(np.eye(4), (9, 1)) * 9
    model = make_pipeline(StandardScaler(), kind(LogisticRegression())).fit(X, paths)
    scorer = sh.get_multimetric_scorer(["map", "fmax"], hierarchy="paths")
    if kind is LocalClassifierPerLevel:
        with pytest.raises(ValueError, match="uneven depth"):
            scorer(model, X, paths)
        return
    for rows in (slice(None), slice(2)):
        assert scorer(model, X[rows], paths[rows]) == pytest.approx({"map": 1, "fmax": 1})
    assert not model[-1].return_all_probabilities


def test_hiclass_with_repeated_names():
    paths = np.array([["A", "Other"], ["A", "a"], ["B", "Other"], ["B", "b"]] * 3)
    X = np.tile(np.eye(4), (3, 1))
    model = LocalClassifierPerParentNode(LogisticRegression()).fit(X, paths)
    assert sh.get_scorer("hierarchical_f1", hierarchy="paths")(model, X, paths) == 1
    with pytest.raises(ValueError, match="'Other' ends several of its paths"):
        sh.get_scorer("fmax", hierarchy="paths")(model, X, paths)


def test_the_form_of_the_truth_does_not_change_the_score(taxa, blobs):
    X, y = blobs
    model, scorer = LogisticRegression().fit(X, y), sh.get_scorer("fmax", hierarchy=taxa)
    assert (
        scorer(model, X, y) == scorer(model, X, list(zip(y))) == scorer(model, X, pd.get_dummies(y))
    )
