"""What the rules of evidence know of a column. Each fact is worked out once, on first use."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import polars as pl

from sklearn_hier._utils.missing import MISSING_MARKS
from sklearn_hier.io.tables._entries import LIST_CELL, NO_VALUE, list_items
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._table import (
    Distinct,
    Table,
    all_differ,
    as_text,
    cells_in,
    is_list,
    numbers_in,
)

#: Columns are compared by their first distinct values, so that more rows of them change nothing.
_VALUES_COMPARED = 2_000


def shape(text: str) -> str:
    """What the ids or the codes of one scheme share: "doc9" for doc17, and "A9.9" for C50.1."""
    return re.sub(r"\d+", "9", re.sub(r"\b[A-Z](?=\d)", "A", text))


def has_digit(text: str) -> bool:
    return bool(re.search(r"\d", text))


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
    """The table's columns, without the rows that only repeat another. Those prove nothing."""
    n_headings = len(table.header or ())
    columns = [
        Column(cells, place, table.name(place), place >= n_headings or not table.name(place))
        for place, cells in enumerate(table.columns)
    ]
    if not columns or table.fixed is not None or columns[0].is_unique:
        return columns
    frame = pl.DataFrame({str(place): cells for place, cells in enumerate(table.columns)})
    hashes = frame.hash_rows()
    if all_differ(hashes.to_numpy()):
        return columns
    is_new = hashes.is_first_distinct()
    return [Column(x.cells.filter(is_new), x.place, x.heading, x.is_nameless) for x in columns]


def places_of(columns: Sequence[Column]) -> tuple[int, ...]:
    return tuple(sorted(column.place for column in columns))


def called(columns: Sequence[Column], word: str = "and") -> str:
    """Some columns, for a message."""
    if len(columns) > 3:
        return f"{columns[0]}, {columns[1]} {word} {len(columns) - 2:,} more columns"
    return f" {word} ".join(map(str, columns))
