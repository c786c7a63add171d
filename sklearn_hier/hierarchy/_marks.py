"""Steps of paths that only fill a level, such as "-", "NA" or "s__"."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Container, Iterable

from sklearn_hier._labels import PADDING_ID
from sklearn_hier._utils.missing import MISSING_MARKS, WORDLIKE_MARKS

Path = tuple[str, ...]
_MARKS = MISSING_MARKS | {str(PADDING_ID)}


def marks_among(steps: Iterable[str]) -> set[str]:
    """Those of the steps that stand for no value."""
    return {step for step in set(steps) if step.strip() in _MARKS}


def could_be_a_name(mark: str) -> bool:
    """Whether people also give this name to real classes, as "NA" to North America."""
    return mark in WORDLIKE_MARKS


def without_padding(path: Path, marks: Container[str], classes: Container[Path] = ()) -> Path:
    """The path without the marks that end it. One that makes it one of the `classes` stays."""
    end = len(path)
    while end and path[end - 1] in marks and path[:end] not in classes:
        end -= 1
    return path[:end]


def padding_marks(paths: Collection[Path]) -> set[str]:
    """The marks that are padding in the paths from which a hierarchy is built.

    One that could be a name is a class, unless it somewhere ends a path without a real sibling.
    """
    marks = marks_among(itertools.chain.from_iterable(paths))
    names = set(filter(could_be_a_name, marks))
    if not names:
        return marks
    above_a_class: set[Path] = set()
    for path in paths:
        above_a_class.update(path[:i] for i, step in enumerate(path) if step not in marks)
    for path in paths:
        for i in range(len(without_padding(path, marks)), len(path)):
            if path[:i] not in above_a_class:
                names.discard(path[i])
    return marks - names
