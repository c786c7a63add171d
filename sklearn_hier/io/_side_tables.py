"""Small tables beside the main files: a list of classes, or ids or classes with a text for each.

One kind of cell is known already, from the truth or the hierarchy. Those cells are the *keys*, and
they show which delimiter is meant and which column is which.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._columns import has_digit
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._offers import check_effect
from sklearn_hier.io.tables._reading import named_places
from sklearn_hier.io.tables._table import Table, trimmed
from sklearn_hier.io.tables._top import MOST_TITLES

Cells = Sequence[str | None]


class Pair(NamedTuple):
    key: str  # which need not be known
    value: str | None
    line: int


def read_list(source: Source, known: Container[str], what: str) -> list[Pair]:
    """The keys of a file that has one on each line, or all on one. Messages call a key `what`."""
    file = _File(source, known, what)
    if len(file.rows) == 1 and not source.id_column:
        return file.pairs(range(len(file.rows[0])), None)
    return file.pairs(file.named(source.id_column) or [file.best_column()], None)


def read_pairs(source: Source, known: Container[str], what: str) -> list[Pair]:
    """Each key with the text beside it. One text may stand beside several keys."""
    file = _File(source, known, what)
    places = range(len(file.n_known))
    values = file.named(source.label_column)
    keys = file.named(source.id_column)
    if not keys and (values or len(places) == 2):
        keys = [file.best_column(values)]
    keys = keys or [place for place in places if file.n_known[place]]
    values = values or [place for place in places if place not in keys]
    if len(values) != 1:
        raise source.error(
            file.lines[0],
            f"expected {what} and one text in each row, but there are {len(places)} columns. Keep "
            f"two, or name the text's with {source.advice('label_column', 'COLUMN')}.",
        )
    return file.pairs(keys, values[0])


class _File:
    def __init__(self, source: Source, known: Container[str], what: str) -> None:
        self.source, self.known, self.what = source, known, what
        table = open_source(source)
        check_effect([table])
        ways = [table]
        if table.delimiter not in (None, "\t") and source.delimiter is None:
            whole_lines = open_source(replace(source, delimiter="\t"))
            ways += [*(split() for split in table.other_splits), whole_lines]
        self.table = max(ways, key=self._n_rows_with_a_key)
        self.rows = [trimmed(row) for row in self.table.rows()]
        self.lines = self.table.lines.tolist()
        columns = ({_cell(row, place) for row in self.rows} for place in range(self._width))
        self.n_known = [sum(cell in known for cell in cells if cell) for cells in columns]
        if not any(self.n_known):
            reason = f"expected {what} in each row, but none has one: {self.table.shown(0)}."
            raise source.error(self.lines[0], reason)

    @property
    def _width(self) -> int:
        return max(map(len, self.rows))

    def _n_rows_with_a_key(self, table: Table) -> int:
        rows = table.taken(slice(1000)).rows()
        return sum(any(cell in self.known for cell in row if cell) for row in rows)

    def named(self, names: Sequence[str]) -> Sequence[int]:
        """The columns that an option names. Only a name makes the first row a header."""
        header = self.table.header
        if header is None and not all(name.isdecimal() for name in names):
            header = [cell or "" for cell in self.rows[0]]
        return named_places(replace(self.table, header=header), names)

    def best_column(self, taken: Container[int] = ()) -> int:
        """The one with the most distinct keys."""
        counts = [-1 if place in taken else count for place, count in enumerate(self.n_known)]
        best = [place for place, count in enumerate(counts) if count == max(counts)]
        if len(best) > 1:
            path = self.source.path
            offers = [Offer([Option("id_column", x + 1, path)], f"column {x + 1}") for x in best]
            raise self.source.error(self.lines[0], f"which column holds {self.what}?", offers)
        return best[0]

    def pairs(self, keys: Sequence[int], value: int | None) -> list[Pair]:
        first = self._first_data_row([_cell(row, keys[0]) or "" for row in self.rows[:MOST_TITLES]])
        return [
            Pair(key, None if value is None else _cell(row, value), line)
            for row, line in zip(self.rows[first:], self.lines[first:])
            for place in keys
            if (key := _cell(row, place))
        ]

    def _first_data_row(self, top_keys: Sequence[str]) -> int:
        """Above the first known key, a usual heading marks the header. Titles stand above that."""
        if self.table.header is not None or len(self.rows) == 1:
            return 0
        if self.source.header is not None:
            return int(bool(self.source.header))
        unknown = list(itertools.takewhile(lambda key: key not in self.known, top_keys))
        if not unknown:
            return 0
        for place, key in reversed(list(enumerate(unknown))):
            is_heading = says(key, "id", "label", "title") and not has_digit(key)
            if is_heading or not any(unknown):
                return place + 1
        path, n_lines = self.source.path, self.lines[len(unknown) - 1]
        raise self.source.error(
            self.lines[0],
            f"{unknown[0]!r} is not {self.what}. Correct it, or say what its row is:",
            [
                Offer([Option("skip_rows", n_lines, path)], "it is a header or a title"),
                Offer([Option("header", False, path)], "it is data"),
            ],
        )


def _cell(row: Cells, place: int) -> str | None:
    return row[place] if place < len(row) else None
