"""Reads what each stage of a pipeline hands on, on one vocabulary with the truth."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._targets import Paired, Reader, ScoreTable, Vocabulary, tidied, to_matrix
from sklearn_hier._targets._queries import as_lists
from sklearn_hier._targets._scores import are_listed
from sklearn_hier._utils.arrays import offsets, row_numbers
from sklearn_hier._utils.frames import check_aligned, unwrap
from sklearn_hier.decision import cut_scores
from sklearn_hier.hierarchy._paths import as_path
from sklearn_hier.inspection._sample_ids import sample_ids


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
