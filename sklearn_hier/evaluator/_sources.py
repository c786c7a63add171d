"""Turns flags into descriptions of files, and the library's options back into flags."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from sklearn_hier.io._advice import Keywords, Option
from sklearn_hier.io._numbering import read_classes
from sklearn_hier.io._source import READING_OPTIONS, Source
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.tables._table import Table

if TYPE_CHECKING:
    from sklearn_hier.io.taxonomies._hierarchies import HierarchyFile

_FLAGS = {"literal": "--literal-labels", "truth": "-g", "run": "-p", "weka_class": "--true-column"}
_SPACES = {"\t": "tab", " ": "space"}
_OF_LABEL_FILES = frozenset(READING_OPTIONS) - {"parent_column"}
#: The flags for all files that also hold for a filter, and for CAFA's known terms.
OF_FURTHER_FILES = ("delimiter", "header", "id_column")
_LAYOUTS_OF_RUNS = ("scores", "ranks", "pairs")


class Flags(Keywords):
    """Options as they are typed on the command line."""

    between = " "

    def spell(self, option: Option) -> str:
        return shlex.join(as_arguments(option))


def as_arguments(option: Option) -> list[str]:
    name, value, path = option
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if name == "child_first" and not value:
        return ["--parent-first"]
    if name == "header" and isinstance(value, bool):
        value = "yes" if value else "no"
    if value is ... or value is True:
        return [flag]
    text = _SPACES.get(value, str(value))
    if path is not None:
        text = f"{os.fspath(path)}={text}"
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def distinct_names(paths: list[str]) -> list[str]:
    """A file that is given again gets its number."""
    return [
        f"{x} ({number})" if x in paths[: number - 1] else x for number, x in enumerate(paths, 1)
    ]


def negative_label(args: Namespace) -> str:
    return args.negative_label or "other"


def encoding_of(args: Namespace, path: str) -> str:
    return args.encoding.get(path, args.encoding.get(None, "utf-8"))


def source_of(
    args: Namespace, path: str, shares: Collection[str] = _OF_LABEL_FILES, **about: Any
) -> Source:
    """A file with its own flags, and with those for all files that it `shares`."""
    is_truth = about.get("is_truth", False)
    options: dict[str, Any] = {}
    for_all = set()
    for name in READING_OPTIONS:
        flag = name.replace("label_column", "true_column" if is_truth else "pred_column")
        given = getattr(args, flag)
        if path in given:
            options[name] = given[path]
        elif None in given and (name in shares or name == "encoding"):
            options[name] = given[None]
            for_all.add(name)
    if is_truth:
        _keep_for_the_run(options, for_all, is_also_run=path in args.systems)
    if "classes" in options:
        options["classes"] = read_classes(options["classes"], encoding_of(args, options["classes"]))
    if "layout" in about and "layout" not in options:
        for_all.add("layout")
    options |= {"literal": args.literal_labels, "for_all": frozenset(for_all)}
    return Source(path, **about | options)


def _keep_for_the_run(options: dict[str, Any], for_all: set[str], is_also_run: bool) -> None:
    """The flags on scores describe a truth only where they name it, and it alone."""
    if is_also_run or "score_column" in for_all:
        options.pop("score_column", None)
    if options.get("layout") in _LAYOUTS_OF_RUNS and (is_also_run or "layout" in for_all):
        del options["layout"]


def hierarchy_file(args: Namespace) -> HierarchyFile:
    # Imported only now, so that ranked lists need not wait for it.
    from sklearn_hier.io.taxonomies._hierarchies import HierarchyFile

    about = {"container": "hierarchy", "path_separator": args.path_separator}
    return HierarchyFile(
        source_of(args, args.hierarchy, shares=["parent_column"], **about),
        args.namespace,
        args.child_first,
        args.hierarchy_type,
        args.cycles,
        None if args.root.lower() == "none" or args.suite == "cafa" else args.root,
    )


def open_files(args: Namespace, **about: Any) -> list[Table]:
    """The tables of the truth, if there is one, and then of each system."""
    about |= {"lines": getattr(args, "lines", False)}
    sources = []
    if args.ground_truth_file:
        sources.append(source_of(args, args.ground_truth_file, is_truth=True, **about))
    about |= {"weka_header": getattr(args, "weka_header", None)}
    about["is_cut"] = getattr(args, "threshold", None) is not None
    about["wants_scores"] = args.suite == "cafa"
    for path in args.systems:
        if getattr(args, "weka", False):
            classes = args.true_column.get(path) or args.true_column.get(None) or [None]
            about |= {"container": "weka", "weka_class": classes[0]}
        sources.append(source_of(args, path, **about))
    return list(map(open_source, sources))
