"""How results are put out: tables that show as text, HTML or a DataFrame, and the writing of files.

``--help`` needs the names of the formats, so this module loads nothing but the standard library.
"""

from __future__ import annotations

import gzip
import html
import os
import re
import shutil
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

# --------------------------------------------------------------------------------------------------
# A titled table of results, which shows as text, as HTML or as a DataFrame.
# --------------------------------------------------------------------------------------------------


_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TITLE_WIDTH = 44  # in text
UNKNOWN = "unknown"
#: A finding in pieces, so that a page can link its classes: text, or a class's caption and label.
Wording = list[str | tuple[str, str]]


def plain_text(wording: Wording) -> str:
    return "".join(piece if isinstance(piece, str) else piece[0] for piece in wording)


def clipped(text: str, most: int) -> str:
    """A title that fits."""
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def printable(text: str) -> str:
    """Text with control characters spelt out, so that it stays in its cell."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value + 0.0:.4f}"  # Adding 0.0 turns -0.0 into 0.0.
    return printable(str(value))


def _width(text: str) -> int:
    """The columns that text takes in a terminal, where a wide character takes two."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


@dataclass(frozen=True, repr=False)
class Table:
    """Cells are text, numbers or None. `indents` nests the first column, for trees."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    indents: Sequence[int] | None = None
    bold: Collection[tuple[int, int]] = ()  # the (row, column) of cells to stress in print
    # The row and the column's name of each 0 that stands for 0 over 0. The page says "undefined".
    undefined: Collection[tuple[int, str]] = ()

    @classmethod
    def of_records(cls, title: str, records: Sequence[dict[str, Any]]) -> Table:
        columns = list(dict.fromkeys(key for record in records for key in record))
        return cls(title, columns, [[record.get(key) for key in columns] for record in records])

    def titled(self, titles: Mapping[str, str], *columns: str) -> Table:
        """The table with a column of titles after each of these, if any of its cells has one."""
        names, rows = list(self.columns), [list(row) for row in self.rows]
        for column in columns:
            if column not in names:
                continue
            place = names.index(column)
            if any(row[place] in titles for row in rows):
                names.insert(place + 1, f"{column} title" if len(columns) > 1 else "title")
                for row in rows:
                    row.insert(place + 1, titles.get(row[place], ""))
        return Table(self.title, names, rows, self.indents, undefined=self.undefined)

    def with_denominators(self, **denominators: Iterable[float]) -> Table:
        """The table with those cells of these columns marked, whose denominator is 0."""
        cells = {(row, key) for key, x in denominators.items() for row, n in enumerate(x) if not n}
        return replace(self, undefined=cells)

    def numeric(self) -> list[bool]:
        """Which columns hold no text, and so align right."""
        return [
            not any(isinstance(row[i], str) and row[i] != UNKNOWN for row in self.rows)
            for i in range(len(self.columns))
        ]

    def nested_rows(self) -> list[tuple[int, Sequence[Any]]]:
        return list(zip(self.indents or [0] * len(self.rows), self.rows))

    def stressed(self, row: int, texts: Sequence[str], template: str) -> list[str]:
        """A row's texts, with those of its bold cells put into the template."""
        return [
            template.format(text) if (row, column) in self.bold else text
            for column, text in enumerate(texts)
        ]

    def to_frame(self) -> Any:
        """The table as a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(list(self.rows), columns=list(self.columns))

    def __repr__(self) -> str:
        if not self.rows:
            return f"{self.title}: none"
        lines = [list(map(printable, self.columns))]
        for indent, row in self.nested_rows():
            lines.append(["  " * indent + cell_text(row[0]), *map(cell_text, row[1:])])
        for place, name in enumerate(self.columns):
            if name.endswith("title"):
                for line in lines:
                    line[place] = clipped(line[place], _TITLE_WIDTH)
        widths = [max(map(_width, column)) for column in zip(*lines)]
        numeric = self.numeric()

        def padded(text: str, width: int, right: bool) -> str:
            gap = " " * (width - _width(text))
            return gap + text if right else text + gap

        body = ("  ".join(map(padded, line, widths, numeric)).rstrip() for line in lines)
        return "\n".join([f"{self.title}:", *body])

    def _repr_html_(self) -> str:
        sides = ["right" if numeric else "left" for numeric in self.numeric()]

        def line(tag: str, cells: Sequence[Any], indent: int = 0) -> str:
            texts = [html.escape(cell_text(cell)) for cell in cells]
            texts[0] = "&emsp;" * indent + texts[0]
            parts = [
                f'<{tag} style="text-align:{side}">{text}</{tag}>'
                for side, text in zip(sides, texts)
            ]
            return f"<tr>{''.join(parts)}</tr>"

        if not self.rows:
            return f"<p>{html.escape(repr(self))}</p>"
        body = "\n".join(line("td", row, indent) for indent, row in self.nested_rows())
        # The classes keep notebooks from typesetting a label such as $a_b$.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{html.escape(self.title)}'
            f"</caption><thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table>"
        )


class Tabular:
    """A result that prints, and shows in a notebook, as its tables."""

    def tables(self) -> list[Table]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.tables()))

    def _repr_html_(self) -> str:
        return "\n".join(table._repr_html_() for table in self.tables())


# --------------------------------------------------------------------------------------------------
# The formats of a report, and how any file is written.
# --------------------------------------------------------------------------------------------------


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
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
