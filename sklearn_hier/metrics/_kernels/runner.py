"""Runs a kernel over all samples: as Python while that is quicker than compiling, else compiled."""

from __future__ import annotations

import mmap
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier.metrics._kernels.jit import Compiler
from sklearn_hier.metrics._kernels.threads import run_rows

GAVE_UP = -1  # in a sample's first count
_HEAP_BYTES = 2**21
# A process does this much work in Python, which takes about as long as loading the compiled kernel.
_PYTHON_WORK = 150_000
_WORK_PER_LABEL = 30

# Casts keep numba from compiling a helper once for each kind of integer that it is called with.
int32: Any = np.int32
int64: Any = np.int64
boolean: Any = np.bool_


class Problem(NamedTuple):
    """The CSR arrays of each node's parents and of each sample's labels."""

    parent_start: np.ndarray
    parents: np.ndarray
    true_start: np.ndarray
    true: np.ndarray
    pred_start: np.ndarray
    pred: np.ndarray

    @classmethod
    def of(cls, *matrices: scipy.sparse.csr_array) -> Problem:
        """From (parents, true, pred), always typed alike so that one compilation serves."""
        arrays = []
        for matrix in matrices:
            for array, dtype in ((matrix.indptr, np.int64), (matrix.indices, np.int32)):
                view = np.ascontiguousarray(array, dtype=dtype).view()
                view.flags.writeable = False
                arrays.append(view)
        return cls(*arrays)


class Memory:
    """Zeroed scratch space for a compiled kernel, which may do any amount of `work`."""

    work = 2**62

    def zeros(self, count: int, dtype: Any = np.int32) -> Any:
        """Most of a large array is there for the rare large sample, so it is mapped, and only the
        pages in use cost time. A small one is quicker from the heap, whose pages are in place."""
        size = count * np.dtype(dtype).itemsize
        if size < _HEAP_BYTES:
            return np.zeros(count, dtype)
        return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype)

    def records(self, count: int, fields: dict[str, str]) -> Any:
        """An array of zeroed records, from the NumPy type of each field."""
        return self.zeros(count, np.dtype(list(fields.items()), align=True))

    def given(self, array: np.ndarray) -> Any:
        """An existing array, in the form in which the kernel reads it."""
        return array


class _Records(defaultdict[int, dict[str, int]]):
    """Stands in for an array of records, each of which is made on first use."""

    count = 0

    def __len__(self) -> int:
        return self.count


class _PythonMemory(Memory):
    """The same with Python's integers, which are quicker than NumPy's and never overflow."""

    def __init__(self, work: int) -> None:
        self.work = work

    def zeros(self, count: int, dtype: Any = np.int32) -> Any:
        return super().zeros(count, dtype).data

    def records(self, count: int, fields: dict[str, str]) -> Any:
        records = _Records(dict.fromkeys(fields, 0).copy)
        records.count = count
        return records

    def given(self, array: np.ndarray) -> Any:
        return array.data


class Kernel:
    """A function ``(problem, scratch, start, stop, out)``, as `run_rows` calls it.

    Its scratch space has the record ``counters[0]``, with the ``work`` of the last call and the
    ``budget`` past which it gives a sample up.
    """

    def __init__(self, function: Callable[..., int]) -> None:
        self.function = function
        self.compiled: Any = None
        self.python_work = _PYTHON_WORK  # what is left of it
        self.lock = threading.Lock()

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self.function)

    def run(
        self,
        problem: Problem,
        make_scratch: Callable[[Memory], Any],
        out: np.ndarray,
        n_jobs: int | None,
        finish: Callable[[np.ndarray, int], None],
    ) -> None:
        """Fill `out`. `finish` completes or refuses the rows that the kernel gave up."""
        if self.compiled is None:
            if self._done_in_python(problem, make_scratch, out):
                return
            if self.compiler.is_disabled:
                unlimited = partial(make_scratch, _PythonMemory(Memory.work))
                run_rows(self.function, _as_memoryviews(problem), unlimited, out, n_jobs, finish)
                return
        with self.lock:
            if self.compiled is None:
                self.compiled = self.compiler.compiled(problem, make_scratch(Memory()), 0, 0, out)
        run_rows(self.compiled, problem, partial(make_scratch, Memory()), out, n_jobs, finish)

    def _done_in_python(
        self, problem: Problem, make_scratch: Callable[[Memory], Any], out: np.ndarray
    ) -> bool:
        """Try a small input without numba. A second call is a sign of many, so it takes the
        compiled kernel if that need only be loaded."""
        least_work = (len(problem.true) + len(problem.pred) + len(out)) * _WORK_PER_LABEL
        if least_work > self.python_work:
            return False
        is_first_call = self.python_work == _PYTHON_WORK
        if not is_first_call and self.compiler.is_cached():
            return False
        scratch = make_scratch(_PythonMemory(self.python_work))
        stop = self.function(_as_memoryviews(problem), scratch, 0, len(out), out)
        self.python_work -= max(scratch.counters[0]["work"], least_work)
        return stop == len(out) and GAVE_UP not in out[:, 0]


def _as_memoryviews(problem: Problem) -> Problem:
    """Indexing a memoryview gives Python's integers."""
    return Problem._make(array.data for array in problem)
