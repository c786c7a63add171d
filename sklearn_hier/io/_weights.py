"""Files that give each label a number."""

from __future__ import annotations

import re

import numpy as np
import polars as pl

from sklearn_hier._docstrings import documented
from sklearn_hier._utils.missing import MISSING_MARKS
from sklearn_hier.io._source import Source
from sklearn_hier.io._text import FilePath, read_text
from sklearn_hier.io.tables._containers import commented_table
from sklearn_hier.io.tables._table import Table, first_marked, is_list, numbers_in, trimmed


def _is_number(cell: str) -> bool:
    return cell.lower() == "nan" or not np.isnan(numbers_in(pl.Series([cell]))[0])


def _is_heading(cell: str | None) -> bool:
    return bool(re.fullmatch(r"[^\W\d][^\d/]*", cell or "")) and cell not in MISSING_MARKS


def _fits(cells: list[str | None]) -> bool:
    return len(cells) == 2 and None not in cells and _is_number(str(cells[1]))


def _seems_whole(table: Table) -> bool:
    """A quick test, on whole columns, that each row has a label and a number."""
    if len(table.columns) != 2 or any(is_list(x) or x.null_count() for x in table.columns):
        return False
    return not np.isnan(numbers_in(table.columns[1])).any()


def _check_rows(table: Table) -> None:
    for line, cells in zip(table.lines, map(trimmed, table.rows())):
        if not _fits(cells):
            found = " ".join(filter(None, cells))
            reason = f"expected a label and a number, but found {found!r:.80}."
            raise table.source.error(line, reason)


@documented
def read_weights(path: FilePath, *, encoding: str = "utf-8") -> dict[str, float]:
    """Read ``label number`` rows: information accretion, training counts or heights.

    A number that is negative or not finite becomes 0, as in CAFA-evaluator, with a note.

    Returns
    -------
    dict
        From label to number.

    See Also
    --------
    sklearn_hier.smin_loss : Takes the result as ``node_weights``.

    Examples
    --------
    >>> from sklearn_hier.io import read_weights
    >>> read_weights("examples/files/accretion.tsv")["F:0002"]
    0.6
    """
    source = Source(path)
    table = commented_table(source, read_text(path, encoding))

    first = table.row(0)
    if table.height > 1 and len(first) == 2 and _is_heading(first[1]) and not _fits(first):
        heading = " ".join(filter(None, first))
        source.note(table.lines[0], f"{heading!r:.80} is taken for the header.")
        table = table.taken(slice(1, None))
    if not _seems_whole(table):
        _check_rows(table)
    numbers = numbers_in(table.columns[1])
    weights: dict[str, float] = {}
    usable = np.isfinite(numbers) & (numbers >= 0)
    if (row := first_marked(~usable)) is not None:
        source.note(table.lines[row], f"{numbers[row]} counts as 0, as do all numbers like it.")
    labels, values = table.columns[0].to_list(), np.where(usable, numbers, 0).tolist()
    for line, label, number in zip(table.lines, labels, values):
        if weights.setdefault(label, number) != number:
            raise source.error(line, f"{label!r} is repeated with another number. Keep one row.")
    return weights
