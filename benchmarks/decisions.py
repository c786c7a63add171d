"""What it costs to turn scores into labels, and what it gains."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import special
from sklearn.frozen import FrozenEstimator

import sklearn_hier as sh
from benchmarks.data import mesh
from benchmarks.harness import Row, seconds, times_peer
from examples import icd10_demo


def tuning() -> Iterator[Row]:
    data = mesh()
    options = {"hierarchy": data.hierarchy, "classes": data.classes}
    scores = data.pred.astype(float)
    scores.data = np.random.default_rng(0).random(scores.nnz)
    scores += scores.multiply(data.true) / 2
    once = partial(sh.hierarchical_f1_score, data.true, data.pred, **options)
    for name in ("hierarchical_f1", "hierarchical_f1_samples"):
        tune = partial(sh.tune_threshold, data.true, scores, scoring=name, **options)
        yield times_peer(f"Tuning {name}, time over one scoring", *seconds(tune, once))


def dense_tuning() -> Iterator[Row]:
    """Six million scores: of a model that knows something, and noise, of which most must pass."""
    rng = np.random.default_rng(0)
    true = (rng.random((2000, 3000)) < 0.005).astype(np.int8)
    informed = special.expit(rng.normal(-5, 1.5, true.shape) + 4 * true).astype(np.float32)
    for kind, scores in (("informed", informed), ("random", rng.random(true.shape, np.float32))):
        tune = partial(sh.tune_threshold, true, scores, scoring="flat_f1")
        times = seconds(tune, partial(np.sort, scores, axis=None))
        yield times_peer(f"Tuning flat F1, dense {kind} scores, time over sorting", *times)


def trees(leaves: int) -> Iterator[tuple[str, sh.Hierarchy]]:
    """Full trees, and one whose nodes each join an earlier one at random."""
    for branching in (10, 2):
        nodes = range(1, leaves + (leaves - 1) // (branching - 1))
        yield (
            f"{branching} children a node",
            sh.Hierarchy([((x - 1) // branching, x) for x in nodes]),
        )
    rng, inner = np.random.default_rng(0), leaves // 10
    edges = [(int(rng.integers(min(x, inner))), x) for x in range(1, inner + leaves)]
    yield "random parents", sh.Hierarchy(edges)


def decoding(size: int) -> Iterator[Row]:
    scores = special.softmax(np.random.default_rng(0).normal(scale=3, size=(size, size)), axis=1)

    def sort_rows() -> None:  # in blocks, as the time to allocate a whole copy varies threefold
        for block in np.array_split(scores, 200):
            np.sort(block)

    for place, (shape, tree) in enumerate(trees(size)):
        leaves = [label for label in tree if not tree.children(label)][-size:]
        decode = partial(sh.decode, scores, hierarchy=tree, classes=leaves)
        jobs = {"hierarchical F": decode, "LCA-F": partial(decode, scoring="lca_f1")}
        jobs |= {} if place else {x: partial(decode, output=x) for x in ("set", "ranking")}
        *times, peer = seconds(*jobs.values(), sort_rows, repeat=2, warm=False)
        for name, ours in zip(jobs, times):
            yield times_peer(f"Decoding {name}, {shape}, time over sorting", ours, peer)
        tracemalloc.start()
        decode()
        peak = tracemalloc.get_traced_memory()[1] / 1e9
        tracemalloc.stop()
        yield Row(f"Decoding, {shape}, memory beyond the input", peak, "GB", high=1)


def decoding_on_mesh() -> Iterator[Row]:
    """Against the one product that weighs every answer against every class."""
    data, rng = mesh(), np.random.default_rng(0)
    options = {"hierarchy": data.hierarchy, "classes": rng.choice(data.classes, 3000, False)}
    scores = special.softmax(rng.normal(scale=3, size=(1000, 3000)), axis=1)
    table = rng.random((3000, len(data.classes)))
    decode = partial(sh.decode, scores, scoring="lca_f1", **options)
    times = seconds(decode, partial(np.matmul, scores, table), repeat=2)
    yield times_peer("Decoding LCA-F on MeSH, time over one product with all gains", *times)


def decoding_on_a_comb() -> Iterator[Row]:
    def job(size: int) -> partial[Any]:
        chain = [(node, node + 1) for node in range(size - 1)]
        comb = sh.Hierarchy(chain + [(node, size + node) for node in range(size)])
        scores = special.softmax(np.random.default_rng(0).normal(0, 3, (1000, size)), axis=1)
        leaves = range(size, 2 * size)
        return partial(sh.decode, scores, hierarchy=comb, classes=leaves, output="set")

    times = seconds(job(1000), job(100), repeat=3)
    yield times_peer("Decoding sets on a comb of 1,000 leaves, time over 100", *times, 12)


def gains() -> Iterator[Row]:
    _, _, train, test, y_train, y_test = icd10_demo.load()
    icd, model = sh.Hierarchy.icd10(), icd10_demo.make_model(0.01).fit(train, y_train)
    for name in ("hierarchical_f1_samples", "lca_f1", "neg_tree_distance"):
        scorer = sh.get_scorer(name, hierarchy=icd)
        rules = {
            "decoder": sh.HierarchicalDecoder(FrozenEstimator(model), hierarchy=icd, scoring=name),
            "tuner": sh.HierarchicalThresholdClassifierCV(model, hierarchy=icd, scoring=name),
        }
        plain = scorer(model, test, y_test)
        for rule, wrapped in rules.items():
            score = scorer(wrapped.fit(train, y_train), test, y_test)
            detail = f"{score:.4f} against {plain:.4f}"
            yield Row(f"Gain of the {rule} on the demo, {name}", score - plain, "", detail=detail)
    conformal = sh.HierarchicalConformalClassifier(model, hierarchy=icd).fit(train, y_train)
    blocks = np.isin(conformal.predict(test).astype(str), y_train).mean()
    detail = f"{blocks:.0%} of answers are blocks; predict has {model.score(test, y_test):.3f}"
    yield Row(
        "Conformal accuracy on the demo, for 0.9", conformal.score(test, y_test), "", detail=detail
    )


def run() -> Iterator[Row]:
    yield from tuning()
    yield from dense_tuning()
    yield from decoding(10_000)
    yield from decoding_on_mesh()
    yield from decoding_on_a_comb()
    yield from gains()
