"""Decides, once, what kind of file this is, and reads it into a table."""

from __future__ import annotations

import os
import re

from sklearn_hier.io._forks import check_polars_works
from sklearn_hier.io._source import Source
from sklearn_hier.io._text import FilePath, decoded, read_bytes
from sklearn_hier.io.fields._trec import trec_table
from sklearn_hier.io.tables._delimited import likely_delimiter, split_text, without_comments
from sklearn_hier.io.tables._entries import LIST_CELL
from sklearn_hier.io.tables._features import without_features
from sklearn_hier.io.tables._table import Table
from sklearn_hier.io.weka._arff_header import is_arff

_JSON = re.compile(r"""\s*(\{\s*["'}]|\[\s*[\[{\]"]|[\[{][ \t]*\n)""")
_WEKA = re.compile(
    r"^[ \t]*(inst#\W+actual|==\s*Predictions\s*==$|=== (Run information|Classifier model"
    r"|Predictions |Summary|Error on|Stratified|Evaluation on|Confusion Matrix)[^\n]*===$)",
    re.M,
)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)", re.I)
# CAFA's envelope is told by two of its lines together, since any one of its words can be an id.
_CAFA_LINES = {
    "author": r"^AUTHOR[ \t].*",
    "model": r"^MODEL[ \t,;]+\d+[ \t,;]*$",
    "about": r"^(KEYWORDS|ACCURACY)\b.*",
    "end": r"^END[ \t,;]*$",
}


def open_source(source: Source, data: bytes | None = None) -> Table:
    """The file's rows. No kind of file falls through to the reader of another."""
    check_polars_works()
    data = read_bytes(source.path) if data is None else data
    if is_binary(data):
        from sklearn_hier.io.tables._binary import read_binary

        return read_binary(source, data)
    text = decoded(source.path, data, source.encoding)
    del data
    table = _read_text(source, text)
    table.options |= {"encoding"}
    return table


def is_binary(data: bytes) -> bool:
    return data.startswith((b"PAR1", b"PK\3\4", b"\x93NUMPY", b"\xd0\xcf\x11\xe0"))


def is_json(path: FilePath, text: str) -> bool:
    name = os.fspath(path).lower().removesuffix(".gz")
    return bool(_JSON.match(text)) or name.endswith((".json", ".jsonl", ".ndjson"))


def _read_text(source: Source, text: str) -> Table:
    if source.container == "bioasq" or (source.container != "weka" and is_json(source.path, text)):
        return _read_json(source, text)
    if source.container == "weka" or is_arff(text) or _WEKA.search(text, 0, 20_000):
        from sklearn_hier.io.weka._as_records import read_weka_rows

        return read_weka_rows(source, text)
    if _MARKUP.match(text):
        raise source.error(1, "this is XML or HTML, not a table. Save the labels as CSV or JSON.")
    if source.lines:
        table = split_text(source, text, source.delimiter or _line_delimiter(source, text))
        return without_features(table) if source.is_truth else table
    if source.ranked and (table_of_trec := trec_table(source, text)):
        return table_of_trec
    return commented_table(source, _without_cafa_envelope(source, text))


def _read_json(source: Source, text: str) -> Table:
    from sklearn_hier.io.fields._bioasq import bioasq_table, is_bioasq
    from sklearn_hier.io.tables._json import json_table, parse_json

    values, lines = parse_json(source, text)
    if is_bioasq(source, values):
        return bioasq_table(source, text, values[0])
    return json_table(source, values, lines)


def commented_table(source: Source, text: str) -> Table:
    """The rows of a text that may have comment lines."""
    text, comments = without_comments(source, text)
    delimiter = source.delimiter
    if source.container == "cafa" and delimiter is None and likely_delimiter(text) == "\t":
        delimiter = " "  # its evaluator splits at any white space
    table = split_text(source, text, delimiter)
    table.breaks = comments
    return table


def _line_delimiter(source: Source, text: str) -> str | None:
    """Spaces part the labels of a line, unless they are part of how a label is written."""
    if source.named_columns or source.levels:
        return None
    if source.path_separator:
        mark = re.escape(source.path_separator.strip())
        if re.search(f"{mark} | {mark}", text):
            return "\t"
    first_line = text.lstrip()[:10_000].partition("\n")[0].strip()
    return "\t" if re.match(LIST_CELL, first_line) else " "


def _without_cafa_envelope(source: Source, text: str) -> str:
    if not re.match(r"\s*(AUTHOR|MODEL)\b", text):
        return text
    found = {name: list(re.finditer(line, text, re.M)) for name, line in _CAFA_LINES.items()}
    if sum(bool(found[name]) for name in ("author", "model", "end")) < 2:
        return text
    if len(found["model"]) > 1:
        line = text.count("\n", 0, found["model"][1].start()) + 1
        raise source.error(line, "a second MODEL starts here. Give each its own file.")
    return re.sub("|".join(_CAFA_LINES.values()), "", text, flags=re.M)
