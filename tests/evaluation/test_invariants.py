"""Every declared measure, of labels and of scores, crossed with every invariant and interface."""

import copy
import pickle
import random
from functools import reduce

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator

import sklearn_hier as sh
from sklearn_hier import Hierarchy
from tests.helpers.measures import (
    CALIBRATION,
    MEASURES,
    OF_SCORES,
    SINGLE_LABEL,
    signed_score,
    taken_by,
)
from tests.helpers.strategies import every_cell, random_problem

COUNT = 12


def variants(name):
    """The settings under which a measure is tried."""
    parameters = MEASURES[name].parameters
    kinds = parameters["average"].kind if "average" in parameters else ""
    averages = [x for x in ("micro", "samples", "macro", "weighted") if x in kinds]
    yield from [{"average": average} for average in averages] or [{}]
    if "depth" in parameters:
        yield {"depth": 2}
    if "thresholds" in parameters:
        yield {"thresholds": [0.2, 0.5, 0.7]}
        yield {"propagate": "fill"} | ({"norm": "pred"} if "norm" in parameters else {})
    if "empty_truth" in parameters:
        yield {"empty_truth": "skip" if name == "exact_match" else "count"}


class Case:
    """A random problem. Scores have ties and zeros, and for seed 1 some are negative."""

    def __init__(self, name, settings, seed):
        self.name, self.settings, self.rng = name, settings, random.Random(seed)
        self.of_scores = name in OF_SCORES
        single = name in SINGLE_LABEL
        shape = {"fewest": 1, "most": 1, "most_parents": 1} if single else {}
        shape |= {"most_parents": 1} if name.startswith("icm") else {}
        self.edges, self.true, self.output = random_problem(self.rng, samples=COUNT, **shape)
        self.nodes = sorted({node for edge in self.edges for node in edge})
        self.classes = self.rng.sample(self.nodes, len(self.nodes))
        if self.of_scores:
            rng = np.random.default_rng(seed)
            self.output = rng.integers(8, size=(COUNT, len(self.nodes))) / 8
            self.output *= rng.random(self.output.shape) < 0.6
            self.output[-2:] -= 0.25 * seed
        if name in CALIBRATION:
            self.output = rng.multinomial(16, [1 / len(self.nodes)] * len(self.nodes), COUNT) / 16
        params = {"hierarchy": Hierarchy(self.edges), "classes": self.classes, "beta": 2}
        params |= {"zero_division": 0, "propagate": "max", "k": 3, "n_train": 40}
        params |= {"train_counts": {node: self.rng.randrange(40) for node in self.nodes}} | settings
        self.params = taken_by(name, params)
        self.expected = pytest.approx(self.score(self.true, self.output))

    def score(self, true, output, **params):
        return signed_score(self.name, true, output, **self.params | params)

    def rows(self, rows):
        """The truth and the output of some samples."""
        output = self.output[rows] if self.of_scores else [self.output[row] for row in rows]
        return [self.true[row] for row in rows], output

    def keywords(self, output):
        return {"y_score" if self.of_scores else "y_pred": output}

    def renamed(self, names):
        """The truth, the output and the parameters, under other names."""
        true, output = (
            side if isinstance(side, np.ndarray) else [{names[x] for x in row} for row in side]
            for side in (self.true, self.output)
        )
        params = {
            "hierarchy": Hierarchy([(names[p], names[c]) for p, c in self.edges]),
            "classes": [names[node] for node in self.classes],
            "numbering": {name: node for node, name in names.items()},
            "train_counts": {names[x]: n for x, n in self.params.get("train_counts", {}).items()},
        }
        return true, output, params


def all_cases():
    """Measures of scores get both seeds, since one brings negative scores. To measures of labels
    the seeds are just two problems, so their variants take them in turns."""
    for name in MEASURES:
        for place, settings in enumerate(variants(name)):
            seeds = [0, 1] if name in OF_SCORES else [place % 2]
            for seed in seeds:
                yield name, settings, seed


CASES = list(all_cases())
# Labels of any form become one matrix before an average sees them, so one average will do there.
# Scores stay dense or sparse, and an average may have code for each.
CASES_OF_FORMS = [
    (name, settings, seed)
    for name, settings, seed in CASES
    if name in OF_SCORES or "average" not in settings or settings == next(variants(name))
]


@pytest.fixture(params=CASES, ids=str)
def case(request):
    return Case(*request.param)


class Fixed(BaseEstimator):
    """Answers with its input."""

    def __init__(self, classes):
        self.classes = self.classes_ = classes

    def predict(self, X):
        return X

    def decision_function(self, X):
        return X


def test_scorers(case):
    arguments = Fixed(case.classes), case.output, case.true
    scorer = sh.get_scorer(case.name, **case.params)
    assert scorer(*arguments) == pickle.loads(pickle.dumps(scorer))(*arguments) == case.expected
    assert sh.get_scorers([case.name], **case.params)[case.name](*arguments) == case.expected
    several = pickle.loads(pickle.dumps(sh.get_multimetric_scorer([case.name], **case.params)))
    assert several(*arguments) == {case.name: case.expected}


def spelt_out(case):
    """The measure's name, with all its settings."""
    settings = case.settings | {
        key: case.params[key] for key in ("beta", "k") if key in case.params
    }
    return f"{case.name}({', '.join(f'{key}={value}' for key, value in settings.items())})"


def test_evaluate_among_other_measures(case):
    params = {key: x for key, x in case.params.items() if key not in (*case.settings, "beta", "k")}
    others = ["map", "fmax", "hierarchical_average_precision_macro"]
    others = others if case.of_scores else ["flat_f1_macro", "hierarchical_f1(depth=1)"]
    scores = sh.evaluate(
        case.true, measures=[*others, spelt_out(case)], **case.keywords(case.output), **params
    )
    assert scores[spelt_out(case)] == case.expected


@pytest.mark.parametrize("room", [0, 10**6])
def test_accumulator_in_any_batches_and_merge_order(case, room, monkeypatch):
    weights = np.array([1, *case.rng.choices([0, 0.5, 1, 3], k=COUNT - 1)])
    expected = pytest.approx(case.score(case.true, case.output, sample_weight=weights))
    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", room or 7)
    plain, weighted = ([sh.Accumulator([case.name], **case.params) for _ in "abc"] for _ in "ab")
    order = case.rng.sample(range(COUNT), COUNT)
    for rows in np.split(order, sorted(case.rng.choices(range(COUNT), k=6))):
        true, output = case.rows(rows)
        case.rng.choice(plain).update(true, **case.keywords(output))
        case.rng.choice(weighted).update(true, **case.keywords(output), sample_weight=weights[rows])
    for parts, score in ((plain, case.expected), (weighted, expected)):
        sent = [pickle.loads(pickle.dumps(part)) for part in reversed(parts)]
        for group in (parts, sent):
            assert reduce(sh.Accumulator.merge, group).compute() == {case.name: score}


def test_compare(case):
    other = case.rows(np.roll(range(COUNT), 1))[1]
    result = sh.compare(
        case.true, [other, case.output], metrics=case.name, n_resamples=30, **case.params
    )
    first, second = (cells[case.name] for cells in result.results.values())
    assert first["score"] == pytest.approx(case.score(case.true, other))
    assert second["score"] == case.expected
    assert second["low"] <= second["score"] <= second["high"]


def test_command(case, write, command):
    def lines(sets):
        return "".join(
            f"d{i}" + "".join(f"\t{x}" for x in row) + "\n" for i, row in enumerate(sets)
        )

    header = "\t".join(map(str, ["id", *case.classes])) + "\n" if case.of_scores else ""
    flags = ["-g", write("g", lines(case.true)), "-p", write("p", header + lines(case.output))]
    flags += ["-H", write("h", "".join(f"{p}\t{c}\n" for p, c in case.edges)), "--parent-first"]
    if counts := case.params.get("train_counts"):
        rows = "".join(f"{label}\t{count}\n" for label, count in counts.items())
        flags += ["--train-counts", write("c", rows), "--n-train", 40]
    names = f"{'map' if case.of_scores else 'flat_f1'},{spelt_out(case)}"
    report = command.json(*flags, "--match", "set", "--metrics", names)
    assert report["scores"][spelt_out(case)] == case.expected


def test_renaming(case):
    names = dict(zip(case.nodes, case.rng.sample([f"n{i}" for i in range(99)], len(case.nodes))))
    true, output, params = case.renamed(names)
    assert case.score(true, output, **params) == case.expected


def test_class_ids(case):
    true, output, _ = case.renamed({node: i for i, node in enumerate(case.classes)})
    params = case.renamed({node: f"n{node}" for node in case.nodes})[2]
    labels, params["classes"] = params["classes"], None
    for id2label in (labels, {str(i): label for i, label in enumerate(labels)}):
        assert case.score(true, output, id2label=id2label, **params) == case.expected


def test_order_of_edges_rows_and_labels(case):
    true, output = (
        side if isinstance(side, np.ndarray) else [sorted(row, reverse=True) * 2 for row in side]
        for side in case.rows(case.rng.sample(range(COUNT), COUNT))
    )
    assert case.score(true, output, hierarchy=Hierarchy(case.edges[::-1])) == case.expected


def matrix_forms(matrix, classes):
    stored = every_cell(matrix) if matrix.dtype == float else matrix
    return [
        matrix,
        matrix.tolist(),
        np.ma.array(matrix),
        sparse.csr_matrix(stored),
        sparse.coo_array(stored),
        pd.DataFrame(matrix, columns=classes).iloc[:, ::-1],
        pd.DataFrame(matrix),
        pl.DataFrame(matrix, orient="row"),
        pa.Table.from_pandas(pd.DataFrame(matrix)),
    ]


def label_forms(sets, classes):
    indicators = np.array([[label in row for label in classes] for row in sets])
    padded = np.array([[*row, *[np.nan] * (5 - len(row))] for row in sets])
    return [
        [tuple(row) for row in sets],
        pd.Series(sets, index=range(99, 99 - len(sets), -1)),
        pl.Series([list(row) for row in sets], dtype=pl.List(pl.Int64)),
        pa.array([list(row) for row in sets], pa.list_(pa.int64())),
        [np.array(list(row), dtype=int) for row in sets],
        padded,
        np.ma.masked_invalid(padded),
        [[*row, "", None] for row in sets],
        indicators.astype(float),
        *matrix_forms(indicators.astype(np.int8), classes),
    ]


def contents(data):
    """All the values in an argument, in their stored order."""
    if sparse.issparse(data):
        return [getattr(data, name, None) for name in ("data", "indices", "indptr", "coords")]
    if isinstance(data, pd.DataFrame | pd.Series):
        return [data.to_numpy().tolist(), *map(list, data.axes)]
    if isinstance(data, np.ma.MaskedArray):
        return [data.data, np.ma.getmaskarray(data)]
    for method in ("to_pylist", "to_list", "rows"):
        if hasattr(data, method):
            return getattr(data, method)()
    return data


@pytest.mark.parametrize("case", CASES_OF_FORMS, indirect=True, ids=str)
def test_forms_of_input_agree_and_are_left_unchanged(case):
    truths = label_forms(case.true, case.classes)
    outputs = (matrix_forms if case.of_scores else label_forms)(case.output, case.classes)
    if case.of_scores:
        outputs.append([list(zip(case.classes, row)) for row in case.output.tolist()])
        outputs.append([dict(zip(case.classes, row)) for row in case.output.tolist()])
    pairs = [*((x, case.output) for x in truths), *((case.true, x) for x in outputs)]
    for true, output in [*pairs, *zip(truths[8:], outputs[::-1])]:
        named = list(getattr(true, "columns", ())) == case.classes[::-1]
        if named and getattr(output, "shape", (0,))[1:]:
            continue  # two orders of columns, which is refused
        before = copy.deepcopy([true, output])
        assert case.score(true, output) == case.expected
        np.testing.assert_equal(list(map(contents, [true, output])), list(map(contents, before)))


def test_integer_weights_equal_repeated_rows(case):
    weights = [1] + [case.rng.randrange(4) for _ in range(COUNT - 1)]
    weighted = case.score(case.true, case.output, sample_weight=weights)
    assert weighted == pytest.approx(case.score(*case.rows(np.repeat(range(COUNT), weights))))


def test_unlabelled_samples_are_left_out(case):
    true, output = case.rows([3, *range(COUNT), 5])
    assert case.score([None, *true[1:-1], np.nan], output) == case.expected


def test_block_size(case, monkeypatch):
    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", 7)
    outputs = [case.output, every_cell(case.output)] if case.of_scores else [case.output]
    for output in outputs:
        assert case.score(case.true, output, hierarchy=Hierarchy(case.edges)) == case.expected
