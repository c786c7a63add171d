"""A file once it has been recognised: documents, each with its labels or its scores."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import LabelRows, factorize, row_labels
from sklearn_hier._utils.arrays import first_of_runs, row_offsets
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._advice import Option
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._table import all_differ, factorized


class Account(NamedTuple):
    """How a file was read."""

    options: Sequence[Option]  # these repeat the reading
    passed_over: Sequence[str]  # the columns without a role
    choices: dict[str, Any]  # the parts of the reading that can change a score
    columns: str = ""  # which were used for what, in words
    answers_in: Sequence[int] = ()  # the places of its labels and scores


@dataclass
class Records:
    """*Entries* are (document, label) pairs, by document and then in the order of their rank."""

    source: Source
    layout: str  # with its roles, in words
    ids: pl.Series | None  # distinct; None if documents go by position
    lines: np.ndarray  # each document's first line
    absent: np.ndarray  # marks the documents whose answer is "?"
    owners: np.ndarray  # each entry's document
    items: pl.Series  # each entry's label
    values: np.ndarray | None = None  # each entry's score, if it has one
    matrix: Any = None  # or a score for each document and class; NaN for an absent document
    classes: Sequence[str] = ()  # the matrix's columns, or those of the indicators that were read
    graded: bool = False  # some items were judged and found not relevant
    grades: np.ndarray | None = None  # each entry's, which is 1 or more, if there are any
    may_be_empty: bool = False  # a document without a label is an empty set, and no slip
    interleaved: bool = False  # a document's rows lie apart, so the documents have no order
    n_blank: int = 0  # the blank lines at the end of a file without ids
    groups: pl.Series | None = None  # each document's cell in the source's column of groups
    texts: pl.Series | None = None  # and in its column of texts, if it has that
    level_names: Sequence[str] = ()  # the headings of its columns of levels
    extras: dict[str, Any] = field(default_factory=dict)
    account: Account = field(default_factory=lambda: Account([], [], {}))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_scores(self) -> bool:
        return self.values is not None or self.matrix is not None

    @property
    def has_labels(self) -> bool:
        """Whether it predicts labels without a threshold."""
        if self.values is not None:
            return self.has_confidences
        return self.matrix is None or "weka" in self.extras

    @cached_property
    def has_confidences(self) -> bool:
        """Whether each document has one label with one score: a prediction and its confidence.

        If that label is always the same, the scores are rather its probabilities.
        """
        if self.classes or self.source.ranked or not first_of_runs(self.owners).all():
            return False
        return len(self.coded[0]) > 1 or len(self.owners) == 1

    @cached_property
    def keys(self) -> pl.Series:
        """The ids, or the documents' numbers from 1."""
        return (
            pl.Series(np.arange(1, len(self) + 1)).cast(pl.String) if self.ids is None else self.ids
        )

    @cached_property
    def coded(self) -> tuple[list[str], np.ndarray]:
        """The distinct labels of the entries, and each entry's place among them."""
        distinct, codes = factorized(self.items)
        return distinct.to_list(), codes

    @property
    def names(self) -> list[str]:
        """Every label that the file names."""
        return list(dict.fromkeys([*self.coded[0], *self.classes]))

    @cached_property
    def rows(self) -> LabelRows:
        """Each document's distinct labels."""
        (names, codes), owners = self.coded, self.owners
        keys = owners * len(names) + codes
        if (np.diff(owners) == 0).any() and not all_differ(keys):
            first = np.sort(np.unique(keys, return_index=True)[1])
            owners, codes = owners[first], codes[first]
        return LabelRows(names, row_offsets(owners, len(self)), codes)

    def as_dict(self) -> dict[str, tuple[str, ...] | None]:
        rows = zip(self.keys.to_list(), row_labels(self.rows), self.absent.tolist())
        return {key: None if absent else tuple(labels) for key, labels, absent in rows}

    def renamed(self, change: Callable[[str], str]) -> Records:
        """The records with each label changed. Columns that become one keep the greatest score."""
        names, codes = self.coded
        items = pl.Series(list(map(change, names)), dtype=pl.String).gather(codes)
        classes, matrix = list(map(change, self.classes)), self.matrix
        distinct, places = factorize(classes)
        if matrix is not None and len(distinct) < len(classes):
            order = np.argsort(places, kind="stable")
            matrix = np.maximum.reduceat(matrix[:, order], row_offsets(places)[:-1], axis=1)
        return replace(self, items=items, classes=distinct, matrix=matrix)

    def emptied(self) -> Records:
        """The same documents, none of which has an answer."""
        nothing: dict[str, Any] = {
            "owners": self.owners[:0],
            "items": self.items[:0],
            "values": None,
            "matrix": None,
        }
        return replace(self, absent=np.ones(len(self), dtype=bool), **nothing)

    def error(self, document: int, reason: str) -> FileFormatError:
        """An error at a document's first line."""
        return self.source.error(self.lines[document], reason)

    def label_error(self, label: str, reason: str) -> FileFormatError:
        """An error at the first document that has a label."""
        return self.source.error(self.line_of(label), reason)

    def line_of(self, label: str) -> int:
        owners = self.owners[(self.items == label).to_numpy()]
        return int(self.lines[owners[0] if len(owners) else 0])
