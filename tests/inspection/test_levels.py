"""Named levels, and the table by level against a literal version."""

import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression

import sklearn_hier as sh
from tests.helpers import naive
from tests.helpers.strategies import random_problem

LONG = [
    ["A", "a", "1"],
    ["A", "a", "2"],
    ["A", "b", "3"],
    ["B", "c", "4"],
    ["B", "c"],
    ["B", "d", "5"],
]
SHORT = [["A", "a", "1"], ["A", "a"], ["A", "a", "1"], ["B"], ["B", "c", "4"], []]
NAMES = ["family", "genus", "species"]
EDGES = [
    ("Felis", "cat"),
    ("Felis", "lynx"),
    ("clade", "Canis"),
    ("Canis", "dog"),
    ("Canis", "wolf"),
]
RANKS = dict.fromkeys(["cat", "lynx", "dog", "wolf"], "species") | {
    "Felis": "genus",
    "Canis": "genus",
}
RANKED = sh.Hierarchy(EDGES).with_levels(RANKS)


def with_random_levels(edges, rng, by_class):
    """The hierarchy, and each class's level. Named ones go by height, and not by depth."""
    hierarchy = sh.Hierarchy(edges)
    if not by_class:
        return hierarchy, {x: hierarchy.depth(x) for x in hierarchy if x != hierarchy.root}
    heights = hierarchy.graph.height
    levels = {x: f"h{heights[hierarchy.node(x)]}" for x in hierarchy if rng.random() < 0.7}
    return hierarchy.with_levels(levels), levels


def at_level(edges, labels, levels, level):
    return {x for x in naive.closed(edges, labels, True) if levels.get(x) == level}


def naive_row(samples, has_counts):
    hits, n_true, n_pred, counts = Counter(), Counter(), Counter(), Counter()
    for true, pred, weight in samples:
        for counter, classes in (hits, true & pred), (n_true, true), (n_pred, pred):
            counter.update(dict.fromkeys(classes, weight))
        if true:
            counts["right" if true == pred else "wrong" if pred else "unanswered"] += weight
        elif pred:
            counts["too_specific"] += weight
    row = {
        "support": n_true.total(),
        "precision": hits.total() / (n_pred.total() or 1),
        "recall": hits.total() / (n_true.total() or 1),
        "f1": 2 * hits.total() / (n_true.total() + n_pred.total()),
        "recall_macro": sum(hits[x] / n_true[x] for x in n_true) / (len(n_true) or 1),
    }
    keys = ["right", "wrong", "unanswered", "too_specific"] if has_counts else []
    return row | {key: counts[key] for key in keys}


@pytest.mark.parametrize("seed", range(80))
def test_table_against_a_literal_version(seed):
    rng = random.Random(seed)
    edges, true, pred = random_problem(
        rng, samples=12, most=rng.choice([1, 3]), most_parents=rng.choice([1, 3])
    )
    hierarchy, levels = with_random_levels(edges, rng, seed % 2)
    weights = [rng.choice([0.5, 1, 2]) for _ in true] if seed % 3 else None
    above = {x: naive.closed(edges, [x], True) - {x} for x in hierarchy}
    sizes = [len(row.difference(*map(above.get, row))) for row in true + pred]
    expected = {}
    for level in set(levels.values()):
        sides = [[at_level(edges, row, levels, level) for row in side] for side in (true, pred)]
        if any(map(any, sides)):
            samples = zip(*sides, weights or itertools.repeat(1))
            expected[level] = approx(
                naive_row(samples, hierarchy.graph.is_tree and max(sizes) <= 1)
            )
    assert (
        sh.scores_by_level(true, pred, hierarchy=hierarchy, sample_weight=weights).to_dict()
        == expected
    )


@pytest.mark.parametrize("seed", range(30))
def test_recall_at_k_against_every_order_of_the_ties(seed):
    rng = random.Random(seed)
    edges, true, listed = random_problem(rng, fewest=seed % 2, most_parents=1 + seed % 3)
    hierarchy, levels = with_random_levels(edges, rng, seed % 4 < 2)
    scores = [{label: rng.randrange(3) for label in row} for row in listed]
    table = sh.scores_by_level(true, y_score=scores, k=[1, 2, 9], hierarchy=hierarchy)
    assert table
    for (level, row), k in itertools.product(table.items(), [1, 2, 9]):
        found = 0
        for labels, own in zip(true, scores):
            wanted = at_level(edges, labels, levels, level)
            orders = [sorted(x, key=own.get, reverse=True) for x in itertools.permutations(own)]
            found += np.mean([len(wanted & naive.closed(edges, x[:k], True)) for x in orders])
        assert row[f"recall@{k}"] == approx(found / (row["support"] or 1))


@pytest.mark.parametrize("seed", range(20))
def test_a_named_depth_against_labels_moved_by_hand(seed):
    rng = random.Random(seed)
    edges, *sides = random_problem(rng, fewest=1, most_parents=1 + seed % 3)
    hierarchy, levels = with_random_levels(edges, rng, True)
    for level in hierarchy.levels:
        moved = [
            [
                set().union(*(at_level(edges, [x], levels, level) or {x} for x in row))
                for row in side
            ]
            for side in sides
        ]
        assert sh.flat_f1_score(*sides, hierarchy=hierarchy, depth=level) == approx(
            sh.flat_f1_score(*moved)
        )


def test_ragged_paths_in_every_form():
    table = sh.scores_by_level(LONG, SHORT, hierarchy="paths")
    keys = "support", "right", "wrong", "unanswered", "too_specific", "precision", "recall"
    assert [table[2][key] for key in keys] == approx([6, 3, 1, 2, 0, 3 / 4, 1 / 2])
    assert [table[3][key] for key in keys] == approx([5, 1, 1, 3, 1, 1 / 3, 1 / 5])
    named = dict(zip(NAMES, table.values()))
    true, pred = (
        pd.DataFrame([[*row, None, None, None][:3] for row in y], columns=NAMES)
        for y in (LONG, SHORT)
    )
    assert sh.scores_by_level(true, pred[NAMES[::-1]], hierarchy="paths") == named
    tree = sh.Hierarchy.from_delimited(sh.join_levels(LONG), sep=" > ").with_levels(NAMES)
    for sides in itertools.product(
        [LONG, true, sh.join_levels(true)], [SHORT, pred, sh.join_levels(SHORT)]
    ):
        assert sh.scores_by_level(*sides, hierarchy=tree) == named
    assert sh.hierarchical_classification_report(true, pred, hierarchy="paths").levels == named
    assert list(table.to_frame()["support"]) == [6, 6, 5]


def test_many_alike_samples_give_the_table_of_their_weights():
    true, pred = ["cat", "dog", "Canis"], ["lynx", None, "wolf"]
    many = sh.scores_by_level(true * 2000, pred * 2000, hierarchy=RANKED)
    assert many == sh.scores_by_level(true, pred, hierarchy=RANKED, sample_weight=[2000] * 3)
    assert type(many["genus"]["right"]) is int


def test_ranked_lists_and_dense_scores():
    true, ranked = ["cat", "dog"], [["dog", "lynx"], ["dog", "cat"]]
    dense = {"y_score": [[0, 0.7, 0.3], [0.3, 0.7, 0]], "classes": ["cat", "dog", "lynx"]}
    for given in {"y_score": ranked}, {"y_pred": ranked}, dense:
        table = sh.scores_by_level(true, k=[1, 2], hierarchy=RANKED, **given)
        assert [[row["recall@1"], row["recall@2"]] for row in table.values()] == [
            [0.5, 1],
            [0.5, 0.5],
        ]


def test_unassigned_is_no_answer_unless_it_is_a_class():
    assert sh.scores_by_level(["cat"], ["Unassigned"], hierarchy=RANKED)["genus"]["unanswered"] == 1
    assert sh.scores_by_level([["A"]], [["Unclassified"]], hierarchy="paths")[1]["unanswered"] == 1
    true, pred = [["A"], ["Unassigned"]], [["Unassigned"]] * 2
    assert sh.scores_by_level(true, pred, hierarchy="paths")[1]["wrong"] == 1
    wider = sh.Hierarchy(EDGES, nodes=["Unassigned"])
    assert sh.scores_by_level(["cat"], ["Unassigned"], hierarchy=wider)[1]["wrong"] == 1


def test_an_invented_label_is_wrong_at_every_level():
    table = sh.scores_by_level(
        ["cat"] * 2, ["cat", "yeti"], hierarchy=RANKED, handle_unknown="penalize"
    )
    assert [row["wrong"] for row in table.values()] == [1, 1]


def test_levels_survive_copies_and_leave_the_fingerprint():
    assert RANKED.fingerprint == sh.Hierarchy(EDGES).fingerprint
    copies = (
        pickle.loads(pickle.dumps(RANKED)),
        RANKED.subtree("clade"),
        RANKED.with_leaves({"pug": "dog"}),
    )
    for copy in (*copies, sh.Hierarchy([("plant", "oak")]).union(RANKED)):
        assert copy.levels == ("genus", "species")
        assert sh.flat_f1_score(["dog"], ["wolf"], hierarchy=copy, depth="genus") == 1


def test_other_levels_give_another_signature():
    other = RANKED.with_levels(["genus", "species"])
    one, two = (sh.evaluate(["cat"], ["dog"], hierarchy=x, depth="genus") for x in (RANKED, other))
    assert one.signature != two.signature


def test_headings_name_the_levels_of_batches():
    true = pd.DataFrame([["A", "a"], ["A", "b"]], columns=["genus", "species"])
    epoch = sh.Accumulator(["flat_f1"], hierarchy="paths", depth="genus")
    for _ in range(3):
        epoch.update(true, [["A", "b"], ["A", "a"]])
    assert epoch.compute() == {"flat_f1": 1}
    assert sh.Hierarchy.from_paths(true).levels == ("genus", "species")


def test_levels_from_prefixes():
    lineages = [
        "k__Bacteria; f__Bacillaceae; g__Bacillus; s__",
        "k__Bacteria; g__Vibrio; s__cholerae",
    ]
    paths = [lineage.split("; ") for lineage in lineages]
    for tree in sh.Hierarchy.from_delimited(lineages, sep=";"), sh.Hierarchy.from_paths(paths):
        assert tree.levels == ("kingdom", "family", "genus", "species")
        assert sh.scores_by_level(paths, paths, hierarchy=tree)["genus"]["support"] == 2


@pytest.mark.parametrize("variant", ["who", "cm"])
def test_each_icd10_code_has_one_class_at_each_upper_level(variant):
    icd = sh.Hierarchy.icd10(variant)
    codes = [code for code in icd if "." in code]
    table = sh.scores_by_level(codes, codes, hierarchy=icd)
    assert list(table) == list(icd.levels) == ["chapter", "block", "category", "subcategory"]
    assert [row["support"] for row in table.values()] == [len(codes)] * 4
    assert sh.flat_f1_score(["C00.1", "C00.1"], ["C01", "C15"], hierarchy=icd, depth="block") == 0.5


def test_levels_from_files(tmp_path):
    nodes = [
        (1, 1, "no rank"),
        (2, 1, "clade"),
        (3, 2, "genus"),
        (4, 1, "genus"),
        (5, 4, "species"),
        (6, 5, "species"),
    ]
    (tmp_path / "nodes.dmp").write_text("".join("\t|\t".join(map(str, x)) + "\t|\n" for x in nodes))
    table = sh.scores_by_level(
        ["3", "6"], ["3", "5"], hierarchy=sh.io.read_hierarchy(tmp_path / "nodes.dmp")
    )
    assert {name: row["right"] for name, row in table.items()} == {"genus": 2, "species": 1}
    (tmp_path / "shop.csv").write_text("level1,level2\ntoys,dolls\ntoys,kites\nbooks,novels\n")
    assert sh.io.read_hierarchy(tmp_path / "shop.csv").levels == ("level1", "level2")


def test_splitting_undoes_joining():
    rows = [["A", "a", "1"], ["B", None, None], [None] * 3]
    assert sh.join_levels(rows).tolist() == ["A > a > 1", "B", None]
    assert sh.split_levels(sh.join_levels(rows, sep="|"), sep="|").tolist() == rows


def test_a_wrapper_learns_rows_of_steps_as_labels():
    tree, X = sh.Hierarchy.from_delimited(["A/a", "B"]), [[-5], [5]] * 5
    y = pd.DataFrame([["A", "a"], ["B", None]] * 5)
    model = sh.HierarchicalDecoder(LogisticRegression(), hierarchy=tree).fit(X, y)
    assert (model.predict(X[:2]).tolist(), model.score(X, y)) == (["A/a", "B"], 1)


def test_label_sets_stay_sets_under_a_delimited_hierarchy():
    tree = sh.Hierarchy.from_delimited(["A/a", "B/b"])
    assert sh.flat_recall_score([["A", "B"]], ["A"], hierarchy=tree) == 0.5
    assert sh.flat_recall_score([["A", "A/a"]], ["A"], hierarchy=tree) == 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sh.get_scorer("flat_f1", hierarchy=RANKED, depth="genera"), "'genus', 'species'"),
        (lambda: sh.flat_f1_score(LONG, SHORT, hierarchy="paths", depth="genus"), "with_levels"),
        (
            lambda: RANKED.with_levels({"clade": "genus", "dog": "genus"}),
            "'dog' lies under 'clade'",
        ),
        (lambda: RANKED.with_levels({"yeti": "genus"}), "'yeti' is not in"),
        (lambda: RANKED.with_levels(["genus", "genus"]), "name of its own"),
        (lambda: RANKED.with_levels("genus"), "list of levels"),
        (lambda: RANKED.with_levels([1, 2]), "must be text"),
        (lambda: RANKED.subtree("clade").with_levels(NAMES), "meant for the root"),
        (lambda: sh.scores_by_level(["cat"], ["cat"], k=0, hierarchy=RANKED), "positive integer"),
        (lambda: sh.join_levels([["A > a", "1"]]), "another sep"),
        (lambda: sh.join_levels([["A", None, "1"]]), "gap"),
        (
            lambda: sh.flat_f1_score(
                [["1", "2"]], ["1"], hierarchy=sh.Hierarchy.from_delimited(["1/2", "2/1"])
            ),
            "one path or several",
        ),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
