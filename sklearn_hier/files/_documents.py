"""Reads the truth and the predictions that the options name, and joins them into documents.

`documents_of` has the steps in order. Each file is read by itself; its labels are renamed if the
options say so; the files are joined on their ids; and only then are the labels checked against each
other and against the hierarchy, so that what is left out cannot stop a job.
"""

from __future__ import annotations

import itertools
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import LabelRows, folded, listed
from sklearn_hier._targets import ScoreTable, unknown_labels
from sklearn_hier.decision import cut_scores, first_labels
from sklearn_hier.decision._cut import filtered_labels, with_negative
from sklearn_hier.files._filter import Filters, open_filter
from sklearn_hier.files._hierarchy import IcdCodes, declared_hierarchy, renaming, with_implied
from sklearn_hier.files._options import Options
from sklearn_hier.files._sources import FileAccounts, open_files, side_source
from sklearn_hier.files._spelling import spelt
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._join import Side, check_agreement, join, labels_at, scores_at
from sklearn_hier.io._records import Records
from sklearn_hier.io._side_tables import read_titles
from sklearn_hier.io._source import Offer, Option, option
from sklearn_hier.io.tables._read import read_together
from sklearn_hier.io.tables._table import FileTable
from sklearn_hier.report._contents import Origin

_RESOLVERS = {"spellings": "spellings", "match_titles": "titles", "ignore_case": "letter case"}


@dataclass
class JoinedFiles:
    """The documents of a truth, with what each system says of them."""

    ids: pl.Series
    truth: Records
    truth_places: np.ndarray  # each document's place in the truth, or -1
    y_true: LabelRows
    answers: list[SystemOutput]  # of each system
    outputs: dict[str, list[Any]]  # "y_pred" and "y_score", where every system has them
    verdicts: list[Any]  # for each binary filter, the documents that pass; or None for no filter
    hierarchy: Hierarchy | None  # with the negative label, where that occurs
    counts: dict[str, int]  # the documents left out or filled in, by JSON key
    accounts: FileAccounts
    settings: dict[str, Any]  # for the signature
    are_ranked: bool  # each system's labels have an order
    cycle: str  # some classes on a cycle of the hierarchy, if it has one
    titles: dict[str, str]  # from a file
    texts: pl.Series | None
    resolved: dict[str, int]  # the labels that each option for other names made known

    def origin(self) -> Origin:
        origin = self.accounts.origin(self.settings)
        missing = "left out" if self.settings["missing"] == "skip" else "counted as misses"
        extra = "left out" if self.settings["extra"] == "skip" else "given no true label"
        words = {
            "n_missing": f"Without a prediction, {missing}",
            "n_extra": f"Without a truth, {extra}",
            "n_unlabelled": "Unlabelled (?), left out",
            "n_without_column": "True classes that a matrix has no column for, counted as misses",
            "n_filtered": "Marked 0 by the binary filter",
        }
        origin.facts |= {words[key]: count for key, count in self.counts.items() if count}
        origin.facts |= {f"Labels resolved by {_RESOLVERS[x]}": n for x, n in self.resolved.items()}
        origin.data |= self.counts | ({"resolved": self.resolved} if self.resolved else {})
        return origin


def load_documents(options: Options) -> JoinedFiles:
    tables = open_files(options)
    filters = [None if path == "none" else open_filter(options, path) for path in options.filters]
    return documents_of(options, tables, filters)


def documents_of(
    options: Options, tables: Sequence[FileTable], filter_tables: Sequence[FileTable | None]
) -> JoinedFiles:
    """From the tables of the truth and of each system, and those of the filters."""
    declared = declared_hierarchy(options, tables)
    given_filters = [table for table in filter_tables if table is not None]
    files = read_together([*tables, *given_filters], declared.classes, options.unknown != "error")
    of_labels = files[: len(tables)]
    if any(file.layout.startswith("levels") for file in of_labels):  # as their headings can say
        options = replace(options, levels=True)
    truth, systems = _truth_and_systems(options, of_labels, bool(given_filters), declared.hierarchy)
    if options.is_one_file:
        _check_has_both_sides(truth, systems)
    accounts = FileAccounts(options, [truth, *systems])
    accounts.add(*(file.account for file in files[len(tables) :]), declared.account)

    joined = join(truth, systems, options.extra or "error")
    read_filters = iter(files[len(tables) :])
    filter_files = [None if table is None else next(read_filters) for table in filter_tables]
    filters = Filters.of(options, filter_files, joined, truth)
    joined, filters = filters.settle_missing(joined, truth, options.missing)
    y_true = labels_at(truth.rows, joined.truth)
    answers = [answers_of(options, *pair) for pair in zip(systems, joined.systems)]

    sides = [side_of(truth, SystemOutput(y_true, None)), *map(side_of, systems, answers)]
    check_written_alike(options, sides, declared.classes)
    labels_by_file = [list(side.labels) for side in sides]
    declared = with_implied(options, declared, labels_by_file, truth.level_names)
    hierarchy = declared.hierarchy
    has_negative = bool(given_filters) or any(options.negative_label in x for x in labels_by_file)
    settings = _settings(options, hierarchy, has_negative) | accounts.settings()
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

    titles: dict[str, str] = {}
    if options.titles:
        classes = hierarchy or set(itertools.chain(*labels_by_file))
        titles = read_titles(side_source(options, options.titles), classes)
    return JoinedFiles(
        ids=joined.ids,
        truth=truth,
        truth_places=joined.truth,
        y_true=y_true,
        answers=answers,
        outputs=_outputs(options, answers, filters, hierarchy),
        verdicts=filters.verdicts,
        hierarchy=hierarchy,
        counts=joined.counts,
        accounts=accounts,
        settings=settings,
        are_ranked=not any(map(is_of_indicators, systems)),
        cycle=declared.cycle,
        titles=titles,
        texts=_texts(options, [truth, *systems], [joined.truth, *joined.systems]),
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
            from sklearn_hier.io.weka._as_records import truth_for

            truth = truth_for(system, truth, is_alone, is_matched, rename or str)
    assert truth is not None
    check_has_labels(truth, options.match)
    if rename is None:
        return truth, systems
    return truth.renamed(rename), [system.renamed(rename) for system in systems]


def _texts(
    options: Options, files: Sequence[Records], places_by_file: Sequence[np.ndarray]
) -> pl.Series | None:
    """From the first of the files that has the column."""
    if options.text_column is None:
        return None
    for file, places in zip(files, places_by_file):
        if file.texts is not None:
            return file.texts.gather(pl.Series(places).replace(-1, None))
    raise ValueError(f"{option('text_column', options.text_column)} names no column of the files.")


def _outputs(
    options: Options, answers: Sequence[SystemOutput], filters: Filters, hierarchy: Hierarchy | None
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


# What one system says


class SystemOutput(NamedTuple):
    """What one system says of the documents, before any filter. Any part may be None."""

    labels: Any  # LabelRows
    scores: Any  # a ScoreTable
    confidences: np.ndarray | None = None  # if each document has one label with one score


def is_of_indicators(system: Records) -> bool:
    return bool(system.classes) and not system.has_scores


def answers_of(options: Options, system: Records, places: np.ndarray) -> SystemOutput:
    """What a system says of the documents that are at these places in its file."""
    scores = scores_at(system, places) if system.has_scores else None
    if scores is not None and (options.threshold is not None or options.top_k):
        return SystemOutput(cut_scores(scores, options.threshold, options.top_k), scores)
    if options.threshold is not None:
        reason = spelt("{threshold} cuts scores, but this file's layout is ")
        raise system.error(0, f"{reason}{system.layout}.")
    if options.top_k and is_of_indicators(system):
        reason = "{top_k} takes the best labels, but a 0/1 matrix does not rank them."
        raise system.error(0, spelt(reason))
    if not system.has_labels:
        return SystemOutput(None, scores)
    confidences = None
    if system.values is not None:  # A document without an answer is referred whatever it has here.
        confidences = np.zeros(len(system))
        confidences[system.owners] = system.values
        confidences = np.where(places < 0, 0, confidences[places])
    return SystemOutput(
        labels_at(first_labels(system.rows, options.top_k), places), scores, confidences
    )


def entries_of(answers: SystemOutput) -> LabelRows:
    """The predicted labels, or else the labels that have a score."""
    if answers.labels is not None:
        return answers.labels
    return cut_scores(answers.scores, None)


def side_of(file: Records, answers: SystemOutput) -> Side:
    """A file with what it calls the classes, as far as it is scored."""
    if not file.has_labels:
        return Side(file, answers.scores.names)
    if answers.scores is not None:  # Weka's, which has a column for each class that was declared
        return Side(file, answers.labels.names)
    return Side(file, list(dict.fromkeys([*answers.labels.names, *file.classes])))


# Files that can each be read, but whose labels would be scored wrongly


def check_written_alike(options: Options, sides: Sequence[Side], declared: Container[str]) -> None:
    """`sides` are the truth, and then each system."""
    if options.literal_labels:
        return
    known = IcdCodes() if options.icd or options.hierarchy == "icd9" else declared
    penalizes = options.unknown == "penalize" and bool(declared)
    for system in sides[1:]:
        check_agreement(sides[0], system, declared, known, options.negative_label, penalizes)


def _check_has_both_sides(truth: Records, systems: Sequence[Records]) -> None:
    """A file that was given alone, and is only a truth, would be scored against itself."""
    true_places = set(truth.account.answers_in)
    if not true_places or any(true_places & set(x.account.answers_in) for x in systems):
        raise truth.source.error(
            None,
            "it is the only file, but has no true labels beside predictions. Give the other file "
            + spelt("too, or name both columns with {true_column} and {pred_column}."),
        )


def check_has_labels(truth: Records, match: str | None) -> None:
    """Where no document has several true labels, one without any is most likely a slip."""
    if truth.ids is None or truth.classes or truth.graded:
        return
    sizes = np.diff(truth.rows.indptr)
    empty = np.flatnonzero((sizes == 0) & ~truth.absent)
    if not len(empty) or sizes.max() > 1:
        return
    if not sizes.any():
        offer = Offer([Option("lines", True)], "the files have no ids, only labels")
    elif match == "set" or truth.may_be_empty:
        return
    else:
        offer = Offer([Option("missing_marks", "empty", truth.source.path)], "it has no class")
    raise truth.source.error(
        truth.lines[empty[0]],
        f"{truth.keys[int(empty[0])]!r} has no label. Check its separator, or remove the row if it "
        "is a title. Write ? for an unlabelled document.",
        [offer],
    )


def check_in_hierarchy(side: Side, hierarchy: Hierarchy) -> None:
    unknown = unknown_labels(hierarchy, list(side.labels))
    if not unknown:
        return
    first, *others = unknown
    cause = f"{first!r} is not in the hierarchy{hierarchy.hint(first)}"
    if others:
        cause += f"; nor are {listed(others)}"
    raise side.records.label_error(first, f"{cause}. {spelt(_mend(side, unknown, hierarchy))}")


def _mend(side: Side, unknown: Sequence[str], hierarchy: Hierarchy) -> str:
    """A policy for unknown labels would hide a fault in the reading, so it is named last of all."""
    spellings = "If it is a title or another spelling, see {match_titles}, {ignore_case} and "
    spellings += "{spellings}."
    rows = side.records.rows
    is_unknown = np.isin(np.array(rows.names, dtype=object), unknown)
    if len(rows.codes) > 1 and is_unknown[rows.codes].mean() > 0.5:
        return (
            "Most of this file's labels are unknown. Check that the right column is read, and that "
            f"it belongs to this hierarchy. {spellings} For lists, see {{label_separator}}."
        )
    if {folded(str(label)) for label in hierarchy}.issuperset(map(folded, unknown)):
        return f"Correct the label. {spellings}"
    if side.records.source.is_truth:
        return "Correct the label, or pass {unknown:isolate} (a top-level class), prefix or ignore."
    return (
        "If the model made it up, pass {unknown:penalize}, which counts it as wrong. "
        f"{spellings} If the hierarchy lacks it, pass {{unknown:isolate}} (a top-level class), "
        "prefix or ignore."
    )
