"""The cells that hold a file's labels, as one column, whichever way they were laid out."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._utils.arrays import gather, offsets, places_in_rows, row_offsets
from sklearn_hier._utils.missing import MISSING_MARKS
from sklearn_hier.io.tables._table import (
    Table,
    as_lists,
    as_numbers,
    as_text,
    factorized,
    is_list,
    spread,
    tidy,
)

#: A list, tuple, set or dict as Python, NumPy or JSON prints it.
LIST_CELL = r"(?s)^(\[.*\]|\(.*\)|\{.*\}|set\(\))$"
#: The cells that hold no label: a missing mark, or the "?" of an unlabelled document.
NO_VALUE = sorted({*MISSING_MARKS, "?"})
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
PAIR_CELL = rf":{NUMBER}$"
_PAIR = rf"\S+:{NUMBER}"
_TEXT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_WRAPPER = r"\b(?:np\.\w+|array|tensor|set)(?=\()|,\s*dtype=[^)]*"


class Entries(NamedTuple):
    """Each filled cell, or each item of a list, row by row."""

    rows: np.ndarray
    cells: pl.Series

    def kept(self, mask: np.ndarray) -> Entries:
        return self if mask.all() else Entries(self.rows[mask], self.cells.filter(pl.Series(mask)))

    @property
    def places(self) -> np.ndarray:
        """Each entry's position within its row."""
        return places_in_rows(row_offsets(self.rows))

    def spread_over(self, lists: pl.Series) -> Entries:
        """The entries of a list for each of these."""
        cells, lengths = spread(lists)
        return Entries(np.repeat(self.rows, lengths), cells)

    def filled(self) -> Entries:
        return self.kept(self.cells.is_not_null().to_numpy()) if self.cells.null_count() else self

    def split(self, separator: str) -> Entries:
        parts = self.spread_over(self.cells.str.split(separator))
        return Entries(parts.rows, tidy(parts.cells)).filled()

    def all_match(self, pattern: str) -> bool:
        """Whether there are values, and each of them matches."""
        for cells in (self.cells.head(20), self.cells):  # most files fail at once
            matches = cells.str.contains(pattern)
            if not (matches | cells.is_in(NO_VALUE)).all():
                return False
        return bool(matches.any())

    def with_values(self) -> Entries:
        return self.kept(~self.cells.is_in(NO_VALUE).to_numpy())


def entries_of(table: Table, places: Sequence[int]) -> Entries:
    """The entries of some columns."""
    columns, rows = [table.columns[place] for place in places], np.arange(table.height)
    if not columns:
        return Entries(rows[:0], pl.Series([], dtype=pl.String))
    if any(map(is_list, columns)):
        lists = pl.select(pl.concat_list(map(as_lists, columns))).to_series()
        return Entries(rows, lists).spread_over(lists).filled()
    if len(columns) == 1:
        entries = Entries(rows, as_text(columns[0])).filled()
    else:
        by_row = (rows[:, None] + table.height * np.arange(len(columns))).ravel()
        cells = pl.concat([as_text(x).rename("") for x in columns], rechunk=True).gather(by_row)
        entries = Entries(np.repeat(rows, len(columns)), cells).filled()
    return _unpacked(table, entries) if entries.all_match(LIST_CELL) else entries


def split_pairs(entries: Entries) -> tuple[Entries, np.ndarray] | None:
    """The labels and their numbers, if the entries are ``a:0.9 b:0.4`` or ``a, 0.9, b, 0.4``."""
    if entries.all_match(PAIR_CELL):
        if entries.all_match(rf"^{_PAIR}(?:[\s,;]+{_PAIR})*$"):
            pair = rf"[^\s,;]+?:{NUMBER}(?:[\s,;]|$)"
            entries = entries.spread_over(entries.cells.str.extract_all(pair))
        parts = entries.cells.str.strip_chars(" \t,;").str.extract_groups("(?s)^(.*):(.*)$").struct
        labels = Entries(entries.rows, parts.field("1").str.strip_chars())
        cells = parts.field("2")
    elif (np.bincount(entries.rows) % 2).any():
        return None
    else:
        labels = Entries(entries.rows[::2], entries.cells.gather_every(2))
        cells = entries.cells.gather_every(2, 1)
    numbers = as_numbers(cells)
    return None if numbers is None else (labels, numbers)


def _unpacked(table: Table, entries: Entries) -> Entries:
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
    return Entries(np.repeat(entries.rows, lengths), tidy(flat.gather(positions))).filled()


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
    return [item.encode("utf-16", "surrogatepass").decode("utf-16") for item in items]
