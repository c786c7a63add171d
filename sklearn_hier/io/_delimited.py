"""Rows of cells, as people save them: the separator, quotes, a header and a title above it."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator

from sklearn_hier._progress import progress
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._text import FilePath, note

_ID_HEADING = re.compile(
    r"(doc|document|sample|record|report|instance|article|case|patient|item|query|question)?id"
    r"|doc|docno|document|identifier|pmid|qid|query|file|filename"
)
_LABEL_HEADING = re.compile(
    r"((true|gold|actual|predicted|pred)?(label|class|code|categor(y|ie)|diagnos[ie]s)e?s?"
    r"|predictions?|predicted|pred|actual|truth|groundtruth|gold|target|ytrue|ypred)\d*"
)
_HEADER_REACH = 20  # how many rows may stand above a header
_STEP = 50_000


def heading(cell: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", cell).lower()


def is_id_heading(cell: str) -> bool:
    return bool(_ID_HEADING.fullmatch(heading(cell)))


def is_label_heading(cell: str) -> bool:
    return bool(_LABEL_HEADING.fullmatch(heading(cell)))


def choose_separator(lines: list[str]) -> str:
    """Tab if a row has one; else the comma or semicolon that most rows have first; else space."""
    if any("\t" in line.strip() for line in lines):
        return "\t"
    firsts: Counter[str] = Counter()
    for line in itertools.islice(filter(str.strip, lines), 10_000):
        line = re.sub(r'"[^"]*"', "x", line.strip())
        if found := re.search("[,;]", line) or re.search(" ", line):
            firsts[found[0]] += 1
    best = max(",;", key=firsts.__getitem__)
    return best if firsts[best] and 2 * firsts[best] >= firsts.total() else " "


class Delimited:
    """The rows of a file. Cells are trimmed and unquoted, and otherwise stay as typed."""

    def __init__(self, path: FilePath, text: str, delimiter: str | None = None) -> None:
        self.path = path
        self.lines = text.split("\n")
        self.separator = delimiter or choose_separator(self.lines)
        self.start = 0
        self.header: list[str] = []
        if self.separator == " ":
            self._cell = re.compile(r'\s*+(?:"((?:[^"]|"")*+)"(?=\s|$)|(\S*))(\s+|$)')
            return
        gap = re.escape(self.separator)
        pad = rf"(?:(?!{gap})\s)*+"
        self._cell = re.compile(rf'{pad}(?:"((?:[^"]|"")*+)"{pad}(?={gap}|$)|(.*?))({gap}|$)')
        while any(self.lines) and all(x.startswith(self.separator) for x in self.lines if x):
            self.lines = [line[len(self.separator) :] for line in self.lines]  # an empty column

    def cells(self, number: int) -> list[str]:
        """The cells of a line, counted from 1."""
        line = self.lines[number - 1]
        if '"' not in line:
            if self.separator == " ":
                return line.split() or [""]
            return [cell.strip() for cell in line.split(self.separator)]
        cells = []
        for quoted, bare, gap in self._cell.findall(line):
            if bare.startswith('"') and bare.count('"') % 2:
                raise FileFormatError(
                    self.path,
                    number,
                    "a quote is never closed. Is the file cut off, or has a cell a line break?",
                )
            cells.append((bare or quoted.replace('""', '"')).strip())
            if not gap:
                break
        return cells

    def leading_rows(self) -> list[tuple[int, list[str]]]:
        """The first rows that are not blank, with their line numbers."""
        rows = ((number, self.cells(number)) for number in range(1, len(self.lines) + 1))
        return list(itertools.islice(((n, row) for n, row in rows if any(row)), _HEADER_REACH))

    def skip_header(
        self,
        looks_like: Callable[[list[str]], bool],
        surely_is: Callable[[list[str]], bool],
        force: bool = False,
    ) -> None:
        """Pass over the first row that looks like a header, and the title above it."""
        rows = self.leading_rows()
        place = next((i for i, (_, row) in enumerate(rows) if looks_like(row)), 0 if force else -1)
        if place < 0 or not rows:
            self._skip_lone_title(rows)
            return
        number, header = rows[place]
        for title_line, title in rows[:place]:
            prose = self.separator == " " or " " in title[0] or not any(title[1:])
            if not (force or prose or surely_is(header)):
                raise FileFormatError(
                    self.path,
                    number,
                    f"{header[0]!r} looks like a header, but line {title_line} above it looks "
                    "like data. Pass --header yes or --header no.",
                )
            self.note_skipped(title_line, "a title")
        self.note_skipped(number, "the header")
        self.start, self.header = number, header

    def _skip_lone_title(self, rows: list[tuple[int, list[str]]]) -> None:
        """With no header below it, a title is lines without a separator, then a blank line."""
        lone = list(itertools.takewhile(lambda row: not any(row[1][1:]), rows))
        apart = 0 < len(lone) < len(rows) and rows[len(lone)][0] > lone[-1][0] + 1
        if apart and all(" " in cells[0] for _, cells in lone):
            for number, _ in lone:
                self.note_skipped(number, "a title")
            self.start = lone[-1][0]

    def note_skipped(self, number: int, role: str) -> None:
        note(self.path, number, f"{self.lines[number - 1].strip()!r:.80} is taken for {role}.")

    def rows(self) -> Iterator[tuple[int, str, tuple[str, ...]]]:
        """For each row below the header: its line, its first cell, and its other filled cells."""
        # Label columns repeat a great deal, so each distinct remainder of a line is split once.
        known: dict[str, tuple[str, ...]] = {}
        separator, spaced = self.separator, self.separator == " "
        first_heading = self.header[0] if self.header else None
        with progress(len(self.lines), "reading") as advance:
            for start in range(self.start, len(self.lines), _STEP):
                for number, line in enumerate(self.lines[start : start + _STEP], start + 1):
                    key, _, rest = line.partition(separator)
                    others = known.get(rest)
                    if '"' in key or (spaced and not (key and key.isprintable())):
                        key, *cells = self.cells(number)
                        others = tuple(filter(None, cells))
                    elif others is None:
                        others = tuple(filter(None, self.cells(number)[1:]))
                        if len(known) < _STEP:
                            known[rest] = others
                    key = key.strip()
                    if key == first_heading and self.cells(number) == self.header:
                        self.note_skipped(number, "the header again")
                    elif key or others:
                        yield number, key, others
                advance(_STEP)
