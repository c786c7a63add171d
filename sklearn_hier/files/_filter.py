"""The file of a binary filter: which documents a first stage lets through.

A document has one of three verdicts: it passes, it fails, or the filter never saw it. The last is
an error if a system behind the filter answered for it, since the files then do not belong together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sklearn_hier._labels import listed
from sklearn_hier.decision._cut import passed_all
from sklearn_hier.files._options import Options
from sklearn_hier.files._sources import OF_FURTHER_FILES, source_of
from sklearn_hier.files._spelling import spelt
from sklearn_hier.io._join import Joined, settle_missing
from sklearn_hier.io._records import Records
from sklearn_hier.io._source import Offer, Option
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.tables._table import (
    FileTable,
    as_text,
    first_marked,
    is_list,
    occurs,
    places_in,
)

_NO = {"0", "0.0", "no", "false", "negative"}
_YES = {"1", "1.0", "yes", "true", "positive"}
# The classes of the filters that evaluator.py was written for.
_NEGATIVE = _NO | {"other", "nocancer"}
_POSITIVE = _YES | {"cancer"}
_UNSEEN = -1

#: Marks the documents that pass; None where there is no filter.
Passed = np.ndarray | None


def open_filter(options: Options, path: str) -> FileTable:
    source = source_of(
        options,
        path,
        OF_FURTHER_FILES,
        lines=options.lines,
        container="weka" if options.binary_weka else None,
        weka_header=None if options.weka else options.weka_header,
    )
    return _of_verdicts(open_source(source))


def _of_verdicts(table: FileTable) -> FileTable:
    """Its 0 and 1 are verdicts, and no matrix or scores."""
    return replace(table, source=replace(table.source, container="filter"))


def as_filter(stage: FileTable, truth: FileTable | None) -> FileTable | None:
    """A stage's table as a filter's, if it has only verdicts, which the truth has not."""
    n_id_columns = 0 if stage.source.lines else 1
    if len(stage.columns) != n_id_columns + 1 or stage.source.layout or is_list(stage.columns[-1]):
        return None
    cells = as_text(stage.columns[-1]).str.to_lowercase()
    has_header = len(cells) > 1 and cells[0] not in _NO | _YES
    words = set(cells[int(has_header) :].drop_nulls().unique())
    if not words or not words <= _NO | _YES:
        return None
    if truth is None or not any(occurs(word, truth.columns[n_id_columns:]) for word in words):
        return _of_verdicts(stage)
    if truth.columns[-1].n_unique() > 3:
        raise stage.source.error(
            None,
            f"are {listed(sorted(words))} labels, or a filter's verdicts? "
            + spelt("Give a filter's file with {binary_prediction_file}."),
            [Offer([Option("layout", "rows", stage.source.path)], "they are labels")],
        )
    return None


class Filters(NamedTuple):
    verdicts: list[Passed]  # of each filter
    before_each_system: list[Passed]  # stages have none, as their analysis applies the filters

    @classmethod
    def of(
        cls, options: Options, files: Sequence[Records | None], joined: Joined, truth: Records
    ) -> Filters:
        n_systems = len(joined.systems)
        verdicts: list[Passed] = []
        for place, file in enumerate(files):
            if file is None:
                verdicts.append(None)
            elif options.job == "stages":  # a filter hands on only what it lists
                verdicts.append(_verdicts(options, file, joined, truth, joined.systems[-1:]) > 0)
            else:
                behind = joined.systems if len(files) == 1 else [joined.systems[place]]
                verdicts.append(_verdicts(options, file, joined, truth, behind) != 0)
        if options.job == "stages" or not files:
            return cls(verdicts, [None] * n_systems)
        return cls(verdicts, verdicts * n_systems if len(files) == 1 else verdicts)

    @property
    def exist(self) -> bool:
        return any(passed is not None for passed in self.verdicts)

    def settle_missing(
        self, joined: Joined, truth: Records, missing: str
    ) -> tuple[Joined, Filters]:
        """A system need not answer for a document that never reached it."""
        count = len(joined.ids)
        passes_all = passed_all(self.verdicts, count)
        has_own_filters = any(passed is not None for passed in self.before_each_system)
        is_lacking = np.zeros(count, dtype=bool)
        for places, passed in zip(joined.systems, self.before_each_system):
            is_reached = passed_all([passed], count) if has_own_filters else passes_all
            is_lacking |= (places < 0) & is_reached
        joined = settle_missing(joined, truth, missing, is_lacking)
        kept = ~is_lacking if missing == "skip" else np.ones(count, dtype=bool)
        if self.exist:
            joined.counts["n_filtered"] = int((~passes_all[kept]).sum())
        return joined, Filters(
            _of_kept(self.verdicts, kept), _of_kept(self.before_each_system, kept)
        )


def _of_kept(masks: Sequence[Passed], kept: np.ndarray) -> list[Passed]:
    return [None if passed is None else passed[kept] for passed in masks]


def _verdicts(
    options: Options, file: Records, joined: Joined, truth: Records, systems: Sequence[np.ndarray]
) -> np.ndarray:
    """For each document: 1 if it passes, 0 if not, and -1 if the filter never saw it."""
    passes = _passing(options, file, truth)
    if "weka" in file.extras and file.ids is None:
        from sklearn_hier.io.weka._as_records import print_ids

        raise file.error(0, f"the rows have no ids to join them to the others. {print_ids()}")
    places = places_in(joined.ids, file.keys)
    is_predicted = np.any([system >= 0 for system in systems], axis=0)
    lacking = np.flatnonzero(is_predicted & (places < 0))
    if len(lacking):
        ids = listed(joined.ids.gather(lacking))
        raise file.error(-1, f"the binary filter has no row for {ids}. Add each with 0 or 1.")
    return np.where(places < 0, _UNSEEN, passes[places])


def _passing(options: Options, file: Records, truth: Records) -> np.ndarray:
    """For each row of the filter's file: 1 if it passes, and else 0."""
    names, indptr, codes = file.rows
    if (row := first_marked(np.diff(indptr) > 1)) is not None:
        labels = listed([names[code] for code in codes[indptr[row] : indptr[row + 1]]])
        raise file.error(row, f"the binary filter takes 0 or 1, not {labels}.")
    failing = _failing_classes(options, file, truth)
    passes = np.zeros(len(file), dtype=int)
    passes[np.diff(indptr) > 0] = np.array([name.lower() not in failing for name in names])[codes]
    return passes


def _failing_classes(options: Options, file: Records, truth: Records) -> set[str]:
    """The filter's classes that mean 0, in lower case."""
    weka, names = file.extras.get("weka"), file.rows.names
    classes = {name.lower() for name in (weka.classes if weka else names)}
    negatives = {*_NEGATIVE, options.negative_label.lower()}
    if options.filter_negative:
        negatives = {options.filter_negative.lower()}
    failing = classes & negatives
    if weka:  # version 3.6 cuts long names
        cut = {name.lower() for name in weka.cut_classes}
        failing |= {name for name in cut if any(whole.startswith(name) for whole in negatives)}
    elif not options.filter_negative:
        for name in names:
            if name.lower() not in _POSITIVE | failing and not any(map(str.isalpha, name)):
                raise file.label_error(name, f"the binary filter takes 0 or 1, not {name!r}.")
    if options.given & {"filter_negative", "negative_label"}:
        is_unclear = len(classes) > 1
    else:
        is_unclear = not classes <= {*_POSITIVE, *map(str.lower, truth.names)}
    if is_unclear and not failing:
        raise file.error(
            0,
            f"none of the classes {listed(sorted(classes))} is known to mean 0. "
            + spelt("Name the one that does, or would, with {filter_negative}."),
        )
    return failing
