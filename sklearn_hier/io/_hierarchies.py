"""Hierarchy files: tells the formats apart, and reads edge lists."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import folded
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._arff_header import is_arff, read_header
from sklearn_hier.io._arff_rows import read_rows
from sklearn_hier.io._clus import clus_hierarchy
from sklearn_hier.io._delimited import Delimited, heading
from sklearn_hier.io._hierarchy_errors import hierarchy_errors
from sklearn_hier.io._mulan import read_mulan
from sklearn_hier.io._obo import read_obo
from sklearn_hier.io._text import FilePath, note, read_text

_SUFFIX = "(id|code|label|name|class|node|term)?"
_PARENT = re.compile(f"(parent|broader|super|source|from){_SUFFIX}")
_CHILD = re.compile(f"(child|narrower|sub|target|to)?{_SUFFIX}")


@documented
def read_hierarchy(
    path: FilePath,
    *,
    child_first: bool | None = None,
    path_separator: str | None = None,
    hierarchy_type: str | None = None,
    cycles: str = "error",
    root: Any = "auto",
    literal: bool = False,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Hierarchy:
    """Read an edge list, an OBO ontology, a Clus ARFF header or Mulan XML.

    Parameters
    ----------
    path : path, "icd10" or "icd10cm"
        The format is told from the content. Labels are text.
    child_first : bool, optional
        The edge list has ``child parent`` rows. By default a header decides; without one the
        parent comes first, and a list that looks upside down is refused.
    path_separator : str, optional
        The file is no edge list, but has one path such as ``A/a`` on each line.
    hierarchy_type : {"tree", "dag"}, optional
        How to read a Clus header, instead of judging by its entries and rows.
    literal : bool, default=False
        Accept an edge list with what looks like a slip, such as "flu" beside "Flu".
    delimiter : str, optional
        What separates the cells of an edge list; by default it is chosen from the file.

    Returns
    -------
    Hierarchy
        With any other spellings that the file gives its classes.

    See Also
    --------
    sklearn_hier.Hierarchy : From edges in memory.

    Examples
    --------
    >>> from sklearn_hier.io import read_hierarchy
    >>> read_hierarchy("examples/files/hierarchy.tsv").depth("Flu")
    3
    """
    if path in ("icd10", "icd10cm"):
        return Hierarchy.icd10("who" if path == "icd10" else "cm")
    text = read_text(path, encoding)
    if is_arff(text):
        return _read_clus(path, text, hierarchy_type, cycles, root)
    if re.match(r"\s*<(\?xml|!--|(\w+:)?labels\b)", text):
        labels, edges = read_mulan(path, text)
        with hierarchy_errors(path):
            return Hierarchy(edges, nodes=labels, cycles=cycles, root=None)
    if re.search(r"^[ \t]*(\[Term\]|format-version:)", text, re.M):
        return read_obo(path, text, cycles, root)
    text = _without_comments(path, text)
    if path_separator:
        with hierarchy_errors(path):
            paths = [key for _, key, _ in Delimited(path, text, delimiter or "\t").rows()]
            return Hierarchy.from_delimited(paths, path_separator)
    return _read_edges(Delimited(path, text, delimiter), child_first, literal, cycles, root)


def _read_clus(path: FilePath, text: str, kind: str | None, cycles: str, root: Any) -> Hierarchy:
    lines = text.split("\n")
    header = read_header(path, lines)
    for position, attribute in enumerate(header.attributes):
        if attribute.kind == "hierarchical":
            return clus_hierarchy(read_rows(header, lines), position, kind, cycles, root)
    reason = "this ARFF file has no hierarchical attribute. For Mulan data, give the XML file."
    raise FileFormatError(path, header.data_line, reason)


def _without_comments(path: FilePath, text: str) -> str:
    comment = re.compile(r"^#(?: .*)?$", re.M)
    if first := comment.search(text):
        line = text.count("\n", 0, first.start()) + 1
        note(path, line, f"{first[0]!r:.80} is taken for a comment, as are all lines like it.")
    return comment.sub("", text)


def _header_order(row: list[str]) -> bool | None:
    """Whether a header puts the child first; None if the row is no header."""
    names = [heading(cell) for cell in row if cell]
    if len(names) == 2 and all(names):
        for child_first in (False, True):
            if _PARENT.fullmatch(names[child_first]) and _CHILD.fullmatch(names[not child_first]):
                return child_first
    return None


def _read_edges(
    table: Delimited, child_first: bool | None, literal: bool, cycles: str, root: Any
) -> Hierarchy:
    def is_header(row: list[str]) -> bool:
        return _header_order(row) is not None

    table.skip_header(is_header, is_header)
    if child_first is None and table.header and heading(table.header[0]) not in ("source", "from"):
        child_first = _header_order(table.header)
    line_of: dict[tuple[str, str], int] = {}
    tops = []
    for number, first, rest in table.rows():
        raw = table.lines[number - 1]
        if (len(rest) == 1 and not first and not child_first) or (
            child_first and not rest and table.separator != " " and table.separator in raw
        ):
            tops.append(first or rest[0])  # a top-level class, with its parent's cell left empty
        elif first and len(rest) == 1:
            line_of.setdefault((rest[0], first) if child_first else (first, rest[0]), number)
        else:
            raise FileFormatError(
                table.path,
                number,
                f"an edge is two labels, but this row is {raw.strip()!r:.80}. Separate labels that "
                "have spaces by a tab; for a list of paths, pass --path-separator.",
            )
    if child_first is None:
        _check_direction(table.path, line_of)
    if not literal:
        _check_stray_tops(table.path, line_of)

    def line_in(cycle: Sequence[Any]) -> int:
        return line_of[cycle[-1], cycle[0]] if cycle else 1

    with hierarchy_errors(table.path, line_in):
        return Hierarchy(list(line_of), nodes=tops, cycles=cycles, root=root)


def _tops_and_leaves(edges: Iterable[tuple[str, str]]) -> tuple[set[str], set[str]]:
    proper = [edge for edge in edges if edge[0] != edge[1]]
    parents, children = {parent for parent, _ in proper}, {child for _, child in proper}
    return parents - children, children - parents


def _check_direction(path: FilePath, line_of: dict[tuple[str, str], int]) -> None:
    """A list read upside down would be a valid hierarchy, and give wrong scores."""
    tops, leaves = map(len, _tops_and_leaves(line_of))
    one_child_each = len({parent for parent, _ in line_of}) == len(line_of)
    if tops > 2 and tops > leaves * (1 if one_child_each else 2):
        raise FileFormatError(
            path,
            min(line_of.values()),
            f"read as 'parent child', the list has {tops:,} top classes and {leaves:,} leaves, "
            "so it seems upside down. Pass --child-first, or else --parent-first.",
        )


def _check_stray_tops(path: FilePath, line_of: dict[tuple[str, str], int]) -> None:
    """A misspelt parent, or an unknown header, would add a top class and change the scores."""
    tops, _ = _tops_and_leaves(line_of)
    if len(tops) < 2:
        return
    uses = Counter(itertools.chain.from_iterable(line_of))
    spellings = Counter(map(folded, uses))
    for place, ((parent, child), line) in enumerate(line_of.items()):
        if parent in tops and spellings[folded(parent)] > 1:
            twin = next(x for x in uses if x != parent and folded(x) == folded(parent))
            cause = f"{parent!r} has no parent, and is nearly {twin!r}. Spell them alike"
        elif (
            place == 0 and len(tops) == 2 and len(line_of) > 20 and uses[parent] == uses[child] == 1
        ):
            cause = f"'{parent} {child}' is joined to no other row. If it is a header, remove it"
        else:
            continue
        reason = f"{cause}; or pass --literal-labels (literal=True in Python)."
        raise FileFormatError(path, line, reason)
