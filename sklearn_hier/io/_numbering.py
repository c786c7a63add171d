"""Files that number labels: for HEMKit, or as the columns of a matrix."""

from __future__ import annotations

import re

from sklearn_hier._docstrings import documented
from sklearn_hier.io._source import Source
from sklearn_hier.io._text import FilePath, read_text
from sklearn_hier.io.tables._delimited import split_text
from sklearn_hier.io.tables._json import parse_json
from sklearn_hier.io.tables._top import MOST_TITLES


@documented
def read_numbering(path: FilePath, *, encoding: str = "utf-8") -> dict[str, int]:
    """Read ``label number`` rows, such as BioASQ's mapping of MeSH ids.

    Returns
    -------
    dict
        From label to number.

    See Also
    --------
    sklearn_hier.hemkit_scores : Takes the result as ``numbering``.

    Examples
    --------
    >>> from sklearn_hier.io import read_numbering
    >>> read_numbering("examples/files/numbering.tsv")["Flu"]
    3
    """
    source = Source(path)
    table = split_text(source, read_text(path, encoding))
    rows = [list(filter(None, cells)) for cells in table.rows()]
    has_number = [len(row) > 1 and row[1].isdecimal() for row in rows[:MOST_TITLES]]
    first = has_number.index(True) if any(has_number) else 0
    numbering: dict[str, int] = {}
    owners: dict[int, str] = {}
    for place, (line, row) in enumerate(zip(table.lines, rows)):
        found = " ".join(row)
        if place < first:
            source.note(line, f"{found!r:.80} is taken for a title or the header.")
            continue
        if len(row) != 2 or not re.fullmatch("0*[1-9][0-9]{0,13}", row[1]):
            reason = f"expected a label and a positive integer, but found {found!r:.80}."
            raise source.error(line, reason)
        label, number = row[0], int(row[1][-14:])
        if numbering.get(label, number) != number or owners.get(number, label) != label:
            reason = f"{label!r} or its number {number} is already taken. Each may occur once."
            raise source.error(line, reason)
        numbering[label], owners[number] = number, label
    return numbering


def read_classes(path: FilePath, encoding: str = "utf-8") -> list[str]:
    """The classes of a matrix's columns: one a line, all on one line, or as a JSON list."""
    source, text = Source(path), read_text(path, encoding).strip()
    if text[0] in "[{":
        values, _ = parse_json(source, text)
        top = values[0]
        if isinstance(top, dict):  # id2label, or the reverse
            pairs = top.items() if all(map(str.isdecimal, top)) else zip(top.values(), top)
            by_id = {str(number): label for number, label in pairs}
            top = [by_id.get(str(number)) for number in range(len(top))]
        names = top
    elif "\n" in text:
        names = [row[-1] for row in split_text(source, text, "\t").rows()]
    else:
        names = split_text(source, text).row(0)
    if not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        raise source.error(None, "expected a distinct class on each line, in the columns' order.")
    return list(map(str, names))
