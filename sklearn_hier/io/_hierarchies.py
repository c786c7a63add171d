"""Hierarchy files: tells the formats apart, and reads edge lists."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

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


def read_hierarchy(
    path: FilePath,
    *,
    child_first: bool | None = None,
    path_separator: str | None = None,
    hierarchy_type: str | None = None,
    cycles: str = "error",
    root: Any = "auto",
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
    cycles, root
        As in `Hierarchy`.
    delimiter, encoding
        As in `read_labels`.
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
    return _read_edges(Delimited(path, text, delimiter), child_first, cycles, root)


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


def _read_edges(table: Delimited, child_first: bool | None, cycles: str, root: Any) -> Hierarchy:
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
    _check_shape(table, line_of, check_direction=child_first is None)

    def line_in(cycle: Sequence[Any]) -> int:
        return line_of[cycle[-1], cycle[0]] if cycle else 1

    with hierarchy_errors(table.path, line_in):
        return Hierarchy(list(line_of), nodes=tops, cycles=cycles, root=root)


def _check_shape(
    table: Delimited, line_of: dict[tuple[str, str], int], check_direction: bool
) -> None:
    """Refuse two mistakes that would give a valid hierarchy and wrong scores."""
    edges = [edge for edge in line_of if edge[0] != edge[1]]
    parents, children = {parent for parent, _ in edges}, {child for _, child in edges}
    tops, leaves = parents - children, children - parents
    inverted_tree = len(parents) == len(edges) and len(tops) > len(leaves)
    if check_direction and len(tops) > 2 and (inverted_tree or len(tops) > 2 * len(leaves)):
        raise FileFormatError(
            table.path,
            line_of[edges[0]],
            f"read as 'parent child', the list has {len(tops):,} top classes and {len(leaves):,} "
            "leaves, so it seems upside down. Pass --child-first, or else --parent-first.",
        )
    if len(edges) > 20 and len(tops) == 2 and not table.header:
        alone = edges[0][0] in tops and not any(set(edges[0]) & set(edge) for edge in edges[1:])
        if alone:
            raise FileFormatError(
                table.path,
                line_of[edges[0]],
                f"{' '.join(edges[0])!r} is unconnected to all other rows. If it is a header or a "
                "title, remove it; if it is an edge, put the header 'parent child' above it.",
            )
