"""Each field's table: the same through every interface, and equal to that field's tool."""

import json
import pickle
import random

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support, roc_auc_score

import sklearn_hier as sh
from tests.helpers.strategies import every_cell, random_problem

KEYS = {
    "caml": "micro_f1 macro_f1 micro_auc macro_auc precision@5 precision@8 precision@15",
    "mimic": "micro_f1 macro_f1 micro_auc macro_auc precision@5 precision@8 precision@15 "
    "r_precision map exact_match",
    "htc": "micro_f1 macro_f1 c_micro_f1 c_macro_f1",
    "xmc": "precision@1 precision@3 precision@5 ndcg@1 ndcg@3 ndcg@5",
    "mistakes": "accuracy mistake_severity distance@1 distance@5 distance@20",
    "cafa": "fmax fmax_threshold fmax_coverage smin smin_threshold smin_coverage "
    "fmax_micro fmax_micro_threshold fmax_micro_coverage n_targets n_nothing_left",
    "bioasq": "accuracy EbP EbR EbF MaP MaR MaF MiP MiR MiF hP hR hF LCA-P LCA-R LCA-F",
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("suite", KEYS)
def test_every_interface(suite, seed, write, command, monkeypatch):
    shape = {"fewest": 1, "most": 1} if suite == "mistakes" else {}
    edges, true, pred = random_problem(random.Random(seed), samples=12, **shape)
    hierarchy = sh.Hierarchy(edges)
    options = {"suite": suite, "hierarchy": hierarchy, "classes": list(hierarchy)}
    scores = np.random.default_rng(seed).integers(8, size=(12, len(hierarchy))) / 8
    key, output = ("y_pred", pred) if suite == "bioasq" else ("y_score", scores)
    table = sh.evaluate(true, **{key: output}, **options)
    assert list(table) == KEYS[suite].split()
    assert f"suite:{suite}" in table.signature
    assert table.n_empty_truth == sum(not row for row in true)

    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", 7)
    first, second = sh.Accumulator(**options), sh.Accumulator(**options)
    for accumulator, rows in ((first, slice(2)), (second, slice(2, 7)), (first, slice(7, 12))):
        accumulator.update(true[rows], **{key: output[rows]})
    merged = first.merge(pickle.loads(pickle.dumps(second))).compute()
    assert merged == pytest.approx(table) and merged.signature == table.signature
    if key == "y_score":
        narrow = every_cell(scores.astype(np.float32))
        assert sh.evaluate(true, y_score=narrow, **options) == pytest.approx(table)

    systems = [{key: output[::-1]}, {key: output}]
    compared = sh.compare(true, systems, n_resamples=20, **options).results["system 2"]
    assert {x: compared[x]["score"] for x in compared} == pytest.approx(
        {x: table[x] for x in compared}
    )
    assert len(compared) == (3 if suite == "cafa" else len(table))

    def lines(rows):
        return "".join("\t".join(map(str, [f"d{i}", *row])) + "\n" for i, row in enumerate(rows))

    header = "\t".join(map(str, ["id", *hierarchy])) + "\n"
    flags = ["--suite", suite, "-g", write("g", lines(true)), "--parent-first"]
    flags += ["-p", write("p", header * (key == "y_score") + lines(output))]
    flags += ["-H", write("h", "".join(f"{p}\t{c}\n" for p, c in edges))]
    report, both = command.json(*flags), command.json("compare", *flags, "-p", "p")
    found = report["namespaces"]["all"] if suite == "cafa" else report["scores"]
    assert {x: found[x] for x in table} == pytest.approx(table)
    assert f"suite:{suite}" in report["signature"] and f"suite:{suite}" in both["signature"]
    cells = (both["namespaces"]["all"] if suite == "cafa" else both)["systems"]["p"]
    assert {x: cells[x]["score"] for x in cells} == pytest.approx({x: table[x] for x in compared})


@pytest.mark.parametrize("seed", range(5))
def test_coding_tables_against_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    true, scores = rng.random((30, 20)) < 0.1, rng.random((30, 20))
    true[:, :3], scores[0, 0] = False, 0.5
    pred, rows, columns = scores > 0.5, true.any(axis=1), true.any(axis=0)
    p, r, *_ = precision_recall_fscore_support(true, pred, average="macro", zero_division=0)

    def at_5(true, scores):
        return np.take_along_axis(true, np.argsort(-scores)[:, :5], 1).mean()

    caml = sh.evaluate(true, y_score=scores, suite="caml")
    assert [caml[x] for x in ("micro_f1", "macro_f1", "macro_auc", "precision@5")] == pytest.approx(
        [
            f1_score(true, pred, average="micro"),
            2 * p * r / (p + r),
            roc_auc_score(true[:, columns], scores[:, columns]),
            at_5(true, scores),
        ]
    )
    assert sh.evaluate(true, pred, y_score=scores, suite="caml") == pytest.approx(caml)
    logits = np.log(scores / (1 - scores))
    assert sh.evaluate(true, y_score=logits, suite="caml", threshold=0) == pytest.approx(caml)
    mimic = sh.evaluate(true, y_score=scores, suite="mimic")
    true, pred, scores = (x[rows][:, columns] for x in (true, pred, scores))
    assert [mimic[x] for x in ("micro_f1", "macro_f1", "precision@5")] == pytest.approx(
        [*(f1_score(true, pred, average=x) for x in ("micro", "macro")), at_5(true, scores)]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suite": "mimc"}, "did you mean 'mimic'"),
        ({"suite": "caml", "measures": ["map"]}, "one or the other"),
        ({"suite": "caml", "average": "macro"}, "not a parameter of the suite caml"),
        ({"suite": "htc"}, "suite htc needs hierarchy"),
        ({"suite": "xmc", "n_train": 5}, "needs train_counts"),
        ({"suite": "caml", "y_score": [[3.0, -1.0]]}, "must be probabilities"),
        ({"suite": "caml", "known": [{"a"}]}, "known only affects"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        sh.evaluate([{"a"}], **{"y_score": [[0.9, 0.1]], "classes": ["a", "b"]} | options)


def test_a_path_names_its_own_ancestors():
    table = sh.evaluate([["A", "a"]], [["A", "b"]], suite="htc", hierarchy="paths")
    assert table["micro_f1"] == table["c_micro_f1"] == 0.5


@pytest.mark.parametrize(
    "flags", [["--hemkit"], ["--hemkit", "--cycles", "merge"], ["--suite", "bioasq"]]
)
def test_flat_figures_on_a_hierarchy_with_cycles(flags, write, command):
    files = "-g", write("g", "d1\t2\t4\n"), "-p", write("p", "d1\t2\n")
    flags = [*files, "-H", write("h", "1 2\n2 3\n3 2\n1 4\n"), "--parent-first", *flags]
    report = command.json(*flags)
    figures = report["bioasq" if "--hemkit" in flags else "scores"]
    assert (len(figures), figures["EbR"]) == (10, 0.5)
    assert "hierarchy with cycles" in report["absent"] in command.run(*flags).out


def test_the_command_ranks_a_rows_labels_but_not_indicators(write, command):
    flags = "--suite", "xmc", "-g", write("g", "d1\tb\nd2\ta\n"), "-p"
    assert command.json(*flags, write("p", "d1\ta\tb\nd2\ta\n"))["scores"]["precision@1"] == 0.5
    assert "measure of scores" in command.refusal(
        *flags, write("p", "id\ta\tb\nd1\t1\t1\nd2\t1\t0\n")
    )


EDIN = {
    "micro_f1": "f1_micro",
    "macro_f1": "f1_macro",
    "micro_auc": "auc_micro",
    "macro_auc": "auc_macro",
    "r_precision": "precision@recall",
    "exact_match": "exact_match_ratio",
}


def test_mimic_reference(reference, mesh):
    document = json.loads((reference / "fields/mimic.json").read_text())
    listed = [{x: 1 - j / 100 for j, x in enumerate(row)} for row in mesh.pred[:200]]
    problems = [(document["mesh"], mesh.true[:200], {"y_score": listed})]
    for case in document["cases"]:
        scores = np.array(case["scores_1000ths"]) / 1000
        problems.append(
            (case, case["true"], {"y_score": scores, "classes": range(scores.shape[1])})
        )
    for case, true, given in problems:
        for suite, values in (("caml", case["caml"]), ("mimic", case["edin"])):
            values = {key.replace("prec_at_", "precision@"): x for key, x in values.items()}
            table = sh.evaluate(list(map(set, true)), suite=suite, **given)
            expected = {x: values[EDIN.get(x, x)] for x in table if EDIN.get(x, x) in values}
            assert {x: table[x] for x in expected} == pytest.approx(expected, abs=1e-6)
            assert len(expected) >= 6


def test_htc_reference(reference):
    for case in json.loads((reference / "fields/path_constrained.json").read_text())["cases"]:
        true, pred = (list(map(set, case[side])) for side in ("true", "pred"))
        table = sh.evaluate(
            true, pred, suite="htc", hierarchy=sh.Hierarchy(case["edges"], root=None)
        )
        assert table == pytest.approx({key: case[key] for key in table}, abs=1e-8)


@pytest.mark.filterwarnings("ignore:.* is undefined")
def test_cophe_macro_reference(reference):
    for case in json.loads((reference / "fields/cophe.json").read_text())["cases"]:
        hierarchy = sh.Hierarchy(case["edges"], root=None)
        above = {x for label in case["classes"] for x in (label, *hierarchy.ancestors(label))}
        options = {"hierarchy": hierarchy, "labels": sorted(filter(hierarchy.parents, above))}
        sides = [list(map(set, case[side])) for side in ("true", "pred")]
        for family, kind in (("cophe", "count"), ("hierarchical", "set")):
            names = [f"{family}_{part}" for part in ("precision", "recall", "f1")]
            micro = sh.evaluate(*sides, measures=names, **options)
            assert list(micro.values()) == pytest.approx(case[f"{kind}_micro"], abs=1e-8)
            if max(map(hierarchy.depth, case["classes"])) == 5:  # else the tool adds a zero
                macro = list(
                    sh.evaluate(*sides, measures=names, average="macro", **options).values()
                )
                count = 3 if family == "cophe" else 2
                assert macro[:count] == pytest.approx(case[f"{kind}_macro"][:count], abs=1e-8)


def test_snippets_reference(reference, command):
    folder = reference / "bioasq/snippets"
    for case in json.loads((folder / "expected.json").read_text()):
        files = "-g", folder / case["gold"], "-p", folder / case["run"]
        report = command.json("retrieval", *files, "--bioasq-edition", case["edition"], "-k", "all")
        for target, expected in case["expected"].items():
            found = {key: report["scores"][target][key] for key in expected}
            assert found == pytest.approx(expected, abs=1e-10), (case, target)


def question(name, documents=(), snippets=(), **more):
    fields = "document", "beginSection", "endSection", "offsetInBeginSection", "offsetInEndSection"
    parts = [dict(zip(fields, (x, section, "abstract", *span))) for x, section, *span in snippets]
    return {"id": name, "documents": list(documents), "snippets": parts, **more}


def test_bioasq_editions(write, command):
    gold = [
        question("q1", "ab", [("a", "abstract", 0, 9)], concepts=["x"]),
        question("q2", "c", [("c", "abstract", 0, 9)], concepts=["x"]),
        question("unanswered", "c"),
        question("empty"),
    ]
    merging = [("a", ["abstract"], 5, 10), ("a", "abstract", 10, 14), ("z", "abstract", 0, 9)]
    run = [
        question("q1", "a0123456789b", merging, concepts=["x"]),
        question("q2"),
        question("empty"),
    ]
    files = [write(name, json.dumps({"questions": x})) for name, x in (("g", gold), ("p", run))]
    flags = "retrieval", "-g", files[0], "-p", files[1]
    usual, eighth, ninth = (
        command.json(*flags, *x) for x in ([], *(["--bioasq-edition", n] for n in (8, 9)))
    )
    assert "snippets" not in usual["scores"]
    assert [x["scores"]["documents"]["recall"] for x in (usual, eighth, ninth)] == [
        1 / 3,
        1 / 6,
        1 / 4,
    ]
    assert [x["scores"]["concepts"]["recall"] for x in (usual, eighth)] == [0.5, 1]
    assert [ninth["queries"]["documents"][x] for x in ("n_left_out", "n_cut")] == [2, 1]
    assert list(ninth["scores"]["snippets"].values())[:4] == pytest.approx(
        [1 / 8, 1 / 4, 1 / 6, 1 / 4]
    )
    lifted = command.json(*flags, "--bioasq-edition", 5, "-k", "all", "--per-query", "--ci")
    assert lifted["per_query"]["documents"]["q1"]["average_precision"] == pytest.approx(
        (1 + 2 / 12) / 10
    )
    both = command.json("compare", "--retrieval", *flags[1:], "-p", "g", "--bioasq-edition", 9)
    assert both["targets"]["snippets"]["systems"]["g"]["map"]["score"] == 1
