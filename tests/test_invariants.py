"""Every hard-label measure in the table, crossed with every invariant."""

import copy
import random

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sklearn_hier import Hierarchy
from sklearn_hier.scorers import MEASURES, tallies
from sklearn_hier.scorers._table import keywords, taken_by
from tests.strategies import random_problem

CASES = [
    (name, average)
    for name, measure in MEASURES.items()
    if not measure.needs_scores
    for average in (
        filter(None, measure.averages) if "average" in keywords(measure.function) else [None]
    )
]


class Case:
    def __init__(self, name, average, seed):
        self.name, self.rng = name, random.Random(seed)
        single = {"fewest": 1, "most": 1} if name.startswith("neg_") else {}
        self.edges, self.true, self.pred = random_problem(self.rng, samples=10, **single)
        self.nodes = sorted({node for edge in self.edges for node in edge})
        self.params = {
            "hierarchy": Hierarchy(self.edges),
            "average": average,
            "beta": 2,
            "zero_division": 0,
        }
        self.expected = pytest.approx(self.score(self.true, self.pred))

    def score(self, true, pred, **params):
        function = MEASURES[self.name].function
        return function(true, pred, **taken_by(function, self.params | params))


@pytest.fixture(params=[(*case, seed) for case in CASES for seed in range(2)], ids=str)
def case(request):
    return Case(*request.param)


def test_renaming(case):
    names = dict(zip(case.nodes, case.rng.sample([f"n{i}" for i in range(99)], len(case.nodes))))
    hierarchy = Hierarchy([(names[p], names[c]) for p, c in case.edges])
    true, pred = ([{names[x] for x in row} for row in side] for side in (case.true, case.pred))
    numbering = {name: node for node, name in names.items()}
    assert case.score(true, pred, hierarchy=hierarchy, numbering=numbering) == case.expected


def test_order_of_edges_rows_and_labels(case):
    order = case.rng.sample(range(10), 10)
    true, pred = (
        [sorted(side[i], reverse=True) * 2 for i in order] for side in (case.true, case.pred)
    )
    assert case.score(true, pred, hierarchy=Hierarchy(case.edges[::-1])) == case.expected


def forms(sets, classes):
    dense = np.array([[label in row for label in classes] for row in sets])
    return [
        [tuple(row) for row in sets],
        pd.Series(sets, index=range(99, 99 - len(sets), -1)),
        np.array([[*row, *[np.nan] * (5 - len(row))] for row in sets]),
        [[*row, "", None] for row in sets],
        dense,
        dense.astype(int).tolist(),
        dense.astype(float),
        sparse.csr_matrix(dense),
        sparse.coo_array(dense.astype(np.int8)),
        pd.DataFrame(dense.astype(int), columns=classes),
    ]


def test_input_form(case):
    classes = case.rng.sample(case.nodes, len(case.nodes))
    true, pred = forms(case.true, classes), forms(case.pred, classes)
    for pair in [*zip(true, pred), *zip(true, pred[3:] + pred[:3])]:
        before = copy.deepcopy(pair)
        assert case.score(*pair, classes=classes) == case.expected
        assert repr(pair[0]) == repr(before[0]) or isinstance(pair[0], pd.Series)


def test_integer_weights_equal_repeated_rows(case):
    weights = [1] + [case.rng.randrange(4) for _ in range(9)]
    true, pred = (
        [row for row, w in zip(side, weights) for _ in range(w)] for side in (case.true, case.pred)
    )
    weighted = case.score(case.true, case.pred, sample_weight=weights)
    assert weighted == pytest.approx(case.score(true, pred))


def test_block_size(case, monkeypatch):
    monkeypatch.setattr("sklearn_hier._limits.BLOCK_ENTRIES", 7)
    assert case.score(case.true, case.pred, hierarchy=Hierarchy(case.edges)) == case.expected


@pytest.mark.parametrize(("name", "average"), [c for c in CASES if MEASURES[c[0]].family])
def test_tallies_give_the_functions_value(name, average):
    case = Case(name, average, 0)
    value = tallies([name], case.true, case.pred, **case.params)[name].value()
    assert (-value if MEASURES[name].is_loss else value) == case.expected
