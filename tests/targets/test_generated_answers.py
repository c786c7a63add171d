"""Invented labels, names in place of codes, and a truth that stops early."""

import pickle
import random
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sklearn_hier as sh
from sklearn_hier import Hierarchy, HierarchyError, UnknownLabelError
from sklearn_hier.io import read_hierarchy
from tests.helpers.strategies import problems, random_problem
from tests.helpers.subjects import SUBJECTS, check, for_each, writer

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")
PENALIZE = {"handle_unknown": "penalize"}
INVENTED = 99
POOLED = [
    f"{family}_{part}{average}"
    for family in ("flat", "hierarchical")
    for part in ("precision", "recall", "f1")
    for average in ("", "_samples")
]
OF_ONE_LABEL = ["lca_precision", "lca_recall", "lca_f1", "neg_tree_distance", "neg_distance@1"]


@given(st.integers(0, 2**32), st.sampled_from([1, 4]))
def test_an_invented_label_never_beats_a_wrong_one_on_a_tree(seed, most):
    edges, true, pred = random_problem(random.Random(seed), fewest=1, most=most, most_parents=1)
    options = {"hierarchy": Hierarchy(edges), "measures": POOLED + OF_ONE_LABEL * (most == 1)}
    before = sh.evaluate(true, list(map(list, pred)), **options, **PENALIZE)
    for row, labels in enumerate(pred[:3]):
        for wrong in labels - true[row]:
            changed = [*pred[:row], labels - {wrong} | {INVENTED}, *pred[row + 1 :]]
            after = sh.evaluate(true, list(map(list, changed)), **options, **PENALIZE)
            assert all(after[name] <= before[name] + 1e-12 for name in before)


@given(problems(fewest=1))
def test_an_invented_label_hangs_on_a_path_as_deep_as_the_deepest_class(problem):
    edges, true, pred = problem
    hierarchy = Hierarchy(edges, root=None)
    pred = [labels | {100 * (1 + row % 2)} for row, labels in enumerate(pred)]
    steps = range(max(map(hierarchy.depth, hierarchy)) - 1)
    paths = [(label + step + 1, label + step) for label in (100, 200) for step in steps]
    by_hand = Hierarchy(edges + paths, nodes=[100, 200], root=None)
    measures = [*POOLED, "lca_f1", "cophe_f1", "constrained_f1", "flat_f1(depth=1)", "fmax"]
    outputs = {"y_pred": pred, "y_score": [{x: 1 / (x % 7 + 1) for x in row} for row in pred]}
    found = sh.evaluate(true, **outputs, hierarchy=hierarchy, measures=measures, **PENALIZE)
    assert found == pytest.approx(
        sh.evaluate(true, **outputs, hierarchy=by_hand, measures=measures)
    )
    assert found.unknown == {100: 3, 200: 3}


def test_an_invented_label_is_no_class_of_a_macro_mean(taxa):
    true, options = ["cat", "oak", "oak"], {"hierarchy": taxa, **PENALIZE}
    invented, nothing = [{"cat"}, {"elf"}, {"oak", "yeti"}], [{"cat"}, set(), {"oak"}]
    names = ["flat_f1_macro", "hierarchical_f1_macro", "cophe_f1_macro", "flat_f1_weighted"]
    expected = sh.evaluate(true, nothing, measures=names, **options)
    assert sh.evaluate(true, invented, measures=names, **options) == expected
    model = SimpleNamespace(predict=lambda X: invented)
    scorer = sh.get_multimetric_scorer(names, **options)
    assert scorer(model, None, true) == expected
    assert sh.flat_f1_score(true, invented, average=None, **options).tolist() == [1, 2 / 3]
    for suite in ("htc", "caml"):
        found, without = (sh.evaluate(true, x, suite=suite, **options) for x in (invented, nothing))
        assert found["macro_f1"] == without["macro_f1"] and found["micro_f1"] < without["micro_f1"]


def test_an_invented_label_is_an_error_but_no_class_of_the_report(taxa):
    sides, options = (["cat", "oak"], ["cat", "elf"]), {"hierarchy": taxa, **PENALIZE}
    report = sh.hierarchical_classification_report(*sides, **options)
    assert [node.label for node in report.nodes] == ["animal", "cat", "plant", "oak"]
    assert report.depths["all"]["f1"] == sh.hierarchical_f1_score(*sides, **options) == 0.5


def test_the_path_of_an_invented_label_is_no_edge_to_violate(taxa):
    scores = [{"cat": 0.9, "animal": 0.5, "elf": 0.7}]
    assert sh.violation_rate(["cat"], scores, hierarchy=taxa, **PENALIZE) == 1 / 4


def test_an_unknown_true_label_is_still_an_error(taxa):
    for name in ("flat_f1", "lca_f1", "neg_unknown_rate"):
        options = {"hierarchy": taxa, "measures": [name], **PENALIZE}
        with pytest.raises(UnknownLabelError, match="y_true has .* 'elf'"):
            sh.evaluate(["cat", "elf"], ["cat", "cat"], **options)
        with pytest.raises(UnknownLabelError, match="y_true has .* 'elf'"):
            sh.Accumulator(**options).update(["cat"], ["cat"]).update(["elf"], ["cat"])
    # A binarizer that has seen the predictions gives the truth a column that it does not use.
    options = {"hierarchy": taxa, "classes": ["cat", "elf"], **PENALIZE}
    assert sh.hierarchical_f1_score([[1, 0], [1, 0]], [[1, 0], [0, 1]], **options) == 0.5


def test_penalizing_needs_the_real_classes(write, command):
    true, pred = [["A", "a"], ["B", "b"]], [["A", "a"], ["B", "elf"]]
    with pytest.raises(ValueError, match="none would be penalized"):
        sh.hierarchical_f1_score(true, pred, hierarchy="paths", **PENALIZE)
    real = Hierarchy.from_paths(true)
    assert sh.hierarchical_f1_score(true, pred, hierarchy=real, **PENALIZE) == 0.5
    flags = ["-g", write("g", "1\tA/a\n2\tB/b\n"), "-p", write("p", "1\tA/a\n2\tB/elf\n")]
    flags += ["--path-separator", "/", "--unknown", "penalize"]
    assert "list of real classes" in command.refusal(*flags)
    flags += ["-H", write("h", "A/a\nB/b\n")]
    assert command.json(*flags)["scores"]["hierarchical_f1"] == 0.5
    assert command.json("stages", *flags)["stages"][0]["scores"]["hierarchical_f1"] == 0.5


def test_the_error_for_unknown_predictions_advises_penalize_first(taxa):
    with pytest.raises(UnknownLabelError, match="'elf'. If the model made them up, pass handle_un"):
        sh.hierarchical_f1_score(["cat"], ["elf"], hierarchy=taxa)


@pytest.mark.parametrize("policy", ["penalize", "isolate", "ignore"])
def test_unknown_labels_are_counted_in_any_batches(taxa, policy):
    true, pred = ["cat"] * 3, [["elf", "yeti", "elf"], ["elf"], ["cat"]]
    options = {"hierarchy": taxa, "handle_unknown": policy}
    options["measures"] = ["hierarchical_f1", "flat_f1_macro", "neg_unknown_rate"]
    whole, total = sh.evaluate(true, pred, **options), sh.Accumulator(**options)
    assert (whole.unknown, whole["neg_unknown_rate"]) == (Counter(elf=2, yeti=1), -0.75)
    total = pickle.loads(pickle.dumps(total.update(true[:1], pred[:1])))
    for refuse in (total.compute, lambda: sh.evaluate(true[:1], pred[:1], **options)):
        with pytest.raises(UnknownLabelError, match="No predicted label is in the hierarchy"):
            refuse()
    result = total.update(true[1:], pred[1:]).compute()
    assert (result, result.unknown) == (pytest.approx(whole), whole.unknown)


ORGANS = Hierarchy([("A", "A1"), ("A", "A2"), ("B", "B1"), ("B", "b1")]).with_titles(
    {"A": "Heart", "A1": "Heart", "A2": "Other", "B1": "Other", "B": "A2", "b1": "Straße"},
    synonyms=[("A2", "Valve"), ("gone", "Nothing")],
)


@pytest.mark.parametrize(
    ("name", "by_title", "in_any_case"),
    [
        ("Heart", "A1", "A1"),  # the deeper
        ("HEART", None, "A1"),
        ("Other", None, None),
        ("other", None, None),
        ("A2", "A2", "A2"),  # a class goes before a title
        ("a2", None, "A2"),
        ("valve", None, "A2"),
        ("STRASSE", None, "b1"),
        ("B1", "B1", "B1"),
        ("b1", "b1", "b1"),
        ("Valve ", None, None),
        ("Nothing", None, None),
    ],
)
def test_what_a_name_stands_for(name, by_title, in_any_case):
    titled = ORGANS.with_spellings(titles=True)
    caseless = pickle.loads(pickle.dumps(titled.with_spellings(ignore_case=True)))
    for hierarchy, label in ((titled, by_title), (caseless, in_any_case)):
        assert hierarchy.nodes([name])[0] == (-1 if label is None else ORGANS.node(label))
    assert len({ORGANS, titled, caseless}) == 3


def test_spellings():
    with pytest.raises(UnknownLabelError, match="the title of 'A2', 'B1'"):
        ORGANS.with_spellings(titles=True).node("Other")
    settled = ORGANS.with_spellings({"Other": "B1"}, titles=True, ignore_case=True)
    assert settled.parents("OTHER") == settled.subtree("B").parents("other") == ("B",)
    paths = Hierarchy.from_paths([["A", "a"]]).with_spellings({"x": ["A", "a"]}, ignore_case=True)
    assert sh.flat_f1_score([["A", "a"]] * 2, [["a", "A"], ["X"]], hierarchy=paths) == 1
    with pytest.raises(UnknownLabelError, match="'C' is not in the hierarchy"):
        ORGANS.with_spellings({"lung": "C"})
    with pytest.raises(HierarchyError, match="'A1' is a class"):
        ORGANS.with_spellings({"A1": "A2"})
    with pytest.raises(HierarchyError, match="no titles"):
        Hierarchy([("A", "B")]).with_spellings(titles=True)


OBO = """
[Term]\nid: T:0\nname: top
[Term]\nid: T:1\nname: one\nis_a: T:0\nsynonym: "a \\"first\\"" EXACT []\nsynonym: "near" RELATED []
[Term]\nid: T:2\nname: two\nis_a: T:0\nrelationship: RO:1 T:1
[Term]\nid: T:3\nname: three\nis_a: T:0\nrelationship: part_of T:2
[Term]\nid: T:7\nname: seven\nis_obsolete: true\nreplaced_by: T:8
[Term]\nid: T:8\nis_obsolete: true\nreplaced_by: T:1
[Term]\nid: T:9\nis_obsolete: true\nconsider: T:1
[Typedef]\nid: RO:1\nname: positively regulates
"""


def test_obo_synonyms_replacements_and_relations(write):
    terms = read_hierarchy(write("h", OBO)).with_spellings(titles=True)
    assert terms.nodes(['a "first"', "T:7", "T:8"]).tolist() == [terms.node("T:1")] * 3
    assert terms.nodes(["near", "T:9", "seven"]).tolist() == [-1] * 3
    assert read_hierarchy("h", relations="is_a").parents("T:3") == ("T:0",)
    wider = read_hierarchy("h", relations=["is_a", "part_of", "positively_regulates"])
    assert wider.ancestors("T:3") == ("T:0", "T:2", "T:1")
    with pytest.raises(sh.FileFormatError, match="no term has the relation 'regulate'"):
        read_hierarchy("h", relations=["is_a", "regulate"])


def test_cafa_does_not_replace_obsolete_terms(write, command):
    scores = [{"T:8": 0.9, "T:2": 0.1}]
    options = {"hierarchy": read_hierarchy(write("h", OBO)), "handle_unknown": "ignore"}
    assert sh.fmax_score(["T:1"], scores, **options) == 1
    assert sh.evaluate(["T:1"], y_score=scores, suite="cafa", **options)["fmax"] == 0.5
    flags = [
        "-g",
        write("g", "p\tT:1\n"),
        "-p",
        write("p", "p\tT:8\t0.9\np\tT:2\t0.1\n"),
        "-H",
        "h",
    ]
    assert command.json(*flags, "--suite", "cafa")["namespaces"]["all"]["fmax"] == 0.5
    assert command.json(*flags, "--relations", "is_a")["scores"]["fmax"] == 1


def test_skos_labels(write):
    text = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
    <x:b> s:broader <x:a> ; s:prefLabel "cat"@en, "kissa"@fi ; s:altLabel "feline"@en ."""
    concepts = read_hierarchy(write("h.ttl", text)).with_spellings(titles=True)
    assert concepts.nodes(["cat", "kissa", "feline"]).tolist() == [concepts.node("x:b")] * 3


def cut_by_hand(hierarchy, true, pred):
    specific = true - {above for label in true for above in hierarchy.ancestors(label)}
    return {x for label in pred for x in specific & set(hierarchy.ancestors(label)) or {label}}


@given(problems())
def test_a_coarse_truth_equals_cutting_by_hand(problem):
    edges, true, pred = problem
    hierarchy = Hierarchy(edges)
    cut = [cut_by_hand(hierarchy, *sides) for sides in zip(true, pred)]
    for depth in (None, 2):
        options = {"hierarchy": hierarchy, "depth": depth}
        assert sh.evaluate(true, pred, coarse_truth=True, **options) == sh.evaluate(
            true, cut, **options
        )


@for_each(SUBJECTS)
def test_a_coarse_truth_holds_or_the_error_names_the_measure(subject):
    problem = subject.problem(1)
    if subject.lacking("coarse_truth"):
        with pytest.raises(
            ValueError, match=f"not a parameter of {subject.lacking('coarse_truth')[0]}"
        ):
            check(subject, problem, writer(subject), coarse_truth=True)
        return
    hierarchy = Hierarchy(problem.edges)
    pred = problem.pred if subject.output == "y_pred" else problem.cut().pred
    cut = replace(problem, pred=[cut_by_hand(hierarchy, *x) for x in zip(problem.true, pred)])
    expected = replace(subject, output="y_pred").twin(cut)
    check(subject, problem, writer(subject), expected, coarse_truth=True)


@pytest.mark.parametrize("keyword", [{"coarse_truth": True}, PENALIZE])
@pytest.mark.parametrize("name", ["flat_f1", "hierarchical_f1", "hierarchical_f1_macro"])
def test_a_tuned_threshold_heeds_the_keyword(taxa, name, keyword):
    true = ["animal", "oak", "dog"]
    scores = [{"cat": 0.3, "oak": 0.2}, {"oak": 0.8, "rose": 0.9}, {"dog": 0.4}]
    if keyword is PENALIZE:
        scores[2]["elf"] = 0.6
    options = {"hierarchy": taxa, **keyword}
    tuned = sh.tune_threshold(true, scores, scoring=sh.get_scorer(name, **options))
    each = [
        sh.evaluate(
            true, [{x for x in row if row[x] >= t} for row in scores], measures=name, **options
        )
        for t in (0.2, 0.3, 0.4, 0.6, 0.8, 0.9)
    ]
    assert tuned.score == pytest.approx(max(result[name] for result in each))


@pytest.fixture
def flags(write):
    write("g", "id\tlabel\n1\tC50\n2\tJ11\n3\tI21\n4\tE11\n5\tE11\n6\tA00\n")
    answers = [
        "Malignant neoplasm of breast",
        "flu",
        "ACUTE MYOCARDIAL INFARCTION",
        "Q99.99",
        "E11",
    ]
    write(
        "p", "id\tlabel\n" + "".join(f"{i}\t{x}\n" for i, x in enumerate([*answers, "q99.99"], 1))
    )
    return ["-g", "g", "-p", "p", "-H", "icd10", "--match-titles", "--ignore-case"]


@pytest.mark.parametrize("text", ["flu\tJ11\n", "code,name\nJ11,flu\nI21,heart attack\n"])
def test_the_command_counts_what_it_resolved(flags, write, command, text):
    flags += ["--spellings", write("s", text)]
    assert "nor are" in command.refusal(*flags, "--literal-labels")
    report = command.json(*flags, "--unknown", "penalize", "--errors")
    assert report["scores"]["flat_f1"] == pytest.approx(4 / 6)
    assert report["resolved"] == {"spellings": 1, "match_titles": 1, "ignore_case": 1}
    assert report["unknown"] == {"count": 2, "commonest": {"Q99.99": 1, "q99.99": 1}}
    page = command.run(*flags, "--unknown", "penalize", "--format", "html").out
    assert "outside the hierarchy: 2" in page and "level 2)" not in page
    assert "outside the hierarchy: 2" in command.run(*flags, "--unknown", "penalize", "-qq").err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flu\tJ11\ncold\tJ999\n", "line 2: 'J999' is not in the hierarchy"),
        ("cold\tJ999\nflu\tJ11\n", "line 1: 'J999' is not in the hierarchy"),
        ("cold\tJ999\n", "none has one"),
        ("flu\tJ11\nflu\tJ10\n", "cannot stand for both"),
    ],
)
def test_bad_spellings(flags, write, command, text, message):
    assert message in command.refusal(*flags, "--spellings", write("s", text))


def test_names_with_other_hierarchies(write, command):
    flags = ["-g", write("g", "a\t250.00\nb\t401.9\n"), "-p", write("p", "a\tDM\nb\t401.9\n")]
    flags += ["--spellings", write("s", "dm\t250.00\n"), "--ignore-case"]
    assert command.json(*flags, "-H", "icd9")["scores"]["flat_f1"] == 1
    flags = ["-g", write("g", "a\tx\nb\ty\n"), "-p", write("p", "a\tEx\nb\ty\n"), "--match-titles"]
    flags += ["-H", write("h", "r\tx\nr\ty\n")]
    assert "finds no titles" in command.refusal(*flags)
    assert command.json(*flags, "--titles", write("t", "x\tEx\n"))["scores"]["flat_f1"] == 1


def test_the_command_with_a_coarse_truth(write, command):
    flags = ["-g", write("g", "a\tanimal\nb\toak\n"), "-p", write("p", "a\tcat\tdog\nb\trose\n")]
    flags += ["-H", write("h", "animal cat\nanimal dog\nplant oak\nplant rose\n"), "--coarse-truth"]
    report = command.json(*flags, "--errors")
    assert report["scores"]["hierarchical_f1"] == pytest.approx(2 / 3)
    assert report["per_class"]["animal"]["f1"] == 1 and "coarse-truth" in report["signature"]
    assert "needs a hierarchy" in command.refusal(*flags[:4], "--coarse-truth")
