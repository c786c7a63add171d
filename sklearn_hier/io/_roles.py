"""Finds the columns that hold a table's ids, its labels and its scores."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import listed, suggestion
from sklearn_hier.io._advice import option
from sklearn_hier.io._headings import heading, says, stem
from sklearn_hier.io._table import Table, as_numbers, as_text, is_list


class Roles(NamedTuple):
    ids: list[int]  # none, if rows go by position
    labels: list[int]  # or whatever else the layout puts after the ids
    scores: list[int]
    chosen: bool  # by name, so that no column needs accounting for


def find_roles(table: Table, shared: bool) -> Roles:
    """`shared` says that this one file holds both the truth and the predictions."""
    source = table.source
    if table.extras.get("whole"):
        return Roles([], list(range(len(table.columns))), [], True)
    _check_row_names(table)
    labels, scores = (_named(table, x) for x in (source.label_columns, source.score_columns))
    if not labels and not scores:
        labels, scores = _by_heading(table)
    free = [i for i in range(len(table.columns)) if i not in (*labels, *scores)]
    ids = _id_places(table, free, shared and bool(labels or scores))
    if labels or scores:
        return Roles(ids, labels, scores, True)
    rest = [i for i in free if i not in ids and not _is_index(table, i)]
    filled = [i for i in rest if table.columns[i].null_count() < table.height] or rest[:1]
    full = not any(table.columns[i].null_count() for i in filled)
    two_sides = len(filled) == 2 or (len(filled) == 1 and shared and _are_alike(table, ids, filled))
    if shared and two_sides and full and source.layout is None and not source.levels:
        raise source.error(
            table.lines[0],
            "the truth and the predictions are in this one file, but which column is which? Name "
            f"them, or give their numbers, with {option('true_column')} and {option('pred_column')}"
            f". To score the file against itself, pass {source.advice('layout', 'rows')}.",
        )
    return Roles(ids, rest if table.header and source.layout == "matrix" else filled, [], False)


def _are_alike(table: Table, ids: list[int], labels: list[int]) -> bool:
    """Whether what stands where the ids should recurs, and is among the labels."""
    if len(ids) != 1 or is_list(table.columns[labels[0]]):
        return False
    keys, cells = (as_text(table.columns[place]) for place in (*ids, *labels))
    return not keys.is_unique().all() and 2 * keys.is_in(cells.implode()).sum() > len(keys)


def _named(table: Table, names: Sequence[str], required: bool = True) -> list[int]:
    """The columns with these names, or with these numbers counted from 1."""
    header, places = table.header or [], []
    for name in (x for given in names for x in ([given] if given in header else given.split(","))):
        if header.count(name) == 1:
            places.append(header.index(name))
        elif name.isdecimal() and 0 < int(name) <= len(table.columns):
            places.append(int(name) - 1)
        elif required or name in header:
            has = f"Its columns are {listed(header, 12)}" if header else "It has no header"
            count = "several columns" if name in header else "no column"
            raise table.source.error(
                table.lines[0], f"it has {count} named {name!r}{suggestion(name, header)}. {has}."
            )
    return places


def _having(table: Table, *roles: str) -> list[int]:
    return [i for i in range(len(table.columns)) if says(table.name(i), *roles)]


def _by_heading(table: Table) -> tuple[list[int], list[int]]:
    """The labels and scores of a table with both sides in it, or of records with other fields."""
    source = table.source
    true, pred, plain = (_having(table, role) for role in ("true", "pred", "label"))
    if source.levels or source.layout == "matrix":
        return [], []
    others = len(table.columns) - len(true + pred + plain) - table.has_ids
    if len(true or plain) == len(pred) == 1 and (table.records or others <= 1):
        return (true or plain) if source.is_truth else pred, []
    if not table.records or len(table.columns) <= 1 + table.has_ids:
        return [], []
    labels = (true if source.is_truth else pred) or plain or true + pred
    scores = [] if source.is_truth and not source.ranked else _having(table, "score", "rank")
    lists = [i for i, x in enumerate(table.columns) if is_list(x) and i not in scores]
    if not labels and (lists or not scores):
        labels = lists if len(lists) == 1 else []
    if len({stem(table.name(i)) for i in labels}) > 1 or (len(scores) > 1 and labels):
        return [], []
    if labels and scores and is_list(table.columns[labels[0]]) != is_list(table.columns[scores[0]]):
        return labels, []  # one confidence for all of a record's labels
    return (
        (labels, scores) if labels or any(is_list(table.columns[i]) for i in scores) else ([], [])
    )


def _counts_rows(column: pl.Series) -> bool:
    numbers = as_numbers(column)
    return numbers is not None and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _is_index(table: Table, place: int) -> bool:
    """Whether this is the index that a frame was saved with."""
    name = heading(table.name(place))
    is_first = place == 0 and table.header is not None and len(table.columns) > 1
    return is_first and name in ("", "unnamed0", "index")


def _check_row_names(table: Table) -> None:
    """R names every column but the first, which holds its row names."""
    header, source = table.header, table.source
    if not header or len(header) != len(table.columns) - 1 or table.columns[-1].null_count():
        return
    numeric = all(as_numbers(column) is not None for column in table.columns[1:])
    if source.named_columns or (numeric and not says(header[0], "id")):
        table.header = ["", *header]
    elif (
        source.layout is None
        and _counts_rows(table.columns[0])
        and table.columns[1].is_unique().all()
    ):
        raise source.error(
            table.lines[0],
            "each row has one cell more than the header. If the first is a row number, as R "
            f"writes, pass {option('id_column', header[0])}; if it is the id, pass "
            f"{source.advice('layout', 'rows')}.",
        )


def _is_all_matrix(table: Table) -> bool:
    """Whether even the first column is a class's, with 0/1 or probabilities."""
    if len(table.columns) < 2 or not table.name(0):
        return False
    columns = map(as_numbers, table.columns[:20])
    return all(x is not None and ((x >= 0) & (x <= 1)).all() for x in columns)


def _id_places(table: Table, free: list[int], may_lack: bool) -> list[int]:
    source = table.source
    if named := _named(table, source.id_columns, required=False):
        return named
    if not table.has_ids:
        return []
    scalars = [i for i in free if not is_list(table.columns[i])]
    if source.id_columns and table.header and len(table.columns) > 2:
        _named(table, source.id_columns)
    said = [i for i in scalars if says(table.name(i), "id")]
    exact = [i for i in said if heading(table.name(i)) == "id"]
    first = scalars[:1]
    if table.records or _is_index(table, 0):
        suffixed = [i for i in scalars if heading(table.name(i)).endswith("id")]
        chosen = (said if source.ranked else exact) or said or suffixed
        first = chosen[:1] or first
    elif exact and not source.ranked:
        first = exact[:1]
    if first == [0] and not said and _is_all_matrix(table):
        if _counts_rows(table.columns[0]):
            raise source.error(
                table.lines[0],
                f"is {table.called(0)} a class, or the ids? Add a column of ids, or pass "
                f"{option('id_column', table.name(0))}.",
            )
        return []
    if may_lack and not (first and (first[0] in said or table.columns[first[0]].is_unique().all())):
        return []
    if not first:
        reason = f"no column holds ids. To match rows by position, pass {option('lines', True)}."
        raise source.error(table.lines[0], reason)
    return first


def id_cells(table: Table, places: list[int]) -> pl.Series | None:
    """Each row's id; the cells of several columns are joined by spaces."""
    if not places:
        return None
    columns = [table.columns[place] for place in places]
    if any(map(is_list, columns)):
        raise table.source.error(table.lines[0], f"{table.called(places[0])} holds lists, not ids.")
    texts = list(map(as_text, columns))
    ids = pl.select(pl.concat_str(texts, separator=" ")).to_series() if texts[1:] else texts[0]
    if ids.null_count():
        raise table.source.error(
            table.lines[ids.is_null().arg_max()],
            f"{table.called(places[0])} is empty, but should hold an id. Fill it in, or name the "
            f"column of ids with {option('id_column')}.",
        )
    return ids
