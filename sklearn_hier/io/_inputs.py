"""The one way in for files of labels and scores: container, header, layout, and then records."""

from __future__ import annotations

import os
from collections.abc import Container, Sequence
from functools import cached_property

from sklearn_hier.io._containers import open_source
from sklearn_hier.io._header import settle_headers
from sklearn_hier.io._layouts import recognise
from sklearn_hier.io._records import Records
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import Table


class _Known:
    """The labels of the hierarchy and of the truth, which help to read the other files."""

    def __init__(self, declared: Container[str], truth: Records | None) -> None:
        self.declared, self.truth = declared, truth

    @cached_property
    def _true(self) -> set[str]:
        return set() if self.truth is None else set(self.truth.names)

    def __contains__(self, label: object) -> bool:
        return label in self._true or label in self.declared


def read_together(tables: Sequence[Table], declared: Container[str] = ()) -> list[Records]:
    """The records of a truth, if it comes first, and of runs. Each is evidence for the rest."""
    tables = settle_headers(tables, declared)
    truth = tables[0] if tables[0].source.is_truth else None
    is_truth_file = [truth is not None and _same_file(table, truth) for table in tables]
    # A file may hold both sides. Among several runs, though, the truth is just a perfect one.
    shared = is_truth_file == [True, True]
    first = _records(tables[0], declared, shared)
    known = _Known(declared, first if truth else None)
    return [first, *(_records(table, known, shared) for table in tables[1:])]


def read_alone(source: Source) -> Records:
    return read_together([open_source(source)])[0]


def _same_file(table: Table, other: Table) -> bool:
    paths = table.source.path, other.source.path
    return "-" not in paths and os.path.samefile(*paths)


def _records(table: Table, known: Container[str], shared: bool) -> Records:
    if "weka" in table.extras:
        from sklearn_hier.io._weka_rows import weka_records

        return weka_records(table.source, table.extras["weka"])
    return recognise(table, known, shared)
