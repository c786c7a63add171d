"""The command, from process start to exit."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, in_new_process, seconds, times_peer

OURS = """
from sklearn_hier.evaluator import main
result = main(["-g", "{0}/truth", "-p", "{0}/predictions", "-q", "-o", "{0}/out"])
assert result == 0
"""
PEER = """
import pandas as pd
from sklearn.metrics import classification_report
true, pred = (pd.read_csv(f"{0}/{{x}}", sep="\\t", header=None) for x in ("truth", "predictions"))
result = classification_report(true[1], pred[1])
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


def run() -> Iterator[Row]:
    program = Path(sys.executable).parent / "sklearn-hier"
    ours, peer = seconds(
        lambda: subprocess.run([program, "--help"], stdout=subprocess.DEVNULL, check=True),
        lambda: subprocess.run([sys.executable, "-c", "import numpy"], check=True),
    )
    yield times_peer("--help, time over importing numpy", ours, peer, 3)

    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        write_documents(large, 1_000_000)
        write_documents(small, 250_000)
        peaks = {}

        def evaluate(folder: str) -> None:
            peaks[folder] = in_new_process(OURS.format(folder))[1]

        ours, quarter, peer = seconds(
            lambda: evaluate(large),
            lambda: evaluate(small),
            lambda: in_new_process(PEER.format(large)),
            repeat=1,
            warm=False,
        )
    yield times_peer("A million documents, time over pandas and scikit-learn", ours, peer, 4)
    yield Row("A million documents, peak memory", peaks[large], "GB", high=1)
    yield times_peer("A million documents, time over 250,000", ours, quarter)
    yield Row("A million documents, memory over 250,000", peaks[large] / peaks[small], "x")
