"""Tune a classifier on LCA-F with Optuna, and keep other measures beside each trial.

It needs `pip install optuna`.
"""

import optuna
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_validate
from sklearn.svm import SVC

from sklearn_hier import Hierarchy, get_multimetric_scorer

iris = load_iris()
sizes = Hierarchy([("small", "setosa"), ("large", "versicolor"), ("large", "virginica")])
scorer = get_multimetric_scorer(["lca_f1", "flat_f1_macro"], hierarchy=sizes)


def objective(trial: optuna.Trial) -> float:
    model = SVC(C=trial.suggest_float("C", 0.01, 100, log=True))
    labels = iris.target_names[iris.target]
    folds = cross_validate(model, iris.data, labels, scoring=scorer, error_score="raise")
    trial.set_user_attr("flat_f1_macro", float(folds["test_flat_f1_macro"].mean()))
    return folds["test_lca_f1"].mean()


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(objective, n_trials=10)
print(f"lca_f1 {study.best_value:.4f} with", study.best_params, study.best_trial.user_attrs)
