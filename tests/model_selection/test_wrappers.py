"""The three wrappers as meta-estimators: their spelling, their metadata and their thresholds."""

import numpy as np
import pytest
import sklearn
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import sklearn_hier as sh

Tuned = sh.HierarchicalThresholdClassifierCV
WRAPPERS = [sh.HierarchicalDecoder, Tuned, sh.HierarchicalConformalClassifier]
wrappers = pytest.mark.parametrize("wrapper", WRAPPERS)
IDS = np.arange(60) % 4
X, Y = np.eye(4)[IDS] * 10, np.array(["cat", "dog", "oak", "rose"])[IDS]


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


class Noting(LogisticRegression):
    """Needs the number of each sample, which is also its last feature."""

    def fit(self, X, y, numbers=None, sample_weight=None):
        np.testing.assert_array_equal(X[:, -1], numbers)
        self.weighted_ = sample_weight is not None
        return super().fit(X, y)


NUMBERS = np.arange(60) / 60
NUMBERED = np.c_[X, NUMBERS]


@wrappers
@pytest.mark.parametrize(
    "codes", [["E119", "E110", "J100", "C501"], ["e11.9", "E110", "J10.0", "C501"]]
)
def test_answers_are_spelt_as_the_target_was(wrapper, codes):
    y = np.array(codes)[IDS]
    inner = LogisticRegression(class_weight={codes[0]: 1.5})
    model = wrapper(inner, hierarchy=sh.Hierarchy.icd10()).fit(X, y)
    assert model.predict(X).tolist() == y.tolist()
    assert model.classes_.tolist() == sorted(codes)
    assert model.score(X, y) == 1


def test_ancestors_and_label_sets_follow_the_spelling():
    codes = ["25000", "25001", "25002", "4019"]
    icd9, y = sh.Hierarchy.icd9(codes), np.array(codes)[IDS]
    decoder = sh.HierarchicalDecoder(
        LogisticRegression(), hierarchy=icd9, scoring="neg_tree_distance"
    )
    assert decoder.fit(X, y).predict([[5, 5, 5, 0]]).tolist() == ["2500"]
    sets = [{code, "4019"} for code in y.tolist()]
    assert Tuned(LogisticRegression(), hierarchy=icd9, cv=2).fit(X, sets).predict(X) == sets


@wrappers
def test_keywords_reach_the_estimator_cut_to_each_fold(wrapper, taxa):
    model = wrapper(Noting(), hierarchy=taxa).fit(NUMBERED, Y, numbers=NUMBERS)
    assert model.predict(NUMBERED).tolist() == Y.tolist()


@wrappers
def test_routing_from_a_search(wrapper, taxa, routing):
    inner = Noting().set_fit_request(numbers="serial", sample_weight=True)
    model = wrapper(inner, hierarchy=taxa)
    if wrapper is not sh.HierarchicalDecoder:
        model.set_params(cv=GroupKFold(2))
    params = {"serial": NUMBERS, "groups": np.arange(60) // 4, "sample_weight": np.ones(60)}
    scorer = sh.get_scorer("hierarchical_f1", hierarchy=taxa).set_score_request(sample_weight=False)
    options = {"scoring": scorer, "cv": GroupKFold(2), "error_score": "raise"}
    result = cross_validate(model, NUMBERED, Y, params=params, return_estimator=True, **options)
    assert result["test_score"].min() > 0.6
    assert all(fitted.estimator_.weighted_ for fitted in result["estimator"])
    with pytest.raises(UnsetMetadataPassedError, match="numbers"):
        wrapper(Noting(), hierarchy=taxa).fit(NUMBERED, Y, numbers=NUMBERS)


@wrappers
def test_groups_reach_a_search_inside(wrapper, taxa, routing):
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    model = wrapper(search, hierarchy=taxa).fit(X, Y, groups=np.arange(60) // 4)
    assert model.estimator_.best_score_ == 1


@pytest.mark.filterwarnings("ignore:OneVsRestClassifier takes no sample_weight")
def test_routing_to_one_against_the_rest_and_away_from_weights(taxa, routing):
    inner = Noting().set_fit_request(numbers=True, sample_weight=False)
    for y in (Y, [{label} for label in Y]):
        model = Tuned(inner, hierarchy=taxa, cv=2)
        fitted = model.fit(NUMBERED, y, np.ones(60), numbers=NUMBERS).estimator_
        assert not any(part.weighted_ for part in getattr(fitted, "estimators_", [fitted]))


def test_an_eval_set_is_routed(taxa, routing):
    inner = XGBClassifier(n_estimators=2, n_jobs=1).set_fit_request(eval_set=True)
    model = Tuned(inner, hierarchy=taxa, cv=2).fit(X, [{x} for x in Y], eval_set=[(X, Y)])
    assert len(model.estimator_.evals_result()["validation_0"]["logloss"]) == 2


def test_an_estimator_that_cannot_be_routed_to(taxa, routing):
    model = Tuned(AdaBoostClassifier(n_estimators=5), hierarchy=taxa, cv=GroupKFold(2))
    result = cross_validate(model, X, Y, params={"groups": np.arange(60) // 4}, cv=2)
    assert result["test_score"].min() > 0.5


@wrappers
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_an_eval_set_is_written_like_the_target(wrapper, in_pipeline):
    paths = np.c_[np.array(["A", "A", "B", "B"])[IDS], Y]
    inner, key = XGBClassifier(n_estimators=5, early_stopping_rounds=2, n_jobs=1), "eval_set"
    if in_pipeline:
        inner = Pipeline(
            [("scale", StandardScaler(with_mean=False, with_std=False)), ("trees", inner)]
        )
        key = "trees__eval_set"
    model = wrapper(inner, hierarchy="paths").fit(X, paths, **{key: [(X[2:4], paths[2:4])]})
    trees = model.estimator_.estimator_[-1] if in_pipeline else model.estimator_.estimator_
    assert trees.best_iteration == 4  # with other numbers for the classes, the loss would rise


def test_a_fitted_estimator_takes_no_keywords(taxa):
    model = sh.HierarchicalDecoder(FrozenEstimator(LogisticRegression().fit(X, Y)), hierarchy=taxa)
    assert model.fit(X, Y).estimator_ is model.estimator
    with pytest.raises(ValueError, match="nothing takes 'eval_set'"):
        model.fit(X, Y, eval_set=[(X, Y)])


@pytest.mark.parametrize("as_sets", [False, True])
def test_no_candidate_threshold_equals_a_score(taxa, blobs, as_sets):
    features, y = blobs
    forest = RandomForestClassifier(4, random_state=0)  # whose scores are quarters
    target = [{label} for label in y] if as_sets else y
    thresholds = Tuned(forest, hierarchy=taxa, cv=2).fit(features, target).cv_results_["thresholds"]
    assert {0.375, 0.625, 0.875} <= set(thresholds) <= {0, 0.125, 0.375, 0.625, 0.875}
