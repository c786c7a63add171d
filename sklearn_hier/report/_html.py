"""A report as one self-contained page."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import warnings
from collections.abc import Iterator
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
    """JSON that cannot end its element. To fit, it sheds the examples' labels, then all but one
    example and the rarer confusions, then the ends of long titles."""

    def versions(data: Catalogue) -> Iterator[Catalogue]:
        yield data
        yield (data := data._replace(documents={row: x[:1] for row, x in data.documents.items()}))
        examples = [[rows[:1] for rows in sides] for sides in data.examples]
        documents = {
            row: data.documents[row] for sides in examples for rows in sides for row in rows
        }
        yield (data := Catalogue(data.classes, examples, data.confusions[:5_000], documents))
        yield data._replace(classes=[[x[0], clipped(x[1], 50), *x[2:]] for x in data.classes])

    for version in versions(catalogue):
        text = json.dumps(version._asdict(), separators=(",", ":"), ensure_ascii=False)
        if len(text.encode(errors="replace")) <= _CATALOGUE_BYTES:
            break
    return text.replace("<", "\\u003c")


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
    rows = [
        (
            printable(as_text(node.label)),
            printable(titles.get(node.label, "")),
            node,
            after > node.depth,
            max(node.depth - after, 0),
        )
        for node, after in zip(nodes, following)
    ]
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
