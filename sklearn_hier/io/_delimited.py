"""Text as people save it, split into cells: the separator, quotes, comments and ragged rows."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import polars as pl

from sklearn_hier._arrays import offsets, row_numbers
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import Table, check_size, gathered, spread, tidy

_SAMPLE = 200_000  # characters that the separator is chosen by
_QUOTED = r'"(?:[^"]|"")*"'
_SEPARATE_COLUMNS = 8  # of very ragged rows; the rest of each row becomes one list


def choose_separator(text: str) -> str:
    """Tab if a row has one; else the comma, semicolon or bar that most have first; or space."""
    sample = re.sub(r'"[^"]*"', "x", text[:_SAMPLE])
    lines = [line.strip() for line in sample.split("\n") if line.strip()]
    if any("\t" in line for line in lines):
        return "\t"
    found = (re.search("[,;|]", line) or re.search(" ", line) for line in lines)
    firsts = Counter(match[0] for match in found if match)
    best = max(",;|", key=firsts.__getitem__)
    return best if firsts[best] and 2 * firsts[best] >= firsts.total() else " "


def without_comments(source: Source, text: str, pattern: str = r"^#(?: .*)?$") -> str:
    """The text, with its comment lines left blank."""
    comment = re.compile(pattern, re.M)
    if "#" not in text or not (first := comment.search(text)):
        return text
    line = text.count("\n", 0, first.start()) + 1
    source.note(line, f"{first[0]!r:.80} is taken for a comment, as are all lines like it.")
    return comment.sub("", text)


def split_text(source: Source, text: str, separator: str | None = None) -> Table:
    """The rows that are not blank; with `source.lines`, all rows. " " is any run of spaces."""
    skipped = 0
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*\n', text):  # Excel's first line
        text, separator, skipped = text[declared.end() :], separator or declared[1], 1
    separator = separator or choose_separator(text)
    count = text.count("\n") + (not text.endswith("\n"))
    check_size(source, count, count + len(text) // 32)
    columns = _regular_columns(source, text, separator, count)
    lines = np.arange(1, count + 1)
    if columns is None:
        cells, lengths, lines = _cells(source, text, separator)
        columns = _ragged_columns(cells, lengths)
    table = Table(source, columns, lines + skipped, unfinished=not text.endswith("\n"))
    return without_blanks(table)


def without_blanks(table: Table) -> Table:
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


def _regular_columns(
    source: Source, text: str, separator: str, count: int
) -> list[pl.Series] | None:
    """The usual file, which has no quotes and no row longer than its first, is read in parallel."""
    spaced, has_tabs = separator == " ", separator == " " and "\t" in text
    if '"' in text or len(separator.encode()) > 1 or (has_tabs and " " in text):
        return None
    separator = "\t" if has_tabs else separator
    width = text[: text.find("\n") + 1 or None].count(separator) + 1
    if count * width > len(text) + 1000:  # most rows are far shorter than the first
        return None
    check_size(source, count, count * width)
    options = {"has_header": False, "quote_char": None, "infer_schema": False}
    try:
        frame = pl.read_csv(text.encode(), separator=separator, **options)  # type: ignore[arg-type]
    except pl.exceptions.PolarsError:
        return None
    columns = frame.get_columns()
    if frame.height != count or (spaced and len({x.null_count() for x in columns}) > 1):
        return None
    padded = not text.isascii() or any(x in text for x in " \t" if x != separator)
    return list(map(tidy, columns)) if padded else columns


def _cells(source: Source, text: str, separator: str) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """All cells, how many each row has, and the line on which each row starts."""
    spaces = text.count(" ") + text.count("\t") if separator == " " else text.count(separator)
    check_size(source, 0, spaces + text.count("\n"))
    rows = pl.Series([text.removesuffix("\n")]).str.split("\n").explode()
    lines = np.arange(1, len(rows) + 1)
    gap = r"[ \t]" if separator == " " else pl.escape_regex(separator)
    pad = "" if separator == " " else rf"[\s--[{pl.escape_regex(separator[0])}]]*"
    if '"' in text:
        rows, lines = _with_line_breaks(source, rows, gap, pad)
    if separator == " ":
        cells, lengths = spread(rows.str.extract_all(rf"{_QUOTED}(?:{gap}|$)|[^ \t]+"))
    elif '"' in text:
        pattern = rf"(?s){pad}{_QUOTED}{pad}{gap}|.*?{gap}"
        cells, lengths = spread((rows + separator).str.extract_all(pattern))
        cells = cells.str.strip_suffix(separator)
    else:
        cells, lengths = spread(rows.str.split(separator))
    cells = tidy(cells)
    if '"' in text:
        inner = cells.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"')
        cells = tidy(inner.zip_with(cells.str.contains(f"^{_QUOTED}$").fill_null(False), cells))
    return cells, lengths, lines


def _with_line_breaks(
    source: Source, rows: pl.Series, gap: str, pad: str
) -> tuple[pl.Series, np.ndarray]:
    """The rows, with those that a quoted cell runs through joined up; and their first lines."""
    odd = np.flatnonzero(rows.str.count_matches('"', literal=True).to_numpy() % 2)
    opens = rows.gather(odd).str.contains(rf'(^|{gap}){pad}"(?:[^"]|"")*$').to_list()
    closes = rows.gather(odd).str.contains(rf'^(?:[^"]|"")*"{pad}({gap}|$)').to_list()
    starts, place = np.ones(len(rows), dtype=bool), 0
    while place < len(odd):
        if opens[place]:
            if closes[place + 1 : place + 2] != [True]:
                raise source.error(odd[place] + 1, "a quote is never closed. Is the file cut off?")
            starts[odd[place] + 1 : odd[place + 1] + 1] = False
        place += 1 + opens[place]
    if not starts.all():
        rows = gathered(rows, np.bincount(np.cumsum(starts) - 1)).list.join("\n")
    return rows, np.flatnonzero(starts) + 1


def _ragged_columns(cells: pl.Series, lengths: np.ndarray) -> list[pl.Series]:
    bounds, width = offsets(lengths), int(lengths.max())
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
