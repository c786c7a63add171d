"""The measures that single fields use, against their definitions and their tools' values."""

import json
import math
import random
from collections import Counter

import pytest
from sklearn.metrics import accuracy_score
from sklearn.preprocessing import MultiLabelBinarizer

import sklearn_hier as sh
from tests.helpers.strategies import random_problem


def problem(seed, **shape):
    edges, true, pred = random_problem(random.Random(seed), samples=12, **shape)
    return sh.Hierarchy(edges, root=None), true, pred


def closed(hierarchy, labels):
    return set(labels).union(*map(hierarchy.ancestors, labels))


@pytest.mark.parametrize("seed", range(10))
def test_exact_match(seed):
    hierarchy, true, pred = problem(seed)
    pred = [*true[:4], *pred[4:]]
    binarize = MultiLabelBinarizer(classes=hierarchy.labels).fit_transform
    assert sh.exact_match_score(true, pred) == accuracy_score(binarize(true), binarize(pred))


@pytest.mark.parametrize("seed", range(10))
def test_constrained_f1(seed):
    hierarchy, true, pred = problem(seed)
    whole = [closed(hierarchy, row) for row in pred]
    pred = [set(random.Random(seed).sample(sorted(row), 3 * len(row) // 4)) for row in whole]
    sides = [(closed(hierarchy, t), p) for t, p in zip(true, pred)]
    hits = sum(closed(hierarchy, [x]) <= t & p for t, p in sides for x in p)
    expected = 2 * hits / sum(len(t) + len(p) for t, p in sides)
    assert sh.constrained_f1_score(true, pred, hierarchy=hierarchy) == pytest.approx(expected)
    names = ["constrained_f1_macro", "hierarchical_f1_macro"]
    ours, usual = sh.evaluate(true, whole, measures=names, hierarchy=hierarchy).values()
    assert ours == pytest.approx(usual)


@pytest.mark.parametrize("seed", range(10))
def test_cophe(seed):
    hierarchy, true, pred = problem(seed)
    true_counts, pred_counts = (
        Counter(
            (i, x)
            for i, row in enumerate(side)
            for label in set(row)
            for x in filter(hierarchy.parents, closed(hierarchy, [label]))
        )
        for side in (true, pred)
    )
    overlap = (true_counts & pred_counts).total()
    names = ["cophe_precision", "cophe_recall"]
    assert list(sh.evaluate(true, pred, measures=names, hierarchy=hierarchy).values()) == (
        pytest.approx([overlap / pred_counts.total(), overlap / true_counts.total()])
    )


@pytest.mark.parametrize(
    ("true", "pred", "precision"),
    [
        ("38.93", "39.95", 1 / 4),  # they share the range 35-39
        ("280.0", "285.9", 1 / 3),  # and these 280-289, a chapter without sections
        ("745.5", "746.4", 1 / 3),
        ("250.00", "272.4", 0),  # but these only a chapter that has sections
    ],
)
def test_cophe_counts_the_blocks_of_icd9(true, pred, precision):
    icd9 = sh.Hierarchy.icd9([true, pred])
    assert sh.cophe_precision_score([true], [pred], hierarchy=icd9) == pytest.approx(precision)
    alike = sh.Hierarchy(icd9.to_networkx().edges, root=None)
    assert sh.cophe_precision_score([true], [pred], hierarchy=alike) == 0


@pytest.mark.parametrize("seed", range(10))
def test_icm(seed):
    tree, true, pred = problem(seed, most_parents=1)
    sides = [(closed(tree, t), closed(tree, p)) for t, p in zip(true, pred) if t]
    bits = {x: -math.log2(max(1, sum(x in t for t, _ in sides)) / len(sides)) for x in tree}

    def content(nodes):
        return sum(bits[x] - sum(map(bits.get, tree.parents(x))) for x in nodes)

    total = sum(2 * content(p) + 2 * content(t) - 3 * content(p | t) for t, p in sides)
    best = sum(content(t) for t, _ in sides)
    assert sh.evaluate(true, pred, measures=["icm", "icm_norm"], hierarchy=tree) == pytest.approx(
        {"icm": total / len(sides), "icm_norm": max(0, (total + best) / (2 * best))}
    )


def test_icm_needs_a_tree():
    with pytest.raises(ValueError, match="several parents"):
        sh.get_scorer("icm", hierarchy=sh.Hierarchy([("a", "c"), ("b", "c")]))
    tree = sh.Hierarchy([("a", "b"), ("a", "c")])
    assert sh.icm_norm_score(["b", "c"], ["b", "c"], hierarchy=tree) == 1


def test_icm_with_small_weights(taxa):
    sides = ["cat", "dog", "oak", "oak"], ["cat", "rose", "oak", "oak"]
    weighted = sh.icm_score(*sides, hierarchy=taxa, sample_weight=[0.25] * 4)
    assert weighted == pytest.approx(sh.icm_score(*sides, hierarchy=taxa))


@pytest.mark.filterwarnings("ignore:.* is undefined")
@pytest.mark.parametrize("name", ["icm", "cophe", "path_constrained"])
def test_reference(reference, name):
    for case in json.loads((reference / f"fields/{name}.json").read_text())["cases"]:
        hierarchy = sh.Hierarchy(case["edges"], root=None)
        options = {"labels": hierarchy.labels} if name == "path_constrained" else {}
        expected = {key: case.get(key) for key in ("icm", "icm_norm")}
        if name == "cophe":
            expected = dict(
                zip(["cophe_precision", "cophe_recall", "cophe_f1"], case["count_micro"])
            )
        elif name == "path_constrained":
            expected = {f"constrained_f1_{x}": case[f"c_{x}_f1"] for x in ("micro", "macro")}
        true, pred = (list(map(set, case[side])) for side in ("true", "pred"))
        found = sh.evaluate(true, pred, measures=list(expected), hierarchy=hierarchy, **options)
        assert found == pytest.approx(expected, abs=1e-8)
