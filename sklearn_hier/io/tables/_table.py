"""What every container is read into: columns of cells.

Conventions:

- An empty cell is null, and text has no spaces around it.
- Delimited text stays text until a role says that a column holds numbers, so ids keep their zeros.
- Each row remembers the line on which it starts.
- Work is done on whole columns by polars, and in Python only for each distinct value.

The parts are `FileTable` with the operations on its columns, the cells that hold labels, the
splitting of text into cells, and a guard against polars' hanging after a fork.
"""

from __future__ import annotations

import ast
import itertools
import os
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import MISSING_MARKS, folded
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import (
    first_of_runs,
    gather,
    offsets,
    places_in_rows,
    row_numbers,
    row_offsets,
)
from sklearn_hier.io._source import Source

_BYTES_A_CELL = 64  # about what reading a cell takes at the peak
_ADDRESS = r"^<(\w+:[^<>\s]+)>$"
_WORDS_AS_NUMBERS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_OTHER_NOTATION = f"(?i),|^({'|'.join(_WORDS_AS_NUMBERS)})$"  # a decimal comma, or such a word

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
class FileTable:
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
    whole_lines: Callable[[], FileTable] | None = None  # if spaces were taken for the delimiter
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

    def taken(self, rows: slice | np.ndarray) -> FileTable:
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
    has_text = cells.dtype == pl.String and numbers.null_count() > cells.null_count()
    if has_text and cells.str.contains(_OTHER_NOTATION).any():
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
    return DistinctCells.of(values)[:2]


class DistinctCells(NamedTuple):
    values: pl.Series  # in order of appearance
    codes: np.ndarray  # each cell's place among them
    hashes: np.ndarray  # of the values, sorted

    @classmethod
    def of(cls, cells: pl.Series) -> DistinctCells:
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


def table_of(source: Source, columns: Sequence[Any], lines: Any = None, **about: Any) -> FileTable:
    """A table whose header is known, from columns of text or of lists of text."""
    series = [x if isinstance(x, pl.Series) else _series(x) for x in columns]
    if lines is None:
        lines = np.zeros(len(series[0]) if series else 0, dtype=int)
    about.setdefault("options", OF_COLUMNS)
    about.setdefault("typed", True)
    return FileTable(source, series, np.asarray(lines), **about)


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
    # Putting in the empty lists takes several times as long as the rest, and often there are none.
    if len(lists) == len(lengths):
        return lists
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


def with_bare_addresses(tables: Sequence[FileTable]) -> Sequence[FileTable]:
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


# --------------------------------------------------------------------------------------------------
# The cells that hold a file's labels, as one column, whichever way they were laid out.
# --------------------------------------------------------------------------------------------------


#: A list, tuple, set or dict as Python, NumPy or JSON prints it.
LIST_CELL = r"(?s)^(\[.*\]|\(.*\)|\{.*\}|set\(\))$"
#: The cells that hold no label: a missing mark, or the "?" of an unlabelled document.
NO_VALUE = sorted({*MISSING_MARKS, "?"})
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
PAIR_CELL = rf":{NUMBER}$"
_PAIR = rf"\S+:{NUMBER}"
_TEXT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_WRAPPER = r"\b(?:np\.\w+|array|tensor|set)(?=\()|,\s*dtype=[^)]*"


class LabelCells(NamedTuple):
    """Each filled cell, or each item of a list, row by row."""

    rows: np.ndarray
    cells: pl.Series

    def kept(self, mask: np.ndarray) -> LabelCells:
        return (
            self if mask.all() else LabelCells(self.rows[mask], self.cells.filter(pl.Series(mask)))
        )

    @property
    def places(self) -> np.ndarray:
        """Each entry's position within its row."""
        return places_in_rows(row_offsets(self.rows))

    def spread_over(self, lists: pl.Series) -> LabelCells:
        """The entries of a list for each of these."""
        cells, lengths = spread(lists)
        return LabelCells(np.repeat(self.rows, lengths), cells)

    def filled(self) -> LabelCells:
        return self.kept(self.cells.is_not_null().to_numpy()) if self.cells.null_count() else self

    def split(self, separator: str) -> LabelCells:
        parts = self.spread_over(self.cells.str.split(separator))
        return LabelCells(parts.rows, tidy(parts.cells)).filled()

    def all_match(self, pattern: str) -> bool:
        """Whether there are values, and each of them matches."""
        for cells in (self.cells.head(20), self.cells):  # most files fail at once
            matches = cells.str.contains(pattern)
            if not (matches | cells.is_in(NO_VALUE)).all():
                return False
        return bool(matches.any())

    def with_values(self) -> LabelCells:
        return self.kept(~self.cells.is_in(NO_VALUE).to_numpy())


def entries_of(table: FileTable, places: Sequence[int]) -> LabelCells:
    """The entries of some columns."""
    columns, rows = [table.columns[place] for place in places], np.arange(table.height)
    if not columns:
        return LabelCells(rows[:0], pl.Series([], dtype=pl.String))
    if any(map(is_list, columns)):
        lists = pl.select(pl.concat_list(map(as_lists, columns))).to_series()
        return LabelCells(rows, lists).spread_over(lists).filled()
    if len(columns) == 1:
        entries = LabelCells(rows, as_text(columns[0])).filled()
    else:
        by_row = (rows[:, None] + table.height * np.arange(len(columns))).ravel()
        cells = pl.concat([as_text(x).rename("") for x in columns], rechunk=True).gather(by_row)
        entries = LabelCells(np.repeat(rows, len(columns)), cells).filled()
    return _unpacked(table, entries) if entries.all_match(LIST_CELL) else entries


def split_pairs(entries: LabelCells) -> tuple[LabelCells, np.ndarray] | None:
    """The labels and their numbers, if the entries are ``a:0.9 b:0.4`` or ``a, 0.9, b, 0.4``."""
    if entries.all_match(PAIR_CELL):
        if entries.all_match(rf"^{_PAIR}(?:[\s,;]+{_PAIR})*$"):
            pair = rf"[^\s,;]+?:{NUMBER}(?:[\s,;]|$)"
            entries = entries.spread_over(entries.cells.str.extract_all(pair))
        parts = entries.cells.str.strip_chars(" \t,;").str.extract_groups("(?s)^(.*):(.*)$").struct
        labels = LabelCells(entries.rows, parts.field("1").str.strip_chars())
        cells = parts.field("2")
    elif (np.bincount(entries.rows) % 2).any():
        return None
    else:
        labels = LabelCells(entries.rows[::2], entries.cells.gather_every(2))
        cells = entries.cells.gather_every(2, 1)
    numbers = as_numbers(cells)
    return None if numbers is None else (labels, numbers)


def _unpacked(table: FileTable, entries: LabelCells) -> LabelCells:
    distinct, which = factorized(entries.cells)
    lists = []
    for number, text in enumerate(distinct):
        try:
            lists.append([text] if text in NO_VALUE else list_items(text))
        except (ValueError, SyntaxError) as error:
            line = table.lines[entries.rows[np.argmax(which == number)]]
            raise table.source.error(line, f"{text!r:.60} is no list of labels: {error}") from None
    flat = pl.Series([item for items in lists for item in items], dtype=pl.String)
    positions, lengths = gather(offsets(list(map(len, lists))), which)
    return LabelCells(np.repeat(entries.rows, lengths), tidy(flat.gather(positions))).filled()


def list_items(text: str) -> list[str]:
    """A printed list's items, as typed. (label, score) pairs and dicts give both in turn."""
    pieces = re.split(f"({_TEXT})", text)
    quoted, between = pieces[1::2], [re.sub(_WRAPPER, "", piece) for piece in pieces[0::2]]
    outline = "\0".join(between)
    if "..." in outline or re.search("['\"]", outline):
        raise ValueError("it was shortened when it was printed, or a quote is never closed.")
    if re.search(r"^.\s*[\[(]", pieces[0]) and not re.search(r",\s*[-+.\d(]", outline):
        raise ValueError("it holds lists. Give each path as one label, with a separator.")
    apart = r",\[\](){}\0" + (":" if quoted else "")
    apart += r"\s" if quoted or not re.search(r"[^\W\de]", outline) else ""
    texts = map(ast.literal_eval, (item.replace("\\/", "/") for item in quoted))
    tokens = re.findall(rf"\0|[^{apart}]+", outline)
    items = [next(texts) if token == "\0" else token for token in tokens if token.strip()]
    # JSON writes a rare character as two escapes, which this joins into one again.
    return [item.encode("utf-16", "surrogatepass").decode("utf-16") for item in items]


# --------------------------------------------------------------------------------------------------
# Text as people save it, split into cells: the delimiter, quotes, comments and ragged rows.
# --------------------------------------------------------------------------------------------------


_SAMPLE = 40_000  # characters that the delimiter is chosen by
_QUOTED = r'"(?:[^"]|"")*"'
_QUOTED_BETWEEN_TABS = r'"(?:[^"\t]|"")(?:[^"]|"")*"'  # a lone quote before a tab is a character
_SEPARATE_COLUMNS = 8  # of very ragged rows; the rest of each row becomes one list


def likely_delimiter(text: str) -> str:
    """The likeliest of the marks that most rows have. " " stands for any run of spaces."""
    sample = re.sub(r'"[^"\t]*"', "x", text[:_SAMPLE])
    lines = [line.strip() for line in sample.split("\n") if line.strip()]
    lines = [line for line in lines if line[0] not in "#!"] or lines
    counts = {mark: sum(mark in line for line in lines) for mark in "\t,;| "}
    marks = [mark for mark, count in counts.items() if 2 * count >= len(lines) and count]
    if "\t" in marks:
        return "\t"
    # A tab is rare in text, so it goes before a space even where most rows are ids alone.
    marks = [mark for mark in marks if mark != " "]
    if not marks:
        return "\t" if counts["\t"] else " "
    firsts = Counter(match[0] for line in lines if (match := re.search("[,;|]", line)))

    def doubts(mark: str) -> tuple[bool, int]:
        # A comma that is always followed by a space is more likely part of a name.
        is_punctuation = sample.count(f"{mark} ") == sample.count(mark)
        return is_punctuation, -firsts[mark]

    return min(marks, key=doubts)


def without_comments(
    source: Source, text: str, comment: str = r"[#!]+(?: .*)?"
) -> tuple[str, list[int]]:
    """The text with its comment lines left blank, and their numbers."""
    marks = [mark for mark in "#!" if mark in text]
    if not any(text.startswith(mark) or f"\n{mark}" in text for mark in marks):
        return text, []
    pieces, line, end = [], 1, 0
    lines: list[int] = []
    for match in re.finditer(rf"(?<![^\n,;|\t]){_QUOTED}|^({comment})$", text, re.M):
        if match[1] is None:  # a quoted cell, which may run over lines that look like comments
            continue
        line += text.count("\n", end, match.start())
        if not lines:
            source.note(line, f"{match[1]!r:.80} is taken for a comment, as are all lines like it.")
        pieces.append(text[end : match.start()])
        lines.append(line)
        end = match.end()
    return "".join([*pieces, text[end:]]), lines


def split_text(source: Source, text: str, delimiter: str | None = None) -> FileTable:
    """The rows that are not blank; with `source.lines`, all rows."""
    check_polars_works()
    skipped = source.skip_rows or 0
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*\n', text):  # Excel's first line
        delimiter, skipped = delimiter or declared[1], max(skipped, 1)
    if skipped:
        text = "".join(text.split("\n", skipped)[skipped:])
    if not source.lines and text.startswith("\n"):
        rest = text.lstrip("\n")
        text, skipped = rest, skipped + len(text) - len(rest)
    likeliest = delimiter or likely_delimiter(text)
    table = _split(source, text, likeliest, skipped)
    if likeliest == " " and not delimiter:
        table.whole_lines = partial(_split, source, text, "\t", skipped)
    return table


def _split(source: Source, text: str, delimiter: str, skipped: int) -> FileTable:
    data = text.encode()
    count = _count_lines(data)
    check_size(source, count, count + len(text) // 32)
    columns = _regular_columns(source, text, data, delimiter, count)
    del data  # It is a second copy of the file.
    if columns is None:
        cells, lengths, lines = _cells(source, text, delimiter, skipped)
        columns = _ragged_columns(cells, lengths)
    else:
        lines = np.arange(1, count + 1)
    table = FileTable(
        source, columns, lines + skipped, delimiter=delimiter, has_ids=not source.lines
    )
    table.unfinished = not text.endswith("\n")
    table.quotes_marks = '"' in text and bool(re.search('^"[#!]', text, re.M))
    return without_blanks(table)


def without_blanks(table: FileTable) -> FileTable:
    """The table without empty columns at its sides, and without empty rows if it has ids."""
    filled = [i for i, x in enumerate(table.columns) if x.null_count() < len(x)]
    if not filled:
        raise table.source.error(1, "there are no rows of data.")
    table.columns = table.columns[filled[0] : filled[-1] + 1]
    if table.source.lines or not table.columns[0].null_count():
        return table
    frame = pl.DataFrame({str(i): column for i, column in enumerate(table.columns)})
    kept = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    table.unfinished &= bool(kept[-1])
    return table.taken(kept)


def _count_lines(data: bytes) -> int:
    is_line_end = np.frombuffer(data, np.uint8) == ord("\n")  # far quicker than str.count
    return int(np.count_nonzero(is_line_end)) + (not data.endswith(b"\n"))


def _regular_columns(
    source: Source, text: str, data: bytes, delimiter: str, count: int
) -> list[pl.Series] | None:
    """The usual file, which has no quotes and no row longer than its first, is read in parallel."""
    spaced, has_tabs = delimiter == " ", delimiter == " " and "\t" in text
    if '"' in text or len(delimiter.encode()) > 1 or (has_tabs and " " in text):
        return None
    delimiter = "\t" if has_tabs else delimiter
    width = text[: text.find("\n") + 1 or None].count(delimiter) + 1
    if count * width > len(text) + 1000:  # most rows are far shorter than the first
        return None
    check_size(source, count, count * width)
    options = {"has_header": False, "quote_char": None, "infer_schema": False}
    try:
        frame = pl.read_csv(data, separator=delimiter, **options)  # type: ignore[arg-type]
    except pl.exceptions.PolarsError:
        return None
    columns = frame.get_columns()
    if frame.height != count or (spaced and len({x.null_count() for x in columns}) > 1):
        return None
    padded = not text.isascii() or any(x in text for x in " \t" if x != delimiter)
    return list(map(tidy, columns)) if padded else columns


def _cells(
    source: Source, text: str, delimiter: str, skipped: int
) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """All cells, how many each row has, and the line on which each row starts."""
    spaces = text.count(" ") + text.count("\t") if delimiter == " " else text.count(delimiter)
    check_size(source, 0, spaces + text.count("\n"))
    rows = pl.Series([text.removesuffix("\n")]).str.split("\n").explode()
    lines = np.arange(1, len(rows) + 1)
    gap = r"[ \t]" if delimiter == " " else pl.escape_regex(delimiter)
    pad = "" if delimiter == " " else rf"[\s--[{pl.escape_regex(delimiter[0])}]]*"
    if '"' in text:
        rows, lines = _with_line_breaks(source, rows, gap, pad, skipped)
    if delimiter == " ":
        cells, lengths = spread(rows.str.extract_all(rf"{_QUOTED}(?:{gap}|$)|[^ \t]+"))
    elif '"' in text:
        quoted = _QUOTED_BETWEEN_TABS if delimiter == "\t" else _QUOTED
        pattern = rf"(?s){pad}{quoted}{pad}{gap}|.*?{gap}"
        cells, lengths = spread((rows + delimiter).str.extract_all(pattern))
        cells = cells.str.strip_suffix(delimiter)
    else:
        cells, lengths = spread(rows.str.split(delimiter))
    cells = tidy(cells)
    if '"' in text:
        inner = cells.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
        cells = tidy(inner.zip_with(cells.str.contains(f"^{_QUOTED}$").fill_null(False), cells))
    return cells, lengths, lines


def _with_line_breaks(
    source: Source, rows: pl.Series, gap: str, pad: str, skipped: int
) -> tuple[pl.Series, np.ndarray]:
    """The rows, with those that a quoted cell runs through joined up; and their first lines."""
    # Only a line with an odd number of quotes can open or close a cell that runs on.
    odd = np.flatnonzero(rows.str.count_matches('"', literal=True).to_numpy() % 2)
    opens = rows.gather(odd).str.contains(rf'(^|{gap}){pad}"(?:[^"]|"")*$').to_list()
    closes = rows.gather(odd).str.contains(rf'^(?:[^"]|"")*"{pad}({gap}|$)').to_list()
    starts, place = np.ones(len(rows), dtype=bool), 0
    while place < len(odd):
        is_closed = opens[place] and closes[place + 1 : place + 2] == [True]
        if gap == "\t":  # here a quote is a character, unless it encloses one cell
            is_closed = is_closed and _is_one_cell(rows[odd[place] : odd[place + 1] + 1])
        elif opens[place] and not is_closed:
            line = odd[place] + 1 + skipped
            raise source.error(line, "a quote is never closed. Is the file cut off?")
        if is_closed:
            starts[odd[place] + 1 : odd[place + 1] + 1] = False
        place += 2 if is_closed else 1
    if not starts.all():
        rows = gathered(rows, np.bincount(np.cumsum(starts) - 1)).list.join("\n")
    return rows, np.flatnonzero(starts) + 1


def _is_one_cell(rows: pl.Series) -> bool:
    """Whether no tab stands between the quote that the first row opens and the last row closes."""
    first, *between, last = (row.replace('""', "") for row in rows)
    return "\t" not in "".join([first.rpartition('"')[2], *between, last.partition('"')[0]])


def _ragged_columns(cells: pl.Series, lengths: np.ndarray) -> list[pl.Series]:
    bounds, width = offsets(lengths), int(lengths.max())
    # One very long row must not give every other row as many empty cells.
    is_even = len(lengths) * width <= 4 * len(cells) + 1000
    separate = width if is_even else min(width, _SEPARATE_COLUMNS)
    padded = pl.concat([cells, pl.Series(cells.name, [None], dtype=pl.String)], rechunk=True)
    columns = [
        padded.gather(np.where(place < lengths, bounds[:-1] + place, len(cells)))
        for place in range(separate)
    ]
    if separate < width:
        rows = row_numbers(bounds)
        rest = (np.arange(len(cells)) - bounds[rows] >= separate) & cells.is_not_null().to_numpy()
        counts = np.bincount(rows[rest], minlength=len(lengths))
        lists = gathered(cells.filter(pl.Series(rest)), counts)
        columns.append(pl.select(pl.when(pl.Series(counts > 0)).then(lists)).to_series())
    return columns


# --------------------------------------------------------------------------------------------------
# polars' threads do not survive a fork, after which it would wait for them for ever.
# --------------------------------------------------------------------------------------------------


_PATIENCE = 5  # seconds, for work that takes a millisecond


def check_polars_works() -> None:
    """Raise an error where polars would hang. It only does if the parent process had used it.

    Nothing tells a process that it was forked before this module was loaded, so each tries once.
    """
    if not _answers_in_time(os.getpid()):
        raise RuntimeError(
            "Files cannot be read in this process: it was forked from one that had used polars, "
            "whose threads do not survive a fork. Start the workers with "
            'multiprocessing.get_context("spawn") or joblib, or read the files before forking.'
        )


@cache
def _answers_in_time(process_id: int) -> bool:
    """The answer is kept under the id of the process, since a fork inherits the cache."""
    probe = threading.Thread(target=_use_the_threads, daemon=True)
    probe.start()
    while True:
        before = time.process_time()
        probe.join(_PATIENCE)
        # Threads that are only busy with other work use the processor, and lost ones do not.
        if not probe.is_alive() or time.process_time() - before < _PATIENCE / 10:
            return not probe.is_alive()


def _use_the_threads() -> None:
    pl.read_csv(b"a,b\n1,2\n1,3\n").lazy().group_by("a").len().collect()
