"""One generated workload in each form that users have, and as files. Nothing is tuned to it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer

import sklearn_hier as sh
from benchmarks.data import generated_edges, generated_labels

FORMS = ["lists", "sparse", "dense", "strings", "categoricals"]
EDGES = generated_edges(1_200, 6, 0.1)
HIERARCHY = sh.Hierarchy(EDGES)
CLASSES = sorted(label for label in HIERARCHY if not HIERARCHY.children(label))
TREE = sh.Hierarchy(generated_edges(1_200, 6, 0))
NUMBERING = {label: number for number, label in enumerate(HIERARCHY, 1)}


class Samples:
    """About 5 true and 6 predicted labels among 1,000 leaves, or the first of each."""

    def __init__(self, count: int) -> None:
        self.true = generated_labels(CLASSES, count, 5, seed=3)
        self.pred, self.other = (
            [
                list(dict.fromkeys(own[i % 2 : 3] + guessed))
                for i, (own, guessed) in enumerate(
                    zip(self.true, generated_labels(CLASSES, count, 4, seed))
                )
            ]
            for seed in (4, 5)
        )
        binarize = MultiLabelBinarizer(classes=CLASSES, sparse_output=True).fit_transform
        self.matrices = [binarize(side) for side in (self.true, self.pred, self.other)]
        noise = np.random.default_rng(0).random((count, len(CLASSES))) ** 20
        scores = noise * (1 + 30 * self.matrices[1].toarray()) + 3 * self.matrices[1].toarray()
        self.scores = (scores / scores.sum(axis=1, keepdims=True)).astype(np.float32)
        self.top = sparse.csr_array(self.scores * (self.scores >= np.sort(self.scores)[:, [-30]]))
        rows = sparse.lil_array(self.top)
        self.dicts = [
            {CLASSES[i]: float(x) for i, x in zip(*row)} for row in zip(rows.rows, rows.data)
        ]

    def arguments(self, form: str) -> dict[str, Any]:
        """By the names of our parameters."""
        lists = self.true, self.pred, self.other
        firsts = [np.array([row[0] for row in side]) for side in lists]
        true, pred, other, scores = {
            "lists": [*lists, self.dicts],
            "sparse": [*self.matrices, self.top],
            "dense": [*(side.astype(np.int8).toarray() for side in self.matrices), self.scores],
            "strings": [*firsts, self.scores],
            "categoricals": [
                *(pd.Series(side, dtype="category") for side in firsts),
                pd.DataFrame(self.scores, columns=CLASSES),
            ],
        }[form]
        arguments = {
            "y_true": true,
            "y": true,
            "y_pred": pred,
            "y_score": scores,
            "systems": [pred, other],
            "stages": {"first": other, "second": pred},
            "hierarchy": HIERARCHY,
            "classes": None if form == "lists" else CLASSES,
            "numbering": NUMBERING,
            "train_counts": dict.fromkeys(CLASSES, 9),
        }
        if form == "lists":
            arguments |= {"relevant": dict(enumerate(true)), "ranked": dict(enumerate(scores))}
            arguments |= {"true": true[0], "pred": pred[0]}
        return arguments | {"groups": np.arange(len(self.true)) % 20}

    def write(self, folder: Path) -> None:
        """A file for each reader."""
        true, pred = list(enumerate(self.true)), list(enumerate(self.pred))
        scores = [(i, *pair) for i, row in enumerate(self.dicts) for pair in row.items()]
        shown = {label: f"{number}:{label}" for label, number in NUMBERING.items()}
        tables = {
            "hierarchy": EDGES,
            "numbering": NUMBERING.items(),
            "weights": [(label, number / 7) for label, number in NUMBERING.items()],
            "scores": [(f"d{i}", label, f"{x:.5f}") for i, label, x in scores],
            "sites": [(f"d{i}", f"site {i % 20}") for i, _ in true],
            "qrels": [(i, 0, label, 1) for i, row in true for label in row],
            "run": [(i, "Q0", label, 0, x, "tag") for i, label, x in scores],
            "weka": [
                ["    inst#     actual  predicted error prediction"],
                *(
                    [f"{i + 1:9} {shown[a]:>10} {shown[b]:>10} {'+' * (a != b):>3}   0.5"]
                    for (i, (a, *_)), (b, *_) in zip(true, self.pred)
                ),
            ],
        }
        for name, side in (("true", true), ("pred", pred), ("other", enumerate(self.other))):
            tables[name] = [(f"d{i}", *row) for i, row in side]
        for name, rows in tables.items():
            (folder / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
        questions = [{"id": f"q{i}", "documents": row} for i, row in pred]
        (folder / "bioasq").write_text(json.dumps({"questions": questions}))
