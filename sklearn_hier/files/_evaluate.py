"""The evaluate job: one system's scores, with its classes and its documents."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sklearn_hier._labels import row_labels
from sklearn_hier._tables import Table
from sklearn_hier._targets import Vocabulary
from sklearn_hier._targets._prepared import labels_as_given
from sklearn_hier.comparison import Resampling
from sklearn_hier.evaluation import (
    Measure,
    default_measures,
    misleading_defaults,
    signature,
    truth_sizes,
)
from sklearn_hier.files._breakdown import add_breakdown, groups_of
from sklearn_hier.files._documents import Documents, load_documents
from sklearn_hier.files._gates import check_none_skipped
from sklearn_hier.files._measures import (
    add_unknown,
    check_measures,
    cycle_facts,
    evaluator_of,
    main_evaluator,
    prepared_for,
)
from sklearn_hier.files._options import Options
from sklearn_hier.files._readings import ROUTINE_FACTS
from sklearn_hier.files._score_tables import add_class_intervals, add_headline, add_scores
from sklearn_hier.inspection._classes import class_matrices
from sklearn_hier.io._text import notes
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.metrics.bioasq import bioasq_flat_scores
from sklearn_hier.metrics.hemkit import hemkit_scores
from sklearn_hier.report import Contents

_CLASS_COLUMNS = (*PARTS, "tp", "fp", "fn", "tn")
_MATCHING = {"any": "any (right if any candidate matches)", "set": "set (label sets are compared)"}


def load(options: Options) -> Callable[[bool], Contents]:
    return _Evaluation(options).contents


class _Evaluation:
    """Reads the files and encodes the labels once, for every form of the report."""

    def __init__(self, options: Options) -> None:
        check_measures(options)
        self.tuning = None
        if options.tune_on:
            from sklearn_hier.files._tuning import tune

            self.tuning = tune(options, *options.tune_on)
            options = replace(options, threshold=self.tuning.threshold)
        documents = load_documents(options)
        check_none_skipped(options, options.missing, documents.counts)
        if self.tuning:
            documents.readings.options += self.tuning.readings.options
        self.options, self.documents = options, documents

        figures = self._bioasq_figures()
        self.evaluator = main_evaluator(options, documents, default_measures, figures)
        self.labels = self.evaluator.shared.get("labels")
        # The per-class tables need the labels, whichever measures were chosen.
        prepared = self.prepared = prepared_for(
            self.evaluator, options, documents, documents.outputs
        )
        (self.system,) = prepared.systems
        self.truth_sizes = truth_sizes(prepared)
        self.match = None  # how the classes are counted, if there are predicted labels
        if "y_pred" in self.system:
            self.match = options.match or ("set" if self.truth_sizes.max() > 1 else "any")

        self.groups = None
        if options.by or options.by_label:
            self.groups = groups_of(options, documents, self.evaluator, prepared)
        self.tallies = self.evaluator.tallies(self.system)
        self.bioasq_tallies: dict[str, Any] = {}
        for figure in figures:
            self.bioasq_tallies |= self.tallies.pop(figure.name)
        if not options.measures:
            left_out = misleading_defaults(self.evaluator, prepared)
            if options.match == "any":
                left_out.discard("any_correct")
            elif self.match == "set":
                left_out.add("any_correct")
            for name in left_out:
                self.tallies.pop(name, None)

    def _bioasq_figures(self) -> list[Measure]:
        functions = []
        if self.options.hemkit:
            functions.append(bioasq_flat_scores)
        if self.options.hemkit and not self.documents.cycle:
            functions.append(hemkit_scores)
        return [vars(function)["declaration"] for function in functions]

    def contents(self, is_page: bool) -> Contents:
        report = self._of_the_whole(is_page)
        if self.groups is not None:
            add_breakdown(report, self.options, self.groups, self.evaluator, self.prepared, is_page)
        return report

    def _of_the_whole(self, is_page: bool) -> Contents:
        options = self.options
        report = self._about_the_input(is_page)
        add_unknown(report, options, self.prepared)
        resampling = Resampling(len(self.documents.ids), options.resamples, options.seed)
        for_intervals = resampling if options.ci else None
        with_averages = None if options.suite else self.evaluator
        add_scores(report, "Scores", "scores", self.tallies, for_intervals, with_averages)
        report.scores = report.data["scores"]
        if is_page:
            add_headline(report, self.tallies, resampling)
        has_errors = options.errors or bool(options.explain) or is_page
        is_brief = options.summary > 1 and not (has_errors or options.tex)
        is_only_a_suite = options.suite and not (has_errors or options.tex)
        if self.match is None or is_brief or is_only_a_suite:
            self._add_bioasq_figures(report, for_intervals)
            return _without_facts(report) if is_brief else report

        per_class = self._add_classes(report, self.match)
        self._add_scores_without_negative(report, list(per_class), for_intervals)
        self._add_bioasq_figures(report, for_intervals)
        report.data["per_class"] = per_class
        if options.ci:
            add_class_intervals(report, resampling)
        if has_errors:
            from sklearn_hier.files._errors import add_errors

            add_errors(report, options, self.documents, self.system["y_pred"], is_page)
        return report

    def _about_the_input(self, is_page: bool) -> Contents:
        options, documents = self.options, self.documents
        settings = self.evaluator.settings() | documents.settings | {"match": self.match}
        if options.ci or is_page:
            settings |= {"resamples": options.resamples, "seed": options.seed}
        data, facts = documents.data(), documents.facts()
        if self.tuning and options.tune_on:
            measure, threshold, score, _ = self.tuning
            data["tuning"] = {"measure": measure, "threshold": threshold, "score": score}
            facts[f"Threshold, tuned for {measure} on {options.tune_on[1]}"] = str(threshold)
        if n_empty := int((self.truth_sizes == 0).sum()):
            data["n_empty_truth"] = n_empty
            facts["With no true label, which ICM and most measures of scores leave out"] = n_empty
        if options.hemkit or options.suite == "bioasq":
            for what, why in cycle_facts(documents).items():
                facts[what], data["absent"] = why, f"{what}: {why}"
        if self.labels is not None:
            facts["Classes that the scores are of"] = len(self.labels)
        if documents.hierarchy is not None:
            data["root"] = documents.hierarchy.root
        return Contents("Evaluation", signature(settings), data, facts, [])

    def _add_bioasq_figures(self, report: Contents, resampling: Resampling | None) -> None:
        if self.bioasq_tallies:
            add_scores(report, "BioASQ Task A figures", "bioasq", self.bioasq_tallies, resampling)

    def _add_classes(self, report: Contents, match: str) -> dict[str, dict[str, Any]]:
        """Add what is reported of predicted labels, and return each class's counts and scores."""
        options, documents = self.options, self.documents
        given = labels_as_given(self.system["y_pred"], depth=None, handle_unknown=options.unknown)
        per_class = class_matrices(given, match_any=match == "any")
        if self.labels is not None:
            chosen = {given.names[column] for column in given.find(self.labels) if column >= 0}
            per_class = {label: cells for label, cells in per_class.items() if label in chosen}
        rows = [[label, *map(cells.get, _CLASS_COLUMNS)] for label, cells in per_class.items()]
        candidates = len(documents.outputs["y_pred"][0].codes) / len(documents.ids)
        report.data |= {"match": match, "mean_candidates": candidates}
        report.facts["Per-class matching"] = _MATCHING[match]
        report.facts["Mean number of candidates"] = candidates
        report.classes = Table("Per class", ["class", *_CLASS_COLUMNS], rows)
        if not options.summary:
            report.documents = partial(_document_lines, documents, options.negative_label)
        return per_class

    def _add_scores_without_negative(
        self, report: Contents, classes: list[str], resampling: Resampling | None
    ) -> None:
        negative = self.options.negative_label
        if negative not in classes or len(classes) == 1:
            return
        measures = [f"flat_{part}" for part in PARTS]
        others = [label for label in classes if label != negative]
        flat = evaluator_of(measures, self.options, self.documents.hierarchy, labels=others)
        title, key = f"Scores without '{negative}'", "scores_without_negative"
        add_scores(report, title, key, flat.tallies(self.system), resampling, flat)


def _without_facts(report: Contents) -> Contents:
    """What the scores must not be read without is logged instead."""
    for name, value in report.facts.items():
        if name not in ("Documents", *ROUTINE_FACTS) and not name.startswith("Root "):
            notes.warning("%s: %s", name, value)
    return replace(report, facts={})


def _document_lines(documents: Documents, negative: str) -> Iterator[list[str]]:
    """Each document's id, its true labels, and its predictions with a star on the right ones."""
    true_rows, predicted_rows = documents.y_true, documents.answers[0].labels
    spellings = [true_rows.names, predicted_rows.names, [negative]]
    vocabulary = Vocabulary(documents.hierarchy, [("", names) for names in spellings])
    labels = [label for names in spellings for label in names]
    class_of = dict(zip(labels, np.concatenate(vocabulary.codes).tolist()))
    rows = zip(documents.ids.to_list(), row_labels(true_rows), row_labels(predicted_rows))
    for row, (document, true, predicted) in enumerate(rows):
        true_classes = [class_of[label] for label in true]
        if documents.passed is None or documents.passed[row]:
            cells = [f"{x}*" if class_of[x] in true_classes else x for x in predicted]
        else:
            star = "*" if class_of[negative] in true_classes else ""
            changes = [x if x == negative else f"{x}->{negative}" for x in predicted]
            cells = [change + star for change in changes or [negative]]
        yield [document, "|".join(true), *cells]
