"""Files that say what each class is called."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace

from sklearn_hier._labels import listed
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._records import Account
from sklearn_hier.io._source import Source
from sklearn_hier.io._text import read_text
from sklearn_hier.io.tables._candidate import Candidate
from sklearn_hier.io.tables._delimited import split_text, without_comments
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._offers import account_of, check_effect
from sklearn_hier.io.tables._reading import Reading, named_places
from sklearn_hier.io.tables._table import Table, trimmed

_OPTIONS = frozenset({"encoding", "delimiter", "skip_rows", "id_column"})


def read_titles(source: Source, known: Container[str]) -> tuple[dict[str, str], Account]:
    """Of the readings, the one that gives most known classes a title. No score depends on it."""
    text, _ = without_comments(source, read_text(source.path, source.encoding))
    ways = [(file, _titles(file, known)) for file in _list_readings(source, text)]
    if not any(titles for _, titles in ways):
        start = listed([text.strip().partition("\n")[0]])
        reason = f"expected a class and its title, but no row has one of the classes: {start}."
        raise source.error(1, reason)
    file, titles = max(ways, key=lambda way: len(way[1]))
    return titles, Account(account_of(file, [file]).options, [], {})


def _list_readings(source: Source, text: str) -> Iterator[Candidate]:
    """Titles hold commas and spaces, so each delimiter is tried, and each column."""
    for delimiter in (
        [source.delimiter] if source.delimiter else [x for x in "\t,;|= " if x in text]
    ):
        try:
            table = replace(split_text(source, text, delimiter), options=_OPTIONS)
        except FileFormatError:  # a quote that is open only under this delimiter
            continue
        check_effect([table])
        headed = replace(table, header=[cell or "" for cell in table.row(0)])
        places = range(len(table.columns)) if _has_columns(table) else (0, len(table.columns) - 1)
        for place in named_places(headed, source.id_column, required=False) or places:
            yield Candidate(table, [], Reading(delimiter, source.skip_rows, id_column=(place,)))


def _has_columns(table: Table) -> bool:
    """Where all rows are as long, further cells are further columns, and no part of a title."""
    lengths = {len(trimmed(row)) for row in table.rows()} - {1}
    return table.delimiter == "\t" or (table.delimiter != " " and len(lengths) == 1)


def _titles(file: Candidate, known: Container[str]) -> dict[str, str]:
    table, (place,) = file.table, file.reading.id_column
    rows = [[cell or "" for cell in trimmed(row)] for row in table.rows()]
    rows = [row for row in rows if len(row) > 1]
    if not _has_columns(table):
        glue = f"{table.delimiter} " if table.delimiter in (",", ";") else str(table.delimiter)
        pairs = [
            (x[0], glue.join(x[1:])) if place == 0 else (x[-1], glue.join(x[:-1])) for x in rows
        ]
    else:
        headed = [
            i for i, cell in enumerate(table.row(0)) if says(cell or "", "title") and i != place
        ]
        beside = place + 1 if place + 1 < len(table.columns) else place - 1
        title = headed[0] if headed else beside
        pairs = [(row[place], row[title]) for row in rows if len(row) > max(place, title)]
    return {label: title for label, title in pairs if title and label in known}
