"""The ``sklearn-hier`` command: it reads the flags, calls `files`, prints and exits.

The rest of the package is imported inside `main`'s ``try``. Loading it takes most of a short run,
and Ctrl-C must end that as quietly as it ends the work.
"""

from __future__ import annotations

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from contextvars import copy_context

NOT_MET, BAD_INPUT, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    notes, handler = logging.getLogger("sklearn_hier"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("note: %(message)s"))
    notes.addHandler(handler)
    try:
        # A copy of the context keeps the command's settings from outliving it.
        failures = copy_context().run(_run, sys.argv[1:] if argv is None else list(argv))
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, ImportError, OSError, MemoryError) as error:
        _tell(f"error: {_message(error)}")
        return BAD_INPUT
    finally:
        notes.removeHandler(handler)
    for failure in failures:
        _tell(failure)
    return NOT_MET if failures else 0


def program(argv: Sequence[str] | None = None) -> int:
    """`main`, in a process that ends with it. Searching for garbage, which it hardly makes, would
    take up to a sixth of its time."""
    gc.set_threshold(200_000)
    code = main(argv)
    gc.freeze()
    return code


def _tell(message: str) -> None:
    if sys.stderr is not None:
        print(f"sklearn-hier: {message}", file=sys.stderr)


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory. Split the files, or run on a machine with more."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path."
    return str(error)


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(arguments: list[str]) -> list[str]:
    """Print or save the report, and return its failures."""
    import sklearn_hier.files as files
    from sklearn_hier._utils.progress import ANNOUNCE, SHOW_PROGRESS
    from sklearn_hier.evaluator._arguments import parse
    from sklearn_hier.files._spelling import Flags
    from sklearn_hier.io._source import SPELLING

    job, keywords = parse(arguments)
    if "output" not in keywords and (sys.stdout is None or sys.stdout.closed):
        raise OSError("standard output is closed. Write the report to a file with -o.")
    SHOW_PROGRESS.set(sys.stderr is not None and sys.stderr.isatty())
    ANNOUNCE.set(logging.getLogger("sklearn_hier").warning)
    SPELLING.set(Flags())
    report = getattr(files, job)(**keywords)
    if "output" not in keywords:
        _print(report.render())
    return report.failures


def _print(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has seen enough. Keep the flush at exit from failing in turn.
        _discard_output()
    except OSError as error:
        _discard_output()
        raise OSError(f"standard output cannot be written: {error.strerror}.") from None
