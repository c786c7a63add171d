"""A reading of a table as plain data, and the options that would ask for it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_hier._labels import listed, suggestion
from sklearn_hier.io._advice import Option
from sklearn_hier.io.tables._table import Table

Places = tuple[int, ...]  # of columns, counted from 0
_RANGE = re.compile(r"([1-9][0-9]*)(-([1-9][0-9]*)?)?")


@dataclass(frozen=True)
class Reading:
    """Each field has the name of the option that sets it. None and () leave it unsaid."""

    delimiter: str | None = None
    skip_rows: int | None = None
    header: bool | str | None = None
    layout: str = "rows"
    id_column: Places = ()  # none, if the rows go by position
    label_column: Places = ()  # or the columns of a 0/1 matrix
    score_column: Places = ()  # scores, ranks or grades
    parent_column: Places = ()
    label_separator: str | None = None
    missing_marks: str | None = None
    blank_cells: int | None = None
    uncertain_cells: int | None = None

    @property
    def places(self) -> Places:
        """The columns that have a role."""
        return (*self.id_column, *self.label_column, *self.score_column, *self.parent_column)

    def options(self, table: Table, names: Sequence[str]) -> list[Option]:
        """Those of the named fields that say something, and that the file's container takes."""
        options = []
        for name in names:
            if name not in table.options or (name == "layout" and table.source.levels):
                continue
            value: Any = getattr(self, name)
            if name == "id_column" and not value and "parent_column" not in table.options:
                value = "none"
            elif name.endswith("_column"):
                value = column_names(table, value) or None
            if value is not None:
                options.append(Option(table.source.option_name(name), value, table.source.path))
        return options


def column_names(table: Table, places: Places) -> str:
    """The text from which `named_places` gets these columns back."""
    if len(places) > 2 and places == tuple(range(places[0], places[-1] + 1)):
        to_the_end = places[-1] == len(table.columns) - 1
        span = f"{places[0] + 1}-{'' if to_the_end else places[-1] + 1}"
        if span not in (table.header or ()):
            return span
    return ",".join(_column_name(table, place) for place in places)


def _column_name(table: Table, place: int) -> str:
    header, heading, number = table.header or [], table.name(place), str(place + 1)
    if heading.isidentifier() and _under_heading(table, heading) == [place]:
        return heading
    return f"{number}-{number}" if number in header else number


def named_places(table: Table, given: Sequence[str], required: bool = True) -> Places:
    """The columns that an option names: by heading, by number from 1, or as in 2-5 and 2-."""
    header, width = table.header or [], len(table.columns)
    names = []
    for text in given:
        names += [text] if text in header else text.split(",")
    places: list[int] = []
    for name in names:
        span = _RANGE.fullmatch(name)
        if header.count(name) == 1:
            places += _under_heading(table, name)
        elif span and int(span[1]) <= int(span[3] or span[1]) <= width:
            last = int(span[3] or width) if span[2] else int(span[1])
            places += range(int(span[1]) - 1, last)
        elif required or name in header:
            count = "several columns" if name in header else "no column"
            has = f"Its columns are {listed(header, 12)}" if header else "It has no header"
            raise table.source.error(
                table.lines[0], f"it has {count} named {name!r}{suggestion(name, header)}. {has}."
            )
    return tuple(dict.fromkeys(places))


def _under_heading(table: Table, heading: str) -> list[int]:
    """A heading over the last column also covers the cells beyond it."""
    header = table.header or []
    if header.count(heading) != 1:
        return []
    place = header.index(heading)
    if 0 < place == len(header) - 1:
        return list(range(place, len(table.columns)))
    return [place]
