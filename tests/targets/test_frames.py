"""Frames, series, masks and tensors; and input that looks like one form but is another."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression

import sklearn_hier as sh
from sklearn_hier import Hierarchy, HierarchyError
from tests.helpers.strategies import Tensor

NAMES = ["cat", "dog", "oak", "rose"]
ONE_HOT = pd.DataFrame(np.eye(4, dtype=int), columns=NAMES)
LEVELS = np.array([["animal", "cat"], ["animal", "dog"], ["plant", "oak"], ["plant", "rose"]])
BIG = 10**17
LIBRARIES = [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas]


@pytest.mark.parametrize(
    "y",
    [
        pd.Series([BIG + 1, None, BIG + 2], dtype="Int64"),
        pd.array([BIG + 1, None, BIG + 2], dtype="Int64"),
        pd.Series([BIG + 1, None, BIG + 2], dtype="int64[pyarrow]"),
        pd.Categorical([BIG + 1, None, BIG + 2]),
        pd.DataFrame({"y": pd.array([BIG + 1, None, BIG + 2], dtype="Int64")}),
        pl.Series([BIG + 1, None, BIG + 2]),
        pl.DataFrame({"y": [BIG + 1, None, BIG + 2]}),
        pl.LazyFrame({"y": [BIG + 1, None, BIG + 2]}),
        pa.array([BIG + 1, None, BIG + 2]),
        pa.array([BIG + 1, None, BIG + 2]).dictionary_encode(),
        pa.table({"y": pa.array([BIG + 1, None, BIG + 2]).dictionary_encode()}),
        list(pa.array([BIG + 1, None, BIG + 2])),
        np.ma.array([BIG + 1, 7, BIG + 2], mask=[0, 1, 0]),
        list(np.ma.array([BIG + 1, 7, BIG + 2], mask=[0, 1, 0])),
    ],
    ids=lambda y: type(y).__name__,
)
def test_nulls_stay_missing_and_integers_exact(y):
    other = [BIG + 1, 7, BIG + 1]
    assert sh.flat_precision_recall_fscore(y, other) == (0.5, 0.5, 0.5)
    assert sh.flat_precision_recall_fscore(other, y)[:2] == (1 / 2, 1 / 3)


def test_only_a_null_truth_is_left_out(taxa):
    assert sh.flat_precision_score([{"cat"}, None, set()], ["cat", "fox", "dog"]) == 0.5
    paths = pd.DataFrame([["A", "a"], [None, None]])
    assert sh.hierarchical_f1_score(paths, [["A", "a"], ["B", "b"]], hierarchy="paths") == 1
    counts = sh.lca_counts(["cat", None, "oak"], ["cat", "fox", "rose"], hierarchy=taxa)
    assert counts.n_pred.tolist() == [1, 0, 2]
    analysis = sh.error_analysis([None, "cat"], ["oak", "dog"], hierarchy=taxa, ids=["a", "b"])
    assert [(row["parent"], row["examples"]) for row in analysis.blame] == [("animal", ["b"])]
    with pytest.raises(ValueError, match="no samples"):
        sh.flat_f1_score([None], ["cat"])


def test_tensors(taxa):
    ids, options = Tensor([0, 2]), {"hierarchy": taxa, "id2label": NAMES}
    for pred in (Tensor([1, 2]), list(Tensor([1, 2])), list(Tensor([[1], [2]]))):
        assert sh.hierarchical_f1_score(ids, pred, **options) == 0.75
    assert sh.flat_f1_score([set(ids)], [[*Tensor([2, 0])]]) == 1
    assert sh.fmax_score(ids, Tensor(np.eye(4)[[0, 2]]), **options) == 1
    assert sh.mean_average_precision(list(ids), Tensor([[1, 0], [2, 0]])) == 0.75


@pytest.mark.parametrize("library", LIBRARIES)
def test_frames_of_every_library(taxa, library):
    assert sh.flat_f1_score(NAMES, library(ONE_HOT.iloc[:, ::-1])) == 1
    assert sh.label_map_score(library(ONE_HOT), library(ONE_HOT.iloc[:, ::-1] * 0.9)) == 1
    levels = library(pd.DataFrame(LEVELS, columns=["kingdom", "kind"]))
    assert sh.flat_f1_score(levels, LEVELS, hierarchy="paths") == 1
    edges = pd.DataFrame({"id": ["animal", "plant", *NAMES], "name": "x"})
    edges["parent_id"] = [None, None, *LEVELS[:, 0]]
    assert Hierarchy(library(edges)) == taxa
    assert Hierarchy(library(pd.DataFrame(LEVELS, columns=["a", "b"]))) == taxa


@pytest.mark.parametrize("library", LIBRARIES)
def test_the_tuner_answers_in_the_callers_library(taxa, blobs, library):
    X, y = blobs[0], library(pd.get_dummies(blobs[1], dtype=int))
    model = sh.HierarchicalThresholdClassifierCV(LogisticRegression(), hierarchy=taxa, thresholds=3)
    pred = model.fit(X, y).predict(X)
    assert type(pred) is type(y)
    assert sh.hierarchical_f1_score(y, pred, hierarchy=taxa) == model.score(X, y) > 0.6


SHUFFLED = pd.Series(NAMES).iloc[::-1]
WITH_ID = ONE_HOT.assign(id=[11, 12, 13, 14])


@pytest.mark.parametrize(
    ("true", "given", "message"),
    [
        (pd.Series(NAMES), {"y_pred": SHUFFLED}, "different orders"),
        (SHUFFLED, {"y_score": ONE_HOT * 0.9}, "different orders"),
        (SHUFFLED, {"y_pred": NAMES, "sample_weight": pd.Series([1, 2, 3, 4])}, "different orders"),
        (NAMES, {"y_pred": ONE_HOT.add_prefix("is_")}, "match no label"),
        (ONE_HOT.add_suffix("_true"), {"y_pred": NAMES}, "match no label"),
        (NAMES, {"y_score": ONE_HOT.add_prefix("p_") * 0.9}, "match no label"),
        (NAMES, {"y_score": ONE_HOT.add_prefix("p_") * 0.9, "classes": NAMES}, "not in classes"),
        (WITH_ID, {"y_pred": WITH_ID}, "Column 'id' .* ids"),
        (WITH_ID.to_numpy(), {"y_pred": WITH_ID.to_numpy()}, "Column 4 .* ids"),
        (WITH_ID[["cat", "id"]], {"y_pred": WITH_ID[["cat", "id"]]}, "Column 'id' .* ids"),
        (SHUFFLED.reset_index(), {"y_pred": SHUFFLED.reset_index()}, "Column 'index' .* ids"),
        (NAMES, {"y_score": (ONE_HOT * 0.9).reset_index()}, "Column 'index' .* ids"),
        (NAMES, {"y_score": (ONE_HOT * 0.9).assign(id=list("abcd"))}, "matrix of numbers"),
        (LEVELS, {"y_pred": LEVELS[::-1]}, "levels of paths"),
        (NAMES, {"y_pred": pl.DataFrame(LEVELS), "hierarchy": Hierarchy(LEVELS)}, "levels of"),
        (LEVELS, {"y_pred": NAMES, "hierarchy": "paths"}, "y_pred has the bare labels"),
        (NAMES, {"y_pred": LEVELS, "hierarchy": "paths"}, "y_true has the bare labels"),
        (LEVELS, {"y_pred": LEVELS[:, 1:], "hierarchy": "paths"}, "bare labels"),
        (LEVELS, {"y_score": ONE_HOT * 0.9, "hierarchy": "paths"}, "bare labels"),
        (NAMES, {"y_pred": [[(name, 0.9)] for name in NAMES]}, "pairs as y_score"),
        (np.array([BIG, np.nan]), {"y_pred": [BIG, BIG]}, "too large to be exact"),
    ],
)
def test_lookalikes_are_refused(true, given, message):
    with pytest.raises(ValueError, match=message):
        sh.evaluate(true, **given)


@pytest.mark.parametrize(
    ("true", "given"),
    [
        (SHUFFLED, {"y_pred": SHUFFLED, "sample_weight": pd.Series([1, 2, 3, 4]).iloc[::-1]}),
        (NAMES, {"y_pred": ONE_HOT}),
        (NAMES, {"y_score": ONE_HOT * 0.9, "classes": NAMES}),
        (WITH_ID.drop(columns="id"), {"y_pred": ONE_HOT}),
        (LEVELS, {"y_pred": LEVELS, "hierarchy": "paths"}),
        (NAMES, {"y_score": [[(name, 0.9)] for name in NAMES]}),
    ],
)
def test_lookalikes_are_scored_once_mended(true, given):
    assert sh.evaluate(true, **given)["flat_f1" if "y_pred" in given else "map"] == 1


def test_what_only_resembles_them_is_scored(taxa):
    assert sh.flat_f1_score(SHUFFLED, pd.Series(NAMES[::-1], index=list("abcd"))) == 1
    assert sh.flat_f1_score(["cat"], pd.DataFrame({"dog": [1], "oak": [0]}), hierarchy=taxa) == 0
    assert sh.hierarchical_f1_score(LEVELS, NAMES, hierarchy=taxa) == 1
    assert sh.hierarchical_recall_score(LEVELS, LEVELS[:, 0], hierarchy="paths") == 0.5
    tags = np.array([[colour, size] for colour in ("red", "blue") for size in "SML"] * 2)
    assert sh.flat_f1_score(tags, tags) == 1
    digits = pd.DataFrame(np.eye(2, dtype=int), columns=["0", "1"])
    assert sh.flat_f1_score(["0", "1"], digits) == 1


def test_pairs_are_a_ranking(taxa):
    assert sh.mean_reciprocal_rank([{"a"}], [[("a", 1), ("b", 3), ("c", 2)]]) == 1 / 3
    assert sh.mean_reciprocal_rank([{("a", 1)}], [[("a", 1), ("b", 3)]]) == 1
    listed = [[("cat", -1.0), ("dog", -2.0)], [("oak", -3.0)]]
    assert sh.fmax_score(["cat", "oak"], listed, hierarchy=taxa) == pytest.approx(10 / 11)
    assert sh.label_map_score(["cat", "oak"], listed) == 1


def test_mappings_the_wrong_way_round(taxa):
    children = {"animal": ["cat", "dog"], "plant": ["oak", "rose"]}
    parents = dict(LEVELS[:, ::-1].tolist())
    nested = {"animal": {"cat": {}, "dog": None}, "plant": {"oak": [], "rose": {}}}
    built = Hierarchy.from_children(children), Hierarchy.from_children(nested)
    assert built == (taxa, Hierarchy.from_parents(parents))
    with pytest.raises(HierarchyError, match="Use Hierarchy.from_children"):
        Hierarchy.from_parents(children)
    with pytest.raises(HierarchyError, match="Use Hierarchy.from_parents"):
        Hierarchy.from_children(parents)
    assert len(Hierarchy.from_parents({"bat": ["mammal", "flier"], "duck": ["bird", "flier"]})) == 5


@pytest.mark.parametrize("mark", [" > ", "::", "|", ";", "."])
def test_another_separator(mark):
    with pytest.raises(HierarchyError, match="No label has the separator '/'"):
        Hierarchy.from_delimited([f"A{mark}x", "B"])
    assert len(Hierarchy.from_delimited([f"A{mark}x", "B/y"])) == 3


LONG_SERIES = {
    "numpy": np.array,
    "strided": lambda y: np.repeat(np.array(y), 2)[::2],
    "pandas": pd.Series,
    "pandas text": lambda y: pd.Series(y, dtype="string"),
    "pandas categorical": lambda y: pd.Series(pd.Categorical(y, ["unused", *set(y) - {None}])),
    "polars": pl.Series,
    "polars categorical": lambda y: pl.Series(y, dtype=pl.Categorical),
    "polars enum": lambda y: pl.Series(y, dtype=pl.Enum(["unused", *set(y) - {None}])),
    "arrow": lambda y: pa.chunked_array([y[:99], y[99:]]),
    "arrow dictionary": lambda y: pa.array(["unused", *y]).dictionary_encode()[1:],
}


@pytest.mark.parametrize("nulls", [False, True])
@pytest.mark.parametrize("form", LONG_SERIES)
def test_long_series_score_as_lists_do(form, nulls, monkeypatch):
    """They are factorized by their own library, and each distinct pair is scored once."""
    rng = np.random.default_rng(0)
    hierarchy = Hierarchy([(f"é{n // 5}", f"é{n}") for n in range(1, 900)])
    names = np.array([*hierarchy.labels, *[None] * 50 * nulls], dtype=object)
    true, pred, other = (rng.choice(names, 6_000) for _ in range(3))
    pred[::2] = other[::3] = true[0]
    pred[::4] = true[::4]
    weights, groups = rng.integers(3, size=6_000), rng.integers(9, size=6_000)
    measures = [
        "flat_f1",
        "hierarchical_f1",
        "lca_f1",
        "exact_match" if nulls else "neg_tree_distance",
    ]

    def results(true, *systems):
        options = {"hierarchy": hierarchy, "sample_weight": weights}
        compared = sh.compare(
            true, systems, metrics=measures, groups=groups, n_resamples=9, **options
        )
        return [
            *(
                x
                for row in compared.results.values()
                for cell in row.values()
                for x in cell.values()
            ),
            sh.hierarchical_f1_score(true, systems[0], average="macro", **options),
            *np.concatenate(sh.lca_counts(true, systems[0], hierarchy=hierarchy)),
        ]

    found = results(*(LONG_SERIES[form](y.tolist()) for y in (true, pred, other)))
    monkeypatch.setattr("sklearn_hier.evaluation._evaluator._FEWEST", 10**9)
    assert found == pytest.approx(
        results(true.tolist(), pred.tolist(), other.tolist()), nan_ok=True
    )


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize("library", LIBRARIES)
def test_long_frames_of_paths_score_as_lists_do(library, dtype):
    """Their columns are factorized by their own library. Some paths are short, and some null."""
    rng = np.random.default_rng(0)
    sides = [
        [[f"é{step}" for step in row[:depth]] or None for *row, depth in side]
        for side in rng.integers(4, size=(2, 1_500, 4)).tolist()
    ]
    tables = [[[*(row or ()), None, None, None][:3] for row in side] for side in sides]
    frames = [library(pd.DataFrame(table, columns=list("abc"), dtype=dtype)) for table in tables]
    options = {"hierarchy": "paths", "measures": ["hierarchical_f1", "flat_f1_macro"]}
    assert sh.evaluate(*frames, **options) == pytest.approx(sh.evaluate(*sides, **options))
