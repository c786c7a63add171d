"""Following labels through a pipeline."""

import itertools
import json
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import sklearn_hier as sh
from sklearn_hier import stage_analysis

COUNT = 4
SETS = st.lists(st.sets(st.sampled_from(["a", "b", "c", "other"])), min_size=COUNT, max_size=COUNT)
FILTERS = st.lists(st.booleans(), min_size=COUNT, max_size=COUNT)


def changes(analysis, *keys):
    return [[stage[key] for key in keys] for stage in analysis.stages]


@given(SETS, st.lists(SETS | FILTERS, max_size=3), SETS, st.lists(FILTERS, max_size=1))
def test_losses_and_gains_add_up(true, first, labels, last):
    stages = [*first, labels, *last]
    negative = {"other"} & set().union(*true)
    states, passed = [true], [True] * COUNT
    for stage in stages:
        is_filter = isinstance(stage[0], bool)
        passed = [a and b for a, b in zip(passed, stage)] if is_filter else passed
        states.append(
            [x if ok else negative for x, ok in zip(states[-1] if is_filter else stage, passed)]
        )
    truth, *pairs = ({(i, x) for i, row in enumerate(state) for x in row} for state in states)
    analysis = stage_analysis(true, {f"s{i}": stage for i, stage in enumerate(stages)})
    assert changes(analysis, "lost", "regained", "added") == [
        [len(truth & a - b), len(truth & b - a), len(b - a - truth)]
        for a, b in itertools.pairwise([truth, *pairs])
    ]
    misses, alarms = len(truth - pairs[-1]), len(pairs[-1] - truth)
    assert sum(lost - back for lost, back in changes(analysis, "lost", "regained")) == misses
    assert (analysis.misses, analysis.false_alarms) == (misses, alarms)
    assert sum(stage["errors"] for stage in analysis.stages) == misses + alarms
    if not isinstance(stages[0][0], bool):
        assert sum(a - b for a, b in changes(analysis, "added", "removed")) == alarms
    final = analysis.stages[-1]
    assert final["scores"]["flat_f1"] == sh.flat_f1_score(true, states[-1], zero_division=0)
    best = [t & p for t, p in zip(true, states[-1])]
    assert final["reachable"]["flat_f1"] == sh.flat_f1_score(true, best, zero_division=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("faulty", ["filter", "candidates", "reranker", "threshold"])
def test_the_stage_with_planted_errors_ranks_first(faulty, seed):
    rng = random.Random(seed)

    def works(stage):
        return rng.random() > (0.4 if stage == faulty else 0.02)

    pools = [[f"c{x}" for x in rng.sample(range(99), 20)] for _ in range(300)]
    true = [set(pool[:3]) for pool in pools]
    candidates = [[x for x in pool[::-1] if works("candidates")] for pool in pools]
    reranked = [
        sorted(row, key=lambda x, t=t: x not in t or not works("reranker"))[:5]
        for row, t in zip(candidates, true)
    ]
    stages = {
        "filter": [works("filter") for _ in true],
        "candidates": candidates,
        "reranker": reranked,
        "threshold": [
            [x for x in row if (x in t) == works("threshold")] for row, t in zip(reranked, true)
        ],
    }
    analysis = stage_analysis(true, stages)
    assert analysis.ranking[0] == max(analysis.stages, key=lambda x: x["lost"])["name"] == faulty
    assert analysis.findings[0].startswith(f"{faulty} causes")


def test_what_a_filter_spared_is_unknown_unless_the_next_stage_saw_it():
    true, verdicts = ["flu", "flu", "other"], np.array([1, 0, 0])
    unseen, seen = (
        stage_analysis(true, {"filter": verdicts, "model": ["flu", *rest]}, ids=["a", "b", "c"])
        for rest in ([None, None], ["flu", "flu"])
    )
    assert changes(unseen, "lost", "removed", "errors") == [[1, None, 2], [0, 0, 0]]
    assert changes(seen, "lost", "removed", "errors") == [[1, 1, 2], [0, 0, 0]]
    assert unseen.stages[0]["examples"]["lost"] == ["b"]
    assert unseen.stages[0]["scores"]["filter_recall"] == 0.5
    assert "unknown" in str(pickle.loads(pickle.dumps(unseen)))
    assert json.loads(json.dumps(unseen.to_dict()))["stages"][0]["removed"] is None
    assert unseen.to_frame()["name"].tolist() == ["filter", "model"]


def test_a_reranker_loses_what_it_leaves_below_the_cut():
    true = {"q1": {"a": 1, "x": 0}, "q2": {"b", "c"}}
    stages = {
        "bm25": {"q1": ["a", "x"], "q2": ["x", "b"]},
        "reranker": {"q1": {"x": 0.9, "a": 0.1}, "q2": [("x", 0.2), ("b", 0.3)]},
    }
    cut, whole = stage_analysis(true, stages, k=1), stage_analysis(true, stages)
    assert (changes(cut, "lost"), changes(whole, "lost")) == ([[1], [1]], [[1], [0]])
    assert cut.stages[1]["examples"]["lost"] == ["q1"]
    assert [x["scores"]["map"] for x in whole.stages] == [0.625, 0.5]
    assert cut.stages[0]["reachable"]["map"] == 0.75
    lists = {"first": [["a", "x"]], "second": [["x", "a"]]}
    assert [x["scores"]["map"] for x in stage_analysis(["a"], lists).stages] == [1, 0.5]


@pytest.mark.parametrize("form", [list, np.array, sparse.csr_array])
def test_scores_indicators_and_spellings(form):
    hierarchy, classes = sh.Hierarchy.icd9(["250.00", "401.9"]), ["250.00", "401.9"]
    stages = {"scores": form([[0.4, 0.0], [0.7, 0.6]]), "cut": form([[0, 0], [1, 1]])}
    analysis = stage_analysis(
        [{"25000", "4019"}, {"4019"}], stages, hierarchy=hierarchy, classes=classes
    )
    assert changes(analysis, "lost", "added") == [[1, 1], [1, 0]]
    assert "lca_f1" in analysis.stages[1]["scores"]


@pytest.mark.parametrize(
    ("true", "stages", "options", "message"),
    [
        ([1, 2], {"s": [0, 1]}, {}, "labels or a filter's verdicts"),
        (["a", "b"], {"s": [True, False]}, {}, "All the stages are filters"),
        (["a", "b"], {"s": [True], "t": ["a", "b"]}, {}, "1 verdicts for 2"),
        (["a"], {"s": [{"a", "b"}]}, {"k": 1}, "no order"),
        (["a"], [["a"]], {}, "must be a dict"),
        (["a"], {"s": [7]}, {}, "different types"),
    ],
)
def test_refusals(true, stages, options, message):
    with pytest.raises(ValueError, match=message):
        stage_analysis(true, stages, **options)


@pytest.mark.parametrize("flag", ["-p", "-b"])
@pytest.mark.parametrize(
    "verdicts", ["d1\t1\nd2\t0\nd3\t0\nd4\t1\n", "id,keep\nd1,yes\nd2,no\nd4,yes\n"]
)
def test_command(flag, verdicts, write, command):
    flags = [
        "stages",
        "-g",
        write("g", "d1\ta\tb\nd2\ta\nd3\tother\nd4\tc\n"),
        flag,
        write("f", verdicts),
    ]
    flags += [
        "-p",
        write("s", "d1\ta\t0.9\nd1\tb\t0.2\nd1\tc\t0.6\nd4\ta\t0.3\n"),
        "--threshold",
        0.5,
    ]
    report = command.json(*flags)
    assert [[x[key] for key in ("name", "lost", "removed")] for x in report["stages"]] == [
        ["f", 1, None],
        ["s", 1, 0],
        ["threshold 0.5", 1, 1],
    ]
    assert (report["misses"], report["n_missing"]) == (3, 0)
    for output_format in ("text", "csv", "latex", "html"):
        assert "unknown" in command.run(*flags, "--format", output_format).out


def test_command_on_trec_runs(write, command):
    runs = [
        write(name, "".join(f"q1 Q0 {x} {i} {9 - i} t\n" for i, x in enumerate(name)))
        for name in ("axb", "xab")
    ]
    flags = (
        "stages",
        "-g",
        write("g", "q1 0 a 2\nq1 0 c 1\nq1 0 x 0\n"),
        "-p",
        runs[0],
        "-p",
        runs[1],
    )
    assert [x["lost"] for x in command.json(*flags, "-k", 1)["stages"]] == [1, 1]
    stages = command.json(*flags, "--retrieval", "--relevance-level", 2)["stages"]
    assert [(x["lost"], x["scores"]["map"]) for x in stages] == [(0, 1), (0, 0.5)]


def test_labels_that_are_0_and_1_are_no_filter(write, command):
    flags = "stages", "-g", write("g", "d1\t0\nd2\t1\n"), "-p", write("p", "d1\t1\nd2\t1\n")
    assert [(x["kind"], x["lost"]) for x in command.json(*flags)["stages"]] == [("labels", 1)]
