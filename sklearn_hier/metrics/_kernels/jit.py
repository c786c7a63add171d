"""Compiles a kernel with numba, such that neither its cache nor Ctrl-C can spoil a run."""

from __future__ import annotations

import gc
import hashlib
import inspect
import operator
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_hier._utils.progress import ANNOUNCE
from sklearn_hier.metrics._kernels.threads import held_interrupts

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
