import pickle
import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from dask.distributed import Client, LocalCluster
from hiclass import LocalClassifierPerParentNode
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

import sklearn_hier as sh
from examples import dask_search
from sklearn_hier import HierarchicalThresholdClassifierCV as Tuned
from sklearn_hier.io import load_arff

CV = KFold(3, shuffle=True, random_state=0)
LEAVES = ["cat", "dog", "oak", "rose"]
PATHS = {
    "cat": ["animal", "cat"],
    "dog": ["animal", "dog"],
    "oak": ["plant", "oak"],
    "rose": ["plant", "rose"],
}


@pytest.fixture(scope="module")
def sets(blobs):
    return [{label, "rose"} if i % 3 == 0 else {label} for i, label in enumerate(blobs[1])]


def indicator(sets):
    return np.array([[leaf in own for leaf in LEAVES] for own in sets], dtype=int)


@pytest.mark.parametrize("scoring", ["hierarchical_f1", "lca_f1", "flat_f1"])
def test_curve_against_a_plain_loop(taxa, blobs, sets, scoring):
    X, Y, weights = blobs[0], indicator(sets), np.arange(160) % 3 + 1
    options = {"hierarchy": taxa, "classes": LEAVES}
    forest = RandomForestClassifier(9, max_depth=3, random_state=0)
    model = Tuned(forest, scoring=scoring, thresholds=np.arange(1, 10) / 10, cv=CV, **options).fit(
        X, Y, sample_weight=weights
    )
    expected = np.zeros(9)
    for train, test in CV.split(X):
        blocks = clone(forest).fit(X[train], Y[train], weights[train]).predict_proba(X[test])
        scores = np.column_stack([block[:, 1] for block in blocks])
        measure = getattr(sh, f"{scoring}_score")
        expected += [
            measure(Y[test], scores >= t / 10, sample_weight=weights[test], **options) / 3
            for t in range(1, 10)
        ]
    np.testing.assert_allclose(model.cv_results_["scores"], expected)
    assert model.best_threshold_ == (expected.argmax() + 1) / 10
    by_scorer = clone(model).set_params(scoring=sh.get_scorer(scoring, **options))
    np.testing.assert_allclose(
        by_scorer.fit(X, Y, sample_weight=weights).cv_results_["scores"], expected
    )


class Given(ClassifierMixin, BaseEstimator):
    """Its input is its probabilities."""

    classes_ = np.arange(4)

    def predict_proba(self, X):
        return X


@pytest.mark.parametrize("other_tree", [False, True])
@pytest.mark.parametrize("average", ["micro", "samples", "macro", "weighted"])
@pytest.mark.parametrize(
    "name",
    ["flat_f1", "hierarchical_f1", "hierarchical_precision(zero_division=1)"],
)
def test_the_sweep_equals_a_scoring_at_each_threshold(taxa, name, average, other_tree):
    rng, classes = np.random.default_rng(0), ["animal", "cat", "oak", "rose"]
    X = (rng.integers(10, size=(30, 4)) / 10).astype(np.float32)
    y = [set(rng.choice(classes[1:], rng.integers(3)).tolist()) for _ in X]
    hierarchy = sh.Hierarchy([("oak", "cat"), ("cat", "animal"), ("oak", "plant")], nodes=["rose"])
    scorer = sh.get_scorer(name, hierarchy=hierarchy if other_tree else taxa, average=average)
    model = Tuned(Given(), hierarchy=taxa, classes=classes, scoring=scorer, cv="prefit")
    weights, thresholds = rng.integers(3, size=30), [0, 0.3, 0.35, 0.7, 1]

    def scores(thresholds):
        return model.set_params(thresholds=thresholds).fit(X, y, weights).cv_results_["scores"]

    with warnings.catch_warnings(action="ignore"):
        for threshold, swept in zip(thresholds, scores(thresholds)):
            scores([threshold])
            assert swept == pytest.approx(model.score(X, y, weights), abs=1e-12)


def test_each_fold_is_fitted_once(taxa, blobs, monkeypatch):
    sizes, fit = [], GaussianNB.fit
    monkeypatch.setattr(
        GaussianNB, "fit", lambda self, X, y: sizes.append(len(X)) or fit(self, X, y)
    )
    Tuned(GaussianNB(), hierarchy=taxa, cv=GroupKFold(4)).fit(*blobs, groups=np.arange(160) % 4)
    assert sizes == [120, 120, 120, 120, 160]


@pytest.mark.parametrize(
    ("threshold", "expected"), [(0.2, "cat"), (0.4, "cat"), (0.6, "animal"), (0.9, "animal")]
)
def test_single_label_backs_off(taxa, threshold, expected):
    X, y = [[0]] * 10, ["cat"] * 4 + ["dog"] * 3 + ["oak"] * 3
    prior = DummyClassifier().fit(X, y)
    model = Tuned(prior, hierarchy=taxa, cv="prefit", thresholds=[threshold]).fit(X, y)
    assert model.estimator_ is prior
    assert model.predict(X[:1]).tolist() == [expected]
    named = sh.Hierarchy([*taxa.to_networkx().edges, ("life", "animal"), ("life", "plant")])
    assert model.set_params(hierarchy=named).fit(X, y).predict(X[:1])[0] == (
        "life" if threshold == 0.9 else expected
    )


def test_an_isolated_class_is_a_top_class(taxa):
    X, y = [[0]] * 4, ["cat", "cat", "cat", "other"]
    model = Tuned(
        DummyClassifier(), hierarchy=taxa, handle_unknown="isolate", cv=2, thresholds=[0.2]
    )
    assert model.fit(X, y).predict(X[:1]).tolist() == ["cat"]


def test_no_child_without_its_ancestors(taxa):
    class Inconsistent(ClassifierMixin, BaseEstimator):
        classes_ = np.arange(3)

        def predict_proba(self, X):
            return np.tile([0.1, 0.9, 0.2], (len(X), 1))

    model = Tuned(Inconsistent(), hierarchy=taxa, classes=["animal", "cat", "oak"], cv="prefit")
    assert model.fit([[0]], np.array([[1, 1, 0]])).predict([[0]]).tolist() == [[1, 1, 0]]
    assert model.predict_proba([[0]]).tolist() == [[0.9, 0.9, 0.2]]
    assert model.fit([[0]], [{"cat"}]).predict([[0]]) == [{"cat"}]
    assert model.fit([[0]], [{"animal", "cat"}]).predict([[0]]) == [{"animal", "cat"}]


def test_it_climbs_from_the_likeliest_class(taxa):
    X, y = [[0]] * 10, ["cat"] * 3 + ["dog"] * 3 + ["oak"] * 4
    model = Tuned(DummyClassifier().fit(X, y), hierarchy=taxa, cv="prefit", thresholds=[0.5])
    assert model.fit(X, y).predict([[0]]).tolist() == ["plant"]


@pytest.mark.parametrize("several", [False, True])
def test_the_estimators_own_prediction_competes(taxa, blobs, several):
    X, y = blobs[0], indicator([{x} for x in blobs[1]]) if several else blobs[1]
    options, plain = {"hierarchy": taxa, "classes": LEAVES}, OneVsRestClassifier(LinearSVC())
    model = Tuned(plain, thresholds=[0.98, 0.99], cv=CV, **options).fit(X, y)
    expected = cross_val_score(
        plain, X, y, cv=CV, scoring=sh.get_scorer("hierarchical_f1", **options)
    )
    assert model.best_score_ == model.estimator_score_ == pytest.approx(expected.mean())
    assert np.isnan(model.best_threshold_)
    np.testing.assert_array_equal(model.predict(X), plain.fit(X, y).predict(X))


@pytest.mark.parametrize("scoring", ["flat_f1", "hierarchical_f1"])
@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("closed", [False, True])
def test_label_sets_keep_their_convention(taxa, scoring, as_frame, closed):
    kinds = [{"cat"}, {"animal"}, {"dog", "oak"}, {"rose"}]
    y = [x.union(*map(taxa.ancestors, x)) if closed else x for x in kinds] * 9
    y = pd.DataFrame([{x: int(x in row) for x in taxa} for row in y]) if as_frame else y
    X = np.tile(np.eye(4), (9, 1))
    model = Tuned(LinearSVC(), hierarchy=taxa, scoring=scoring, cv=3).fit(X, y)
    assert (model.best_score_, sh.flat_f1_score(y, model.predict(X))) == (1, 1)


def test_a_class_never_seen_is_never_predicted(taxa, blobs):
    Y = indicator([{x} - {"rose"} for x in blobs[1]])
    model = Tuned(RidgeClassifier(), hierarchy=taxa, classes=LEAVES, thresholds=[0.01], cv=2)
    assert model.fit(blobs[0], Y).predict(blobs[0]).sum(axis=0).tolist() == [160, 160, 160, 0]


def test_margins_where_the_first_class_is_always_true(taxa):
    X, y = np.tile(np.eye(2), (6, 1)), [{"animal", "cat"}, {"animal", "dog"}] * 6
    model = Tuned(LinearSVC(), hierarchy=taxa, cv=2).fit(X, y)
    assert model.predict(X) == y
    assert (
        sh.get_scorer("fmax", hierarchy=taxa, classes=model.classes_)(model.estimator_, X, y) == 1
    )


def test_small_margins_over_many_classes():
    tree = sh.Hierarchy([(f"g{i % 5}", f"c{i}") for i in range(200)])
    y, X = [f"c{i}" for i in range(200)] * 3, np.tile(np.eye(200), (3, 1))
    assert Tuned(LinearSVC(C=0.03), hierarchy=tree, cv=3).fit(X, y).predict(X).tolist() == y


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=2),
        make_pipeline(StandardScaler(), AdaBoostClassifier(n_estimators=9, random_state=0)),
        XGBClassifier(n_estimators=3, n_jobs=1),
    ],
)
def test_weights_reach_awkward_estimators(taxa, blobs, estimator, several):
    X, y = blobs[0], [{x} for x in blobs[1]] if several else blobs[1]
    model = Tuned(estimator, hierarchy=taxa, thresholds=[0.5 * several], cv=2)
    weighted, plain = (
        sh.flat_recall_score(y, model.fit(X, y, sample_weight=weights).predict(X), labels=["cat"])
        for weights in (np.where(blobs[1] == "cat", 1e-9, 1), None)
    )
    assert weighted < plain / 5


def test_where_scikit_learn_numbers_the_classes(taxa, blobs):
    X, y = blobs[0], np.append(blobs[1][:-1], "animal")  # a class that one fold lacks
    model = Tuned(LogisticRegression(), hierarchy=taxa, id2label=np.unique(y), thresholds=5, cv=CV)
    for voting in ("hard", "soft"):
        assert VotingClassifier([("a", model)], voting=voting).fit(X, y).score(X, y) > 0.6
    found, expected = (
        cross_val_predict(each, X, y, cv=CV, method="predict_proba")
        for each in (model, model.estimator)
    )
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("several", [False, True])
def test_polars_is_answered_with_polars(taxa, blobs, sets, several):
    y = pl.Series(list(map(sorted, sets)) if several else blobs[1])
    pred = Tuned(GaussianNB(), hierarchy=taxa, thresholds=5).fit(blobs[0], y).predict(blobs[0])
    assert (type(pred), pred.dtype) == (pl.Series, y.dtype)
    assert sh.hierarchical_f1_score(y, pred, hierarchy=taxa) > 0.7


def test_hiclass_on_uneven_paths(blobs):
    X, y = blobs[0], [["plant"] if x in ("oak", "rose") else PATHS[x] for x in blobs[1]]
    model = Tuned(LocalClassifierPerParentNode(LogisticRegression()), hierarchy="paths", cv=2)
    assert model.fit(X, y).predict([[-1, -2], [4, 1]]).tolist() == [PATHS["cat"], ["plant", ""]]
    assert model.best_score_ >= model.estimator_score_ > 0.8


def multi_label_forms(sets):
    Y = indicator(sets)
    several = [[PATHS[label] for label in sorted(own)] for own in sets]
    return [
        (sets, {}),
        ([tuple(own) for own in sets], {}),
        (np.array([[*own, ""][:2] for own in sets]), {}),
        (Y.astype(bool), {"classes": LEAVES}),
        (sparse.csr_matrix(Y), {"classes": LEAVES}),
        (pd.DataFrame(Y, columns=LEAVES), {}),
        (several, {"hierarchy": "paths"}),
        (np.array([[*own, ["", ""]][:2] for own in several]), {"hierarchy": "paths"}),
    ]


@pytest.mark.parametrize("form", range(8))
def test_answers_in_the_form_of_the_target(taxa, blobs, sets, form):
    X, (y, options) = blobs[0], multi_label_forms(sets)[form]
    options = {"hierarchy": taxa, **options}
    model = pickle.loads(pickle.dumps(Tuned(GaussianNB(), thresholds=9, cv=2, **options).fit(X, y)))
    pred = model.predict(X)
    assert type(pred) is type(y)
    assert getattr(pred, "ndim", None) == getattr(y, "ndim", None)
    assert not isinstance(y, list) or type(pred[0]) is type(y[0])
    assert model.score(X, y) == sh.get_scorer("hierarchical_f1", **options)(model, X, y) > 0.7
    assert sh.get_scorer("fmax", **options)(model, X, y) > 0.7


@pytest.mark.parametrize(
    "estimator", [LogisticRegression(), LocalClassifierPerParentNode(LogisticRegression())]
)
def test_single_paths(blobs, estimator):
    X, y = blobs[0], np.array([PATHS[label] for label in blobs[1]])
    model = Tuned(estimator, hierarchy="paths", thresholds=[0.7], cv=2).fit(X, y)
    assert model.predict([[-1, -2], [-1, 0.7]]).tolist() == [["animal", "cat"], ["animal", ""]]
    assert model.classes_.tolist() == list(PATHS.values())
    assert sh.get_scorer("map", hierarchy="paths")(model, X, y) > 0.8


def test_many_columns_keep_their_order():
    y = [{label} for label in range(1, 141)] * 2
    model = Tuned(
        DummyClassifier(),
        hierarchy=sh.Hierarchy([(0, i) for i in range(1, 141)]),
        cv=2,
        thresholds=[0.6],
    )
    model.set_params(estimator=OneVsRestClassifier(GaussianNB()))
    assert model.fit(np.array([list(own) for own in y]), y).predict([[3], [139]]) == [{3}, {139}]


@pytest.mark.parametrize(
    "estimator",
    [
        GaussianNB(),
        OneVsRestClassifier(GaussianNB()),
        make_pipeline(StandardScaler(), GaussianNB()),
    ],
)
@pytest.mark.parametrize("several", [False, True])
def test_integer_weights_equal_repeated_rows(taxa, blobs, sets, estimator, several):
    X, y = blobs[0], np.array(sets) if several else blobs[1]
    weights = np.arange(160) % 4
    rows = np.repeat(np.arange(160), weights)

    def fit(rows, **params):
        split = [(np.flatnonzero(rows < 100), np.flatnonzero(rows >= 100))]
        return Tuned(estimator, hierarchy=taxa, thresholds=9, cv=split).fit(
            X[rows], y[rows], **params
        )

    weighted, repeated = fit(np.arange(160), sample_weight=weights), fit(rows)
    np.testing.assert_allclose(weighted.cv_results_["scores"], repeated.cv_results_["scores"])
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("routed", [False, True])
def test_nested_in_a_pipeline_and_a_search(taxa, blobs, sets, routed):
    def run():
        tuned = Tuned(LogisticRegression(), hierarchy=taxa, thresholds=9, cv=2, random_state=0)
        scaler, scoring, params = StandardScaler(), sh.get_scorer("lca_f1", hierarchy=taxa), {}
        if routed:
            tuned.set_fit_request(sample_weight=True)
            scaler.set_fit_request(sample_weight=False)
            scoring.set_score_request(sample_weight=True)
            params = {"sample_weight": np.arange(160) % 3 + 1}
        grid = {"hierarchicalthresholdclassifiercv__estimator__C": [1e-4, 1]}
        cv = sh.HierarchicalStratifiedKFold(taxa, 2, shuffle=True, random_state=0)
        search = GridSearchCV(
            make_pipeline(scaler, tuned),
            grid,
            scoring=scoring,
            cv=cv,
            error_score="raise",
        )
        search = pickle.loads(pickle.dumps(search))  # as it would reach a worker
        return search.fit(blobs[0], sets, **params).cv_results_["mean_test_score"].tolist()

    with sklearn.config_context(enable_metadata_routing=routed):
        weak, strong = scores = run()
        assert weak < strong
        assert run() == scores


def test_margins_and_frozen_estimators(taxa, blobs):
    frozen = FrozenEstimator(LinearSVC(random_state=0).fit(*blobs))
    model = Tuned(frozen, hierarchy=taxa, cv="prefit", thresholds=9)
    assert cross_val_score(model, *blobs, cv=2, error_score="raise").min() > 0.7


class Silent(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise AssertionError("the error should come before any fitting")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"estimator": Silent()}, ValueError, "Silent gives no scores"),
        ({"cv": "prefit"}, NotFittedError, "must be fitted already"),
        ({"scoring": "fmax"}, ValueError, "no measure of predicted labels"),
        ({"scoring": "lca_f"}, ValueError, "did you mean"),
        ({"thresholds": []}, ValueError, "thresholds"),
    ],
)
def test_clear_errors(taxa, blobs, options, error, message):
    sound = {"estimator": GaussianNB(), "hierarchy": taxa, "thresholds": 3, "cv": 2}
    assert Tuned(**sound).fit(*blobs).best_score_ > 0.7
    with pytest.raises(error, match=message):
        Tuned(**sound | options).fit(*blobs)


def exemptions(estimator):
    reason = "passes indicators without names, which no hierarchy can be matched to"
    names = [
        "representation_invariance",
        *(f"output_format_{x}" for x in ("predict", "predict_proba", "decision_function")),
    ]
    return {f"check_classifiers_multilabel_{name}": reason for name in names}


FLAT = sh.Hierarchy([], nodes=[*range(-1, 6), "one", "two", "three"])


@parametrize_with_checks(
    [
        Tuned(LogisticRegression(), hierarchy=FLAT, thresholds=3, cv=3),
        sh.HierarchicalDecoder(LogisticRegression(), hierarchy=FLAT),
        sh.HierarchicalConformalClassifier(
            LogisticRegression(), hierarchy=FLAT, accuracy=0.05, cv=2
        ),
    ],
    expected_failed_checks=exemptions,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.system
def test_dask_gives_the_local_scores():
    local = dask_search.search().cv_results_
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client, joblib.parallel_config("dask"):
        remote = dask_search.search().cv_results_
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    for name in ("mean_test_lca_f1", "mean_test_fmax"):
        np.testing.assert_array_equal(remote[name], local[name])


@pytest.mark.filterwarnings("ignore")
def test_tuning_lifts_pheno_fun(reference):
    train, test = (
        load_arff(reference / f"arff/clus_funcat/pheno_FUN.{x}.arff") for x in ("train", "test")
    )
    model = Tuned(LogisticRegression(solver="liblinear"), hierarchy=train.hierarchy, cv=3)
    tuned = model.fit(train.data, train.target).score(test.data, test.target)
    cut = model.estimator_.predict_proba(test.data) >= 0.5
    assert (
        tuned
        - sh.hierarchical_f1_score(
            test.target, cut, hierarchy=train.hierarchy, classes=model.classes_
        )
        >= 0.15
    )
