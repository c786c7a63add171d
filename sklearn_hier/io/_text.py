"""Whole files, as text."""

from __future__ import annotations

import gzip
import io
import logging
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from sklearn_hier._utils import limits
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._advice import option

FilePath = str | os.PathLike[str]
_UTF_16_STARTS = (b"\xff", b"\xfe")
notes = logging.getLogger("sklearn_hier")


def note(path: FilePath, line: int | None, text: str) -> None:
    """Tell the user what was made of part of a file."""
    notes.warning("%s", FileFormatError(path, line, text))


def read_text(path: FilePath, encoding: str = "utf-8") -> str:
    """A file's text, with "\\n" line ends and no byte-order mark. It is never blank."""
    return decoded(path, read_bytes(path), encoding)


def decoded(path: FilePath, data: bytes, encoding: str) -> str:
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise FileFormatError(
            path,
            data.count(b"\n", 0, getattr(error, "start", 0)) + 1,
            f"this is not {encoding} text. If it is text, give its encoding, as in "
            f"{option('encoding', 'utf-16' if data[:1] in _UTF_16_STARTS else 'cp1252', path)}.",
        ) from None
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise FileFormatError(
            path,
            text.count("\n", 0, text.index("\0")) + 1,
            "this is a binary file of no known kind. For UTF-16 text, pass "
            f"{option('encoding', 'utf-16-le', path)}.",
        )
    if not text or text.isspace():
        raise FileFormatError(path, 1, "the file is empty. Check the step that wrote it.")
    return text


def read_bytes(path: FilePath) -> bytes:
    """A file's content, unpacked if gzip has packed it."""
    if path == "-" and (sys.stdin is None or sys.stdin.closed):
        raise FileFormatError(path, None, "it is closed. Pipe the data in, or name a file.")
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        is_plain = path != "-" and os.path.isfile(path)
        check_bytes(path, os.path.getsize(path) if is_plain else 0)
        data = file.read() if is_plain else b"".join(_chunks(path, file))
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        # The size is found first, so that a small file cannot fill memory before it is refused.
        for _ in _chunks(path, gzip.GzipFile(fileobj=io.BytesIO(data))):
            pass
        return gzip.decompress(data)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        reason = f"the compressed data is cut off or damaged ({error}). Make or copy it again."
        raise FileFormatError(path, None, reason) from None


def _chunks(path: FilePath, file: Any) -> Iterator[bytes]:
    size = 0
    while chunk := file.read(2**20):
        size += len(chunk)
        check_bytes(path, size)
        yield chunk


def check_bytes(path: FilePath, size: int) -> None:
    if size > limits.FILE_BYTES:
        reason = f"the file is past the limit of {limits.FILE_BYTES:,} bytes. Split it."
        raise FileFormatError(path, None, reason)
