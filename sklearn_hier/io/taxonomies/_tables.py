"""Hierarchies as tables, in any container.

Flags, headings and position give the layout and the roles of the columns. Values never do, since a
column of depths passes for the parents. They can only object, and then the user is asked. What a
flag says is not questioned, and a line of flags is offered only after it has been tried.

The module has three parts, in the order of the work: the roles, one function for each layout that
turns rows into a `Taxonomy`, and the objections.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from sklearn_hier._labels import MISSING_MARKS, folded
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy._edges import edge_columns, says_parent, tops_and_leaves
from sklearn_hier.hierarchy._graph import are_level_names
from sklearn_hier.io._records import Account
from sklearn_hier.io._source import HIERARCHY_LAYOUTS, Offer, Option, Source, option
from sklearn_hier.io.tables._columns import (
    Column,
    Places,
    Reading,
    account_of,
    answer,
    cells_by_row,
    check_effect,
    column_question,
    items_in,
    level_number,
    named_places,
    plain_heading,
    says,
    without_index,
)
from sklearn_hier.io.tables._containers import commented_table, with_headers
from sklearn_hier.io.tables._read import LEVEL_SEPARATOR
from sklearn_hier.io.tables._table import FileTable, first_marked, is_list, occurs, trimmed
from sklearn_hier.io.taxonomies._taxonomy import DIRECTIONS, InUse, Taxonomy, upside_down

#: The reading options of a table of classes. Its container may take fewer.
OPTIONS = frozenset(
    {"sheet", "delimiter", "skip_rows", "header", "layout", "id_column", "parent_column"}
)
_TREE_NUMBER = r"(?i)^[A-Z]\d\d(\.\d+)*$"
_ID_BEFORE_PATH = re.compile(r"^([^\s,;|]+)([,;|]| +[-:] +)", re.M)  # Google's is "7 - A > B"
_MOST_COLUMNS_TRIED = 20


def split_classes(source: Source, text: str) -> FileTable:
    """The rows of a text. Paths hold spaces and commas, so only a mark after an id parts cells."""
    lines = [line for line in text[:20_000].split("\n") if line.strip() and line[0] not in "#!"]
    has_paths = source.path_separator or 2 * sum(" > " in line for line in lines) > len(lines)
    if not has_paths or source.layout not in (None, "paths") or source.parent_column:
        return commented_table(source, text)
    headings = re.split(r"[,;|]", lines[0]) if lines else []
    if len(headings) > 1 and any(map(_says_path, headings)):
        mark = lines[0][len(headings[0])]
        return commented_table(replace(source, delimiter=source.delimiter or mark), text)
    starts = [match for match in map(_ID_BEFORE_PATH.match, lines) if match]
    starts = [match for match in starts if match[2] != source.path_separator]
    delimiter = "\t"
    if len({match[1] for match in starts}) > max(1, 0.6 * len(lines)):
        mark = starts[-1][2]
        widths = {re.sub('"[^"]*"', "", match.string).count(mark) for match in starts[1:]}
        if len(mark) == len(widths) == 1:
            delimiter = mark
        else:
            text = _ID_BEFORE_PATH.sub("\\1\t", text)
    return commented_table(replace(source, delimiter=source.delimiter or delimiter), text)


def read_table_of_classes(
    table: FileTable, child_first: bool | None, in_use: InUse
) -> tuple[Taxonomy, Account]:
    source = table.source
    if source.layout not in (None, *HIERARCHY_LAYOUTS):
        raise source.error(None, f"a hierarchy's layout is one of {', '.join(HIERARCHY_LAYOUTS)}.")
    table.options = (table.options & OPTIONS) | {"encoding", "layout", "id_column", "parent_column"}
    check_effect([table])
    if source.header is None and any(map(_says_path, table.row(0))):
        table.source = replace(source, header=True)
    (table,) = with_headers([table])

    file = _File(table, child_first, in_use)
    reading = _roles(file)
    _check_roles(file, reading)
    taxonomy = _LAYOUTS[reading.layout](file, reading)
    _check_taxonomy(file, reading, taxonomy)
    return taxonomy, account_of(table, reading)._replace(passed_over=[])


class _File:
    """A table of classes, with what is known beside it, and the questions that can be put."""

    def __init__(self, table: FileTable, child_first: bool | None, in_use: InUse) -> None:
        self.table, self.source = table, table.source
        self.child_first, self.in_use = child_first, in_use
        self.columns = without_index(table)
        self.lines: list[int] = table.lines.tolist()
        self.separator = self.source.path_separator or LEVEL_SEPARATOR.strip()

    def column(self, place: int) -> Column:
        return next(
            (x for x in self.columns if x.place == place), Column(self.table.columns[place])
        )

    def cells(self, place: int) -> list[str]:
        """A column's cells, with "" for an empty one."""
        items = items_in(self.table, place)
        if (first := first_marked(items["row"].is_duplicated())) is not None:
            line = self.lines[items["row"][first]]
            raise self.source.error(line, f"column {place + 1} holds a list, and not a class.")
        blank = pl.repeat("", self.table.height, eager=True)
        return blank.scatter(items["row"], items["item"]).to_list()

    def passed_over(self, reading: Reading) -> list[Column]:
        return [column for column in self.columns if column.place not in reading.places]

    @cached_property
    def may_have_header(self) -> bool:
        """Whether the first row, though it was taken for data, stands apart as a header does."""
        table = self.table
        if table.header is not None or self.source.header is not None or table.height < 3:
            return False
        if "header" not in table.options:
            return False
        rest = table.taken(slice(1, None)).columns
        if any(occurs(cell, rest) for cell in table.row(0) if cell):  # as in most files
            return False
        rows = [
            {step.strip() for cell in row if cell for step in cell.split(self.separator)}
            for row in table.rows()
        ]
        uses = Counter(itertools.chain.from_iterable(rows))
        is_apart = (all(uses[name] == 1 for name in row) for row in rows)
        if not next(is_apart) or any(is_apart):
            return False
        if self.in_use:
            return not any(map(self.in_use.is_a_label, rows[0]))
        return table.height > 20 or len(self.columns) > 2

    def with_header_said(self, offers: Sequence[Offer]) -> list[Offer]:
        """The same answers, each for both kinds of first row if that is unclear too."""
        if not self.may_have_header:
            return list(offers)
        return [
            Offer(
                [*offer.options, Option("header", is_header, self.source.path)],
                "; ".join(filter(None, [offer.meaning, f"the first row is {what}"])),
            )
            for offer in offers
            for is_header, what in ((True, "a header"), (False, "data"))
        ]

    def question(self, doubt: str, mend: str = "") -> FileFormatError:
        """Shows the columns. The layouts that need no choice among them come as lines of flags."""
        advice = self.source.advice
        mend = mend or (
            f"Name the classes with {advice('id_column', 'COLUMN')} and their parents with "
            f"{advice('parent_column', 'COLUMN')}. For a column at each level, name those with "
            f"{option('id_column')} and add {advice('layout', 'levels')}."
        )
        offers = self.with_header_said([*self._as_levels(), *self._as_codes()])
        return column_question(self.table, doubt, mend, answers=offers)

    def _as_levels(self) -> list[Offer]:
        if len(self.columns) < 3 or not _are_nested(self.columns):
            return []
        meaning = "each row is a path, with a column for each level"
        return self.tried(meaning, layout="levels", id_column=_places(self.columns))

    def _as_codes(self) -> list[Offer]:
        offers = []
        for column in filter(_nests_by_prefix, self.columns[:_MOST_COLUMNS_TRIED]):
            meaning = (
                f"each code in column {column.place + 1} lies under the longest it starts with"
            )
            offers += self.tried(meaning, layout="prefix", id_column=(column.place,))
        return offers

    def tried(self, meaning: str, **roles: Any) -> list[Offer]:
        """An answer, if the file can be read that way."""
        reading = Reading(**roles)
        try:
            taxonomy = _LAYOUTS[reading.layout](self, reading)
            taxonomy.hierarchy(self.source, "error", "auto", self.in_use)
        except FileFormatError:
            return []
        if self.in_use and not self.in_use.has_any([*taxonomy.names, *taxonomy.titles.values()]):
            return []
        return [answer(self.table, meaning, **roles)]


def _places(columns: Sequence[Column]) -> Places:
    return tuple(column.place for column in columns)


# The roles


def _roles(file: _File) -> Reading:
    table, source = file.table, file.source
    classes, parents = (named_places(table, x) for x in (source.id_column, source.parent_column))
    layout = "edges" if parents else source.layout or _layout(file, classes)
    if layout == "edges":
        return _edge_roles(file, classes, parents)
    if layout == "levels":
        classes = classes or _level_places(file) or _places(file.columns)
    elif layout == "paths":
        classes = classes or _path_places(file)
    elif layout == "prefix":
        classes = classes or _code_places(file.columns) or _places(file.columns[:1])
    elif len(file.columns) < 2:
        raise file.question(f"the layout {layout} needs two columns or more.")
    else:
        classes = ()
    return Reading(layout, id_column=classes)


def _layout(file: _File, classes: Places) -> str:
    """The layout that a mark, the headings or the table's width gives."""
    table, columns = file.table, file.columns
    has_parents = any(says_parent(column.heading) for column in columns)
    if file.source.path_separator or (not has_parents and any(map(_has_arrows, columns))):
        return "paths"
    if has_parents or classes or file.child_first is not None:
        return "edges"
    if _level_places(file):
        return "levels"
    if _are_tree_numbers(file):
        return "trees"
    # Between spaces, a third word is more likely part of a name than another child.
    if len(columns) > 2 and table.header is None and table.delimiter != " ":
        return "families"
    return "edges"


def _edge_roles(file: _File, classes: Places, parents: Places) -> Reading:
    table, columns = file.table, file.columns
    headed = _headed_edges(file)
    is_two_columns = len(columns) == 2 or (table.delimiter == " " and table.header is None)
    if classes or parents:
        rest = [column for column in columns if column.place not in (*classes, *parents)]
        if len(rest) == 1:
            classes, parents = classes or _places(rest), parents or _places(rest)
        parents = parents or _places([x for x in rest if says_parent(x.heading)])
        classes = classes or (headed[1:] if headed[:1] == parents else _code_places(rest))
    elif headed and (file.child_first is None or not is_two_columns):
        parents, classes = headed[:1], headed[1:]
    elif is_two_columns or file.child_first is not None:
        first, second = _places(columns[:1]), _places(columns[1:2])
        parents, classes = (second, first) if file.child_first else (first, second)
    if len(parents) != 1 or len(classes) != 1 or parents == classes:
        raise file.question("it does not say which columns hold the classes and their parents.")
    return Reading("edges", id_column=classes, parent_column=parents)


def _headed_edges(file: _File) -> Places:
    """The parents' column and then the classes', if the headings name them."""
    columns = file.columns
    if found := edge_columns([column.heading for column in columns]):
        return _places([columns[place] for place in found])
    parents = [column for column in columns if says_parent(column.heading)]
    classes = _code_places([column for column in columns if column not in parents])
    return (*_places(parents), *classes) if len(parents) == len(classes) == 1 else ()


def _code_places(columns: Sequence[Column]) -> Places:
    """The one column under a heading such as id, hscode or Job Code, if there is one."""
    headed = [x for x in columns if plain_heading(x.heading).endswith(("id", "code"))]
    return _places(headed) if len(headed) == 1 else ()


def _level_places(file: _File) -> Places:
    """The columns under numbered level headings, from the top down."""
    numbered = [(level_number(column.heading), column.place) for column in file.columns]
    levels = sorted((number, place) for number, place in numbered if number is not None)
    if len(dict(levels)) < len(levels):
        raise file.question("several of its columns are headed as the same level.")
    return tuple(place for _, place in levels) if len(levels) > 1 else ()


def _path_places(file: _File) -> Places:
    """The ids, if there are any, and then the paths, which their heading or separator marks."""
    columns, mark = file.columns, file.separator.strip() or " "
    paths = [column for column in columns if _says_path(column.heading)]
    paths = paths or [
        column
        for column in columns
        if column.text.str.contains(mark, literal=True).any()
        and not column.text.str.contains("://", literal=True).any()
    ]
    paths = columns if len(columns) == 1 else paths
    if len(paths) != 1:
        mend = f"Name it with {file.source.advice('id_column', 'COLUMN')}, after any column of ids."
        raise file.question("it does not say which column holds the paths.", mend)
    others = [column for column in columns if column is not paths[0]]
    ids = _code_places(others) or _places(others[:1])
    # What repeats, such as a depth, cannot be another spelling of a path.
    return (*(place for place in ids if file.column(place).is_unique), paths[0].place)


def _says_path(heading: str | None) -> bool:
    return bool(re.fullmatch(r"(full|category|class|label)?paths?", plain_heading(heading or "")))


def _has_arrows(column: Column) -> bool:
    return 2 * column.text.str.contains(" > ", literal=True).sum() > len(column.cells)


def _are_tree_numbers(file: _File) -> bool:
    """Whether the rows have the form of MeSH's file. ICD's codes look the same, but are labels."""
    if len(file.columns) != 2 or _headed_edges(file):
        return False
    headings, numbers = file.columns
    if not numbers.text.str.contains(_TREE_NUMBER).all() or not numbers.is_unique:
        return False
    above = numbers.text.str.to_uppercase().str.extract(r"^(.*)\.\d+$")
    are_nested = above.is_in(numbers.text.str.to_uppercase().implode()).any()
    return are_nested and not headings.n_shared(numbers) and not file.in_use.has_any(numbers.values)


# The layouts


def _edges(file: _File, reading: Reading) -> Taxonomy:
    """A child and its parent in each row. A missing mark for the parent marks a top class."""
    table, children = file.table, file.cells(reading.id_column[0])
    parents = cells_by_row(table, reading.parent_column[0])  # Parquet may have a list of them.
    classes = set(children)
    no_parent = MISSING_MARKS - classes  # NA can also be Namibia
    is_child_first = reading.id_column < reading.parent_column
    is_spaced = table.delimiter == " " and not table.header and len(table.columns) > 2
    third_words = table.columns[2].is_not_null().to_list() if is_spaced else [False] * table.height
    taxonomy = Taxonomy(titles=_titles(file, reading, children))
    for row, (line, child, own) in enumerate(zip(file.lines, children, parents)):
        is_title = is_child_first and not own and " " in child and row == 0 and not table.header
        if not child and own and parents[row + 1 : row + 2] == [own]:
            continue  # a class above the rows of its children
        if not child or is_title or third_words[row]:
            raise file.source.error(
                line,
                f"an edge is two labels, but this row is {table.shown(row)}. Separate labels that "
                f"have spaces by a tab; for a list of paths, pass {option('path_separator')}.",
            )
        if not own:
            taxonomy.add(None, child)
        for parent in own:
            # pandas writes whole numbers as 7.0 in a column that has gaps.
            if parent not in classes and re.fullmatch(r"\d+\.0", parent) and parent[:-2] in classes:
                parent = parent[:-2]
            taxonomy.add(None if parent in no_parent else parent, child, line)
    return taxonomy


def _families(file: _File, reading: Reading) -> Taxonomy:
    """A parent and all its children in each row."""
    columns = [cells_by_row(file.table, column.place) for column in file.columns]
    rows = [list(itertools.chain(*cells)) for cells in zip(*columns)]
    children = {child for row in rows for child in row[1:]}
    taxonomy = Taxonomy()
    for line, row in zip(file.lines, rows):
        if len(row) == 1 and row[0] not in children:
            reason = f"{row[0]!r:.80} has no parent and no children. If it is a title, remove it."
            raise file.source.error(line, reason)
        taxonomy.classes += row[:1]
        for child in row[1:]:
            taxonomy.add(row[0], child, line)
    return taxonomy


def _trees(file: _File, reading: Reading) -> Taxonomy:
    """MeSH's headings with their tree numbers. A heading with several numbers is one class."""
    headings, numbers = (file.cells(column.place) for column in file.columns[:2])
    by_number = dict(zip(map(str.upper, numbers), headings))
    taxonomy = Taxonomy(classes=headings, rootless=True)
    for line, heading, number in zip(file.lines, headings, numbers):
        above = _longest_start(number.upper(), by_number, before=".")
        if above is not None and by_number[above] != heading:
            taxonomy.add(by_number[above], heading, line)
    return taxonomy


def _prefix(file: _File, reading: Reading) -> Taxonomy:
    """Each code lies under the longest code that it starts with."""
    codes = file.cells(reading.id_column[0])
    taxonomy, distinct = Taxonomy(titles=_titles(file, reading, codes)), set(codes)
    for line, code in zip(file.lines, codes):
        if not code:
            raise file.source.error(line, "this row has no code.")
        taxonomy.add(_longest_start(code, distinct), code, line)
    if not taxonomy.edges:
        reason = f"no code in column {reading.id_column[0] + 1} starts with another."
        mend = f"Name the codes with {file.source.advice('id_column', 'COLUMN')}."
        raise column_question(file.table, reason, mend)
    return taxonomy


def _longest_start(code: str, codes: Collection[str], before: str = "") -> str | None:
    """The longest other code that this one starts with, and that ends `before` a mark."""
    ends = (end for end in range(len(code) - 1, 0, -1) if code.startswith(before, end))
    return next((code[:end] for end in ends if code[:end] in codes), None)


def _levels(file: _File, reading: Reading) -> Taxonomy:
    """A path in each row. A class goes by its name, or by its path if others have that name."""
    rows = list(zip(*map(file.cells, reading.id_column)))
    paths = _all_paths(file, rows, is_padded=True)
    depths = {(path[-1], len(path)) for path in paths if path[-1].isdecimal()}
    if len(dict(depths)) < len(depths):  # Each level has its own numbers, so 0,0 is two classes.
        paths = _all_paths(file, rows, is_padded=False)
    spellings: dict[tuple[str, ...], str] = {}
    for (*above, name), line in paths.items():  # A slip in an ancestor would split it in two.
        first = spellings.setdefault((*above, folded(name)), name)
        if first != name and not file.source.literal:
            mend = f"Spell them alike; or, if they are two classes, pass {option('literal', True)}."
            raise file.source.error(line, f"{name!r} is nearly {first!r}. {mend}")
    uses = Counter(path[-1] for path in paths)
    names = {x: x[-1] if uses[x[-1]] == 1 else LEVEL_SEPARATOR.join(x) for x in paths}
    taxonomy = Taxonomy(namesakes=uses.keys() - set(names.values()))
    for path, line in paths.items():
        taxonomy.add(names.get(path[:-1]), names[path], line)
    headings = [file.column(place).heading for place in reading.id_column]
    if file.table.header and are_level_names(headings):
        taxonomy.levels = {name: headings[len(path) - 1] for path, name in names.items()}
    return taxonomy


def _all_paths(
    file: _File, rows: Sequence[Sequence[str]], is_padded: bool
) -> dict[tuple[str, ...], int]:
    """The rows' paths and their starts, with lines. A short path may be padded with its end."""
    paths: dict[tuple[str, ...], int] = {}
    for line, row in zip(file.lines, rows):
        steps = list(row)
        while steps and (steps[-1] in MISSING_MARKS or (is_padded and steps[-2:-1] == steps[-1:])):
            steps.pop()
        if "" in steps:
            raise file.source.error(line, "this path has a gap. Fill it, or close it up.")
        for depth in range(1, len(steps) + 1):
            paths.setdefault(tuple(steps[:depth]), line)
    return paths


def _paths(file: _File, reading: Reading) -> Taxonomy:
    """A path in each row. An id beside it is another spelling of the path."""
    paths = file.cells(reading.id_column[-1])
    taxonomy = Taxonomy(classes=list(filter(None, paths)), path_separator=file.separator)
    for place in reading.id_column[:-1]:
        taxonomy.spellings |= {x: path for x, path in zip(file.cells(place), paths) if x and path}
    return taxonomy


def _titles(file: _File, reading: Reading, classes: list[str]) -> dict[str, str]:
    """The names beside the codes: under a usual heading, or else in the only column of names."""
    texts = [x for x in file.passed_over(reading) if not x.is_numeric and not is_list(x.cells)]
    headed = [x for x in texts if says(x.heading, "title") and not says_parent(x.heading)]
    names = [column for column in texts if 2 * column.n_distinct > len(column.cells)]
    if not headed and len(names) != 1:
        return {}
    return {label: title for label, title in zip(classes, (headed or names)[0].text) if title}


_LAYOUTS = {
    "edges": _edges,
    "families": _families,
    "levels": _levels,
    "paths": _paths,
    "prefix": _prefix,
    "trees": _trees,
}


# The objections


def _check_roles(file: _File, reading: Reading) -> None:
    """Ask if the cells do not look like what their headings or their places made of them."""
    source = file.source
    if source.parent_column or (source.id_column and reading.layout != "edges"):
        return
    if reading.layout == "edges":
        parents, children = (file.column(x[0]) for x in (reading.parent_column, reading.id_column))
        _object_to_numbers_by_level(file, parents, children)
        _object_to_parents_from_elsewhere(file, reading, parents, children)
        if _is_parent_first_by_custom(file, reading):
            _object_to_marks_of_tops(file, parents, children)
            _object_to_codes_and_titles(file, parents, children)
    elif reading.layout == "families" and source.layout is None:
        _object_to_families(file)
    elif reading.layout == "levels":
        _object_to_levels(file, reading)


def _check_taxonomy(file: _File, reading: Reading, taxonomy: Taxonomy) -> None:
    """Ask if the edges, as they were read, are likely not those that were meant."""
    source, line = file.source, file.lines[0]
    if _is_parent_first_by_custom(file, reading) and (sign := upside_down(taxonomy, file.in_use)):
        raise source.error(line, sign, file.with_header_said(DIRECTIONS))
    if reading.layout in ("edges", "families") and not source.literal:
        _object_to_misspelt_parents(source, taxonomy)
    if reading.layout in ("edges", "levels") and source.layout is None and not source.literal:
        _object_to_a_footnote(file, taxonomy)
    if file.may_have_header:
        doubt = f"{file.table.shown(0)} is joined to no other row. Is it a header?"
        raise source.error(line, doubt, file.with_header_said([Offer([], "")]))
    if not source.named_columns and reading.layout != "paths":
        _object_to_labels_passed_over(file, reading, taxonomy)


def _is_parent_first_by_custom(file: _File, reading: Reading) -> bool:
    is_said = file.child_first is not None or file.source.named_columns
    return reading.layout == "edges" and not is_said and not _headed_edges(file)


def _object_to_numbers_by_level(file: _File, parents: Column, children: Column) -> None:
    """Where each level is numbered from 0, the first row says that 0 lies under 0. Some lists mark
    a root in that way, but then the labels in use are mostly leaves."""
    own_parents = [x for x in parents.text.filter(parents.text == children.text) if x.isdecimal()]
    if not own_parents:
        return
    if file.in_use:
        is_suspect = file.in_use.has_any(parents.text.filter(parents.text != children.text))
    else:
        is_suspect = not says_parent(parents.heading)
    if is_suspect:
        advice = file.source.advice
        raise column_question(
            file.table,
            f"{own_parents[0]} is its own parent, as when each level has numbers of its own.",
            "If so, give each class a name that no other has. If a number means the same class in "
            f"both columns, name them with {option('id_column')} and {advice('parent_column')}.",
        )


def _object_to_parents_from_elsewhere(
    file: _File, reading: Reading, parents: Column, children: Column
) -> None:
    """Parents that are given by name beside classes that are given by id make a flat hierarchy."""
    for column in file.passed_over(reading):
        n_shared = parents.n_shared(column)
        is_copy = (column.text == parents.text).filter(parents.text != "").any()
        if n_shared > parents.n_shared(children) + 1 and not is_copy and not column.is_numeric:
            raise file.question(f"its parents are named as in {column}, and not as in {children}.")


def _object_to_marks_of_tops(file: _File, parents: Column, children: Column) -> None:
    """A missing mark stands beside a top class, in the column of the parents."""
    if file.table.delimiter == " " and children.cells.null_count():  # a word alone proves nothing
        return
    if children.filled.all():
        return
    tops = set(parents.text.filter(~children.filled))
    others = set(parents.text.filter(children.filled))
    if tops.isdisjoint(others) and not tops.isdisjoint(children.text):
        doubt = "read as 'parent child', some rows have no child, so it seems upside down."
        raise file.source.error(file.lines[0], doubt, file.with_header_said(DIRECTIONS[:1]))


def _object_to_codes_and_titles(file: _File, first: Column, second: Column) -> None:
    """Read as edges, a list of codes makes each code a top class, with its title for a child."""
    n_rows, has_any = len(first.cells), file.in_use.has_any
    if min(first.n_distinct, second.n_distinct) <= 0.8 * n_rows or not second.filled.all():
        return
    if 10 * first.n_shared(second) > n_rows:
        return
    is_one_side_used = has_any(first.text) and not has_any(second.text)
    has_titles = first.is_headed("title") or second.is_headed("title")
    if is_one_side_used or has_titles or n_rows > 10 or any(map(_nests_by_prefix, file.columns)):
        raise file.question("this seems to be a list of codes, and no column holds their parents.")


def _object_to_families(file: _File) -> None:
    """Without a header, levels and lists of codes look like families. But in families each row has
    another parent, few children have several, and some children are labels."""
    parents, in_use = file.columns[0], file.in_use
    rows = {tuple(trimmed(row)) for row in file.table.rows()}
    children = Counter(child for row in rows for child in row[1:])
    n_again, is_ragged = children.total() - len(children), len(set(map(len, rows))) > 1
    if parents.n_distinct < len(rows):
        sign = "a parent would have several rows"
    elif None in children or not parents.filled.all():
        sign = "some rows have gaps"
    elif n_again > (children.total() / 4 if is_ragged else 0) or any(
        map(_recurs, file.columns[1:])
    ):
        sign = "many children would have several parents"
    elif in_use.has_any(parents.text) and not in_use.has_any(map(str, children)):
        sign = "no child would be a label in use"
    elif _nests_by_prefix(parents) and children.keys().isdisjoint(parents.text):
        sign = "the parents are codes that start with each other"
    else:
        return
    doubt = (
        f"it has no header that names its columns. As rows of a parent and its children, {sign}."
    )
    mend = (
        f"If that is meant, pass {file.source.advice('layout', 'families')}. Otherwise name the "
        f"classes with {option('id_column')} and their parents with {option('parent_column')}."
    )
    raise file.question(doubt, mend)


def _recurs(column: Column) -> bool:
    filled = column.text.filter(column.filled)
    return filled.n_unique() < 0.75 * len(filled)


def _object_to_levels(file: _File, reading: Reading) -> None:
    top = file.column(reading.id_column[0])
    if not _level_places(file) and not _are_nested(file.columns):
        raise file.question("not each of its columns lies under the one before.")
    for column in file.passed_over(reading):
        is_coarser = 1 < column.n_distinct < top.n_distinct and not column.is_numeric
        if is_coarser and column.filled.all() and _n_pairs(column, top) == top.n_distinct:
            raise file.question(f"{column} could be a level above those that are numbered.")


def _object_to_misspelt_parents(source: Source, taxonomy: Taxonomy) -> None:
    """Such a parent would be a further top class, which changes the scores."""
    tops, _ = tops_and_leaves(taxonomy.edges)
    if len(tops) < 2:
        return
    names: dict[str, list[str]] = {}
    for name in dict.fromkeys(itertools.chain.from_iterable(taxonomy.edges)):
        names.setdefault(folded(name), []).append(name)
    for (parent, _), line in taxonomy.edges.items():
        if parent in tops and (twins := [x for x in names[folded(parent)] if x != parent]):
            raise source.error(
                line,
                f"{parent!r} has no parent, and is nearly {twins[0]!r}. Spell them alike; or, if "
                f"they are two classes, pass {option('literal', True)}.",
            )


def _object_to_a_footnote(file: _File, taxonomy: Taxonomy) -> None:
    """A note below the table would be a top class. Beside a root, that changes every score."""
    name, *others = list(filter(None, file.table.row(file.table.height - 1))) or [""]
    if others or name not in taxonomy.classes or file.in_use.is_a_label(name):
        return
    tops, _ = tops_and_leaves(taxonomy.edges)
    is_only_rival = len(tops) == 1 and {*taxonomy.classes} - tops == {name}
    if name not in tops and (is_only_rival or not any(map(str.isalnum, name))):
        raise file.source.error(
            file.lines[-1],
            f"{name!r:.80} has no parent and no children. Remove it if it is a note; or, if it is "
            f"a class, pass {option('literal', True)}.",
        )


def _object_to_labels_passed_over(file: _File, reading: Reading, taxonomy: Taxonomy) -> None:
    others = [column for column in file.passed_over(reading) if reading.id_column]
    if not others or file.in_use.has_any([*taxonomy.names, *taxonomy.titles.values()]):
        return
    for column in others:
        if column.n_distinct > 2 and file.in_use.has_any(column.text):
            raise file.question(f"the labels in use are in {column}, which has no role.")


def _are_nested(columns: Sequence[Column]) -> bool:
    """Whether nearly each value stands beside one value of the column before. "Other" may recur."""
    if columns[0].is_unique:  # These are ids.
        return False
    return all(
        _n_pairs(upper, lower) <= 1.5 * lower.text.filter(lower.filled).n_unique()
        and not (lower.filled & ~upper.filled).any()
        for upper, lower in itertools.pairwise(columns)
    )


def _n_pairs(upper: Column, lower: Column) -> int:
    return len(set(zip(upper.text.filter(lower.filled), lower.text.filter(lower.filled))))


def _nests_by_prefix(column: Column) -> bool:
    """Whether a third of the codes start with another, and those of one depth have one length.
    Without the second test, IAB10 would lie under IAB1."""
    codes = set(column.text)
    if column.counts_rows or 2 * len(codes) <= len(column.cells) or any(" " in x for x in codes):
        return False
    depths: dict[str | None, int] = {None: 0}
    for code in sorted(codes, key=len):
        depths[code] = depths[_longest_start(code, codes)] + 1
    lengths = {(depths[code], len(code)) for code in codes}
    return len(dict(lengths)) == len(lengths) and 3 * sum(depths[x] > 1 for x in codes) >= len(
        codes
    )
