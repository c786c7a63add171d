"""Files in which a column or a row is not what it first seems. test_files.py has the verdicts."""

import json
from functools import partial

import openpyxl
import pandas as pd
import pytest

from tests.test_files import VERDICTS, add_case, judge

CASES = []
right, right_or_refused, refused = (partial(add_case, CASES, verdict) for verdict in VERDICTS)


def table(*columns, header=None, sep=","):
    return "".join(
        sep.join(map(str, row)) + "\n" for row in [header] * bool(header) + [*zip(*columns)]
    )


def sheet(*rows, formats=()):
    def write(path):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell, code in formats:
            book.active[cell].number_format = code
        book.save(path)

    return ".xlsx", write


def parquet(frame):
    return ".parquet", frame.to_parquet


IDS = [f"d{i}" for i in range(12)]
TRUE = ["cat", "dog", "oak", "rose"] * 3
PRED = ["cat", "dog", "oak", "oak"] * 3
GOLD, F1 = table(IDS, TRUE, header=["id", "label"]), {"flat_f1": 0.75}

# A column is no label, class or score just because it is there
right(
    "headed-remarks",
    F1,
    g=GOLD,
    p=table(IDS, PRED, ["", "look again", ""] * 4, header=["id", "label", "Remarks"]),
)
right(
    "headed-seconds",
    F1,
    g=GOLD,
    p=table(IDS, PRED, [1.5 + i / 8 for i in range(12)], header=["id", "label", "seconds"]),
)
right(
    "score-and-remarks",
    F1,
    "--top-k 1",
    g=GOLD,
    p=table(
        IDS,
        PRED,
        [0.5 + i / 32 for i in range(12)],
        ["", "look again", ""] * 4,
        header=["id", "label", "score", "Remarks"],
    ),
)
right_or_refused(
    "tag-in-a-short-run", F1, g=table(IDS[:8], TRUE), p=table(IDS[:8], PRED, ["run1"] * 8)
)
right_or_refused(
    "site-without-a-header", F1, g=table(IDS, TRUE), p=table(IDS, PRED, ["north", "south"] * 6)
)
right_or_refused(
    "percentages", {"flat_f1": 1}, "--metrics flat_f1", g="1,a\n2,b\n", p="1,a,93%\n2,b,51%\n"
)
right_or_refused(
    "matrix-with-a-count",
    {"flat_f1": 1},
    "--top-k 1",
    g="id,label\n1,cat\n2,dog\n3,cat\n",
    p="id,cat,dog,n_tokens\n1,0.9,0.1,212\n2,0.2,0.8,87\n3,0.6,0.4,451\n",
)
right_or_refused(
    "probabilities-under-pos",
    {"map": 1},
    g="id,label\n1,cat\n2,dog\n",
    p="id,label,pos\n1,cat,0.9\n1,dog,0.1\n2,dog,0.7\n2,cat,0.3\n",
)
right_or_refused("label-before-id", F1, g=table(TRUE, IDS), p=table(PRED, IDS))
right(
    "id-last-with-headers",
    F1,
    g=table(TRUE, IDS, header=["Befund", "Nr"]),
    p=table(PRED, IDS, header=["Vorschlag", "Nr"]),
)

# A row is dropped only on evidence
right(
    "ids-named-like-keywords",
    {"flat_f1": 0.5},
    "--top-k 1",
    g="MODEL\ta\nx\tb\nEND\ta\ny\tb\n",
    p="MODEL\ta\t0.9\nx\ta\t0.8\nEND\ta\t0.7\ny\ta\t0.6\n",
)
right_or_refused(
    "first-ids-without-digits",
    {"flat_f1": 10 / 12},
    g=table(["FOS", "JUN", *[f"RPL{i}" for i in range(10)]], ["x", "y"] + ["a", "b"] * 5, sep="\t"),
    p=table(["FOS", "JUN", *[f"RPL{i}" for i in range(10)]], ["y", "z"] + ["a", "b"] * 5, sep="\t"),
)
right(
    "first-row-like-a-header",
    {"flat_f1": 0.75},
    g="doc\tcat\nx\tcat\ny\tdog\nz\tdog\n",
    p="doc\tdog\nx\tcat\ny\tdog\nz\tdog\n",
)
right(
    "bare-quotes-between-tabs",
    {"flat_f1": 0.5},
    g='a\tX\n"\tY\nb\tX\nc"\tY\n',
    p='a\tX\n"\tX\nb\tX\nc"\tX\n',
)
right(
    "hash-inside-a-quoted-cell",
    {"flat_f1": 0.5},
    "--id-column id --true-column y_true --pred-column y_pred",
    **dict.fromkeys("gp", 'id,text,y_true,y_pred\n1,"one\n# two",a,a\n2,three,b,a\n'),
)
right(
    "comments-of-other-tools",
    {"flat_f1": 0.5},
    g="!version: 2.2\n!date: 2026\n1\ta\n2\tb\n",
    p="## made by a tool\n#query\tterm\n1\ta\n2\ta\n",
)
right(
    "rows-longer-than-the-header",
    {"flat_f1": 0.75},
    "--true-column TAGS",
    g="TRACK\tPATH\tTAGS\nt1\t1.mp3\ta\tb\nt2\t2.mp3\tb\nt3\t3.mp3\tc\ta\n",
    p="id\ttags\nt1\ta\nt2\tb\nt3\tc\n",
)
right_or_refused(
    "one-file-repeats-an-id",
    {"flat_f1": 1 / 3},
    "--true-column gold --pred-column guess",
    **dict.fromkeys("gp", "article,gold,guess\nx,a,b\nx,b,a\ny,a,a\n"),
)

# Cells
right(
    "dash-for-none", {"flat_f1": 0.5}, g="1\ta\n2\tb\n3\ta\tb\n4\tb\n", p="1\ta\n2\t-\n3\tb\n4\ta\n"
)
right_or_refused(
    "dash-padding", {"flat_f1": 0}, g="1\ta\tb\n2\tb\t-\n3\tc\t-\n", p="1\tc\t-\n2\ta\t-\n3\ta\t-\n"
)
right_or_refused(
    "joined-phrases",
    {"flat_f1": 10 / 13},
    g="1\tOther\n2\tSea: storms\n3\tSea: storms;Sea: high tides;Sea: ice\n"
    "4\tAir: smog;Air: smog;Air: high winds\n",
    p="1\tOther\n2\tSea: storms\n3\tSea: storms;Sea: high tides\n4\tAir: smog;Air: dust\n",
)
right(
    "excel-number-formats",
    {"flat_f1": 1},
    g=sheet(
        ["id", "code"],
        ["a", 250],
        ["b", 38.9],
        ["c", 401.9],
        formats=[("B2", "0.00"), ("B3", "000.0")],
    ),
    p="id,code\na,250.00\nb,038.9\nc,401.9\n",
)
right(
    "excel-errors-pad",
    {"flat_f1": 0},
    g=sheet(["id", "label1", "label2"], ["x", "a", "b"], ["y", "b", "#N/A"]),
    p=sheet(["id", "label1", "label2"], ["x", "c", "#N/A"], ["y", "a", "#N/A"]),
)
right(
    "parquet-range-index",
    {"flat_f1": 1},
    g=parquet(pd.DataFrame({"label": list("abc")}, index=pd.RangeIndex(1, 4, name="id"))),
    p=parquet(pd.DataFrame({"label": list("cba")}, index=pd.RangeIndex(3, 0, -1, name="id"))),
)
right(
    "levels-in-one-file",
    {"hierarchical_f1": 0.5},
    "--levels --true-column true_l1 --true-column true_l2 "
    "--pred-column pred_l1 --pred-column pred_l2",
    **dict.fromkeys(
        "gp", "id,true_l1,true_l2,pred_l1,pred_l2\n1,Toys,Cars,Food,Tea\n2,Food,Tea,Food,Tea\n"
    ),
)
right(
    "levels-padded-with-marks",
    {"hierarchical_f1": 0.5},
    "--levels",
    g="id,l1,l2,l3\n1,A,x,-\n2,B,-,-\n3,C,-,-\n",
    p="id,l1,l2,l3\n1,A,y,-\n2,B,-,-\n3,B,-,-\n",
)

# A flag works, or is refused
right(
    "id-column-for-one-file",
    F1,
    "--id-column p=2 --pred-column 3",
    g=table(IDS, TRUE),
    p=table(["C"] * 12, IDS, PRED),
)
refused("root-without-a-hierarchy", {}, "--root none", g=table(IDS, TRUE), p=table(IDS, PRED))

# Ranked lists
right(
    "qrels-of-a-later-round",
    {"map": 1},
    "retrieval",
    g="1 1 x 1\n2 2 y 1\n",
    p="1 Q0 x 1 3 t\n2 Q0 y 1 2 t\n",
)
right(
    "libsvm-with-a-comment",
    {"flat_f1": 0.5},
    "--lines",
    g="3 1:0.5 2:1.25 # 17\n4 1:0.75 2:2.5 # 18\n",
    p="3\n3\n",
)

# Taxonomies as they are published
SIBLINGS = {"g": "1\tcat\n2\toak\n", "p": "1\tdog\n2\trose\n"}
HALF = {"hierarchical_f1": 0.5}
FAMILY = {"animal": ["cat", "dog"], "plant": ["oak", "rose"]}
NODES = [
    {"id": x, "name": x.title(), "child_ids": FAMILY.get(x, [])}
    for x in ["animal", "plant", *TRUE[:4]]
]
right("json-children", HALF, h=json.dumps(FAMILY), **SIBLINGS)
right(
    "json-nested",
    HALF,
    h=json.dumps({p: {c: {} for c in cs} for p, cs in FAMILY.items()}),
    **SIBLINGS,
)
right("json-records", HALF, h=json.dumps(NODES, indent=1), **SIBLINGS)
right(
    "json-objects-in-objects",
    HALF,
    h=json.dumps(
        {
            "LabelName": "all",
            "Subcategory": [
                {"LabelName": p, "Subcategory": [{"LabelName": c} for c in cs]}
                for p, cs in FAMILY.items()
            ],
        }
    ),
    **SIBLINGS,
)
right(
    "code-list-with-a-parent-column",
    HALF,
    h='part,hscode,text,parent,level\nI,01,"Beasts, live",ALL,1\n'
    "I,0101,Cats,01,2\nI,0102,Dogs,01,2\nII,06,Plants,ALL,1\nII,0601,Oaks,06,2\n",
    g="a\t0101\n",
    p="a\t0102\n",
)
CODES = {
    "h": "code,name\nA,Beasts\nA01,Cats\nA02,Dogs\nB,Plants\nB01,Oaks\nB02,Roses\n",
    "g": "a\tA01\nb\tB01\n",
    "p": "a\tA02\nb\tB02\n",
}
right("code-list-nested-by-prefix", HALF, "--layout h=prefix", **CODES)
right_or_refused("code-list-is-no-edge-list", HALF, **CODES)
right(
    "ids-beside-paths",
    HALF,
    ["--path-separator", ">"],
    h="# Shop categories\n1 - Animals\n7 - Animals > Cats\n"
    "8 - Animals > Dogs\n2 - Plants\n9 - Plants > Oaks\n",
    g="a\t7\n",
    p="a\t8\n",
)
right(
    "table-of-levels",
    HALF,
    h="Tier 1,Tier 2\nanimal,cat\nanimal,dog\nplant,oak\nplant,rose\n",
    **SIBLINGS,
)
right(
    "table-of-three-levels",
    {"hierarchical_f1": 2 / 3},
    h="Kingdom,Family,Species\nanimal,pets,cat\nanimal,pets,dog\n"
    "plant,garden,oak\nplant,garden,rose\n",
    **SIBLINGS,
)


@pytest.mark.parametrize(("verdict", "want", "flags", "files"), CASES)
def test_file(verdict, want, flags, files, write, command):
    judge(verdict, want, flags, files, write, command)
