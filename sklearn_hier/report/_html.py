"""A report as one self-contained page: its first screen, its tables, and the data of its explorer.

- The page asks the network for nothing. Its style, its one script and its figures are inside it,
  and its policy lets no other script run.
- Users' text stays text. The template escapes it, and the scripts build only text nodes from it.
- Everything but the explorer can be read without scripts.
- Keys are shown in words, which `_glossary.py` gives. A score that is undefined says so.
"""

from __future__ import annotations

import base64
import copy
import hashlib
import io
import json
import math
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib import resources
from numbers import Real
from typing import Any, NamedTuple

from sklearn_hier._labels import as_text, is_missing, name_order
from sklearn_hier._output import Table, cell_text, clipped, printable
from sklearn_hier._utils.extras import require
from sklearn_hier.inspection import HierarchicalReport
from sklearn_hier.inspection._catalogue import Catalogue, Outcome
from sklearn_hier.plot._base import TableBars
from sklearn_hier.report._contents import Contents
from sklearn_hier.report._glossary import Glossary, Term, summary_of, topic_of

# They are joined into one script, in which each may use those before it.
_SCRIPTS = ("elements", "tables", "classes", "search", "icicle", "tree", "panel", "explorer")
_TREE_COLUMNS = ("precision", "recall", "f1", "support", "class_errors")


def html_page(report: Contents) -> str:
    script = "\n".join(_source(f"scripts/{name}.js") for name in _SCRIPTS)
    glossary = Glossary.of(report)
    parts = _parts(report, glossary)
    catalogue, left_out = _script_data(report, report.catalogue) if report.catalogue else ("", [])

    jinja = require("jinja2", "plot")
    environment = jinja.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["text"] = cell_text
    environment.filters["score"] = partial(_number_text, form="")
    return environment.from_string(_source("page.html.jinja")).render(
        report=report,
        style=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        counts=[
            f"{name}: {x:,}" for name, x in report.about_the_input.items() if isinstance(x, int)
        ],
        opening={name: x for name, x in report.opening.items() if not isinstance(x, int)},
        scores=[
            (printable(section + glossary.term(measure).words + (system and f" of {system}")), x)
            for (section, measure, system), x in report.headline.items()
        ],
        meanings=glossary.explained(measure for _, measure, _ in report.headline),
        parts=parts,
        links=_links(parts),
        plain_tree=report.tree and _page_table(_plain_tree(report.tree), glossary),
        tree_terms=glossary.explained(_TREE_COLUMNS),
        catalogue=catalogue,
        left_out=left_out,
    )


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


class Part(NamedTuple):
    """What comes under one heading: a table, a figure, or both."""

    title: str
    table: PageTable | None
    figure: tuple[str, str] | None  # what it shows, and its SVG


def _parts(report: Contents, glossary: Glossary) -> list[Part]:
    """A figure goes with the table whose title starts with its caption, if there is one."""
    tables = [*report.page_tables, *report.tables]
    if report.classes is not None:
        tables.append(_most_frequent(report.classes))
    # Whoever asks for groups has come for them.
    tables.sort(key=lambda table: not table.title.startswith("Scores by group"))
    figures = {
        caption: (_description(display), _svg(display, glossary))
        for caption, display in report.figures.items()
    }
    parts = []
    for table in tables:
        caption = next((x for x in figures if table.title.startswith(x)), "")
        shown = _page_table(table, glossary)
        parts.append(Part(shown.title, shown, figures.pop(caption, None)))
    alone = [Part(printable(caption), None, figure) for caption, figure in figures.items()]
    # A page without the explorer leads with its figures.
    return [*parts, *alone] if report.catalogue else [*alone, *parts]


def _links(parts: Sequence[Part]) -> dict[str, int]:
    """From the start of each title, to the number of the first part that has it."""
    links: dict[str, int] = {}
    for number, part in enumerate(parts, 1):
        start = re.split(r", | \(first |: hierarchical errors", part.title)[0]
        # A comparison has tables for each group, of which there may be very many.
        links.setdefault("Scores by group" if start.startswith("Group ") else start, number)
    return links


def _most_frequent(classes: Table) -> Table:
    tp, fp, fn = map(classes.columns.index, ("tp", "fp", "fn"))
    rows = sorted(classes.rows, key=lambda row: -(row[tp] + row[fp] + row[fn]))
    table = Table("Each label by itself, most frequent first", classes.columns, rows)
    return table.with_denominators(
        precision=[row[tp] + row[fp] for row in rows], recall=[row[tp] + row[fn] for row in rows]
    )


def _plain_tree(tree: HierarchicalReport) -> Table:
    """What stands in for the explorer where scripts do not run."""
    return tree.fold(max_depth=tree.depth_within(_TABLE_ROWS)).tables()[0]


def _description(display: Any) -> str:
    """Plain bars are explained by their table."""
    return "" if isinstance(display, TableBars) else " ".join(summary_of(type(display)))


def _svg(display: Any, glossary: Glossary) -> str:
    """A Display as base64 SVG. Its text stays text, so the browser's fonts cover any script."""
    matplotlib, figures = require("matplotlib", "plot"), require("matplotlib.figure", "plot")
    settings = {"svg.fonttype": "none", "svg.hashsalt": "sklearn-hier", "text.usetex": False}
    display, output = copy.copy(display), io.BytesIO()
    display._in_words = lambda measure: glossary.term(measure).words
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = figures.Figure(display.size(), layout="constrained")
        display.plot(figure.subplots())
        figure.savefig(output, format="svg", metadata={"Date": None})
    return base64.b64encode(output.getvalue()).decode()


# Tables, headed by words and with their measures explained.

_TABLE_ROWS = 1_000
_OPEN_ROWS = 30  # a longer table starts folded
_OF_CLASSES = ("class", "parent", "true", "predicted")


class PageColumn(NamedTuple):
    term: Term
    kind: str  # "number", "class", "measure" or "text"


class Cell(NamedTuple):
    text: str
    detail: str = ""  # a class's title, or what a measure means
    order: str = ""  # what it sorts by, if not by its text


class PageTable(NamedTuple):
    title: str
    note: str
    columns: list[PageColumn]
    rows: list[tuple[int, list[Cell]]]  # each with its indent
    meanings: list[Term]
    is_open: bool


def _page_table(table: Table, glossary: Glossary) -> PageTable:
    topic, title = topic_of(table.title), printable(table.title)
    notes = [topic.note]
    if "(first " in title:
        notes.append(topic.cut)
    if len(table.rows) > _TABLE_ROWS:
        title += f" (first {_TABLE_ROWS:,} of {len(table.rows):,}; CSV and JSON output have all)"
    rows = [
        [math.nan if (number, key) in table.undefined else x for key, x in zip(table.columns, row)]
        for number, row in enumerate(table.rows[:_TABLE_ROWS])
    ]
    # Only where a row is a group or a system can a column be a measure of the user's own.
    has_measures = any(key in ("group", "system") for key in table.columns[:1])
    of_columns = glossary if has_measures else Glossary(glossary.is_ranked)
    keys = [_bound_or_key(key, table.columns) for key in table.columns]

    columns: list[PageColumn] = []
    cells: list[list[Cell]] = []  # by column
    for key, is_numeric, values in zip(keys, table.numeric(), zip(*rows)):
        if key.endswith("title") and columns and columns[-1].kind == "class":
            cells[-1] = [x._replace(detail=cell_text(y)) for x, y in zip(cells[-1], values)]
            continue
        column = PageColumn(of_columns.term(key, topic), _kind_of(key, is_numeric))
        columns.append(column)
        cells.append([_cell(value, column, glossary) for value in values])
        if column.term.form == "count" and any(isinstance(x, float) and x % 1 for x in values):
            notes.append(topic.fractions)

    indented = list(zip(table.indents or [0] * len(rows), map(list, zip(*cells))))
    note = " ".join(dict.fromkeys(filter(None, notes)))
    meanings = of_columns.explained(keys, topic)
    return PageTable(title, note, columns, indented, meanings, len(rows) <= _OPEN_ROWS)


def _bound_or_key(key: str, columns: Sequence[str]) -> str:
    """Beside a measure's own column, the ends of its interval need not name it again."""
    measure, _, end = key.rpartition("_")
    return end if end in ("low", "high") and measure in columns and measure != "difference" else key


def _kind_of(key: str, is_numeric: bool) -> str:
    if is_numeric:
        return "number"
    if key in _OF_CLASSES:
        return "class"
    return "measure" if key == "measure" else "text"


def _cell(value: Any, column: PageColumn, glossary: Glossary) -> Cell:
    if isinstance(value, Real):
        return Cell(_number_text(value, column.term.form))
    text = cell_text(value)
    if column.kind == "measure":
        term = glossary.term(text)
        return Cell(term.words, term.meaning)
    order = name_order(text)
    return Cell(text, order="" if order == text else order)


def _number_text(value: Any, form: str) -> str:
    if value != value:
        return "undefined"
    if form == "percent":
        return f"{value:.1%}"
    if form == "count":
        return f"{value:,.2f}".removesuffix(".00")
    if not isinstance(value, float):
        return str(value)
    if 0 < abs(value) < 0.0005:  # as a small p or threshold, which must not read as 0
        return f"{value:.1g}"
    return f"{value + 0.0:.3f}"  # Adding 0.0 turns -0.0 into 0.0.


# The catalogue of classes, as the JSON that scripts/classes.js reads.

_MOST_BYTES = 4_200_000
_LONGEST = 300  # characters of a text


def _script_data(report: Contents, catalogue: Catalogue) -> tuple[str, list[str]]:
    """JSON that cannot end its element; and, in words, what it has shed in order to fit."""
    other_f1s = _other_f1s(report)
    if report.texts is not None:
        catalogue = _with_texts(catalogue, report.texts)
    text, left_out = _as_json(catalogue, other_f1s), []
    for what, shed in _SHEDDING:
        if len(text.encode(errors="replace")) <= _MOST_BYTES:
            break
        smaller = shed(catalogue)
        if smaller != catalogue:
            catalogue, text = smaller, _as_json(smaller, other_f1s)
            left_out.append(what)
    return text, list(dict.fromkeys(left_out))


def _with_texts(catalogue: Catalogue, texts: Sequence[Any]) -> Catalogue:
    """Only the start of each example's text goes into the page, and no other text does."""

    def start_of(text: Any) -> str:
        return "" if is_missing(text) else printable(clipped(" ".join(str(text).split()), _LONGEST))

    documents = {row: [*cells, start_of(texts[row])] for row, cells in catalogue.documents.items()}
    return catalogue._replace(documents=documents)


def _other_f1s(report: Contents) -> list[dict[str, float]]:
    """By label, the F1 of each class as a label by itself, and that of its choice of children."""
    as_labels = {label: cells["f1"] for label, cells in report.data["per_class"].items()}
    of_choices = {row["parent"]: row["f1"] for row in report.data["errors"]["local"]}
    return [
        {printable(as_text(label)): f1 for label, f1 in scores.items()}
        for scores in (as_labels, of_choices)
    ]


def _as_json(catalogue: Catalogue, other_f1s: list[dict[str, float]]) -> str:
    """Scores are rounded here, since a browser would round a half otherwise than the tables do."""
    classes: list[Any] = []
    for entry in catalogue.classes:
        scores = [*entry.scores, *(f1s.get(entry.label) for f1s in other_f1s)]
        missed, spurious, right = (outcome.documents for outcome in entry.outcomes)
        if not right + spurious:  # Never predicted, it has no precision; and never true, no recall.
            scores[0] = None
        if not right + missed:
            scores[1] = None
        rounded = [None if score is None else round(score, 3) for score in scores]
        classes.append([entry.label, entry.title, entry.parents, rounded, entry.outcomes])
    data = catalogue._asdict() | {"classes": classes}
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")


def _without_other_titles(catalogue: Catalogue) -> Catalogue:
    others = catalogue.others and [(label, "", place) for label, _, place in catalogue.others]
    return catalogue._replace(others=others)


def _without_labels(catalogue: Catalogue) -> Catalogue:
    documents = {row: document[:1] for row, document in catalogue.documents.items()}
    return catalogue._replace(documents=documents)


def _without_others(catalogue: Catalogue) -> Catalogue:
    return catalogue._replace(others=catalogue.others and [])


def _with_details_of(most: int, catalogue: Catalogue) -> Catalogue:
    """Only so many classes, those with most errors, keep their examples and confusions."""
    classes = list(catalogue.classes)
    errors = [entry.outcomes[0].documents + entry.outcomes[1].documents for entry in classes]
    for place in sorted(range(len(classes)), key=errors.__getitem__)[:-most]:
        outcomes = [Outcome(x.documents, [], x.paired, []) for x in classes[place].outcomes]
        classes[place] = classes[place]._replace(outcomes=outcomes)
    used = (row for entry in classes for outcome in entry.outcomes for row in outcome.examples)
    documents = {row: catalogue.documents[row] for row in used}
    return catalogue._replace(classes=classes, documents=documents)


def _with_short_titles(catalogue: Catalogue) -> Catalogue:
    classes = [entry._replace(title=clipped(entry.title, 50)) for entry in catalogue.classes]
    return catalogue._replace(classes=classes)


_DETAILS = "the examples and confusions of the classes with fewest errors"
_SHEDDING: list[tuple[str, Callable[[Catalogue], Catalogue]]] = [
    ("the titles of the classes that it does not list", _without_other_titles),
    ("the labels and texts of example documents", _without_labels),
    ("the codes of the classes that it does not list", _without_others),
    (_DETAILS, partial(_with_details_of, 8_000)),
    (_DETAILS, partial(_with_details_of, 2_000)),
    ("the ends of long titles", _with_short_titles),
]
