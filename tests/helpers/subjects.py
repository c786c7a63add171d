"""Each measure and suite as the subject of a test, with random problems in every container."""

import pickle
import random
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import sklearn_hier as sh
from sklearn_hier.evaluation import Suite, parse_name
from tests.helpers import twins
from tests.helpers.measures import CALIBRATION, MEASURES, SINGLE_LABEL
from tests.helpers.strategies import random_edges

COUNT = 10


@dataclass(frozen=True)
class Subject:
    """A measure, or a suite with the kind of output that it is given."""

    name: str
    output: str
    is_suite: bool = False

    def __str__(self):
        return f"{self.name}-{self.output}"

    @property
    def measures(self):
        if not self.is_suite:
            return {self.name: parse_name(self.name)[0]}
        entries = Suite(self.name, (self.output,)).entries({"hierarchy": "paths"})
        return {key: entry.measure for key, entry in entries.items()}

    def lacking(self, keyword):
        return [key for key, x in self.measures.items() if keyword not in x.parameters]

    def twin(self, problem):
        if self.is_suite:
            return pytest.approx(twins.SUITES[self.name, self.output](problem), abs=1e-6)
        return pytest.approx({self.name: twins.MEASURES[self.name](problem)}, abs=1e-6)

    def options(self, problem, **changes):
        options = {"hierarchy": sh.Hierarchy(problem.edges), "classes": problem.classes}
        options |= {key: getattr(problem, key) for key in ("labels", "depth")}
        options = {key: value for key, value in options.items() if value is not None}
        if self.is_suite:
            return options | {"suite": self.name} | changes
        needed = {"k": twins.K, "beta": twins.BETA, "n_train": twins.N_TRAIN}
        needed["train_counts"] = {node: node for node in problem.nodes}
        options |= {key: value for key, value in needed.items() if not self.lacking(key)}
        return options | {"measures": [self.name]} | changes

    def problem(self, seed, complete=False):
        """Rows have ties and zeros. Unless they are `complete`, most list only some classes."""
        rng = random.Random(seed)
        edges = [*random_edges(rng, 9, most_parents=1), (20, 21), (21, 22)]
        nodes = sorted({node for edge in edges for node in edge})
        classes = rng.sample(nodes, len(nodes) - 1)
        is_single = self.name in (*SINGLE_LABEL, "mistakes")
        if self.name == "mistakes":
            classes, complete = rng.sample(nodes, len(nodes)), True

        def labels(pool):
            return set(rng.sample(pool, 1 if is_single else rng.randint(0, 3)))

        def row(place):
            if self.name in CALIBRATION:
                draws = rng.choices(classes, k=8)
                return {x: draws.count(x) / 8 for x in (classes if complete else set(draws))}
            fewest = twins.K if is_single else 0
            count = rng.randint(fewest, 7) if place else fewest
            lowest = -2 if seed % 2 and not self.is_suite else 0
            listed = rng.sample(classes, len(classes) if complete else count)
            return {label: rng.randint(lowest, 7) / 8 for label in listed}

        true, pred = ([labels(pool) for _ in range(COUNT)] for pool in (nodes, classes))
        return twins.Problem(edges, classes, true, pred, list(map(row, range(COUNT))))

    def given(self, problem):
        return {self.output: problem.scores if self.output == "y_score" else problem.pred}


SUBJECTS = [
    *(Subject(name, measure.takes.output) for name, measure in MEASURES.items()),
    *(Subject(f"roc_auc_{average}", "y_score") for average in ("micro", "weighted")),
    *(Subject(name, output, True) for name, output in twins.SUITES),
]
OF_SCORES = [subject for subject in SUBJECTS if subject.output == "y_score"]
OF_RANKINGS = [x for x in OF_SCORES if all(each.takes.ranks for each in x.measures.values())]


def for_each(subjects):
    return pytest.mark.parametrize("subject", subjects, ids=str)


def as_sparse(rows, classes, dtype=float):
    cells = [(i, classes.index(x), score) for i, row in enumerate(rows) for x, score in row.items()]
    places, columns, values = np.reshape(cells, (-1, 3)).T
    where = places.astype(int), columns.astype(int)
    return sparse.csr_array((values.astype(dtype), where), (len(rows), len(classes)))


def as_dense(rows, classes, dtype=float):
    return as_sparse(rows, classes, dtype).toarray()


def as_records(rows, classes):
    return [[{"label": label, "score": score} for label, score in row.items()] for row in rows]


def as_indicators(sets, classes):
    return np.array([[label in row for label in classes] for row in sets], dtype=int)


def as_padded(sets):
    return np.array([[*row, *[-100] * (12 - len(row))] for row in sets])


LISTING = [
    lambda rows, _: rows,
    lambda rows, _: [list(row.items()) for row in rows],
    lambda rows, _: [[*row.items(), (-100, 0.5)] for row in rows],
    lambda rows, _: pd.Series(rows),
    lambda rows, _: [{"labels": list(row), "scores": list(row.values())} for row in rows],
    as_records,
    as_sparse,
    lambda rows, classes: sparse.coo_matrix(as_sparse(rows, classes, np.float32)),
]
DENSE = [
    as_dense,
    partial(as_dense, dtype=np.float32),
    lambda rows, classes: as_dense(rows, classes).tolist(),
    lambda rows, classes: pd.DataFrame(as_dense(rows, classes), columns=classes).iloc[:, ::-1],
    lambda rows, classes: pl.DataFrame(as_dense(rows, classes), orient="row"),
    lambda rows, classes: [np.c_[1 - column, column] for column in as_dense(rows, classes).T],
]
OF_LABELS = [
    lambda sets, _: sets,
    lambda sets, _: [[*row, -100] for row in sets],
    # Children come first, since a table whose labels descend the tree is refused as levels.
    lambda sets, _: as_padded(sorted(row, reverse=True) for row in sets),
    lambda sets, _: pd.DataFrame(as_padded(sorted(row, reverse=True) for row in sets) * 1.0),
    as_indicators,
    lambda sets, classes: sparse.csr_array(as_indicators(sets, classes)),
]


def written(subject, container, problem):
    ((output, rows),) = subject.given(problem).items()
    return {output: container(rows, problem.classes)}


def in_batches(problem, write, options, rng, weights=None):
    """The first sample comes alone, and the others in random batches, to two accumulators."""
    order = [0, *rng.sample(range(1, COUNT), COUNT - 1)]
    first, second = sh.Accumulator(**options), sh.Accumulator(**options)
    for rows in np.split(order, [1, *sorted(rng.sample(range(2, COUNT), 3))]):
        shares = None if weights is None else [weights[row] for row in rows]
        rng.choice([first, second]).update(**write(problem.of_rows(rows)), sample_weight=shares)
    return first.merge(pickle.loads(pickle.dumps(second))).compute()


def check(subject, problem, write, expected=None, **changes):
    """One call, and batches, give what the twin gives."""
    expected = subject.twin(problem) if expected is None else expected
    options = subject.options(problem, **changes)
    assert sh.evaluate(**write(problem), **options) == expected
    assert in_batches(problem, write, options, random.Random(0)) == expected


def writer(subject, container=LISTING[0]):
    return lambda part: {"y_true": part.true, **written(subject, container, part)}
