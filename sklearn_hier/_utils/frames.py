"""Frames, series, tensors and masked arrays, as plain lists and arrays."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._utils.arrays import distinct_integers, object_array, some_place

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
