"""Files that give each label a number."""

from __future__ import annotations

import re

import numpy as np
import polars as pl

from sklearn_hier._docstrings import documented
from sklearn_hier.io._delimited import split_text, without_comments
from sklearn_hier.io._entries import PADDING
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import as_numbers, is_list, trimmed
from sklearn_hier.io._text import FilePath, read_text


def _is_heading(cell: str | None) -> bool:
    return bool(re.fullmatch(r"[^\W\d][^\d/]*", cell or "")) and cell not in PADDING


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
    table = split_text(source, without_comments(source, read_text(path, encoding)))

    def fits(cells: list[str | None]) -> bool:
        return (
            len(cells) == 2 and None not in cells and as_numbers(pl.Series(cells[1:])) is not None
        )

    first = table.row(0)
    if table.height > 1 and len(first) == 2 and _is_heading(first[1]) and not fits(first):
        source.note(
            table.lines[0], f"{' '.join(filter(None, first))!r:.80} is taken for the header."
        )
        table = table.taken(slice(1, None))
    regular = len(table.columns) == 2 and not any(
        is_list(x) or x.null_count() for x in table.columns
    )
    numbers = as_numbers(table.columns[1]) if regular else None
    if numbers is None:
        line, cells = next(
            x for x in zip(table.lines, map(trimmed, table.rows())) if not fits(x[1])
        )
        found = " ".join(filter(None, cells))
        raise source.error(line, f"expected a label and a number, but found {found!r:.80}.")
    weights: dict[str, float] = {}
    usable = np.isfinite(numbers) & (numbers >= 0)
    for row in np.flatnonzero(~usable)[:1]:
        source.note(table.lines[row], f"{numbers[row]} counts as 0, as do all numbers like it.")
    for line, label, number in zip(
        table.lines, table.columns[0].to_list(), np.where(usable, numbers, 0).tolist()
    ):
        if weights.setdefault(label, number) != number:
            raise source.error(line, f"{label!r} is repeated with another number. Keep one row.")
    return weights
