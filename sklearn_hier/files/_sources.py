"""Turns a job's options into descriptions of its files."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from sklearn_hier.files._options import Options
from sklearn_hier.io._side_tables import read_classes
from sklearn_hier.io._source import READING_OPTIONS, Source
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.tables._table import Table

if TYPE_CHECKING:
    from sklearn_hier.io.taxonomies._hierarchies import HierarchyFile

_OF_LABEL_FILES = frozenset(READING_OPTIONS) - {"parent_column"}
#: The options for all files that also hold for a filter, and for CAFA's known terms.
OF_FURTHER_FILES = ("delimiter", "header", "id_column")
_LAYOUTS_OF_RUNS = ("scores", "ranks", "pairs")


def source_of(
    options: Options, path: str, shares: Collection[str] = _OF_LABEL_FILES, **about: Any
) -> Source:
    """A file with its own reading options, and with those for all files that it `shares`."""
    is_truth = about.get("is_truth", False)
    said: dict[str, Any] = {}
    for_all = set()
    for name in READING_OPTIONS:
        keyword = name.replace("label_column", "true_column" if is_truth else "pred_column")
        by_file = getattr(options, keyword)
        if path in by_file:
            said[name] = by_file[path]
        elif None in by_file and (name in shares or name == "encoding"):
            said[name] = by_file[None]
            for_all.add(name)
    if is_truth:
        _keep_for_the_run(said, for_all, is_also_run=path in options.predictions)
    if "classes" in said:
        said["classes"] = read_classes(said["classes"], options.encoding_of(said["classes"]))
    if "layout" in about and "layout" not in said:
        for_all.add("layout")
    said |= {"literal": options.literal_labels, "for_all": frozenset(for_all)}
    return Source(path, **about | said)


def side_source(options: Options, path: str) -> Source:
    """A small table of ids or classes, which takes only the options that name it."""
    return source_of(options, path, shares=(), is_truth=True)


def _keep_for_the_run(said: dict[str, Any], for_all: set[str], is_also_run: bool) -> None:
    """The options on scores describe a truth only where they name it, and it alone."""
    if is_also_run or "score_column" in for_all:
        said.pop("score_column", None)
    if said.get("layout") in _LAYOUTS_OF_RUNS and (is_also_run or "layout" in for_all):
        del said["layout"]


def hierarchy_file(options: Options) -> HierarchyFile:
    # Imported only now, so that ranked lists need not wait for it.
    from sklearn_hier.io.taxonomies._hierarchies import HierarchyFile

    about = {"container": "hierarchy", "path_separator": options.path_separator}
    return HierarchyFile(
        source_of(options, options.hierarchy, shares=["parent_column"], **about),
        options.namespace,
        options.relations,
        False if options.parent_first else options.child_first,
        options.hierarchy_type,
        options.cycles,
        None if options.suite == "cafa" else options.root,
    )


def open_files(options: Options, **about: Any) -> list[Table]:
    """The tables of the truth, if there is one, and then of each system."""
    about |= {"lines": options.lines, "levels": options.levels}
    about |= {"path_separator": options.path_separator}
    about |= {"group_column": None if options.by_path else options.by}
    sources = []
    if options.truth is not None:
        sources.append(source_of(options, options.truth, is_truth=True, **about))
    about |= {"weka_header": options.weka_header, "wants_scores": options.suite == "cafa"}
    about |= {"is_cut": options.threshold is not None}
    for path in options.predictions:
        if options.weka:
            classes = options.true_column.get(path) or options.true_column.get(None) or [None]
            about |= {"container": "weka", "weka_class": classes[0]}
        sources.append(source_of(options, path, **about))
    return list(map(open_source, sources))
