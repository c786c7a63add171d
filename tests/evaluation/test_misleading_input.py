"""Labels that a keyword moves, and rows that only look like sets of labels."""

import numpy as np
import pandas as pd
import pytest

import sklearn_hier as sh

EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
TAXA = sh.Hierarchy(EDGES)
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
