"""What each release stored opens, and answers as it did."""

import gzip
import importlib
import inspect
import io
import json
import pickle
import re

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import sklearn_hier as sh
from sklearn_hier import _stored
from sklearn_hier.io import load_arff
from tests.helpers import ROOT
from tests.helpers.measures import MEASURES, required_by, taken_by
from tests.stored.write import EDGES, SETS, TARGETS, X, Y, answers, keys_of, objects, reports

FOLDERS = sorted((ROOT / "tests/stored").glob("v*"))
RECORDS = {folder: json.loads((folder / "answers.json").read_text()) for folder in FOLDERS}
CASES = [(folder, name) for folder in FOLDERS for name in RECORDS[folder]["answers"]]


def version(text):
    return tuple(map(int, text.split(".")[:2]))


@pytest.mark.parametrize(("folder", "name"), CASES, ids=lambda x: getattr(x, "name", x))
def test_pickles(folder, name):
    if version(sklearn.__version__) < version(RECORDS[folder]["scikit-learn"]):
        pytest.skip("the pickles hold objects of later versions of scikit-learn, NumPy and pandas")
    stored = pickle.loads(gzip.decompress((folder / "objects.pickle.gz").read_bytes()))
    item, expected = pickle.loads(stored[name]), RECORDS[folder]["answers"][name]
    assert answers(name, item) == expected
    assert answers(name, pickle.loads(pickle.dumps(item))) == expected
    if name == "search" or name.startswith("tuner"):
        y = TARGETS.get(name.split()[-1], Y)
        # scikit-learn cannot clone or print its own estimators of an earlier version: 1.10 gave
        # this one a new parameter. The fitted one, which answered above, stays as it was stored.
        item.estimator = LogisticRegression()
        assert clone(item).fit(X, y).score(X, y) > 0.5
    assert repr(item)


@pytest.mark.filterwarnings("ignore")
def test_what_the_next_release_will_store():
    for name, item in objects().items():
        assert answers(name, pickle.loads(pickle.dumps(item))) == answers(name, item)


def functions_named_by(item):
    """The package's functions that an object's pickle names."""
    named = []

    class Listing(pickle.Unpickler):
        def find_class(self, module, name):
            found = super().find_class(module, name)
            if module.startswith("sklearn_hier") and inspect.isfunction(found):
                named.append(name)
            return found

    Listing(io.BytesIO(pickle.dumps(item))).load()
    return named


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [x for x in MEASURES if x != "neg_violation_rate"])
def test_an_accumulator_of_a_measure_stores_no_function(name):
    params = taken_by(name, {"thresholds": [0.3, 0.6], "beta": 2}) | required_by(name, "cat")
    taxa = sh.Hierarchy(EDGES)
    if "numbering" in MEASURES[name].parameters:
        params["numbering"] = {label: number for number, label in enumerate(taxa, 1)}
    given = {"y_pred": Y[::-1]}
    if MEASURES[name].takes.output == "y_score":
        given, params["classes"] = {"y_score": abs(X) / abs(X).sum(axis=1, keepdims=True)}, Y[:4]
    accumulator = sh.Accumulator([name], hierarchy=taxa, **params).update(Y, **given)
    assert functions_named_by(accumulator) == []
    assert pickle.loads(pickle.dumps(accumulator)).compute() == accumulator.compute()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suite", ["bioasq", "cafa", "caml", "htc", "mimic", "mistakes", "xmc"])
def test_an_accumulator_of_a_suite_stores_no_function(suite):
    taxa = sh.Hierarchy([*EDGES, ("life", "animal"), ("life", "plant")])
    params = {
        "bioasq": {"numbering": {label: n for n, label in enumerate([taxa.root, *taxa], 1)}},
        "cafa": {"node_weights": {"cat": 1.0, "plant": 2.0}},
        "xmc": {"train_counts": {"cat": 3}, "n_train": 9},
    }.get(suite, {})
    given = {"y_pred": Y[::-1]}
    if suite != "bioasq":
        given, params["classes"] = {"y_score": abs(X) / abs(X).sum(axis=1, keepdims=True)}, Y[:4]
    accumulator = sh.Accumulator(suite=suite, hierarchy=taxa, **params).update(Y, **given)
    assert functions_named_by(accumulator) == []
    np.testing.assert_equal(
        pickle.loads(pickle.dumps(accumulator)).compute(), accumulator.compute()
    )


def test_the_tables_of_moves_lead_somewhere():
    for place in [*_stored.FORMULAS.values(), *_stored.MOVED_NAMES.values()]:
        module, name = place.split(":")
        assert callable(vars(importlib.import_module(f"sklearn_hier.{module}"))[name])
    for successor, former in _stored.MOVED_MODULES.items():
        assert importlib.import_module(f"sklearn_hier.{successor}").__file__
        for name in former.split():
            # A new module under a former name would hide what old pickles look for there.
            assert not hasattr(importlib.import_module(f"sklearn_hier.{name}"), "__file__")


@pytest.mark.parametrize("name", ["comparison", "requirements", "page", "cafa", "cafa page"])
def test_reports(name):
    folder = FOLDERS[2]
    if version(sklearn.__version__) < version(RECORDS[folder]["scikit-learn"]):
        pytest.skip("the pickles hold objects of later versions of NumPy and polars")
    stored = pickle.loads(gzip.decompress((folder / "reports.pickle.gz").read_bytes()))
    data, document, csv, failures = stored[name]
    first = pickle.loads(data)
    for report in first, pickle.loads(pickle.dumps(first)):
        assert type(report) is sh.files.Report
        assert (report.to_dict(), report.failures) == (document, failures)
        assert report.render("csv") == csv
        assert report.signature in report.render("text")
        assert ("<img" in report.render("html")) == name.endswith("page")


def test_json_reports_keep_their_keys():
    today = {name: keys_of(report) for name, report in reports().items()}
    for path in sorted(FOLDERS[0].parent.glob("v*/report_keys.json")):
        for name, keys in json.loads(path.read_text()).items():
            assert set(keys) - today[name] == set(), (path.parent.name, name)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_arff(folder):
    weka, meka, clus = (load_arff(folder / f"{name}.arff") for name in ("weka", "meka", "clus"))
    for dataset in (weka, meka, clus):
        np.testing.assert_array_equal(dataset.data, X[:4].round(2))
        assert list(dataset.ids) == ["a", "b", "c", "d"]
    assert (list(weka.target), list(weka.sample_weight)) == (list(Y[:4]), [1, 2, 1, 1])
    assert list(map(set, meka.target)) == list(map(set, clus.target)) == SETS[:4]
    assert set(clus.hierarchy.to_networkx().edges) >= set(EDGES)


def test_the_version_is_the_first_heading_of_the_changelog():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    newest, *earlier = re.findall(r"^## (.+)$", changelog, re.MULTILINE)
    assert newest == sh.__version__
    assert newest not in earlier
    assert sh.evaluate(Y, Y).signature.startswith(f"sklearn-hier {newest} |")
