"""What the small files beside a job's main ones say: chosen labels, groups, pairs and numbers.

What the options make of the labels in the main files, they make of those here too. So with `icd` a
code stands for its category, and another spelling of a class stands for that class.
"""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

import numpy as np

from sklearn_hier._labels import factorize, folded, listed
from sklearn_hier._utils.arrays import Coded
from sklearn_hier.files._documents import JoinedFiles
from sklearn_hier.files._options import ICD_EDITIONS, Options
from sklearn_hier.files._sources import side_source
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._icd import categories, edition_of
from sklearn_hier.io._side_tables import (
    CLASSES,
    FILTER_PAIRS,
    GROUPS_OF_CLASSES,
    GROUPS_OF_DOCUMENTS,
    Pair,
    numbering_in,
    read_in_order,
    read_pairs,
    weights_in,
)
from sklearn_hier.io._source import Source, option

Number = TypeVar("Number", int, float)
_MOST_GROUPS = 0.8  # as a share of the documents


class _Classes:
    """The classes of a job, under every name by which a side file may give them."""

    def __init__(self, options: Options, documents: JoinedFiles) -> None:
        self.hierarchy, self.cuts_codes = documents.hierarchy, options.icd
        sides = [documents.y_true, *(x for systems in documents.outputs.values() for x in systems)]
        self.in_use = {label for side in sides for label in side.names}
        self.edition = None
        if options.icd:
            self.edition = ICD_EDITIONS.get(options.hierarchy) or edition_of(self.in_use)

    def __contains__(self, label: object) -> bool:
        return self.scored_as(str(label)) in (self.hierarchy or self.in_use)

    def scored_as(self, label: str) -> str:
        label = _own_name(label, self.hierarchy)
        found = categories(label, self.edition) if self.cuts_codes else []
        if len(found) > 1:  # A code such as E8809 is in both editions.
            found = [category for category in found if category in self.in_use]
        return found[0] if len(found) == 1 else label

    def distinct(self, source: Source, pairs: Sequence[Pair]) -> list[str]:
        """Without a hierarchy, a class need not occur; but it must not be another one, misspelt."""
        hierarchy, unknown = self.hierarchy, [pair for pair in pairs if pair.key not in self]
        by_folded = {folded(label): label for label in self.in_use} if unknown else {}
        for label, _, line in unknown:
            if hierarchy is not None:
                reason = f"{label!r} is not in the hierarchy{hierarchy.hint(label)}."
                raise source.error(line, reason)
            if twin := by_folded.get(folded(label)):
                reason = f"{label!r} is nearly the label {twin!r}. Spell them alike."
                raise source.error(line, reason)
        labels = dict.fromkeys(self.scored_as(pair.key) for pair in pairs)
        return list({hierarchy.node(x): x for x in labels}.values() if hierarchy else labels)


def _own_name(label: str, hierarchy: Hierarchy | None) -> str:
    """The name of the class that a label stands for. A path stays as it is written."""
    if hierarchy is None or label not in hierarchy or label in hierarchy.fused:
        return label
    name = hierarchy.names[hierarchy.node(label)]
    return name if isinstance(name, str) else label


def weights(options: Options, path: str, hierarchy: Hierarchy | None) -> dict[str, float]:
    source = side_source(options, path)
    return _by_own_name(source, weights_in(source), hierarchy)


def numbering(options: Options, hierarchy: Hierarchy | None) -> dict[str, int]:
    source = side_source(options, str(options.numbering))
    return _by_own_name(source, numbering_in(source), hierarchy)


def _by_own_name(
    source: Source, numbers: Mapping[str, Number], hierarchy: Hierarchy | None
) -> dict[str, Number]:
    """A class's own row goes before those of its spellings. A code's height or weight says nothing
    of its category's, so codes are not cut here."""
    found: dict[str, Number] = {}
    for label, number in numbers.items():
        name = _own_name(label, hierarchy)
        if (name == label or name not in numbers) and found.setdefault(name, number) != number:
            raise source.error(None, f"two spellings of {name!r} have different numbers. Keep one.")
    return found


def train_counts(options: Options, documents: JoinedFiles) -> dict[str, float]:
    """The counts of labels that are scored as one class are added up."""
    source, classes = side_source(options, str(options.train_counts)), _Classes(options, documents)
    counts: dict[str, float] = defaultdict(float)
    for label, count in weights_in(source, are_counts=True).items():
        counts[classes.scored_as(label)] += count
    if not any(label in classes for label in counts):
        raise source.error(None, f"none of its labels is in the other files: {listed(counts, 3)}.")
    return dict(counts)


def chosen_labels(options: Options, documents: JoinedFiles) -> list[str]:
    source, classes = side_source(options, str(options.labels)), _Classes(options, documents)
    return classes.distinct(source, read_pairs(source, CLASSES, classes))


def label_groups(options: Options, path: str, documents: JoinedFiles) -> dict[str, list[str]]:
    source, classes = side_source(options, path), _Classes(options, documents)
    members: dict[str, list[Pair]] = {}
    for pair in read_pairs(source, GROUPS_OF_CLASSES, classes):
        if pair.value is None:
            raise source.error(pair.line, f"{pair.key!r} has no group. Give it one, or remove it.")
        members.setdefault(_tidied(pair.value), []).append(pair)
    return {name: classes.distinct(source, pairs) for name, pairs in members.items()}


def _tidied(name: str) -> str:
    """Names that look the same are one group, whatever their spaces and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def document_groups(options: Options, documents: JoinedFiles) -> Coded:
    """Each document's group, from a column of the truth or from a file. None is a missing one."""
    truth = documents.truth
    if options.by_path is not None:
        of_truth = _groups_in_file(side_source(options, options.by_path), documents)
    elif truth.groups is not None:
        of_truth = truth.groups.to_list()
    else:
        raise ValueError(f"{option('by', options.by)} names no file, and no column of the truth.")
    names, codes = factorize([*of_truth, None])  # A document without a truth is at place -1.
    groups = Coded([name and _tidied(name) for name in names], codes[documents.truth_places])
    count, n_documents = len(np.unique(groups.codes)), len(groups.codes)
    if count > max(_MOST_GROUPS * n_documents, 2):
        raise ValueError(
            f"{option('by', options.by)} gives {count:,} groups for {n_documents:,} documents, so "
            "nearly each is a group of its own. Choose something that many share, such as a site."
        )
    return groups


def _groups_in_file(source: Source, documents: JoinedFiles) -> list[str | None]:
    """The group of each of the truth's documents. Without ids, those go by line."""
    truth = documents.truth
    if truth.ids is None:
        lines = read_in_order(source)
        count = max(len(truth) - truth.n_blank, int(documents.truth_places.max()) + 1)
        if len(lines) != count:
            reason = f"it has {len(lines):,} lines, but the truth has {count:,} documents."
            raise source.error(None, f"{reason} Without ids, each needs a line with its group.")
        return lines
    ids = truth.ids.to_list()
    groups: dict[str, str | None] = {}
    for document, group, line in read_pairs(source, GROUPS_OF_DOCUMENTS, set(ids)):
        if groups.setdefault(document, group) != group:
            raise source.error(line, f"{document!r} is repeated with another group. Keep one row.")
    places = documents.truth_places
    if lacking := [
        ids[place] for place in places[places >= 0].tolist() if ids[place] not in groups
    ]:
        reason = f"it has no row for {listed(lacking)}."
        raise source.error(
            None, f"{reason} If a group is not known, give the id and leave it blank."
        )
    return list(map(groups.get, ids))


def filter_pairs(options: Options, documents: JoinedFiles) -> list[tuple[int, str]]:
    """(Position, label) pairs. A row has an id, or else a number from 0, and a label."""
    source, truth = side_source(options, str(options.filter_pairs)), documents.truth
    classes = _Classes(options, documents)
    keys: Collection[str] = list(map(str, range(len(truth))))
    if truth.ids is not None:
        keys = truth.ids.to_list()
    place_of = {key: place for place, key in enumerate(keys)}
    row_of = {place: row for row, place in enumerate(documents.truth_places.tolist())}
    pairs = []
    for document, label, line in read_pairs(source, FILTER_PAIRS, place_of):
        if document not in place_of or label is None:
            raise source.error(
                line, f"expected a document of the truth and a label at {document!r}."
            )
        if place_of[document] in row_of:  # Or else the document is left out.
            pairs.append((row_of[place_of[document]], classes.scored_as(label)))
    labels = dict.fromkeys(label for _, label in pairs)
    if labels and not any(label in classes for label in labels):
        raise source.error(None, f"none of its labels is in the other files: {listed(labels, 3)}.")
    return pairs
