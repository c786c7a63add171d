"""The error analysis, put together from its parts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, as_text, check_choice, likely_meant
from sklearn_hier._tables import UNKNOWN, Table, Tabular
from sklearn_hier._targets import Encoded, Reader, check_hierarchy, encode_pair
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.inspection._catalogue import Catalogue, catalogue
from sklearn_hier.inspection._cells import cell_blocks
from sklearn_hier.inspection._decisions import Decisions
from sklearn_hier.inspection._explain import Explanation, explain_row
from sklearn_hier.inspection._filter import apply_filter, read_verdicts, with_negative
from sklearn_hier.inspection._findings import FILTER, findings
from sklearn_hier.inspection._ids import sample_ids
from sklearn_hier.inspection._kinds import KINDS, Kinds
from sklearn_hier.inspection._report import HierarchicalReport
from sklearn_hier.metrics._reduce import Counts, scores_of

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
        charged to it, their ``share`` of all, the ``documents`` that have them, ``f1_if_mended``
        (hierarchical F1 without these errors) and ``examples``.
    local : list of dict
        For each ``parent``: the ``samples`` for which it is true and predicted, and there the
        ``precision``, ``recall`` and ``f1`` of its choice of children.
    kinds : list of dict
        Each ``kind``, its ``count`` and ``examples``.
    confusions : list of dict
        By falling ``count``: ``true``, ``predicted``, ``kind`` and ``examples``.
    filter : dict or None
        The binary filter's matrix and scores, the true labels that it ``lost``, ``errors_caused``,
        ``errors_prevented``, ``scores_with`` and ``scores_without``. Those that turn on samples
        ``unseen`` by the classifier are None.
    findings : list of str
        The three largest causes of error, in words.
    """

    blame: Records
    local: Records
    kinds: Records
    confusions: Records
    filter: dict[str, Any] | None
    _data: Encoded
    _ids: Sequence[Any]
    findings: Sequence[str] = ()

    @property
    def titles(self) -> dict[Label, str]:
        """From each class in the analysis to its title, if it has one."""
        keys = (
            (self.blame, "parent"),
            (self.local, "parent"),
            (self.confusions, "true"),
            (self.confusions, "predicted"),
        )
        return self._data.hierarchy.titles({x[key] for records, key in keys for x in records})

    def explain(self, sample: Any) -> Explanation:
        """The node sets behind the scores of the sample with this id; see `explain_sample`."""
        if sample not in self._ids:
            raise ValueError(f"No sample has the id {sample!r}{likely_meant(sample, self._ids)}.")
        return explain_row(self._data, self._ids.index(sample))

    def catalogue(self, tree: HierarchicalReport, most: int) -> Catalogue:
        """The classes of the same predictions' report, with their confusions and examples."""
        return catalogue(tree, self._data, self._ids, self.confusions, most)

    def to_dict(self) -> dict[str, Any]:
        titles = {as_text(label): title for label, title in self.titles.items()}
        words = {key: x for key, x in (("findings", self.findings), ("titles", titles)) if x}
        return {part: getattr(self, part) for part in (*_TITLES, "filter")} | words

    def to_frame(self, part: str = "blame") -> Any:
        """A pandas DataFrame of "blame", "local", "kinds" or "confusions"."""
        check_choice("part", part, list(_TITLES))
        return Table.of_records(part, getattr(self, part)).to_frame()

    def __repr__(self) -> str:
        return "\n\n".join([*filter(None, ["\n".join(self.findings)]), Tabular.__repr__(self)])

    def tables(self, top: int = 10) -> list[Table]:
        """The first `top` rows of each part."""
        tables, titles = [], {as_text(label): title for label, title in self.titles.items()}
        for part, title in _TITLES.items():
            records = getattr(self, part)
            shown = records if part == "kinds" else records[:top]
            more = f" (first {top} of {len(records):,})" if len(shown) < len(records) else ""
            table = Table.of_records(title + more, list(map(_readable, shown)))
            tables.append(
                table.titled(
                    titles, *(["true", "predicted"] if part == "confusions" else ["parent"])
                )
            )
        if self.filter is not None:
            account: dict[str, Any] = {
                key: UNKNOWN if x is None else x for key, x in self.filter.items()
            }
            after, before = account.pop("scores_with"), account.pop("scores_without")
            tables.append(Table.of_records("Binary filter", [{"stage": "filter", **account}]))
            rows = [
                [name, after[name], UNKNOWN if before[name] is None else before[name]]
                for name in after
            ]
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
        with the errors. Leave `y_pred` empty for the samples that the classifier never saw.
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
    ids = sample_ids(ids, batch)
    weights = np.ones(count, dtype=int) if data.weights is None else data.weights
    passed, account = np.ones(count, dtype=bool), None
    if binary_filter is not None:
        passed = read_verdicts(binary_filter, batch.n_given)[batch.positions]
        data, account = apply_filter(data, passed, negative_label, weights)

    names, graph = [*data.hierarchy.names, FILTER], data.hierarchy.graph
    decisions, errors = Decisions(graph, weights, passed), Kinds(graph)
    for cells in cell_blocks(data):
        decisions.add(cells)
        errors.add(cells)
    culprits, kinds, pairs = (
        x.totals(weights, n_examples) for x in (decisions.ledger, errors.kinds, errors.pairs)
    )

    def examples(rows: list[list[int]]) -> list[list[Any]]:
        return rows if isinstance(ids, range) else [[ids[row] for row in each] for each in rows]

    missed, spurious = charges = decisions.charges[:, culprits.keys]
    hits, n_true, n_pred = decisions.hits + np.append(0, decisions.charges.sum(axis=1))
    blame = _records(
        parent=[names[node] for node in culprits.keys.tolist()],
        errors=_tidy(charges.sum(axis=0)),
        false_negatives=_tidy(missed),
        false_positives=_tidy(spurious),
        share=(charges.sum(axis=0) / (charges.sum() or 1)).tolist(),
        documents=_tidy(culprits.samples),
        f1_if_mended=scores_of(Counts(hits + missed, n_true, n_pred + missed - spurious))[
            "f1"
        ].tolist(),
        examples=examples(culprits.examples),
    )
    pair, kind = np.divmod(pairs.keys, len(KINDS))
    confusions = _records(
        true=[names[node] for node in (pair // graph.size).tolist()],
        predicted=[names[node] for node in (pair % graph.size).tolist()],
        count=_tidy(pairs.amounts),
        kind=[KINDS[x] for x in kind.tolist()],
        examples=examples(pairs.examples),
    )
    found = dict(zip(kinds.keys.tolist(), zip(_tidy(kinds.amounts), examples(kinds.examples))))
    by_kind = [
        dict(zip(("kind", "count", "examples"), (x, *found.get(i, (0, [])))))
        for i, x in enumerate(KINDS)
    ]
    score = float(scores_of(Counts(hits, n_true, n_pred))["f1"])
    causes = list(islice(findings(data.hierarchy, decisions, blame, confusions, score), 3))
    return ErrorAnalysis(
        blame, _local(decisions, names), by_kind, confusions, account, data, ids, causes
    )


def _records(**columns: Sequence[Any]) -> Records:
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def _local(decisions: Decisions, names: list[Label]) -> Records:
    counts = decisions.local_counts()
    parents = np.flatnonzero(counts.n_true + counts.n_pred)
    parents = parents[np.argsort(-decisions.wrong_children.sum(axis=0)[parents], kind="stable")]
    return _records(
        parent=[names[node] for node in parents.tolist()],
        samples=_tidy(decisions.samples()[parents]),
        **{part: values[parents].tolist() for part, values in scores_of(counts).items()},
    )
