import sys

import pytest

from sklearn_hier import FileFormatError, HierarchyError, UnknownLabelError
from sklearn_hier.io import read_hierarchy

EDGES = "animal cat\nanimal dog\nplant oak\nplant rose\n"
UPSIDE_DOWN = "cat animal\ndog animal\noak plant\nrose plant\n"
OBO = """format-version: 1.2
[Term]
id: X:0
[Term]
id: X:1
alt_id: X:11
is_a: X:0 ! the top

[Term]
id: X:2
is_a: X:0 {source="somewhere"}
relationship: part_of  X:1
relationship: regulates X:3

[Term]
id: X:3
is_obsolete: true
replaced_by: X:2

[Typedef]
id: part_of
"""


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
    with pytest.raises(UnknownLabelError, match="obsolete; replaced by X:2"):
        hierarchy.depth("X:3")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UPSIDE_DOWN, "--child-first"),
        (EDGES + "plant\n", "line 5: an edge is two labels"),
        (EDGES + "plant red oak\n", "line 5: an edge is two labels"),
        ("upper lower\n" + "".join(f"r n{i}\n" for i in range(30)), "line 1.*joined to no other"),
        (EDGES + "Plant fir\n", "line 3: 'plant' has no parent, and is nearly 'Plant'"),
        (OBO.replace("is_a: X:0 !", "is_a: X:9 !"), "line 5.*X:9 has no"),
        (OBO + "[Term]\n", "no id"),
        ("<labels><label name='a'>", "cut off"),
        ("@relation r\n@attribute c {a}\n@data\n", "no hierarchical attribute"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(FileFormatError, match=message):
        read_hierarchy(write("h", text))


def test_cycle(write):
    with pytest.raises(HierarchyError, match="h, line 3: .* a -> b -> a.*--cycles merge"):
        read_hierarchy(write("h", "r a\na b\nb a\n"))


def test_missing_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "obonet", None)
    with pytest.raises(ImportError, match="'obo' extra"):
        read_hierarchy(write("h", OBO))
