"""The suites, against the fastest tools of their fields."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn import metrics

import sklearn_hier as sh
from benchmarks.data import mesh, write_obo
from benchmarks.harness import Row, against, processes, seconds

# It has the same module name as CAFA-evaluator, so the Makefile installs it in a folder of its own.
PROTEA = Path(sys.prefix, "protea")

OURS = """
import json
from sklearn_hier.evaluator import program
flags = "--suite cafa -g {0}/truth -p {0}/runs/run -H {0}/go.obo --format json -o {0}/out"
assert program(flags.split() + ["--ia", "{0}/ia"] * {1}) == 0
result = json.load(open("{0}/out"))["namespaces"]["all"]["smin" + "_weighted" * {1}]
"""
PEER = """
import logging, sys
sys.path.insert(0, "{2}")
from cafaeval.evaluation import cafa_eval
logging.disable()
table, _ = cafa_eval("{0}/go.obo", "{0}/runs", "{0}/truth", "{0}/ia" if {1} else None, n_cpu=2)
result = table["s" + "_w" * {1}].min()
"""


def cafa(folder: Path) -> Iterator[Row]:
    """7,000 proteins with 100 scores each, of which 7 are for true terms."""
    data, rng = mesh(), np.random.default_rng(0)
    write_obo(folder / "go.obo", data.hierarchy)
    (folder / "ia").write_text("".join(f"{x}\t{3 * rng.random():.4f}\n" for x in data.classes))
    (folder / "runs").mkdir()
    with (folder / "truth").open("w") as truth, (folder / "runs/run").open("w") as run:
        for row, true in enumerate(data.true[:7_000].tolil().rows):
            terms = list(dict.fromkeys([*true[:7], *rng.choice(len(data.classes), 120)]))[:100]
            scores = rng.random(100) ** np.where(np.arange(100) < 7, 0.5, 3)
            truth.writelines(f"P{row}\t{data.classes[x]}\n" for x in true)
            run.writelines(f"P{row}\t{data.classes[x]}\t{s:.3f}\n" for x, s in zip(terms, scores))
    for weighted, what in enumerate(["--suite cafa", "--suite cafa --ia"]):
        times, peaks, results = processes(
            *(x.format(folder, weighted, PROTEA) for x in (OURS, PEER))
        )
        assert np.isclose(*results)
        yield against(f"{what}, speed over cafaeval-protea", *times)
        detail = f"{peaks[0]:.2f} GB against {peaks[1]:.2f} GB"
        yield Row(
            f"{what}, memory over cafaeval-protea's",
            peaks[0] / peaks[1],
            "x",
            high=0.2,
            detail=detail,
        )


def mimic() -> Iterator[Row]:
    """3,372 notes by 8,922 codes, of which each note has about 17, with a long tail."""
    rng, shape = np.random.default_rng(0), (3_372, 8_922)
    true = rng.random(shape) < 2.3 / (np.arange(shape[1]) + 5)
    scores = (1 / (1 + np.exp(6 - 2 * rng.standard_normal(shape) - 6 * true))).astype(np.float32)

    def peer() -> list[float]:
        occurs = true.any(axis=0)
        wanted, given = (x[true.any(axis=1)].compress(occurs, axis=1) for x in (true, scores))
        hits = np.take_along_axis(wanted, np.argsort(-given), axis=1).cumsum(axis=1)
        counts = wanted.sum(axis=1)
        return [
            *(metrics.f1_score(wanted, given > 0.5, average=x) for x in ("micro", "macro")),
            metrics.roc_auc_score(true.ravel(), scores.ravel()),
            metrics.roc_auc_score(*(x.compress(occurs, axis=1) for x in (true, scores))),
            *(hits[:, k - 1].mean() / k for k in (5, 8, 15)),
            (hits[range(len(hits)), counts - 1] / counts).mean(),
            metrics.average_precision_score(wanted, given, average="samples"),
            metrics.accuracy_score(wanted, given > 0.5),
        ]

    tables = {}
    (theirs,) = seconds(lambda: tables.update(peer=peer()), repeat=1, warm=False)
    (ours,) = seconds(
        lambda: tables.update(ours=sh.evaluate(true, y_score=scores, suite="mimic")), repeat=3
    )
    assert np.allclose(list(tables["ours"].values()), tables["peer"])
    yield against("The mimic suite, speed over scikit-learn's functions", ours, theirs)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from cafa(Path(folder))
    yield from mimic()
