"""What a report concludes, for every measure: perfect is perfect, and chance is called chance."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import sklearn_hier as sh
from sklearn_hier.comparison._resample import class_intervals
from sklearn_hier.evaluation import Evaluator
from tests.helpers.measures import MEASURES, required_by, taken_by

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")

# Six like branches of five leaves. The classes are numbers, as HEMKit's measure needs.
TOPS, LEAVES = np.arange(101, 107), np.arange(1, 31)
TREE = sh.Hierarchy([(int(TOPS[leaf % 6]), leaf) for leaf in LEAVES.tolist()])
CLASSES = np.append(LEAVES, TOPS)
NAMES = [*MEASURES, "flat_f1_macro", "hierarchical_f1_weighted", "flat_f1_samples"]
OF_LABEL_GROUPS = [x for x in NAMES if "labels" in MEASURES.get(x, MEASURES["flat_f1"]).parameters]
every_measure = pytest.mark.parametrize("name", NAMES)


def output_of(name):
    return MEASURES[name].takes.output if name in MEASURES else "y_pred"


def options_for(name):
    options = {"hierarchy": TREE, "classes": CLASSES, "measures": [name]}
    if name in MEASURES:
        options |= taken_by(name, {"beta": 2}) | required_by(name, 1)
    return options


def answers(rng, name, true, accuracy=0.7):
    """A system's labels or probabilities, as the measure takes them."""
    pred = np.where(rng.random(len(true)) < accuracy, true, rng.choice(LEAVES, len(true)))
    if output_of(name) == "y_pred":
        return pred
    scores = rng.random((len(true), len(CLASSES))) ** 4 + 3 * (pred[:, None] == CLASSES)
    return scores / scores.sum(axis=1, keepdims=True)


def breakdown(name, true, given, **more):
    options = options_for(name) | {output_of(name): given, "ci": True, "n_resamples": 40}
    return sh.evaluate_by(true, **options | more)


def comparison(name, true, systems, **more):
    return sh.compare(true, systems, **options_for(name) | {"n_resamples": 100} | more)


def sample_groups_have_a_finding(rng, name, sizes=(2, 2, 2, 20, 60), accuracy=0.8):
    groups = np.repeat(range(len(sizes)), sizes)
    true = rng.choice(LEAVES, len(groups))
    return bool(breakdown(name, true, answers(rng, name, true, accuracy), groups=groups).findings)


def label_groups_have_a_finding(rng, name, count=90, accuracy=0.7):
    true = rng.choice(LEAVES, count)
    given = answers(rng, name, true, accuracy)
    return bool(breakdown(name, true, given, label_groups="branch").findings)


def seeds_get_a_dagger(rng, name, n_runs=(3, 3), count=100, deviation=0.08):
    true = rng.choice(LEAVES, count)
    systems = [
        {"runs": [answers(rng, name, true, rng.normal(0.7, deviation)) for _ in range(n)]}
        for n in n_runs
    ]
    return "†" in repr(comparison(name, true, systems).paper_table().rows)


@pytest.mark.parametrize(
    ("is_false_alarm", "names"),
    [
        (sample_groups_have_a_finding, NAMES),
        (label_groups_have_a_finding, OF_LABEL_GROUPS),
        (seeds_get_a_dagger, NAMES),
    ],
)
def test_at_most_8_reports_in_100_find_something_in_chance(is_false_alarm, names):
    rng = np.random.default_rng(0)
    counts = {name: sum(is_false_alarm(rng, name) for _ in range(4)) for name in names}
    assert sum(counts.values()) <= 0.08 * 4 * len(names) and max(counts.values()) <= 2


def test_many_measures_and_systems_share_one_chance_of_a_dagger():
    rng, count = np.random.default_rng(0), 0
    measures = ["flat_f1", "flat_f1(depth=1)", "flat_f1(labels=[1,2,3,4,5,6])"]
    for _ in range(60):
        true = rng.choice(LEAVES, 150)
        systems = [answers(rng, "flat_f1", true) for _ in range(4)]
        result = comparison("flat_f1", true, systems, measures=measures)
        count += "†" in repr(result.paper_table().rows)
    assert count <= 0.08 * 60


def test_a_mean_over_classes_is_not_held_against_small_groups():
    rng = np.random.default_rng(0)
    true = rng.integers(200, size=2000)
    pred = np.where(rng.random(2000) < 0.7, true, rng.integers(200, size=2000))
    options = {"groups": np.arange(2000) % 40, "measures": ["flat_f1_macro"], "n_resamples": 20}
    by = sh.evaluate_by(true, pred, ci=True, **options)
    assert np.mean([x["flat_f1_macro"] for x in by.values()]) < by.overall["flat_f1_macro"] - 0.1
    assert by.findings == []
    pred[7::40] = np.where(rng.random(50) < 0.3, true[7::40], rng.integers(200, size=50))
    (finding,) = sh.evaluate_by(true, pred, ci=True, **options).findings
    assert finding.startswith("The group 7 scores")


@pytest.mark.parametrize("name", ["flat_f1", "hierarchical_f1_macro", "map", "neg_log_loss"])
def test_a_group_that_is_worse_is_found(name):
    rng = np.random.default_rng(0)
    true = rng.choice(LEAVES, 600)
    kind = name.replace("hierarchical", "flat")
    groups = np.arange(600) % 6
    given = answers(rng, kind, true, np.where(groups == 0, 0.5, 0.8))
    (finding,) = breakdown(name, true, given, groups=groups).findings
    assert finding.startswith("The group 0 scores")
    if name != "neg_log_loss":
        given = answers(rng, kind, true, np.where(true % 6 == 0, 0.3, 0.8))
        (finding,) = breakdown(name, true, given, label_groups="branch").findings
        assert finding.startswith("The group 101 scores")


def test_one_sample_makes_no_finding():
    true, pred = ["cat"] * 1000 + ["oak"], ["cat"] * 1000 + ["rose"]
    assert sh.evaluate_by(true, pred, groups=true, ci=True).findings == []
    assert sh.evaluate_by(true, pred, label_groups={"trees": ["oak"]}, ci=True).findings == []


def test_five_seeds_find_a_gain_and_seldom_find_none():
    rng = np.random.default_rng(0)

    def is_significant(gain):
        ease = rng.choice([0.1, 0.9], 3000, p=[0.3, 0.7])
        shifts = rng.normal(0, 0.01, (2, 5, 1)) + np.reshape([0, gain], (2, 1, 1))
        systems = [{"runs": list(x)} for x in (rng.random((2, 5, 3000)) < ease + shifts) + 1]
        result = sh.compare([2] * 3000, systems, measures="flat_f1", n_resamples=200)
        return result.results["system 2"]["flat_f1"]["p_value"] <= 0.05

    assert sum(is_significant(0) for _ in range(50)) <= 4
    assert sum(is_significant(0.04) for _ in range(20)) >= 17


@every_measure
@pytest.mark.parametrize("count", [2, 5])
def test_no_interval_of_few_samples_has_zero_width(name, count):
    true = LEAVES[np.arange(count) % 2]
    given = answers(np.random.default_rng(0), name, LEAVES[:2], 1)[np.arange(count) % 2]
    result = comparison(name, true, [given, given, {"runs": [given] * 2}])
    for cells in result.results.values():
        cell = cells[name]
        assert cell["low"] <= cell["score"] <= cell["high"] and cell["high"] - cell["low"] > 0.1
        assert cell.get("difference_low", -1) < 0 < cell.get("difference_high", 1)
    for bounds in breakdown(name, true, given, groups=range(count)).intervals.values():
        low, high = bounds[name]
        assert not high - low < 0.1  # NaN, where one sample leaves the measure undefined


def test_without_any_variation_an_interval_is_wilsons():
    cell = sh.compare(["a"] * 7, [["a"] * 7]).results["system 1"]["flat_f1"]
    expected = stats.binomtest(7, 7).proportion_ci(method="wilson")
    assert (cell["low"], cell["high"]) == pytest.approx(expected)
    of_class = class_intervals({"a": {"tp": 7, "fp": 0, "fn": 0, "tn": 900}})["a"]
    assert of_class["f1"] == pytest.approx(expected)


@every_measure
def test_the_order_of_rows_runs_and_groups_changes_nothing(name):
    rng = np.random.default_rng(0)
    true, groups = rng.choice(LEAVES, 60), np.arange(60) % 3
    runs = [answers(rng, name, true, np.where(groups == 0, 0.1, 0.9)) for _ in range(3)]

    def results(rows, order):
        systems = [runs[0][rows], runs[1][rows], {"runs": [runs[x][rows] for x in order]}]
        compared = comparison(name, true[rows], systems, n_resamples=25).results
        by = breakdown(name, true[rows], runs[0][rows], groups=groups[rows], n_resamples=10)
        numbers = [x for cells in compared.values() for x in cells[name].values()]
        return numbers + [x for group in range(3) for x in by.intervals[group][name]], by.findings

    numbers, findings = results(np.arange(60), [0, 1, 2])
    assert results(rng.permutation(60), [2, 0, 1]) == (pytest.approx(numbers), findings)


@every_measure
def test_scores_lie_in_the_span_by_which_gates_are_judged(name):
    rng, options = np.random.default_rng(0), options_for(name)
    evaluator = Evaluator(options.pop("measures"), options)
    for accuracy in (0, 1):
        given = answers(rng, name, LEAVES, accuracy)
        prepared = evaluator.prepare(LEAVES, {output_of(name): [given]})
        tally = evaluator.tallies(prepared.systems[0])[name]
        least, most = tally.span
        assert least <= tally.value() <= most + 2e-5  # GMAP's epsilon
        assert most == (0 if name.startswith("neg_") else np.inf if name == "icm" else 1)


def perfect_sets(rng, most):
    """Some samples have no label, some leaves never occur, and one site has no label at all."""
    sets = [set(rng.choice(LEAVES[:20], rng.integers(most + 1)).tolist()) for _ in range(60)]
    return [*sets, set(), set()], [*rng.choice(["north", "south"], 59), "one", "blank", "blank"]


@pytest.mark.parametrize("most", [1, 3])
@pytest.mark.parametrize("ci", [False, True])
@pytest.mark.parametrize("kind", ["groups", "branch", "frequency", "dict"])
def test_a_perfect_prediction_is_perfect_in_every_cell(kind, ci, most):
    true, sites = perfect_sets(np.random.default_rng(most), most)
    grouping = {
        "groups": {"groups": sites},
        "branch": {"label_groups": "branch"},
        "frequency": {"label_groups": "frequency", "train_counts": {1: 99, 2: 3, 30: 3}},
        "dict": {"label_groups": {"odd": LEAVES[::2], "even": LEAVES[1::2]}},
    }[kind]
    by = sh.evaluate_by(true, true, hierarchy=TREE, ci=ci, n_resamples=20, **grouping)
    assert {x for scores in (by.overall, *by.values()) for x in scores.values()} == {1}
    assert by.findings == []


@every_measure
def test_a_perfect_prediction_draws_no_finding(name):
    true = np.random.default_rng(0).choice(LEAVES[:20], 120)
    given = true if output_of(name) == "y_pred" else 1.0 * (true[:, None] == CLASSES)
    assert breakdown(name, true, given, groups=true % 3).findings == []
    if name in OF_LABEL_GROUPS:
        by = breakdown(name, true, given, label_groups="branch")
        assert by.findings == []
        if name not in ("constrained_f1", "neg_violation_rate"):  # which want the ancestors too
            assert list(by.values()) == [pytest.approx(by.overall)] * 6


def test_samples_that_rightly_have_no_label_are_not_held_against_their_group():
    true, sites = [{1}] * 40 + [{1}, set(), set(), set()] * 10, ["north"] * 40 + ["south"] * 40
    assert sh.evaluate_by(true, true, groups=sites, average="samples", ci=True).findings == []


def test_a_group_of_labels_that_is_never_predicted_draws_no_finding_on_its_precision():
    true, pred = [1, 2] * 50, [1, None] * 50
    options = {"label_groups": {"seen": [1], "unseen": [2]}, "ci": True}
    by = sh.evaluate_by(true, pred, measures=["flat_precision"], **options)
    assert by.findings == [] and by.intervals["unseen"]["flat_precision"] == (0, 1)
    (finding,) = sh.evaluate_by(true, pred, measures=["flat_recall"], **options).findings
    assert finding.startswith("The group unseen scores 0.000")


def test_a_group_of_labels_is_scored_on_the_samples_and_classes_that_occur():
    true, pred = [{1}, {1, 2}, {3}, {3}, set()], [{1}, {1}, {2}, {3}, set()]
    measures = ["flat_f1_samples", "flat_f1_macro", "exact_match", "any_correct"]
    by = sh.evaluate_by(true, pred, label_groups={"a": [1, 2, 9], "b": [8]}, measures=measures)
    assert list(by["a"].values()) == pytest.approx([(1 + 2 / 3 + 0) / 3, 1 / 2, 1 / 3, 2 / 3])
    assert np.isnan(list(by["b"].values())).all()
    listed = sh.evaluate(true, pred, labels=[1, 2, 9], measures=measures[:2])
    assert list(listed.values()) == pytest.approx([(1 + 2 / 3) / 5, 1 / 3])


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 2 / 3), ({"zero_division": 0}, 1 / 3), ({"average": "micro"}, 2 / 3)],
)
def test_lca_of_a_sample_that_is_rightly_given_no_label(options, expected):
    true, pred = [{1}, set(), {2}], [{1}, set(), set()]
    assert sh.lca_f1_score(true, pred, hierarchy=TREE, **options) == pytest.approx(expected)


@pytest.mark.parametrize("ci", [False, True])
def test_ten_times_the_groups_of_labels_need_about_the_same_memory(ci):
    def peak(n_branches):
        hierarchy = sh.Hierarchy([(f"t{i % n_branches}", f"c{i}") for i in range(200)])
        true = [{f"c{i % 200}", f"c{i % 7}"} for i in range(6000)]
        options = {"hierarchy": hierarchy, "label_groups": "branch", "n_resamples": 5}
        tracemalloc.start()
        sh.evaluate_by(true, true[::-1], ci=ci, **options)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(2)  # This loads what is loaded once.
    assert peak(40) < 1.5 * peak(4)


def test_files_score_a_sample_that_is_rightly_given_no_label_as_the_library_does(write):
    write("g", '{"id": "a", "labels": ["cat"]}\n{"id": "b", "labels": []}\n')
    report = sh.files.evaluate("g", "g", hierarchy=sh.Hierarchy([], nodes=["cat", "dog"]))
    assert "lca_f1" in report.scores and set(report.scores.values()) == {1}


def test_the_signature_says_whether_lca_was_given_a_zero_division():
    options = {"hierarchy": TREE, "measures": ["flat_f1", "lca_f1"]}
    usual, given = (sh.evaluate([1], [1], **options | x) for x in ({}, {"zero_division": 0}))
    assert usual.signature != given.signature
