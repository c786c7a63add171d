"""The errors that this package raises. All are ``ValueError``s."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence


class HierarchyError(ValueError):
    """The edges do not describe a usable hierarchy.

    Attributes
    ----------
    cycle : sequence
        If a cycle is the cause, its labels from parent to child.
    """

    cycle: Sequence[Hashable] = ()


class UnknownLabelError(ValueError):
    """Some labels are not in the hierarchy.

    Attributes
    ----------
    labels : list
        The unknown labels.
    """

    def __init__(self, message: str, labels: Sequence[Hashable] = ()) -> None:
        super().__init__(message)
        self.labels = list(labels)


class LimitError(ValueError):
    """The input is past one of the documented size limits."""


class FileFormatError(ValueError):
    """A file cannot be read as the format it should have.

    Attributes
    ----------
    path : str
    line : int or None
        Counted from 1; None when the fault has no single place.
    reason : str
        The cause and the mend, without the place.
    """

    def __init__(self, path: str | os.PathLike[str], line: int | None, reason: str) -> None:
        super().__init__(path, line, reason)
        self.path, self.line, self.reason = os.fspath(path), line, reason

    def __str__(self) -> str:
        name = "standard input" if self.path == "-" else self.path
        return f"{name}, line {self.line}: {self.reason}" if self.line else f"{name}: {self.reason}"
