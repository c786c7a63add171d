"""Thresholds for saved scores, against trying each one."""

import pickle
import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import f1_score

import sklearn_hier as sh
from tests.helpers.strategies import random_problem

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")
MEASURES = [
    *(
        f"{x}_f1_{y}"
        for x in ("flat", "hierarchical")
        for y in ("micro", "samples", "macro", "weighted")
    ),
    "hierarchical_fbeta(beta=2, include_root=True)",
    "hierarchical_precision_samples(zero_division=1)",
    "flat_recall_macro",
    "flat_f1(depth=1)",
    "lca_f1",
]


@pytest.mark.parametrize("scoring", MEASURES)
@pytest.mark.parametrize("seed", range(8))
def test_against_every_threshold(scoring, seed):
    rng = np.random.default_rng(seed)
    edges, true, _ = random_problem(random.Random(seed), samples=9)
    hierarchy = sh.Hierarchy(edges)
    classes = rng.permutation(hierarchy.labels)[:-1].tolist()
    scores = (rng.integers(1, 12, (9, len(classes))) - 5.5 * (seed % 2)) / 12
    scores *= rng.random(scores.shape) < (1 if seed % 4 < 2 else 0.6)
    options = {"hierarchy": hierarchy, "sample_weight": rng.integers(1, 4, 9) if seed > 3 else None}

    def cut(threshold):
        return [{x for x, p in zip(classes, row) if p >= threshold and p} for row in scores]

    def rate(sets):
        return sh.evaluate(true, sets, measures=scoring, **options)[scoring]

    given = scores if seed % 4 < 2 else sparse.csr_array(scores)
    result = sh.tune_threshold(true, given, classes=classes, scoring=scoring, **options)
    assert result.score == pytest.approx(max(rate(cut(x)) for x in set(scores.flat) - {0}))
    assert result.predict(given) == cut(result.threshold)
    each = sh.tune_threshold(
        true, given, classes=classes, scoring=scoring, per_class=True, **options
    )
    assert rate(each.predict(given)) == pytest.approx(each.score)
    assert each.score >= result.score


@pytest.mark.parametrize("scoring", MEASURES[::3])
@pytest.mark.parametrize("seed", range(8))
def test_limits_against_every_limit_and_threshold(scoring, seed):
    rng = np.random.default_rng(seed)
    edges, true, _ = random_problem(random.Random(seed), samples=9)
    hierarchy = sh.Hierarchy(edges)
    classes = rng.permutation(hierarchy.labels).tolist()
    matrix = rng.integers(-1 if seed % 2 else 0, 4, (9, len(classes))) / 4
    given = rows = [dict(zip(classes, row)) for row in matrix]
    if seed % 4 < 2:
        given = matrix.astype(np.float32)
    else:  # Each row lists its labels in another order, which decides its ties.
        given = rows = [{x: row[x] for x in rng.permutation(classes)[1:].tolist()} for row in rows]
    weights = np.arange(9) % 3 if seed > 3 else None
    options = {"hierarchy": hierarchy, "sample_weight": weights}
    limits = [3, 1, 2, None] if seed % 3 else [2, 1]

    def cut(limit, thresholds):
        best = (sorted(row, key=lambda x: -row[x])[:limit] for row in rows)
        return [{x for x in top if row[x] >= thresholds[x]} for top, row in zip(best, rows)]

    def rate(sets):
        return sh.evaluate(true, sets, measures=scoring, **options)[scoring]

    candidates = [dict.fromkeys(classes, x) for x in set(matrix.flat) if x or seed % 2]
    best = {limit: max(rate(cut(limit, x)) for x in candidates) for limit in limits}
    winners = [limit for limit in limits if best[limit] > max(best.values()) - 1e-12]
    tune = partial(sh.tune_threshold, true, given, classes=classes, scoring=scoring, **options)
    common, each = tune(max_labels=limits), tune(max_labels=limits, per_class=True)
    assert common.max_labels == min(winners, key=lambda limit: limit or np.inf)
    assert each.score >= common.score == pytest.approx(max(best.values()))
    for result in (common, pickle.loads(pickle.dumps(each))):
        thresholds = np.broadcast_to(result.threshold, len(result.classes))
        assert not np.isin(thresholds, matrix).any()
        sets = cut(result.max_labels, dict(zip(result.classes, thresholds)))
        assert result.predict(given) == sets
        assert rate(sets) == pytest.approx(result.score)


def test_a_zero_passes_though_the_limit_cuts_all_negative_scores():
    true, scores = np.eye(2, dtype=int), [[0, -1], [0.5, 1]]
    result = sh.tune_threshold(true, scores, scoring="flat_f1", max_labels=1)
    assert repr(result) == "TunedThreshold(threshold=-0.5, score=1.0, max_labels=1)"
    assert result.predict(scores).tolist() == true.tolist()


@pytest.mark.parametrize("limits", [[], [0], [1.5], "3", True])
def test_bad_limits(limits):
    tune = partial(sh.tune_threshold, [{"a"}], [{"a": 0.5}], scoring="flat_f1")
    assert tune(max_labels=np.arange(1, 3)).max_labels == 1
    with pytest.raises(ValueError, match="max_labels (is empty|must be a positive integer)"):
        tune(max_labels=limits)


@pytest.mark.parametrize("skill", [0, 1, 4])
def test_many_scores_against_a_cumulative_sum(skill):
    rng = np.random.default_rng(skill)
    true = rng.random((200, 300)) < 0.02
    scores = (rng.normal(size=true.shape) + skill * true).astype(np.float32)
    hits = true.ravel()[np.argsort(-scores, axis=None)].cumsum()
    best = (2 * hits / (true.sum() + np.arange(1, true.size + 1))).max()
    result = sh.tune_threshold(true, scores, scoring="flat_f1")
    assert result.score == best == f1_score(true, scores > result.threshold, average="micro")


@pytest.fixture
def shifted():
    """Indicators, and noisy scores of which each column has another offset."""
    rng = np.random.default_rng(0)
    true = (rng.random((60, 3)) < 0.3).astype(int)
    return true, (true + rng.normal(size=true.shape) / 2 + [0, 2, 4]).round(1) + 0.05


def test_per_class_is_the_best_for_flat_f(shifted):
    true, scores = shifted
    cuts = [column[:, None] >= np.unique(column) for column in scores.T]
    macro = np.mean([max(f1_score(y, x) for x in cut.T) for y, cut in zip(true.T, cuts)])
    hits, sizes = (
        [(cut * y[:, None] ** p).sum(axis=0) for y, cut in zip(true.T, cuts)] for p in (1, 0)
    )
    micro = (2 * sum(np.ix_(*hits)) / (true.sum() + sum(np.ix_(*sizes)))).max()
    for average, best in (("macro", macro), ("micro", micro)):
        result = sh.tune_threshold(true, scores, scoring=f"flat_f1_{average}", per_class=True)
        assert result.score == pytest.approx(best)
        assert f1_score(true, result.predict(scores), average=average) == pytest.approx(best)


@pytest.mark.parametrize("parent_has_scores", [True, False])
def test_a_rare_class_takes_its_parents_threshold(taxa, parent_has_scores):
    true = [{"cat"}] * 6 + [{"dog"}] + [{"oak"}] * 7
    scores = pd.DataFrame({"cat": [0.3] * 6 + [0.1] * 8, "dog": [0.1] * 6 + [0.35] + [0.1] * 7})
    scores["oak"] = [0.7] * 7 + [0.9] * 7
    if parent_has_scores:
        scores["animal"] = [0.32] * 7 + [0.2] * 7
    result = sh.tune_threshold(true, scores, hierarchy=taxa, per_class=True)
    result = pickle.loads(pickle.dumps(result))
    expected = [0.25, 0.31, 0.8] if parent_has_scores else [0.2, 0.2, 0.8]
    assert result.threshold[:3] == pytest.approx(expected)
    assert result.predict(scores.iloc[:, ::-1]) == result.predict(scores.to_numpy())
    assert result.predict([{"dog": 0.33, "oak": 0.75}]) == [{"dog"}]


def test_many_thresholds_of_a_measure_that_is_not_swept(taxa):
    rng, classes = np.random.default_rng(0), ["cat", "dog", "oak", "rose"]
    true = np.eye(4, dtype=int)[rng.integers(4, size=300)]
    scores = (true + rng.random(true.shape)).astype(np.float32)
    scorer = sh.get_scorer("lca_f1", hierarchy=taxa, classes=classes)
    result = sh.tune_threshold(true, scores, scoring=scorer)
    assert result.score == 1
    assert scores[true == 0].max() < result.threshold < scores[true == 1].min()


def test_refusals():
    assert sh.tune_threshold([{"a"}], [{"a": 0.5}], scoring="flat_f1").score == 1
    with pytest.raises(ValueError, match="needs hierarchy"):
        sh.tune_threshold([{"a"}], [{"a": 0.5}])
    with pytest.raises(ValueError, match="y_score is all 0"):
        sh.tune_threshold([{"a"}], [{"a": 0}], scoring="flat_f1")


def test_the_command_tunes_on_a_development_set(write, command):
    dev = write("dg", "v1\ta\nv2\tb\n"), write("dp", "v1\ta\t0.3\nv1\tb\t0.2\nv2\tb\t0.4\n")
    files = "-g", write("g", "d1\ta\n"), "-p", write("p", "d1\ta\t0.9\nd1\tb\t0.35\nd1\tc\t0.24\n")
    report = command.json(*files, "--tune-on", *dev)
    assert report.pop("tuning") == {"measure": "flat_f1", "threshold": 0.25, "score": 1}
    untuned = command.json(*files, "--threshold", 0.25)
    assert "dp=tab" in report["read_as"]
    assert report | {"read_as": untuned["read_as"]} == untuned
    assert (
        "tuned for hierarchical_f1 on dp: 0.25"
        in command.run(*files, "--tune-on", *dev, "-H", write("h", "r a\nr b\nr c\n")).out
    )
    assert "is being scored" in command.refusal(*files, "--tune-on", write("copy", "d1\ta\n"), "dp")
    assert "needs scores" in command.refusal(*files, "--tune-on", "dg", write("dl", "v1\ta\n"))
    assert "picks the threshold" in command.refusal(*files, "--tune-on", *dev, "--threshold", 0)


def test_no_samples_get_no_answers(taxa):
    tuned = sh.tune_threshold([{"cat"}, {"dog"}], np.eye(2), hierarchy=taxa, classes=["cat", "dog"])
    assert tuned.predict(np.zeros((0, 2))) == []
