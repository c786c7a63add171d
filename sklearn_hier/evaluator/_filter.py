"""The file of a binary filter: which documents a first stage lets through."""

from __future__ import annotations

from argparse import Namespace

import numpy as np

from sklearn_hier._labels import listed
from sklearn_hier.evaluator._sources import negative_label, source_of
from sklearn_hier.io._containers import open_source
from sklearn_hier.io._join import Joined
from sklearn_hier.io._records import Records
from sklearn_hier.io._table import Table, places_in
from sklearn_hier.io._weka_rows import print_ids

_NEGATIVE = ("0", "0.0", "no", "false", "negative", "other", "nocancer")
_POSITIVE = ("1", "1.0", "yes", "true", "positive", "cancer")


def open_filter(args: Namespace) -> Table:
    header = None if args.weka else args.weka_header
    about = {"container": "weka" if args.binary_weka else None, "weka_header": header}
    return open_source(source_of(args, args.binary_prediction_file, layout="rows", **about))


def verdicts(args: Namespace, file: Records, joined: Joined, truth: Records) -> np.ndarray:
    """For each document: 1 if it passes, 0 if not, and -1 if the filter never saw it."""
    passes = _passing(args, file, truth)
    if "weka" in file.extras and file.ids is None:
        raise file.error(0, f"the rows have no ids to join them to the others. {print_ids()}")
    places = places_in(joined.ids, file.keys)
    predicted = np.any([system >= 0 for system in joined.systems], axis=0)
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
