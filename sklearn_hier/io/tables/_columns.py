"""A table's columns: how flags name them, and what is known of their values.

Each fact about a column is worked out once, on first use.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from sklearn_hier._labels import listed, suggestion
from sklearn_hier._utils.arrays import places_in_rows, row_offsets
from sklearn_hier._utils.missing import MISSING_MARKS
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables._entries import LIST_CELL, NO_VALUE, list_items
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._table import (
    Distinct,
    Table,
    as_text,
    cells_in,
    is_list,
    numbers_in,
)

#: Columns are compared by their first distinct values, so that more rows of them change nothing.
_VALUES_COMPARED = 2_000
_RANGE = re.compile(r"([1-9][0-9]*)(-([1-9][0-9]*)?)?")
NUMBERS_AS_HEADINGS = "A heading comes before a number, so write 2-2 for the second column."

Places = tuple[int, ...]  # of columns, counted from 0


def shape(text: str) -> str:
    """What the ids or the codes of one scheme share: "doc9" for doc17, and "A9.9" for C50.1."""
    return re.sub(r"\d+", "9", re.sub(r"\b[A-Z](?=\d)", "A", text))


def has_digit(text: str) -> bool:
    return bool(re.search(r"\d", text))


@dataclass
class Known:
    """The texts that are labels beyond doubt."""

    classes: Container[str] = ()  # of the hierarchy
    truth: Records | set[str] = field(default_factory=set)  # once that has been read
    takes_unknown: bool = False  # labels outside the hierarchy are scored, and not refused

    def __contains__(self, label: object) -> bool:
        return label in self.true_labels or label in self.classes

    @cached_property
    def true_labels(self) -> set[str]:
        return self.truth if isinstance(self.truth, set) else set(self.truth.names)


class Column:
    def __init__(
        self, cells: pl.Series, place: int = 0, heading: str = "", is_nameless: bool = True
    ) -> None:
        self.cells, self.place = cells, place
        self.places: tuple[int, ...] = (place,)  # several, for an id that is made of several
        self.heading = heading
        self.is_nameless = is_nameless  # it has no heading, or only lies beyond the last one

    def __str__(self) -> str:
        name = f"the column {self.heading!r}" if self.heading else f"column {self.place + 1}"
        examples = ", ".join(f"{value!r:.30}" for value in itertools.islice(self.values, 2))
        return f"{name} ({examples})" if examples else name

    def is_headed(self, *roles: str) -> bool:
        """Whether it has a usual heading of one of these roles."""
        return says(self.heading, *roles)

    def shares_values(self, other: Column) -> bool:
        return not self.values.keys().isdisjoint(other.values)

    def share_in(self, labels: Container[str]) -> float:
        """The share of its distinct values that are among some labels."""
        return sum(value in labels for value in self.values) / max(len(self.values), 1)

    @cached_property
    def text(self) -> pl.Series:
        """A text for each row, which is "" for an empty cell."""
        cells = self.cells.list.join("\t") if is_list(self.cells) else as_text(self.cells)
        return cells.fill_null("")

    @cached_property
    def filled(self) -> np.ndarray:
        """Marks the rows that have a value."""
        if self.cells.dtype.is_numeric() or not np.isnan(self._all_numbers).any():
            return ~np.isnan(self._all_numbers)
        return ~self.text.is_in(NO_VALUE).to_numpy()

    @cached_property
    def values(self) -> dict[str, None]:
        """Its distinct labels, if it holds labels: also those in lists, and before a score."""
        cells = cells_in(self.cells)
        if self.is_real:  # to find every distinct score would take long, and prove nothing
            cells = cells.head(10 * _VALUES_COMPARED)
        values = []
        for cell in cells.unique(maintain_order=True).drop_nulls().head(_VALUES_COMPARED):
            items = [cell]
            if re.match(LIST_CELL, cell):
                with suppress(ValueError, SyntaxError):
                    items = list_items(cell)
            values += items
            if ":" in cell:
                values += re.findall(r"(.+?):-?\d*\.\d+(?:[\s,;]+|$)", cell)
        return dict.fromkeys(x for x in values if x not in MISSING_MARKS and x != "?")

    @cached_property
    def shapes(self) -> set[str]:
        return set(map(shape, self.values))

    @cached_property
    def _all_numbers(self) -> np.ndarray:
        """Its cells as numbers or NaN. Text whose first values are no numbers is left at that."""
        if not is_list(self.cells):
            first = self.cells.drop_nulls().head(20)
            if not np.isnan(numbers_in(first)).all() or as_text(first).is_in(NO_VALUE).all():
                return numbers_in(self.cells)
        return np.broadcast_to(np.nan, len(self.cells))

    @cached_property
    def numbers(self) -> np.ndarray:
        """Its numbers, if most of its values are numbers. Other rows have NaN."""
        n_numbers = (~np.isnan(self._all_numbers)).sum()
        if n_numbers and 2 * n_numbers > self.filled.sum():
            return self._all_numbers
        return np.broadcast_to(np.nan, len(self.cells))

    @cached_property
    def given_numbers(self) -> np.ndarray:
        return self.numbers[np.isfinite(self.numbers)]

    @property
    def is_numeric(self) -> bool:
        return len(self.given_numbers) > 0

    @cached_property
    def is_real(self) -> bool:
        """Whether it holds numbers that are not all whole."""
        return bool((self.given_numbers != np.round(self.given_numbers)).any())

    @cached_property
    def is_within_0_and_1(self) -> bool:
        numbers = self.given_numbers
        return self.is_numeric and bool(numbers.min() >= 0 and numbers.max() <= 1)

    @property
    def is_binary(self) -> bool:
        return self.is_within_0_and_1 and not self.is_real

    @cached_property
    def holds_marks(self) -> bool:
        """Whether it holds only 0 and 1, or the -1 that some matrices have for "uncertain"."""
        return self.is_numeric and not self.is_real and np.abs(self.given_numbers).max() <= 1

    @property
    def is_empty(self) -> bool:
        return self.cells.null_count() == len(self.cells)

    @property
    def is_probability(self) -> bool:
        return self.is_within_0_and_1 and self.is_real

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it counts from 0 or 1 as a frame's index does, perhaps starting again."""
        numbers = self.numbers
        if numbers[0] not in (0, 1) or (len(numbers) > 1 and numbers[1] == numbers[0]):
            return False
        return bool(((np.diff(numbers) == 1) | (numbers[1:] == numbers[0])).all())

    @property
    def is_headed_as_an_index(self) -> bool:
        """pandas and R save a frame's index without a heading, or under "index" or "Unnamed: 0"."""
        return not self.heading or self.is_headed("index")

    @property
    def is_row_counter(self) -> bool:
        """Whether it is the index that a frame was saved with. Only a header can show that."""
        return self.place == 0 and self.is_headed_as_an_index and self.counts_rows

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.of(self.text)

    @property
    def n_distinct(self) -> int:
        return len(self.distinct.values)

    @property
    def is_unique(self) -> bool:
        return self.n_distinct == len(self.cells)

    @cached_property
    def is_grouped(self) -> bool:
        """Whether rows with the same cell stand together."""
        return bool((np.diff(self.distinct.codes) >= 0).all())

    def n_shared(self, other: Column) -> int:
        """How many distinct cells the two have in common."""
        if np.array_equal(self.distinct.hashes, other.distinct.hashes):
            return self.n_distinct
        hashes = np.sort(np.append(self.distinct.hashes, other.distinct.hashes), kind="stable")
        return int((hashes[1:] == hashes[:-1]).sum())


def columns_of(table: Table) -> list[Column]:
    n_headings = len(table.header or ())
    return [
        Column(cells, place, table.name(place), place >= n_headings or not table.name(place))
        for place, cells in enumerate(table.columns)
    ]


def joined(columns: Sequence[Column]) -> Column:
    """Columns that are the id together, as one. Their cells are joined by spaces."""
    if len(columns) == 1:
        return columns[0]
    cells = pl.select(pl.concat_str([x.text for x in columns], separator=" ")).to_series()
    column = Column(cells, columns[0].place, columns[0].heading)
    column.places = tuple(column.place for column in columns)
    return column


def counts_up(column: Column, ids: Column | None) -> bool:
    """Whether it numbers each id's rows from 0 or from 1, as ranks do."""
    if ids is None or ids.is_unique or not column.is_numeric or column.is_real:
        return False
    owners, numbers = ids.distinct.codes, column.numbers
    if np.isnan(numbers).any() or numbers.min() not in (0, 1):
        return False
    places = places_in_rows(row_offsets(np.sort(owners)))
    if (numbers[np.lexsort((numbers, owners))] != places + numbers.min()).any():
        return False
    # Whole scores can count down; and 0 beside 1 can be "wrong" beside "right".
    steps = np.diff(numbers[np.argsort(owners, kind="stable")])[places[1:] > 0]
    return not (steps < 0).all() and numbers.max() > 1


def places_of(columns: Sequence[Column]) -> tuple[int, ...]:
    return tuple(sorted(column.place for column in columns))


def called(columns: Sequence[Column], word: str = "and") -> str:
    """Some columns, for a message."""
    if len(columns) > 3:
        return f"{columns[0]}, {columns[1]} {word} {len(columns) - 2:,} more columns"
    return f" {word} ".join(map(str, columns))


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
    return f"{number}-{number}" if any(map(str.isdecimal, header)) else number


def named_places(table: Table, given: Sequence[str], required: bool = True) -> Places:
    """The columns that an option names: by heading, by number from 1, or as in 2-5 and 2-."""
    header, width = table.header or [], len(table.columns)
    names = []
    for text in given:
        names += [text] if text in header else text.split(",")
    numbers = [name for name in names if name.isdecimal()]
    if len({number in header for number in numbers}) > 1:
        reason = f"of {listed(numbers)}, only some are headings. {NUMBERS_AS_HEADINGS}"
        raise table.source.error(None, reason)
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
