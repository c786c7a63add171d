"""The names and values of breakdowns, generated answers, several runs and gates."""

import numpy as np
import pytest
from pytest import approx

import sklearn_hier as sh

EDGES = [("animal", "cat"), ("animal", "dog"), ("plant", "oak"), ("plant", "rose")]
TAXA = sh.Hierarchy(EDGES)
TRUE, PRED = ["cat", "dog", "oak", "rose"], ["cat", "cat", "oak", "dog"]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "h").write_text("".join(f"{a}\t{b}\n" for a, b in EDGES))
    (tmp_path / "g").write_text(
        "id,label,site\n"
        + "".join(f"d{i},{x},{'ns'[i % 4 // 2]}\n" for i, x in enumerate(TRUE * 10))
    )
    for name, labels in {"p": PRED, "best": TRUE}.items():
        (tmp_path / name).write_text(
            "id,label\n" + "".join(f"d{i},{x}\n" for i, x in enumerate(labels * 10))
        )


def test_by_sample_group(saved, command):
    by = sh.evaluate_by(
        TRUE, PRED, groups=list("nnss"), hierarchy=TAXA, measures=["hierarchical_f1"]
    )
    assert {group: by[group]["hierarchical_f1"] for group in by} == {"n": 0.75, "s": 0.5}
    groups = command.json("-g", "g", "-p", "p", "-H", "h", "--by", "site")["groups"]
    assert groups["n"]["scores"]["hierarchical_f1"] == 0.75 and groups["n"]["support"] == 20


def test_by_label_frequency():
    counts = {"cat": 400, "dog": 50, "oak": 3}
    by = sh.evaluate_by(
        TRUE, PRED, label_groups="frequency", train_counts=counts, measures=["flat_f1"]
    )
    assert {group: by[group]["flat_f1"] for group in by} == approx(
        {"frequent": 2 / 3, "rare": 0.5, "unseen": 0}
    )


def test_an_invented_label_costs_as_much_as_a_wrong_one():
    options = {
        "hierarchy": TAXA,
        "measures": ["hierarchical_f1", "lca_f1", "neg_unknown_rate"],
        "handle_unknown": "penalize",
    }
    invented, wrong = (
        sh.evaluate(["cat", "oak"], ["cat", x], **options) for x in ("unicorn", "dog")
    )
    assert invented["hierarchical_f1"] == wrong["hierarchical_f1"] == 0.5
    assert invented["lca_f1"] == approx(wrong["lca_f1"])
    assert (invented["neg_unknown_rate"], wrong["neg_unknown_rate"]) == (-0.5, 0)


def test_names_in_place_of_codes():
    icd = sh.Hierarchy.icd10().with_spellings({"flu": "J11"}, titles=True, ignore_case=True)
    assert (
        sh.flat_f1_score(["C50", "J11"], ["malignant neoplasm of BREAST", "Flu"], hierarchy=icd)
        == 1
    )


def test_a_coarse_truth():
    assert sh.hierarchical_f1_score(
        ["animal", "oak"], ["cat", "rose"], hierarchy=TAXA, coarse_truth=True
    ) == approx(2 / 3)


def test_several_runs(saved, command):
    report = command.json(
        "compare", "-g", "g", "-p", "old=p", "-p", "new=p", "-p", "new=best", "--metrics", "flat_f1"
    )
    new = report["systems"]["new"]["flat_f1"]
    assert (new["score"], new["sd"], new["difference"]) == approx(
        (0.75, np.std([0.5, 1], ddof=1), 0.25)
    )


def test_gates(saved, command):
    assert [
        command.run("-g", "g", "-p", "p", "--require", f"flat_f1>={x}").code for x in (0.5, 0.6)
    ] == [0, 1]
    assert [
        command.run("compare", "-g", "g", "-p", a, "-p", b, "--fail-if-worse").code
        for a, b in (("p", "best"), ("best", "p"))
    ] == [0, 1]


def test_f1_at_k():
    assert sh.evaluate(
        [{"a", "b", "c"}, {"a"}], [["a", "x", "b"], ["x", "a"]], measures=["f1@2"]
    ) == approx({"f1@2": (0.4 + 2 / 3) / 2})


def test_xmc_filter_pairs():
    scores = {"y_score": [[0.9, 0.5, 0.1]], "classes": range(3), "suite": "xmc"}
    assert sh.evaluate([{1}], filter_pairs=[(0, 0)], **scores)["precision@1"] == 1
