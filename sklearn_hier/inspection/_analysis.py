"""The error analysis, put together from its parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._frames import as_list
from sklearn_hier._labels import Label, as_text, check_choice, suggestion
from sklearn_hier._tables import Table, Tabular
from sklearn_hier._targets import Encoded, Reader, check_hierarchy, encode_pair
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.inspection._decisions import Decisions
from sklearn_hier.inspection._explain import Explanation, explain_row
from sklearn_hier.inspection._filter import apply_filter, read_verdicts, with_negative
from sklearn_hier.inspection._kinds import KINDS, relations, sort_errors
from sklearn_hier.metrics._reduce import scores_of

FILTER = "(binary filter)"
Records = list[dict[str, Any]]
_TITLES = {
    "blame": "Blame: hierarchical errors by the decision that caused them",
    "local": "Local classifiers, by errors in choosing children",
    "kinds": "Kinds of error",
    "confusions": "Most confused pairs",
}


@dataclass(frozen=True, repr=False)
class ErrorAnalysis(Tabular):
    """The result of `error_analysis`. A parent of None is an added root.

    Attributes
    ----------
    blame : list of dict
        By falling ``errors``: each ``parent``, the ``false_negatives`` and ``false_positives``
        charged to it, their ``share`` of all, and ``examples``.
    local : list of dict
        For each ``parent``: the ``samples`` for which it is true and predicted, and there the
        ``precision``, ``recall`` and ``f1`` of its choice of children.
    kinds : list of dict
        Each ``kind``, its ``count`` and ``examples``.
    confusions : list of dict
        By falling ``count``: ``true``, ``predicted``, ``kind`` and ``examples``.
    filter : dict or None
        The binary filter's matrix and scores, ``errors_caused``, ``errors_prevented``,
        ``scores_with`` and ``scores_without``.
    """

    blame: Records
    local: Records
    kinds: Records
    confusions: Records
    filter: dict[str, Any] | None
    _data: Encoded
    _ids: Sequence[Any]

    def explain(self, sample: Any) -> Explanation:
        """The node sets behind the scores of the sample with this id; see `explain_sample`."""
        if sample not in self._ids:
            raise ValueError(f"No sample has the id {sample!r}{suggestion(sample, self._ids)}.")
        return explain_row(self._data, self._ids.index(sample))

    def to_dict(self) -> dict[str, Any]:
        return {part: getattr(self, part) for part in (*_TITLES, "filter")}

    def to_frame(self, part: str = "blame") -> Any:
        """A pandas DataFrame of "blame", "local", "kinds" or "confusions"."""
        check_choice("part", part, list(_TITLES))
        return Table.of_records(part, getattr(self, part)).to_frame()

    def tables(self, top: int = 10) -> list[Table]:
        """The first `top` rows of each part."""
        tables = []
        for part, title in _TITLES.items():
            records = getattr(self, part)
            shown = records if part == "kinds" else records[:top]
            more = f" (first {top} of {len(records):,})" if len(shown) < len(records) else ""
            tables.append(Table.of_records(title + more, list(map(_readable, shown))))
        if self.filter is not None:
            account = dict(self.filter)
            after, before = account.pop("scores_with"), account.pop("scores_without")
            tables.append(Table.of_records("Binary filter", [{"stage": "filter", **account}]))
            rows = [[name, after[name], before[name]] for name in after]
            tables.append(Table("Effect of the filter", ["measure", "with", "without"], rows))
        return tables


def _readable(record: dict[str, Any]) -> dict[str, Any]:
    texts = {key: as_text(record[key]) for key in record.keys() & {"parent", "true", "predicted"}}
    if "examples" in record:
        texts["examples"] = ", ".join(map(str, record["examples"]))
    return record | texts


def _tidy(values: Any) -> list[Any]:
    """Totals as integers, if they all are whole."""
    whole = np.round(values)
    return (
        whole.astype(int) if np.allclose(values, whole, rtol=0, atol=1e-9) else np.array(values)
    ).tolist()


@documented
def error_analysis(
    y_true: Any,
    y_pred: Any,
    *,
    hierarchy: Hierarchy | str,
    ids: Any = None,
    binary_filter: Any = None,
    negative_label: Label = "other",
    n_examples: int = 3,
    classes: Any = None,
    id2label: Any = None,
    sample_weight: Any = None,
    handle_unknown: str = "error",
) -> ErrorAnalysis:
    """Find which decisions in the hierarchy cause the errors, and of what kind the errors are.

    Each hierarchical false negative or positive is charged to its nearest ancestor that is both
    true and predicted, so the charges add up to the totals. On a DAG, equally near ancestors share.

    Parameters
    ----------
    ids : list, optional
        The samples' names, for examples. By default, their positions.
    binary_filter : array-like of 0 and 1, optional
        A first stage. Where it is 0, `negative_label` replaces `y_pred`, and the filter is charged
        with the errors.
    negative_label : label, default="other"
        The class of the samples that the filter removes.
    n_examples : int, default=3
        How many ids to give for each row.

    Returns
    -------
    ErrorAnalysis
        Print it, read its attributes, or call ``to_dict()``, ``to_frame()`` or ``explain(id)``.

    See Also
    --------
    hierarchical_classification_report : Scores by class.

    Examples
    --------
    >>> from sklearn_hier import Hierarchy, error_analysis
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> error_analysis(["cat", "oak"], ["dog", "oak"], hierarchy=taxa).blame
    [{'parent': 'animal', 'errors': 2, 'false_negatives': 1, 'false_positives': 1, ...}]
    """
    check_hierarchy(hierarchy)
    if binary_filter is not None:
        hierarchy = with_negative(hierarchy, negative_label)
    reader = Reader(hierarchy, classes, id2label)
    data, batch = encode_pair(y_true, y_pred, reader, handle_unknown, sample_weight)
    count = len(batch.positions)
    ids = range(batch.n_given) if ids is None else as_list(ids)
    if len(ids) != batch.n_given:
        raise ValueError(f"There are {len(ids):,} ids for {batch.n_given:,} samples.")
    ids = ids if count == len(ids) else [ids[position] for position in batch.positions]
    weights = np.ones(count, dtype=int) if data.weights is None else data.weights
    passed, account = np.ones(count, dtype=bool), None
    if binary_filter is not None:
        passed = read_verdicts(binary_filter, batch.n_given)[batch.positions]
        data, account = apply_filter(data, passed, negative_label, weights)

    names, graph = [*data.hierarchy.names, FILTER], data.hierarchy.graph
    decisions = Decisions(data, weights, passed, n_examples)
    kinds, pairs = sort_errors(data, weights, n_examples)

    def examples(ledger: Any, keys: Sequence[int]) -> list[list[Any]]:
        return [[ids[row] for row in ledger.examples[key]] for key in keys]

    culprits, confused = decisions.ledger.ranked(), pairs.ranked()
    charges = decisions.charges[:, culprits]
    true, pred = np.divmod(np.array(confused, dtype=np.int64), graph.size)
    return ErrorAnalysis(
        blame=_records(
            parent=[names[node] for node in culprits],
            errors=_tidy(charges.sum(axis=0)),
            false_negatives=_tidy(charges[0]),
            false_positives=_tidy(charges[1]),
            share=(charges.sum(axis=0) / (charges.sum() or 1)).tolist(),
            examples=examples(decisions.ledger, culprits),
        ),
        local=_local(decisions, names),
        kinds=_records(
            kind=KINDS,
            count=_tidy([kinds.totals[kind] for kind in range(len(KINDS))]),
            examples=examples(kinds, range(len(KINDS))),
        ),
        confusions=_records(
            true=[names[node] for node in true],
            predicted=[names[node] for node in pred],
            count=_tidy([pairs.totals[key] for key in confused]),
            kind=[KINDS[kind] for kind in relations(graph, true, pred)],
            examples=examples(pairs, confused),
        ),
        filter=account,
        _data=data,
        _ids=ids,
    )


def _records(**columns: Sequence[Any]) -> Records:
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def _local(decisions: Decisions, names: list[Label]) -> Records:
    counts = decisions.local_counts()
    parents = np.flatnonzero(counts.n_true + counts.n_pred)
    parents = parents[np.argsort(-decisions.wrong_children.sum(axis=0)[parents], kind="stable")]
    return _records(
        parent=[names[node] for node in parents],
        samples=_tidy(decisions.reached[parents]),
        **{part: values[parents].tolist() for part, values in scores_of(counts).items()},
    )
