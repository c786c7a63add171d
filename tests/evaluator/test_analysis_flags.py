"""--ci, --errors, HTML and compare."""

import re

import pytest

from tests.helpers import FILES

FLAGS = ["-g", FILES / "truth.tsv", "-p", FILES / "predictions.tsv"]
HIERARCHY = ["-H", FILES / "hierarchy.tsv"]
RANKED = ["-g", FILES / "gold.json", "-p", FILES / "run.json"]


def test_intervals(command):
    report = command.json(*FLAGS, *HIERARCHY, "--ci")
    for name, (low, high) in report["intervals"].items():
        assert low < report["scores"][name] < high
    assert report["per_class"]["Flu"]["intervals"]["recall"] == pytest.approx(
        [0.0945, 0.9055], abs=1e-4
    )
    assert report == command.json(*FLAGS, *HIERARCHY, "--ci")
    assert report["intervals"] != command.json(*FLAGS, *HIERARCHY, "--ci", "--seed", 1)["intervals"]
    assert "seed:0" in report["signature"]
    assert command.json("retrieval", *RANKED, "--ci")["intervals"]["documents"]["recall"] == [0, 1]


@pytest.mark.parametrize("hierarchy", [HIERARCHY, []])
def test_errors_with_a_filter(command, hierarchy):
    report = command.json(
        *FLAGS, *hierarchy, "-b", FILES / "filter.tsv", "--errors", "--explain", "5121"
    )
    account = report["errors"]["filter"]
    assert (account["errors_caused"], account["errors_prevented"]) == (1, 1)
    assert account["scores_with"]["flat_f1"] == report["scores"]["flat_f1"]
    assert account["scores_without"]["flat_f1"] == command.json(*FLAGS)["scores"]["flat_f1"]
    charged = sum(own["errors"] for own in report["errors"]["blame"])
    assert charged == sum(own["errors"] for own in report["tree"]["nodes"].values())
    assert report["explanations"]["5121"]["lca"]["f1"] == (0.4 if hierarchy else 0.5)


@pytest.mark.parametrize("output_format", ["text", "csv", "latex", "html"])
@pytest.mark.parametrize(
    ("flags", "word"),
    [
        ([*FLAGS, *HIERARCHY, "--ci", "--errors", "--depth", 2], "Blame"),
        (["retrieval", *RANKED, "--ci"], "triples"),
        (["compare", *FLAGS, "-p", FILES / "truth.tsv"], "intervals"),
        (["compare", "--retrieval", *RANKED, "-p", FILES / "gold.json"], "articles"),
    ],
)
def test_every_format(command, flags, word, output_format):
    result = command.run(*flags, "--format", output_format)
    assert word in result.out
    assert "Signature" in result.out


def test_compare(command):
    systems = command.json("compare", *FLAGS, *FLAGS[2:], "-p", FLAGS[1], *HIERARCHY)["systems"]
    first, same, perfect = (own["lca_f1"] for own in systems.values())
    assert first["score"] == command.json(*FLAGS, *HIERARCHY)["scores"]["lca_f1"]
    assert (same["p_holm"], perfect["score"], perfect["p_value"], perfect["p_holm"]) == (
        1,
        1,
        1 / 16,
        6 / 16,  # for two systems and three measures
    )
    assert "needs --retrieval" in command.refusal("compare", *FLAGS, "-k", 3)


def test_compare_skips_a_document_for_all_systems(write, command):
    flags = [
        "compare",
        "-g",
        write("g", "1\ta\n2\ta\n"),
        "-p",
        write("a", "1\ta\n2\tb\n"),
        "-p",
        write("b", "1\ta\n"),
    ]
    report = command.json(*flags, "--missing", "skip")
    assert (report["n_samples"], report["systems"]["a"]["flat_f1"]["score"]) == (1, 1)


def test_compare_takes_a_filter_for_each_system(command):
    flags = "compare", *FLAGS, *FLAGS[2:], *HIERARCHY, "-b", "none", "-b", FILES / "filter.tsv"
    found = [x["hierarchical_f1"]["score"] for x in command.json(*flags)["systems"].values()]
    alone = [
        command.json(*FLAGS, *HIERARCHY, *more)["scores"]["hierarchical_f1"]
        for more in ([], flags[-2:])
    ]
    assert found == alone and alone[0] != alone[1]
    assert "once for each" in command.refusal(*flags, "-b", "none")


def test_classes_that_gained_and_lost(write, command):
    rows = [
        write(x, "".join(f"d{i}\t{y}\n" for i, y in enumerate(x))) for x in ("aabc", "abbc", "aabb")
    ]
    movers = command.json("compare", "-g", rows[0], "-p", rows[1], "-p", rows[2])["classes"]["aabb"]
    found = {word: [(x["class"], x["errors_saved"]) for x in movers[word]] for word in movers}
    assert found == {"gained": [("a", 1)], "lost": [("c", -1)]}


def test_a_class_whose_f1_and_errors_disagree_has_neither_gained_nor_lost(write, command):
    """The F1 of a rises from 0 to 0.4 with one more error, and that of b falls with more too."""
    rows = [
        write(x, "".join(f"d{i}\t{y}\n" for i, y in enumerate(x)))
        for x in ("aabbb", "bbbbb", "abaab")
    ]
    for first, second, word in ((1, 2, "lost"), (2, 1, "gained")):
        report = command.json("compare", "-g", rows[0], "-p", rows[first], "-p", rows[second])
        movers = report["classes"][rows[second]]
        assert {(key, x["class"]) for key in movers for x in movers[key]} == {(word, "b")}


def test_only_the_overall_scores(write, command):
    result = command.run(*FLAGS[:2], "-p", write("p", "380770\tother\n"), *HIERARCHY, "-qq")
    lines = result.out.splitlines()
    assert (lines[0], lines[-2], len(lines)) == ("Scores:", "", 15)
    assert "Without a prediction, counted as misses: 7" in result.err


@pytest.mark.parametrize("name", ["evaluate", "retrieval", "compare", "stages"])
def test_help_has_an_example(name, command):
    assert f"  sklearn-hier {name} " in command.run(name, "--help").out
    assert f"  sklearn-hier {name} " in command.run("--help").out
    assert len(command.run(name, "--help").out.splitlines()) <= 45
    assert "--encoding" in command.run(name, "--help-all").out


@pytest.mark.parametrize(
    "text",
    [
        "Flu\tInfluenza, seasonal\nother\tNone\n",
        "code\ttitle\tlevel\nFlu\tInfluenza, seasonal\t3\nother\tNone\t1\n",
        'code,title\nFlu,"Influenza, seasonal"\nother,None\n',
        "Flu,Influenza, seasonal\nother,None\n",
        "Flu     Influenza, seasonal\nother   None\n",
        "Influenza, seasonal=Flu\nNone=other\n",
    ],
)
@pytest.mark.parametrize("hierarchy", [HIERARCHY, []])
def test_titles_as_they_are_saved(text, hierarchy, write, command):
    flags = *FLAGS, *hierarchy, "--errors", "--titles"
    report = command.json(*flags, write("t", text))
    assert report["tree"]["nodes"]["Flu"]["title"] == "Influenza, seasonal"
    assert report["signature"] == command.json(*flags[:-1])["signature"]
    assert re.search("Flu +Influenza, seasonal", command.run(*flags, "t").out)
    assert "none has one" in command.refusal(*flags, write("t", "a\tb\n"))
