"""The report on one system's labels or scores: overall, by class, by level, by group and by error.

The labels are encoded once. Each `_add_` function then adds one part to the report, from that
encoding and a few arguments of its own.
"""

from __future__ import annotations

import copy
import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sklearn_hier._labels import Label, LabelRows, as_text, listed, row_labels
from sklearn_hier._output import Table, clipped, plain_text
from sklearn_hier._targets import (
    LabelSets,
    Paired,
    Reader,
    Vocabulary,
    as_nodes,
    read_system,
    without_unassigned,
)
from sklearn_hier._targets._prepared import labels_as_given, labels_in_hierarchy
from sklearn_hier._utils.arrays import row_numbers
from sklearn_hier.comparison import Breakdown, Draws, class_intervals
from sklearn_hier.comparison._groups import LabelGroups, SampleGroups
from sklearn_hier.decision import cut_scores
from sklearn_hier.evaluation import Evaluator, Prepared, Scores, main_measures, truth_sizes
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.inspection.levels import (
    LevelScores,
    _encoded_pairs,
    class_matrices,
    level_scores_of,
    with_recall_at_k,
)
from sklearn_hier.metrics._reduce import PARTS
from sklearn_hier.report._contents import (
    Contents,
    Measured,
    Origin,
    Section,
    View,
    scored,
    undefined_among,
)

if TYPE_CHECKING:
    from sklearn_hier.inspection import ErrorAnalysis

#: The most classes that a page lists.
CATALOGUE_CLASSES = 30_000
_CLASS_COLUMNS = (*PARTS, "tp", "fp", "fn", "tn")
_MATCHING = {"any": "any (right if any candidate matches)", "set": "set (label sets are compared)"}
_COMMONEST = 5


@dataclass
class Documents:
    """A section of documents, with all that is known of them beside their labels."""

    section: Section
    origin: Origin
    settings: dict[str, Any]  # for the signature
    are_defaults: bool  # nobody has named the measures
    groups: SampleGroups | LabelGroups | None = None
    titles: Mapping[Label, str] | None = None
    texts: Sequence[Any] | None = None
    negative: Label = "other"
    passed: np.ndarray | None = None  # marks the documents that a binary filter lets through
    unfiltered: LabelRows | None = None  # what was predicted before that filter
    confidences: np.ndarray | None = None  # of each predicted label

    @property
    def hierarchy(self) -> Hierarchy | None:
        return self.section.prepared.main_output().truth.vocabulary.hierarchy

    @property
    def policy(self) -> str:
        """What is done with labels outside the hierarchy."""
        return self.section.evaluator.shared.get("handle_unknown", "error")

    def id_list(self) -> Sequence[Any]:
        ids = self.section.ids
        return ids.to_list() if hasattr(ids, "to_list") else ids

    def titles_of(self, labels: Any) -> dict[Label, str]:
        given = {label: self.titles[label] for label in labels if label in (self.titles or ())}  # type: ignore[index]
        if self.hierarchy is None:
            return given
        return self.hierarchy.with_titles(self.titles or {}).titles(labels)

    def as_counted(self, system: Paired) -> Paired:
        """A system's labels once `depth` and `coarse_truth` have moved them up.

        The measures do that for themselves. The tables of classes and errors must show the same.
        """
        shared = self.section.evaluator.shared
        depth, is_coarse = shared.get("depth"), shared.get("coarse_truth", False)
        if depth is None and not is_coarse:
            return system
        keeping = "prefix" if self.policy == "prefix" else "isolate"
        sets = labels_in_hierarchy(
            system, depth=depth, handle_unknown=keeping, coarse_truth=is_coarse
        ).tidied()
        true, pred = (_used_only(sets.names, side) for side in (sets.true, sets.pred))
        return read_system(true, pred, Reader(self.hierarchy), self.section.prepared.weights)

    def by_level(self, system: Paired, zero_division: float = 0) -> LevelScores:
        """The table of `scores_by_level`, in which "Unassigned" is no answer."""
        key = "by level", zero_division
        if key not in system.derived:  # Each view shows it, and a page also draws it.
            system.derived[key] = level_scores_of(self._answered_pairs(system), zero_division)
        return system.derived[key]

    def _answered_pairs(self, system: Paired) -> LabelSets:
        is_implied = self.origin.has_implied_hierarchy
        declared = None if is_implied else self.section.evaluator.shared.get("hierarchy")
        batch = system.truth.batch._replace(outputs={"y_pred": [system.output]})
        (answers,) = without_unassigned(batch, declared).outputs["y_pred"]
        if answers is not system.output:
            system = read_system(batch.true, answers, Reader(self.hierarchy), batch.weights)
        return _encoded_pairs(system, self.policy)

    def undefined_by_level(self, system: Paired, levels: Sequence[Any]) -> set[tuple[int, str]]:
        """`Table.undefined`, for a table that has a row for each of these levels."""
        rows = self.by_level(system, np.nan)
        return {
            (number, key)
            for number, level in enumerate(levels)
            for key, value in rows.get(level, {}).items()
            if np.isnan(value)
        }

    def describe(self, report: Contents, names: Sequence[str] = ()) -> None:
        """Add what every report on documents says of them. `names` are those of several systems."""
        prepared, hierarchy = self.section.prepared, self.hierarchy
        report.data["n_samples"] = len(prepared.positions)
        report.requests = self.section.evaluator.requests
        report.opening |= _first_look(prepared, self.section.ids)
        if hierarchy is not None:
            root = "one added above all classes" if hierarchy.root is None else hierarchy.root
            report.details["Root left out of hierarchical measures"] = as_text(root)
        if self.policy != "error":
            _add_unknown(report, prepared, names)


def _used_only(names: Sequence[Label], matrix: Any) -> LabelRows:
    used, codes = np.unique(matrix.indices, return_inverse=True)
    return LabelRows([names[column] for column in used.tolist()], matrix.indptr, codes)


def _first_look(prepared: Prepared, ids: Any) -> dict[str, Any]:
    """The counts and the first document, in which a wrong reading is seen at once."""
    output = prepared.main_output()
    truth, hierarchy = output.truth, output.truth.vocabulary.hierarchy
    given = output.output
    if not isinstance(given, LabelRows):
        given = cut_scores(given.of_samples(np.arange(1)), None, 1)
    true, predicted = (
        [label for code in rows.codes[: rows.indptr[1]] if (label := rows.names[code]) is not None]
        for rows in (truth.rows, given)
    )
    sides = [clipped(", ".join(map(as_text, x)), 60) or "nothing" for x in (true, predicted)]
    look = {
        "Documents": len(prepared.positions),
        "True classes": int(np.count_nonzero(np.bincount(truth.matrix.indices))),
        "First document": f"{clipped(str(ids[0]), 40)} is {sides[0]}; predicted: {sides[1]}",
    }
    if hierarchy is not None and true and true[0] in hierarchy:
        way = [hierarchy.names[hierarchy.node(true[0])]]
        while parents := hierarchy.parents(way[-1]):
            way.append(parents[0])
        steps = (step[-1] if isinstance(step, tuple) else step for step in way if step is not None)
        look["From its true label to the top"] = clipped(" < ".join(map(str, steps)), 200)
    return look


def _add_unknown(report: Contents, prepared: Prepared, names: Sequence[str]) -> None:
    """How many labels outside the hierarchy each system gave, and the commonest."""
    by_system: dict[str, Counter[Label]] = {}
    for place, system in enumerate(names or [""]):
        by_system[system] = by_system.get(system, Counter()) + prepared.outside(place).counts
    entries = {}
    for system, counts in by_system.items():
        commonest = {as_text(label): count for label, count in counts.most_common(_COMMONEST)}
        entries[system] = {"count": counts.total(), "commonest": commonest}
        whose = f" of {system}" if names else ""
        if counts:
            report.facts[f"Predicted labels{whose} outside the hierarchy"] = counts.total()
            shown = ", ".join(f"{label!r:.80} ({count:,})" for label, count in commonest.items())
            report.facts[f"The commonest unknown labels{whose}"] = shown
    report.data["unknown"] = entries if names else entries[""]


@dataclass
class OfOneSystem:
    """Builds the report in each view. What several views share is worked out once."""

    documents: Documents
    draws: Draws
    ci: bool
    figures: Sequence[str]  # the measures that each give several of BioASQ's figures
    match: str | None  # how the classes are counted; None if there are only scores
    accuracy: float | None  # that the accepted answers must reach
    errors: bool
    explain: Sequence[Any]
    max_depth: int | None
    worst: int | None
    top: int
    summary: int  # 1 leaves out the line for each document, and 2 all but the overall scores
    needs_classes: bool
    _breakdowns: dict[tuple[Draws | None, bool], Breakdown] = field(default_factory=dict)

    def __call__(self, view: View) -> Contents:
        documents, section = self.documents, self.documents.section
        report = Contents("Evaluation", confidence=self.draws.confidence)
        self._describe(report)
        tallies = section.tallies()
        of_bioasq: dict[str, Tally] = {}
        for name in self.figures:
            of_bioasq |= tallies.pop(name)  # type: ignore[arg-type]
        draws = self.draws if self.ci else None
        overall = scored(report, section, tallies, draws)
        undefined = _shown_as_undefined(overall, section.evaluator, view)
        _add_scores(report, "Scores", "scores", overall, section.evaluator, undefined)
        report.scores = overall.scores

        has_errors = self.errors or bool(self.explain) or view != "plain"
        is_only_scores = self.summary > 1 or section.evaluator.suite
        has_classes = self.match and (has_errors or self.needs_classes or not is_only_scores)
        if has_classes:
            self._add_classes(report, draws, view)
        if of_bioasq:
            figures = scored(report, section, of_bioasq, draws)
            _add_scores(report, "BioASQ Task A figures", "bioasq", figures)
        if has_classes and self.ci and section.prepared.weights is None:
            _add_class_intervals(report, self.draws)
        if view != "plain":
            self._add_main_scores(report, view, tallies, undefined)
        has_tree = has_classes and (self.errors or view != "plain")
        if documents.hierarchy is not None and (has_tree or not is_only_scores):
            self._add_levels(report, view, is_beside_tree=bool(has_tree) and view == "plain")
        self._add_referral(report, view)
        if has_classes and has_errors:
            self._add_errors(report, view)

        settings = documents.settings | {"match": self.match, "accuracy": self.accuracy}
        report.sign(documents.origin, settings, self.draws if view != "plain" else draws)
        if self.summary > 1 and not (has_errors or self.needs_classes):
            _log_facts(report)
        if documents.groups is not None:
            _add_groups(report, self._breakdown(overall.scores, view), documents, view)
        return report

    def _breakdown(self, overall: Mapping[str, float], view: View) -> Breakdown:
        section, groups = self.documents.section, self.documents.groups
        assert groups is not None
        draws = self.draws if self.ci or view != "plain" else None
        only_main = view == "summary" and not self.ci  # It shows no other.
        if (draws, only_main) not in self._breakdowns:
            self._breakdowns[draws, only_main] = Breakdown.of(
                groups, section.evaluator, section.prepared, overall, draws, {}, only_main
            )
        return self._breakdowns[draws, only_main]

    def _describe(self, report: Contents) -> None:
        documents = self.documents
        documents.describe(report)
        if n_empty := int((truth_sizes(documents.section.prepared) == 0).sum()):
            report.data["n_empty_truth"] = n_empty
            words = "With no true label, which ICM and most measures of scores leave out"
            report.facts[words] = n_empty
        if (labels := documents.section.evaluator.shared.get("labels")) is not None:
            report.facts["Classes that the scores are of"] = len(labels)
        if documents.hierarchy is not None:
            report.data["root"] = documents.hierarchy.root

    @cached_property
    def _system(self) -> Paired:
        """The labels that were scored, which have been through any filter."""
        return self.documents.as_counted(self.documents.section.prepared.systems[0]["y_pred"])

    @cached_property
    def _unfiltered(self) -> Paired:
        documents = self.documents
        if documents.unfiltered is None:
            return self._system
        system = documents.section.prepared.systems[0]["y_pred"]
        return documents.as_counted(system.with_output(documents.unfiltered))

    def _add_main_scores(
        self, report: Contents, view: View, tallies: dict[str, Tally], undefined: set[str]
    ) -> None:
        """The few scores that a page starts with, or that a summary has, with their intervals."""
        names = main_measures(tallies)[:4] if view == "page" else list(tallies)
        if view == "summary" and self.documents.are_defaults:
            # With one label on each side, accuracy, precision and recall are all flat F1.
            values = report.scores
            own = [x for x in names if x.startswith("flat_") and values[x] != values["flat_f1"]]
            names = [name for name in names if name in (*main_measures(tallies), *own)]
        chosen = {name: tallies[name] for name in names}
        main = scored(report, self.documents.section, chosen, self.draws)
        report.headline = {
            ("", x, ""): (np.nan,) if x in undefined else (main.scores[x], *main.bounds[x])
            for x in names
        }
        if view == "summary":
            rows = [[name, *figures] for (_, name, _), figures in report.headline.items()]
            title = f"Scores, with {report.intervals}"
            report.tables = [Table(title, ["measure", "value", "low", "high"], rows)]

    def _add_classes(self, report: Contents, draws: Draws | None, view: View) -> None:
        documents, system = self.documents, self._system
        section, weights = documents.section, documents.section.prepared.weights
        given = labels_as_given(system, depth=None, handle_unknown=documents.policy)
        per_class = class_matrices(given, self.match == "any", weights)
        requests = section.evaluator.requests.values()
        if labels := next((x.params["labels"] for x in requests if x.params.get("labels")), None):
            chosen = {given.names[column] for column in given.find(labels) if column >= 0}
            per_class = {label: cells for label, cells in per_class.items() if label in chosen}
        by_text = report.data["per_class"] = {as_text(x): cells for x, cells in per_class.items()}
        rows = [[label, *map(cells.get, _CLASS_COLUMNS)] for label, cells in by_text.items()]
        report.classes = Table("Per class", ["class", *_CLASS_COLUMNS], rows)

        is_label = np.array([name is not None for name in system.output.names], dtype=bool)
        candidates = int(is_label[system.output.codes].sum()) / len(section.ids)
        report.data |= {"match": self.match, "mean_candidates": candidates}
        report.details["Per-class matching"] = _MATCHING[str(self.match)]
        report.details["Mean number of candidates"] = candidates
        if not self.summary:
            report.documents = partial(_document_lines, documents, self._unfiltered)
        if documents.negative in per_class and len(per_class) > 1:
            _add_scores_without(report, documents, list(per_class), draws, view)

    def _add_levels(self, report: Contents, view: View, is_beside_tree: bool) -> None:
        """Beside the printed tree of scores, the table is shown as a part of that."""
        documents, prepared = self.documents, self.documents.section.prepared
        if self.match is not None:
            system, title = self._system, "Scores by level"
            levels = documents.by_level(system)
        elif truth_sizes(prepared).max() <= 1:
            scores = prepared.systems[0]["y_score"]
            best, true = cut_scores(scores.output, None, 1), scores.truth.rows
            system = read_system(true, best, Reader(documents.hierarchy), prepared.weights)
            levels = with_recall_at_k(documents.by_level(system), scores, [5], documents.policy)
            title = "Scores by level, of each document's best label"
        else:  # One best label says little of several true ones, and no threshold was given.
            return
        report.data["levels"] = levels.to_dict()
        if is_beside_tree:
            return
        table = replace(levels.tables()[0], title=title)
        if view == "page":
            table = replace(table, undefined=documents.undefined_by_level(system, list(levels)))
        report.tables.append(table)

    def _add_referral(self, report: Contents, view: View) -> None:
        """How much can be accepted unchecked. Unless that is asked, only a page shows it."""
        documents, outputs = self.documents, self.documents.section.prepared.systems[0]
        if self.accuracy is None and view != "page":
            return
        from sklearn_hier.decision.referral import referral_by_level

        system = outputs.get("y_score" if documents.confidences is None else "y_pred")
        try:
            if system is None:
                raise ValueError(
                    "accuracy needs to know how sure each prediction is. Pass y_confidence beside "
                    "y_pred, or probabilities as y_score."
                )
            accuracy = 0.95 if self.accuracy is None else self.accuracy
            cuts = referral_by_level(
                system, documents.confidences, accuracy, self.draws.confidence, documents.policy
            )
        except ValueError:
            if self.accuracy is None:  # The output has no confidences, and nobody asked for any.
                return
            raise
        if view == "page":
            from sklearn_hier.plot import ReferralDisplay

            # With a table, the caption is the start of its title, so that the two come together.
            caption = "How much can be accepted" if self.accuracy is None else "Accepted"
            report.figures[f"{caption} unchecked"] = ReferralDisplay(cuts)
        if self.accuracy is not None:
            _add_accepted_shares(report, cuts, self.accuracy)

    @cached_property
    def _placed(self) -> tuple[Paired, Paired]:
        """The filtered and unfiltered labels on a hierarchy that has the titles.

        Without a hierarchy, every label is taken to be a top-level class.
        """
        documents, sides = self.documents, (self._system, self._unfiltered)
        hierarchy = documents.hierarchy
        if hierarchy is not None and not documents.titles:
            return sides
        if hierarchy is None:
            hierarchy = Hierarchy([], nodes=self._system.truth.vocabulary.names)
        hierarchy = hierarchy.with_titles(documents.titles or {})
        return sides[0].on_hierarchy(hierarchy), sides[1].on_hierarchy(hierarchy)

    @cached_property
    def _analysis(self) -> ErrorAnalysis:
        from sklearn_hier.inspection._analysis import analyse_errors

        documents, ids = self.documents, self.documents.id_list()
        encoded = as_nodes(self._placed[1], documents.policy)
        return analyse_errors(encoded, ids, documents.passed, documents.negative)

    @cached_property
    def _tree(self) -> tuple[Any, Any]:
        """The labels as nodes, and the tree of their scores."""
        from sklearn_hier.inspection._report import report_of

        encoded = as_nodes(self._placed[0], self.documents.policy)
        return encoded, report_of(encoded, max_depth=self.max_depth, worst=self.worst)

    def _add_errors(self, report: Contents, view: View) -> None:
        documents, analysis = self.documents, self._analysis
        for document in self.explain:
            explanation = analysis.explain(document)
            report.data.setdefault("explanations", {})[document] = explanation.to_dict()
            for table in explanation.tables():
                report.tables.append(replace(table, title=f"{table.title} of {listed([document])}"))
        if not self.errors and view == "plain":
            return
        encoded, tree = self._tree
        if "levels" in report.data:
            tree = replace(tree, levels=report.data["levels"])
        report.data |= {"errors": analysis.to_dict(), "tree": tree.to_dict()}
        report.findings, tables = list(analysis.findings), analysis.tables(self.top)
        if documents.passed is not None:
            tables.append(self._add_filter_as_a_stage(report))
        is_flat = encoded.hierarchy.graph.level.max() <= 1
        if view == "plain":
            report.tables += [*tree.tables(), *tables]
        elif view == "page":
            # With one level there is one decision, so blame and local classifiers say nothing.
            report.tables += tables[2:] if is_flat else tables
            report.tree, report.catalogue = tree, analysis.catalogue(tree, CATALOGUE_CLASSES)
            report.texts = documents.texts
            report.wordings = dict(zip(analysis.findings, analysis._wordings))
            self._add_figures(report, encoded, is_flat)

    def _add_filter_as_a_stage(self, report: Contents) -> Table:
        from sklearn_hier.inspection._stages import analyse_stages, filter_then_classifier

        documents = self.documents
        assert documents.passed is not None
        pipeline = filter_then_classifier(self._placed[1], documents.passed, self._analysis._ids)
        followed = analyse_stages(pipeline, documents.negative, documents.policy)
        report.data["stages"] = followed.stages
        return followed.tables()[0]

    def _add_figures(self, report: Contents, encoded: Any, is_flat: bool) -> None:
        from sklearn_hier.inspection.levels import confusion_of
        from sklearn_hier.plot import DepthScoresDisplay, HierarchicalConfusionDisplay

        assert report.classes is not None and report.tree is not None
        titles = {as_text(label): text for label, text in (report.tree.titles or {}).items()}
        report.classes = report.classes.titled(titles, "class")
        depth = self.max_depth or 1
        confusions = HierarchicalConfusionDisplay(*confusion_of(encoded, depth))
        if not is_flat:
            # A level at which nothing is predicted has no precision, and so no point.
            tree = report.tree
            if "levels" in report.data:
                tree = replace(tree, levels=self.documents.by_level(self._system, np.nan).to_dict())
            report.figures["Scores by level"] = DepthScoresDisplay(tree)
        report.figures["Confusions" if is_flat else f"Confusions at depth {depth}"] = confusions


def _shown_as_undefined(results: Measured, evaluator: Evaluator, view: View) -> set[str]:
    """Only a page calls a score undefined, so no other view spends time on finding out."""
    if view != "page":
        return set()
    return undefined_among(results.scores, evaluator, results.section.prepared)


def _add_scores(
    report: Contents,
    title: str,
    key: str,
    results: Measured,
    evaluator: Evaluator | None = None,
    undefined: Collection[str] = (),
) -> None:
    """A table of overall scores. If their `evaluator` is given, it names each one's average."""
    records = []
    for name, value in results.scores.items():
        record: dict[str, Any] = {"measure": name}
        if evaluator is not None and not evaluator.suite:
            record["average"] = evaluator.requests[name].params.get("average", "samples")
        bounds = dict(zip(("low", "high"), results.bounds.get(name, ())))
        records.append(record | {"value": value} | bounds)
    report.data[key] = results.scores
    if results.bounds:
        report.data["intervals" if key == "scores" else f"{key}_intervals"] = results.bounds
        title += f", with {report.intervals}"
    cells = {(row, "value") for row, name in enumerate(results.scores) if name in undefined}
    report.tables.append(replace(Table.of_records(title, records), undefined=cells))


def _add_scores_without(
    report: Contents,
    documents: Documents,
    classes: Sequence[Label],
    draws: Draws | None,
    view: View,
) -> None:
    """The negative label is often most of the data, and then hides how the real classes do."""
    section, negative = documents.section, documents.negative
    _, params, offered, _ = section.evaluator.arguments
    kept = {key: params[key] for key in ("average", "depth", "coarse_truth") if key in params}
    labels = [label for label in classes if label != negative]
    flat = Evaluator([f"flat_{part}" for part in PARTS], kept | {"labels": labels}, offered)
    results = scored(report, section, flat.tallies(section.prepared.systems[0]), draws)
    title, undefined = f"Scores without '{negative}'", _shown_as_undefined(results, flat, view)
    _add_scores(report, title, "scores_without_negative", results, flat, undefined)


def _add_accepted_shares(report: Contents, cuts: Mapping[Any, Any], accuracy: float) -> None:
    by_level = report.data["referral"] = {}
    for level, cut in cuts.items():
        is_certified = cut.coverage > 0  # Or else the threshold is infinite, which JSON cannot say.
        by_level["as predicted" if level is None else level] = {
            "threshold": cut.threshold if is_certified else None,
            "coverage": cut.coverage,
            "accuracy": cut.accuracy if is_certified else None,
        }
    title = f"Accepted unchecked at an accuracy of {accuracy:g}, {100 * report.confidence:g}% sure"
    records = [{"level": str(level), **row} for level, row in by_level.items()]
    report.tables.append(Table.of_records(title, records))


def _add_class_intervals(report: Contents, draws: Draws) -> None:
    per_class, rows = report.data["per_class"], []
    for label, bounds in class_intervals(per_class, draws.n_resamples, draws.seed).items():
        per_class[label]["intervals"] = bounds
        rows.append([label, *(bound for part in PARTS for bound in bounds[part])])
    columns = [f"{part}_{end}" for part in PARTS for end in ("low", "high")]
    report.tables.append(Table("95% intervals per class", ["class", *columns], rows))


def _add_groups(report: Contents, breakdown: Breakdown, documents: Documents, view: View) -> None:
    """Break down the report's overall scores. Its tables for reading have only the main ones."""
    from sklearn_hier.report._glossary import Glossary

    overall = report.scores
    report.data["groups"] = breakdown.to_dict()
    wordings = breakdown._wordings(Glossary.of(report).in_a_sentence(breakdown.measure))
    findings = list(map(plain_text, wordings))
    if breakdown.intervals:
        report.data["group_findings"] = findings
    report.findings = [*report.findings, *findings]
    if isinstance(documents.groups, LabelGroups) and documents.groups.are_branches:
        report.wordings.update(zip(findings, wordings))  # The page links each to its top class.
    shown = main_measures(overall) if documents.are_defaults else list(overall)
    if view == "summary":  # With their intervals, more would not fit across a screen.
        shown = [breakdown.measure]
    after_overall = slice(1, 1)
    report.csv_tables = list(report.tables)
    report.csv_tables[after_overall] = breakdown.tables()
    table = breakdown.table(shown)
    if view == "page":
        from sklearn_hier.plot import BreakdownDisplay

        undefined = _undefined_by_group(breakdown, documents)
        cells = {(row, name) for row, x in enumerate(breakdown) for name in undefined.get(x, ())}
        table, drawn = replace(table, undefined=cells), copy.copy(breakdown)
        for group, names in undefined.items():
            drawn[group] = Scores(breakdown[group] | dict.fromkeys(names, np.nan))
        report.figures = {"Scores by group": BreakdownDisplay(drawn), **report.figures}
    report.tables[after_overall] = [table]


def _undefined_by_group(breakdown: Breakdown, documents: Documents) -> dict[Any, set[str]]:
    section, groups = documents.section, documents.groups
    assert groups is not None
    if not any(0 in scores.values() for scores in breakdown.values()):
        return {}  # This spares encoding each group again.
    return {
        part.name: undefined_among(breakdown[part.name], part.evaluator, part.prepared)
        for part in groups.parts(section.evaluator, section.prepared)
    }


def _log_facts(report: Contents) -> None:
    """The briefest report has only scores, so what they must not be read without is logged."""
    for name, value in report.facts.items():
        logging.getLogger("sklearn_hier").warning("%s: %s", name, value)
    report.opening, report.facts, report.details = {}, {}, {}


def _document_lines(documents: Documents, system: Paired) -> Iterator[list[str]]:
    """Each document's id, its true labels, and its predictions with a star on the right ones."""
    true, predicted, negative = system.truth.rows, system.output, documents.negative
    spellings = [true.names, predicted.names, [] if documents.passed is None else [negative]]
    vocabulary = Vocabulary(documents.hierarchy, [("", names) for names in spellings])
    of_true, of_predicted, of_negative = vocabulary.codes
    # Two spellings of one class match, so each entry is known by its document and its class.
    width = len(vocabulary.names) + 1
    true_keys = row_numbers(true.indptr).astype(np.int64) * width + of_true[true.codes]
    keys = row_numbers(predicted.indptr).astype(np.int64) * width + of_predicted[predicted.codes]
    cells: Any = _texts_by_row(predicted, np.isin(keys, true_keys))
    if documents.passed is not None:
        cells = list(cells)
        stopped = np.flatnonzero(~documents.passed)
        are_right = np.isin(stopped * width + of_negative[0], true_keys)
        unmarked, word = list(_texts_by_row(predicted)), as_text(negative)
        for row, is_right in zip(stopped.tolist(), are_right.tolist()):
            changes = [x if x == word else f"{x}->{word}" for x in unmarked[row]]
            cells[row] = [change + "*" * is_right for change in changes or [word]]
    truths = map("|".join, _texts_by_row(true))
    for document, truth, own in zip(map(str, documents.id_list()), truths, cells):
        yield [document, truth, *own]


def _texts_by_row(rows: LabelRows, starred: Any = False) -> Iterator[list[str]]:
    """`starred` marks the entries that get a star."""
    plain = [None if name is None else as_text(name) for name in rows.names]
    texts = plain + [text and f"{text}*" for text in plain]
    by_row = row_labels(LabelRows(texts, rows.indptr, rows.codes + starred * len(plain)))
    return (list(filter(None, row)) for row in by_row) if None in plain else by_row
