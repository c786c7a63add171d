import pickle
import random
import re
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.base import clone

import sklearn_hier as sh
from sklearn_hier import Hierarchy, HierarchyError, UnknownLabelError, hierarchical_f1_score
from tests.helpers import naive
from tests.helpers.strategies import problems


@given(problems())
def test_structure_agrees_with_networkx(problem):
    edges = problem[0]
    hierarchy, given_graph = Hierarchy(edges), nx.DiGraph(edges)
    graph, root = naive.rooted(edges)
    assert hierarchy.root == (None if root == naive.ADDED else root)
    assert nx.utils.graphs_equal(hierarchy.to_networkx(), given_graph)
    for place, label in enumerate(hierarchy.labels):
        assert set(hierarchy.parents(label)) == set(given_graph.predecessors(label))
        assert set(hierarchy.children(label)) == set(given_graph.successors(label))
        assert set(hierarchy.ancestors(label)) == nx.ancestors(given_graph, label)
        assert set(hierarchy.ancestors(label)) <= set(hierarchy.labels[:place])
        assert hierarchy.depth(label) == nx.shortest_path_length(graph, root, label)


@given(problems())
def test_order_repeats_and_self_loops_do_not_matter(problem):
    edges = problem[0]
    noisy = edges * 2 + [(2, 2)]
    random.Random(0).shuffle(noisy)
    assert Hierarchy(noisy).labels == Hierarchy(edges).labels
    assert Hierarchy(noisy) == Hierarchy(edges) != Hierarchy([*edges, (2, 999)])


def test_constructors_agree(taxa):
    edges = list(taxa.to_networkx().edges)
    parents = {"cat": "animal", "dog": ["animal"], "oak": {"plant"}, "rose": "plant", "plant": None}
    assert Hierarchy.from_networkx(nx.DiGraph(edges)) == taxa
    assert Hierarchy.from_parents(parents) == taxa
    assert Hierarchy(np.array(edges)) == Hierarchy(pd.DataFrame(edges)) == taxa


def test_roots():
    edges = [("all", "a"), ("all", "b")]
    assert Hierarchy(edges).root == "all"
    assert Hierarchy(edges, root=None).children(None) == ("all",)
    assert Hierarchy(edges, nodes=["x"]).root is None
    assert Hierarchy(edges, nodes=["x"], root="all").parents("x") == ("all",)
    assert Hierarchy([], nodes=["only"]).depth("only") == 1
    assert Hierarchy.from_paths([["A", "a"], ["A", "b"]]).depth(["A", "a"]) == 2
    assert Hierarchy.from_delimited(["A/a", "A/b"]).depth("A") == 1


def test_delimited_labels_as_typed():
    hierarchy = Hierarchy.from_delimited([{"Home > Garden", "Home"}, ">Toys>Kites>"], sep=">")
    assert hierarchy.labels == ("Home", "Toys", "Home>Garden", "Toys>Kites")
    assert hierarchy.parents("Home > Garden") == ("Home",)
    assert hierarchy.parents(">Toys>Kites>") == ("Toys",)


def test_cycles():
    edges = [("r", "a"), ("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")]
    with pytest.raises(HierarchyError, match='a -> b -> c -> a.*cycles="merge"'):
        Hierarchy(edges)
    merged = Hierarchy(edges, cycles="merge")
    assert merged.labels == ("r", "a", "d")
    assert hierarchical_f1_score(["b"], ["c"], hierarchy=merged) == 1


@pytest.mark.parametrize(
    ("build", "faulty", "message", "mended"),
    [
        (Hierarchy, [], "hierarchy is empty", [("a", "b")]),
        (Hierarchy, ["ab"], "not an edge", [("a", "b")]),
        (Hierarchy, {"ab": "c"}, "from_parents", [("ab", "c")]),
        (Hierarchy, [(None, "a")], "empty label", [("top", "a")]),
        (Hierarchy, [(1, 2), ("2", "1")], "integers and as strings", [(1, 2)]),
        (lambda root: Hierarchy([("a", "b")], root=root), "b", "has a parent", "a"),
        (lambda root: Hierarchy([("top", "b")], root=root), "Top", "did you mean 'top'", "top"),
        (lambda how: Hierarchy([(1, 2)], cycles=how), "merged", "did you mean 'merge'", "merge"),
        (Hierarchy.from_networkx, nx.Graph([(1, 2)]), "undirected", nx.DiGraph([(1, 2)])),
        (
            Hierarchy.from_networkx,
            nx.MultiDiGraph([(2, 1, "is_a"), (3, 1, "is_a")]),
            "point from child to parent",
            nx.MultiDiGraph([(1, 2, "is_a")]),
        ),
        (Hierarchy.from_paths, [["a", "", "c"]], "has a gap", [["a", "c", ""]]),
        (Hierarchy.from_delimited, ["a//c"], "empty step", ["a/c"]),
    ],
)
def test_bad_input(build, faulty, message, mended):
    with pytest.raises(ValueError, match=message):
        build(faulty)
    assert len(build(mended)) == 2


def test_unknown_label(taxa):
    with pytest.raises(UnknownLabelError, match="did you mean 'cat'"):
        taxa.parents("Cat")
    assert taxa.parents("cat") == ("animal",)


def test_clone_and_pickle(taxa):
    fresh = Hierarchy(taxa.to_networkx().edges)
    size = len(pickle.dumps(fresh))
    hierarchical_f1_score(["cat"], ["dog"], hierarchy=fresh)
    assert len(pickle.dumps(fresh)) == size
    assert pickle.loads(pickle.dumps(fresh)) == taxa
    assert clone(fresh) is fresh
    assert len(repr(fresh)) < 60


def test_icd10_who():
    icd = Hierarchy.icd10()
    assert len(icd.children(None)) == 22
    assert icd.ancestors("C341") == icd.ancestors("C34.1")
    assert hierarchical_f1_score(["E11.9"], ["E119"], hierarchy=icd) == 1


def test_icd10_cm_keeps_a_block_apart_from_its_only_category():
    import simple_icd_10_cm

    icd = Hierarchy.icd10("cm")
    assert icd.ancestors("C50911") == ("C50.91", "C50.9", "C50", "C50-C50", "2")
    assert len(icd) == len(simple_icd_10_cm.get_all_codes())


def test_mesh_2013_cycles(reference):
    text = (reference / "mesh/hierarchy_2013_cyclic.txt").read_text()
    edges = [line.split() for line in text.splitlines()]
    with pytest.raises(HierarchyError, match="22 cyclic groups"):
        Hierarchy(edges)
    assert len(Hierarchy(edges, cycles="merge")) == len(nx.condensation(nx.DiGraph(edges)))


def test_union_and_subtree_keep_spellings(taxa):
    pets = Hierarchy([("pet", "feline"), ("pet", "fish")]).with_spellings({"carp": "fish"})
    both = taxa.with_spellings({"feline": "cat"}).union(pets)
    assert set(both.parents("feline")) == {"animal", "pet"}
    assert (both.root, both.parents("carp")) == (None, ("pet",))
    part = pickle.loads(pickle.dumps(both.subtree("pet")))
    assert (part.root, set(part.children("pet"))) == ("pet", {"cat", "fish"})
    assert [x in part for x in ("feline", "carp", "dog")] == [True, True, False]


def test_icd_spellings():
    icd = pickle.loads(pickle.dumps(Hierarchy.icd10().subtree("I")))
    assert len(set(icd.nodes(["A17.0", "a17.0", "A170", "A17.0†", "a170*"]))) == 1
    assert ("A17.0" in icd, "C50" in icd) == (True, False)


@pytest.mark.parametrize(
    ("code", "ancestors"),
    [
        ("4019", ("401", "401-405", "390-459")),
        ("008.45", ("008.4", "008", "001-009", "001-139")),
        ("285.1", ("285", "280-289")),
        ("v5861", ("V58.6", "V58", "V50-V59", "V01-V91")),
        ("E8809", ("E880", "E880-E888", "E000-E999")),
        ("38.93", ("38.9", "38", "35-39")),
    ],
)
def test_icd9(code, ancestors):
    assert Hierarchy.icd9([[code], "389.3"]).ancestors(code) == ancestors


@pytest.mark.parametrize("code", ["8.45", 4019, "C50.1", "Pneumonia"])
def test_what_is_no_icd9_code(code):
    with pytest.raises(HierarchyError, match="not ICD-9-CM codes"):
        Hierarchy.icd9(["401.9", code])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Diabetes", "diabetes"),
        ("diabetis", "diabetes"),
        ("cta", "cat"),
        ("e119", "E11.9"),
        ("E1l.9", "E11.9"),
        ("GO_8150", "GO:0008150"),
        ("E11.7", None),
        ("F11.9", None),
        ("GO:0008151", None),
        ("chapter 13", None),
        ("bat", None),
        ("car", None),
    ],
)
def test_suggestions_are_likely_right(typed, meant):
    labels = ["diabetes", "cat", "E11.9", "E11.8", "GO:0008150", "chapter 12"]
    assert Hierarchy([], nodes=labels).hint(typed) == (
        f" (did you mean {meant!r}?)" if meant else ""
    )


EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
TAXA = sh.Hierarchy(EDGES)


@pytest.mark.parametrize(
    ("build", "code", "edition"),
    [
        (sh.Hierarchy.icd10, "E11", "ICD-10 WHO 2019"),
        (partial(sh.Hierarchy.icd10, "cm"), "E11", r"ICD-10-CM \w+ 20\d\d"),
        (lambda: sh.Hierarchy.icd9(["250.0"]).union(TAXA), "250", "ICD-9-CM version 32"),
    ],
)
def test_icd_names_its_edition(build, code, edition):
    hierarchy = build()
    signature = sh.evaluate([code], [code], hierarchy=hierarchy, measures="flat_f1").signature
    assert re.search(rf"\| edition:{edition} \|", signature)
    with pytest.raises(sh.UnknownLabelError, match=f"edition in use is {edition}"):
        sh.hierarchical_f1_score([code], ["T40.4X1A"], hierarchy=hierarchy)
