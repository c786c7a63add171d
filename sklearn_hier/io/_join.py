"""Lines up the documents of a truth and of runs, and sees that they write their labels alike.

Conventions:

- Files are joined by id. If either has none they are joined by position, and must be equally long.
- The truth sets the order. A *place* is a document's number in one file, or -1 if that lacks it.
- A document that a run lacks is *missing*, and by default predicts nothing. To leave it out would
  reward a system for not answering.
- One that only a run has is *extra*, and by default refused, since the files may not belong
  together.
- A document without a true answer is *unlabelled*. It is left out, and counted.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import LabelRows, check_choice, folded, listed
from sklearn_hier._targets._scores import ScoreTable, listed_scores
from sklearn_hier._utils.arrays import gather, offsets, row_numbers, row_offsets
from sklearn_hier.io._records import Records
from sklearn_hier.io._source import Source, option
from sklearn_hier.io.tables._columns import has_digit, shape
from sklearn_hier.io.tables._table import check_polars_works, places_in


def join_by_id(
    truth: Mapping[str, Any],
    *predictions: Mapping[str, Any],
    missing: str = "empty",
    extra: str = "error",
) -> tuple[list[Any], ...]:
    """Line up dicts from id to labels, as the command does, ready for any measure.

    Parameters
    ----------
    truth : dict
        From id to labels, as `read_labels` gives. A document with None is unlabelled, and left out.
    *predictions : dict
        One for each system. A document with None has no prediction.
    missing : {"empty", "skip"}, default="empty"
        A true document without a prediction gets no label, or is left out for all systems.
    extra : {"error", "skip", "empty"}, default="error"
        A predicted document that the truth lacks is refused, is left out, or has no true label.

    Returns
    -------
    tuple of list
        The ids, in the order of the truth; the true labels; and each system's labels.

    See Also
    --------
    read_labels : Reads such a dict from a file.

    Examples
    --------
    >>> from sklearn_hier.io import join_by_id
    >>> join_by_id({"d1": ("cat",), "d2": ("oak",)}, {"d2": ("dog",)})
    (['d1', 'd2'], [('cat',), ('oak',)], [(), ('dog',)])
    """
    check_choice("missing", missing, ("empty", "skip"))
    check_choice("extra", extra, ("error", "skip", "empty"))
    check_polars_works()
    sides = [truth, *predictions]
    if not predictions or not all(sides):
        raise ValueError(
            "Pass the truth and at least one system's predictions, none of them empty."
        )

    def records(side: Mapping[str, Any], name: str) -> Records:
        ids, nothing = pl.Series(list(map(str, side))), np.zeros(0, dtype=int)
        absent = np.array([labels is None for labels in side.values()])
        source, lines = Source(getattr(side, "path", name)), np.zeros(len(side), dtype=int)
        return Records(source, "rows", ids, lines, absent, nothing, ids[:0])

    true = records(truth, "truth")
    runs = [records(side, "predictions") for side in predictions]
    joined = settle_missing(join(true, runs, extra), true, missing)
    columns = [joined.ids.to_list()]
    for side, places in zip(sides, [joined.truth, *joined.systems]):
        labels = list(side.values())
        columns.append([labels[place] if place >= 0 else () for place in places.tolist()])
    return tuple(columns)


class Joined(NamedTuple):
    """For each document to be scored: its id, and its place in each file, or -1."""

    ids: pl.Series
    truth: np.ndarray
    systems: list[np.ndarray]
    counts: dict[str, int]  # of the documents left out or filled in

    def kept(self, mask: np.ndarray) -> Joined:
        systems = [places[mask] for places in self.systems]
        return Joined(self.ids.filter(pl.Series(mask)), self.truth[mask], systems, self.counts)


def join(truth: Records, systems: Sequence[Records], extra: str = "error") -> Joined:
    """The labelled documents of the truth, and under "empty" those that only runs have."""
    by_position = truth.ids is None or any(system.ids is None for system in systems)
    count = _common_length([truth, *systems]) if by_position else len(truth)
    ids, places, extras = truth.keys[:count], [], []
    for system in systems:
        positional = truth.ids is None or system.ids is None
        places.append(np.arange(count) if positional else places_in(ids, system.keys))
        if not positional and (places[-1] >= 0).sum() < len(system):
            extras.append(_extra_ids(truth, system, places[-1], extra))
    others = pl.concat(extras).unique(maintain_order=True) if extras else ids[:0]
    counts = {"n_unlabelled": int(truth.absent[:count].sum()), "n_extra": len(others)}
    true = np.arange(count)
    if extra == "empty" and extras:
        ids, true = pl.concat([ids, others.rename(ids.name)]), np.append(true, [-1] * len(others))
        places = [np.append(x, places_in(others, run.keys)) for x, run in zip(places, systems)]
    places = [np.where(run.absent[x], -1, x) for x, run in zip(places, systems)]
    joined = Joined(ids, true, places, counts)
    if counts["n_unlabelled"]:
        joined = joined.kept(~truth.absent[true] | (true < 0))
    return joined


def settle_missing(
    joined: Joined, truth: Records, missing: str, lacking: np.ndarray | None = None
) -> Joined:
    """Count the documents that are `lacking`, as by default a run does; "skip" leaves them out."""
    if lacking is None:
        lacking = np.any([places < 0 for places in joined.systems], axis=0)
    counts = {"n_unlabelled": 0, "n_missing": int(lacking.sum())} | joined.counts
    joined = joined._replace(counts=counts)
    if missing == "skip":
        joined = joined.kept(~lacking)
    if not len(joined.truth):
        raise truth.error(0, "no document has both a true label and a prediction to score.")
    return joined


def _common_length(files: Sequence[Records]) -> int:
    """Files without ids must be equally long, but for blank lines that they all end in."""
    if interleaved := [records for records in files if records.interleaved]:
        other = next(records.source.path for records in files if records.ids is None)
        raise interleaved[0].error(
            0,
            f"{other} has no ids, so the files are joined by position; but here each document's "
            f"rows lie apart. Sort them into the order of {other}, or give that file ids.",
        )
    filled = [len(records) - records.n_blank for records in files]
    length = max(filled)
    for records in files:
        if len(records) < length:
            raise records.error(
                -1,
                f"the file ends after {len(records):,} {'lines' if records.lines[0] else 'rows'}, "
                f"but {files[filled.index(length)].source.path} has {length:,}. Without ids, each "
                "file needs one for each document.",
            )
        if len(records) > length:
            records.source.note(
                records.lines[length], "the blank lines at its end are passed over."
            )
    return length


def _extra_ids(truth: Records, system: Records, places: np.ndarray, policy: str) -> pl.Series:
    """The predicted ids that the truth lacks, if the policy allows any."""
    unmatched = np.ones(len(system), dtype=bool)
    unmatched[places[places >= 0]] = False
    extra, other = system.keys.filter(pl.Series(unmatched)), truth.source.path
    if unmatched.all():
        raise system.error(0, no_shared_id(system.source, extra, truth.source, truth.keys))
    if policy == "error":
        wanted = folded(extra[0]).lstrip("0")
        twin = next((x for x in truth.keys if folded(x).lstrip("0") == wanted), None)
        mend = (
            f"Correct the ids, or pass {option('extra', 'skip')} to leave them out, or "
            f"{option('extra', 'empty')} if they have no true label."
        )
        if twin:  # Leaving them out would only hide that they are written in two ways.
            mend = f"It has {twin!r}, so write the ids alike."
        raise system.error(
            int(unmatched.argmax()), f"{other} has no row for {listed(extra)}. {mend}"
        )
    return extra


def no_shared_id(
    source: Source, ids: Collection[str], other: Source, other_ids: Collection[str]
) -> str:
    return (
        f"{source.path} and {other.path} share no {'query id' if source.ranked else 'id'}: "
        f"{listed(ids, 3)} against {listed(other_ids, 3)}. Check that they belong together."
    )


def _entries_at(indptr: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of some documents' entries, and CSR offsets; a place of -1 has none."""
    if np.array_equal(places, np.arange(len(indptr) - 1)):
        return np.arange(indptr[-1]), indptr
    with_empty = np.append(indptr, indptr[-1])
    positions, lengths = gather(with_empty, np.where(places < 0, len(indptr) - 1, places))
    return positions, offsets(lengths)


def _in_use(names: Sequence[str], codes: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Only the names that occur, so that a document which is left out adds no class."""
    used = np.bincount(codes, minlength=len(names)) > 0
    return [names[code] for code in np.flatnonzero(used).tolist()], (np.cumsum(used) - 1)[codes]


def labels_at(rows: LabelRows, places: np.ndarray) -> LabelRows:
    """The labels of some documents, with only the names that those have."""
    positions, indptr = _entries_at(rows.indptr, places)
    names, codes = _in_use(rows.names, rows.codes[positions])
    return LabelRows(names, indptr, codes)


def scores_at(records: Records, places: np.ndarray) -> ScoreTable:
    """The scores of some documents. One that the file lacks has no score for any class."""
    unanswered = places < 0 if (places < 0).any() else None
    if records.values is None:
        whole = np.array_equal(places, np.arange(len(records)))
        matrix = records.matrix if whole else records.matrix[places]
        if unanswered is not None:
            # Among probabilities 0 is no score, but among margins it would beat the negative ones.
            matrix[unanswered] = -np.inf if (matrix[~unanswered] < 0).any() else 0
        return ScoreTable(matrix, list(records.classes), False, unanswered)
    names, codes = records.coded
    positions, indptr = _entries_at(row_offsets(records.owners, len(records)), places)
    names, columns = _in_use(names, codes[positions])
    names = list(dict.fromkeys([*names, *records.classes]))
    table = listed_scores(
        row_numbers(indptr), names, columns, records.values[positions], len(places)
    )
    return table._replace(unanswered=unanswered, listed=not records.classes)


# --------------------------------------------------------------------------------------------------
# Sees that a truth and a run write their labels alike.
#
# Labels that would match if they were folded or read as numbers would be scored as wrong
# only because of how a file was written.
# --------------------------------------------------------------------------------------------------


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
