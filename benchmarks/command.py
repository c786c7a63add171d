"""The command, from process start to exit."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    Row,
    against,
    in_new_process,
    processes,
    seconds,
    times_peer,
)

OURS = """
from sklearn_hier.evaluator import program
result = program([*{1}, "-g", "{0}/truth", "-p", "{0}/predictions", "-o", "{0}/out"])
assert result == 0
"""
PANDAS = """
import pandas as pd
true, pred = (pd.read_csv(f"{0}/{{x}}", sep="\\t", header=None) for x in ("truth", "predictions"))
result = len(true)
"""
PYTREC_EVAL = """
import pytrec_eval
with open("{0}/truth") as judged, open("{0}/predictions") as ranked:
    qrels, run = pytrec_eval.parse_qrel(judged), pytrec_eval.parse_run(ranked)
measures = {{"map", "gm_map", "recip_rank", "set_P", "set_recall", "set_F"}}
values = pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(run).values()
result = sum(query["map"] for query in values) / len(values)
"""


def write_documents(folder: str, count: int) -> None:
    rng = np.random.default_rng(0)
    true = rng.integers(200, size=count)
    pred = np.where(rng.random(count) < 0.7, true, rng.integers(200, size=count))
    for name, labels in (("truth", true), ("predictions", pred)):
        rows = (
            f"doc{i}\tC{label // 10:02}.{label % 10}\n" for i, label in enumerate(labels.tolist())
        )
        Path(folder, name).write_text("".join(rows))


def write_scores(folder: str, count: int) -> None:
    """Ten scored labels for each document, in `count` rows."""
    write_documents(folder, count // 10)
    rng = np.random.default_rng(0)
    labels = (rng.integers(200, size=(count // 10, 1)) + np.arange(10)).ravel() % 200
    rows = (
        f"doc{row // 10}\tC{label // 10:02}.{label % 10}\t{score:.5f}\n"
        for row, (label, score) in enumerate(zip(labels.tolist(), rng.random(count).tolist()))
    )
    Path(folder, "predictions").write_text("".join(rows))


def write_run(folder: str, queries: int, depth: int) -> None:
    """Each query ranks `depth` of five million documents, and a tenth as many are judged."""
    rng = np.random.default_rng(0)
    with Path(folder, "truth").open("w") as qrels, Path(folder, "predictions").open("w") as run:
        for query in range(queries):
            documents = rng.choice(5_000_000, 2 * depth, replace=False).tolist()
            scores = np.sort(rng.random(depth) * 30)[::-1].tolist()
            ranked = enumerate(zip(documents, scores), 1)
            run.writelines(
                f"{query} Q0 D{x} {rank} {score:.6f} bm25\n" for rank, (x, score) in ranked
            )
            qrels.writelines(f"{query} 0 D{x} {rng.integers(3)}\n" for x in documents[::20])


def trec_run(folder: str, queries: int, depth: int) -> Iterator[Row]:
    """Against trec_eval, where it is on the PATH; otherwise against its Python binding."""
    write_run(folder, queries, depth)
    what, peaks = f"A TREC run of {queries:,} by {depth:,}", []

    def ours() -> None:
        peaks.append(in_new_process(OURS.format(folder, ["retrieval"]))[1])

    if shutil.which("trec_eval"):
        name, peer = "trec_eval", ["trec_eval", f"{folder}/truth", f"{folder}/predictions"]
    else:
        name, peer = "pytrec_eval", [sys.executable, "-c", PYTREC_EVAL.format(folder)]
    theirs = partial(subprocess.run, peer, stdout=subprocess.DEVNULL, check=True)
    yield against(f"{what}, speed over {name}", *seconds(ours, theirs, repeat=3))
    yield Row(f"{what}, peak memory", max(peaks), "GB", high=1)


def run() -> Iterator[Row]:
    program = Path(sys.executable).parent / "sklearn-hier"
    ours, peer = seconds(
        lambda: subprocess.run([program, "--help"], stdout=subprocess.DEVNULL, check=True),
        lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True),
    )
    yield times_peer("--help, time over importing numpy", ours, peer)

    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        write_documents(large, 1_000_000)
        write_documents(small, 250_000)
        (ours, quarter, peer), peaks, _ = processes(
            OURS.format(large, ["-q"]), OURS.format(small, ["-q"]), PANDAS.format(large)
        )
        yield times_peer("A million documents, time over pandas reading them", ours, peer)
        yield Row("A million documents, peak memory", peaks[0], "GB", high=1)
        yield times_peer("A million documents, time over 250,000", ours, quarter)
        yield Row("A million documents, memory over 250,000", peaks[0] / peaks[1], "x")

        write_scores(large, 1_000_000)
        (ours, peer), peaks, _ = processes(OURS.format(large, ["-q"]), PANDAS.format(large))
        yield times_peer("A million scores, time over pandas reading them", ours, peer)
        yield Row("A million scores, peak memory", peaks[0], "GB", high=1)

        yield from trec_run(large, 1_000, 1_000)
        yield from trec_run(large, 10_000, 100)
