"""The evaluate subcommand."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from sklearn_hier._tables import Table
from sklearn_hier.evaluator._diagnosis import add_class_intervals, add_errors, add_scores
from sklearn_hier.evaluator._documents import Documents, load_documents
from sklearn_hier.evaluator._measures import check_metrics, measure_params
from sklearn_hier.evaluator._sources import negative_label
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.metrics.bioasq import bioasq_flat_tallies
from sklearn_hier.metrics.flat import class_matrices
from sklearn_hier.metrics.hemkit import FIGURES, hemkit_tallies
from sklearn_hier.report import Report, signature
from sklearn_hier.scorers import tallies
from sklearn_hier.scorers._table import taken_by

_CLASS_COLUMNS = (*PARTS, "tp", "fp", "fn", "tn")
_MATCHING = {"any": "any (right if any candidate matches)", "set": "set (label sets are compared)"}


def run(args: Namespace) -> Report:
    check_metrics(args)
    docs = load_documents(args)
    y_true, y_pred = docs.y_true, docs.y_preds[0]
    match = args.match or ("set" if np.diff(y_true.indptr).max() > 1 else "any")
    families = ["flat"] if docs.hierarchy is None else ["flat", "hierarchical", "lca"]
    names = args.metrics or [
        *(["any_correct"] if match == "any" else []),
        *(f"{family}_{part}" for family in families for part in PARTS),
    ]
    params, settings = measure_params(args, docs)
    per_class = class_matrices(y_true, y_pred, hierarchy=docs.hierarchy, match_any=match == "any")
    rows = [[label, *map(own.get, _CLASS_COLUMNS)] for label, own in per_class.items()]
    candidates, negative = len(y_pred.codes) / len(docs.ids), negative_label(args)
    resampling = {"resamples": args.resamples, "seed": args.seed} if args.ci else {}
    report = Report(
        title="Evaluation",
        signature=signature(settings | {"match": match} | resampling),
        data={
            "n_samples": len(docs.ids),
            **docs.counts,
            "match": match,
            "mean_candidates": candidates,
        },
        facts=docs.facts()
        | {"Per-class matching": _MATCHING[match], "Mean number of candidates": candidates},
        tables=[],
        classes=Table("Per class", ["class", *_CLASS_COLUMNS], rows),
        documents=None if args.summary else _document_lines(docs, negative),
    )
    if docs.hierarchy is not None:
        report.data["root"] = docs.hierarchy.root
    add_scores(report, args, "Scores", "scores", tallies(names, y_true, y_pred, **params))
    if negative in per_class and len(per_class) > 1:
        labels = [label for label in per_class if label != negative]
        measured = tallies(
            [f"flat_{part}" for part in PARTS], y_true, y_pred, labels=labels, **params
        )
        add_scores(
            report, args, f"Scores without '{negative}'", "scores_without_negative", measured
        )
    if args.hemkit:
        hemkit = hemkit_tallies(y_true, y_pred, **taken_by(hemkit_tallies, params))
        measured = bioasq_flat_tallies(y_true, y_pred) | {name: hemkit[name] for name in FIGURES}
        add_scores(report, args, "BioASQ Task A figures", "bioasq", measured)
    report.data["per_class"] = per_class
    if args.ci:
        add_class_intervals(report, args)
    if args.errors or args.explain or args.format == "html":
        add_errors(report, args, docs)
    return report


def _document_lines(docs: Documents, negative: str) -> Iterator[list[str]]:
    spellings = {} if docs.hierarchy is None else docs.hierarchy._spellings
    for row, (doc, true, pred) in enumerate(zip(docs.ids, docs.truth, docs.unfiltered[0])):
        right = [spellings.get(label, label) for label in true]
        if docs.passed is None or docs.passed[row]:
            cells = [label + "*" * (spellings.get(label, label) in right) for label in pred]
        else:
            shown = [label if label == negative else f"{label}->{negative}" for label in pred]
            cells = [cell + "*" * (negative in right) for cell in shown or [negative]]
        yield [doc, "|".join(true), *cells]
