"""Hierarchy files.

The format is told from a mark in the content, and what has no mark is a table. An option that the
format cannot take is refused. Each large format has a module of its own beside this one.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sklearn_hier._docstrings import documented
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._records import Account
from sklearn_hier.io._source import (
    READING_OPTIONS,
    FilePath,
    Source,
    as_names,
    decoded,
    is_arff,
    is_binary,
    is_json,
    option,
    read_bytes,
)
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.taxonomies._json import read_json_taxonomy
from sklearn_hier.io.taxonomies._ontologies import Ontology, read_skos
from sklearn_hier.io.taxonomies._tables import OPTIONS, read_table_of_classes, split_classes
from sklearn_hier.io.taxonomies._taxonomy import InUse, Taxonomy, hierarchy_errors

_OBO = re.compile(r"^[ \t]*(\[Term\]|format-version:)", re.M)
_XML = re.compile(r"\s*<[?!\w]")
_JSON_OBJECT = re.compile(r'\s*(\[\s*)?\{\s*"')
_SKOS = "www.w3.org/2004/02/skos/core#"
_NCBI_NODE = re.compile(r"(\d+)\t\|\t(\d+)\t\|(?:\t([^\t|]*))?")
_NO_RANKS = ("", "no rank", "clade")  # NCBI gives these to classes at any height
#: The options that each format takes, beside the encoding and the root.
_OPTIONS = {
    "built in": set(),
    "OBO": {"namespace", "relations"},
    "Clus": {"hierarchy_type"},
    "SKOS": set(),
    "Mulan": set(),
    "NCBI": set(),
    "JSON": {"child_first"},
    "table": {"child_first", *OPTIONS},
}


@documented
def read_hierarchy(
    path: FilePath,
    *,
    namespace: str | None = None,
    relations: str | Sequence[str] | None = None,
    child_first: bool | None = None,
    path_separator: str | None = None,
    hierarchy_type: str | None = None,
    cycles: str = "error",
    root: Any = "auto",
    literal: bool = False,
    labels: Iterable[Any] = (),
    layout: str | None = None,
    sheet: str | int | None = None,
    delimiter: str | None = None,
    skip_rows: int | None = None,
    header: bool | None = None,
    id_column: str | Sequence[str] = (),
    parent_column: str | Sequence[str] = (),
    encoding: str = "utf-8",
) -> Hierarchy:
    """Read a table of classes, JSON, OBO, SKOS, NCBI's nodes, a Clus header or Mulan XML.

    Parameters
    ----------
    path : path, "icd10" or "icd10cm"
        The format is told from the content, and a table may be text, xlsx or Parquet. Labels
        are text.
    namespace : str, optional
        Keep only this namespace of an OBO file, without the edges that leave it.
    relations : list of str, optional
        The relations of an OBO file that are edges; by default "is_a" and "part_of".
    child_first : bool, optional
        The edge list has ``child parent`` rows. By default a header decides; without one the
        parent comes first, and a list that looks upside down is refused.
    path_separator : str, optional
        The file is no edge list, but has one path such as ``A/a`` on each line.
    hierarchy_type : {"tree", "dag"}, optional
        How to read a Clus header, instead of judging by its entries and rows.
    literal : bool, default=False
        Accept an edge list with what looks like a slip, such as "flu" beside "Flu".
    labels : iterable of str, optional
        Labels that are in use. A reading that they do not fit is asked about, and if they are the
        titles of the classes, those stand for the codes.
    layout : {"edges", "families", "levels", "paths", "prefix", "trees"}, optional
        What a row of a table is. Only "prefix", for codes that nest by their first characters, is
        never chosen by itself.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    skip_rows : int, optional
        How many lines at the top are neither the header nor data.
    id_column : str or list of str, optional
        The column of the classes, by name or number from 1; for "levels", a column for each level.
    parent_column : str, optional
        The column of each class's parent.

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
    source = Source(
        path,
        container="hierarchy",
        encoding=encoding,
        layout=layout,
        sheet=None if sheet is None else str(sheet),
        delimiter=delimiter,
        skip_rows=skip_rows,
        header=header,
        id_column=as_names(id_column),
        parent_column=as_names(parent_column),
        path_separator=path_separator,
        literal=literal,
    )
    relations = None if relations is None else as_names(relations)
    file = HierarchyFile(source, namespace, relations, child_first, hierarchy_type, cycles, root)
    return file.read(InUse(labels=map(str, labels)))


@dataclass
class HierarchyFile:
    """A file, and the arguments of `read_hierarchy` that do not concern its rows and columns."""

    source: Source
    namespace: str | None
    relations: Sequence[str] | None
    child_first: bool | None
    hierarchy_type: str | None
    cycles: str
    root: Any
    account: Account = field(default_factory=lambda: Account([], [], {}))  # once it is read

    @cached_property
    def _content(self) -> str | bytes:
        """The text; or the bytes of a workbook or of Parquet. Standard input can be read once."""
        path = self.source.path
        if path in ("icd10", "icd10cm"):
            return ""
        data = read_bytes(path)
        return data if is_binary(data) else decoded(path, data, self.source.encoding)

    @property
    def _text(self) -> str:
        return self._content if isinstance(self._content, str) else ""

    def _format(self) -> str:
        """The file's format, which must be able to take the options that were given."""
        text = self._text
        marks = {
            "table": isinstance(self._content, bytes),
            "built in": not text,
            "OBO": _OBO.search(text),
            "Clus": is_arff(text),
            "SKOS": _rdf_syntax(text),
            "Mulan": re.match(r"\s*<(\?xml|!--|(\w+:)?labels\b)", text),
            "NCBI": _NCBI_NODE.match(text),
            "JSON": is_json(self.source.path, text),
        }
        found = next((name for name, has_mark in marks.items() if has_mark), "table")
        given = [name for name in READING_OPTIONS if self.source.says(name) and name != "encoding"]
        for name in ("namespace", "relations", "child_first", "hierarchy_type"):
            if getattr(self, name) is not None:
                given.append(name)
        for name in given:
            if name not in _OPTIONS[found]:
                spelt = option(name, self.child_first if name == "child_first" else ...)
                reason = f"{spelt} has no effect on a hierarchy of this format ({found})."
                raise self.source.error(None, f"{reason} Leave it out.")
        return found

    def by_namespace(self) -> dict[str, Hierarchy]:
        """A hierarchy with an added root for each namespace; other formats have one, "all"."""
        if self._format() == "OBO":
            ontology = Ontology(self.source.path, self._text, self.relations)
            return ontology.by_namespace(self.cycles, self.namespace)
        return {"all": self.read(InUse())}

    def read(self, in_use: InUse) -> Hierarchy:
        source, path, cycles, root = self.source, self.source.path, self.cycles, self.root
        text, kind = self._text, self._format()
        if kind == "built in":
            return Hierarchy.icd10("who" if path == "icd10" else "cm")
        if kind == "OBO":
            return Ontology(path, text, self.relations).hierarchy(cycles, root, self.namespace)
        if kind == "Clus":
            return self._read_clus(text.split("\n"))
        if kind == "SKOS":
            return read_skos(path, text, _rdf_syntax(text), cycles, root)
        if kind == "Mulan":
            from sklearn_hier.io.weka._arff import read_mulan

            labels, pairs = read_mulan(path, text)
            with hierarchy_errors(path):
                return Hierarchy(
                    pairs, nodes=labels, cycles=cycles, root=None, check_direction=False
                )
        if kind == "NCBI":
            taxonomy = self._read_ncbi(text.split("\n"))
        elif kind == "JSON":
            taxonomy = read_json_taxonomy(source, text, self.child_first, in_use)
        else:
            if isinstance(self._content, bytes):
                table = open_source(source, self._content)
            else:
                table = split_classes(source, text)
            taxonomy, self.account = read_table_of_classes(table, self.child_first, in_use)
        return taxonomy.hierarchy(source, cycles, root, in_use)

    def _read_ncbi(self, lines: list[str]) -> Taxonomy:
        taxonomy = Taxonomy()
        for line, row in enumerate(lines, 1):
            if match := _NCBI_NODE.match(row):
                taxonomy.add(match[2], match[1], line)
                if (rank := (match[3] or "").strip()) not in _NO_RANKS:
                    taxonomy.levels[match[1]] = rank
            elif row.strip():
                reason = f"expected 'id | parent | ...', but found {row!r:.60}. Is it cut off?"
                raise self.source.error(line, reason)
        return taxonomy

    def _read_clus(self, lines: list[str]) -> Hierarchy:
        from sklearn_hier.io.weka._arff import clus_hierarchy, read_header, read_rows

        header = read_header(self.source.path, lines)
        for position, attribute in enumerate(header.attributes):
            if attribute.kind == "hierarchical":
                rows = read_rows(header, lines)
                return clus_hierarchy(rows, position, self.hierarchy_type, self.cycles, self.root)
        reason = "this ARFF file has no hierarchical attribute. For Mulan data, give the XML file."
        raise self.source.error(header.data_line, reason)


def _rdf_syntax(text: str) -> str | None:
    """As rdflib calls it. None if the text is no RDF."""
    start = text[:20_000]
    if _JSON_OBJECT.match(text):
        is_skos = '"@' in text and _SKOS in text.replace("\\/", "/")
        return "json-ld" if is_skos and _is_self_contained(text) else None
    if _XML.match(text) and re.search(r"<(\w+:)?RDF\b", start):
        return "xml"
    turtle = r"^\s*(@prefix\s|@base\s|PREFIX\s+\S*:|<\S+>\s+<\S+>\s+\S.*[.;]\s*$)"
    return "turtle" if re.search(turtle, start, re.M) else None


def _is_self_contained(text: str) -> bool:
    """Whether JSON-LD has all its contexts in it. rdflib would download any other."""
    contexts: list[Any] = []

    def collect(pairs: list[tuple[str, Any]]) -> None:
        contexts.extend(value for key, value in pairs if key in ("@context", "@import"))

    try:
        json.loads(text, object_pairs_hook=collect)  # Each object becomes None.
    except (ValueError, RecursionError):
        return False
    return all(x is None or (isinstance(x, list) and x.count(None) == len(x)) for x in contexts)
