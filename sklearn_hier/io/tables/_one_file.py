"""A file that is both the truth and the run: its rows are samples, and no column serves both."""

from __future__ import annotations

import os
import re
from collections.abc import Container
from dataclasses import replace

import polars as pl

from sklearn_hier.io._advice import Offer, Option, option
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._candidate import Candidate, Known, Question
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._ids import is_index, possible_ids
from sklearn_hier.io.tables._label_columns import repeats
from sklearn_hier.io.tables._layouts import list_layouts
from sklearn_hier.io.tables._reading import named_places
from sklearn_hier.io.tables._table import Table


def are_one_file(truth: Table, run: Table) -> bool:
    """Whether they are the same file, or copies of one that has a column for each side."""
    paths = truth.source.path, run.source.path
    if not truth.source.is_truth or truth.fixed is not None or "-" in paths:
        return False
    if os.path.samefile(*paths):
        return True
    headings = [cell or "" for cell in truth.header or truth.row(0)]
    has_two_sides = any(says(heading, "pred") for heading in headings) and len(headings) > 1
    has_two_sides &= any(says(heading, "true", "label") for heading in headings)
    if not has_two_sides and list(truth.source.label_column) == list(run.source.label_column):
        return False
    return len(truth.columns) == len(run.columns) and all(
        map(pl.Series.equals, truth.columns, run.columns)
    )


def has_one_side(file: Candidate, run: Source) -> bool:
    """Whether the file is a truth and no more, which is being scored against itself."""
    source = file.source
    if source.label_column or run.label_column or run.score_column or source.levels:
        return False
    if source.says("layout"):
        return True
    columns = [column for column in file.columns if column.heading or not file.table.header]
    if not columns or any(re.search("(?i)pred|guess", column.heading) for column in columns):
        return False
    has_ids = not source.lines and not columns[0].is_binary
    others = columns[1:] if has_ids else columns
    if len(others) > 2 and all(column.is_binary for column in others):
        return True
    if has_ids and any(map(columns[0].shares_values, others)) and not columns[0].counts_rows:
        return False
    # A row lists a label once, whereas a right prediction repeats the truth.
    is_ragged = len(others) > 1 and not others[-1].filled.all()
    return len(others) < 2 or (
        is_ragged and not any(repeats(x, others[0]).any() for x in others[1:])
    )


def with_own_ids(truth: Candidate, run: Candidate) -> list[Candidate]:
    """Both sides with the ids that were named. Other ids only serve to name the rows."""
    named = [*truth.source.label_column, *run.source.label_column, *run.source.score_column]
    source = replace(truth.source, label_column=named)
    possible = possible_ids(replace(truth, table=replace(truth.table, source=source)), ())
    if not possible:
        return [truth, run]
    ids = possible[0]
    others = [x for x in truth.columns if x is not ids and not is_index(x)]
    holds_labels = any(map(ids.shares_values, others))
    names_the_rows = ids.n_distinct == truth.table.height and (
        ids.is_headed("id") or ids.counts_rows or not holds_labels
    )
    if source.id_column or names_the_rows:
        return [side.proved(id_column=ids.places) for side in (truth, run)]
    return [truth, run]


def list_truths(truth: Candidate, run: Candidate, declared: Container[str]) -> list[Candidate]:
    """Columns that would be one set of labels in another file are here one side each."""
    source = truth.source
    taken = named_places(run.table, [*run.source.label_column, *run.source.score_column])
    columns = [x for x in truth.columns if x.place not in truth.reading.id_column]
    columns = [x for x in columns if not is_index(x) or x.is_binary]
    free = [x for x in columns if x.place not in taken and not x.is_headed("pred", "score")]
    is_said = source.label_column or source.says("layout") or source.levels
    if is_said or len(free) < 2 or any(x.is_headed("true", "label") for x in free):
        return list_layouts(truth, Known(declared), taken)
    sides = [x for x in free if any(x.shares_values(other) for other in columns if other is not x)]
    if len(sides) == 1:
        return [truth.proved(label_column=sides[0].places)]
    question = Question(
        "the truth and the predictions are in this one file, but which column is which?",
        truth.table.lines[0],
    )
    return [
        truth.assuming(question, f"column {side.place + 1} is the truth", label_column=side.places)
        for side in sides or free
    ]


def check_two_sides(truth: Candidate, run: Candidate) -> None:
    source, own = run.source, {*run.reading.label_column, *run.reading.score_column}
    if not own or own & set(truth.reading.label_column):
        itself = Offer([Option("layout", truth.reading.layout, source.path)], "against itself")
        raise source.error(
            run.table.lines[0],
            "the truth and the predictions are in this one file, and no column can serve both. "
            f"Name each side's columns with {option('true_column')} and {option('pred_column')}.",
            [] if own or source.levels else [itself],
        )
