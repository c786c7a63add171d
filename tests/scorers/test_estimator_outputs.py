"""Scorers find the class of each position and column that an estimator gives."""

import numpy as np
import pytest
from hiclass import LocalClassifierPerParentNode
from pytest import approx
from sklearn.linear_model import (
    LogisticRegression,
    RidgeClassifier,
    RidgeClassifierCV,
)
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

import sklearn_hier as sh

pytestmark = pytest.mark.filterwarnings("ignore")
TAXA = sh.Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")])
NAMES = ["cat", "dog", "oak", "rose"]
IDS = np.repeat(range(4), 30)
Y, APART = np.array(NAMES)[IDS], np.eye(4)[IDS] * 10
NOISY = np.eye(4)[IDS] + np.random.default_rng(0).normal(size=(120, 4)) * 0.6


def hf(true, pred, **options):
    return sh.hierarchical_f1_score(true, pred, **{"hierarchy": TAXA} | options)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_ridge_cv_passes_positions():
    scorer = sh.get_scorer("hierarchical_f1", hierarchy=TAXA, id2label=NAMES)
    want = hf(Y, cross_val_predict(RidgeClassifier(), NOISY, Y, cv=LeaveOneOut()))
    assert RidgeClassifierCV([1.0], scoring=scorer).fit(NOISY, Y).best_score_ == approx(want)


def test_margins_below_zero():
    model = OneVsRestClassifier(LinearSVC(C=1e-4)).fit(APART / 10, np.eye(4, dtype=int)[IDS])
    assert sh.get_scorer("fmax", hierarchy=TAXA, classes=NAMES)(
        model, APART / 10, np.eye(4, dtype=int)[IDS]
    ) == approx(1)


def test_a_class_never_seen_ranks_last():
    X, target = APART[:90] / 10, np.eye(4, dtype=int)[IDS[:90]]
    X = np.c_[X, np.full(90, 3)]
    model = OneVsRestClassifier(LinearSVC(C=0.001)).fit(X, target)
    assert sh.get_scorer("map", classes=NAMES)(model, X, target) == approx(1)


def test_indicator_model_against_integer_truth():
    tree = sh.Hierarchy([(4, 0), (4, 1), (5, 2), (5, 3)])
    binarizer = sh.HierarchicalLabelBinarizer(tree)
    model = MLPClassifier(20, max_iter=500, learning_rate_init=0.05, random_state=0).fit(
        APART, binarizer.fit_transform(IDS)
    )
    assert sh.get_scorer("fmax", hierarchy=tree, classes=binarizer.classes_)(
        model, APART, IDS
    ) == approx(1)


def test_hiclass_columns_come_from_the_model():
    paths = np.array([["A", "Other"], ["A", "a"], ["B", "b1"], ["B", "b2"]])[IDS]
    moved = np.where((IDS == 0)[:, None], ["B", "Other"], paths)
    model = LocalClassifierPerParentNode(LogisticRegression()).fit(APART, paths)
    assert sh.get_scorer("map", hierarchy="paths")(model, APART, moved) == approx(0.75)


def test_hiclass_with_a_shallow_leaf():
    paths = np.array([["a", ""], ["b", "b1"], ["b", "b2"], ["c", ""]])[IDS]
    model = LocalClassifierPerParentNode(LogisticRegression()).fit(APART, paths)
    assert sh.get_scorer("fmax", hierarchy="paths")(model, APART, paths) == approx(1)
