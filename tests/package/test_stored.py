"""What each release stored opens, and answers as it did."""

import gzip
import json
import pickle
import re

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import sklearn_hier as sh
from sklearn_hier.io import load_arff
from tests.helpers import ROOT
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
