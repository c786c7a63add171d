"""TREC runs and relevance judgements, as trec_eval reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from sklearn_hier._utils.arrays import first_of_runs, row_numbers
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._source import Source, option
from sklearn_hier.io.tables._table import (
    FileTable,
    Fixed,
    LabelCells,
    check_size,
    first_marked,
    is_list,
    split_text,
    without_comments,
)

_NUMBER = re.compile(r"[-+]?([0-9.]+([eE][-+]?[0-9]+)?|nan|inf)", re.I)
_RUN, _QRELS = "query Q0 document rank score tag", "query 0 document relevance"
_BLOCK = 2**22  # characters of a long run that are split into cells at a time
_END_OF_ROW = re.compile(r"\S(?=[ \t]*\n\s*\S)")  # but not of the last one
_ROWS_OF_EVIDENCE = 20_000  # that keep all their cells, by which another file's columns are told
_MOST_KEPT = 50_000  # rows of a block. With more, they are not by query, and blocks save nothing.
Rows = list[list[str]]


def trec_table(source: Source, text: str) -> FileTable | None:
    """The file's rows, if the first of them have TREC's shape. The other role is refused."""
    if source.layout not in (None, "trec") or source.named_columns:
        return None
    lines = [line for line in text[:20_000].split("\n") if line.strip() and line[0] != "#"][:50]
    rows = [[cell.strip('"') for cell in re.findall(r"[^\s,;]+", line)] for line in lines]
    is_run, is_qrels = _is_run(rows), _is_qrels(rows)
    if is_run != is_qrels and is_run == source.is_truth and source.layout is None:
        roles = "a TREC run, not judgements" if is_run else "TREC judgements, not a run"
        mend = f"Swap {option('run')} and {option('truth')}, or pass {option('layout', 'rows')}."
        raise source.error(1, f"this looks like {roles}. {mend}")
    if not (is_run or is_qrels or source.layout == "trec" or any("Q0" in x[1:2] for x in rows)):
        return None
    text, _ = without_comments(source, text, "#.*")
    delimiter = source.delimiter or _delimiter(lines[-1] if lines else "")
    table = _long_run(source, text, delimiter) or split_text(source, text, delimiter)
    table.fixed, table.options = (
        Fixed("trec", (2,)),
        frozenset({"delimiter", "layout", "skip_rows"}),
    )
    return table


def _delimiter(line: str) -> str:
    if len(line.split()) > 3 and not re.match(r"\S+[,;]", line):
        return " "
    return (re.findall("[,;]", line) or [" "])[0]


def _most_fit(rows: Rows, fitting: Rows) -> bool:
    """Whether most rows fit, and their second field is an iteration, not an item of a table."""
    if len({row[0] for row in rows if row}) == len(rows):  # no query recurs, as in a table
        fitting = [x for x in fitting if x[1].upper() in ("0", "Q0") or not _NUMBER.fullmatch(x[2])]
        iterations = {row[1] for row in fitting}
        if len(iterations) > 1 and not all(map(_NUMBER.fullmatch, iterations)):
            return False
    return 2 * len(fitting) >= len(rows) > 0


def _is_run(rows: Rows) -> bool:
    scored = [row for row in rows if len(row) > 4 and _NUMBER.fullmatch(row[4])]
    if any(row[1:2] == ["Q0"] for row in rows):
        return _most_fit(rows, scored)
    return _most_fit(rows, [x for x in scored if len(x) > 5 and re.fullmatch(r"[-\d.]+", x[3])])


def _is_qrels(rows: Rows) -> bool:
    if any(row[2:] and re.fullmatch(r"-?\d*\.\d+", row[2]) for row in rows):  # a score
        return False
    graded = [row for row in rows if len(row) == 4 and re.fullmatch(r"-?\d{1,2}(\.0*)?", row[3])]
    return _most_fit(rows, graded)


def _long_run(source: Source, text: str, delimiter: str) -> FileTable | None:
    """All the cells of a long run would take several times its size, so it is read in blocks.

    The table keeps its first rows and those that start a query. Every row's document and score go
    to its `extras`. A run with any fault gives None, since the fault is told from the whole table.
    """
    # A quote can span lines. Empty columns, skipped rows and the marks around an address are
    # matters of the whole file.
    can_be_cut = delimiter == " " and '"' not in text and "<" not in text and not source.skip_rows
    if source.is_truth or len(text) <= _BLOCK or not can_be_cut:
        return None
    parts: list[FileTable] = []
    documents, scores, marks, n_rows = [], [], [], 0
    try:
        for block in _blocks(source, text):
            scores.append(_checked_numbers(block))
            documents.append(block.columns[2])
            is_kept = first_of_runs(block.columns[0].rle_id().to_numpy())
            is_kept[: max(_ROWS_OF_EVIDENCE - n_rows, 0)] = True
            marks.append(is_kept)
            parts.append(block.taken(is_kept))
            if parts[-1].height > _MOST_KEPT:
                return None
            n_rows += block.height
            check_size(source, n_rows, n_rows * len(block.columns))
    except FileFormatError:
        return None
    if len({tuple(x.dtype for x in part.columns) for part in parts}) > 1:  # as if cut off
        return None
    rows = row_numbers(np.append(np.flatnonzero(np.concatenate(marks)), n_rows))
    return replace(
        parts[0],
        columns=[pl.concat(pieces) for pieces in zip(*(part.columns for part in parts))],
        lines=np.concatenate([part.lines for part in parts]),
        extras={"entries": (LabelCells(rows, pl.concat(documents)), np.concatenate(scores))},
    )


def _blocks(source: Source, text: str) -> Iterator[FileTable]:
    start = lines_above = 0
    while start < len(text):
        cut = _END_OF_ROW.search(text, start + _BLOCK)
        stop = cut.end() if cut else len(text)
        block = split_text(source, text[start:stop], " ")
        block.lines += lines_above
        yield block
        # The next block starts with the empty rest of this one's last line.
        start, lines_above = stop, int(block.lines[-1]) - 1


def trec_entries(table: FileTable) -> tuple[LabelCells, np.ndarray]:
    """Each document, with its grade or its score. The other fields are passed over."""
    if "entries" in table.extras:
        return table.extras["entries"]
    numbers = _checked_numbers(table)
    return LabelCells(np.arange(table.height), table.columns[2]), numbers


def _checked_numbers(table: FileTable) -> np.ndarray:
    """Each row's grade or score. A row that lacks a field is refused."""
    source = table.source
    layout, place = (_QRELS, 3) if source.is_truth else (_RUN, 4)
    columns, faults = table.columns, np.ones(table.height, dtype=bool)
    numbers = np.zeros(0)
    if len(columns) > place and not is_list(columns[place]):
        numbers = columns[place].cast(pl.Float64, strict=False).to_numpy()
        # The tag shows that a run's score is whole; in judgements, nothing may follow the grade.
        after = columns[place + 1].is_null().to_numpy() if columns[place + 1 :] else None
        faults = np.isnan(numbers) | (False if after is None else after != source.is_truth)
        for column in (column for column in columns[:3] if column.null_count()):
            faults |= column.is_null().to_numpy()
    if (row := first_marked(faults)) is not None:
        cells = table.row(row)
        reason = f"expected '{layout}', but found {table.shown(row)}. Is it cut off?"
        if str(cells[place : place + 1]).lower() == "['nan']":
            reason = f"the {layout.split()[place]} of {cells[2]!r} is NaN."
        raise source.error(table.lines[row], reason)
    return numbers
