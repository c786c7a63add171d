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

    See Also
    --------
    Hierarchy : Its ``cycles`` can fuse a cycle into one class.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> Hierarchy([("a", "b"), ("b", "a")])
    Traceback (most recent call last):
    sklearn_hier.exceptions.HierarchyError: The hierarchy has a cycle: a -> b -> a. ...
    """

    cycle: Sequence[Hashable] = ()


class UnknownLabelError(ValueError):
    """Some labels are not in the hierarchy.

    Parameters
    ----------
    message : str
        The cause and the mend.
    labels : list
        The unknown labels; also an attribute.

    See Also
    --------
    hierarchical_f1_score : Its ``handle_unknown`` can accept such labels.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> Hierarchy([("animal", "cat")]).parents("Cat")
    Traceback (most recent call last):
    sklearn_hier.exceptions.UnknownLabelError: 'Cat' is not in the hierarchy (did you mean 'cat'?).
    """

    def __init__(self, message: str, labels: Sequence[Hashable] = ()) -> None:
        super().__init__(message)
        self.labels = list(labels)


class LimitError(ValueError):
    """The input is past one of the documented size limits.

    See Also
    --------
    FileFormatError : Raised for a file that is too large.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy
    >>> Hierarchy([(n, n + 1) for n in range(20_000)])
    Traceback (most recent call last):
    sklearn_hier.exceptions.LimitError: Too many levels in the hierarchy: ...
    """


class FileFormatError(ValueError):
    """A file cannot be read as the format it should have.

    Parameters
    ----------
    path : str
        The file. This and the other parameters are also attributes.
    line : int or None
        Counted from 1; None when the fault has no single place.
    reason : str
        The cause and the mend, without the place.

    See Also
    --------
    io.read_labels : One of the readers that raise it.

    Examples
    --------
    >>> from sklearn_hier import FileFormatError
    >>> print(FileFormatError("run.tsv", 3, "the id is empty."))
    run.tsv, line 3: the id is empty.
    """

    def __init__(self, path: str | os.PathLike[str], line: int | None, reason: str) -> None:
        super().__init__(path, line, reason)
        self.path, self.line, self.reason = os.fspath(path), line, reason

    def __str__(self) -> str:
        name = "standard input" if self.path == "-" else self.path
        return f"{name}, line {self.line}: {self.reason}" if self.line else f"{name}: {self.reason}"
