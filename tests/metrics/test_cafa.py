"""CAFA's conventions, against a plain sweep and against CAFA-evaluator's own output."""

import json
import random

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import sklearn_hier as sh
from sklearn_hier import io
from sklearn_hier.plot import HierarchicalPrecisionRecallDisplay
from tests.helpers import FILES
from tests.helpers.strategies import random_problem

EXAMPLE = "--suite", "cafa", "-H", FILES / "ontology.obo", "-g", FILES / "annotations.tsv", "-p"


def plain_curve(hierarchy, true, scores, known, weights, propagate, norm, thresholds):
    def closed(labels):
        return set(labels).union(*map(hierarchy.ancestors, labels))

    def score(row, node):
        below = [score(row, child) for child in hierarchy.children(node)] if propagate else []
        own = row.get(node, 0)
        return own if own and propagate == "fill" else max([own, *below])

    for threshold in thresholds:
        sizes = []
        for labels, row, gone in (x for x in zip(true, scores, map(closed, known)) if x[0]):
            t = closed(labels) - gone
            p = {node for node in hierarchy if score(row, node) >= threshold} - gone
            sizes.append([sum(weights[x] for x in side) for side in (t, p, t & p)])
        t, p, o = np.array(sizes, dtype=float).T
        n, n_pred = (t > 0).sum() if any(known) else len(t), (p > 0).sum()
        first, rest = (
            (n if norm == x else n_pred) or np.inf for x in ("gt", norm.replace("pred", ""))
        )
        precision, recall = (np.divide(o, x, where=x > 0, out=0 * o).sum() for x in (p, t))
        yield [precision / first, recall / rest, (t - o).sum() / rest, (p - o).sum() / rest]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("propagate", ["max", "fill", None])
@pytest.mark.parametrize("norm", ["cafa", "pred", "gt"])
def test_against_a_plain_sweep(seed, propagate, norm, monkeypatch):
    rng = random.Random(seed)
    edges, true, known = random_problem(rng, samples=12)
    hierarchy = sh.Hierarchy(edges, root=None)
    known = known if seed % 2 else [set()] * 12
    scores = [{x: rng.randrange(1, 8) / 8 for x in hierarchy if rng.random() < 0.3} for _ in true]
    weights, thresholds = {x: rng.randrange(4) / 2 for x in hierarchy}, [0.1, 0.3, 0.5, 0.8]
    expected = list(
        plain_curve(hierarchy, true, scores, known, weights, propagate, norm, thresholds)
    )
    matrix = np.array([[row.get(x, 0) for x in hierarchy] for row in scores])
    options = {"hierarchy": hierarchy, "classes": list(hierarchy), "node_weights": weights}
    options |= {"propagate": propagate, "norm": norm, "known": known if seed % 2 else None}
    monkeypatch.setattr("sklearn_hier._utils.limits.BLOCK_ENTRIES", 40 if seed < 3 else 10**6)
    with np.errstate(divide="ignore"):
        forms = [(x, np.array) for x in (scores, matrix, sparse.csr_array(matrix))]
        forms.append((np.log(matrix), np.log))
    for given, scale in forms:
        curve = sh.hierarchical_precision_recall_curve(
            true, given, thresholds=scale(thresholds), **options
        )
        np.testing.assert_allclose(np.array([*curve[1:3], *curve[5:]]).T, expected, atol=1e-12)


def test_known_terms_go_with_the_data(taxa):
    options = {"hierarchy": taxa, "classes": ["cat", "oak"]}
    true, scores, known = (
        [{"cat", "oak"}, None, {"oak"}],
        [[0, 0.9], [0, 0], [0, 0.9]],
        [{"cat"}, (), ()],
    )
    assert (
        sh.fmax_score(true, scores, known=known, **options)
        == 1
        > sh.fmax_score(true, scores, **options)
    )
    epoch = sh.Accumulator(["fmax"], **options)
    for i in range(3):
        epoch.update(true[i : i + 1], y_score=scores[i : i + 1], known=known[i : i + 1])
    assert epoch.compute() == {"fmax": 1} and epoch.compute().signature.endswith("known")
    result = sh.compare(true, [scores], metrics="fmax", known=known, **options)
    assert result.results["system 1"]["fmax"]["score"] == 1
    with pytest.raises(ValueError, match="differs from fold to fold"):
        sh.get_scorer("fmax", known=known, **options)


def test_known_terms_reference(reference):
    for number, case in enumerate(
        json.loads((reference / "fields/cafa_known.json").read_text())["cases"]
    ):
        true, known = (list(map(set, case[side])) for side in ("true", "known"))
        options = {"hierarchy": sh.Hierarchy(case["edges"], root=None), "known": known}
        for propagate in ("max", "fill"):
            grid = np.arange(0.1, 1, 0.1)[: len(case[propagate]["threshold"])]
            options |= {"propagate": propagate, "thresholds": grid}
            curve = sh.hierarchical_precision_recall_curve(true, case["scores"], **options)
            expected = [case[propagate][x] for x in ("precision", "recall", "ru", "mi")]
            np.testing.assert_allclose([*curve[1:3], *curve[5:]], expected, atol=1e-8)
        table = sh.evaluate(true, y_score=case["scores"], suite="cafa", **options)
        assert (table["n_nothing_left"] > 0) == (number >= 8)


FLAGS = {"prop": "--propagate", "th_step": "--threshold-step"}
COLUMNS = {
    "fmax": "f",
    "smin": "s",
    "fmax_micro": "f_micro",
    "fmax_weighted": "f_w",
    "smin_weighted": "s_w",
    "fmax_micro_weighted": "f_micro_w",
}


@pytest.mark.parametrize("run", ["plain.tsv", "messy.tsv"])
def test_gene_ontology_reference(reference, command, run):
    folder = reference / "cafa/go"
    files = ["-g", folder / "ground_truth.tsv", "-p", folder / "predictions" / run]
    files += ["-H", folder / "go_subset.obo", "--ia", folder / "IA.txt"]
    for name, case in json.loads((folder / "expected_best.json").read_text()).items():
        flags = [
            FLAGS.get(key, f"--{key.replace('_', '-')}") + ("" if value is True else f"={value}")
            for key, value in case["options"].items()
        ]
        found = command.json("--suite", "cafa", *files, *flags)["namespaces"]
        assert list(found) == sorted(case["best"][run])
        for namespace, best in case["best"][run].items():
            for key, column in COLUMNS.items():
                ours = found[namespace][key], found[namespace][f"{key}_threshold"]
                assert ours == pytest.approx(tuple(best[column].values()), abs=1e-8), (name, key)
                if (path := folder / f"expected_{name}.tsv").exists():
                    rows = pd.read_csv(path, sep="\t").query(
                        "filename == @run and ns == @namespace"
                    )
                    row = rows[np.isclose(rows.tau, ours[1])].iloc[0]
                    assert found[namespace][f"{key}_coverage"] == pytest.approx(
                        row["cov_w" if "weighted" in key else "cov"]
                    )


RUN = (FILES / "cafa_run.tsv").read_text()
ROWS = "".join(RUN.splitlines(True)[2:-1])


@pytest.mark.parametrize(
    "text",
    [
        ROWS.replace("\t", " "),
        ROWS.replace("\t", "  ", 3),
        "protein,term,score\n" + ROWS.replace("\t", ","),
        "EntryID\tGO term\tconfidence\n" + ROWS,
        ROWS.replace("\n", "\tIEA\n"),
        ROWS + "p1\tF:0004\t0.1\np1\tF:9999\t0.9\np3\tF:0002\t0.9\np9\tF:0002\t0.9\np2\tF:0004\n",
        "".join(
            json.dumps(dict(zip(("id", "label", "score"), (a, b, float(c))))) + "\n"
            for a, b, c in map(str.split, ROWS.splitlines())
        ),
    ],
)
def test_runs_as_they_are_saved(text, write, command):
    expected = command.json(*EXAMPLE, FILES / "cafa_run.tsv")["namespaces"]
    assert expected["function"]["fmax"] == pytest.approx(2 * 5 / 6 / (1 + 5 / 6))
    assert command.json(*EXAMPLE, write("p", text))["namespaces"] == expected


def test_truth_with_a_header_and_aspects(write, command):
    rows = (FILES / "annotations.tsv").read_text().replace("\n", "\tBPO\n")
    flags = *EXAMPLE[:4], "-p", FILES / "cafa_run.tsv", "-g"
    found = command.json(*flags, write("g", "EntryID\tterm\taspect\n" + rows))["namespaces"]
    assert found == command.json(*flags, FILES / "annotations.tsv")["namespaces"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (ROWS.replace("\t0.", "\t"), [], "must be probabilities"),
        (ROWS + "p1\tF:00", [], "cut off"),
        (ROWS * 100 + "p1\tF:0002\thigh\n", [], "'high' is no score"),
        (ROWS.replace(":", "_"), [], "is in the ontology"),
        (ROWS.replace("p", "q"), [], "share no id"),
        ("p1\tF:0004\np2\tF:0003\n", [], "need scores"),
        (ROWS, ["--ia", FILES / "numbering.tsv"], "no weight for any term"),
        (ROWS, ["--ia", FILES / "annotations.tsv"], "expected a label and a number"),
        (ROWS, ["--top-k", 1], "takes none of the flags"),
    ],
)
def test_refusals(text, flags, message, write, command):
    assert message in command.refusal(*EXAMPLE, write("p", text), *flags)


def test_known_file_intervals_and_page(write, command):
    flags = *EXAMPLE, FILES / "cafa_run.tsv", "--known", write("k", "p1\tP:0002\np1\tF:0002\n")
    report = command.json(*flags, "--ci", "--ia", FILES / "accretion.tsv")
    assert [x["n_nothing_left"] for x in report["namespaces"].values()] == [0, 1]
    assert list(report["intervals"]["function"]) == list(COLUMNS)
    assert "Precision and recall" in command.run(*flags, "--format", "html").out


def test_namespaces_are_not_pooled():
    whole = io.read_hierarchy(FILES / "ontology.obo")
    with pytest.raises(ValueError, match="each namespace by itself"):
        sh.evaluate([{"F:0002"}], y_score=[{"F:0002": 0.5}], suite="cafa", hierarchy=whole)
    part = whole.subtree("F:0001")
    assert (
        sh.evaluate([{"F:0002"}], y_score=[{"F:0003": 0.5}], suite="cafa", hierarchy=part)["fmax"]
        == 0.5
    )


def test_display_marks_the_scorers_fmax(taxa, blobs):
    model = LogisticRegression().fit(*blobs)
    display = HierarchicalPrecisionRecallDisplay.from_estimator(model, *blobs, hierarchy=taxa)
    (recall,), (precision,) = display.ax_.lines[-1].get_data()
    expected = sh.get_scorer("fmax", hierarchy=taxa)(model, *blobs)
    assert 2 * precision * recall / (precision + recall) == pytest.approx(expected)
