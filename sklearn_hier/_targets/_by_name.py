"""Names win over positions: in a dict of classes, and in a frame's columns of levels."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from sklearn_hier._labels import Label, listed
from sklearn_hier._utils.frames import Unwrapped


def as_id(key: Any) -> Any:
    """A key of an id2label. JSON, in which models keep that table, has only strings as keys."""
    return int(key) if isinstance(key, str) and key.lstrip("-").isdecimal() else key


def _are_positions(values: Iterable[Any]) -> bool:
    values = list(values)
    are_integers = all(isinstance(value, numbers.Integral) for value in values)
    return are_integers and sorted(values) == list(range(len(values)))


def in_column_order(classes: Mapping[Any, Any]) -> list[Label]:
    """The label of each column, from a label2id or an id2label."""
    readings = []
    could_be_label2id = _are_positions(classes.values())
    if could_be_label2id:
        readings.append(sorted(classes, key=classes.__getitem__))
    # Beside values that are positions, keys such as "0" are labels, and no ids kept as JSON.
    keys = list(classes) if could_be_label2id else [as_id(key) for key in classes]
    if _are_positions(keys):
        readings.append([classes[key] for key in sorted(classes, key=as_id)])
    if not readings:
        raise ValueError(
            "A dict of classes must go from each label to its column, or from each column to its "
            f"label, with the columns numbered from 0; got {dict(classes)!r:.80}."
        )
    # A dict of integers can fit both ways, and a guess would silently swap the columns.
    if readings[0] != readings[-1]:
        raise ValueError(
            f"classes={dict(classes)!r:.80} could go from labels to columns, or from columns to "
            "labels. Pass a list with the label of each column."
        )
    return readings[0]


def in_level_order(y: Unwrapped, levels: list[Label] | None, what: str) -> Unwrapped:
    """A frame of paths, with its columns in the order of the `levels` whose names they have."""
    header = y.header
    if not levels or not header:
        return y
    if all(name not in levels or levels.index(name) == i for i, name in enumerate(header)):
        return y
    wanted = levels[: len(header)]
    if set(wanted) != set(header):
        raise ValueError(
            f"The levels of {what} ({listed(header)}) cannot be matched to those of the truth "
            f"({listed(levels)}). Give both the same columns, from the top level down."
        )
    return y._replace(values=y.values[:, list(map(header.index, wanted))], header=wanted)
