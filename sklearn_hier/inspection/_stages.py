"""Which stage of a pipeline lost the answer."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, LabelRows, row_labels
from sklearn_hier._output import UNKNOWN, Table, Tabular
from sklearn_hier._parameters import QUIET, checked
from sklearn_hier._targets import (
    LabelSets,
    Paired,
    Reader,
    ScoreTable,
    Vocabulary,
    tidied,
    to_matrix,
)
from sklearn_hier._targets._queries import as_lists
from sklearn_hier._targets._scores import are_listed
from sklearn_hier._utils.arrays import (
    check_aligned,
    in_rows,
    offsets,
    pattern,
    row_lengths,
    row_numbers,
    unwrap,
)
from sklearn_hier.decision import cut_scores
from sklearn_hier.decision._cut import (
    first_labels,
    negative_rows,
    unseen,
    with_negative,
    without_negative,
)
from sklearn_hier.evaluation import Evaluator, Prepared
from sklearn_hier.hierarchy._paths import as_path
from sklearn_hier.inspection._errors import counted
from sklearn_hier.inspection._explain import sample_ids
from sklearn_hier.metrics._reduce import PARTS, Counts, scores_of

CHANGES = ("lost", "regained", "removed", "added")


_COUNTS = (*CHANGES, "errors", "share")
# Each way in which a stage comes to be charged with a final error.
_CHARGES = {
    "lost": ("true label", "that it loses"),
    "added": ("wrong label", "that it adds"),
    "kept": ("wrong candidate", "that it fails to drop"),
}


@dataclass(frozen=True, repr=False)
class StageAnalysis(Tabular):
    """The result of `stage_analysis`. What cannot be known is None.

    Attributes
    ----------
    stages : list of dict
        In order. Each has its ``name``; its ``kind``, "filter" or "labels"; its ``scores``; the
        true labels that it ``lost`` and ``regained``; the wrong ones that it ``removed`` and
        ``added``; the scores still ``reachable`` by choosing among what it hands on; the final
        ``errors`` charged to it, and their ``share``; how many of those it ``lost``,
        ``added`` and ``kept``, under ``charged``; and ``examples`` of the four changes.
        ``undefined`` names the scores that are 0 only because there is nothing to divide by.
    misses, false_alarms : int
        The true labels that the final answer lacks, and the wrong ones that it has.
    """

    stages: list[dict[str, Any]]
    misses: int
    false_alarms: int

    def _by_errors(self) -> list[dict[str, Any]]:
        return sorted(self.stages, key=lambda stage: -stage["errors"])

    @property
    def ranking(self) -> list[str]:
        """The stages' names, by the falling number of final errors charged to them."""
        return [stage["name"] for stage in self._by_errors()]

    @property
    def findings(self) -> list[str]:
        """The stages most at fault, in words."""
        return [_finding(stage) for stage in self._by_errors()[:3] if stage["errors"]]

    def to_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("stages", "misses", "false_alarms", "ranking")}

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each stage."""
        records = [{key: stage[key] for key in ("name", *_COUNTS)} for stage in self.stages]
        return Table.of_records("", records).to_frame()

    def tables(self) -> list[Table]:
        changes, scores, reachable, examples = [], [], [], []
        for stage in self.stages:
            name = {"stage": stage["name"]}
            counts = {key: UNKNOWN if stage[key] is None else stage[key] for key in _COUNTS}
            listed_ids = {key: ", ".join(map(str, ids)) for key, ids in stage["examples"].items()}
            changes.append(name | counts)
            scores.append(name | stage["scores"])
            reachable.append(name | stage["reachable"])
            examples.append(name | listed_ids)
        title = "True labels lost and regained, wrong ones removed and added, and final errors"
        undefined = {
            (row, key)
            for row, stage in enumerate(self.stages)
            for key in stage.get("undefined", ())
        }
        return [
            Table.of_records(title, changes),
            replace(Table.of_records("Scores after each stage", scores), undefined=undefined),
            Table.of_records("Best scores still reachable", reachable),
            Table.of_records("Examples", examples),
        ]


def _finding(stage: dict[str, Any]) -> str:
    """Its counts are of final errors alone, so they add up to the stage's total."""
    parts = [
        f"{counted(count, _CHARGES[how][0])} {_CHARGES[how][1]}"
        for how, count in stage.get("charged", {}).items()
        if count
    ]
    return (
        f"{stage['name']} causes {stage['share']:.0%} of the errors. It is charged with "
        f"{' and '.join(parts) or counted(stage['errors'], 'error')}. "
        f"After it, flat F1 can reach {stage['reachable']['flat_f1']:.3f}."
    )


@documented
def stage_analysis(
    y_true: Any,
    stages: Mapping[str, Any],
    *,
    hierarchy: Any = None,
    ids: Any = None,
    k: int | None = None,
    retrieval: bool = False,
    negative_label: Label = "other",
    n_examples: int = 3,
    classes: Any = None,
    id2label: Any = None,
    handle_unknown: str = "error",
) -> StageAnalysis:
    """Follow each true and each wrong label through the stages of a pipeline.

    Before the first stage every true label is within reach, so the losses less the gains add up
    to the final misses. Labels count as given; a hierarchy adds its measures to the scores.

    Parameters
    ----------
    stages : dict
        From each stage's name to what it hands on, in order: labels, ranked lists, scores, or a
        filter's True or False for each sample. If `y_true` is a dict by query, so is each stage.
    ids : list, optional
        The samples' names, for examples. By default, their positions.
    k : int, optional
        The final answer is the first `k` of the last stage's labels, and each stage is scored on
        its first `k`.
    retrieval : bool, default=False
        Add MAP and nDCG. They also come with `k`, with dicts by query, and with a stage that only
        changes the order.
    negative_label : label, default="other"
        What a sample that a filter drops is called, if the truth has this label.
    n_examples : int, default=3
        How many ids to give for each change.

    Returns
    -------
    StageAnalysis
        Print it, read ``stages``, ``ranking`` or ``findings``, or call ``to_dict()``.

    See Also
    --------
    error_analysis : Which decisions within the hierarchy cause the errors.

    Examples
    --------
    >>> from sklearn_hier import stage_analysis
    >>> stages = {"candidates": [{"a", "b", "x"}, {"c"}], "threshold": [{"a"}, set()]}
    >>> result = stage_analysis([{"a", "b"}, {"c", "d"}], stages)
    >>> [stage["lost"] for stage in result.stages], result.ranking
    ([1, 2], ['threshold', 'candidates'])
    """
    are_ranked = checked("k", k) is not None or retrieval
    pipeline = read_pipeline(y_true, stages, ids, are_ranked, Reader(hierarchy, classes, id2label))
    return analyse_stages(pipeline, negative_label, handle_unknown, k, n_examples)


def analyse_stages(
    pipeline: Pipeline,
    negative_label: Label = "other",
    handle_unknown: str = "error",
    k: int | None = None,
    n_examples: int = 3,
) -> StageAnalysis:
    """`stage_analysis` of a pipeline whose labels are encoded."""
    follower = Follower(pipeline, k, negative_label, handle_unknown)
    records, final = follower.follow(n_examples)
    misses, false_alarms = follower.true > final, final > follower.true
    return StageAnalysis(records, misses.nnz, false_alarms.nnz)


# --------------------------------------------------------------------------------------------------
# Reads what each stage of a pipeline hands on, on one vocabulary with the truth.
# --------------------------------------------------------------------------------------------------


class Pipeline(NamedTuple):
    """All rows are of distinct codes, in their order, and share their names."""

    true: LabelRows
    stages: dict[str, Any]  # rows, or a filter's verdicts
    ids: Sequence[Any]
    vocabulary: Vocabulary
    are_ranked: bool

    def matrix(self, rows: LabelRows) -> scipy.sparse.csr_array:
        return tidied(to_matrix(rows, np.arange(self.vocabulary.size), self.vocabulary.size))

    def code_in_truth(self, label: Label) -> int:
        """The code of a label that some sample has, or -1."""
        is_path = getattr(self.vocabulary.hierarchy, "is_paths", False)
        name = as_path(label) if is_path else label
        used = np.unique(self.true.codes).tolist()
        return next((code for code in used if self.true.names[code] == name), -1)


def _is_zero_or_one(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.bool_) and value in (0, 1)


def _verdicts(values: Any, name: str, labels: Sequence[Label], has_ids: bool) -> np.ndarray | None:
    """A filter's verdicts, if that is what these are."""
    if isinstance(values, LabelRows | ScoreTable) or getattr(values, "ndim", 1) > 1:
        return None
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if not isinstance(values, list | tuple) or not all(map(_is_zero_or_one, values)):
        return None
    true_labels = set(labels) - {None}
    if true_labels and true_labels <= {0, 1} and not has_ids:
        return None  # the truth has the same values, so these are labels
    are_flags = all(isinstance(value, bool | np.bool_) for value in values)
    if not are_flags and (has_ids or any(isinstance(label, int) for label in labels)):
        raise ValueError(
            f"The stage {name!r} has only 0 and 1, which could be labels or a filter's verdicts. "
            "Pass verdicts as True and False, or each label in a set."
        )
    return np.array(values, dtype=bool)


def _are_scores(values: Any, reader: Reader) -> bool:
    if isinstance(values, ScoreTable) or (not reader.paths and are_listed(values)):
        return True
    if isinstance(values, list) and values and isinstance(values[0], list):
        cells = (cell for row in values for cell in row or ())
        return any(isinstance(cell, float) and cell % 1 > 0 for cell in cells)
    if len(getattr(values, "shape", ())) != 2 or values.dtype.kind != "f":
        return False
    stored = values.tocsr().data if scipy.sparse.issparse(values) else values
    return bool((stored % 1 > 0).any())


def _distinct(rows: LabelRows, codes: np.ndarray, names: Sequence[Label]) -> LabelRows:
    """The rows over the vocabulary, each label at its first place."""
    columns = codes[rows.codes]
    kept = np.zeros(len(columns), dtype=bool)
    keys = row_numbers(rows.indptr) * (len(names) + 1) + columns
    kept[np.unique(keys, return_index=True)[1]] = True
    kept &= columns >= 0
    return LabelRows(names, offsets(kept)[rows.indptr], columns[kept])


def filter_then_classifier(system: Paired, passed: np.ndarray, ids: Sequence[Any]) -> Pipeline:
    """A binary filter and the prepared system behind it, whose labels are not yet filtered."""
    vocabulary = system.truth.vocabulary
    true = _distinct(system.truth.rows, vocabulary.codes[0], vocabulary.names)
    pred = _distinct(system.output, vocabulary.codes[system.place + 1], vocabulary.names)
    return Pipeline(true, {"binary filter": passed, "classifier": pred}, ids, vocabulary, False)


def read_pipeline(y_true: Any, stages: Any, ids: Any, are_ranked: bool, reader: Reader) -> Pipeline:
    """Read the arguments of `stage_analysis`. With `are_ranked`, every stage must have an order."""
    if not isinstance(stages, Mapping) or not stages:
        raise ValueError("stages must be a dict from each stage's name to its output, in order.")
    if isinstance(y_true, Mapping):
        by_query, ids, are_ranked = y_true, list(y_true), True
        stages = dict(stages)
        for name, answers in stages.items():
            y_true, stages[name] = as_lists(by_query, answers)
    filters, labelled, unordered = _sort_stages(y_true, stages, reader)
    if not labelled:
        raise ValueError("All the stages are filters. Add the one that gives the labels.")
    if are_ranked and unordered:
        raise ValueError(
            f"The stage {unordered[0]!r} has sets or indicators, which have no order to cut or to "
            "score. Pass each sample's labels as a list, best first."
        )

    outputs = {"y_pred": list(labelled.values())}
    batch = reader.batch(y_true, outputs, need_names=reader.hierarchy is not None, flat=True)
    sides = [batch.true, *batch.outputs["y_pred"]]
    lists = [(what, rows.names) for what, rows in zip(["y_true", *map(repr, labelled)], sides)]
    vocabulary = Vocabulary(reader.hierarchy, lists)
    vocabulary.check_types()
    true, *stage_rows = (
        _distinct(rows, codes, vocabulary.names) for rows, codes in zip(sides, vocabulary.codes)
    )
    handed_on: dict[str, Any] = dict(zip(labelled, stage_rows))
    handed_on |= {name: passed[batch.positions] for name, passed in filters.items()}
    in_order = {name: handed_on[name] for name in stages}
    pipeline = Pipeline(true, in_order, sample_ids(ids, batch), vocabulary, are_ranked)
    if not unordered and _some_stage_only_reorders(pipeline, stage_rows):
        return pipeline._replace(are_ranked=True)
    return pipeline


def _sort_stages(
    y_true: Any, stages: Mapping[str, Any], reader: Reader
) -> tuple[dict[str, np.ndarray], dict[str, Any], list[str]]:
    """The filters' verdicts, the other stages' labels, and which of those have no order."""
    true = reader.target(y_true, "y_true", need_names=False)
    true_index = unwrap(y_true).index
    filters, labelled, unordered = {}, {}, []
    for name, stage in stages.items():
        values, _, index = unwrap(stage)
        check_aligned({"y_true": true_index, repr(name): index})
        verdicts = _verdicts(values, name, true.names, reader.id2label is not None)
        if verdicts is not None:
            if len(verdicts) != true.size:
                raise ValueError(
                    f"The filter {name!r} has {len(verdicts):,} verdicts for {true.size:,} samples."
                )
            filters[name] = verdicts
        elif _are_scores(values, reader):
            columns = true.names if true.form == "indicator" else None
            labelled[name] = cut_scores(reader.scores(stage, columns), None)
        else:
            labelled[name] = stage
            if not reader.is_ordered(stage):
                unordered.append(name)
    return filters, labelled, unordered


def _some_stage_only_reorders(pipeline: Pipeline, stage_rows: Sequence[LabelRows]) -> bool:
    for earlier, later in itertools.pairwise(stage_rows):
        have_same_labels = (pipeline.matrix(earlier) != pipeline.matrix(later)).nnz == 0
        if have_same_labels and (earlier.codes != later.codes).any():
            return True
    return False


# --------------------------------------------------------------------------------------------------
# Follows each true and each wrong label through the stages of a pipeline.
# --------------------------------------------------------------------------------------------------


class Follower:
    """Makes the record of each stage that `StageAnalysis` describes."""

    def __init__(
        self, pipeline: Pipeline, k: int | None, negative_label: Label, handle_unknown: str
    ) -> None:
        self.pipeline, self.k = pipeline, k
        self.true = pipeline.matrix(pipeline.true)
        self.negative = pipeline.code_in_truth(negative_label)
        hierarchy = pipeline.vocabulary.hierarchy
        measures = ["flat_precision", "flat_recall", "flat_f1"]
        if hierarchy is not None:
            measures += ["hierarchical_f1", "lca_f1"]
        offered = {"hierarchy": hierarchy, "zero_division": QUIET, "handle_unknown": handle_unknown}
        self.stage_measures = Evaluator(measures, {}, offered)
        self.reachable_measures = Evaluator(["flat_recall", "flat_f1"], {}, offered)

    def follow(self, n_examples: int) -> tuple[list[dict[str, Any]], scipy.sparse.csr_array]:
        """The record of each stage, and the final answer."""
        pipeline = self.pipeline
        # Until some stage names labels, a sample that has passed every filter has its truth.
        rows, has_labels = pipeline.true, False
        passed = np.ones(self.true.shape[0], dtype=bool)
        answers = [self.true]  # before the first stage, and then after each
        records = []
        for number, (name, stage) in enumerate(pipeline.stages.items(), 1):
            is_filter, reached = isinstance(stage, np.ndarray), passed
            if is_filter:
                passed = reached & stage
            else:
                rows, has_labels = stage, True
            rows = negative_rows(rows, passed, self.negative)
            answer = handed_on = pipeline.matrix(rows)
            if number == len(pipeline.stages) and has_labels:
                answer = pipeline.matrix(first_labels(rows, self.k))

            changes = self._changes(answers[-1], answer)
            if is_filter and not has_labels:
                changes["removed"] = self._spared(number, reached & ~stage)
            kind = "filter" if is_filter else "labels"
            record: dict[str, Any] = {"name": name, "kind": kind}
            record |= self._own_scores(rows if has_labels else None, stage if is_filter else None)
            for change, counts in changes.items():
                record[change] = None if counts is None else int(counts.sum())
            record["reachable"] = self._reachable(handed_on)
            record["examples"] = {
                change: self._examples(counts, n_examples) for change, counts in changes.items()
            }
            records.append(record)
            answers.append(answer)

        charges = _errors_by_stage(self.true, answers, records)
        errors = [sum(charged.values()) for charged in charges]
        for record, count, charged in zip(records, errors, charges):
            record |= {"errors": count, "share": count / (sum(errors) or 1), "charged": charged}
        return records, answers[-1]

    def _changes(
        self, before: scipy.sparse.csr_array, after: scipy.sparse.csr_array
    ) -> dict[str, np.ndarray | None]:
        """For each of the `CHANGES`, how many labels of each sample it befell."""
        gone, new = before > after, after > before
        labels = (
            gone.multiply(self.true),
            new.multiply(self.true),
            gone > self.true,
            new > self.true,
        )
        return {change: row_lengths(matrix.tocsr()) for change, matrix in zip(CHANGES, labels)}

    def _spared(self, n_done: int, dropped: np.ndarray) -> np.ndarray | None:
        """The wrong labels that the next stage had for the dropped samples, if it saw them."""
        if not dropped.any():
            return np.zeros(len(dropped), dtype=int)
        later_stages = list(self.pipeline.stages.values())[n_done:]
        later_labels = [stage for stage in later_stages if isinstance(stage, LabelRows)]
        if not later_labels:
            return None
        given = self.pipeline.matrix(later_labels[0])
        if unseen(given, ~dropped, self.negative).any():
            return None
        return row_lengths(without_negative(in_rows(given > self.true, dropped), self.negative))

    def _examples(self, counts: np.ndarray | None, n_examples: int) -> list[Any]:
        if counts is None:
            return []
        return [self.pipeline.ids[row] for row in np.flatnonzero(counts)[:n_examples]]

    def _own_scores(self, rows: LabelRows | None, verdicts: np.ndarray | None) -> dict[str, Any]:
        """A stage's "scores", of any labels so far and of its own verdicts; and its "undefined"."""
        scores: dict[str, float] = {}
        denominators: dict[str, int] = {}
        if rows is not None:
            scores |= self._scores(self.stage_measures, rows)
            denominators |= {"flat_precision": len(rows.codes), "flat_recall": self.true.nnz}
        if verdicts is not None:
            is_positive = row_lengths(without_negative(self.true, self.negative)) > 0
            for part, score in filter_scores(is_positive, verdicts).items():
                scores[f"filter_{part}"] = score
            denominators |= {"filter_precision": verdicts.sum(), "filter_recall": is_positive.sum()}
        return {"scores": scores, "undefined": [key for key, n in denominators.items() if not n]}

    def _reachable(self, handed_on: scipy.sparse.csr_array) -> dict[str, float]:
        """The scores of a later stage that would keep just the true ones of these labels."""
        hits = tidied(handed_on.multiply(self.true).tocsr())
        rows = self.pipeline.true._replace(indptr=hits.indptr, codes=hits.indices)
        return self._scores(self.reachable_measures, rows)

    def _scores(self, evaluator: Evaluator, rows: LabelRows) -> dict[str, float]:
        true, rows = self.pipeline.true, first_labels(rows, self.k)
        scores = evaluator.scores(Prepared.of_codes(self.pipeline.vocabulary, true, [rows]))
        if self.pipeline.are_ranked and self.true.nnz:
            scores |= _ranking_scores(true, rows)
        return scores


def _ranking_scores(true: LabelRows, ranked: LabelRows) -> dict[str, float]:
    """MAP and nDCG, with the labels' codes as the items."""
    codes = range(len(true.names))
    relevant = [set(row) for row in row_labels(true._replace(names=codes))]
    lists = list(row_labels(ranked._replace(names=codes)))
    evaluator = Evaluator(["map", "ndcg"], {}, ranked=True)
    return evaluator.scores(evaluator.prepare(relevant, {"ranked": [lists]}))


def _errors_by_stage(
    true: scipy.sparse.csr_array,
    answers: Sequence[scipy.sparse.csr_array],
    records: list[dict[str, Any]],
) -> list[dict[str, int]]:
    """Charge each final error to the last stage that made it.

    But wrong labels are what a first list of candidates is there to hold, so its own go to the
    last stage that chooses among labels: one that takes away more than it brings in.
    """
    first_labelled, *later_labelled = [
        place for place, record in enumerate(records) if record["kind"] == "labels"
    ]
    last_chooser = first_labelled
    for place in later_labelled:
        record = records[place]
        if record["removed"] + record["lost"] > record["added"] + record["regained"]:
            last_chooser = place

    errors = [{"lost": 0, "added": 0, "kept": 0} for _ in records]
    misses, alarms = true > answers[-1], answers[-1] > true
    for place in reversed(range(len(records))):
        received = answers[place]
        earlier_misses, earlier_alarms = misses > received, alarms.multiply(received).tocsr()
        errors[place]["lost"] += misses.nnz - earlier_misses.nnz
        culprit = last_chooser if place == first_labelled else place
        how = "added" if culprit == place else "kept"
        errors[culprit][how] += alarms.nnz - earlier_alarms.nnz
        misses, alarms = earlier_misses, earlier_alarms
    return errors


# --------------------------------------------------------------------------------------------------
# An account of what a binary filter did to a classifier's answers.
# --------------------------------------------------------------------------------------------------


_MEASURES = [f"{family}_{part}" for family in ("flat", "hierarchical", "lca") for part in PARTS]


def filter_scores(
    is_positive: np.ndarray, passed: np.ndarray, weights: Any = 1
) -> dict[str, float]:
    """The filter's precision, recall and F1 at letting the positive samples through."""
    sizes = [np.sum(weights * mask) for mask in (is_positive & passed, is_positive, passed)]
    return {part: float(score) for part, score in scores_of(Counts(*sizes)).items()}


def apply_filter(
    data: LabelSets, passed: np.ndarray, negative_label: Label, weights: np.ndarray
) -> tuple[LabelSets, dict[str, Any]]:
    """The data after the filter, and an account of what it did. What is unknown is None."""
    hierarchy = with_negative(data.hierarchy, negative_label)
    size, negative = hierarchy.graph.size, hierarchy.node(negative_label)
    true = pattern(data.true.indptr, data.true.indices, size)
    before = pattern(data.pred.indptr, data.pred.indices, size)
    account = _counts(true, before, passed, negative, weights)

    true_rows = LabelRows(hierarchy.names, true.indptr, true.indices)
    unfiltered = LabelRows(hierarchy.names, before.indptr, before.indices)
    filtered = negative_rows(unfiltered, passed, negative)
    nodes = Vocabulary(hierarchy, [])  # each code is a node, so there is no label to look up
    prepared = Prepared.of_codes(nodes, true_rows, [filtered, unfiltered], weights.astype(float))
    evaluator = Evaluator(_MEASURES, {"hierarchy": hierarchy, "zero_division": QUIET})
    account["scores_with"] = evaluator.scores(prepared, 0)
    if account["unseen"]:
        account["scores_without"] = dict.fromkeys(_MEASURES)
    else:
        account["scores_without"] = evaluator.scores(prepared, 1)
    after = pattern(filtered.indptr, filtered.codes, size)
    return LabelSets(true, after, hierarchy, data.weights), account


def _counts(
    true: scipy.sparse.csr_array,
    unfiltered: scipy.sparse.csr_array,
    passed: np.ndarray,
    negative: int,
    weights: np.ndarray,
) -> dict[str, Any]:
    """The filter's confusion matrix and scores, and the errors that it caused and prevented."""
    dropped = ~passed
    true_positives = without_negative(true, negative)
    is_positive = row_lengths(true_positives) > 0
    is_unseen = unseen(unfiltered, passed, negative)
    had_a_hit = row_lengths(true_positives.multiply(unfiltered)) > 0
    had_an_alarm = row_lengths(without_negative(unfiltered, negative)) > 0
    per_sample = {
        "tp": passed & is_positive,
        "fp": passed & ~is_positive,
        "fn": dropped & is_positive,
        "tn": dropped & ~is_positive,
        "lost": np.where(dropped, row_lengths(true_positives), 0),
        "unseen": is_unseen,
        "errors_caused": dropped & had_a_hit,
        "errors_prevented": dropped & ~is_positive & had_an_alarm,
    }
    counts: dict[str, Any] = {key: (weights @ values).item() for key, values in per_sample.items()}
    if (is_unseen & is_positive).any():
        counts["errors_caused"] = None
    if (is_unseen & ~is_positive).any():
        counts["errors_prevented"] = None
    return counts | filter_scores(is_positive, passed, weights)
