"""The HTML page as a file. test_page_in_browser.py uses it."""

import base64
import html
import json
import re
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import sklearn_hier as sh
from sklearn_hier._output import Table
from sklearn_hier.evaluation import declared
from sklearn_hier.report._contents import Contents
from sklearn_hier.report._formats import render
from sklearn_hier.report._glossary import Glossary
from tests.helpers import FILES, naive
from tests.helpers.strategies import problems

TRUTH, RUN = FILES / "truth.tsv", FILES / "predictions.tsv"


def catalogue_in(page):
    return json.loads(re.search('id="catalogue">(.*?)</script>', page)[1])


def words_of(page):
    page = re.sub("<(style|script).*?</\\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub("<.*?>", " ", page)).split())


def catalogue_of(true, pred, hierarchy, most=100):
    tree = sh.hierarchical_classification_report(true, pred, hierarchy=hierarchy)
    return sh.error_analysis(true, pred, hierarchy=hierarchy).catalogue(tree, most)


@given(problems(samples=8, most=2))
def test_each_class_against_a_plain_loop(problem):
    edges, true, pred = problem
    hierarchy, (graph, root) = sh.Hierarchy(edges), naive.rooted(edges)
    if not any(naive.closed(edges, labels) for labels in true + pred):
        return
    classes = catalogue_of(true, pred, hierarchy).classes
    nodes = [int(entry.label) for entry in classes] + [root]  # The root's place is -1.
    confusions = [
        sh.error_analysis([t, {3}], [p, {3}], hierarchy=hierarchy).confusions
        for t, p in zip(true, pred)
    ]
    closed = [[naive.closed(edges, labels) for labels in sides] for sides in zip(true, pred)]
    assert set(nodes[:-1]) == set().union(*(t | p for t, p in closed))
    for node, entry in zip(nodes, classes):
        assert {nodes[place] for place in entry.parents} == set(graph.pred[node])
        under = nx.descendants(graph, node) | {node}
        cases = ((True, False), "true"), ((False, True), "predicted"), ((True, True), None)
        for outcome, (case, side) in zip(entry.outcomes, cases):
            rows = [row for row, (t, p) in enumerate(closed) if (node in t, node in p) == case]
            assert (outcome.documents, outcome.examples) == (len(rows), rows[:3])
            pairs = Counter()
            for row in rows:
                own = [x for x in confusions[row] if side and x[side] in under]
                if len(own) == 1:
                    pairs[own[0]["true"], own[0]["predicted"], own[0]["kind"]] += 1
            assert outcome.paired == pairs.total()
            assert [x.documents for x in outcome.pairs] == [n for _, n in pairs.most_common(5)]
            for pair in outcome.pairs:
                assert pair.documents == pairs[nodes[pair.true], nodes[pair.predicted], pair.kind]


@given(problems(samples=8, most=2))
def test_the_counts_of_findings_against_a_plain_loop(problem):
    edges, true, pred = problem
    graph, root = naive.rooted(edges)
    analysis = sh.error_analysis(true, pred, hierarchy=sh.Hierarchy(edges))
    closed = [[naive.closed(edges, x) | {root} for x in sides] for sides in zip(true, pred)]
    for cause, finding in zip(analysis.blame, analysis.findings):
        if not finding.startswith("The choice"):  # The hierarchy is flat.
            return
        parent = root if cause["parent"] is None else cause["parent"]
        children = set(graph[parent])
        slips = [((t - p) & children, (p - t) & children) for t, p in closed if parent in t & p]
        pairs = Counter(f"{a} taken for {b}" for t, p in slips for a in t for b in p)
        missed, picked = (Counter(str(x) for slip in slips for x in slip[side]) for side in (0, 1))
        patterns = (
            r"confusion is (.*?), in (\d+)",
            r"misses (\d+) most, in (\d+)",
            r"picks (\d+) most, in (\d+)",
        )
        for counts, pattern in zip((pairs, missed, picked), patterns):
            most = max(counts.values(), default=0)
            if said := re.search(pattern, finding):
                assert counts[said[1]] == int(said[2]) == most
            else:
                assert most == (0 if counts is pairs else max(pairs.values(), default=0))


def test_a_cut_catalogue_keeps_the_most_frequent_classes_and_leads_to_them(taxa):
    labels = ["rose", "rose", "oak", "cat"]
    catalogue = catalogue_of(labels, labels, taxa, most=2)
    assert [entry.label for entry in catalogue.classes] == ["plant", "rose"]
    nearest = {label: place for label, _, place in catalogue.others}
    assert nearest == {"animal": -1, "cat": -1, "dog": -1, "oak": 0}


def test_the_page_says_when_its_classes_are_cut(monkeypatch):
    def words():
        return words_of(sh.files.evaluate(TRUTH, RUN, format="html").render())

    assert not re.search("Only the|too large|To stay small", words())
    monkeypatch.setattr("sklearn_hier.report._documents.CATALOGUE_CLASSES", 2)
    monkeypatch.setattr("sklearn_hier.inspection._catalogue._LARGEST_SEARCHED", 2)
    monkeypatch.setattr("sklearn_hier.report._html._MOST_BYTES", 2)
    cut = words()
    assert "Only the 2 most frequent of the 5 classes that occur are listed" in cut
    assert "too large for the search" in cut
    assert "To stay small, this page leaves out the labels and texts of example documents. " in cut


@pytest.mark.parametrize(
    "flags",
    [
        "-g truth.tsv -p predictions.tsv -H hierarchy.tsv -b filter.tsv --ci --explain 5121",
        "-g truth.tsv -p scores.tsv -H hierarchy.tsv",
        "-g truth.tsv -p scores.tsv --suite caml",
        "-g truth.tsv -p predictions.tsv -H hierarchy.tsv --hemkit --numbering numbering.tsv",
        "-g annotations.tsv -p cafa_run.tsv -H ontology.obo --suite cafa --ia accretion.tsv --ci",
        "compare -g truth.tsv -p predictions.tsv -p truth.tsv -H hierarchy.tsv",
        "retrieval -g gold.json -p run.json -k 1,3 --ci --per-query",
        "stages -g truth.tsv -p filter.tsv -p predictions.tsv",
    ],
)
def test_headings_are_words_and_measures_are_explained(flags, command, monkeypatch):
    monkeypatch.chdir(FILES)
    page = command.run(*flags.split(), "--format", "html").out
    assert f"Truth: {flags.partition('-g ')[2].split()[0]} ." in words_of(page)
    headings = re.findall("<th .*?>(.*?)</th>", page)
    assert headings and [x for x in headings if "_" in x or x.islower()] == []
    measures = re.findall('<td class="measure"><span>(.*?)</span>( <small>)?', page)
    assert {name for name, meaning in measures if not meaning} <= {"Hierarchical", "LCA"}


def test_every_declared_measure_has_a_meaning():
    for is_ranked in (True, False):
        term_of = Glossary(is_ranked).term
        assert [name for name in declared(is_ranked) if not term_of(name).meaning] == []
    assert term_of("neg_tree_distance").meaning.endswith("so that higher is better.")
    assert term_of("mistake_severity").meaning.endswith("Lower is better.")
    assert term_of("hierarchical_fbeta_macro(beta=2)")[:2] == (
        "Hierarchical F-beta macro (beta=2)",
        "The weighted harmonic mean of hierarchical precision and recall. It is a mean over "
        "classes.",
    )


def test_a_table_that_the_glossary_does_not_know():
    columns = ["group", "support", "odd_one_out", "run_1.TSV", "sd"]
    table = Table("By site", columns, [[2024, np.int64(1200), 0.25, float("nan"), 0.00004]] * 1001)
    headline = {("", "odd_one_out", ""): (0.5, 0.25, 0.75)}
    words = words_of(render(Contents("Odd", tables=[table], headline=headline), "html"))
    assert "Odd one out 0.500 95%: 0.250–0.750" in words
    assert (
        "By site (first 1,000 of 1,001; CSV and JSON output have all) Group Support Odd one out "
        "run_1.TSV Standard deviation 2024 1,200 0.250 undefined 4e-05 "
    ) in words


def test_a_large_hierarchy_makes_a_small_page(write, command):
    size = 27_900
    edges = "".join(f"D{node // 4:06}\tD{node:06}\n" for node in range(1, size))
    true, pred = ("".join(f"{i}\tD{(i + x) % size:06}\n" for i in range(size)) for x in (0, 1))
    titles = "".join(
        f"D{node:06}\tA title of a usual length, number {node}\n" for node in range(size)
    )
    flags = ["-g", write("g", true), "-p", write("p", pred), "-H", write("h", edges)]
    page = command.run(*flags, "--titles", write("t", titles), "--format", "html").out
    classes = catalogue_in(page)["classes"]
    with_examples = [outcomes for *_, outcomes in classes if any(x[1] for x in outcomes)]
    assert len(classes) == size - 1 and len(with_examples) >= 2_000
    assert len(page.encode()) < 5e6


@pytest.mark.parametrize(("n_rows", "is_long"), [(35, False), (200, True)])
def test_a_long_latex_table_can_break_across_pages(n_rows, is_long):
    table = Table("Per class", ["class", "f1"], [[f"c{row}", 0.5] for row in range(n_rows)])
    latex = render(Contents("Long", tables=[table]), "latex")
    assert latex.startswith(r"% Needs \usepackage{booktabs" + (",longtable}" if is_long else "}"))
    assert (r"\begin{longtable}{lr}" in latex, r"\begin{table}" in latex) == (is_long, not is_long)
    assert (latex.count(r"class & f1 \\"), latex.count("& 0.5000")) == (1 + is_long, n_rows)


def test_levels_and_choices_with_nothing_predicted_have_no_precision(taxa):
    true, pred = ["cat", "dog"], ["animal", "animal"]
    report = sh.make_report(true, pred, hierarchy=taxa, format="html")
    words = words_of(report.render())
    assert " 2 2 undefined 0.000 0.000 " in words and " animal 2 undefined 0.000 0.000 " in words
    assert report.to_dict()["levels"]["2"]["precision"] == 0
    comparison = sh.make_report(true, systems={"old": pred, "new": true}, hierarchy=taxa)
    assert " 2 old undefined 0.000 0.000 2 new 1.000 " in words_of(comparison.render("html"))


def test_a_filter_that_passes_nothing_has_no_precision(taxa):
    report = sh.make_report(["cat", "dog"], ["cat", "cat"], hierarchy=taxa, binary_filter=[0, 0])
    assert " undefined 0.000 0.000 " in words_of(report.render("html")).split("Binary filter")[-1]
    assert report.to_dict()["errors"]["filter"]["precision"] == 0
    assert report.to_dict()["stages"][0]["undefined"] == ["filter_precision"]


def test_a_verdict_names_the_measures_that_say_otherwise():
    true, systems = ["a"] * 40, {"old": [["a", "b", "c"]] * 40, "new": [["a"]] * 25 + [[]] * 15}
    report = sh.make_report(true, systems=systems, measures=["flat_recall", "flat_precision"])
    assert "1. new is better than old in flat precision. " in str(report)
    assert " But new is worse in flat recall.\n" in str(report)


def test_the_precision_of_no_prediction_is_undefined_and_that_of_wrong_ones_is_zero():
    def words(predicted, measures=("flat_precision", "flat_f1")):
        report = sh.make_report(["a", "b"], predicted, measures=measures)
        return words_of(report.render("html"))

    assert "are true. micro undefined" in words([None, None])
    assert "are true. micro 0.000" in words(["b", "a"])
    assert "Flat precision undefined" in words([None, None], ["flat_precision"])
    assert "Flat precision 0.000 95%" in words(["b", "a"], ["flat_precision"])


@pytest.mark.parametrize(
    "groups", [{"groups": ["animal", "plant", "plant"]}, {"label_groups": "branch"}]
)
def test_a_group_with_no_prediction_has_no_precision(taxa, groups):
    true, pred, measures = ["cat", "oak", "rose"], ["dog", None, None], "flat_precision"
    report = sh.make_report(true, pred, hierarchy=taxa, measures=measures, format="html", **groups)
    page = report.render()
    assert re.search(r" animal 1 0\.000 \S+ \S+ plant 2 undefined ", words_of(page))
    figure = base64.b64decode(re.search('svg.xml;base64,([^"]+)', page)[1]).decode()
    assert "0.000, support 1" in figure and "undefined, support 2" in figure
    assert report.to_dict()["groups"]["plant"]["scores"] == {"flat_precision": 0}
