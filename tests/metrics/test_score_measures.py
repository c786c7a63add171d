"""Measures of score matrices, against scikit-learn, a plain sweep and CAFA-evaluator."""

import random
import tracemalloc
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score

import sklearn_hier as sh
from sklearn_hier.io import read_hierarchy, read_labels
from sklearn_hier.metrics._curves.slots import ThresholdLevels
from tests.helpers import naive
from tests.helpers.measures import FUNCTIONS, OF_ANY_SCORES, OF_SCORES, required_by
from tests.helpers.strategies import random_problem


@pytest.fixture(params=range(12))
def case(request):
    """Tied scores with many zeros, negative for odd seeds, over some of the classes."""
    rng = np.random.default_rng(request.param)
    edges, true, _ = random_problem(random.Random(request.param), samples=9, fewest=1)
    hierarchy = sh.Hierarchy(edges, root=None)
    classes = rng.permutation(hierarchy.labels)[:-2].tolist()
    scores = rng.integers(-2 * (request.param % 2), 6, (9, len(classes))) / 8
    scores *= rng.random(scores.shape) < 0.6
    nodes = sorted(hierarchy.labels)
    under = np.array([[n == c or n in hierarchy.ancestors(c) for c in classes] for n in nodes])
    floor = -9 if scores.min() < 0 else 0
    return SimpleNamespace(
        edges=edges,
        true=true,
        scores=scores,
        nodes=nodes,
        floor=floor,
        options={"hierarchy": hierarchy, "classes": classes},
        weights=rng.integers(1, 4, 9),
        closed=np.array([[n in naive.closed(edges, own, True) for n in nodes] for own in true]),
        spread={
            "max": np.where(under, scores[:, None], floor).max(axis=2),
            "sum": scores @ under.T,
        },
        propagate="sum" if request.param % 4 == 0 else "max",
    )


def test_map_equals_scikit_learn(case):
    classes = case.options["classes"]
    truth = np.array([[label in own for label in classes] for own in case.true])
    each = [
        average_precision_score(row, scores) * row.sum() / len(own) if row.any() else 0
        for row, scores, own in zip(truth, case.scores, case.true)
    ]
    assert sh.label_map_score(case.true, case.scores, classes=classes) == pytest.approx(
        np.mean(each)
    )
    expected = np.exp(np.log(np.add(each, 1e-5)).mean())
    assert sh.label_gmap_score(case.true, case.scores, classes=classes) == pytest.approx(expected)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("average", ["micro", "samples", "macro", "weighted", None])
def test_average_precision_equals_scikit_learn(case, average, weighted, monkeypatch):
    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", int(case.weights[0]) ** 4)
    case.weights **= weighted
    kept = np.arange(len(case.nodes)) < len(case.nodes) - 1
    if average not in ("micro", "samples"):
        kept &= case.closed.any(axis=0)
    rows = case.closed[:, kept].any(axis=1) | (average != "samples")
    truth, scores = (x[rows][:, kept] for x in (case.closed, case.spread[case.propagate]))
    expected = average_precision_score(
        truth, scores, average=average, sample_weight=case.weights[rows]
    )
    value = sh.hierarchical_average_precision_score(
        case.true,
        case.scores.astype(np.float32),
        average=average,
        exclude=case.nodes[-1:],
        propagate=case.propagate,
        sample_weight=case.weights if weighted else None,
        **case.options,
    )
    np.testing.assert_allclose(value, expected)


@pytest.mark.parametrize("weighted", [False, True])
def test_fmax_and_smin_against_a_plain_sweep(case, weighted):
    bits = (
        sh.information_accretion(case.true, hierarchy=case.options["hierarchy"])
        if weighted
        else None
    )
    weight = np.array([bits[node] if weighted else 1 for node in case.nodes])
    scores, f, s, micro = case.spread[case.propagate], [], [], []
    for threshold in np.unique(scores[(scores > case.floor) & (weight > 0)]):
        pred = scores >= threshold
        right, n_pred, n_true = (pred & case.closed) @ weight, pred @ weight, case.closed @ weight
        p = np.mean(right[n_pred > 0] / n_pred[n_pred > 0])
        r = np.mean([a / b if b else 0 for a, b in zip(right, n_true)])
        f.append(2 * p * r / (p + r) if p else 0)
        s.append(np.hypot(np.mean(n_true - right), np.mean(n_pred - right)))
        micro.append(2 * right.sum() / (n_true + n_pred).sum())
    options = case.options | {"node_weights": bits, "propagate": case.propagate}
    assert sh.fmax_score(case.true, case.scores, **options) == pytest.approx(max(f))
    assert sh.smin_loss(case.true, case.scores, **options) == pytest.approx(min(s))
    assert sh.fmax_micro_score(case.true, case.scores, **options) == pytest.approx(max(micro))


@pytest.mark.parametrize("seed", range(120))
def test_the_best_point_is_that_of_the_curve_at_every_score(seed, monkeypatch):
    """The measures look at the highest scores first, and the curve only at some thresholds."""
    rng, pick = np.random.default_rng(seed), random.Random(seed).choice
    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", pick([90, 10**6]))
    monkeypatch.setattr("sklearn_hier.metrics._curves.curve._FIRST_TRY", pick([1, 2]))
    hierarchy = sh.Hierarchy([(p, n) for n in range(1, 200) for p in {n // 9, n // pick([7, 9])}])
    true = rng.random((12, 200)) < 0.008
    true[0, 99] = True
    scores = (rng.random(true.shape) + pick([0, 0.3, 0.9]) * true) * rng.random((12, 1)) ** pick(
        [0, 1]
    )
    scores = scores.round(pick([1, 2, 9])).astype(pick("fd")) * (
        rng.random(true.shape) < pick([0.1, 1])
    )
    scores -= pick([0, 0, 2])
    every = np.unique(scores).astype(float)
    grid = pick([None, None, np.quantile(every, rng.random(40))])
    options = {
        "hierarchy": hierarchy,
        "classes": range(200),
        "norm": pick(["cafa", "pred", "gt"]),
        "propagate": pick(["max", None, "fill", "sum" if scores.min() >= 0 else "max"]),
        "known": pick([None, rng.random(true.shape) < 0.02]),
        "sample_weight": pick([None, rng.integers(1, 4, 12)]),
        "node_weights": pick([None, dict(enumerate(rng.integers(3, size=200)))]),
    }
    sides = true, pick([np.asarray, sparse.csr_array])(scores)
    curve = partial(sh.hierarchical_precision_recall_curve, *sides, **options)
    wholes = [curve(thresholds=grid)]
    if grid is None and options["propagate"] != "sum":  # which makes scores that were not given
        wholes.append(curve(thresholds=every))
    for whole in wholes:
        assert sh.fmax_score(*sides, thresholds=grid, **options) == pytest.approx(whole.f1.max())
        least = whole.distance()[whole.coverage > 0].min()
        assert sh.smin_loss(*sides, thresholds=grid, **options) == pytest.approx(least)


def test_information_accretion(case):
    hierarchy = case.options["hierarchy"]
    bits = sh.information_accretion(case.true, hierarchy=hierarchy)
    has = dict(zip(case.nodes, case.closed.T))
    for node in case.nodes:
        could = np.all([np.ones(9), *(has[parent] for parent in hierarchy.parents(node))], axis=0)
        assert bits[node] == pytest.approx(
            -np.log2(has[node][could].mean()) if has[node].any() else 0
        )


@pytest.mark.parametrize("name", ["fmax", "neg_smin"])
def test_a_sigmoid_or_a_logarithm_changes_nothing(case, name):
    def score(scores):
        return FUNCTIONS[name](case.true, scores, **case.options)

    margins, probabilities = case.scores - 0.3, np.abs(case.scores)
    assert score(margins) == pytest.approx(score(1 / (1 + np.exp(-margins))))
    with np.errstate(divide="ignore"):
        assert score(np.log(probabilities)) == pytest.approx(score(probabilities))


@pytest.mark.parametrize("name", ["fmax", "neg_smin"])
def test_samples_without_a_true_class_are_left_out(case, name):
    options = case.options | {"handle_unknown": "ignore"}
    more = np.vstack([case.scores, np.full((2, case.scores.shape[1]), 0.9)])
    assert FUNCTIONS[name]([*case.true, set(), {999}], more, **options) == pytest.approx(
        FUNCTIONS[name](case.true, case.scores, **options)
    )
    with pytest.raises(ValueError, match="No sample has a true label"):
        FUNCTIONS[name]([set(), {999}], more[-2:], **options)


@pytest.mark.parametrize("name", OF_SCORES)
def test_sparse_scores_stay_sparse(name):
    size = 20_000
    hierarchy = sh.Hierarchy([(node // 10, node) for node in range(1, size)])
    scores = sparse.eye_array(size, format="csr")
    tracemalloc.start()
    options = {"hierarchy": hierarchy, "classes": range(size), **required_by(name, 1)}
    value = FUNCTIONS[name](np.arange(size), scores, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == pytest.approx(0 if name.startswith("neg_") else 1, abs=1e-4)
    assert peak < size * size / 8


@pytest.mark.parametrize("name", OF_SCORES)
def test_good_scores(taxa, name):
    options = {"hierarchy": taxa, "classes": ["cat", "dog", "animal"], **required_by(name, "cat")}
    scores = np.eye(2, 3)
    if name == "neg_violation_rate":
        scores[:, 2] = 1
    value = FUNCTIONS[name](["cat", "dog"], scores, **options)
    assert value == pytest.approx(0 if name.startswith("neg_") else 1, abs=1e-4)


@pytest.mark.parametrize("name", OF_SCORES)
@pytest.mark.parametrize(
    ("scores", "classes", "message"),
    [
        ([[0, 1], [1, np.nan]], ["cat", "dog"], "NaN in row 1, column 1"),
        (sparse.csr_array([[0, 1], [np.nan, 0]]), ["cat", "dog"], "NaN in row 1, column 0"),
        ([0.2, 0.8], ["cat", "dog"], "must be a matrix"),
        ([[0.2, 0.8], [1]], ["cat", "dog"], "rows differ in length"),
        (np.eye(2), None, "y_score .* no names"),
        (np.eye(2), ["cat"], "2 columns, but there are 1"),
        (np.eye(2), [0, 1], "types|integers"),
        (np.eye(3), ["cat", "dog", "oak"], "y_score has 3"),
    ],
)
def test_bad_scores(taxa, name, scores, classes, message):
    with pytest.raises(ValueError, match=message):
        FUNCTIONS[name](
            ["cat", "dog"], scores, hierarchy=taxa, classes=classes, **required_by(name, "cat")
        )


@pytest.mark.parametrize(("root", "exact_run_1"), [("counted", 0.540941), ("excluded", 0.360196)])
def test_cafa_reference(reference, root, exact_run_1):
    folder = reference / "cafa"
    hierarchy = read_hierarchy(folder / "IDPO_disorder_function.obo")
    truth = read_labels(folder / "ground_truth.tsv")
    table = pd.read_csv(
        folder / f"expected_all_root_{root}.tsv", sep="\t", float_precision="round_trip"
    )
    options = {
        "hierarchy": hierarchy,
        "include_root": root == "counted",
        "handle_unknown": "ignore",
    }
    for name, expected in table.groupby("filename"):
        run = pd.read_csv(
            folder / "predictions" / name, sep="\t", header=None, float_precision="round_trip"
        )
        sides = list(truth.values()), run.pivot_table(2, 0, 1, "max").reindex(list(truth)).fillna(0)
        curve = sh.hierarchical_precision_recall_curve(*sides, thresholds=expected.tau, **options)
        np.testing.assert_allclose(
            np.array(curve[1:]).T, expected[["pr", "rc", "f", "cov", "ru", "mi"]], atol=1e-8
        )
        grid = np.arange(0.01, 1, 0.01)
        assert sh.fmax_score(*sides, thresholds=grid, **options) == pytest.approx(expected.f.max())
        assert sh.smin_loss(*sides, thresholds=grid, **options) == pytest.approx(expected.s.min())
        micro = sh.fmax_micro_score(*sides, thresholds=grid, **options)
        assert micro == pytest.approx(expected.f_micro.max())
        exact = exact_run_1 if name == "pred_1.tsv" else expected.f.max()
        assert sh.fmax_score(*sides, **options) == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("power", [1, 40, 400])
def test_threshold_lookup_table_changes_nothing(monkeypatch, power):
    rng = np.random.default_rng(0)
    hierarchy = sh.Hierarchy([(node // 3, node) for node in range(1, 60)])
    sides = rng.integers(1, 60, 50), rng.random((50, 60)) ** power
    sides[1][0, 0] = np.inf
    options = {"hierarchy": hierarchy, "classes": range(60), "include_root": power == 1}
    expected = sh.hierarchical_precision_recall_curve(*sides, **options)
    monkeypatch.setattr("sklearn_hier.metrics._curves.slots._BUCKET_BITS", 10)
    np.testing.assert_array_equal(
        sh.hierarchical_precision_recall_curve(*sides, **options), expected
    )


@pytest.mark.parametrize("dtype", "fd")
@pytest.mark.parametrize("count", [0, 1, 50, 5000])
def test_levels_equal_a_binary_search(count, dtype):
    rng = np.random.default_rng(count)
    odd = [-np.inf, -3e38, -0.0, 0, 1e-44, 3e38, np.inf]
    for values in (rng.normal(size=20_000), rng.random(20_000) ** 40, 1 - rng.random(20_000) ** 9):
        scores = np.append(odd, values).astype(dtype)
        for thresholds in (np.sort(scores[:count]), np.sort(values[:count])):
            expected = np.searchsorted(thresholds, scores, "right")
            np.testing.assert_array_equal(ThresholdLevels(thresholds).of(scores), expected)


@pytest.mark.parametrize("seed", [2, 5])
@pytest.mark.parametrize("name", OF_ANY_SCORES)
def test_half_precision_with_masked_logits(name, seed):
    rng, hierarchy = np.random.default_rng(seed), sh.Hierarchy([(0, n) for n in range(1, 400)])
    true, scores = rng.random((80, 400)) < 0.3, (rng.random((80, 400)) ** 30 - 0.5).astype("e")
    scores[rng.random(scores.shape) < 0.02] = -np.inf
    options = {"hierarchy": hierarchy, "classes": range(400)}
    half, double = (FUNCTIONS[name](true, x, **options) for x in (scores, scores.astype(float)))
    assert half == pytest.approx(double, rel=1e-9)
