"""The functions of `files` give the command's reports."""

import json
import shutil
from pathlib import Path

import pytest

from sklearn_hier import FileFormatError, files
from sklearn_hier._targets import Reader
from sklearn_hier.io import read_hierarchy
from tests.helpers import FILES

TRUTH, RUN, TREE = "truth.tsv", "predictions.tsv", "hierarchy.tsv"
CAFA = {"suite": "cafa", "hierarchy": "ontology.obo", "ia": "accretion.tsv"}

#: The job, its truth and predictions, its keywords, and the same as flags.
CALLS = [
    (
        ["evaluate", TRUTH, RUN],
        {"hierarchy": TREE, "measures": ["lca_f1", "flat_f1"], "errors": True, "ci": True},
        f"-H {TREE} --metrics lca_f1,flat_f1 --errors --ci",
    ),
    (
        ["evaluate", TRUTH, RUN],
        {"binary_prediction_file": "filter.tsv", "explain": [1475], "header": {RUN: False}},
        f"-b filter.tsv --explain 1475 --header {RUN}=no",
    ),
    (
        ["evaluate", TRUTH, "scores.tsv"],
        {"threshold": 0.5, "hierarchy": TREE, "root": None, "propagate": None, "score_column": 3},
        f"--threshold 0.5 -H {TREE} --root none --propagate none --score-column 3",
    ),
    (["evaluate", None, "weka.txt"], {"weka": True, "summary": True}, "-w -q"),
    (
        ["evaluate", "annotations.tsv", "cafa_run.tsv"],
        CAFA,
        "--suite cafa -H ontology.obo --ia accretion.tsv",
    ),
    (
        ["retrieval", "gold.json", "run.json"],
        {"k": [1, None], "per_query": True},
        "-k 1,all --per-query",
    ),
    (["compare", TRUTH, [RUN, TRUTH]], {"hierarchy": TREE, "seed": 3}, f"-H {TREE} --seed 3"),
    (["compare", "qrels.trec", ["run.trec"] * 2], {"retrieval": True}, "--retrieval"),
    (["stages", TRUTH, ["filter.tsv", "scores.tsv"]], {"top_k": 1, "k": 1}, "--top-k 1 -k 1"),
]


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))


@pytest.mark.parametrize(("call", "keywords", "flags"), CALLS, ids=[call[2] for call in CALLS])
def test_a_job_gives_the_commands_report(call, keywords, flags, command):
    job, truth, predictions = call
    report = getattr(files, job)(truth, predictions, **keywords)
    arguments = [job, *flags.split(), *(["-g", truth] if truth else [])]
    for path in predictions if isinstance(predictions, list) else [predictions]:
        arguments += ["-p", path]
    assert report.to_dict() == command.json(*arguments)
    assert report.scores and "Signature" in report._repr_html_() and "Signature" in repr(report)
    assert f"{report}\n" == f"{report}\n" == command.run(*arguments).out
    for suffix, output_format in (("csv", "csv"), ("tex", "latex")):
        report.save(f"out.{suffix}")
        written = Path(f"out.{suffix}").read_text()
        assert written == command.run(*arguments, "--format", output_format).out


@pytest.mark.parametrize(("call", "keywords", "flags"), [CALLS[0], CALLS[4], CALLS[6]])
def test_any_report_can_be_saved_as_a_page(call, keywords, flags):
    job = getattr(files, call[0])
    report = job(*call[1:], **keywords)
    before = report.to_dict()
    report.save("later.html")
    job(*call[1:], **keywords, output="at once.html")
    assert Path("later.html").read_text() == Path("at once.html").read_text()
    assert "<img" in Path("later.html").read_text()
    assert report.to_dict() == before


def test_systems_have_names_and_a_hierarchy_may_be_an_object():
    systems = {"old": Path(RUN), "new": Path(TRUTH)}
    report = files.compare(Path(TRUTH), systems, hierarchy=read_hierarchy(TREE))
    assert report.scores == files.compare(TRUTH, systems, hierarchy=TREE).scores
    assert (report.to_dict()["baseline"], report.scores["new"]["lca_f1"]) == ("old", 1)


def test_a_question_offers_keywords_that_work():
    Path("run").write_text(Path(TRUTH).read_text().replace("\n", ";other\n"))
    with pytest.raises(FileFormatError, match="several labels in one cell") as refusal:
        files.evaluate(TRUTH, "run", pred_column=2)
    offer = eval(f"dict({str(refusal.value).splitlines()[1].partition('#')[0]})")
    assert files.evaluate(TRUTH, "run", pred_column=2, **offer).scores["flat_recall"] == 1


@pytest.mark.parametrize(
    ("wrong", "right", "error", "message"),
    [
        ({"metric": "flat_f1"}, {"metrics": "flat_f1"}, TypeError, "no option 'metric'"),
        ({"top_k": 0}, {"top_k": 1}, ValueError, "top_k=: 0 is not a whole number"),
        ({"errors": "yes"}, {"errors": True}, ValueError, "expected True or False"),
        ({"root": None}, {"root": None, "hierarchy": TREE}, ValueError, "root= has no effect"),
        ({"header": {"x": False}}, {"header": {RUN: False}}, ValueError, "none of the input files"),
        ({"measures": ["lca_f1"]}, {"measures": ["flat_f1"]}, ValueError, "with hierarchy="),
    ],
)
def test_keywords_are_checked_and_named_as_keywords(wrong, right, error, message):
    with pytest.raises(error, match=message):
        files.evaluate(TRUTH, RUN, **wrong)
    assert files.evaluate(TRUTH, RUN, **right).scores["flat_f1"] > 0


@pytest.mark.parametrize(("job", "predictions"), [("evaluate", RUN), ("compare", [RUN, TRUTH])])
def test_a_whole_report_encodes_its_labels_once(job, predictions, monkeypatch):
    calls, batch = [], Reader.batch
    monkeypatch.setattr(Reader, "batch", lambda *x, **y: calls.append(1) or batch(*x, **y))
    keywords = {"errors": True, "ci": True} if job == "evaluate" else {}
    keywords |= {"hierarchy": TREE, "binary_prediction_file": "filter.tsv"}
    report = getattr(files, job)(TRUTH, predictions, **keywords)
    assert json.loads(report.render("json")) and report.render("html")
    assert len(calls) == 1
