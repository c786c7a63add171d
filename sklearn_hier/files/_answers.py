"""What one system says of the documents that are scored."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import LabelRows
from sklearn_hier._targets import Vocabulary, tidied, to_matrix
from sklearn_hier._targets._coarse import cut_back
from sklearn_hier.decision import cut_scores, first_labels
from sklearn_hier.files._options import Options
from sklearn_hier.files._spelling import spelt
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._agreement import Side
from sklearn_hier.io._join import labels_at, scores_at
from sklearn_hier.io._records import Records


class Answers(NamedTuple):
    """What one system says of the documents, before any filter. Either part may be None."""

    labels: Any  # LabelRows
    scores: Any  # a ScoreTable


def is_of_indicators(system: Records) -> bool:
    return bool(system.classes) and not system.has_scores


def answers_of(options: Options, system: Records, places: np.ndarray) -> Answers:
    """What a system says of the documents that are at these places in its file."""
    scores = scores_at(system, places) if system.has_scores else None
    if scores is not None and (options.threshold is not None or options.top_k):
        return Answers(cut_scores(scores, options.threshold, options.top_k), scores)
    if options.threshold is not None:
        reason = spelt("{threshold} cuts scores, but this file's layout is ")
        raise system.error(0, f"{reason}{system.layout}.")
    if options.top_k and is_of_indicators(system):
        reason = "{top_k} takes the best labels, but a 0/1 matrix does not rank them."
        raise system.error(0, spelt(reason))
    if not system.has_labels:
        return Answers(None, scores)
    return Answers(labels_at(first_labels(system.rows, options.top_k), places), scores)


def entries_of(answers: Answers) -> LabelRows:
    """The predicted labels, or else the labels that have a score."""
    if answers.labels is not None:
        return answers.labels
    return cut_scores(answers.scores, None)


def with_coarse_labels(
    answers: Answers, y_true: LabelRows, hierarchy: Hierarchy, policy: str
) -> Answers:
    """The labels are cut here, so that the classes, the documents and the errors all show that."""
    if answers.labels is None:
        return answers
    sides = y_true, answers.labels
    vocabulary = Vocabulary(hierarchy, [("The files", rows.names) for rows in sides])
    wider, nodes = vocabulary.placed("prefix" if policy == "prefix" else "isolate")
    true, pred = (
        to_matrix(rows, nodes[codes], wider.graph.size)
        for rows, codes in zip(sides, vocabulary.codes)
    )
    real = wider if policy == "prefix" else hierarchy  # Other unknown labels are never cut.
    cut = tidied(cut_back(wider.graph, true, pred, real.graph.size))
    rows = LabelRows(wider.names, cut.indptr, cut.indices)
    return answers._replace(labels=labels_at(rows, np.arange(cut.shape[0])))


def side_of(file: Records, answers: Answers) -> Side:
    """A file with what it calls the classes, as far as it is scored."""
    if not file.has_labels:
        return Side(file, answers.scores.names)
    if answers.scores is not None:  # Weka's, which has a column for each class that was declared
        return Side(file, answers.labels.names)
    return Side(file, list(dict.fromkeys([*answers.labels.names, *file.classes])))
