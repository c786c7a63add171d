"""Runs a compiled kernel over all rows, on one thread or several."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np

from sklearn_hier._utils.progress import progress

_FEWEST_ROWS_PER_TURN = 256


def run_rows(
    kernel: Callable[..., int],
    problem: Any,
    make_scratch: Callable[[], Any],
    out: np.ndarray,
    n_jobs: int | None,
    finish: Callable[[np.ndarray, int], None],
) -> None:
    """Fill `out` by calls of ``kernel(problem, scratch, start, stop, out)``.

    A kernel returns the row it stopped at. It stops early after a fixed amount of work, because
    Ctrl-C only takes effect between calls. ``finish(out[start:row], start)`` follows each call, to
    complete or refuse the rows that the kernel gave up on.
    """
    threads = n_jobs or 1
    if threads < 0:
        from joblib import cpu_count

        threads = max(cpu_count() + 1 + threads, 1)
    rows_per_turn = max(_FEWEST_ROWS_PER_TURN, len(out) // 100)
    turns = iter(range(0, len(out), rows_per_turn))  # Each thread takes the next when it is free.
    cancelled = threading.Event()

    def work(advance: Callable[[int], Any]) -> None:
        try:
            scratch = make_scratch()
            for start in turns:
                stop = min(start + rows_per_turn, len(out))
                while start < stop:
                    if cancelled.is_set():
                        return
                    reached = kernel(problem, scratch, start, stop, out)
                    finish(out[start:reached], start)
                    advance(reached - start)
                    start = reached
        except BaseException:
            cancelled.set()
            raise

    helpers = min(threads - 1, (len(out) - 1) // rows_per_turn)
    with progress(len(out), "scoring") as advance, ThreadPoolExecutor(max(helpers, 1)) as pool:
        try:
            futures = [pool.submit(work, advance) for _ in range(helpers)]
            work(advance)
            for future in futures:
                future.result()
        finally:
            cancelled.set()


@contextmanager
def held_interrupts() -> Iterator[list[int]]:
    """Note Ctrl-C in a list, and raise it at the end. In a callback from compiled code it would be
    lost, or come out as another error."""
    pressed: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return
    signal.signal(signal.SIGINT, lambda number, frame: pressed.append(number))
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed:
            raise KeyboardInterrupt
