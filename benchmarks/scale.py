"""A million samples, awkward hierarchies, and Ctrl-C. Each runs in a process of its own."""

import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy import sparse

import sklearn_hier as sh
from benchmarks.data import REFERENCE, generated_edges, mesh
from benchmarks.harness import Row, in_new_process, seconds, speed_up, times_peer
from sklearn_hier.io import load_arff
from sklearn_hier.metrics._kernels import lca_program

MEASURES = {
    "hierarchical": "hierarchical_f1_score",
    "LCA": "lca_f1_score",
    "HEMKit": "hemkit_lca_f1_score",
}


def job(measure: str, copies: int) -> Callable[[], float]:
    data = mesh()
    true, pred = (
        sparse.vstack([side.astype(bool)] * copies, "csr") for side in (data.true, data.pred)
    )
    options = {"hierarchy": data.hierarchy, "classes": data.classes}
    options |= {"numbering": data.numbering} if measure == "HEMKit" else {}
    return lambda: getattr(sh, MEASURES[measure])(true, pred, **options)


def growth(measure: str) -> list[float]:
    return seconds(job(measure, 10), repeat=3) + seconds(job(measure, 100), repeat=1, warm=False)


def macro_comparison() -> None:
    """The second system has each sample's neighbour's labels, so nearly every class differs."""
    data = mesh()
    true, pred = (sparse.vstack([side] * 10, "csr") for side in (data.true, data.pred))
    systems = pred, pred[np.arange(pred.shape[0]) - 1]
    options = {"hierarchy": data.hierarchy, "classes": data.classes}
    sh.compare(true, systems, metrics="hierarchical_f1_macro", **options)


def awkward_edges(case: str) -> list[Any]:
    rng = random.Random(0)
    if case == "a 300,000-node DAG":
        return [
            (rng.randrange(n), n)
            for n in range(1, 300_000)
            for _ in range(rng.choice([1, 1, 2, 3]))
        ]
    if case == "a chain 5,000 deep":
        return [(n, n + 1) for n in range(5_000)]
    if case == "a ladder with 2^40 paths":
        return [(2 * n + a, 2 * n + 2 + b) for n in range(41) for a in (0, 1) for b in (0, 1)]
    if REFERENCE:
        hierarchy = load_arff(REFERENCE / "arff/clus_go/pheno_GO.test.arff").hierarchy
        return list(hierarchy.to_networkx().edges)
    return generated_edges(3_128, 3, 0.4)


def awkward(case: str, labels_a_side: int) -> tuple[float, str]:
    """Build the hierarchy and score 100 random samples in all three ways."""
    edges, rng = awkward_edges(case), random.Random(1)
    start = time.perf_counter()
    hierarchy = sh.Hierarchy(edges)
    true, pred = (
        [set(rng.sample(hierarchy.labels, labels_a_side)) for _ in range(100)] for _ in range(2)
    )
    numbering = {label: number for number, label in enumerate(hierarchy.labels, 1)}
    refused = []
    for name, function in MEASURES.items():
        try:
            options = {"numbering": numbering} if name == "HEMKit" else {}
            getattr(sh, function)(true, pred, hierarchy=hierarchy, **options)
        except sh.LimitError:
            refused.append(name)
    return time.perf_counter() - start, f"refused: {', '.join(refused)}" if refused else "all exact"


def many_parents(n_parents: int, labels_a_side: int) -> Row:
    """Against the integer program alone, which is what it takes without a search for covers."""
    rng, leaves = random.Random(0), range(n_parents, n_parents + 2_000)
    hierarchy = sh.Hierarchy([(p, x) for x in leaves for p in rng.sample(range(n_parents), 50)])
    sides = [[rng.sample(leaves, labels_a_side) for _ in range(5)] for _ in range(2)]
    score = partial(sh.lca_counts, *sides, hierarchy=hierarchy)
    counts, (ours,) = score(), seconds(score, repeat=3)
    start = time.process_time()
    # The program may give up, and then the gain is even greater than it seems.
    with patch.object(lca_program, "_MOST_COVERED", 0), suppress(sh.LimitError):
        assert np.array_equal(score(), counts)
    alone = time.process_time() - start
    what = f"LCA of {labels_a_side} leaves under 50 of {n_parents:,} parents each"
    return speed_up(f"{what}, speed over the program", ours, alone)


def interruption() -> Row:
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from benchmarks.scale import job; run = job('LCA', 100); job('LCA', 1)()\n"
        "print(flush=True); run()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout is not None
        process.stdout.readline()
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        start = time.perf_counter()
        assert process.wait() == -signal.SIGINT
    return Row(
        "From Ctrl-C to exit, in a run of a million samples",
        time.perf_counter() - start,
        "s",
        high=3,
    )


def run() -> Iterator[Row]:
    for measure in MEASURES:
        (small, large), peak = in_new_process(
            f"from benchmarks.scale import growth; result = growth({measure!r})"
        )
        yield times_peer(f"{measure} F on a million samples, time over 100,000", large, small, 12)
        yield Row(f"{measure} F on a million samples, peak memory", peak, "GB", high=2)
    _, peak = in_new_process("from benchmarks.scale import macro_comparison as run; result = run()")
    yield Row("compare on a macro average of 100,000 samples, peak memory", peak, "GB", high=1)
    cases = {
        "a 300,000-node DAG": 8,
        "a chain 5,000 deep": 2,
        "a ladder with 2^40 paths": 1,
        "500 GO labels a side": 500,
    }
    for case, labels in cases.items():
        (took, outcome), peak = in_new_process(
            f"from benchmarks.scale import awkward; result = awkward({case!r}, {labels})"
        )
        yield Row(f"100 samples on {case}", took, "s", high=60, detail=f"{peak:.2f} GB, {outcome}")
    for n_parents, labels in ((200, 3), (200, 10), (1_000, 5)):
        yield many_parents(n_parents, labels)
    yield interruption()
