"""Systems of several runs, a paper's table, and requirements on scores."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from markdown_it import MarkdownIt
from scipy import stats

import sklearn_hier as sh
from sklearn_hier._output import Table
from sklearn_hier.report._formats import markdown_table
from tests.helpers import FILES
from tests.helpers.strategies import problems

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")


@given(problems(fewest=1))
def test_one_run_equals_a_plain_system(problem):
    edges, true, pred = problem
    options = {"hierarchy": sh.Hierarchy(edges), "n_resamples": 20}
    options["metrics"] = ["lca_f1", "flat_f1_macro"]
    plain = sh.compare(true, [pred, true], **options).results
    assert sh.compare(true, [{"runs": [pred]}, {"runs": [true]}], **options).results == plain


@pytest.mark.parametrize(("n_old", "n_new"), [(1, 3), (2, 3), (4, 2)])
def test_runs_are_tested_by_students_t_on_three_variances(n_old, n_new):
    rng = np.random.default_rng(n_old)
    old, new = rng.random((n_old, 200)) < 0.5, rng.random((n_new, 200)) < 0.6
    systems = {name: {"runs": np.where(x, "a", "b")} for name, x in (("old", old), ("new", new))}
    result = sh.compare(["a"] * 200, systems, metrics="exact_match", n_resamples=50_000)
    cell = result.results["new"]["exact_match"]
    gaps, of_new = new.mean(axis=0) - old.mean(axis=0), new.mean(axis=1).var(ddof=1)
    parts = [(gaps.var() / 200, 199)]
    if n_old == 1:  # Its one run is taken to vary as those of the other system do.
        parts += [(of_new + of_new / n_new, n_new - 1)]
    else:
        parts += [(of_new / n_new, n_new - 1), (old.mean(axis=1).var(ddof=1) / n_old, n_old - 1)]
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / own for part, own in parts)
    law = stats.t(freedom, gaps.mean(), variance**0.5)
    assert cell["p_value"] == pytest.approx(2 * min(law.cdf(0), law.sf(0)), rel=0.05)
    bounds = cell["difference_low"], cell["difference_high"]
    assert bounds == pytest.approx(law.interval(0.95), abs=0.002)
    assert (cell["score"], cell["sd"]) == pytest.approx((new.mean(), of_new**0.5))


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


def test_a_papers_table(saved, write, command):
    flags = ["compare", "-g", "g", "-p", "old=half", "-p", "new_1=g", "-p", "new_1=near"]
    flags += ["-p", "far", "--format"]
    write("near", Path("g").read_text().replace("d0\tcat", "d0\tdog"))
    lines = command.run(*flags, "markdown").out.split("\n\n", 1)[1].splitlines()
    assert lines[4:7] == [
        "| old | 0.5000 |",
        "| new_1 | **0.9875 ± 0.0177†** |",
        "| far | 0.5000 |",
    ]
    assert r"new\_1 & \textbf{0.9875 $\pm$ 0.0177$^\dagger$} \\" in command.run(*flags, "latex").out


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
    flags = ["retrieval", "-g", FILES / "qrels.trec", "-p", FILES / "run.trec", "--require"]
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
        ("--require flat_f1>=0", "cannot fail, since flat_f1 lies between 0 and 1"),
        ("--require flat_f1<80", "cannot fail"),
        ("-H h --metrics neg_tree_distance --require neg_tree_distance<=1", "distance>=-1"),
        ("-H h --metrics neg_unknown_rate --require neg_unknown_rate>=-5", "between -1 and 0"),
    ],
)
def test_a_gate_that_cannot_be_judged_never_passes(saved, command, flags, message):
    assert message in command.refusal("compare", "-g", "g", "-p", "half", *flags.split())


@pytest.mark.parametrize("gate", ["--fail-if-worse", "--require=flat_f1>=0.4"])
def test_a_gate_is_not_met_by_leaving_documents_out(saved, write, command, gate):
    write("few", "d0\tcat\nd1\tdog\nd2\toak\n")
    flags = ["compare", "-g", "g", gate, "-p", "half", "-p"]
    assert "leave out 37 of" in command.refusal(*flags, "few", "--missing", "skip")
    assert command.run(*flags, "few").code == 1
    assert command.run(*flags, "g", "--missing", "skip").code == 0


def test_no_job_meets_a_gate_by_leaving_documents_out(saved, write, command):
    write("few", "d0\tcat\nd1\tdog\nd2\toak\n")
    flags = ["-g", "g", "-p", "few", "--missing", "skip", "--require"]
    assert "--missing empty" in command.refusal(*flags, "flat_f1>=0.9")
    assert "--missing empty" in command.refusal("retrieval", *flags, "map>=0.9")
    flags = ["-g", FILES / "annotations.tsv", "-p", FILES / "cafa_run.tsv", "--suite", "cafa"]
    flags += ["-H", FILES / "ontology.obo", "--require", "smin<=50"]
    assert command.run(*flags).code == 0
    for more in (["--missing", "skip"], ["--norm", "pred"]):
        assert "not answering" in command.refusal(*flags, *more)


def test_too_few_documents_cannot_show_a_loss(write, command):
    write("g", "".join(f"d{i}\t{x}\n" for i, x in enumerate("ababa")))
    write("p", "".join(f"d{i}\t{x}\n" for i, x in enumerate("babab")))
    flags = ["compare", "-g", "g", "-p", "old=g", "-p", "p", "--fail-if-worse"]
    assert "could never fail" in command.refusal(*flags)


@pytest.mark.parametrize(
    ("flags", "failed"),
    [
        ("-p new --require flat_f1>=0.6", "group south"),
        ("compare -p old -p new --require flat_f1>=0.6", "group south: new"),
        ("compare -p old -p new --fail-if-worse", "group south: new"),
    ],
)
def test_a_gate_holds_for_every_group(write, command, flags, failed):
    """The new system is better on the whole, and wrong throughout the south."""
    sides = {"g": "a" * 60, "old": "a" * 20 + "b" * 25 + "a" * 15, "new": "a" * 45 + "b" * 15}
    for name, labels in (sides | {"sites": ["north"] * 45 + ["south"] * 15}).items():
        write(name, "".join(f"d{i}\t{x}\n" for i, x in enumerate(labels)))
    flags = [*flags.split(), "-g", "g"]
    assert command.run(*flags).code == 0
    result = command.run(*flags, "--by", "sites")
    assert result.code == 1 and f"{failed} has" in result.err and "north" not in result.err


@pytest.mark.parametrize("output_format", ["text", "json", "csv", "latex", "markdown", "html"])
def test_every_format_has_the_interval_of_the_difference(saved, output_format):
    report = sh.files.compare("g", ["half", "g"])
    cell = report.to_dict()["systems"]["g"]["flat_f1"]
    assert (cell["difference_low"], cell["difference_high"]) == pytest.approx(
        (0.35, 0.65), abs=0.03
    )
    for end in (cell["difference_low"], cell["difference_high"]):
        is_rounded = output_format not in ("json", "csv")
        assert (f"{end:.3f}" if is_rounded else str(end)) in report.render(output_format)


def test_depth_is_refused_where_it_would_change_nothing(saved):
    with pytest.raises(ValueError, match=r"depth= has no effect.*flat_f1\(depth=1\)"):
        sh.files.evaluate("g", "half", hierarchy="h", depth=1)
    folded = sh.files.evaluate("g", "half", hierarchy="h", depth=1, errors=True)
    assert str(folded) != str(sh.files.evaluate("g", "half", hierarchy="h", errors=True))
