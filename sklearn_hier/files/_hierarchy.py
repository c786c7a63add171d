"""The hierarchy of a job, and what the options make of the files' labels."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import NamedTuple

from sklearn_hier._labels import listed
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.files._checks import IcdCodes
from sklearn_hier.files._options import ICD_EDITIONS, OTHER_NAMES, Options
from sklearn_hier.files._other_names import OtherNames, read_spellings
from sklearn_hier.files._sources import hierarchy_file
from sklearn_hier.files._spelling import spelt
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._icd import categories, edition_of, plain_code
from sklearn_hier.hierarchy._icd9 import icd9_parts
from sklearn_hier.io._records import Account, Records
from sklearn_hier.io.tables._build import LEVEL_SEPARATOR
from sklearn_hier.io.tables._table import Table
from sklearn_hier.io.taxonomies._taxonomy import InUse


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


def declared_hierarchy(options: Options, tables: Sequence[Table]) -> Declared:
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


def with_implied(options: Options, declared: Declared, labels_by_file: list[list[str]]) -> Declared:
    """Where none was given, the hierarchy that ICD-9's codes, or paths, spell out by themselves."""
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
