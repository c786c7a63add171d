"""Parquet, Excel and NumPy files. Each is held to the size limits before it is unpacked."""

from __future__ import annotations

import datetime
import io
import json
import math
import re
import zipfile
from typing import Any

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier._utils.extras import require
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io._source import Source
from sklearn_hier.io._text import check_bytes
from sklearn_hier.io.tables._delimited import without_blanks
from sklearn_hier.io.tables._table import (
    OF_LABELS,
    OF_MATRICES,
    OF_SHEETS,
    Fixed,
    Table,
    as_text,
    check_size,
    gathered,
    spread,
    table_of,
    tidy,
)

_DATES = datetime.date, datetime.time
# An option for a column names one of the arrays of an npz file.
_OF_ARRAYS = OF_LABELS | OF_MATRICES | {"layout", "label_column", "score_column"}


def read_binary(source: Source, data: bytes) -> Table:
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
            return _read_workbook(source, data)
        return _read_npz(source, archive, data)
    except (FileFormatError, ImportError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # each library has its own kinds
        reason = f"the file is cut off or damaged ({str(error)[:200]}). Make or copy it again."
        raise source.error(None, reason) from None


def _read_parquet(source: Source, data: bytes) -> Table:
    about = require("pyarrow.parquet", "parquet").read_metadata(io.BytesIO(data))
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    check_bytes(source.path, sum(chunk.total_uncompressed_size for chunk in chunks))
    check_size(source, about.num_rows, sum(chunk.num_values for chunk in chunks))
    frame = pl.read_parquet(io.BytesIO(data))
    frame = _with_range_index(frame, about.metadata or {})
    names = ["" if name.startswith("__index_level_") else name for name in frame.columns]
    order = sorted(range(len(names)), key=lambda place: bool(names[place]))  # an index comes first
    columns = [_typed_column(frame.to_series(place)) for place in order]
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


def _read_workbook(source: Source, data: bytes) -> Table:
    book = require("openpyxl", "xlsx").load_workbook(
        io.BytesIO(data), read_only=True, data_only=True
    )
    sheets, cells, dates = {}, 0, set()
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        rows, width = {}, 0
        for line, row in enumerate(sheet.iter_rows(), 1):
            if line > (source.skip_rows or 0) and any(cell.value is not None for cell in row):
                rows[line], width = list(map(_as_shown, row)), max(width, len(row))
                dates |= {str(x.value) for x in row if isinstance(x.value, _DATES)}
            cells += len(row)
            if line % 1000 == 1:
                check_size(source, line, max(cells, len(rows) * width))
        if rows:
            sheets[sheet.title] = rows, width
    if len(sheets) != 1:
        reason = f"the workbook has the sheets {listed(sheets)}. Keep only the one to be scored."
        raise source.error(None, reason if sheets else "the workbook is empty.")
    ((rows, width),) = sheets.values()
    lines = list(range((source.skip_rows or 0) + 1, max(rows) + 1) if source.lines else rows)
    check_size(source, len(lines), len(lines) * width)
    columns = zip(*([*rows.get(line, ()), *[None] * width][:width] for line in lines))
    table = table_of(source, list(columns), lines, options=OF_SHEETS, typed=False)
    table.has_ids, table.extras = not source.lines, {"dates": sorted(dates)}
    return without_blanks(table)


def _as_shown(cell: Any) -> str | None:
    """A cell's text, with the zeros that its format adds. A format's rounding loses no digits."""
    value = cell.value
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if zeros := re.fullmatch(r"(0+)(?:\.(0+))?", cell.number_format or ""):
        width = len(zeros[0]) + (value < 0)
        shown = f"{value:0{width}.{len(zeros[2] or '')}f}"
        if math.isclose(float(shown), value):
            return shown
    return str(int(value) if float(value).is_integer() else value)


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


def _read_npz(source: Source, archive: zipfile.ZipFile, data: bytes) -> Table:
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


def _array_table(source: Source, array: np.ndarray) -> Table:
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


def _matrix_table(source: Source, matrix: Any) -> Table:
    lines = np.zeros(matrix.shape[0], dtype=int)
    table = table_of(
        source, [], lines, has_ids=False, fixed=Fixed("matrix", ()), options=_OF_ARRAYS
    )
    table.extras["matrix"] = matrix
    return table
