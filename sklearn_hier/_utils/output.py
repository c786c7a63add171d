"""The formats of a report, and how any file is written. `--help` needs this, so it stays light."""

from __future__ import annotations

import gzip
import os
import secrets
import shutil
from pathlib import Path

FilePath = str | os.PathLike[str]
FORMATS = ("summary", "text", "json", "csv", "latex", "markdown", "html")
_SUFFIXES = {
    ".json": "json",
    ".csv": "csv",
    ".tex": "latex",
    ".md": "markdown",
    ".html": "html",
    ".htm": "html",
}


def format_for(path: FilePath) -> str | None:
    """The format that a file's name implies, if it implies one."""
    name = os.fspath(path).lower().removesuffix(".gz")
    return _SUFFIXES.get(os.path.splitext(name)[1])


def write_text(path: FilePath, text: str) -> None:
    """Write UTF-8, whole or not at all; compressed if the name ends in .gz."""
    data = text.encode("utf-8", "backslashreplace")
    if os.fspath(path).lower().endswith(".gz"):
        data = gzip.compress(data)
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
        Path(path).write_bytes(data)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
