"""Operations on ragged rows, held as CSR offsets and values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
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
