"""The evaluate subcommand."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sklearn_hier._labels import row_labels
from sklearn_hier._tables import Table
from sklearn_hier._targets import Vocabulary
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier.comparison import Resampling
from sklearn_hier.evaluation import (
    Prepared,
    default_measures,
    misleading_defaults,
    signature,
    truth_sizes,
)
from sklearn_hier.evaluator._documents import Documents, load_documents
from sklearn_hier.evaluator._measures import (
    check_metrics,
    cycle_facts,
    evaluator_of,
    main_evaluator,
)
from sklearn_hier.evaluator._score_tables import add_class_intervals, add_headline, add_scores
from sklearn_hier.evaluator._sources import negative_label
from sklearn_hier.inspection._classes import class_matrices
from sklearn_hier.io._text import notes
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.metrics.bioasq import bioasq_flat_scores
from sklearn_hier.metrics.hemkit import hemkit_scores
from sklearn_hier.report import Report

_CLASS_COLUMNS = (*PARTS, "tp", "fp", "fn", "tn")
_MATCHING = {"any": "any (right if any candidate matches)", "set": "set (label sets are compared)"}


def run(args: Namespace) -> Report:
    check_metrics(args)
    if args.tune_on:
        from sklearn_hier.evaluator._tuning import tuned_threshold

        tuned_for, args.threshold, tuned_score, tuning_readings = tuned_threshold(args)
    docs = load_documents(args)
    if args.tune_on:
        docs.readings.options += tuning_readings.options
    defaults = default_measures(
        docs.outputs, {"hierarchy": docs.hierarchy, "average": args.average}
    )
    functions = [bioasq_flat_scores, hemkit_scores][: args.hemkit * (1 if docs.cycle else 2)]
    figures = [vars(function)["declaration"] for function in functions]
    evaluator = main_evaluator(args, docs, defaults, figures)
    # The per-class tables need the labels, whichever measures were chosen.
    batch = evaluator.read(docs.y_true, docs.outputs, more=docs.outputs)
    prepared = Prepared.of_batch(batch, docs.hierarchy)
    (system,), sizes = prepared.systems, truth_sizes(prepared)
    match = (args.match or ("set" if sizes.max() > 1 else "any")) if "y_pred" in system else None
    tallies = evaluator.tallies(system)
    bioasq = {key: x for each in figures for key, x in tallies.pop(each.name).items()}
    if not args.metrics:
        left_out = misleading_defaults(evaluator, prepared) - {"any_correct"}
        if match == "set":
            left_out.add("any_correct")
        tallies = {name: tally for name, tally in tallies.items() if name not in left_out}
    resampling = Resampling(len(docs.ids), args.resamples, args.seed) if args.ci else None
    seeding = (
        {"resamples": args.resamples, "seed": args.seed} if args.ci or args.format == "html" else {}
    )
    report = Report(
        title="Evaluation",
        signature=signature(evaluator.settings() | docs.settings | {"match": match} | seeding),
        data={"n_samples": len(docs.ids), **docs.counts, **docs.readings.data()},
        facts=docs.facts(),
        tables=[],
    )
    if args.tune_on:
        tuning = {"measure": tuned_for, "threshold": args.threshold, "score": tuned_score}
        report.data["tuning"] = tuning
        report.facts[f"Threshold, tuned for {tuned_for} on {args.tune_on[1]}"] = str(args.threshold)
    if n_empty := int((sizes == 0).sum()):
        report.data["n_empty_truth"] = n_empty
        report.facts["With no true label, which ICM and most measures of scores leave out"] = (
            n_empty
        )
    if (args.hemkit or args.suite == "bioasq") and docs.cycle:
        report.facts |= cycle_facts(docs)
        report.data["absent"] = ": ".join(*cycle_facts(docs).items())
    if docs.hierarchy is not None:
        report.data["root"] = docs.hierarchy.root
    add_scores(report, "Scores", "scores", tallies, resampling, None if args.suite else evaluator)
    if args.format == "html":
        add_headline(report, tallies, Resampling(len(docs.ids), args.resamples, args.seed))
    in_detail = args.errors or args.explain or args.tex or args.format == "html"
    if args.summary > 1 and not in_detail:
        if bioasq:
            add_scores(report, "BioASQ Task A figures", "bioasq", bioasq, resampling)
        return _only_scores(report)
    if match is None or (args.suite and not in_detail):
        return report

    per_class = _add_classes(report, args, docs, system, match)
    if (negative := negative_label(args)) in per_class and len(per_class) > 1:
        labels = [label for label in per_class if label != negative]
        flat = evaluator_of([f"flat_{part}" for part in PARTS], args, docs.hierarchy, labels=labels)
        title, key = f"Scores without '{negative}'", "scores_without_negative"
        add_scores(report, title, key, flat.tallies(system), resampling, flat)
    if bioasq:
        add_scores(report, "BioASQ Task A figures", "bioasq", bioasq, resampling)
    report.data["per_class"] = per_class
    if resampling is not None:
        add_class_intervals(report, resampling)
    if args.errors or args.explain or args.format == "html":
        from sklearn_hier.evaluator._errors import add_errors

        add_errors(report, args, docs)
    return report


def _only_scores(report: Report) -> Report:
    """What the scores must not be read without goes to standard error."""
    usual = {"Documents", "Truth read as", "Predictions read as", "Flags that repeat this reading"}
    for name, value in report.facts.items():
        if name not in usual and not name.startswith("Root "):
            notes.warning("%s: %s", name, value)
    return replace(report, facts={})


def _add_classes(
    report: Report, args: Namespace, docs: Documents, system: dict[str, Any], match: str
) -> dict[str, dict[str, Any]]:
    """Add what is reported of predicted labels, and return each class's counts and scores."""
    given = labels_as_given(system["y_pred"], depth=None, handle_unknown=args.unknown)
    per_class = class_matrices(given, match_any=match == "any")
    rows = [[label, *map(cells.get, _CLASS_COLUMNS)] for label, cells in per_class.items()]
    candidates = len(docs.outputs["y_pred"][0].codes) / len(docs.ids)
    report.data |= {"match": match, "mean_candidates": candidates}
    report.facts |= {
        "Per-class matching": _MATCHING[match],
        "Mean number of candidates": candidates,
    }
    report.classes = Table("Per class", ["class", *_CLASS_COLUMNS], rows)
    report.documents = None if args.summary else _document_lines(docs, negative_label(args))
    return per_class


def _document_lines(docs: Documents, negative: str) -> Iterator[list[str]]:
    sides = docs.y_true, docs.unfiltered[0]
    vocabulary = Vocabulary(
        docs.hierarchy, [("", x) for x in (*(x.names for x in sides), [negative])]
    )
    labels = [*sides[0].names, *sides[1].names, negative]
    code = dict(zip(labels, np.concatenate(vocabulary.codes).tolist()))
    for row, (doc, true, pred) in enumerate(zip(docs.ids.to_list(), *map(row_labels, sides))):
        right = [code[label] for label in true]
        if docs.passed is None or docs.passed[row]:
            cells = [label + "*" * (code[label] in right) for label in pred]
        else:
            shown = [label if label == negative else f"{label}->{negative}" for label in pred]
            cells = [cell + "*" * (code[negative] in right) for cell in shown or [negative]]
        yield [doc, "|".join(true), *cells]
