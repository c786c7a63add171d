"""Ordinary calls that give a wrong number, or none."""

from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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
from sklearn_hier import io

pytestmark = pytest.mark.filterwarnings("ignore")
TAXA = sh.Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")])
NAMES = ["cat", "dog", "oak", "rose"]
IDS = np.repeat(range(4), 30)
Y, APART = np.array(NAMES)[IDS], np.eye(4)[IDS] * 10
NOISY = np.eye(4)[IDS] + np.random.default_rng(0).normal(size=(120, 4)) * 0.6
ONE_HOT = pd.DataFrame(np.eye(4, dtype=int), columns=NAMES)
CHILDREN = {"top": ["A", "B"], "A": ["a1", "a2"], "B": ["C", "b1"], "C": ["c1", "c2"]}


def hf(true, pred, **options):
    return sh.hierarchical_f1_score(true, pred, **{"hierarchy": TAXA} | options)


RIGHT = {
    "missing-truth": (lambda: sh.flat_f1_score(pd.Series([1, 2, np.nan, np.nan]), [1, 2, 1, 2]), 1),
    "masked": (
        lambda: hf(NAMES, np.ma.array(["dog", "dog", "oak", "oak"], mask=[0, 0, 1, 0])),
        4 / 7,
    ),
    "arrow-null": (
        lambda: hf(
            NAMES, pa.chunked_array([pa.array(["dog", "dog", None, "oak"]).dictionary_encode()])
        ),
        4 / 7,
    ),
    "long-integers": (
        lambda: sh.flat_f1_score(
            pd.Series([10**17 + 1, None, 10**17 + 2], dtype="Int64"),
            pd.Series([10**17 + 2, None, 10**17 + 1], dtype="Int64"),
        ),
        0,
    ),
    "polars-default-names": (
        lambda: sh.flat_f1_score(ONE_HOT, pl.DataFrame(ONE_HOT.to_numpy())),
        1,
    ),
    "arrow-scores": (
        lambda: sh.label_map_score(NAMES, pa.Table.from_pandas(ONE_HOT.astype(float))),
        1,
    ),
    "log-probabilities": (
        lambda: sh.fmax_score(
            ["cat", "oak"],
            np.log([[0.9, 0.05, 0.05], [0.05, 0.05, 0.9]]),
            hierarchy=TAXA,
            classes=NAMES[:3],
        ),
        1,
    ),
    "truth-in-another-namespace": (
        lambda: sh.fmax_score(
            [{"cat"}, {"mf1"}],
            [[0.9, 0], [0.9, 0]],
            hierarchy=TAXA,
            classes=NAMES[:2],
            handle_unknown="ignore",
        ),
        1,
    ),
    "label-score-pairs": (
        lambda: sh.mean_average_precision([{1}, {2}], [[(1, 0.9), (2, 0.1)], [(1, 0.6), (2, 0.4)]]),
        0.75,
    ),
    "class-ids": (lambda: hf([0, 2], [1, 2], id2label=NAMES), 0.75),
    "children": (
        lambda: hf(
            ["a1", "c1", "b1"], ["a2", "c2", "b1"], hierarchy=sh.Hierarchy.from_children(CHILDREN)
        ),
        5 / 7,
    ),
    "frame-of-edges": (
        lambda: hf(
            ["cat"],
            ["dog"],
            hierarchy=sh.Hierarchy(
                pd.DataFrame({"child": NAMES, "parent": ["animal"] * 2 + ["plant"] * 2})
            ),
        ),
        0.5,
    ),
}
RIGHT_OR_REFUSED = {
    "shuffled-index": (lambda: hf(pd.Series(Y), pd.Series(Y).sample(frac=1, random_state=0)), 1),
    "prefixed-columns": (lambda: sh.flat_f1_score(ONE_HOT, ONE_HOT.add_prefix("pred_")), 1),
    "prefixed-scores": (lambda: sh.label_map_score(NAMES, ONE_HOT.add_prefix("p_") * 0.9), 1),
    "prefixed-reordered": (
        lambda: hf(ONE_HOT.add_prefix("y_"), ONE_HOT.add_prefix("y_").iloc[:, ::-1], classes=NAMES),
        1,
    ),
    "id-column": (
        lambda: sh.flat_f1_score(
            ONE_HOT.reset_index(), ONE_HOT.set_axis(NAMES[::-1], axis=1).reset_index()
        ),
        0,
    ),
    "levels-as-sets": (
        lambda: sh.any_correct_score(
            np.array([["animal", "cat"], ["plant", "oak"]]),
            np.array([["animal", "dog"], ["plant", "rose"]]),
            hierarchy=TAXA,
        ),
        0,
    ),
    "paths-against-leaves": (
        lambda: hf([["animal", "cat"], ["plant", "oak"]], ["cat", "oak"], hierarchy="paths"),
        1,
    ),
    "other-separator": (
        lambda: hf(["A > x"], ["A > y"], hierarchy=sh.Hierarchy.from_delimited(["A > x", "A > y"])),
        0.5,
    ),
    "children-as-parents": (
        lambda: hf(
            ["a1", "c1", "b1"], ["a2", "c2", "b1"], hierarchy=sh.Hierarchy.from_parents(CHILDREN)
        ),
        5 / 7,
    ),
    "text-for-a-flag": (lambda: hf(["cat"], ["dog"], include_root="False"), 0.5),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right(name):
    call, want = RIGHT[name]
    assert call() == approx(want)


@pytest.mark.parametrize("name", RIGHT_OR_REFUSED)
def test_right_or_refused(name):
    call, want = RIGHT_OR_REFUSED[name]
    with suppress(ValueError):
        assert call() == approx(want)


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


def test_compared_systems_share_one_tree():
    true, systems = (
        [["A", "a", ""]] * 2,
        {"one": [["A", "b", ""]] * 2, "two": [["A", "c", "d"]] * 2},
    )
    frame = sh.compare(true, systems, hierarchy="paths", metrics="neg_mistake_severity").to_frame()
    assert frame["score"].tolist() == [-2, -2]


def test_an_interval_holds_its_score():
    rng = np.random.default_rng(0)
    true = rng.zipf(1.3, 3000) % 2000
    pred = np.where(rng.random(3000) < 0.7, true, rng.integers(0, 2000, 3000))
    row = (
        sh.compare(
            true,
            {"m": pred},
            metrics="flat_f1",
            average="macro",
            zero_division=0,
            labels=range(2000),
        )
        .to_frame()
        .iloc[0]
    )
    assert row["low"] < row["score"] < row["high"]


def test_clus_attribute_names(tmp_path):
    path = tmp_path / "genes.arff"
    path.write_text(
        "@RELATION r\n@ATTRIBUTE heat numeric\n@ATTRIBUTE heat numeric\n"
        "@ATTRIBUTE plus_2%_salt numeric\n"
        "@ATTRIBUTE class hierarchical 01,01/01,02\n@DATA\n1,2,3,01/01@02\n"
    )
    assert io.load_arff(path).data.tolist() == [[1, 2, 3]]


def test_meka_with_a_small_c(tmp_path):
    path = tmp_path / "tags.arff"
    path.write_text(
        "@relation 'tags: -c 2'\n@attribute a {0,1}\n@attribute b {0,1}\n"
        "@attribute x numeric\n@data\n1,1,0.5\n"
    )
    assert set(io.load_arff(path).target[0]) == {"a", "b"}
