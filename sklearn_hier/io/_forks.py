"""polars' threads do not survive a fork, after which it would wait for them for ever."""

from __future__ import annotations

import os
import threading
import time
from functools import cache

import polars as pl

_PATIENCE = 5  # seconds, for work that takes a millisecond


def check_polars_works() -> None:
    """Raise an error where polars would hang. It only does if the parent process had used it.

    Nothing tells a process that it was forked before this module was loaded, so each tries once.
    """
    if not _answers_in_time(os.getpid()):
        raise RuntimeError(
            "Files cannot be read in this process: it was forked from one that had used polars, "
            "whose threads do not survive a fork. Start the workers with "
            'multiprocessing.get_context("spawn") or joblib, or read the files before forking.'
        )


@cache
def _answers_in_time(process_id: int) -> bool:
    """The answer is kept under the id of the process, since a fork inherits the cache."""
    probe = threading.Thread(target=_use_the_threads, daemon=True)
    probe.start()
    while True:
        before = time.process_time()
        probe.join(_PATIENCE)
        # Threads that are only busy with other work use the processor, and lost ones do not.
        if not probe.is_alive() or time.process_time() - before < _PATIENCE / 10:
            return not probe.is_alive()


def _use_the_threads() -> None:
    pl.read_csv(b"a,b\n1,2\n1,3\n").lazy().group_by("a").len().collect()
