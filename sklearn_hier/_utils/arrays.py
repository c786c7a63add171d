"""Operations on ragged rows, held as CSR offsets and values.

Row i has the values from ``indptr[i]`` up to ``indptr[i + 1]``. An *entry* is one stored value. A
*key* numbers a (row, column) pair, so that one sort or search serves all rows at once. -1 means
"not found". Whatever could grow with samples times classes is done in *blocks* of rows, of about
`limits.BLOCK_ENTRIES` entries each.

The last part turns other libraries' frames, series and tensors into plain lists and arrays. That
must lose nothing that a later check needs: the header, pandas' index, which entries are null, and
the exact value of each integer.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._utils import limits


class Entries(NamedTuple):
    """(sample, node) pairs, by sample and then by node, with their scores."""

    rows: np.ndarray
    nodes: np.ndarray
    scores: np.ndarray


def offsets(lengths: Any) -> np.ndarray:
    """Row lengths to CSR offsets."""
    result = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=result[1:])
    return result


def row_offsets(rows: np.ndarray, count: int = 0) -> np.ndarray:
    """The row of each value to CSR offsets, for at least `count` rows."""
    return offsets(np.bincount(rows, minlength=count))


def places_in_rows(indptr: np.ndarray) -> np.ndarray:
    """The position of each stored value within its row."""
    return np.arange(indptr[-1]) - np.repeat(indptr[:-1], np.diff(indptr))


def row_numbers(indptr: np.ndarray) -> np.ndarray:
    """The row of each stored value."""
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def gather(indptr: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the values in `rows`, one row after another, and each row's length."""
    starts = indptr[rows]
    lengths = indptr[rows + 1] - starts
    if (lengths == 1).all():
        return starts.astype(np.int64, copy=False), lengths
    bounds = offsets(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths), lengths


def first_of_runs(values: np.ndarray) -> np.ndarray:
    """A mask of the values that differ from the one before."""
    mask = np.ones(len(values), dtype=bool)
    mask[1:] = values[1:] != values[:-1]
    return mask


def never_falls(values: np.ndarray) -> bool:
    """Whether no value is less than the one before."""
    return bool((values[1:] >= values[:-1]).all())


def distinct_integers(values: np.ndarray, bound: Any) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rising, and each value's place among them. All are below `bound`."""
    # A table of all possible values needs no sort, but pays only while it is not far too large.
    if bound > 4 * len(values):
        order = np.argsort(values) if values.min(initial=0) < 0 else stable_order(values)
        ordered, places = values[order], np.empty(len(values), dtype=np.int64)
        is_first = first_of_runs(ordered)
        places[order] = np.cumsum(is_first) - 1
        return ordered[is_first], places
    occurs = np.zeros(bound, dtype=bool)
    occurs[values] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[values]


def integer_codes(values: np.ndarray) -> tuple[list[int], np.ndarray]:
    """The same for integers of any sign and size, with the distinct ones as a list."""
    least, most = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    distinct, codes = distinct_integers(values, most + 1 if least >= 0 else np.inf)
    return distinct.tolist(), codes


def some_place(codes: np.ndarray, count: int) -> np.ndarray:
    """For each code, a position that has it."""
    places = np.empty(count, dtype=np.int64)
    places[codes] = np.arange(len(codes))
    return places


def stable_order(keys: np.ndarray) -> np.ndarray:
    """The stable argsort of integers that are not negative. A plain sort is much quicker."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)) << bits >= 2**63:
        return np.argsort(keys, kind="stable")
    # With its position in the low bits, each key is distinct and says where it came from.
    key_and_position = (keys.astype(np.int64) << bits) | np.arange(len(keys))
    return np.sort(key_and_position) & ((1 << bits) - 1)


def places_among(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position of each wanted value among some rising ones, or -1."""
    places = np.searchsorted(ordered, wanted)
    # A value above all others is placed past the end, where the appended -1 does not match it.
    return np.where(np.append(ordered, -1)[places] == wanted, places, -1)


def rounded_up(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Thresholds in the type of some scores, which pass them just as before, but more quickly."""
    with np.errstate(over="ignore"):
        near = values.astype(dtype)
        return np.where(near < values, np.nextafter(near, dtype.type(np.inf)), near)


def row_blocks(costs: Any, blocks: float = 1) -> Iterator[slice]:
    """Cut rows into runs whose costs add up to about so many `blocks` of working memory."""
    bounds, room = offsets(costs), int(blocks * limits.BLOCK_ENTRIES)
    if not len(costs):  # Callers stack the results of the runs, which takes at least one.
        yield slice(0, 0)
    start = 0
    while start < len(costs):
        stop = int(np.searchsorted(bounds, bounds[start] + room, "right")) - 1
        # A row that alone exceeds the room still has to be taken.
        stop = max(stop, start + 1)
        yield slice(start, stop)
        start = stop


def matrix_blocks(matrix: Any) -> Iterator[slice]:
    """Runs of rows of an array or a CSR matrix whose stored values fit one block of memory."""
    if isinstance(matrix, np.ndarray):
        n_rows, n_columns = matrix.shape
        return row_blocks(np.full(n_rows, 1 + n_columns))
    return row_blocks(1 + row_lengths(matrix))


def product_blocks(
    right: scipy.sparse.csr_array, *lefts: scipy.sparse.csr_array, blocks: float = 1
) -> Iterator[slice]:
    """Runs of rows for which the products ``left[rows] @ right`` fit so many `blocks` of memory."""
    sizes = row_lengths(right)
    # Working out a row's cost takes memory too, so that is itself done in blocks.
    for outer in row_blocks(1 + sum(row_lengths(left) for left in lefts), blocks):
        for inner in row_blocks(1 + sum(rows_of(left, outer) @ sizes for left in lefts), blocks):
            yield slice(outer.start + inner.start, outer.start + inner.stop)


def pattern(indptr: np.ndarray, indices: np.ndarray, width: int) -> scipy.sparse.csr_array:
    """A boolean matrix with the given entries; it may share memory with its arguments."""
    # Narrow indices halve the memory that each product has to read.
    dtype = np.int32 if max(len(indices), width) < 2**31 else np.int64
    arrays = (
        np.ones(len(indices), dtype=bool),
        indices.astype(dtype, copy=False),
        indptr.astype(dtype, copy=False),
    )
    return scipy.sparse.csr_array(arrays, shape=(len(indptr) - 1, width))


def rows_of(matrix: scipy.sparse.csr_array, rows: slice) -> scipy.sparse.csr_array:
    """``matrix[rows]``, but sooner; it may share memory with the matrix."""
    indptr = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(indptr[0], indptr[-1])
    arrays = matrix.data[entries], matrix.indices[entries], indptr - indptr[0]
    return scipy.sparse.csr_array(arrays, shape=(len(indptr) - 1, matrix.shape[1]))


def entry_keys(matrix: scipy.sparse.csr_array) -> np.ndarray:
    """A number for each stored entry, which rises with its row and then with its column."""
    starts = np.arange(matrix.shape[0]) * matrix.shape[1]
    return np.repeat(starts, np.diff(matrix.indptr)) + matrix.indices


def keep_values(matrix: scipy.sparse.csr_array, keep: np.ndarray) -> scipy.sparse.csr_array:
    """The stored entries where `keep` is true, with their values."""
    kept = np.flatnonzero(keep)
    arrays = matrix.data[kept], matrix.indices[kept], np.searchsorted(kept, matrix.indptr)
    return scipy.sparse.csr_array(arrays, shape=matrix.shape)


def as_dense(matrix: Any, absent: float = 0.0) -> np.ndarray:
    """An array as it is, or a CSR matrix with `absent` where it stores nothing."""
    if isinstance(matrix, np.ndarray):
        return matrix
    dense = np.full(matrix.shape, absent, dtype=matrix.dtype)
    dense[row_numbers(matrix.indptr), matrix.indices] = matrix.data
    return dense


def one_hot(columns: np.ndarray, width: int) -> scipy.sparse.csr_array:
    """A boolean matrix with one entry in each row."""
    return pattern(np.arange(len(columns) + 1), columns, width)


def keep_entries(matrix: scipy.sparse.csr_array, keep: np.ndarray) -> scipy.sparse.csr_array:
    """The stored entries where `keep` is true, as a new boolean matrix."""
    kept = np.flatnonzero(keep)
    return pattern(np.searchsorted(kept, matrix.indptr), matrix.indices[kept], matrix.shape[1])


def in_rows(matrix: scipy.sparse.csr_array, kept: np.ndarray) -> scipy.sparse.csr_array:
    """The matrix, with the other rows emptied."""
    return keep_entries(matrix, np.repeat(kept, row_lengths(matrix)))


def row_lengths(matrix: scipy.sparse.csr_array) -> np.ndarray:
    """The number of stored entries in each row."""
    return np.diff(matrix.indptr).astype(np.int64)


def object_array(items: Sequence[Any]) -> np.ndarray:
    """A 1-D array of the items, even when they are tuples or lists of one length."""
    return np.fromiter(items, dtype=object, count=len(items))


def label_array(names: Sequence[Any], codes: np.ndarray, as_rows: bool = True) -> np.ndarray:
    """Some of the names, as scikit-learn expects labels. Paths become rows, padded with ""."""
    used, places = np.unique(codes, return_inverse=True)
    labels = [names[code] for code in used.tolist()]
    kinds = set(map(type, labels))
    if tuple in kinds and kinds <= {tuple, type(None)} and as_rows:
        return padded([label or () for label in labels], 0, "").astype(str)[places]
    if len(kinds) == 1 and tuple not in kinds and (as_rows or str not in kinds):
        return np.array(labels)[places]
    return object_array(labels)[places]


def padded(rows: Any, width: int, fill: Any) -> np.ndarray:
    """Rows as a table of objects that is at least `width` wide."""
    table = np.full((len(rows), max([width, *map(len, rows)])), fill, dtype=object)
    for cells, row in zip(table, rows):
        cells[: len(row)] = object_array(row)
    return table


# --------------------------------------------------------------------------------------------------
# Sorts ragged rows, held as CSR offsets and values, and searches all of them at once.
# --------------------------------------------------------------------------------------------------


_MOST_PADDING = 4  # times the number of values
_SEARCHED_TOGETHER = 16_000  # so few that their rows stay in the processor's cache between steps


def sorted_rows(values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """The values, rising within each row. Rows of like length are sorted as one table."""
    lengths = np.diff(indptr)
    shape = len(lengths), int(lengths.max(initial=0))
    if shape[0] * shape[1] == len(values):
        return np.sort(values.reshape(shape), axis=1).ravel()
    # A few long rows would make the table mostly padding, so sort by value and then by row.
    if shape[0] * shape[1] > _MOST_PADDING * len(values):
        order = np.argsort(values)
        return values[order[stable_order(row_numbers(indptr)[order])]]
    is_filled = np.arange(shape[1]) < lengths[:, None]
    # Padded with the greatest value, a sorted row starts with its own values.
    table = np.full(shape, values.max(), values.dtype)
    table[is_filled] = values
    table.sort(axis=1)
    return table[is_filled]


def with_sorted_indices(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """A copy in which each row's columns rise, in less than half the time that SciPy takes."""
    bits = matrix.nnz.bit_length()
    column_and_place = (matrix.indices.astype(np.int64) << bits) | np.arange(matrix.nnz)
    order = sorted_rows(column_and_place, matrix.indptr) & ((1 << bits) - 1)
    arrays = matrix.data[order], matrix.indices[order], matrix.indptr.copy()
    return scipy.sparse.csr_array(arrays, matrix.shape)


def stored_at(
    matrix: scipy.sparse.csr_array, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The values in some cells, and which are stored. The others have -inf.

    SciPy's own indexing would go through each whole row, and give 0 for what is not stored.
    """
    if not matrix.nnz:
        return np.full(len(rows), -np.inf, matrix.dtype), np.zeros(len(rows), dtype=bool)
    if not matrix.has_sorted_indices:
        matrix = with_sorted_indices(matrix)
    columns = columns.astype(matrix.indices.dtype)
    n_onward = count_reaching(matrix.indices, matrix.indptr, rows, columns, np.greater_equal)
    places = matrix.indptr[rows + 1] - n_onward
    is_stored = (n_onward > 0) & (matrix.indices.take(places, mode="clip") == columns)
    return np.where(is_stored, matrix.data.take(places, mode="clip"), -np.inf), is_stored


def count_reaching(
    ordered: np.ndarray, indptr: np.ndarray, rows: np.ndarray, values: np.ndarray, test: np.ufunc
) -> np.ndarray:
    """How many entries of its row pass `test`, > or >=, against each value. Each row rises."""
    counts = np.empty(len(rows), dtype=np.intp)
    for first in range(0, len(rows), _SEARCHED_TOGETHER):
        some = slice(first, first + _SEARCHED_TOGETHER)
        start, stop = indptr[rows[some]].astype(np.intp), indptr[rows[some] + 1].astype(np.intp)
        # A binary search for many values at once: move back from the row's end by shorter steps.
        first_passing = stop.copy()
        for power in reversed(range(int((stop - start).max()).bit_length())):
            probe = np.maximum(first_passing - (1 << power), start)
            passes = test(ordered.take(probe, mode="clip"), values[some])
            first_passing -= passes.astype(np.intp) << power
        counts[some] = stop - np.maximum(first_passing, start)
    return counts


# --------------------------------------------------------------------------------------------------
# Frames, series, tensors and masked arrays, as plain lists and arrays.
# --------------------------------------------------------------------------------------------------


_EXACT_FLOATS = 2**53
_LONG = 1_000  # entries, from which it pays to factorize a series of text


class Unwrapped(NamedTuple):
    values: Any  # nulls and masked entries are None or NaN, and integers are exact
    header: list[Any] | None = None  # the columns' names, unless they are a library's defaults
    index: Any = None  # pandas' row ids


class Coded(NamedTuple):
    """A series of which entry i is ``names[codes[i]]``."""

    names: list[Any]
    codes: np.ndarray


def unwrap(data: Any, coded: bool = False) -> Unwrapped:
    """Take data out of its library's container. What is in none comes back as it is.

    If `coded`, a long series of text is factorized by its own library.
    """
    if type(data) is np.ndarray:
        if coded and data.dtype.kind == "U" and data.ndim == 1 and len(data) > _LONG:
            return Unwrapped(_coded_text(data))
        return Unwrapped(data)
    if type(data) in (list, dict) or isinstance(data, tuple) or scipy.sparse.issparse(data):
        return Unwrapped(data)
    if isinstance(data, np.ma.MaskedArray):
        masked = np.ma.is_masked(data)
        return Unwrapped(np.where(data.mask, None, data.data) if masked else data.data)  # type: ignore[call-overload]
    if hasattr(data, "detach"):  # a tensor, which may hold gradients or live on another device
        tensor = data.detach().cpu()
        return Unwrapped(np.asarray(tensor.float() if "bfloat" in str(data.dtype) else tensor))
    # Imported late, so that lists and arrays never wait for it.
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        return Unwrapped(_frame_values(frame), _header(frame), nw.maybe_get_index(frame))
    if isinstance(frame, nw.Series):
        if coded and len(frame) > _LONG and (series := _coded_series(frame)):
            return Unwrapped(series, None, nw.maybe_get_index(frame))
        whole = frame.dtype.is_numeric() and not frame.null_count()
        values = frame.to_numpy() if whole else frame.to_list()
        return Unwrapped(values, None, nw.maybe_get_index(frame))
    if hasattr(data, "to_pylist") or (hasattr(data, "isna") and hasattr(data, "tolist")):
        return Unwrapped(data.tolist())  # Arrow's and pandas' arrays
    return Unwrapped(np.asarray(data) if hasattr(data, "__array__") else data)


def _coded_text(text: np.ndarray) -> Coded:
    """By a hash of the characters. The few that differ from their bucket's go by sorting."""
    characters = np.ascontiguousarray(text).view(np.uint32).reshape(len(text), -1)
    factors = np.random.default_rng(0).integers(2**32, size=characters.shape[1], dtype=np.uint32)
    bits = min(len(text).bit_length(), 20)
    buckets = (characters @ (factors | 1)) >> np.uint32(32 - bits)
    used, codes = distinct_integers(buckets, 1 << bits)
    names = text[some_place(codes, len(used))]
    collided = np.flatnonzero(names[codes] != text)
    more, places = np.unique(text[collided], return_inverse=True)
    codes[collided] = len(names) + places
    return Coded([*names.tolist(), *more.tolist()], codes)


def _coded_series(series: Any) -> Coded | None:
    import narwhals as nw

    native = series.to_native()
    if series.dtype not in (nw.Categorical, nw.Enum, nw.String):
        return None
    if hasattr(native, "factorize"):  # pandas, whose "text" may hold any objects
        with suppress(TypeError):
            codes, names = native.factorize(use_na_sentinel=False)
            names = names.tolist()
            if not any(isinstance(name, tuple | frozenset) for name in names):
                return Coded(names, codes)
        return None
    if hasattr(native, "dictionary_encode"):  # Arrow
        encoded = native.combine_chunks().dictionary_encode()
        names = [*encoded.dictionary.to_pylist(), None]
        numbers = encoded.indices.fill_null(len(names) - 1)
        used, codes = distinct_integers(numbers.to_numpy(), len(names))
        return Coded([names[number] for number in used.tolist()], codes)
    import polars as pl

    if series.dtype == nw.String:
        native = native.cast(pl.Categorical)
    numbers = (native.to_physical().cast(pl.Int64) + 1).fill_null(0).to_numpy()
    used, codes = distinct_integers(numbers, numbers.max() + 1)
    return Coded(native.gather(some_place(codes, len(used))).to_list(), codes)


def _frame_values(frame: Any) -> Any:
    native = frame.to_native()
    if hasattr(native, "sparse") and frame.shape[1] > 1 and not native.isna().any(axis=None):
        return native.sparse.to_coo()
    if hasattr(native, "iloc"):  # pandas, whose schema is slow to make for thousands of classes
        dtypes = list(set(native.dtypes))
        if len(dtypes) == 1 and isinstance(dtypes[0], np.dtype) and dtypes[0].kind in "biuf":
            return native.to_numpy()
    import narwhals as nw

    kinds = set(frame.schema.dtypes())
    if all(kind.is_numeric() or kind == nw.Boolean for kind in kinds):
        table = frame.to_numpy()
        # Beside floats or nulls, integer ids become floats, which can merge the large ones.
        rounded = table.dtype.kind == "f" and any(kind.is_integer() for kind in kinds)
        if table.dtype.kind in "biuf" and not (rounded and (abs(table) >= _EXACT_FLOATS).any()):
            return table
    table = np.empty(frame.shape, dtype=object)
    for place, column in enumerate(frame.iter_columns()):
        # Equal texts become one object, which is made and hashed only once.
        coded = _coded_series(column) if len(table) > _LONG else None
        cells = object_array(coded.names if coded else column.to_list())
        table[:, place] = cells[coded.codes] if coded else cells
    return table


def _header(frame: Any) -> list[Any] | None:
    names = list(frame.columns)
    is_range = type(getattr(frame.to_native(), "columns", None)).__name__ == "RangeIndex"
    if (is_range and names == list(range(len(names)))) or is_numbered(names, "column_", "f"):
        return None
    return names


def is_numbered(names: list[Any], *prefixes: str) -> bool:
    """Whether the names are one of the prefixes followed by 0, 1, 2, ..."""
    return any(all(name == f"{p}{i}" for i, name in enumerate(names)) for p in prefixes)


def as_list(data: Any) -> list[Any]:
    """The entries of any container, as built-in values."""
    values = unwrap(data).values
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def check_aligned(indexes: Mapping[str, Any]) -> None:
    """Refuse pandas indexes, by argument name, that hold the same ids in different orders."""
    given = [pair for pair in indexes.items() if pair[1] is not None]
    for (first, index), (name, other) in itertools.pairwise(given):
        if not index.equals(other) and set(index) == set(other):
            raise ValueError(
                f"The indexes of {first} and {name} hold the same ids in different orders, and "
                f"rows are matched by position. To match them by id, pass {name}.loc[{first}"
                f".index]; to match them as they stand, pass {name}.to_numpy()."
            )


def framed_like(table: np.ndarray, header: list[Any], library: str, X: Any) -> Any:
    """A table as a frame of the library that `library_of` named; in pandas, with X's index."""
    if library == "pandas":
        import pandas as pd

        return pd.DataFrame(table, X.index if hasattr(X, "iloc") else None, header)
    import narwhals as nw

    return nw.from_dict(dict(zip(header, table.T)), backend=library).to_native()  # type: ignore[arg-type]


def series_like(entries: Any, library: str) -> Any:
    """Labels, or rows of them, as a series of polars or Arrow."""
    import narwhals as nw

    values = [list(x) if isinstance(x, set | frozenset | tuple) else x for x in as_list(entries)]
    return nw.new_series("", values, backend=library).to_native()  # type: ignore[arg-type]


def library_of(container: type) -> str:
    """The package that defines a container, or the one that it derives from."""
    packages = [kind.__module__.partition(".")[0] for kind in container.__mro__]
    for package in packages:
        if package in ("pandas", "polars", "pyarrow"):
            return package
    return packages[0]
