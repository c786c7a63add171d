"""A group's result is what `evaluate` gives for that group alone."""

import math
import pickle
import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sklearn_hier as sh
from tests.helpers import FILES
from tests.helpers.subjects import COUNT, SUBJECTS, as_dense, as_indicators, for_each

pytestmark = pytest.mark.filterwarnings("ignore:.* is undefined")
TRUE, PRED = ["cat", "dog", "oak", "rose"], ["cat", "cat", "oak", "dog"]


def same(expected):
    return pytest.approx(dict(expected), abs=1e-9, nan_ok=True)


def alone(subject, problem, options, **more):
    """What `evaluate` gives; or None, where some figure is undefined."""
    try:
        return sh.evaluate(problem.true, **subject.given(problem), **options, **more)
    except ValueError:
        return None


@pytest.mark.parametrize("seed", range(2))
@for_each(SUBJECTS)
def test_a_group_of_samples_equals_its_slice(subject, seed):
    problem, rng = subject.problem(seed), random.Random(seed)
    groups = rng.sample(["a", None] * (COUNT // 2), COUNT)
    weights = np.array([rng.randint(0, 3) if seed else 1 for _ in range(COUNT)])
    options = subject.options(problem)
    if seed and "violation" not in subject.name:
        options["classes"] = None  # so that each slice names its own
    given = subject.given(problem)
    by = sh.evaluate_by(problem.true, **given, groups=groups, sample_weight=weights, **options)
    assert by.overall == sh.evaluate(problem.true, **given, sample_weight=weights, **options)
    assert list(by) == ["a", None]
    for group, scores in by.items():
        rows = [row for row in range(COUNT) if groups[row] == group]
        expected = alone(subject, problem.of_rows(rows), options, sample_weight=weights[rows])
        assert by.support[group] == np.count_nonzero(weights[rows])
        if expected is None:
            assert any(map(math.isnan, scores.values()))
        else:
            assert scores == same(expected)
            assert (scores.signature, scores.n_empty_truth) == (
                expected.signature,
                expected.n_empty_truth,
            )


@for_each([subject for subject in SUBJECTS if not subject.lacking("labels")])
def test_a_group_of_labels_equals_its_twin(subject):
    problem = subject.problem(0)
    groups = {"most": problem.nodes[:-2], "others": set(problem.nodes[1:])}
    options = subject.options(problem)
    by = sh.evaluate_by(problem.true, **subject.given(problem), label_groups=groups, **options)
    for name, labels in groups.items():
        assert by[name] == subject.twin(replace(problem, labels=sorted(labels)))
        assert by.support[name] == sum(len(true & set(labels)) for true in problem.true)


@pytest.mark.parametrize("policy", ["penalize", "isolate", "ignore"])
@pytest.mark.parametrize("count", [60, 6000])  # Of many samples, distinct pairs are scored once.
def test_the_usual_measures_with_unknown_labels(taxa, policy, count):
    rng = np.random.default_rng(0)
    true, pred = rng.choice(taxa.labels, count), rng.choice([*taxa.labels, "elf", "yeti"], count)
    groups, options = rng.integers(3, size=count), {"hierarchy": taxa, "handle_unknown": policy}
    for group, scores in sh.evaluate_by(true, pred, groups=groups, **options).items():
        expected = sh.evaluate(true[groups == group], pred[groups == group], **options)
        assert scores == same(expected) and scores.unknown == expected.unknown


def test_matrices_and_paths():
    classes = ["cat", "dog", "oak", "rose"]
    true = as_indicators([{label} for label in TRUE], classes)
    scores = as_dense([{label: 0.7, "rose": 0.6} for label in PRED], classes)
    for suite in ("caml", "mimic", "xmc"):
        options = {"classes": classes, "suite": suite}
        by = sh.evaluate_by(true, y_score=scores, groups=list("nsns"), **options)
        assert by["s"] == same(sh.evaluate(true[1::2], y_score=scores[1::2], **options))
    true, pred = [["A", "a"], ["B", "b"], ["B", "c"]], [["A", "a"], ["B", "c"], ["B", "c"]]
    by = sh.evaluate_by(true, pred, groups=[1, 2, 2], hierarchy="paths", suite="htc")
    assert by[1] == same(sh.evaluate(true[:1], pred[:1], hierarchy="paths", suite="htc"))
    by = sh.evaluate_by(true, pred, label_groups="branch", hierarchy="paths")
    assert [by[top]["hierarchical_f1"] for top in [("A",), ("B",)]] == [1, 0.75]


@pytest.mark.parametrize(
    "container",
    [list, pd.Series, pl.Series, pd.Categorical, lambda x: np.array(x, dtype=object)],
)
@pytest.mark.parametrize("times", [1, 300])
def test_missing_values_are_one_group(container, times):
    by = sh.evaluate_by(
        TRUE * times, PRED * times, groups=container(["s", None, "n", None] * times)
    )
    assert by.support == {"n": times, "s": times, None: 2 * times}
    assert by[None]["flat_f1"] == 0


def test_groups_need_not_be_text():
    assert list(sh.evaluate_by(TRUE, PRED, groups=np.array([0.5, np.nan, np.nan, 0.25]))) == [
        0.25,
        0.5,
        None,
    ]
    assert list(sh.evaluate_by([None, *TRUE[1:]], PRED, groups=[(1, "a"), *[(2, "b")] * 3])) == [
        (2, "b")
    ]


def test_an_undefined_score_is_nan():
    true, scores = [{"a"}, set()], [{"a": 1.0}, {"a": 1.0}]
    for ci in (False, True):
        by = sh.evaluate_by(true, y_score=scores, groups=[0, 1], measures=["map"], ci=ci)
        assert by[0]["map"] == 1 and math.isnan(by[1]["map"])


def test_branches_and_bins(taxa):
    titled = taxa.with_titles({"animal": "Animals"}).with_leaves({"mineral": None})
    by = sh.evaluate_by(TRUE, PRED, label_groups="branch", hierarchy=titled)
    listed = sh.evaluate(TRUE, PRED, hierarchy=titled, labels=["plant", "oak", "rose"])
    assert by["plant"] == listed | {"flat_f1_macro": 0.5}  # plant itself is no flat label here
    assert by["plant"].signature != listed.signature
    assert by.support == {"animal": 2, "plant": 2} and "Animals" in repr(by)
    options = {"label_groups": "frequency", "train_counts": {"cat": 51, "dog": 5, "oak": 6}}
    assert sh.evaluate_by(TRUE, PRED, **options).support == {"unseen": 1, "rare": 2, "frequent": 1}
    by = sh.evaluate_by(TRUE, PRED, bins=[0, 5, 50], **options)
    assert by.support == {"0": 1, "1-5": 1, "6-50": 1, "51+": 1}


def test_perfect_answers_are_perfect_in_every_group_of_labels(taxa):
    true = ["cat", "dog", "oak", "rose"]
    groups = {"pets": ["cat", "dog"], "trees": ["oak"]}
    by = sh.evaluate_by(true, true, label_groups=groups, hierarchy=taxa)
    assert {score for scores in by.values() for score in scores.values()} == {1}


def test_counts_follow_ids_and_spellings():
    options = {"label_groups": "frequency", "measures": ["flat_recall"]}
    by = sh.evaluate_by([0, 1], [0, 0], id2label=[1, 0], train_counts=[99, 3], **options)
    assert by == {"rare": {"flat_recall": 0}, "frequent": {"flat_recall": 1}}
    codes = sh.Hierarchy([("A", "A.1"), ("A", "A.2")]).with_spellings({"A1": "A.1"})
    counts = {"A.1": 30, "A1": 30}
    by = sh.evaluate_by(["A1", "A.2"], ["A.1"] * 2, hierarchy=codes, train_counts=counts, **options)
    assert by == {"unseen": {"flat_recall": 0}, "frequent": {"flat_recall": 1}}


def test_intervals_are_those_of_compare(taxa):
    true, pred, groups = TRUE * 20, PRED * 20, list("nnss") * 20
    measures = ["flat_f1_macro", "hierarchical_f1"]
    by = sh.evaluate_by(true, pred, groups=groups, hierarchy=taxa, measures=measures, ci=True)
    compared = sh.compare(TRUE[2:] * 20, [PRED[2:] * 20], hierarchy=taxa, metrics=measures)
    for name, cell in compared.results["system 1"].items():
        assert by.intervals["s"][name] == (cell["low"], cell["high"])
    frame = pickle.loads(pickle.dumps(by)).to_frame()
    assert frame["group"].tolist() == ["n", "s"] and frame["support"].tolist() == [40, 40]
    assert frame["hierarchical_f1_low"][1] == by.intervals["s"]["hierarchical_f1"][0]


def test_findings_name_only_groups_below_the_overall_score():
    true, groups = ["a"] * 62, ["good"] * 40 + ["bad"] * 20 + ["small"] * 2
    pred = ["a"] * 40 + ["a", "b", "b", "b"] * 5 + ["a", "b"]
    (finding,) = sh.evaluate_by(true, pred, groups=groups, ci=True).findings
    assert finding.startswith("The group bad scores 0.250 in flat_f1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either groups"),
        ({"groups": list("nns")}, "each of the 4 samples, but it has 3"),
        ({"groups": "nnss"}, "as a list or a column"),
        ({"groups": pd.Series(list("nnss"), [3, 2, 1, 0])}, "different orders"),
        ({"groups": list("nnss"), "bins": [1]}, "bins only affects"),
        ({"label_groups": "branch"}, "need a hierarchy"),
        ({"label_groups": "rarity"}, "must be a dict"),
        ({"label_groups": {"cat": "pets"}}, "'cat' has 'pets'"),
        ({"label_groups": "frequency"}, "needs train_counts"),
        ({"label_groups": "frequency", "train_counts": {"Cat": 1}}, "none of the labels in use"),
        ({"label_groups": "frequency", "train_counts": {"cat": 1}, "bins": [5, 1]}, "rising"),
        (
            {"label_groups": "branch", "hierarchy": "paths", "measures": ["lca_f1"]},
            "'labels' is not a parameter of lca_f1",
        ),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        sh.evaluate_by(pd.Series(TRUE), PRED, **options)


@pytest.fixture
def flags(write):
    write("h", "animal\tcat\nanimal\tdog\nplant\toak\nplant\trose\n")
    write("g", "id,label,site\n" + rows("d{i},{true},{site}"))
    write("p", "id,label\n" + rows("d{i},{pred}"))
    return ["-g", "g", "-p", "p", "-H", "h"]


def rows(template):
    cells = enumerate(zip(TRUE * 10, PRED * 10, "nnss" * 10))
    return "".join(
        template.format(i=i, true=true, pred=pred, site=site, south=int(site == "s")) + "\n"
        for i, (true, pred, site) in cells
    )


def of_groups(report, measure="hierarchical_f1"):
    return {name: (x["scores"][measure], x["support"]) for name, x in report["groups"].items()}


@pytest.mark.parametrize(
    "truth",
    [
        "Site,id,diagnosis\n" + rows("{site},d{i},{true}"),
        "id\tlabel\tsite\n" + rows("d{i}\t{true}\t{site}") * 2,
        rows('{{"id": "d{i}", "labels": ["{true}"], "site": "{site}"}}'),
    ],
)
def test_by_a_column(flags, write, command, truth):
    write("g", truth)
    assert of_groups(command.json(*flags, "--by", "site")) == {"n": (0.75, 20), "s": (0.5, 20)}


def test_the_column_of_groups_is_no_class_of_a_matrix(write, command):
    write("g", "id,cat,dog,female\na,1,0,1\nb,0,1,1\nc,1,0,0\nd,0,1,\ne,1,0,0\n")
    write("p", "id,label\na,cat\nb,dog\nc,cat\nd,cat\ne,dog\n")
    report = command.json("-g", "g", "-p", "p", "--by", "female")
    assert of_groups(report, "flat_f1") == {"0": (0.5, 2), "1": (1, 2), "(missing)": (0, 1)}


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (rows("d{i}\t{site}"), []),
        ("site;id\n" + rows("{site};d{i}") + "w;another\n", []),
        ("id,age,site\n" + rows("d{i},{south},{site}"), ["--true-column", "sites=site"]),
    ],
)
def test_by_a_file(flags, write, command, text, more):
    report = command.json(*flags, "--by", write("sites", text), *more)
    assert of_groups(report) == {"n": (0.75, 20), "s": (0.5, 20)}


def test_by_lines(write, command):
    flags = ["-g", write("g", rows("{true}")), "-p", write("p", rows("{pred}")), "--lines", "--by"]
    report = command.json(*flags, write("sites", rows("{south}")))
    assert of_groups(report, "flat_f1") == {"0": (0.5, 20), "1": (0.5, 20)}
    assert "41 lines" in command.refusal(*flags, write("sites", "site\n" + rows("{south}")))


@pytest.mark.parametrize(
    "text",
    [
        "cat\tmy pets\ndog\tmy pets\noak\ttrees\n",
        "group,label\nmy pets,cat\nmy pets,dog\ntrees,oak\n",
        "Our groups\n\ncode;group\ncat;my pets\ndog;my\u00a0pets\noak;trees\n",
        "my pets\tcat\tdog\ntrees\toak\n",
        '{"my pets": ["cat", "dog"], "trees": ["oak"]}',
    ],
)
def test_by_label(flags, write, command, text):
    for given in (flags, flags[:4]):
        report = command.json(*given, "--by-label", write("groups", text))
        assert of_groups(report, "flat_f1") == {"my pets": (0.4, 20), "trees": (1, 10)}


def test_by_branch_and_frequency(flags, write, command):
    report = command.json(*flags, "--by-label", "branch")
    assert of_groups(report, "flat_recall") == {"animal": (0.5, 20), "plant": (0.5, 20)}
    by_frequency = ["--by-label", "frequency", "--train-counts", write("n", "cat 99\ndog 9\n")]
    assert list(command.json(*flags, *by_frequency)["groups"]) == ["unseen", "rare", "frequent"]
    assert list(command.json(*flags, *by_frequency, "--bins", "9")["groups"]) == ["0-9", "10+"]


@pytest.mark.parametrize(
    "text", ["cat\ndog\n", "label\ncat\ndog\ncat\n", "cat, dog", '["cat", "dog"]', "cat,A\ndog,B\n"]
)
def test_labels(flags, write, command, taxa, text):
    report = command.json(*flags, "--labels", write("chosen", text))
    assert report["scores"] == same(sh.evaluate(TRUE, PRED, hierarchy=taxa, labels=["cat", "dog"]))
    assert list(report["per_class"]) == ["cat", "dog"]


def test_terms_of_interest(write, command):
    truth, run, obo = (FILES / x for x in ("annotations.tsv", "cafa_run.tsv", "ontology.obo"))
    flags = ["-g", truth, "-p", run, "-H", obo, "--suite", "cafa"]
    terms = ["F:0002", "F:0003"]
    found = command.json(*flags, "--labels", write("terms", "\n".join([*terms, "F:9999"])))
    ((namespace, scores),) = found["namespaces"].items()
    hierarchy = sh.io.read_hierarchy(obo, namespace=namespace, root=None)
    true, given = sh.io.read_labels(truth), {}
    for protein, term, score in re.findall(r"(\S+)\s(\w:\d+)\s(\S+)", run.read_text()):
        given.setdefault(protein, {})[term] = float(score)
    options = {"hierarchy": hierarchy, "handle_unknown": "ignore", "suite": "cafa", "labels": terms}
    expected = sh.evaluate(list(true.values()), y_score=[given.get(x, {}) for x in true], **options)
    assert (scores["fmax"], scores["smin"]) == pytest.approx((expected["fmax"], expected["smin"]))


@pytest.mark.parametrize("output_format", ["text", "csv", "latex", "markdown", "html"])
def test_every_format_has_the_groups(flags, write, command, output_format):
    write("g", "id,label,site\n" + rows("d{i},{true},{true}ville"))
    shown = command.run(*flags, "--by", "site", "--ci", "-qq", "--format", output_format).out
    assert "Scores by group" in shown and "dogville" in shown
    assert output_format in ("csv", "latex") or "The group roseville scores" in shown


def test_compare_by_group(flags, write, command):
    best = write("best", "id,label\n" + rows("d{i},{true}"))
    groups = command.json("compare", *flags, "-p", best, "--by", "site")["groups"]
    differences = {x: groups[x]["systems"][best]["hierarchical_f1"]["difference"] for x in groups}
    assert differences == {"n": 0.25, "s": 0.5}


@pytest.mark.parametrize(
    ("more", "text", "message"),
    [
        ("--by id", "", "40 groups for 40 documents"),
        ("--by sites", "", "no column named 'sites', nor is that a file"),
        ("--by x", "d1\tn\n", "no row for 'd0', 'd2'"),
        ("--by x", rows("d{i},{site}") + "d0,s\n", "line 41: 'd0' is repeated"),
        ("--by x", rows("d{i},{south},{site}"), "--true-column x=COLUMN"),
        ("--by site --by-label branch", "", "not both"),
        ("--by-label frequency", "", "--train-counts"),
        ("--by-label branch --metrics lca_f1", "", "not a parameter of lca_f1"),
        ("--by-label x", "cat\tpets\ndgo\tpets\n", "line 2: 'dgo' is not in the hierarchy"),
        ("--by-label x", "cat\tanimal\noak\tplant\n", "which column holds a known class"),
        ("--labels x", "cta\ndog\n", "--header x=no"),
        ("--labels x", "fir\nelm\n", "none has one"),
        ("--bins 5", "", "no effect"),
    ],
)
def test_the_command_refuses(flags, write, command, more, text, message):
    write("x", text)
    assert message in command.refusal(*flags, *more.split())


def test_a_document_is_in_one_group(flags, write, command):
    write("g", "id,label,site\n" + rows("d{i},{true},{site}") + "d0,dog,s\n")
    assert "the rows of 'd0' differ in 'site'" in command.refusal(*flags, "--by", "site")
