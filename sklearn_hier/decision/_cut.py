"""Rules that need no tuning: a cut of the scores, and a binary filter.

Each gives `LabelRows`, in which the order of a row's labels counts. A threshold and a limit on the
number of labels can be combined, and a label must then meet both.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._targets import ScoreTable
from sklearn_hier._targets._scores import passing
from sklearn_hier._utils.arrays import (
    Entries,
    entry_keys,
    gather,
    in_rows,
    keep_entries,
    offsets,
    places_among,
    places_in_rows,
    row_lengths,
    row_offsets,
    stable_order,
)
from sklearn_hier.hierarchy import as_hierarchy
from sklearn_hier.hierarchy._paths import as_path


def best_first(table: ScoreTable, threshold: Any, top_k: int | None = None) -> Entries:
    """The scores that pass, by sample and then falling; at most `top_k` of each sample.

    Tied labels keep the order in which their row or the columns gave them, whatever their names.
    """
    rows, columns, values = passing(table.matrix, threshold, top_k)
    order = np.arange(len(rows))
    if table.given_order is not None:
        keys = rows * table.matrix.shape[1] + columns
        order = stable_order(table.given_order[places_among(entry_keys(table.matrix), keys)])
    # Three stable sorts, with the least important key first: given order, score, sample.
    _, ranks = np.unique(-values, return_inverse=True)
    order = order[stable_order(ranks[order])]
    order = order[stable_order(rows[order])]
    if top_k is not None:
        order = order[places_in_rows(row_offsets(rows)) < top_k]
    return Entries(rows[order], columns[order], values[order])


def cut_scores(table: ScoreTable, threshold: Any, top_k: int | None = None) -> LabelRows:
    """Each sample's labels that pass, best first."""
    rows, columns, _ = best_first(table, threshold, top_k)
    return LabelRows(table.names, row_offsets(rows, table.size), columns)


def first_labels(rows: LabelRows, count: int | None) -> LabelRows:
    """The first labels of each row."""
    if count is None:
        return rows
    places = places_in_rows(rows.indptr)
    lengths = np.minimum(np.diff(rows.indptr), count)
    return LabelRows(rows.names, offsets(lengths), rows.codes[places < count])


# --------------------------------------------------------------------------------------------------
# A binary filter in front of a classifier.
#
# A sample that the filter drops gets the *negative* label, whatever the classifier said of it.
# `passed` always marks the samples that the filter lets through.
# --------------------------------------------------------------------------------------------------


def read_verdicts(binary_filter: Any, count: int) -> np.ndarray:
    """A filter's 0 or 1 for each sample, as the mask of those that pass."""
    verdicts = np.asarray(binary_filter)
    if verdicts.shape != (count,) or not set(verdicts.tolist()) <= {0, 1}:
        raise ValueError(f"binary_filter must hold a 0 or a 1 for each of the {count:,} samples.")
    return verdicts.astype(bool)


def passed_all(filters: Iterable[np.ndarray | None], count: int) -> np.ndarray:
    """The samples that pass every one of several filters. None stands for no filter."""
    passed = np.ones(count, dtype=bool)
    for verdicts in filters:
        if verdicts is not None:
            passed &= verdicts
    return passed


def with_negative(hierarchy: Any, negative_label: Label) -> Any:
    """The hierarchy with the negative label, as a top-level class if it is new."""
    hierarchy = as_hierarchy(hierarchy)
    if isinstance(hierarchy, str):
        return hierarchy
    label = as_path(negative_label) if hierarchy.is_paths else negative_label
    return hierarchy if label in hierarchy else hierarchy.with_leaves({label: None})


def filtered_labels(rows: LabelRows, passed: np.ndarray | None, negative_label: Label) -> LabelRows:
    """The rows after the filter, if there is one. The negative label is added to their names."""
    if passed is None:
        return rows
    named = rows._replace(names=[*rows.names, negative_label])
    return negative_rows(named, passed, len(rows.names))


def negative_rows(rows: LabelRows, passed: np.ndarray, negative: int) -> LabelRows:
    """The rows after the filter, given the negative label's code; -1 leaves a row empty."""
    # One further row holds the negative label, and each dropped sample takes that row for its own.
    further_row = len(passed)
    further_length = 1 if negative >= 0 else 0
    indptr = np.append(rows.indptr, rows.indptr[-1] + further_length)
    positions, lengths = gather(indptr, np.where(passed, np.arange(len(passed)), further_row))
    return LabelRows(rows.names, offsets(lengths), np.append(rows.codes, negative)[positions])


def without_negative(labels: scipy.sparse.csr_array, negative: int) -> scipy.sparse.csr_array:
    """Each sample's labels other than the negative one."""
    return keep_entries(labels, labels.indices != negative)


def unseen(pred: scipy.sparse.csr_array, passed: np.ndarray, negative: int) -> np.ndarray:
    """The dropped samples that the next stage never saw.

    Those are the ones for which it has no label. If it has none but the negative one for any of
    them, that was most likely filled in, and it saw none.
    """
    dropped = ~passed
    if (in_rows(pred, dropped).indices != negative).any():
        return dropped & (row_lengths(pred) == 0)
    return dropped
