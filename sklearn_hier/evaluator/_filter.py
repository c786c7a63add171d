"""The file of a binary filter: which documents a first stage lets through."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import listed
from sklearn_hier.evaluator._sources import OF_FURTHER_FILES, negative_label, source_of
from sklearn_hier.io._join import Joined, settle_missing
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.io.tables._table import Table, as_text, is_list, occurs, places_in
from sklearn_hier.io.weka._as_records import print_ids

_NEGATIVE = ("0", "0.0", "no", "false", "negative", "other", "nocancer")
_POSITIVE = ("1", "1.0", "yes", "true", "positive", "cancer")
_VERDICTS = {*_NEGATIVE[:5], *_POSITIVE[:5]}


def open_filter(args: Namespace, path: str) -> Table:
    header = None if args.weka else args.weka_header
    about = {"container": "weka" if args.binary_weka else None, "weka_header": header}
    return _of_verdicts(
        open_source(source_of(args, path, OF_FURTHER_FILES, lines=args.lines, **about))
    )


def _of_verdicts(table: Table) -> Table:
    """Its 0 and 1 are verdicts, and no matrix or scores."""
    return replace(table, source=replace(table.source, container="filter"))


def as_filter(table: Table, truth: Sequence[Table]) -> Table | None:
    """A stage's table as a filter's, if it has only verdicts, which the truth has not."""
    if (
        len(table.columns) != 2 - table.source.lines
        or table.source.layout
        or is_list(table.columns[-1])
    ):
        return None
    first, *cells = (x and x.lower() for x in as_text(table.columns[-1]).to_list())
    words = set(cells if cells and first not in _VERDICTS else [first, *cells]) - {None}
    if not words or not words <= _VERDICTS:
        return None
    known = {x for x in words for side in truth if occurs(x, side.columns[not side.source.lines :])}
    if known and table.height > 9 and truth[0].columns[-1].n_unique() > 3:
        raise table.source.error(
            None,
            f"are {listed(sorted(words))} labels, or a filter's verdicts? Pass "
            f"{table.source.advice('layout', 'rows')} for labels, or give the file with -b.",
        )
    return None if known else _of_verdicts(table)


class Gates(NamedTuple):
    """Masks of the documents that pass; None where there is no filter."""

    verdicts: list[Any]  # of each filter
    before: list[Any]  # of the filter in front of each system; stages apply their own

    @classmethod
    def of(cls, args: Namespace, files: list[Any], joined: Joined, truth: Records) -> Gates:
        count = len(joined.systems)
        each: list[Any]
        if args.command == "stages":  # a filter hands on only what it lists
            each = [_verdicts(args, x, joined, truth, joined.systems[-1:]) > 0 for x in files]
            return cls(each, [None] * count)
        behind = [joined.systems] if len(files) == 1 else [[x] for x in joined.systems]
        each = [x and _verdicts(args, x, joined, truth, y) != 0 for x, y in zip(files, behind)]
        return cls(each, each if len(files) > 1 else (each or [None]) * count)

    def settle_missing(self, joined: Joined, truth: Records, missing: str) -> tuple[Joined, Gates]:
        """A system need not answer for a document that never reached it."""
        masks = [x for x in self.verdicts if x is not None]
        every = np.all([np.ones(len(joined.ids), dtype=bool), *masks], axis=0)
        is_shared = all(x is None for x in self.before)
        reached = [every if is_shared else True if x is None else x for x in self.before]
        lacking = np.any([(x < 0) & y for x, y in zip(joined.systems, reached)], axis=0)
        joined, kept = (
            settle_missing(joined, truth, missing, lacking),
            ~lacking | (missing != "skip"),
        )
        if masks:
            joined.counts["n_filtered"] = int((~every[kept]).sum())
        return joined, Gates(*([x if x is None else x[kept] for x in side] for side in self))


def _verdicts(
    args: Namespace, file: Records, joined: Joined, truth: Records, systems: Sequence[np.ndarray]
) -> np.ndarray:
    """For each document: 1 if it passes, 0 if not, and -1 if the filter never saw it."""
    passes = _passing(args, file, truth)
    if "weka" in file.extras and file.ids is None:
        raise file.error(0, f"the rows have no ids to join them to the others. {print_ids()}")
    places = places_in(joined.ids, file.keys)
    predicted = np.any([system >= 0 for system in systems], axis=0)
    if len(lacking := np.flatnonzero(predicted & (places < 0))):
        ids = listed(joined.ids.gather(lacking))
        raise file.error(-1, f"the binary filter has no row for {ids}. Add each with 0 or 1.")
    return np.where(places < 0, -1, passes[places])


def _passing(args: Namespace, file: Records, truth: Records) -> np.ndarray:
    names, indptr, codes = file.rows
    for document in np.flatnonzero(np.diff(indptr) > 1)[:1]:
        labels = listed([names[code] for code in codes[indptr[document] : indptr[document + 1]]])
        raise file.error(document, f"the binary filter takes 0 or 1, not {labels}.")
    weka = file.extras.get("weka")
    classes = {name.lower() for name in (weka.classes if weka else names)}
    negatives = {*_NEGATIVE, negative_label(args).lower()}
    negatives = {args.filter_negative.lower()} if args.filter_negative else negatives
    cut = {name.lower() for name in weka.cut_classes} if weka else set()
    failing = {
        x for x in classes if any(y == x or (x in cut and y.startswith(x)) for y in negatives)
    }
    for name in (x for x in names if x.lower() not in (*_POSITIVE, *failing)):
        if not (weka or args.filter_negative or any(map(str.isalpha, name))):
            raise file.label_error(name, f"the binary filter takes 0 or 1, not {name!r}.")
    unclear = classes - {*_POSITIVE, *map(str.lower, truth.names)}
    named = args.filter_negative or args.negative_label
    if not failing and (len(classes) > 1 if named else unclear):
        raise file.error(
            0,
            f"none of the classes {listed(sorted(classes))} is known to mean 0. Name the one that "
            "does, or would, with --filter-negative.",
        )
    passes = np.zeros(len(file), dtype=int)
    passes[np.diff(indptr) > 0] = np.array([name.lower() not in failing for name in names])[codes]
    return passes
