"""How often a 95% interval covers the mean score of test sets like its own, by simulation."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import sklearn_hier as sh
from benchmarks.harness import Row

RUNS = 1000


def coverage(what: str, draw: Callable[[], tuple[Any, Any]], name: str, **options: Any) -> Row:
    results = (
        sh.compare(true, {"model": output}, metrics=name, n_resamples=400, **options).results
        for true, output in (draw() for _ in range(RUNS))
    )
    cells = [result["model"][name] for result in results]
    expected = np.mean([cell["score"] for cell in cells])
    covered = np.mean([cell["low"] <= expected <= cell["high"] for cell in cells])
    return Row(f"Coverage of {name}, {what}", float(covered), "", 0.92, 0.99)


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)

    def long_tailed(count: int = 3000, copies: int = 1) -> tuple[Any, Any]:
        true = rng.zipf(1.3, count) % 2000
        pred = np.where(rng.random(count) < 0.7, true, rng.integers(2000, size=count))
        return true.repeat(copies), pred.repeat(copies)

    for name in ("flat_f1", "flat_f1_macro", "flat_f1_weighted"):
        yield coverage("long-tailed", long_tailed, name, zero_division=0)
    every = {"labels": range(2000), "zero_division": 0}
    yield coverage("over all 2,000 classes", long_tailed, "flat_f1_macro", **every)
    groups = np.arange(500) // 5
    yield coverage("100 groups of 5", lambda: long_tailed(100, 5), "flat_f1", groups=groups)

    tree = sh.Hierarchy([(node // 4, node) for node in range(1, 20)])

    def scored() -> tuple[Any, Any]:
        true = rng.integers(5, 20, 200)
        return true, rng.random((200, 15)) + 0.5 * (true[:, None] == np.arange(5, 20))

    for name in ("fmax", "hierarchical_average_precision"):
        yield coverage("200 samples", scored, name, hierarchy=tree, classes=range(5, 20))
