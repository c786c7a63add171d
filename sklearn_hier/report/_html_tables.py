"""A table as the page shows it: headed by words, with its measures explained."""

from __future__ import annotations

from numbers import Real
from typing import Any, NamedTuple

from sklearn_hier._tables import Table, cell_text, printable
from sklearn_hier._utils.name_order import name_order
from sklearn_hier.report._glossary import Term, explained, term_of, topic_of

TABLE_ROWS = 1_000
_OPEN_ROWS = 30  # a longer table starts folded
_OF_CLASSES = ("class", "parent", "true", "predicted")


class Column(NamedTuple):
    term: Term
    kind: str  # "number", "class", "measure" or "text"


class Cell(NamedTuple):
    text: str
    detail: str = ""  # a class's title, or what a measure means
    order: str = ""  # what it sorts by, if not by its text


class PageTable(NamedTuple):
    title: str
    note: str
    columns: list[Column]
    rows: list[tuple[int, list[Cell]]]  # each with its indent
    meanings: list[Term]
    is_open: bool


def page_table(table: Table, is_ranked: bool) -> PageTable:
    topic, title = topic_of(table.title), printable(table.title)
    notes = [topic.note]
    if "(first " in title:
        notes.append(topic.cut)
    if len(table.rows) > TABLE_ROWS:
        title += f" (first {TABLE_ROWS:,} of {len(table.rows):,}; CSV and JSON output have all)"
    rows = table.rows[:TABLE_ROWS]

    columns: list[Column] = []
    cells: list[list[Cell]] = []  # by column
    for key, is_numeric, values in zip(table.columns, table.numeric(), zip(*rows)):
        if key.endswith("title") and columns and columns[-1].kind == "class":
            cells[-1] = [x._replace(detail=cell_text(y)) for x, y in zip(cells[-1], values)]
            continue
        column = Column(term_of(key, is_ranked, topic), _kind_of(key, is_numeric))
        columns.append(column)
        cells.append([_cell(value, column, is_ranked) for value in values])
        if column.term.form == "count" and any(isinstance(x, float) and x % 1 for x in values):
            notes.append(topic.fractions)

    indented = list(zip(table.indents or [0] * len(rows), map(list, zip(*cells))))
    note = " ".join(dict.fromkeys(filter(None, notes)))
    meanings = explained(table.columns, is_ranked, topic)
    return PageTable(title, note, columns, indented, meanings, len(rows) <= _OPEN_ROWS)


def _kind_of(key: str, is_numeric: bool) -> str:
    if is_numeric:
        return "number"
    if key in _OF_CLASSES:
        return "class"
    return "measure" if key == "measure" else "text"


def _cell(value: Any, column: Column, is_ranked: bool) -> Cell:
    if isinstance(value, Real):
        return Cell(_number_text(value, column.term.form))
    text = cell_text(value)
    if column.kind == "measure":
        term = term_of(text, is_ranked)
        return Cell(term.words, term.meaning)
    order = name_order(text)
    return Cell(text, order="" if order == text else order)


def _number_text(value: Any, form: str) -> str:
    if value != value:
        return "undefined"
    if form == "percent":
        return f"{value:.1%}"
    if form == "count":
        return f"{value:,.2f}".removesuffix(".00")
    if not isinstance(value, float):
        return str(value)
    if 0 < abs(value) < 0.0005:  # as a small p or threshold, which must not read as 0
        return f"{value:.1g}"
    return f"{value + 0.0:.3f}"  # Adding 0.0 turns -0.0 into 0.0.
