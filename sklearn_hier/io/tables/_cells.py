"""What do the cells mean? A mark may stand for no value, and a cell may hold several labels.

A hierarchy settles most of this, since it lists every class. Without one, the user is asked.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier._utils.missing import MISSING_MARKS, WORDLIKE_MARKS
from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables._account import Reading, options_for
from sklearn_hier.io.tables._columns import Known
from sklearn_hier.io.tables._entries import entries_of
from sklearn_hier.io.tables._objections import are_steps
from sklearn_hier.io.tables._roles import Roles
from sklearn_hier.io.tables._table import first_marked

# The first three are so rare within a name that we ask about them even if whole cells recur.
_SEPARATORS = ("\n", "|", ";", ",", "@", "+", "#", "/", " ")
_RARE_IN_NAMES = _SEPARATORS[:3]
_CODE = re.compile(r"[A-Za-z_]{0,4}:?\d[\w.]*")  # which are too many to recur in a short file
_LABELS_JUDGED = 20_000
_PART_OF_A_LIST = r"""^(c?[\[({]+\s*['"]|\[\[)|['"]\s*[\])}]+$|^\{.*:.*\}$"""


# Missing marks


def with_marks(file: Roles, known: Known) -> Reading:
    """The reading, with the meaning of marks such as NA, or of a 0/1 matrix's odd cells."""
    source, options = file.source, file.table.options
    if file.reading.layout == "matrix":
        _ask_about_odd_cells(file)
        if not file.labels:
            return file.reading
        blank, uncertain = source.blank_cells, source.uncertain_cells
        return replace(file.reading, blank_cells=blank, uncertain_cells=uncertain)
    separator = source.label_separator if "label_separator" in options else None
    marks = source.missing_marks
    if marks is None and "missing_marks" in options and source.is_truth:
        marks = _meaning_of_marks(file, known)
    return replace(file.reading, label_separator=separator, missing_marks=marks)


def _meaning_of_marks(file: Roles, known: Known) -> str | None:
    """What a mark means that stands in place of a document's true labels, if one does."""
    table, places = file.table, file.reading.label_column
    if file.reading.layout == "levels" or not places:
        return None
    entries = entries_of(table, places[:1])
    marks = [mark for mark in MISSING_MARKS if mark not in known]
    if not entries.cells.is_in(marks).any():
        return None
    leading = entries.kept(entries.places == 0)
    leading = leading.kept(leading.cells.is_in(marks).to_numpy())
    if not len(leading.rows):
        return None
    n_labels = np.bincount(entries_of(table, places).with_values().rows, minlength=table.height)
    share_of_words = leading.cells.is_in(WORDLIKE_MARKS).sum() / table.height
    # Among sets of labels a few empty ones are no surprise, and a hierarchy lists every class.
    is_alone = not n_labels[leading.rows].any()
    if is_alone and n_labels.max() > 1 and (known.classes or share_of_words <= 0.25):
        return "empty"
    answers = [
        file.answer("those documents are unlabelled, and left out", missing_marks="unlabelled"),
        file.answer("those documents have no label", missing_marks="empty"),
    ]
    if not known.classes or known.takes_unknown:
        answers.append(file.answer("it is a class", missing_marks="labels"))
    question = (
        f"is {listed(leading.cells.unique(maintain_order=True))} a class, or a missing value?"
    )
    raise file.source.error(table.lines[leading.rows[0]], question, answers)


def _ask_about_odd_cells(file: Roles) -> None:
    """In a matrix of 0 and 1, a blank or a -1 can count as either."""
    columns = file.labels
    if not any(column.is_numeric for column in columns):
        return
    has_zeros = any((column.given_numbers == 0).any() for column in columns)
    n_filled = np.sum([column.filled for column in columns], axis=0)
    occurs = {
        "blank_cells": has_zeros and ((n_filled > 0) & (n_filled < len(columns))).any(),
        "uncertain_cells": any((column.given_numbers == -1).any() for column in columns),
    }
    words = {"blank_cells": "a blank", "uncertain_cells": "-1"}
    unclear = [name for name in words if occurs[name] and not file.source.says(name)]
    if not unclear:
        return
    answers = []
    for values in itertools.product((0, 1), repeat=len(unclear)):
        meaning = "; ".join(f"{words[x]} counts as {value}" for x, value in zip(unclear, values))
        answers.append(file.answer(meaning, **dict(zip(unclear, values))))
    cells = " or ".join(words[name] for name in unclear)
    question = f"beside 0 and 1, a cell of this matrix is {cells}. What does that mean?"
    raise file.source.error(None, question, answers)


# Several labels in one cell


def _labels_to_split(file: Roles) -> list[str]:
    """The file's distinct labels, unless it is settled that they stay whole."""
    source = file.source
    if source.says("label_separator") or source.literal:
        return []
    if "label_separator" not in file.table.options or file.reading.layout in ("matrix", "levels"):
        return []
    if source.ranked:  # whose items can be too many to list
        return file.records.items.head(_LABELS_JUDGED).unique(maintain_order=True).to_list()
    return file.records.coded[0]


def _marks_in(labels: Collection[str], file: Roles) -> list[str]:
    """The separators that occur, but for those that belong to a path or to an address."""
    text, of_paths = "\0".join(labels), file.source.path_separator
    marks = [mark for mark in _SEPARATORS if mark in text and mark not in (of_paths or "")]
    if of_paths:
        marks = [mark for mark in marks if mark in _RARE_IN_NAMES]
    if _is_spelt_out(file):
        marks = [x for x in marks if x in "|;" or (x == "," and ", " not in text)]
    return [mark for mark in marks if not (mark in "/#" and "://" in text)]


def _is_spelt_out(file: Roles) -> bool:
    """Whether flags give the whole reading, as a report's do. Without a separator among them, that
    says the cells are whole, which only the plainest sign of a list can bring into doubt."""
    source = file.source
    said = {"layout", "id_column", "header"} & file.table.options
    return bool(source.label_column) and all(map(source.says, said)) and not said & source.for_all


def _pieces(cell: str, mark: str) -> list[str]:
    return [piece.strip() for piece in cell.split(mark) if piece.strip()]


def separator_between_classes(file: Roles, known: Known) -> str | None:
    """With a hierarchy: the mark at which cells that are no classes fall apart into classes."""
    if not known.classes:
        return None
    cells = [label for label in _labels_to_split(file) if label not in known.classes]
    for mark in _marks_in(cells, file):
        split = {cell: _pieces(cell, mark) for cell in cells if mark in cell}
        are_classes = {cell: [x in known.classes for x in split[cell]] for cell in split}
        lists = [cell for cell in split if split[cell] and all(are_classes[cell])]
        partly = [cell for cell in split if any(are_classes[cell])]
        steps = {step for cell in lists for step in itertools.pairwise(split[cell])}
        if are_steps(steps, known):
            path = file.answer("each cell is a path", label_separator=mark, layout="levels")
            raise _separator_question(file, lists[0], [_each_piece([file], [mark]), path])
        # Words of a sentence can be classes too, so spaces are held to more than other marks.
        if lists and (mark != " " or len(lists) == len(split) or not known.takes_unknown):
            return mark
        if known.takes_unknown and (lists if mark == " " else partly):
            answers = [_each_piece([file], [mark]), _each_cell([file])]
            raise _separator_question(file, partly[0], answers)
    return None


def ask_about_separators(files: Sequence[Roles]) -> None:
    """Without a hierarchy, lists and paths cannot be told from names, so any sign of them is asked
    about: pieces that are fewer than the cells, or that recur while the cells do not."""
    labels = [_labels_to_split(file) for file in files]
    if not any(map(_marks_in, labels, files)):
        return
    cells = {cell for own in labels for cell in own}
    cells.update(x for file, own in zip(files, labels) if not own for x in _other_labels(file))
    recurring = {cell for file, own in zip(files, labels) if own for cell in _recurring(file)}
    found: list[tuple[Roles, str, str]] = []
    for file, own in zip(files, labels):
        for mark in _marks_in(own, file):
            if _look_joined(cells, recurring, mark, file.source.ranked):
                found.append((file, mark, next(cell for cell in own if mark in cell)))
                break
    if not found:
        return
    asked, marks = [file for file, _, _ in found], [mark for _, mark, _ in found]
    answers = [_each_piece(asked, marks), _each_cell(asked)]
    source = asked[0].source
    could_be_paths = not (source.ranked or source.alone or source.path_separator)
    if could_be_paths and len(set(marks)) == 1 and marks[0] not in " \n":
        answers.append(Offer([Option("path_separator", marks[0])], "each cell is a path"))
    if unsplit := [x for x in files if x.table.whole_lines and x.table.delimiter == "\t"]:
        at_spaces = [Option("delimiter", " ", file.source.path) for file in unsplit]
        answers.append(Offer(at_spaces, "the first word of each line is an id"))
    raise _separator_question(asked[0], found[0][2], answers)


def _other_labels(file: Roles) -> list[str]:
    return [] if file.source.container == "filter" or file.source.ranked else file.records.names


def _recurring(file: Roles) -> list[str]:
    counts = file.records.items.head(_LABELS_JUDGED).alias("label").value_counts()
    return counts.filter(pl.col("count") > 1)["label"].to_list()


def _look_joined(cells: set[str], recurring: set[str], mark: str, are_items: bool) -> bool:
    split = {cell: _pieces(cell, mark) for cell in cells}
    least = 1 if mark in _RARE_IN_NAMES else 2  # "C++" has one piece, and is no list
    marked = [cell for cell in cells if mark in cell and len(split[cell]) >= least]
    uses = Counter(piece for pieces in split.values() for piece in set(pieces))
    if not marked or len(uses) < len(cells):
        return bool(marked)
    if are_items:  # Titles and file names share words, but only a list's pieces are items too.
        return 2 * sum(any(x in cells for x in split[cell]) for cell in marked) > len(marked)
    n_sharing = sum(any(uses[piece] > 1 for piece in split[cell]) for cell in marked)
    cells_recur = 2 * len(recurring.intersection(marked)) > len(marked)
    if all(_CODE.fullmatch(piece) for cell in marked for piece in split[cell]):
        return True
    if mark in _RARE_IN_NAMES:
        return n_sharing > 0
    return 2 * n_sharing > len(marked) and not cells_recur


def _each_piece(files: Sequence[Roles], marks: Sequence[str]) -> Offer:
    options = [options_for(x.table, label_separator=mark)[0] for x, mark in zip(files, marks)]
    return Offer(options, "each piece is a label")


def _each_cell(files: Sequence[Roles]) -> Offer:
    return _each_piece(files, ["none"] * len(files))._replace(meaning="each cell is one label")


def _separator_question(file: Roles, cell: str, answers: Sequence[Offer]) -> Exception:
    question = f"{cell!r:.80} looks like several labels in one cell."
    return file.source.error(file.records.line_of(cell), question, answers)


def with_tidy_paths(records: Records, known: Known) -> Records:
    """Spaces around the separator of a path never matter, so each is written in one way."""
    separator = records.source.path_separator or ""
    if not separator.strip():
        return records
    spaced = re.compile(rf"\s*{re.escape(separator.strip())}\s*")
    tidy = {
        label: spaced.sub(lambda _: separator, label)
        for label in records.names
        if label not in known.classes
    }
    if all(label == path for label, path in tidy.items()) or "weka" in records.extras:
        return records
    return records.renamed(lambda label: tidy.get(label, label))


def check_are_labels(file: Roles) -> None:
    """Refuse what a spreadsheet made of a label, and what is left of a list that was not read."""
    source, records = file.source, file.records
    dates = file.table.extras.get("dates")
    if dates and (place := first_marked(records.items.is_in(dates))) is not None:
        raise records.label_error(
            records.items[place],
            f"a cell holds the date {records.items[place]}, which may be what Excel made of a "
            "label. Format such cells as text, and enter them again.",
        )
    if source.ranked or file.reading.layout in ("matrix", "weka"):
        return
    labels = pl.Series(records.coded[0], dtype=pl.String)
    if (place := first_marked(labels.str.contains(_PART_OF_A_LIST))) is not None:
        raise records.label_error(
            labels[place],
            f"{labels[place]!r:.60} is no label, but part of a list or of a nested reply. Write "
            f"each list as ['a', 'b'] in one cell, or name the labels with "
            f"{source.advice('label_column', 'COLUMN')}. For any other form, load the data in "
            "Python and call make_report.",
        )
