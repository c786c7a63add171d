"""The user's own measure, against ours and against trying every answer; and scores by sample."""

import itertools
import pickle
import random
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.model_selection import cross_val_score

import sklearn_hier as sh
from tests.helpers import naive
from tests.helpers.strategies import random_edges, random_problem

UP = {"cat": "animal", "dog": "animal", "oak": "plant", "rose": "plant"}
TAXA = sh.Hierarchy.from_parents(UP)
TRUE, PRED = ["cat", "dog", "oak", "rose"] * 10, ["cat", "cat", "plant", "dog"] * 10


def price(true, answer):
    return 0 if answer == true else 1 if answer == UP[true] else 10


def cost_of(value, **options):
    return sh.make_measure(value, name="cost", greater_is_better=False, **options)


COST = cost_of(price, no_answer=2)


@pytest.mark.parametrize("size", [12, 6000])
@pytest.mark.parametrize("name", ["exact_match", "neg_tree_distance", "flat_recall_samples"])
def test_a_restated_measure_gives_the_same_statistics(name, size):
    is_of_sets = name == "flat_recall_samples"
    edges, true, pred = random_problem(
        random.Random(1), samples=size, fewest=1, most=1 + is_of_sets
    )
    restated = {
        "exact_match": sh.make_measure(lambda a, b: a == b, name="own"),
        "neg_tree_distance": cost_of(lambda a, b: naive.distance_and_height(edges, a, b)[0]),
        "flat_recall_samples": sh.make_measure(
            lambda a, b: len(a & b) / len(a), name="own", sets=True
        ),
    }[name]
    systems = {"a": pred, "b": true[:5] + pred[5:]}
    ours, own = (
        sh.compare(
            true, systems, measures=[x], hierarchy=sh.Hierarchy(edges), n_resamples=200
        ).results
        for x in (name, restated)
    )
    for system in systems:
        assert own[system][restated.name] == approx(ours[system][name])


def test_a_difference_is_not_held_to_the_range_of_the_first_system():
    gain = sh.make_measure(lambda true, answer: answer, name="gain")
    cell = sh.compare([1] * 40, {"a": [1] * 40, "b": [5, 9] * 20}, measures=[gain]).results["b"]
    assert 4 < cell["gain"]["difference_low"] < 6 < cell["gain"]["difference_high"]


def test_every_interface_agrees():
    expected = {"neg_cost": -21 / 4}
    assert sh.evaluate(TRUE, PRED, measures=COST) == expected
    assert sh.evaluate(TRUE[:4], PRED[:4], measures=[COST], sample_weight=[2] * 4) == expected
    assert sh.evaluate(["cat"] * 2, [None, "cat"], measures=[COST]) == {"neg_cost": -1}
    assert sh.evaluate_by(TRUE, PRED, groups=[0] * 20 + [1] * 20, measures=[COST])[1] == expected
    first, second = (sh.Accumulator([COST]).update(TRUE[x], PRED[x]) for x in np.s_[:7, 7:])
    assert first.merge(pickle.loads(pickle.dumps(second))).compute() == expected
    X, cat = [[0]] * 40, DummyClassifier().fit([[0]], ["cat"])
    assert pickle.loads(pickle.dumps(sh.get_scorer(COST)))(cat, X, TRUE) == -7.5
    assert sh.get_scorers([COST, "flat_f1"])["neg_cost"](cat, X, TRUE) == -7.5
    assert sh.get_multimetric_scorer(COST)(cat, X, TRUE) == {"neg_cost": -7.5}
    assert sh.sample_scores(TRUE, PRED, measures=[COST])["neg_cost"][:4].tolist() == [
        0,
        -10,
        -1,
        -10,
    ]
    assert sh.evaluate(["cat"], ["dog"], measures=[COST], hierarchy=TAXA, depth=1) == {
        "neg_cost": 0
    }


def test_the_tuners_take_it_whatever_its_name():
    def size(true, answer):
        return len(answer)

    most = sh.make_measure(size, name="flat_f1", sets=True, no_answer=0)
    tuned = sh.tune_threshold([{"cat"}], [[0.9, 0.1]], classes=["cat", "dog"], scoring=most)
    assert tuned.score == 2
    X = pd.get_dummies(pd.Series(TRUE)) * 9
    exact = sh.make_measure(lambda true, answer: true == answer, name="exact", no_answer=0)
    model = sh.HierarchicalThresholdClassifierCV(
        LogisticRegression(), hierarchy=TAXA, scoring=exact
    )
    assert model.fit(X, TRUE).score(X, TRUE) == 1


def test_each_distinct_pair_is_valued_once():
    calls = []
    counting = sh.make_measure(lambda *pair: calls.append(pair) or 0, name="nothing")
    sh.compare(TRUE, {"a": PRED, "b": TRUE}, measures=[counting], n_resamples=10)
    assert sorted(calls) == sorted({*zip(TRUE, PRED), *zip(TRUE, TRUE)})


def test_tables_in_every_form():
    nested = {true: {answer: price(true, answer) for answer in TAXA} for true in UP}
    frame = pd.DataFrame(nested).T
    pairs = {pair: price(*pair) for pair in itertools.product(UP, TAXA)}
    for table in nested, pairs, frame, pl.DataFrame(frame.reset_index().to_dict("list")):
        assert sh.evaluate(TRUE, PRED, measures=[cost_of(table)]) == {"neg_cost": -21 / 4}


@pytest.mark.parametrize("seed", range(20))
def test_decoding_against_trying_every_answer(seed):
    rng = random.Random(seed)
    hierarchy = sh.Hierarchy(random_edges(rng, 10, 1 + seed % 3))
    classes, no_answer, sign = (
        rng.sample(hierarchy.labels, 2),
        rng.choice([None, 0.3, 0.7]),
        rng.choice([1, -1]),
    )
    table = {pair: rng.random() for pair in itertools.product(classes, hierarchy)}
    measure = sh.make_measure(table, name="own", greater_is_better=sign > 0, no_answer=no_answer)
    scores = np.random.default_rng(seed).dirichlet([1, 1], 15)
    for row, answer in zip(
        scores, sh.decode(scores, hierarchy=hierarchy, classes=classes, scoring=measure)
    ):
        expected = {x: sum(p * table[true, x] for p, true in zip(row, classes)) for x in hierarchy}
        expected |= {} if no_answer is None else {None: no_answer}
        assert answer == max(expected, key=lambda x: sign * expected[x])


@pytest.mark.parametrize(
    "hierarchy", [TAXA, sh.Hierarchy.from_parents(UP | {"animal": "life", "plant": "life"})]
)
def test_the_decoder_answers_backs_off_and_refers(hierarchy):
    X = np.repeat(np.eye(3) * 9, 20, axis=0)
    y = ["cat"] * 20 + ["oak", "rose"] * 10 + ["dog", "oak"] * 10
    model = sh.HierarchicalDecoder(LogisticRegression(), hierarchy=hierarchy, scoring=COST).fit(
        X, y
    )
    assert model.predict(X[::20]).tolist() == ["cat", "plant", None]
    assert model.score(X, y) == -1


def test_a_parallel_search_sends_a_lambda_and_explains_a_lock():
    scorer = sh.get_scorer(cost_of(lambda true, answer: true != answer))
    scores = cross_val_score(DummyClassifier(), [[0]] * 40, TRUE, scoring=scorer, cv=2, n_jobs=2)
    assert scores.tolist() == [-0.75] * 2
    lock = threading.Lock()
    with pytest.raises(pickle.PicklingError, match="neg_cost cannot be pickled"):
        pickle.dumps(sh.get_scorer(cost_of(lambda true, answer: lock.locked())))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sh.evaluate(["yeti"], ["cat"], measures=[COST]), "KeyError.*'yeti'.*'cat'"),
        (
            lambda: sh.evaluate(["a"], ["b"], measures=[cost_of({("a", "a"): 0})]),
            "no value.*'a'.*'b'",
        ),
        (lambda: sh.evaluate(["a"], ["b"], measures=[cost_of(lambda *_: np.inf)]), "'b'.*finite"),
        (lambda: sh.evaluate(["a"], ["b"], measures=[cost_of(lambda *_: "1")]), "'b'.*finite"),
        (lambda: sh.evaluate(["a"], ["b"], measures=[cost_of(lambda *_: np.ones(2))]), "finite"),
        (lambda: sh.evaluate(["cat"], [None], measures=[cost_of(price)]), "no_answer="),
        (lambda: sh.evaluate([{"cat", "oak"}], ["cat"], measures=[COST]), "sets=True"),
        (lambda: sh.evaluate(TRUE, PRED, measures=[COST], labels=["cat"]), "not a parameter"),
        (lambda: sh.evaluate(TRUE, PRED, measures=[COST, cost_of(price)]), "Two measures"),
        (lambda: sh.Accumulator([COST]).merge(sh.Accumulator([cost_of(price)])), "cannot merge"),
        (lambda: RidgeClassifierCV(scoring=sh.get_scorer(COST)).fit(np.eye(40), TRUE), "class ids"),
        (lambda: cost_of([[0, 1], [1, 0]]), "must be a function"),
        (lambda: cost_of(price, no_answer=np.nan), "finite"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("name", ["flat_f1", "hierarchical_f1", "lca_f1", "neg_tree_distance"])
@pytest.mark.parametrize("times", [1, 2000])
def test_a_sample_scores_what_it_would_alone(name, times):
    true, pred = ["cat", None, "oak", "rose"], ["dog", "dog", "oak", "plant"]
    alone = [
        sh.evaluate([a], [b], measures=name, hierarchy=TAXA)[name] if a else np.nan
        for a, b in zip(true, pred)
    ]
    scores = sh.sample_scores(true * times, pred * times, measures=[name], hierarchy=TAXA)
    np.testing.assert_allclose(scores[name], alone * times)


@pytest.mark.parametrize(
    "name", ["flat_f1_macro", "fmax", "neg_ece", "roc_auc", "hierarchical_average_precision"]
)
def test_measures_of_all_samples_have_no_score_for_one(name):
    options = {"y_score": [[0.6, 0.4], [0.3, 0.7]], "classes": ["cat", "dog"], "hierarchy": TAXA}
    with pytest.raises(ValueError, match="no value for each sample"):
        sh.sample_scores(["cat", "dog"], ["cat", "cat"], measures=[name], **options)
