"""TREC runs and relevance judgements, as trec_eval reads them."""

from __future__ import annotations

import re

import numpy as np
import polars as pl

from sklearn_hier.io._advice import option
from sklearn_hier.io._entries import Entries
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import Table, is_list

_NUMBER = re.compile(r"[-+]?([0-9.]+([eE][-+]?[0-9]+)?|nan|inf)", re.I)
_RUN, _QRELS = "query Q0 document rank score tag", "query 0 document relevance"


def trec_separator(source: Source, text: str) -> str | None:
    """What parts the fields, if most of the first rows are TREC's. The other role is refused."""
    lines = [line for line in text[:20_000].split("\n") if line.strip() and line[0] != "#"][:50]
    rows = [[cell.strip('"') for cell in re.findall(r"[^\s,;]+", line)] for line in lines]
    recurs = len({row[0] for row in rows if row}) < len(rows)

    def most(widths: range, number: str, place: int) -> bool:
        fitting = [
            row
            for row in rows
            if len(row) in widths
            and re.fullmatch(number, row[place], re.I)
            and (recurs or row[1].upper() in ("0", "Q0") or not _NUMBER.fullmatch(row[2]))
        ]
        return 2 * len(fitting) >= len(rows) > 0 and (recurs or len({x[1] for x in fitting}) == 1)

    is_run = most(range(6, 10_000), _NUMBER.pattern, 4) and most(range(6, 10_000), r"[-\d.]+", 3)
    is_run |= any(row[1:2] == ["Q0"] for row in rows) and most(range(5, 10_000), _NUMBER.pattern, 4)
    is_qrels = most(range(4, 5), r"-?\d{1,2}(\.0*)?", 3) and not any(
        row[2:] and re.fullmatch(r"-?\d*\.\d+", row[2]) for row in rows
    )
    if is_run != is_qrels and is_run == source.is_truth and source.layout is None:
        roles = "a TREC run, not judgements" if is_run else "TREC judgements, not a run"
        mend = f"Swap {option('run')} and {option('truth')}, or pass {option('layout', 'rows')}."
        raise source.error(1, f"this looks like {roles}. {mend}")
    if not (is_run or is_qrels or source.layout == "trec" or any("Q0" in x[1:2] for x in rows)):
        return None
    last = lines[-1] if lines else ""
    return (
        " "
        if len(last.split()) > 3 and not re.match(r"\S+[,;]", last)
        else (re.findall("[,;]", last) or [" "])[0]
    )


def trec_entries(table: Table) -> tuple[Entries, np.ndarray]:
    """Each row's document, with its grade or its score. The other fields are passed over."""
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
    for row in np.flatnonzero(faults)[:1].tolist():
        cells = table.row(row)
        reason = (
            f"expected '{layout}', but found {' '.join(filter(None, cells))!r:.80}. Is it cut off?"
        )
        if str(cells[place : place + 1]).lower() == "['nan']":
            reason = f"the {layout.split()[place]} of {cells[2]!r} is NaN."
        raise source.error(table.lines[row], reason)
    return Entries(np.arange(table.height), columns[2]), numbers
