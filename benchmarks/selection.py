"""What the splitter and the threshold tuner gain."""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

import sklearn_hier as sh
from benchmarks.data import REFERENCE, generated_edges, generated_labels
from benchmarks.forms import CLASSES, HIERARCHY, Samples
from benchmarks.harness import Row, against, seconds, times_peer
from sklearn_hier.io import load_arff


def splitters(title: str, hierarchy: sh.Hierarchy, y: list[Any]) -> Iterator[Row]:
    """Spread: the standard deviation of a node's count over five folds, averaged over nodes."""
    y = sorted(y, key=sorted)
    Y = sh.HierarchicalLabelBinarizer(hierarchy).fit_transform(y).astype(bool)
    Y = Y[:, Y.any(axis=0)]
    candidates = {
        "ours": (sh.HierarchicalStratifiedKFold(hierarchy), y),
        "iterative-stratification": (MultilabelStratifiedKFold(5), Y),
        "shuffled KFold": (KFold(shuffle=True, random_state=0), None),
        "KFold": (KFold(), None),
    }
    times = []
    for name, (splitter, target) in candidates.items():
        start = time.process_time()
        folds = [test for _, test in splitter.split(Y, target)]
        times.append(time.process_time() - start)
        spread = np.std([Y[test].sum(axis=0) for test in folds], axis=0).mean()
        yield Row(f"Spread on {title}, {name}", spread, "")
    yield against(f"Splitting {title}, speed over iterative-stratification", *times[:2])


def tuning(name: str, least: float | None) -> Iterator[Row]:
    train, test = (load_arff(f"{REFERENCE}/arff/{name}.{x}.arff") for x in ("train", "test"))
    model = sh.HierarchicalThresholdClassifierCV(LogisticRegression(), hierarchy=train.hierarchy)
    with warnings.catch_warnings(action="ignore"):
        tuned = model.fit(train.data, train.target).score(test.data, test.target)
    cut = model.estimator_.predict_proba(test.data) >= 0.5
    plain = sh.hierarchical_f1_score(
        test.target, cut, hierarchy=train.hierarchy, classes=model.classes_
    )
    detail = f"{tuned:.3f} at {model.best_threshold_:.2f} against {plain:.3f} at 0.5"
    yield Row(
        f"Hierarchical F gained on {name.partition('/')[2]}", tuned - plain, "", least, None, detail
    )


class Given(ClassifierMixin, BaseEstimator):
    """Its input is its probabilities, so that only the tuning is timed."""

    classes_ = np.arange(len(CLASSES))

    def predict_proba(self, X: Any) -> Any:
        return X


def tuning_time() -> Iterator[Row]:
    """The whole fit on one fold, against the mean time to cut its scores and score them."""
    samples, options = Samples(2000), {"hierarchy": HIERARCHY, "classes": CLASSES}
    true = samples.matrices[0].toarray()
    scores = special.expit(np.random.default_rng(0).normal(-5, 1.5, true.shape) + 4 * true)
    model = sh.HierarchicalThresholdClassifierCV(Given(), cv="prefit", **options)
    for form, y in (("lists", samples.true), ("indicators", samples.matrices[0])):
        thresholds = model.fit(scores, y).cv_results_["thresholds"]

        def score_each(y: Any = y, thresholds: Any = thresholds) -> None:
            for threshold in thresholds:
                sh.hierarchical_f1_score(y, scores >= threshold, **options)

        ours, each = seconds(partial(model.fit, scores, y), score_each, repeat=3)
        what = f"The threshold classifier on {form}, a fold's time over one scoring"
        yield times_peer(what, ours, each / len(thresholds))


def run() -> Iterator[Row]:
    hierarchy = sh.Hierarchy(generated_edges(500, 5, 0.2))
    y = generated_labels(list(hierarchy.labels[1:]), 100_000, 3, seed=0)
    yield from splitters("100,000 rows", hierarchy, y)
    yield from tuning_time()
    if REFERENCE:
        dataset = load_arff(REFERENCE / "arff/clus_funcat/pheno_FUN.train.arff")
        yield from splitters("pheno_FUN", dataset.hierarchy, list(dataset.target))
        yield from tuning("clus_funcat/pheno_FUN", 0.15)
        yield from tuning("clus_go/pheno_GO", None)
