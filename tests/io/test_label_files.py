"""Small files as people have them, each with its one outcome. Scores follow from the formulas."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.helpers.cases import Cases

TAXA = "animal\tcat\nanimal\tdog\nplant\toak\nplant\trose\n"
CASES = Cases()
scored, asked, refused = CASES.scored, CASES.asked, CASES.refused


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


# Headers
scored(
    "header-kaggle",
    {"flat_f1": 0.5},
    g="ImageId,PredictionString\ni1,n01\ni2,n02\ni3,n01\ni4,n02\n",
    p="ImageId,PredictionString\ni1,n01\ni2,n01\ni3,n02\ni4,n02\n",
)
scored(
    "header-mimic",
    {"flat_f1": 0},
    g="hadm_id,icd_code\n1,a\n2,b\n",
    p="hadm_id,icd_code\n1,b\n2,a\n",
)
scored(
    "header-cafa",
    {"flat_f1": 0},
    g="EntryID\tterm\nP1\tGO:1\nP2\tGO:2\n",
    p="EntryID\tterm\nP1\tGO:2\nP2\tGO:1\n",
)
scored(
    "header-qiime",
    {"hierarchical_f1": 0.4},
    "--path-separator ;",
    g="Feature ID\tTaxon\nf1\tk__K; p__P; c__C\nf2\tk__K; p__Q; c__D\n",
    p="Feature ID\tTaxon\nf1\tk__K; p__P; c__E\nf2\tk__L\n",
)
scored(
    "no-header",
    {"flat_f1": 2 / 3},
    g="ann\tFlu\nbob\tCold\ncy\tFlu\n",
    p="ann\tFlu\nbob\tFlu\ncy\tFlu\n",
)
scored("excel-sep-line", {"flat_f1": 0.5}, g="sep=;\n1;a\n2;b\n", p="sep=;\n1;a\n2;a\n")
scored("header-lines", {"flat_f1": 0}, "--lines", g="label\na\nb\na\n", p="label\nb\na\nb\n")
asked(
    "r-row-names",
    {"flat_f1": 0},
    g='"id" "label"\n"1" "d1" "a"\n"2" "d2" "b"\n',
    p='"id" "label"\n"1" "d1" "b"\n"2" "d2" "a"\n',
    question="one cell more",
    answer="--header row-names",
)

# Layouts
scored(
    "indicator-table",
    {"flat_f1": 0},
    g="id,C50,C34,C18\n1,1,0,0\n2,0,1,0\n",
    p="id,C50,C34,C18\n1,0,0,1\n2,1,0,0\n",
)
asked(
    "indicator-lines",
    {"flat_f1": 0},
    "--lines",
    g="1 0 0\n0 1 0\n",
    p="0 0 1\n1 0 0\n",
    c="a\nb\nc\n",
    question="without names",
    answer="--classes c",
)
LONG = {"g": "c1\tx1\nc1\tx2\nc2\tx3\n", "p": "c1\tx1\nc1\tx9\nc1\tx2\nc2\tx8\nc2\tx3\n"}
scored("long", {"flat_f1": 0.75}, **LONG)
refused(
    "two-runs-in-one-file",
    "two runs",
    g="1\ta\n2\tb\n3\ta\n",
    p="1\ta\n2\ta\n3\ta\n1\tb\n2\tb\n3\tb\n",
)
SCORED = {
    "g": "p1\tcat\np2\toak\n",
    "p": "p1\tcat\t0.9\np2\tdog\t0.3\np1\toak\t0.2\np2\toak\t0.8\n",
    "h": TAXA,
}
scored("scored-rows", {"fmax": 1, "map": 1}, "--metrics fmax,map", **SCORED)
scored("scored-rows-threshold", {"flat_f1": 0.8}, "--threshold 0.25", **SCORED)
asked(
    "score-table-top-1",
    {"flat_f1": 0.5},
    "--top-k 1",
    g="1,cat\n2,oak\n",
    p="id,cat,dog,oak\n1,2.5,-0.1,-3\n2,-1,0.7,0.2\n",
    question="'dog' ('-0.1', '0.7') a class",
    answer="--score-column p=2-",
)
LEVELS = {
    "g": "id,level1,level2\n1,Toys,Other\n2,Food,Tea\n",
    "p": "id,level1,level2\n1,Food,Other\n2,Food,Tea\n",
}
scored("levels", {"hierarchical_f1": 0.5, "flat_f1": 0.5}, "--levels", **LEVELS)
scored("levels-unflagged", {"flat_f1": 0.5}, **LEVELS)
BOTH = 'sku,text,y_true,y_pred\n1,"two\nlines, quoted",a,a\n2,plain,b,a\n'
scored(
    "one-file",
    {"flat_f1": 0.5},
    "--id-column sku --true-column y_true --pred-column y_pred",
    g=BOTH,
    p=BOTH,
)
scored(
    "list-cells",
    {"flat_f1": 1},
    g="id,labels\n1,\"['a', 'b']\"\n2,['c']\n",
    p="id,labels\n1,\"['b', 'a']\"\n2,['c']\n",
)
scored(
    "label-score-pairs",
    {"flat_f1": 6 / 7},
    "--lines --top-k 2",
    g="1 2\n3\n",
    p="1:0.9 2:0.5\n3:0.8 1:0.1\n",
)
scored(
    "libsvm-truth",
    {"flat_f1": 0.75},
    "--lines",
    g="3 1:0.5 2:-1.25\n4 1:0.75 2:2.5\n3 1:-0.5 2:0.25\n4 1:1.5 2:0.125\n",
    p="3\n4\n4\n4\n",
)
scored(
    "dash-separator",
    {"hierarchical_f1": 0.5},
    "--path-separator=--",
    g="1\tCCAT--C15\n",
    p="1\tCCAT--C18\n",
)

# Cells that are no labels
asked(
    "joined-by-spaces",
    {"flat_f1": 0.8},
    g="Id,Predicted\n1,10 20\n2,30\n3,10 40\n",
    p="Id,Predicted\n1,10 30\n2,30\n3,40 10\n",
    question="several labels in one cell",
    answer="--label-separator space",
)
asked(
    "candidates-by-spaces",
    {"any_correct": 1},
    g="a\tFlu\nb\tCold\nc\tFlu\n",
    p="a\tFlu Cold\nb\tCold\nc\tCold Flu\n",
    question="several labels in one cell",
    answer="--label-separator p=space",
)
asked(
    "joined-in-both",
    {"flat_f1": 2 / 3},
    g="1\ta;b\n2\ta\n3\tb\n",
    p="1\ta;b\n2\ta;b\n3\ta\n",
    question="several labels in one cell",
    answer="--label-separator ;",
)
scored(
    "na-padding",
    {"flat_f1": 0},
    g="1\ta\tb\n2\tb\tNA\n3\tc\tNA\n",
    p="1\tc\tNA\n2\ta\tNA\n3\ta\tNA\n",
)
scored(
    "margin-column",
    {"flat_f1": 1},
    "--metrics flat_f1",
    g="1\ta\n2\tb\n",
    p="1\ta\t1.25\n2\tb\t-0.31\n",
)
refused(
    "integers-as-floats",
    "how the number is written",
    g="1\t1\n2\t2\n3\tother\n",
    p="1\t1.0\n2\t2.0\n3\tother\n",
)
refused(
    "leading-zeros-lost",
    "drops zeros",
    g="1\t008.45\n2\t038.9\n3\t401.9\n",
    p="1\t8.45\n2\t38.9\n3\t401.9\n",
)
scored(
    "both-spellings-are-codes",
    {"flat_f1": 0.75},
    g="1\t038.9\n2\t038.9\n3\t401.9\n4\t250.00\n",
    p="1\t038.9\n2\t38.9\n3\t401.9\n4\t250.00\n",
)
asked(
    "labels-with-spaces",
    {"flat_f1": 2 / 3},
    g="1\tLung\n2\tCancer\n3\tLung Cancer\n",
    p="1\tLung Cancer\n2\tCancer\n3\tLung Cancer\n",
    question="several labels in one cell",
    answer="--label-separator none",
)
scored(
    "binary-labels", {"flat_f1": 0.75}, g="1\t0\n2\t1\n3\t1\n4\t0\n", p="1\t0\n2\t1\n3\t0\n4\t0\n"
)
scored(
    "numeric-candidates",
    {"any_correct": 2 / 3},
    g="1\t401.9\n2\t250.0\n3\t428.0\n",
    p="1\t250.0\t401.9\n2\t250.0\t428.0\n3\t401.9\t250.0\n",
)
refused(
    "ids-under-lines",
    "looks like an id",
    "--lines",
    g="d1\ta\nd2\tb\nd3\ta\n",
    p="d1\tb\nd2\ta\nd3\tb\n",
)
refused(
    "spaced-paths-under-lines",
    "none of its labels",
    ["--lines", "--path-separator", " > "],
    g="Home & Garden > Decor\n",
    p="Toys & Games > Puzzles\n",
)

# Containers
scored(
    "json-lines",
    {"flat_f1": 1},
    g=lines({"id": 1, "labels": ["A", "B"], "split": "test"}),
    p=lines({"id": 1, "labels": ["B", "A"]}),
)
scored(
    "json-records",
    {"hierarchical_f1": 0.5},
    h=TAXA,
    g=json.dumps(
        [
            {"id": "1", "text": 'a, "b"\nc', "labels": ["cat", "oak"]},
            {"id": "2", "text": "", "labels": []},
            {"id": "3", "text": "", "labels": ["dog"]},
        ],
        indent=1,
    ),
    p=json.dumps([{"id": i, "labels": ["cat"]} for i in "123"]),
)
scored(
    "bioasq-task-a",
    {"flat_f1": 0},
    g=json.dumps(
        {
            "documents": [
                {"pmid": 1, "labels": ["D1", "D2", "D3"]},
                {"pmid": 2, "labels": ["D4", "D5", "D6"]},
            ]
        }
    ),
    p=json.dumps(
        {
            "documents": [
                {"pmid": 1, "labels": ["D4", "D5", "D6"]},
                {"pmid": 2, "labels": ["D1", "D2", "D3"]},
            ]
        }
    ),
)
scored(
    "parquet",
    {"flat_f1": 0.8},
    g="1\ta\tb\n2\tb\n",
    p=(
        ".parquet",
        lambda path: pd.DataFrame({"id": [2, 1], "labels": [["b"], ["a"]]}).to_parquet(path),
    ),
)
scored(
    "xlsx",
    {"flat_f1": 0.5},
    g=(
        ".xlsx",
        lambda path: pd.DataFrame({"id": [1, 2], "code": ["038.9", "401.9"]}).to_excel(
            path, index=False
        ),
    ),
    p="1\t038.9\n2\t038.9\n",
)
scored(
    "npy",
    {"flat_f1": 0.5},
    "--lines --classes c --top-k 1",
    g="a\nb\n",
    p=(".npy", lambda path: np.save(path, [[0.9, 0.1], [0.6, 0.4]])),
    c="a\nb\n",
)
scored(
    "encoding-of-one-file",
    {"flat_f1": 1},
    "--encoding g=cp1252",
    g="1\tMénière\n2\tb\n".encode("cp1252"),
    p="1\tMénière\n2\tb\n",
)

# ICD
refused(
    "icd-words",
    "neither one ICD code",
    "--icd",
    g="1\tGastritis\n2\tPneumonia\n",
    p="1\tGastric cancer\n2\tPneumothorax\n",
)
refused(
    "icd-chapters",
    "neither one ICD code",
    "--icd -H icd10",
    g="1\tXVII\n2\tVIII\n",
    p="1\tXVIII\n2\tVII\n",
)
refused(
    "icd-prefixed",
    "neither one ICD code",
    "--icd",
    g="1\tICD10:C50\n2\tICD10:J10\n",
    p="1\tICD10:A00\n2\tICD10:B20\n",
)
asked(
    "icd-joined",
    {"flat_f1": 4 / 7},
    "--icd",
    g="1\tC50.1;C34.1\n2\tC18.1;C20\n",
    p="1\tC50.9;J10\n2\tC18.1\n",
    question="several labels in one cell",
    answer="--label-separator ;",
)
scored(
    "icd9-e-codes",
    {"flat_f1": 0.5},
    "--icd",
    g="1\tE880.9\n2\tE812.0\n",
    p="1\tE888.9\n2\tE812.1\n",
)
scored("icd-lower-case", {"hierarchical_f1": 0.75}, "-H icd10cm", g="1\tn39.0\n", p="1\tn39.3\n")
scored("icd-dagger", {"flat_f1": 1}, "-H icd10", g="1\tA17.0†\tG01*\n", p="1\tA17.0\tG01\n")

# Weka
ADDED = (
    "@relation r-weka.filters.supervised.attribute.AddClassification-classification-error\n"
    + "".join(
        f"@attribute {x} {{no,yes}}\n" for x in ("class", "smoker", "classification", "error")
    )
)
scored(
    "weka-class-first",
    {"flat_f1": 1},
    "-w",
    p=ADDED + "@data\nno,no,no,no\nyes,no,yes,no\nno,yes,no,no\nyes,yes,yes,no\n",
)
scored(
    "weka-two-totals",
    {"flat_f1": 0.75},
    "-w",
    g="a\tFlu\nb\tother\nc\tFlu\nd\tCold\n",
    p="==Predictions==\na.json Flu 0.9 0.1\nb.json other 0.9 0.1\nTotal 2\n"
    "c.json Cold 0.9 0.1\nd.json Cold 0.9 0.1\nTotal 2\n",
)

# Ranked lists
RUN = "q1 Q0 d2 1 3 s\nq1 Q0 d1 2 2 s\nq1 Q0 d4 3 1 s\nq2 Q0 d5 1 2 s\nq2 Q0 d3 2 1 s\n"
scored("ranked-long", {"map": 2 / 3}, "retrieval", **LONG)
scored("ranked-with-scores", {"map": 0.5}, "retrieval", g="q1\td1\n", p="q1\td9\t0.93\td1\t0.41\n")
scored(
    "ms-marco",
    {"mrr": 0.75},
    "retrieval",
    g="11\t0\t501\t1\n12\t0\t777\t1\n",
    p="11\t900\t1\n11\t501\t2\n12\t777\t1\n12\t42\t2\n",
)
scored(
    "beir",
    {"map": 13 / 24},
    "retrieval",
    g="query-id\tcorpus-id\tscore\nq1\td1\t1\nq1\td2\t0\nq1\td4\t2\nq2\td3\t1\n",
    p=RUN,
)
scored(
    "json-dicts",
    {"map": 13 / 24},
    "retrieval",
    g='{"q1": {"d1": 1, "d4": 2}, "q2": {"d3": 1}}',
    p='{"q1": {"d2": 3, "d1": 2, "d4": 1}, "q2": {"d5": 2, "d3": 1}}',
)
scored(
    "trec-words-after-tag",
    {"map": 0.5},
    "retrieval",
    g="q1 0 d1 1\n",
    p="q1 Q0 d2 1 2.0 mine bm25 k1=0.9\nq1 Q0 d1 2 1.0 mine bm25 k1=0.9\n",
)
scored(
    "trec-any-iteration",
    {"map": 0.5, "mrr": 0.5},
    "retrieval",
    g="1 ITER a 1\n1 ITER b 0\n1 ITER d 0\n",
    p="1 Q0 b 1 3 t\n1 Q0 a 2 2 t\n",
)
scored(
    "trec-quoted",
    {"mrr": 0.5},
    "retrieval",
    g='"q1"\t"0"\t"d1"\t"1"\n"q1"\t"0"\t"d2"\t"0"\n',
    p="q1 Q0 d2 1 9 s\nq1 Q0 d1 2 8 s\n",
)
scored(
    "trec-nothing-relevant",
    {"map": 0.5},
    "retrieval",
    g="q1 0 d1 1\nq2 0 d2 0\n",
    p="q1 Q0 d1 1 2.0 s\nq2 Q0 d2 1 2.0 s\n",
)
scored(
    "trec-level",
    {"map": 0.5},
    "retrieval --relevance-level 2",
    g="q1 0 d1 1\nq1 0 d2 2\n",
    p="q1 Q0 d1 1 2.0 s\nq1 Q0 d2 2 1.0 s\n",
)
scored(
    "bioasq-repeated-question",
    {"map": 0.75},
    "retrieval",
    g=json.dumps(
        {
            "questions": [
                {"id": "q1", "documents": ["11"]},
                {"id": "q2", "documents": ["13"]},
                {"id": "q1", "documents": ["11"]},
            ]
        }
    ),
    p=json.dumps(
        {"questions": [{"id": "q1", "documents": ["11"]}, {"id": "q2", "documents": ["99", "13"]}]}
    ),
)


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
scored(
    "headed-remarks",
    F1,
    g=GOLD,
    p=table(IDS, PRED, ["", "look again", ""] * 4, header=["id", "label", "Remarks"]),
)
scored(
    "headed-seconds",
    F1,
    g=GOLD,
    p=table(IDS, PRED, [1.5 + i / 8 for i in range(12)], header=["id", "label", "seconds"]),
)
scored(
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
asked(
    "tag-in-a-short-run",
    F1,
    g=table(IDS[:8], TRUE),
    p=table(IDS[:8], PRED, ["run1"] * 8),
    question="little in common",
    answer="--pred-column 2",
)
asked(
    "site-without-a-header",
    F1,
    g=table(IDS, TRUE),
    p=table(IDS, PRED, ["north", "south"] * 6),
    question="little in common",
    answer="--pred-column 2",
)
asked(
    "percentages",
    {"flat_f1": 1},
    "--metrics flat_f1",
    g="1,a\n2,b\n",
    p="1,a,93%\n2,b,51%\n",
    question="little in common",
    answer="--pred-column 2",
)
scored(
    "matrix-with-a-count",
    {"flat_f1": 1},
    "--top-k 1",
    g="id,label\n1,cat\n2,dog\n3,cat\n",
    p="id,cat,dog,n_tokens\n1,0.9,0.1,212\n2,0.2,0.8,87\n3,0.6,0.4,451\n",
)
asked(
    "probabilities-under-pos",
    {"map": 1},
    g="id,label\n1,cat\n2,dog\n",
    p="id,label,pos\n1,cat,0.9\n1,dog,0.1\n2,dog,0.7\n2,cat,0.3\n",
    question="differs among the rows",
    answer="--score-column pos --layout p=scores",
)
asked(
    "label-before-id",
    F1,
    g=table(TRUE, IDS),
    p=table(PRED, IDS),
    question="repeat while no label does",
    answer="--id-column 2",
)
asked(
    "id-last-with-headers",
    F1,
    g=table(TRUE, IDS, header=["Befund", "Nr"]),
    p=table(PRED, IDS, header=["Vorschlag", "Nr"]),
    question="repeat while no label does",
    answer="--id-column Nr",
)

# A row is dropped only on evidence
scored(
    "ids-named-like-keywords",
    {"flat_f1": 0.5},
    "--top-k 1",
    g="MODEL\ta\nx\tb\nEND\ta\ny\tb\n",
    p="MODEL\ta\t0.9\nx\ta\t0.8\nEND\ta\t0.7\ny\ta\t0.6\n",
)
scored(
    "first-ids-without-digits",
    {"flat_f1": 10 / 12},
    g=table(["FOS", "JUN", *[f"RPL{i}" for i in range(10)]], ["x", "y"] + ["a", "b"] * 5, sep="\t"),
    p=table(["FOS", "JUN", *[f"RPL{i}" for i in range(10)]], ["y", "z"] + ["a", "b"] * 5, sep="\t"),
)
scored(
    "first-row-like-a-header",
    {"flat_f1": 0.75},
    g="doc\tcat\nx\tcat\ny\tdog\nz\tdog\n",
    p="doc\tdog\nx\tcat\ny\tdog\nz\tdog\n",
)
scored(
    "bare-quotes-between-tabs",
    {"flat_f1": 0.5},
    g='a\tX\n"\tY\nb\tX\nc"\tY\n',
    p='a\tX\n"\tX\nb\tX\nc"\tX\n',
)
scored(
    "hash-inside-a-quoted-cell",
    {"flat_f1": 0.5},
    "--id-column id --true-column y_true --pred-column y_pred",
    **dict.fromkeys("gp", 'id,text,y_true,y_pred\n1,"one\n# two",a,a\n2,three,b,a\n'),
)
scored(
    "comments-of-other-tools",
    {"flat_f1": 0.5},
    g="!version: 2.2\n!date: 2026\n1\ta\n2\tb\n",
    p="## made by a tool\n#query\tterm\n1\ta\n2\ta\n",
)
scored(
    "rows-longer-than-the-header",
    {"flat_f1": 0.75},
    "--true-column TAGS",
    g="TRACK\tPATH\tTAGS\nt1\t1.mp3\ta\tb\nt2\t2.mp3\tb\nt3\t3.mp3\tc\ta\n",
    p="id\ttags\nt1\ta\nt2\tb\nt3\tc\n",
)
scored(
    "one-file-repeats-an-id",
    {"flat_f1": 1 / 3},
    "--true-column gold --pred-column guess",
    **dict.fromkeys("gp", "article,gold,guess\nx,a,b\nx,b,a\ny,a,a\n"),
)

# Cells
scored(
    "dash-for-none", {"flat_f1": 0.5}, g="1\ta\n2\tb\n3\ta\tb\n4\tb\n", p="1\ta\n2\t-\n3\tb\n4\ta\n"
)
scored(
    "dash-padding", {"flat_f1": 0}, g="1\ta\tb\n2\tb\t-\n3\tc\t-\n", p="1\tc\t-\n2\ta\t-\n3\ta\t-\n"
)
asked(
    "joined-phrases",
    {"flat_f1": 10 / 13},
    g="1\tOther\n2\tSea: storms\n3\tSea: storms;Sea: high tides;Sea: ice\n"
    "4\tAir: smog;Air: smog;Air: high winds\n",
    p="1\tOther\n2\tSea: storms\n3\tSea: storms;Sea: high tides\n4\tAir: smog;Air: dust\n",
    question="several labels in one cell",
    answer="--label-separator ; --true-column 2",
)
scored(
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
scored(
    "excel-errors-pad",
    {"flat_f1": 0},
    g=sheet(["id", "label1", "label2"], ["x", "a", "b"], ["y", "b", "#N/A"]),
    p=sheet(["id", "label1", "label2"], ["x", "c", "#N/A"], ["y", "a", "#N/A"]),
)
scored(
    "parquet-range-index",
    {"flat_f1": 1},
    g=parquet(pd.DataFrame({"label": list("abc")}, index=pd.RangeIndex(1, 4, name="id"))),
    p=parquet(pd.DataFrame({"label": list("cba")}, index=pd.RangeIndex(3, 0, -1, name="id"))),
)
scored(
    "levels-in-one-file",
    {"hierarchical_f1": 0.5},
    "--levels --true-column true_l1 --true-column true_l2 "
    "--pred-column pred_l1 --pred-column pred_l2",
    **dict.fromkeys(
        "gp", "id,true_l1,true_l2,pred_l1,pred_l2\n1,Toys,Cars,Food,Tea\n2,Food,Tea,Food,Tea\n"
    ),
)
scored(
    "levels-padded-with-marks",
    {"hierarchical_f1": 0.5},
    "--levels",
    g="id,l1,l2,l3\n1,A,x,-\n2,B,-,-\n3,C,-,-\n",
    p="id,l1,l2,l3\n1,A,y,-\n2,B,-,-\n3,B,-,-\n",
)

# A flag works, or is refused
scored(
    "id-column-for-one-file",
    F1,
    "--id-column p=2 --pred-column 3",
    g=table(IDS, TRUE),
    p=table(["C"] * 12, IDS, PRED),
)
refused(
    "root-without-a-hierarchy",
    "has no effect",
    "--root none",
    g=table(IDS, TRUE),
    p=table(IDS, PRED),
)

# Ranked lists
scored(
    "qrels-of-a-later-round",
    {"map": 1},
    "retrieval",
    g="1 1 x 1\n2 2 y 1\n",
    p="1 Q0 x 1 3 t\n2 Q0 y 1 2 t\n",
)
scored(
    "libsvm-with-a-comment",
    {"flat_f1": 0.5},
    "--lines",
    g="3 1:0.5 2:1.25 # 17\n4 1:0.75 2:2.5 # 18\n",
    p="3\n3\n",
)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_file(case, write, command):
    case.check(write, command)
