"""Small tables beside the main files: weights, counts, titles, groups and lists of classes.

All are read by one function, in any container. A table has a column of *keys*, which are ids or
classes, and mostly one of *values*. Flags give these roles, then headings, and then position, with
the keys first. If the cells do not fit, the columns are shown and the user is asked.

Where the keys are known from the truth or the hierarchy, and the first column has none of them, the
columns are read the other way round. That chooses nothing, as no other reading could be scored.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import MISSING_MARKS
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._source import (
    FilePath,
    Offer,
    Option,
    Source,
    as_names,
    decoded,
    is_binary,
    is_json,
    read_bytes,
)
from sklearn_hier.io.tables._columns import (
    Column,
    cells_by_row,
    check_effect,
    column_question,
    columns_of,
    has_digit,
    items_in,
    named_places,
    plain_heading,
    without_index,
)
from sklearn_hier.io.tables._containers import Row, open_source, with_headers
from sklearn_hier.io.tables._json import parse_json
from sklearn_hier.io.tables._table import (
    FileTable,
    cells_in,
    first_marked,
    split_text,
    table_of,
    trimmed,
)


class Kind(NamedTuple):
    """What a side table holds."""

    key: str  # in the words of messages
    key_roles: tuple[str, ...]  # for their usual headings
    value: str = ""  # a list of keys has none
    value_headings: str = ""  # a pattern
    value_option: str = "label_column"


_CLASS = ("label", "id")
_GROUP = r".*groups?"
CLASSES = Kind("a known class", _CLASS)
GROUPS_OF_CLASSES = Kind("a known class", _CLASS, "group", _GROUP)
GROUPS_OF_DOCUMENTS = Kind("an id of the truth", ("id",), "group", _GROUP)
FILTER_PAIRS = Kind("a document of the truth", ("id",), "label", "labels?")
SPELLINGS = Kind("a class of the hierarchy", _CLASS, "spelling", "(spelling|synonym|alias)e?s?")
_TITLES = Kind("a known class", _CLASS, "title", ".*(name|title|description)")
_NUMBERS = Kind(
    "a label", _CLASS, "number", "(weight|count|frequency|height|number)s?|n|ia", "score_column"
)
_FURTHER_DELIMITERS = "\t,;|= "  # With a tab, a line that has none stays whole.
_ROWS_TRIED = 1000


class Pair(NamedTuple):
    key: str  # which need not be known
    value: str | None
    line: int


def read_pairs(source: Source, kind: Kind, known: Container[str]) -> list[Pair]:
    """Each key with the value beside it."""
    return list(map(Pair._make, _read(source, kind, known).iter_rows()))


def _read(source: Source, kind: Kind, known: Container[str] | None) -> pl.DataFrame:
    """The key, value and line of each pair. A cell that holds a list gives one for each item."""
    table = _with_header(_opened(source, kind, known), known)
    keys, values = _roles(table, kind, known)
    rows = pl.DataFrame({"line": table.lines}).with_row_index("row")
    by_key = pl.concat([items_in(table, column.place) for column in keys]).rename({"item": "key"})
    by_value = items_in(table, values.place) if values else by_key.clear().rename({"key": "item"})
    pairs = rows.join(by_key, "row", "left", maintain_order="left_right")
    pairs = pairs.join(by_value, "row", "left", maintain_order="left_right")
    if known is None and (row := first_marked(pairs["key"].is_null())) is not None:
        raise source.error(pairs["line"][row], f"this row lacks {kind.key}.")
    pairs = pairs.drop_nulls("key").select("key", value="item", line="line")
    if len(pairs) and source.header is None and "header" in table.options:
        _check_first_row(table, kind, known, pairs["key"][0], values)
    return pairs


def _opened(source: Source, kind: Kind, known: Container[str] | None) -> FileTable:
    """Names hold commas and spaces, so a delimiter counts only if it leaves the keys whole."""
    data = read_bytes(source.path)
    table = open_source(source, data)
    takes = {"encoding", "sheet", "delimiter", "skip_rows", "header"}
    options = (table.options & takes) | {"id_column", *[kind.value_option] * bool(kind.value)}
    check_effect([replace(table, options=options)])
    if known is not None and table.delimiter not in (None, "\t") and source.delimiter is None:
        text, splits = decoded(source.path, data, source.encoding), [table]
        for mark in _FURTHER_DELIMITERS:
            with suppress(FileFormatError):  # A quote may be open under this delimiter alone.
                # In a list, "heart attack" is one class even if "heart" is another.
                is_first = mark == "\t" and not kind.value
                splits.insert(0 if is_first else len(splits), split_text(source, text, mark))
        table = max(splits, key=lambda split: _n_rows_with_a_key(split, known))
    if kind is _TITLES and table.delimiter not in (None, "\t"):
        table = _with_whole_titles(table)
    return replace(table, options=options)


def _n_rows_with_a_key(table: FileTable, known: Container[str]) -> int:
    rows = table.taken(slice(_ROWS_TRIED)).rows()
    return sum(any(cell in known for cell in row if cell) for row in rows)


def _with_whole_titles(table: FileTable) -> FileTable:
    """Where rows differ in length, the delimiter also stands within the titles."""
    rows = [[cell or "" for cell in trimmed(row)] for row in table.rows()]
    if table.delimiter != " " and len({len(row) for row in rows} - {1}) == 1:
        return table
    glue = f"{table.delimiter} " if table.delimiter in (",", ";") else str(table.delimiter)
    is_key_last = list(table.source.id_column) == [str(len(table.columns))] != ["2"]
    if is_key_last:
        titles = [[glue.join(row[:-1]) for row in rows]] * (len(table.columns) - 1)
        columns = [*titles, [row[-1] for row in rows]]
    else:
        columns = [[row[0] for row in rows], [glue.join(row[1:]) for row in rows]]
    return replace(table, columns=table_of(table.source, columns).columns)


def _with_header(table: FileTable, known: Container[str] | None) -> FileTable:
    if "header" in table.options and table.source.header is None:
        source = replace(table.source, header=_is_plainly_header(Row(table, 0), known))
        table = replace(table, source=source)
    return with_headers([table], known or ())[0]


def _is_plainly_header(first: Row, known: Container[str] | None) -> bool | None:
    """A row with a known key, or a label and a number, is data. None leaves it to other signs."""
    table, cells = first.table, list(filter(None, first.cells))
    if first.cells == [None, "0"]:  # as pandas writes a series that has no name
        return True
    if first.has_default_headings or cells[0][0] in "#!":
        return None
    if known is not None:
        return False if any(cell in known for cell in cells) else None
    could_be_title = table.height > 1 and table.lines[1] > table.lines[0] + 1
    has_number = len(cells) == 2 and re.match(r"[-+.]?\d", cells[1])
    return False if has_number and not could_be_title else None


def _check_first_row(
    table: FileTable,
    kind: Kind,
    known: Container[str] | None,
    first_key: str,
    values: Column | None,
) -> None:
    """Ask about a first row that would be lost as a header, or would silently become a class."""
    heading, source = values.heading if values else "", table.source
    if kind is _NUMBERS and heading and (heading in MISSING_MARKS or heading[0] in "#?"):
        doubt = f"{heading!r} is not a number."
    elif (
        kind in (CLASSES, GROUPS_OF_CLASSES) and not table.header and first_key not in (known or ())
    ):
        doubt = f"{first_key!r} is not {kind.key}."
    else:
        return
    offers = [Offer([Option("header", True, source.path)], "it is a header")]
    if kind is not _NUMBERS:
        offers.append(Offer([Option("header", False, source.path)], "it is data"))
    raise source.error(None, f"in the first row, {doubt} Correct it, or say what it is:", offers)


def _roles(
    table: FileTable, kind: Kind, known: Container[str] | None
) -> tuple[list[Column], Column | None]:
    """The columns of the keys, and that of the values."""
    source, every = table.source, columns_of(table)
    keys = [every[place] for place in named_places(table, source.id_column)]
    values = [every[x] for x in named_places(table, getattr(source, kind.value_option))]
    columns = without_index(table, 1 + bool(kind.value))
    if not keys and table.height == 1 and table.header is None and not kind.value:
        keys = columns  # a list on one line
    elif not keys:
        keys = _keys(table, kind, known, [x for x in columns if x.place not in _places(values)])
    if not kind.value:
        return keys, None
    rest = [x for x in columns if x.place not in _places(keys) and x.cells.is_not_null().any()]
    headed = [x for x in rest if re.fullmatch(kind.value_headings, plain_heading(x.heading))]
    if kind is _TITLES:  # No score depends on which of several titles is shown.
        headed = (headed or [x for x in rest if x.is_headed("title")] or rest)[:1]
    values = values or (rest if len(rest) == 1 else headed)
    if len(values) != 1:
        raise _question(table, kind, f"it does not say which column holds the {kind.value}s.")
    return keys, values[0]


def _keys(
    table: FileTable, kind: Kind, known: Container[str] | None, columns: list[Column]
) -> list[Column]:
    """The one column with a usual heading of keys, or else the first; unless the cells object."""
    if not columns:
        raise _question(
            table, kind, f"it needs a column for {kind.key} and one for a {kind.value}."
        )
    headed = [x for x in columns if x.is_headed(*kind.key_roles) and not has_digit(x.heading)]
    if known is None and len(headed) > 1 and len(columns) > 2:
        raise _question(table, kind, "several of its columns are headed as labels or ids.")
    chosen = headed[0] if len(headed) == 1 else columns[0]
    if known is None:
        return [chosen]
    n_known = {x.place: sum(cell in known for cell in _distinct(x)) for x in columns}
    others = [column for column in columns if column is not chosen]
    with_keys = [column for column in others if n_known[column.place]]
    if n_known[chosen.place]:
        # A tie is no doubt where a heading speaks, or where values are often keys by chance.
        is_sure = len(headed) == 1 or kind in (FILTER_PAIRS, _TITLES)
        rivals = [x for x in others if n_known[x.place] >= n_known[chosen.place] + is_sure]
        if rivals and kind is not FILTER_PAIRS:
            raise _question(table, kind, f"which column holds {kind.key}? Several could.")
        return [chosen]
    if not with_keys:
        reason = f"expected {kind.key} in each row, but none has one: {table.shown(0)}."
        raise table.source.error(table.lines[0], reason)
    is_name_and_members = kind.value and table.header is None and with_keys == others
    if kind is FILTER_PAIRS or not (len(with_keys) == 1 or is_name_and_members):
        raise _question(table, kind, f"{chosen} does not hold {kind.key}.")
    return with_keys


def _distinct(column: Column) -> list[str]:
    return cells_in(column.cells).drop_nulls().unique().to_list()


def _question(table: FileTable, kind: Kind, doubt: str) -> FileFormatError:
    advice = table.source.advice
    mend = f"Name the column that holds {kind.key} with {advice('id_column', 'COLUMN')}"
    if kind.value:
        mend += f", and that of the {kind.value}s with {advice(kind.value_option, 'COLUMN')}"
    return column_question(table, doubt, f"{mend}.")


def _places(columns: Sequence[Column]) -> list[int]:
    return [column.place for column in columns]


# Titles and lists


def read_titles(source: Source, known: Container[str]) -> dict[str, str]:
    pairs = read_pairs(source, _TITLES, known)
    return {label: title for label, title, _ in pairs if title and label in known}


def read_in_order(source: Source) -> list[str | None]:
    """A value for each document, where documents have no ids. A blank line is a missing value."""
    data = read_bytes(source.path)
    if not is_binary(data):
        text = decoded(source.path, data, source.encoding)
        if not is_json(source.path, text) and not source.label_column:
            n_above = (source.skip_rows or 0) + bool(source.header)
            return [line.strip() or None for line in text.rstrip().split("\n")[n_above:]]
    table = open_source(source, data)
    if source.header or source.label_column:
        (table,) = with_headers([table])
    places = named_places(table, source.label_column) or _places(without_index(table, 1))
    if len(places) != 1:
        mend = f"Name it with {source.advice('label_column', 'COLUMN')}."
        raise column_question(table, "it does not say which column to read.", mend)
    return [" ".join(cells) or None for cells in cells_by_row(table, places[0])]


def read_classes(path: FilePath, encoding: str = "utf-8") -> list[str]:
    """The classes of a matrix's columns: one in each row, all on one line, or as JSON."""
    source, data = Source(path, encoding=encoding), read_bytes(path)
    text = "" if is_binary(data) else decoded(path, data, encoding).strip()
    if not text:
        names = open_source(source, data).columns[-1].cast(str).to_list()
    elif text[0] in "[{":
        values, _ = parse_json(source, text)
        names = values[0]
        if isinstance(names, dict):  # id2label, or the reverse
            is_by_id = all(map(str.isdecimal, names))
            pairs = names.items() if is_by_id else zip(names.values(), names)
            by_id = {str(number): label for number, label in pairs}
            names = [by_id.get(str(number)) for number in range(len(names))]
    elif "\n" in text:
        names = [row[-1] for row in split_text(source, text, "\t").rows()]
    else:
        names = split_text(source, text).row(0)
    if not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        raise source.error(None, "expected a distinct class on each line, in the columns' order.")
    return list(map(str, names))


# Numbers


@documented
def read_weights(
    path: FilePath,
    *,
    id_column: str | int | None = None,
    score_column: str | int | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> dict[str, float]:
    """Read ``label number`` rows: information accretion, training counts or heights.

    A number that is negative or not finite becomes 0, as in CAFA-evaluator, with a note. One that
    could be two, such as ``1,200`` alone among whole numbers, is refused.

    Parameters
    ----------
    id_column : str or int, optional
        The column of the labels, by heading or by number from 1.
    score_column : str or int, optional
        The column of the numbers.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    skip_rows : int, optional
        How many lines at the top are neither the header nor data.

    Returns
    -------
    dict
        From label to number.

    See Also
    --------
    sklearn_hier.smin_loss : Takes the result as ``node_weights``.

    Examples
    --------
    >>> from sklearn_hier.io import read_weights
    >>> read_weights("examples/files/accretion.tsv")["F:0002"]
    0.6
    """
    return weights_in(
        _source(path, id_column, score_column, sheet, delimiter, skip_rows, header, encoding)
    )


@documented
def read_numbering(
    path: FilePath,
    *,
    id_column: str | int | None = None,
    score_column: str | int | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> dict[str, int]:
    """Read ``label number`` rows, such as BioASQ's mapping of MeSH ids.

    Parameters
    ----------
    id_column : str or int, optional
        The column of the labels, by heading or by number from 1.
    score_column : str or int, optional
        The column of the numbers.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    skip_rows : int, optional
        How many lines at the top are neither the header nor data.

    Returns
    -------
    dict
        From label to number.

    See Also
    --------
    sklearn_hier.hemkit_scores : Takes the result as ``numbering``.

    Examples
    --------
    >>> from sklearn_hier.io import read_numbering
    >>> read_numbering("examples/files/numbering.tsv")["Flu"]
    3
    """
    return numbering_in(
        _source(path, id_column, score_column, sheet, delimiter, skip_rows, header, encoding)
    )


def _source(
    path: FilePath,
    id_column: str | int | None,
    score_column: str | int | None,
    sheet: str | int | None,
    delimiter: str | None,
    skip_rows: int | None,
    header: bool | None,
    encoding: str,
) -> Source:
    return Source(
        path,
        alone=True,
        id_column=() if id_column is None else as_names(id_column),
        score_column=() if score_column is None else as_names(score_column),
        sheet=None if sheet is None else str(sheet),
        delimiter=delimiter,
        skip_rows=skip_rows,
        header=header,
        encoding=encoding,
    )


def weights_in(source: Source, are_counts: bool = False) -> dict[str, float]:
    pairs = _read(source, _NUMBERS, None)
    numbers = _numbers(source, pairs, are_counts)
    is_usable = np.isfinite(numbers) & (numbers >= 0)
    if (row := first_marked(~is_usable)) is not None:
        source.note(pairs["line"][row], f"{numbers[row]} counts as 0, as do all numbers like it.")
    weights: dict[str, float] = {}
    usable = np.where(is_usable, numbers, 0).tolist()
    for row, (label, weight) in enumerate(zip(pairs["key"].to_list(), usable)):
        if weights.setdefault(label, weight) != weight:
            reason = f"{label!r} is repeated with another number. Keep one row."
            raise source.error(pairs["line"][row], reason)
    return weights


def numbering_in(source: Source) -> dict[str, int]:
    pairs = _read(source, _NUMBERS, None)
    numbering: dict[str, int] = {}
    owners: dict[int, str] = {}
    values = _numbers(source, pairs, are_counts=True).tolist()
    for (label, text, line), value in zip(pairs.iter_rows(), values):
        if not value.is_integer() or not 0 < value < 10**14:
            reason = f"expected a positive integer beside {label!r:.80}, but found {text!r:.80}."
            raise source.error(line, reason)
        number = int(value)
        if numbering.get(label, number) != number or owners.get(number, label) != label:
            reason = f"{label!r} or its number {number} is already taken. Each may occur once."
            raise source.error(line, reason)
        numbering[label], owners[number] = number, label
    return numbering


def _numbers(source: Source, pairs: pl.DataFrame, are_counts: bool) -> np.ndarray:
    """The values as numbers. One decimal mark holds for the whole column, and the other mark may
    part the thousands. So 1,200 is clear beside 0.5 or 0,5, and among counts, but not alone."""
    texts = pairs["value"].fill_null("")
    with_point, with_comma = _parsed(texts, ".", ","), _parsed(texts, ",", ".")
    fitting = [numbers for numbers in (with_point, with_comma) if not numbers.null_count()]
    if not fitting:
        row = max(first_marked(numbers.is_null()) or 0 for numbers in (with_point, with_comma))
        label, text, line = pairs["key"][row], texts[row], pairs["line"][row]
        reason = f"expected a label and a number, but found {label!r:.80} and {text!r:.80}."
        if with_point[row] is not None or with_comma[row] is not None:
            reason = f"{text!r} has another decimal mark than the numbers above it."
        raise source.error(line, reason)
    # Where both fit, a comma among counts parts thousands, and a point among weights is decimal.
    is_unclear = texts.str.contains("." if are_counts else ",", literal=True)
    if len(fitting) == 2 and (unclear := first_marked(is_unclear)) is not None:
        low, high = sorted(numbers[unclear] for numbers in fitting)
        reason = f"{texts[unclear]!r} could be {high:g} or {low:g}. Write it as one of those."
        raise source.error(pairs["line"][unclear], reason)
    return fitting[0].to_numpy()


def _parsed(texts: pl.Series, decimal_mark: str, other_mark: str) -> pl.Series:
    """Null for a text that is no number with these marks."""
    thousands = rf"[{other_mark}\s'\u2019]"
    in_groups = rf"^[-+]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal_mark}]\d*)?$"
    is_grouped = texts.str.contains(in_groups)
    if is_grouped.any():
        texts = texts.str.replace_all(thousands, "").zip_with(is_grouped, texts)
    texts = texts.set(texts.str.contains(other_mark, literal=True), None)
    return texts.str.replace(decimal_mark, ".", literal=True).cast(pl.Float64, strict=False)
