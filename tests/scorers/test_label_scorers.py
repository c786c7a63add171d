"""Scorers inside scikit-learn's real machinery, against a plain loop over the folds."""

import pickle
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn
from hiclass import LocalClassifierPerParentNode
from sklearn.base import clone
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifierCV
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    HalvingGridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import sklearn_hier as sh

CV = KFold(3, shuffle=True, random_state=0)
FUNCTIONS = {
    "flat_f1": sh.flat_f1_score,
    "hierarchical_f1": sh.hierarchical_f1_score,
    "lca_f1": sh.lca_f1_score,
}


@pytest.fixture(params=["plain", "multilabel", "hiclass"])
def task(request, taxa, blobs):
    X, y = blobs
    model, key, params = LogisticRegression(), "C", {"hierarchy": taxa}
    if request.param == "multilabel":
        binarizer = sh.HierarchicalLabelBinarizer(taxa)
        y, model, key = binarizer.fit_transform(y), OneVsRestClassifier(model), "estimator__C"
        params["classes"] = binarizer.classes_
    elif request.param == "hiclass":
        y = np.array([[*taxa.parents(label), label] for label in y])
        model, key = LocalClassifierPerParentNode(model), "local_classifier__C"
        params["hierarchy"] = "paths"
    model = Pipeline([("scale", StandardScaler()), ("model", model)])
    return SimpleNamespace(X=X, y=y, model=model, grid={f"model__{key}": [1e-4, 1]}, params=params)


def by_hand(task, name, weights=None):
    scores = []
    for train, test in CV.split(task.X):
        pred = clone(task.model).fit(task.X[train], task.y[train]).predict(task.X[test])
        own = None if weights is None else weights[test]
        scores.append(FUNCTIONS[name](task.y[test], pred, sample_weight=own, **task.params))
    return pytest.approx(scores)


def test_grid_search_in_parallel(task):
    scoring = sh.get_scorers(FUNCTIONS, **task.params)
    search = GridSearchCV(
        task.model, task.grid, scoring=scoring, refit="lca_f1", cv=CV, n_jobs=2, error_score="raise"
    )
    search = pickle.loads(pickle.dumps(clone(search).fit(task.X, task.y)))
    assert search.best_index_ == 1
    for name in FUNCTIONS:
        assert [search.cv_results_[f"split{i}_test_{name}"][1] for i in range(3)] == by_hand(
            task, name
        )
    assert search.score(task.X, task.y) == sh.lca_f1_score(
        task.y, search.predict(task.X), **task.params
    )


def test_cross_validate_with_ones_own_make_scorer(task):
    scoring = make_scorer(sh.lca_f1_score, **task.params)
    result = cross_validate(task.model, task.X, task.y, scoring=scoring, cv=CV, error_score="raise")
    assert list(result["test_score"]) == by_hand(task, "lca_f1")


def test_halving(task):
    scoring = sh.get_scorer("hierarchical_f1", **task.params)
    search = HalvingGridSearchCV(
        task.model,
        task.grid,
        scoring=scoring,
        cv=CV,
        factor=2,
        min_resources=80,
        random_state=0,
        error_score="raise",
    )
    assert list(search.fit(task.X, task.y).best_params_.values()) == [1]


def test_permutation_importance(task):
    X = np.column_stack([task.X, np.zeros(len(task.X))])
    scoring = sh.get_scorer("lca_f1", **task.params)
    result = permutation_importance(
        task.model.fit(X, task.y), X, task.y, scoring=scoring, random_state=0
    )
    assert result.importances_mean[0] > result.importances_mean[1] > result.importances_mean[2] == 0


def test_routed_sample_weight(task):
    weights = np.arange(len(task.X)) % 5 + 0.5
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            name: scorer.set_score_request(sample_weight="for_scoring")
            for name, scorer in sh.get_scorers(FUNCTIONS, **task.params).items()
        }
        result = cross_validate(
            task.model, task.X, task.y, scoring=scoring, cv=CV, params={"for_scoring": weights}
        )
    for name in FUNCTIONS:
        assert list(result[f"test_{name}"]) == by_hand(task, name, weights)


def test_losses_are_negated(taxa, blobs):
    model = LogisticRegression().fit(*blobs)
    distance = sh.tree_distance(blobs[1], model.predict(blobs[0]), hierarchy=taxa)
    assert sh.get_scorer("neg_tree_distance", hierarchy=taxa)(model, *blobs) == -distance < 0


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("lca_f", {}, "did you mean 'lca_f1'"),
        ("lca_f1", {"hierarchy": None}, "needs hierarchy"),
        ("lca_f1", {"hierarchy": "path"}, "must be a Hierarchy"),
        ("lca_f1", {"avarage": "micro"}, "did you mean 'average'"),
        ("lca_f1", {"average": "macro"}, "choose from 'samples', 'micro'"),
        ("lca_f1", {"include_root": True}, "not a parameter of lca_f1"),
        ("lca_f1", {"n_jobs": 0}, "n_jobs"),
        ("lca_fbeta", {}, "needs beta"),
        ("hierarchical_f1", {"average": None}, "not valid"),
        ("hierarchical_f1", {"classes": ["cat", "dgo"]}, "classes has labels"),
        ("hierarchical_f1", {"zero_division": "0"}, "zero_division"),
        ("hierarchical_f1", {"sample_weight": [1]}, "fold to fold"),
    ],
)
def test_mistakes_surface_when_the_scorer_is_built(taxa, name, params, message):
    assert callable(sh.get_scorer("lca_f1", hierarchy=taxa))
    params = {"hierarchy": taxa, **params}
    with pytest.raises(ValueError, match=message):
        sh.get_scorer(name, **params)
    with pytest.raises(ValueError, match=message):
        sh.get_scorers([name], **params)


def fold_scores(model):
    scores = model.scores_
    return np.ravel(next(iter(scores.values())) if isinstance(scores, dict) else scores)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["hierarchical_f1", "hierarchical_f1_macro", "lca_f1", "fmax"])
@pytest.mark.parametrize("integers", [False, True])
def test_logistic_regression_cv(taxa, blobs, name, integers):
    (X, y), hierarchy = blobs, taxa
    if integers:  # the positions 0 to 3 are classes too, so they would pass for labels
        y = np.unique(y, return_inverse=True)[1] + 3
        hierarchy = sh.Hierarchy([(0, 1), (0, 2), (1, 3), (1, 4), (2, 5), (2, 6)])
    makers = [partial(sh.get_scorer, name, hierarchy=hierarchy)]
    if name in FUNCTIONS:
        makers.append(partial(make_scorer, FUNCTIONS[name], hierarchy=hierarchy))
    expected = cross_val_score(LogisticRegression(tol=1e-8), X, y, scoring=makers[0](), cv=CV)
    search = partial(LogisticRegressionCV, Cs=[1], tol=1e-8, cv=CV)
    for make in makers:
        named = search(scoring=make(id2label=np.unique(y))).fit(X, y)
        assert fold_scores(named) == pytest.approx(expected, abs=1e-5)
        if tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8):
            with pytest.raises(ValueError, match="id2label=np.unique"):
                search(scoring=make()).fit(X, y)
        else:
            unnamed = search(scoring=make()).fit(X, y)
            assert fold_scores(unnamed) == pytest.approx(expected, abs=1e-5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_logistic_regression_cv_of_two_classes(taxa, blobs):
    X, y = blobs[0], np.where(blobs[1] == "cat", "cat", "dog")
    scorer = partial(sh.get_scorer, "lca_f1", hierarchy=taxa)
    expected = cross_val_score(LogisticRegression(tol=1e-8), X, y, scoring=scorer(), cv=CV)
    inner = LogisticRegressionCV(Cs=[1], scoring=scorer(id2label=np.unique(y)), tol=1e-8, cv=CV)
    assert fold_scores(inner.fit(X, y)) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_logistic_regression_cv_adds_no_labels_to_a_function(taxa, blobs):
    options = {"hierarchy": taxa, "depth": 1, "id2label": np.unique(blobs[1])}
    scorer = make_scorer(sh.flat_f1_score, **options)
    inner = LogisticRegressionCV(Cs=[1], scoring=scorer, cv=CV).fit(*blobs)
    assert fold_scores(inner).min() > 0.8


@pytest.mark.parametrize("name", ["hierarchical_f1", "fmax"])
def test_ridge_cv_needs_to_be_told_what_its_ids_are(taxa, blobs, name):
    X, y = blobs
    numbers = np.unique(y, return_inverse=True)[1] + 3
    tree = sh.Hierarchy([(0, 1), (0, 2), (1, 3), (1, 4), (2, 5), (2, 6)])
    scores = []
    for target, hierarchy in ((y, taxa), (numbers, tree)):
        with pytest.raises(ValueError, match="id2label"):
            RidgeClassifierCV(scoring=sh.get_scorer(name, hierarchy=hierarchy)).fit(X, target)
        scorer = sh.get_scorer(name, hierarchy=hierarchy, id2label=np.unique(target))
        scores.append(RidgeClassifierCV(scoring=scorer).fit(X, target).best_score_)
    assert scores[0] == pytest.approx(scores[1])


def test_scikit_learns_threshold_tuner(taxa, blobs):
    X, y = blobs[0], np.where(blobs[1] == "cat", "cat", "dog")
    model = LogisticRegression().fit(X, y)
    options = {"cv": "prefit", "refit": False}
    scorer = sh.get_scorer("hierarchical_f1_macro", hierarchy=taxa)
    tuned = TunedThresholdClassifierCV(model, scoring=scorer, **options).fit(X, y)
    assert tuned.best_score_ == scorer(tuned, X, y) >= scorer(model, X, y)
    with pytest.raises(ValueError, match="cannot choose a threshold"):
        TunedThresholdClassifierCV(model, scoring=sh.get_scorer("map"), **options).fit(X, y)


def test_xgboost(taxa, blobs):
    X, y = blobs
    names, ids = np.unique(y, return_inverse=True)
    model = XGBClassifier(n_estimators=3, n_jobs=1).fit(X, ids)
    measures, options = ["lca_f1", "fmax", "map"], {"hierarchy": taxa}
    expected = sh.evaluate(
        y,
        names[model.predict(X)],
        y_score=model.predict_proba(X),
        measures=measures,
        classes=names,
        propagate="sum",
        **options,
    )
    assert sh.get_multimetric_scorer(measures, id2label=names, **options)(model, X, ids) == expected
    for name in measures[:2]:
        with pytest.raises(ValueError, match="id2label"):
            sh.get_scorer(name, **options)(model, X, ids)
    Y = np.eye(4, dtype=int)[ids]
    model = XGBClassifier(n_estimators=3, n_jobs=1).fit(X, Y)
    expected = sh.fmax_score(y, model.predict_proba(X), classes=names, **options)
    for truth in (Y, ids, y):
        assert sh.get_scorer("fmax", id2label=names, **options)(model, X, truth) == expected
    tuner = sh.HierarchicalThresholdClassifierCV(model, id2label=names, thresholds=3, **options)
    assert tuner.fit(X, ids).score(X, ids) > 0.7


def test_a_multimetric_search_predicts_once(taxa, blobs, monkeypatch):
    names, weights = ["flat_f1_macro", "lca_f1", "fmax", "map"], np.arange(160) % 3 + 1.0
    results = []
    with sklearn.config_context(enable_metadata_routing=True):
        several = sh.get_multimetric_scorer(names, hierarchy=taxa)
        each = sh.get_scorers(names, hierarchy=taxa)
        for scorer in (several, *each.values()):
            scorer.set_score_request(sample_weight="w")
        for scoring in (each, several):
            search = GridSearchCV(LogisticRegression(), {}, scoring=scoring, refit="lca_f1", cv=CV)
            results.append(search.fit(*blobs, w=weights).cv_results_)
    for name in names:
        assert results[0][f"mean_test_{name}"] == results[1][f"mean_test_{name}"]
    model, calls = search.best_estimator_, []
    for method in ("predict", "predict_proba"):
        answer = getattr(model, method)(blobs[0])
        monkeypatch.setattr(model, method, lambda X, x=answer: calls.append(x.ndim) or x)
    several(model, *blobs)
    assert calls == [1, 2]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("build", "name", "n_jobs"),
    [
        (sh.get_scorer, "hierarchical_f1", 1),
        (sh.get_scorer, "fmax", 1),
        (sh.get_scorers, "hierarchical_f1", 1),
        (sh.get_scorers, "fmax", 1),
        (sh.get_multimetric_scorer, "hierarchical_f1", 1),
        (sh.get_multimetric_scorer, "fmax", 1),
        (sh.get_scorers, "fmax", 2),  # once, as the error ends the workers, which are slow to start
    ],
)
def test_an_unknown_label_stops_a_search(taxa, blobs, build, name, n_jobs):
    X, y = blobs
    scoring = build(name, hierarchy=taxa)
    search = GridSearchCV(GaussianNB(), {}, scoring=scoring, refit=False, n_jobs=n_jobs, cv=CV)
    results = search.fit(X, y).cv_results_
    assert results.get("mean_test_score", results.get(f"mean_test_{name}")) > 0.5
    with pytest.raises(UserWarning, match="not in the hierarchy: 'fox'"):
        search.fit(X, np.append(y[1:], "fox"))
