"""Reads what each stage of a pipeline hands on, on one vocabulary with the truth."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows
from sklearn_hier._targets import Reader, ScoreTable, Vocabulary, tidied, to_matrix
from sklearn_hier._targets._queries import as_lists
from sklearn_hier._targets._scores import are_listed
from sklearn_hier._utils.arrays import offsets, row_numbers
from sklearn_hier._utils.frames import check_aligned, unwrap
from sklearn_hier.decision import cut_scores
from sklearn_hier.hierarchy._paths import as_path
from sklearn_hier.inspection._ids import sample_ids


class Pipeline(NamedTuple):
    """All rows are of distinct codes, in their order, and share their names."""

    true: LabelRows
    stages: dict[str, Any]  # rows, or a filter's verdicts
    ids: Sequence[Any]
    vocabulary: Vocabulary
    hierarchy: Any
    are_ranked: bool

    def matrix(self, rows: LabelRows) -> scipy.sparse.csr_array:
        return tidied(to_matrix(rows, np.arange(self.vocabulary.size), self.vocabulary.size))

    def named(self, rows: LabelRows) -> LabelRows:
        """The rows with only the names that they use."""
        used, codes = np.unique(rows.codes, return_inverse=True)
        return LabelRows([rows.names[code] for code in used.tolist()], rows.indptr, codes)

    def code_in_truth(self, label: Label) -> int:
        """The code of a label that some sample has, or -1."""
        is_path = getattr(self.vocabulary.hierarchy, "is_paths", False)
        name = as_path(label) if is_path else label
        used = np.unique(self.true.codes).tolist()
        return next((code for code in used if self.true.names[code] == name), -1)


def _verdicts(values: Any, name: str, labels: Sequence[Label], has_ids: bool) -> np.ndarray | None:
    """A filter's verdicts, if that is what these are."""
    if isinstance(values, LabelRows | ScoreTable) or getattr(values, "ndim", 1) > 1:
        return None
    values = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(values, list | tuple) or not all(
        isinstance(x, int | float | np.number | np.bool_) and x in (0, 1) for x in values
    ):
        return None
    if set() < set(labels) - {None} <= {0, 1} and not has_ids:
        return None
    are_flags = all(isinstance(x, bool | np.bool_) for x in values)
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
        return any(isinstance(x, float) and x % 1 > 0 for row in values for x in row or ())
    is_matrix = len(getattr(values, "shape", ())) == 2 and values.dtype.kind == "f"
    cells = values.tocsr().data if is_matrix and scipy.sparse.issparse(values) else values
    return bool(is_matrix and (cells % 1 > 0).any())


def _distinct(rows: LabelRows, codes: np.ndarray, names: Sequence[Label]) -> LabelRows:
    """The rows over the vocabulary, each label at its first place."""
    columns = codes[rows.codes]
    kept = np.zeros(len(columns), dtype=bool)
    keys = row_numbers(rows.indptr) * (len(names) + 1) + columns
    kept[np.unique(keys, return_index=True)[1]] = True
    kept &= columns >= 0
    return LabelRows(names, offsets(kept)[rows.indptr], columns[kept])


def read_pipeline(
    y_true: Any, stages: Any, ids: Any, k: int | None, are_ranked: bool, **reading: Any
) -> Pipeline:
    if not isinstance(stages, Mapping) or not stages:
        raise ValueError("stages must be a dict from each stage's name to its output, in order.")
    if isinstance(y_true, Mapping):
        pairs = {name: as_lists(y_true, given) for name, given in stages.items()}
        ids, y_true = list(y_true), next(iter(pairs.values()))[0]
        stages, are_ranked = {name: pair[1] for name, pair in pairs.items()}, True
    reader = Reader(**reading)
    true, given, unordered = reader.target(y_true, "y_true", need_names=False), {}, []
    naming: list[str] = []  # the stages that give labels
    true_index = unwrap(y_true).index
    for name, stage in stages.items():
        values, _, index = unwrap(stage)
        check_aligned({"y_true": true_index, repr(name): index})
        verdicts = _verdicts(values, name, true.names, reader.id2label is not None)
        if verdicts is not None and len(verdicts) != true.size:
            raise ValueError(
                f"The filter {name!r} has {len(verdicts):,} verdicts for {true.size:,} samples."
            )
        if verdicts is None and _are_scores(values, reader):
            columns = true.names if true.form == "indicator" else None
            stage = cut_scores(reader.scores(stage, columns), None)
        elif verdicts is None and not reader.is_ordered(stage):
            unordered.append(name)
        given[name] = stage if verdicts is None else verdicts
        naming += [name] if verdicts is None else []
    are_ranked |= k is not None
    if not naming:
        raise ValueError("All the stages are filters. Add the one that gives the labels.")
    if are_ranked and unordered:
        raise ValueError(
            f"The stage {unordered[0]!r} has sets or indicators, which have no order to cut or to "
            "score. Pass each sample's labels as a list, best first."
        )
    outputs = {"y_pred": [given[name] for name in naming]}
    batch = reader.batch(y_true, outputs, need_names=reader.hierarchy is not None, flat=True)
    sides = [batch.true, *batch.outputs["y_pred"]]
    lists = [(what, rows.names) for what, rows in zip(["y_true", *map(repr, naming)], sides)]
    vocabulary = Vocabulary(reader.hierarchy, lists)
    vocabulary.check_types()
    truth, *rows = (_distinct(*pair, vocabulary.names) for pair in zip(sides, vocabulary.codes))
    read = dict(zip(naming, rows))
    given = {name: read[name] if name in read else x[batch.positions] for name, x in given.items()}
    pipeline = Pipeline(
        truth, given, sample_ids(ids, batch), vocabulary, reader.hierarchy, are_ranked
    )
    reorders = not unordered and any(
        not (pipeline.matrix(a) != pipeline.matrix(b)).nnz and (a.codes != b.codes).any()
        for a, b in itertools.pairwise(rows)
    )
    return pipeline._replace(are_ranked=are_ranked or reorders)
