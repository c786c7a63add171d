"""Gives the faults of a hierarchy their place in the file that it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sklearn_hier.exceptions import FileFormatError, HierarchyError
from sklearn_hier.io._advice import option
from sklearn_hier.io._text import FilePath


class HierarchyFileError(FileFormatError, HierarchyError):
    """A file was read, but its edges make no hierarchy."""


@contextmanager
def hierarchy_errors(
    path: FilePath, line_of: Callable[[Sequence[Any]], int | None] = lambda cycle: None
) -> Iterator[None]:
    """`line_of` gets the labels of the cycle, if that is the fault."""
    try:
        yield
    except HierarchyError as error:
        reason = str(error).replace('cycles="merge"', option("cycles", "merge"))
        placed = HierarchyFileError(path, line_of(error.cycle), reason)
        placed.cycle = error.cycle
        raise placed from None
