"""What the small files beside a job's main ones say: chosen labels, groups and filter pairs."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sklearn_hier._labels import factorize, folded, listed
from sklearn_hier._utils.frames import Coded
from sklearn_hier.files._documents import Documents
from sklearn_hier.files._options import Options
from sklearn_hier.files._sources import side_source
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._advice import option
from sklearn_hier.io._side_tables import Pair, read_list, read_pairs
from sklearn_hier.io._source import Source
from sklearn_hier.io._text import read_text

_MOST_GROUPS = 0.8  # as a share of the documents


def chosen_labels(options: Options, documents: Documents) -> list[str] | None:
    if options.labels is None:
        return None
    source, known = side_source(options, options.labels), _classes(documents)
    return _distinct_classes(source, read_list(source, known, "a known class"), known)


def label_groups(options: Options, path: str, documents: Documents) -> dict[str, list[str]]:
    source, known = side_source(options, path), _classes(documents)
    members: dict[str, list[Pair]] = {}
    for pair in read_pairs(source, known, "a known class"):
        if pair.value is None:
            raise source.error(pair.line, f"{pair.key!r} has no group. Give it one, or remove it.")
        members.setdefault(_tidied(pair.value), []).append(pair)
    return {name: _distinct_classes(source, pairs, known) for name, pairs in members.items()}


def _tidied(name: str) -> str:
    """Names that look the same are one group, whatever their spaces and Unicode form."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _classes(documents: Documents) -> Hierarchy | set[str]:
    if documents.hierarchy is not None:
        return documents.hierarchy
    sides = [documents.y_true, *(x for systems in documents.outputs.values() for x in systems)]
    return {label for side in sides for label in side.names}


def _distinct_classes(
    source: Source, pairs: Sequence[Pair], known: Hierarchy | set[str]
) -> list[str]:
    """Without a hierarchy, a class need not occur; but it must not be another one, misspelt."""
    unknown = [pair for pair in pairs if pair.key not in known]
    if isinstance(known, Hierarchy):
        if unknown:
            label, _, line = unknown[0]
            raise source.error(line, f"{label!r} is not in the hierarchy{known.hint(label)}.")
        return list({known.node(pair.key): pair.key for pair in pairs}.values())
    by_folded = {folded(label): label for label in known} if unknown else {}
    for label, _, line in unknown:
        if twin := by_folded.get(folded(label)):
            raise source.error(line, f"{label!r} is nearly the label {twin!r}. Spell them alike.")
    return list(dict.fromkeys(pair.key for pair in pairs))


def document_groups(options: Options, documents: Documents) -> Coded:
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


def _groups_in_file(source: Source, documents: Documents) -> list[str | None]:
    """The group of each of the truth's documents. Without ids, those go by line."""
    truth = documents.truth
    if truth.ids is None:
        lines = read_text(source.path, source.encoding).rstrip().split("\n")
        count = max(len(truth) - truth.n_blank, int(documents.truth_places.max()) + 1)
        if len(lines) != count:
            reason = f"it has {len(lines):,} lines, but the truth has {count:,} documents."
            raise source.error(None, f"{reason} Without ids, each needs a line with its group.")
        return [line.strip() or None for line in lines]
    ids = truth.ids.to_list()
    groups: dict[str, str | None] = {}
    for document, group, line in read_pairs(source, set(ids), "an id of the truth"):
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


def filter_pairs(options: Options, documents: Documents) -> dict[str, list[Any]]:
    """The evaluator's further output. A row has an id, or else a number from 0, and a label."""
    if options.filter_pairs is None:
        return {}
    source, truth = side_source(options, options.filter_pairs), documents.truth
    source = replace(source, id_column=source.id_column or ["1"])
    keys: Collection[str] = list(map(str, range(len(truth))))
    if truth.ids is not None:
        keys = truth.ids.to_list()
    place_of = {key: place for place, key in enumerate(keys)}
    row_of = {place: row for row, place in enumerate(documents.truth_places.tolist())}
    pairs = []
    for document, label, line in read_pairs(source, place_of, "a document of the truth"):
        if document not in place_of or label is None:
            raise source.error(
                line, f"expected a document of the truth and a label at {document!r}."
            )
        if place_of[document] in row_of:  # Or else the document is left out.
            pairs.append((row_of[place_of[document]], label))
    known, labels = _classes(documents), dict.fromkeys(label for _, label in pairs)
    if labels and not any(label in known for label in labels):
        raise source.error(None, f"none of its labels is in the other files: {listed(labels, 3)}.")
    return {"filter_pairs": [pairs]}
