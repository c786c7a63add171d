"""From a job's options to descriptions of its files, and from the files back to those options.

A reading option, such as `delimiter`, is given for one file or for all. Those for all hold for the
truth and the predictions; other files share only the few that are listed here.
"""

from __future__ import annotations

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sklearn_hier._labels import listed
from sklearn_hier.files._options import SIDE_FILES, Options
from sklearn_hier.files._spelling import as_arguments, spelt
from sklearn_hier.io._records import Account, Records
from sklearn_hier.io._side_tables import read_classes
from sklearn_hier.io._source import READING_OPTIONS, Option, Source
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.tables._table import FileTable
from sklearn_hier.report._contents import Origin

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


def open_files(options: Options, **about: Any) -> list[FileTable]:
    """The tables of the truth, if there is one, and then of each system."""
    about |= {"lines": options.lines, "levels": options.levels}
    about |= {"path_separator": options.path_separator}
    about |= {"group_column": None if options.by_path else options.by}
    about |= {"text_column": options.text_column}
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
    for place, column in enumerate(options.own_columns, -len(options.own_columns)):
        sources[place] = replace(sources[place], label_column=[column])
    return list(map(open_source, sources))


# What a report says of the files


class FileAccounts:
    """How a job's files were read, which its report repeats."""

    def __init__(self, options: Options, files: Sequence[Records]) -> None:
        """`files` are the truth, and then each system."""
        self.files, self.file_names = files, _file_names(options)
        self.layouts = [file.layout for file in files]
        self.options = [Option(x, True) for x in ("lines", "levels") if x in options.given]
        self.options += [Option("classes", names, path) for path, names in options.classes.items()]
        self.add(*(file.account for file in files))
        self.of_side_files = _side_options(options)

    def add(self, *accounts: Account | None) -> None:
        """Take in further files, such as the hierarchy's, if there are any."""
        for account in accounts:
            if account is not None:
                self.options += account.options

    @property
    def read_as(self) -> list[str]:
        """The arguments that repeat the reading, and leave nothing to be inferred."""
        return as_arguments([*self.options, *self.of_side_files])

    def origin(self, settings: Mapping[str, Any]) -> Origin:
        """What a report says of the files. `settings` are the job's own, for the signature."""
        truth, *systems = (
            f"{file.layout}; {file.account.columns}".removesuffix("; ") for file in self.files
        )
        with_spare = [file for file in self.files if file.account.passed_over]
        passed_over = {str(file.source.path): file.account.passed_over for file in with_spare}
        read_as = self.read_as
        return Origin(
            opening={
                "Truth read as": truth,
                "Predictions read as": ". Then ".join(dict.fromkeys(systems)),
            },
            facts={
                f"Columns of {path} that are passed over": listed(columns, 12)
                for path, columns in passed_over.items()
            },
            details={"Flags that repeat this reading": shlex.join(read_as)} if read_as else {},
            data={"layouts": self.layouts, "read_as": read_as, "passed_over": passed_over},
            settings=dict(settings),
            files=self.file_names,
        )

    def settings(self) -> dict[str, Any]:
        """For the signature: the layouts, and the choices in a reading that can change a score."""
        choices: dict[str, dict[str, None]] = {}
        for file in self.files:
            for name, value in file.account.choices.items():
                if value is not None:
                    choices.setdefault(name.replace("_", "-"), {})[str(value)] = None
        layouts = "/".join(layout.partition(" ")[0] for layout in self.layouts)
        return {"layout": layouts} | {name: "/".join(values) for name, values in choices.items()}


def _side_options(options: Options) -> list[Option]:
    """The reading options that were given for side files. A report repeats them."""
    found = []
    for path in filter(None, (getattr(options, name) for name in SIDE_FILES)):
        for name in READING_OPTIONS:
            keyword = name.replace("label_column", "true_column")
            said = getattr(options, keyword).get(path, [])
            found += [
                Option(keyword, x, path) for x in (said if isinstance(said, list) else [said])
            ]
    return found


def _file_names(options: Options) -> dict[str, str]:
    """The main files of a job, by their part in it. A system that has a name is given with it."""
    systems = [
        name if name.startswith(path) else f"{name} ({path})"
        for name, path in zip(options.names, options.predictions)
    ]
    names = {
        "Predictions": ", ".join(systems),
        "Truth": options.truth,
        "Hierarchy": options.hierarchy if isinstance(options.hierarchy, str) else None,
        "Filter": ", ".join(options.filters),
        "Groups": options.by_path or options.by_label_path,
    }
    return {part: name for part, name in names.items() if name}


def check_none_skipped(options: Options, missing: str, counts: Mapping[str, int]) -> None:
    """Refuse a gate if documents or queries were left out because a system did not answer them."""
    if (options.require or options.fail_if_worse) and missing == "skip" and counts["n_missing"]:
        raise ValueError(
            f"The scores leave out {counts['n_missing']:,} of the truth's entries for want of a "
            "prediction, so a system could pass a gate by not answering the hard ones. "
            + spelt("Count them as misses with {missing:empty}, or take them out of the truth.")
        )
