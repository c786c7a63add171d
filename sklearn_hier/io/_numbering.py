"""The numbers that HEMKit knows labels by."""

from __future__ import annotations

import re

from sklearn_hier._docstrings import documented
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._delimited import Delimited
from sklearn_hier.io._text import FilePath, read_text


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
    table = Delimited(path, read_text(path, encoding))

    def is_header(row: list[str]) -> bool:
        return len(row) > 1 and row[1].lower() in ("number", "integer", "int", "id", "index")

    table.skip_header(is_header, is_header)
    numbering: dict[str, int] = {}
    owners: dict[int, str] = {}
    for line, label, rest in table.rows():
        if not label or len(rest) != 1 or not re.fullmatch("0*[1-9][0-9]{0,13}", rest[0]):
            found = table.lines[line - 1].strip()
            reason = f"expected a label and a positive integer, but found {found!r:.80}."
            raise FileFormatError(path, line, reason)
        number = int(rest[0][-14:])
        if (
            numbering.setdefault(label, number) != number
            or owners.setdefault(number, label) != label
        ):
            reason = f"{label!r} or its number {number} is already taken. Each may occur once."
            raise FileFormatError(path, line, reason)
    return numbering
