"""A file, with all that its user has said about it, and its bytes and text.

Conventions:

- Every reader takes a `Source`, and raises its faults with `Source.error`, which adds the path.
- Lines count from 1. Where a format has no lines, the line is 0 or None.
- A message never spells an option itself. It goes through `option` or an `Offer`, and so reads as a
  flag in the command and as a keyword in Python.
- What is passed over is logged as a note, and never dropped in silence.

``--help`` loads this module, so it must not import NumPy, polars or any reader.
"""

from __future__ import annotations

import gzip
import io
import logging
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from sklearn_hier._utils import limits
from sklearn_hier.exceptions import FileFormatError

#: The values of the option `layout`, for labels and for hierarchies.
LAYOUTS = ("rows", "long", "ranks", "scores", "pairs", "matrix", "levels", "trec")
HIERARCHY_LAYOUTS = ("edges", "families", "levels", "paths", "prefix", "trees")


#: The options that say how a file is read. Each is a field of `Source`.
READING_OPTIONS = (
    "encoding",
    "sheet",
    "delimiter",
    "skip_rows",
    "header",
    "layout",
    "id_column",
    "label_column",
    "score_column",
    "parent_column",
    "label_separator",
    "missing_marks",
    "blank_cells",
    "uncertain_cells",
    "classes",
)


def as_names(columns: str | int | Sequence[str | int]) -> list[str]:
    """One column or several, by heading or by number, as a function's caller may give them."""
    return [str(columns)] if isinstance(columns, str | int) else list(map(str, columns))


@dataclass(frozen=True)
class Source:
    path: FilePath
    is_truth: bool = False
    ranked: bool = False  # its labels are the items of queries
    encoding: str = "utf-8"
    delimiter: str | None = None
    sheet: str | None = None  # of a workbook: its name, or else its number from 1
    skip_rows: int | None = None
    header: bool | str | None = None  # or "row-names", if the first column has no heading
    layout: str | None = None
    id_column: Sequence[str] = ()  # or ["none"]
    label_column: Sequence[str] = ()
    score_column: Sequence[str] = ()
    parent_column: Sequence[str] = ()
    group_column: str | None = None  # the heading of what the documents are to be grouped by
    text_column: str | None = None  # and of what each of them says
    label_separator: str | None = None  # or "none"
    missing_marks: str | None = None
    blank_cells: int | None = None
    uncertain_cells: int | None = None
    classes: Sequence[str] | None = None
    for_all: frozenset[str] = frozenset()  # the options that were given for every file at once
    lines: bool = False  # it has no ids
    levels: bool = False
    literal: bool = False  # its labels are meant as they are written
    path_separator: str | None = None
    relevance_level: float = 1
    container: str | None = None  # "weka" or "bioasq", whatever it looks like; or its role
    weka_header: FilePath | None = None
    weka_class: str | None = None  # the attribute that holds the actual class
    alone: bool = False  # a function of `io` reads it, so it may be a truth or a run
    wants_scores: bool = False  # the caller has said that it holds scores
    is_cut: bool = False  # a threshold is to cut its scores, so it is of no use without any

    def __post_init__(self) -> None:
        from sklearn_hier._labels import check_choice  # It loads NumPy, which --help can spare.

        check_choice("layout", self.layout, (None, *LAYOUTS, *HIERARCHY_LAYOUTS))
        check_choice("header", self.header, (None, True, False, "row-names"))
        check_choice("missing_marks", self.missing_marks, (None, "labels", "empty", "unlabelled"))
        check_choice("blank_cells", self.blank_cells, (None, 0, 1))
        check_choice("uncertain_cells", self.uncertain_cells, (None, 0, 1))
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ValueError(f"skip_rows must be 0 or more; got {self.skip_rows}.")

    def says(self, name: str) -> bool:
        """Whether the user has given this reading option."""
        return getattr(self, name) not in (getattr(Source, name), [])

    @property
    def named_columns(self) -> list[str]:
        """Every heading that the options may mean. A comma can part headings, or be in one."""
        given = [*self.id_column, *self.label_column, *self.score_column, *self.parent_column]
        return [*given, *(name for names in given for name in names.split(","))]

    def error(self, line: Any, reason: str, offers: Sequence[Offer] = ()) -> FileFormatError:
        return FileFormatError(self.path, int(line) if line else None, with_offers(reason, offers))

    def note(self, line: Any, text: str) -> None:
        note(self.path, int(line) if line else None, text)

    def option_name(self, name: str) -> str:
        """The truth and the predictions each have their own option for the column of labels."""
        if name != "label_column":
            return name
        return "true_column" if self.is_truth else "pred_column"

    def advice(self, name: str, value: Any = ...) -> str:
        """An option for this file alone."""
        return option(self.option_name(name), value, self.path)


# --------------------------------------------------------------------------------------------------
# Whole files, as text.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# The marks of the formats that hold both labels and hierarchies.
# --------------------------------------------------------------------------------------------------


_JSON = re.compile(r"""\s*(\{\s*["'}]|\[\s*[\[{\]"]|[\[{][ \t]*\n)""")


def is_binary(data: bytes) -> bool:
    return data.startswith((b"PAR1", b"PK\3\4", b"\x93NUMPY", b"\xd0\xcf\x11\xe0"))


def is_json(path: FilePath, text: str) -> bool:
    name = os.fspath(path).lower().removesuffix(".gz")
    return bool(_JSON.match(text)) or name.endswith((".json", ".jsonl", ".ndjson"))


def is_arff(text: str) -> bool:
    """Whether the first thing in the text, comments aside, is @relation."""
    return bool(re.match(r"(?:\s++|%.*+)*+@relation\b", text, re.I))


# --------------------------------------------------------------------------------------------------
# How a message names options: as keywords in Python, or however the caller spells them.
# --------------------------------------------------------------------------------------------------


_KEYWORDS = {"true_column": "label_column", "pred_column": "label_column", "weka_class": "target"}


class Option(NamedTuple):
    name: str
    value: Any = ...  # an ellipsis leaves the value to the user
    path: Any = None  # the file that it is for; None for all files


class Offer(NamedTuple):
    """One way to settle a question, and the options that say so."""

    options: Sequence[Option]
    meaning: str


class Keywords:
    """Options as the functions of `io` take them. The jobs on files have their own spellings."""

    def spell(self, options: Sequence[Option]) -> str:
        values = {_KEYWORDS.get(name, name): value for name, value, _ in options}
        return ", ".join(
            f"{name}=" if value is ... else f"{name}={value!r}" for name, value in values.items()
        )


SPELLING: ContextVar[Keywords] = ContextVar("spelling", default=Keywords())  # noqa: B039


def option(name: str, value: Any = ..., path: Any = None) -> str:
    """An option as its user would type it; with a `path`, for that file alone."""
    return SPELLING.get().spell([Option(name, value, path)])


def with_offers(question: str, offers: Sequence[Offer]) -> str:
    """A message that ends in a line to paste for each offer."""
    spelling = SPELLING.get()
    lines = []
    for offer in offers:
        meaning = " ".join(offer.meaning.split())
        lines.append(f"    {spelling.spell(offer.options)}  # {meaning}")
    return "\n".join([question, *dict.fromkeys(lines)])
