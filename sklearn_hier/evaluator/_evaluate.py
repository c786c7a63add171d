"""The evaluate subcommand."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from sklearn_hier._tables import Table
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier.comparison import Resampling
from sklearn_hier.evaluation import default_measures, has_label_sets, signature
from sklearn_hier.evaluator._documents import Documents, load_documents
from sklearn_hier.evaluator._errors import add_errors
from sklearn_hier.evaluator._measures import check_metrics, evaluator_of
from sklearn_hier.evaluator._score_tables import add_class_intervals, add_scores
from sklearn_hier.evaluator._sources import negative_label
from sklearn_hier.inspection._classes import class_matrices
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.metrics.bioasq import bioasq_flat_scores
from sklearn_hier.metrics.hemkit import hemkit_scores
from sklearn_hier.report import Report

_CLASS_COLUMNS = (*PARTS, "tp", "fp", "fn", "tn")
_MATCHING = {"any": "any (right if any candidate matches)", "set": "set (label sets are compared)"}


def run(args: Namespace) -> Report:
    check_metrics(args)
    docs = load_documents(args)
    y_pred, hierarchy = docs.y_preds[0], docs.hierarchy
    names = args.metrics or default_measures(["y_pred"], {"hierarchy": hierarchy})
    figures = [vars(x)["declaration"] for x in (bioasq_flat_scores, hemkit_scores)] * args.hemkit
    evaluator = evaluator_of([*names, *figures], args, hierarchy)
    prepared = evaluator.prepare(docs.y_true, {"y_pred": [y_pred]})
    (system,) = prepared.systems
    match = args.match or ("set" if has_label_sets(prepared) else "any")
    tallies = evaluator.tallies(system)
    bioasq = {key: x for each in figures for key, x in tallies.pop(each.name).items()}
    if match == "set" and not args.metrics:
        del tallies["any_correct"]
    given = labels_as_given(system["y_pred"], depth=None, handle_unknown=args.unknown)
    per_class = class_matrices(given, match_any=match == "any")
    rows = [[label, *map(cells.get, _CLASS_COLUMNS)] for label, cells in per_class.items()]
    candidates, negative = len(y_pred.codes) / len(docs.ids), negative_label(args)
    resampling = Resampling(len(docs.ids), args.resamples, args.seed) if args.ci else None
    seeding = {"resamples": args.resamples, "seed": args.seed} if args.ci else {}
    report = Report(
        title="Evaluation",
        signature=signature(evaluator.settings() | docs.settings | {"match": match} | seeding),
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
    if hierarchy is not None:
        report.data["root"] = hierarchy.root
    add_scores(report, "Scores", "scores", tallies, resampling, evaluator)
    if negative in per_class and len(per_class) > 1:
        labels = [label for label in per_class if label != negative]
        flat = evaluator_of([f"flat_{part}" for part in PARTS], args, hierarchy, labels=labels)
        title, key = f"Scores without '{negative}'", "scores_without_negative"
        add_scores(report, title, key, flat.tallies(system), resampling, flat)
    if bioasq:
        add_scores(report, "BioASQ Task A figures", "bioasq", bioasq, resampling)
    report.data["per_class"] = per_class
    if resampling is not None:
        add_class_intervals(report, resampling)
    if args.errors or args.explain or args.format == "html":
        add_errors(report, args, docs)
    return report


def _document_lines(docs: Documents, negative: str) -> Iterator[list[str]]:
    spellings = {} if docs.hierarchy is None else docs.hierarchy.spellings
    for row, (doc, true, pred) in enumerate(zip(docs.ids, docs.truth, docs.unfiltered[0])):
        right = [spellings.get(label, label) for label in true]
        if docs.passed is None or docs.passed[row]:
            cells = [label + "*" * (spellings.get(label, label) in right) for label in pred]
        else:
            shown = [label if label == negative else f"{label}->{negative}" for label in pred]
            cells = [cell + "*" * (negative in right) for cell in shown or [negative]]
        yield [doc, "|".join(true), *cells]
