"""Measures that sweep scores up a hierarchy, against sorting those scores."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import sklearn_hier as sh
from benchmarks.data import mesh
from benchmarks.harness import Row, seconds, times_peer


def dense_scores() -> Iterator[Row]:
    """A score for every class but the root: noise, and then a model that knows something."""
    data, rng = mesh(), np.random.default_rng(0)
    kept = [i for i, label in enumerate(data.classes) if label != data.hierarchy.root]
    true, pred = (side[:1000][:, kept] for side in (data.true, data.pred))
    options = {"hierarchy": data.hierarchy, "classes": [data.classes[i] for i in kept]}
    noise = rng.random(true.shape, dtype=np.float32)
    logits = 1.5 * rng.standard_normal(true.shape, dtype=np.float32) - 8
    logits += (7 * pred + 2 * true).toarray().astype(np.float32)
    measures = "hierarchical_average_precision", "fmax", "neg_smin"
    for kind, scores in (("random", noise), ("informed", 1 / (1 + np.exp(-logits)))):
        jobs = [partial(sh.evaluate, true, y_score=scores, measures=x, **options) for x in measures]
        baseline, *times = seconds(partial(np.sort, scores), *jobs, repeat=3)
        for name, ours in zip(measures, times):
            yield times_peer(f"{name}, 1,000 dense {kind} rows, over np.sort", ours, baseline)
        yield from variants(kind, true, scores, options)


def variants(kind: str, true: Any, scores: np.ndarray, options: dict[str, Any]) -> Iterator[Row]:
    """What has to visit every score, against the plain measure."""
    fmax = partial(sh.fmax_score, true, scores, **options)
    area = partial(sh.hierarchical_average_precision_score, true, scores, **options)
    curve = partial(sh.hierarchical_precision_recall_curve, true, scores, **options)
    known = [[options["classes"][i] for i in row[:2]] for row in sparse.lil_array(true).rows]
    weights = np.random.default_rng(0).random(len(scores)) + 0.5
    pairs = {
        "The whole curve": (curve, fmax),
        "Fmax with known terms": (partial(fmax, known=known), fmax),
        'Fmax with propagate="sum"': (partial(fmax, propagate="sum"), fmax),
        'Fmax with propagate="fill"': (partial(fmax, propagate="fill"), fmax),
        "Weighted average precision": (partial(area, sample_weight=weights), area),
    }
    for name, jobs in pairs.items():
        times = seconds(*jobs, repeat=2, warm=False)
        yield times_peer(f"{name}, dense {kind} rows, over the plain measure", *times)


def sparse_scores(copies: int) -> Any:
    """Each prediction of the MeSH workload has a score of its own."""
    data = mesh()
    true, scores = (sparse.vstack([side] * copies, "csr") for side in (data.true, data.pred))
    scores.data = np.random.default_rng(0).random(scores.nnz)
    return partial(sh.fmax_score, true, scores, hierarchy=data.hierarchy, classes=data.classes)


def run() -> Iterator[Row]:
    yield from dense_scores()
    (small,), (large,) = seconds(sparse_scores(3), repeat=3), seconds(sparse_scores(30), repeat=1)
    yield times_peer("Exact Fmax on 300,000 sparse rows, time over 30,000", large, small, 13)
