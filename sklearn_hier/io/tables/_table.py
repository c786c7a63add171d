"""What every container is read into: columns of cells."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import folded
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import first_of_runs
from sklearn_hier.io._source import Source

_BYTES_A_CELL = 64  # about what reading a cell takes at the peak
_ADDRESS = r"^<(\w+:[^<>\s]+)>$"
_WORDS_AS_NUMBERS = {"true": "1", "false": "0", "yes": "1", "no": "0"}

#: The reading options that each kind of container can take.
OF_LABELS = frozenset({"label_separator", "missing_marks"})
OF_MATRICES = frozenset({"classes", "blank_cells", "uncertain_cells"})
OF_COLUMNS = OF_LABELS | OF_MATRICES | {"layout", "id_column", "label_column", "score_column"}
OF_SHEETS = OF_COLUMNS | {"header", "skip_rows"}
OF_TEXT = OF_SHEETS | {"delimiter"}


class Fixed(NamedTuple):
    """The roles in a format whose own grammar settles them. Ids, if any, come first."""

    layout: str
    labels: tuple[int, ...]


@dataclass
class Table:
    """A column holds text, numbers or lists of text. An empty cell is null."""

    source: Source
    columns: list[pl.Series]
    lines: np.ndarray  # where each row starts in the file; 0 if it has no lines
    options: frozenset[str] = OF_TEXT
    header: list[str] | None = None
    has_row_names: bool = False  # the header lacks the first column, as R writes it
    has_ids: bool = True  # or may have
    fixed: Fixed | None = None
    typed: bool = False  # a null means "not given", as "?" does in text
    delimiter: str | None = None
    whole_lines: Callable[[], Table] | None = None  # if spaces were taken for the delimiter
    quotes_marks: bool = False  # a row starts with "# or "!, so those are no comment marks here
    breaks: Sequence[int] = ()  # the lines of the comments and repeated headers
    unfinished: bool = False  # the last row has no line end
    extras: dict[str, Any] = field(default_factory=dict)  # what only its container can hold

    @property
    def height(self) -> int:
        return len(self.lines)

    def row(self, place: int) -> list[str | None]:
        """A row's cells, with lists spread out and without the empty cells at its end."""
        cells = [column[place] for column in self.columns]
        spread = (cell.to_list() if isinstance(cell, pl.Series) else [cell] for cell in cells)
        return trimmed(
            [None if x is None else str(x) for x in itertools.chain.from_iterable(spread)]
        )

    def rows(self) -> list[list[str | None]]:
        """Every row, with lists spread out."""
        cells = pl.select(pl.concat_list(map(as_lists, self.columns))).to_series()
        return cells.to_list()

    def taken(self, rows: slice | np.ndarray) -> Table:
        """Some rows, by a slice or a mask."""
        mask = None if isinstance(rows, slice) else pl.Series(rows)
        columns = [x[rows] if mask is None else x.filter(mask) for x in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def name(self, place: int) -> str:
        """A column's heading, or "". The last heading also covers the cells beyond it."""
        if not self.header or (place > 0 and len(self.header) == 1):
            return ""
        return self.header[min(place, len(self.header) - 1)]

    @cached_property
    def group_places(self) -> list[int]:
        return self.places_headed(self.source.group_column)

    @cached_property
    def text_places(self) -> list[int]:
        return self.places_headed(self.source.text_column)

    def places_headed(self, name: str | None) -> list[int]:
        """The columns with this heading; or else with nearly this one."""
        header = self.header or []
        if name is None:
            return []
        exact = [place for place, heading in enumerate(header) if heading == name]
        return exact or [i for i, heading in enumerate(header) if folded(heading) == folded(name)]

    def shown(self, place: int) -> str:
        """A row, for a message."""
        return f"{' '.join(filter(None, self.row(place)))!r:.80}"


def trimmed(cells: list[str | None]) -> list[str | None]:
    """The same row, without the empty cells at its end."""
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def is_list(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.List)


def as_lists(column: pl.Series) -> Any:
    return column.fill_null([]) if is_list(column) else as_text(column)


def as_text(column: pl.Series) -> pl.Series:
    """Cells as text. Floats that are all whole were integers before they met a null."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
        whole = column.cast(pl.Int64, strict=False)
        column = whole if whole.cast(column.dtype).equals(column) else column
    return column.cast(pl.String)


def numbers_in(cells: pl.Series) -> np.ndarray:
    """The cells as floats, with NaN for those that are no numbers."""
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and numbers.null_count() > cells.null_count():
        plain = cells.str.replace(",", ".").str.to_lowercase().replace(_WORDS_AS_NUMBERS)
        numbers = plain.cast(pl.Float64, strict=False)
    return numbers.to_numpy()


def as_numbers(cells: pl.Series) -> np.ndarray | None:
    """The cells as floats, if every one is a number."""
    if is_list(cells) or np.isnan(numbers_in(cells.head(20))).any():  # most text fails at once
        return None
    numbers = numbers_in(cells)
    return None if np.isnan(numbers).any() else numbers


def first_marked(mask: Any) -> int | None:
    """The position of the first true value."""
    mask = np.asarray(mask)
    return int(mask.argmax()) if mask.any() else None


def is_whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.round(numbers)).all())


def tidy(cells: pl.Series) -> pl.Series:
    """Text without the spaces around it, and null where that leaves nothing."""
    cells = cells.str.strip_chars()
    empty = cells == ""
    return cells.set(empty.fill_null(False), None) if empty.any() else cells


def places_in(values: pl.Series, distinct: pl.Series) -> np.ndarray:
    """The position of each value among some distinct ones, or -1."""
    if values.equals(distinct):
        return np.arange(len(values))
    numbered = distinct.to_frame("key").with_row_index()
    joined = values.to_frame("key").join(numbered, on="key", how="left", maintain_order="left")
    return joined["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def factorized(values: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct values in order of appearance, and each value's place among them."""
    return Distinct.of(values)[:2]


class Distinct(NamedTuple):
    values: pl.Series  # in order of appearance
    codes: np.ndarray  # each cell's place among them
    hashes: np.ndarray  # of the values, sorted

    @classmethod
    def of(cls, cells: pl.Series) -> Distinct:
        changes = (cells != cells.shift(1)).fill_null(True)
        heads, runs = cells.filter(changes), np.cumsum(changes.to_numpy()) - 1
        if all_differ(heads.head(1000).hash().to_numpy()):  # as ids do, so these may all differ
            hashes = heads.hash().sort().to_numpy()
            if first_of_runs(hashes).all():
                return cls(heads, runs, hashes)
        values = heads.unique(maintain_order=True)
        return cls(values, places_in(heads, values)[runs], values.hash().sort().to_numpy())


def all_differ(hashes: np.ndarray) -> bool:
    """If so, the values differ too. Sorting finds that out far sooner than a hash table."""
    return bool(first_of_runs(pl.Series(hashes).sort().to_numpy()).all())


def check_size(source: Source, rows: int, cells: int) -> None:
    """Refuse a table that is past a limit, or for which there is no memory."""
    for count, limit, what in (
        (rows, limits.FILE_ROWS, "rows"),
        (cells, limits.FILE_CELLS, "cells"),
    ):
        if count > limit:
            raise source.error(None, f"the file is past the limit of {limit:,} {what}. Split it.")
    # polars ends the process when it runs out of memory, where NumPy raises MemoryError.
    np.empty(max(rows, cells) * _BYTES_A_CELL, dtype=np.uint8)


def table_of(source: Source, columns: Sequence[Any], lines: Any = None, **about: Any) -> Table:
    """A table whose header is known, from columns of text or of lists of text."""
    series = [x if isinstance(x, pl.Series) else _series(x) for x in columns]
    if lines is None:
        lines = np.zeros(len(series[0]) if series else 0, dtype=int)
    about.setdefault("options", OF_COLUMNS)
    about.setdefault("typed", True)
    return Table(source, series, np.asarray(lines), **about)


def _series(cells: Sequence[Any]) -> pl.Series:
    if not any(isinstance(cell, list | tuple) for cell in cells):
        return tidy(pl.Series(cells, dtype=pl.String))
    # Lists are made from one flat column, which is many times quicker than one at a time.
    rows = [cell if isinstance(cell, list | tuple) else (cell,) for cell in cells]
    flat = tidy(pl.Series(list(itertools.chain.from_iterable(rows)), dtype=pl.String))
    lists = gathered(flat, np.fromiter(map(len, rows), dtype=int, count=len(rows)))
    given = pl.Series([cell is not None for cell in cells])
    return pl.select(pl.when(given).then(lists)).to_series()


def gathered(flat: pl.Series, lengths: np.ndarray) -> pl.Series:
    """A list for each length, of that many consecutive values."""
    frame = pl.DataFrame({"row": np.repeat(np.arange(len(lengths)), lengths), "cell": flat})
    lists = frame.set_sorted("row").group_by("row", maintain_order=True).agg("cell")["cell"]
    places = np.where(lengths > 0, np.cumsum(lengths > 0) - 1, len(lists))
    return pl.concat([lists, pl.Series("cell", [[]], dtype=lists.dtype)]).gather(places)


def spread(lists: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The values of all lists, and each list's length."""
    lengths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    return lists.filter(pl.Series(lengths > 0)).explode(), lengths


def cells_in(column: pl.Series) -> pl.Series:
    """A column's cells as text, with its lists spread out."""
    return spread(column)[0] if is_list(column) else as_text(column)


def occurs(cell: str, columns: Sequence[pl.Series]) -> bool:
    return any((cells_in(column) == cell).any() for column in columns)


def with_bare_addresses(tables: Sequence[Table]) -> Sequence[Table]:
    """RDF tools write an address between < and >. Where only some files do, the marks go."""

    def has_marks(cells: pl.Series) -> bool:
        return cells.dtype == pl.String and bool(cells.head(50).str.contains(_ADDRESS).any())

    marked = [
        any(map(has_marks, map(cells_in, table.taken(slice(50)).columns[:50]))) for table in tables
    ]
    if all(marked):
        return tables
    bare = pl.element().str.replace(_ADDRESS, "${1}")
    return [
        replace(table, columns=[_each_text(cells, bare) for cells in table.columns])
        if is_marked
        else table
        for table, is_marked in zip(tables, marked)
    ]


def _each_text(cells: pl.Series, change: pl.Expr) -> pl.Series:
    if is_list(cells):
        return cells.list.eval(change)
    return cells.implode().list.eval(change).explode() if cells.dtype == pl.String else cells
