import numpy as np
import pytest
from scipy import stats

import sklearn_hier as sh
from sklearn_hier.comparison._resample import class_intervals, holm, wilson_interval
from sklearn_hier.metrics import lca
from tests.helpers.measures import OF_SCORES, required_by, signed_score

LEAVES = np.array(["cat", "dog", "oak", "rose"])


def noisy(rng, true, error):
    return np.where(rng.random(len(true)) < error, rng.choice(LEAVES, len(true)), true)


@pytest.fixture
def systems():
    rng = np.random.default_rng(0)
    true = rng.choice(LEAVES, 120)
    return true, noisy(rng, true, 0.5), noisy(rng, true, 0.4)


def pooled_f1(counts, rows):
    return 2 * counts.overlap[rows].sum(-1) / (counts.n_true + counts.n_pred)[rows].sum(-1)


def test_against_scipy(taxa, systems):
    true, old, new = systems
    counts = sh.lca_counts(np.tile(true, 2), np.append(old, new), hierarchy=taxa)
    rows = np.arange(120), np.arange(120, 240)
    result = sh.compare(
        true, [old, new], hierarchy=taxa, metrics="lca_f1", average="micro", n_resamples=49_999
    )
    ours = result.results["system 2"]["lca_f1"]
    options = {"n_resamples": 49_999, "random_state": 1, "vectorized": True}
    interval = stats.bootstrap(
        rows[1:], lambda x, axis: pooled_f1(counts, x), method="percentile", **options
    )
    assert (ours["low"], ours["high"]) == pytest.approx(
        tuple(interval.confidence_interval), abs=0.004
    )
    test = stats.permutation_test(
        rows,
        lambda a, b, axis: pooled_f1(counts, b) - pooled_f1(counts, a),
        permutation_type="samples",
        **options,
    )
    assert ours["difference"] == pytest.approx(test.statistic)
    assert ours["p_value"] == pytest.approx(test.pvalue, abs=0.025)


@pytest.mark.parametrize("weights", [None, [0.1, 0.7, 1.3, 0.2, 1, 3]])
def test_exact_test_of_a_macro_average_over_different_classes(weights):
    true, old, new = (np.array(list(x)) for x in ("aabbcc", "axbacb", "aabycc"))
    both = np.append(old, new)

    def gap(a, b):
        first, second = (
            sh.flat_f1_score(true, both[rows], average="macro", sample_weight=weights)
            for rows in (a, b)
        )
        return second - first

    test = stats.permutation_test((range(6), range(6, 12)), gap, permutation_type="samples")
    result = sh.compare(true, {"old": old, "new": new}, average="macro", sample_weight=weights)
    assert result.results["new"]["flat_f1"]["p_value"] == pytest.approx(test.pvalue)


def test_intervals_cover_about_95_percent(taxa):
    rng, covered = np.random.default_rng(0), []
    for seed in range(300):
        true = rng.choice(LEAVES, 200)
        result = sh.compare(
            true,
            [noisy(rng, true, 0.4)],
            hierarchy=taxa,
            metrics="hierarchical_f1",
            n_resamples=400,
            random_state=seed,
        )
        own = result.results["system 1"]["hierarchical_f1"]
        covered.append(own["low"] <= 0.6 + 0.4 * (1 + 0.5) / 4 <= own["high"])
    assert 0.92 <= np.mean(covered) <= 0.98


def test_a_system_against_itself(taxa, systems):
    true, old, _ = systems
    result = sh.compare(true, {"a": old, "b": old}, hierarchy=taxa)
    assert [own["p_holm"] for own in result.results["b"].values()] == [1, 1, 1]
    assert result.to_frame().shape == (6, 10)


def test_seeded_and_scored_once(taxa, systems, monkeypatch):
    calls, search = [], lca.meetings
    monkeypatch.setattr(lca, "meetings", lambda *a: calls.append(1) or search(*a))

    def run(seed):
        return sh.compare(
            systems[0],
            systems[1:],
            hierarchy=taxa,
            metrics=["lca_f1", "lca_recall"],
            random_state=seed,
        ).results

    assert run(1) == run(1) != run(2)
    assert len(calls) == 3 * 2


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    truth = list("abcdefgh")
    result = sh.compare(truth, [["x"] * 8, truth, ["x"] * 8]).results["system 2"]["flat_f1"]
    assert (result["p_value"], result["p_holm"]) == (2 / 256, 4 / 256)


@pytest.mark.parametrize(("hits", "total"), [(0, 5), (36, 43), (7, 7)])
def test_wilson(hits, total):
    expected = stats.binomtest(hits, total).proportion_ci(method="wilson")
    assert wilson_interval(hits, total) == pytest.approx(expected)


def test_class_f1_interval_is_the_bootstrap_of_the_samples():
    true, pred = list("a" * 38 + "b" * 62), list("a" * 36 + "bb" + "a" * 7 + "b" * 55)
    own = sh.compare(true, [pred], labels=["a"], n_resamples=5000).results["system 1"]["flat_f1"]
    interval = class_intervals({"a": {"tp": 36, "fp": 7, "fn": 2, "tn": 55}}, 5000)["a"]["f1"]
    assert interval == pytest.approx([own["low"], own["high"]], abs=0.006)


def test_retrieval():
    relevant = [{"a"}] * 6 + [set()]
    result = sh.compare(relevant, {"old": [["x", "a"]] * 7, "new": [["a"]] * 7}, retrieval=True)
    assert result.results["old"]["gmap"]["score"] == pytest.approx(0.5 + 1e-5)
    assert result.results["new"]["map"]["p_value"] == 2 / 64


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "map"}, "must be a matrix of numbers"),
        ({"metrics": ["map", "flat_f1"]}, "Give each system as"),
        ({"groups": [1]}, "only one group"),
        ({"groups": [None]}, "not null"),
        ({"avrage": "macro"}, "did you mean"),
        ({"confidence": 95}, "between 0 and 1"),
    ],
)
def test_bad_options(options, message):
    assert sh.compare(["a"], [["a"]], n_resamples=2).results["system 1"]["flat_f1"]["score"] == 1
    with pytest.raises(ValueError, match=message):
        sh.compare(["a"], [["a"]], **options)


def long_tailed(rng, count=600, classes=400):
    true = rng.zipf(1.3, count) % classes
    return true, np.where(rng.random(count) < 0.7, true, rng.integers(classes, size=count))


@pytest.mark.parametrize("options", [{}, {"labels": range(400)}, {"average": "weighted"}], ids=str)
def test_means_over_long_tailed_classes_cover_about_95_percent(options):
    """What is covered is the score's expectation over test sets of the same size."""
    rng, options = np.random.default_rng(0), {"average": "macro", "zero_division": 0} | options
    cells = [
        sh.compare(true, [pred], n_resamples=100, **options).results["system 1"]["flat_f1"]
        for true, pred in (long_tailed(rng) for _ in range(400))
    ]
    expected = np.mean([cell["score"] for cell in cells])
    assert all(cell["low"] < cell["score"] < cell["high"] for cell in cells)
    assert 0.92 <= np.mean([cell["low"] <= expected <= cell["high"] for cell in cells]) <= 0.985


@pytest.mark.parametrize("measure", ["flat_f1", "flat_f1_macro"])
def test_groups_keep_the_coverage_that_their_samples_would_lose(measure):
    rng, groups = np.random.default_rng(0), np.repeat(range(60), 8)
    cells = {"grouped": [], "not": []}
    for _ in range(200):
        true = rng.choice(LEAVES, 60)
        sides = true[groups], [noisy(rng, true, 0.4)[groups]]
        for kind, given in (("grouped", groups), ("not", None)):
            result = sh.compare(*sides, metrics=measure, groups=given, n_resamples=300)
            cells[kind].append(result.results["system 1"][measure])
    expected = np.mean([cell["score"] for cell in cells["not"]])
    grouped, ungrouped = (
        np.mean([cell["low"] <= expected <= cell["high"] for cell in kind])
        for kind in cells.values()
    )
    assert ungrouped < 0.7 < 0.9 <= grouped <= 0.99


def test_groups_are_swapped_whole():
    true, groups = ["a"] * 12, np.repeat(list("xyz"), 4)
    result = sh.compare(true, [["b"] * 12, true], groups=groups).results["system 2"]
    assert result["flat_f1"]["p_value"] == 2 / 8


@pytest.mark.parametrize("name", OF_SCORES)
def test_exact_test_of_measures_of_scores(taxa, name):
    rng = np.random.default_rng(1)
    true, options = rng.choice(LEAVES, 6), {"hierarchy": taxa, "classes": LEAVES}
    both = rng.random((12, 4)) + np.vstack([np.zeros((6, 4)), 0.4 * (true[:, None] == LEAVES)])
    both, options = both / both.sum(axis=1, keepdims=True), options | required_by(name, "cat")
    options |= {"classes": ["animal", *LEAVES[1:]]} if name == "neg_violation_rate" else {}

    def gap(a, b):
        first, second = (
            signed_score(name, true, both[rows], y_pred=true, **options) for rows in (a, b)
        )
        return second - first

    test = stats.permutation_test((range(6), range(6, 12)), gap, permutation_type="samples")
    systems = [{"y_score": rows, "y_pred": true} for rows in (both[:6], both[6:])]
    result = sh.compare(true, systems, metrics=[name, "flat_f1"], **options).results["system 2"]
    assert result[name]["difference"] == pytest.approx(test.statistic)
    assert result[name]["p_value"] == pytest.approx(test.pvalue)


@pytest.mark.parametrize("name", ["fmax", "hierarchical_average_precision"])
def test_bootstrap_of_measures_of_scores(taxa, name):
    rng = np.random.default_rng(0)
    true, options = rng.choice(LEAVES, 80), {"hierarchy": taxa, "classes": LEAVES}
    scores = rng.random((80, 4)) + 0.4 * (true[:, None] == LEAVES)
    draws = [rng.integers(80, size=80) for _ in range(500)]
    expected = [signed_score(name, true[rows], scores[rows], **options) for rows in draws]
    cell = sh.compare(true, [scores], metrics=name, **options).results["system 1"][name]
    bounds = np.quantile(expected, [0.025, 0.975])
    assert [cell["low"], cell["high"]] == pytest.approx(bounds, abs=0.015)


def test_the_interval_of_a_difference_is_scipys_paired_bootstrap(taxa, systems):
    true, old, new = systems
    counts = sh.lca_counts(np.tile(true, 2), np.append(old, new), hierarchy=taxa)
    expected = stats.bootstrap(
        (np.arange(120),),
        lambda rows, axis: pooled_f1(counts, rows + 120) - pooled_f1(counts, rows),
        method="percentile",
        random_state=1,
    ).confidence_interval
    result = sh.compare(true, [old, new], hierarchy=taxa, measures="lca_f1_micro", n_resamples=9999)
    cell = result.results["system 2"]["lca_f1_micro"]
    assert (cell["difference_low"], cell["difference_high"]) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("measure", ["flat_f1", "flat_f1_macro"])
def test_the_interval_of_a_difference_covers_about_95_percent(measure):
    rng, cells = np.random.default_rng(0), []
    for _ in range(250):
        true = rng.choice(LEAVES, 100)
        systems = [noisy(rng, true, 0.5), noisy(rng, true, 0.3)]
        result = sh.compare(true, systems, measures=measure, n_resamples=200)
        cells.append(result.results["system 2"][measure])
    covered = [x["difference_low"] <= 0.2 * 3 / 4 <= x["difference_high"] for x in cells]
    assert 0.92 <= np.mean(covered) <= 0.985


def test_measures_and_metrics_are_one_keyword():
    results = [sh.compare(["a"], [["a"]], **{x: "exact_match"}) for x in ("measures", "metrics")]
    assert [result.measures for result in results] == [["exact_match"]] * 2
    by = sh.evaluate_by(["a"], ["a"], groups=[0], metrics="exact_match")
    assert by[0] == sh.Accumulator(metrics="exact_match").update(["a"], ["a"]).compute()
    with pytest.raises(ValueError, match="Give it once"):
        sh.compare(["a"], [["a"]], measures="flat_f1", metrics="exact_match")


@pytest.mark.parametrize("measure", ["flat_f1_macro", "flat_f1_weighted", "hierarchical_f1_macro"])
def test_classes_that_no_sample_has_change_no_interval(measure):
    rng = np.random.default_rng(0)
    true, first = rng.integers(10, 20, size=(2, 60))
    systems = {"first": first, "second": np.where(rng.random(60) < 0.5, true, 25)}
    used = [(node // 5, node) for node in (*range(10, 20), 25)]
    unused = [(node // 5, node) for node in range(30, 50)]
    small, large = (
        sh.compare(true, systems, metrics=measure, hierarchy=sh.Hierarchy(edges)).results
        for edges in (used, unused + used)
    )
    for name in systems:
        assert large[name][measure] == pytest.approx(small[name][measure])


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
