"""The error analysis, put together from its parts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, as_text, check_choice, likely_meant
from sklearn_hier._output import UNKNOWN, Table, Tabular, Wording, plain_text
from sklearn_hier._targets import LabelSets, Reader, as_nodes, check_hierarchy, read_system
from sklearn_hier.decision._cut import read_verdicts, with_negative
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.inspection._catalogue import Catalogue, catalogue
from sklearn_hier.inspection._errors import (
    FILTER,
    KINDS,
    Decisions,
    ErrorTotals,
    Kinds,
    cell_blocks,
    findings,
    split_keys,
)
from sklearn_hier.inspection._explain import Explanation, explain_row, sample_ids
from sklearn_hier.inspection._report import HierarchicalReport
from sklearn_hier.inspection._stages import apply_filter
from sklearn_hier.metrics._reduce import Counts, scores_of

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
        (hierarchical F1 without these errors, so with all later choices right) and ``examples``.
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
    _data: LabelSets
    _ids: Sequence[Any]
    findings: Sequence[str] = ()
    _wordings: Sequence[Wording] = ()  # of the findings
    # What the precision and the recall of each row of `local` are shares of.
    _local_denominators: Mapping[str, list[float]] | None = None

    @property
    def titles(self) -> dict[Label, str]:
        """From each class in the analysis to its title, if it has one."""
        labels = [record["parent"] for record in (*self.blame, *self.local)]
        for pair in self.confusions:
            labels += [pair["true"], pair["predicted"]]
        return self._data.hierarchy.titles(dict.fromkeys(labels))

    def _titles_by_text(self) -> dict[str, str]:
        return {as_text(label): title for label, title in self.titles.items()}

    def explain(self, sample: Any) -> Explanation:
        """The node sets behind the scores of the sample with this id; see `explain_sample`."""
        if sample not in self._ids:
            raise ValueError(f"No sample has the id {sample!r}{likely_meant(sample, self._ids)}.")
        return explain_row(self._data, self._ids.index(sample))

    def catalogue(self, tree: HierarchicalReport, most: int) -> Catalogue:
        """The classes of the same predictions' report, with their confusions and examples."""
        return catalogue(tree, self._data, self._ids, most)

    def to_dict(self) -> dict[str, Any]:
        result = {part: getattr(self, part) for part in (*_TITLES, "filter")}
        if self.findings:
            result["findings"] = self.findings
        if titles := self._titles_by_text():
            result["titles"] = titles
        return result

    def to_frame(self, part: str = "blame") -> Any:
        """A pandas DataFrame of "blame", "local", "kinds" or "confusions"."""
        check_choice("part", part, list(_TITLES))
        return Table.of_records(part, getattr(self, part)).to_frame()

    def __repr__(self) -> str:
        tables = Tabular.__repr__(self)
        if not self.findings:
            return tables
        return "\n".join(self.findings) + "\n\n" + tables

    def tables(self, top: int = 10) -> list[Table]:
        """The first `top` rows of each part."""
        tables, class_titles = [], self._titles_by_text()
        for part, title in _TITLES.items():
            records = getattr(self, part)
            shown = records if part == "kinds" else records[:top]
            if len(shown) < len(records):
                title += f" (first {top} of {len(records):,})"
            table = Table.of_records(title, [_readable(record) for record in shown])
            if part == "local":
                table = table.with_denominators(**self._local_denominators or {})
            class_columns = ["true", "predicted"] if part == "confusions" else ["parent"]
            tables.append(table.titled(class_titles, *class_columns))
        if self.filter is not None:
            tables += _filter_tables(self.filter)
        return tables


def _filter_tables(account: dict[str, Any]) -> list[Table]:
    cells: dict[str, Any] = {key: _or_unknown(value) for key, value in account.items()}
    after, before = cells.pop("scores_with"), cells.pop("scores_without")
    effects = [[name, after[name], _or_unknown(before[name])] for name in after]
    tp, fp, fn = cells["tp"], cells["fp"], cells["fn"]
    own = Table.of_records("Binary filter", [{"stage": "filter", **cells}])
    return [
        own.with_denominators(precision=[tp + fp], recall=[tp + fn]),
        Table("Effect of the filter", ["measure", "with", "without"], effects),
    ]


def _or_unknown(value: Any) -> Any:
    return UNKNOWN if value is None else value


def _readable(record: dict[str, Any]) -> dict[str, Any]:
    texts = {key: as_text(record[key]) for key in record.keys() & {"parent", "true", "predicted"}}
    if "examples" in record:
        texts["examples"] = ", ".join(map(str, record["examples"]))
    return record | texts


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
    system = read_system(y_true, y_pred, Reader(hierarchy, classes, id2label), sample_weight)
    data, batch = as_nodes(system, handle_unknown), system.truth.batch
    ids = sample_ids(ids, batch)
    passed = None
    if binary_filter is not None:
        passed = read_verdicts(binary_filter, batch.n_given)[batch.positions]
    return analyse_errors(data, ids, passed, negative_label, n_examples)


def analyse_errors(
    data: LabelSets,
    ids: Sequence[Any],
    passed: np.ndarray | None = None,
    negative_label: Label = "other",
    n_examples: int = 3,
) -> ErrorAnalysis:
    """`error_analysis` of encoded labels, as they were before any filter.

    `ids` and the filter's mask `passed` have an entry for each row of `data`.
    """
    count = data.true.shape[0]
    weights = np.ones(count, dtype=int) if data.weights is None else data.weights
    if passed is None:
        passed, account = np.ones(count, dtype=bool), None
    else:
        data, account = apply_filter(data, passed, negative_label, weights)

    graph = data.hierarchy.graph
    decisions, errors = Decisions(graph, weights, passed), Kinds(graph)
    for cells in cell_blocks(data):
        decisions.add(cells)
        errors.add(cells)

    names = data.hierarchy.names
    blame = blame_records(decisions, names, ids, n_examples)
    local, denominators = local_records(decisions, names)
    kinds = kind_records(errors.kinds.totals(weights, n_examples), ids)
    confusions = confusion_records(errors.pairs.totals(weights, n_examples), names, ids)
    score = float(scores_of(decisions.pooled_counts())["f1"])
    wordings = list(islice(findings(data, decisions, blame, confusions, score), 3))
    causes = [plain_text(wording) for wording in wordings]
    return ErrorAnalysis(
        blame, local, kinds, confusions, account, data, ids, causes, wordings, denominators
    )


# --------------------------------------------------------------------------------------------------
# The totals of an error analysis, as the rows that its user reads.
# --------------------------------------------------------------------------------------------------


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


def kind_records(kinds: ErrorTotals, ids: Sequence[Any]) -> Records:
    """A row for every kind of error, even for one that does not occur."""
    records: Records = [{"kind": kind, "count": 0, "examples": []} for kind in KINDS]
    counts, examples = _whole_if_possible(kinds.amounts), _example_ids(kinds, ids)
    for place, kind in enumerate(kinds.keys.tolist()):
        records[kind].update(count=counts[place], examples=examples[place])
    return records


def confusion_records(pairs: ErrorTotals, names: Sequence[Label], ids: Sequence[Any]) -> Records:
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


def _example_ids(totals: ErrorTotals, ids: Sequence[Any]) -> list[list[Any]]:
    if isinstance(ids, range):  # the rows are the ids
        return totals.examples
    return [[ids[row] for row in rows] for rows in totals.examples]


def _whole_if_possible(totals: np.ndarray) -> list[Any]:
    """Totals as integers, if they all are whole."""
    whole = np.round(totals)
    if np.allclose(totals, whole, rtol=0, atol=1e-9):
        return whole.astype(int).tolist()
    return totals.tolist()
