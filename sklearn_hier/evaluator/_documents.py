"""Reads the files that the flags name into the documents to be scored."""

from __future__ import annotations

import itertools
from argparse import Namespace
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import LabelRows, listed
from sklearn_hier._targets import ScoreTable
from sklearn_hier.decision import cut_scores, first_labels, negative_rows
from sklearn_hier.evaluator._filter import Gates, open_filter
from sklearn_hier.evaluator._readings import Readings
from sklearn_hier.evaluator._sources import hierarchy_file, negative_label, open_files, source_of
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._icd import categories, edition_of, plain_code
from sklearn_hier.hierarchy._icd9 import icd9_parts
from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io._agreement import Side, check_agreement
from sklearn_hier.io._join import join, labels_at, scores_at
from sklearn_hier.io._records import Account, Records
from sklearn_hier.io.tables._build import LEVEL_SEPARATOR
from sklearn_hier.io.tables._decision import read_together
from sklearn_hier.io.tables._table import Table
from sklearn_hier.io.taxonomies._taxonomy import InUse
from sklearn_hier.io.taxonomies._titles import read_titles
from sklearn_hier.io.weka._as_records import truth_for

_EDITIONS = {"icd9": 9, "icd10": 10, "icd10cm": 10}


class Declared(NamedTuple):
    """What the file of the hierarchy holds."""

    hierarchy: Hierarchy | None  # None if it has a cycle, which BioASQ's flat figures can bear
    classes: Container[str]
    cycle: str
    account: Account | None


@dataclass
class Documents:
    ids: pl.Series
    y_true: LabelRows
    outputs: dict[str, list[Any]]  # "y_pred" and "y_score", where every system has them
    unfiltered: list[LabelRows]  # each system's labels before the binary filter
    scores: list[Any]  # each system's, or None
    verdicts: list[Any]  # for each binary filter, the documents that pass; or None for no filter
    hierarchy: Hierarchy | None  # with the negative label, where that occurs
    counts: dict[str, int]  # the documents left out or filled in, by JSON key
    readings: Readings
    settings: dict[str, Any]  # for the signature
    are_ranked: bool  # each system's labels have an order
    cycle: str  # some classes on a cycle of the hierarchy, if it has one
    titles: dict[str, str]  # from a file

    @property
    def passed(self) -> np.ndarray | None:
        return self.verdicts[0] if self.verdicts else None

    def titled_hierarchy(self, *more: str) -> Hierarchy:
        """Without a hierarchy, every label is taken to be a top-level class."""
        if self.hierarchy is not None:
            return self.hierarchy.with_titles(self.titles)
        labels = [x for side in (self.y_true, *self.unfiltered) for x in side.names]
        return Hierarchy([], nodes=[*labels, *more]).with_titles(self.titles)

    def facts(self) -> dict[str, Any]:
        missing = {"empty": "counted as misses", "skip": "left out"}[self.settings["missing"]]
        extra = "left out" if self.settings["extra"] == "skip" else "given no true label"
        words = {
            "n_missing": f"Without a prediction, {missing}",
            "n_extra": f"Without a truth, {extra}",
            "n_unlabelled": "Unlabelled (?), left out",
            "n_without_column": "True classes that a matrix has no column for, counted as misses",
            "n_filtered": "Marked 0 by the binary filter",
        }
        facts: dict[str, Any] = {"Documents": len(self.ids), **self.readings.facts()}
        facts |= {words[key]: count for key, count in self.counts.items() if count}
        if self.hierarchy is not None:
            root = self.hierarchy.root
            facts["Root left out of hierarchical measures"] = root or "one added above all classes"
        return facts


def load_documents(
    args: Namespace, tables: list[Table] | None = None, filters: list[Any] | None = None
) -> Documents:
    """The files may come opened already: the truth and the systems, and the filters."""
    if tables is None or filters is None:
        tables = open_files(args, levels=args.levels, path_separator=args.path_separator)
        filters = [None if path == "none" else open_filter(args, path) for path in args.filters]
    hierarchy, declared, cycle, account = _declared_hierarchy(args, tables)
    files = read_together([*tables, *filter(None, filters)], declared)
    truth, systems = _truth_and_systems(args, files[: len(tables)], any(filters))
    joined, read = join(truth, systems, args.extra or "error"), iter(files[len(tables) :])
    gates = Gates.of(args, [table and next(read) for table in filters], joined, truth)
    joined, gates = gates.settle_missing(joined, truth, args.missing)
    y_true, negative = labels_at(truth.rows, joined.truth), negative_label(args)
    labels, scores = zip(*map(lambda *x: _output(args, *x), systems, joined.systems))
    names = [_names(truth, y_true, None), *map(_names, systems, labels, scores)]
    if not args.literal_labels:
        known = _Codes() if args.icd or args.hierarchy == "icd9" else declared
        for system, predicted in zip(systems, names[1:]):
            check_agreement(
                Side(truth, names[0]), Side(system, predicted), declared, known, negative
            )
    hierarchy = hierarchy or _implied_hierarchy(args, names)
    has_negative = any(filters) or any(negative in x for x in names)
    readings = Readings(args, [truth, *systems])
    for further in [*(file.account for file in files[len(tables) :]), *filter(None, [account])]:
        readings.add(further)
    settings = _settings(args, hierarchy, has_negative) | readings.settings()
    if n_without_column := _count_without_column(y_true, systems, hierarchy):
        joined.counts["n_without_column"] = n_without_column
    if hierarchy is not None:
        if has_negative and negative not in hierarchy:
            hierarchy = hierarchy.with_leaves({negative: None})
        if args.unknown == "error":
            for file, used in zip([truth, *systems], names):
                _check_known(file, used, hierarchy)

    outputs: dict[str, list[Any]] = {}
    if None not in labels:
        outputs["y_pred"] = [_filtered(*pair, negative) for pair in zip(labels, gates.before)]
    # Weka has a column for each class that was declared, whether or not the hierarchy has it.
    if all(x is not None and _fits(x, hierarchy, args) for x in scores) and not any(filters):
        outputs["y_score"] = list(scores)
    titles: dict[str, str] = {}
    if args.titles:
        titled = hierarchy or set(itertools.chain(*names))
        titles, account = read_titles(source_of(args, args.titles, shares=()), titled)
        readings.add(account)
    return Documents(
        joined.ids,
        y_true,
        outputs,
        list(labels),
        list(scores),
        gates.verdicts,
        hierarchy,
        joined.counts,
        readings,
        settings,
        not any(x.classes and not x.has_scores for x in systems),
        cycle,
        titles,
    )


def _count_without_column(
    y_true: LabelRows, systems: Sequence[Records], hierarchy: Hierarchy | None
) -> int:
    """The true classes for which a system's matrix has no column, and which it can only miss."""

    def classes(labels: Sequence[str]) -> list[Any]:
        nodes = [-1] * len(labels) if hierarchy is None else hierarchy.nodes(labels).tolist()
        return [label if node < 0 else node for label, node in zip(labels, nodes)]

    lacking: set[Any] = set()
    for system in systems:
        if system.layout.startswith("matrix"):
            lacking |= set(classes(y_true.names)) - set(classes(system.classes))
    return len(lacking)


def _names(file: Records, labels: LabelRows | None, scores: ScoreTable | None) -> list[str]:
    """What a file calls the classes, as far as it is scored."""
    if labels is None or (scores is not None and not file.has_labels):
        return scores.names if scores else []
    return labels.names if scores else list(dict.fromkeys([*labels.names, *file.classes]))


class _Codes:
    """Every ICD code is a known label, whether or not the truth has it."""

    def __contains__(self, label: object) -> bool:
        return bool(categories(str(label), None))


def _fits(table: ScoreTable, hierarchy: Hierarchy | None, args: Namespace) -> bool:
    return hierarchy is None or args.unknown != "error" or hierarchy.nodes(table.names).min() >= 0


def _declared_hierarchy(args: Namespace, tables: Sequence[Table]) -> Declared:
    if args.hierarchy in (None, "icd9"):
        return Declared(None, (), "", None)
    file = hierarchy_file(args)
    try:
        hierarchy = file.read(InUse(tables))
    except HierarchyError as error:
        cycle = list(error.cycle)
        if not cycle or not (getattr(args, "hemkit", False) or args.suite == "bioasq"):
            raise
        classes = replace(file, cycles="merge").read(InUse(tables))
        return Declared(None, classes, " -> ".join(map(str, [*cycle[:10], cycle[0]])), file.account)
    fused = next(iter(hierarchy.fused.items()), ())
    return Declared(hierarchy, hierarchy, " and ".join(map(str, fused)), file.account)


def _implied_hierarchy(args: Namespace, names: list[list[str]]) -> Hierarchy | None:
    if args.hierarchy == "icd9":
        codes = [label for label in itertools.chain(*names) if icd9_parts(plain_code(label))]
        if not codes:
            raise ValueError(f"no label is an ICD-9-CM code: {listed(names[0], 3)}.")
        return Hierarchy.icd9(codes)
    separator = args.path_separator or (LEVEL_SEPARATOR if args.levels else None)
    return Hierarchy.from_delimited(names, separator) if separator else None


def _truth_and_systems(
    args: Namespace, files: list[Records], has_filter: bool
) -> tuple[Records, list[Records]]:
    truth = files[0] if args.ground_truth_file else None
    systems, rename = files[-len(args.systems) :], _renaming(args, files)
    alone = len(systems) == 1 and not has_filter
    matched = bool(truth or args.hierarchy or args.path_separator) or len(systems) > 1
    for system in (system for system in systems if "weka" in system.extras):
        truth = truth_for(system, truth, alone, matched, rename or str)
    assert truth is not None
    if truth.ids is not None and not truth.classes and not truth.graded:
        _check_has_labels(truth, getattr(args, "match", None))
    if rename is not None:
        truth, *systems = (file.renamed(rename) for file in (truth, *systems))
    return truth, systems


def _renaming(args: Namespace, files: list[Records]) -> Callable[[str], str] | None:
    """What --icd and --levels make of a label."""
    last_step = args.levels and args.hierarchy and not args.path_separator
    if not args.icd and not last_step:
        return None
    homes = {label: file for file in reversed(files) for label in _all_labels(file)}
    changed = {x: x.rpartition(LEVEL_SEPARATOR)[2] if last_step else x for x in homes}
    edition = _EDITIONS.get(args.hierarchy) or edition_of(changed.values())
    for label, code in changed.items() if args.icd else ():
        found = [code] if code == negative_label(args) else categories(code, edition)
        if len(found) > 1:
            reason = "could be a code of ICD-9 or of ICD-10. Say which with -H icd9 or -H icd10cm."
            raise homes[label].label_error(label, f"{code!r} {reason}")
        if not found:
            raise homes[label].label_error(
                label,
                f"--icd cuts codes to their category, but {code!r} is neither one ICD code nor the "
                f"negative label, {negative_label(args)!r}. See --negative-label and, for several "
                "codes in a cell, --label-separator.",
            )
        changed[label] = found[0]
    return lambda label: changed.get(label, label)


def _all_labels(file: Records) -> list[str]:
    weka = file.extras.get("weka")
    return file.names if weka is None else list(filter(None, {*weka.y_true, *weka.y_pred}))


def _check_has_labels(truth: Records, match: str | None) -> None:
    sizes = np.diff(truth.rows.indptr)
    empty = np.flatnonzero((sizes == 0) & ~truth.absent)
    if (
        len(empty)
        and sizes.max() < 2
        and not (sizes.max() and (match == "set" or truth.may_be_empty))
    ):
        as_sets = Offer([Option("missing_marks", "empty", truth.source.path)], "it has no class")
        as_lines = Offer([Option("lines", True)], "the files have no ids, only labels")
        raise truth.source.error(
            truth.lines[empty[0]],
            f"{truth.keys[int(empty[0])]!r} has no label. Check its separator, or remove the row "
            "if it is a title. Write ? for an unlabelled document.",
            [as_sets if sizes.max() else as_lines],
        )


def _output(args: Namespace, system: Records, places: np.ndarray) -> tuple[Any, Any]:
    """A system's labels and its scores, either of which may be None."""
    scores = scores_at(system, places) if system.has_scores else None
    if scores is not None and (args.threshold is not None or args.top_k):
        return cut_scores(scores, args.threshold, args.top_k), scores
    if args.threshold is not None:
        raise system.error(
            0, f"--threshold cuts scores, but this file's layout is {system.layout}."
        )
    if args.top_k and system.classes and not system.has_scores:
        raise system.error(0, "--top-k takes the best labels, but a 0/1 matrix does not rank them.")
    if not system.has_labels:
        return None, scores
    return labels_at(first_labels(system.rows, args.top_k), places), scores


def _filtered(rows: LabelRows, passed: np.ndarray | None, negative: str) -> LabelRows:
    """The rows, with the negative label alone for the documents that did not pass."""
    if passed is None:
        return rows
    return negative_rows(rows._replace(names=[*rows.names, negative]), passed, len(rows.names))


def _check_known(file: Records, labels: list[str], hierarchy: Hierarchy) -> None:
    if unknown := [label for label, node in zip(labels, hierarchy.nodes(labels)) if node < 0]:
        others = f"; nor are {listed(unknown[1:])}" if unknown[1:] else ""
        raise file.label_error(
            unknown[0],
            f"{unknown[0]!r} is not in the hierarchy{hierarchy.hint(unknown[0])}{others}. Correct "
            "the label, or pass --unknown isolate (a top-level class), prefix or ignore.",
        )


def _settings(args: Namespace, hierarchy: Hierarchy | None, has_negative: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if hierarchy is not None:
        settings = {
            "hierarchy": hierarchy.fingerprint,  # as given, without the negative label
            "cycles": args.cycles == "merge" and "merge",
            "path-separator": args.path_separator,
        }
    return settings | {
        "missing": args.missing,
        "extra": args.extra or "error",
        "negative": has_negative and negative_label(args),
        "filter": args.filter_negative or bool(args.filters),
        "icd": args.icd,
        "lines": args.lines,
        "threshold": None if args.threshold is None else str(args.threshold),
        "top-k": args.top_k,
    }
