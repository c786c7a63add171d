"""What the wrappers do with X: precomputed distances, and the names of features."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import get_tags

import sklearn_hier as sh

EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
TAXA = sh.Hierarchy(EDGES)
IDS = np.arange(90) % 3
X = np.random.default_rng(0).normal(size=(90, 3)) + 1.5 * np.eye(3)[IDS]
Y = np.array(["cat", "dog", "oak"])[IDS]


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
