"""What the command shows of a long wait: notes, and in a terminal, bars. The library is silent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

SHOW_PROGRESS = ContextVar("show_progress", default=False)
#: Takes a sentence on what the user is waiting for.
ANNOUNCE: ContextVar[Callable[[str], None]] = ContextVar("announce", default=lambda text: None)
_QUIET_SECONDS = 1.0


@contextmanager
def progress(total: int, what: str) -> Iterator[Callable[[int], Any]]:
    """Yield a function to call with each amount of work done."""
    if not SHOW_PROGRESS.get():
        yield lambda amount: None
        return
    from tqdm import tqdm

    with tqdm(
        total=total, desc=what, delay=_QUIET_SECONDS, leave=False, unit="", unit_scale=True
    ) as bar:
        yield bar.update
