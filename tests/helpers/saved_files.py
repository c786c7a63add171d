"""Generates a truth and a run as people save them, and judges what the command makes of them.

    python -m tests.helpers.saved_files 600      # seeds 0 to 599; prints counts and faults
    python -m tests.helpers.saved_files 600 1000 # seeds 1,000 to 1,599
    python -m tests.helpers.saved_files --keep 17 5  # writes seed 17 here, cut to 5 documents

The command gets no reading flag. Styles that no reader could tell apart are not generated.
"""

import contextlib
import csv
import io
import json
import random
import re
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

BAD_FLAG = re.compile("usage:|has no effect|given twice|is not one of|no column named")


def word(r):
    return "".join(r.choice("bcdfgklmnprst") + r.choice("aeiou") for _ in range(r.randint(3, 4)))


IDS = {
    "from 0": lambda r, i: str(i),
    "from 1": lambda r, i: str(i + 1),
    "pmid": lambda r, i: str(r.randrange(10**6, 10**8)),
    "numbered": lambda r, i: f"doc{i + 1}",
    "hex": lambda r, i: f"{r.getrandbits(48):012x}",
    "file": lambda r, i: f"data/{word(r)}.txt",
    "word": lambda r, i: word(r) + word(r),
    "gene": lambda r, i: word(r).upper() + r.choice(["", "", "1", "2A"]),
}
LABELS = {
    "word": lambda r, i: word(r),
    "phrase": lambda r, i: f"{word(r).title()}, {word(r)} {word(r)}",
    "icd10": lambda r, i: f"{r.choice('ACEIJK')}{r.randrange(10, 99)}.{r.randrange(10)}",
    "icd9": lambda r, i: f"{r.randrange(100, 999)}.{r.randrange(10)}",
    "go": lambda r, i: f"GO:{r.randrange(99999):07d}",
    "class id": lambda r, i: str(i),
    "taxon": lambda r, i: str(r.randrange(1000, 99999)),
}
WHOLE_LABELS = {"class id", "taxon"}
EXTRAS = {  # heading: the cell of document i
    "text": lambda r, i: " ".join(word(r) for _ in range(r.randint(2, 9))),
    "date": lambda r, i: f"2026-0{r.randint(1, 9)}-1{r.randrange(10)}",
    "split": lambda r, i: "test",
    "site": lambda r, i: r.choice(["north", "south"]),
    "fold": lambda r, i: str(i % 5),
    "words": lambda r, i: str(r.randrange(200, 900)),
    "seconds": lambda r, i: f"{r.uniform(1.5, 30):.3f}",
}
WHOLE_EXTRAS, REAL_EXTRAS = {"fold", "words", "index"}, {"seconds"}
USUAL = {
    "id": ["id", "doc_id", "ID", "pmid"],
    "g": ["label", "y_true", "gold"],
    "p": ["label", "y_pred", "prediction"],
}
ODD = {
    "id": ["Patient", "Protein", "Nr"],
    "g": ["Diagnosis", "Befund"],
    "p": ["Diagnosis", "Vorschlag"],
}
OF_LABELS, OF_NUMBERS = (
    ["rows", "rows", "long", "lists", "indicators"],
    ["scores", "ranks", "pairs", "in turn", "matrix"],
)


def style(r, side, labels):
    layout = r.choice(OF_LABELS + OF_NUMBERS * (side == "p"))
    header = r.choice([USUAL, USUAL, ODD] + [None, None] * (layout not in ("indicators", "matrix")))
    extra = r.choice([None] * 8 + [*EXTRAS, "index"])
    if not header and (extra in REAL_EXTRAS or (extra in WHOLE_EXTRAS and labels in WHOLE_LABELS)):
        extra = None
    id_last = r.random() < 0.1 and bool(header or labels not in WHOLE_LABELS)
    return SimpleNamespace(
        layout=layout,
        names=header and (r.choice(header["id"]), r.choice(header[side])),
        extra=extra,
        id_last=id_last,
        clear=header is USUAL or not (header or extra or id_last),
        padding=r.choice([None, "", "NA"]),
        csv={
            "delimiter": r.choice("\t\t,,;|"),
            "quoting": r.choice([csv.QUOTE_MINIMAL] * 3 + [csv.QUOTE_ALL]),
        },
    )


def distinct(make, r, n):
    found = {}
    while len(found) < n:
        found[make(r, len(found))] = None
    return list(found)


def generate(seed):
    r = random.Random(seed)
    kind, most = r.choice(list(LABELS)), r.choice([1, 3])
    classes = distinct(LABELS[kind], r, r.choice([4, 8, 20, 150]))
    styles = {side: style(r, side, kind) for side in "gp"}
    documents = []
    for name in distinct(r.choice(list(IDS.values())), r, r.choice([12, 40, 300])):
        true = r.sample(classes, r.randint(1, most))
        ranked = sorted(classes, key=lambda c: -(r.random() + 0.8 * (c in true)))
        scores = dict(
            zip(
                ranked,
                (f"{x / 10**5:.5f}" for x in sorted(r.sample(range(1, 10**5), len(classes)))[::-1]),
            )
        )
        listed = r.randint(2, 3) if styles["p"].layout in OF_NUMBERS else r.randint(1, most)
        documents.append(SimpleNamespace(id=name, g=true, p=ranked[:listed], scores=scores))
    return SimpleNamespace(
        seed=seed,
        classes=classes,
        styles=styles,
        documents=documents,
        has_hierarchy=r.random() < 0.5,
    )


def cells(layout, labels, scores, classes):
    """One document's rows, without its id."""
    return {
        "rows": lambda: [labels],
        "long": lambda: [[x] for x in labels],
        "lists": lambda: [[repr(labels)]],
        "indicators": lambda: [[str(int(x in labels)) for x in classes]],
        "scores": lambda: [[x, scores[x]] for x in labels],
        "ranks": lambda: [[x, str(i + 1)] for i, x in enumerate(labels)],
        "pairs": lambda: [[f"{x}:{scores[x]}" for x in labels]],
        "in turn": lambda: [[cell for x in labels for cell in (x, scores[x])]],
        "matrix": lambda: [[scores[x] for x in classes]],
    }[layout]()


def headings(layout, name, width, classes):
    if layout in ("indicators", "matrix"):
        return classes
    stems = {"scores": [name, "score"], "in turn": [name, "score"], "ranks": [name, "rank"]}.get(
        layout, [name]
    )
    return (
        stems
        if width == len(stems)
        else [f"{x}{i + 1}" for i in range(width // len(stems)) for x in stems]
    )


def table(case, side, n):
    s, r = case.styles[side], random.Random(case.seed)
    body = [
        (i, d.id, row)
        for i, d in enumerate(case.documents[:n])
        for row in cells(s.layout, getattr(d, side), d.scores, case.classes)
    ]
    width = max(len(row) for *_, row in body)
    padding = (
        "" if s.layout != "rows" or (s.padding is None and (s.extra or s.id_last)) else s.padding
    )

    def line(name, row, extra):
        row = row if padding is None else row + [padding] * (width - len(row))
        row = [*row, name] if s.id_last else [name, *row]
        return [extra, *row] if s.extra == "index" else row + [extra] * bool(s.extra)

    rows = [
        line(name, row, EXTRAS[s.extra](r, i) if s.extra in EXTRAS else str(at))
        for at, (i, name, row) in enumerate(body)
    ]
    if s.names:
        rows.insert(
            0,
            line(
                s.names[0],
                headings(s.layout, s.names[1], width, case.classes),
                "" if s.extra == "index" else s.extra,
            ),
        )
    return rows


def save(case, n, folder):
    """Write the files; return the command's arguments and the right flat F1."""
    arguments = []
    for side in "gp":
        with open(folder / side, "w", newline="") as file:
            csv.writer(file, **case.styles[side].csv).writerows(table(case, side, n))
        arguments += [f"-{side}", str(folder / side)]
    if case.has_hierarchy:
        (folder / "h").write_text(
            "".join(f"group {i % 2}\t{x}\n" for i, x in enumerate(case.classes))
        )
        arguments += ["-H", str(folder / "h")]
    kept = 1 if case.styles["p"].layout in OF_NUMBERS else None
    pairs = [(set(d.g), set(d.p[:kept])) for d in case.documents[:n]]
    f1 = 2 * sum(len(t & p) for t, p in pairs) / sum(len(t) + len(p) for t, p in pairs)
    return [
        *arguments,
        *["--top-k", "1"] * bool(kept),
        "--metrics",
        "flat_f1",
        "--format",
        "json",
    ], f1


def run(arguments):
    from sklearn_hier.evaluator import main

    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main(arguments)
        except SystemExit as stop:
            code = stop.code
    return (None if code else json.loads(out.getvalue())), err.getvalue()


def offers(message):
    """The readings that a refusal offers: its lines of flags, indented by four spaces."""
    return [
        shlex.split(line, comments=True)
        for line in message.splitlines()
        if line.startswith("    -")
    ]


def naming(case, n, folder):
    """The flags with which someone who knows the files would name their columns."""
    flags = []
    for side, label_flag in ("g", "--true-column"), ("p", "--pred-column"):
        style = case.styles[side]
        numbers = list(range(1, max(map(len, table(case, side, n))) + 1))
        if style.extra:
            numbers.pop(0 if style.extra == "index" else -1)
        first = numbers.pop(-1 if style.id_last else 0)
        said = {"--id-column": f"{first}-{first}"}  # A lone number could be a heading.
        if style.layout in ("scores", "ranks"):
            said["--score-column"] = numbers.pop()
        said[label_flag] = f"{numbers[0]}-{numbers[-1]}"
        flags += [x for flag, value in said.items() for x in (flag, f"{folder / side}={value}")]
    return flags


def judged(arguments, names, is_right):
    """What becomes of a user who knows the files: they are read, or asked about and then read.

    A question about columns is answered with the `names`, and any other with each of its lines.
    """
    report, message = run(arguments)
    if report:
        return "right" if is_right(report) else "WRONG"
    if any(map(is_right, _after_each_line(arguments, message))):
        return "asked"
    report, message = run(arguments + names)
    if report:
        return "asked" if is_right(report) else "WRONG"
    return (
        "asked" if any(map(is_right, _after_each_line(arguments + names, message))) else "refused"
    )


def _after_each_line(arguments, message, n_questions=3):
    for line in offers(message) if n_questions else ():
        report, further = run(arguments + line)
        # Each line must be taken as it is printed, and must settle its question.
        assert further != message and not BAD_FLAG.search(further), (arguments, message, further)
        if report:
            yield report
        else:
            yield from _after_each_line(arguments + line, further, n_questions - 1)


def outcome(case, n, folder):
    arguments, f1 = save(case, n, folder)

    def is_right(report):
        is_whole = report["n_samples"] == n and not report["n_missing"]
        return is_whole and abs(report["scores"]["flat_f1"] - f1) < 1e-9

    return judged(arguments, naming(case, n, folder), is_right)


def survey(seeds, judge=outcome):
    """Each seed at its full size and cut to 5 documents.

    A clear case is a full one, with usual headings or a plain layout.
    """
    counts, faults = Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            case = generate(seed)
            for n in (len(case.documents), 5):
                clear = n > 5 and all(s.clear for s in case.styles.values())
                result = judge(case, n, Path(folder))
                counts.update(
                    [result]
                    + ["clear"] * clear
                    + ["clear and right"] * (clear and result == "right")
                )
                if result in ("WRONG", "refused"):
                    faults.append((result, seed, n))
    return counts, sorted(faults)


if __name__ == "__main__":
    if sys.argv[1] == "--keep":
        print(*save(generate(int(sys.argv[2])), int(sys.argv[3]), Path()), sep="\n")
    else:
        first = int(sys.argv[2]) if sys.argv[2:] else 0
        counts, faults = survey(range(first, first + int(sys.argv[1])))
        print(dict(counts), *faults[:30], sep="\n")
