"""polars' threads do not survive a fork, after which it would wait for them for ever."""

from __future__ import annotations

import multiprocessing
import os
import threading
from functools import cache

import polars as pl

_IMPORTED_IN = os.getpid()
_PATIENCE = 5  # seconds, for work that takes a millisecond


def check_polars_works() -> None:
    """Raise an error where polars would hang. It only does if the parent process had used it."""
    could_be_forked = os.getpid() != _IMPORTED_IN or multiprocessing.parent_process() is not None
    if could_be_forked and not _answers_in_time(os.getpid()):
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
    probe.join(_PATIENCE)
    return not probe.is_alive()


def _use_the_threads() -> None:
    pl.read_csv(b"a,b\n1,2\n1,3\n").lazy().group_by("a").len().collect()
