"""Writes a truth and a run in every layout and container."""

import csv
import gzip
import io
import json
import random
import string
from typing import NamedTuple

import numpy as np
import openpyxl
import pandas as pd
from scipy import sparse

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


def problem(rng, labels, ids):
    classes, docs = LABELS[labels](rng), IDS[ids](rng, rng.randint(12, 30))
    return [
        Side({doc: rng.sample(classes, rng.randint(1, 3)) for doc in docs}, classes, rng)
        for _ in range(2)
    ]
