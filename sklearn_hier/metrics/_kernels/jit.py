"""Compiles a kernel with numba, such that neither its cache nor Ctrl-C can spoil a run."""

from __future__ import annotations

import ast
import hashlib
import inspect
import linecache
import sys
import threading
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_hier.metrics._kernels.threads import held_interrupts

# Kernels allocate nothing: their caller owns all memory. That lets numba's reference counting be
# switched off, without which exact LCA takes four times as long. The option is private, so
# pyproject.toml allows only the versions of numba that it has been tried with.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy"}
_OF_HELPERS: dict[str, Any] = _OPTIONS | {
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


class Compiler:
    """Compiles copies of a function and of its helpers, so that the originals stay plain Python.

    The helpers are the functions of its own file, since the cache misses edits elsewhere.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        with _interruptible():
            import numba

        self.is_disabled = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]
        scope = function.__globals__ | {"_unsigned": np.uint64}
        rewritten = _without_wraparound(function.__code__.co_filename)

        def copy(original: Any, **options: Any) -> Any:
            code = rewritten.get(original.__name__, original.__code__)
            return numba.njit(**options)(types.FunctionType(code, scope))

        for name, item in list(scope.items()):
            if inspect.isfunction(item) and item.__module__ == function.__module__:
                scope[name] = copy(item, **_OF_HELPERS)
        self.plain = copy(function, **_OPTIONS)
        self.cached: Any = None
        with suppress(RuntimeError, OSError, AttributeError):  # no folder can be written
            cached = copy(function, cache=True, **_OPTIONS)
            self.source = Path(inspect.getfile(function))
            self.pattern = f"{self.source.stem}.*.py{sys.version_info[0]}{sys.version_info[1]}*.nb?"
            self.folder, self.cached = Path(cached.stats.cache_path), cached
            self.seal = self.folder / self.pattern.replace("*", "").replace("nb?", "sha256")
            self.salt = numba.__version__.encode() + self.source.read_bytes()

    def _digest(self) -> bytes:
        files = sorted(self.folder.glob(self.pattern))
        return hashlib.sha256(self.salt + b"".join(map(Path.read_bytes, files))).digest()

    def is_cached(self) -> bool:
        """Whether the cache is as it was written. Damaged machine code could crash, or miscount."""
        with suppress(OSError):
            return self.cached is not None and self.seal.read_bytes() == self._digest()
        return False

    def compiled(self, *arguments: Any) -> Any:
        """The kernel, ready for arguments of the types of these."""
        import numba

        kinds = tuple(map(numba.typeof, arguments))
        with _interruptible():
            if self.cached is not None:
                # It may also be full or read-only, or be changed meanwhile by another process.
                with suppress(Exception):
                    self._through_cache(kinds)
                if self.cached.signatures:
                    return self.cached
            self.plain.compile(kinds)
            return self.plain

    def _through_cache(self, kinds: tuple[Any, ...]) -> None:
        for path in () if self.is_cached() else self.folder.glob(self.pattern):
            path.unlink(missing_ok=True)
        self.cached.compile(kinds)
        if self.cached.stats.cache_misses:
            self.seal.write_bytes(self._digest())


def _without_wraparound(path: str) -> dict[str, types.CodeType]:
    """A file's functions with each computed index made unsigned. That spares numba the test for a
    negative one, which would take a tenth of the time; so a kernel must use none."""
    tree = ast.parse("".join(linecache.getlines(path)))
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript) and not isinstance(
            node.slice, ast.Constant | ast.Slice | ast.Tuple
        ):
            node.slice = ast.Call(ast.Name("_unsigned", ast.Load()), [node.slice], [])
    constants = compile(ast.fix_missing_locations(tree), path, "exec").co_consts
    return {code.co_name: code for code in constants if isinstance(code, types.CodeType)}


@contextmanager
def _interruptible() -> Iterator[None]:
    """Hold Ctrl-C back until the compiler's next pass."""
    with held_interrupts() as pressed:
        from numba.core import event

        def stop_if_pressed(*_: Any) -> None:
            if pressed and threading.current_thread() is threading.main_thread():
                raise KeyboardInterrupt

        methods = {"on_start": stop_if_pressed, "on_end": lambda *_: None}
        with event.install_listener("numba:run_pass", type("Stop", (event.Listener,), methods)()):
            yield
