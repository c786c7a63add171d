"""A grid search on a Dask cluster: the one whose address is given, or two local workers."""

import sys

import joblib
import numpy as np
from dask.distributed import Client
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import sklearn_hier as sh


def search() -> GridSearchCV:
    taxa = sh.Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")])
    X, y = make_blobs(200, centers=[[0, 0], [0, 1], [3, 0], [3, 1]], random_state=0)
    return GridSearchCV(
        sh.HierarchicalThresholdClassifierCV(
            LogisticRegression(), hierarchy=taxa, thresholds=9, cv=3
        ),
        {"estimator__C": [0.001, 1]},
        scoring=sh.get_scorers(["lca_f1", "fmax"], hierarchy=taxa),
        refit="lca_f1",
        cv=sh.HierarchicalStratifiedKFold(taxa, 3),
        n_jobs=-1,
        error_score="raise",
    ).fit(X, np.array(["cat", "dog", "oak", "rose"])[y])


if __name__ == "__main__":
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(sys.argv[1]) if sys.argv[1:] else Client(**local), joblib.parallel_config("dask"):
        result = search()
    print(f"best lca_f1 {result.best_score_:.3f} with {result.best_params_}")
