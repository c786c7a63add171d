"""A report as one self-contained page."""

from __future__ import annotations

import base64
import hashlib
import io
import re
import warnings
from importlib import resources
from typing import Any

from sklearn_hier._tables import Table, cell_text, printable
from sklearn_hier._utils.extras import require
from sklearn_hier.inspection import HierarchicalReport
from sklearn_hier.report._contents import Contents
from sklearn_hier.report._glossary import Term, explained, summary_of, term_of
from sklearn_hier.report._html_data import script_data
from sklearn_hier.report._html_tables import TABLE_ROWS, page_table

# They are joined into one script, in which each may use those before it.
_SCRIPTS = ("elements", "tables", "classes", "search", "icicle", "tree", "panel", "explorer")
_TREE_COLUMNS = ("precision", "recall", "f1", "support", "class_errors")
_OF_A_SYSTEM = re.compile(r"(.*?: )?(\S+)( of .*)?")  # as in "documents: map of run.tsv"


def html_page(report: Contents) -> str:
    script = "\n".join(_source(f"scripts/{name}.js") for name in _SCRIPTS)
    is_ranked = "queries" in report.data or "targets" in report.data
    scores, meanings = _headline(report, is_ranked)
    tables = [*report.page_tables, *report.tables]
    if report.classes is not None:
        tables.append(_most_frequent(report.classes))
    catalogue, left_out = script_data(report, report.catalogue) if report.catalogue else ("", [])

    jinja = require("jinja2", "plot")
    environment = jinja.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["text"] = cell_text
    return environment.from_string(_source("page.html.jinja")).render(
        report=report,
        style=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        counts=[
            f"{name}: {x:,}" for name, x in report.about_the_input.items() if isinstance(x, int)
        ],
        opening={name: x for name, x in report.opening.items() if not isinstance(x, int)},
        scores=scores,
        meanings=meanings,
        tables=[page_table(table, is_ranked) for table in tables],
        figures=[(name, summary_of(type(x)), _svg(x)) for name, x in report.figures.items()],
        plain_tree=report.tree and page_table(_plain_tree(report.tree), is_ranked),
        tree_terms=explained(_TREE_COLUMNS, is_ranked),
        catalogue=catalogue,
        left_out=left_out,
    )


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _headline(report: Contents, is_ranked: bool) -> tuple[list[Any], list[Term]]:
    """The first scores, each under its name in words; and the terms that explain them."""
    scores, measures = [], []
    for name, figures in report.headline.items():
        match = _OF_A_SYSTEM.fullmatch(name)
        prefix, measure, system = match.groups("") if match else ("", name, "")
        scores.append((printable(prefix + term_of(measure, is_ranked).words + system), *figures))
        measures.append(measure)
    return scores, explained(measures, is_ranked)


def _most_frequent(classes: Table) -> Table:
    tp, fp, fn = map(classes.columns.index, ("tp", "fp", "fn"))
    rows = sorted(classes.rows, key=lambda row: -(row[tp] + row[fp] + row[fn]))
    return Table("Each label by itself, most frequent first", classes.columns, rows)


def _plain_tree(tree: HierarchicalReport) -> Table:
    """What stands in for the explorer where scripts do not run."""
    return tree.fold(max_depth=tree.depth_within(TABLE_ROWS)).tables()[0]


def _svg(display: Any) -> str:
    """A Display as base64 SVG. Its text stays text, so the browser's fonts cover any script."""
    matplotlib, figures = require("matplotlib", "plot"), require("matplotlib.figure", "plot")
    settings = {"svg.fonttype": "none", "svg.hashsalt": "sklearn-hier", "text.usetex": False}
    output = io.BytesIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = figures.Figure(display.size(), layout="constrained")
        display.plot(figure.subplots())
        figure.savefig(output, format="svg", metadata={"Date": None})
    return base64.b64encode(output.getvalue()).decode()
