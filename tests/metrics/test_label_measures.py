"""Each family against independent answers."""

import json
import random

import numpy as np
import pytest
from hypothesis import given
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

import sklearn_hier as sh
from sklearn_hier import Hierarchy
from tests.helpers import naive
from tests.helpers.measures import by_program, rows
from tests.helpers.strategies import problems, random_problem

AVERAGES = ["micro", "samples", "macro", "weighted", None]


@pytest.mark.parametrize("include_root", [False, True])
@given(problems())
def test_hierarchical_counts(include_root, problem):
    edges, true, pred = problem
    counts = sh.hierarchical_counts(
        true, pred, hierarchy=Hierarchy(edges), include_root=include_root
    )
    assert rows(counts) == [
        naive.hierarchical(edges, *pair, include_root) for pair in zip(true, pred)
    ]


@given(problems(size=18, samples=20))
def test_lca_kernel_against_enumeration(problem):
    edges, true, pred = problem
    expected = [naive.lca(edges, *pair) for pair in zip(true, pred)]
    assert rows(sh.lca_counts(true, pred, hierarchy=Hierarchy(edges))) == expected


@given(problems(samples=3))
def test_lca_program_against_enumeration(problem):
    edges, true, pred = problem
    expected = [naive.lca(edges, *pair) for pair in zip(true, pred)]
    assert by_program(true, pred, Hierarchy(edges)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_lca_kernel_against_program_on_large_samples(seed):
    rng = random.Random(seed)
    edges = [(rng.randrange(n // 4 + 1, n // 2 + 2), n) for n in range(4, 400) for _ in range(2)]
    hierarchy = Hierarchy(edges)
    true, pred = ([set(rng.sample(hierarchy.labels, 15)) for _ in range(8)] for _ in range(2))
    assert rows(sh.lca_counts(true, pred, hierarchy=hierarchy)) == by_program(true, pred, hierarchy)


@pytest.mark.parametrize(
    ("name", "size"),
    [("ENTRIES", 30), ("TASKS", 1), ("HEADS", 8), ("OPTIONS", 2), ("ITEMS", 6), ("CELLS", 4)],
)
def test_lca_is_exact_when_scratch_space_runs_out(monkeypatch, name, size):
    edges, true, pred = random_problem(random.Random(3), size=18, samples=25)
    expected = rows(sh.lca_counts(true, pred, hierarchy=Hierarchy(edges)))
    monkeypatch.setattr(f"sklearn_hier.metrics._kernels.lca_search.{name}", size)
    assert rows(sh.lca_counts(true, pred, hierarchy=Hierarchy(edges))) == expected


@pytest.mark.parametrize("n_jobs", [2, -1])
def test_threads_change_nothing(n_jobs):
    edges, true, pred = random_problem(random.Random(0), size=40, samples=3000)
    one, many = (
        sh.lca_counts(true, pred, hierarchy=Hierarchy(edges), n_jobs=n) for n in (1, n_jobs)
    )
    assert rows(one) == rows(many)


@given(problems(fewest=1, most=1))
def test_distances(problem):
    edges, true, pred = problem
    values = np.array([naive.distance_and_height(edges, *t, *p) for t, p in zip(true, pred)])
    wrong = [t != p for t, p in zip(true, pred)]
    hierarchy = Hierarchy(edges)
    assert sh.tree_distance(true, pred, hierarchy=hierarchy) == pytest.approx(values[:, 0].mean())
    assert sh.mistake_severity(true, pred, hierarchy=hierarchy) == pytest.approx(
        values[wrong, 1].mean()
    )


def test_distances_take_one_label_with_or_without_ancestors(taxa):
    assert sh.tree_distance([{"cat", "animal"}], ["dog"], hierarchy=taxa) == 2
    assert sh.mistake_severity(["cat"], ["cat"], hierarchy=taxa) == 0
    with pytest.raises(ValueError, match="sample 1 of y_pred has 2"):
        sh.tree_distance(["cat", "cat"], [{"cat"}, {"cat", "oak"}], hierarchy=taxa)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("zero_division", [0, 1, np.nan])
@pytest.mark.parametrize("seed", range(6))
def test_averages_equal_scikit_learn(average, zero_division, seed):
    edges, true, pred = random_problem(random.Random(seed), samples=12)
    hierarchy = Hierarchy(edges, root=None)
    options = {
        "average": average,
        "zero_division": zero_division,
        "beta": [1, 2, 0.5][seed % 3],
        "sample_weight": np.arange(1, 13) / 7 if seed % 2 else None,
    }
    closed = [[set(s).union(*map(hierarchy.ancestors, s)) for s in side] for side in (true, pred)]
    for function, sets in [
        (sh.flat_precision_recall_fscore, (true, pred)),
        (sh.hierarchical_precision_recall_fscore, closed),
    ]:
        for labels in (None, list(hierarchy.labels[:1:-1])):
            columns = labels or sorted(set().union(*sets[0], *sets[1]))
            binarizer = MultiLabelBinarizer(classes=columns).fit([])
            matrices = [binarizer.transform([s & set(columns) for s in side]) for side in sets]
            expected = precision_recall_fscore_support(*matrices, **options)[:3]
            actual = function(true, pred, hierarchy=hierarchy, labels=labels, **options)
            np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", None])
def test_flat_single_labels_equal_scikit_learn(average):
    true, pred = np.random.default_rng(0).choice(list("abcde"), size=(2, 50))
    expected = precision_recall_fscore_support(true, pred, average=average)[:3]
    np.testing.assert_allclose(
        sh.flat_precision_recall_fscore(true, pred, average=average), expected
    )


@given(problems())
def test_any_correct(problem):
    _, true, pred = problem
    expected = np.mean([bool(t & p) for t, p in zip(true, pred)])
    assert sh.any_correct_score(true, pred) == pytest.approx(expected)


def test_fbeta(taxa):
    arguments = {"y_true": ["cat"], "y_pred": ["animal"], "hierarchy": taxa}
    for function in (sh.hierarchical_fbeta_score, sh.lca_fbeta_score):
        assert [function(**arguments, beta=b) for b in (0, 2, np.inf)] == pytest.approx(
            [1, 5 / 9, 0.5]
        )


def test_only_an_undefined_score_warns(taxa, recwarn):
    assert sh.hierarchical_f1_score(["cat"], [set()], hierarchy=taxa) == 0
    assert not recwarn
    with pytest.warns(UndefinedMetricWarning, match="Precision"):
        assert sh.hierarchical_precision_score(["cat"], [set()], hierarchy=taxa) == 0


class TestCasesThatOthersGetWrong:
    @pytest.mark.parametrize(
        ("true", "pred", "expected"),
        [
            ([["A", "Other"]], [["B", "Other"]], 0),
            ([["A", None]], [["B", None]], 0),
            ([[1, 2], [0, 1]], [["1", "2"], ["0", "1"]], 1),
            (np.array([[0, 1], [1, 0]]), np.array([["0", "1"], ["1", "0"]]), 1),
            ([[["A", "a"], ["B", "b"]]], [[["A", "a"]]], 2 / 3),
            ([["401", "401.9"]], [["410", "410.9"]], 0),
        ],
    )
    def test_paths(self, true, pred, expected):
        assert sh.hierarchical_f1_score(true, pred, hierarchy="paths") == pytest.approx(expected)

    def test_a_string_is_not_iterated(self):
        hierarchy = Hierarchy([("401", "401.9"), ("410", "410.9")])
        assert sh.hierarchical_f1_score(["401.9"], ["410.9"], hierarchy=hierarchy) == 0

    def test_a_wholly_wrong_sample_is_no_zero_division(self, taxa):
        options = {"hierarchy": taxa, "average": "samples", "zero_division": 1}
        assert sh.hierarchical_f1_score(["cat", "cat"], ["cat", "oak"], **options) == 0.5

    def test_every_ancestor_on_a_dag_counts(self):
        hierarchy = Hierarchy([(0, 1), (1, 2), (2, 3), (3, 4), (0, 5), (5, 4), (1, 6)])
        scores = sh.hierarchical_precision_recall_fscore([4], [6], hierarchy=hierarchy)
        assert scores[:2] == (1 / 2, 1 / 5)


class TestReference:
    def test_mesh(self, mesh, reference):
        expected = json.loads((reference / "mesh/expected.json").read_text())
        for family, columns in (("hierarchical", slice(0, 3)), ("lca", slice(3, 6))):
            counts = getattr(sh, f"{family}_counts")(mesh.true, mesh.pred, hierarchy=mesh.hierarchy)
            np.testing.assert_array_equal(np.array(counts).T, mesh.expected[:, columns])
            for average, values in expected[family].items():
                function = getattr(sh, f"{family}_precision_recall_fscore")
                scores = function(mesh.true, mesh.pred, hierarchy=mesh.hierarchy, average=average)
                assert scores == pytest.approx(values, abs=1e-12)

    def test_mesh_by_program(self, mesh):
        chosen = [*range(60), 104, 571]  # 42, 104 and 571 can trip the solver's presolve
        counts = by_program(
            *([side[i] for i in chosen] for side in (mesh.true, mesh.pred)), mesh.hierarchy
        )
        np.testing.assert_array_equal(counts, mesh.expected[chosen, 3:6])

    def test_small_cases(self, reference):
        for case in json.loads((reference / "lca/small_cases.json").read_text()):
            sides, hierarchy = ([set(case["true"])], [set(case["pred"])]), Hierarchy(case["edges"])
            assert rows(sh.hierarchical_counts(*sides, hierarchy=hierarchy)) == [
                tuple(case["hierarchical"])
            ]
            assert rows(sh.lca_counts(*sides, hierarchy=hierarchy)) == [tuple(case["lca"])]

    def test_gene_ontology(self, reference):
        header, body = (reference / "arff/clus_go/pheno_GO.test.arff").read_text().split("@DATA")
        hierarchy = Hierarchy(edge.split("/") for edge in header.split()[-1].split(","))
        true = [line.rpartition(",")[2].split("@") for line in body.split()]
        counts = sh.lca_counts(true, true[1:] + true[:1], hierarchy=hierarchy)
        expected = np.loadtxt(reference / "lca/go_expected.tsv", skiprows=1)
        np.testing.assert_array_equal(np.array(counts).T, expected)
