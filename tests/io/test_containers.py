"""One truth and one run, written in every layout and container, give one score."""

import csv
import gzip
import io
import json
import os
import random
import string
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse

from sklearn_hier.io import join_by_id, read_labels, read_scores

WORDS = ["Flu", "Asthma", "Heart failure", "Gout", "Anaemia", "Otitis media", "Sepsis", "Rash"]
LABELS = {
    "codes": lambda rng: [
        f"{letter}{rng.randrange(10, 99)}.{rng.randrange(9)}" for letter in "ACEIJKMN"
    ],
    "terms": lambda rng: [f"GO:{number:07}" for number in rng.sample(range(10**6), 8)],
    "words": lambda rng: WORDS,
    "numbers": lambda rng: list(map(str, rng.sample(range(11, 999), 8))),
    "decimals": lambda rng: [f"{x}.{rng.randrange(1, 10)}" for x in rng.sample(range(100, 999), 8)],
}
IDS = {
    "prefixed": lambda rng, n: [f"doc{number}" for number in rng.sample(range(1000), n)],
    "numbers": lambda rng, n: list(map(str, rng.sample(range(10**4, 10**6), n))),
    "counted": lambda rng, n: list(map(str, range(n))),
    "words": lambda rng, n: [word(rng) for _ in range(n)],
}


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))


class Side(NamedTuple):
    labels: dict  # from id to a list
    classes: list
    rng: random.Random

    def scored(self, doc, everything=False):
        """(label, score) pairs, in which the document's labels are those above 0.5."""
        others = [x for x in self.classes if x not in self.labels[doc]]
        high = [(x, self.rng.randrange(510, 999) / 1000) for x in self.labels[doc]]
        return high + [
            (x, self.rng.randrange(1, 490) / 1000) for x in others[: 9 if everything else 1]
        ]

    def matrix(self, scores):
        if scores:
            return [[dict(self.scored(doc, True))[x] for x in self.classes] for doc in self.labels]
        return [[int(x in labels) for x in self.classes] for labels in self.labels.values()]


def ragged(side, padding):
    width = max(map(len, side.labels.values()))
    rows = [[doc, *labels, *padding * (width - len(labels))] for doc, labels in side.labels.items()]
    return rows, [f"label{n}" for n in range(1, width + 1)]


def named(side, rows):
    return rows, [word(side.rng), *["score"] * (len(rows[0]) - 2)]


def shuffled(side, rows):
    return side.rng.sample(rows, len(rows))


def with_ids(side, rows):
    return [[doc, *row] for doc, row in zip(side.labels, rows)], side.classes


#: Each gives rows, and the headings of all columns but the first.
TABLES = {
    "rows": lambda side: ragged(side, []),
    "padded": lambda side: ragged(side, ["NA"]),
    "long": lambda side: named(side, [[doc, x] for doc, xs in side.labels.items() for x in xs]),
    "lists": lambda side: named(side, [[doc, repr(xs)] for doc, xs in side.labels.items()]),
    "json lists": lambda side: named(side, [[d, json.dumps(xs)] for d, xs in side.labels.items()]),
    "indicators": lambda side: with_ids(side, side.matrix(False)),
}
SCORE_TABLES = {
    "scores": lambda side: named(
        side, shuffled(side, [[doc, *pair] for doc in side.labels for pair in side.scored(doc)])
    ),
    "pairs": lambda side: named(
        side, [[d, *(f"{x}:{p}" for x, p in side.scored(d))] for d in side.labels]
    ),
    "turns": lambda side: named(side, [[doc, *sum(side.scored(doc), ())] for doc in side.labels]),
    "score matrix": lambda side: with_ids(side, side.matrix(True)),
}


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def delimited(rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue().encode()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book.save)


CONTAINERS = {
    "tsv": lambda rows: delimited(rows, "\t"),
    "csv": lambda rows: delimited(rows, ","),
    "semicolons.gz": lambda rows: gzip.compress(delimited(rows, ";")),
    "xlsx": workbook,
    "parquet": lambda rows: saved(pd.DataFrame(rows[1:], columns=rows[0]).to_parquet),
}


def records(side):
    key, field = word(side.rng), word(side.rng)
    return [{key: doc, field: labels} for doc, labels in side.labels.items()]


def articles(side):
    rows = [{"pmid": doc, "title": "A, b", "labels": xs} for doc, xs in side.labels.items()]
    return json.dumps({"documents": rows}, indent=1)


WHOLE_FILES = {
    "keyed json": lambda side: json.dumps(side.labels),
    "records": lambda side: json.dumps(records(side)),
    "json lines": lambda side: "".join(f"{json.dumps(row)}\n" for row in records(side)),
    "task a": articles,
    "parquet lists": lambda side: saved(pd.DataFrame(records(side)).to_parquet),
    "npy": lambda side: saved(lambda file: np.save(file, side.matrix(False))),
    "npz": lambda side: saved(lambda x: sparse.save_npz(x, sparse.csr_array(side.matrix(False)))),
}
WHOLE_SCORES = {
    "json scores": lambda side: json.dumps({doc: dict(side.scored(doc)) for doc in side.labels}),
    "npz scores": lambda side: saved(lambda file: np.savez_compressed(file, side.matrix(True))),
}
TRUTHS = [*TABLES, *WHOLE_FILES]
RUNS = [*TRUTHS, *SCORE_TABLES, *WHOLE_SCORES]


def written(form, side):
    """A file's content, and how it was written."""
    if writer := (WHOLE_FILES | WHOLE_SCORES).get(form):
        return writer(side), form
    rows, headings = (TABLES | SCORE_TABLES)[form](side)
    even = form not in ("rows", "pairs", "turns")
    container = side.rng.choice(list(CONTAINERS)[: 4 + even])
    needed = container == "parquet" or headings is side.classes
    has_header = needed or (form not in ("pairs", "turns") and side.rng.random() < 0.5)
    rows = [[word(side.rng), *headings], *rows] if has_header else rows
    about = f"{form} in {container}{' with a header' * has_header}: {rows[:3]}"
    return CONTAINERS[container](rows), about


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


def problem(rng, labels, ids):
    classes, docs = LABELS[labels](rng), IDS[ids](rng, rng.randint(12, 30))
    return [
        Side({doc: rng.sample(classes, rng.randint(1, 3)) for doc in docs}, classes, rng)
        for _ in range(2)
    ]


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
        result, story = command.run(*flags), f"{how}\n{how_run}"
        if form == "scores" and how in ("npy", "npz"):  # shuffled rows have no position
            assert result.code == 2, story
            continue
        # Where labels look like numbers or ids like headings, the flags say what the rows are.
        if labels in ("numbers", "decimals") or ids == "words":
            result = command.run(*flags, *spelt_out("g", how), *spelt_out("p", how_run))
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
