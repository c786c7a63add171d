"""Whole files, as text."""

from __future__ import annotations

import gzip
import logging
import os
import secrets
import shutil
import sys
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from sklearn_hier import _limits
from sklearn_hier.exceptions import FileFormatError

FilePath = str | os.PathLike[str]
notes = logging.getLogger("sklearn_hier")


def note(path: FilePath, line: int | None, text: str) -> None:
    """Tell the user what was made of part of a file."""
    notes.warning("%s", FileFormatError(path, line, text))


def read_text(path: FilePath, encoding: str = "utf-8") -> str:
    """A file's text, with "\\n" line ends and no byte-order mark. It is never blank."""
    try:
        text = _read_bytes(path).decode(encoding)
    except UnicodeDecodeError as error:
        raise FileFormatError(
            path,
            error.object.count(b"\n", 0, error.start) + 1,
            f"this is not {encoding} text. If it is a workbook, save it as text; if it is text, "
            "give its encoding with --encoding (encoding= in Python), such as cp1252 or utf-16.",
        ) from None
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise FileFormatError(
            path,
            text.count("\n", 0, text.index("\0")) + 1,
            "this is a binary file, not text. For UTF-16 text, pass --encoding utf-16-le.",
        )
    if not text or text.isspace():
        raise FileFormatError(path, 1, "the file is empty. Check the step that wrote it.")
    return text


def _read_bytes(path: FilePath) -> bytearray:
    opener: Any = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    data = bytearray()
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else opener(path, "rb") as file:
            size = 0 if path == "-" else os.path.getsize(path)
            while size <= _limits.FILE_BYTES and (chunk := file.read(2**20)):
                data += chunk
                size = max(size, len(data))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        reason = f"the compressed data is cut off or damaged ({error}). Make or copy it again."
        raise FileFormatError(path, None, reason) from None
    if size > _limits.FILE_BYTES:
        reason = f"the file is past the limit of {_limits.FILE_BYTES:,} bytes. Split it."
        raise FileFormatError(path, None, reason)
    return data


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
