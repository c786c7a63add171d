"""A table's columns: what their headings say, what is known of their values, and their roles.

Conventions:

- A *place* counts columns from 0. Users count from 1, and so do all messages and options.
- A `Column` works out each fact about its values once, on first use.
- Nothing here decides a role. `_roles.py` does that, and `_objections.py` may then ask.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl

from sklearn_hier._labels import MISSING_MARKS, listed, suggestion
from sklearn_hier._utils.arrays import never_falls, places_in_rows, row_offsets
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._records import Account, Records
from sklearn_hier.io._source import READING_OPTIONS, Offer, Option, option
from sklearn_hier.io.tables._table import (
    LIST_CELL,
    NO_VALUE,
    DistinctCells,
    FileTable,
    as_text,
    cells_in,
    first_marked,
    is_list,
    list_items,
    numbers_in,
    spread,
)

_LABEL = "label|class|code|tag|term|categor(y|ie)|diagnos[ie]s|item|candidate"
_OF_A_SIDE = rf"({_LABEL}|l|level|lvl)?e?s?"
_HEADINGS = {
    "id": r"(doc|document|sample|record|report|instance|article|case|patient|item|query|question)?"
    r"ids?|doc|docno|document|identifier|pmids?|qid|query|file|filename",
    "index": "index|unnamed",
    "label": rf"({_LABEL}|y|top|meshmajor)e?s?",
    "true": rf"y?(true|gold|actual|expected|groundtruth|truth|target|reference){_OF_A_SIDE}"
    rf"|({_LABEL})e?s?(true|gold)",
    "pred": rf"y?(pred|predicted|prediction|hat){_OF_A_SIDE}|({_LABEL})e?s?pred(icted)?",
    "score": r".*(score|prob|proba|probabilit(y|ie)|conf|confidence|logit|margin|similarity)s?"
    r"|rel|relevance|grade",
    "query": "qid|query|queryid|questionid",
    "rank": "rank|ranking",
    # These give no role. If a flag names such a column, the lowest number may be the best.
    "order": r"rank|ranking|pos|position|order|.*(dist|distance|loss|cost|error)|[peq]val(ue)?",
    "title": r".*(name|title|description|text|label)",
}
_LEVEL = re.compile(r"(?:level|lvl|tier|(?<![a-z])l)[\W_]*(\d\d?)(?!\d|[.,]\d)", re.I)


def level_number(heading: str) -> int | None:
    """The number in a heading such as level1, true_l2 or Tier 3; None for any other."""
    match = _LEVEL.search(heading)
    return int(match[1]) if match else None


def plain_heading(heading: str) -> str:
    """A heading without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading).lower()


def stem(heading: str) -> str:
    """What headings such as label1, label2 and labelN have in common."""
    return plain_heading(heading).rstrip("0123456789ns")


def has_word_of(heading: str, side: str) -> bool:
    """Whether any word of a heading, such as "final_pred", is one of "true" or of "pred"."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", heading)
    return says(heading, side) or any(says(word, side) for word in words)


@lru_cache(maxsize=10_000)
def says(heading: str, *roles: str) -> bool:
    """Whether columns of one of these roles usually go by this heading."""
    plain = plain_heading(heading)
    for role in roles:
        # "label2" is a heading of labels, but "doc2" is an id.
        word = plain if role in ("id", "query") else plain.rstrip("0123456789")
        if re.fullmatch(_HEADINGS[role], word):
            return True
    return False


# --------------------------------------------------------------------------------------------------
# What is known of a column's values, and how flags name columns.
# --------------------------------------------------------------------------------------------------


#: Columns are compared by their first distinct values, so that more rows of them change nothing.
_VALUES_COMPARED = 2_000
_RANGE = re.compile(r"([1-9][0-9]*)(-([1-9][0-9]*)?)?")
NUMBERS_AS_HEADINGS = "A heading comes before a number, so write 2-2 for the second column."

Places = tuple[int, ...]  # of columns, counted from 0


def shape(text: str) -> str:
    """What the ids or the codes of one scheme share: "doc9" for doc17, and "A9.9" for C50.1."""
    return re.sub(r"\d+", "9", re.sub(r"\b[A-Z](?=\d)", "A", text))


def has_digit(text: str) -> bool:
    return bool(re.search(r"\d", text))


@dataclass
class Known:
    """The texts that are labels beyond doubt."""

    classes: Container[str] = ()  # of the hierarchy
    truth: Records | set[str] = field(default_factory=set)  # once that has been read
    takes_unknown: bool = False  # labels outside the hierarchy are scored, and not refused

    def __contains__(self, label: object) -> bool:
        return label in self.true_labels or label in self.classes

    @cached_property
    def true_labels(self) -> set[str]:
        return self.truth if isinstance(self.truth, set) else set(self.truth.names)


class Column:
    def __init__(
        self, cells: pl.Series, place: int = 0, heading: str = "", is_nameless: bool = True
    ) -> None:
        self.cells, self.place = cells, place
        self.places: tuple[int, ...] = (place,)  # several, for an id that is made of several
        self.heading = heading
        self.is_nameless = is_nameless  # it has no heading, or only lies beyond the last one

    def __str__(self) -> str:
        name = f"the column {self.heading!r}" if self.heading else f"column {self.place + 1}"
        examples = ", ".join(f"{value!r:.30}" for value in itertools.islice(self.values, 2))
        return f"{name} ({examples})" if examples else name

    def is_headed(self, *roles: str) -> bool:
        """Whether it has a usual heading of one of these roles."""
        return says(self.heading, *roles)

    def shares_values(self, other: Column) -> bool:
        return not self.values.keys().isdisjoint(other.values)

    def share_in(self, labels: Container[str]) -> float:
        """The share of its distinct values that are among some labels."""
        return sum(value in labels for value in self.values) / max(len(self.values), 1)

    @cached_property
    def text(self) -> pl.Series:
        """A text for each row, which is "" for an empty cell."""
        cells = self.cells.list.join("\t") if is_list(self.cells) else as_text(self.cells)
        return cells.fill_null("")

    @cached_property
    def filled(self) -> np.ndarray:
        """Marks the rows that have a value."""
        if self.cells.dtype.is_numeric() or not np.isnan(self._all_numbers).any():
            return ~np.isnan(self._all_numbers)
        return ~self.text.is_in(NO_VALUE).to_numpy()

    @cached_property
    def values(self) -> dict[str, None]:
        """Its distinct labels, if it holds labels: also those in lists, and before a score."""
        cells = cells_in(self.cells)
        if self.is_real:  # to find every distinct score would take long, and prove nothing
            cells = cells.head(10 * _VALUES_COMPARED)
        values = []
        for cell in cells.unique(maintain_order=True).drop_nulls().head(_VALUES_COMPARED):
            items = [cell]
            if re.match(LIST_CELL, cell):
                with suppress(ValueError, SyntaxError):
                    items = list_items(cell)
            values += items
            if ":" in cell:
                values += re.findall(r"(.+?):-?\d*\.\d+(?:[\s,;]+|$)", cell)
        return dict.fromkeys(x for x in values if x not in MISSING_MARKS and x != "?")

    @cached_property
    def shapes(self) -> set[str]:
        return set(map(shape, self.values))

    @cached_property
    def _all_numbers(self) -> np.ndarray:
        """Its cells as numbers or NaN. Text whose first values are no numbers is left at that."""
        if not is_list(self.cells):
            first = self.cells.drop_nulls().head(20)
            are_marks = all(cell in NO_VALUE for cell in as_text(first).to_list() if cell)
            if are_marks or not np.isnan(numbers_in(first)).all():
                return numbers_in(self.cells)
        return np.broadcast_to(np.nan, len(self.cells))

    @cached_property
    def numbers(self) -> np.ndarray:
        """Its numbers, if most of its values are numbers. Other rows have NaN."""
        n_numbers = (~np.isnan(self._all_numbers)).sum()
        if n_numbers and 2 * n_numbers > self.filled.sum():
            return self._all_numbers
        return np.broadcast_to(np.nan, len(self.cells))

    @cached_property
    def given_numbers(self) -> np.ndarray:
        return self.numbers[np.isfinite(self.numbers)]

    @property
    def is_numeric(self) -> bool:
        return len(self.given_numbers) > 0

    @cached_property
    def is_real(self) -> bool:
        """Whether it holds numbers that are not all whole."""
        return bool((self.given_numbers != np.round(self.given_numbers)).any())

    @cached_property
    def is_within_0_and_1(self) -> bool:
        numbers = self.given_numbers
        return self.is_numeric and bool(numbers.min() >= 0 and numbers.max() <= 1)

    @property
    def is_binary(self) -> bool:
        return self.is_within_0_and_1 and not self.is_real

    @cached_property
    def holds_marks(self) -> bool:
        """Whether it holds only 0 and 1, or the -1 that some matrices have for "uncertain"."""
        return self.is_numeric and not self.is_real and np.abs(self.given_numbers).max() <= 1

    @property
    def is_empty(self) -> bool:
        return self.cells.null_count() == len(self.cells)

    @property
    def is_probability(self) -> bool:
        return self.is_within_0_and_1 and self.is_real

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it counts from 0 or 1 as a frame's index does, perhaps starting again."""
        numbers = self.numbers
        if numbers[0] not in (0, 1) or (len(numbers) > 1 and numbers[1] == numbers[0]):
            return False
        return bool(((np.diff(numbers) == 1) | (numbers[1:] == numbers[0])).all())

    @property
    def is_headed_as_an_index(self) -> bool:
        """pandas and R save a frame's index without a heading, or under "index" or "Unnamed: 0"."""
        return not self.heading or self.is_headed("index")

    @property
    def is_row_counter(self) -> bool:
        """Whether it is the index that a frame was saved with. Only a header can show that."""
        return self.place == 0 and self.is_headed_as_an_index and self.counts_rows

    @cached_property
    def distinct(self) -> DistinctCells:
        return DistinctCells.of(self.text)

    @property
    def n_distinct(self) -> int:
        return len(self.distinct.values)

    @property
    def is_unique(self) -> bool:
        return self.n_distinct == len(self.cells)

    @cached_property
    def is_grouped(self) -> bool:
        """Whether rows with the same cell stand together."""
        return never_falls(self.distinct.codes)

    def n_shared(self, other: Column) -> int:
        """How many distinct cells the two have in common."""
        if np.array_equal(self.distinct.hashes, other.distinct.hashes):
            return self.n_distinct
        hashes = np.sort(np.append(self.distinct.hashes, other.distinct.hashes), kind="stable")
        return int((hashes[1:] == hashes[:-1]).sum())


def columns_of(table: FileTable) -> list[Column]:
    n_headings = len(table.header or ())
    return [
        Column(cells, place, table.name(place), place >= n_headings or not table.name(place))
        for place, cells in enumerate(table.columns)
    ]


def items_in(table: FileTable, place: int) -> pl.DataFrame:
    """The `row` and the text of each `item` in a column. A list has several, and a gap none."""
    column = table.columns[place]
    texts, lengths = spread(column) if is_list(column) else (as_text(column), 1)
    rows = np.repeat(np.arange(table.height, dtype=np.uint32), lengths)
    items = pl.DataFrame({"row": rows, "item": texts.cast(pl.String)}).drop_nulls()
    dates = table.extras.get("dates")
    if dates and (first := first_marked(items["item"].is_in(dates))) is not None:
        row, date = items.row(first)
        reason = f"a cell holds the date {date}, which may be what Excel made of a code."
        raise table.source.error(table.lines[row], f"{reason} Format it as text, and retype it.")
    return items


def cells_by_row(table: FileTable, place: int) -> list[tuple[str, ...]]:
    """What each row has in a column: nothing, one text, or the items of a list."""
    rows: list[tuple[str, ...]] = [()] * table.height
    for row, item in items_in(table, place).iter_rows():
        rows[row] += (item,)
    return rows


def without_index(table: FileTable, n_needed: int = 2) -> list[Column]:
    """The table's columns, but not a frame's index if enough columns are left without it."""
    if not table.columns:
        raise table.source.error(None, "this is an array of numbers, and names no classes.")
    first, *others = columns = columns_of(table)
    if table.header is None or len(others) < n_needed:
        return columns
    is_beside_ids = not first.heading and any(column.is_headed("id") for column in others)
    return others if first.is_row_counter or is_beside_ids else columns


def joined(columns: Sequence[Column]) -> Column:
    """Columns that are the id together, as one. Their cells are joined by spaces."""
    if len(columns) == 1:
        return columns[0]
    cells = pl.select(pl.concat_str([x.text for x in columns], separator=" ")).to_series()
    column = Column(cells, columns[0].place, columns[0].heading)
    column.places = tuple(column.place for column in columns)
    return column


def counts_up(column: Column, ids: Column | None) -> bool:
    """Whether it numbers each id's rows from 0 or from 1, as ranks do."""
    if ids is None or ids.is_unique or not column.is_numeric or column.is_real:
        return False
    owners, numbers = ids.distinct.codes, column.numbers
    if np.isnan(numbers).any() or numbers.min() not in (0, 1):
        return False
    places = places_in_rows(row_offsets(np.sort(owners)))
    if (numbers[np.lexsort((numbers, owners))] != places + numbers.min()).any():
        return False
    # Whole scores can count down; and 0 beside 1 can be "wrong" beside "right".
    steps = np.diff(numbers[np.argsort(owners, kind="stable")])[places[1:] > 0]
    return not (steps < 0).all() and numbers.max() > 1


def places_of(columns: Sequence[Column]) -> tuple[int, ...]:
    return tuple(sorted(column.place for column in columns))


def called(columns: Sequence[Column], word: str = "and") -> str:
    """Some columns, for a message."""
    if len(columns) > 3:
        return f"{columns[0]}, {columns[1]} {word} {len(columns) - 2:,} more columns"
    return f" {word} ".join(map(str, columns))


def column_names(table: FileTable, places: Places) -> str:
    """The text from which `named_places` gets these columns back."""
    if len(places) > 2 and places == tuple(range(places[0], places[-1] + 1)):
        to_the_end = places[-1] == len(table.columns) - 1
        span = f"{places[0] + 1}-{'' if to_the_end else places[-1] + 1}"
        if span not in (table.header or ()):
            return span
    return ",".join(_column_name(table, place) for place in places)


def _column_name(table: FileTable, place: int) -> str:
    header, heading, number = table.header or [], table.name(place), str(place + 1)
    if heading.isidentifier() and _under_heading(table, heading) == [place]:
        return heading
    return f"{number}-{number}" if any(map(str.isdecimal, header)) else number


def named_places(table: FileTable, given: Sequence[str], required: bool = True) -> Places:
    """The columns that an option names: by heading, by number from 1, or as in 2-5 and 2-."""
    header, width = table.header or [], len(table.columns)
    names = []
    for text in given:
        names += [text] if text in header else text.split(",")
    numbers = [name for name in names if name.isdecimal()]
    if len({number in header for number in numbers}) > 1:
        reason = f"of {listed(numbers)}, only some are headings. {NUMBERS_AS_HEADINGS}"
        raise table.source.error(None, reason)
    places: list[int] = []
    for name in names:
        span = _RANGE.fullmatch(name)
        if header.count(name) == 1:
            places += _under_heading(table, name)
        elif span and int(span[1]) <= int(span[3] or span[1]) <= width:
            last = int(span[3] or width) if span[2] else int(span[1])
            places += range(int(span[1]) - 1, last)
        elif required or name in header:
            count = "several columns" if name in header else "no column"
            has = f"Its columns are {listed(header, 12)}" if header else "It has no header"
            raise table.source.error(
                table.lines[0], f"it has {count} named {name!r}{suggestion(name, header)}. {has}."
            )
    return tuple(dict.fromkeys(places))


def _under_heading(table: FileTable, heading: str) -> list[int]:
    """A heading over the last column also covers the cells beyond it."""
    header = table.header or []
    if header.count(heading) != 1:
        return []
    place = header.index(heading)
    if 0 < place == len(header) - 1:
        return list(range(place, len(table.columns)))
    return [place]


# --------------------------------------------------------------------------------------------------
# What a table's columns are taken for, and how that is put to the user.
#
# A `Reading` is plain data, and each of its fields has the name of the option that sets it. So a
# report can give the options that repeat its reading, and an answer to a question is just more of
# those options.
# --------------------------------------------------------------------------------------------------


_MOST_COLUMNS_SHOWN = 15
_MEANINGS_OF_CELLS = ("label_separator", "missing_marks", "blank_cells", "uncertain_cells")


@dataclass(frozen=True)
class Reading:
    layout: str = "rows"
    id_column: Places = ()  # none, if the rows go by position
    label_column: Places = ()  # or the columns of a 0/1 matrix
    score_column: Places = ()  # scores, ranks or grades
    parent_column: Places = ()
    label_separator: str | None = None
    missing_marks: str | None = None
    blank_cells: int | None = None
    uncertain_cells: int | None = None

    @property
    def places(self) -> Places:
        """The columns that have a role."""
        return (*self.id_column, *self.label_column, *self.score_column, *self.parent_column)


def options_for(table: FileTable, **values: Any) -> list[Option]:
    """Options for this file alone, but none that its container cannot take. Columns are places."""
    options = []
    for name, value in values.items():
        if name.endswith("_column") and isinstance(value, tuple):
            value = column_names(table, value) or None
        if value is not None and name in table.options:
            options.append(Option(table.source.option_name(name), value, table.source.path))
    return options


def answer(table: FileTable, meaning: str, **values: Any) -> Offer:
    """One answer to a question about this file."""
    return Offer(options_for(table, **values), meaning)


def column_question(
    table: FileTable,
    doubt: str,
    mend: str,
    classes: Container[str] = (),
    answers: Sequence[Offer] = (),
) -> FileFormatError:
    """A question that shows the columns, so that nobody need open the file. It suggests none.

    If there is a hierarchy, its `classes` give one more figure for each column.
    """
    columns = columns_of(table)
    rows = [["column", "examples", "distinct", *(["in the hierarchy"] if classes else [])]]
    rows += [_described(column, classes) for column in columns[:_MOST_COLUMNS_SHOWN]]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    lines = [doubt]
    for row in rows:
        words = map(str.ljust, row[:2], widths)
        lines.append("  " + "  ".join([*words, *map(str.rjust, row[2:], widths[2:])]))
    if len(columns) > _MOST_COLUMNS_SHOWN:
        last = f", of which the last is {columns[-1].heading!r:.40}" if table.header else ""
        lines.append(f"  There are {len(columns):,} columns in all{last}.")
    if any(column.heading.isdecimal() for column in columns):
        mend += f" {NUMBERS_AS_HEADINGS}"
    return table.source.error(None, "\n".join([*lines, f"  {mend}"]), answers)


def _described(column: Column, classes: Container[str]) -> list[str]:
    filled = column.text.filter(column.text != "")
    examples = ", ".join(_short(cell, 24) for cell in filled.head(2))
    cells = [f"{column.place + 1} {_short(column.heading, 30)}", examples, f"{filled.n_unique():,}"]
    if classes:
        cells.append(f"{column.share_in(classes):.0%}")
    return cells


def _short(text: str, length: int) -> str:
    """On one line, and without the control characters that a terminal would act on."""
    text = " ".join("".join(x if x.isprintable() else " " for x in text[:200]).split())
    return text if len(text) <= length else f"{text[: length - 3]}..."


def account_of(table: FileTable, reading: Reading, other_sides: Sequence[Reading] = ()) -> Account:
    """How a file was read. If it holds both sides, `other_sides` are its other readings."""
    source = table.source
    values: dict[str, Any] = {
        "encoding": source.encoding if source.says("encoding") else None,
        "sheet": source.sheet,
        "delimiter": table.delimiter,
        "skip_rows": source.skip_rows or None,
        "header": "row-names" if table.has_row_names else table.header is not None,
    }
    values |= {field.name: getattr(reading, field.name) for field in fields(reading)}
    if table.fixed is not None:  # The format gives the roles, but an npz file's array has a name.
        values |= dict.fromkeys(("id_column", "label_column", "score_column"))
        for name in ("label_column", "score_column"):
            values[name] = ",".join(getattr(source, name)) or None
    elif not reading.id_column and "parent_column" not in table.options:
        values["id_column"] = "none"
    if not _can_say_layout(table, reading, other_sides):
        del values["layout"]
    options = options_for(table, **values)
    if table.fixed is not None:
        return Account(options, [], {})

    used = set(itertools.chain(*(side.places for side in (reading, *other_sides))))
    passed_over = [
        table.name(place) or f"column {place + 1}"
        for place, cells in enumerate(table.columns)
        if place not in used and cells.null_count() < len(cells)
    ]
    # Of the reading, only a choice among columns or among meanings can change a score.
    choices = {name: values[name] for name in _MEANINGS_OF_CELLS}
    if passed_over or other_sides:
        for name in ("label_column", "score_column"):
            choices[source.option_name(name)] = column_names(table, values[name]) or None
    spare, answers_in = (
        list(dict.fromkeys(passed_over)),
        reading.label_column + reading.score_column,
    )
    return Account(options, spare, choices, _in_words(table, reading), answers_in)


def _in_words(table: FileTable, reading: Reading) -> str:
    def called(places: Places) -> str:
        if table.header is None:
            return f"column{'s' * (len(places) > 1)} {column_names(table, places)}"
        return listed(dict.fromkeys(table.name(x) or f"column {x + 1}" for x in places), 4)

    labels, numbers = {"levels": "levels"}.get(reading.layout, "labels"), "numbers"
    if reading.layout == "matrix":
        labels = numbers = "classes"
    elif reading.layout in ("scores", "ranks"):
        numbers = reading.layout
    roles = [(labels, reading.label_column), (numbers, reading.score_column)]
    parts = [f"{role} in {called(places)}" for role, places in roles if places]
    ids = f"ids in {called(reading.id_column)}" if reading.id_column else "rows by position"
    return "; ".join([ids, *parts])


def _can_say_layout(table: FileTable, reading: Reading, other_sides: Sequence[Reading]) -> bool:
    # For a stage, the option would say that the file is no filter.
    if table.source.levels or table.source.container == "filter":
        return False
    if all(side.layout == reading.layout for side in other_sides):
        return True
    # The option is for a whole file, but a truth takes no notice of the layouts of scores.
    return not table.source.is_truth and reading.layout in ("scores", "ranks", "pairs")


def check_effect(tables: Sequence[FileTable]) -> None:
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
