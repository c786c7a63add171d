"""Joins the files by id into the documents to be scored."""

from __future__ import annotations

import itertools
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

from sklearn_hier._labels import LabelRows, folded, listed
from sklearn_hier._targets import label_rows
from sklearn_hier.evaluator._slips import check_slips
from sklearn_hier.evaluator._sources import Sources, negative_label, read_sources
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io import read_hierarchy
from sklearn_hier.io._label_files import LabelFile

LabelSets = list[tuple[str, ...]]


@dataclass
class Documents:
    ids: list[str]
    truth: LabelSets
    unfiltered: list[LabelSets]  # for each system, as its file has them
    passed: list[bool] | None  # the binary filter's verdicts
    y_true: LabelRows
    y_preds: list[LabelRows]  # after the filter
    hierarchy: Hierarchy | None  # with the negative label, where that occurs
    counts: dict[str, int]  # the documents left out or filled in, by JSON key
    settings: dict[str, Any]  # for the signature

    def facts(self) -> dict[str, Any]:
        missing = {"empty": "counted as misses", "skip": "left out"}[self.settings["missing"]]
        extra = "left out" if self.settings["extra"] == "skip" else "given no true label"
        words = {
            "n_missing": f"Without a prediction, {missing}",
            "n_extra": f"Without a truth, {extra}",
            "n_unlabelled": "Unlabelled (?), left out",
            "n_filtered": "Marked 0 by the binary filter",
        }
        facts: dict[str, Any] = {"Documents": len(self.ids)}
        facts |= {words[key]: count for key, count in self.counts.items() if count}
        if self.hierarchy is not None:
            root = self.hierarchy.root
            facts["Root left out of hierarchical measures"] = root or "one added above all classes"
        return facts


def load_documents(args: Namespace) -> Documents:
    sources = read_sources(args)
    negative = (negative_label(args),)
    ids, counts = _choose_ids(args, sources)
    truth = [sources.truth.get(doc) or () for doc in ids]
    unfiltered = [[system.get(doc) or () for doc in ids] for system in sources.systems]
    predictions, passed = unfiltered, None
    if sources.passed is not None:
        passed = [sources.passed.get(doc) != () for doc in ids]
        counts["n_filtered"] = passed.count(False)
        predictions = [
            [own if kept else negative for own, kept in zip(rows, passed)] for rows in unfiltered
        ]
    y_true, y_preds = label_rows(truth), list(map(label_rows, predictions))
    names = [y_true.names] + [
        list(dict.fromkeys(itertools.chain(rows.names, *set(raw) if passed else ())))
        for rows, raw in zip(y_preds, unfiltered)
    ]
    hierarchy = _hierarchy(args, names)
    settings = _settings(args, hierarchy, any(negative[0] in own for own in names))
    if not args.literal_labels:
        declared = hierarchy if hierarchy is not None and args.hierarchy else ()
        for system, own in zip(sources.systems, names[1:]):
            check_slips(sources.truth, names[0], system, own, declared)
    if hierarchy is not None:
        if settings["negative"] and negative[0] not in hierarchy:
            hierarchy = hierarchy.with_leaves({negative[0]: None})
        if args.unknown == "error":
            for file, own in zip([sources.truth, *sources.systems], names):
                _check_known(file, own, hierarchy)
    return Documents(ids, truth, unfiltered, passed, y_true, y_preds, hierarchy, counts, settings)


def _choose_ids(args: Namespace, sources: Sources) -> tuple[list[str], dict[str, int]]:
    truth, systems, passed = sources
    ids = [doc for doc, labels in truth.items() if labels is not None]
    counts = {"n_unlabelled": len(truth) - len(ids)}
    extra: dict[str, None] = {}
    for system in systems:
        extra |= dict.fromkeys(extra_ids(truth, system, args.extra or "error"))
    if args.extra == "empty":
        ids += extra
    missing: set[str] = set()
    for system in systems:
        missing.update(doc for doc in ids if system.get(doc) is None)
    if passed is not None:
        lacking = [doc for doc in ids if doc not in passed and any(doc in own for own in systems)]
        if lacking:
            raise passed.error(
                next(reversed(passed)),
                f"the binary filter has no row for {listed(lacking)}. Add each with 0 or 1.",
            )
        missing = {doc for doc in missing if passed.get(doc) != ()}
    if args.missing == "skip":
        ids = [doc for doc in ids if doc not in missing]
    if not ids:
        raise truth.error(None, "no document has both a true label and a prediction to score.")
    return ids, counts | {"n_missing": len(missing), "n_extra": len(extra)}


def extra_ids(truth: LabelFile, system: LabelFile, policy: str) -> list[str]:
    """The predicted ids that the truth lacks, if the policy allows any."""
    extra = [doc for doc in system if doc not in truth]
    if len(extra) == len(system):
        raise system.error(
            None,
            f"this file and {truth.path} share no id: {listed(system, 3)} against "
            f"{listed(truth, 3)}. Check that they belong together, and their --delimiter; for "
            "files without ids, pass --lines.",
        )
    if extra and policy == "error":
        wanted = folded(extra[0]).lstrip("0")
        twin = next((doc for doc in truth if folded(doc).lstrip("0") == wanted), None)
        raise system.error(
            extra[0],
            f"{truth.path} has no row for {listed(extra)}{f' (it has {twin!r})' if twin else ''}. "
            "Correct the ids, or pass --extra skip to leave them out, or --extra empty if they "
            "have no true label.",
        )
    return extra


def _hierarchy(args: Namespace, names: list[list[str]]) -> Hierarchy | None:
    if args.hierarchy:
        return read_hierarchy(
            args.hierarchy,
            child_first=args.child_first,
            path_separator=args.path_separator,
            hierarchy_type=args.hierarchy_type,
            literal=args.literal_labels,
            cycles=args.cycles,
            root=None if args.root.lower() == "none" else args.root,
            encoding=args.encoding,
        )
    return Hierarchy.from_delimited(names, args.path_separator) if args.path_separator else None


def _check_known(file: LabelFile, labels: list[str], hierarchy: Hierarchy) -> None:
    if unknown := [label for label in labels if label not in hierarchy]:
        others = f"; nor are {listed(unknown[1:])}" if unknown[1:] else ""
        raise file.label_error(
            unknown[0],
            f"{unknown[0]!r} is not in the hierarchy{hierarchy.hint(unknown[0])}{others}. Correct "
            "the label, or pass --unknown isolate (a top-level class) or --unknown ignore.",
        )


def _settings(args: Namespace, hierarchy: Hierarchy | None, has_negative: bool) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if hierarchy is not None:
        settings = {
            "hierarchy": hierarchy.fingerprint,  # as given, without the negative label
            "cycles": args.cycles == "merge" and "merge",
            "path-separator": args.path_separator,
        }
    return settings | {
        "missing": args.missing,
        "extra": args.extra or "error",
        "negative": (has_negative or bool(args.binary_prediction_file)) and negative_label(args),
        "filter": bool(args.binary_prediction_file),
        "icd": args.icd,
        "lines": args.lines,
        "label-separator": args.label_separator,
        "delimiter": args.delimiter and repr(args.delimiter),
        "header": {True: "yes", False: "no", None: None}[args.header],
    }
