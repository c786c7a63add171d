"""Turns flags into descriptions of files, and the library's advice back into flags."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace
from typing import TYPE_CHECKING, Any

from sklearn_hier.io._containers import open_source
from sklearn_hier.io._numbering import read_classes
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import Table

if TYPE_CHECKING:
    from sklearn_hier.io._hierarchies import HierarchyFile

_FLAGS = {"literal": "--literal-labels", "truth": "-g", "run": "-p", "weka_class": "--true-column"}
_PER_FILE = ("encoding", "header", "layout")
_WORDS = {"\t": "tab", " ": "space", True: "yes", False: "no"}


def as_flag(name: str, value: Any, path: Any) -> str:
    """An option of the library, as it is typed on the command line."""
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if name == "child_first" and not value:
        return "--parent-first"
    if value is ... or (value is True and name != "header"):
        return flag
    text = _WORDS.get(value, value)
    text = f"{os.fspath(path)}={text}" if path is not None and name in _PER_FILE else text
    return f"{flag}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}"


def distinct_names(paths: list[str]) -> list[str]:
    """A file that is given again gets its number."""
    return [
        f"{x} ({number})" if x in paths[: number - 1] else x for number, x in enumerate(paths, 1)
    ]


def negative_label(args: Namespace) -> str:
    return args.negative_label or "other"


def setting(args: Namespace, name: str, path: str | None, default: Any = None) -> Any:
    """What a flag that may name a file says about this one."""
    given = getattr(args, name)
    return given.get(path, given.get(None, default))


def encoding_of(args: Namespace, path: str) -> str:
    return setting(args, "encoding", path, "utf-8")


def hierarchy_file(args: Namespace) -> HierarchyFile:
    from sklearn_hier.io._hierarchies import HierarchyFile  # ranked lists need not wait for it

    return HierarchyFile(
        Source(args.hierarchy, encoding=encoding_of(args, args.hierarchy)),
        args.namespace,
        args.child_first,
        args.path_separator,
        args.hierarchy_type,
        args.cycles,
        None if args.root.lower() == "none" or args.suite == "cafa" else args.root,
        args.literal_labels,
    )


def source_of(args: Namespace, path: str, **about: Any) -> Source:
    options = {
        "encoding": encoding_of(args, path),
        "header": setting(args, "header", path),
        "delimiter": args.delimiter,
        "id_columns": args.id_column,
        "lines": getattr(args, "lines", False),
    }
    return Source(path, **options | about)


def open_files(args: Namespace, **about: Any) -> list[Table]:
    """The tables of the truth, if there is one, and then of each system."""
    about |= {"label_separator": args.label_separator}
    if args.classes:
        about["classes"] = read_classes(args.classes, encoding_of(args, args.classes))
    truth = {"is_truth": True, "label_columns": args.true_column}
    run = {"label_columns": args.pred_column, "score_columns": args.score_column}
    if getattr(args, "weka", False):
        run |= {"container": "weka", "weka_class": next(iter(args.true_column), None)}
    run["weka_header"] = getattr(args, "weka_header", None)
    files = [
        *([(args.ground_truth_file, truth)] if args.ground_truth_file else []),
        *((x, run) for x in args.systems),
    ]
    sources = [
        source_of(
            args,
            path,
            **about | role | {"layout": setting(args, "layout", path, about.get("layout"))},
        )
        for path, role in files
    ]
    return list(map(open_source, sources))


def reading_settings(args: Namespace, layouts: list[str]) -> dict[str, Any]:
    """For the signature: the layouts found, and the flags that say how files are read."""
    header = [{True: "yes", False: "no"}[value] for value in args.header.values()]
    return {
        "layout": "/".join(layout.partition(" ")[0] for layout in layouts),
        "id-column": ",".join(args.id_column) or None,
        "true-column": ",".join(args.true_column) or None,
        "pred-column": ",".join(args.pred_column) or None,
        "score-column": ",".join(args.score_column) or None,
        "label-separator": args.label_separator,
        "delimiter": args.delimiter and repr(args.delimiter),
        "header": ",".join(header) or None,
    }


def layout_facts(layouts: list[str]) -> dict[str, str]:
    truth, *systems = layouts
    return {"Truth read as": truth, "Predictions read as": "; ".join(dict.fromkeys(systems))}
