"""Runs a kernel over all samples: as Python while that is quicker than compiling, else compiled."""

from __future__ import annotations

import gc
import hashlib
import inspect
import mmap
import operator
import signal
import sys
import threading
import types
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._utils.progress import ANNOUNCE, progress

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


class _LazyRecords(defaultdict[int, dict[str, int]]):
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
        records = _LazyRecords(dict.fromkeys(fields, 0).copy)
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


# --------------------------------------------------------------------------------------------------
# Runs a compiled kernel over all rows, on one thread or several.
# --------------------------------------------------------------------------------------------------


_FEWEST_ROWS_PER_TURN = 256


def run_rows(
    kernel: Callable[..., int],
    problem: Any,
    make_scratch: Callable[[], Any],
    out: np.ndarray,
    n_jobs: int | None,
    finish: Callable[[np.ndarray, int], None],
) -> None:
    """Fill `out` by calls of ``kernel(problem, scratch, start, stop, out)``.

    A kernel returns the row it stopped at. It stops early after a fixed amount of work, because
    Ctrl-C only takes effect between calls. ``finish(out[start:row], start)`` follows each call, to
    complete or refuse the rows that the kernel gave up on.
    """
    threads = n_jobs or 1
    if threads < 0:
        from joblib import cpu_count

        threads = max(cpu_count() + 1 + threads, 1)
    rows_per_turn = max(_FEWEST_ROWS_PER_TURN, len(out) // 100)
    turns = iter(range(0, len(out), rows_per_turn))  # Each thread takes the next when it is free.
    cancelled = threading.Event()

    def work(advance: Callable[[int], Any]) -> None:
        try:
            scratch = make_scratch()
            for start in turns:
                stop = min(start + rows_per_turn, len(out))
                while start < stop:
                    if cancelled.is_set():
                        return
                    reached = kernel(problem, scratch, start, stop, out)
                    finish(out[start:reached], start)
                    advance(reached - start)
                    start = reached
        except BaseException:
            cancelled.set()
            raise

    helpers = min(threads - 1, (len(out) - 1) // rows_per_turn)
    with progress(len(out), "scoring") as advance, ThreadPoolExecutor(max(helpers, 1)) as pool:
        try:
            futures = [pool.submit(work, advance) for _ in range(helpers)]
            work(advance)
            for future in futures:
                future.result()
        finally:
            cancelled.set()


@contextmanager
def held_interrupts() -> Iterator[list[int]]:
    """Note Ctrl-C in a list, and raise it at the end. In a callback from compiled code it would be
    lost, or come out as another error."""
    pressed: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return
    signal.signal(signal.SIGINT, lambda number, frame: pressed.append(number))
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed:
            raise KeyboardInterrupt


# --------------------------------------------------------------------------------------------------
# Compiles a kernel with numba, such that neither its cache nor Ctrl-C can spoil a run.
# --------------------------------------------------------------------------------------------------


# Kernels allocate nothing: their caller owns all memory. That lets numba's reference counting be
# switched off, without which exact LCA takes four times as long. The option is private, so
# pyproject.toml allows only the versions of numba that it has been tried with.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_HELPER_OPTIONS: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


# A kernel writes ``table[unsigned(place)]`` to promise that an index is not negative. In Python
# that changes nothing. `Compiler` makes it a cast, so that numba leaves out its test for an index
# that counts from the end; with that test the kernels take up to 30% longer. Use it only between
# brackets, since arithmetic on the cast can give a float.
unsigned: Callable[[Any], Any] = operator.index


class Compiler:
    """Compiles copies of a function and of its helpers, so that the originals stay plain Python.

    The helpers are the functions of its own file, since the cache misses edits elsewhere.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        with _interruptible():
            import numba

        self.is_disabled = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]
        scope = function.__globals__ | {"unsigned": np.uint64}

        def jitted_copy(original: Any, **options: Any) -> Any:
            return numba.njit(**options)(types.FunctionType(original.__code__, scope))

        for name, item in function.__globals__.items():
            if inspect.isfunction(item) and item.__module__ == function.__module__:
                # Each level of calls optimises all below it again. To merge the top two saves
                # time, but more than that makes a function too large for numba to type quickly.
                inline = "always" if name in function.__code__.co_names else "never"
                scope[name] = jitted_copy(item, inline=inline, **_HELPER_OPTIONS)
        self.uncached = jitted_copy(function, **_OPTIONS)
        self.cache: _SealedCache | None = None
        with suppress(RuntimeError, OSError, AttributeError):  # No folder can be written.
            cached = jitted_copy(function, cache=True, **_OPTIONS)
            self.cache = _SealedCache(cached, Path(inspect.getfile(function)))

    def is_cached(self) -> bool:
        """Whether the kernel need only be loaded."""
        return self.cache is not None and self.cache.is_intact()

    def compiled(self, *arguments: Any) -> Any:
        """The kernel, ready for arguments of the types of these."""
        import numba

        signature = tuple(map(numba.typeof, arguments))
        with _interruptible(), _announced(self.cache is not None), _without_collections():
            if self.cache is not None:
                # The cache may be full or read-only, or be changed meanwhile by another process.
                with suppress(Exception):
                    self.cache.load_or_compile(signature)
                if self.cache.kernel.signatures:
                    return self.cache.kernel
            self.uncached.compile(signature)
            return self.uncached


class _SealedCache:
    """numba's cache files of one kernel, with a checksum beside them.

    numba loads whatever it finds, and damaged machine code could crash or miscount.
    """

    def __init__(self, kernel: Any, source: Path) -> None:
        import numba

        python = f"py{sys.version_info.major}{sys.version_info.minor}"
        self.kernel = kernel
        self.folder = Path(kernel.stats.cache_path)
        self.file_pattern = f"{source.stem}.*.{python}*.nb?"
        self.checksum_file = self.folder / f"{source.stem}..{python}.sha256"
        self.made_from = numba.__version__.encode() + source.read_bytes()

    def _checksum(self) -> bytes:
        digest = hashlib.sha256(self.made_from)
        for path in sorted(self.folder.glob(self.file_pattern)):
            digest.update(path.read_bytes())
        return digest.digest()

    def is_intact(self) -> bool:
        """Whether the files are as they were written."""
        try:
            return self.checksum_file.read_bytes() == self._checksum()
        except OSError:
            return False

    def load_or_compile(self, signature: tuple[Any, ...]) -> None:
        if not self.is_intact():
            for path in self.folder.glob(self.file_pattern):
                path.unlink(missing_ok=True)
        self.kernel.compile(signature)
        if self.kernel.stats.cache_misses:
            self.checksum_file.write_bytes(self._checksum())


@contextmanager
def _before_each_pass(action: Callable[[], None]) -> Iterator[None]:
    """The compiler works in many short passes. Loading from the cache takes none."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            action()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:run_pass", Listener()):
        yield


@contextmanager
def _interruptible() -> Iterator[None]:
    """Hold Ctrl-C back until the compiler's next pass."""

    def stop_if_pressed() -> None:
        if pressed and threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt

    with held_interrupts() as pressed, _before_each_pass(stop_if_pressed):
        yield


def _announced(has_cache: bool) -> AbstractContextManager[None]:
    """Say what the wait is for, if the compiler starts."""
    later = (
        "Later runs load it from a cache."
        if has_cache
        else "To keep it for later runs, set NUMBA_CACHE_DIR to a folder that can be written."
    )

    @cache  # so that it is said once
    def announce() -> None:
        ANNOUNCE.get()(f"compiling the search for LCAs, which takes some seconds. {later}")

    return _before_each_pass(announce)


@contextmanager
def _without_collections() -> Iterator[None]:
    """Searching the compiler's many objects for garbage would take a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
