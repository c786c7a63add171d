"""The ``sklearn-hier`` command: arguments, calls and exit codes."""

from __future__ import annotations

import importlib
import io
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from sklearn_hier._progress import SHOW_PROGRESS
from sklearn_hier.evaluator._arguments import parse

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    notes, handler = logging.getLogger("sklearn_hier"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("note: %(message)s"))
    notes.addHandler(handler)
    token = SHOW_PROGRESS.set(sys.stderr.isatty())
    try:
        _run(parse(sys.argv[1:] if argv is None else list(argv)))
    except BrokenPipeError:
        # The reader has seen enough. Keep the flush at exit from failing in turn.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return INTERRUPTED
    except (ValueError, ImportError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}. Check the path."
        print(f"sklearn-hier: error: {message}", file=sys.stderr)
        return BAD_INPUT
    finally:
        SHOW_PROGRESS.reset(token)
        notes.removeHandler(handler)
    return 0


def _run(args: Namespace) -> None:
    # Imported only now, so that --help needs nothing beyond the standard library.
    from sklearn_hier.io._text import write_text
    from sklearn_hier.report import render

    report = importlib.import_module(f"{__name__}._{args.command}").run(args)
    text = render(report, args.format, tex=getattr(args, "tex", False))
    if args.output not in (None, "-"):
        write_text(args.output, text)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.stdout.write(text)
    sys.stdout.flush()
