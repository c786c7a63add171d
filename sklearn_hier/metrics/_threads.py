"""Runs a compiled kernel over all rows, on one thread or several."""

from __future__ import annotations

import numbers
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from sklearn_hier._progress import progress

_ROWS_A_TURN = 256


def check_n_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None, a number of threads, or -1; got {n_jobs!r}.")


def run_rows(
    kernel: Callable[..., int],
    problem: Any,
    make_scratch: Callable[[], Any],
    out: np.ndarray,
    n_jobs: int | None,
) -> None:
    """Fill `out` by calls of ``kernel(problem, scratch, start, stop, out)``.

    A kernel returns the row it stopped at. It stops early after a fixed amount of work, because
    Ctrl-C only takes effect between calls.
    """
    check_n_jobs(n_jobs)
    starts = iter(range(0, len(out), _ROWS_A_TURN))
    cancelled = threading.Event()

    def work(advance: Callable[[int], Any]) -> None:
        scratch = make_scratch()
        for start in starts:
            row, stop = start, min(start + _ROWS_A_TURN, len(out))
            while row < stop:
                if cancelled.is_set():
                    return
                row = kernel(problem, scratch, row, stop, out)
            advance(stop - start)

    if n_jobs is not None and n_jobs < 0:
        from joblib import cpu_count

        n_jobs = cpu_count() + 1 + n_jobs
    helpers = min((n_jobs or 1) - 1, (len(out) - 1) // _ROWS_A_TURN)
    with ThreadPoolExecutor(max(helpers, 1)) as pool, progress(len(out), "scoring") as advance:
        try:
            futures = [pool.submit(work, advance) for _ in range(helpers)]
            work(advance)
            for future in futures:
                future.result()
        finally:
            cancelled.set()
