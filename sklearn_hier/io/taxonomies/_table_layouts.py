"""Carries out a reading of a table of classes. There is one function for each layout."""

from __future__ import annotations

from collections import Counter

from sklearn_hier._labels import folded
from sklearn_hier._utils.missing import MISSING_MARKS
from sklearn_hier.io._advice import option
from sklearn_hier.io.tables._build import LEVEL_SEPARATOR
from sklearn_hier.io.tables._candidate import Candidate
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.tables._table import Table, as_text, is_list
from sklearn_hier.io.taxonomies._taxonomy import Taxonomy, nearest_above


def taxonomy_of(file: Candidate) -> Taxonomy:
    return _LAYOUTS[file.reading.layout](file)


def _cells(table: Table, place: int) -> list[str]:
    if place >= len(table.columns) or is_list(table.columns[place]):
        return [""] * table.height
    return as_text(table.columns[place]).fill_null("").to_list()


def _titles(file: Candidate, classes: list[str]) -> dict[str, str]:
    """The names beside the codes: under a usual heading, or else the only text that differs."""
    others = [x for x in file.columns if x.place not in file.reading.places and not x.is_numeric]
    headed = [column for column in others if says(column.heading, "title")]
    distinct = [column for column in others if 2 * column.n_distinct > len(column.cells)]
    if not headed and len(distinct) != 1:
        return {}
    titles = _cells(file.table, (headed or distinct)[0].place)
    return {label: title for label, title in zip(classes, titles) if title}


def _edges(file: Candidate) -> Taxonomy:
    """A child and its parent in each row. A missing mark for the parent marks a top class."""
    table, reading = file.table, file.reading
    children, parents = (_cells(table, x[0]) for x in (reading.id_column, reading.parent_column))
    no_parent = MISSING_MARKS - set(children) | {""}  # NA can also be Namibia
    is_child_first = reading.id_column < reading.parent_column
    too_long = _cells(table, 2) if table.delimiter == " " and not table.header else None
    taxonomy = Taxonomy(titles=_titles(file, children))
    for row, (line, child, parent) in enumerate(zip(table.lines.tolist(), children, parents)):
        is_title = is_child_first and not parent and " " in child and row == 0 and not table.header
        if not child and parent and parents[row + 1 : row + 2] == [parent]:
            continue  # a class above the rows of its children
        if not child or is_title or (too_long and too_long[row]):
            raise table.source.error(
                line,
                f"an edge is two labels, but this row is {table.shown(row)}. Separate labels that "
                f"have spaces by a tab; for a list of paths, pass {option('path_separator')}.",
            )
        taxonomy.add(None if parent in no_parent else parent, child, line)
    return taxonomy


def _families(file: Candidate) -> Taxonomy:
    """A parent and all its children in each row."""
    table, taxonomy = file.table, Taxonomy()
    rows = [list(filter(None, cells)) for cells in table.rows()]
    children = {child for row in rows for child in row[1:]}
    for line, (parent, *own) in zip(table.lines.tolist(), rows):
        if not own and parent not in children:
            reason = f"{parent!r:.80} has no parent and no children. If it is a title, remove it."
            raise table.source.error(line, reason)
        taxonomy.classes.append(parent)
        for child in own:
            taxonomy.add(parent, child, line)
    return taxonomy


def _trees(file: Candidate) -> Taxonomy:
    """MeSH's headings with their tree numbers. A heading with several numbers is one class."""
    table = file.table
    headings, numbers = _cells(table, 0), [number.upper() for number in _cells(table, 1)]
    by_number = dict(zip(numbers, headings))
    taxonomy = Taxonomy(classes=headings, rootless=True)
    for line, heading, number in zip(table.lines.tolist(), headings, numbers):
        above = nearest_above(number, by_number, lambda code: code.rpartition(".")[0])
        if above is not None and by_number[above] != heading:
            taxonomy.add(by_number[above], heading, line)
    return taxonomy


def _prefix(file: Candidate) -> Taxonomy:
    """Each code lies under the longest code that it starts with."""
    table = file.table
    codes = _cells(table, file.reading.id_column[0])
    taxonomy, distinct = Taxonomy(titles=_titles(file, codes)), set(codes)
    for line, code in zip(table.lines.tolist(), codes):
        if not code:
            raise table.source.error(line, "this row has no code.")
        taxonomy.add(nearest_above(code, distinct, lambda text: text[:-1]), code, line)
    if not taxonomy.edges:
        raise table.source.error(table.lines[0], "no code starts with another, so none is nested.")
    return taxonomy


def _levels(file: Candidate) -> Taxonomy:
    """A path in each row. A class goes by its name, or by its path if others have that name."""
    table = file.table
    paths: dict[tuple[str, ...], int] = {}  # with their lines
    columns = [_cells(table, place) for place in file.reading.id_column]
    for line, row in zip(table.lines.tolist(), zip(*columns)):
        steps = list(row)
        while steps and (steps[-1] in MISSING_MARKS or steps[-2:-1] == steps[-1:]):
            steps.pop()
        if "" in steps:
            raise table.source.error(line, "this path has a gap. Fill it, or close it up.")
        for depth in range(1, len(steps) + 1):
            paths.setdefault(tuple(steps[:depth]), line)
    _check_spelt_alike(table, paths)
    uses = Counter(path[-1] for path in paths)
    names = {
        path: path[-1] if uses[path[-1]] == 1 else LEVEL_SEPARATOR.join(path) for path in paths
    }
    taxonomy = Taxonomy(namesakes=uses.keys() - set(names.values()))
    for path, line in paths.items():
        taxonomy.add(names.get(path[:-1]), names[path], line)
    return taxonomy


def _check_spelt_alike(table: Table, paths: dict[tuple[str, ...], int]) -> None:
    """Each row spells its ancestors anew, and a slip would split a class in two."""
    spellings: dict[tuple[str, ...], str] = {}
    for (*above, name), line in paths.items():
        first = spellings.setdefault((*above, folded(name)), name)
        if first != name and not table.source.literal:
            mend = f"Spell them alike; or pass {option('literal', True)}."
            raise table.source.error(line, f"{name!r} is nearly {first!r}. {mend}")


def _paths(file: Candidate) -> Taxonomy:
    """A path in each row. An id beside it is another spelling of the path."""
    table, reading = file.table, file.reading
    paths = _cells(table, reading.id_column[-1])
    separator = table.source.path_separator or LEVEL_SEPARATOR.strip()
    taxonomy = Taxonomy(classes=list(filter(None, paths)), path_separator=separator)
    for place in reading.id_column[:-1]:
        taxonomy.spellings |= {
            x: path for x, path in zip(_cells(table, place), paths) if x and path
        }
    return taxonomy


_LAYOUTS = {
    "edges": _edges,
    "families": _families,
    "levels": _levels,
    "paths": _paths,
    "prefix": _prefix,
    "trees": _trees,
}
