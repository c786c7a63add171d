"""Reads the truth, the predictions and the binary filter, as the flags describe them."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from sklearn_hier._labels import listed
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io import WekaPredictions, read_labels, read_weka_predictions
from sklearn_hier.io._label_files import LabelFile
from sklearn_hier.io._text import note

_NEGATIVE_CLASSES = ("other", "nocancer", "0", "no", "false")
_FLAGS = {
    "0": False,
    "0.0": False,
    "no": False,
    "false": False,
    "1": True,
    "1.0": True,
    "yes": True,
    "true": True,
}
_PRINT_IDS = "Have Weka print them with -p 1, or give the supplied test set as --weka-header."


class Sources(NamedTuple):
    truth: LabelFile
    systems: list[LabelFile]
    passed: LabelFile | None  # the binary filter: () for 0, and a label for 1


def negative_label(args: Namespace) -> str:
    return args.negative_label or "other"


def read_sources(args: Namespace) -> Sources:
    truth = _read(args, args.ground_truth_file, "merge") if args.ground_truth_file else None
    systems = []
    for path in args.systems:
        if args.weka:
            system, truth = _read_weka(args, path, truth)
        else:
            system = _read(args, path, "error")
            system.check_finished()
        systems.append(system)
    assert truth is not None
    passed = _read_filter(args) if args.binary_prediction_file else None
    if args.lines:
        _match_lines(truth, systems if passed is None else [*systems, passed])
    else:
        truth.check_finished()
        _check_has_labels(truth, getattr(args, "match", None))
    if args.icd:
        for file in (truth, *systems):
            relabel(file, _label_cutter(args))
    return Sources(truth, systems, passed)


def relabel(file: LabelFile, change: Callable[[str], str]) -> None:
    changed = {own: own and tuple(dict.fromkeys(map(change, own))) for own in set(file.values())}
    file.update(zip(list(file), map(changed.__getitem__, list(file.values()))))


def _label_cutter(args: Namespace) -> Callable[[str], str]:
    # Other spellings of the negative label stay whole too, so that they can be reported.
    negative = negative_label(args).lower()
    return lambda label: label[:3] if args.icd and label.lower() != negative else label


def _read(args: Namespace, path: str, repeated: str) -> LabelFile:
    return read_labels(
        path,
        lines=args.lines,
        delimiter=args.delimiter,
        label_separator=args.label_separator,
        header=args.header,
        repeated=repeated,
        encoding=args.encoding,
    )


def _check_has_labels(truth: LabelFile, match: str | None) -> None:
    sizes = {len(labels) for labels in truth.values() if labels is not None}
    if 0 in sizes and max(sizes) < 2 and (match != "set" or not max(sizes)):
        doc = next(doc for doc, labels in truth.items() if labels == ())
        raise truth.error(
            doc,
            f"{doc!r} has no label. Check its separator, or remove the row if it is a title. Write "
            "? for an unlabelled document; pass --match set if it truly has no class.",
        )


def _match_lines(truth: LabelFile, others: list[LabelFile]) -> None:
    """Files without ids must be equally long, but for blank lines that they all end in."""
    files = [truth, *others]
    filled = [
        max((i for i, own in enumerate(f.values(), 1) if own != ()), default=0) for f in files
    ]
    length = max(filled)
    for file in files:
        if len(file) < length:
            raise FileFormatError(
                file.path,
                file.lines[-1],
                f"the file ends after {len(file):,} lines, but {files[filled.index(length)].path} "
                f"has {length:,}. With --lines, the files need one line for each document.",
            )
        if len(file) > length:
            note(
                file.path, file.lines[length], "the blank lines that end the file are passed over."
            )
        while len(file) > length:
            file.popitem()


def _by_id(path: str, weka: WekaPredictions, labels: list[str | None]) -> LabelFile:
    file = LabelFile(path)
    ids = weka.ids or [str(row) for row in range(1, len(labels) + 1)]
    for doc, label, line in zip(ids, labels, weka.lines):
        if doc in file:
            reason = f"the id {doc!r} is also on line {file.error(doc, '').line}. Ids must differ."
            raise FileFormatError(path, line, reason)
        file[doc] = None if label is None else (label,)
        file.lines.append(line)
    return file


def _read_weka(args: Namespace, path: str, truth: LabelFile | None) -> tuple[LabelFile, LabelFile]:
    """The predictions, and the truth to score them against."""
    weka = read_weka_predictions(path, header=args.weka_header, encoding=args.encoding)
    system, actual = _by_id(path, weka, weka.y_pred), _by_id(path, weka, weka.y_true)
    labelled = any(actual.values())
    must_join = args.binary_prediction_file or len(args.systems) > 1
    if weka.ids is None and (must_join or not labelled):
        raise system.error(None, f"the rows have no ids to join them to another file. {_PRINT_IDS}")
    if truth is None and not labelled:
        raise system.error(None, "the file holds no actual classes. Give the truth with -g.")
    if args.ground_truth_file or args.hierarchy or args.path_separator or len(args.systems) > 1:
        _check_names_whole(weka, actual, system, truth if args.ground_truth_file else None)
    if truth is None:
        return system, actual
    if weka.ids is None:
        _check_class_totals(actual, truth, _label_cutter(args))
        note(path, None, "the rows have no ids, so the file's own actual classes are the truth.")
        return system, actual
    cut = _label_cutter(args)
    for doc, own in actual.items():
        given = truth.get(doc)
        if own and given and cut(own[0]) not in map(cut, given):
            raise actual.error(
                doc,
                f"the actual class of {doc!r} is {own[0]!r}, but {truth.path} has {listed(given)}. "
                "The two disagree: check that they are of the same data.",
            )
    return system, truth


def _check_names_whole(
    weka: WekaPredictions, actual: LabelFile, system: LabelFile, truth: LabelFile | None
) -> None:
    """A name that fills Weka 3.6's column is whole only if -g gives it to the same documents."""
    doubtful = set(weka.cut_classes)
    if truth is not None and weka.ids is not None:
        doubtful -= {own[0] for doc, own in actual.items() if own and own == truth.get(doc)}
    if doubtful:
        first = min(doubtful)
        raise (actual if (first,) in actual.values() else system).label_error(
            first,
            f"Weka 3.6 cuts class names, and {listed(sorted(doubtful))} may be cut, so they cannot "
            "be matched to other files. Pass the ARFF file as --weka-header.",
        )


def _check_class_totals(actual: LabelFile, truth: LabelFile, cut: Callable[[str], str]) -> None:
    own, given = (
        Counter(cut(label) for labels in file.values() for label in labels or ())
        for file in (actual, truth)
    )
    for label in own - given:
        raise actual.label_error(
            label,
            f"{own[label]} rows have the actual class {label!r}, but {given[label]} in "
            f"{truth.path}. The two disagree: check that they are of the same data.",
        )


def _read_filter(args: Namespace) -> LabelFile:
    path = args.binary_prediction_file
    if args.binary_weka:
        file, passes = _read_weka_filter(args, path)
    else:
        file, passes = _read(args, path, "error"), _FLAGS
    for doc, own in file.items():
        if own and (len(own) > 1 or own[0].lower() not in passes):
            reason = f"the binary filter takes 0 or 1, not {listed(own)}. For Weka output, add -bw."
            raise file.error(doc, reason)
        file[doc] = own if own and passes[own[0].lower()] else ()
    return file


def _read_weka_filter(args: Namespace, path: str) -> tuple[LabelFile, dict[str, bool]]:
    header = None if args.weka else args.weka_header
    weka = read_weka_predictions(path, header=header, encoding=args.encoding)
    file = _by_id(path, weka, weka.y_pred)
    if weka.ids is None:
        raise file.error(None, f"the rows have no ids to join them to the others. {_PRINT_IDS}")
    negatives = {*_NEGATIVE_CLASSES, negative_label(args).lower()}
    passes = {name.lower(): name.lower() not in negatives for name in weka.classes}
    for name in map(str.lower, weka.cut_classes):
        passes[name] &= not any(whole.startswith(name) for whole in negatives)
    if all(passes.values()) and (len(passes) > 1 or not args.negative_label):
        raise file.error(
            None,
            f"none of the classes {listed(weka.classes)} is known to mean 0. Name the one that "
            "does with --negative-label.",
        )
    return file, passes
