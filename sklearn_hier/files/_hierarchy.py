"""The hierarchy of a job, and what the options make of the files' labels.

A hierarchy is *declared* if it was given, and *implied* if it is put together from the labels, as
it is for paths and for ICD-9. Only a declared one can tell that a label is unknown.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sklearn_hier._labels import LabelRows, listed
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.files._options import ICD_EDITIONS, OTHER_NAMES, Options
from sklearn_hier.files._sources import hierarchy_file, side_source
from sklearn_hier.files._spelling import spelt
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._graph import are_level_names
from sklearn_hier.hierarchy._icd import categories, edition_of, icd9_parts, plain_code
from sklearn_hier.io._records import Account, Records
from sklearn_hier.io._side_tables import SPELLINGS, read_pairs, read_titles
from sklearn_hier.io.tables._read import LEVEL_SEPARATOR
from sklearn_hier.io.tables._table import FileTable
from sklearn_hier.io.taxonomies._taxonomy import InUse


class IcdCodes:
    """Every ICD code is a known label, whether or not the truth has it."""

    def __contains__(self, label: object) -> bool:
        return bool(categories(str(label), None))


class Declared(NamedTuple):
    """The hierarchy that was given, if one was."""

    hierarchy: Hierarchy | None = None  # None too for a cycle, which BioASQ's flat figures can bear
    classes: Container[str] = ()
    cycle: str = ""  # some classes on a cycle, if it has one
    account: Account | None = None  # of how its file was read
    other_names: OtherNames | None = None

    @classmethod
    def of(cls, options: Options, hierarchy: Hierarchy, account: Account | None = None) -> Declared:
        names = OtherNames(options, hierarchy)
        return cls(names.hierarchy, names.hierarchy, _fused_pair(hierarchy), account, names)


def declared_hierarchy(options: Options, tables: Sequence[FileTable]) -> Declared:
    if options.hierarchy == "icd9" and options.spellings:  # Its other codes are not yet known.
        return Declared(classes=read_spellings(options, IcdCodes()))
    if options.hierarchy is None or options.hierarchy == "icd9":
        return Declared()
    if isinstance(options.hierarchy, Hierarchy):
        return Declared.of(options, options.hierarchy)
    file = hierarchy_file(options)
    try:
        hierarchy = file.read(InUse(tables))
    except HierarchyError as error:
        cycle = list(error.cycle)
        can_do_without = options.hemkit or options.suite == "bioasq"
        if not cycle or not can_do_without or not options.given.isdisjoint(OTHER_NAMES):
            raise
        classes = replace(file, cycles="merge").read(InUse(tables))
        return Declared(None, classes, " -> ".join(map(str, [*cycle[:10], cycle[0]])), file.account)
    return Declared.of(options, hierarchy, file.account)


def _fused_pair(hierarchy: Hierarchy) -> str:
    pair = next(iter(hierarchy.fused.items()), ())
    return " and ".join(map(str, pair))


def with_implied(
    options: Options, declared: Declared, labels_by_file: list[list[str]], headings: Sequence[str]
) -> Declared:
    """Where none was given, the hierarchy that ICD-9's codes, or paths, spell out by themselves.

    `headings` are those of the truth's columns of levels, which name the levels.
    """
    if declared.hierarchy is not None:
        return declared
    if options.hierarchy == "icd9":
        spelt_out = declared.classes.values() if isinstance(declared.classes, dict) else ()
        codes = [
            x for x in itertools.chain(*labels_by_file, spelt_out) if icd9_parts(plain_code(x))
        ]
        if not codes:
            raise ValueError(f"no label is an ICD-9-CM code: {listed(labels_by_file[0], 3)}.")
        return Declared.of(options, Hierarchy.icd9(codes))
    if options.path_separator or options.levels:
        separator = options.path_separator or LEVEL_SEPARATOR
        hierarchy = Hierarchy.from_delimited(labels_by_file, separator, check_direction=False)
        if are_level_names(headings) and len(headings) >= hierarchy.graph.level.max():
            hierarchy = hierarchy.with_levels(headings)
        return declared._replace(hierarchy=hierarchy)
    return declared


def renaming(
    options: Options, files: Sequence[Records], hierarchy: Hierarchy | None
) -> Callable[[str], str] | None:
    """What becomes of each label: a path's last step, an ICD code's category, or both."""
    keeps_last_step = options.levels and options.hierarchy and not options.path_separator
    if not options.icd and not keeps_last_step:
        return None
    first_file = {label: file for file in reversed(files) for label in _all_labels(file)}
    new_names = {label: label for label in first_file}
    if keeps_last_step:
        # A class that has a namesake goes by its whole path, as in "Toys > Other".
        for label in first_file:
            if hierarchy is None or label not in hierarchy:
                new_names[label] = label.rpartition(LEVEL_SEPARATOR)[2]
    if options.icd:
        edition = ICD_EDITIONS.get(options.hierarchy) or edition_of(new_names.values())
        for label, code in new_names.items():
            is_code = bool(categories(code, edition))
            if not is_code and hierarchy is not None and code in hierarchy:  # It may be a title.
                code = hierarchy.names[hierarchy.node(code)]
            elif not is_code and options.unknown == "penalize":
                continue
            if code != options.negative_label:
                new_names[label] = _category(options, code, edition, first_file[label], label)
    return lambda label: new_names.get(label, label)


def _category(options: Options, code: str, edition: int | None, file: Records, label: str) -> str:
    found = categories(code, edition)
    if len(found) > 1:
        mend = spelt("Say which with {hierarchy:icd9} or {hierarchy:icd10cm}.")
        raise file.label_error(label, f"{code!r} could be a code of ICD-9 or of ICD-10. {mend}")
    if not found:
        raise file.label_error(
            label,
            f"{spelt('{icd}')} cuts codes to their category, but {code!r} is neither one ICD code "
            f"nor the negative label, {options.negative_label!r}. "
            + spelt("See {negative_label} and, for several codes in a cell, {label_separator}."),
        )
    return found[0]


def _all_labels(file: Records) -> list[str]:
    weka = file.extras.get("weka")
    if weka is None:
        return file.names
    return [label for label in {*weka.y_true, *weka.y_pred} if label]


# The other names that a job accepts for the classes


class OtherNames:
    """A hierarchy as it was given, and then after each of the options that add to its names."""

    def __init__(self, options: Options, given: Hierarchy) -> None:
        self.given, self.hierarchy = given, given
        self.after: dict[str, Hierarchy] = {}  # by option
        if options.spellings:
            self._add("spellings", given.with_spellings(read_spellings(options, given)))
        if options.match_titles:
            self._add("match_titles", _matching_titles(options, self.hierarchy))
        if options.ignore_case:
            self._add("ignore_case", self.hierarchy.with_spellings(ignore_case=True))

    def _add(self, name: str, hierarchy: Hierarchy) -> None:
        self.hierarchy = self.after[name] = hierarchy

    def resolved(self, sides: Sequence[LabelRows]) -> dict[str, int]:
        """For each option, how many of these labels became known through it."""
        counts = dict.fromkeys(self.after, 0)
        for rows in sides:
            times = np.bincount(rows.codes, minlength=len(rows.names))
            was_known = self.given.nodes(rows.names) >= 0
            for name, hierarchy in self.after.items():
                is_known = hierarchy.nodes(rows.names) >= 0
                counts[name] += int(times[is_known & ~was_known].sum())
                was_known = is_known
        return counts


def read_spellings(options: Options, classes: Container[str]) -> dict[str, str]:
    """From each spelling in the file to its class."""
    source = side_source(options, str(options.spellings))
    spellings: dict[str, str] = {}
    for label, spelling, line in read_pairs(source, SPELLINGS, classes):
        if label not in classes:
            raise source.error(line, f"{label!r} is not in the hierarchy, so it has no spelling.")
        if spelling is not None and spellings.setdefault(spelling, label) != label:
            reason = f"{spelling!r} cannot stand for both {spellings[spelling]!r} and {label!r}."
            raise source.error(line, f"{reason} Keep one row.")
    return spellings


def _matching_titles(options: Options, hierarchy: Hierarchy) -> Hierarchy:
    if options.titles:
        titles = read_titles(side_source(options, options.titles), hierarchy)
        hierarchy = hierarchy.with_titles(titles)
    try:
        return hierarchy.with_spellings(titles=True)
    except HierarchyError:
        reason = "{match_titles} finds no titles in the hierarchy. Give them with {titles}."
        raise ValueError(spelt(reason)) from None
