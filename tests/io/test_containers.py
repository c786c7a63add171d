"""One truth and one run, written in every layout and container, give one score."""

import json
import os
import random

import numpy as np
import pytest
from scipy import sparse

from sklearn_hier.io import join_by_id, read_labels, read_scores
from tests.helpers.layouts import IDS, LABELS, RUNS, TRUTHS, problem, written


def spelt_out(name, how):
    """The header and the layout of a file that is a table."""
    form, is_table, rest = how.partition(" in ")
    if not is_table:
        return []
    layouts = {"indicators": "matrix", "score matrix": "matrix", "turns": "pairs", "long": "long"}
    layout = form if form in ("scores", "pairs") else layouts.get(form, "rows")
    flags = ["--layout", f"{name}={layout}"]
    if not rest.startswith("parquet"):
        flags += ["--header", f"{name}={'yes' if 'with a header' in rest else 'no'}"]
    return flags


@pytest.mark.parametrize("form", RUNS)
@pytest.mark.parametrize("labels", LABELS)
def test_one_score(write, command, labels, form):
    for seed in range(int(os.environ.get("LAYOUT_ROUNDS", 4))):
        rng, ids = random.Random(f"{labels} {form} {seed}"), list(IDS)[seed % len(IDS)]
        truth, run = problem(rng, labels, ids)
        (gold, how), (answers, how_run) = written(rng.choice(TRUTHS), truth), written(form, run)
        flags = ["-g", write("g", gold), "-p", write("p", answers), "--format", "json"]
        flags += ["--threshold", 0.5] * (form not in TRUTHS)
        flags += ["--classes", write("c", "\n".join(run.classes))] * ("np" in how[:2] + form[:2])
        story = f"{how}\n{how_run}"
        if form == "scores" and how in ("npy", "npz"):  # shuffled rows have no position
            assert command.run(*flags).code == 2, story
            continue
        # Where labels look like numbers or ids like headings, the flags say what the rows are.
        if labels in ("numbers", "decimals") or ids == "words":
            flags += [*spelt_out("g", how), *spelt_out("p", how_run)]
        result = command.run(*flags)
        assert result.code == 0, f"{story}\n{result.err}"
        pairs = [{(d, x) for d, xs in side.labels.items() for x in xs} for side in (truth, run)]
        expected = len(truth.labels), 2 * len(pairs[0] & pairs[1]) / sum(map(len, pairs))
        report = json.loads(result.out)
        assert (report["n_samples"], report["scores"]["flat_f1"]) == pytest.approx(expected), story


@pytest.mark.parametrize("form", [x for x in RUNS if not x.startswith("np")])
@pytest.mark.parametrize("seed", range(3))
def test_the_library_reads_what_was_written(write, form, seed):
    side, _ = problem(random.Random(f"{form} {seed}"), "codes", "prefixed")
    path = write("file", written(form, side)[0])
    if form in TRUTHS:
        found = read_labels(path)
    else:
        ids, classes, scores = read_scores(path)
        found = {
            doc: np.array(classes)[row]
            for doc, row in zip(ids, sparse.csr_array(scores).toarray() > 0.5)
        }
    assert {x: set(found[x]) for x in found} == {x: set(side.labels[x]) for x in side.labels}


def test_classes_that_are_numbers_above_ids_that_are_words(write):
    path = write("g", "name,401.9,250\nann,1,0\nbob,1,1\n")
    assert read_labels(path) == {"ann": ("401.9",), "bob": ("401.9", "250")}


def test_join_by_id():
    truth = {"a": ("x",), "b": None, "c": ("y",), "d": ("x",)}
    first, second = {"d": ("y",), "a": ("x",), "b": ("x",)}, {"a": (), "c": ("y",), "d": None}
    assert join_by_id(truth, first, second) == (
        ["a", "c", "d"],
        [("x",), ("y",), ("x",)],
        [("x",), (), ("y",)],
        [(), ("y",), ()],
    )
    assert join_by_id(truth, first, second, missing="skip")[0] == ["a"]
    stranger = {"a": ("x",), "e": ("z",)}
    assert [x[-1] for x in join_by_id(truth, stranger, extra="empty")] == ["e", (), ("z",)]
    with pytest.raises(ValueError, match="has no row for 'e'.* extra='skip'"):
        join_by_id(truth, stranger)


@pytest.mark.parametrize("name", ["plain.tsv", "messy.tsv"])
def test_cafa_predictions(reference, name):
    path, expected = reference / "cafa/go/predictions" / name, {}
    for cells in map(str.split, path.read_text().splitlines()):
        if len(cells) > 2 and cells[1].startswith("GO:"):
            expected[cells[0], cells[1]] = max(float(cells[2]), expected.get(tuple(cells[:2]), 0))
    ids, classes, scores = read_scores(path, layout="scores")
    found = {(ids[i], classes[j]): x for (i, j), x in scores.todok().items() if x}
    assert found == {pair: x for pair, x in expected.items() if x}
