"""Hierarchies as tables: edges, a parent with all its children, NCBI's nodes and MeSH's trees."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from sklearn_hier._labels import folded
from sklearn_hier.hierarchy._edges import edge_columns, looks_upside_down, tops_and_leaves
from sklearn_hier.io._advice import option
from sklearn_hier.io._delimited import choose_separator, split_text
from sklearn_hier.io._entries import PADDING
from sklearn_hier.io._header import REACH, has_digit
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import trimmed

Row = tuple[int, list[str | None]]  # with its line
_NO_PARENT = (None, "\\N", *PADDING)
_TREE_NUMBER = r"[A-Z]\d\d(?:\.\d+)*"
_NCBI_NODE = re.compile(r"^(\d+)\t\|\t(\d+)\t\|", re.M)


class EdgeList(NamedTuple):
    lines: dict[tuple[str, str], int]  # from each (parent, child) to its line
    tops: list[str]
    rootless: bool = False  # even a single top class is no root


def read_table_of_edges(
    source: Source,
    text: str,
    child_first: bool | None,
    literal: bool,
    in_use: Callable[[str], bool] | None,
) -> EdgeList:
    """`in_use` says whether the files to be scored have a label."""
    if _NCBI_NODE.match(text):
        return _ncbi_nodes(source, text)
    as_mesh = re.match(rf"\s*[^\t\n]+;{_TREE_NUMBER} *\n", text)  # its headings have commas
    separator = source.delimiter or (";" if as_mesh else choose_separator(text))
    table = split_text(source, text, separator)
    rows = [(line, trimmed(cells)) for line, cells in zip(table.lines.tolist(), table.rows())]
    rows, columns = _below_header(source, rows)
    if columns is None and child_first is None and (trees := _mesh_trees(source, rows, in_use)):
        return trees
    if columns is None and separator != " " and any(len(cells) > 2 for _, cells in rows):
        families = _families(source, rows)
        if not literal:
            _check_stray_tops(source, families.lines, in_use)
        return families
    if child_first is not None and (columns is None or sorted(columns) == [0, 1]):
        columns = (1, 0) if child_first else (0, 1)
    elif columns is None and any(cells[1:] and cells[1] in _NO_PARENT for _, cells in rows):
        columns = 1, 0
    edges = _pairs(source, rows, columns or (0, 1), separator, text)
    if columns is None and looks_upside_down(list(edges.lines)):
        tops, leaves = map(len, tops_and_leaves(edges.lines))
        raise source.error(
            rows[0][0],
            f"read as 'parent child', the list has {tops:,} top classes and {leaves:,} leaves, "
            f"so it seems upside down. Pass {option('child_first', True)}, or else "
            f"{option('child_first', False)}.",
        )
    if not literal:
        _check_stray_tops(source, edges.lines, in_use)
    return edges


def _below_header(source: Source, rows: list[Row]) -> tuple[list[Row], tuple[int, int] | None]:
    """The rows of data; and the parent's and the child's column, if a header names them."""
    uses = Counter(itertools.chain.from_iterable(cells for _, cells in rows))
    for place, (_, cells) in enumerate(rows[:REACH]):
        filled = list(filter(None, cells))
        if any(uses[cell] > 1 for cell in filled):
            break
        columns = edge_columns([cell or "" for cell in cells])
        others = [
            cell for _, row in rows[place + 1 :][:1000] for cell in row if cell not in _NO_PARENT
        ]
        coded = len(others) > 2 and all(has_digit(str(cell)) for cell in others)
        unlike = coded and len(filled) > 1 and not has_digit("".join(filled))
        unordered = [x.lower() for x in filled] in (["source", "target"], ["from", "to"])
        if columns or unordered or unlike:
            for line, skipped in rows[: place + 1]:
                role = "the header" if skipped is cells else "a title"
                source.note(line, f"{' '.join(filter(None, skipped))!r:.80} is taken for {role}.")
            return rows[place + 1 :], columns
    return rows, None


def _pairs(
    source: Source, rows: list[Row], columns: tuple[int, int], separator: str, text: str
) -> EdgeList:
    edges, raw = EdgeList({}, []), text.split("\n")
    for line, cells in rows:
        parent, child = (cells[place] if place < len(cells) else None for place in columns)
        # An empty cell for the parent marks a top class, but a lone word could be anything.
        lone = len(cells) < 2 and (separator == " " or separator not in raw[line - 1])
        if child is None or lone or (separator == " " and len(cells) > 2 and max(columns) < 2):
            raise source.error(
                line,
                f"an edge is two labels, but this row is {raw[line - 1].strip()!r:.80}. "
                "Separate labels that have spaces by a tab; for a list of paths, pass "
                f"{option('path_separator')}.",
            )
        if parent is None or parent in _NO_PARENT:
            edges.tops.append(child)
        else:
            edges.lines.setdefault((parent, child), line)
    if namesakes := set(_NO_PARENT) & {child for _, child in edges.lines}:  # such as NA, Namibia
        pairs = (
            (line, *(cells[place] for place in columns))
            for line, cells in rows
            if cells[max(columns) :]
        )
        edges.lines.update({(up, down): line for line, up, down in pairs if up in namesakes})  # type: ignore[misc]
    return edges


def _families(source: Source, rows: list[Row]) -> EdgeList:
    """Each row is a parent and all its children, unless a column is plainly something else."""
    heads = Counter(cells[0] for _, cells in rows)
    children = Counter(child for _, cells in rows for child in cells[1:] if child)
    ragged = len({len(cells) for _, cells in rows}) > 1
    shared = sum(count - 1 for count in children.values())
    if heads.total() > len(heads) or None in heads or 4 * shared > children.total() * ragged:
        line, cells = next(row for row in rows if len(row[1]) > 2)
        raise source.error(
            line,
            f"an edge is two labels, but this row has {len(cells)}, and the rows are not each "
            "a parent with all its children. Keep only the columns of parents and children, or "
            "head them parent and child.",
        )
    for line, cells in (row for row in rows if len(row[1]) < 2 and row[1][0] not in children):
        reason = f"{cells[0]!r:.80} has no parent and no children. If it is a title, remove it."
        raise source.error(line, reason)
    lines = {(str(cells[0]), x): line for line, cells in rows for x in cells[1:] if x}
    return EdgeList(lines, [str(cells[0]) for _, cells in rows])


def _ncbi_nodes(source: Source, text: str) -> EdgeList:
    edges = EdgeList({}, [])
    for line, row in enumerate(text.split("\n"), 1):
        if match := _NCBI_NODE.match(row):
            edges.lines[match[2], match[1]] = line
        elif row.strip():
            raise source.error(
                line, f"expected 'id | parent | ...', but found {row!r:.60}. Is it cut off?"
            )
    return edges


def _mesh_trees(
    source: Source, rows: list[Row], in_use: Callable[[str], bool] | None
) -> EdgeList | None:
    """``heading;tree number`` rows. A heading with several numbers is one class."""
    fits = [len(x) == 2 and x[0] and re.fullmatch(_TREE_NUMBER, x[1] or "", re.I) for _, x in rows]
    if not fits or not all(fits[1:]):  # the first row may be a header
        return None
    places = {str(x[1]).upper(): (str(x[0]), line) for (line, x), fit in zip(rows, fits) if fit}
    if len(places) < sum(map(bool, fits)) or any(name in places for name, _ in places.values()):
        return None
    if in_use is not None and any(map(in_use, list(places)[:REACH])):  # they are ICD codes
        return None
    edges = EdgeList({}, [heading for heading, _ in places.values()], rootless=True)
    for number, (heading, line) in places.items():
        while (number := number.rpartition(".")[0]) and number not in places:
            pass
        if number and places[number][0] != heading:
            edges.lines.setdefault((places[number][0], heading), line)
    if edges.lines and not fits[0]:
        source.note(rows[0][0], f"{rows[0][1][0]!r:.80} starts a row that is taken for the header.")
    return edges if edges.lines else None


def _check_stray_tops(
    source: Source, lines: dict[tuple[str, str], int], in_use: Callable[[str], bool] | None
) -> None:
    """A misspelt parent, or an unknown header, would add a top class and change the scores."""
    tops, _ = tops_and_leaves(lines)
    if len(tops) < 2:
        return
    uses = Counter(itertools.chain.from_iterable(lines))
    spellings = Counter(map(folded, uses))
    for place, ((parent, child), line) in enumerate(lines.items()):
        apart = place == 0 and len(tops) == 2 and uses[parent] == uses[child] == 1
        if parent in tops and spellings[folded(parent)] > 1:
            twin = next(x for x in uses if x != parent and folded(x) == folded(parent))
            cause = f"{parent!r} has no parent, and is nearly {twin!r}. Spell them alike"
        elif apart and (
            len(lines) > 20 if in_use is None else not (in_use(parent) or in_use(child))
        ):
            cause = f"'{parent} {child}' is joined to no other row. If it is a header, remove it"
        else:
            continue
        raise source.error(line, f"{cause}; or pass {option('literal', True)}.")
