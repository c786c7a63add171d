"""The reason for each workaround in evaluation/_sklearn_workarounds.py, in the same order.

These tests use scikit-learn alone, so one fails when its reason is gone. That the workarounds work
is shown with the scorers and the classifiers.
"""

import sys
import warnings

import numpy as np
import pyarrow as pa
import pytest
import sklearn
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifierCV
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRouter

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
VERSION = tuple(map(int, sklearn.__version__.split(".")[:2]))
X, Y = np.arange(12.0)[:, None], np.array([5, 6, 7] * 4)


class Spy:
    """A scorer that keeps what it was last given, and the locals of the calls that led to it."""

    def __call__(self, estimator, X, y, sample_weight=None):
        self.estimator, self.y, self.sample_weight = estimator, y, sample_weight
        self.callers, frame = {}, sys._getframe(1)
        while frame is not None:
            self.callers[frame.f_code.co_name] = dict(frame.f_locals)
            frame = frame.f_back
        return 0.0


def test_ridge_cv_scores_a_stand_in_on_positions():
    spy = Spy()
    RidgeClassifierCV(scoring=spy).fit(X, Y)
    assert type(spy.estimator).__name__ == "_IdentityClassifier"
    assert set(spy.y) == {0, 1, 2}


def test_logistic_regression_cv_scores_a_stand_in():
    spy = Spy()
    LogisticRegressionCV(Cs=[1], cv=2, scoring=spy).fit(X, Y)
    assert type(spy.estimator) is LogisticRegression
    assert not hasattr(spy.estimator, "n_iter_")
    assert set(spy.y) == ({5, 6, 7} if (1, 8) <= VERSION < (1, 10) else {0, 1, 2})
    labels = spy.callers["_log_reg_scoring_path"].get("classes", [])
    assert list(labels) == ([5, 6, 7] if VERSION >= (1, 8) else [])


def test_a_forest_passes_positions_to_its_score_out_of_bag():
    spy = Spy()
    RandomForestClassifier(oob_score=lambda y, _: spy(None, None, y), random_state=0).fit(X, Y)
    assert set(spy.y.ravel()) == {0, 1, 2}
    assert spy.callers["_set_oob_score_and_attributes"]["y"] is spy.y


def test_a_function_can_only_find_the_estimator_in_its_caller():
    callers = []

    def metric(*arguments, **keywords):
        caller = sys._getframe(1)
        callers.append((caller.f_globals["__name__"], caller.f_locals["estimator"]))
        return len(arguments) + len(keywords)

    model = GaussianNB().fit(X, Y)
    assert make_scorer(metric)(model, X, Y) == 2
    assert callers == [("sklearn.metrics._scorer", model)]


def test_logistic_regression_cv_passes_labels_to_a_function_that_shows_them():
    were_given = set()

    def metric(y_true, y_pred, labels=None):
        were_given.add(labels is not None)
        return 0.0

    LogisticRegressionCV(Cs=[1], cv=2, scoring=make_scorer(metric)).fit(X, Y)
    assert were_given == {VERSION >= (1, 9)}


def test_a_search_turns_a_scorers_error_into_a_warning():
    def failing(estimator, X, y):
        raise ValueError("unknown label")

    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1, 2]}, scoring=failing, cv=2)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        search.fit(X, Y)
    assert search.best_index_ == 0
    quoting = [each for each in caught if "ValueError: unknown label" in str(each.message)]
    assert {each.category for each in quoting} == {UserWarning}


def test_the_threshold_tuner_looks_inside_a_scorer():
    def tune(scoring):
        return TunedThresholdClassifierCV(GaussianNB(), scoring=scoring, cv=2).fit(X, Y == 5)

    assert tune(make_scorer(lambda y_true, y_pred: 0.25)).best_score_ == 0.25
    with pytest.raises(AttributeError, match="_score_func"):
        tune(Spy())


def test_a_search_asks_a_scorer_whether_it_takes_weights():
    class Asked(Spy):
        was_asked = False

        def _accept_sample_weight(self):
            self.was_asked = True
            return True

    scorer = Asked()
    GridSearchCV(GaussianNB(), {}, scoring=scorer, cv=2).fit(X, Y, sample_weight=np.ones(12))
    assert scorer.was_asked == (scorer.sample_weight is not None) == (VERSION >= (1, 7))


def test_one_against_rest_numbers_columns_in_the_type_of_the_target():
    def last_column(dtype):
        features, target = np.arange(130.0)[:, None], np.eye(130, dtype=dtype)
        return OneVsRestClassifier(GaussianNB()).fit(features, target).predict([[129]]).argmax()

    assert last_column(np.int32) == 129
    assert (last_column(np.int8) == 129) == (VERSION < (1, 9))


def test_one_against_rest_warns_of_a_constant_column_and_gives_it_as_the_margin():
    target = np.column_stack([Y == 5, np.zeros(12), np.ones(12)]).astype(int)
    with pytest.warns(UserWarning, match="Label .* is present in all training examples") as caught:
        model = OneVsRestClassifier(LogisticRegression()).fit(X, target)
    assert {each.category for each in caught if "Label" in str(each.message)} == {UserWarning}
    assert model.decision_function(X[:1])[0, 1:].tolist() == [0, 1]


def test_one_against_rest_shows_the_methods_of_a_constant_first_column():
    target = np.column_stack([np.ones(12), Y == 5]).astype(int)
    with pytest.warns(UserWarning, match="present in all"):
        model = OneVsRestClassifier(LinearSVC()).fit(X, target)
    assert hasattr(model, "predict_proba")
    with pytest.raises(AttributeError, match="'LinearSVC' object has no attribute 'predict_proba'"):
        model.predict_proba(X)


def test_adaboost_raises_when_asked_for_its_routing():
    assert make_pipeline(GaussianNB()).get_metadata_routing() is not None
    for model in (AdaBoostClassifier(), make_pipeline(AdaBoostClassifier())):
        with pytest.raises(NotImplementedError, match="metadata routing"):
            model.get_metadata_routing()


def test_a_router_shows_its_own_requests_only_among_its_routes():
    router = MetadataRouter(owner="owner").add_self_request(GaussianNB())
    assert not hasattr(router, "fit")
    assert "sample_weight" in dict(iter(router))["$self_request"].router.fit.requests


def test_only_the_oldest_version_cannot_index_pyarrow():
    table, rows = pa.table({"a": [1, 2, 3]}), np.array([2, 0])
    if VERSION >= (1, 7):
        assert _safe_indexing(table, rows).to_pydict() == {"a": [3, 1]}
    else:
        with pytest.raises(TypeError, match="Index must either be string or integer"):
            _safe_indexing(table, rows)
