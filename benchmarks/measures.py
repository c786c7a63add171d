"""Hard-label measures, against scikit-learn's flat F and against one another."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial

from sklearn.metrics import f1_score

import sklearn_hier as sh
from benchmarks.data import Workload, mesh
from benchmarks.harness import Row, Stored, against, in_new_process, seconds, speed_up, times_peer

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
    yield times_peer("Nine measures in one scorer, time over LCA-F alone", several, one)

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
        yield times_peer(f"Batches of 32, {title}, time over one call", *times)


def run() -> Iterator[Row]:
    data = mesh()
    sides, options = (data.true, data.pred), {"hierarchy": data.hierarchy, "classes": data.classes}
    flat, ours, hierarchical, lca, hemkit = seconds(
        lambda: f1_score(*sides, average="samples"),
        lambda: sh.flat_f1_score(*sides, **options, average="samples"),
        lambda: sh.hierarchical_f1_score(*sides, **options),
        lambda: sh.lca_f1_score(*sides, **options),
        lambda: sh.hemkit_scores(*sides, **options, numbering=data.numbering),
        repeat=15,
    )
    yield against("Flat F, speed over scikit-learn's", ours, flat)
    yield times_peer("Hierarchical F, time over scikit-learn's flat F", hierarchical, flat)
    yield times_peer("Exact LCA-F, time over scikit-learn's flat F", lca, flat)
    yield times_peer("HEMKit-compatible, time over scikit-learn's flat F", hemkit, flat)
    threaded = (partial(sh.lca_f1_score, *sides, **options, n_jobs=count) for count in (2, 1))
    yield speed_up(
        "Exact LCA-F, two threads over one", *seconds(*threaded, clock=time.perf_counter)
    )

    (resampled,) = seconds(lambda: sh.compare(data.true, [data.pred], metrics="lca_f1", **options))
    yield times_peer("LCA-F with 1,000 resamples, time over LCA-F alone", resampled, lca)

    (analysis,) = seconds(lambda: sh.error_analysis(*sides, **options))
    yield times_peer("error_analysis, time over LCA-F", analysis, lca)
    yield from shared_work(data)

    (build,) = seconds(lambda: sh.Hierarchy(data.edges).graph.closure)
    yield Row("Building the hierarchy and its ancestor table", build, "s")
    with tempfile.TemporaryDirectory() as cache:
        for what in ("compiling", "from the cache"):
            first, _ = in_new_process(FIRST_CALL.format(name="lca_f1_score"), NUMBA_CACHE_DIR=cache)
            yield Row(f"First large LCA call, {what}", first, "s")
