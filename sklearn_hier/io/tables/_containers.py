"""From a file to its rows of data.

`open_source` decides, once, what kind of file this is, and reads it into a table. It goes by marks
in the content, and no kind of file falls through to the reader of another. The readers of the rarer
kinds are imported on first use. `with_headers` then finds which of the rows are data.
"""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from sklearn_hier._labels import folded
from sklearn_hier.hierarchy._edges import edge_columns
from sklearn_hier.io._source import (
    Offer,
    Option,
    Source,
    decoded,
    is_arff,
    is_binary,
    is_json,
    read_bytes,
)
from sklearn_hier.io.fields._trec import trec_table
from sklearn_hier.io.tables._columns import Column, has_digit, level_number, says, shape
from sklearn_hier.io.tables._table import (
    LIST_CELL,
    NO_VALUE,
    NUMBER,
    OF_LABELS,
    FileTable,
    Fixed,
    LabelCells,
    as_numbers,
    as_text,
    cells_in,
    check_polars_works,
    entries_of,
    gathered,
    is_list,
    likely_delimiter,
    numbers_in,
    occurs,
    split_text,
    table_of,
    without_blanks,
    without_comments,
)

_WEKA = re.compile(
    r"^[ \t]*(inst#\W+actual|==\s*Predictions\s*==$|=== (Run information|Classifier model"
    r"|Predictions |Summary|Error on|Stratified|Evaluation on|Confusion Matrix)[^\n]*===$)",
    re.M,
)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)", re.I)
# CAFA's envelope is told by two of its lines together, since any one of its words can be an id.
_CAFA_LINES = {
    "author": r"^AUTHOR[ \t].*",
    "model": r"^MODEL[ \t,;]+\d+[ \t,;]*$",
    "about": r"^(KEYWORDS|ACCURACY)\b.*",
    "end": r"^END[ \t,;]*$",
}


def open_source(source: Source, data: bytes | None = None) -> FileTable:
    """The file's rows. No kind of file falls through to the reader of another."""
    check_polars_works()
    data = read_bytes(source.path) if data is None else data
    if is_binary(data):
        from sklearn_hier.io.tables._binary import read_binary

        return read_binary(source, data)
    text = decoded(source.path, data, source.encoding)
    del data
    table = _read_text(source, text)
    table.options |= {"encoding"}
    return table


def _read_text(source: Source, text: str) -> FileTable:
    if source.container == "bioasq" or (source.container != "weka" and is_json(source.path, text)):
        return _read_json(source, text)
    if source.container == "weka" or is_arff(text) or _WEKA.search(text, 0, 20_000):
        from sklearn_hier.io.weka._as_records import read_weka_rows

        return read_weka_rows(source, text)
    if _MARKUP.match(text):
        raise source.error(1, "this is XML or HTML, not a table. Save the labels as CSV or JSON.")
    if source.lines:
        table = split_text(source, text, source.delimiter or _line_delimiter(source, text))
        return without_features(table) if source.is_truth else table
    if source.ranked and (table_of_trec := trec_table(source, text)):
        return table_of_trec
    return commented_table(source, _without_cafa_envelope(source, text))


def _read_json(source: Source, text: str) -> FileTable:
    from sklearn_hier.io.fields._bioasq import bioasq_table, is_bioasq
    from sklearn_hier.io.tables._json import json_table, parse_json

    values, lines = parse_json(source, text)
    if is_bioasq(source, values):
        return bioasq_table(source, text, values[0])
    return json_table(source, values, lines)


def commented_table(source: Source, text: str) -> FileTable:
    """The rows of a text that may have comment lines."""
    text, comments = without_comments(source, text)
    delimiter = source.delimiter
    if source.container == "cafa" and delimiter is None and likely_delimiter(text) == "\t":
        delimiter = " "  # its evaluator splits at any white space
    table = split_text(source, text, delimiter)
    table.breaks = comments
    return table


def _line_delimiter(source: Source, text: str) -> str | None:
    """Spaces part the labels of a line, unless they are part of how a label is written."""
    if source.named_columns or source.levels:
        return None
    if source.path_separator:
        mark = re.escape(source.path_separator.strip())
        if re.search(f"{mark} | {mark}", text):
            return "\t"
    first_line = text.lstrip()[:10_000].partition("\n")[0].strip()
    return "\t" if re.match(LIST_CELL, first_line) else " "


def _without_cafa_envelope(source: Source, text: str) -> str:
    if not re.match(r"\s*(AUTHOR|MODEL)\b", text):
        return text
    found = {name: list(re.finditer(line, text, re.M)) for name, line in _CAFA_LINES.items()}
    if sum(bool(found[name]) for name in ("author", "model", "end")) < 2:
        return text
    if len(found["model"]) > 1:
        line = text.count("\n", 0, found["model"][1].start()) + 1
        raise source.error(line, "a second MODEL starts here. Give each its own file.")
    return re.sub("|".join(_CAFA_LINES.values()), "", text, flags=re.M)


# --------------------------------------------------------------------------------------------------
# Data sets whose lines hold labels and then features: libsvm's, and fastText's.
# --------------------------------------------------------------------------------------------------


_FEATURE = rf"^(\d+|qid):{NUMBER}$"


def without_features(table: FileTable) -> FileTable:
    """A table of each line's labels, if the lines have one of these two grammars."""
    if table.source.says("layout") or table.source.named_columns:
        return table
    entries = entries_of(table, range(len(table.columns)))
    is_label = entries.cells.str.starts_with("__label__").to_numpy()
    if is_label.any():
        return _of_labels(table, entries.kept(is_label))
    if not entries.cells.str.contains(_FEATURE).any():
        return table
    entries = entries.kept(~_from_first(entries, entries.cells.str.starts_with("#").to_numpy()))
    if _has_line_of_sizes(table):
        table.source.note(1, "the sizes on the first line are passed over.")
        table = table.taken(slice(1, None))
        entries = LabelCells(entries.rows - 1, entries.cells).kept(entries.rows > 0)
    is_feature = entries.cells.str.contains(_FEATURE).to_numpy()
    if is_feature.all():  # a sparse matrix of labels, as "class:1"
        return _of_labels(table, entries, "pairs")
    if (_from_first(entries, is_feature) != is_feature).any():
        return table
    return _of_labels(table, entries.kept(~is_feature).split(","))


def _from_first(entries: LabelCells, mask: np.ndarray) -> np.ndarray:
    """Marks each row's entries from its first marked one on."""
    positions = np.arange(len(mask))
    last_marked = np.maximum.accumulate(np.where(mask, positions, -1))
    return last_marked >= positions - entries.places


def _has_line_of_sizes(table: FileTable) -> bool:
    """The Extreme Classification Repository starts a file with its numbers of rows and columns."""
    sizes = [cell or "" for cell in table.row(0)]
    return len(sizes) in (2, 3) and "".join(sizes).isdecimal() and sizes[0] == str(table.height - 1)


def _of_labels(table: FileTable, labels: LabelCells, layout: str = "rows") -> FileTable:
    lists = gathered(labels.cells, np.bincount(labels.rows, minlength=table.height))
    about = {"options": OF_LABELS | {"delimiter"}, "delimiter": table.delimiter}
    fixed = Fixed(layout, (0,))
    return table_of(table.source, [lists], table.lines, has_ids=False, fixed=fixed, **about)


# --------------------------------------------------------------------------------------------------
# Which rows are data? Comments, titles, a header and a row of totals are not.
#
# This comes before any column has a role, so it goes by how a row compares with those below it, and
# with the other files. Where the signs disagree about a header, the user is asked. The steps come
# first, and the signs that they use are in `Row`, below them.
# --------------------------------------------------------------------------------------------------


MOST_TITLES = 20
_CELLS_COMPARED = 12
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|overall):?", re.I)


def with_headers(tables: Sequence[FileTable], declared: Container[str] = ()) -> list[FileTable]:
    """Each table with only its rows of data, and with its header if it has one.

    A row that has one of the `declared` labels, or a label of another table, is data.
    """
    tables = [_without_comments(table, _others(tables, table)) for table in tables]
    tables = [_without_titles(table, _others(tables, table), declared) for table in tables]
    rows = [Row(table, 0, declared, _others(tables, table)) for table in tables if _may_head(table)]
    if unclear := [
        row for row in rows if row.table.source.header is None and is_header(row) is None
    ]:
        raise _header_question(unclear)
    below = iter(map(_below_header, rows))
    return [next(below) if _may_head(table) else table for table in tables]


def _may_head(table: FileTable) -> bool:
    """Whether its first row could be a header. Parquet and JSON name their columns otherwise."""
    return "header" in table.options


def _others(tables: Sequence[FileTable], table: FileTable) -> list[FileTable]:
    """A file that holds both sides is no evidence for itself."""
    return [x for x in tables if x.source.path != table.source.path and x.columns]


def _without_comments(table: FileTable, others: Sequence[FileTable]) -> FileTable:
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


def _without_titles(
    table: FileTable, others: Sequence[FileTable], declared: Container[str]
) -> FileTable:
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


def is_header(row: Row) -> bool | None:
    """Whether a first row is a header; None if the signs disagree. The stronger ones come first."""
    has_headings = row.has_usual_headings or row.has_default_headings
    if row.could_be_the_name_of_a_series:
        return None
    if row.has_known_label:  # as the header of a matrix has
        if not (has_headings and row.is_far_from_columns):
            return False
        return True if row.has_id_heading and not row.has_id_of_data else None
    if row.has_id_heading or row.has_default_headings or row.has_class_headings:
        return True
    if row.has_code:
        if has_headings and row.is_far_from_columns:
            return True
        return None if row.has_word_above_numbers else False
    if not has_headings and row.has_id_of_data:
        return False
    if has_headings or (row.below.height and row.is_unlike_columns):
        return True
    # In a hierarchy, a row that is joined to no other has a check of its own.
    if not row.below.height or row.is_no_surprise or row.table.source.container == "hierarchy":
        return False
    return None


def _header_question(rows: Sequence[Row]) -> Exception:
    """One question about all the files whose first row is unclear, since they are mostly alike."""
    paths = list(dict.fromkeys(row.table.source.path for row in rows))
    table, question = rows[0].table, f"is {rows[0].table.shown(0)} a header?"
    if len(paths) > 1:
        question += f" The first row of {', '.join(map(str, paths[1:]))} is as unclear."
    offers = [
        Offer([Option("header", answer, path) for path in paths], meaning)
        for answer, meaning in ((True, "it is a header"), (False, "it is data"))
    ]
    return table.source.error(table.lines[0], question, offers)


def _below_header(row: Row) -> FileTable:
    table, header = row.table, row.table.source.header
    if header is None:
        header = is_header(row)
        header = "row-names" if header and _has_row_names(row) else header
    if header:
        headings = [cell or "" for cell in row.cells]
        table = replace(row.below, header=["", *headings] if header == "row-names" else headings)
        table.has_row_names = header == "row-names"
    if not table.height:
        raise table.source.error(1, "there are no rows of data.")
    _check_no_totals(table)
    return table


def _has_row_names(row: Row) -> bool:
    """R writes a heading for every column but the first, which holds its row names."""
    header, columns, source = row.cells, row.columns, row.table.source
    if len(header) != len(columns) - 1 or not row.below.height or columns[-1].cells.null_count():
        return False
    first = header[0] or ""
    if says(first, "id") or first in source.id_column:
        if not (columns[0].counts_rows and columns[1].is_unique):
            return False
        if first in source.id_column:
            return True
    elif says(first, "label", "true", "pred") or all(x.is_numeric for x in columns[1:]):
        return True
    elif len(header) == 1:
        return False
    offers = [
        Offer([Option("header", "row-names", source.path)], "R wrote row names first"),
        Offer([Option("header", True, source.path)], "the last heading covers it"),
    ]
    raise source.error(row.table.lines[0], "each row has one cell more than the header.", offers)


def _check_no_totals(table: FileTable) -> None:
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


class Row:
    """The signs that a row is data, and the signs that it is a header."""

    def __init__(
        self,
        table: FileTable,
        place: int,
        declared: Container[str] = (),
        others: Sequence[FileTable] = (),
    ) -> None:
        self.table, self.place, self.declared, self.others = table, place, declared, others
        self.cells = table.row(place)

    @cached_property
    def below(self) -> FileTable:
        """The rows below, without the copies of this one that joined files have."""
        rows = self.table.taken(slice(self.place + 1, None))
        if self.table.source.lines or len(rows.columns) == 1:
            return rows
        is_copy = np.ones(rows.height, dtype=bool)
        for cells, own in zip(rows.columns, self.table.columns):
            is_copy &= cells.eq_missing(own[self.place : self.place + 1]).to_numpy()
            if not is_copy.any():
                return rows
        return replace(rows.taken(~is_copy), breaks=[*rows.breaks, *rows.lines[is_copy].tolist()])

    @cached_property
    def columns(self) -> list[Column]:
        return [Column(cells, place) for place, cells in enumerate(self.below.columns)]

    @cached_property
    def _pairs(self) -> list[tuple[str, Column]]:
        """Each cell that has a value, with the column below it."""
        pairs = zip(self.cells[:_CELLS_COMPARED], self.columns)
        return [(cell, column) for cell, column in pairs if cell and cell not in NO_VALUE]

    @cached_property
    def has_known_label(self) -> bool:
        """Whether a cell is an id or a label that occurs elsewhere, as those below it do."""
        for cell, column in reversed(self._pairs):  # a label recurs sooner than an id
            if is_number(cell) and self.table.source.container != "hierarchy":
                continue  # numbers recur by chance
            if occurs(cell, [column.cells]):
                return True
            if not column.is_within_0_and_1 and self._occurs_elsewhere(cell, column):
                below = cells_in(column.cells.head(20)).drop_nulls()
                if any(self._occurs_elsewhere(x, column) for x in below):
                    return True
        return False

    def _occurs_elsewhere(self, cell: str, column: Column) -> bool:
        if cell in self.declared:
            return True
        return occurs(cell, [cells for cells in self._lower_columns if cells is not column.cells])

    @cached_property
    def _lower_columns(self) -> list[pl.Series]:
        """The first rows of the files do not count, as they may be headers too."""
        tables = [self.below]
        for other in self.others:
            tables.append(Row(other, 0).below if "header" in other.options else other)
        columns = [cells for table in tables for cells in table.columns[:_CELLS_COMPARED]]
        return [cells for cells in columns if not cells.dtype.is_float()]

    @cached_property
    def has_code(self) -> bool:
        """Whether a cell is a number, a code or a list, and is made as those below it are."""
        above_fractions = [cell for cell, column in self._pairs if _starts_within_0_and_1(column)]
        could_be_classes = len(set(above_fractions)) == len(above_fractions) > 1
        for cell, column in self._pairs:
            is_class_id = could_be_classes and cell in above_fractions and cell.isdecimal()
            if not is_class_id and _is_made_alike(cell, column):
                return True
        return False

    @property
    def has_id_of_data(self) -> bool:
        """Whether another file starts with the same id, in a row that is plainly data."""
        for other in self.others:
            if "header" in other.options and other.row(0)[:1] == self.cells[:1] != [None]:
                twin = Row(other, 0, self.declared, [self.table])
                is_data = twin.has_known_label or (twin.has_code and not twin.is_far_from_columns)
                if is_data and not twin.has_usual_headings and not twin.has_class_headings:
                    return True
        return False

    def is_a_document_of(self, others: Sequence[FileTable]) -> bool:
        """Whether another file has its first word for an id, and not in a row that is the same."""
        word = (self.cells[0] or "").partition(" ")[0] if self.cells else ""
        for other in others:
            is_the_same = other.height > self.place and other.row(self.place) == self.cells
            if word and not is_the_same and occurs(word, other.columns[:1]):
                return True
        return False

    @cached_property
    def has_id_heading(self) -> bool:
        """Whether it has a usual heading of ids, or a heading that the user has named."""
        named = self.table.source.named_columns
        words = [cell for cell in self.cells if cell and not cell[0].isdigit()]
        could_head = len(self.cells) > 1 or len(self.table.columns) == 1
        return any(word in named or (could_head and says(word, "id")) for word in words)

    @cached_property
    def has_usual_headings(self) -> bool:
        cells = [cell or "" for cell in self.cells]
        if self.table.source.container == "hierarchy" and edge_columns(cells):
            return True
        if self.has_id_heading or cells == ["from", "to"]:
            return True
        if sum(level_number(cell) is not None for cell in cells) > 1 and not self.has_code:
            return True
        could_head = len(cells) > 1 or len(self.table.columns) == 1
        return could_head and any(len(x) > 1 and says(x, "label", "true", "pred") for x in cells)

    @property
    def has_class_headings(self) -> bool:
        """Whether most columns hold 0, 1 or probabilities, and its cells are none of those."""
        odd = [
            cell
            for cell, column in self._pairs
            if not Column(pl.Series([cell])).is_within_0_and_1
            and _starts_within_0_and_1(column)
            and column.is_within_0_and_1
        ]
        return len(odd) > 1 and 2 * len(odd) >= len(self._pairs)

    @property
    def has_default_headings(self) -> bool:
        """Whether the cells count the columns, as 0, 1, 2 or V1, V2, V3, above other things."""
        first = re.fullmatch(r"(\D*)([01])", self.cells[0] or "") if self.cells[1:] else None
        if not first:
            return False
        counted = [f"{first[1]}{int(first[2]) + step}" for step in range(len(self.cells))]
        if self.cells != counted:
            return False
        if first[1]:
            return any(x.values and not _is_made_alike(cell, x) for cell, x in self._pairs)
        return any(x.values and (x.is_real or not x.is_numeric) for _, x in self._pairs)

    @property
    def could_be_the_name_of_a_series(self) -> bool:
        """pandas heads a lone column without a name with 0, which is also a usual class.

        If the other files start otherwise and are as long as this one, it is data.
        """
        if self.cells != ["0"] or len(self.table.columns) > 1 or self.table.source.lines:
            return False
        return all(
            other.row(0) == ["0"] or Row(other, 0).has_usual_headings
            if other.height == self.table.height
            else other.height == self.table.height - 1
            for other in self.others
        )

    @cached_property
    def has_word_above_numbers(self) -> bool:
        if not self.below.height:
            return False
        first = self.columns[0]  # A frame's index has no heading, but a top class has no parent.
        is_index = first.counts_rows if self.table.source.container else first.filled.all()
        if self.cells[:1] == [None] and is_index:
            return True
        return any(
            not has_digit(cell)
            and column.is_numeric
            and as_numbers(column.cells.drop_nulls()) is not None
            for cell, column in self._pairs
        )

    @cached_property
    def is_far_from_columns(self) -> bool:
        """Whether a cell lacks what all those below it have: digits, or the brackets of a list."""
        return self.has_word_above_numbers or any(
            not re.search(mark, cell) and _all_have(column, mark)
            for cell, column in self._pairs
            for mark in (r"\d", LIST_CELL)
        )

    @property
    def is_unlike_columns(self) -> bool:
        """Whether it can only be a header. One odd id, such as a gene FOS above RPL5, proves little
        if another file starts with it too."""
        if self.has_word_above_numbers:
            return True
        has_twin = any(other.row(0)[:1] == self.cells[:1] for other in self.others)
        if self.is_far_from_columns and not has_twin:
            return True
        return len(self._pairs) > 1 and not any(_is_written_alike(*x) for x in self._pairs)

    @property
    def is_no_surprise(self) -> bool:
        """Whether it is to be expected that nothing in a row of data like this occurs again."""
        if not all(_is_written_alike(*pair) for pair in self._pairs):
            return False
        if not self._pairs:
            return True
        (first_cell, ids), (_, labels) = self._pairs[0], self._pairs[-1]
        if all(len(cell) <= 2 for cell in (first_cell, *ids.values)):  # too short for a heading
            return True
        little_recurs = 2 * labels.n_distinct > len(labels.cells)
        return little_recurs and (self.table.source.lines or not self.others)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(NUMBER, cell.replace(",", ".")))


def _starts_within_0_and_1(column: Column) -> bool:
    return Column(column.cells.head(20)).is_within_0_and_1


def _all_have(column: Column, pattern: str) -> bool:
    if is_list(column.cells) or not column.filled.any():
        return False
    return bool(column.cells.filter(pl.Series(column.filled)).str.contains(pattern).all())


def _is_made_alike(cell: str, column: Column) -> bool:
    top = Column(column.cells.head(200))  # one cell that is alike is enough, and is mostly near
    if is_number(cell) and top.is_numeric:
        is_out_of_range = top.is_probability and not 0 <= float(cell.replace(",", ".")) <= 1
        return not is_out_of_range or not column.is_within_0_and_1
    if re.match(LIST_CELL, cell):
        return _all_have(top, LIST_CELL)
    if not has_digit(cell):
        endings = {value.rpartition(".")[2] for value in top.values if "." in value}
        return "." in cell and cell.rpartition(".")[2] in endings  # as the names of files have
    are_hashes = 2 * len(top.shapes) > len(top.values) and len(cell) in map(len, top.values)
    return shape(cell) in top.shapes or (are_hashes and " " not in cell and _all_have(top, r"\d"))


def _style(text: str) -> tuple[bool, ...]:
    word = text.partition(" ")[0]
    return (
        is_number(text),
        has_digit(text),
        "_" in text,
        word.islower(),
        word.isupper(),
        text[:1].isalnum(),
    )


def _is_written_alike(cell: str, column: Column) -> bool:
    """Whether it respells a value below, or has the letter case and the digits of some."""
    is_respelt = folded(cell) in map(folded, column.values)
    return not column.values or is_respelt or _style(cell) in map(_style, column.values)
