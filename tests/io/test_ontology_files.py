"""OBO, SKOS and JSON, by the rules of those formats."""

import json

import pytest

from sklearn_hier import FileFormatError, Hierarchy, UnknownLabelError
from sklearn_hier.io import read_hierarchy

OBO = "[Term]\nid: r\n\n[Term]\nid: a\nis_a: r\n\n[Term]\nid: b\nis_a: r\n\n[Term]\n"
SKOS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix dct: <http://purl.org/dc/terms/> .
<a> skos:broader <r> . <b> skos:broader <r> .
"""
CONTEXT = {"skos": "http://www.w3.org/2004/02/skos/core#"}


@pytest.mark.parametrize(
    ("tags", "parents"),
    [
        ("intersection_of: a\nintersection_of: has_part b", {"a"}),
        ("intersection_of: a ! one\nintersection_of: part_of b ! two", {"a", "b"}),
        ('intersection_of: a {source="x y"}', {"a"}),
        ("is_a: a\nintersection_of: r", {"a"}),
        ("is_a: a\n\n[Term]\nid: u\nis_a: r\nunion_of: x\nunion_of: b", {"a", "u"}),
        ("is_a: old\n\n[Term]\nid: old\nis_obsolete: true\nreplaced_by: b", {"b"}),
        ("is_a: old\n\n[Term]\nid: old\nis_obsolete: true\nis_a: a", {"a"}),
    ],
)
def test_parents_in_obo(write, tags, parents):
    assert set(read_hierarchy(write("h", f"{OBO}id: x\n{tags}\n")).parents("x")) == parents


def test_obsolete_terms_in_obo(write):
    terms = read_hierarchy(write("h", OBO + "id: x\nalt_id: y\nis_obsolete: true\nreplaced_by: a"))
    assert terms.node("x") == terms.node("y") == terms.node("a")
    terms = read_hierarchy(write("h", OBO + "id: x\nis_obsolete: true\nconsider: a\nconsider: b"))
    with pytest.raises(UnknownLabelError, match="obsolete; consider a or b"):
        terms.depth("x")


@pytest.mark.parametrize("end", ['{source="a"}', '{a="} ! b", c=d} ! why', "! why {a=b}"])
def test_modifiers_are_no_part_of_a_name(write, end):
    terms = read_hierarchy(write("h", f"{OBO}id: x\nis_a: a\nname: the {{x}} term {end}\n"))
    assert terms.title("x") == "the {x} term"


def test_obo_escapes_and_contested_alt_ids(write):
    terms = ["id: X\\:1\nalt_id: old", "id: X\\:2\nalt_id: old\nis_a: X:1 ! one\nname: a\\Wb\\\\c"]
    ontology = read_hierarchy(write("h", "".join(f"[Term]\n{term}\n\n" for term in terms)))
    assert (ontology.parents("X:2"), ontology.title("X:2")) == (("X:1",), "a b\\c")
    with pytest.raises(ValueError, match="an alt_id of several terms"):
        ontology.parents("old")


def test_deprecated_concepts(write):
    text = """<old> a skos:Concept ; owl:deprecated true ; dct:isReplacedBy <a>.
    <old> skos:notation "9" .
    <gone> owl:deprecated "true" ; skos:broader <b> . <c> skos:broader <old> , <gone> .
    <b> owl:deprecated false ."""
    concepts = read_hierarchy(write("h", SKOS + text))
    assert (concepts.root, concepts.parents("c")) == ("r", ("a", "b"))
    assert concepts.node("old") == concepts.node("9") == concepts.node("a")
    with pytest.raises(UnknownLabelError, match="obsolete"):
        concepts.depth("gone")


def test_relative_addresses_stay_as_written(write):
    assert read_hierarchy(write("h", SKOS + "<#c> skos:broader <a> .")).children("a") == ("#c",)


@pytest.mark.parametrize(
    ("about", "field", "link"),
    [
        ({"@context": CONTEXT}, "skos:broader", lambda x: {"@id": x}),
        ({"@context": CONTEXT, "@id": "named"}, "skos:broader", lambda x: [{"@id": x}]),
        ({"@context": CONTEXT | {"up": {"@id": "skos:broader", "@type": "@id"}}}, "up", str),
        ({}, CONTEXT["skos"] + "broader", lambda x: [{"@id": x}]),
        ({"@context": "context.jsonld"}, "skos:broader", str),
    ],
)
def test_json_ld(write, taxa, about, field, link):
    graph = [{"@id": name, "@type": "skos:Concept"} for name in ("animal", "plant")]
    for parent, child in taxa.to_networkx().edges:
        graph.append({"@id": child, "@type": "skos:Concept", field: link(parent)})
    found = read_hierarchy(write("h.json", json.dumps(about | {"@graph": graph})))
    assert set(found.to_networkx().edges) == set(taxa.to_networkx().edges)


@pytest.mark.parametrize(
    "document",
    [
        {"A": {"name": "Animals"}, "A1": {"name": "Cats"}},
        {"A": {"synonyms": ["beast"]}, "B": {"synonyms": ["herb"]}},
        {"version": "2", "classes": {"animal": ["cat", "dog"]}},
        {"version": "2", "animal": ["cat", "dog"]},
        {"name": "taxa", "items": [{"name": "a", "up": None}, {"name": "b", "up": "a"}]},
        {"id2label": {"0": "cat", "1": "dog"}},
        {"nodes": ["a", "b", "c"], "edges": [["a", "b"], ["a", "c"]]},
        {"nodes": [{"id": "a"}, {"id": "b"}], "links": [{"source": "a", "target": "b"}]},
        {"@context": "context.jsonld", "@graph": [{"@id": "a"}, {"@id": "b"}]},
    ],
)
def test_fields_are_no_classes(write, document):
    with pytest.raises(FileFormatError, match="field|no class"):
        read_hierarchy(write("h.json", json.dumps(document)))


FAMILIES = {"animal": ["cat", "dog"], "plant": ["oak", "rose"]}
LEAVES = {leaf: top for top, leaves in FAMILIES.items() for leaf in leaves}


@pytest.mark.parametrize(
    "document",
    [
        FAMILIES,
        LEAVES,
        {top: {leaf: {} for leaf in leaves} for top, leaves in FAMILIES.items()},
        [{"id": x, "name": x.title(), "child_ids": FAMILIES.get(x, [])} for x in FAMILIES | LEAVES],
        [{"Name": top, "Kinds": [{"Name": x} for x in own]} for top, own in FAMILIES.items()],
    ],
)
def test_shapes_of_json(write, taxa, document):
    assert read_hierarchy(write("h", json.dumps(document))) == taxa


def test_records_by_code_that_name_their_parents(write):
    records = {"A": {"name": "Animals", "parent": None}, "A1": {"name": "Cats", "parent": "A"}}
    found = read_hierarchy(write("h.json", json.dumps(records)))
    assert (found, found.title("A1")) == (Hierarchy([("A", "A1")]), "Cats")
