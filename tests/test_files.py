"""Files as people have them, through the command. Right values follow from the formulas.

`right` cases are ordinary files, which must be scored. `right_or_refused` cases are ambiguous:
exit 2 with the cause will do. `refused` cases have no right score.
"""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

TAXA = "animal\tcat\nanimal\tdog\nplant\toak\nplant\trose\n"
SIBLINGS = {"g": "1\tcat\n2\toak\n", "p": "1\tdog\n2\trose\n"}
VERDICTS = ("right", "either", "refused")


def add_case(cases, verdict, name, want, flags="", **files):
    cases.append(pytest.param(verdict, want, flags, files, id=name))


CASES = []
right, right_or_refused, refused = (partial(add_case, CASES, verdict) for verdict in VERDICTS)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def obo(*terms):
    return "format-version: 1.2\n" + "".join(f"\n[Term]\nid: {term}\n" for term in terms)


# Headers
right(
    "header-kaggle",
    {"flat_f1": 0.5},
    g="ImageId,PredictionString\ni1,n01\ni2,n02\ni3,n01\ni4,n02\n",
    p="ImageId,PredictionString\ni1,n01\ni2,n01\ni3,n02\ni4,n02\n",
)
right(
    "header-mimic",
    {"flat_f1": 0},
    g="hadm_id,icd_code\n1,a\n2,b\n",
    p="hadm_id,icd_code\n1,b\n2,a\n",
)
right(
    "header-cafa",
    {"flat_f1": 0},
    g="EntryID\tterm\nP1\tGO:1\nP2\tGO:2\n",
    p="EntryID\tterm\nP1\tGO:2\nP2\tGO:1\n",
)
right(
    "header-qiime",
    {"hierarchical_f1": 0.4},
    "--path-separator ;",
    g="Feature ID\tTaxon\nf1\tk__K; p__P; c__C\nf2\tk__K; p__Q; c__D\n",
    p="Feature ID\tTaxon\nf1\tk__K; p__P; c__E\nf2\tk__L\n",
)
right(
    "no-header",
    {"flat_f1": 2 / 3},
    g="ann\tFlu\nbob\tCold\ncy\tFlu\n",
    p="ann\tFlu\nbob\tFlu\ncy\tFlu\n",
)
right("excel-sep-line", {"flat_f1": 0.5}, g="sep=;\n1;a\n2;b\n", p="sep=;\n1;a\n2;a\n")
right_or_refused(
    "header-lines", {"flat_f1": 0}, "--lines", g="label\na\nb\na\n", p="label\nb\na\nb\n"
)
right_or_refused(
    "r-row-names",
    {"flat_f1": 0},
    g='"id" "label"\n"1" "d1" "a"\n"2" "d2" "b"\n',
    p='"id" "label"\n"1" "d1" "b"\n"2" "d2" "a"\n',
)

# Layouts
right(
    "indicator-table",
    {"flat_f1": 0},
    g="id,C50,C34,C18\n1,1,0,0\n2,0,1,0\n",
    p="id,C50,C34,C18\n1,0,0,1\n2,1,0,0\n",
)
right_or_refused(
    "indicator-lines", {"flat_f1": 0}, "--lines", g="1 0 0\n0 1 0\n", p="0 0 1\n1 0 0\n"
)
LONG = {"g": "c1\tx1\nc1\tx2\nc2\tx3\n", "p": "c1\tx1\nc1\tx9\nc1\tx2\nc2\tx8\nc2\tx3\n"}
right("long", {"flat_f1": 0.75}, **LONG)
refused(
    "two-runs-in-one-file", {}, g="1\ta\n2\tb\n3\ta\n", p="1\ta\n2\ta\n3\ta\n1\tb\n2\tb\n3\tb\n"
)
SCORED = {
    "g": "p1\tcat\np2\toak\n",
    "p": "p1\tcat\t0.9\np2\tdog\t0.3\np1\toak\t0.2\np2\toak\t0.8\n",
    "h": TAXA,
}
right("scored-rows", {"fmax": 1, "map": 1}, "--metrics fmax,map", **SCORED)
right("scored-rows-threshold", {"flat_f1": 0.8}, "--threshold 0.25", **SCORED)
right(
    "score-table-top-1",
    {"flat_f1": 0.5},
    "--top-k 1",
    g="1,cat\n2,oak\n",
    p="id,cat,dog,oak\n1,2.5,-0.1,-3\n2,-1,0.7,0.2\n",
)
LEVELS = {
    "g": "id,level1,level2\n1,Toys,Other\n2,Food,Tea\n",
    "p": "id,level1,level2\n1,Food,Other\n2,Food,Tea\n",
}
right("levels", {"hierarchical_f1": 0.5, "flat_f1": 0.5}, "--levels", **LEVELS)
right_or_refused("levels-unflagged", {"flat_f1": 0.5}, **LEVELS)
BOTH = 'sku,text,y_true,y_pred\n1,"two\nlines, quoted",a,a\n2,plain,b,a\n'
right(
    "one-file",
    {"flat_f1": 0.5},
    "--id-column sku --true-column y_true --pred-column y_pred",
    g=BOTH,
    p=BOTH,
)
right(
    "list-cells",
    {"flat_f1": 1},
    g="id,labels\n1,\"['a', 'b']\"\n2,['c']\n",
    p="id,labels\n1,\"['b', 'a']\"\n2,['c']\n",
)
right(
    "label-score-pairs",
    {"flat_f1": 6 / 7},
    "--lines --top-k 2",
    g="1 2\n3\n",
    p="1:0.9 2:0.5\n3:0.8 1:0.1\n",
)
right(
    "libsvm-truth",
    {"flat_f1": 0.75},
    "--lines",
    g="3 1:0.5 2:-1.25\n4 1:0.75 2:2.5\n3 1:-0.5 2:0.25\n4 1:1.5 2:0.125\n",
    p="3\n4\n4\n4\n",
)
right(
    "dash-separator",
    {"hierarchical_f1": 0.5},
    "--path-separator=--",
    g="1\tCCAT--C15\n",
    p="1\tCCAT--C18\n",
)

# Cells that are no labels
right_or_refused(
    "joined-by-spaces",
    {"flat_f1": 0.8},
    g="Id,Predicted\n1,10 20\n2,30\n3,10 40\n",
    p="Id,Predicted\n1,10 30\n2,30\n3,40 10\n",
)
right_or_refused(
    "candidates-by-spaces",
    {"any_correct": 1},
    g="a\tFlu\nb\tCold\nc\tFlu\n",
    p="a\tFlu Cold\nb\tCold\nc\tCold Flu\n",
)
right_or_refused(
    "joined-in-both", {"flat_f1": 2 / 3}, g="1\ta;b\n2\ta\n3\tb\n", p="1\ta;b\n2\ta;b\n3\ta\n"
)
right(
    "na-padding",
    {"flat_f1": 0},
    g="1\ta\tb\n2\tb\tNA\n3\tc\tNA\n",
    p="1\tc\tNA\n2\ta\tNA\n3\ta\tNA\n",
)
right_or_refused(
    "margin-column",
    {"flat_f1": 1},
    "--metrics flat_f1",
    g="1\ta\n2\tb\n",
    p="1\ta\t1.25\n2\tb\t-0.31\n",
)
right_or_refused(
    "integers-as-floats", {"flat_f1": 1}, g="1\t1\n2\t2\n3\tother\n", p="1\t1.0\n2\t2.0\n3\tother\n"
)
right_or_refused(
    "leading-zeros-lost",
    {"flat_f1": 1},
    g="1\t008.45\n2\t038.9\n3\t401.9\n",
    p="1\t8.45\n2\t38.9\n3\t401.9\n",
)
right(
    "both-spellings-are-codes",
    {"flat_f1": 0.75},
    g="1\t038.9\n2\t038.9\n3\t401.9\n4\t250.00\n",
    p="1\t038.9\n2\t38.9\n3\t401.9\n4\t250.00\n",
)
right(
    "labels-with-spaces",
    {"flat_f1": 2 / 3},
    g="1\tLung\n2\tCancer\n3\tLung Cancer\n",
    p="1\tLung Cancer\n2\tCancer\n3\tLung Cancer\n",
)
right(
    "binary-labels", {"flat_f1": 0.75}, g="1\t0\n2\t1\n3\t1\n4\t0\n", p="1\t0\n2\t1\n3\t0\n4\t0\n"
)
right(
    "numeric-candidates",
    {"any_correct": 2 / 3},
    g="1\t401.9\n2\t250.0\n3\t428.0\n",
    p="1\t250.0\t401.9\n2\t250.0\t428.0\n3\t401.9\t250.0\n",
)
right_or_refused(
    "ids-under-lines",
    {"flat_f1": 0},
    "--lines",
    g="d1\ta\nd2\tb\nd3\ta\n",
    p="d1\tb\nd2\ta\nd3\tb\n",
)
right_or_refused(
    "spaced-paths-under-lines",
    {"hierarchical_f1": 0},
    ["--lines", "--path-separator", " > "],
    g="Home & Garden > Decor\n",
    p="Toys & Games > Puzzles\n",
)

# Containers
right(
    "json-lines",
    {"flat_f1": 1},
    g=lines({"id": 1, "labels": ["A", "B"], "split": "test"}),
    p=lines({"id": 1, "labels": ["B", "A"]}),
)
right(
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
right(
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
right(
    "parquet",
    {"flat_f1": 0.8},
    g="1\ta\tb\n2\tb\n",
    p=(
        ".parquet",
        lambda path: pd.DataFrame({"id": [2, 1], "labels": [["b"], ["a"]]}).to_parquet(path),
    ),
)
right(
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
right(
    "npy",
    {"flat_f1": 0.5},
    "--lines --classes c --top-k 1",
    g="a\nb\n",
    p=(".npy", lambda path: np.save(path, [[0.9, 0.1], [0.6, 0.4]])),
    c="a\nb\n",
)
right(
    "encoding-of-one-file",
    {"flat_f1": 1},
    "--encoding g=cp1252",
    g="1\tMénière\n2\tb\n".encode("cp1252"),
    p="1\tMénière\n2\tb\n",
)

# ICD
refused(
    "icd-words",
    {},
    "--icd",
    g="1\tGastritis\n2\tPneumonia\n",
    p="1\tGastric cancer\n2\tPneumothorax\n",
)
right_or_refused(
    "icd-chapters", {"flat_f1": 0}, "--icd -H icd10", g="1\tXVII\n2\tVIII\n", p="1\tXVIII\n2\tVII\n"
)
right_or_refused(
    "icd-prefixed",
    {"flat_f1": 0},
    "--icd",
    g="1\tICD10:C50\n2\tICD10:J10\n",
    p="1\tICD10:A00\n2\tICD10:B20\n",
)
right_or_refused(
    "icd-joined",
    {"flat_f1": 4 / 7},
    "--icd",
    g="1\tC50.1;C34.1\n2\tC18.1;C20\n",
    p="1\tC50.9;J10\n2\tC18.1\n",
)
right(
    "icd9-e-codes",
    {"flat_f1": 0.5},
    "--icd",
    g="1\tE880.9\n2\tE812.0\n",
    p="1\tE888.9\n2\tE812.1\n",
)
right("icd-lower-case", {"hierarchical_f1": 0.75}, "-H icd10cm", g="1\tn39.0\n", p="1\tn39.3\n")
right("icd-dagger", {"flat_f1": 1}, "-H icd10", g="1\tA17.0†\tG01*\n", p="1\tA17.0\tG01\n")

# Hierarchies
right(
    "parent-and-children",
    {"hierarchical_f1": 0.5},
    h="Root\tanimal\tplant\nanimal\tcat\tdog\nplant\toak\trose\n",
    **SIBLINGS,
)
right(
    "null-parent",
    {"hierarchical_f1": 0.5},
    h="id,parent_id\nlife,NULL\nanimal,life\nplant,life\ncat,animal\ndog,animal\noak,plant\nrose,plant\n",
    **SIBLINGS,
)
right_or_refused(
    "edge-header",
    {"hierarchical_f1": 0.5},
    h="category\tsubcategory\nlife\tanimal\nlife\tplant\n" + TAXA,
    **SIBLINGS,
)
right(
    "ncbi",
    {"hierarchical_f1": 0.75},
    h="1\t|\t1\t|\tno rank\t|\n10\t|\t1\t|\tgenus\t|\n"
    "11\t|\t10\t|\tspecies\t|\n12\t|\t10\t|\tspecies\t|\n",
    g="r1\t11\nr2\t12\n",
    p="r1\t12\nr2\t12\n",
)
right(
    "mesh-trees",
    {"hierarchical_f1": 0.75},
    h="Body Regions;A01\nBreast;A01.236\nNipples;A01.236.500\nTissues;A10\nSkin;A10.1\n",
    g="1\tBreast\n2\tSkin\n",
    p="1\tNipples\n2\tTissues\n",
)
right(
    "skos",
    {"hierarchical_f1": 0.5},
    g="1\t<http://example.org/a1>\n",
    p="1\thttp://example.org/a2\n",
    h=(
        ".ttl",
        lambda path: path.write_text(
            "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
            "@prefix e: <http://example.org/> .\n"
            "e:A skos:broader e:top .\ne:a1 skos:broader e:A .\ne:a2 skos:broader e:A .\n"
        ),
    ),
)
right(
    "obo-part-of-by-id",
    {"hierarchical_f1": 2 / 3},
    g="1\tT:2\n",
    p="1\tT:3\n",
    h=obo("T:1", "T:2\nis_a: T:1", "T:3\nis_a: T:1\nrelationship: BFO:0000050 T:2")
    + "\n[Typedef]\nid: BFO:0000050\nname: part of\n",
)
right(
    "obo-extract",
    {"hierarchical_f1": 2 / 3},
    g="1\tT:2\n",
    p="1\tT:3\n",
    h=obo("T:1", "T:2\nis_a: T:1", "T:3\nis_a: T:2\nrelationship: part_of T:9"),
)
right(
    "obo-namespace",
    {"hierarchical_f1": 0.5},
    "--namespace f --root none",
    g="1\tT:2\n",
    p="1\tT:3\n",
    h=obo(
        "T:1\nnamespace: f",
        "T:2\nnamespace: f\nis_a: T:1\nrelationship: part_of T:6",
        "T:3\nnamespace: f\nis_a: T:1",
        "T:5\nnamespace: p",
        "T:6\nnamespace: p\nis_a: T:5",
    ),
)

# Weka
ADDED = (
    "@relation r-weka.filters.supervised.attribute.AddClassification-classification-error\n"
    + "".join(
        f"@attribute {x} {{no,yes}}\n" for x in ("class", "smoker", "classification", "error")
    )
)
right_or_refused(
    "weka-class-first",
    {"flat_f1": 1},
    "-w",
    p=ADDED + "@data\nno,no,no,no\nyes,no,yes,no\nno,yes,no,no\nyes,yes,yes,no\n",
)
right(
    "weka-two-totals",
    {"flat_f1": 0.75},
    "-w",
    g="a\tFlu\nb\tother\nc\tFlu\nd\tCold\n",
    p="==Predictions==\na.json Flu 0.9 0.1\nb.json other 0.9 0.1\nTotal 2\n"
    "c.json Cold 0.9 0.1\nd.json Cold 0.9 0.1\nTotal 2\n",
)

# Ranked lists
RUN = "q1 Q0 d2 1 3 s\nq1 Q0 d1 2 2 s\nq1 Q0 d4 3 1 s\nq2 Q0 d5 1 2 s\nq2 Q0 d3 2 1 s\n"
right("ranked-long", {"map": 2 / 3}, "retrieval", **LONG)
right_or_refused(
    "ranked-with-scores", {"map": 0.5}, "retrieval", g="q1\td1\n", p="q1\td9\t0.93\td1\t0.41\n"
)
right(
    "ms-marco",
    {"mrr": 0.75},
    "retrieval",
    g="11\t0\t501\t1\n12\t0\t777\t1\n",
    p="11\t900\t1\n11\t501\t2\n12\t777\t1\n12\t42\t2\n",
)
right(
    "beir",
    {"map": 13 / 24},
    "retrieval",
    g="query-id\tcorpus-id\tscore\nq1\td1\t1\nq1\td2\t0\nq1\td4\t2\nq2\td3\t1\n",
    p=RUN,
)
right(
    "json-dicts",
    {"map": 13 / 24},
    "retrieval",
    g='{"q1": {"d1": 1, "d4": 2}, "q2": {"d3": 1}}',
    p='{"q1": {"d2": 3, "d1": 2, "d4": 1}, "q2": {"d5": 2, "d3": 1}}',
)
right(
    "trec-words-after-tag",
    {"map": 0.5},
    "retrieval",
    g="q1 0 d1 1\n",
    p="q1 Q0 d2 1 2.0 mine bm25 k1=0.9\nq1 Q0 d1 2 1.0 mine bm25 k1=0.9\n",
)
right(
    "trec-any-iteration",
    {"map": 0.5, "mrr": 0.5},
    "retrieval",
    g="1 ITER a 1\n1 ITER b 0\n1 ITER d 0\n",
    p="1 Q0 b 1 3 t\n1 Q0 a 2 2 t\n",
)
right(
    "trec-quoted",
    {"mrr": 0.5},
    "retrieval",
    g='"q1"\t"0"\t"d1"\t"1"\n"q1"\t"0"\t"d2"\t"0"\n',
    p="q1 Q0 d2 1 9 s\nq1 Q0 d1 2 8 s\n",
)
right(
    "trec-nothing-relevant",
    {"map": 0.5},
    "retrieval",
    g="q1 0 d1 1\nq2 0 d2 0\n",
    p="q1 Q0 d1 1 2.0 s\nq2 Q0 d2 1 2.0 s\n",
)
right(
    "trec-level",
    {"map": 0.5},
    "retrieval --relevance-level 2",
    g="q1 0 d1 1\nq1 0 d2 2\n",
    p="q1 Q0 d1 1 2.0 s\nq1 Q0 d2 2 1.0 s\n",
)
right(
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


def flags_for(flags, files, write):
    """Write the files, and return the command's arguments."""
    arguments = flags.split() if isinstance(flags, str) else list(flags)
    for name, content in files.items():
        suffix, save = content if isinstance(content, tuple) else ("", None)
        save(Path(name + suffix)) if save else write(name, content)
        if name in "gph":
            arguments += [{"g": "-g", "p": "-p", "h": "-H"}[name], name + suffix]
    return arguments


def judge(verdict, want, flags, files, write, command):
    done = command.run(*flags_for(flags, files, write), "--format", "json")
    if verdict != "right" and done.code == 2:
        assert "usage:" not in done.err
        return
    assert verdict != "refused", "it was scored"
    assert done.code == 0, done.err
    scores = json.loads(done.out)["scores"]
    scores = scores.get("documents", scores)
    assert {name: scores.get(name) for name in want} == pytest.approx(want)


@pytest.mark.parametrize(("verdict", "want", "flags", "files"), CASES)
def test_file(verdict, want, flags, files, write, command):
    judge(verdict, want, flags, files, write, command)
