"""Decides, once, what kind of file this is, and reads it into a table."""

from __future__ import annotations

import os
import re

from sklearn_hier.io._arff_header import is_arff
from sklearn_hier.io._delimited import choose_separator, split_text, without_comments
from sklearn_hier.io._entries import LIST_CELL
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import Table
from sklearn_hier.io._text import FilePath, decoded, read_bytes
from sklearn_hier.io._trec import trec_separator

_JSON = re.compile(r"""\s*(\{\s*["'}]|\[\s*[\[{\]"]|[\[{][ \t]*\n)""")
_WEKA = re.compile(r"^[ \t]*(inst#|==\s*Predictions\s*==|=== \w[^\n]* ===$)", re.M)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)", re.I)
_CAFA_LINE = re.compile(r"^(AUTHOR|MODEL|KEYWORDS|ACCURACY|END)\b.*", re.M)


def open_source(source: Source) -> Table:
    """The file's rows. No kind of file falls through to the reader of another."""
    data = read_bytes(source.path)
    if data.startswith((b"PAR1", b"PK\3\4", b"\x93NUMPY", b"\xd0\xcf\x11\xe0")):
        from sklearn_hier.io._binary import read_binary

        return read_binary(source, data)
    text = decoded(source.path, data, source.encoding)
    del data
    if source.container == "bioasq" or (source.container != "weka" and is_json(source.path, text)):
        from sklearn_hier.io._json import read_json

        return read_json(source, text)
    if source.container == "weka" or is_arff(text) or _WEKA.search(text, 0, 20_000):
        from sklearn_hier.io._weka_rows import read_weka_rows

        return read_weka_rows(source, text)
    if _MARKUP.match(text):
        raise source.error(1, "this is XML or HTML, not a table. Save the labels as CSV or JSON.")
    return _read_text_table(source, text)


def is_json(path: FilePath, text: str) -> bool:
    name = os.fspath(path).lower().removesuffix(".gz")
    return bool(_JSON.match(text)) or name.endswith((".json", ".jsonl", ".ndjson"))


def _read_text_table(source: Source, text: str) -> Table:
    separator, layout = source.delimiter, None
    if source.lines:
        table = split_text(source, text, separator or _line_separator(source, text))
        table.has_ids = False
        return table
    if re.match(r"\s*(AUTHOR|MODEL)[ \t]", text):
        text = _without_cafa_lines(source, text)
    if source.ranked and source.layout in (None, "trec") and (trec := trec_separator(source, text)):
        separator, layout, text = separator or trec, "trec", without_comments(source, text, "^#.*")
    if source.container == "cafa" and separator is None and choose_separator(text) == "\t":
        separator = " "  # any white space
    table = split_text(source, without_comments(source, text), separator)
    table.layout = layout
    return table


def _line_separator(source: Source, text: str) -> str | None:
    """Spaces part the labels of a line, unless they are part of how a label is written."""
    if source.named_columns or source.levels:
        return None
    first, mark = text.lstrip()[:10_000].partition("\n")[0].strip(), source.path_separator
    spaced_paths = mark and re.search(
        rf"{re.escape(mark.strip())} | {re.escape(mark.strip())}", text
    )
    return "\t" if spaced_paths or re.match(LIST_CELL, first) else " "


def _without_cafa_lines(source: Source, text: str) -> str:
    models = list(re.finditer(r"^MODEL\b", text, re.M))
    if len(models) > 1:
        line = text.count("\n", 0, models[1].start()) + 1
        raise source.error(line, "a second MODEL starts here. Give each its own file.")
    return _CAFA_LINE.sub("", text)
