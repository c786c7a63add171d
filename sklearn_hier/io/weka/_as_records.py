"""Weka's predictions and ARFF data sets as records, and their checks against the other files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sklearn_hier._labels import listed
from sklearn_hier.io._records import Records, grouped
from sklearn_hier.io._source import Source, is_arff, option
from sklearn_hier.io.tables._table import (
    OF_LABELS,
    FileTable,
    Fixed,
    LabelCells,
    factorized,
    table_of,
)
from sklearn_hier.io.weka._datasets import parse_arff
from sklearn_hier.io.weka._predictions import WekaPredictions, parse_weka_predictions


def print_ids() -> str:
    return (
        f"Have Weka print them with -p 1, or give the supplied test set as {option('weka_header')}."
    )


def read_weka_rows(source: Source, text: str) -> FileTable:
    """Weka's predictions; or, as a truth, the classes of a data set."""
    if source.alone and not source.wants_scores and not is_arff(text):
        raise source.error(1, "this is Weka's output. Read it with read_weka_predictions.")
    if source.is_truth and is_arff(text):
        target = list(source.label_column)
        data = parse_arff(
            source.path, text, target=target[0] if len(target) == 1 else target or None
        )
        if data["target"].dtype != object:
            raise source.error(
                None, f"its class is a number. Name another with {source.advice('label_column')}."
            )
        columns = [x.tolist() for x in (data["ids"], data["target"]) if x is not None]
        table = table_of(source, columns, has_ids=len(columns) > 1)
        table.fixed = Fixed("rows", (len(columns) - 1,))
        table.options = OF_LABELS | {"label_column"}
        return table
    weka = parse_weka_predictions(
        source.path, text, source.weka_header, source.weka_class, source.encoding
    )
    table = _table(source, weka)
    table.extras = {"weka": weka}
    return table


def _table(source: Source, weka: WekaPredictions) -> FileTable:
    classes = weka.y_true if source.is_truth else weka.y_pred
    columns = [weka.ids, classes] if weka.ids else [classes]
    fixed = Fixed("weka", (len(columns) - 1,))
    return table_of(
        source, columns, weka.lines, has_ids=bool(weka.ids), fixed=fixed, options=frozenset()
    )


def weka_records(source: Source, weka: WekaPredictions) -> Records:
    """The predicted classes and any distributions; or, for a truth, the actual classes."""
    first_lines: dict[str, int] = {}
    for doc, line in zip(weka.ids or (), weka.lines):
        if first_lines.setdefault(doc, line) != line:
            raise source.error(
                line, f"the id {doc!r} is also on line {first_lines[doc]}. Ids must differ."
            )
    table = _table(source, weka)
    ids = factorized(table.columns[0].fill_null("?")) if weka.ids else None
    absent = table.columns[-1].is_null().to_numpy()
    entries = LabelCells(np.arange(table.height), table.columns[-1]).filled()
    records = grouped(table, ids, entries, None, "rows", absent)
    records.layout = "weka (id, class)" if weka.ids else "weka (class)"
    records.extras = {"weka": weka}
    scores = None if source.is_truth else weka.y_score
    if scores is not None and not np.isnan(scores[~records.absent]).any():
        records.matrix, records.classes = scores, weka.classes
    return records


def truth_for(
    system: Records, truth: Records | None, alone: bool, matched: bool, cut: Callable[[str], str]
) -> Records:
    """The truth to score Weka's predictions against, which must agree with its actual classes.

    The file is `alone` if no other run or filter is to be joined to it. It is `matched` if its
    class names must equal those of another file. `cut` is applied to labels before they compare.
    """
    weka, source = system.extras["weka"], system.source
    actual = weka_records(replace(source, is_truth=True), weka)
    labelled = not actual.absent.all()
    if weka.ids is None and not (alone and labelled):
        raise system.error(0, f"the rows have no ids to join them to another file. {print_ids()}")
    if truth is None and not labelled:
        raise system.error(
            0, f"the file holds no actual classes. Give the truth with {option('truth')}."
        )
    given = {} if truth is None else truth.as_dict()
    if matched:
        has_whole_names = truth is not None and "weka" not in truth.extras
        _check_names_whole(weka, actual, system, given if has_whole_names else {})
    if truth is None:
        return actual
    if weka.ids is None:
        found = Counter(cut(label) for label in weka.y_true if label)
        expected = Counter(cut(label) for labels in given.values() for label in labels or ())
        if surplus := found - expected:
            label = next(iter(surplus))
            raise actual.label_error(
                label,
                f"{found[label]} rows have the actual class {label!r}, but {expected[label]} in "
                f"{truth.source.path}. The two disagree: check that they are of the same data.",
            )
        source.note(None, "the rows have no ids, so the file's own actual classes are the truth.")
        return actual
    for place, (doc, label) in enumerate(zip(weka.ids, weka.y_true)):
        if label and (labels := given.get(doc)) and cut(label) not in map(cut, labels):
            raise actual.error(
                place,
                f"the actual class of {doc!r} is {label!r}, but {truth.source.path} has "
                f"{listed(labels)}. The two disagree: check that they are of the same data.",
            )
    return truth


def _check_names_whole(
    weka: WekaPredictions,
    actual: Records,
    system: Records,
    truth: dict[str, tuple[str, ...] | None],
) -> None:
    """A name that fills Weka 3.6's column is whole only if the truth gives it to the same ids."""
    confirmed = {x for doc, x in zip(weka.ids or (), weka.y_true) if truth.get(doc) == (x,)}
    if doubtful := sorted(weka.cut_classes - confirmed):
        records = actual if doubtful[0] in weka.y_true else system
        raise records.label_error(
            doubtful[0],
            f"Weka 3.6 cuts class names, and {listed(doubtful)} may be cut, so they cannot be "
            f"matched to other files. Pass the ARFF file as {option('weka_header')}.",
        )
