"""`make_report`, and the short form of the command, which prints its summary."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score

import sklearn_hier as sh
from sklearn_hier import files

PARENTS = {"cat": "animal", "dog": "animal", "oak": "plant", "rose": "plant"}
TRUE, PRED = ["cat", "dog", "oak", "rose"] * 10, ["cat", "cat", "oak", "dog"] * 10
IDS = [f"d{number}" for number in range(40)]
OF_THE_READING = {"layouts", "read_as", "passed_over", "signature"}
OF_THE_READING |= {"n_missing", "n_extra", "n_unlabelled", "n_filtered"}


def save(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)
    return name


@pytest.fixture
def saved(write):
    save("h.csv", parent=PARENTS.values(), child=list(PARENTS))
    save("t.csv", id=IDS, label=TRUE)
    save("p.csv", id=IDS, label=PRED)
    save("both.csv", id=IDS, y_true=TRUE, y_pred=PRED, words=[f"<b>{x} {x}</b>" for x in TRUE])


def without_reading(report):
    return {key: value for key, value in report.to_dict().items() if key not in OF_THE_READING}


LABEL_SETS = st.lists(st.sampled_from(list(PARENTS)), min_size=1, max_size=2, unique=True)


@settings(max_examples=8)
@given(st.lists(st.tuples(LABEL_SETS, LABEL_SETS, LABEL_SETS), min_size=3, max_size=12))
@pytest.mark.parametrize("job", ["evaluate", "compare", "stages", "retrieval"])
def test_a_job_on_files_is_make_report_on_their_data(job, write, rows):
    ids, sides = IDS[: len(rows)], [list(side) for side in zip(*rows)]
    for name, side in zip(("true", "a", "b"), sides):
        write(name, "".join(json.dumps({"id": i, "labels": x}) + "\n" for i, x in zip(ids, side)))
    true, a, b = sides
    tree = {"hierarchy": PARENTS}
    if job == "evaluate":
        theirs = files.evaluate("true", "a", errors=True, ci=True, resamples=50, **tree)
        mine = sh.make_report(true, a, ids=ids, ci=True, n_resamples=50, **tree)
    elif job == "compare":
        theirs = files.compare("true", ["a", "b"], resamples=50, **tree)
        mine = sh.make_report(true, systems={"a": a, "b": b}, n_resamples=50, **tree)
    elif job == "stages":
        theirs = files.stages("true", ["a", "b"], **tree)
        mine = sh.make_report(true, stages={"a": a, "b": b}, ids=ids, **tree)
    else:
        theirs = files.retrieval("true", "a", k=[1, 2], per_query=True)
        mine = sh.make_report(true, a, retrieval=True, ids=ids, k=[1, 2], per_query=True)
    theirs, mine = without_reading(theirs), without_reading(mine)
    for report in (theirs, mine):
        report.pop("queries", None)  # It counts those that a file lacks.
    assert mine == theirs


def test_the_summary_by_groups_is_the_same_with_intervals_for_all_measures(taxa):
    true, pred = ["cat", "dog", "oak", "rose"] * 25, ["cat", "cat", "oak", "dog"] * 25
    brief, full = (
        str(sh.make_report(true, pred, hierarchy=taxa, groups=true, ci=ci)) for ci in (False, True)
    )
    assert brief == full and "lca_f1_low" in brief and "The group rose scores" in brief


def test_scores_are_those_of_evaluate_with_its_keywords():
    keywords = {"hierarchy": PARENTS, "sample_weight": np.arange(40) % 3, "depth": 1}
    measures = ["flat_f1", "hierarchical_f1"]
    report = sh.make_report(TRUE, PRED, metrics=measures, **keywords)
    assert report.scores == approx(sh.evaluate(TRUE, PRED, measures=measures, **keywords))
    assert list(report.to_dict()["per_class"]) == ["animal", "plant"]


def test_groups_are_those_of_evaluate_by():
    groups = ["north"] * 10 + ["south"] * 30
    report = sh.make_report(TRUE, PRED, groups=groups, measures=["flat_f1"]).to_dict()
    assert (
        report["groups"]
        == sh.evaluate_by(TRUE, PRED, groups=groups, measures=["flat_f1"]).to_dict()
    )


def test_level_columns_name_the_levels_in_frames_and_in_files(write):
    true, pred = (
        pd.DataFrame({"kingdom": map(PARENTS.get, y), "species": y}) for y in (TRUE, PRED)
    )
    pred.loc[0] = "Unassigned", None
    expected = sh.scores_by_level(true, pred, hierarchy="paths").to_dict()
    assert expected["kingdom"]["unanswered"] == 1
    assert sh.make_report(true, pred, hierarchy="paths").to_dict()["levels"] == expected
    paths = save("t.csv", id=IDS, **true), save("p.csv", id=IDS, **pred)
    assert files.evaluate(*paths, levels=True).to_dict()["levels"] == expected


def test_texts_are_stored_only_on_request_and_stay_text(saved, command):
    command.run("both.csv", "-H", "h.csv", "-o", "without.html")
    command.run("both.csv", "-H", "h.csv", "-o", "with.html", "--text-column", "words")
    page = Path("with.html").read_text()
    assert "rose rose" in page and "<b>rose" not in page
    assert "rose rose" not in Path("without.html").read_text()
    assert "names no column" in command.refusal("both.csv", "--text-column=x", "-o", "r.html")


def test_accepted_shares_are_those_of_tune_referral(write, command):
    rng = np.random.default_rng(0)
    sure = rng.random(2000).round(3)
    true = rng.choice(["cat", "oak"], 2000)
    pred = np.where(rng.random(2000) < 0.6 + 0.4 * sure, true, "dog")
    ids = [f"d{number}" for number in range(2000)]
    save("h.csv", parent=PARENTS.values(), child=list(PARENTS))
    save("r.csv", id=ids, y_true=true, y_pred=pred, confidence=sure)
    found = command.json("r.csv", "-H", "h.csv", "--accuracy", "0.9")["referral"]
    for depth in (1, 2):
        cut = sh.tune_referral(
            true, pred, y_confidence=sure, accuracy=0.9, hierarchy=PARENTS, depth=depth
        )
        assert 0 < cut.coverage < 1
        assert found[str(depth)] == {
            x: getattr(cut, x) for x in ("threshold", "coverage", "accuracy")
        }
    page = sh.make_report(true, pred, y_confidence=sure, hierarchy=PARENTS).render("html")
    assert "accepted unchecked" in page


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "Pass the predictions in one way"),
        ({"y_pred": PRED, "systems": {"a": PRED}}, "Pass the predictions in one way"),
        ({"y_pred": {"a": PRED}}, "systems="),
        ({"y_pred": PRED, "ids": IDS[1:]}, "ids must hold one value for each of the 40"),
        ({"y_pred": PRED, "texts": "words"}, "texts must hold one value"),
        ({"y_pred": PRED, "accuracy": 0.9}, "y_confidence"),
        ({"y_pred": PRED, "y_confidence": [0.5]}, "y_confidence has shape"),
        ({"y_pred": PRED, "fail_if_worse": True}, "fail_if_worse has no effect"),
        ({"stages": {"a": PRED}, "groups": TRUE}, "groups has no effect"),
    ],
)
def test_bad_calls(keywords, message):
    with pytest.raises(ValueError, match=message):
        sh.make_report(TRUE, **keywords)


def test_a_pickled_report_says_the_same():
    report = sh.make_report(TRUE, PRED, hierarchy=PARENTS, require="flat_f1>=0.9")
    opened = pickle.loads(pickle.dumps(report))
    assert (opened.scores, opened.failures) == (
        report.scores,
        report.failures,
    ) and not opened.passed
    assert all(opened.render(x) == report.render(x) for x in ("summary", "json", "html"))


def test_the_short_form_prints_one_screen(saved, command):
    text = command.run("t.csv", "p.csv", "-H", "h.csv").out
    assert len(text.splitlines()) <= 45 and "flat_precision" not in text
    for part in ("First document: d0 is cat", "cat < animal", "0.6250", "by level", "findings"):
        assert part in text


def test_the_short_form_takes_one_file_or_several(saved, command):
    assert command.json("both.csv")["scores"]["flat_f1"] == 0.5
    assert list(command.json("t.csv", "p.csv", "--seed", "1", "t.csv")["systems"]) == [
        "p.csv",
        "t.csv",
    ]
    assert "no flag before it" in command.refusal("t.csv", "-p", "p.csv")


def test_a_truth_alone_is_not_scored_against_itself(write, command):
    assert "the only file" in command.refusal(save("t.csv", id=IDS, true=TRUE))


def test_files_in_the_wrong_order_get_a_question(write, command):
    paths = save("p.csv", id=IDS, y_pred=PRED), save("t.csv", id=IDS, y_true=TRUE)
    assert "are the files swapped?" in command.refusal(*paths)
    assert command.json(*paths, "--pred-column", "y_true")["scores"]["flat_f1"] == 0.5


@pytest.mark.parametrize(
    ("call", "error", "advice"),
    [
        (lambda: sh.lca_f1_score(TRUE, PRED), TypeError, r"y_pred, hierarchy=\.\.\."),
        (lambda: sh.lca_f1_score(TRUE, PRED, PARENTS), TypeError, r"y_pred, hierarchy=\.\.\."),
        (lambda: sh.f1_score, AttributeError, "flat_f1_score or .*hierarchical_f1_score"),
        (lambda: sh.make_report("t.csv", "p.csv"), ValueError, "files.evaluate"),
    ],
)
def test_a_first_attempt_is_told_what_to_type(call, error, advice):
    with pytest.raises(error, match=advice):
        call()


def test_a_function_as_scoring_stops_the_search():
    with pytest.raises(UserWarning, match="get_scorer"):
        cross_val_score(DummyClassifier(), np.zeros((40, 1)), TRUE, scoring=sh.lca_f1_score)


def test_systems_from_the_columns_of_a_frame():
    frame = pd.DataFrame({"old": PRED, "new": TRUE})
    assert sh.make_report(TRUE, systems=frame).scores == {
        "old": {"flat_f1": 0.5},
        "new": {"flat_f1": 1},
    }


def test_systems_from_the_columns_of_one_file(write, command):
    save("all.csv", id=IDS, y_true=TRUE, old=PRED, new=TRUE)
    report = command.json("compare", "all.csv", "--pred-column", "old", "--pred-column", "new")
    scores = {name: cells["flat_f1"]["score"] for name, cells in report["systems"].items()}
    assert scores == {"old": 0.5, "new": 1}
    assert command.json("compare", "all.csv", *report["read_as"])["systems"] == report["systems"]


@pytest.mark.parametrize(
    ("name", "start"), [("r.json", "{"), ("r.html", "<!doctype"), ("r", "truth")]
)
def test_the_name_of_the_output_gives_its_format(saved, command, name, start):
    command.run("-g", "t.csv", "-p", "p.csv", "-o", name)
    assert Path(name).read_text().lower().startswith(start)
