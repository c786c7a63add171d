"""The one decision: score the files if one reading is left, and otherwise offer the readings."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables import _one_file as one_file
from sklearn_hier.io.tables._build import records_of
from sklearn_hier.io.tables._candidate import Candidate, Known
from sklearn_hier.io.tables._cells import list_marks, list_separators
from sklearn_hier.io.tables._ids import check_ids_are_no_classes
from sklearn_hier.io.tables._joins import agreement_of, list_ids
from sklearn_hier.io.tables._layouts import list_layouts
from sklearn_hier.io.tables._offers import (
    account_of,
    as_it_was_read,
    check_effect,
    check_ids_are_somewhere,
    refusal,
)
from sklearn_hier.io.tables._table import Table, with_bare_addresses
from sklearn_hier.io.tables._top import list_tops

#: Past this many ways to read the files, there are enough to offer.
_MOST_WAYS = 16


class Read(NamedTuple):
    file: Candidate
    records: Records


#: A reading of each of the files.
Way = list[Read]


def read_together(
    tables: Sequence[Table], declared: Container[str] = (), count: int | None = None
) -> list[Records]:
    """The records of a truth, if it comes first, and of runs. Each is evidence for the rest.

    `declared` holds the classes of the hierarchy. With a `count`, the further tables are evidence
    and no more.
    """
    check_effect(tables)
    search = _Search(with_bare_addresses(tables), declared, count or len(tables))
    found = search.ways()
    ways = list(itertools.islice(found, 1))
    if not ways:
        raise search.faults[0]
    faults_of_likelier = list(search.faults)
    ways += itertools.islice(found, _MOST_WAYS - 1)
    distinct = _distinct(ways)
    is_proved = len(ways) == 1 and not any(read.file.assumptions for read in ways[0])
    makes_no_difference = len(distinct) == 1 < len(ways)
    if not is_proved and not makes_no_difference:
        raise refusal([[read.file for read in way] for way in distinct], faults_of_likelier)
    check_effect([as_it_was_read(*read) for read in ways[0]])
    for file, records in ways[0]:
        records.account = account_of(file, [read.file for read in ways[0]])
    return [read.records for read in ways[0]]


def _distinct(ways: Sequence[Way]) -> list[Way]:
    """The first of the ways that give the same records."""
    kept: list[Way] = []
    for way in ways:
        if not any(all(x.records.equals(y.records) for x, y in zip(way, old)) for old in kept):
            kept.append(way)
    return kept


class _Search:
    """Asks each question in turn, for every answer that the questions before it have left."""

    def __init__(self, tables: Sequence[Table], declared: Container[str], count: int) -> None:
        self.tables, self.declared, self.count = tables, declared, count
        self.is_one_file = len(tables) == 2 and one_file.are_one_file(*tables)
        self.faults: list[FileFormatError] = []  # the rules that readings broke, the nearest first

    def ways(self) -> Iterator[Way]:
        for first, *others in self._under_best_delimiters():
            for truth in self._readable(self._first_layouts(first, others), self.declared):
                known = Known(self.declared, truth.records)
                taken = truth.file.reading.label_column if self.is_one_file else ()
                runs = [list_layouts(file, known, taken) for file in others[: self.count - 1]]
                for way in itertools.product([truth], *(self._readable(x, known) for x in runs)):
                    if self.is_one_file and runs:
                        one_file.check_two_sides(way[0].file, way[1].file)
                    yield from self._with_separators(way, known)

    def _under_best_delimiters(self) -> list[list[Candidate]]:
        """The ways to find the documents. A less likely delimiter must join them far better."""
        splits: list[list[Any]] = [[table, *table.other_splits] for table in self.tables]
        best: list[list[Candidate]] = []
        agreement = 0.0
        for chosen in itertools.islice(itertools.product(*splits), _MOST_WAYS):
            try:
                ways = self._documents([x if isinstance(x, Table) else x() for x in chosen])
            except FileFormatError as fault:
                self.faults.append(fault)
                continue
            if not any(table.other_splits for table in self.tables):
                return ways
            if not best or agreement_of(ways[0]) > 2 * agreement:
                best, agreement = ways, agreement_of(ways[0])
            if agreement > 0.5:
                break
        if best:
            self.faults.clear()
        return best

    def _documents(self, tables: Sequence[Table]) -> list[list[Candidate]]:
        """The ways to find each file's rows and ids, with those that join best first."""
        tops = list_tops(tables, self.declared)
        check_ids_are_somewhere([files[0].table for files in tops])
        if self.is_one_file and one_file.has_one_side(tops[0][0], tables[1].source):
            self.is_one_file = False
        if self.is_one_file:
            return [one_file.with_own_ids(truth, run) for truth, run in zip(*tops)]
        ways, faults = [], []
        for files in itertools.islice(itertools.product(*tops), _MOST_WAYS):
            try:
                ways += list_ids(files, self.declared)
            except FileFormatError as fault:
                faults.append(fault)
        if not ways:
            raise faults[0]
        for place in range(len(tables)):  # the ids may have ruled out all headers but one
            if len({way[place].reading.header for way in ways}) == 1:
                for way in ways:
                    way[place] = way[place].without_doubt_on("header")
        if len(ways) > 1:
            ways.sort(key=agreement_of, reverse=True)
        check_ids_are_no_classes(ways[0], self.declared)
        return ways

    def _first_layouts(self, first: Candidate, others: Sequence[Candidate]) -> list[Candidate]:
        """Until the first file is read, any column of another could hold labels."""
        if self.is_one_file:
            return one_file.list_truths(first, others[0], self.declared)
        columns = [x for file in others for x in file.columns if x.place not in file.reading.places]
        return list_layouts(first, Known(self.declared, columns=columns))

    def _readable(self, files: Sequence[Candidate], known: Container[str]) -> list[Read]:
        found = []
        for file in files:
            for candidate in list_marks(file, known):
                try:
                    found.append(Read(candidate, records_of(candidate, known)))
                except FileFormatError as fault:
                    self.faults.append(fault)
        return found

    def _with_separators(self, way: Sequence[Read], known: Known) -> Iterator[Way]:
        files, records = [read.file for read in way], [read.records for read in way]
        for split in list_separators(files, records, self.declared):
            yield [
                read if file is read.file else Read(file, records_of(file, known))
                for read, file in zip(way, split)
            ]
