"""What stops a search, and the labels on which a forest is scored out of bag."""

from functools import partial

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import sklearn_hier as sh

EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
TAXA = sh.Hierarchy(EDGES)
IDS = np.arange(90) % 3
X = np.random.default_rng(0).normal(size=(90, 3)) + 1.5 * np.eye(3)[IDS]
Y = np.array(["cat", "dog", "oak"])[IDS]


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
