"""--ci, --errors, HTML and compare."""

import re
from pathlib import Path

import pytest

FILES = Path(__file__).parent.parent / "examples/files"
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
        ([*FLAGS, *HIERARCHY, "--ci", "--errors", "--worst", 2], "Blame"),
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
        1 / 8,
    )
    assert "need --retrieval" in command.refusal("compare", *FLAGS, "-k", 3)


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


def test_html_is_self_contained_and_keeps_labels_as_text(write, command):
    rows = "1\t<b>x</b>\n<script>\t$a_b$\n"
    flags = ["-g", write("g", rows), "-p", write("p", rows.replace("$a_b$", "<b>x</b>"))]
    page = command.run(
        *flags,
        "-H",
        write("h", "<u>\t<b>x</b>\n<u>\t$a_b$\n"),
        "--root",
        "none",
        "--format",
        "html",
    ).out
    assert "&lt;b&gt;x&lt;/b&gt;" in page
    assert not re.search("<b>|<u>|<script|https?:", page)
    assert all(link.startswith("data:") for link in re.findall('(?:src|href)="([^"]*)', page))
    assert page.count("<details") == page.count("</details>") == 1
    assert page.count("<img") == 3


def test_html_of_a_large_hierarchy_is_small(write, command):
    size = 27_900
    edges = "".join(f"D{node // 4:06}\tD{node:06}\n" for node in range(1, size))
    true, pred = (
        "".join(f"{i}\tD{(i + shift) % size:06}\n" for i in range(size)) for shift in (0, 1)
    )
    flags = ["-g", write("g", true), "-p", write("p", pred), "-H", write("h", edges)]
    page = command.run(*flags, "--format", "html").out
    assert "27,899 of the 27,899" in page
    assert len(page.encode()) < 5e6
