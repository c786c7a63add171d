"""Which columns of a file could hold its ids? `_joins` chooses among them."""

from __future__ import annotations

from collections.abc import Container, Sequence

import polars as pl

from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io.tables._candidate import Candidate, Question
from sklearn_hier.io.tables._columns import Column, called
from sklearn_hier.io.tables._headings import plain_heading
from sklearn_hier.io.tables._reading import named_places
from sklearn_hier.io.tables._table import is_list

_CELLS_JUDGED = 100
_AT_EACH_END = 12  # of a wide table, the columns that are tried


class _JoinedColumns(Column):
    """Several columns that are the id together. Their cells are joined by spaces."""

    def __init__(self, columns: Sequence[Column]) -> None:
        cells = pl.select(pl.concat_str([x.text for x in columns], separator=" ")).to_series()
        super().__init__(cells, columns[0].place, columns[0].heading)
        self.places = tuple(column.place for column in columns)


def _as_one(file: Candidate, places: Sequence[int]) -> Column:
    columns = [file.columns[place] for place in places]
    return columns[0] if len(columns) == 1 else _JoinedColumns(columns)


def id_column_of(file: Candidate) -> Column | None:
    """The ids of a reading; None, if its rows go by position."""
    return _as_one(file, file.reading.id_column) if file.reading.id_column else None


def is_index(column: Column) -> bool:
    """Whether this is the index that a frame was saved with."""
    return column.place == 0 and (
        column.is_headed("index") if column.heading else column.counts_rows
    )


def possible_ids(file: Candidate, declared: Container[str]) -> list[Column]:
    """The columns that could hold the ids, with the usual one first; none, if rows have no ids."""
    table, source = file.table, file.source
    if table.fixed is not None:
        return list(file.columns[:1]) if table.has_ids else []
    if list(source.id_column) == ["none"] and "none" not in (table.header or ()):
        return []
    if places := named_places(table, source.id_column, "id_column" not in source.for_all):
        return [_as_one(file, places)]
    if not table.has_ids or _is_all_matrix(file):
        return []
    taken = named_places(table, [*source.label_column, *source.score_column])
    columns = [x for x in file.columns if x.place not in taken and not _has_another_role(x, file)]
    columns.sort(key=lambda column: _signs_against(column, file, declared))
    if len(columns) > 2 * _AT_EACH_END:
        return columns[:_AT_EACH_END] + columns[-_AT_EACH_END:]
    return columns


def _has_another_role(column: Column, file: Candidate) -> bool:
    if is_list(column.cells) or column.is_headed("true", "pred", "score"):
        return True
    if not column.is_headed("label"):
        return False
    # In "item, tag" the first column holds the ids.
    has_labels_beside = any(x.is_headed("label", "true", "pred") for x in file.columns[1:])
    return column.place > 0 or not has_labels_beside


def _signs_against(column: Column, file: Candidate, declared: Container[str]) -> tuple[bool, ...]:
    """The stronger come first. Where these tell no columns apart, the first is the usual one."""
    is_plain_id = plain_heading(column.heading) == "id" and not file.source.ranked
    holds_classes = _holds_classes(column, declared)
    is_spare = file.table.header is not None and is_index(column) and _has_ids_beside(file)
    return not is_plain_id, not column.is_headed("id"), holds_classes, is_spare


def _holds_classes(column: Column, declared: Container[str]) -> bool:
    """Whether the hierarchy has most values. A whole number can be an id and a class by chance."""
    if not declared:
        return False
    cells = column.text.filter(column.cells.is_not_null()).head(_CELLS_JUDGED)
    classes = [cell for cell in cells if cell in declared and not cell.isdecimal()]
    return len(classes) > len(cells) / 2


def check_ids_are_no_classes(files: Sequence[Candidate], declared: Container[str]) -> None:
    """Lines of labels can seem to join on their first labels, though they have no ids.

    Classes that occur in no other column can be ids, as when codes are sorted into chapters.
    """
    named, recur = [], False
    for file in files:
        ids, table = id_column_of(file), file.table
        is_told = table.header is not None or table.fixed is not None or file.source.id_column
        if ids is None or is_told or file.source.ranked or not _holds_classes(ids, declared):
            return
        named += file.reading.options(table, ["id_column"])
        recur |= any(x.shares_values(ids) for x in file.columns if x.place not in ids.places)
    if not recur:
        return
    first = files[0]
    raise first.source.error(
        first.table.lines[0],
        f"{id_column_of(first)} holds what are labels elsewhere, so the file may have no ids.",
        [Offer([Option("lines", True)], "there are only labels"), Offer(named, "they are the ids")],
    )


def _has_ids_beside(file: Candidate) -> bool:
    """Whether the column after an index could hold ids, and leave one for the labels."""
    if len(file.columns) < 3 or _has_another_role(file.columns[1], file):
        return False
    column = file.columns[1]
    return not column.is_within_0_and_1 and not column.is_real and column.is_grouped


def _is_all_matrix(file: Candidate) -> bool:
    """Whether even the first column is a class's."""
    first, *others = file.columns
    if not others or not first.heading or first.is_headed("id", "index"):
        return False
    if all(column.is_within_0_and_1 for column in [*others, first]):
        return True
    return all(column.is_real for column in [*others, first])


def list_own_ids(file: Candidate, possible: Sequence[Column]) -> list[Candidate]:
    """The ids of a file that no other joins: the usual column, unless its own rows deny that."""
    if not possible:
        return _list_without_ids(file)
    usual = possible[0]
    if usual.is_headed("id") or usual.is_grouped or any(x.is_real for x in file.columns):
        return with_one_of(file, [usual])
    rivals = [column for column in possible[1:] if column.is_unique and column.filled.all()]
    return with_one_of(file, [*rivals[:1], usual])


def _list_without_ids(file: Candidate) -> list[Candidate]:
    table = file.table
    if not table.has_ids or list(file.source.id_column) == ["none"]:
        return [file]
    if not _is_all_matrix(file):
        question = Question("no column holds ids.", table.lines[0])
        return [file.assuming(question, "the rows go by position", id_column=())]
    first = file.columns[0]
    if not first.counts_rows or first.n_distinct < table.height:
        return [file]
    question = Question(f"is {first} a class, or the ids?", table.lines[0])
    return [
        file.assuming(question, "it is a class", id_column=()),
        file.assuming(question, "it holds the ids", id_column=first.places),
    ]


def with_one_of(file: Candidate, columns: Sequence[Column]) -> list[Candidate]:
    """A candidate for each of the columns that may hold the ids."""
    if len(columns) == 1:
        return [file.proved(id_column=columns[0].places)]
    question = Question(f"which holds the ids: {called(columns, 'or')}?", file.table.lines[0])
    return [
        file.assuming(question, f"ids in column {column.place + 1}", id_column=column.places)
        for column in columns
    ]
