"""Hard-label measures, against scikit-learn's flat F and HiClass."""

import tempfile
from collections.abc import Iterator
from functools import partial

import hiclass.metrics
import numpy as np
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import sklearn_hier as sh
from benchmarks.data import Workload, mesh
from benchmarks.harness import Row, Stored, in_new_process, seconds, speed_up, times_peer

FIRST_CALL = """
import time, sklearn_hier as sh
function, hierarchy = sh.{name}, sh.Hierarchy([(1, 2), (1, 3)])
start = time.perf_counter()
function([[2, 3]] * 9_999, [[3]] * 9_999, hierarchy=hierarchy)
result = time.perf_counter() - start
"""


def shared_work(data: Workload) -> Iterator[Row]:
    options = {"hierarchy": data.hierarchy, "classes": data.classes}
    families, parts = ("flat", "hierarchical", "lca"), ("precision", "recall", "f1")
    nine = [f"{family}_{part}" for family in families for part in parts]
    scorers = sh.get_multimetric_scorer(nine, **options), sh.get_scorer("lca_f1", **options)
    several, one = seconds(*(partial(x, Stored(), data.pred, data.true) for x in scorers))
    yield times_peer("Nine measures in one scorer, time over LCA-F alone", several, one, 2)

    starts = range(0, data.true.shape[0], 32)
    batches = [(data.true[i : i + 32], data.pred[i : i + 32]) for i in starts]

    def accumulate(names: list[str]) -> None:
        accumulator = sh.Accumulator(names, **options)
        for batch in batches:
            accumulator.update(*batch)
        accumulator.compute()

    for title, names in (
        ("hierarchical F", ["hierarchical_f1"]),
        ("LCA-F", ["lca_f1"]),
        ("nine measures", nine),
    ):
        whole = partial(sh.evaluate, data.true, data.pred, measures=names, **options)
        times = seconds(partial(accumulate, names), whole)
        yield times_peer(f"Batches of 32, {title}, time over one call", *times, 2.5)


def plain_product(data: Workload) -> Row:
    """The peer is given booleans, since with integers it would take twice as long."""
    hierarchy = data.hierarchy
    closed = [{x, *hierarchy.ancestors(x)} - {hierarchy.root} for x in data.classes]
    binarizer = MultiLabelBinarizer(classes=data.classes, sparse_output=True)
    ancestors = binarizer.fit_transform(closed).astype(bool)
    sides = data.true.astype(bool), data.pred.astype(bool)

    def peer() -> float:
        true, pred = (side @ ancestors for side in sides)
        return 2 * true.multiply(pred).nnz / (true.nnz + pred.nnz)

    ours = partial(sh.hierarchical_f1_score, *sides, hierarchy=hierarchy, classes=data.classes)
    assert np.isclose(ours(), peer())
    times = seconds(ours, peer, repeat=15)
    return speed_up("Hierarchical F, speed over a plain SciPy product", *times, 2.5)


def run() -> Iterator[Row]:
    data = mesh()
    sides, options = (data.true, data.pred), {"hierarchy": data.hierarchy, "classes": data.classes}
    flat, ours, hierarchical, lca, two_threads, hemkit = seconds(
        lambda: f1_score(*sides, average="samples"),
        lambda: sh.flat_f1_score(*sides, **options, average="samples"),
        lambda: sh.hierarchical_f1_score(*sides, **options),
        lambda: sh.lca_f1_score(*sides, **options),
        lambda: sh.lca_f1_score(*sides, **options, n_jobs=2),
        lambda: sh.hemkit_scores(*sides, **options, numbering=data.numbering),
        repeat=15,
    )
    yield times_peer("Flat F, time over scikit-learn's", ours, flat, 0.7)
    yield times_peer("Hierarchical F, time over scikit-learn's flat F", hierarchical, flat, 1.3)
    yield plain_product(data)
    yield times_peer("Exact LCA-F, time over scikit-learn's flat F", lca, flat, 2.5)
    yield times_peer("HEMKit-compatible, time over scikit-learn's flat F", hemkit, flat, 8)
    yield speed_up("Exact LCA-F, two threads over one", two_threads, lca, 1.6)

    (resampled,) = seconds(lambda: sh.compare(data.true, [data.pred], metrics="lca_f1", **options))
    yield times_peer("LCA-F with 1,000 resamples, time over LCA-F alone", resampled, lca, 5)

    (analysis,) = seconds(lambda: sh.error_analysis(*sides, **options))
    yield times_peer("error_analysis, time over LCA-F", analysis, lca, 5)
    yield from shared_work(data)

    rng = np.random.default_rng(0)
    steps = rng.integers(10, size=(100_000, 4))
    guesses = np.where(rng.random(steps.shape) < 0.2, rng.integers(10, size=steps.shape), steps)
    true, pred = (
        np.array([[f"n{''.join(row[: i + 1])}" for i in range(4)] for row in side.astype(str)])
        for side in (steps, guesses)
    )
    ours, peer = seconds(
        lambda: sh.hierarchical_f1_score(true, pred, hierarchy="paths"),
        lambda: hiclass.metrics.f1(true, pred),
        repeat=2,
    )
    yield speed_up("Hierarchical F on 100,000 paths, speed over HiClass", ours, peer, 10)

    (build,) = seconds(lambda: sh.Hierarchy(data.edges).graph.closure)
    yield Row("Building the hierarchy and its ancestor table", build, "s", high=0.5)
    with tempfile.TemporaryDirectory() as cache:
        for what, high in (("compiling", 15), ("from the cache", None)):
            first, _ = in_new_process(FIRST_CALL.format(name="lca_f1_score"), NUMBA_CACHE_DIR=cache)
            yield Row(f"First large LCA call, {what}", first, "s", high=high)
