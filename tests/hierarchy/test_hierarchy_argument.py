"""Every call takes a hierarchy in the form that people hold it, and asks if that is unclear."""

import pickle
import random
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_val_score

import sklearn_hier as sh
from sklearn_hier.hierarchy import as_hierarchy
from tests.stored.write import EDGES, PRED, X, Y

TAXA = sh.Hierarchy(EDGES)
PARENTS = {child: parent for parent, child in EDGES}
FORMS = {
    "edges": EDGES,
    "set": set(EDGES),
    "array": np.array(EDGES),
    "graph": nx.DiGraph(EDGES),
    "view of edges": nx.DiGraph(EDGES).edges,
    "parents": PARENTS,
    "lists of parents": {child: [parent] for child, parent in PARENTS.items()} | {"plant": None},
    "children": {"animal": ["cat", "dog"], "plant": {"oak", "rose"}},
    "nested": {"animal": {"cat": {}, "dog": {}}, "plant": ["oak", "rose"]},
    "frame": pd.DataFrame(EDGES, columns=["parent", "child"]).iloc[:, ::-1],
    "unnamed frame": pd.DataFrame(EDGES),
    "frame of a graph": nx.to_pandas_edgelist(nx.DiGraph(EDGES)),
    "polars": pl.DataFrame({"id": [*PARENTS, "plant"], "parent_id": [*PARENTS.values(), None]}),
}
MODEL = LogisticRegression().fit(X, Y)
SCORES = pd.DataFrame(MODEL.predict_proba(X), columns=MODEL.classes_)


def answers_of(wrapper, **options):
    def answers(hierarchy):
        model = clone(wrapper(LogisticRegression(), hierarchy=hierarchy, **options)).fit(X, Y)
        return model.predict(X).tolist(), model.score(X, Y)

    return answers


def searched(scoring):
    return cross_val_score(MODEL, X, Y, scoring=pickle.loads(pickle.dumps(scoring)), cv=2).tolist()


CALLS = {
    "function": lambda h: sh.lca_f1_score(Y, PRED, hierarchy=h),
    "make_scorer": lambda h: searched(make_scorer(sh.hierarchical_f1_score, hierarchy=h)),
    "scorer": lambda h: searched(sh.get_scorer("hierarchical_f1", hierarchy=h)),
    "scorer of scores": lambda h: searched(sh.get_scorers(["fmax"], hierarchy=h)["fmax"]),
    "evaluate": lambda h: sh.evaluate(Y, PRED, hierarchy=h).signature,
    "suite": lambda h: sh.evaluate(Y, PRED, hierarchy=h, suite="htc"),
    "accumulator": lambda h: sh.Accumulator(hierarchy=h).update(Y, PRED).compute(),
    "by branch": lambda h: sh.evaluate_by(Y, PRED, hierarchy=h, label_groups="branch").to_dict(),
    "compare": lambda h: sh.compare(Y, [PRED, Y], hierarchy=h, n_resamples=20).to_dict(),
    "decoder": answers_of(sh.HierarchicalDecoder),
    "tuner": answers_of(sh.HierarchicalThresholdClassifierCV, cv=2, thresholds=5),
    "conformal": answers_of(sh.HierarchicalConformalClassifier, cv=2),
    "folds": lambda h: [x.tolist() for x, _ in sh.HierarchicalStratifiedKFold(h, 2).split(X, Y)],
    "decode": lambda h: sh.decode(SCORES, hierarchy=h).tolist(),
    "tune": lambda h: sh.tune_threshold(Y, SCORES, hierarchy=h).threshold,
    "binarizer": lambda h: sh.HierarchicalLabelBinarizer(h).fit_transform(Y).tolist(),
    "report": lambda h: str(sh.hierarchical_classification_report(Y, PRED, hierarchy=h)),
    "errors": lambda h: str(sh.error_analysis(Y, PRED, hierarchy=h, binary_filter=[1, 0] * 12)),
    "explain": lambda h: str(sh.explain_sample("cat", "dog", hierarchy=h)),
    "stages": lambda h: str(sh.stage_analysis(Y, {"a": Y, "b": PRED}, hierarchy=h)),
    "specificity": lambda h: sh.plot.AccuracySpecificityDisplay.from_predictions(
        Y, SCORES, hierarchy=h
    ).accuracy.tolist(),
    "accretion": lambda h: sh.information_accretion(Y, hierarchy=h),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form(form):
    assert as_hierarchy(FORMS[form]) == TAXA


@pytest.mark.filterwarnings("ignore:.* is undefined")
@pytest.mark.parametrize("form", ["edges", "graph", "parents", "frame"])
@pytest.mark.parametrize("call", CALLS)
def test_every_call(call, form):
    assert CALLS[call](FORMS[form]) == CALLS[call](TAXA)


def test_built_in_names():
    assert sh.hierarchical_f1_score(["J10.0"], ["J10.1"], hierarchy="icd10") == 0.75
    assert as_hierarchy("icd10cm").edition.startswith("ICD-10-CM")
    options = {"hierarchy": "icd10", "handle_unknown": "penalize"}
    assert sh.unknown_rate(["J10.0"] * 2, ["J10.0", "flu"], **options) == 0.5


@pytest.mark.parametrize("seed", range(30))
def test_a_dict_is_read_as_it_was_meant(seed):
    rng = random.Random(seed)
    graph = nx.DiGraph((rng.randrange(node // 3 + 1), node) for node in range(1, 80))
    graph.add_edges_from((rng.randrange(20), rng.randrange(30, 80)) for _ in range(seed % 3 * 3))
    for neighbours in graph.successors, graph.predecessors:
        given = {node: list(neighbours(node)) for node in graph}
        assert as_hierarchy(given) == sh.Hierarchy.from_networkx(graph)


def test_a_copy_is_not_built_again_and_a_change_is_seen():
    graph = nx.DiGraph(EDGES)
    assert as_hierarchy(graph) is as_hierarchy(graph.copy())
    assert as_hierarchy(PARENTS) is as_hierarchy(dict(PARENTS))
    graph.add_edge("animal", "fox")
    assert "fox" in as_hierarchy(graph)


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"cat": "animal", "oak": "plant"}, "from_parents or Hierarchy.from_children"),
        ({"bat": ["mammal", "flier"], "cat": ["mammal"]}, "from_parents or"),
        ({leaf: ["life", "animal"] for leaf in "abcdef"}, "from_paths"),
        ({child: {"parent": parent} for parent, child in EDGES}, "field of a record"),
        ({"name": "life", "children": [{"name": "cat"}]}, "Hierarchy"),
        (pd.DataFrame(EDGES, columns=["kingdom", "species"]), "parent and child.*from_paths"),
        ([["life", *edge] for edge in EDGES], "from_paths"),
        (["animal > cat", "animal > dog"], "from_delimited.*'>'"),
        (pd.Series(PARENTS), "from_parents"),
        (np.eye(3, k=1), "from_networkx"),
        (sparse.eye(3, k=1), "from_networkx"),
        (nx.Graph(EDGES), "DiGraph"),
        (iter(EDGES), r"only once.*Hierarchy\(edges\)"),
        ("taxa.tsv", r"read_hierarchy\('taxa.tsv'\)"),
        (Path("taxa.tsv"), "read_hierarchy"),
        ("icd9", r"Hierarchy.icd9\(codes\)"),
        (["cat", "dog"], r"Hierarchy\(edges\)"),
        (3, r"Hierarchy\(edges\)"),
    ],
)
def test_anything_else_is_told_its_constructor(given, advice):
    with pytest.raises(sh.HierarchyError, match=advice):
        sh.get_scorer("hierarchical_f1", hierarchy=given)


@pytest.mark.parametrize(
    ("build", "given"),
    [
        (sh.Hierarchy, PARENTS.items()),
        (sh.Hierarchy, list(PARENTS.items())[:3]),
        (sh.Hierarchy, pd.DataFrame(EDGES, columns=["child", "parent"])),
        (sh.Hierarchy, [*PARENTS.items(), ("animal", "life"), ("plant", "life")]),
        (sh.Hierarchy, [(leaf, top) for leaf in range(12) for top in "ab"]),
        (sh.Hierarchy.from_networkx, nx.DiGraph(EDGES).reverse()),
        (sh.Hierarchy.from_parents, FORMS["children"]),
        (sh.Hierarchy.from_children, PARENTS),
        (sh.Hierarchy.from_paths, list(PARENTS.items())),
        (sh.Hierarchy.from_delimited, list(map("/".join, PARENTS.items()))),
    ],
)
def test_upside_down_is_refused_unless_one_insists(build, given):
    with pytest.raises(sh.HierarchyError, match=r"upside down.*check_direction=False"):
        build(given)
    insisted = build(given, check_direction=False)
    assert len(insisted.children(insisted.root)) >= 3
    assert pickle.loads(pickle.dumps(insisted)) == insisted.union(insisted) == insisted


def test_the_argument_is_refused_upside_down():
    for given in list(PARENTS.items()), nx.DiGraph(EDGES).reverse():
        with pytest.raises(sh.HierarchyError, match="upside down"):
            sh.get_scorer("lca_f1", hierarchy=given)


def test_shared_steps_and_small_dags_are_not_upside_down():
    assert len(sh.Hierarchy.from_paths([[top, "Other"] for top in "ABC"])) == 6
    assert len(sh.Hierarchy.from_paths([[top, size] for top in "ABCDEFG" for size in "SL"])) == 21
    assert len(sh.Hierarchy([("a", "x"), ("b", "x"), ("c", "x"), ("c", "b"), ("d", "x")])) == 5
