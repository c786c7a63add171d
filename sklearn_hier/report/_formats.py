"""A report as text, JSON, CSV, LaTeX, Markdown or HTML."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

from sklearn_hier._tables import Table, cell_text, printable
from sklearn_hier.report._contents import Contents
from sklearn_hier.report._latex import latex_table
from sklearn_hier.report._markdown import escape, markdown_table


def render(report: Contents, output_format: str, tex: bool = False) -> str:
    """The whole output. With `tex`, text is followed by the per-class table in LaTeX."""
    if output_format == "json":
        document = _without_nan({**report.data, "signature": report.signature})
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    if output_format == "html":
        from sklearn_hier.report._html import html_page

        return html_page(report)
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


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if value != value else value


def _text_lines(report: Contents) -> Iterator[str]:
    if report.documents is not None:
        yield "docId\tActual\tPredictions (1..n) *=correct"
        for cells in report.documents():
            yield "\t".join(cells if "".join(cells).isprintable() else map(printable, cells))
        yield ""
    if report.classes is not None:
        yield "== SUMMARY ==\n"
        yield from (_class_block(*row) for row in report.classes.rows)
        yield "== OVERALL ==\n"
    facts = "\n".join(f"{name}: {cell_text(value)}" for name, value in report.facts.items())
    findings = "\n".join(f"{n}. {printable(text)}" for n, text in enumerate(report.findings, 1))
    yield from (f"{part}\n" for part in [facts, findings, *report.tables] if part)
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


def _latex(report: Contents, tables: list[Table]) -> str:
    parts = [r"% Needs \usepackage{booktabs}", *map(latex_table, tables)]
    return "\n\n".join([*parts, f"% Signature: {report.signature}\n"])


def _markdown(report: Contents, tables: list[Table]) -> str:
    findings = "\n".join(f"{n}. {escape(text)}" for n, text in enumerate(report.findings, 1))
    facts = "\n".join(f"- {escape(name)}: {escape(x)}" for name, x in report.facts.items())
    parts = [findings, *map(markdown_table, tables), facts]
    return "\n\n".join([*filter(None, parts), f"Signature: {escape(report.signature)}\n"])


def _csv(report: Contents, tables: list[Table]) -> str:
    """One rectangle: a row says which table it is from, and fills that table's columns."""
    records = [{"section": "Input", "name": key, "value": x} for key, x in report.facts.items()]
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
