"""`filter_pairs` gives what leaving those scores out would give."""

import random
from dataclasses import replace

import numpy as np
import pytest

import sklearn_hier as sh
from tests.helpers.subjects import OF_RANKINGS, as_dense, as_records, as_sparse, for_each


@for_each(
    [
        subject
        for subject in OF_RANKINGS
        if "distance" not in subject.name and subject.name != "mistakes"
    ]
)
def test_filtered_scores_are_not_listed(subject):
    problem, rng = subject.problem(0, complete=True), random.Random(0)
    pairs = [(row, label) for row in range(10) for label in rng.sample(problem.classes, 3)]
    rows = enumerate(problem.scores)
    left = [{x: score for x, score in row.items() if (i, x) not in pairs} for i, row in rows]
    weights = [0] + [1] * 9  # The rows are those given, and not those that count.
    expected = subject.twin(replace(problem, scores=left).of_rows(range(1, 10)))
    options = subject.options(problem)
    for container, given in (
        (as_dense, pairs),
        (as_sparse, np.array(pairs) * 1.0),
        (as_records, pairs),
    ):
        data = {"y_score": container(problem.scores, problem.classes), "sample_weight": weights}
        found = sh.evaluate(problem.true, **data, filter_pairs=given, **options)
        total = sh.Accumulator(**options).update(problem.true, **data, filter_pairs=given).compute()
        assert found == total == expected
        assert "filter-pairs" in found.signature == total.signature


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(1, "a")], "rows from 0 to 0"),
        ([0, 1], r"\(row, label\) pairs"),
        ([(0, 1)], "different types"),
        ([(0, "c")], "no column"),
    ],
)
def test_refusals(pairs, message):
    options = {"y_score": [[0.9, 0.1]], "classes": ["a", "b"], "suite": "xmc"}
    assert sh.evaluate(["b"], filter_pairs=[(0, "a")], **options)["precision@1"] == 1
    with pytest.raises(ValueError, match=message):
        sh.evaluate(["b"], filter_pairs=pairs, **options)


def test_the_command(write, command):
    scores = "x\t1\t0.9\nx\t2\t0.5\ny\t1\t0.9\ny\t2\t0.5\n"
    flags = ["-g", write("g", "x\t2\ny\t2\n"), "-p", write("p", scores), "--suite", "xmc"]
    report = command.json(*flags, "--filter-pairs", write("f", "y 1\n"))
    assert report["scores"]["precision@1"] == 0.5
    assert "none of its labels" in command.refusal(*flags, "--filter-pairs", write("f", "y one\n"))
    assert "line 2" in command.refusal(*flags, "--filter-pairs", write("f", "y 1\nz 1\n"))
    flags = ["-g", write("g", "2\n2\n"), "-p", write("p", "1:0.9 2:0.5\n1:0.9 2:0.5\n"), "--lines"]
    report = command.json(*flags, "--suite", "xmc", "--filter-pairs", write("f", "0 1\n1 1\n"))
    assert report["scores"]["precision@1"] == 1
