"""Decoding and backing off, against enumeration and the reference values."""

import itertools
import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import sklearn_hier as sh
from examples import icd10_demo
from sklearn_hier._utils import limits
from sklearn_hier.evaluation import Evaluator
from sklearn_hier.plot import AccuracySpecificityDisplay

FSCORES = [
    "hierarchical_f1",
    "hierarchical_fbeta(beta=0.5)",
    "hierarchical_fbeta(beta=3, include_root=True)",
    "hierarchical_precision",
    "hierarchical_recall",
]


def problem(seed, tree, size=9):
    """Some classes, inner ones among them, with peaked and with flat probabilities."""
    rng = random.Random(seed)
    edges = [
        (f"n{rng.randrange(node)}", f"n{node}")
        for node in range(1, size)
        for _ in range(1 if tree else rng.randint(1, 2))
    ]
    edges = edges if seed % 2 else [*edges, ("top", "other")]
    hierarchy = sh.Hierarchy(edges)
    classes = rng.sample(hierarchy.labels, rng.randint(2, size - 1))
    draw = np.random.default_rng(seed).dirichlet
    scores = np.vstack([draw([alpha] * len(classes), 4) for alpha in (0.05, 0.5, 20)])
    return hierarchy, classes, scores


def gains(hierarchy, classes, answers, scoring):
    """The measure itself, for each answer against each class."""
    evaluator = Evaluator([scoring], _options(hierarchy, scoring))
    pred, true = map(list, zip(*itertools.product(answers, classes)))
    tally = evaluator.tallies(evaluator.prepare(true, {"y_pred": [pred]}).systems[0])[scoring]
    sums = tally.statistics.by_unit(np.arange(len(true)), np.ones(len(true)))
    table = tally.finish(sums).reshape(len(answers), len(classes))
    alone = sh.evaluate(true[-1:], pred[-1:], measures=scoring, **_options(hierarchy, scoring))
    assert table[-1, -1] == pytest.approx(alone[scoring], abs=1e-12)
    return table


def _options(hierarchy, scoring):
    if scoring.startswith("neg_"):
        return {"hierarchy": hierarchy}
    return {"hierarchy": hierarchy, "zero_division": 0}


@pytest.mark.parametrize("scoring", [*FSCORES, "lca_f1", "lca_fbeta(beta=2)", "neg_tree_distance"])
@pytest.mark.parametrize("tree", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_best_node_against_enumeration(monkeypatch, seed, tree, scoring):
    hierarchy, classes, scores = problem(seed, tree)
    expected = scores @ gains(hierarchy, classes, hierarchy.labels, scoring).T
    for room, form in ((limits.DECODING_ENTRIES, np.array), (8, sparse.csr_array)):
        monkeypatch.setattr(limits, "DECODING_ENTRIES", room)
        answers = sh.decode(form(scores), hierarchy=hierarchy, classes=classes, scoring=scoring)
        found = expected[np.arange(len(scores)), list(map(hierarchy.labels.index, answers))]
        np.testing.assert_allclose(found, expected.max(axis=1), atol=1e-12)


def test_a_class_that_joins_two_likely_ones_can_be_best():
    edges = [(top, f"{top}{i}") for top in "ab" for i in (1, 2)]
    edges += [(parent, child) for parent in ("a1", "b1") for child in ("x", "y")]
    options = {"hierarchy": sh.Hierarchy(edges), "classes": ["a1", "b1"]}
    assert sh.decode([[0.5, 0.5]], scoring="lca_recall", **options).tolist() == ["x"]


@pytest.mark.parametrize("scoring", FSCORES)
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("few_depths", [0, 24])
def test_best_set_against_enumeration(seed, scoring, few_depths, monkeypatch):
    monkeypatch.setattr("sklearn_hier.decision._decode._FEW_DEPTHS", few_depths)
    hierarchy, classes, scores = problem(seed, True, 7)
    sets = [
        set(nodes)
        for size in range(len(hierarchy) + 1)
        for nodes in itertools.combinations(hierarchy, size)
        if all(set(hierarchy.parents(node)) <= set(nodes) for node in nodes)
    ]
    best = (scores @ gains(hierarchy, classes, sets, scoring).T).max(axis=1)
    answers = sh.decode(scores, hierarchy=hierarchy, classes=classes, scoring=scoring, output="set")
    found = (scores * gains(hierarchy, classes, answers, scoring)).sum(axis=1)
    np.testing.assert_allclose(found, best, atol=1e-11)


@pytest.mark.parametrize("shape", ["wide", "comb"])
@pytest.mark.parametrize("alpha", [0.01, 1, 50])
def test_best_set_on_a_large_tree(alpha, shape):
    """Against the definition: for each size, the nodes of greatest value."""
    rng = np.random.default_rng(0)
    tree = sh.Hierarchy([(int(rng.integers(min(x, 40))), x) for x in range(1, 400)])
    if shape == "comb":
        tree = sh.Hierarchy([(max(x - 2 + x % 2, 0), x) for x in range(1, 400)])
    classes, scores = range(1, 400), rng.dirichlet([alpha] * 399, 5)
    under = sh.HierarchicalLabelBinarizer(tree).fit_transform(list(classes))
    values = (np.sort(scores * 10 / (k + 9 * under.sum(axis=1)) @ under)[:, -k:] for k in classes)
    best = np.max([top.sum(axis=1) for top in values], axis=0)
    scoring = "hierarchical_fbeta(beta=3)"
    sets = sh.decode(scores, hierarchy=tree, classes=classes, scoring=scoring, output="set")
    np.testing.assert_allclose((scores * gains(tree, classes, sets, scoring)).sum(axis=1), best)


@pytest.mark.parametrize("seed", range(6))
def test_ranking_against_enumeration(seed):
    hierarchy, classes, scores = problem(seed, True)
    risks = -scores @ gains(hierarchy, classes, classes, "neg_mistake_severity").T
    ranked = sh.decode(pd.DataFrame(scores, columns=classes), hierarchy=hierarchy, output="ranking")
    for row, labels in zip(risks, ranked):
        np.testing.assert_allclose(row[list(map(classes.index, labels))], np.sort(row), atol=1e-11)


def cases(reference, name):
    return json.loads((reference / f"fields/{name}.json").read_text())["cases"]


def test_decoding_reference(reference):
    for case in cases(reference, "decoding"):
        tree, scores = sh.Hierarchy(case["edges"]), np.array(case["proba_1001ths"]) / 1001
        options = {"hierarchy": tree, "classes": range(scores.shape[1])}
        nodes = sh.decode(scores, scoring="neg_tree_distance", **options).tolist()
        assert [sorted([x, *tree.ancestors(x)]) for x in nodes] == case["tree_distance"]
        truths = [{x, *tree.ancestors(x)} for x in options["classes"]]
        for beta, best in case["hf_best"].items():
            scoring, b = f"hierarchical_fbeta(beta={beta}, include_root=True)", float(beta) ** 2
            sets = sh.decode(scores, scoring=scoring, output="set", **options)
            values = [[(1 + b) * len(x & t) / (len(x) + b * len(t)) for t in truths] for x in sets]
            np.testing.assert_allclose((scores * values).sum(axis=1), best, atol=1e-9)


def test_ranking_reference(reference):
    for case in cases(reference, "distance_at_k"):
        tree, scores = sh.Hierarchy(case["edges"]), np.array(case["scores"])
        scores = scores / scores.sum(axis=1, keepdims=True)
        ranked = sh.decode(scores, hierarchy=tree, classes=case["classes"], output="ranking")
        assert np.mean(ranked[:, 0] == case["true"]) == pytest.approx(case["crm"]["accuracy"])
        for k in (1, 5, 20):
            true, pred = np.repeat(case["true"], k), ranked[:, :k].ravel()
            height = sh.mistake_severity(true, pred, hierarchy=tree) * np.mean(true != pred)
            assert height == pytest.approx(case["crm"][f"at_{k}"])


def test_selective_reference(reference):
    for case in cases(reference, "selective"):
        scores = np.array(case["proba_1024ths"]) / 1024
        options = {"hierarchy": sh.Hierarchy(case["edges"]), "classes": range(scores.shape[1])}
        display = AccuracySpecificityDisplay.from_predictions(
            case["true"], scores, thresholds=case["thresholds"], **options
        )
        np.testing.assert_allclose(1 - display.accuracy, case["risk"], atol=1e-9)
        np.testing.assert_allclose(
            display.specificity, case["coverage"], atol=1e-6
        )  # it is float32


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        ([[2.0, -1.0]], {}, "some are negative.*CalibratedClassifierCV"),
        ([[0.5, 0.5], [0.9, 0.8]], {}, "row 1 adds up to 1.7"),
        ([[np.inf, 0]], {}, "not probabilities"),
        ([[0.5, 0.5]], {"scoring": "flat_f1"}, "cannot be decoded for"),
        ([[0.5, 0.5]], {"scoring": "hierarchical_f1_macro"}, "cannot be decoded for"),
        ([[0.5, 0.5]], {"scoring": "fmax"}, "no measure of predicted labels"),
        ([[0.5, 0.5]], {"scoring": "lca_f1", "output": "set"}, "needs a hierarchical measure"),
        ([[0.5, 0.5]], {"scoring": "lca_f1", "output": "ranking"}, "Leave scoring out"),
        ([[0.5, 0.5]], {"hierarchy": None, "output": "ranking"}, "hierarchy"),
        ([[0.5, 0.5]], {"classes": None}, "have no names"),
        (
            [[0.5, 0.5]],
            {"output": "set", "hierarchy": sh.Hierarchy([("a", "cat"), ("dog", "cat")])},
            "needs a tree",
        ),
    ],
)
def test_refusals(taxa, scores, options, message):
    assert sh.decode([[0.9, 0.1]], hierarchy=taxa, classes=["cat", "dog"]).tolist() == ["cat"]
    with pytest.raises(ValueError, match=message):
        sh.decode(scores, **{"hierarchy": taxa, "classes": ["cat", "dog"], **options})


@pytest.mark.parametrize("kind", [sh.HierarchicalDecoder, sh.HierarchicalConformalClassifier])
def test_estimators_need_probabilities_of_one_label(taxa, blobs, kind):
    assert kind(GaussianNB(), hierarchy=taxa).fit(*blobs).score(*blobs) > 0.7
    with pytest.raises(ValueError, match="LinearSVC gives no probabilities.*Calibrated"):
        kind(LinearSVC(), hierarchy=taxa).fit(*blobs)
    with pytest.raises(ValueError, match="one label or path a sample"):
        kind(GaussianNB(), hierarchy=taxa).fit(blobs[0], [{x} for x in blobs[1]])


@pytest.mark.parametrize("kind", [sh.HierarchicalDecoder, sh.HierarchicalConformalClassifier])
def test_labels_ids_and_paths_agree(taxa, blobs, kind):
    X, y = blobs
    model = pickle.loads(pickle.dumps(kind(GaussianNB(), hierarchy=taxa).fit(X, y)))
    names, ids = np.unique(y, return_inverse=True)
    by_id = kind(GaussianNB(), hierarchy=taxa, id2label=names).fit(X, ids)
    assert by_id.predict(X).tolist() == model.predict(X).tolist()
    paths = [[*taxa.parents(x), x] for x in y]
    by_path = kind(GaussianNB(), hierarchy="paths").fit(X, paths)
    assert [row[1] or row[0] or None for row in by_path.predict(X)] == model.predict(X).tolist()
    assert by_path.score(X, paths) == by_id.score(X, ids) == model.score(X, y)


def test_paths_keep_their_width_when_all_back_off():
    paths = [["A", step] for step in "abcd"] + [["B", "e"]]
    assert sh.decode([[0.25] * 4 + [0]], hierarchy="paths", classes=paths).tolist() == [["A", ""]]
    model = sh.HierarchicalDecoder(DummyClassifier(), hierarchy="paths").fit([[0]] * 5, paths)
    assert model.predict([[0]]).tolist() == [["A", ""]]


def test_the_demo_gains_from_decoding():
    _, _, train, test, y_train, y_test = icd10_demo.load()
    icd, model = sh.Hierarchy.icd10(), icd10_demo.make_model(0.01).fit(train, y_train)
    scorer = sh.get_scorer("hierarchical_f1_samples", hierarchy=icd)
    decoder = sh.HierarchicalDecoder(FrozenEstimator(model), hierarchy=icd).fit(train, y_train)
    scores = scorer(model, test, y_test), decoder.score(test, y_test)
    assert scores == pytest.approx((0.8012, 0.8086), abs=5e-5)
    tuner = sh.HierarchicalThresholdClassifierCV(model, hierarchy=icd, scoring=scorer)
    assert tuner.fit(train, y_train).score(test, y_test) >= scores[0]


@pytest.mark.parametrize("accuracy", [0.7, 0.9])
@pytest.mark.parametrize("cv", ["prefit", 3])
@pytest.mark.parametrize("links", [[], [("plant", "dog")]])
def test_conformal_accuracy_on_average(taxa, accuracy, cv, links):
    hierarchy, scores = sh.Hierarchy([*taxa.to_networkx().edges, *links]), []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        ids = rng.integers(4, size=1200)
        X = np.c_[ids // 2 * 2.5, ids % 2] + rng.normal(size=(1200, 2))
        y = np.array(["cat", "dog", "oak", "rose"])[ids]
        inner = GaussianNB().fit(X[:100], y[:100])
        model = sh.HierarchicalConformalClassifier(
            inner, hierarchy=hierarchy, accuracy=accuracy, cv=cv
        )
        scores.append(model.fit(X[100:200], y[100:200]).score(X[200:], y[200:]))
    margin = 3 * np.std(scores) / np.sqrt(len(scores))
    assert (
        accuracy - margin < np.mean(scores) < accuracy + (0.01 + margin if cv == "prefit" else 0.06)
    )


class Given(ClassifierMixin, BaseEstimator):
    """Its input is its probabilities."""

    classes_ = np.array(["cat", "dog", "oak"])

    def fit(self, X, y):
        raise AssertionError("it is fitted already")

    def predict_proba(self, X):
        return np.array(X)


def test_conformal_threshold_by_hand(taxa):
    X = [[0.7, 0.2, 0.1], [0.5, 0.25, 0.25], [0.5, 0.375, 0.125], [0.8, 0.1, 0.1]]
    y = ["cat", "dog", "oak", "cat"]  # their highest wrong nodes have the masses 0, 0.5, 0.875, 0
    answers = {}
    for accuracy in (0.4, 0.6, 0.8, 0.81):
        model = sh.HierarchicalConformalClassifier(
            Given(), hierarchy=taxa, accuracy=accuracy, cv="prefit"
        )
        model.fit(X, y)
        answers[model.threshold_] = model.predict(X).tolist()
    assert answers == {
        0: ["cat"] * 4,
        0.5: ["cat", "animal", "animal", "cat"],
        0.875: ["animal", None, None, "animal"],
        np.inf: [None] * 4,
    }
    with pytest.raises(ValueError, match="accuracy must be above 0"):
        model.set_params(accuracy=90).fit(X, y)


def test_display_from_an_estimator(taxa, blobs):
    model = sh.HierarchicalConformalClassifier(LogisticRegression(), hierarchy=taxa).fit(*blobs)
    display = AccuracySpecificityDisplay.from_estimator(model, *blobs)
    assert (display.accuracy[0], display.specificity[0]) == (model.estimator_.score(*blobs), 1)
    assert (display.accuracy[-1], display.specificity[-1]) == (1, 0)
    np.testing.assert_array_equal(display.ax_.lines[0].get_ydata(), np.sort(display.accuracy))
