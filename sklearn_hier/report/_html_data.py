"""The catalogue of classes, as the JSON that scripts/classes.js reads."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from sklearn_hier._labels import as_text, is_missing
from sklearn_hier._tables import clipped, printable
from sklearn_hier.inspection._catalogue import Catalogue, Outcome
from sklearn_hier.report._contents import Contents

_MOST_BYTES = 4_200_000
_LONGEST = 300  # characters of a text


def script_data(report: Contents, catalogue: Catalogue) -> tuple[str, list[str]]:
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
