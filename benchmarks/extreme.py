"""Extreme classification: 50,000 samples, 670,000 classes and 100 scores for each sample.

pyxclib is the fastest peer, but it is on neither PyPI nor conda-forge, and so it is not timed.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from napkinxc import metrics as napkin
from scipy import sparse

import sklearn_hier as sh
from benchmarks.harness import Row, against, seconds, times_peer

N_SAMPLES, N_CLASSES, EACH = 50_000, 670_000, 100


def as_matrix(columns: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    indptr = np.arange(len(columns) + 1, dtype=np.int32) * columns.shape[1]
    arrays = values.ravel(), columns.ravel().astype(np.int32), indptr
    return sparse.csr_array(arrays, (len(columns), N_CLASSES))


def run() -> Iterator[Row]:
    rng, stride = np.random.default_rng(0), N_CLASSES // EACH
    columns = np.arange(EACH) * stride + rng.integers(stride - 1, size=(N_SAMPLES, EACH))
    values = rng.permuted(np.tile(np.arange(1, EACH + 1) / EACH, (N_SAMPLES, 1)), axis=1)
    values = values.astype(np.float32)
    # Three of a sample's five true labels have a score.
    true_columns = columns[:, ::20] + [0, 0, 0, 1, 1]
    true, scores = as_matrix(true_columns, np.ones((N_SAMPLES, 5))), as_matrix(columns, values)
    best_first = np.argsort(-values, axis=1)
    ranked = np.take_along_axis(columns, best_first, axis=1)
    by_rank = as_matrix(ranked, np.take_along_axis(values, best_first, axis=1))

    suite = partial(sh.evaluate, true, suite="xmc")
    classes = np.arange(N_CLASSES)
    whole, one, named, unsorted = seconds(
        lambda: suite(y_score=scores),
        lambda: sh.precision_at_k_score(true, scores, k=5),
        lambda: suite(y_score=scores, classes=classes),
        lambda: suite(y_score=by_rank),
    )
    yield times_peer("precision@5, time over the xmc suite", one, whole)
    # Naming the classes should cost nothing. Two timings of one job differ by up to a tenth.
    yield times_peer("The suite with classes=, time over that without", named, whole, 1.1)
    yield times_peer("The suite on rows stored best first, time over sorted ones", unsorted, whole)

    def peer(true: object, given: object) -> list[float]:
        by_k = [napkin.precision_at_k(true, given, k=5), napkin.ndcg_at_k(true, given, k=5)]
        return [figures[k - 1] for figures in by_k for k in (1, 3, 5)]

    lists = true_columns.tolist(), ranked[:, :5].tolist()
    assert np.allclose(list(suite(y_score=scores).values()), peer(*lists))
    matrices = sparse.csr_matrix(true), sparse.csr_matrix(scores)
    (theirs,) = seconds(lambda: peer(*matrices), repeat=1, warm=False)
    yield against("The suite on matrices, speed over napkinXC", whole, theirs)
    times = seconds(lambda: sh.evaluate(*lists, suite="xmc"), lambda: peer(*lists), repeat=2)
    yield against("The suite on lists of the five best, speed over napkinXC", *times)
