"""Follows each true and each wrong label through the stages of a pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows, row_labels
from sklearn_hier._parameters import QUIET
from sklearn_hier._targets import tidied
from sklearn_hier._utils.arrays import in_rows, row_lengths
from sklearn_hier.decision._cut import first_labels
from sklearn_hier.decision._filter import negative_rows, unseen, without_negative
from sklearn_hier.evaluation import Evaluator, Prepared
from sklearn_hier.inspection._filter import filter_scores
from sklearn_hier.inspection._stage_inputs import Pipeline

CHANGES = ("lost", "regained", "removed", "added")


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
            scores = self._scores(self.stage_measures, rows) if has_labels else {}
            if is_filter:
                scores |= self._filter_scores(stage)
            kind = "filter" if is_filter else "labels"
            record: dict[str, Any] = {"name": name, "kind": kind, "scores": scores}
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

    def _filter_scores(self, verdicts: np.ndarray) -> dict[str, float]:
        is_positive = row_lengths(without_negative(self.true, self.negative)) > 0
        scores = filter_scores(is_positive, verdicts)
        return {f"filter_{part}": score for part, score in scores.items()}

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
