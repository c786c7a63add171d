"""Markdown, with GitHub's tables."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from sklearn_hier._tables import Table, cell_text

_SPECIAL = re.compile(
    r"""
    [\\`*\[\]<>|&~$\#@]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore, unless it is inside a word
    | ^[-+=](?!\d)                # what starts a list or a rule, unless it is a number's sign
    | :(?=//) | (?<=www)\.        # what makes an address a link
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def escape(value: Any) -> str:
    """A cell or a line as Markdown that shows it as typed."""
    text = _SPECIAL.sub(lambda mark: "\\" + mark[0], cell_text(value).strip(" "))
    return _LIST_NUMBER.sub(r"\1\\\2", text)


def markdown_table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [f"{escape(table.title)}:", "", line(map(escape, table.columns))]
    lines.append(line("---:" if numeric else ":---" for numeric in table.numeric()))
    for number, (indent, row) in enumerate(table.nested_rows()):
        cells = table.stressed(number, list(map(escape, row)), "**{}**")
        lines.append(line(["&emsp;" * indent + cells[0], *cells[1:]]))
    return "\n".join(lines)
