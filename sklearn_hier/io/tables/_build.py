"""Carries out a reading: from a table's cells to its records. Nothing is inferred here."""

from __future__ import annotations

import itertools
from collections.abc import Container

import numpy as np
import polars as pl

from sklearn_hier._utils.arrays import gather, offsets
from sklearn_hier.io._advice import option
from sklearn_hier.io._records import Records
from sklearn_hier.io.fields._trec import trec_entries
from sklearn_hier.io.tables._account import Reading
from sklearn_hier.io.tables._columns import Known
from sklearn_hier.io.tables._entries import NO_VALUE, Entries, entries_of, split_pairs
from sklearn_hier.io.tables._grouping import Ids, cell_of_each_document, grouped
from sklearn_hier.io.tables._matrices import matrix_records
from sklearn_hier.io.tables._roles import Roles
from sklearn_hier.io.tables._table import Table, factorized, first_marked, is_list, numbers_in, tidy

LEVEL_SEPARATOR = " > "


def records_of(file: Roles, known: Known) -> Records:
    """`known` has the labels that are classes even if they look like missing marks."""
    table = file.table
    records = _labels_or_scores(file, known)
    if table.source.is_truth and table.source.group_column is not None:
        records.groups = cell_of_each_document(table, _ids(file), table.source.group_column)
    if table.text_places:
        records.texts = cell_of_each_document(table, _ids(file), str(table.source.text_column))
    if file.reading.layout == "levels":
        records.level_names = [table.name(place) for place in file.reading.label_column]
    return records


def _labels_or_scores(file: Roles, known: Known) -> Records:
    table, reading = file.table, file.reading
    if reading.layout == "weka":
        from sklearn_hier.io.weka._as_records import weka_records

        return weka_records(table.source, table.extras["weka"])
    if reading.layout == "trec":
        return grouped(table, _ids(file), *trec_entries(table), "trec")
    if reading.layout == "matrix":
        return matrix_records(file, _ids(file), known)
    cells = entries_of(table, reading.label_column)
    entries, absent = _without_marks(table, reading, cells, known)
    layout = reading.layout
    numbers: np.ndarray | None = None
    if layout == "pairs" or (layout in ("scores", "ranks") and not reading.score_column):
        entries, numbers = _pairs(table, entries)
        layout = "ranks" if layout == "ranks" else "scores"
    elif reading.score_column:
        numbers = _numbers_of(file, entries)
    if layout == "scores" and table.source.is_truth:
        layout = "grades"
    if reading.label_separator not in (None, "none"):
        entries, numbers = _split(entries, numbers, str(reading.label_separator), known.classes)
    if layout == "levels":
        entries = _paths(table, reading, entries)
    records = grouped(table, _ids(file), entries, numbers, layout, absent)
    records.may_be_empty = reading.missing_marks == "empty" or _has_lists(table, reading)
    return records


def _ids(file: Roles) -> Ids | None:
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


def _has_lists(table: Table, reading: Reading) -> bool:
    if not reading.label_column:
        return False
    cells = table.columns[reading.label_column[0]]
    if cells.dtype == pl.String:
        return bool(cells.is_in(["[]", "()", "set()"]).any())
    return is_list(cells)


def _without_marks(
    table: Table, reading: Reading, entries: Entries, known: Container[str]
) -> tuple[Entries, np.ndarray]:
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


def _pairs(table: Table, entries: Entries) -> tuple[Entries, np.ndarray]:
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


def _numbers_of(file: Roles, labels: Entries) -> np.ndarray:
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


def _split(
    entries: Entries, numbers: np.ndarray | None, separator: str, classes: Container[str]
) -> tuple[Entries, np.ndarray | None]:
    """Each piece of a cell as a label, with the number of its cell. A class stays whole."""
    distinct, codes = factorized(entries.cells)
    lists = [[cell] if cell in classes else cell.split(separator) for cell in distinct]
    positions, lengths = gather(offsets(list(map(len, lists))), codes)
    flat = tidy(pl.Series(list(itertools.chain.from_iterable(lists)), dtype=pl.String))
    pieces = Entries(np.repeat(np.arange(len(codes)), lengths), flat.gather(positions)).filled()
    of_pieces = None if numbers is None else numbers[pieces.rows]
    return Entries(entries.rows[pieces.rows], pieces.cells), of_pieces


def _paths(table: Table, reading: Reading, steps: Entries) -> Entries:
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
    return Entries(paths["row"].to_numpy(), paths["step"])
