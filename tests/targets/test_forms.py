import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import sklearn_hier as sh
from sklearn_hier import HierarchicalLabelBinarizer, Hierarchy, UnknownLabelError
from sklearn_hier import hierarchical_f1_score as f1

EYE = np.eye(2, dtype=int)
PETS = ["cat", "dog"]


@pytest.mark.parametrize(
    "y",
    [
        ("cat", "oak"),
        np.array([["cat"], ["oak"]]),
        pd.Series(["cat", "oak"], dtype="category"),
        pd.DataFrame({"label": ["cat", "oak"]}),
        pd.DataFrame({"a": ["cat", None], "b": [pd.NA, "oak"]}),
        ["cat", ["oak"]],
        pd.get_dummies(["cat", "oak"]),
        pd.get_dummies(["cat", "oak"], sparse=True),
    ],
)
def test_single_labels(taxa, y):
    assert f1(y, ["dog", "oak"], hierarchy=taxa) == 0.75


def test_one_column_is_an_indicator_only_with_one_class():
    hierarchy = Hierarchy([(9, 0), (9, 1)])
    assert f1([[0], [1]], [0, 1], hierarchy=hierarchy) == 1
    assert f1([[0], [1]], [set(), {0}], hierarchy=hierarchy, classes=[0]) == 1


def test_unnamed_prediction_takes_the_truths_columns(taxa):
    truth = pd.DataFrame(EYE, columns=["oak", "cat"])
    assert f1(truth, EYE, hierarchy=taxa) == 1
    assert f1(truth, truth[["cat", "oak"]], hierarchy=taxa) == 1
    with pytest.raises(ValueError, match="different orders"):
        f1(truth, EYE, hierarchy=taxa, classes=["cat", "oak"])


def test_sparse_input_is_left_alone_and_stored_zeros_are_zeros(taxa):
    y = sparse.csr_matrix(([1, 0, 1], [1, 0, 0], [0, 2, 3]))
    assert f1(y, ["dog", "cat"], hierarchy=taxa, classes=PETS) == 1
    assert (y.data.tolist(), y.indices.tolist()) == ([1, 0, 1], [1, 0, 0])


@pytest.mark.parametrize(
    "y",
    [
        [["A", 1], ["B"]],
        np.array([["A", "1", ""], ["B", "", ""]]),
        np.array([["A", 1], ["B", None]], dtype=object),
        pd.DataFrame({"top": ["A", "B"], "leaf": [1.0, np.nan]}),
        np.array([[["A", "1"], ["", ""]], [["B", ""], ["B", ""]]]),
        [{("A", 1)}, {("B",)}],
        [("A", "1"), "B"],
        np.array([[b"A", b"1"], [b"B", b""]]),
    ],
)
def test_forms_of_paths(y):
    pred = [["A", "2"], ["B"]]
    for hierarchy in ("paths", Hierarchy.from_paths([["A", 1], *pred])):
        assert f1(y, pred, hierarchy=hierarchy) == pytest.approx(2 / 3)
        assert sh.flat_f1_score(y, pred, hierarchy=hierarchy) == 0.5


@pytest.mark.parametrize(
    ("true", "pred", "options", "message"),
    [
        (["cat"], ["catt"], {}, "y_pred .* 'catt' \\(did you mean 'cat'.*handle_unknown"),
        (PETS, ["cat"], {}, "2 samples and y_pred has 1"),
        (EYE, EYE, {}, "no names. Pass classes="),
        (PETS, sparse.csr_array(EYE), {}, "y_pred .* no names"),
        (pd.DataFrame(EYE), EYE, {}, "no names"),
        (EYE, EYE, {"classes": [*PETS, "oak"]}, "2 columns, but there are 3 names"),
        (EYE, EYE, {"classes": ["cat", "cat"]}, "repeats 'cat'"),
        (EYE, EYE, {"classes": set(PETS)}, "in order"),
        (EYE.tolist(), PETS, {}, "ambiguous"),
        (EYE, 2 * EYE - 1, {"classes": PETS}, "looks like an indicator"),
        (EYE, EYE.astype(str), {"classes": PETS}, "looks like an indicator"),
        (EYE, EYE * 0.9, {"classes": PETS}, "probabilities"),
        (EYE, sparse.csr_array(EYE * 0.9), {"classes": PETS}, "probabilities"),
        (PETS, [0, 1], {"handle_unknown": "isolate"}, "inverse_transform"),
        ("cat", "dog", {}, "not a str"),
        ([{"cat": 0}], ["cat"], {}, "dicts"),
        ([], [], {}, "no samples"),
        ([[["animal", "cat"]]], ["cat"], {}, 'hierarchy="paths"'),
        (PETS, PETS, {"average": "mikro"}, "did you mean 'micro'"),
        (PETS, PETS, {"handle_unknown": "drop"}, "choose from"),
        (PETS, PETS, {"zero_division": 2}, "zero_division"),
        (PETS, PETS, {"sample_weight": [1]}, "one weight for each"),
        (PETS, PETS, {"sample_weight": [1, -1]}, "not negative"),
        (PETS, PETS, {"hierarchy": ["a", "b"]}, "Hierarchy\\(edges\\)"),
        (["A/a"], ["A/b"], {"hierarchy": "paths"}, "from_delimited"),
        ([[1.0, 2.0]], [["1.0", "2.0"]], {"hierarchy": "paths"}, "floats were turned"),
        ([["A", "b"]], [["None", "b"]], {"hierarchy": "paths"}, "has a gap, 'None'"),
        (
            [2],
            ["2"],
            {"hierarchy": Hierarchy([(1, 2)]), "handle_unknown": "ignore"},
            "as an integer",
        ),
    ],
)
def test_errors_name_the_cause(taxa, true, pred, options, message):
    assert f1(PETS, EYE, hierarchy=taxa, classes=PETS) == 1
    with pytest.raises(ValueError, match=message):
        f1(true, pred, **{"hierarchy": taxa, **options})


def test_flat_labels_of_different_types():
    assert sh.flat_f1_score([1, 2], [1, 2]) == sh.flat_f1_score(["1", "2"], ["1", "2"]) == 1
    with pytest.raises(ValueError, match="different types"):
        sh.flat_f1_score([1, 2], ["1", "2"])


def test_flat_matches_unnamed_indicators_by_position():
    assert sh.flat_f1_score(EYE, np.ones((2, 2))) == pytest.approx(2 / 3)


def test_unknown_labels_isolated_or_ignored():
    hierarchy = Hierarchy([("all", "a"), ("a", "b")])
    sides = [{"b", "x"}], [{"x", "y"}]

    def counts(function, policy):
        return np.ravel(function(*sides, hierarchy=hierarchy, handle_unknown=policy)).tolist()

    assert counts(sh.hierarchical_counts, "isolate") == [1, 3, 2]
    assert counts(sh.lca_counts, "isolate") == [2, 4, 3]
    assert counts(sh.hierarchical_counts, "ignore") == [0, 2, 0]
    assert "x" not in hierarchy


class TestBinarizer:
    def test_columns_do_not_depend_on_y(self, taxa):
        binarizer = HierarchicalLabelBinarizer(taxa).fit(["cat"])
        assert binarizer.classes_.tolist() == list(taxa.labels)
        assert binarizer.get_feature_names_out().tolist() == list(taxa.labels)
        assert HierarchicalLabelBinarizer(Hierarchy([(1, 2)])).fit().classes_.tolist() == [2]

    @pytest.mark.parametrize("sparse_output", [False, True])
    @pytest.mark.parametrize("include_ancestors", [False, True])
    def test_round_trip(self, taxa, sparse_output, include_ancestors):
        binarizer = HierarchicalLabelBinarizer(
            taxa, sparse_output=sparse_output, include_ancestors=include_ancestors
        )
        matrix = binarizer.fit_transform([{"cat", "animal"}, {"dog", "plant"}, set()])
        assert sparse.issparse(matrix) == sparse_output
        assert matrix.sum() == 4 + include_ancestors
        assert binarizer.inverse_transform(matrix) == [("cat",), ("plant", "dog"), ()]

    def test_chosen_classes(self, taxa):
        binarizer = HierarchicalLabelBinarizer(taxa, classes=["dog", "cat"]).fit()
        assert binarizer.classes_.tolist() == ["animal", "dog", "cat"]
        with pytest.raises(UnknownLabelError, match="no column for 'oak'"):
            binarizer.transform(["oak"])
        binarizer.set_params(handle_unknown="ignore", include_ancestors=False)
        assert binarizer.fit_transform(["oak", "cat", "?"]).tolist() == [[0, 0], [0, 1], [0, 0]]

    def test_isolated_classes(self, taxa):
        binarizer = HierarchicalLabelBinarizer(
            taxa, classes=["cat", "other"], handle_unknown="isolate"
        )
        assert binarizer.fit_transform(["other"]).tolist() == [[0, 0, 1]]

    def test_paths(self):
        paths = [["A", "x"], ["B", "x"]]
        hierarchy = Hierarchy.from_paths(paths)
        binarizer = HierarchicalLabelBinarizer(hierarchy)
        matrix = binarizer.fit_transform(paths)
        assert binarizer.get_feature_names_out().tolist() == ["A", "B", "A/x", "B/x"]
        assert f1(paths, matrix, hierarchy=hierarchy, classes=binarizer.classes_) == 1

    def test_unfitted(self, taxa):
        assert HierarchicalLabelBinarizer(taxa).fit(["cat"]).transform(["cat"]).sum() == 2
        with pytest.raises(ValueError, match="not fitted"):
            HierarchicalLabelBinarizer(taxa).transform(["cat"])


@pytest.mark.parametrize(("n_classes", "share_of_first"), [(4, 0), (100, 0.8)])
def test_a_class_id_for_each_token_is_no_label_set(n_classes, share_of_first):
    rng = np.random.default_rng(0)
    ids = rng.integers(n_classes, size=(2, 20, 30)) + 2
    true, pred = np.where(rng.random(ids.shape) < share_of_first, 2, ids)
    true[:, 25:] = -100
    with pytest.raises(ValueError, match="repeat their class ids"):
        sh.flat_f1_score(true, pred)
    assert sh.flat_f1_score(true.ravel(), pred.ravel()) == pytest.approx(
        (true == pred)[:, :25].mean()
    )
