"""Readings as options: those that a refusal offers, and those that repeat the one that was used."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._advice import Offer, Option, option
from sklearn_hier.io._records import Account, Records
from sklearn_hier.io._source import READING_OPTIONS
from sklearn_hier.io.tables._candidate import Candidate
from sklearn_hier.io.tables._reading import Reading, column_names, named_places
from sklearn_hier.io.tables._table import OF_LABELS, OF_MATRICES, Table

_MOST_OFFERS = 4
_FIELDS = [field.name for field in fields(Reading)]


def refusal(
    ways: Sequence[Sequence[Candidate]], faults: Sequence[FileFormatError] = ()
) -> FileFormatError:
    """Says what is unclear, and offers the ways to read the files, which come likeliest first.

    `faults` are those of still likelier readings, which a mended file might have.
    """
    open_points = [(file, x.question) for way in ways for file in way for x in file.assumptions]
    file, question = open_points[0]
    texts = [question.text]
    for other, further in [(file, x.question) for file in ways[0] for x in file.assumptions]:
        if further.text != question.text:
            texts.append(f"In {other.source.path}, {further.text}")
    if faults:
        reason = str(faults[0]).partition("\n")[0]
        texts.append(f"The likeliest reading fails at {reason}")
    others = [answer for _, each in open_points for answer in each.other_answers][:1]
    offers = [*map(_offer, ways[: _MOST_OFFERS - len(others)]), *others]
    return file.source.error(question.line, " ".join(dict.fromkeys(texts)), offers)


def _offer(way: Sequence[Candidate]) -> Offer:
    options, answers = [], []
    for file in way:
        for assumption in file.assumptions:
            unsaid = [name for name in assumption.fields if not _is_said_of(file, name)]
            options += file.reading.options(file.table, unsaid)
            answers.append(assumption.answer)
    return Offer(options, "; ".join(dict.fromkeys(answers)))


def _is_said_of(file: Candidate, name: str) -> bool:
    return file.source.says(name) and name not in file.source.for_all


def account_of(file: Candidate, all_files: Sequence[Candidate]) -> Account:
    """How a file was read."""
    table, source, reading = file.table, file.source, file.reading
    sides = [other for other in all_files if other.source.path == source.path]
    names = list(_FIELDS)
    if source.is_truth and any(side.reading.layout != reading.layout for side in sides):
        names.remove("layout")  # the option cannot tell a file's two sides apart
    elif any(side.reading.layout != reading.layout for side in sides):
        names = [x for x in names if x != "layout" or reading.layout not in ("rows", "matrix")]
    if source.container == "filter":  # for a stage, the option would say that it is no filter
        names.remove("layout")
    options = []
    if source.says("encoding") and "encoding" in table.options:
        options.append(Option("encoding", source.encoding, source.path))
    if table.fixed is not None:
        names = [name for name in names if not name.endswith("_column")]
        for name in ("label_column", "score_column"):  # such as the array of an npz file
            if name in table.options:
                for value in getattr(source, name):
                    options.append(Option(source.option_name(name), value, source.path))
        return Account([*options, *reading.options(table, names)], [], {})
    used = {place for side in sides for place in side.reading.places}
    passed_over = [
        table.name(place) or f"column {place + 1}"
        for place, cells in enumerate(table.columns)
        if place not in used and cells.null_count() < len(cells)
    ]
    # Of the reading, only a choice among columns or among meanings can change a score.
    choices = {name: getattr(reading, name) for name in _FIELDS[_FIELDS.index("label_separator") :]}
    if passed_over or len(sides) > 1:
        for name in ("label_column", "score_column"):
            choices[source.option_name(name)] = column_names(table, getattr(reading, name)) or None
    return Account(
        [*options, *reading.options(table, names)], list(dict.fromkeys(passed_over)), choices
    )


def as_it_was_read(file: Candidate, records: Records) -> Table:
    """The file's table, with only the options that bear on its layout."""
    table, classes = file.table, file.source.classes
    if file.reading.layout != "matrix":
        is_of_class_ids = table.fixed is not None  # an array, in which integers stand for classes
        unused = OF_MATRICES - {"classes"} if is_of_class_ids else OF_MATRICES
    elif classes is not None and list(records.classes) != list(classes):
        unused = OF_LABELS | {"classes"}
    else:
        unused = OF_LABELS
    return replace(table, options=table.options - unused)


def check_effect(tables: Sequence[Table]) -> None:
    """Refuse a reading option that none of the files for which it was given can take."""
    for name in READING_OPTIONS:
        given = [table for table in tables if table.source.says(name)]
        for table in given:
            source = table.source
            could_take = given if name in source.for_all else [table]
            if name == "encoding" and name in source.for_all:  # it is for the hierarchy too
                continue
            if not any(name in each.options for each in could_take):
                spelt = option(source.option_name(name))
                raise source.error(
                    None, f"{spelt} has no effect on a file of this kind and layout. Leave it out."
                )


def check_ids_are_somewhere(tables: Sequence[Table]) -> None:
    """A column of ids that is named for all the files need only be in one of them."""
    tables = [table for table in tables if "id_column" in table.source.for_all & table.options]
    names = tables[0].source.id_column if tables else ["none"]
    if names != ["none"] and not any(named_places(x, names, required=False) for x in tables):
        named_places(tables[0], names)  # which says what columns there are
