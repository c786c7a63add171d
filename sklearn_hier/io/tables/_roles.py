"""The ways to share a table's columns out among the roles, and what the rules have to go on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._candidate import Known
from sklearn_hier.io.tables._columns import Column, places_of
from sklearn_hier.io.tables._table import Table


class Evidence(NamedTuple):
    table: Table
    ids: Column | None  # None, if the rows go by position
    known: Known

    @property
    def source(self) -> Source:
        return self.table.source

    @property
    def ids_recur(self) -> bool:
        return self.ids is not None and not self.ids.is_unique

    @property
    def is_said_to_have_numbers(self) -> bool:
        return self.source.layout in ("scores", "ranks") or self.source.wants_scores


@dataclass
class Roles:
    """One way to share out the columns. Any others are passed over."""

    layout: str
    labels: Sequence[Column]
    numbers: Sequence[Column] = ()

    @property
    def fields(self) -> dict[str, object]:
        """Its part of a `Reading`."""
        labels, numbers = places_of(self.labels), places_of(self.numbers)
        return {"label_column": labels, "score_column": numbers, "layout": self.layout}

    def __str__(self) -> str:
        if self.layout == "matrix":
            return f"a matrix of {len(self.labels or self.numbers):,} classes"
        kinds = {"levels": "the steps of a path", "pairs": "labels and their scores"}
        text = f"{kinds.get(self.layout, 'labels')} in {_numbered(self.labels)}"
        if self.numbers:
            best = "lowest" if self.layout == "ranks" else "highest"
            text += f", of which the {best} number in {_numbered(self.numbers)} marks the best"
        return text


def _numbered(columns: Sequence[Column]) -> str:
    numbers = [str(place + 1) for place in places_of(columns)]
    if len(numbers) > 4:
        return f"{len(numbers):,} columns from column {numbers[0]} on"
    return f"column {numbers[0]}" if len(numbers) == 1 else f"columns {', '.join(numbers)}"


@dataclass
class Choice:
    """The ways that the evidence leaves, the likeliest first; and what is unclear, if any is."""

    ways: list[Roles]
    unclear: str = ""
    could_be_levels: bool = False


def proved(layout: str, labels: Sequence[Column], numbers: Sequence[Column] = ()) -> Choice:
    return Choice([Roles(layout, labels, numbers)])


def among(choices: Sequence[Choice], unclear: str) -> Choice:
    """The only choice; or, of several, all their ways, with the likeliest of each first."""
    if len(choices) == 1:
        return choices[0]
    likeliest = [choice.ways[0] for choice in choices]
    others = [way for choice in choices for way in choice.ways[1:]]
    return Choice(likeliest + others, unclear, any(choice.could_be_levels for choice in choices))
