"""The evaluate and compare jobs under CAFA's suite.

Each namespace of the ontology is scored by itself, on the proteins that have a true term in it.
They are prepared one at a time, so that only one need be in memory.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from sklearn_hier.comparison import Draws
from sklearn_hier.evaluation import Evaluator, Prepared, Suite
from sklearn_hier.files._options import Options
from sklearn_hier.files._scoring import measure_params
from sklearn_hier.files._sources import (
    OF_FURTHER_FILES,
    FileAccounts,
    hierarchy_file,
    open_files,
    side_source,
    source_of,
)
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._join import join
from sklearn_hier.io._side_tables import CLASSES, read_pairs
from sklearn_hier.io.fields._cafa import Placed, cafa_records, placed, scores_of, targets_of
from sklearn_hier.io.tables._containers import open_source
from sklearn_hier.report._contents import Section
from sklearn_hier.report._make import on_sections
from sklearn_hier.report._report import Report


def report_on(options: Options) -> Report:
    namespaces = Namespaces(options)
    build = on_sections(
        "namespaces",
        namespaces,
        len(namespaces.hierarchies),
        options.names if options.job == "compare" else [],
        namespaces.origin,
        Draws(options.resamples, options.seed),
        ci=options.ci,
        fail_if_worse=options.fail_if_worse,
    )
    return Report(build, options.format, require=options.require)


class Namespaces:
    def __init__(self, options: Options) -> None:
        self.options, self.hierarchies = options, hierarchy_file(options).by_namespace()
        terms: set[str] = set()
        for hierarchy in self.hierarchies.values():
            terms.update(hierarchy, hierarchy.spellings, hierarchy.fused)
        tables = open_files(options, container="cafa")
        self.truth, *self.runs = (cafa_records(table, terms) for table in tables)
        join(self.truth, self.runs, "error" if options.extra == "error" else "skip")
        self.known = None
        if options.known:
            source = source_of(
                options, options.known, OF_FURTHER_FILES, is_truth=True, container="cafa"
            )
            self.known = cafa_records(open_source(source), terms)
            join(self.truth, [self.known], "skip")
        self.accounts = FileAccounts(options, [self.truth, *self.runs])
        if self.known is not None:
            self.accounts.add(self.known.account)
        self.params = measure_params(options)
        weights = self.params.get("node_weights")
        if weights is not None and terms.isdisjoint(weights):
            raise ValueError(f"{options.ia} has no weight for any term of the ontology.")
        self.of_interest: list[str] | None = None
        if options.labels:
            pairs = read_pairs(side_source(options, options.labels), CLASSES, terms)
            self.of_interest = [pair.key for pair in pairs]
        self.origin = self.accounts.origin({})
        self.origin.opening["Proteins in the truth"] = len(self.truth)
        first = f"{self.truth.keys[int(self.truth.owners[0])]} has {self.truth.items[0]}"
        self.origin.opening["First true pair"] = first

    def __iter__(self) -> Iterator[Section]:
        """The namespaces that have targets. Afterwards `origin` is complete."""
        options, n_used, fingerprints = self.options, 0, []
        for name, hierarchy in self.hierarchies.items():
            targets = targets_of(self.truth, hierarchy)
            found = [placed(run, targets, hierarchy) for run in self.runs]
            n_scores = [np.bincount(own.rows, minlength=len(targets)) for own in found]
            is_answered = np.all(n_scores, axis=0)
            n_used += sum(len(own.rows) for own in found)
            if options.missing == "skip":
                targets = targets.filter(is_answered)
                found = [placed(run, targets, hierarchy) for run in self.runs]
            labels = self._labels(hierarchy)
            if not len(targets) or not self._has_a_true_term(hierarchy, targets, labels):
                continue
            evaluator = self._evaluator(hierarchy, labels)
            prepared = self._prepared(evaluator, hierarchy, targets, found)
            counts = {"n_missing": int((~is_answered).sum())}
            yield Section(name, name, evaluator, prepared, counts)
            fingerprints.append(hierarchy.fingerprint)
            self.origin.settings = evaluator.settings()
        if not fingerprints:
            raise self.truth.error(0, "no protein has both a true term and a prediction to score.")
        left_out = "Scores left out, for unknown terms or for no target of their namespace"
        self.origin.facts[left_out] = sum(len(run.owners) for run in self.runs) - n_used
        self.origin.settings |= {
            "hierarchy": "+".join(fingerprints),
            "root": None,
            "unknown": None,
            "node-weights": self.params.get("node_weights"),
            "labels": self.of_interest,
            "max-terms": options.max_terms,
            "known": None if self.known is None else self.known.as_dict(),
            "missing": options.missing,
        } | self.accounts.settings()

    def _labels(self, hierarchy: Hierarchy) -> list[str] | None:
        """The namespace's terms of interest. As in CAFA's tool, unknown terms are passed over."""
        if self.of_interest is None:
            return None
        nodes = hierarchy.nodes(self.of_interest)
        return list(hierarchy.named(np.unique(nodes[nodes >= 0])))

    def _has_a_true_term(
        self, hierarchy: Hierarchy, targets: pl.Series, labels: list[str] | None
    ) -> bool:
        if labels is None:
            return True
        true = placed(self.truth, targets, hierarchy).as_labels(hierarchy, len(targets))
        nodes = hierarchy.nodes([true.names[code] for code in np.unique(true.codes)])
        return not set(labels).isdisjoint(hierarchy.named(hierarchy.graph.climb(nodes.tolist())))

    def _evaluator(self, hierarchy: Hierarchy, labels: list[str] | None) -> Evaluator:
        params: dict[str, Any] = self.params | {"hierarchy": hierarchy, "labels": labels}
        if "node_weights" in params:  # a namespace may have none
            params["node_weights"] = {hierarchy.labels[0]: 0} | params["node_weights"]
        return Evaluator(Suite("cafa", ("y_score",)), params)

    def _prepared(
        self, evaluator: Evaluator, hierarchy: Hierarchy, targets: pl.Series, found: list[Placed]
    ) -> Prepared:
        count, max_terms = len(targets), self.options.max_terms
        tables = [scores_of(*pair, count, hierarchy, max_terms) for pair in zip(self.runs, found)]
        outputs: dict[str, list[Any]] = {"y_score": tables}
        if self.known is not None:
            known = placed(self.known, targets, hierarchy).as_labels(hierarchy, count)
            outputs["known"] = [known] * len(self.runs)
        truth = placed(self.truth, targets, hierarchy).as_labels(hierarchy, count)
        return evaluator.prepare(truth, outputs)
