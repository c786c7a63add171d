"""Which rows are data? Comments, titles, a header and a row of totals are not."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from sklearn_hier.io.tables._candidate import Candidate, Question
from sklearn_hier.io.tables._columns import Column, columns_of, has_digit
from sklearn_hier.io.tables._delimited import without_blanks
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._reading import Reading
from sklearn_hier.io.tables._rows import Row, is_number
from sklearn_hier.io.tables._table import Table, as_text, is_list, numbers_in, occurs

MOST_TITLES = 20
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|overall):?", re.I)


def list_tops(tables: Sequence[Table], declared: Container[str]) -> list[list[Candidate]]:
    """For each table, the ways in which its data may start. Each is evidence for the others."""
    tables = [_without_comments(table, _others(tables, table)) for table in tables]
    tables = [_without_titles(table, _others(tables, table), declared) for table in tables]
    return [_list_headers(table, _others(tables, table), declared) for table in tables]


def _others(tables: Sequence[Table], table: Table) -> list[Table]:
    return [other for other in tables if other is not table and other.columns]


def _without_comments(table: Table, others: Sequence[Table]) -> Table:
    """A row that starts with # or ! is a comment, unless it could be a document."""
    if "header" not in table.options or table.source.lines or table.quotes_marks:
        return table
    first_cells, *columns = table.columns
    marked = (first_cells.str.starts_with("#") | first_cells.str.starts_with("!")).fill_null(False)
    if marked.all() or not marked.any():
        return table
    could_be_data = pl.repeat(False, table.height, eager=True)
    for cells in columns:
        if not is_list(cells):  # it has a label that the other rows have
            could_be_data |= cells.is_in(cells.filter(~marked).implode()).fill_null(False)
    for other in others:
        if columns and not is_list(other.columns[0]):  # it has an id that another file has
            is_its_id = first_cells.is_in(as_text(other.columns[0]).implode())
            could_be_data |= is_its_id & columns[0].is_not_null()
    is_comment = (marked & ~could_be_data).to_numpy().copy()
    last_above = int((~is_comment).argmax()) - 1
    if last_above >= 0 and Row(table, last_above).has_usual_headings:  # as in "#query, term"
        is_comment[last_above] = Row(table, last_above + 1).has_usual_headings
    breaks = [*table.breaks, *table.lines[is_comment].tolist()]
    return without_blanks(replace(table.taken(~is_comment), breaks=breaks))


def _without_titles(table: Table, others: Sequence[Table], declared: Container[str]) -> Table:
    """Titles stand apart above the first row of data, and no other file has them as documents."""
    source = table.source
    if "header" not in table.options or source.says("skip_rows") or source.header is False:
        return table
    if source.lines and not source.named_columns:
        return table
    count = 0
    for place in range(min(table.height, MOST_TITLES)):
        row = Row(table, place, declared)
        if place == 0 and row.has_id_heading:
            break
        is_data = (row.has_code and len(row.cells) > 1) or row.has_known_label
        is_header = row.has_usual_headings and (row.has_id_heading or not is_data)
        if place > 0 and _stands_apart(Row(table, place - 1), row, is_header):
            count = place
        if is_data or is_header or row.is_a_document_of(others):
            break
    if not count:
        return table
    if source.alone:
        source.note(table.lines[0], f"{table.shown(0)} is taken for a title.")
    source = replace(source, skip_rows=int(table.lines[count - 1]))
    return without_blanks(replace(table.taken(slice(count, None)), source=source))


def _stands_apart(above: Row, row: Row, is_header: bool) -> bool:
    upper, lower = list(filter(None, above.cells)), list(filter(None, row.cells))
    has_gap = row.table.lines[row.place] > row.table.lines[above.place] + 1
    is_prose = " " in upper[0]
    if is_header:
        return has_gap or is_prose or len(upper) != len(lower) or row.has_id_heading
    if len(upper) == 1 < len(lower):
        return is_prose or has_gap
    return has_gap and (is_prose or len(upper) > len(lower))


def _list_headers(
    table: Table, others: Sequence[Table], declared: Container[str]
) -> list[Candidate]:
    if "header" not in table.options:
        return [Candidate(table, columns_of(table), Reading(delimiter=table.delimiter))]
    row = Row(table, 0, declared, others)
    answers: Sequence[bool | str] = [table.source.header or False]
    if table.source.header is None:
        answers = _is_header(row)
    question = Question(f"is {table.shown(0)} a header?", table.lines[0])
    meanings: dict[bool | str, str] = {True: "it is a header", False: "it is data"}
    if table.source.header is None and answers == [True]:
        answers = _row_names_or_not(row)
        question = Question("each row has one cell more than the header.", table.lines[0])
        meanings = {"row-names": "R wrote row names first", True: "the last heading covers it"}
    if len(answers) == 1:
        return [_candidate(row, answers[0])]
    return [_candidate(row, x).assuming(question, meanings[x], header=x) for x in answers]


def _is_header(row: Row) -> list[bool]:
    """The answers that the evidence leaves. The stronger signs come first."""
    has_headings = row.has_usual_headings or row.has_default_headings
    if row.has_known_label:
        return [True, False] if has_headings and row.is_far_from_columns else [False]
    if row.has_id_heading or row.has_default_headings or row.has_class_headings:
        return [True]
    if row.has_code:
        if has_headings and row.is_far_from_columns:
            return [True]
        return [True, False] if row.has_word_above_numbers else [False]
    if not has_headings and row.has_id_of_data:
        return [False]
    if has_headings or (row.below.height and row.is_unlike_columns):
        return [True]
    # In a hierarchy, a row that is joined to no other has a check of its own.
    if not row.below.height or row.is_no_surprise or row.table.source.container == "hierarchy":
        return [False]
    return [True, False]


def _row_names_or_not(row: Row) -> list[bool | str]:
    """R writes a heading for every column but the first, which holds its row names."""
    header, columns, named = row.cells, row.columns, row.table.source.id_column
    if len(header) != len(columns) - 1 or not row.below.height or columns[-1].cells.null_count():
        return [True]
    first = header[0] or ""
    if says(first, "id") or first in named:
        if not (columns[0].counts_rows and columns[1].is_unique):
            return [True]
        return ["row-names"] if first in named else ["row-names", True]
    if says(first, "label", "true", "pred") or all(x.is_numeric for x in columns[1:]):
        return ["row-names"]
    return ["row-names", True] if len(header) > 1 else [True]


def _candidate(row: Row, header: bool | str) -> Candidate:
    table = row.table
    if header:
        headings = [cell or "" for cell in row.cells]
        table = replace(row.below, header=["", *headings] if header == "row-names" else headings)
    if not table.height:
        raise table.source.error(1, "there are no rows of data.")
    _check_no_totals(table)
    reading = Reading(table.delimiter, table.source.skip_rows or None, header)
    return Candidate(table, columns_of(table), reading)


def _check_no_totals(table: Table) -> None:
    """Refuse a last row of a word and numbers, if it shows two signs of being a row of totals."""
    if table.source.lines or table.height < 3 or is_list(table.columns[-1]):
        return
    cells = {place: cell for place, cell in enumerate(table.row(table.height - 1)) if cell}
    words = [place for place, cell in cells.items() if not is_number(cell)]
    if len(words) != 1:
        return
    place, above = words[0], table.taken(slice(-1)).columns
    word = cells.pop(place)
    if has_digit(word) or occurs(word, [above[place]]):
        return
    is_no_id = place == 0 and above[0].str.contains(r"\d").all()
    n_signs = bool(_TOTAL.fullmatch(word)) + is_no_id
    if n_signs == 1:
        n_signs += any(_sums_up(cells[other], above[other]) for other in cells if other > place)
    if n_signs > 1:
        reason = f"{table.shown(table.height - 1)} is a row of totals, not a document. Remove it."
        raise table.source.error(table.lines[-1], reason)


def _sums_up(cell: str, cells: pl.Series) -> bool:
    """Whether a number stands below words, or is the sum or the mean of the numbers above it."""
    column, number = Column(cells), numbers_in(pl.Series([cell]))[0]
    if not column.is_numeric:
        return True
    totals = [column.given_numbers.sum(), column.given_numbers.mean()]
    return number not in column.given_numbers and bool(np.isclose(totals, number, 1e-3).any())
