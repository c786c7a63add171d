"""The rules that every call keeps, for every measure and suite, against their naive twins."""

import pickle
import pickletools
import random
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import sklearn_hier as sh
from sklearn_hier._labels import MISSING_MARKS
from sklearn_hier.evaluation import declared
from sklearn_hier.evaluation._measure import _DECLARATIONS
from tests.helpers import twins
from tests.helpers.measures import MEASURES, SINGLE_LABEL
from tests.helpers.subjects import (
    COUNT,
    DENSE,
    LISTING,
    OF_LABELS,
    OF_RANKINGS,
    OF_SCORES,
    SUBJECTS,
    Subject,
    as_dense,
    as_indicators,
    as_padded,
    as_records,
    as_sparse,
    check,
    for_each,
    in_batches,
    writer,
)

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")


WITH_THRESHOLDS = [
    subject
    for subject in OF_SCORES
    if any({"threshold", "thresholds"} & set(x.parameters) for x in subject.measures.values())
]
TUNABLE = [x for x in SUBJECTS if not (x in OF_SCORES or x.is_suite or x.name in SINGLE_LABEL)]
seeds = pytest.mark.parametrize("seed", range(2))


def test_every_measure_and_suite_has_a_twin():
    assert set(MEASURES) <= set(twins.MEASURES)
    assert set(_DECLARATIONS) == {name for name, _ in twins.SUITES}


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
