"""Calls that look right, and must give the right score or an error that names the cause."""

import re
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, pairwise_distances
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import get_tags

import sklearn_hier as sh

EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
TAXA = sh.Hierarchy(EDGES)
IDS = np.arange(90) % 3
X = np.random.default_rng(0).normal(size=(90, 3)) + 1.5 * np.eye(3)[IDS]
Y = np.array(["cat", "dog", "oak"])[IDS]
TRUE_TAGS = [["O", "B-TOWN", "I-TOWN", "O", "O"], ["B-SHIP", "O", "O"]]
PRED_TAGS = [["O", "O", "O", "B-TOWN", "I-TOWN"], ["O", "O", "B-SHIP"]]


class TestMovedLabels:
    @pytest.mark.parametrize("keyword", [{"coarse_truth": True}, {"depth": 2}, {"depth": 1}])
    def test_a_flat_measure_still_counts_an_ignored_label(self, keyword):
        options = {"hierarchy": TAXA, "handle_unknown": "ignore", **keyword}
        assert sh.flat_precision_score(["cat", "oak"], ["cat", "unicorn"], **options) == 0.5

    @pytest.mark.parametrize("policy", ["penalize", "isolate", "ignore"])
    def test_an_unknown_label_is_not_cut_back_to_the_root(self, policy):
        options = {"hierarchy": TAXA.subtree("animal"), "handle_unknown": policy}
        true, pred = ["animal", "animal"], ["cat", "unicorn"]
        assert sh.flat_precision_score(true, pred, coarse_truth=True, **options) == 0.5

    def test_a_spelling_is_no_prefix(self):
        options = {"hierarchy": TAXA.with_spellings({"kit": "cat"}), "handle_unknown": "prefix"}
        with pytest.raises(sh.UnknownLabelError, match="kitchen"):
            sh.hierarchical_f1_score(["cat"], ["kitchen"], **options)

    def test_chosen_labels_move_to_the_depth(self):
        true, pred = ["cat", "dog", "oak"], ["dog", "oak", "oak"]
        options = {"hierarchy": TAXA, "depth": 1, "average": None}
        recall = sh.flat_recall_score(true, pred, labels=["oak", "cat", "dog"], **options)
        assert recall.tolist() == [1, 0.5]
        paths = [["a", "x"], ["b", "y"]]
        assert sh.flat_f1_score(paths, paths, hierarchy="paths", depth=1, labels=paths[:1]) == 1


class TestRowsThatAreNoSets:
    @pytest.mark.parametrize(
        "write",
        [
            list,
            pd.Series,
            lambda rows: list(map(np.array, rows)),
            lambda rows: np.array([[*row, "O", "O"][:5] for row in rows]),
            lambda rows: pd.DataFrame(rows),
            lambda rows: [[-100, *(ord(tag[0]) + len(tag) for tag in row)] for row in rows],
        ],
    )
    def test_sentences_of_tags(self, write):
        with pytest.raises(ValueError, match="sentences of tags.*flatten"):
            sh.flat_f1_score(write(TRUE_TAGS), write(PRED_TAGS))

    def test_sentences_whose_predictions_were_cut_short(self):
        true, pred = [row * 3 for row in TRUE_TAGS * 2], PRED_TAGS * 2
        with pytest.raises(ValueError, match="sentences of tags"):
            sh.flat_f1_score(true, pred)

    def test_a_label_that_is_repeated_by_accident(self):
        rows = [["cat", "cat", "oak"], *[["cat", "dog", "oak"]] * 9]
        assert sh.flat_f1_score(rows, rows) == 1
        assert sh.flat_f1_score(rows[:1], [["oak", "cat"]]) == 1

    def test_paths_that_are_filled_with_their_last_step(self):
        true, pred = [["animal", "cat", "cat"]], [["animal", "dog", "dog"]]
        assert sh.hierarchical_f1_score(true, pred, hierarchy=TAXA) == 0.5

    @pytest.mark.parametrize("write", [list, np.array, lambda rows: np.array(rows, dtype=float)])
    @pytest.mark.parametrize("grades", [[[3, 2, 1, 0], [0, 1, 2, 3]], [[2, 0, 0, 1], [0, 3, 2, 2]]])
    @pytest.mark.parametrize("naming", [{"classes": range(4)}, {"id2label": list("abcd")}])
    def test_grades(self, grades, write, naming):
        scores = pd.DataFrame([[0.1, 0.2, 0.3, 0.4]] * len(grades))
        with pytest.raises(ValueError, match="0 and 1"):
            sh.label_ndcg_score(write(grades), scores, k=4, **naming)

    def test_a_ranking_of_all_classes_is_no_grades(self):
        ranked = np.array([[3, 2, 1, 0], [0, 1, 2, 3]])
        assert sh.evaluate([{3}, {1}], ranked, classes=range(4), measures="map") == {"map": 0.75}


class TestSearches:
    @pytest.mark.parametrize("name", ["hierarchical_f1", "fmax"])
    def test_a_target_that_is_refused_stops_them(self, name):
        scoring = sh.get_scorer(name, hierarchy=TAXA)
        search = GridSearchCV(KNeighborsClassifier(), {"p": [1, 2]}, scoring=scoring)
        with pytest.raises(UserWarning, match="columns have no names"):
            search.fit(X, np.eye(3, dtype=int)[IDS])

    @pytest.mark.parametrize(("edges", "cause"), [(EDGES[:2], "'oak'"), ("taxa.tsv", "read_hier")])
    def test_so_does_a_refusal_inside_make_scorer(self, edges, cause):
        scoring = make_scorer(sh.lca_f1_score, hierarchy=edges)
        with pytest.raises(UserWarning, match=cause):
            GridSearchCV(KNeighborsClassifier(), {"p": [1, 2]}, scoring=scoring).fit(X, Y)

    @pytest.mark.filterwarnings("ignore")
    def test_a_candidate_that_diverged_does_not(self):
        class Diverging(LogisticRegression):
            def predict_proba(self, X):
                return super().predict_proba(X) * (np.nan if self.C > 1 else 1)

        scoring = sh.get_scorer("fmax", hierarchy=TAXA)
        search = GridSearchCV(Diverging(), {"C": [2, 1]}, scoring=scoring)
        assert search.fit(X, Y).best_params_ == {"C": 1}


@pytest.mark.parametrize("forest", [RandomForestClassifier, ExtraTreesClassifier])
@pytest.mark.parametrize("classes", [[1, 2, 3], [0, 2, 3], ["1", "2", "3"]])
def test_a_forest_is_scored_out_of_bag_on_its_labels(forest, classes):
    classes, kind = np.array(classes), type(classes[0])
    edges = [(8, 0), (8, 3), (9, 1), (9, 2)]
    options = {"hierarchy": sh.Hierarchy([tuple(map(kind, edge)) for edge in edges])}
    measure = partial(sh.hierarchical_f1_score, **options)
    for score in [
        measure,
        partial(measure, id2label=classes),
        lambda true, pred: measure(true.ravel().astype(int), pred),
        lambda true, pred: measure(classes[true.ravel().astype(int)], classes[pred]),
        lambda true, pred: sh.evaluate(true, pred, **options)["hierarchical_f1"],
    ]:
        model = forest(25, bootstrap=True, oob_score=score, random_state=0).fit(X, classes[IDS])
        out_of_bag = classes[model.oob_decision_function_.argmax(axis=1)]
        assert model.oob_score_ == measure(classes[IDS], out_of_bag)


@pytest.mark.parametrize(
    "wrapper",
    [
        sh.HierarchicalDecoder,
        sh.HierarchicalThresholdClassifierCV,
        sh.HierarchicalConformalClassifier,
    ],
)
class TestWrappers:
    @pytest.mark.parametrize("write", [np.array, pd.DataFrame])
    def test_precomputed_distances_give_what_features_give(self, wrapper, write):
        def scores(metric, samples):
            model = wrapper(KNeighborsClassifier(metric=metric), hierarchy=TAXA)
            return cross_val_score(model, samples, Y, cv=2, error_score="raise").tolist()

        distances = write(pairwise_distances(X))
        assert scores("precomputed", np.asarray(distances)) == scores("euclidean", X)
        model = wrapper(KNeighborsClassifier(metric="precomputed"), hierarchy=TAXA)
        assert model.fit(distances, Y).n_features_in_ == len(X)

    def test_the_columns_of_a_frozen_estimator_are_not_cut(self, wrapper):
        fitted = KNeighborsClassifier(metric="precomputed").fit(pairwise_distances(X), Y)
        assert not get_tags(wrapper(FrozenEstimator(fitted), hierarchy=TAXA)).input_tags.pairwise

    def test_a_new_fit_forgets_the_names_of_features(self, wrapper):
        model = wrapper(LogisticRegression(), hierarchy=TAXA)
        assert list(model.fit(pd.DataFrame(X, columns=list("abc")), Y).feature_names_in_) == [
            *"abc"
        ]
        assert not hasattr(model.fit(X, Y), "feature_names_in_")


@pytest.mark.parametrize(
    ("build", "code", "edition"),
    [
        (sh.Hierarchy.icd10, "E11", "ICD-10 WHO 2019"),
        (partial(sh.Hierarchy.icd10, "cm"), "E11", r"ICD-10-CM \w+ 20\d\d"),
        (lambda: sh.Hierarchy.icd9(["250.0"]).union(TAXA), "250", "ICD-9-CM version 32"),
    ],
)
def test_icd_names_its_edition(build, code, edition):
    hierarchy = build()
    signature = sh.evaluate([code], [code], hierarchy=hierarchy, measures="flat_f1").signature
    assert re.search(rf"\| edition:{edition} \|", signature)
    with pytest.raises(sh.UnknownLabelError, match=f"edition in use is {edition}"):
        sh.hierarchical_f1_score([code], ["T40.4X1A"], hierarchy=hierarchy)


@pytest.mark.parametrize("module", ["argparse", "numpy", "polars"])
def test_ctrl_c_while_the_command_loads(module):
    code = f"""
import runpy, sys
class Press:
    def find_spec(self, name, *_):
        if name == {module!r}:
            raise KeyboardInterrupt
sys.meta_path.insert(0, Press())
sys.argv[1:] = ["-g", {__file__!r}, "-p", {__file__!r}]
runpy.run_module("sklearn_hier.evaluator", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
