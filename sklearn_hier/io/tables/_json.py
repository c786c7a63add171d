"""JSON and JSON Lines, as a table. Numbers stay as typed, since ids and labels are text."""

from __future__ import annotations

import itertools
import json
import re
from collections import Counter
from typing import Any

from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._columns import says
from sklearn_hier.io.tables._table import OF_LABELS, FileTable, Fixed, check_size, table_of

_GAP = re.compile(r"\s*")


class Number(str):
    """A JSON number's text."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        if any(name == key and value != result[key] for name, value in pairs):
            raise ValueError(f'an object has "{key}" twice. Keep one.')
    return result


def parse_json(source: Source, text: str) -> tuple[list[Any], list[int]]:
    """The file's values, of which JSON Lines has many, and the line on which each starts."""
    check_size(source, 0, text.count(",") + text.count("\n"))
    numbers: dict[str, Any] = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), Number)
    decode = json.JSONDecoder(strict=False, object_pairs_hook=_object, **numbers).raw_decode
    values, lines, line, start, end = [], [], 1, 0, 0
    try:
        while (end := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            line, start = line + text.count("\n", start, end), end
            value, end = decode(text, end)
            values.append(value)
            lines.append(line)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        reason = f"broken JSON at column {error.colno}: {cause}. Is the file cut off?"
        raise source.error(error.lineno, reason) from None
    except RecursionError:
        raise source.error(line, "the JSON is nested too deeply.") from None
    except ValueError as error:
        raise source.error(line if values else None, str(error)) from None
    return values, lines


def json_table(source: Source, values: list[Any], lines: list[int]) -> FileTable:
    top = values[0]
    try:
        table = _rows(source, values, lines) if len(values) > 1 else _document(source, top)
    except UnicodeError:
        raise source.error(None, "the JSON has an escape that is no character.") from None
    except RecursionError:
        raise source.error(None, "the JSON is nested too deeply.") from None
    if not table.height or not table.columns:
        raise source.error(1, "there are no rows of data.")
    return table


def _document(source: Source, top: Any) -> FileTable:
    """One value, which holds the rows in one of the ways that programs write them."""
    if isinstance(top, list):
        return _rows(source, top, None)
    if not isinstance(top, dict):
        raise source.error(1, "expected a list or an object, with an entry for each document.")
    if {"columns", "data"} <= top.keys() and _all_are(list, [top["columns"], top["data"]]):
        rows = (row if isinstance(row, list) else [row] for row in top["data"])
        return _rows(source, [dict(zip(map(str, top["columns"]), row)) for row in rows], None)
    lists = [x for x in top.values() if isinstance(x, list)]
    if len(lists) == 1 and _all_are(dict, lists[0]) and not _is_scored(lists[0][0]):
        return _rows(source, lists[0], None)  # such as BioASQ's {"documents": [...]}
    if table := _beside_a_matrix(source, top):
        return table
    if not any(_is_field(source, key) for key in top):
        return _keyed(source, top)
    if _all_are(dict, top.values()):  # columns, each from an index to its cells
        index = list(dict.fromkeys(itertools.chain.from_iterable(top.values())))
        return _fields(source, {"": index} | {k: list(map(x.get, index)) for k, x in top.items()})
    if len(lists) == len(top) and len(set(map(len, lists))) == 1:
        return _fields(source, top)
    return _rows(source, [top], None)


def _beside_a_matrix(source: Source, top: dict[str, Any]) -> FileTable | None:
    """A matrix with a list that names its rows, and perhaps one that names its columns."""
    lists = {key: value for key, value in top.items() if isinstance(value, list) and value}
    matrices = [x for x in lists.values() if _all_are(list, x) and _all_are(Number, x[0])]
    if len(matrices) != 1 or len(set(map(len, matrices[0]))) > 1:
        return None
    (matrix,), texts = matrices, {k: x for k, x in lists.items() if _all_are(str, x)}
    ids = [key for key in texts if len(texts[key]) == len(matrix) and not says(key, "label")]
    ids = [key for key in ids if says(key, "id")] or ids
    classes = [key for key in texts if len(texts[key]) == len(matrix[0]) and key not in ids[:1]]
    if not ids or not classes:
        return (
            _fields(source, {"id": texts[ids[0]], "": matrix})
            if len(ids) == len(texts) == 1
            else None
        )
    classes = [key for key in classes if says(key, "label")] or classes
    if len(ids) > 1 or len(classes) > 1:
        raise source.error(
            None,
            'which list names the rows of the matrix? Call it "ids", and the other "classes".',
        )
    columns = [texts[ids[0]], *(list(map(_cell, cells)) for cells in zip(*matrix))]
    return table_of(source, columns, header=["id", *texts[classes[0]]])


def _all_are(kind: type, values: Any) -> bool:
    return len(values) > 0 and all(isinstance(value, kind) for value in values)


def _is_field(source: Source, key: str) -> bool:
    """Whether a key names a field, and not a document or a label. Those may have digits."""
    is_word = not any(map(str.isdigit, key))
    return key in source.named_columns or (is_word and says(key, "id", "label", "true", "pred"))


def _is_scored(item: dict[str, Any]) -> bool:
    """Whether an object is one label with its score."""
    return len(item) == 2 and sum(says(key, "score") for key in item) == 1


def _keyed(source: Source, top: dict[str, Any]) -> FileTable:
    """From each id to its labels, to its scores by label, or to its record."""
    values = list(top.values())
    if _all_are(dict, values):
        keys = set().union(*values)
        scored = all(isinstance(x, Number) for value in values for x in value.values())
        if not scored or (len(keys) < 3 and any(_is_field(source, key) for key in keys)):
            return _rows(source, [{"id": key} | value for key, value in top.items()], None)
    columns = [list(top), list(map(_cell, values))]
    if any(isinstance(value, dict) for value in values):
        return table_of(source, columns, fixed=Fixed("pairs", (1,)), options=OF_LABELS)
    return table_of(source, columns, header=["id", "labels"])


def _rows(source: Source, rows: list[Any], lines: list[int] | None) -> FileTable:
    if _all_are(dict, rows):
        names = dict.fromkeys(itertools.chain.from_iterable(rows))
        if len(rows) > 1 and len(names) == sum(map(len, rows)) == len(rows):  # {id: ...} a line
            return _keyed(source, {key: value for row in rows for key, value in row.items()})
        check_size(source, len(rows), len(rows) * len(names))
        return _fields(source, {name: [row.get(name) for row in rows] for name in names}, lines)
    if source.lines or not _all_are(list, rows):
        return table_of(source, [list(map(_cell, rows))], lines, has_ids=False)
    raise source.error(
        lines and lines[0],
        "these are bare lists, so it is unclear whether each starts with an id. Write objects with "
        f"an id and labels; or, if there are no ids, pass {source.advice('lines', True)}.",
    )


def _fields(
    source: Source, fields: dict[str, list[Any]], lines: list[int] | None = None
) -> FileTable:
    columns = [list(map(_cell, cells)) for cells in fields.values()]
    return table_of(source, columns, lines, header=list(fields), has_ids=not source.lines)


def _cell(value: Any) -> Any:
    """Text, None, or a list of text in which labels and their scores take turns."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, dict):
        value = [value] if _is_scored(value) else list(map(list, value.items()))
    if all(isinstance(item, str) for item in value):
        return value
    items = []
    for item in value:
        if isinstance(item, dict) and _is_scored(item):
            item = [item[key] for key in sorted(item, key=lambda key: says(key, "score"))]
        is_pair = isinstance(item, list) and len(item) == 2 and isinstance(item[1], Number)
        for part in item if is_pair else [item]:
            # What is nested further stays as JSON, which is refused if it is taken for a label.
            items.append(json.dumps(part) if isinstance(part, list | dict) else _cell(part))
    return items
