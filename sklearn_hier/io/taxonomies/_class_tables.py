"""Hierarchies as tables: list the readings, and keep the one that the evidence proves."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sklearn_hier._utils.missing import MISSING_MARKS
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy._edges import edge_columns, says_parent
from sklearn_hier.io._layout_names import HIERARCHY_LAYOUTS
from sklearn_hier.io._records import Account
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._candidate import Candidate, Question
from sklearn_hier.io.tables._columns import Column, places_of
from sklearn_hier.io.tables._containers import commented_table
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._levels import lies_under, with_like_headings
from sklearn_hier.io.tables._offers import account_of, refusal
from sklearn_hier.io.tables._reading import named_places
from sklearn_hier.io.tables._table import Table, is_list, trimmed
from sklearn_hier.io.tables._top import list_tops
from sklearn_hier.io.taxonomies._table_layouts import taxonomy_of
from sklearn_hier.io.taxonomies._taxonomy import (
    InUse,
    Taxonomy,
    check_stray_tops,
    check_upright,
    nearest_above,
)

OPTIONS = frozenset({"delimiter", "skip_rows", "header", "layout", "id_column", "parent_column"})
_TREE_NUMBER = r"(?i)^[A-Z]\d\d(\.\d+)*$"
_ID_BEFORE_PATH = re.compile(r"^([^\s,;|]+)([,;|]| +[-:] +)", re.M)  # Google's is "7 - A > B"


def read_table_of_classes(
    source: Source, text: str, child_first: bool | None, in_use: InUse
) -> tuple[Taxonomy, Account]:
    if source.layout not in (None, *HIERARCHY_LAYOUTS):
        raise source.error(None, f"a hierarchy's layout is one of {', '.join(HIERARCHY_LAYOUTS)}.")
    table = _split(source, text)
    faults: list[FileFormatError] = []
    ways = _readable(table, child_first, in_use, faults)
    for other_split in table.other_splits:
        if in_use and not any(in_use.has_any(taxonomy.names) for _, taxonomy in ways):
            others = _readable(other_split(), child_first, in_use, faults)
            ways = [way for way in others if in_use.has_any(way[1].names)] or ways
    if not ways:
        raise faults[0]
    if len(ways) > 1:
        counts = [in_use.count_among(taxonomy.names) for _, taxonomy in ways]
        ways = [way for way, count in zip(ways, counts) if count == max(counts)]
    file, taxonomy = ways[0]
    if any(other != taxonomy for _, other in ways):
        question = Question("its rows fit several layouts.", table.lines[0])
        raise refusal([[_as_answer(way, question)] for way, _ in ways])
    if file.assumptions and len(ways) == 1:
        raise refusal([[file]])
    if file.reading.layout in ("edges", "families"):
        check_stray_tops(source, taxonomy, in_use)
    return taxonomy, account_of(file, [file])._replace(passed_over=[])


def _split(source: Source, text: str) -> Table:
    lines = [line for line in text[:20_000].split("\n") if line.strip() and line[0] not in "#!"]
    has_paths = source.path_separator or 2 * sum(" > " in line for line in lines) > len(lines)
    if not has_paths or source.layout not in (None, "paths"):
        return commented_table(source, text)
    # The names in a path hold spaces and commas, so only a mark after an id is a delimiter.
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
    source = replace(source, layout="paths", delimiter=source.delimiter or delimiter)
    return commented_table(source, text)


def _readable(
    table: Table, child_first: bool | None, in_use: InUse, faults: list[FileFormatError]
) -> list[tuple[Candidate, Taxonomy]]:
    table.options = OPTIONS | {"encoding"}
    ways = []
    for top in list_tops([table], in_use)[0]:
        for file in _list_layouts(top, child_first, in_use):
            try:
                taxonomy = taxonomy_of(file)
                if _is_parent_first_by_custom(file, child_first):
                    check_upright(file.source, taxonomy, in_use, file.table.lines[0])
                ways.append((file, taxonomy))
            except FileFormatError as fault:
                faults.append(fault)
    return ways


def _is_parent_first_by_custom(file: Candidate, child_first: bool | None) -> bool:
    is_said = child_first is not None or file.source.named_columns or file.assumptions
    is_headed = file.table.header and edge_columns(file.table.header)
    return file.reading.parent_column == (0,) and not is_said and not is_headed


def _as_answer(file: Candidate, question: Question) -> Candidate:
    reading = file.reading
    names = ("layout", "id_column", "parent_column")
    meanings = {
        "edges": f"classes in column {sum(reading.id_column) + 1}, and their parents in column "
        f"{sum(reading.parent_column) + 1}",
        "families": "each row is a parent with all its children",
        "levels": "each row is a path, with a column for each level",
        "prefix": "each code lies under the longest code that it starts with",
    }
    if any("layout" in assumption.fields for assumption in file.assumptions):
        return file
    meaning = meanings.get(reading.layout, reading.layout)
    return file.assuming(question, meaning, **{name: getattr(reading, name) for name in names})


def _list_layouts(file: Candidate, child_first: bool | None, in_use: InUse) -> list[Candidate]:
    table, source, layout = file.table, file.source, file.source.layout
    classes, parents = (named_places(table, x) for x in (source.id_column, source.parent_column))
    if classes and parents:
        return [file.proved(layout="edges", id_column=classes, parent_column=parents)]
    if classes and layout in ("levels", "paths", "prefix"):
        return [file.proved(layout=layout, id_column=classes)]
    if layout == "paths":
        return [_as_paths(file)]
    if layout == "prefix":
        return [_as_prefix(file, _column_of_codes(file) or file.columns[0])]
    if layout == "levels":
        return [file.proved(layout="levels", id_column=places_of(_level_columns(file)))]
    if layout in ("trees", "families"):
        return [file.proved(layout=layout)]
    if layout is None and child_first is None and _are_tree_numbers(file, in_use):
        return [file.proved(layout="trees")]
    found = [
        file.proved(layout="edges", id_column=(child,), parent_column=(parent,))
        for parent, child in _parent_and_child(file, child_first)
        if classes in ((), (child,)) and parents in ((), (parent,))
    ]
    if layout is None and not (classes or parents) and child_first is None:
        if _are_families(file, in_use):
            found.append(file.proved(layout="families"))
        elif _are_levels(file):
            levels = file.proved(layout="levels", id_column=places_of(_level_columns(file)))
            found = [levels] if len(file.columns) == 2 else [*found, levels]
    return found or _unproved_layouts(file)


def _unproved_layouts(file: Candidate) -> list[Candidate]:
    text = "no heading and no recurring class shows which column holds the parents."
    question = Question(text, file.table.lines[0])
    ways = [file.proved(layout="edges", id_column=(1,), parent_column=(0,))]
    if len(file.columns) > 2:
        ways.append(file.proved(layout="families"))
    if codes := _column_of_codes(file):
        ways = [_as_prefix(file, codes)]
        text = "this is a list of codes, in which no column holds their parents."
        question = Question(text, file.table.lines[0])
    return [_as_answer(way, question) for way in ways]


def _parent_and_child(file: Candidate, child_first: bool | None) -> Iterator[tuple[int, int]]:
    """The pairs of columns that headings, marks or recurring classes show to be edges."""
    table, columns = file.table, file.columns
    headed = edge_columns(table.header) if table.header else None
    if child_first is not None and (headed is None or sorted(headed) == [0, 1]):
        yield (1, 0) if child_first else (0, 1)
    elif headed is not None:
        yield headed
    elif len(columns) <= 2 or (table.delimiter == " " and not table.header):
        if len(columns) > 1 and _has_top_marks(columns[1], columns[0], table.delimiter):
            yield 1, 0
        elif not _is_code_list(file):
            yield 0, 1
    else:
        parents = [column for column in columns if says_parent(column.heading)] or columns
        for parent, child in itertools.product(parents[:20], columns[:20]):
            if parent is not child and _holds_parents(parent, child):
                yield parent.place, child.place


def _has_top_marks(parents: Column, children: Column, delimiter: str | None) -> bool:
    """Whether a missing mark stands for the parent of classes that have children themselves."""
    if delimiter == " " and parents.cells.null_count():  # a lone word could be anything
        return False
    tops = set(children.text.filter(~parents.filled))
    others = set(children.text.filter(parents.filled))
    return tops.isdisjoint(others) and not tops.isdisjoint(parents.text)


def _holds_parents(parents: Column, children: Column) -> bool:
    """Whether its values, but for a root, are among the other column's, and in other rows."""
    if is_list(parents.cells) or is_list(children.cells) or not children.filled.all():
        return False
    values = set(parents.distinct.values) - MISSING_MARKS
    if children.n_distinct < len(values) or (parents.text == children.text).sum() > 1:
        return False
    n_outside = len(values - set(children.distinct.values))
    return n_outside < len(values) and (n_outside <= 1 or says_parent(parents.heading))


def _is_code_list(file: Candidate) -> bool:
    """Whether two columns name the same classes, as a code and its title do."""
    if len(file.columns) < 2:
        return False
    first, second = file.columns[:2]
    are_paired = min(first.n_distinct, second.n_distinct) > 0.8 * len(first.cells)
    if not are_paired or 10 * first.n_shared(second) > len(first.cells):
        return False
    return _column_of_codes(file) is not None or any(says(x.heading, "title") for x in file.columns)


def _column_of_codes(file: Candidate) -> Column | None:
    """The column in which most values start with another, if one has a third of such values."""

    def n_nested(column: Column) -> int:
        if is_list(column.cells) or 2 * column.n_distinct <= len(column.cells):
            return 0
        codes = set(column.distinct.values)
        return sum(" " not in x and bool(nearest_above(x, codes, lambda y: y[:-1])) for x in codes)

    columns = [x for x in file.columns if not x.counts_rows] or file.columns
    best = max(columns, key=n_nested)
    return best if 3 * n_nested(best) >= best.n_distinct else None


def _as_prefix(file: Candidate, codes: Column) -> Candidate:
    return file.proved(layout="prefix", id_column=(codes.place,))


def _as_paths(file: Candidate) -> Candidate:
    """The paths have the separator in most rows. A column that differs in each holds their ids."""
    separator = (file.source.path_separator or ">").strip() or " "
    columns = [column for column in file.columns if not is_list(column.cells)]

    def likeness_to_paths(column: Column) -> tuple[bool, bool, bool]:
        has_separator = column.text.str.contains(separator, literal=True)
        is_address = column.text.str.contains("://", literal=True).any()
        return has_separator.any(), not is_address, not column.is_numeric

    paths = max(columns, key=likeness_to_paths)
    ids = [x for x in columns if x.is_unique and not x.n_shared(paths)]
    ids = [x for x in ids if not x.text.str.contains(" ", literal=True).any()]
    return file.proved(layout="paths", id_column=(*places_of(ids[:1]), paths.place))


def _are_tree_numbers(file: Candidate, in_use: InUse) -> bool:
    """Whether the rows are MeSH's headings with their tree numbers. ICD's codes look the same."""
    if len(file.columns) != 2 or (file.table.header and edge_columns(file.table.header)):
        return False
    headings, numbers = file.columns
    if not numbers.text.str.contains(_TREE_NUMBER).all() or not numbers.is_unique:
        return False
    above = numbers.text.str.to_uppercase().str.extract(r"^(.*)\.\d+$")
    are_nested = above.is_in(numbers.text.str.to_uppercase().implode()).any()
    return are_nested and not headings.n_shared(numbers) and not in_use.has_any(numbers.values)


def _are_families(file: Candidate, in_use: InUse) -> bool:
    """Whether each row has another parent, and few children have several."""
    table, parents = file.table, file.columns[0]
    if table.header or table.delimiter == " " or len(file.columns) < 3 or not parents.is_unique:
        return False
    rows = {tuple(trimmed(row)) for row in table.rows()}
    children = Counter(child for row in rows for child in row[1:])
    if None in children or not parents.filled.all():
        return False
    if in_use.has_any(parents.values) and not in_use.has_any(map(str, children)):
        return False  # these are codes, with their titles
    n_again = children.total() - len(children)
    is_ragged = len(set(map(len, rows))) > 1
    return 4 * n_again <= children.total() if is_ragged else n_again == 0


def _level_columns(file: Candidate) -> Sequence[Column]:
    """Those with like headings, such as Tier 1 and Tier 2; or else those that hold text."""
    words = [column for column in file.columns if not column.is_numeric]
    return with_like_headings(file.columns) or words or file.columns


def _are_levels(file: Candidate) -> bool:
    """Whether each column lies under the one before, and has other classes."""
    table, columns = file.table, [x for x in _level_columns(file) if x.filled.any()]
    if len(columns) < 2 or columns[0].is_unique or (table.delimiter == " " and not table.header):
        return False
    if len(columns) == 2 and not with_like_headings(columns):  # these are edges
        return False
    return all(
        lies_under(lower, upper) and 2 * upper.n_shared(lower) < lower.n_distinct
        for upper, lower in itertools.pairwise(columns)
    )
