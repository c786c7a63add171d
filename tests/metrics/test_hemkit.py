import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sklearn_hier as sh
from sklearn_hier import Hierarchy, hemkit_scores
from tests.helpers import naive
from tests.helpers.measures import per_sample
from tests.helpers.strategies import problems, random_problem


@given(problems(size=22, samples=12, fewest=1, most=6), st.sampled_from([1, 2, 4, None]))
def test_against_the_spelt_out_steps(problem, limit):
    edges, true, pred = problem
    numbers = dict(enumerate(random.Random(str(edges)).sample(range(1, 60), 30)))
    renumbered = [(numbers[parent], numbers[child]) for parent, child in edges]
    expected = [
        naive.hemkit(renumbered, *({numbers[x] for x in own} for own in pair), limit or 99)
        for pair in zip(true, pred)
    ]
    values = per_sample(
        true, pred, hierarchy=Hierarchy(edges), numbering=numbers, max_distance=limit
    )
    np.testing.assert_allclose(values, expected)


def test_an_empty_side_scores_zero():
    scores = hemkit_scores([{2}, set()], [set(), {2}], hierarchy=Hierarchy([(1, 2)]))
    assert set(scores.values()) == {0}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"numbering": None}, "breaks ties between ancestors by label number"),
        ({"numbering": {"b": 1}}, "lacks 'a'"),
        ({"numbering": {"a": 1, "b": 1}}, "share the number 1"),
        ({"numbering": {"a": 0, "b": 1}}, "positive integers"),
        ({"hierarchy": Hierarchy([(0, 1)]), "numbering": None}, "positive integers"),
        ({"max_distance": 0}, "max_distance must be a positive integer"),
        (
            {"hierarchy": Hierarchy([("a", "b"), ("b", "c"), ("c", "b")], cycles="merge")},
            "no defined scores on a hierarchy with cycles",
        ),
    ],
)
def test_refusals(fault, message):
    sound = {"hierarchy": Hierarchy([("a", "b")]), "numbering": {"a": 1, "b": 2}}
    assert hemkit_scores(["b"], ["b"], **sound)["LCA-F"] == 1
    faulty = sound | fault
    y = [faulty["hierarchy"].labels[-1]]
    with pytest.raises(ValueError, match=message):
        hemkit_scores(y, y, **faulty)
    with pytest.raises(ValueError, match=message):
        sh.get_scorer("hemkit_lca_f1", **faulty)


def test_flat_figures():
    scores = sh.bioasq_flat_scores([{"a", "b"}, {"a"}], [{"a", "x", "y"}, {"a"}])
    expected = [5 / 8, 2 / 3, 3 / 4, 7 / 10, 1 / 3, 1 / 2, 1 / 2, 1 / 2, 2 / 3, 4 / 7]
    assert list(scores.values()) == pytest.approx(expected)


def test_command_on_numbers_and_names(write, command):
    flags = [
        "--lines",
        "-g",
        write("g", "2\n"),
        "-p",
        write("p", "3\n"),
        "-H",
        write("h", "1 2\n1 3\n"),
        "--hemkit",
    ]
    report = command.json(*flags, "--ci")
    assert (len(report["bioasq"]), report["bioasq"]["LCA-F"]) == (16, 0.5)
    assert report["bioasq_intervals"]["LCA-F"] == pytest.approx([0.103, 0.897], abs=0.001)
    write("h", "top 2\ntop 3\n")
    assert "--numbering FILE" in command.refusal(*flags)
    assert (
        command.json(*flags, "--numbering", write("n", "top 1\n2 2\n3 3\n"))["bioasq"]
        == report["bioasq"]
    )
    assert "n, line 2" in command.refusal(*flags, "--numbering", write("n", "top 1\n2 1\n"))


@pytest.mark.parametrize(
    ("limit", "key", "first"), [(4, "hemkit_d4", 6), (None, "hemkit_unlimited", 10)]
)
def test_mesh(mesh, reference, command, limit, key, first):
    options = {"hierarchy": mesh.hierarchy, "numbering": mesh.numbering, "max_distance": limit}
    values = per_sample(mesh.true, mesh.pred, n_jobs=2, **options)
    np.testing.assert_allclose(values, mesh.expected[:, first : first + 4], rtol=0, atol=1e-8)
    folder = reference / "mesh"
    expected = json.loads((folder / "expected.json").read_text())
    report = command.json(
        "--lines",
        "-g",
        folder / "gold.txt",
        "-p",
        folder / "mti.txt",
        "-H",
        folder / "hierarchy.txt",
        "--hemkit",
        "--numbering",
        folder / "numbering.txt",
        "--max-distance",
        limit,
    )
    assert report["bioasq"] == pytest.approx(expected[key] | expected["bioasq_flat"], abs=1e-8)


def test_small_cases(reference):
    cases = json.loads((reference / "lca/small_cases.json").read_text())
    for case in (case for case in cases if "hemkit" in case):
        limit, *expected = case["hemkit"].values()
        values = per_sample(
            [set(case["true"])],
            [set(case["pred"])],
            hierarchy=Hierarchy(case["edges"]),
            max_distance=limit,
        )
        assert values[0] == pytest.approx(expected, abs=1e-8), case


def test_one_hierarchy_under_several_numberings():
    edges, true, pred = random_problem(random.Random(0), samples=30, fewest=1)
    hierarchy, results = Hierarchy(edges), set()
    for seed in range(8):
        numbers = random.Random(seed).sample(range(1, 999), len(hierarchy.labels))
        numbering = dict(zip(hierarchy.labels, numbers))
        figures = hemkit_scores(true, pred, hierarchy=hierarchy, numbering=numbering)
        assert figures == hemkit_scores(true, pred, hierarchy=Hierarchy(edges), numbering=numbering)
        results.add(figures["LCA-F"])
    assert len(results) > 1
