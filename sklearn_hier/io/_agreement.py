"""Sees that a truth and a run write their labels alike.

Labels that would match if they were folded or read as numbers would be scored as wrong
only because of how a file was written.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator
from typing import NamedTuple

import numpy as np

from sklearn_hier._labels import folded, listed
from sklearn_hier.io._advice import option
from sklearn_hier.io._records import Records
from sklearn_hier.io.tables._columns import has_digit, shape

Faults = Iterator[tuple[Records, str, str]]  # each in a file, at a label, with a reason


class Side(NamedTuple):
    records: Records
    labels: Collection[str]  # those of the documents that are scored


def _as_number(label: str) -> str:
    """One spelling for 8.45, 008.45 and 8,450."""
    match = re.fullmatch(r"\+?(-?)0*(\d+)(?:[.,](\d*?)0*)?", label)
    if not match:
        return label
    sign, whole, decimals = match.groups()
    return f"{sign}{whole}.{decimals}" if decimals else f"{sign}{whole}"


def _unpunctuated(label: str) -> str:
    return re.sub(r"[\W_]", "", label) or label


_RESPELLINGS: dict[Callable[[str], str], str] = {
    folded: "in letter case, Unicode form, spacing or punctuation",
    _as_number: "in how the number is written, as when a spreadsheet drops zeros",
    _unpunctuated: "in punctuation or spaces",
}


def check_agreement(
    truth: Side,
    run: Side,
    declared: Container[str],
    known: Container[str],
    negative: str,
    penalizes: bool,
) -> None:
    """Refuse the first sign that the two write their labels differently.

    The hierarchy's `declared` labels are beyond doubt. Those that are `known` are at least labels.
    If the job `penalizes` unknown labels, it does not matter that two of those are nearly alike.
    """
    true, predicted = set(truth.labels), set(run.labels)
    if truth.records.source.lines:
        _refuse(_ids_as_labels(truth, run, declared))
        _refuse(_stray_marks(truth, run, declared))
    more = ""
    if declared:
        flags = option("ignore_case", True), option("match_titles", True), option("spellings")
        more = " To accept other ways to write the classes, see {}, {} and {}.".format(*flags)
    respelt = _respelt(truth, run, true, predicted, declared, only_classes=penalizes)
    _refuse(respelt, more)
    # To score these as they are written would only hide that the files do not belong together.
    for records, label, reason in _unknown(truth, run, known, negative):
        raise records.label_error(label, reason + more)


def check_items_agree(gold: Records, run: Records, target: str, literal: bool) -> None:
    """A run without one hit is refused if its items are plainly written in another way."""
    sides = truth, answers = Side(gold, gold.names), Side(run, run.names)
    true, predicted = set(truth.labels), set(answers.labels)
    if not true.isdisjoint(predicted):
        return
    if true and predicted and not literal:
        _refuse(_respelt(*sides, true, predicted, ()))
        coded = all(map(has_digit, true))
        if coded and set(map(shape, true)).isdisjoint(map(shape, predicted)):
            _refuse(_unknown(*sides, (), None))
    example = "it has none"
    if predicted:
        example = f"{listed(answers.labels, 1)} against {listed(truth.labels, 1)}"
    run.source.note(None, f"the run shares no item with the gold's {target} ({example}).")


def _refuse(faults: Faults, more: str = "") -> None:
    if first := next(faults, None):
        records, label, reason = first
        override = f"If the labels are meant as written, pass {option('literal', True)}."
        raise records.label_error(label, f"{reason} {override}{more}")


def _respelt(
    truth: Side,
    run: Side,
    true: set[str],
    predicted: set[str],
    declared: Container[str],
    only_classes: bool = False,
) -> Faults:
    shared = true & predicted
    strays = [(side, x) for side in (run, truth) for x in side.labels if x not in shared]
    strays = [(side, label) for side, label in strays if label not in declared]
    if not strays:
        return
    for key, how in _RESPELLINGS.items():
        # Where the files agree on a label with punctuation, that is deliberate. A spreadsheet,
        # though, drops zeros from some cells and not from others.
        if key is _unpunctuated and any(key(label) != label for label in shared):
            continue
        spellings = defaultdict(list)
        for label in dict.fromkeys([*truth.labels, *run.labels]):
            if label in declared or not only_classes:
                spellings[key(label)].append(label)
        for side, label in strays:
            mine = predicted if side is run else true
            for twin in spellings[key(label)]:
                if twin != label and (key is folded or twin not in mine):
                    where = (truth if twin in true else run).records.source.path
                    reason = f"{label!r} differs from {twin!r} in {where} only {how}."
                    yield side.records, label, f"{reason} Spell them alike."


def _stray_marks(truth: Side, run: Side, declared: Container[str]) -> Faults:
    """Spaces part the labels of a line, so a lone "&" shows that they cut a label in pieces."""
    for side in (run, truth):
        for label in side.labels:
            if not re.search(r"\w", label) and label not in declared:
                mend = f"If labels have spaces, pass {option('delimiter', 'tab')}."
                yield side.records, label, f"{label!r} is no label. {mend}"


def _unknown(truth: Side, run: Side, declared: Container[str], negative: str | None) -> Faults:
    """A run that shares nothing with the truth or the hierarchy; of paths, not even a top class."""
    source = run.records.source
    separator = source.path_separator or (" > " if source.levels else None)

    def top(label: str) -> str:
        return label.split(separator)[0].strip() if separator else label

    predicted = [label for label in run.labels if label != negative]
    true = set(map(top, truth.labels))
    if not predicted or not true or not true.isdisjoint(map(top, predicted)):
        return
    if not any(label in declared for label in predicted):
        yield (
            run.records,
            predicted[0],
            f"none of its labels is in {truth.records.source.path} or in a hierarchy: "
            f"{listed(predicted, 3)} against {listed(truth.labels, 3)}. Check that the files "
            f"belong together and name their classes alike, and its {option('pred_column')}.",
        )


def _ids_as_labels(truth: Side, run: Side, declared: Container[str]) -> Faults:
    """Lines said to have no ids may yet each start with a word that is found nowhere else."""
    sides = [side.records for side in (run, truth)]
    starts = [np.flatnonzero(np.diff(x.owners, prepend=-1)) for x in sides]
    later = set()
    for records, first in zip(sides, starts):
        names, codes = records.coded
        later |= {names[code] for code in np.unique(np.delete(codes, first)).tolist()}
    for records, first in zip(sides, starts):
        names, codes = records.coded
        leaders = [names[code] for code in codes[first].tolist()]
        if len(set(leaders)) < len(leaders) or len(leaders) < 2 or not later.isdisjoint(leaders):
            continue
        unlike = set(map(shape, leaders)).isdisjoint(map(shape, later))
        has_digits = all(map(has_digit, leaders))
        are_followed = len(codes) >= 2 * len(first)
        look_like_ids = (unlike and has_digits) or len(leaders) > 9
        if are_followed and look_like_ids and not any(leader in declared for leader in leaders):
            reason = f"each line starts with what looks like an id, such as {leaders[0]!r}."
            yield records, leaders[0], f"{reason} Leave out {option('lines', True)}."
