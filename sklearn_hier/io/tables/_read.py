"""From the tables of a truth and its runs to their records, or to a question.

Each step is taken once for each file, and nothing is tried again:

1. `_containers.py` finds the rows of data.
2. `_roles.py` gives the columns their roles, from flags, headings and position.
3. `_objections.py` looks at the values, and asks if they speak against those roles.
4. The second part of this file settles what marks and separators within the cells mean, or asks.
5. `records_of`, in the third part, carries the reading out. Matrices have the last part.

If a file is misread, add no role and no preference: widen the objection that should have caught it.
"""

from __future__ import annotations

import itertools
import os
import re
from collections import Counter
from collections.abc import Collection, Container, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sklearn_hier._labels import MISSING_MARKS, WORDLIKE_MARKS, listed
from sklearn_hier._utils.arrays import gather, offsets
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._records import Ids, Records, cell_of_each_document, grouped
from sklearn_hier.io._source import Offer, Option, option
from sklearn_hier.io.fields._trec import trec_entries
from sklearn_hier.io.tables import _objections
from sklearn_hier.io.tables._columns import (
    Column,
    Known,
    Reading,
    account_of,
    check_effect,
    has_word_of,
    named_places,
    options_for,
    says,
)
from sklearn_hier.io.tables._containers import with_headers
from sklearn_hier.io.tables._objections import are_steps
from sklearn_hier.io.tables._roles import Roles, named_columns, roles_of, roles_of_both_sides
from sklearn_hier.io.tables._table import (
    NO_VALUE,
    OF_LABELS,
    OF_MATRICES,
    FileTable,
    LabelCells,
    entries_of,
    factorized,
    first_marked,
    is_list,
    numbers_in,
    split_pairs,
    tidy,
    with_bare_addresses,
)


def read_together(
    tables: Sequence[FileTable], classes: Container[str] = (), takes_unknown: bool = False
) -> list[Records]:
    """The records of a truth, if it comes first, and of runs.

    `classes` are the hierarchy's. `takes_unknown` says that other labels will be scored too.
    """
    tables = _rows_of_data(tables, classes)
    known = Known(classes, takes_unknown=takes_unknown)
    first, *runs = tables
    beside_the_truth = [run for run in runs if _holds_both_sides(first, run, len(runs), known)]
    if beside_the_truth:
        truth = roles_of_both_sides(first, beside_the_truth, known)
    else:
        truth = roles_of(first, known)
    _read(truth, None, known)
    # The truth is read first, as its labels are evidence for the reading of each run.
    known, files = replace(known, truth=truth.records), [truth]
    for run in runs:
        if any(run is table for table in beside_the_truth):
            files.append(roles_of(run, known, truth, beside_the_truth))
        else:
            files.append(roles_of(run, known))
        _read(files[-1], truth, known)
    return _finished(files, known)


def read_alone(table: FileTable, other: FileTable | None, classes: Container[str]) -> Records:
    """The records of one file. An `other` file only shows which texts are labels."""
    table, *others = _rows_of_data([table] if other is None else [table, other], classes)
    labels: set[str] = set()
    for other in others:
        labels.update(other.header or ())
        for cells in other.columns[int(other.has_ids and len(other.columns) > 1) :]:
            labels.update(Column(cells).values)
    known = Known(classes, labels)
    file = roles_of(table, known)
    _read(file, None, known)
    return _finished([file], known)[0]


def _rows_of_data(tables: Sequence[FileTable], classes: Container[str]) -> list[FileTable]:
    check_effect(tables)
    tables = with_headers(with_bare_addresses(list(map(_split_or_whole, tables))), classes)
    # A column of ids that is named for all the files need only be in one of them.
    named = [table for table in tables if "id_column" in table.source.for_all & table.options]
    names = list(named[0].source.id_column) if named else ["none"]
    if names != ["none"] and not any(named_places(x, names, required=False) for x in named):
        named_places(named[0], names)  # which says what columns there are
    return tables


def _split_or_whole(table: FileTable) -> FileTable:
    """A line with only spaces may be an id and its labels, or one label of several words.

    Such lines stay split only if they have the form of a table.
    """
    source, columns = table.source, table.columns
    is_said = source.delimiter or source.named_columns or source.layout or source.levels
    if table.whole_lines is None or table.fixed or is_said or source.lines or source.ranked:
        return table
    first = Column(columns[0])
    has_scores = first.is_probability or (len(columns) == 3 and Column(columns[2]).is_numeric)
    has_header = says(table.row(0)[0] or "", "id")
    if len(columns) == 1 or has_scores or has_header or first.is_unique:
        return table
    return replace(table.whole_lines(), options=table.options, whole_lines=table.whole_lines)


def _holds_both_sides(truth: FileTable, run: FileTable, n_runs: int, known: Known) -> bool:
    """Whether the run is in other columns of the truth's own file, or of a copy of that file.

    Otherwise it is another file, or the truth is being scored against itself.
    """
    own, other = truth.source, run.source
    if not own.is_truth or truth.fixed is not None or "-" in (own.path, other.path):
        return False
    is_same_file = os.path.samefile(own.path, other.path)
    if not is_same_file:
        has_same_form = truth.header == run.header and len(truth.columns) == len(run.columns) > 1
        if not (has_same_form and all(map(pl.Series.equals, truth.columns, run.columns))):
            return False
    of_truth, of_run = named_columns(truth), named_columns(run)
    if of_truth and of_run:
        return of_truth != of_run or (is_same_file and not own.layout)
    headings = truth.header or []
    has_two_sides = any(has_word_of(heading, "pred") for heading in headings)
    if not is_same_file:
        return has_two_sides and any(says(heading, "true", "label") for heading in headings)
    if own.layout:
        return bool(of_run)
    if of_run or (has_two_sides and len(headings) > 1):
        return True
    return n_runs == 1 and (bool(of_truth) or not _is_only_a_truth(truth, known))


def _is_only_a_truth(table: FileTable, known: Known) -> bool:
    """Whether, read as a truth, the file has no column left that could be another side."""
    try:
        file = roles_of(table, known)
        _objections.to_ids(file, None, known)
    except FileFormatError:
        return False
    ids, labels = file.ids, file.labels
    if file.reading.layout == "matrix":  # Two columns of 0 and 1 can be a side each.
        return not file.spare and len(labels) != 2
    could_be_a_side = ids is not None and not (ids.is_headed("id") or ids.counts_rows)
    if ids is not None and could_be_a_side and any(map(ids.shares_values, labels[:10])):
        return False
    is_list = table.header is None and len(labels) > 1
    return not file.spare and not (is_list and _objections.rows_are_equally_long(file))


def _read(file: Roles, truth: Roles | None, known: Known) -> None:
    """Give a file its records. `truth` is None for the truth, and for a file that is read alone."""
    _objections.to_ids(file, truth, known)
    _objections.to_columns(file, known)
    file.reading = with_marks(file, known)
    file.records = records_of(file, known)
    check_are_labels(file)
    # Whether cells are lists shows only in the labels, so they are read whole at first.
    if separator := separator_between_classes(file, known):
        file.reading = replace(file.reading, label_separator=separator)
        file.records = records_of(file, known)
    file.records = with_tidy_paths(file.records, known)
    _objections.to_records(file, truth, known)


def _finished(files: Sequence[Roles], known: Known) -> list[Records]:
    """The objections that need every file's records, and then the account of each reading."""
    truth = files[0]
    sides = [[x for x in files if x is not file and _is_one_file(x, file)] for file in files]
    for file, others in zip(files, sides):
        file.taken = [place for other in others for place in other.reading.places]
    for file in files:
        _objections.to_spare_columns(file, None if file is truth else truth, known)
    if not known.classes:
        ask_about_separators(files)
    check_effect(list(map(_with_the_options_that_were_used, files)))
    for file, others in zip(files, sides):
        file.records.account = account_of(file.table, file.reading, [x.reading for x in others])
    return [file.records for file in files]


def _is_one_file(file: Roles, other: Roles) -> bool:
    are_sides = file.has_both_sides and other.has_both_sides
    return are_sides or file.source.path == other.source.path


def _with_the_options_that_were_used(file: Roles) -> FileTable:
    table, classes = file.table, file.source.classes
    if file.reading.layout != "matrix":
        is_of_class_ids = table.fixed is not None  # an array, in which integers stand for classes
        unused = OF_MATRICES - {"classes"} if is_of_class_ids else OF_MATRICES
    elif classes is not None and list(file.records.classes) != list(classes):
        unused = OF_LABELS | {"classes"}
    else:
        unused = OF_LABELS
    return replace(table, options=table.options - unused)


# --------------------------------------------------------------------------------------------------
# What do the cells mean? A mark may stand for no value, and a cell may hold several labels.
#
# A hierarchy settles most of this, since it lists every class. Without one, the user is asked.
# --------------------------------------------------------------------------------------------------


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
    for file, own in zip(files, labels):
        # A file whose cells stay whole still shows which texts are labels.
        if not own and file.source.container != "filter" and not file.source.ranked:
            cells.update(file.records.names)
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


# --------------------------------------------------------------------------------------------------
# Carries out a reading: from a table's cells to its records. Nothing is inferred here.
# --------------------------------------------------------------------------------------------------


LEVEL_SEPARATOR = " > "


def records_of(file: Roles, known: Known) -> Records:
    """`known` has the labels that are classes even if they look like missing marks."""
    table = file.table
    records = _labels_or_scores(file, known)
    if table.source.is_truth and table.source.group_column is not None:
        records.groups = cell_of_each_document(table, _checked_ids(file), table.source.group_column)
    if table.text_places:
        records.texts = cell_of_each_document(
            table, _checked_ids(file), str(table.source.text_column)
        )
    if file.reading.layout == "levels":
        records.level_names = [table.name(place) for place in file.reading.label_column]
    return records


def _labels_or_scores(file: Roles, known: Known) -> Records:
    table, reading = file.table, file.reading
    if reading.layout == "weka":
        from sklearn_hier.io.weka._as_records import weka_records

        return weka_records(table.source, table.extras["weka"])
    if reading.layout == "trec":
        return grouped(table, _checked_ids(file), *trec_entries(table), "trec")
    if reading.layout == "matrix":
        return matrix_records(file, _checked_ids(file), known)
    cells = entries_of(table, reading.label_column)
    entries, absent = _without_marks(table, reading, cells, known)
    layout = reading.layout
    numbers: np.ndarray | None = None
    if layout == "pairs" or (layout in ("scores", "ranks") and not reading.score_column):
        entries, numbers = _labels_and_numbers(table, entries)
        layout = "ranks" if layout == "ranks" else "scores"
    elif reading.score_column:
        numbers = _numbers_of(file, entries)
    if layout == "scores" and table.source.is_truth:
        layout = "grades"
    if reading.label_separator not in (None, "none"):
        entries, numbers = _split_cells(
            entries, numbers, str(reading.label_separator), known.classes
        )
    if layout == "levels":
        entries = _joined_paths(table, reading, entries)
    records = grouped(table, _checked_ids(file), entries, numbers, layout, absent)
    records.may_be_empty = reading.missing_marks == "empty" or _has_lists(table, reading)
    return records


def _checked_ids(file: Roles) -> Ids | None:
    table, places = file.table, file.reading.id_column
    for place in places:
        if is_list(table.columns[place]):
            raise table.source.error(table.lines[0], f"column {place + 1} holds lists, not ids.")
        if (row := first_marked(table.columns[place].is_null())) is not None:
            raise table.source.error(
                table.lines[row],
                f"column {place + 1} is empty, but should hold an id. Fill it in, or name the "
                f"column of ids with {option('id_column')}.",
            )
    return None if file.ids is None else file.ids.distinct[:2]


def _has_lists(table: FileTable, reading: Reading) -> bool:
    if not reading.label_column:
        return False
    cells = table.columns[reading.label_column[0]]
    if cells.dtype == pl.String:
        return bool(cells.is_in(["[]", "()", "set()"]).any())
    return is_list(cells)


def _without_marks(
    table: FileTable, reading: Reading, entries: LabelCells, known: Container[str]
) -> tuple[LabelCells, np.ndarray]:
    """The entries that are labels; and a mask of the rows that give no answer at all."""
    absent = np.zeros(table.height, dtype=bool)
    if table.typed and reading.label_column:
        cells = table.columns[reading.label_column[0]]
        absent |= (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null().to_numpy()
    is_mark = entries.cells.is_in(NO_VALUE).to_numpy()
    if is_mark.any():
        marks = entries.kept(is_mark)
        classes = [mark for mark in marks.cells.unique() if mark in known]
        if reading.missing_marks == "labels":  # but those that only fill out rows are padding
            classes += entries.kept(is_mark & (entries.places == 0)).cells.unique().to_list()
        unanswered = (
            marks
            if reading.missing_marks == "unlabelled"
            else marks.kept((marks.cells == "?").to_numpy())
        )
        absent[unanswered.rows] = True
        is_class = entries.cells.is_in([x for x in classes if x != "?"]).to_numpy()
        entries = entries.kept(~is_mark | is_class)
    absent[entries.rows] = False
    return entries, absent


def _labels_and_numbers(table: FileTable, entries: LabelCells) -> tuple[LabelCells, np.ndarray]:
    pairs = split_pairs(entries)
    if pairs is not None:
        return pairs
    first, last = 0, table.height  # the row at fault lies between these
    while last - first > 1:
        middle = (first + last) // 2
        if split_pairs(entries.kept(entries.rows < middle)) is None:
            last = middle
        else:
            first = middle
    reason = "expected a number with each label: as a:0.9, or in the cell after it."
    raise table.source.error(table.lines[first], reason)


def _numbers_of(file: Roles, labels: LabelCells) -> np.ndarray:
    """The number that stands beside each label."""
    table, reading = file.table, file.reading
    if len(reading.score_column) == 1 and np.array_equal(labels.rows, np.arange(table.height)):
        numbers = file.columns[reading.score_column[0]].numbers
        if not np.isnan(numbers).any():
            return numbers
    cells = entries_of(table, reading.score_column)
    numbers = numbers_in(cells.cells)
    n_labels = np.bincount(labels.rows, minlength=table.height)
    # Where a row has no label, or no more of them, what stands in place of a number is padding.
    is_wanted = (cells.places < n_labels[cells.rows]) | (
        ~np.isnan(numbers) & (n_labels[cells.rows] > 0)
    )
    cells, numbers = cells.kept(is_wanted), numbers[is_wanted]
    if (place := first_marked(np.isnan(numbers))) is not None:
        reason = f"{cells.cells[place]!r:.60} is no number, but stands where a label's should."
        raise table.source.error(table.lines[cells.rows[place]], f"{reason} Correct it.")
    if (
        row := first_marked(np.bincount(cells.rows, minlength=table.height) != n_labels)
    ) is not None:
        raise table.source.error(table.lines[row], "expected one number for each label.")
    return numbers


def _split_cells(
    entries: LabelCells, numbers: np.ndarray | None, separator: str, classes: Container[str]
) -> tuple[LabelCells, np.ndarray | None]:
    """Each piece of a cell as a label, with the number of its cell. A class stays whole."""
    distinct, codes = factorized(entries.cells)
    lists = [[cell] if cell in classes else cell.split(separator) for cell in distinct]
    positions, lengths = gather(offsets(list(map(len, lists))), codes)
    flat = tidy(pl.Series(list(itertools.chain.from_iterable(lists)), dtype=pl.String))
    pieces = LabelCells(np.repeat(np.arange(len(codes)), lengths), flat.gather(positions)).filled()
    of_pieces = None if numbers is None else numbers[pieces.rows]
    return LabelCells(entries.rows[pieces.rows], pieces.cells), of_pieces


def _joined_paths(table: FileTable, reading: Reading, steps: LabelCells) -> LabelCells:
    """One label a row, of which the label columns are the steps."""
    source, places = table.source, reading.label_column
    separator = source.path_separator or LEVEL_SEPARATOR
    if len(places) > 1 and not any(is_list(table.columns[place]) for place in places):
        n_steps = np.bincount(steps.rows, minlength=table.height)
        for depth, place in enumerate(places):
            is_step = entries_of(table, [place]).with_values().rows
            if (row := first_marked(n_steps[is_step] <= depth)) is not None:
                line = table.lines[is_step[row]]
                raise source.error(line, "this path has a gap. Fill it, or close it up.")
        clash = first_marked(steps.cells.str.contains(separator, literal=True))
        if clash is not None:
            raise source.error(
                table.lines[steps.rows[clash]],
                f"a step holds {separator!r}, which is put between steps. Choose another mark with "
                f"{option('path_separator')}.",
            )
    frame = pl.DataFrame({"row": steps.rows, "step": steps.cells})
    paths = frame.group_by("row", maintain_order=True).agg(pl.col("step").str.join(separator))
    return LabelCells(paths["row"].to_numpy(), paths["step"])


# --------------------------------------------------------------------------------------------------
# The records of a matrix, which has a column for each class and 0/1 or a score in each cell.
# --------------------------------------------------------------------------------------------------


def matrix_records(file: Roles, ids: Ids | None, known: Known) -> Records:
    table, reading = file.table, file.reading
    source, places = table.source, reading.label_column or reading.score_column
    matrix, headings = table.extras.get("matrix"), None
    if matrix is None:
        matrix, headings = _matrix_of_numbers(file, places)
    names = _class_names(table, matrix.shape[1], headings or _class_ids(file, matrix, known))
    if hasattr(matrix, "tocoo"):
        return _from_sparse(table, matrix.tocoo(), names)
    if reading.uncertain_cells is not None:
        matrix = np.where(matrix == -1, reading.uncertain_cells, matrix)
    is_blank = np.isnan(matrix) if matrix.dtype.kind == "f" else np.zeros((len(matrix), 1), bool)
    is_one = matrix == 1
    is_binary = bool((is_one | (matrix == 0) | is_blank).all())
    only_labels_are_marked = is_binary and not (matrix == 0).any()
    absent = np.asarray(is_blank.all(axis=1))
    if reading.blank_cells is not None or only_labels_are_marked:
        is_one |= is_blank & bool(reading.blank_cells)
        absent[:] = False
    elif (row := first_marked(is_blank.any(axis=1) & ~absent)) is not None:
        reason = f"there is no number for {names[is_blank[row].argmax()]!r}. Fill the cell in."
        raise source.error(table.lines[row], reason)
    if is_binary and not (reading.score_column or source.wants_scores):
        rows, columns = np.nonzero(is_one)
        entries = LabelCells(rows, pl.Series(names).gather(columns))
        records = grouped(table, ids, entries, None, "indicators", absent)
    elif source.is_truth:
        raise _no_truth(table, matrix, ~(is_one | (matrix == 0) | is_blank))
    else:
        nothing = LabelCells(np.zeros(0, dtype=int), pl.Series([], dtype=pl.String))
        records = grouped(table, ids, nothing, None, "matrix", absent, matrix)
    records.classes = names
    return records


def _no_truth(table: FileTable, values: np.ndarray, is_odd: np.ndarray) -> Exception:
    line = table.lines[np.argwhere(is_odd)[0, 0]] if is_odd.ndim == 2 else None
    reason = f"a matrix of true labels holds 0 and 1, not {values[is_odd][0]:g}."
    return table.source.error(line, f"{reason} Are the files swapped?")


def _matrix_of_numbers(file: Roles, places: Sequence[int]) -> tuple[np.ndarray, list[str] | None]:
    """The columns, or the equally long lists in one column, as floats; and their headings."""
    table = file.table
    entries = entries_of(table, places) if len(places) == 1 else None
    if entries is not None and len(entries.rows) > table.height:
        counts = np.bincount(entries.rows, minlength=table.height)
        if (row := first_marked(counts != counts[0])) is not None:
            reason = f"this row has {counts[row]:,} numbers, but the first has {counts[0]:,}."
            raise table.source.error(table.lines[row], reason)
        return _checked_numbers(table, entries.cells, entries.rows).reshape(table.height, -1), None
    matrix, rows = np.empty((len(places), table.height)), np.arange(table.height)
    for values, place in zip(matrix, places):
        is_beyond_header = table.header is not None and place >= len(table.header)
        if is_beyond_header or is_list(table.columns[place]):
            line = table.lines[table.columns[place].is_not_null().arg_max()]
            raise table.source.error(line, "this row has more cells than the matrix has classes.")
        values[:] = file.columns[place].numbers
        if np.isnan(values).any():
            values[:] = _checked_numbers(table, table.columns[place], rows)
    headings = list(map(table.name, places))
    return matrix.T, headings if all(headings) else None


def _checked_numbers(table: FileTable, cells: pl.Series, rows: np.ndarray) -> np.ndarray:
    """The cells as floats, with NaN for blank ones."""
    numbers = numbers_in(cells)
    if cells.dtype == pl.String and np.isnan(numbers).any():
        is_blank = cells.is_in(NO_VALUE).fill_null(True).to_numpy()
        if (place := first_marked(np.isnan(numbers) & ~is_blank)) is not None:
            raise table.source.error(
                table.lines[rows[place]],
                f"{cells[place]!r:.60} is no number. In a column for a class, write 0 and 1, or "
                "scores.",
            )
    return numbers


def _class_ids(file: Roles, matrix: Any, known: Known) -> list[str] | None:
    """Beside a truth of the class ids 0 to k-1, the k columns of an unnamed array are those."""
    ids = list(map(str, range(matrix.shape[1])))
    # In text, or in two columns, 0 and 1 could as well be the labels themselves.
    is_array = file.table.fixed is not None and len(ids) > 2
    is_plain = is_array or hasattr(matrix, "tocoo") or not np.isin(matrix, (0, 1)).all()
    return ids if is_plain and "0" in known.true_labels and known.true_labels <= set(ids) else None


def _class_names(table: FileTable, width: int, names: list[str] | None) -> list[str]:
    source = table.source
    by_position = names is None or names == list(map(str, range(width)))
    if source.classes is not None and by_position:
        if len(source.classes) != width:
            count = f"{option('classes')} names {len(source.classes):,}"
            raise source.error(table.lines[0], f"it has {width:,} columns, but {count}.")
        return list(source.classes)
    if names is None:
        raise source.error(
            table.lines[0],
            f"this is a matrix of {width:,} columns without names. Give it a header of classes, or "
            f"list them with {option('classes')}. If the numbers are the labels themselves, "
            f"pass {source.advice('layout', 'rows')}.",
        )
    if len(set(names)) < width:
        repeated = {name for name in names if names.count(name) > 1}
        raise source.error(table.lines[0], f"the header repeats {listed(repeated)}.")
    return names


def _from_sparse(table: FileTable, cells: Any, names: list[str]) -> Records:
    stored = cells.data != 0
    entries = LabelCells(cells.row.astype(np.int64), pl.Series(names).gather(cells.col)).kept(
        stored
    )
    values = cells.data[stored].astype(float)
    if (values == 1).all() and not table.source.wants_scores:
        records = grouped(table, None, entries, None, "indicators")
    elif table.source.is_truth:
        raise _no_truth(table, values, values != 1)
    else:
        records = grouped(table, None, entries, values, "matrix")
    records.classes = names
    return records
