import json
import pickle
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import sklearn_hier as sh
from sklearn_hier import Hierarchy, error_analysis
from sklearn_hier import hierarchical_classification_report as report_of
from sklearn_hier.inspection.levels import confusion_at_depth
from tests.helpers import naive
from tests.helpers.strategies import problems, random_problem


@given(problems())
def test_report_agrees_with_the_measures(problem):
    edges, true, pred = problem
    options = {"hierarchy": Hierarchy(edges), "zero_division": 0}
    report = report_of(true, pred, **options)
    nodes = report.to_dict()["nodes"]
    expected = sh.hierarchical_precision_recall_fscore(true, pred, average=None, **options)
    for part, values in zip(("precision", "recall", "f1"), expected):
        assert [nodes[label][part] for label in sorted(nodes)] == pytest.approx(values)
    assert report.depths["all"]["f1"] == pytest.approx(
        sh.hierarchical_f1_score(true, pred, **options)
    )
    for depth in set(report.depths) - {"all"}:
        labels = [label for label in nodes if options["hierarchy"].depth(label) == depth]
        assert report.depths[depth]["f1"] == pytest.approx(
            sh.hierarchical_f1_score(true, pred, labels=labels, **options)
        )
    assert len(report.to_frame()) == len(nodes)


def test_folding(taxa):
    report = report_of(["cat", "dog", "oak", "oak"], ["cat", "dog", "oak", "rose"], hierarchy=taxa)
    assert [node.label for node in report.shown()] == [
        "animal",
        "cat",
        "dog",
        "plant",
        "oak",
        "rose",
    ]
    assert [node.label for node in report.fold(max_depth=1).shown()] == ["animal", "plant"]
    assert [node.label for node in report.fold(worst=1).shown()] == ["plant", "rose"]
    assert "\n  rose " in str(report)
    wide = Hierarchy([(node // 20, node) for node in range(1, 400)])
    assert "19 of 399 shown" in str(report_of(range(400), range(400), hierarchy=wide))


@given(problems())
def test_blame_and_local_classifiers_against_a_plain_loop(problem):
    edges, true, pred = problem
    graph, root = naive.rooted(edges)
    charges, local = Counter(), Counter()
    for weight, labels in enumerate(zip(true, pred), 1):
        t, p = (naive.closed(edges, own) | {root} for own in labels)
        for key, wrong in (("false_negatives", t - p), ("false_positives", p - t)):
            for node in wrong:
                steps = {
                    a: nx.shortest_path_length(graph, a, node)
                    for a in nx.ancestors(graph, node) & t & p
                }
                nearest = [a for a in steps if steps[a] == min(steps.values())]
                charges.update({(a, key): weight / len(nearest) for a in nearest})
        for parent in t & p:
            children = set(graph[parent])
            local[parent, "right"] += weight * len(children & t & p)
            local[parent, "all"] += weight * (len(children & t) + len(children & p))

    weights, hierarchy = np.arange(1, len(true) + 1), Hierarchy(edges)
    analysis = error_analysis(true, pred, hierarchy=hierarchy, sample_weight=weights)
    counts = sh.hierarchical_counts(true, pred, hierarchy=hierarchy)
    for key, sizes in (("false_negatives", counts.n_true), ("false_positives", counts.n_pred)):
        assert sum(own[key] for own in analysis.blame) == pytest.approx(
            weights @ (sizes - counts.overlap)
        )
        for own in analysis.blame:
            assert own[key] == pytest.approx(charges[own["parent"] or root, key])
    f1 = {own["parent"] or root: own["f1"] for own in analysis.local}
    assert f1 == pytest.approx(
        {a: 2 * local[a, "right"] / local[a, "all"] for a in graph if local[a, "all"]}
    )


def test_blame_on_a_comb_goes_to_the_node_where_the_ways_part():
    comb = Hierarchy([(f"n{i}", x) for i in range(300) for x in (f"n{i + 1}", f"leaf{i}")])
    analysis = error_analysis(["leaf299", "leaf10"], ["leaf3", "leaf138"], hierarchy=comb)
    found = [(x["parent"], x["false_negatives"], x["false_positives"]) for x in analysis.blame]
    assert found == [("n3", 297, 1), ("n10", 1, 129)]


def test_block_size_changes_nothing(monkeypatch):
    edges, true, pred = random_problem(random.Random(1), samples=40)
    expected = str(error_analysis(true, pred, hierarchy=Hierarchy(edges)))
    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", 9)
    assert str(error_analysis(true, pred, hierarchy=Hierarchy(edges))) == expected


@pytest.mark.parametrize("faulty", [(), ("1",), ("2", "0")])
def test_a_planted_fault_ranks_first(faulty):
    rng = np.random.default_rng(0)
    true = rng.integers(3, size=(3000, 3)).astype(str)
    pred = true.copy()
    for path in pred:
        for depth in range(3):
            if rng.random() < (0.9 if tuple(path[:depth]) == faulty else 0.01):
                path[depth:] = rng.integers(3, size=3 - depth)
                break
    analysis = error_analysis(true, pred, hierarchy="paths")
    assert analysis.blame[0]["parent"] == (faulty or None)
    assert min(analysis.local, key=lambda own: own["f1"])["parent"] == (faulty or None)


def test_kinds_pairs_and_examples(taxa):
    samples = {
        "right": ("cat", {"cat", "animal"}),
        "too general": ("cat", "animal"),
        "too specific": ("animal", "cat"),
        "sibling": ({"cat", "oak"}, {"dog", "oak"}),
        "other branch": ("cat", "oak"),
        "nothing predicted": ("cat", set()),
        "extra label": ("cat", {"cat", "oak"}),
    }
    analysis = error_analysis(*map(list, zip(*samples.values())), hierarchy=taxa, ids=samples)
    assert analysis.kinds == [{"kind": x, "count": 1, "examples": [x]} for x in list(samples)[1:]]
    assert {(own["true"], own["predicted"], own["kind"]) for own in analysis.confusions} == {
        ("cat", "animal", "too general"),
        ("animal", "cat", "too specific"),
        ("cat", "dog", "sibling"),
        ("cat", "oak", "other branch"),
    }
    assert pickle.loads(pickle.dumps(analysis)).explain("sibling").lca["true"] == [
        "animal",
        "cat",
        "oak",
    ]
    assert json.loads(json.dumps(analysis.to_dict()))["kinds"] == analysis.to_frame(
        "kinds"
    ).to_dict("records")


def test_no_errors(taxa):
    analysis = error_analysis(["cat"], ["cat"], hierarchy=taxa)
    assert (analysis.blame, analysis.confusions) == ([], [])
    assert "Most confused pairs: none" in str(analysis)


def test_binary_filter(taxa):
    true = ["cat", "cat", "cat", "other", "other", "other"]
    pred = ["cat", "cat", "dog", "oak", "other", "oak"]
    analysis = error_analysis(true, pred, hierarchy=taxa, binary_filter=[1, 0, 0, 0, 0, 1])
    keys = ("tp", "fp", "fn", "tn", "errors_caused", "errors_prevented")
    assert [analysis.filter[key] for key in keys] == [1, 1, 2, 2, 1, 1]
    assert analysis.filter["scores_without"]["hierarchical_recall"] == pytest.approx(6 / 9)
    assert analysis.filter["scores_with"]["hierarchical_recall"] == pytest.approx(4 / 9)
    assert [(own["parent"], own["errors"]) for own in analysis.blame] == [
        ("(binary filter)", 6),
        (None, 3),
    ]
    paths = error_analysis([["A", "a"]], [["A", "a"]], hierarchy="paths", binary_filter=[0])
    assert paths.filter["errors_caused"] == 1


@given(problems(samples=1))
def test_explanation_has_the_sets_behind_the_counts(problem):
    edges, true, pred = problem
    explanation = sh.explain_sample(true[0], pred[0], hierarchy=Hierarchy(edges))
    assert set(explanation.hierarchical["pred"]) == naive.closed(edges, pred[0])
    t, p = set(explanation.lca["true"]), set(explanation.lca["pred"])
    assert (len(t & p), len(t), len(p)) == naive.lca(edges, true[0], pred[0])


def test_labels_stay_text_in_notebooks():
    arguments = {
        "y_true": ["<b>x</b>"],
        "y_pred": ["y"],
        "hierarchy": Hierarchy([], nodes=["<b>x</b>", "y"]),
    }
    for result in (report_of(**arguments), error_analysis(**arguments)):
        assert "&lt;b&gt;x&lt;/b&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()


@given(problems())
def test_kinds_and_pairs_against_a_plain_loop(problem):
    edges, true, pred = problem
    graph, kinds, pairs = naive.rooted(edges)[0], Counter(), Counter()

    def relation(t, p):
        siblings = set(graph.pred[t]) & set(graph.pred[p])
        return [
            p in nx.ancestors(graph, t),
            t in nx.ancestors(graph, p),
            bool(siblings),
            True,
        ].index(True)

    for sides in zip(true, pred):
        t, p = ({x for x in side if not nx.descendants(graph, x) & set(side)} for side in sides)
        missed, wrong = t - p, p - t
        kinds[5] += 0 if missed else len(wrong)
        for x in missed:
            kinds[kind := min((relation(x, y) for y in wrong), default=4)] += 1
            if kind < 3 or len(missed) * len(wrong) == 1:
                pairs.update((x, y) for y in wrong if relation(x, y) == kind)
    analysis = error_analysis(true, pred, hierarchy=Hierarchy(edges))
    assert [x["count"] for x in analysis.kinds] == [kinds[kind] for kind in range(6)]
    assert {(x["true"], x["predicted"]): x["count"] for x in analysis.confusions} == pairs


def test_blame_by_documents_and_by_what_mending_gives(taxa):
    true, pred = ["cat", "cat", "oak", {"oak", "rose"}], ["dog", "dog", "cat", "plant"]
    hierarchy = taxa.with_titles({"animal": "Animalia"})
    analysis = error_analysis(true, pred, hierarchy=hierarchy)
    mended = {
        None: ["dog", "dog", "oak", "plant"],
        "animal": ["cat", "cat", "cat", "plant"],
        "plant": ["dog", "dog", "cat", {"oak", "rose"}],
    }
    assert {x["parent"]: (x["documents"], x["f1_if_mended"]) for x in analysis.blame} == {
        parent: (
            count,
            pytest.approx(sh.hierarchical_f1_score(true, mended[parent], hierarchy=taxa)),
        )
        for parent, count in zip(mended, (1, 2, 1))
    }
    assert analysis.findings[1].startswith(
        "The choice within animal (Animalia) causes 40% of the errors, in 2 of 4 documents. Its "
        "commonest confusion is cat taken for dog, in 2 documents. If it and every later choice "
        "were right there, hierarchical F1 would rise from 0.375 to 0.625."
    )


@pytest.mark.parametrize("weight", [1, 2])
def test_a_finding_tells_the_commonest_pair_from_the_commonest_miss_and_pick(weight):
    """a is missed most and c is picked most, yet a is taken for c only once."""
    pairs = ["ab", "ac", "ad", "bz", "cz", "dz", "bc", "bc"]
    true, pred = ([f"{pair[side]}1" for pair in pairs] for side in (0, 1))
    true, pred = [*true, "a1", "a1", "a1"], [*pred, "elsewhere", None, "top"]
    edges = [(x, f"{x}1") for x in "abcdz"] + [("top", x) for x in "abcdz"]
    hierarchy, weights = Hierarchy(edges, nodes=["elsewhere"]), [weight] * len(true)
    finding = error_analysis(true, pred, hierarchy=hierarchy, sample_weight=weights).findings[0]
    assert (
        f"Its commonest confusion is b taken for c, in {2 * weight} documents. Over all its "
        f"errors, it misses a most, in {4 * weight} documents, and wrongly picks c most, in "
        f"{3 * weight} documents. If"
    ) in finding


def test_findings_without_a_hierarchy_name_the_most_confused_classes():
    flat = Hierarchy([], nodes=list("abc"))
    assert error_analysis(list("aaabc"), list("bbcbc"), hierarchy=flat).findings == [
        "The most confused classes are a, missed in 3 documents and wrongly predicted in 0; b, "
        "missed in 0 documents and wrongly predicted in 2; c, missed in 0 documents and wrongly "
        "predicted in 1.",
        "a is taken for b in 2 documents.",
        "a is taken for c in 1 document.",
    ]
    filtered = error_analysis(list("aaa"), list("bba"), hierarchy=flat, binary_filter=[1, 1, 0])
    assert filtered.findings[0].startswith(
        "Among the documents that pass the filter, the most confused classes are a, missed in 2 "
    )


@pytest.mark.parametrize(
    "names",
    [["IV", "V", "VIII", "IX", "X", "XIX", "XX"], ["2", "9", "10"], ["C", "D", "I", "L", "V", "X"]],
)
def test_classes_are_in_the_order_in_which_people_count(names):
    options = {"hierarchy": Hierarchy([], nodes=names)}
    assert [node.label for node in report_of(names, names, **options).nodes] == names
    assert confusion_at_depth(names, names, **options)[1] == names


@pytest.mark.parametrize("filler", [set(), None, "other"])
def test_a_filters_effect_is_unknown_if_the_classifier_never_saw_what_it_dropped(taxa, filler):
    true, pred = ["cat", "cat", "other"], ["cat", filler, filler]
    analysis = error_analysis(true, pred, hierarchy=taxa, binary_filter=[1, 0, 0])
    keys = "lost", "unseen", "errors_caused", "errors_prevented"
    assert [analysis.filter[key] for key in keys] == [1, 2, None, None]
    assert set(analysis.filter["scores_without"].values()) == {None}
    assert "unknown" in str(analysis)
