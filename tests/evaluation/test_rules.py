"""The rules that every call keeps, for every measure and suite, against their naive twins."""

import pickle
import pickletools
import random
import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import sklearn_hier as sh
from sklearn_hier._labels import MISSING_MARKS
from sklearn_hier.evaluation import Suite, declared, parse_name
from sklearn_hier.evaluation._measure import _DECLARATIONS
from tests.helpers import twins
from tests.helpers.measures import CALIBRATION, MEASURES, SINGLE_LABEL
from tests.helpers.strategies import random_edges

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")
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
WITH_THRESHOLDS = [
    subject
    for subject in OF_SCORES
    if any({"threshold", "thresholds"} & set(x.parameters) for x in subject.measures.values())
]
TUNABLE = [x for x in SUBJECTS if not (x in OF_SCORES or x.is_suite or x.name in SINGLE_LABEL)]
seeds = pytest.mark.parametrize("seed", range(2))


def for_each(subjects):
    return pytest.mark.parametrize("subject", subjects, ids=str)


def test_every_measure_and_suite_has_a_twin():
    assert set(MEASURES) <= set(twins.MEASURES)
    assert set(_DECLARATIONS) == {name for name, _ in twins.SUITES}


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


@seeds
@for_each(SUBJECTS)
def test_every_container_whole_and_in_batches(subject, seed):
    problem = subject.problem(seed)
    expected = subject.twin(problem)
    for container in LISTING if subject.output == "y_score" else OF_LABELS:
        check(subject, problem, writer(subject, container), expected)


@seeds
@for_each(SUBJECTS)
def test_without_classes_each_batch_names_its_own_labels(subject, seed):
    problem = subject.problem(seed)
    named = set().union(*subject.given(problem)[subject.output])
    problem = replace(problem, classes=problem.nodes if "violation" in subject.name else named)
    changes = {"classes": None}
    if all(x.parameters["hierarchy"].default is None for x in subject.measures.values()):
        changes["hierarchy"] = None
    check(subject, problem, writer(subject), **changes)


@seeds
@for_each(OF_SCORES)
def test_a_dense_row_lists_every_label(subject, seed):
    problem = subject.problem(seed, complete=True)
    expected = subject.twin(problem)
    for container in [*DENSE, LISTING[0], as_sparse]:
        check(subject, problem, writer(subject, container), expected)


@seeds
@for_each(OF_SCORES)
def test_batches_may_differ_in_their_containers(subject, seed):
    listing, complete = subject.problem(seed), subject.problem(seed, complete=True)
    problem = replace(listing, scores=[*complete.scores[:4], *listing.scores[4:]])
    total = sh.Accumulator(**subject.options(problem))
    batches = [(range(2), as_dense), (range(4, 7), as_sparse), (range(2, 4), DENSE[3])]
    for rows, container in [*batches, (range(7, COUNT), as_records)]:
        total.update(**writer(subject, container)(problem.of_rows(rows)))
    assert total.compute() == subject.twin(problem)


@seeds
@for_each(OF_RANKINGS)
def test_ranked_lists(subject, seed):
    problem = subject.problem(seed)
    falling = [{label: -place for place, label in enumerate(row)} for row in problem.scores]
    problem = replace(problem, scores=falling)
    for container in (lambda rows: list(map(list, rows)), as_padded):

        def write(part, container=container):
            return {"y_true": part.true, "y_pred": container(part.scores)}

        check(subject, problem, write, classes=None)


@for_each(SUBJECTS)
def test_a_squeezed_batch_is_refused(subject):
    problem = subject.problem(0)
    for container in (as_padded, lambda sets: list(map(list, sets))):
        total = sh.Accumulator(**subject.options(problem))
        total.update(container(problem.true), **subject.given(problem))
        with pytest.raises(ValueError, match="one label a sample now"):
            total.update(np.array(problem.classes[:COUNT]), **subject.given(problem))
        assert total.compute() == subject.twin(problem)


@seeds
@pytest.mark.parametrize("keyword", ["labels", "depth"])
@for_each(SUBJECTS)
def test_a_keyword_holds_or_the_error_names_the_measure(subject, keyword, seed):
    problem = subject.problem(seed)
    labels = [node for node in problem.nodes if node not in problem.classes[seed : seed + 3]]
    problem = replace(problem, **{keyword: labels if keyword == "labels" else seed + 1})
    if not subject.lacking(keyword):
        check(subject, problem, writer(subject))
        return
    options = subject.options(problem)
    if not subject.is_suite:
        options["measures"].append("flat_f1")
    with pytest.raises(ValueError, match=f"'{keyword}' is not a parameter of") as error:
        sh.evaluate(problem.true, **subject.given(problem), **options)
    assert " or ".join(subject.lacking(keyword)) + "," in str(error.value)


@seeds
@for_each(SUBJECTS)
def test_weights_are_copies(subject, seed):
    problem, rng = subject.problem(seed), random.Random(seed)
    weights = [1, 0, *rng.choices([1, 2, 3], k=COUNT - 2)]
    expected = subject.twin(problem.of_rows(np.repeat(range(COUNT), weights)))
    options, write = subject.options(problem), writer(subject)
    assert sh.evaluate(**write(problem), sample_weight=weights, **options) == expected
    assert in_batches(problem, write, options, rng, weights) == expected


@pytest.mark.parametrize("keyword", ["labels", "depth"])
def test_default_lists_leave_out_what_cannot_take_a_keyword(keyword):
    problem = Subject("map", "y_score").problem(0)
    value = [2, 20, 22] if keyword == "labels" else 1
    problem = replace(problem, **{keyword: value})
    options = {"hierarchy": sh.Hierarchy(problem.edges), keyword: value}
    scores = sh.evaluate(problem.true, problem.pred, y_score=problem.scores, **options)
    assert ("lca_f1" in scores, "fmax" in scores) == (keyword == "depth", keyword == "labels")
    for name in scores.keys() - {"flat_f1_macro"}:
        assert scores[name] == pytest.approx(twins.MEASURES[name](problem))
    compared = sh.compare(problem.true, [problem.pred], n_resamples=5, **options)
    assert compared.measures == [name for name in scores if name.endswith("_f1")]


@pytest.mark.parametrize("threshold", [0.3, 0.7])  # float32 rounds one up, and the other down
@for_each(WITH_THRESHOLDS)
def test_a_threshold_meets_float32_in_float32(subject, threshold):
    problem, rng = subject.problem(0, complete=True), random.Random(0)
    scores = [{label: rng.choice([0.1, 0.3, 0.7, 0.9]) for label in row} for row in problem.scores]
    problem = replace(problem, scores=scores, threshold=threshold)
    if subject.lacking("thresholds"):
        changes, expected = {"threshold": threshold}, twins.SUITES[subject.name, "y_score"](problem)
    else:
        ((_, f, s, _, micro),) = twins.curve(problem, [threshold])
        changes = {"thresholds": [threshold]}
        expected = {"fmax": f, "smin": s, "neg_smin": -s, "fmax_micro": micro}

    def scalars(rows, _):
        return [{label: np.float32(score) for label, score in row.items()} for row in rows]

    options = subject.options(problem, **changes)
    for container in (as_dense, DENSE[1], partial(as_sparse, dtype=np.float32), scalars):
        write = writer(subject, container)
        whole = sh.evaluate(**write(problem), **options)
        for found in (whole, in_batches(problem, write, options, rng)):
            for key in found.keys() & expected.keys():
                assert found[key] == pytest.approx(expected[key])


@seeds
@for_each(TUNABLE)
def test_above_and_at_least_agree_at_a_tuned_threshold(subject, seed):
    problem = Subject("map", "y_score").problem(seed)
    options = subject.options(problem)
    scorer = sh.get_scorer(*options.pop("measures"), **options)
    for container in (LISTING[0], LISTING[-1]):
        scores = container(problem.scores, problem.classes)
        tuned = sh.tune_threshold(problem.true, scores, scoring=scorer)
        above = replace(problem, threshold=tuned.threshold).cut()
        assert tuned.predict(scores) == above.pred
        assert {subject.name: tuned.score} == subject.twin(above)


@for_each(SUBJECTS)
def test_a_dict_of_classes_goes_by_its_numbers(subject):
    problem = subject.problem(0, complete=True)
    numbered = random.Random(0).sample(list(enumerate(problem.classes)), len(problem.classes))
    write = writer(subject, as_dense if subject.output == "y_score" else as_indicators)
    expected = subject.twin(problem)
    for classes in (
        dict(numbered),
        {str(number): label for number, label in numbered},
        {label: number for number, label in numbered},
    ):
        check(subject, problem, write, expected, classes=classes)


@pytest.mark.parametrize("padding", ["marks", "integers"])
@for_each(SUBJECTS)
def test_levels_go_by_name_and_their_padding_is_no_label(subject, padding):
    rng, problem = random.Random(0), subject.problem(0, complete=True)
    true, pred = ([{rng.choice(problem.nodes)} for _ in range(COUNT)] for _ in "ab")
    problem = replace(problem, true=true, pred=pred)
    marks = sorted(MISSING_MARKS - {""} | {" "}) if padding == "marks" else [-100]
    paths = {node: tuple(map(str, problem.path(node))) for node in problem.nodes}
    names = [f"level {number}" for number in range(max(map(len, paths.values())) + 1)]

    def levels(sets, columns):
        steps = [paths[x] if padding == "marks" else problem.path(x) for (x,) in sets]
        rows = [[*row, *rng.choices(marks, k=len(names) - len(row))] for row in steps]
        return pd.DataFrame(rows, columns=names)[columns]

    def write(part):
        given = {"y_pred": levels(part.pred, rng.sample(names, len(names)))}
        if subject.output == "y_score":
            given = {"y_score": as_dense(part.scores, part.classes)}
        return {"y_true": levels(part.true, names), **given}

    every_path = levels([{node} for node in problem.nodes] * 20, names)
    changes = {"hierarchy": sh.Hierarchy.from_paths(every_path)}
    changes["classes"] = [paths[label] for label in problem.classes]
    for key in ("numbering", "train_counts"):
        if len(subject.lacking(key)) < len(subject.measures):
            changes[key] = {path: node for node, path in paths.items()}
    expected = None
    if subject.name in ("constrained_f1", "htc"):  # a path names all the classes on its way
        predicted = problem.pred if subject.output == "y_pred" else problem.cut().pred
        closed = replace(problem, pred=list(map(problem.closed, predicted)))
        expected = replace(subject, output="y_pred").twin(closed)
    check(subject, problem, write, expected, **changes)


@for_each(SUBJECTS)
def test_results_travel(subject):
    problem = subject.problem(0)
    result = sh.evaluate(**writer(subject)(problem), **subject.options(problem))
    plain = result.plain()
    assert dict(zip(result, plain.values(), strict=True)) == subject.twin(problem)
    assert all(re.fullmatch(r"[A-Za-z0-9_.]+", key) for key in plain)
    operations = {operation.name for operation, _, _ in pickletools.genops(pickle.dumps(plain))}
    assert operations.isdisjoint({"GLOBAL", "STACK_GLOBAL"})


def retrieval_twins(true, ranked):
    row = {item: -place for place, item in enumerate(ranked[: twins.K])}
    counts = twins.sizes([(true, set(row))])[0]
    return {
        "precision": twins.fscore(0, *counts),
        "recall": twins.fscore(np.inf, *counts),
        "f1": twins.fscore(1, *counts),
        "map": twins.average_precision(true, row),
        "gmap": np.log(twins.average_precision(true, row) + 1e-5),
        "mrr": max((1 / (1 - row[item]) for item in true & set(row)), default=0),
        "precision_at_k": twins.precision(twins.K, true, row),
        "ndcg": twins.ndcg(twins.K, true, row),
        "r_precision": len(true.intersection(ranked[: len(true)])) / len(true),
    }


@seeds
@pytest.mark.parametrize("name", declared(ranked=True))
def test_measures_of_retrieval_in_every_container(name, seed):
    problem = Subject("map", "y_score").problem(seed)
    lists = list(map(list, problem.scores))
    each = [retrieval_twins(true, row)[name] for true, row in zip(problem.true, lists) if true]
    expected = np.exp(np.mean(each)) if name == "gmap" else np.mean(each)
    falling = [{item: -place for place, item in enumerate(row)} for row in lists]
    systems = [lists, as_padded(lists), falling, [list(row.items()) for row in falling]]
    options = {"retrieval": True, "metrics": name, "n_resamples": 1}
    options |= {} if name == "r_precision" else {"k": twins.K}
    for relevant in (problem.true, as_padded(problem.true)):
        for cells in sh.compare(relevant, systems, **options).results.values():
            assert cells[name]["score"] == pytest.approx(expected)


POLICIES = pytest.mark.parametrize("policy", ["penalize", "isolate", "ignore", "prefix"])


def outcome_with_unknown_labels(subject, seed, policy, spell=str, **keywords):
    """The scores and the unknown labels, or the kind of error, where a third of them are unknown.

    All labels are leaves at depth 2, so a `depth` of 2 and `coarse_truth` have nothing to move.
    """
    rng = random.Random(seed)
    leaves = [top + leaf for top in "abc" for leaf in "xyz"]
    hierarchy = sh.Hierarchy([(leaf[0], leaf) for leaf in leaves])
    if spell is not str:
        hierarchy = hierarchy.with_spellings({spell(leaf): leaf for leaf in leaves})
    pool = [*map(spell, leaves), "aw", "bw", "cw", "cv"]
    is_single = subject.name in (*SINGLE_LABEL, "mistakes")
    size = 1 if is_single else 2
    true = [set(map(spell, rng.sample(leaves, size))) for _ in range(COUNT)]
    pred = [set(rng.sample(pool, size)) for _ in range(COUNT)]
    if is_single and policy == "ignore":  # or a sample would be left without a label
        pred = true
    rows = np.random.default_rng(seed).dirichlet(np.ones(len(pool)), COUNT)
    scores = [dict(zip(pool, row)) for row in rows.tolist()]
    problem = twins.Problem([("a", "ax")], pool, true, pred, scores)
    options = subject.options(problem, hierarchy=hierarchy, handle_unknown=policy, **keywords)
    del options["classes"]
    if "train_counts" in options:
        options["train_counts"] = {spell(leaf): count for count, leaf in enumerate(leaves)}
    if not subject.lacking("numbering"):
        options["numbering"] = {label: number for number, label in enumerate(hierarchy, 1)}
    given = subject.given(problem)
    if not subject.is_suite:  # A flat measure alone would refuse the policy as having no effect.
        options["measures"].append("hierarchical_f1")
        given["y_pred"] = pred
    try:
        result = sh.evaluate(true, **given, **options)
    except ValueError as error:
        return type(error)
    return {key: round(score, 9) for key, score in result.items()}, result.unknown


@seeds
@POLICIES
@pytest.mark.parametrize(
    ("subject", "keyword", "value"),
    [
        (subject, keyword, value)
        for keyword, value in [("depth", 2), ("coarse_truth", True)]
        for subject in SUBJECTS
        if not subject.lacking(keyword) and not subject.is_suite
    ],
    ids=str,
)
def test_moving_labels_leaves_unknown_ones_to_the_policy(subject, keyword, value, policy, seed):
    expected = outcome_with_unknown_labels(subject, seed, policy)
    assert outcome_with_unknown_labels(subject, seed, policy, **{keyword: value}) == expected


@POLICIES
@for_each(SUBJECTS)
def test_spellings_leave_unknown_labels_to_the_policy(subject, policy):
    expected = outcome_with_unknown_labels(subject, 0, policy)
    assert outcome_with_unknown_labels(subject, 0, policy, "The {}".format) == expected
