"""Each table has one outcome: this hierarchy, or this question and then this hierarchy."""

import io
import shlex

import pandas as pd
import pytest

from sklearn_hier import FileFormatError, Hierarchy
from sklearn_hier.io import read_hierarchy

EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
NUMBERED = "1,animal,\n2,plant,\n3,cat,1\n4,dog,1\n5,oak,2\n6,rose,2\n"
CODES = "A,animal\nA01,cat\nA02,dog\nB,plant\nB01,oak\nB02,rose\n"


def rows(pattern):
    return "".join(pattern.format(up=up, x=x, i=i) + "\n" for i, (up, x) in enumerate(EDGES))


def saved(text, kind):
    frame, file = pd.read_csv(io.StringIO(text), keep_default_na=False), io.BytesIO()
    getattr(frame, f"to_{kind}")(file, index=False)
    return file.getvalue()


@pytest.fixture
def flags(write):
    """Each prediction is a sibling of the truth, so the right hierarchy of two levels gives 0.5."""
    write("g", "id,label\nd1,cat\nd2,oak\n")
    write("p", "id,label\nd1,dog\nd2,rose\n")
    return ["-g", "g", "-p", "p", "-H", "h", "--metrics", "hierarchical_f1"]


def offered(message):
    lines = [line for line in message.splitlines() if line.startswith("    -")]
    return [shlex.split(line, comments=True) for line in lines]


HEADED = {
    "parent and child": "parent,child\n" + rows("{up},{x}"),
    "subcategory": "subcategory,category\n" + rows("{x},{up}"),
    "ids and names": "id,name,parent_id\n" + NUMBERED,
    "a code's heading": "part,hscode,parent,level\n" + rows("I,{x},{up},2"),
    "levels": "Tier 1,Tier 2\n" + rows("{up},{x}"),
    "levels from below": "sku,l2,l1\n" + rows("s{i},{x},{up}"),
    "paths with ids": "depth,id,path\n" + rows("2,{x},{up} > the {x}"),
}
UNASKED = {
    **HEADED,
    "edges": rows("{up}\t{x}"),
    "families": "animal,cat,dog\nplant,oak,rose\n",
    "a frame's index": ",0,1\n" + rows("{i},{up},{x}"),
    "parents as floats": "id,name,parent_id\n" + NUMBERED.replace(",1\n", ",1.0\n"),
    "google": rows("{x} - {up} > {x}, tame or wild"),
    **{f"{x}, xlsx": saved(text, "excel") for x, text in HEADED.items()},
    **{f"{x}, parquet": saved(text, "parquet") for x, text in HEADED.items()},
}


@pytest.mark.parametrize("name", UNASKED)
def test_read_without_a_flag(name, flags, write, command):
    write("h", UNASKED[name])
    report = command.json(*flags)
    assert report["scores"]["hierarchical_f1"] == 0.5
    assert command.json(*flags, *report["read_as"])["signature"] == report["signature"]


#: The table, the question, the answer, and whether the message offers that as a line.
ASKED = [
    (rows("{x},{up}"), "upside down", "--child-first", True),
    ("animal,\nplant,\n" + rows("{x},{up}"), "upside down", "--child-first", True),
    ("fine,coarse\n" + rows("{x},{up}"), "upside down", "--child-first --header h=yes", True),
    ("coarse,fine\n" + rows("{up},{x}"), "Is it a header", "--header h=yes", True),
    (rows("life,{up},{x}"), "several rows", "--layout h=levels --id-column h=1-", True),
    (
        "realm,kingdom,species\n" + rows("life,{up},{x}"),
        "several rows",
        "--layout h=levels --id-column h=1- --header h=yes",
        True,
    ),
    (
        "Realm,Kingdom,Species\n" + rows("life,{up},{x}"),
        "does not say",
        "--layout h=levels --id-column h=1-",
        True,
    ),
    ("code,name\n" + CODES, "list of codes", "--layout h=prefix --id-column h=code", True),
    (NUMBERED, "several parents", "--id-column h=1 --parent-column h=3", False),
    ("id,name,up\n" + NUMBERED, "does not say", "--parent-column h=up", False),
    (
        "id,name,parent\n1,animal,\n2,plant,\n" + rows("1{i},{x},{up}"),
        "named as in the column 'name'",
        "--id-column h=name --parent-column h=parent",
        False,
    ),
    (
        "l1,l2,leaf\n" + rows("life,{up},{x}"),
        "'leaf'",
        "--layout h=levels --id-column h=1-",
        True,
    ),
    (
        "l1_code,l1_name,l2_name\n" + rows("c{up},{up},{x}"),
        "the same level",
        "--layout h=levels --id-column h=2,3",
        False,
    ),
]


@pytest.mark.parametrize(("text", "question", "answer", "is_offered"), ASKED)
def test_asked_and_then_read(text, question, answer, is_offered, flags, write, command):
    write("h", text)
    message = command.refusal(*flags)
    assert question in message
    assert (answer.split() in offered(message)) == is_offered
    for line in offered(message):
        assert command.run(*flags, *line).code == 0
    assert command.json(*flags, *answer.split())["scores"]["hierarchical_f1"] == 0.5


def test_a_column_of_depths_is_not_the_parents(write):
    codes = ["1", "11", "111", "112", "12", "121", "2", "21", "211", "3", "31", "311"]
    write("h", "Level,Job Code,Title\n" + "".join(f"{len(x)},{x},job {x}\n" for x in codes))
    with pytest.raises(FileFormatError, match=r"(?s)2 Job Code +1, 11 +12.*layout='prefix'"):
        read_hierarchy("h")
    jobs = read_hierarchy("h", layout="prefix")
    assert (jobs.parents("112"), jobs.title("112")) == (("11",), "job 112")


def test_codes_of_several_lengths_are_not_offered_as_prefixes(write):
    codes = [f"IAB{top}{end}" for top in (1, 2, 10) for end in ("", "-1", "-2", "-12")]
    with pytest.raises(FileFormatError) as refusal:
        read_hierarchy(write("h", "code,name\n" + "".join(f"{x},On {x}\n" for x in codes)))
    assert "list of codes" in str(refusal.value) and "prefix" not in str(refusal.value)


def test_levels_that_are_each_numbered_from_0(write):
    text = "".join(f"{x // 2},{x}\n" for x in range(6))
    with pytest.raises(FileFormatError, match="0 is its own parent"):
        read_hierarchy(write("h", "coarse,fine\n" + text), labels=range(6))
    levels = read_hierarchy(write("h", "level1,level2\n" + text))
    assert levels.parents("0 > 0") == levels.parents("0 > 1") != levels.parents("3")
    with pytest.raises(FileFormatError, match="cycle") as refusal:
        read_hierarchy(write("h", "0,1\n0,2\n1,0\n1,3\n"), header=False)
    assert "merge" not in str(refusal.value)


def test_a_root_may_be_its_own_parent(write):
    path = write("h", "parent,child\n1,1\n1,2\n1,3\n2,4\n")
    assert read_hierarchy(path, labels=[3, 4]) == Hierarchy([("1", "2"), ("1", "3"), ("2", "4")])


def test_a_level_above_the_numbered_ones_is_not_dropped(write):
    text = "top,level1,level2\nA,a,a1\nA,b,b1\nA,b,b2\nB,c,c1\n"
    with pytest.raises(FileFormatError, match="could be a level above"):
        read_hierarchy(write("h", text))
    assert read_hierarchy("h", layout="levels", id_column="1-").depth("b2") == 3


@pytest.mark.parametrize("header", ["parent_id,id", "level1,level2"])
def test_a_note_below_the_table_is_no_class(header, write):
    note = ",As of May" if header == "parent_id,id" else "As of May,"
    with pytest.raises(FileFormatError, match="line 4: 'As of May' has no parent and no children"):
        read_hierarchy(write("h", f"{header}\nlife,cat\nlife,oak\n{note}\n"))


def test_namesakes_in_a_table_of_levels_stay_apart(write):
    with pytest.raises(FileFormatError, match="line 3: 'TOYS' is nearly 'Toys'"):
        read_hierarchy(write("h", "Tier 1,Tier 2\nToys,Cars\nTOYS,Dolls\nToys,Kites\n"))
    levels = read_hierarchy(write("h", "Tier 1,Tier 2\nToys,Cars\nToys,Other\nFood,Other\n"))
    assert levels.children("Toys") == ("Cars", "Toys > Other")
    with pytest.raises(ValueError, match="the name of several classes"):
        levels.parents("Other")


def test_paths_of_levels_tell_namesakes_apart(write, command):
    write("h", "Tier 1,Tier 2\nToys,Cars\nToys,Other\nFood,Other\n")
    write("g", "id,l1,l2\nd1,Toys,Other\nd2,Food,Other\n")
    write("p", "id,l1,l2\nd1,Toys,Cars\nd2,Food,Other\n")
    report = command.json("-g", "g", "-p", "p", "-H", "h", "--levels")
    assert report["scores"]["hierarchical_f1"] == 0.75


def test_a_list_of_parents_in_parquet(write):
    frame = pd.DataFrame({"id": ["a", "b", "c"], "parents": [[], [], ["a", "b"]]})
    assert read_hierarchy(write("h", frame.to_parquet())).parents("c") == ("a", "b")


def test_a_sheet_of_a_workbook(write, taxa):
    with pd.ExcelWriter("h.xlsx") as book:
        pd.DataFrame({"About": ["these taxa"]}).to_excel(book, sheet_name="Notes")
        pd.DataFrame(EDGES, columns=["parent", "child"]).to_excel(book, sheet_name="Classes")
    with pytest.raises(FileFormatError, match="\n    sheet='Classes'"):
        read_hierarchy("h.xlsx")
    assert read_hierarchy("h.xlsx", sheet="Classes") == read_hierarchy("h.xlsx", sheet=2) == taxa
    with pytest.raises(FileFormatError, match="sheet= has no effect"):
        read_hierarchy(write("h", rows("{up},{x}")), sheet=1)
