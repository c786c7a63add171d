"""Referral: its curve against a count by hand, and its certificate by simulation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression

import sklearn_hier as sh
from sklearn_hier._targets import Reader, read_system
from sklearn_hier.decision import referral_by_level

UP = {"cat": "animal", "dog": "animal", "oak": "plant", "rose": "plant"}
TAXA = sh.Hierarchy.from_parents(UP).with_levels(["kingdom", "species"])
GRID = (np.arange(1000) + 0.5) / 1000
#: The confidences, all equally likely; and the chance that an answer with each is right.
WORLDS = {
    "uniform": (GRID, 0.6 + 0.4 * GRID),
    "tied": (GRID.round(1), 0.6 + 0.4 * GRID),
    "overconfident": (0.99 + GRID / 100, 0.7 + 0.27 * GRID),
    "surest are worst": (GRID, np.where(GRID > 0.9, 0.7, 0.95)),
    "just short throughout": (GRID, np.full(1000, 0.899)),
    "one tie, just short": (np.ones(1000), np.full(1000, 0.895)),
}


def simulated(world, size, rounds):
    """The coverage of each certified threshold, and whether new samples would break its promise."""
    rng, (sure, chance) = np.random.default_rng(0), WORLDS[world]
    for _ in range(rounds):
        drawn = rng.integers(1000, size=size)
        pred = (rng.random(size) < chance[drawn]).astype(int)
        cut = sh.tune_referral(np.ones(size, int), pred, y_confidence=sure[drawn], accuracy=0.9)
        yield cut.coverage, cut.coverage > 0 and chance[sure >= cut.threshold].mean() < 0.9


@pytest.mark.parametrize("world", WORLDS)
def test_the_promise_is_broken_no_more_often_than_allowed(world):
    assert sum(is_broken for _, is_broken in simulated(world, 1500, 200)) <= 0.05 * 200


def test_coverage_comes_near_the_best():
    assert np.mean([coverage for coverage, _ in simulated("uniform", 5000, 30)]) > 0.4  # of 0.5


@pytest.mark.parametrize(("size", "dtype"), [(700, "float32"), (6000, "float64")])
def test_curve_and_predictions_against_a_count(size, dtype):
    rng = np.random.default_rng(size)
    sure = rng.random(size).round(2).astype(dtype)
    pred = np.where(rng.random(size) < 0.7 + 0.4 * sure, "cat", "dog").astype(object)
    pred[::9] = None
    cut = sh.tune_referral(["cat"] * size, pred, y_confidence=sure, accuracy=0.9)
    is_answered = pd.notna(pred)
    for threshold, coverage, accuracy in [
        *zip(*cut.curve),
        (cut.threshold, cut.coverage, cut.accuracy),
    ]:
        accepted = is_answered & (sure >= threshold)
        assert (coverage, accuracy) == approx((accepted.mean(), (pred[accepted] == "cat").mean()))
    assert cut.threshold not in sure
    assert stats.binom.cdf((pred[accepted] != "cat").sum(), accepted.sum(), 0.1) <= 0.05
    stored = pickle.loads(pickle.dumps(cut))
    assert stored.predict(pred, sure).tolist() == np.where(accepted, pred, None).tolist()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("depth", [None, "kingdom", 2])
def test_probabilities_against_sums_by_hand(form, depth):
    rng = np.random.default_rng(0)
    scores = rng.dirichlet([0.2] * 4, 800)
    true = [rng.choice(list(UP), p=row) for row in scores]
    names = UP if depth == "kingdom" else dict(zip(UP, UP))
    sums = pd.DataFrame(scores.T, index=list(names.values())).groupby(level=0).sum().T
    answers, sure = sums.idxmax(axis=1), sums.max(axis=1)
    expected = sh.tune_referral([names[x] for x in true], answers, y_confidence=sure, accuracy=0.85)
    options = {"hierarchy": TAXA, "classes": list(UP), "depth": depth, "accuracy": 0.85}
    cut = sh.tune_referral(true, y_score=form(scores), **options)
    assert 0 < cut.coverage == expected.coverage
    assert cut.predict(form(scores)).tolist() == expected.predict(answers, sure).tolist()


def test_level_columns_and_unassigned():
    true = pd.DataFrame([["A", "a"]] * 200, columns=["genus", "species"])
    pred = [["A", "b"], ["Unassigned"]] * 100
    cut = sh.tune_referral(true, pred, y_confidence=[1] * 200, hierarchy="paths", depth="genus")
    assert (cut.coverage, cut.accuracy) == (0.5, 1)
    assert cut.predict([["A", "b"], ["Unassigned"]], [1, 1]).tolist() == [("A",), None]
    assert cut.predict(true[["species", "genus"]][:1], [1]).tolist() == [("A",)]


def test_every_level_of_labels_that_are_read_once():
    true, pred = [None, *["cat"] * 100], ["oak", *["dog"] * 100]
    results = referral_by_level(read_system(true, pred, Reader(TAXA)), np.ones(101))
    assert {level: cut.coverage for level, cut in results.items()} == {
        "kingdom": 1,
        "species": 0,
        None: 0,
    }


@pytest.mark.parametrize("pred", [["cat"] * 5, [None] * 5])
def test_nothing_is_certified_by_too_few_answers(pred):
    cut = sh.tune_referral(["cat"] * 5, pred, y_confidence=[0.9] * 5)
    assert (cut.threshold, cut.coverage) == (np.inf, 0)
    assert cut.predict(["cat"], [1]).tolist() == [None]


def test_a_sample_without_any_score_is_referred(taxa):
    cut = sh.tune_referral(["cat"] * 400, y_score=[{"dog": 0.9}] * 400, hierarchy=taxa, depth=1)
    assert cut.predict([{"dog": 0.9}]).tolist() == ["animal"]
    assert cut.predict([{}]).tolist() == [None]


def test_display_draws_the_curve():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    X, y = np.repeat([[-1.0], [2.0]], 100, axis=0), np.repeat(["cat", "dog"], 100)
    display = sh.plot.ReferralDisplay.from_estimator(LogisticRegression().fit(X, y), X, y)
    assert display.referral.coverage == 1
    assert display.ax_.lines[0].get_xdata().tolist() == display.referral.curve.coverage.tolist()
    pyplot.close(display.figure_)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_confidence": [0.5]}, "there are 2 samples"),
        ({"y_confidence": [0.5, np.nan]}, "NaN for sample 1"),
        ({"y_confidence": ["high", "low"]}, "must be numbers"),
        ({"y_confidence": None}, "Pass either"),
        ({"accuracy": 95}, "accuracy must be"),
        ({"confidence": 1}, "confidence must be"),
        ({"depth": 1}, "needs hierarchy"),
        ({"depth": "genus", "hierarchy": TAXA}, "no level"),
        ({"y_pred": [{"cat", "oak"}, {"dog"}]}, "one answer a sample"),
        ({"y_pred": None, "y_confidence": None, "y_score": [{"cat": 3.0}] * 2}, "probabilities"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        sh.tune_referral(
            ["cat", "dog"], **{"y_pred": ["cat", "cat"], "y_confidence": [1, 1]} | options
        )
