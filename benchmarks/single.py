"""One label a sample, and small batches: where reading the input is most of the work."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from sklearn.metrics import accuracy_score

import sklearn_hier as sh
from benchmarks.data import generated_edges, mesh
from benchmarks.harness import Row, Stored, in_new_process, seconds, times_peer
from sklearn_hier.evaluation import declared

FIRST_RUN = """
import sklearn_hier as sh
result = sh.lca_f1_score({}, hierarchy=sh.Hierarchy([(1, 2), (1, 3)]))
"""


def million_labels() -> Iterator[Row]:
    """1,000 leaves of a tree; a third of the predictions are drawn at random."""
    tree, rng = sh.Hierarchy(generated_edges(1_111, 10, 0)), np.random.default_rng(0)
    true = rng.integers(1_000, size=1_000_000)
    pred = np.where(rng.random(len(true)) < 0.67, true, rng.integers(1_000, size=len(true)))
    arrays = [np.array(tree.labels[-1_000:])[side] for side in (true, pred)]
    options = {"numbering": {x: i for i, x in enumerate(tree, 1)}, "beta": 2, "hierarchy": tree}
    measures = {name: x for name, x in declared().items() if x.takes.output == "y_pred"}
    names = [x for x in measures if not x.endswith(("precision", "recall", "fbeta", "norm"))]
    names += ["flat_f1_macro", "hierarchical_f1_macro"]
    forms: dict[str, Any] = {
        "NumPy strings": np.asarray,
        "lists": np.ndarray.tolist,
        "pandas categoricals": partial(pd.Series, dtype="category"),
        "polars categoricals": partial(pl.Series, dtype=pl.Categorical),
    }
    (baseline,) = seconds(partial(accuracy_score, *arrays), repeat=3)
    for form, convert in forms.items():
        sides, times = list(map(convert, arrays)), {}
        for name in names:
            taken = measures[name.removesuffix("_macro")].parameters
            params = {key: value for key, value in options.items() if key in taken}
            (times[name],) = seconds(
                partial(sh.evaluate, *sides, measures=name, **params), repeat=3
            )
        hemkit = times.pop("hemkit_lca_f1")
        yield times_peer(
            f"A million {form}, HEMKit-compatible, over accuracy_score", hemkit, baseline
        )
        worst = max(times, key=times.__getitem__)
        what = f"A million {form}, the slowest other measure ({worst})"
        yield times_peer(what, times[worst], baseline)


def icd10_leaves() -> Iterator[Row]:
    """With 10,000 leaves, nearly every wrong prediction makes a pair of its own."""
    icd, rng = sh.Hierarchy.icd10(), np.random.default_rng(0)
    leaves = np.array([code for code in icd.labels if not icd.children(code)])
    true, other = rng.choice(leaves, (2, 1_000_000))
    arrays = true, np.where(rng.random(len(true)) < 0.67, true, other)
    for library, dtype in ((pd, "category"), (pl, pl.Categorical)):
        sides = [library.Series(side, dtype=dtype) for side in arrays]
        jobs = partial(sh.lca_f1_score, *sides, hierarchy=icd), partial(accuracy_score, *arrays)
        what = f"A million {library.__name__} categoricals of ICD-10, LCA-F over accuracy_score"
        yield times_peer(what, *seconds(*jobs, repeat=3))


def small_batches() -> Iterator[Row]:
    data = mesh()
    rows = data.true[:32], data.pred[:32]
    lists = [[[data.classes[i] for i in row] for row in side.tolil().rows] for side in rows]
    for name in ("flat_f1", "hierarchical_f1_macro", "lca_f1"):
        named = sh.get_scorer(name, hierarchy=data.hierarchy, classes=data.classes)
        plain = sh.get_scorer(name, hierarchy=data.hierarchy)
        jobs = partial(named, Stored(), *rows[::-1]), partial(plain, Stored(), *lists[::-1])
        what = f"{name} of 32 sparse rows through a scorer, over lists"
        yield times_peer(what, *seconds(*jobs, repeat=50))


def first_runs() -> Iterator[Row]:
    for kind, sides in (("single-label", "[2], [3]"), ("small multi-label", "[{2, 3}], [{3}]")):

        def process(cache: str | None = None, code: str = FIRST_RUN.format(sides)) -> None:
            with tempfile.TemporaryDirectory() as empty:
                in_new_process(code, NUMBA_CACHE_DIR=cache or empty)

        with tempfile.TemporaryDirectory() as kept:
            times = seconds(process, partial(process, kept), repeat=3)
        yield times_peer(f"The first {kind} LCA run ever, over a later one", *times)


def run() -> Iterator[Row]:
    yield from million_labels()
    yield from icd10_leaves()
    yield from small_batches()
    yield from first_runs()
