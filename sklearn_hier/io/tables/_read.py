"""From the tables of a truth and its runs to their records, or to a question.

Each step is taken once for each file, and nothing is tried again:

1. `_header` finds the rows of data.
2. `_roles` gives the columns their roles, from flags, headings and position.
3. `_objections` looks at the values, and asks if they speak against those roles.
4. `_cells` settles what marks and separators within the cells mean, or asks.
5. `_build` carries the reading out.

If a file is misread, add no role and no preference: widen the objection that should have caught it.
"""

from __future__ import annotations

import os
from collections.abc import Container, Sequence
from dataclasses import replace

import polars as pl

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables import _cells, _objections
from sklearn_hier.io.tables._account import account_of, check_effect
from sklearn_hier.io.tables._build import records_of
from sklearn_hier.io.tables._columns import Column, Known, named_places
from sklearn_hier.io.tables._header import with_headers
from sklearn_hier.io.tables._headings import has_word_of, says
from sklearn_hier.io.tables._roles import Roles, named_columns, roles_of, roles_of_both_sides
from sklearn_hier.io.tables._table import OF_LABELS, OF_MATRICES, Table, with_bare_addresses


def read_together(
    tables: Sequence[Table], classes: Container[str] = (), takes_unknown: bool = False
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
    known, files = replace(known, truth=truth.records), [truth]
    for run in runs:
        if any(run is table for table in beside_the_truth):
            files.append(roles_of(run, known, truth, beside_the_truth))
        else:
            files.append(roles_of(run, known))
        _read(files[-1], truth, known)
    return _finished(files, known)


def read_alone(table: Table, other: Table | None, classes: Container[str]) -> Records:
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


def _rows_of_data(tables: Sequence[Table], classes: Container[str]) -> list[Table]:
    check_effect(tables)
    tables = with_headers(with_bare_addresses(list(map(_split_or_whole, tables))), classes)
    # A column of ids that is named for all the files need only be in one of them.
    named = [table for table in tables if "id_column" in table.source.for_all & table.options]
    names = list(named[0].source.id_column) if named else ["none"]
    if names != ["none"] and not any(named_places(x, names, required=False) for x in named):
        named_places(named[0], names)  # which says what columns there are
    return tables


def _split_or_whole(table: Table) -> Table:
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


def _holds_both_sides(truth: Table, run: Table, n_runs: int, known: Known) -> bool:
    """Whether the run is in other columns of the truth's own file, or of a copy of that file.

    Otherwise it is another file, or the truth is being scored against itself.
    """
    own, other = truth.source, run.source
    if not own.is_truth or truth.fixed is not None or "-" in (own.path, other.path):
        return False
    is_same_file = os.path.samefile(own.path, other.path)
    if not is_same_file and not _is_a_copy(truth, run):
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


def _is_a_copy(truth: Table, run: Table) -> bool:
    has_same_form = truth.header == run.header and len(truth.columns) == len(run.columns) > 1
    return has_same_form and all(map(pl.Series.equals, truth.columns, run.columns))


def _is_only_a_truth(table: Table, known: Known) -> bool:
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
    file.reading = _cells.with_marks(file, known)
    file.records = records_of(file, known)
    _cells.check_are_labels(file)
    if separator := _cells.separator_between_classes(file, known):
        file.reading = replace(file.reading, label_separator=separator)
        file.records = records_of(file, known)
    file.records = _cells.with_tidy_paths(file.records, known)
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
        _cells.ask_about_separators(files)
    check_effect(list(map(_with_the_options_that_were_used, files)))
    for file, others in zip(files, sides):
        file.records.account = account_of(file.table, file.reading, [x.reading for x in others])
    return [file.records for file in files]


def _is_one_file(file: Roles, other: Roles) -> bool:
    are_sides = file.has_both_sides and other.has_both_sides
    return are_sides or file.source.path == other.source.path


def _with_the_options_that_were_used(file: Roles) -> Table:
    table, classes = file.table, file.source.classes
    if file.reading.layout != "matrix":
        is_of_class_ids = table.fixed is not None  # an array, in which integers stand for classes
        unused = OF_MATRICES - {"classes"} if is_of_class_ids else OF_MATRICES
    elif classes is not None and list(file.records.classes) != list(classes):
        unused = OF_LABELS | {"classes"}
    else:
        unused = OF_LABELS
    return replace(table, options=table.options - unused)
