"""Series, frames, Arrow's arrays and masks give this score, or this refusal."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import sklearn_hier as sh

pytestmark = pytest.mark.filterwarnings("ignore")
TAXA = sh.Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")])
NAMES = ["cat", "dog", "oak", "rose"]
IDS = np.repeat(range(4), 30)
Y, APART = np.array(NAMES)[IDS], np.eye(4)[IDS] * 10
ONE_HOT = pd.DataFrame(np.eye(4, dtype=int), columns=NAMES)
CHILDREN = {"top": ["A", "B"], "A": ["a1", "a2"], "B": ["C", "b1"], "C": ["c1", "c2"]}


def hf(true, pred, **options):
    return sh.hierarchical_f1_score(true, pred, **{"hierarchy": TAXA} | options)


RIGHT = {
    "missing-truth": (lambda: sh.flat_f1_score(pd.Series([1, 2, np.nan, np.nan]), [1, 2, 1, 2]), 1),
    "masked": (
        lambda: hf(NAMES, np.ma.array(["dog", "dog", "oak", "oak"], mask=[0, 0, 1, 0])),
        4 / 7,
    ),
    "arrow-null": (
        lambda: hf(
            NAMES, pa.chunked_array([pa.array(["dog", "dog", None, "oak"]).dictionary_encode()])
        ),
        4 / 7,
    ),
    "long-integers": (
        lambda: sh.flat_f1_score(
            pd.Series([10**17 + 1, None, 10**17 + 2], dtype="Int64"),
            pd.Series([10**17 + 2, None, 10**17 + 1], dtype="Int64"),
        ),
        0,
    ),
    "polars-default-names": (
        lambda: sh.flat_f1_score(ONE_HOT, pl.DataFrame(ONE_HOT.to_numpy())),
        1,
    ),
    "arrow-scores": (
        lambda: sh.label_map_score(NAMES, pa.Table.from_pandas(ONE_HOT.astype(float))),
        1,
    ),
    "log-probabilities": (
        lambda: sh.fmax_score(
            ["cat", "oak"],
            np.log([[0.9, 0.05, 0.05], [0.05, 0.05, 0.9]]),
            hierarchy=TAXA,
            classes=NAMES[:3],
        ),
        1,
    ),
    "truth-in-another-namespace": (
        lambda: sh.fmax_score(
            [{"cat"}, {"mf1"}],
            [[0.9, 0], [0.9, 0]],
            hierarchy=TAXA,
            classes=NAMES[:2],
            handle_unknown="ignore",
        ),
        1,
    ),
    "label-score-pairs": (
        lambda: sh.mean_average_precision([{1}, {2}], [[(1, 0.9), (2, 0.1)], [(1, 0.6), (2, 0.4)]]),
        0.75,
    ),
    "class-ids": (lambda: hf([0, 2], [1, 2], id2label=NAMES), 0.75),
    "children": (
        lambda: hf(
            ["a1", "c1", "b1"], ["a2", "c2", "b1"], hierarchy=sh.Hierarchy.from_children(CHILDREN)
        ),
        5 / 7,
    ),
    "frame-of-edges": (
        lambda: hf(
            ["cat"],
            ["dog"],
            hierarchy=sh.Hierarchy(
                pd.DataFrame({"child": NAMES, "parent": ["animal"] * 2 + ["plant"] * 2})
            ),
        ),
        0.5,
    ),
}
REFUSED = {
    "shuffled-index": (
        lambda: hf(pd.Series(Y), pd.Series(Y).sample(frac=1, random_state=0)),
        "same ids in different orders",
    ),
    "prefixed-columns": (
        lambda: sh.flat_f1_score(ONE_HOT, ONE_HOT.add_prefix("pred_")),
        "columns of y_true .* match no label",
    ),
    "prefixed-scores": (
        lambda: sh.label_map_score(NAMES, ONE_HOT.add_prefix("p_") * 0.9),
        "columns of y_score .* match no label",
    ),
    "prefixed-reordered": (
        lambda: hf(ONE_HOT.add_prefix("y_"), ONE_HOT.add_prefix("y_").iloc[:, ::-1], classes=NAMES),
        "which are not in classes",
    ),
    "id-column": (
        lambda: sh.flat_f1_score(
            ONE_HOT.reset_index(), ONE_HOT.set_axis(NAMES[::-1], axis=1).reset_index()
        ),
        "Column 'index' of y_true",
    ),
    "levels-as-sets": (
        lambda: sh.any_correct_score(
            np.array([["animal", "cat"], ["plant", "oak"]]),
            np.array([["animal", "dog"], ["plant", "rose"]]),
            hierarchy=TAXA,
        ),
        "look like the levels of paths",
    ),
    "paths-against-leaves": (
        lambda: hf([["animal", "cat"], ["plant", "oak"]], ["cat", "oak"], hierarchy="paths"),
        "y_pred has the bare labels",
    ),
    "other-separator": (
        lambda: hf(["A > x"], ["A > y"], hierarchy=sh.Hierarchy.from_delimited(["A > x", "A > y"])),
        "No label has the separator '/'",
    ),
    "children-as-parents": (
        lambda: hf(
            ["a1", "c1", "b1"], ["a2", "c2", "b1"], hierarchy=sh.Hierarchy.from_parents(CHILDREN)
        ),
        "seems upside down",
    ),
    "text-for-a-flag": (
        lambda: hf(["cat"], ["dog"], include_root="False"),
        "include_root='False' is not valid",
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_right(name):
    call, want = RIGHT[name]
    assert call() == approx(want)


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    call, cause = REFUSED[name]
    with pytest.raises(ValueError, match=cause):
        call()
