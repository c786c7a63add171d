"""Parquet, Excel and NumPy files.

Each is held to the size limits before it is unpacked. A cell becomes the text that its user sees,
so a workbook's merged cells and the zeros of its number formats count. A column of any type can be
read, since only the roles will show whether it is needed.
"""

from __future__ import annotations

import datetime
import io
import itertools
import json
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
import polars as pl

from sklearn_hier._labels import listed, suggestion
from sklearn_hier._utils.extras import require
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._source import Offer, Option, Source, check_bytes
from sklearn_hier.io.tables._columns import says
from sklearn_hier.io.tables._table import (
    OF_LABELS,
    OF_MATRICES,
    OF_SHEETS,
    FileTable,
    Fixed,
    as_text,
    check_size,
    gathered,
    spread,
    table_of,
    tidy,
    without_blanks,
)

#: The cells of a sheet's rows that are not blank, by line.
Rows = dict[int, list[str | None]]

_DATES = datetime.date, datetime.time, datetime.timedelta
# The parts of a number format: text in quotes, an escaped character, padding, a colour or a
# condition, and any other character.
_FORMAT_PART = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]|.')
# An option for a column names one of the arrays of an npz file.
_OF_ARRAYS = OF_LABELS | OF_MATRICES | {"layout", "label_column", "score_column"}


def read_binary(source: Source, data: bytes) -> FileTable:
    if data.startswith(b"\xd0\xcf"):
        raise source.error(None, "this is an old or encrypted Excel file. Save it as xlsx or CSV.")
    try:
        if data.startswith(b"PAR1"):
            return _read_parquet(source, data)
        if data.startswith(b"\x93NUMPY"):
            return _array_table(source, _read_npy(source, data))
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_bytes(source.path, sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            return _read_workbook(source, archive, data)
        return _read_npz(source, archive, data)
    except (FileFormatError, ImportError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # each library has its own kinds
        reason = f"the file is cut off or damaged ({str(error)[:200]}). Make or copy it again."
        raise source.error(None, reason) from None


def _read_parquet(source: Source, data: bytes) -> FileTable:
    about = require("pyarrow.parquet", "parquet").read_metadata(io.BytesIO(data))
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    check_bytes(source.path, sum(chunk.total_uncompressed_size for chunk in chunks))
    check_size(source, about.num_rows, sum(chunk.num_values for chunk in chunks))
    frame = pl.read_parquet(io.BytesIO(data))
    frame = _with_range_index(frame, about.metadata or {})
    names = ["" if name.startswith("__index_level_") else name for name in frame.columns]
    order = sorted(range(len(names)), key=lambda place: bool(names[place]))  # an index comes first
    columns = [_parquet_column(frame.to_series(place)) for place in order]
    header = [names[place] for place in order]
    return table_of(source, columns, header=header, has_ids=not source.lines)


def _with_range_index(frame: pl.DataFrame, metadata: dict[bytes, bytes]) -> pl.DataFrame:
    """pandas stores an index that counts as its start and step, and not as a column."""
    for index in json.loads(metadata.get(b"pandas", "{}")).get("index_columns", ()):
        if not isinstance(index, dict) or index["name"] in frame.columns:
            continue
        numbers = np.arange(index["start"], index["stop"], index["step"])
        says_something = index["name"] is not None or (index["start"], index["step"]) != (0, 1)
        if says_something and len(numbers) == frame.height:
            frame.insert_column(0, pl.Series(str(index["name"] or "__index_level_0__"), numbers))
    return frame


def _parquet_column(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, getattr(pl, "Map", ())):  # Older polars gives a list of pairs.
        column = column.map.entries()
    try:
        return _typed_column(column)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):  # such as an image
        cells = [None if cell is None else str(cell) for cell in column.to_list()]
        return pl.Series(cells, dtype=pl.String)


def _typed_column(column: pl.Series) -> pl.Series:
    """Numbers stay; all else becomes text, or a list of text in which pairs take turns."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    if not column.dtype.is_nested():
        return tidy(column.cast(pl.String, strict=False))
    if isinstance(column.dtype, pl.Struct):
        return column.struct.json_encode()
    items, lengths = spread(column.arr.to_list() if isinstance(column.dtype, pl.Array) else column)
    if isinstance(items.dtype, pl.Struct) and len(items.dtype.fields) == 2:
        fields = sorted(items.struct.unnest().get_columns(), key=lambda x: x.dtype.is_float())
        items, lengths = (
            pl.select(pl.concat_list(map(as_text, fields))).to_series().explode(),
            2 * lengths,
        )
    elif items.dtype.is_nested():
        items = pl.Series([repr(item) for item in items.to_list()])
    lists = gathered(tidy(as_text(items)), lengths)
    return pl.select(pl.when(column.is_not_null()).then(lists)).to_series()


def _read_workbook(source: Source, archive: zipfile.ZipFile, data: bytes) -> FileTable:
    book = require("openpyxl", "xlsx").load_workbook(
        io.BytesIO(data), read_only=True, data_only=True
    )
    sheet = _chosen_sheet(source, book.worksheets)
    rows: Rows = {}
    dates = set()
    for line, cells in _filled_rows(source, sheet):
        rows[line] = list(map(_as_shown, cells))
        dates |= {str(cell.value) for cell in cells if isinstance(cell.value, _DATES)}
    # openpyxl's quick mode, which alone is safe on large sheets, tells nothing of these two.
    markup = archive.read(sheet._worksheet_path)
    header_line = next((x for x in rows if len(list(filter(None, rows[x]))) > 1), 0)
    for cell in _uncalculated(markup, archive.read("xl/workbook.xml")):
        if _could_be_used(source, rows.get(header_line, []), cell):
            raise source.error(
                None,
                f"the formula in cell {cell} was never calculated. Open the workbook in a "
                "spreadsheet and save it, or write values in place of formulas.",
            )
    _fill_merged(source, rows, markup, header_line)

    first = (source.skip_rows or 0) + 1
    lines = sorted(line for line in rows if line >= first)
    if not lines:
        raise source.error(None, f"the sheet {sheet.title!r} has no rows of data.")
    if source.lines:
        lines = list(range(first, lines[-1] + 1))
    width = max(map(len, rows.values()))
    check_size(source, len(lines), len(lines) * width)
    columns = zip(*([*rows.get(line, ()), *[None] * width][:width] for line in lines))
    table = table_of(source, list(columns), lines, options=OF_SHEETS | {"sheet"}, typed=False)
    table.has_ids, table.extras = not source.lines, {"dates": sorted(dates)}
    return without_blanks(table)


def _chosen_sheet(source: Source, sheets: list[Any]) -> Any:
    """The sheet with the given name, or else number; if none is given, the only one in use."""
    by_name = {sheet.title: sheet for sheet in sheets}
    by_number = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    if source.sheet is not None:
        name = str(source.sheet)
        if name not in by_name | by_number:
            reason = f"it has no sheet {name!r}{suggestion(name, by_name)}."
            raise source.error(None, f"{reason} Its sheets are {listed(by_name, 12)}.")
        return (by_number | by_name)[name]
    in_use, offers = [], []
    for sheet in sheets:
        if first_row := next(_filled_rows(source, sheet), None):
            start = listed([cell for cell in map(_as_shown, first_row[1]) if cell], 3)
            in_use.append(sheet)
            offers.append(Offer([Option("sheet", sheet.title, source.path)], f"starts {start}"))
    if not in_use:
        raise source.error(None, "the workbook is empty.")
    if len(in_use) > 1:
        raise source.error(None, "the workbook has several sheets. Say which to read:", offers)
    return in_use[0]


def _filled_rows(source: Source, sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    n_cells = n_filled = width = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        n_cells += len(cells)
        if line % 1000 == 1:
            check_size(source, line, max(n_cells, n_filled * width))
        if any(cell.value is not None for cell in cells):
            n_filled, width = n_filled + 1, max(width, len(cells))
            yield line, cells


def _uncalculated(markup: bytes, workbook: bytes) -> Iterator[str]:
    """The cells whose formulas have no result. A library that writes one cannot work it out. It
    leaves the value out; or it puts a 0 there, and asks for a calculation on opening."""
    if not re.search(rb"[<:]f[ />]", markup):
        return
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', workbook)
    for _, element in ElementTree.iterparse(io.BytesIO(markup)):
        if element.tag.endswith("}row"):
            element.clear()
        elif element.tag.endswith("}c") and element.find("{*}f") is not None:
            value, is_text = element.findtext("{*}v"), element.get("t") in ("str", "inlineStr")
            if (not value and not is_text) or (value == "0" and is_stale):
                yield element.get("r", "A1")


def _could_be_used(source: Source, header: list[str | None], cell: str) -> bool:
    """Once the labels are named by their headings, most other columns will be passed over."""
    if not source.label_column or not set(source.named_columns) <= set(header):
        return True
    _, number = require("openpyxl.utils", "xlsx").coordinate_to_tuple(cell)
    heading = next(iter(header[number - 1 :]), None)
    if not heading or heading == next(filter(None, header)):
        return True
    named = (*source.named_columns, source.group_column, source.text_column)
    return heading in named or says(heading, "id", "score")


def _fill_merged(source: Source, rows: Rows, markup: bytes, header_line: int) -> None:
    """A merged cell's value is stored in its first cell, and holds for all that it covers."""
    bounds_of = require("openpyxl.utils", "xlsx").range_boundaries
    n_cells = 0
    for area in re.findall(rb"[<:]mergeCell [^>]*?ref=.([A-Z]+\d+:[A-Z]+\d+)", markup):
        left, top, right, bottom = bounds_of(area.decode())
        value = next(iter(rows.get(top, [])[left - 1 :]), None)
        # A title, or one heading over several columns, is still one cell.
        if value is None or (right > left and top <= header_line):
            continue
        n_cells += (bottom - top + 1) * right
        check_size(source, bottom, n_cells)
        for line in range(top, bottom + 1):
            row = rows.setdefault(line, [])
            row += [None] * (right - len(row))
            row[left - 1 : right] = [value] * (right - left + 1)


def _as_shown(cell: Any) -> str | None:
    value = cell.value
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    value = int(value) if float(value).is_integer() else value
    return _formatted(value, cell.number_format or "General")


def _formatted(value: float, number_format: str) -> str:
    """A number with what its format adds to a code: zeros, and text before or among its digits.

    No digit is rounded away. Separators of thousands, currencies and units are left out.
    """
    if number_format == "General":
        return str(value)
    # Only the first section counts. The others, for negative numbers and 0, repeat its digits.
    parts = itertools.takewhile(lambda part: part != ";", _FORMAT_PART.findall(number_format))
    shown = [part for part in parts if part[0] not in "_*[,"]
    digits = [place for place, part in enumerate(shown) if part in ("0", "#", "?")]
    if not digits or {"%", "E", "e", "/"} & set(shown):  # These would show another number.
        return str(value)
    point = shown.index(".") if "." in shown else digits[-1] + 1
    exact = np.format_float_positional(abs(value), 15, fractional=False, trim="-")
    whole, _, fraction = (exact if isinstance(value, float) else str(abs(value))).partition(".")
    left = list(whole.zfill(shown[:point].count("0")))
    text = ""
    for part in reversed(shown[min(digits[0], point) : point]):
        if part not in ("0", "#", "?"):
            text = part.strip('"\\') + text
        elif left:
            text = left.pop() + text
    fraction = fraction.ljust(shown[point:].count("0"), "0")
    start = "".join(part.strip('"\\') for part in shown[: min(digits[0], point)])
    start = start if re.match(r"[A-Za-z]", start) else ""
    sign = "-" if value < 0 else ""
    return f"{sign}{start}{''.join(left)}{text.lstrip(' ')}{'.' if fraction else ''}{fraction}"


def _read_npy(source: Source, data: bytes) -> np.ndarray:
    file, format_ = io.BytesIO(data), np.lib.format
    first_version = format_.read_magic(file) == (1, 0)
    read_header = format_.read_array_header_1_0 if first_version else format_.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise source.error(
            None,
            "this array holds pickled objects, which are not opened as they can run code. Save it "
            "as array.astype(str), or as JSON.",
        )
    if np.prod(shape, dtype=float) * max(dtype.itemsize, 1) > len(data):
        raise ValueError(f"it is too short for the shape {shape}")
    return np.load(io.BytesIO(data), allow_pickle=False)


def _read_npz(source: Source, archive: zipfile.ZipFile, data: bytes) -> FileTable:
    names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if not names:
        raise source.error(None, "this is a zip archive of no known kind. Unpack it.")
    if {"format", "shape", "data"} <= set(names):
        from scipy import sparse

        arrays = {name: _read_npy(source, archive.read(f"{name}.npy")) for name in names}
        check_size(source, int(arrays["shape"].max()), arrays["data"].size)
        matrix = sparse.load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        return _matrix_table(source, sparse.csr_array(matrix))
    wanted = [x for x in (*source.label_column, *source.score_column) if x in names]
    if len(wanted or names) > 1:
        choose = source.option_name("label_column")
        offers = [Offer([Option(choose, x, source.path)], "read this one") for x in names[:4]]
        raise source.error(None, f"it holds the arrays {listed(names)}. Name one.", offers)
    return _array_table(source, _read_npy(source, archive.read(f"{(wanted or names)[0]}.npy")))


def _array_table(source: Source, array: np.ndarray) -> FileTable:
    """Floats and 0/1 values in columns are a matrix. All else is labels, or ids of `classes`."""
    if array.ndim not in (1, 2) or not array.size or array.dtype.kind not in "biufUS":
        reason = f"expected a row for each sample, but the array is {array.shape} of {array.dtype}."
        raise source.error(None, reason)
    array = array.reshape(len(array), -1)
    is_wide = array.shape[1] > 1 and array.dtype.kind in "biuf" and source.layout != "rows"
    if is_wide and (array.dtype.kind == "f" or 0 <= array.min() <= array.max() <= 1):
        return _matrix_table(source, array)
    check_size(source, len(array), array.size)
    if array.dtype.kind in "iu" and source.classes is not None:
        if array.min() < 0 or array.max() >= len(source.classes):
            reason = f"its class ids run from {array.min()} to {array.max()}, but there are"
            raise source.error(None, f"{reason} {len(source.classes):,} classes, counted from 0.")
        array = np.array(source.classes)[array]
    cells = (
        array.astype(str)
        if array.dtype.kind in "SU"
        else array.astype(array.dtype.newbyteorder("="))
    )
    columns = [_typed_column(pl.Series(column)) for column in cells.T]
    fixed = Fixed("rows", tuple(range(len(columns))))
    return table_of(source, columns, has_ids=False, fixed=fixed, options=_OF_ARRAYS)


def _matrix_table(source: Source, matrix: Any) -> FileTable:
    lines = np.zeros(matrix.shape[0], dtype=int)
    table = table_of(
        source, [], lines, has_ids=False, fixed=Fixed("matrix", ()), options=_OF_ARRAYS
    )
    table.extras["matrix"] = matrix
    return table
