"""What a table's columns are taken for, and how that is put to the user.

A `Reading` is plain data, and each of its fields has the name of the option that sets it. So a
report can give the options that repeat its reading, and an answer to a question is just more of
those options.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Sequence
from dataclasses import dataclass, fields
from typing import Any

from sklearn_hier._labels import listed
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._advice import Offer, Option, option
from sklearn_hier.io._records import Account
from sklearn_hier.io._source import READING_OPTIONS
from sklearn_hier.io.tables._columns import (
    NUMBERS_AS_HEADINGS,
    Column,
    Places,
    column_names,
    columns_of,
)
from sklearn_hier.io.tables._table import Table

_MOST_COLUMNS_SHOWN = 15
_MEANINGS_OF_CELLS = ("label_separator", "missing_marks", "blank_cells", "uncertain_cells")


@dataclass(frozen=True)
class Reading:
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


def options_for(table: Table, **values: Any) -> list[Option]:
    """Options for this file alone, but none that its container cannot take. Columns are places."""
    options = []
    for name, value in values.items():
        if name.endswith("_column") and isinstance(value, tuple):
            value = column_names(table, value) or None
        if value is not None and name in table.options:
            options.append(Option(table.source.option_name(name), value, table.source.path))
    return options


def answer(table: Table, meaning: str, **values: Any) -> Offer:
    """One answer to a question about this file."""
    return Offer(options_for(table, **values), meaning)


def column_question(
    table: Table,
    doubt: str,
    mend: str,
    classes: Container[str] = (),
    answers: Sequence[Offer] = (),
) -> FileFormatError:
    """A question that shows the columns, so that nobody need open the file. It suggests none.

    If there is a hierarchy, its `classes` give one more figure for each column.
    """
    columns = columns_of(table)
    rows = [["column", "examples", "distinct", *(["in the hierarchy"] if classes else [])]]
    rows += [_described(column, classes) for column in columns[:_MOST_COLUMNS_SHOWN]]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    lines = [doubt]
    for row in rows:
        words = map(str.ljust, row[:2], widths)
        lines.append("  " + "  ".join([*words, *map(str.rjust, row[2:], widths[2:])]))
    if len(columns) > _MOST_COLUMNS_SHOWN:
        last = f", of which the last is {columns[-1].heading!r:.40}" if table.header else ""
        lines.append(f"  There are {len(columns):,} columns in all{last}.")
    if any(column.heading.isdecimal() for column in columns):
        mend += f" {NUMBERS_AS_HEADINGS}"
    return table.source.error(None, "\n".join([*lines, f"  {mend}"]), answers)


def _described(column: Column, classes: Container[str]) -> list[str]:
    filled = column.text.filter(column.text != "")
    examples = ", ".join(_short(cell, 24) for cell in filled.head(2))
    cells = [f"{column.place + 1} {_short(column.heading, 30)}", examples, f"{filled.n_unique():,}"]
    if classes:
        cells.append(f"{column.share_in(classes):.0%}")
    return cells


def _short(text: str, length: int) -> str:
    """On one line, and without the control characters that a terminal would act on."""
    text = " ".join("".join(x if x.isprintable() else " " for x in text[:200]).split())
    return text if len(text) <= length else f"{text[: length - 3]}..."


def account_of(table: Table, reading: Reading, other_sides: Sequence[Reading] = ()) -> Account:
    """How a file was read. If it holds both sides, `other_sides` are its other readings."""
    source = table.source
    values: dict[str, Any] = {
        "encoding": source.encoding if source.says("encoding") else None,
        "sheet": source.sheet,
        "delimiter": table.delimiter,
        "skip_rows": source.skip_rows or None,
        "header": "row-names" if table.has_row_names else table.header is not None,
    }
    values |= {field.name: getattr(reading, field.name) for field in fields(reading)}
    if table.fixed is not None:  # The format gives the roles, but an npz file's array has a name.
        values |= dict.fromkeys(("id_column", "label_column", "score_column"))
        for name in ("label_column", "score_column"):
            values[name] = ",".join(getattr(source, name)) or None
    elif not reading.id_column and "parent_column" not in table.options:
        values["id_column"] = "none"
    if not _can_say_layout(table, reading, other_sides):
        del values["layout"]
    options = options_for(table, **values)
    if table.fixed is not None:
        return Account(options, [], {})

    used = set(itertools.chain(*(side.places for side in (reading, *other_sides))))
    passed_over = [
        table.name(place) or f"column {place + 1}"
        for place, cells in enumerate(table.columns)
        if place not in used and cells.null_count() < len(cells)
    ]
    # Of the reading, only a choice among columns or among meanings can change a score.
    choices = {name: values[name] for name in _MEANINGS_OF_CELLS}
    if passed_over or other_sides:
        for name in ("label_column", "score_column"):
            choices[source.option_name(name)] = column_names(table, values[name]) or None
    spare, answers_in = (
        list(dict.fromkeys(passed_over)),
        reading.label_column + reading.score_column,
    )
    return Account(options, spare, choices, _in_words(table, reading), answers_in)


def _in_words(table: Table, reading: Reading) -> str:
    def called(places: Places) -> str:
        if table.header is None:
            return f"column{'s' * (len(places) > 1)} {column_names(table, places)}"
        return listed(dict.fromkeys(table.name(x) or f"column {x + 1}" for x in places), 4)

    labels, numbers = {"levels": "levels"}.get(reading.layout, "labels"), "numbers"
    if reading.layout == "matrix":
        labels = numbers = "classes"
    elif reading.layout in ("scores", "ranks"):
        numbers = reading.layout
    roles = [(labels, reading.label_column), (numbers, reading.score_column)]
    parts = [f"{role} in {called(places)}" for role, places in roles if places]
    ids = f"ids in {called(reading.id_column)}" if reading.id_column else "rows by position"
    return "; ".join([ids, *parts])


def _can_say_layout(table: Table, reading: Reading, other_sides: Sequence[Reading]) -> bool:
    # For a stage, the option would say that the file is no filter.
    if table.source.levels or table.source.container == "filter":
        return False
    if all(side.layout == reading.layout for side in other_sides):
        return True
    # The option is for a whole file, but a truth takes no notice of the layouts of scores.
    return not table.source.is_truth and reading.layout in ("scores", "ranks", "pairs")


def check_effect(tables: Sequence[Table]) -> None:
    """Refuse a reading option that none of the files for which it was given can take."""
    for name in READING_OPTIONS:
        given = [table for table in tables if table.source.says(name)]
        for table in given:
            source = table.source
            could_take = given if name in source.for_all else [table]
            if name == "encoding" and name in source.for_all:  # it is for the hierarchy too
                continue
            if not any(name in each.options for each in could_take):
                spelt = option(source.option_name(name))
                raise source.error(
                    None, f"{spelt} has no effect on a file of this kind and layout. Leave it out."
                )
