"""A report as one self-contained page."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import warnings
from importlib import resources
from typing import Any

from sklearn_hier._labels import as_text
from sklearn_hier._tables import Table, cell_text, clipped, printable
from sklearn_hier._utils.extras import require
from sklearn_hier.inspection import HierarchicalReport
from sklearn_hier.inspection._catalogue import Catalogue
from sklearn_hier.report._contents import Contents

_CATALOGUE_BYTES = 3_200_000
_TREE_NODES = 3_000
_TABLE_ROWS = 1_000


def html_page(report: Contents) -> str:
    source, style, script = (
        resources.files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html.jinja", "css", "js")
    )
    environment = require("jinja2", "plot").Environment(autoescape=True, trim_blocks=True)
    return environment.from_string(source).render(
        report=report,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        counts=[f"{name}: {x:,}" for name, x in report.facts.items() if isinstance(x, int)],
        facts={name: cell_text(value) for name, value in report.facts.items()},
        findings=map(printable, report.findings),
        tables=[_table(table) for table in (*report.page_tables, *report.tables)],
        figures={caption: _svg(display) for caption, display in report.figures.items()},
        tree=None if report.tree is None else _tree(report.tree),
        classes=None if report.classes is None else _table(_most_frequent(report.classes)),
        catalogue=report.catalogue and _script_data(report.catalogue),
    )


def _script_data(catalogue: Catalogue) -> str:
    """JSON that cannot end its element, and has shed what it must to fit."""
    text = _as_json(catalogue)
    for shed in (_without_labels, _with_fewer_examples, _with_short_titles):
        if len(text.encode(errors="replace")) <= _CATALOGUE_BYTES:
            break
        catalogue = shed(catalogue)
        text = _as_json(catalogue)
    return text.replace("<", "\\u003c")


def _as_json(catalogue: Catalogue) -> str:
    return json.dumps(catalogue._asdict(), separators=(",", ":"), ensure_ascii=False)


def _without_labels(catalogue: Catalogue) -> Catalogue:
    """Each example keeps only its id."""
    documents = {row: document[:1] for row, document in catalogue.documents.items()}
    return catalogue._replace(documents=documents)


def _with_fewer_examples(catalogue: Catalogue) -> Catalogue:
    """One example of each kind stays, and the most frequent confusions."""
    examples, documents = [], {}
    for kinds in catalogue.examples:
        examples.append([rows[:1] for rows in kinds])
        for rows in filter(None, kinds):
            documents[rows[0]] = catalogue.documents[rows[0]]
    return Catalogue(catalogue.classes, examples, catalogue.confusions[:5_000], documents)


def _with_short_titles(catalogue: Catalogue) -> Catalogue:
    classes = [[label, clipped(title, 50), *rest] for label, title, *rest in catalogue.classes]
    return catalogue._replace(classes=classes)


def _most_frequent(classes: Table) -> Table:
    tp, fp, fn = map(classes.columns.index, ("tp", "fp", "fn"))
    rows = sorted(classes.rows, key=lambda row: -(row[tp] + row[fp] + row[fn]))
    return Table("Per class, most frequent first", classes.columns, rows)


def _table(table: Table) -> dict[str, Any]:
    title, count = table.title, len(table.rows)
    if count > _TABLE_ROWS:
        title += f" (first {_TABLE_ROWS:,} of {count:,}; CSV and JSON output have all)"
    shown = Table(title, table.columns, table.rows[:_TABLE_ROWS], table.indents)
    return {"title": title, "long": count > 30, "html": shown._repr_html_()}


def _tree(report: HierarchicalReport) -> dict[str, Any]:
    """Rows in tree order. Each says whether it opens a fold, and how many folds end after it."""
    nodes = report.fold(max_depth=report.depth_within(_TREE_NODES)).shown()[:_TREE_NODES]
    titles = report.titles or {}
    following = [node.depth for node in nodes[1:]] + [1]
    rows = []
    for node, next_depth in zip(nodes, following):
        label, title = printable(as_text(node.label)), printable(titles.get(node.label, ""))
        opens_fold, n_closed = next_depth > node.depth, max(node.depth - next_depth, 0)
        rows.append((label, title, node, opens_fold, n_closed))
    return {"rows": rows, "total": len(report.nodes), "open": report.depth_within(40)}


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
