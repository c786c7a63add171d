import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, StratifiedGroupKFold, cross_validate

from sklearn_hier import HierarchicalLabelBinarizer, HierarchicalStratifiedKFold, Hierarchy
from tests.helpers.strategies import problems, random_problem


def folds_of(y, hierarchy, n_splits=3, **options):
    splitter = HierarchicalStratifiedKFold(hierarchy, n_splits, **options)
    return [test.tolist() for _, test in splitter.split(None, y)]


@given(problems(samples=23), st.integers(2, 23))
def test_folds_partition_the_samples_evenly(problem, n_splits):
    edges, y, _ = problem
    splits = list(HierarchicalStratifiedKFold(Hierarchy(edges), n_splits).split(y, y))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(23))
    assert all(sorted([*train, *test]) == list(range(23)) for train, test in splits)
    assert {len(test) for _, test in splits} <= {23 // n_splits, 23 // n_splits + 1}


@given(problems(samples=60, fewest=1, most=1), st.booleans())
def test_single_labels_are_as_even_as_can_be(problem, shuffle):
    hierarchy = Hierarchy(problem[0])
    leaves = [label for label in hierarchy if not hierarchy.children(label)]
    y = np.array([leaves[min(own) % len(leaves)] for own in problem[1]])
    folds = folds_of(y, hierarchy, 4, shuffle=shuffle, random_state=0 if shuffle else None)
    assert all(np.ptp([(y[fold] == leaf).sum() for fold in folds]) <= 1 for leaf in leaves)


@pytest.mark.parametrize("options", [{}, {"shuffle": True, "random_state": 0}])
def test_rare_classes_are_balanced_through_their_ancestors(options):
    paths = np.array([[top, f"{top}{i}"] for top in "ABCD" for i in range(10)])
    for fold in folds_of(paths, "paths", 5, **options):
        assert sorted(paths[fold, 0]) == list("AABBCCDD")


def test_far_better_than_k_fold_on_sorted_label_sets():
    edges, y, _ = random_problem(random.Random(0), size=60, samples=600, fewest=1, most=3)
    y, hierarchy = sorted(y, key=min), Hierarchy(edges)
    Y = HierarchicalLabelBinarizer(hierarchy).fit_transform(y)

    def spread(splitter):
        return np.std([Y[test].sum(axis=0) for _, test in splitter.split(Y, y)], axis=0).mean()

    ours = spread(HierarchicalStratifiedKFold(hierarchy))
    assert ours < spread(KFold(shuffle=True, random_state=0)) / 2 < spread(KFold()) / 2


def test_every_form_gives_the_same_folds(taxa, blobs):
    y = blobs[1]
    frame = pd.get_dummies(y)
    expected = folds_of(y, taxa)
    assert folds_of([{label} for label in y], taxa) == folds_of(frame, taxa) == expected
    assert folds_of(sparse.csr_array(frame), taxa, classes=frame.columns) == expected
    assert folds_of([[*taxa.parents(label), label] for label in y], "paths") == expected


def test_random_state(taxa, blobs):
    first, again, other = (
        folds_of(blobs[1], taxa, shuffle=True, random_state=s) for s in (0, 0, 1)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (None, {}, "needs the target"),
        (["cat"], {}, "more than n_samples=1"),
        (["cat"] * 3, {"n_splits": 1}, "2 or more"),
        (["cat"] * 3, {"random_state": 0}, "shuffle"),
    ],
)
def test_bad_input(taxa, y, options, message):
    assert sorted(folds_of(["cat"] * 3, taxa)) == [[0], [1], [2]]
    with pytest.raises(ValueError, match=message):
        folds_of(y, taxa, **options)


@given(problems(samples=40), st.integers(2, 6), st.integers(0, 99))
def test_groups_stay_together(problem, n_splits, seed):
    edges, y, _ = problem
    groups = np.append(np.random.default_rng(seed).zipf(1.5, 34) % 12, range(6)).astype(str)
    splitter = HierarchicalStratifiedKFold(Hierarchy(edges), n_splits)
    splits = list(splitter.split(y, y, groups))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(40))
    assert all(len(test) and set(groups[train]).isdisjoint(groups[test]) for train, test in splits)


def test_groups_are_balanced_as_well_as_by_scikit_learn():
    rng = np.random.default_rng(0)
    groups = rng.integers(300, size=2000)
    y = np.where(rng.random(2000) < 0.7, groups % 17, rng.integers(17, size=2000)) + 1
    splitters = (
        HierarchicalStratifiedKFold(Hierarchy([(0, i) for i in range(1, 18)])),
        StratifiedGroupKFold(),
    )
    ours, theirs = (
        np.std([np.bincount(y[test]) for _, test in x.split(y, y, groups)], axis=0).mean()
        for x in splitters
    )
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("routed", [False, True])
def test_groups_reach_the_splitter(taxa, blobs, routed):
    options = {"params": {"groups": [0, 1] * 80}} if routed else {"groups": [0, 1] * 80}
    with config_context(enable_metadata_routing=routed):
        cv = HierarchicalStratifiedKFold(taxa, 2)
        result = cross_validate(DummyClassifier(), *blobs, cv=cv, return_indices=True, **options)
    assert {tuple(set(test % 2)) for test in result["indices"]["test"]} == {(0,), (1,)}
