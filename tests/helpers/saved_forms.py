"""More ways to save what saved_files.py generates: other containers, headings and columns, titles,
both sides in one file, levels, and taxonomies.

    python -m tests.helpers.saved_forms FORM 300 1000    # seeds 1,000 to 1,299; prints the faults
    python -m tests.helpers.saved_forms --keep FORM 17   # writes one seed into this folder

Each form takes a seed and a folder, and returns the command's arguments, the right report, and the
flags that name the columns.
"""

import csv
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd

from tests.helpers import saved_files
from tests.helpers.saved_files import IDS, LABELS, OF_NUMBERS, distinct, judged, word

MORE_COLUMNS = {
    "share": lambda r: f"{r.randrange(100)}%",
    "address": lambda r: f"https://example.org/{word(r)}",
    "year": lambda r: str(r.randrange(1990, 2027)),
    "model": lambda r: "bert-base",
    "remark": lambda r: r.choice(["", "", "look again", "unsure, ask"]),
    "milliseconds": lambda r: f"{r.uniform(100, 900):.1f}",
    "language": lambda r: r.choice(["en", "de", "fr"]),
    "time": lambda r: f"2026-03-04T{r.randrange(10, 24)}:{r.randrange(10, 60)}:00",
}
TITLES = [
    [["Results of the second run"]],
    [["Results of the second run"], []],
    [["Coding study", "March 2026"], ["Exported from the register"], []],
    [["# made by a script, version 2"]],
    [["!version: 2.2"], ["!generated-by: a script"]],
    [["## a tool"], ["##format=1"]],
]


def heading(r):
    return r.choice([str.lower, str.title, str.upper, "{}_x".format])(word(r))


def write_text(path, rows, r):
    with open(path, "w", newline="", encoding=r.choice(["utf-8", "utf-8-sig"])) as file:
        csv.writer(file, delimiter=r.choice("\t,;")).writerows(rows)


def write_workbook(path, rows, r):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def as_frame(rows):
    frame = pd.DataFrame(rows[1:], columns=rows[0], dtype=object)
    return frame.where(frame != "", None)


def write_parquet(path, rows, r):
    as_frame(rows).to_parquet(path)


def write_json(path, rows, r):
    orient = r.choice(["lines", "records", "split"])
    as_frame(rows).to_json(path, orient=orient.replace("lines", "records"), lines=orient == "lines")


def flat_f1(pairs):
    return 2 * sum(len(t & p) for t, p in pairs) / sum(len(t) + len(p) for t, p in pairs)


def expected(pairs, n_missing=0):
    return {"n_samples": len(pairs), "n_missing": n_missing, "flat_f1": flat_f1(pairs)}


def dressed(seed, folder):
    """A case of saved_files.py with other headings and columns, in another order and container."""
    case, r = saved_files.generate(seed), random.Random(f"dressed {seed}")
    documents = case.documents = case.documents[: r.choice([8, 40])]
    arguments, _ = saved_files.save(case, len(documents), folder)
    answered = [d for d in documents if r.random() < 0.8] if r.random() < 0.3 else documents
    answered = r.sample(answered, len(answered)) if r.random() < 0.5 else answered
    names = []
    for side, own in (("g", documents), ("p", answered)):
        style, case.documents = case.styles[side], own
        if style.names and r.random() < 0.5:
            style.names = heading(r), heading(r)
        rows, write = (
            saved_files.table(case, side, len(own)),
            r.choice([write_text, write_workbook]),
        )
        # What each column is, so that it can be named wherever it ends up.
        roles = ["labels"] * max(map(len, rows))
        is_extra_last = bool(style.extra) and style.extra != "index"
        last = len(roles) - 1 - is_extra_last
        if style.extra:
            roles[-1 if is_extra_last else 0] = None
        roles[last if style.id_last else int(style.extra == "index")] = "id"
        if style.layout in ("scores", "ranks"):
            roles[last - style.id_last] = "score"
        if style.names:
            rows = [row + [""] * (len(rows[0]) - len(row)) for row in rows]
            for name in r.sample(list(MORE_COLUMNS), r.choice([0, 1, 2])):
                place = r.choice([1 + (style.extra == "index"), len(rows[0])])
                roles.insert(place, None)
                cells = [r.choice([name, heading(r)]), *(MORE_COLUMNS[name](r) for _ in rows[1:])]
                rows = [[*row[:place], cell, *row[place:]] for row, cell in zip(rows, cells)]
            write = r.choice([write, write, write_parquet, write_json])
        if write in (write_text, write_workbook) and r.random() < 0.4:
            rows = r.choice(TITLES) + rows
        write(folder / side, rows, r)
        flags = {"id": "id", "score": "score", "labels": "true" if side == "g" else "pred"}
        for role, flag in flags.items():
            if numbers := ",".join(f"{x}-{x}" for x, own in enumerate(roles, 1) if own == role):
                names += [f"--{flag}-column", f"{folder / side}={numbers}"]
    kept = 1 if case.styles["p"].layout in OF_NUMBERS else None
    pairs = [(set(d.g), set(d.p[:kept]) if d in answered else set()) for d in documents]
    return arguments, expected(pairs, len(documents) - len(answered)), names


SMALL_VOCABULARIES = [
    ["x", "y", "z", "w"],
    ["0", "1"],
    ["1", "2", "3", "4"],
    ["401.9", "250.00", "038.9", "V45.8"],
    ["Heart failure", "Flu", "other", "Acute gout"],
]


def tiny(seed, folder):
    """A few short rows, in which ids, labels and headings look alike."""
    r = random.Random(f"tiny {seed}")
    ids = r.choice(["1 2 3 4 5", "0 1 2 3 4", "d1 d2 d3 d4 d5", "a b c d e", "ann bob cy dora eve"])
    ids, classes, most = (
        ids.split()[: r.randint(2, 5)],
        r.choice(SMALL_VOCABULARIES),
        r.randint(1, 2),
    )
    most = min(most, len(classes) - 1)  # rows of both 0 and 1 would be a matrix
    true = {doc: r.sample(classes, r.randint(1, most)) for doc in ids}
    answered = ids[: r.choice([-1, None, None])]
    predicted = {doc: r.choice([true[doc], r.sample(classes, most)]) for doc in answered}
    has_header, has_scores = r.random() < 0.3, r.random() < 0.3
    names = ["--id-column", "1", "--true-column", "2-"]
    names += (
        ["--pred-column", "2", "--score-column", "3"] if has_scores else ["--pred-column", "2-"]
    )
    for name, side in (("g", true), ("p", predicted)):
        rows = [[doc, label] for doc, labels in side.items() for label in labels]
        header = ["id", "label"]
        if name == "p" and has_scores:
            rows, header = [[*row, f"{r.uniform(0.5, 1):.2f}"] for row in rows], [*header, "score"]
        elif r.random() < 0.7:
            rows = [[doc, *labels] for doc, labels in side.items()]
        write_text(folder / name, [header, *rows] if has_header else rows, r)
    arguments = ["-g", str(folder / "g"), "-p", str(folder / "p"), "--format", "json"]
    arguments += ["--threshold", "0.5"] if has_scores else []
    pairs = [(set(true[doc]), set(predicted.get(doc, ()))) for doc in ids]
    return [*arguments, "--literal-labels"], expected(pairs, len(ids) - len(answered)), names


def one_file(seed, folder):
    """The truth and the predictions as columns of one file, in which ids may recur or be absent."""
    r = random.Random(f"one file {seed}")
    classes, n = (
        distinct(r.choice(list(LABELS.values())), r, r.choice([2, 5, 40])),
        r.choice([6, 50]),
    )
    true = r.choices(classes, k=n)
    predicted = [x if r.random() < 0.6 else r.choice(classes) for x in true]
    names = r.choice(
        [("y_true", "y_pred"), ("label", "prediction"), (heading(r), heading(r)), None]
    )
    sides = [[*(names or [])[:1], *true], [*(names or [])[1:], *predicted]]
    columns = r.sample(sides, 2)
    ids = distinct(r.choice(list(IDS.values())), r, n)
    if names and r.random() < 0.3:
        ids = sorted(r.choices(ids, k=n))
    if r.random() < 0.7:
        columns.insert(0, [r.choice(["id", heading(r)])] * bool(names) + ids)
    if names and r.random() < 0.5:
        name = r.choice(list(MORE_COLUMNS))
        columns.append([name, *(MORE_COLUMNS[name](r) for _ in true)])
    write_text(folder / "f", list(zip(*columns)), r)
    arguments = ["-g", str(folder / "f"), "-p", str(folder / "f"), "--format", "json"]
    numbers = [str([x is side for x in columns].index(True) + 1) for side in sides]
    named = ["--true-column", numbers[0], "--pred-column", numbers[1]]
    return arguments, expected([({t}, {p}) for t, p in zip(true, predicted)]), named


def tree(r, depth):
    """The paths of a tree's leaves."""
    paths = [()]
    for _ in range(depth):
        paths = [(*path, word(r).title()) for path in paths for _ in range(r.randint(2, 3))]
    return paths


def answers(r, paths):
    true = r.choices(paths, k=r.choice([8, 60]))
    return true, [path if r.random() < 0.5 else r.choice(paths) for path in true]


def hierarchical(true, predicted):
    prefixes = [[{x[:n] for n in range(1, len(x) + 1)} for x in side] for side in (true, predicted)]
    return {"n_samples": len(true), "hierarchical_f1": flat_f1(list(zip(*prefixes)))}


def levels(seed, folder):
    """A column for each level, in two files or in one. Paths may stop early."""
    r = random.Random(f"levels {seed}")
    depth = r.randint(2, 4)
    paths = [path[: r.choice([depth, depth, depth - 1])] for path in tree(r, depth)]
    true, predicted = answers(r, paths)
    ids, padding = distinct(r.choice(list(IDS.values())), r, len(true)), r.choice(["", "-", "NA"])
    numbered = [f"level {n + 1}" for n in range(depth)]
    names = r.choice([None, numbered, [heading(r) for _ in numbered]])
    sides = [[[*x, *[padding] * (depth - len(x))] for x in side] for side in (true, predicted)]
    files = ["-g", str(folder / "g"), "-p", str(folder / "p")]
    if r.random() < 0.25:
        header = [f"{side}_l{n + 1}" for side in ("true", "pred") for n in range(depth)]
        rows = [[doc, *t, *p] for doc, t, p in zip(ids, *sides)]
        write_text(folder / "g", [["id", *header], *rows], r)
        files[-1] = files[1]
    else:
        for name, side in zip("gp", sides):
            rows = [["id", *names]] if names else []
            rows += [[doc, *steps] for doc, steps in zip(ids, side)]
            if names and r.random() < 0.4:
                extra = r.choice(list(MORE_COLUMNS))
                rows = [[*rows[0], extra], *([*row, MORE_COLUMNS[extra](r)] for row in rows[1:])]
            write_text(folder / name, rows, r)
    first = 2 + depth * (files[1] == files[-1])
    named = ["--true-column", f"2-{depth + 1}", "--pred-column", f"{first}-{first + depth - 1}"]
    return [*files, "--levels", "--format", "json"], hierarchical(true, predicted), named


def nested(paths, build):
    """`build(path, children)` for each top class, where the children are built alike."""
    below = {}
    for path in paths:
        for n in range(1, len(path) + 1):
            below.setdefault(path[: n - 1], {})[path[:n]] = None

    def built(path):
        return [build(child, built(child)) for child in below.get(path, ())]

    return built(())


def taxonomy(seed, folder):
    """One tree in one of the forms in which taxonomies are published."""
    r = random.Random(f"taxonomy {seed}")
    paths, flags = tree(r, r.randint(2, 3)), []
    nodes = list(dict.fromkeys(path[:n] for path in paths for n in range(1, len(path) + 1)))
    codes = {(): ""}
    for number, node in enumerate(nodes):
        codes[node] = f"{codes[node[:-1]]}{number + 10}"
    names = {node: node[-1] if node else "" for node in codes}
    label = r.choice([codes, names])
    children = {node: [label[x] for x in nodes if x[:-1] == node] for node in nodes}
    header = r.choice([["code", "name", "parent"], [heading(r), heading(r), heading(r)], None])
    code_list = [[codes[x], names[x], codes[x[:-1]]] for x in nodes]
    order = r.choice([[0, 1, 2], [0, 2, 1], [2, 0, 1]])
    tiers = [f"Tier {n + 1}" for n in range(len(paths[0]))]
    tables = {
        "edges": [[label[x[:-1]], label[x]] for x in nodes if x[1:]],
        "headed edges": [["child", "parent"], *([label[x], label[x[:-1]]] for x in nodes)],
        "families": [[label[x], *children[x]] for x in nodes if children[x]],
        "code list": [[row[i] for i in order] for row in [*[header] * bool(header), *code_list]],
        "prefix": [row[:2] for row in [["code", "name"], *code_list]],
        "levels": [
            *r.choice([[], [tiers]]),
            *([label[x[: n + 1]] for n in range(len(x))] for x in r.choice([paths, nodes])),
        ],
        "ids and paths": [[codes[x], " > ".join(x)] for x in nodes],
    }
    documents = {
        "map": {label[x]: children[x] for x in nodes if children[x]},
        "parents": {label[x]: label[x[:-1]] or None for x in nodes},
        "nested": dict(nested(paths, lambda x, below: (label[x], dict(below)))),
        "records": [
            {
                "id": codes[x],
                "name": names[x],
                "child_ids": [codes[y] for y in nodes if y[:-1] == x],
            }
            for x in nodes
        ],
        "records with parents": {
            "version": "2",
            "classes": [{"key": label[x], "parentId": label[x[:-1]] or None} for x in nodes],
        },
        "objects": nested(paths, lambda x, below: {"Name": label[x], "Kinds": below}),
    }
    form = r.choice([*tables, *documents, "product list"])
    if form in ("ids and paths", "product list"):
        label = codes
    if form == "product list":
        lines = [f"{code} - {path}\n" for code, path in tables["ids and paths"]]
        (folder / "h").write_text("".join(["# Version: 2026\n", *lines]))
    elif form in tables:
        write_text(folder / "h", r.choice([[], [], *TITLES]) + tables[form], r)
    else:
        (folder / "h").write_text(json.dumps(documents[form], indent=r.choice([None, 2])))
    true, predicted = answers(r, paths)
    for name, side in (("g", true), ("p", predicted)):
        write_text(folder / name, [[f"d{n}", label[path]] for n, path in enumerate(side)], r)
        flags += [f"-{name}", str(folder / name)]
    said = {
        "code list": {"id-column": order.index(0) + 1, "parent-column": order.index(2) + 1},
        "prefix": {"layout": "prefix", "id-column": 1},
        "levels": {"layout": "levels"},
        "families": {"layout": "families"},
    }.get(form, {})
    named = [x for flag, value in said.items() for x in (f"--{flag}", f"{folder / 'h'}={value}")]
    arguments = [*flags, "-H", str(folder / "h"), "--format", "json"]
    return arguments, hierarchical(true, predicted), named


FORMS = {form.__name__: form for form in (dressed, tiny, one_file, levels, taxonomy)}


def outcome(form, seed, folder):
    arguments, right, names = FORMS[form](seed, folder)

    def is_right(report):
        found = report | report["scores"]
        return all(abs(found.get(key, -1) - value) < 1e-9 for key, value in right.items())

    return judged(arguments, names, is_right)


if __name__ == "__main__":
    if sys.argv[1] == "--keep":
        print(*FORMS[sys.argv[2]](int(sys.argv[3]), Path()), sep="\n")
    else:
        first = int(sys.argv[3]) if sys.argv[3:] else 0
        with tempfile.TemporaryDirectory() as scratch:
            seeds = range(first, first + int(sys.argv[2]))
            results = {seed: outcome(sys.argv[1], seed, Path(scratch)) for seed in seeds}
        print(dict(Counter(results.values())))
        for fault in ("WRONG", "refused"):
            print(fault, *(seed for seed, result in results.items() if result == fault))
