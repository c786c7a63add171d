"""How a truth was written, so that an accumulator can hold its batches to one form."""

from __future__ import annotations

from typing import Any, NamedTuple

from sklearn_hier._labels import listed
from sklearn_hier._targets._forms import Target
from sklearn_hier._utils.frames import Unwrapped

_BARE = "one label a sample"
_ROWS = "a list of rows"


class Layout(NamedTuple):
    """How a truth was written. Later batches must agree, or a squeezed row would be misread."""

    kind: str  # in words, for messages
    levels: list[Any] | None = None  # the names of a frame's columns of paths

    def check_mixes_with(self, other: Layout) -> None:
        kinds = {self.kind, other.kind}
        if len(kinds) > 1 and (_BARE in kinds or _ROWS not in kinds):
            raise ValueError(
                f"y_true was {self.kind} in an earlier batch, and is {other.kind} now. Give every "
                "batch in one form; a batch of one sample keeps its first dimension."
            )
        if not (self.levels and other.levels):
            return
        shared = set(self.levels).intersection(other.levels)
        if any(self.levels.index(name) != other.levels.index(name) for name in shared):
            raise ValueError(
                f"The levels of y_true were {listed(self.levels)} in an earlier batch, and are "
                f"{listed(other.levels)} now. Put them in one order."
            )


def layout_of(y: Unwrapped, target: Target) -> Layout | None:
    """None if it could belong to any form: it has one column, or no label."""
    dimensions = getattr(y.values, "ndim", 1)
    if isinstance(target.names, range):
        return Layout(f"a matrix of {len(target.names):,} unnamed indicators")
    if target.form == "indicator":
        return Layout("a matrix of indicators")
    if target.joined:
        return Layout(_ROWS, y.header)
    if target.width == 1:
        has_label = any(name is not None for name in target.names)
        return Layout(_BARE) if dimensions == 1 and has_label else None
    if dimensions == 1:
        return Layout(_ROWS)
    return Layout(f"a {dimensions}-D table of labels", y.header if target.form == "paths" else None)
