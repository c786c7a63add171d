"""Hierarchy files: tells the formats apart."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn_hier._docstrings import documented
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._advice import option
from sklearn_hier.io._arff_header import is_arff, read_header
from sklearn_hier.io._arff_rows import read_rows
from sklearn_hier.io._clus import clus_hierarchy
from sklearn_hier.io._containers import is_json
from sklearn_hier.io._delimited import split_text, without_comments
from sklearn_hier.io._edge_lists import read_table_of_edges
from sklearn_hier.io._hierarchy_errors import hierarchy_errors
from sklearn_hier.io._mulan import read_mulan
from sklearn_hier.io._obo import Ontology
from sklearn_hier.io._skos import is_rdf, read_skos
from sklearn_hier.io._source import Source
from sklearn_hier.io._text import FilePath, read_text

_OBO = re.compile(r"^[ \t]*(\[Term\]|format-version:)", re.M)


@documented
def read_hierarchy(
    path: FilePath,
    *,
    namespace: str | None = None,
    child_first: bool | None = None,
    path_separator: str | None = None,
    hierarchy_type: str | None = None,
    cycles: str = "error",
    root: Any = "auto",
    literal: bool = False,
    delimiter: str | None = None,
    encoding: str = "utf-8",
) -> Hierarchy:
    """Read a table of edges, OBO, SKOS, NCBI's nodes, MeSH's trees, a Clus header or Mulan XML.

    Parameters
    ----------
    path : path, "icd10" or "icd10cm"
        The format is told from the content. Labels are text.
    namespace : str, optional
        Keep only this namespace of an OBO file, without the edges that leave it.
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
    options = namespace, child_first, path_separator, hierarchy_type, cycles, root, literal
    return HierarchyFile(Source(path, encoding=encoding, delimiter=delimiter), *options).read()


@dataclass(frozen=True)
class HierarchyFile:
    """The arguments of `read_hierarchy`."""

    source: Source
    namespace: str | None
    child_first: bool | None
    path_separator: str | None
    hierarchy_type: str | None
    cycles: str
    root: Any
    literal: bool

    @cached_property
    def _text(self) -> str:
        path = self.source.path
        return "" if path in ("icd10", "icd10cm") else read_text(path, self.source.encoding)

    def by_namespace(self) -> dict[str, Hierarchy]:
        """A hierarchy with an added root for each namespace; other formats have one, "all"."""
        if _OBO.search(self._text):
            return Ontology(self.source.path, self._text).by_namespace(self.cycles, self.namespace)
        return {"all": self.read()}

    def read(self, in_use: Callable[[str], bool] | None = None) -> Hierarchy:
        """`in_use` says whether the files to be scored have a label."""
        source, path, cycles, root = self.source, self.source.path, self.cycles, self.root
        text = self._text
        if _OBO.search(text):
            return Ontology(path, text).hierarchy(cycles, root, self.namespace)
        if self.namespace is not None:
            raise source.error(
                None, f"only an OBO file has namespaces. Drop {option('namespace')}."
            )
        if not text:
            return Hierarchy.icd10("who" if path == "icd10" else "cm")
        if is_arff(text):
            return self._read_clus(text.split("\n"))
        if is_rdf(text):
            return read_skos(path, text, cycles, root)
        if re.match(r"\s*<(\?xml|!--|(\w+:)?labels\b)", text):
            labels, pairs = read_mulan(path, text)
            with hierarchy_errors(path):
                return Hierarchy(pairs, nodes=labels, cycles=cycles, root=None)
        if is_json(path, text):
            raise source.error(
                1, "a hierarchy cannot be JSON. Save its 'parent child' rows as text."
            )
        text = without_comments(source, text)
        if self.path_separator:
            paths = split_text(source, text, source.delimiter or "\t").columns[0].drop_nulls()
            with hierarchy_errors(path):
                return Hierarchy.from_delimited(paths.to_list(), self.path_separator)
        edges = read_table_of_edges(source, text, self.child_first, self.literal, in_use)

        def line_in(cycle: Sequence[Any]) -> int:
            return edges.lines[cycle[-1], cycle[0]] if cycle else 1

        with hierarchy_errors(path, line_in):
            root = None if edges.rootless and root == "auto" else root
            return Hierarchy(list(edges.lines), nodes=edges.tops, cycles=cycles, root=root)

    def _read_clus(self, lines: list[str]) -> Hierarchy:
        header = read_header(self.source.path, lines)
        for position, attribute in enumerate(header.attributes):
            if attribute.kind == "hierarchical":
                rows = read_rows(header, lines)
                return clus_hierarchy(rows, position, self.hierarchy_type, self.cycles, self.root)
        reason = "this ARFF file has no hierarchical attribute. For Mulan data, give the XML file."
        raise self.source.error(header.data_line, reason)
