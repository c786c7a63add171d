"""Carries the other names and the titles of classes over to a hierarchy made from others."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Container, Iterable, Mapping
from typing import Any

from sklearn_hier._labels import Label


def kept_aliases(
    tables: Iterable[Mapping[Label, Label]],
    renamed: Mapping[Label, Label],
    classes: Container[Label],
) -> dict[Label, Label]:
    """The aliases that stand for one of the classes, and are not themselves one.

    The first table that has such an alias decides.
    """
    pairs = [pair for table in tables for pair in table.items()]
    kept = {}
    for alias, old_label in reversed(pairs):
        label = renamed.get(old_label, old_label)
        if label in classes and alias not in classes:
            kept[alias] = label
    return kept


def layered_titles(*tables: Any) -> Mapping[Label, str]:
    """The first table that has a key decides. No table is read before it is needed."""
    kept = [table for table in tables if not isinstance(table, dict) or table]
    return kept[0] if len(kept) == 1 else ChainMap(*kept)
