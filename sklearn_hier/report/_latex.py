"""LaTeX tables, for the booktabs package."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from sklearn_hier._tables import Table, cell_text

_SPECIAL = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: "{" + char + "}" for char in "[]*"}  # after \\ they would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "±": r"$\pm$",
        "†": r"$^\dagger$",
    }
)


def escape(value: Any) -> str:
    """A cell as LaTeX that prints it as typed."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", cell_text(value).translate(_SPECIAL))


def latex_table(table: Table) -> str:
    def line(cells: Sequence[Any], indent: int = 0, row: int = -1) -> str:
        texts = table.stressed(row, list(map(escape, cells)), r"\textbf{{{}}}")
        return r"\quad{}" * indent + " & ".join(texts) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in table.numeric())
    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{escape(table.title)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(table.columns),
            r"\midrule",
            *(line(cells, indent, row) for row, (indent, cells) in enumerate(table.nested_rows())),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
