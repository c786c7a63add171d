"""How kernels are compiled."""

from __future__ import annotations

import mmap
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
import scipy

# Kernels allocate nothing: their caller owns all memory. That lets numba's reference counting
# be switched off, which would otherwise touch every scratch array at every call of a helper.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy"}
_HEAP_BYTES = 2**21


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It must be in its kernel's own file, since the
    cache does not notice edits elsewhere."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point on first use, and cache it on disk where that is possible."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # no writable cache folder
        return numba.njit(**_OPTIONS)(function)


class Problem(NamedTuple):
    """The CSR arrays of each node's parents and of each sample's labels."""

    parent_start: np.ndarray
    parents: np.ndarray
    true_start: np.ndarray
    true: np.ndarray
    pred_start: np.ndarray
    pred: np.ndarray


def problem(*matrices: scipy.sparse.csr_array) -> Problem:
    """The arrays of (parents, true, pred), always typed alike so that one compilation serves."""
    arrays = []
    for matrix in matrices:
        for array, dtype in ((matrix.indptr, np.int64), (matrix.indices, np.int32)):
            view = np.ascontiguousarray(array, dtype=dtype).view()
            view.flags.writeable = False
            arrays.append(view)
    return Problem(*arrays)


def zeros(count: int, dtype: Any = np.int32) -> np.ndarray:
    """Zeroed scratch space.

    Most of a large array is there for the rare large sample, so it is mapped, and only the pages
    in use cost time. A small one is quicker from the heap, whose pages are already in place.
    """
    size = count * np.dtype(dtype).itemsize
    if size < _HEAP_BYTES:
        return np.zeros(count, dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype)


def records(count: int, **fields: str) -> np.ndarray:
    """Scratch space of records with these fields and types."""
    return zeros(count, np.dtype(list(fields.items()), align=True))
