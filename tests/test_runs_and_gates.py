"""Systems of several runs, a paper's table, and requirements on scores."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from markdown_it import MarkdownIt

import sklearn_hier as sh
from sklearn_hier._tables import Table
from sklearn_hier.report._markdown import markdown_table
from tests.strategies import problems

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")
EXAMPLES = Path(__file__).parent.parent / "examples/files"


@given(problems(fewest=1))
def test_one_run_or_copies_of_it_equal_a_plain_system(problem):
    edges, true, pred = problem
    options = {"hierarchy": sh.Hierarchy(edges), "n_resamples": 20}
    options["metrics"] = ["lca_f1", "flat_f1_macro"]
    plain = sh.compare(true, [pred, true], **options).results
    assert sh.compare(true, [{"runs": [pred]}, {"runs": [true]}], **options).results == plain
    copies = sh.compare(true, [{"runs": [pred] * 2}, {"runs": [true] * 3}], **options).results
    for system, measure in itertools.product(plain, options["metrics"]):
        assert copies[system][measure] == pytest.approx(plain[system][measure] | {"sd": 0})


@pytest.mark.parametrize(("n_old", "n_new"), [(1, 3), (2, 3), (4, 2)])
def test_runs_are_tested_by_each_samples_mean(n_old, n_new):
    rng = np.random.default_rng(n_old)
    old, new = rng.random((n_old, 9)) < 0.4, rng.random((n_new, 9)) < 0.8
    systems = {name: {"runs": np.where(x, "a", "b")} for name, x in (("old", old), ("new", new))}
    cell = sh.compare(["a"] * 9, systems, metrics="exact_match").results["new"]["exact_match"]
    gaps = new.mean(axis=0) - old.mean(axis=0)
    swapped = np.array(list(itertools.product([1, -1], repeat=9))) @ gaps
    assert cell["p_value"] == pytest.approx(np.mean(abs(swapped) >= abs(gaps.sum()) - 1e-9))
    assert (cell["score"], cell["sd"]) == pytest.approx((new.mean(), new.mean(axis=1).std(ddof=1)))
    draws = np.random.default_rng(0)
    means = [new[:, draws.integers(9, size=9)].mean() for _ in range(1000)]
    assert [cell["low"], cell["high"]] == pytest.approx(np.quantile(means, [0.025, 0.975]))


def test_runs_of_scores_and_of_ranked_lists():
    runs = {"runs": [{"y_score": [{"a": 1.0}]}, {"y_score": [{"b": 1.0}]}]}
    assert sh.compare(["a"], [runs], suite="xmc").results["system 1"]["ndcg@1"]["score"] == 0.5
    result = sh.compare({"q": {"a"}}, [{"runs": [{"q": ["a"]}, {"q": ["b"]}]}], retrieval=True)
    assert result.results["system 1"]["map"]["score"] == 0.5
    with pytest.raises(ValueError, match='"runs" of x must be a list'):
        sh.compare(["a"], {"x": {"runs": []}})


@pytest.fixture
def saved(write):
    write("h", "animal\tcat\nanimal\tdog\nplant\toak\nplant\trose\n")
    runs = {"g": "cat dog oak rose", "half": "cat cat oak oak", "far": "cat oak oak dog"}
    for name, labels in runs.items():
        write(name, "".join(f"d{i}\t{x}\n" for i, x in enumerate(labels.split() * 10)))


def test_names_of_systems(saved, write, command):
    write("lr=1", Path("half").read_text())
    flags = ["-p", "lr=1", "-p", "a=b=g", "-p", "c=lr=1", "-p", "a=b=half", "--header", "half=no"]
    report = command.json("compare", "-g", "g", *flags)
    scores = {name: cells["flat_f1"]["score"] for name, cells in report["systems"].items()}
    assert scores == {"lr=1": 0.5, "a=b": 0.75, "c": 0.5}
    systems = {"lr=1": "lr=1", "a=b": ["g", Path("half")], "c": {"runs": ["lr=1"]}}
    assert sh.files.compare("g", systems).to_dict()["systems"] == report["systems"]
    assert "x=gone: No such file" in command.refusal("compare", "-g", "g", "-p", "x=gone")
    assert "name of its own" in command.refusal("stages", "-g", "g", "-p", "x=g", "-p", "x=half")


def test_a_papers_table(saved, command):
    flags = ["compare", "-g", "g", "-p", "old=half", "-p", "new_1=g", "-p", "new_1=half"]
    flags += ["-p", "far", "--format"]
    lines = command.run(*flags, "markdown").out.splitlines()
    assert lines[4:7] == [
        "| old | 0.5000 |",
        "| new_1 | **0.7500 ± 0.3536†** |",
        "| far | 0.5000 |",
    ]
    assert r"new\_1 & \textbf{0.7500 $\pm$ 0.3536$^\dagger$} \\" in command.run(*flags, "latex").out


def test_less_is_better_for_a_suites_losses(saved, write, command):
    for name in ("half", "far"):
        rows = [line.split() for line in Path(name).read_text().splitlines()]
        classes = "cat", "dog", "oak", "rose"
        write(
            name, "".join(f"{i}\t{x}\t{0.1 + 0.6 * (x == y)}\n" for i, y in rows for x in classes)
        )
    flags = ["compare", "-g", "g", "-H", "h", "--suite", "mistakes", "--fail-if-worse"]
    better = command.run(*flags, "-p", "far", "-p", "half", "--format", "markdown")
    assert better.code == 0 and "| half | **0.5000** | **1.0000†** | **0.5000†** |" in better.out
    worse = command.run(*flags, "-p", "half", "-p", "far")
    assert worse.code == 1 and "loss in mistake_severity against half is not met" in worse.err


@pytest.mark.parametrize(
    "text",
    ["a|b", "*a* _b_ __c__", "<b>x</b> &amp;", "[a](b) ![c](d)", "`a` ~~b~~ \\", "http://a.b", "#"],
)
def test_text_stays_text_in_markdown(text):
    tokens = MarkdownIt("js-default").parse(markdown_table(Table(text, [text], [[text]])))
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert [[(x.type, x.content) for x in parts] for parts in inlines] == [
        [("text", shown)] for shown in (f"{text}:", text, text)
    ]


@pytest.mark.parametrize(
    ("rules", "code"),
    [
        (["flat_f1>=0.5"], 0),
        (["flat_f1 > 0.5"], 1),
        (["flat_f1<=.5", "hierarchical_f1>=0.75"], 0),
        (["flat_f1>=0.1", "hierarchical_f1<0.75"], 1),
    ],
)
def test_require(saved, command, rules, code):
    flags = ["-g", "g", "-p", "half", "-H", "h", *(f"--require={rule}" for rule in rules)]
    result = command.run(*flags)
    assert result.code == code and "Requirements" in result.out
    assert ("is not met" in result.err) == bool(code)
    assert command.run(*flags, "-o", "report.md", "--format", "markdown").code == code
    assert "| requirement |" in Path("report.md").read_text()
    assert sh.files.evaluate("g", "half", hierarchy="h", require=rules).passed == (not code)


def test_a_requirement_holds_for_every_part_but_a_baseline(saved, command):
    flags = ["compare", "-g", "g", "-p", "half", "-p", "g", "--require", "flat_f1>0.9"]
    assert command.json(*flags)["gates"] == [
        {"requirement": "flat_f1>0.9", "of": "g", "value": 1, "passed": True}
    ]
    assert command.run(*flags, "-p", "far").code == 1
    flags = ["retrieval", "-g", EXAMPLES / "qrels.trec", "-p", EXAMPLES / "run.trec", "--require"]
    assert [command.run(*flags, rule).code for rule in ("map>=0.75", "map>=0.76")] == [0, 1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--require lca_f1>=0", "lca_f1, which was not computed"),
        ("--require flat_f1>=0 --metrics flat_recall", "flat_f1, which was not computed"),
        ("--require flat_f1", "in quotes"),
        ("--require flat_f1=0.5", "in quotes"),
        ("--require flat_f1>=nan", "in quotes"),
        ("--fail-if-worse", "needs a baseline"),
        ("--fail-if-worse -p g --resamples 10", "no difference can be significant"),
    ],
)
def test_a_gate_that_cannot_be_judged_never_passes(saved, command, flags, message):
    assert message in command.refusal("compare", "-g", "g", "-p", "half", *flags.split())
