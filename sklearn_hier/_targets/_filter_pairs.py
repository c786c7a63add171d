"""Takes given (row, label) pairs out of the scores, as the LF- data sets of XMC ask."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from sklearn_hier._labels import Label, factorize, listed, plain
from sklearn_hier._targets._batch import Batch, with_every_cell
from sklearn_hier._targets._reader import Reader
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier._targets._vocabulary import Vocabulary
from sklearn_hier._utils.arrays import entry_keys, keep_values, places_among
from sklearn_hier._utils.frames import as_list


def without_pairs(batch: Batch, pairs: Any, reader: Reader) -> Batch:
    """The batch in which no system lists these labels for these rows."""
    given_rows, given_labels = _rows_and_labels(pairs, batch.n_given)
    names, places = factorize(given_labels)
    labels = reader.labels(names, "filter_pairs")
    # The pairs count rows as they were given, but samples without a truth are gone by now.
    rows = places_among(batch.positions, given_rows)
    tables = []
    for table in batch.outputs["y_score"]:
        columns = _columns_of(labels, table, reader.hierarchy)[places]
        is_scored = (rows >= 0) & (columns >= 0)
        dropped = np.unique((rows * len(table.names) + columns)[is_scored])
        # Only a sparse matrix can say that a cell has no score at all.
        matrix = with_every_cell(table.matrix) if table.is_dense else table.matrix
        kept = keep_values(matrix, places_among(dropped, entry_keys(matrix)) < 0)
        tables.append(table._replace(matrix=kept, given_order=None))
    return batch._replace(outputs={**batch.outputs, "y_score": tables})


def _rows_and_labels(pairs: Any, n_samples: int) -> tuple[np.ndarray, list[Label]]:
    rows, labels = [], []
    for pair in as_list(pairs):
        is_pair = isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2
        row = plain(pair[0]) if is_pair else None
        if not isinstance(row, numbers.Integral) or not 0 <= int(row) < n_samples:
            raise ValueError(
                "filter_pairs must hold (row, label) pairs, with rows from 0 to "
                f"{n_samples - 1:,}; got {pair!r:.60}."
            )
        rows.append(row)
        labels.append(tuple(pair[1]) if isinstance(pair[1], list) else plain(pair[1]))
    return np.array(rows, dtype=np.int64), labels


def _columns_of(labels: list[Label], table: ScoreTable, hierarchy: Any) -> np.ndarray:
    """Each label's column, or -1 if no row lists it."""
    vocabulary = Vocabulary(hierarchy, [("y_score", table.names), ("filter_pairs", labels)])
    vocabulary.check_types()
    column_of_code = np.full(vocabulary.size, -1)
    column_of_code[vocabulary.codes[0]] = np.arange(len(table.names))
    columns = column_of_code[vocabulary.codes[1]]
    if not table.listed and (columns < 0).any():
        lacking = [label for label, column in zip(labels, columns) if column < 0]
        raise ValueError(f"filter_pairs has {listed(lacking)}, for which y_score has no column.")
    return columns
