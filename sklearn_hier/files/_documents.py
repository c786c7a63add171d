"""Reads the files that the options name into the documents to be scored."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import ScoreTable
from sklearn_hier.decision._filter import filtered_labels, with_negative
from sklearn_hier.files._answers import (
    Answers,
    answers_of,
    entries_of,
    is_of_indicators,
    side_of,
    with_coarse_labels,
)
from sklearn_hier.files._checks import check_has_labels, check_in_hierarchy, check_written_alike
from sklearn_hier.files._filter import Filters, open_filter
from sklearn_hier.files._hierarchy import declared_hierarchy, renaming, with_implied
from sklearn_hier.files._options import Options
from sklearn_hier.files._readings import Readings
from sklearn_hier.files._sources import open_files, side_source
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._join import join, labels_at
from sklearn_hier.io._records import Records
from sklearn_hier.io._side_tables import read_titles
from sklearn_hier.io.tables._read import read_together
from sklearn_hier.io.tables._table import Table
from sklearn_hier.io.weka._as_records import truth_for

_RESOLVERS = {"spellings": "spellings", "match_titles": "titles", "ignore_case": "letter case"}


@dataclass
class Documents:
    ids: pl.Series
    truth: Records
    truth_places: np.ndarray  # each document's place in the truth, or -1
    y_true: LabelRows
    answers: list[Answers]  # of each system
    outputs: dict[str, list[Any]]  # "y_pred" and "y_score", where every system has them
    verdicts: list[Any]  # for each binary filter, the documents that pass; or None for no filter
    hierarchy: Hierarchy | None  # with the negative label, where that occurs
    counts: dict[str, int]  # the documents left out or filled in, by JSON key
    readings: Readings
    settings: dict[str, Any]  # for the signature
    are_ranked: bool  # each system's labels have an order
    cycle: str  # some classes on a cycle of the hierarchy, if it has one
    titles: dict[str, str]  # from a file
    resolved: dict[str, int]  # the labels that each option for other names made known

    @property
    def passed(self) -> np.ndarray | None:
        return self.verdicts[0] if self.verdicts else None

    def titled_hierarchy(self, *more: str) -> Hierarchy:
        """Without a hierarchy, every label is taken to be a top-level class."""
        if self.hierarchy is not None:
            return self.hierarchy.with_titles(self.titles)
        predicted = [label for answers in self.answers for label in answers.labels.names]
        labels = [*self.y_true.names, *predicted, *more]
        return Hierarchy([], nodes=labels).with_titles(self.titles)

    def data(self) -> dict[str, Any]:
        """Their part of a JSON report."""
        data = {"n_samples": len(self.ids), **self.counts, **self.readings.data()}
        return data | {"resolved": self.resolved} if self.resolved else data

    def facts(self) -> dict[str, Any]:
        missing = "left out" if self.settings["missing"] == "skip" else "counted as misses"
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
        facts |= {f"Labels resolved by {_RESOLVERS[x]}": n for x, n in self.resolved.items()}
        if self.hierarchy is not None:
            root = self.hierarchy.root
            facts["Root left out of hierarchical measures"] = root or "one added above all classes"
        return facts


def load_documents(options: Options) -> Documents:
    tables = open_files(options)
    filters = [None if path == "none" else open_filter(options, path) for path in options.filters]
    return documents_of(options, tables, filters)


def documents_of(
    options: Options, tables: Sequence[Table], filter_tables: Sequence[Table | None]
) -> Documents:
    """From the tables of the truth and of each system, and those of the filters."""
    declared = declared_hierarchy(options, tables)
    given_filters = [table for table in filter_tables if table is not None]
    files = read_together([*tables, *given_filters], declared.classes, options.unknown != "error")
    of_labels = files[: len(tables)]
    if any(file.layout.startswith("levels") for file in of_labels):  # as their headings can say
        options = replace(options, levels=True)
    truth, systems = _truth_and_systems(options, of_labels, bool(given_filters), declared.hierarchy)
    readings = Readings(options, [truth, *systems])
    readings.add(*(file.account for file in files[len(tables) :]), declared.account)

    joined = join(truth, systems, options.extra or "error")
    read_filters = iter(files[len(tables) :])
    filter_files = [None if table is None else next(read_filters) for table in filter_tables]
    filters = Filters.of(options, filter_files, joined, truth)
    joined, filters = filters.settle_missing(joined, truth, options.missing)
    y_true = labels_at(truth.rows, joined.truth)
    answers = [answers_of(options, *pair) for pair in zip(systems, joined.systems)]

    sides = [side_of(truth, Answers(y_true, None)), *map(side_of, systems, answers)]
    check_written_alike(options, sides, declared.classes)
    labels_by_file = [list(side.labels) for side in sides]
    declared = with_implied(options, declared, labels_by_file)
    hierarchy = declared.hierarchy
    has_negative = bool(given_filters) or any(options.negative_label in x for x in labels_by_file)
    settings = _settings(options, hierarchy, has_negative) | readings.settings()
    if n_without_column := _count_without_column(y_true, systems, hierarchy):
        joined.counts["n_without_column"] = n_without_column
    if hierarchy is not None and has_negative:
        hierarchy = with_negative(hierarchy, options.negative_label)
    if hierarchy is not None and options.unknown in ("error", "penalize"):
        for side in sides if options.unknown == "error" else sides[:1]:
            check_in_hierarchy(side, hierarchy)
    resolved = {}
    if declared.other_names is not None and declared.other_names.after:
        resolved = declared.other_names.resolved([y_true, *map(entries_of, answers)])
    if hierarchy is not None and options.coarse_truth:
        answers = [with_coarse_labels(own, y_true, hierarchy, options.unknown) for own in answers]

    titles: dict[str, str] = {}
    if options.titles:
        classes = hierarchy or set(itertools.chain(*labels_by_file))
        titles = read_titles(side_source(options, options.titles), classes)
    return Documents(
        ids=joined.ids,
        truth=truth,
        truth_places=joined.truth,
        y_true=y_true,
        answers=answers,
        outputs=_outputs(options, answers, filters, hierarchy),
        verdicts=filters.verdicts,
        hierarchy=hierarchy,
        counts=joined.counts,
        readings=readings,
        settings=settings,
        are_ranked=not any(map(is_of_indicators, systems)),
        cycle=declared.cycle,
        titles=titles,
        resolved=resolved,
    )


def _truth_and_systems(
    options: Options, files: list[Records], has_filter: bool, hierarchy: Hierarchy | None
) -> tuple[Records, list[Records]]:
    """With their labels as the options would have them. Weka's output may hold its own truth."""
    truth = files[0] if options.truth else None
    systems, rename = files[-len(options.predictions) :], renaming(options, files, hierarchy)
    is_alone = len(systems) == 1 and not has_filter
    is_matched = bool(truth or options.hierarchy or options.path_separator) or len(systems) > 1
    for system in systems:
        if "weka" in system.extras:
            truth = truth_for(system, truth, is_alone, is_matched, rename or str)
    assert truth is not None
    check_has_labels(truth, options.match)
    if rename is None:
        return truth, systems
    return truth.renamed(rename), [system.renamed(rename) for system in systems]


def _outputs(
    options: Options, answers: Sequence[Answers], filters: Filters, hierarchy: Hierarchy | None
) -> dict[str, list[Any]]:
    def can_be_measured(scores: ScoreTable | None) -> bool:
        if scores is None or hierarchy is None or options.unknown != "error":
            return scores is not None
        return bool(hierarchy.nodes(scores.names).min() >= 0)  # Weka may declare other classes

    outputs: dict[str, list[Any]] = {}
    if all(own.labels is not None for own in answers):
        outputs["y_pred"] = [
            filtered_labels(own.labels, passed, options.negative_label)
            for own, passed in zip(answers, filters.before_each_system)
        ]
    if all(can_be_measured(own.scores) for own in answers) and not filters.exist:
        outputs["y_score"] = [own.scores for own in answers]
    return outputs


def _count_without_column(
    y_true: LabelRows, systems: Sequence[Records], hierarchy: Hierarchy | None
) -> int:
    """The true classes for which a system's matrix has no column, and which it can only miss."""

    def classes(labels: Sequence[str]) -> set[Any]:
        if hierarchy is None:
            return set(labels)
        nodes = hierarchy.nodes(labels).tolist()
        return {label if node < 0 else node for label, node in zip(labels, nodes)}

    lacking: set[Any] = set()
    for system in systems:
        if system.layout.startswith("matrix"):
            lacking |= classes(y_true.names) - classes(system.classes)
    return len(lacking)


def _settings(options: Options, hierarchy: Hierarchy | None, has_negative: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if hierarchy is not None:
        settings = {
            "hierarchy": hierarchy.fingerprint,  # as given, without the negative label
            "cycles": "merge" if options.cycles == "merge" else None,
            "path-separator": options.path_separator,
        }
    return settings | {
        "missing": options.missing,
        "extra": options.extra or "error",
        "negative": options.negative_label if has_negative else None,
        "filter": options.filter_negative or bool(options.filters),
        "icd": options.icd,
        "lines": options.lines,
        "filter-pairs": options.filter_pairs is not None,
        **cut_settings(options),
    }


def cut_settings(options: Options) -> dict[str, Any]:
    threshold = None if options.threshold is None else str(options.threshold)
    return {"threshold": threshold, "top-k": options.top_k}
