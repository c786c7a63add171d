"""A file once it has been read: documents, each with its labels or its scores.

Conventions:

- A *document* is what has an id. It may take one row of the file, or many.
- Ids and labels are text, as they were written. So "007" is not "7".
- A document that is *absent* has no answer at all. That is not the same as an empty set of labels.
- Each document remembers its first line, so that a later fault can be given its place in the file.

`Records` comes first, and then `grouped`, by which the readers make them from a table's rows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import LabelRows, factorize, listed, row_labels
from sklearn_hier._utils.arrays import first_of_runs, never_falls, row_offsets, some_place
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._source import Offer, Option, Source
from sklearn_hier.io.tables._table import (
    FileTable,
    LabelCells,
    all_differ,
    as_text,
    factorized,
    first_marked,
    gathered,
    is_list,
)


class Account(NamedTuple):
    """How a file was read."""

    options: Sequence[Option]  # these repeat the reading
    passed_over: Sequence[str]  # the columns without a role
    choices: dict[str, Any]  # the parts of the reading that can change a score
    columns: str = ""  # which were used for what, in words
    answers_in: Sequence[int] = ()  # the places of its labels and scores


@dataclass
class Records:
    """*Entries* are (document, label) pairs, by document and then in the order of their rank."""

    source: Source
    layout: str  # with its roles, in words
    ids: pl.Series | None  # distinct; None if documents go by position
    lines: np.ndarray  # each document's first line
    absent: np.ndarray  # marks the documents whose answer is "?"
    owners: np.ndarray  # each entry's document
    items: pl.Series  # each entry's label
    values: np.ndarray | None = None  # each entry's score, if it has one
    matrix: Any = None  # or a score for each document and class; NaN for an absent document
    classes: Sequence[str] = ()  # the matrix's columns, or those of the indicators that were read
    graded: bool = False  # some items were judged and found not relevant
    grades: np.ndarray | None = None  # each entry's, which is 1 or more, if there are any
    may_be_empty: bool = False  # a document without a label is an empty set, and no slip
    interleaved: bool = False  # a document's rows lie apart, so the documents have no order
    n_blank: int = 0  # the blank lines at the end of a file without ids
    groups: pl.Series | None = None  # each document's cell in the source's column of groups
    texts: pl.Series | None = None  # and in its column of texts, if it has that
    level_names: Sequence[str] = ()  # the headings of its columns of levels
    extras: dict[str, Any] = field(default_factory=dict)
    account: Account = field(default_factory=lambda: Account([], [], {}))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_scores(self) -> bool:
        return self.values is not None or self.matrix is not None

    @property
    def has_labels(self) -> bool:
        """Whether it predicts labels without a threshold."""
        if self.values is not None:
            return self.has_confidences
        return self.matrix is None or "weka" in self.extras

    @cached_property
    def has_confidences(self) -> bool:
        """Whether each document has one label with one score: a prediction and its confidence.

        If that label is always the same, the scores are rather its probabilities.
        """
        if self.classes or self.source.ranked or not first_of_runs(self.owners).all():
            return False
        return len(self.coded[0]) > 1 or len(self.owners) == 1

    @cached_property
    def keys(self) -> pl.Series:
        """The ids, or the documents' numbers from 1."""
        return (
            pl.Series(np.arange(1, len(self) + 1)).cast(pl.String) if self.ids is None else self.ids
        )

    @cached_property
    def coded(self) -> tuple[list[str], np.ndarray]:
        """The distinct labels of the entries, and each entry's place among them."""
        distinct, codes = factorized(self.items)
        return distinct.to_list(), codes

    @property
    def names(self) -> list[str]:
        """Every label that the file names."""
        return list(dict.fromkeys([*self.coded[0], *self.classes]))

    @cached_property
    def rows(self) -> LabelRows:
        """Each document's distinct labels."""
        (names, codes), owners = self.coded, self.owners
        keys = owners * len(names) + codes
        if (np.diff(owners) == 0).any() and not all_differ(keys):
            first = np.sort(np.unique(keys, return_index=True)[1])
            owners, codes = owners[first], codes[first]
        return LabelRows(names, row_offsets(owners, len(self)), codes)

    def as_dict(self) -> dict[str, tuple[str, ...] | None]:
        rows = zip(self.keys.to_list(), row_labels(self.rows), self.absent.tolist())
        return {key: None if absent else tuple(labels) for key, labels, absent in rows}

    def renamed(self, change: Callable[[str], str]) -> Records:
        """The records with each label changed. Columns that become one keep the greatest score."""
        names, codes = self.coded
        items = pl.Series(list(map(change, names)), dtype=pl.String).gather(codes)
        classes, matrix = list(map(change, self.classes)), self.matrix
        distinct, places = factorize(classes)
        if matrix is not None and len(distinct) < len(classes):
            order = np.argsort(places, kind="stable")
            matrix = np.maximum.reduceat(matrix[:, order], row_offsets(places)[:-1], axis=1)
        return replace(self, items=items, classes=distinct, matrix=matrix)

    def emptied(self) -> Records:
        """The same documents, none of which has an answer."""
        nothing: dict[str, Any] = {
            "owners": self.owners[:0],
            "items": self.items[:0],
            "values": None,
            "matrix": None,
        }
        return replace(self, absent=np.ones(len(self), dtype=bool), **nothing)

    def error(self, document: int, reason: str) -> FileFormatError:
        """An error at a document's first line."""
        return self.source.error(self.lines[document], reason)

    def label_error(self, label: str, reason: str) -> FileFormatError:
        """An error at the first document that has a label."""
        return self.source.error(self.line_of(label), reason)

    def line_of(self, label: str) -> int:
        owners = self.owners[(self.items == label).to_numpy()]
        return int(self.lines[owners[0] if len(owners) else 0])


# --------------------------------------------------------------------------------------------------
# Gathers a table's rows into documents.
# --------------------------------------------------------------------------------------------------


#: The distinct ids, and each row's place among them.
Ids = tuple[pl.Series, np.ndarray]
_LAYOUTS = {
    "rows": "rows (id, labels)",
    "long": "long (id, label)",
    "scores": "scores (id, label, score)",
    "ranks": "ranks (id, label, rank)",
    "grades": "grades (id, label, grade)",
    "levels": "levels (id, steps of a path)",
    "indicators": "matrix (id, 0 or 1 for each class)",
    "matrix": "matrix (id, a score for each class)",
    "bioasq": "bioasq (question, items)",
    "trec": "trec (query, document, score or grade)",
}


def grouped(
    table: FileTable,
    ids: Ids | None,
    entries: LabelCells,
    numbers: np.ndarray | None,
    layout: str,
    absent: np.ndarray | None = None,
    matrix: np.ndarray | None = None,
) -> Records:
    """The records of a table whose rows have these `entries`, or the scores of this `matrix`."""
    source = table.source
    absent = np.zeros(table.height, dtype=bool) if absent is None else absent
    if ids is not None and table.unfinished and layout in ("rows", "long", "levels"):
        _check_finished(table, entries, absent)
    distinct, documents = ids or (None, np.arange(table.height))
    # Documents are numbered in order of appearance, so each one's first row sets a new record.
    first = np.flatnonzero(documents > np.append(-1, np.maximum.accumulate(documents)[:-1]))
    if distinct is not None and len(first) < table.height:
        repeats = _Repeats(table, distinct, documents, first, entries)
        if numbers is None:
            layout = repeats.layout(absent, layout, matrix)
        elif table.breaks and not source.is_truth and source.layout is None:
            repeats.check_sections()

    graded = numbers is not None and source.is_truth and layout != "ranks"
    if numbers is not None and graded:
        _check_judged_once(table, documents, entries, numbers >= source.relevance_level)
        # Grades below the level of relevance are kept from 1 up, since NDCG still gains from them.
        kept = numbers >= min(source.relevance_level, 1)
        entries, numbers = entries.kept(kept), numbers[kept]
    owners, items = documents[entries.rows], entries.cells
    if numbers is not None and layout == "ranks":
        order = np.lexsort([numbers, owners])
        owners, items, numbers = owners[order], items.gather(order), None
    elif not never_falls(owners):
        order = np.argsort(owners, kind="stable")
        owners, items = owners[order], items.gather(order)
        numbers = None if numbers is None else numbers[order]
    described = _LAYOUTS[layout] if ids is not None else _LAYOUTS[layout].replace("id, ", "")
    lines = table.lines[first]
    records = Records(source, described, distinct, lines, absent[first], owners, items, numbers)
    records.graded, records.extras = graded, table.extras
    if graded:
        records.grades, records.values = numbers, None
    if matrix is not None:
        matrix = matrix if len(first) == table.height else matrix[first]
        records.matrix = matrix if matrix.dtype.kind == "f" else matrix.astype(float)
    records.interleaved = not never_falls(documents)
    if source.lines and not table.typed:
        filled = np.any([column.is_not_null().to_numpy() for column in table.columns], axis=0)
        records.n_blank = int(filled[::-1].argmax())
    return records


def cell_of_each_document(table: FileTable, ids: Ids | None, name: str) -> pl.Series:
    """From the column of groups or of texts, on which a document's rows must agree."""
    source = table.source
    places = [place for place in table.places_headed(name) if place < len(table.columns)]
    if len(places) > 1:
        raise source.error(None, f"it has several columns named {name!r}.")
    if not places:
        has = f"Its columns are {listed(table.header, 12)}" if table.header else "It has no header"
        raise source.error(None, f"it has no column named {name!r}, nor is that a file. {has}.")
    if is_list(table.columns[places[0]]):
        raise source.error(None, f"the column {name!r} holds lists, and not one value in each row.")
    cells = as_text(table.columns[places[0]])
    if ids is None:
        return cells
    distinct, documents = ids
    filled = np.flatnonzero(cells.is_not_null().to_numpy())
    row_of_document = some_place(documents, len(distinct))
    row_of_document[documents[filled]] = filled  # a row that names a group, where there is one
    groups = cells.gather(row_of_document)
    if (row := first_marked((cells != groups.gather(documents)).fill_null(False))) is not None:
        document = distinct[int(documents[row])]
        raise source.error(table.lines[row], f"the rows of {document!r} differ in {name!r}.")
    return groups


def _check_finished(table: FileTable, entries: LabelCells, absent: np.ndarray) -> None:
    """Refuse a file that breaks off in its only row without labels."""
    empty = (np.bincount(entries.rows, minlength=table.height) == 0) & ~absent
    if empty[-1] and empty.sum() == 1 and len(table.row(table.height - 1)) == 1:
        raise table.source.error(
            table.lines[-1],
            "the file ends in the middle of a row, so it seems cut off. If this id really has "
            "nothing after it, end its line with a line break.",
        )


class _Repeats:
    """The rows of a table in which ids recur."""

    def __init__(
        self,
        table: FileTable,
        ids: pl.Series,
        documents: np.ndarray,
        first: np.ndarray,
        entries: LabelCells,
    ) -> None:
        self.table, self.ids, self.entries = table, ids, entries
        self.documents = documents
        self.first = first[documents]  # for each row, the first row with its id

    def layout(self, absent: np.ndarray, layout: str, matrix: np.ndarray | None) -> str:
        """The layout, which is long if the rows of an id add up. Otherwise they must agree."""
        source = self.table.source
        counts = np.bincount(self.entries.rows, minlength=self.table.height)
        is_new = self._says_something_new(counts, absent, matrix)
        is_of_labels = layout in ("rows", "long", "levels")
        may_add_up = is_of_labels and (source.is_truth or source.layout == "long")
        # Two runs in one file would merge into one with twice the labels, and so gain recall.
        if not may_add_up and (counts.max() > 1 or not is_of_labels):
            self._refuse(is_new, "Give each id one row.")
        self._refuse(is_new & (absent | absent[self.first]), "Give each id one row.")
        if not may_add_up:
            blocks = np.cumsum(first_of_runs(self.documents))
            as_long = Offer([Option("layout", "long", source.path)], "it is one run, in any order")
            self._refuse(is_new & (blocks != blocks[self.first]), "Are there two runs?", [as_long])
        if layout == "levels":
            return layout
        return "long" if is_new.any() else layout.replace("long", "rows")

    def _says_something_new(
        self, counts: np.ndarray, absent: np.ndarray, matrix: np.ndarray | None
    ) -> np.ndarray:
        """Marks the later rows of each id that do not merely repeat an earlier one."""
        if matrix is not None:
            return ((matrix != matrix[self.first]) & ~np.isnan(matrix)).any(axis=1)
        cells = self.entries.cells
        if (counts != 1).any():
            cells = gathered(cells, counts).list.join("\t")
        rows = pl.DataFrame({"document": self.documents, "cells": cells, "absent": absent})
        is_new = rows.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
        return is_new & (self.first != np.arange(len(counts)))

    def check_sections(self) -> None:
        """Refuse sections, each under a comment or a header, that score the same pairs again."""
        table, rows = self.table, self.entries.rows
        sections = np.searchsorted(np.sort(table.breaks), table.lines[rows])
        if sections.min() == sections.max():
            return
        pairs = pl.DataFrame({"id": self.documents[rows], "label": self.entries.cells})
        pairs = pairs.with_columns(section=sections)
        is_again = pl.col("section") != pl.col("section").first().over("id", "label")
        if (place := first_marked(pairs.select(is_again).to_series())) is not None:
            raise table.source.error(
                table.lines[rows[place]],
                f"an earlier section of the file also scores {self.entries.cells[place]!r} for "
                f"{self.ids[int(self.documents[rows[place]])]!r}. If each section is a run, give "
                "each its own file.",
                [Offer([Option("layout", "scores", table.source.path)], "keep the greater score")],
            )

    def _refuse(self, is_wrong: np.ndarray, mend: str, offers: list[Offer] | None = None) -> None:
        row = first_marked(is_wrong)
        if row is None:
            return
        table, earlier = self.table, self.first[row]
        here, there = (
            listed(self.entries.kept(self.entries.rows == x).cells.to_list() or "?")
            for x in (row, earlier)
        )
        where = f"on line {table.lines[earlier]}" if table.lines[earlier] else "before"
        raise table.source.error(
            table.lines[row],
            f"the id {self.ids[int(self.documents[row])]!r} is repeated with other labels: {here} "
            f"here, {there} {where}. {mend}",
            offers or (),
        )


def _check_judged_once(
    table: FileTable, documents: np.ndarray, entries: LabelCells, relevant: np.ndarray
) -> None:
    if relevant.all():
        return
    frame = pl.DataFrame({"owner": documents[entries.rows], "item": entries.cells, "yes": relevant})
    pair, verdict = pl.struct("owner", "item"), pl.struct(pl.all())
    clashes = frame.select(verdict.is_first_distinct() & ~pair.is_first_distinct()).to_series()
    if (place := first_marked(clashes)) is not None:
        reason = f"{entries.cells[place]!r} is judged both relevant and not relevant for this id."
        raise table.source.error(table.lines[entries.rows[place]], reason)
