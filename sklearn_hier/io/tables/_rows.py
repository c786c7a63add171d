"""How a row at the top of a table compares with the rows below it, and with the other files."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from sklearn_hier._labels import folded
from sklearn_hier.hierarchy._edges import edge_columns
from sklearn_hier.io.tables._columns import Column, has_digit, shape
from sklearn_hier.io.tables._entries import LIST_CELL, NO_VALUE, NUMBER
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._table import Table, as_numbers, cells_in, is_list, occurs

_CELLS_COMPARED = 12


class Row:
    """The signs that a row is data, and the signs that it is a header."""

    def __init__(
        self, table: Table, place: int, declared: Container[str] = (), others: Sequence[Table] = ()
    ) -> None:
        self.table, self.place, self.declared, self.others = table, place, declared, others
        self.cells = table.row(place)

    @cached_property
    def below(self) -> Table:
        """The rows below, without the copies of this one that joined files have."""
        rows = self.table.taken(slice(self.place + 1, None))
        if self.table.source.lines or len(rows.columns) == 1:
            return rows
        is_copy = np.ones(rows.height, dtype=bool)
        for cells, own in zip(rows.columns, self.table.columns):
            is_copy &= cells.eq_missing(own[self.place : self.place + 1]).to_numpy()
            if not is_copy.any():
                return rows
        return replace(rows.taken(~is_copy), breaks=[*rows.breaks, *rows.lines[is_copy].tolist()])

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(cells, place) for place, cells in enumerate(self.below.columns)]

    @cached_property
    def _pairs(self) -> list[tuple[str, Column]]:
        """Each cell that has a value, with the column below it."""
        pairs = zip(self.cells[:_CELLS_COMPARED], self.columns)
        return [(cell, column) for cell, column in pairs if cell and cell not in NO_VALUE]

    @cached_property
    def has_known_label(self) -> bool:
        """Whether a cell is an id or a label that occurs elsewhere, as those below it do."""
        for cell, column in reversed(self._pairs):  # a label recurs sooner than an id
            if is_number(cell) and self.table.source.container != "hierarchy":
                continue  # numbers recur by chance
            if occurs(cell, [column.cells]):
                return True
            if not column.is_within_0_and_1 and self._occurs_elsewhere(cell, column):
                below = cells_in(column.cells.head(20)).drop_nulls()
                if any(self._occurs_elsewhere(x, column) for x in below):
                    return True
        return False

    def _occurs_elsewhere(self, cell: str, column: Column) -> bool:
        if cell in self.declared:
            return True
        return occurs(cell, [cells for cells in self._lower_columns if cells is not column.cells])

    @cached_property
    def _lower_columns(self) -> list[pl.Series]:
        """The first rows of the files do not count, as they may be headers too."""
        tables = [self.below]
        for other in self.others:
            tables.append(Row(other, 0).below if "header" in other.options else other)
        columns = [cells for table in tables for cells in table.columns[:_CELLS_COMPARED]]
        return [cells for cells in columns if not cells.dtype.is_float()]

    @cached_property
    def has_code(self) -> bool:
        """Whether a cell is a number, a code or a list, and is made as those below it are."""
        above_fractions = [cell for cell, column in self._pairs if _starts_within_0_and_1(column)]
        could_be_classes = len(set(above_fractions)) == len(above_fractions) > 1
        for cell, column in self._pairs:
            is_class_id = could_be_classes and cell in above_fractions and cell.isdecimal()
            if not is_class_id and _is_made_alike(cell, column):
                return True
        return False

    @property
    def has_id_of_data(self) -> bool:
        """Whether another file starts with the same id, in a row that is plainly data."""
        for other in self.others:
            if "header" in other.options and other.row(0)[:1] == self.cells[:1] != [None]:
                twin = Row(other, 0, self.declared, [self.table])
                is_data = twin.has_known_label or (twin.has_code and not twin.is_far_from_columns)
                if is_data and not twin.has_usual_headings and not twin.has_class_headings:
                    return True
        return False

    def is_a_document_of(self, others: Sequence[Table]) -> bool:
        """Whether another file has its first word for an id, and not in a row that is the same."""
        word = (self.cells[0] or "").partition(" ")[0] if self.cells else ""
        for other in others:
            is_the_same = other.height > self.place and other.row(self.place) == self.cells
            if word and not is_the_same and occurs(word, other.columns[:1]):
                return True
        return False

    @cached_property
    def has_id_heading(self) -> bool:
        """Whether it has a usual heading of ids, or a heading that the user has named."""
        named = self.table.source.named_columns
        words = [cell for cell in self.cells if cell and not cell[0].isdigit()]
        could_head = len(self.cells) > 1 or len(self.table.columns) == 1
        return any(word in named or (could_head and says(word, "id")) for word in words)

    @cached_property
    def has_usual_headings(self) -> bool:
        cells = [cell or "" for cell in self.cells]
        if self.table.source.container == "hierarchy" and edge_columns(cells):
            return True
        if self.has_id_heading or cells == ["from", "to"]:
            return True
        could_head = len(cells) > 1 or len(self.table.columns) == 1
        return could_head and any(len(x) > 1 and says(x, "label", "true", "pred") for x in cells)

    @property
    def has_class_headings(self) -> bool:
        """Whether most columns hold 0, 1 or probabilities, and its cells are none of those."""
        odd = [
            cell
            for cell, column in self._pairs
            if not Column(pl.Series([cell])).is_within_0_and_1
            and _starts_within_0_and_1(column)
            and column.is_within_0_and_1
        ]
        return len(odd) > 1 and 2 * len(odd) >= len(self._pairs)

    @property
    def has_default_headings(self) -> bool:
        """Whether the cells count the columns, as 0, 1, 2 or V1, V2, V3, above other things."""
        first = re.fullmatch(r"(\D*)([01])", self.cells[0] or "") if self.cells[1:] else None
        if not first:
            return False
        counted = [f"{first[1]}{int(first[2]) + step}" for step in range(len(self.cells))]
        if self.cells != counted:
            return False
        if first[1]:
            return any(x.values and not _is_made_alike(cell, x) for cell, x in self._pairs)
        return any(x.values and (x.is_real or not x.is_numeric) for _, x in self._pairs)

    @cached_property
    def has_word_above_numbers(self) -> bool:
        if self.cells[:1] == [None] and self.columns[0].counts_rows:  # the index of a frame
            return True
        return any(
            not has_digit(cell)
            and column.is_numeric
            and as_numbers(column.cells.drop_nulls()) is not None
            for cell, column in self._pairs
        )

    @cached_property
    def is_far_from_columns(self) -> bool:
        """Whether a cell lacks what all those below it have: digits, or the brackets of a list."""
        return self.has_word_above_numbers or any(
            not re.search(mark, cell) and _all_have(column, mark)
            for cell, column in self._pairs
            for mark in (r"\d", LIST_CELL)
        )

    @property
    def is_unlike_columns(self) -> bool:
        """Whether it can only be a header. One odd id, such as a gene FOS above RPL5, proves little
        if another file starts with it too."""
        if self.has_word_above_numbers:
            return True
        has_twin = any(other.row(0)[:1] == self.cells[:1] for other in self.others)
        if self.is_far_from_columns and not has_twin:
            return True
        return len(self._pairs) > 1 and not any(_is_written_alike(*x) for x in self._pairs)

    @property
    def is_no_surprise(self) -> bool:
        """Whether it is to be expected that nothing in a row of data like this occurs again."""
        if not all(_is_written_alike(*pair) for pair in self._pairs):
            return False
        if not self._pairs:
            return True
        (first_cell, ids), (_, labels) = self._pairs[0], self._pairs[-1]
        if all(len(cell) <= 2 for cell in (first_cell, *ids.values)):  # too short for a heading
            return True
        little_recurs = 2 * labels.n_distinct > len(labels.cells)
        return little_recurs and (self.table.source.lines or not self.others)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(NUMBER, cell.replace(",", ".")))


def _starts_within_0_and_1(column: Column) -> bool:
    return Column(column.cells.head(20)).is_within_0_and_1


def _all_have(column: Column, pattern: str) -> bool:
    if is_list(column.cells) or not column.filled.any():
        return False
    return bool(column.cells.filter(pl.Series(column.filled)).str.contains(pattern).all())


def _is_made_alike(cell: str, column: Column) -> bool:
    top = Column(column.cells.head(200))  # one cell that is alike is enough, and is mostly near
    if is_number(cell) and top.is_numeric:
        is_out_of_range = top.is_probability and not 0 <= float(cell.replace(",", ".")) <= 1
        return not is_out_of_range or not column.is_within_0_and_1
    if re.match(LIST_CELL, cell):
        return _all_have(top, LIST_CELL)
    if not has_digit(cell):
        endings = {value.rpartition(".")[2] for value in top.values if "." in value}
        return "." in cell and cell.rpartition(".")[2] in endings  # as the names of files have
    are_hashes = 2 * len(top.shapes) > len(top.values) and len(cell) in map(len, top.values)
    return shape(cell) in top.shapes or (are_hashes and " " not in cell and _all_have(top, r"\d"))


def _style(text: str) -> tuple[bool, ...]:
    word = text.partition(" ")[0]
    return (
        is_number(text),
        has_digit(text),
        "_" in text,
        word.islower(),
        word.isupper(),
        text[:1].isalnum(),
    )


def _is_written_alike(cell: str, column: Column) -> bool:
    """Whether it respells a value below, or has the letter case and the digits of some."""
    is_respelt = folded(cell) in map(folded, column.values)
    return not column.values or is_respelt or _style(cell) in map(_style, column.values)
