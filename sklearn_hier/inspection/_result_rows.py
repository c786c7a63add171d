"""The totals of an error analysis, as the rows that its user reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sklearn_hier._labels import Label
from sklearn_hier.inspection._decisions import Decisions
from sklearn_hier.inspection._findings import FILTER
from sklearn_hier.inspection._kinds import KINDS, split_keys
from sklearn_hier.inspection._ledger import Totals
from sklearn_hier.metrics._reduce import Counts, scores_of

Records = list[dict[str, Any]]


def blame_records(
    decisions: Decisions, names: Sequence[Label], ids: Sequence[Any], n_examples: int
) -> Records:
    """A row for each parent that is charged with errors, and for the filter if it is."""
    culprits = decisions.ledger.totals(decisions.weights, n_examples)
    culprit_names = [*names, FILTER]
    charges = decisions.charges[:, culprits.keys]
    missed, spurious = charges
    errors = charges.sum(axis=0)
    hits, n_true, n_pred = decisions.pooled_counts()
    if_mended = Counts(hits + missed, n_true, n_pred + missed - spurious)
    return _records(
        parent=[culprit_names[node] for node in culprits.keys.tolist()],
        errors=_whole_if_possible(errors),
        false_negatives=_whole_if_possible(missed),
        false_positives=_whole_if_possible(spurious),
        share=(errors / (charges.sum() or 1)).tolist(),
        documents=_whole_if_possible(culprits.samples),
        f1_if_mended=scores_of(if_mended)["f1"].tolist(),
        examples=_example_ids(culprits, ids),
    )


def local_records(decisions: Decisions, names: Sequence[Label]) -> tuple[Records, dict[str, Any]]:
    """A row for each parent that had children to choose among, those with most errors first; and
    the denominators of those rows' precision and recall."""
    counts = decisions.local_counts()
    parents = np.flatnonzero(counts.n_true + counts.n_pred)
    errors = decisions.wrong_children.sum(axis=0)[parents]
    parents = parents[np.argsort(-errors, kind="stable")]
    records = _records(
        parent=[names[node] for node in parents.tolist()],
        samples=_whole_if_possible(decisions.samples()[parents]),
        **{part: values[parents].tolist() for part, values in scores_of(counts).items()},
    )
    denominators = {"precision": counts.n_pred, "recall": counts.n_true}
    return records, {part: values[parents].tolist() for part, values in denominators.items()}


def kind_records(kinds: Totals, ids: Sequence[Any]) -> Records:
    """A row for every kind of error, even for one that does not occur."""
    records: Records = [{"kind": kind, "count": 0, "examples": []} for kind in KINDS]
    counts, examples = _whole_if_possible(kinds.amounts), _example_ids(kinds, ids)
    for place, kind in enumerate(kinds.keys.tolist()):
        records[kind].update(count=counts[place], examples=examples[place])
    return records


def confusion_records(pairs: Totals, names: Sequence[Label], ids: Sequence[Any]) -> Records:
    """A row for each confused pair of classes."""
    true, predicted, kinds = split_keys(pairs.keys, len(names))
    return _records(
        true=[names[node] for node in true.tolist()],
        predicted=[names[node] for node in predicted.tolist()],
        count=_whole_if_possible(pairs.amounts),
        kind=[KINDS[kind] for kind in kinds.tolist()],
        examples=_example_ids(pairs, ids),
    )


def _records(**columns: Sequence[Any]) -> Records:
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def _example_ids(totals: Totals, ids: Sequence[Any]) -> list[list[Any]]:
    if isinstance(ids, range):  # the rows are the ids
        return totals.examples
    return [[ids[row] for row in rows] for rows in totals.examples]


def _whole_if_possible(totals: np.ndarray) -> list[Any]:
    """Totals as integers, if they all are whole."""
    whole = np.round(totals)
    if np.allclose(totals, whole, rtol=0, atol=1e-9):
        return whole.astype(int).tolist()
    return totals.tolist()
