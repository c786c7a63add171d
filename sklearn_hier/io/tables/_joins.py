"""Which column holds the ids? The one that joins the other files, and tells documents apart."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Container, Sequence
from typing import NamedTuple

import numpy as np

from sklearn_hier._labels import listed
from sklearn_hier.io._advice import Offer, Option, option
from sklearn_hier.io._source import Source
from sklearn_hier.io.tables._candidate import Candidate
from sklearn_hier.io.tables._columns import Column
from sklearn_hier.io.tables._ids import (
    id_column_of,
    is_index,
    list_own_ids,
    possible_ids,
    with_one_of,
)


class Join(NamedTuple):
    """A column of the first file and one of another, with the number of values that they share."""

    own: Column
    other: Column
    n_shared: int

    @classmethod
    def of(cls, own: Column, other: Column) -> Join:
        return cls(own, other, own.n_shared(other))

    @property
    def agreement(self) -> float:
        """The share of their distinct values that both have."""
        return self.n_shared / (self.own.n_distinct + self.other.n_distinct - self.n_shared)

    @property
    def coverage(self) -> float:
        """The share of the shorter list's values that the longer has."""
        return self.n_shared / min(self.own.n_distinct, self.other.n_distinct)

    @property
    def n_headed(self) -> int:
        return self.own.is_headed("id") + self.other.is_headed("id")

    @property
    def n_grouped(self) -> int:
        """The rows of a document mostly stand together, and those of a label mostly do not."""
        return self.own.is_grouped + self.other.is_grouped

    @property
    def is_perfect(self) -> bool:
        return self.agreement == 1 and self.n_grouped == 2

    @property
    def strength(self) -> tuple[bool, int, int, float]:
        return self.coverage > 0.5, self.n_headed, self.n_grouped, self.n_shared * self.agreement


def list_ids(files: Sequence[Candidate], declared: Container[str]) -> list[list[Candidate]]:
    """The ways to join the files. Each is a list with a candidate for every file."""
    possible = [possible_ids(file, declared) for file in files]
    with_ids = [place for place in range(1, len(files)) if possible[place]]
    if not possible[0] or not with_ids:
        return list(map(list, itertools.product(*map(list_own_ids, files, possible))))
    first, partner = files[0], with_ids[0]
    joins = _list_joins(first, possible[0], files[partner], possible[partner])
    anchors = list(dict.fromkeys(join.own for join in joins))
    ways: list[list[Candidate]] = []
    for anchor, anchored in zip(anchors, with_one_of(first, anchors)):
        choices = [[anchored]]
        for place, file in enumerate(files[1:], 1):
            if place == partner:
                choices.append(with_one_of(file, [x.other for x in joins if x.own is anchor]))
            elif possible[place]:
                found = _list_joins(first, [anchor], file, possible[place])
                choices.append(with_one_of(file, [join.other for join in found]))
            else:
                choices.append(list_own_ids(file, []))
        ways += map(list, itertools.product(*choices))
    return ways


def agreement_of(files: Sequence[Candidate]) -> float:
    """How well the ids that were chosen join the first file's, where they do so worst."""
    ids = [column for column in map(id_column_of, files) if column is not None]
    return min((Join.of(ids[0], other).agreement for other in ids[1:]), default=1)


def _list_joins(
    first: Candidate, own: Sequence[Column], second: Candidate, others: Sequence[Column]
) -> list[Join]:
    """The pairs of columns that may join two files. Each list starts with its usual column."""
    usual = Join.of(own[0], others[0])
    could_be_indexes = _could_be_an_index(own) and _could_be_an_index(others)
    if usual.agreement == 1 and usual.own.is_unique and not could_be_indexes:
        return [usual]
    _check_not_sections(second, usual)
    pairs = itertools.product([usual.own, *_rivals(own[1:])], [usual.other, *_rivals(others[1:])])
    joins = [usual, *itertools.starmap(Join.of, itertools.islice(pairs, 1, None))]
    if not any(join.n_shared for join in joins):
        raise _unjoined(first, second, usual)
    if could_be_indexes:
        joins.reverse()  # so that columns which are as good win
    best = max((join for join in joins if join.n_shared), key=lambda join: join.strength)
    if best is usual or not usual.n_shared or _beats(best, usual):
        return [best]
    if usual.n_headed or first.source.ranked or not _challenges(best, usual, len(first.columns)):
        return [usual]
    return [usual, best] if usual.is_perfect else [best, usual]


def _could_be_an_index(columns: Sequence[Column]) -> bool:
    """Whether a count of rows stands before what could be ids and then labels."""
    if len(columns) < 3 or not is_index(columns[0]):
        return False
    ids, labels = columns[1:3]
    return bool(labels.filled.all()) and ids.is_grouped and not ids.shares_values(labels)


def _check_not_sections(file: Candidate, join: Join) -> None:
    """Refuse a file in which each of the other's ids stands alone, above rows that belong to it."""
    if not join.n_shared or join.agreement == 1 or len(file.columns) < 2:
        return
    is_joined = join.other.text.is_in(join.own.distinct.values.implode()).to_numpy()
    has_more = np.any([x.cells.is_not_null() for x in file.columns if x is not join.other], axis=0)
    if has_more.any() and not has_more[is_joined].any():
        heading = join.other.text[int(is_joined.argmax())]
        raise file.source.error(
            None,
            f"{heading!r} has no label, and seems to head a section of the file. Write the id at "
            "the start of each row instead.",
        )


def _rivals(columns: Sequence[Column]) -> list[Column]:
    """Those that tell any documents apart."""
    return [x for x in columns if not x.is_real and x.filled.all() and x.n_distinct > 1]


def _fits_better(best: Join, usual: Join) -> bool:
    """Whether one of the usual columns agrees more with another column than with its like."""
    has_one_in_common = best.own is usual.own or best.other is usual.other
    return has_one_in_common and best.agreement > usual.agreement


def _beats(best: Join, usual: Join) -> bool:
    """The usual columns lose if one fits another column better, or if they are plainly labels."""
    # If one usual column holds all of the other's values, the run may just lack some documents.
    if _fits_better(best, usual) and (usual.coverage < 1 or best.own.heading or best.other.heading):
        return True
    if best.n_headed == 2 and best.agreement >= usual.agreement:
        return best.n_grouped == 2 and best.n_shared > usual.n_shared
    return best.is_perfect and not usual.own.is_grouped


def _challenges(best: Join, usual: Join, width: int) -> bool:
    """Whether there is doubt. Two columns that fit equally well are the id and then the label."""
    if usual.is_perfect:
        return best.is_perfect and width > 2
    if _fits_better(best, usual):
        return True
    only_lacks_documents = usual.n_grouped == 2 and usual.coverage == 1
    if only_lacks_documents and best.own.n_distinct < usual.own.n_distinct:
        return False
    return best.own.is_grouped


def _unjoined(first: Candidate, second: Candidate, usual: Join) -> Exception:
    offers = []
    if not second.source.ranked and first.table.height == second.table.height:
        if first.table.header is None and second.table.header is None:
            offers.append(Offer([Option("lines", True)], "the files have no ids, only labels"))
        else:
            by_position = [Option("id_column", "none", x.source.path) for x in (first, second)]
            offers.append(Offer(by_position, "the files have no ids, and their rows are in step"))
    reason = no_shared_id(
        second.source, usual.other.distinct.values, first.source, usual.own.distinct.values
    )
    return second.source.error(second.table.lines[0], reason, offers)


def no_shared_id(
    source: Source, ids: Collection[str], other: Source, other_ids: Collection[str]
) -> str:
    return (
        f"this file and {other.path} share no {'query id' if source.ranked else 'id'}: "
        f"{listed(ids, 3)} against {listed(other_ids, 3)}. Check that they belong together, and "
        f"their {option('id_column')}."
    )
