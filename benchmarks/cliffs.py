"""Shapes of input on which the time could grow faster than the input does."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import sklearn_hier as sh
from benchmarks.harness import Row, seconds, times_peer


def _errors_on_a_comb(folder: Path, depth: int) -> Callable[[], str]:
    """A chain with a leaf at each node, and 2,000 documents with leaves drawn at random."""
    truth, run, comb = (folder / f"{name}{depth}.tsv" for name in ("truth", "run", "comb"))
    comb.write_text("".join(f"n{i}\tn{i + 1}\nn{i}\tleaf{i}\n" for i in range(depth)))
    rng = np.random.default_rng(0)
    for path in (truth, run):
        leaves = rng.integers(depth, size=2_000)
        path.write_text("".join(f"d{row}\tleaf{leaf}\n" for row, leaf in enumerate(leaves)))

    def job() -> str:
        return str(sh.files.evaluate(truth, run, hierarchy=comb, measures="flat_f1", errors=True))

    return job


def errors_on_a_comb() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for depth in (500, 2_000):
            jobs = [_errors_on_a_comb(Path(folder), size) for size in (depth, depth // 10)]
            what = f"--errors on a comb {depth:,} deep, over one a tenth as deep"
            yield times_peer(what, *seconds(*jobs, repeat=3), 10)


def run() -> Iterator[Row]:
    yield from errors_on_a_comb()
