import pickle
import sys

import pytest
import rdflib

from sklearn_hier import FileFormatError, Hierarchy, HierarchyError, UnknownLabelError
from sklearn_hier.io import read_hierarchy
from tests.helpers.file_texts import EDGES, OBO, TABLES

UPSIDE_DOWN = "cat animal\ndog animal\noak plant\nrose plant\n"


@pytest.mark.parametrize(
    "text",
    [
        EDGES,
        "# taxa\n" + EDGES.replace(" ", "\t").replace("\n", " \r\n\r\n"),
        "Taxa\nParent ID;Child ID\n" + EDGES.replace(" ", ";"),
        "child,parent\nanimal,\n" + UPSIDE_DOWN.replace(" ", ","),
        '<?xml version="1.0"?><labels xmlns="urn:x"><label name="animal"><label name="cat"/>'
        '<label name="dog"/></label><label name="plant"><label name="oak"/><label name="rose"/>'
        "</label></labels>",
    ],
)
def test_spellings_of_one_hierarchy(write, taxa, text):
    assert read_hierarchy(write("h", text)) == taxa


def test_direction(write, taxa):
    assert read_hierarchy(write("h", UPSIDE_DOWN), child_first=True) == taxa
    assert read_hierarchy("h", child_first=False).parents("animal") == ("cat", "dog")


def test_paths_and_clus(write):
    listed = read_hierarchy(write("h", "A/x y\nB\n"), path_separator="/")
    clus = read_hierarchy(write("h", "@relation r\n@attribute c hierarchical 'A/x y',B\n@data\n"))
    assert listed.labels == clus.labels == ("A", "B", "A/x y")


def test_obo(write):
    hierarchy = read_hierarchy(write("h", OBO))
    assert hierarchy.labels == ("X:0", "X:1", "X:2")
    assert hierarchy.parents("X:2") == ("X:0", "X:1")
    assert hierarchy.children("X:11") == ("X:2",)
    assert hierarchy.node("X:3") == hierarchy.node("X:2")
    with pytest.raises(UnknownLabelError, match="obsolete; replaced by X:2 or X:1"):
        read_hierarchy(write("h", OBO.replace("by: X:2", "by: X:2\nreplaced_by: X:1"))).depth("X:3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UPSIDE_DOWN, "child_first=True"),
        (EDGES + "plant\n", "line 5: an edge is two labels"),
        (EDGES + "plant red oak\n", "line 5: an edge is two labels"),
        ("upper lower\n" + "".join(f"r {x}\n" for x in "abcdefghijklmnopqstuv"), "to no other"),
        (EDGES + "Plant fir\n", "line 3: 'plant' has no parent, and is nearly 'Plant'"),
        (OBO + "[Term]\n", "no id"),
        ("<labels><label name='a'>", "cut off"),
        ("@relation r\n@attribute c {a}\n@data\n", "no hierarchical attribute"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(FileFormatError, match=message):
        read_hierarchy(write("h", text))


def test_cycle(write):
    with pytest.raises(HierarchyError, match="h, line 3: .* a -> b -> a.*cycles='merge'"):
        read_hierarchy(write("h", "r a\na b\nb a\n"))


def test_missing_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdflib", None)
    with pytest.raises(ImportError, match="'skos' extra"):
        read_hierarchy(write("h", "@prefix a: <urn:a> ."))


SKOS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix : <urn:x:> .
:cat skos:broader :animal ; skos:notation "1.1" .
:animal skos:narrower :dog .
:plant a skos:Concept .
"""


@pytest.mark.parametrize("text", TABLES)
def test_tables_that_are_no_plain_edge_lists(write, taxa, text):
    edges = [*taxa.to_networkx().edges, ("plant", "fern")]
    assert read_hierarchy(write("h", text)) == Hierarchy(edges)


@pytest.mark.parametrize("separator", [",", "\t", "; "])
def test_mesh_trees_saved_as_another_table(write, separator):
    text = f"heading;number\n{TABLES[2]}".replace(";", separator).replace("B01\n", "b01\n")
    assert read_hierarchy(write("h", text)) == read_hierarchy(write("clean", TABLES[2]))


def test_a_title_is_no_family(write):
    clean = read_hierarchy(write("clean", TABLES[0]))
    assert read_hierarchy(write("h", f"My classes\n{TABLES[0]}")) == clean
    with pytest.raises(FileFormatError, match="line 3: 'The end' has no parent and no children"):
        read_hierarchy(write("h", f"{TABLES[0]}The end\n"))


def test_mesh_heading_in_two_places(write):
    mesh = read_hierarchy(write("h", "Body;A01\nEye;A01.1\nSenses;A09\nEye;A09.3\nIris;A09.3.5\n"))
    assert (set(mesh.parents("Eye")), mesh.parents("Iris")) == ({"Body", "Senses"}, ("Eye",))


def test_ncbi_nodes(write):
    rows = "".join(f"{x}\t|\t{up}\t|\tno rank\t|\n" for x, up in [(1, 1), (2, 1), (9, 2), (7, 1)])
    assert read_hierarchy(write("nodes.dmp", rows)) == Hierarchy(
        [("1", "2"), ("2", "9"), ("1", "7")]
    )


@pytest.mark.parametrize("syntax", ["turtle", "nt", "xml"])
def test_skos(write, syntax):
    terms = read_hierarchy(write("h", rdflib.Graph().parse(data=SKOS).serialize(format=syntax)))
    assert set(terms.children("urn:x:animal")) == {"urn:x:cat", "urn:x:dog"}
    assert (terms.parents("1.1"), terms.depth("urn:x:plant")) == (("urn:x:animal",), 1)


def test_which_obo_links_are_edges(write, caplog):
    terms = {
        "a": "namespace: one",
        "b": "namespace: one\nis_a: a\nis_a: absent",
        "c": 'namespace: one\nrelationship: R:1 b\nis_a: a {gci_relation="x", gci_filler="y"}',
        "d": "namespace: two\nis_a: b ! a comment\nrelationship: regulates c",
        "e": "namespace: one\nis_a: d\nrelationship: BFO:0000050 a",
    }
    text = "".join(f"[Term]\nid: {term}\n{tags}\n\n" for term, tags in terms.items())
    path = write("h", text + "[Typedef]\nid: R:1\nname: part of\n")
    edges = [("a", "b"), ("b", "c"), ("a", "e")]
    assert read_hierarchy(path) == Hierarchy([*edges, ("b", "d"), ("d", "e")])
    assert "1 edges are dropped" in caplog.text
    assert read_hierarchy(path, namespace="one") == Hierarchy(edges)
    with pytest.raises(FileFormatError, match="did you mean 'one'"):
        read_hierarchy(path, namespace="ones")


def test_titles(write):
    obo = "[Term]\nid: a\nname: 5\\! and {more} ! a comment\n\n[Term]\nid: b\nalt_id: c\nis_a: a\n"
    terms = read_hierarchy(write("h", obo))
    assert [terms.title(x) for x in "abc"] == ["5! and {more}", None, None]
    assert terms.with_titles({"c": "B", "x": "X"}).subtree("b").titles("abx") == {"b": "B"}
    skos = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
    <u:b> s:broader <u:a> ; s:prefLabel "Katze"@de, "cat"@en, "chat"@fr ."""
    assert read_hierarchy(write("h", skos)).title("u:b") == "cat"
    who, cm = read_hierarchy("icd10"), read_hierarchy("icd10cm")
    assert (who.title("II"), who.title("e119")) == ("Neoplasms", who.title("E11.9"))
    assert cm.title("C50-C50") == "Malignant neoplasms of breast"
    assert pickle.loads(pickle.dumps(terms.union(who))).titles(["a", "II"]).keys() == {"a", "II"}
