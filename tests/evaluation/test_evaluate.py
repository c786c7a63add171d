"""evaluate, Accumulator, the names of measures, and the parameters that all interfaces share."""

import inspect
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import sklearn_hier as sh
from sklearn_hier import Accumulator, Hierarchy, evaluate
from sklearn_hier.metrics import lca
from tests.helpers.measures import FUNCTIONS, MEASURES, required_by
from tests.helpers.strategies import problems

NAMES = ["cat", "dog", "oak", "rose"]
TRUE, PRED = ["cat", "cat", "oak", "rose", "dog"], ["cat", "dog", "rose", "rose", "oak"]
SCORES = np.random.default_rng(0).random((5, 4))


def test_names_carry_averages_and_parameters(taxa):
    expected = {
        "flat_f1_macro": f1_score(TRUE, PRED, average="macro"),
        "flat_f1(average=weighted)": f1_score(TRUE, PRED, average="weighted"),
        "flat_f1_macro(labels=[cat, 'oak'])": f1_score(
            TRUE, PRED, average="macro", labels=["cat", "oak"]
        ),
        "flat_f1(depth=1)": 0.8,
        "hierarchical_fbeta(beta=inf, include_root=True)": 11 / 15,
        "neg_tree_distance": -8 / 5,
    }
    assert evaluate(TRUE, PRED, measures=expected, hierarchy=taxa) == pytest.approx(expected)


def test_a_cut_in_a_name():
    names = ["precision@4", "map@1", "mrr"]
    result = sh.compare([{"a"}], [[["x", "a"]]], metrics=names, retrieval=True).results["system 1"]
    assert [result[name]["score"] for name in names] == [0.25, 0, 0.5]


@pytest.mark.parametrize(
    ("measures", "params", "message"),
    [
        ("flat_f2", {}, "did you mean 'flat_f1'"),
        ("lca_f1_macro", {}, "average='macro' is not valid"),
        ("any_correct_macro", {}, "'average' is not a parameter of any_correct"),
        ("flat_f1@3", {}, "'k' is not a parameter"),
        ("flat_f1_macro(average=micro)", {}, "twice"),
        ("flat_f1_macro", {"average": "micro"}, "contradicts"),
        ("flat_f1(2)", {}, "cannot be read"),
        ("flat_f1(depth=print(1))", {}, "cannot be read"),
        ("flat_f1(hierarchy=paths)", {}, "all measures share"),
        ("flat_f1(depth=0)", {}, "positive integer"),
        ("flat_f1(depth=1)", {"hierarchy": None}, "needs hierarchy"),
        ("flat_f1", {"handle_unknown": "ignore"}, "no effect"),
        ("flat_f1", {"average": None}, "one number"),
        ("hierarchical_f1(include_root='False')", {}, "include_root"),
        ("fmax", {}, "pass them as y_score"),
        ([], {}, "at least one"),
    ],
)
def test_mistakes(taxa, measures, params, message):
    assert evaluate(TRUE, PRED, measures="flat_f1", hierarchy=taxa) == {"flat_f1": 0.4}
    with pytest.raises(ValueError, match=message):
        evaluate(TRUE, PRED, measures=measures, **{"hierarchy": taxa} | params)


def test_defaults_are_the_commands(taxa, write, command):
    edges = "".join(f"{p}\t{c}\n" for p, c in taxa.to_networkx().edges)
    for true in (TRUE, [["cat", "oak"], *([x] for x in TRUE[1:])]):
        rows = ["\t".join(np.atleast_1d(row)) for row in true]
        g, p = ("".join(f"{i}\t{x}\n" for i, x in enumerate(side)) for side in (rows, PRED))
        report = command.json("-g", write("g", g), "-p", write("p", p), "-H", write("h", edges))
        scores = evaluate(true, PRED, hierarchy=taxa)
        assert json.loads(json.dumps(scores)) == report["scores"]
        assert ("any_correct" in scores) == (true is TRUE)
        assert report["signature"].startswith(scores.signature)
        batches = Accumulator(hierarchy=taxa).update(true[1:], PRED[1:]).update(true[:1], PRED[:1])
        assert Accumulator(hierarchy=taxa).merge(batches).compute() == pytest.approx(scores)


def test_the_signature_has_what_affects_a_score(taxa):
    def signature(**params):
        scores = evaluate(TRUE, PRED, y_score=SCORES, classes=NAMES, hierarchy=taxa, **params)
        return pickle.loads(pickle.dumps(scores)).signature

    changes = [
        {},
        {"average": "samples"},
        {"depth": 1},
        {"include_root": True},
        {"thresholds": [0.5]},
        {"thresholds": [0.6]},
        {"labels": ["cat"]},
        {"zero_division": 1},
        {"sample_weight": [1, 2, 1, 1, 1]},
    ]
    assert len({signature(**change) for change in changes}) == len(changes)
    assert signature(n_jobs=2, average="micro", zero_division=0) != signature(average="samples")
    assert signature(n_jobs=2) == signature()
    assert signature(measures="flat_f1", zero_division=0) == signature(measures="flat_f1")
    assert taxa.fingerprint in signature()


def test_work_is_shared(taxa, monkeypatch):
    calls, search = [], lca.Counts
    monkeypatch.setattr(lca, "Counts", lambda *a: calls.append(1) or search(*a))
    names = ["lca_f1", "lca_recall_micro", "lca_fbeta(beta=2)", "flat_f1"]
    assert list(evaluate(TRUE, PRED, measures=names, hierarchy=taxa)) == names
    assert len(calls) == 1


@given(problems(), st.integers(1, 4))
def test_depth(problem, depth):
    edges, *sides = problem
    hierarchy = Hierarchy(edges)

    def lifted(label):
        if hierarchy.depth(label) < depth:
            return {label}
        return {x for x in (label, *hierarchy.ancestors(label)) if hierarchy.depth(x) == depth}

    by_hand = [[set().union(*map(lifted, row)) for row in side] for side in sides]
    options = {"measures": ["flat_f1_macro", "hierarchical_f1", "lca_f1"], "zero_division": 0}
    assert evaluate(*sides, hierarchy=hierarchy, depth=depth, **options) == pytest.approx(
        evaluate(*by_hand, hierarchy=hierarchy, **options)
    )


def test_an_unknown_label_has_no_depth(taxa):
    with pytest.raises(sh.UnknownLabelError, match="'fox'"):
        sh.flat_f1_score(["cat"], ["fox"], hierarchy=taxa, depth=1)
    labels = ["fox", "cat"]
    assert sh.flat_f1_score(labels, labels, hierarchy=taxa, depth=1, handle_unknown="isolate") == 1


def test_prefix():
    codes = Hierarchy([("I", "A00"), ("A00", "A00.1"), ("A00", "A00.2"), ("IX", "I10")])
    options = {"hierarchy": codes, "handle_unknown": "prefix"}
    counts = sh.hierarchical_counts(["A00.1", "A00.19"], ["A00.19", "A00.9"], **options)
    assert np.array(counts).T.tolist() == [[3, 3, 4], [2, 4, 3]]
    with pytest.raises(sh.UnknownLabelError, match="'I04'.* No class is a prefix"):
        sh.hierarchical_f1_score(["I10"], ["I04"], **options)


def test_every_spelling_is_one_label_in_every_figure(write, command):
    terms = "[Term]\nid: 1\n\n[Term]\nid: 2\nalt_id: 9\nis_a: 1\n\n[Term]\nid: 3\nis_a: 1\n"
    files = "-g", write("g", "a\t2\nb\t3\n"), "-p", write("p", "a\t9\nb\t3\n")
    report = command.json(*files, "-H", write("h.obo", terms), "--hemkit")
    assert {*report["scores"].values(), *report["bioasq"].values()} == {1}


class TestClassIds:
    def test_everywhere_a_hierarchy_is_taken(self):
        public = [getattr(sh, x) for x in sh.__all__] + [sh.io.write_arff]
        for item in (x for x in public if not (isinstance(x, type) and issubclass(x, Exception))):
            parameters = inspect.signature(item).parameters
            assert "hierarchy" not in parameters or parameters.keys() & {"id2label", "params"}, item

    def test_analyses_and_folds(self, taxa):
        true, pred = ([NAMES.index(x) for x in side] for side in (TRUE, PRED))
        options = {"hierarchy": taxa, "id2label": NAMES}
        for analyse in (sh.error_analysis, sh.hierarchical_classification_report):
            named = analyse(TRUE, PRED, hierarchy=taxa)
            assert analyse(true, pred, **options).to_dict() == named.to_dict()
        assert sh.explain_sample(0, 1, **options).lca["pred"] == ["animal", "dog"]
        assert sh.information_accretion(true, **options)["animal"] == -np.log2(0.6)
        binarizer = sh.HierarchicalLabelBinarizer(**options)
        assert binarizer.inverse_transform(binarizer.fit_transform(true)) == list(zip(TRUE))
        folds = sh.HierarchicalStratifiedKFold(n_splits=2, **options).split(true, true)
        np.testing.assert_equal(
            list(folds), list(sh.HierarchicalStratifiedKFold(taxa, 2).split(TRUE, TRUE))
        )

    def test_ids_of_paths(self):
        paths = [["A", "x"], ["A", "y"], ["B", "x"]]
        options = {"hierarchy": "paths", "id2label": paths}
        assert sh.hierarchical_f1_score([0, 2], [["A", "y"], ["B", "x"]], **options) == 0.75
        assert sh.fmax_score(np.array([0, 2]), np.eye(3)[[0, 2]], **options) == 1

    @pytest.mark.parametrize(
        ("true", "id2label", "message"),
        [
            ([0, -1], NAMES, "-1, which id2label lacks"),
            ([0, 1], {"cat": 0, "dog": 1}, "from integer ids to labels"),
            ([0, 1], set(NAMES), "a list or a dict"),
        ],
    )
    def test_mistakes(self, true, id2label, message):
        assert sh.flat_f1_score([0, 1], [0, 1], id2label=NAMES) == 1
        with pytest.raises(ValueError, match=message):
            sh.flat_f1_score(true, [0, 1], id2label=id2label)

    def test_an_id_of_weight_0_needs_no_label(self):
        assert sh.flat_f1_score([0, -1], [0, 1], id2label=NAMES, sample_weight=[1, 0]) == 1


class TestAccumulator:
    def test_paths_make_one_tree(self):
        true, pred = [["A", "a"], ["A", "c", "d"], ["B"]], [["A", "b"], ["A", "c", "d"], ["C"]]
        options = {
            "measures": ["neg_mistake_severity", "hierarchical_f1_macro"],
            "hierarchy": "paths",
        }
        parts = [Accumulator(**options).update([t], [p]) for t, p in zip(true, pred)]
        merged = parts[0].merge(parts[1]).merge(parts[2]).compute()
        assert merged == pytest.approx(evaluate(true, pred, **options))
        assert merged["neg_mistake_severity"] == -2.5

    def test_buffers_may_be_reused(self, taxa):
        options = {"hierarchy": taxa, "classes": NAMES, "measures": ["fmax", "map", "flat_f1"]}
        epoch, buffer = Accumulator(**options), np.empty((1, 4))
        for true, buffer[0] in zip(TRUE, SCORES):
            epoch.update([true], buffer > 0.5, y_score=buffer)
        assert epoch.compute() == pytest.approx(
            evaluate(TRUE, SCORES > 0.5, y_score=SCORES, **options)
        )

    def test_batches_may_name_their_columns_in_other_orders(self, taxa):
        frame = pd.DataFrame(SCORES - 0.5, columns=NAMES)
        pairs = [list(zip(NAMES, row))[i % 3 :] for i, row in enumerate(frame.to_numpy())]
        for whole, rows in [
            (frame, [frame.iloc[[i], :: (-1) ** i] for i in range(5)]),
            (pairs, [[row] for row in pairs]),
        ]:
            epoch = Accumulator(["fmax", "neg_smin"], hierarchy=taxa)
            for true, row in zip(TRUE, rows):
                epoch.update([true], y_score=row)
            expected = evaluate(TRUE, y_score=whole, measures=["fmax", "neg_smin"], hierarchy=taxa)
            assert epoch.compute() == pytest.approx(expected)

    def test_sums_do_not_grow(self, taxa):
        names = ["lca_f1", "flat_f1_macro", "map", "fmax(thresholds=[0.5])"]
        epoch, sizes = Accumulator(names, hierarchy=taxa, classes=NAMES), []
        for _ in range(2):
            for _ in range(100):
                epoch.update(TRUE, PRED, y_score=SCORES)
            sizes.append(len(pickle.dumps(epoch)))
        assert sizes[1] < sizes[0] + 50

    def test_a_refused_batch_changes_nothing(self, taxa):
        epoch = Accumulator("hierarchical_f1", hierarchy=taxa).update(["cat"], ["dog"])
        with pytest.raises(sh.UnknownLabelError, match="'fox'"):
            epoch.update(["cat"], ["fox"])
        assert epoch.update([None], ["cat"]).compute() == {"hierarchical_f1": 0.5}
        with pytest.raises(ValueError, match="no samples"):
            epoch.reset().compute()

    def test_a_late_error_names_the_sample(self, taxa):
        epoch = Accumulator("neg_tree_distance", hierarchy=taxa).update(TRUE, PRED)
        assert epoch.compute() == {"neg_tree_distance": -1.6}
        with pytest.raises(ValueError, match="sample 6 of y_pred has 2"):
            epoch.update(["cat", "cat"], [["cat"], ["cat", "oak"]]).compute()

    @pytest.mark.parametrize(
        "other", [{"measures": ["lca_f1"]}, {"average": "macro"}, {"hierarchy": "paths"}]
    )
    def test_only_like_merges_with_like(self, taxa, other):
        options = {"measures": ["hierarchical_f1"], "hierarchy": taxa}
        alike = Accumulator(**options).update(TRUE, PRED)
        assert Accumulator(**options).merge(alike).compute() == alike.compute()
        with pytest.raises(ValueError, match="cannot merge"):
            Accumulator(**options).merge(Accumulator(**options | other))


def test_each_parameter_is_checked_alike_everywhere(taxa):
    for name, measure in MEASURES.items():
        for key in (key for key, parameter in measure.parameters.items() if parameter.check):
            params = {"hierarchy": taxa, "beta": 1, **required_by(name, "cat"), key: "wrong"}
            params = {x: value for x, value in params.items() if x in measure.parameters}
            with pytest.raises(ValueError, match=key) as by_function:
                FUNCTIONS[name](TRUE, PRED, **params)
            with pytest.raises(ValueError, match=key) as by_scorer:
                sh.get_scorer(name, **params)
            assert str(by_function.value) == str(by_scorer.value)


@pytest.mark.parametrize(
    "call",
    [
        lambda **names: sh.evaluate(["a", "b"], ["a", "a"], **names),
        lambda **names: sh.Accumulator(**names).update(["a"], ["a"]).compute(),
        lambda **names: sh.evaluate_by(["a"], ["a"], groups=[1], **names)[1],
        lambda **names: sh.get_scorers(**names),
        lambda **names: sh.get_multimetric_scorer(**names).evaluator().requests,
    ],
)
def test_measures_and_metrics_are_two_words_for_one_list(call):
    names = ["flat_recall", "exact_match"]
    assert list(call(measures=names)) == list(call(metrics=names)) == names
    with pytest.raises(ValueError, match="once"):
        call(measures=names, metrics=names)
