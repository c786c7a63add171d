"""What do the cells mean? A mark may stand for no value, and a cell may hold several labels."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Container, Sequence

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier._utils.missing import MISSING_MARKS, WORDLIKE_MARKS
from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables._candidate import Candidate, Question
from sklearn_hier.io.tables._entries import entries_of

_SEPARATORS = ("|", ";", ",", "@", "+", " ")
_CODE = re.compile(r"[A-Za-z_]{0,4}:?\d[\w.]*")


def list_marks(file: Candidate, declared: Container[str]) -> list[Candidate]:
    """The readings of a file's missing marks, or of the odd cells of its 0/1 matrix."""
    source, reading = file.source, file.reading
    if reading.layout == "matrix":
        return _list_odd_cells(file)
    if "label_separator" in file.table.options:
        file = file.proved(label_separator=source.label_separator)
    if source.says("missing_marks") or "missing_marks" not in file.table.options:
        return [file.proved(missing_marks=source.missing_marks)]
    if not source.is_truth or reading.layout == "levels" or not reading.label_column:
        return [file]
    entries = entries_of(file.table, reading.label_column[:1])
    marks = [mark for mark in MISSING_MARKS if mark not in declared]
    if not entries.cells.is_in(marks).any():
        return [file]
    leading = entries.kept(entries.places == 0)
    leading = leading.kept(leading.cells.is_in(marks).to_numpy())
    if not len(leading.rows):
        return [file]
    labels = entries_of(file.table, reading.label_column).with_values()
    n_labels = np.bincount(labels.rows, minlength=file.table.height)
    share_of_words = leading.cells.is_in(WORDLIKE_MARKS).sum() / file.table.height
    # Among sets of labels a few empty ones are no surprise, and a hierarchy lists every class.
    is_alone = not n_labels[leading.rows].any()
    if is_alone and n_labels.max() > 1 and (declared or share_of_words <= 0.25):
        return [file.proved(missing_marks="empty")]
    found = listed(leading.cells.unique(maintain_order=True))
    line = file.table.lines[leading.rows[0]]
    question = Question(f"is {found} a class, or a missing value?", line)
    answers = {
        "unlabelled": "those documents are unlabelled, and left out",
        "empty": "those documents have no label",
        "labels": "it is a class",
    }
    return [file.assuming(question, text, missing_marks=name) for name, text in answers.items()]


def _list_odd_cells(file: Candidate) -> list[Candidate]:
    """In a matrix of 0 and 1, a blank or a -1 can count as either."""
    source, places = file.source, file.reading.label_column
    columns = [file.columns[place] for place in places]
    if not columns or not any(column.is_numeric for column in columns):
        return [file]
    ways = [file.proved(blank_cells=source.blank_cells, uncertain_cells=source.uncertain_cells)]
    has_zeros = any((column.given_numbers == 0).any() for column in columns)
    n_filled = np.sum([column.filled for column in columns], axis=0)
    doubts = {
        "blank_cells": has_zeros and ((n_filled > 0) & (n_filled < len(columns))).any(),
        "uncertain_cells": any((column.given_numbers == -1).any() for column in columns),
    }
    for name, is_unclear in doubts.items():
        if is_unclear and not source.says(name):
            cell = "a blank" if name == "blank_cells" else "-1"
            question = Question(
                f"beside 0 and 1, a cell of this matrix is {cell}. What does that mean?"
            )
            ways = [
                way.assuming(question, f"{cell} counts as {value}", **{name: value})
                for way in ways
                for value in (0, 1)
            ]
    return ways


def list_separators(
    files: Sequence[Candidate], records: Sequence[Records], declared: Container[str]
) -> list[list[Candidate]]:
    """The files as they are; or with their cells split, where the pieces are what recurs."""
    is_open = [_may_be_split(file, own) for file, own in zip(files, records)]
    if not any(is_open):
        return [list(files)]
    sides = [set(own.names) for own in records]
    for mark in _SEPARATORS:
        if mark in (files[0].source.path_separator or ""):
            continue
        cells = [
            [label for label in own.coded[0] if mark in label] if may_be_split else []
            for own, may_be_split in zip(records, is_open)
        ]
        marked = list(dict.fromkeys(cell for each in cells for cell in each))
        joined = _joined_cells(marked, mark, sides, declared)
        if not joined or 2 * len(joined) < len(marked):
            continue
        pieces = [piece for cell in marked for piece in _pieces(cell, mark)]
        if len(joined) == len(marked) and all(piece in declared for piece in pieces):
            return [[x.proved(label_separator=mark) if y else x for x, y in zip(files, cells)]]
        as_paths = Offer([Option("path_separator", mark)], "each cell is a path")
        ways = []
        for answer, value in (("each piece is a label", mark), ("each cell is one label", "none")):
            way = list(files)
            for place in (place for place, each in enumerate(cells) if each):
                cell = next((cell for cell in cells[place] if cell in joined), cells[place][0])
                text = f"{cell!r:.80} looks like several labels in one cell."
                is_flat = mark == " " or declared or files[0].source.ranked or files[0].source.alone
                question = Question(
                    text, records[place].line_of(cell), [] if is_flat else [as_paths]
                )
                way[place] = files[place].assuming(question, answer, label_separator=value)
            ways.append(way)
        return ways
    return [list(files)]


def _may_be_split(file: Candidate, records: Records) -> bool:
    source = file.source
    if source.says("label_separator") or source.literal or source.levels:
        return False
    if "label_separator" not in file.table.options or file.reading.layout == "matrix":
        return False
    labels = records.items if source.ranked else pl.Series(records.coded[0], dtype=pl.String)
    return bool(labels.str.contains_any(list(_SEPARATORS)).any())


def _pieces(cell: str, mark: str) -> list[str]:
    return [piece.strip() for piece in cell.split(mark) if piece.strip()]


def _joined_cells(
    cells: Sequence[str], mark: str, sides: Sequence[Collection[str]], declared: Container[str]
) -> set[str]:
    """Those whose pieces recur where the whole cell does not."""
    split = {cell: _pieces(cell, mark) for cell in cells if cell not in declared}
    uses = Counter(piece for pieces in split.values() for piece in set(pieces))
    firsts = {pieces[0] for pieces in split.values() if pieces}
    later = {piece for pieces in split.values() for piece in pieces[1:]}

    def stands_alone(piece: str) -> bool:
        is_anywhere_in_a_cell = piece in firsts and piece in later
        return is_anywhere_in_a_cell or piece in declared or any(piece in side for side in sides)

    joined = set()
    for cell, pieces in split.items():
        recurs_whole = sum(cell in side for side in sides) > 1
        if len(pieces) < 2 and mark in "@+":  # as in C++
            continue
        if all(map(_CODE.fullmatch, pieces)):
            is_joined = True
        elif mark == " ":  # the words of any phrase recur
            is_joined = not recurs_whole and all(map(stands_alone, pieces))
        elif mark in "@+" or (mark == "," and ", " in cell):
            is_joined = (all if recurs_whole or len(sides) == 1 else any)(map(stands_alone, pieces))
        else:
            is_joined = any(uses[piece] > 1 or stands_alone(piece) for piece in pieces)
        if is_joined:
            joined.add(cell)
    return joined
