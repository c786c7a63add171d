"""Stores one of each public object, and what it answers, for test_stored.py to open.

It also stores the keys of each kind of JSON report. Run it with a release installed:
``python tests/stored/write.py tests/stored/vN``. A folder is written once, by the release that it
is named after, and never again.
"""

import copy
import gzip
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV

import sklearn_hier as sh
from sklearn_hier import files, io, plot

FILES = Path(__file__).parents[2] / "examples/files"
EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
Y = np.tile(["cat", "dog", "oak", "rose"], 6)
X = np.tile(np.eye(4), (6, 1)) + np.sin(np.arange(96)).reshape(24, 4) * 0.8
PRED = np.roll(Y, 1)
SETS = [{label, "rose"} if i % 5 == 0 else {label} for i, label in enumerate(Y.tolist())]
PATHS = [["animal" if label in ("cat", "dog") else "plant", label] for label in Y.tolist()]
TARGETS = {"labels": Y, "sets": SETS, "frame": pd.get_dummies(Y, dtype=int), "paths": PATHS}
SITES = np.repeat(["north", "south"], 12)
ANSWERS = [*PRED[:20], "Felis", "DOG", "unicorn", "unicorn"]


def batch(number):
    scores = np.sin(np.arange(200) * number).reshape(10, 20) ** 2
    truth = np.cos(np.arange(200) * number**2).reshape(10, 20) + scores > 0.8
    return {"y_true": truth.astype(int), "y_score": scores}


def checkpoint(suite):
    accumulator = sh.Accumulator(suite=suite)
    accumulator.update(**batch(2))
    return accumulator


def resumable(taxa):
    """Accumulators by name, each with the batch that it has had and will be given again."""
    titled = taxa.with_titles({"cat": "Felis"}).with_spellings(titles=True, ignore_case=True)
    labels, scores = {"y_true": Y, "y_pred": PRED}, {"y_true": SETS, "y_score": abs(X)}
    ranked = ["f1@2", "fmax_micro", "map", "roc_auc_weighted"]
    measures = ["flat_f1_macro", "hierarchical_f1"]
    recipes = {
        "of invented labels": (
            [*measures, "neg_unknown_rate"],
            {"hierarchy": titled, "handle_unknown": "penalize"},
            {"y_true": Y, "y_pred": ANSWERS},
        ),
        "of a coarse truth": (
            measures,
            {"hierarchy": taxa, "coarse_truth": True},
            {"y_true": [path[i % 2] for i, path in enumerate(PATHS)], "y_pred": PRED},
        ),
        "at a depth": (measures, {"hierarchy": taxa, "depth": 1}, labels),
        "of chosen labels": (measures, {"hierarchy": taxa, "labels": ["cat", "oak"]}, labels),
        "of filtered scores": (
            ranked,
            {"hierarchy": taxa, "classes": Y[:4]},
            scores | {"filter_pairs": [(1, "cat")], "sample_weight": np.arange(1, 25)},
        ),
    }
    return {
        f"continued {name}": (sh.Accumulator(names, **options).update(**given), given)
        for name, (names, options, given) in recipes.items()
    }


def results_by_group_and_run(taxa):
    options = {"hierarchy": taxa, "n_resamples": 20}
    by_site = sh.evaluate_by(Y, PRED, groups=SITES, ci=True, **options)
    runs = {"old": {"runs": [PRED, np.roll(Y, 4)]}, "new": {"runs": [Y, np.roll(Y, 3)]}}
    return {
        "breakdown of samples": by_site,
        "breakdown of labels": sh.evaluate_by(Y, PRED, label_groups="branch", hierarchy=taxa),
        "bars": plot.BreakdownDisplay(by_site),
        "comparison of runs": sh.compare(Y, runs, **options),
    }


def scorers(taxa):
    made = {
        "by name": sh.get_scorer("flat_f1_macro", hierarchy=taxa, depth=1),
        "of scores": sh.get_scorer("f1@2", hierarchy=taxa, labels=["cat", "oak"]),
        "of several": sh.get_multimetric_scorer(["lca_f1", "fmax"], hierarchy=taxa),
        "of a function": make_scorer(sh.lca_f1_score, hierarchy=taxa),
    }
    model = LogisticRegression().fit(X, Y)
    return {f"scorer {name}": (scorer, model) for name, scorer in made.items()}


def other_results(taxa):
    report = sh.hierarchical_classification_report(Y, PRED, hierarchy=taxa)
    curve = sh.hierarchical_precision_recall_curve(Y, abs(X), classes=Y[:4], hierarchy=taxa)
    weka = io.read_weka_predictions(FILES / "weka.txt")
    return {
        "unknown": sh.evaluate(Y, ANSWERS, hierarchy=taxa, handle_unknown="penalize"),
        "thresholds with a most": sh.tune_threshold(
            SETS, abs(X), classes=Y[:4], hierarchy=taxa, max_labels=1
        ),
        "hierarchy with titles as spellings": taxa.with_titles({"cat": "Felis"}).with_spellings(
            {"hound": "dog"}, titles=True, ignore_case=True
        ),
        "hierarchy of ICD-9": sh.Hierarchy.icd9(["250.01", "401.9", "39.95"]),
        "hierarchy of an ontology": io.read_hierarchy(FILES / "ontology.obo"),
        "depths": plot.DepthScoresDisplay(report),
        "curves": plot.HierarchicalPrecisionRecallDisplay({"model": curve}),
        "confusion": plot.HierarchicalConfusionDisplay(np.eye(2), weka.y_true[:2]),
        "specificity": plot.AccuracySpecificityDisplay(*abs(X[:3])),
        "error of labels": sh.UnknownLabelError("No such label.", ["unicorn"]),
        "error of a file": sh.FileFormatError("run.csv", 3, "no label"),
    }


def objects():
    taxa = sh.Hierarchy(EDGES)
    options = {"hierarchy": taxa}
    numbering = {label: number for number, label in enumerate(taxa, 1)}
    required = {"beta": 2, "k": 2, "train_counts": {"cat": 3}, "n_train": 9, "numbering": numbering}
    names = [name for name in sh.get_scorer_names() if name != "neg_violation_rate"]  # for parents
    scoring = sh.get_scorers(names, **required, **options)
    measures = ["lca_f1", "flat_f1_macro", "fmax", "neg_smin", "roc_auc"]
    accumulator = sh.Accumulator(measures, classes=Y[:4], thresholds=[0.3, 0.6], **options)
    accumulator.update(Y, PRED, y_score=abs(X))
    folds = sh.HierarchicalStratifiedKFold(taxa, 2)
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring=scoring, refit="fmax", cv=folds)
    report = sh.hierarchical_classification_report(Y, PRED, **options)
    comparison = sh.compare(Y, [PRED, Y], n_resamples=20, **options)
    tuners = {
        f"tuner of {form}": sh.HierarchicalThresholdClassifierCV(
            LogisticRegression(), hierarchy="paths" if form == "paths" else taxa, thresholds=9, cv=2
        ).fit(X, y)
        for form, y in TARGETS.items()
    }
    return {
        **tuners,
        **resumable(taxa),
        **results_by_group_and_run(taxa),
        **scorers(taxa),
        **other_results(taxa),
        "tuner that decodes labels": sh.HierarchicalDecoder(LogisticRegression(), **options).fit(
            X, Y
        ),
        "tuner that keeps the accuracy of labels": sh.HierarchicalConformalClassifier(
            LogisticRegression(), cv=2, **options
        ).fit(X, Y),
        "thresholds": sh.tune_threshold(SETS, abs(X), classes=Y[:4], per_class=True, **options),
        "hierarchy": taxa,
        "hierarchy of paths": sh.Hierarchy.from_paths(PATHS),
        "hierarchy with spellings": sh.Hierarchy.from_delimited(["a / b", "a/c"]),
        "hierarchy with a cycle": sh.Hierarchy([(1, 2), (2, 3), (3, 2)], cycles="merge"),
        "search": search.fit(X, Y),
        "splitter": folds,
        "accumulator": accumulator,
        **{f"resumed {suite}": checkpoint(suite) for suite in ("caml", "mimic")},
        "scores": sh.evaluate(Y, PRED, **options),
        "stages": sh.stage_analysis(Y, {"candidates": SETS, "final": PRED}, **options),
        "hierarchy with titles": taxa.with_titles({"cat": "Felis"}),
        "binarizer": sh.HierarchicalLabelBinarizer(taxa).fit(),
        "analysis": sh.error_analysis(Y, PRED, **options),
        "explanation": sh.explain_sample("cat", "dog", **options),
        "report": report,
        "comparison": comparison,
        "icicle": plot.IcicleDisplay(report),
        "intervals": plot.ComparisonDisplay(comparison),
        "counts": sh.hierarchical_counts(Y, PRED, **options),
        "curve": sh.hierarchical_precision_recall_curve(Y, abs(X), classes=Y[:4], **options),
        "queries": sh.retrieval_per_query([{"a"}], [["b", "a"]], k=2),
        "labels": io.read_labels(FILES / "truth.tsv"),
        "weka": io.read_weka_predictions(FILES / "weka.txt"),
    }


def answers(name, item):
    """What an object says when it is used, in JSON's types."""
    kind = name.split()[0]
    if kind == "hierarchy":
        below = {str(label): item.children(label) for label in item}
        found = [item.fingerprint, below, "a / b" in item, 3 in item]
        if name.endswith("as spellings"):
            found.append([label in item for label in ("felis", "HOUND", "unicorn")])
    elif kind == "tuner":
        pred = item.predict(X)
        pred = list(map(sorted, pred)) if isinstance(pred, list) else np.asarray(pred)
        found = [pred, item.predict_proba(X), item.score(X, TARGETS[name.split()[-1]])]
    elif kind == "search":
        scores = {key: scorer(item, X, Y) for key, scorer in item.scorer_.items()}
        found = [scores, item.score(X, Y), item.predict(X)]
    elif kind == "thresholds":
        found = [item.threshold, item.score, list(map(sorted, item.predict(abs(X))))]
    elif kind == "accumulator":
        found = item.compute()
    elif kind == "resumed":
        resumed = copy.deepcopy(item)
        resumed.update(**batch(3))
        found = resumed.compute()
    elif kind == "continued":
        accumulator, given = copy.deepcopy(item)
        found = [accumulator.compute(), accumulator.update(**given).compute()]
    elif kind == "scorer":
        scorer, model = item
        found = scorer(model, X, Y)
    elif kind == "unknown":
        found = [item.plain(), item.unknown]
    elif kind == "error":
        found = [str(item), getattr(item, "labels", None)]
    elif kind == "splitter":
        found = list(item.split(X, Y))
    elif kind == "binarizer":
        found = item.inverse_transform(item.transform(SETS))
    elif kind == "analysis":
        found = [item.to_dict(), item.explain(1).to_dict()]
    elif kind == "weka":
        found = [item.ids, item.y_true, item.y_pred]
    elif hasattr(item, "plot"):
        found = item.size()
    else:
        found = item.to_dict() if hasattr(item, "to_dict") else item
    text = json.dumps(found, default=lambda array: array.tolist())
    return json.loads(text, parse_float=lambda number: round(float(number), 6))


def reports():
    """One report of each kind, as the command writes it in JSON."""
    truth, run, scores = (FILES / f"{name}.tsv" for name in ("truth", "predictions", "scores"))
    tree = {"hierarchy": FILES / "hierarchy.tsv"}
    ontology = {"hierarchy": FILES / "ontology.obo", "ia": FILES / "accretion.tsv"}
    made = {
        "labels": files.evaluate(truth, run, ci=True, require=["flat_f1>=0.1"], **tree),
        "errors": files.evaluate(truth, run, errors=True, **tree),
        "groups": files.evaluate(truth, run, by_label="branch", ci=True, **tree),
        "scores": files.evaluate(truth, scores, threshold=0.5, **tree),
        "weka": files.evaluate(None, FILES / "weka.txt", weka=True),
        "cafa": files.evaluate(
            FILES / "annotations.tsv", FILES / "cafa_run.tsv", suite="cafa", **ontology
        ),
        "compare": files.compare(truth, {"old": run, "new": truth}, fail_if_worse=True, **tree),
        "stages": files.stages(truth, {"first": truth, "final": run}, **tree),
        "trec": files.retrieval(FILES / "qrels.trec", FILES / "run.trec"),
        "bioasq": files.retrieval(FILES / "gold.json", FILES / "run.json"),
    }
    return {name: report.to_dict() for name, report in made.items()}


def keys_of(value, path=""):
    """The path to each key, such as ``/gates[]/passed``."""
    if isinstance(value, list):
        return {key for entry in value for key in keys_of(entry, f"{path}[]")}
    if isinstance(value, dict):
        paths = {f"{path}/{key}": entry for key, entry in value.items()}
        return set(paths).union(*(keys_of(entry, key) for key, entry in paths.items()))
    return set()


if __name__ == "__main__":
    folder, stored = Path(sys.argv[1]), objects()
    pickles = {name: pickle.dumps(item) for name, item in stored.items()}
    (folder / "objects.pickle.gz").write_bytes(gzip.compress(pickle.dumps(pickles), mtime=0))
    expected = {name: answers(name, item) for name, item in stored.items()}
    document = {"scikit-learn": sklearn.__version__, "answers": expected}
    (folder / "answers.json").write_text(json.dumps(document) + "\n")
    keys = {name: sorted(keys_of(report)) for name, report in reports().items()}
    (folder / "report_keys.json").write_text(json.dumps(keys) + "\n")
    features, ids = X[:4].round(2), ["a", "b", "c", "d"]
    io.write_arff(folder / "weka.arff", features, Y[:4], ids=ids, sample_weight=[1, 2, 1, 1])
    io.write_arff(folder / "meka.arff", features, SETS[:4], ids=ids)
    io.write_arff(folder / "clus.arff", features, SETS[:4], ids=ids, hierarchy=stored["hierarchy"])
