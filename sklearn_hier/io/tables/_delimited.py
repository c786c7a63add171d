"""Text as people save it, split into cells: the delimiter, quotes, comments and ragged rows."""

from __future__ import annotations

import re
from collections import Counter
from functools import partial

import numpy as np
import polars as pl

from sklearn_hier._utils.arrays import offsets, row_numbers
from sklearn_hier.io._forks import check_polars_works
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._table import Table, check_size, gathered, spread, tidy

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


def split_text(source: Source, text: str, delimiter: str | None = None) -> Table:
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


def _split(source: Source, text: str, delimiter: str, skipped: int) -> Table:
    count = text.count("\n") + (not text.endswith("\n"))
    check_size(source, count, count + len(text) // 32)
    columns = _regular_columns(source, text, delimiter, count)
    lines = np.arange(1, count + 1)
    if columns is None:
        cells, lengths, lines = _cells(source, text, delimiter, skipped)
        columns = _ragged_columns(cells, lengths)
    table = Table(source, columns, lines + skipped, delimiter=delimiter, has_ids=not source.lines)
    table.unfinished = not text.endswith("\n")
    table.quotes_marks = '"' in text and bool(re.search('^"[#!]', text, re.M))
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
    source: Source, text: str, delimiter: str, count: int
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
        frame = pl.read_csv(text.encode(), separator=delimiter, **options)  # type: ignore[arg-type]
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
