"""A reading that is still in the running, with the questions that the evidence has left open."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from sklearn_hier.io._advice import Offer
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._columns import Column
from sklearn_hier.io.tables._reading import Reading
from sklearn_hier.io.tables._table import Table


class Question(NamedTuple):
    text: str  # what is unclear
    line: int | None = None
    #: Answers that take an option for all the files, and so are no reading of this one.
    other_answers: Sequence[Offer] = ()


class Assumption(NamedTuple):
    """An answer that is possible, but not proved."""

    question: Question
    answer: str
    fields: Sequence[str]  # of the reading, with which the user can confirm it


@dataclass(frozen=True)
class Candidate:
    table: Table  # the rows of data
    columns: Sequence[Column]
    reading: Reading
    assumptions: tuple[Assumption, ...] = ()

    @property
    def source(self) -> Source:
        return self.table.source

    def proved(self, **fields: Any) -> Candidate:
        """This reading, with more of it settled."""
        return replace(self, reading=replace(self.reading, **fields))

    def assuming(self, question: Question, answer: str, **fields: Any) -> Candidate:
        """This reading, with one of the answers to an open question."""
        assumption = Assumption(question, answer, tuple(fields))
        return replace(self.proved(**fields), assumptions=(*self.assumptions, assumption))

    def without_doubt_on(self, field: str) -> Candidate:
        return replace(
            self, assumptions=tuple(x for x in self.assumptions if field not in x.fields)
        )


class Known:
    """What the hierarchy and the other files say that the labels are."""

    def __init__(
        self,
        declared: Container[str] = (),
        labels: Container[str] = (),
        columns: Sequence[Column] = (),
    ) -> None:
        self.declared = declared  # by the hierarchy
        self.labels = labels  # of the truth, once that has been read
        self.columns = columns  # of the other files, until then

    def __contains__(self, label: object) -> bool:
        if label in self.labels or label in self.declared:
            return True
        return any(label in vocabulary for vocabulary in self._vocabularies)

    @cached_property
    def _vocabularies(self) -> list[Container[str]]:
        return [x.values for x in self.columns if not x.is_within_0_and_1]

    @cached_property
    def headings(self) -> set[str]:
        """What may be the classes of another file's matrix, which has at least two."""
        numeric = [column for column in self.columns if column.is_within_0_and_1 or column.is_real]
        roles = "label", "true", "pred", "score"
        headings = {x.heading for x in numeric if x.heading and not x.is_headed(*roles)}
        return headings if len(headings) > 1 else set()

    def is_in_the_hierarchy(self, column: Column) -> bool:
        return any(value in self.declared for value in column.values)

    def witnesses(self, column: Column) -> set[int]:
        """A number for each list of labels with which a column shares a value."""
        lists = [self.declared, self.labels, self.headings, *self._vocabularies]
        return {
            number
            for number, labels in enumerate(lists)
            if labels and any(value in labels for value in column.values)
        }
