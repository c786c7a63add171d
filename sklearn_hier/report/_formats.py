"""A report as a summary, text, JSON, CSV, LaTeX or Markdown. `_html.py` writes the page.

A writer only lays out the report's `Contents`, and works out no number of its own.
In each format a user's label stays text: it cannot end a cell, start a formula or run a command.
"""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import as_text
from sklearn_hier._output import Table, cell_text, printable

if TYPE_CHECKING:
    from sklearn_hier.report._contents import Contents


def render(report: Contents, output_format: str, tex: bool = False) -> str:
    """The whole output. With `tex`, text is followed by the per-class table in LaTeX."""
    if output_format == "json":
        document = _for_json({**report.data, "signature": report.signature})
        return json.dumps(document, indent=2, ensure_ascii=False, default=str) + "\n"
    if output_format == "html":
        from sklearn_hier.report._html import html_page

        return html_page(report)
    if output_format == "summary":
        return _summary(report)
    classes = [] if report.classes is None else [report.classes]
    if output_format == "csv":
        return _csv(report, [*(report.csv_tables or report.tables), *classes])
    for_print = [table for table in (*report.print_tables, *report.tables, *classes) if table.rows]
    if output_format == "latex":
        return _latex(report, for_print)
    if output_format == "markdown":
        return _markdown(report, for_print)
    text = "\n".join(_text_lines(report)) + "\n"
    return f"{text}\n{_latex(report, classes)}" if tex else text


def _for_json(value: Any) -> Any:
    """JSON has no NaN, and no key that is a path."""
    if isinstance(value, dict):
        return {as_text(x) if isinstance(x, tuple) else x: _for_json(y) for x, y in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    return None if value != value else value


# The summary, and text.


def _lines_of(facts: dict[str, Any]) -> str:
    return "\n".join(f"{printable(name)}: {cell_text(value)}" for name, value in facts.items())


def _numbered(findings: list[str]) -> str:
    return "\n".join(f"{number}. {printable(text)}" for number, text in enumerate(findings, 1))


def _summary(report: Contents) -> str:
    """One screen: what was read, the main scores, and the main findings."""
    findings = f"Main findings:\n{_numbered(report.findings)}" if report.findings else ""
    parts = [_lines_of(report.opening | report.facts), *map(str, report.tables), findings]
    return "\n\n".join([*filter(None, parts), f"Signature: {report.signature}\n"])


def for_notebooks(report: Contents) -> str:
    """The summary, as HTML tables."""
    facts = [[name, cell_text(value)] for name, value in (report.opening | report.facts).items()]
    about = Table(report.title, ["input", ""], [*facts, ["Signature", report.signature]])
    findings = Table("Main findings", ["finding"], [[text] for text in report.findings])
    return "\n".join(x._repr_html_() for x in (about, *report.tables, findings) if x.rows)


def _text_lines(report: Contents) -> Iterator[str]:
    """After its opening, this is the listing of evaluator.py, which the command succeeds."""
    if report.opening:
        yield _lines_of(report.opening) + "\n"
    if report.documents is not None:
        yield "docId\tActual\tPredictions (1..n) *=correct"
        for cells in report.documents():
            yield "\t".join(cells if "".join(cells).isprintable() else map(printable, cells))
        yield ""
    if report.classes is not None:
        yield "== SUMMARY ==\n"
        yield from (_class_block(*row) for row in report.classes.rows)
        yield "== OVERALL ==\n"
    parts = [_lines_of(report.facts | report.details), _numbered(report.findings), *report.tables]
    yield from (f"{part}\n" for part in parts if part)
    yield f"Signature: {report.signature}"


def _class_block(
    label: str, precision: float, recall: float, f1: float, tp: int, fp: int, fn: int, tn: int
) -> str:
    label = printable(label)
    return (
        f"{label} results:\n\t\t\t\tClassifier\n\t\t\t\t-\t+\n"
        f"\tGround\t-\t{tn}\t{fp}\n\tTruth\t+\t{fn}\t{tp}\n\n"
        f"\t{label} Recall: {recall:.4f}\n"
        f"\t{label} Precision: {precision:.4f}\n"
        f"\t{label} Fmeasure: {f1:.4f}\n"
    )


# LaTeX, with the rules of the booktabs package.

_ROWS_ON_A_PAGE = 35  # with a caption, in an article at 12 points
_LATEX_SPECIAL = str.maketrans(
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


def _latex(report: Contents, tables: list[Table]) -> str:
    packages = "booktabs,longtable" if any(map(_is_long, tables)) else "booktabs"
    parts = [rf"% Needs \usepackage{{{packages}}}", *map(_latex_table, tables)]
    return "\n\n".join([*parts, f"% Signature: {report.signature}\n"])


def _latex_text(value: Any) -> str:
    """A cell as LaTeX that prints it as typed."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", cell_text(value).translate(_LATEX_SPECIAL))


def _latex_table(table: Table) -> str:
    def line(cells: Sequence[Any], indent: int = 0, row: int = -1) -> str:
        texts = table.stressed(row, list(map(_latex_text, cells)), r"\textbf{{{}}}")
        return r"\quad{}" * indent + " & ".join(texts) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in table.numeric())
    caption = rf"\caption{{{_latex_text(table.title)}}}"
    head = [r"\toprule", line(table.columns), r"\midrule"]
    body = [line(cells, indent, row) for row, (indent, cells) in enumerate(table.nested_rows())]
    if _is_long(table):
        # The caption comes once, and the headings on every page.
        lines = [rf"\begin{{longtable}}{{{alignment}}}", caption + r" \\", *head, r"\endfirsthead"]
        lines += [*head, r"\endhead", r"\bottomrule", r"\endfoot", *body, r"\end{longtable}"]
    else:
        lines = [r"\begin{table}[htbp]", r"\centering", caption]
        lines += [rf"\begin{{tabular}}{{{alignment}}}", *head, *body]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines)


def _is_long(table: Table) -> bool:
    """A float cannot break across pages. A short table stays one, which two columns need."""
    return len(table.rows) > _ROWS_ON_A_PAGE


# Markdown, with GitHub's tables.

_MARKDOWN_SPECIAL = re.compile(
    r"""
    [\\`*\[\]<>|&~$\#@]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore, unless it is inside a word
    | ^[-+=](?!\d)                # what starts a list or a rule, unless it is a number's sign
    | :(?=//) | (?<=www)\.        # what makes an address a link
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")


def _markdown(report: Contents, tables: list[Table]) -> str:
    findings = "\n".join(
        f"{n}. {_markdown_text(text)}" for n, text in enumerate(report.findings, 1)
    )
    opening, facts = (
        "\n".join(f"- {_markdown_text(name)}: {_markdown_text(x)}" for name, x in part.items())
        for part in (report.opening, report.facts | report.details)
    )
    parts = [opening, findings, *map(markdown_table, tables), facts]
    return "\n\n".join([*filter(None, parts), f"Signature: {_markdown_text(report.signature)}\n"])


def _markdown_text(value: Any) -> str:
    """A cell or a line as Markdown that shows it as typed."""
    text = _MARKDOWN_SPECIAL.sub(lambda mark: "\\" + mark[0], cell_text(value).strip(" "))
    return _LIST_NUMBER.sub(r"\1\\\2", text)


def markdown_table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [f"{_markdown_text(table.title)}:", "", line(map(_markdown_text, table.columns))]
    lines.append(line("---:" if numeric else ":---" for numeric in table.numeric()))
    for number, (indent, row) in enumerate(table.nested_rows()):
        cells = table.stressed(number, list(map(_markdown_text, row)), "**{}**")
        lines.append(line(["&emsp;" * indent + cells[0], *cells[1:]]))
    return "\n".join(lines)


# CSV.


def _csv(report: Contents, tables: list[Table]) -> str:
    """One rectangle: a row says which table it is from, and fills that table's columns."""
    facts = report.about_the_input
    records = [{"section": "Input", "name": key, "value": x} for key, x in facts.items()]
    for table in tables:
        columns = ["name", *table.columns[1:]]
        records += [{"section": table.title, **dict(zip(columns, row))} for row in table.rows]
    records.append({"section": "Signature", "name": report.signature})
    merged = Table.of_records("", records)
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerows(map(_inert, row) for row in [merged.columns, *merged.rows])
    return output.getvalue()


def _inert(cell: Any) -> Any:
    """Keep a spreadsheet from taking text for a formula."""
    if not isinstance(cell, str):
        return cell
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{printable(cell)}" if is_formula else printable(cell)
