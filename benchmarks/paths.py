"""Hierarchical F with hierarchy="paths", against HiClass and the loop that people write."""

from collections.abc import Iterator
from functools import partial

import hiclass.metrics
import numpy as np
import pandas as pd

import sklearn_hier as sh
from benchmarks.harness import Row, against, seconds, speed_up

Paths = list[list[str]]
score = partial(sh.hierarchical_f1_score, hierarchy="paths")


def generated_paths(count: int, branching: tuple[int, ...]) -> list[Paths]:
    """A truth and predictions, in which a fifth of the steps are drawn anew."""
    rng, shape = np.random.default_rng(0), (count, len(branching))
    steps, others = rng.integers(branching, size=(2, *shape))
    guesses = np.where(rng.random(shape) < 0.2, others, steps)
    return [
        [
            [f"n{''.join(row[: i + 1])}" for i in range(len(row))]
            for row in side.astype(str).tolist()
        ]
        for side in (steps, guesses)
    ]


def plain_loop(true: Paths, pred: Paths) -> float:
    """It counts the steps that two paths begin with, and checks nothing."""
    shared = steps = 0
    for true_path, path in zip(true, pred):
        steps += len(true_path) + len(path)
        for true_step, step in zip(true_path, path):
            if true_step != step:
                break
            shared += 1
    return 2 * shared / steps


def against_the_loop(branching: tuple[int, ...]) -> tuple[list[float], list[float]]:
    """Our time and the loop's on 48,000 paths: in frames, and in lists."""
    lists = generated_paths(48_000, branching)
    frames = list(map(pd.DataFrame, lists))
    assert np.allclose([score(*lists), score(*frames)], plain_loop(*lists))
    return (
        seconds(partial(score, *frames), lambda: plain_loop(*(x.values.tolist() for x in frames))),
        seconds(partial(score, *lists), partial(plain_loop, *lists)),
    )


def run() -> Iterator[Row]:
    in_frames, in_lists = against_the_loop((9, 8, 3))
    yield against("Paths to 216 leaves in frames, speed over a plain loop", *in_frames)
    # The loop stops at a path's first wrong step, while we must read every string once.
    yield speed_up("Paths to 216 leaves in lists, speed over a plain loop", *in_lists, 0.7)
    in_frames, in_lists = against_the_loop((10, 10, 10, 10))
    yield speed_up("Paths to 10,000 leaves in frames, speed over a plain loop", *in_frames)
    yield speed_up("Paths to 10,000 leaves in lists, speed over a plain loop", *in_lists)

    arrays = list(map(np.array, generated_paths(100_000, (10, 10, 10, 10))))
    times = seconds(partial(score, *arrays), partial(hiclass.metrics.f1, *arrays), repeat=2)
    yield against("100,000 paths in arrays, speed over HiClass", *times)
