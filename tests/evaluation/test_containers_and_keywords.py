"""Where a container meets a keyword, a call gives this score, or this refusal and then a score."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import sklearn_hier as sh
from sklearn_hier._labels import row_labels
from sklearn_hier._targets import Reader
from sklearn_hier.decision._cut import cut_scores

pytestmark = pytest.mark.filterwarnings("ignore")
TAXA = sh.Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")])
NAMES = ["cat", "dog", "oak", "rose"]
AB = [{"a"}, {"b"}]
LINEAGES = ["k__A; g__", "k__B; g__", "k__A; g__x", "k__B; g__"]
IDS = np.arange(120) % 4
X = np.eye(4)[IDS] * 10


def one(name, *args, **options):
    return sh.evaluate(*args, measures=[name], **options)[name]


def batches(name, *pairs, **options):
    total = sh.Accumulator([name], **options)
    for pair in pairs:
        total.update(**pair)
    return total.compute()[name]


def of_paths(true, pred, hierarchy="paths"):
    return sh.hierarchical_f1_score(true, pred, hierarchy=hierarchy)


def levels(*rows, columns=("l1", "l2", "l3")):
    return pd.DataFrame(rows, columns=list(columns))


RIGHT = {
    # What a row does not list is never retrieved, whatever other rows list
    "unlisted-label": (lambda: one("map", AB, y_score=[{"b": 0.9}, {"a": 0.9}]), 0),
    "unlisted-in-one-row": (
        lambda: one("map", AB, y_score=[{"b": 0.9}, {"a": 0.2, "b": 0.8}]),
        0.5,
    ),
    "empty-row": (lambda: one("map", [{"a"}, {"a"}], y_score=[{}, {"a": 0.9}]), 0.5),
    "unstored-cell": (
        lambda: one("map", AB, y_score=sparse.csr_array([[0, 0.9], [0.9, 0]]), classes=["a", "b"]),
        0,
    ),
    "unstored-cell-at-k": (
        lambda: one(
            "recall@2", AB, y_score=sparse.csr_array([[0, 0.9], [0.9, 0]]), classes=["a", "b"]
        ),
        0,
    ),
    "map-of-ranked-lists": (lambda: one("map", AB, [["b", "a"], ["b"]]), 0.75),
    "pipeline-output": (
        lambda: one(
            "map", AB, y_score=[[{"label": "b", "score": 0.7}, {"label": "a", "score": 0.3}]] * 2
        ),
        0.75,
    ),
    # A keyword holds for every measure
    "labels-in-exact-match": (
        lambda: sh.evaluate(
            [{"a", "b"}], [{"a"}], measures=["flat_f1", "exact_match"], labels=["a"]
        )["exact_match"],
        1,
    ),
    "labels-at-k": (
        lambda: sh.evaluate(
            [{"a", "b"}],
            [{"a"}],
            y_score=[[0.9, 0.2, 0.5]],
            classes=list("abc"),
            measures=["flat_f1", "recall@1"],
            labels=["b", "c"],
        )["recall@1"],
        0,
    ),
    # Containers
    "label2id-as-classes": (
        lambda: one("precision@1", ["dog"], y_score=[[0.1, 0.9]], classes={"dog": 1, "cat": 0}),
        1,
    ),
    "padding-of-minus-100": (
        lambda: sh.flat_f1_score(
            np.array([[3, -100], [4, -100]]), np.array([[5, -100], [6, -100]])
        ),
        0,
    ),
    "blank-steps": (
        lambda: sh.hierarchical_f1_score(
            levels(["A", "x", "p"], ["B", " ", " "]),
            levels(["C", "y", "q"], ["B", " ", " "]),
            hierarchy="paths",
        ),
        0.25,
    ),
    "levels-in-another-order": (
        lambda: sh.hierarchical_f1_score(
            levels(["A", "x", "p"]),
            levels(["p", "x", "A"], columns=["l3", "l2", "l1"]),
            hierarchy="paths",
        ),
        1,
    ),
    "labels-only-in-mimic": (
        lambda: sh.evaluate([{"a", "b"}, {"a"}], [{"a"}, {"a"}], suite="mimic")["micro_f1"],
        0.8,
    ),
    "roc-auc-weighted": (
        lambda: one(
            "roc_auc_weighted",
            np.array([[1, 0], [1, 1], [0, 0], [1, 0]]),
            y_score=[[0.9, 0.1], [0.2, 0.8], [0.5, 0.3], [0.7, 0.2]],
            classes=["a", "b"],
        ),
        roc_auc_score(
            [[1, 0], [1, 1], [0, 0], [1, 0]],
            [[0.9, 0.1], [0.2, 0.8], [0.5, 0.3], [0.7, 0.2]],
            average="weighted",
        ),
    ),
    "marks-as-steps": (
        lambda: of_paths([["A", "x", "p"], ["B", "-", "-"]], [["C", "y", "q"], ["B", "-", "-"]]),
        0.25,
    ),
    "padding-as-hiclass-prints-it": (lambda: of_paths([["A", None]], [["A", "None"]]), 1),
    "mark-with-a-sibling": (
        lambda: of_paths(
            [["A", "None"]], [["A", "x"]], sh.Hierarchy.from_paths([["A", "None"], ["A", "x"]])
        ),
        0.5,
    ),
    "mark-above-a-class": (
        lambda: of_paths(
            [["NA", "US"]], [["NA", "CA"]], sh.Hierarchy.from_paths([["NA", "US"], ["NA", "CA"]])
        ),
        0.5,
    ),
    "bare-ranks": (
        lambda: sh.hierarchical_f1_score(
            LINEAGES[:2], LINEAGES[2:], hierarchy=sh.Hierarchy.from_delimited(LINEAGES, ";")
        ),
        2 * 2 / (2 + 3),
    ),
    "marks-in-a-table": (
        lambda: sh.flat_f1_score(
            np.array([["cat", "-"]]), np.array([["dog", "-"]]), hierarchy=TAXA
        ),
        0,
    ),
    "mark-among-classes": (
        lambda: sh.flat_f1_score(
            np.array([["a", "NA"]]), np.array([["b", "NA"]]), classes=["a", "b", "NA"]
        ),
        0.5,
    ),
    "minus-100-is-unlabelled": (
        lambda: sh.flat_f1_score(np.array([0, -100]), [0, 1], id2label=NAMES),
        1,
    ),
    "minus-100-as-a-class": (
        lambda: sh.flat_f1_score(
            [-100, 1], [-100, 2], hierarchy=sh.Hierarchy([], nodes=[-100, 1, 2])
        ),
        0.5,
    ),
    "padded-zeros-and-ones": (
        lambda: sh.flat_f1_score(np.array([[0, -100], [1, 0]]), [{1}, {0}]),
        0.4,
    ),
    "nothing-listed": (lambda: one("map", AB, y_score=[{}, {}]), 0),
    "listed-at-minus-infinity": (lambda: one("map", ["a"], y_score=[{"a": -np.inf, "b": 0}]), 0.5),
    "best-label-of-a-pipeline": (
        lambda: one("map", AB, y_score=[{"label": "b", "score": 0.7}] * 2),
        0.5,
    ),
    "labels-named-label-and-score": (
        lambda: one("map", ["label"], y_score=[{"label": 0.2, "score": 0.7}]),
        0.5,
    ),
    "fewer-codes-than-k": (
        lambda: sh.evaluate(AB, y_score=[[0.9, 0.1]] * 2, classes=["a", "b"], suite="caml")[
            "precision@5"
        ],
        0.5,
    ),
    "batch-of-unseen-labels": (
        lambda: batches(
            "psp@1",
            {"y_true": ["b"], "y_pred": ["b"]},
            {"y_true": ["a"], "y_pred": ["a"]},
            train_counts={"a": 2},
            n_train=9,
        ),
        1,
    ),
    "levels-of-a-later-batch": (
        lambda: batches(
            "hierarchical_f1",
            {"y_true": levels(["A", "x", "p"]), "y_pred": [["A", "x", "p"]]},
            {"y_true": levels(["A", "x", "p"]).iloc[:, ::-1], "y_pred": [["A", "x", "p"]]},
            hierarchy="paths",
        ),
        1,
    ),
    "threshold-below-zero": (
        lambda: sh.evaluate(AB, y_score=[{"a": 0.0}, {"b": 0.0}], suite="mimic", threshold=-1)[
            "micro_f1"
        ],
        1,
    ),
}
REFUSED = {
    "squeezed-batch": (
        lambda: batches(
            "flat_f1",
            {"y_true": np.array([[1, 0, 0]]), "y_pred": np.array([[0, 1, 0]])},
            {"y_true": np.array([1, 0, 0]), "y_pred": np.array([0, 1, 0])},
            classes=range(3),
        ),
        "matrix of indicators in an earlier batch",
    ),
    "separator-inside-a-name": (
        lambda: sh.Hierarchy.from_delimited(["Home > Pots/Pans", "Home > Rugs", "Toys > Cars"]),
        "Only 1 of 3 labels have the separator '/'",
    ),
    "mark-inside-a-path": (
        lambda: of_paths([["A", "-", "p"]], [["A", "-", "q"]]),
        "has a gap, '-'",
    ),
    "mark-as-a-whole-path": (lambda: of_paths([["None", ""]], [["A", "x"]]), "padding or a class"),
    "mark-or-class": (
        lambda: sh.flat_f1_score(np.array([["a", "NA"]]), [{"a"}]),
        "padding or a class",
    ),
    "masked-indicators": (
        lambda: sh.flat_f1_score(np.array([[0, 0, 1, -100]]), [{1}]),
        "looks like an indicator",
    ),
    "other-levels": (
        lambda: of_paths(levels(["A", "x", "p"]), levels(["x", "p"], columns=["l2", "l3"])),
        "cannot be matched",
    ),
    "classes-either-way": (
        lambda: one("map", [0], y_score=np.eye(3)[:1], classes={0: 1, 1: 2, 2: 0}),
        "could go from",
    ),
    "classes-with-a-gap": (
        lambda: one("map", ["a"], y_score=[[1, 0]], classes={"a": 0, "b": 2}),
        "numbered from 0",
    ),
    "constant-output": (
        lambda: one("map", AB, y_score=[np.eye(2), np.ones((2, 1))], classes=["a", "b"]),
        "constant in training",
    ),
    "list-of-batches": (
        lambda: one("map", AB, y_score=[np.eye(2) * 3] * 2, classes=["a", "b"]),
        "np.concatenate",
    ),
    "depth-of-scores": (
        lambda: sh.evaluate(["cat"], y_score=[{"cat": 1}], hierarchy=TAXA, depth=1),
        "of map or gmap",
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right(name):
    call, want = RIGHT[name]
    assert call() == approx(want)


#: Each of those calls, mended as its message says. All score 1.
MENDED = {
    "squeezed-batch": lambda: batches(
        "flat_f1", *[{"y_true": np.eye(3)[:1], "y_pred": np.eye(3)[:1]}] * 2, classes=range(3)
    ),
    "separator-inside-a-name": lambda: sh.hierarchical_f1_score(
        ["Home > Pots/Pans"],
        ["Home > Pots/Pans"],
        hierarchy=sh.Hierarchy.from_delimited(["Home > Pots/Pans", "Toys > Cars"], " > "),
    ),
    "mark-inside-a-path": lambda: of_paths([["A", "p", "-"]], [["A", "p", "-"]]),
    "mark-as-a-whole-path": lambda: of_paths([None, ["A", "x"]], [["A", "x"]] * 2),
    "mark-or-class": lambda: sh.flat_f1_score(np.array([["a", None]]), [{"a"}]),
    "masked-indicators": lambda: sh.flat_f1_score(np.array([[0, 0, 1]]), [{2}], classes=range(3)),
    "other-levels": lambda: of_paths(levels(["A", "x", "p"]), levels(["A", "x", "p"])),
    "classes-either-way": lambda: one("map", [1], y_score=np.eye(3)[:1], classes=[1, 2, 0]),
    "classes-with-a-gap": lambda: one("map", ["a"], y_score=[[1, 0]], classes={"a": 0, "b": 1}),
    "constant-output": lambda: one("map", ["a", "b"], y_score=np.eye(2), classes=["a", "b"]),
    "list-of-batches": lambda: one(
        "map", ["a", "b"] * 2, y_score=np.concatenate([np.eye(2) * 3] * 2), classes=["a", "b"]
    ),
    "depth-of-scores": lambda: one("map", ["cat"], y_score=[{"cat": 1}], hierarchy=TAXA),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    call, message = REFUSED[name]
    assert MENDED[name]() == 1
    with pytest.raises(ValueError, match=message):
        call()


def test_a_tuned_threshold_means_the_same_in_a_suite():
    scores = {"y_score": [[0.4, 0.1], [0.1, 0.4]], "classes": ["a", "b"]}
    cut = sh.tune_threshold(AB, scoring="flat_f1", **scores)
    assert (
        sh.evaluate(AB, suite="mimic", threshold=cut.threshold, **scores)["micro_f1"]
        == cut.score
        == 1
    )


def test_a_threshold_meets_float32_as_in_numpy():
    scores = np.array([[0.3, 0.1], [0.1, 0.9]], dtype=np.float32)
    forms = [scores, sparse.csr_array(scores), pd.DataFrame(scores, columns=["a", "b"])]
    assert {
        sh.evaluate(AB, y_score=x, classes=["a", "b"], suite="caml", threshold=0.3)["micro_f1"]
        for x in forms
    } == {2 / 3}


def test_a_list_of_arrays_from_predict_proba():
    Y = np.eye(4, dtype=int)[IDS]
    scores = RandomForestClassifier(5, random_state=0).fit(X, Y).predict_proba(X)
    assert one("map", Y, y_score=scores, classes=NAMES) == 1


def test_plain_keys_stay_apart():
    names = [
        "precision@1",
        "fmax(thresholds=[-1])",
        "fmax(thresholds=[1])",
        "fmax(thresholds=(1,))",
    ]
    plain = sh.evaluate(["cat"], y_score=[{"cat": 1.0}], hierarchy=TAXA, measures=names).plain()
    assert list(plain) == [
        "precision_at_1",
        "fmax_thresholds_minus_1",
        "fmax_thresholds_1",
        "fmax_thresholds_1_2",
    ]


@pytest.mark.parametrize("names", ["abc", "cba"])
def test_a_tie_at_the_last_place_goes_by_position(names):
    first, second, third = names
    dense = Reader(classes=list(names)).scores([[0.1, 0.5, 0.5]])
    listed = Reader().scores([{first: 0.5, second: 0.5}, {third: 0.5, second: 0.5, first: 0.5}])
    assert list(row_labels(cut_scores(dense, None, 1))) == [[second]]
    assert list(row_labels(cut_scores(listed, None, 1))) == [[first], [third]]


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_map_is_no_default_where_it_would_count_ancestors_as_wrong(container):
    options = {"hierarchy": TAXA, "classes": ["animal", "plant", *NAMES]}
    carried_up = container(np.array([[0, 0, 0.9, 0, 0, 0], [0, 0.9, 0, 0, 0.9, 0]]))
    leaves, closed = [{"cat"}, {"oak"}], [{"cat", "animal"}, {"oak", "plant"}]
    total = sh.Accumulator(**options)
    for row in range(2):
        total.update(leaves[row : row + 1], y_score=carried_up[[row]])
    others = {"fmax": 1, "neg_smin": 0, "hierarchical_average_precision": 1}
    assert sh.evaluate(leaves, y_score=carried_up, **options) == total.compute() == others
    assert sh.evaluate(leaves, y_score=carried_up, labels=NAMES, **options)["map"] == 1
    assert sh.evaluate(leaves[:1], y_score=[{"cat": 1, "plant": 0.5}], **options)["map"] == 1
    assert "map" in sh.evaluate(closed, y_score=carried_up, **options)
    assert one("map", leaves, y_score=carried_up, **options) == 0.75
