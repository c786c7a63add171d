"""Reads the files of --suite cafa, and prepares each namespace by itself."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier.evaluation import Evaluator, Prepared, Suite
from sklearn_hier.evaluator._measures import measure_params
from sklearn_hier.evaluator._readings import Readings
from sklearn_hier.evaluator._sources import (
    OF_FURTHER_FILES,
    hierarchy_file,
    open_files,
    source_of,
)
from sklearn_hier.io._join import join
from sklearn_hier.io.fields._cafa import cafa_records, placed, scores_of, targets_of
from sklearn_hier.io.tables._containers import open_source


class Part(NamedTuple):
    namespace: str
    evaluator: Evaluator
    prepared: Prepared
    n_missing: int  # the targets for which some system has no score


class Namespaces:
    def __init__(self, args: Namespace) -> None:
        self.args, self.hierarchies = args, hierarchy_file(args).by_namespace()
        terms = {
            x for each in self.hierarchies.values() for x in (*each, *each.spellings, *each.fused)
        }
        tables = open_files(args, container="cafa")
        self.truth, *self.runs = (cafa_records(table, terms) for table in tables)
        join(self.truth, self.runs, "error" if args.extra == "error" else "skip")
        self.known = None
        if args.known:
            source = source_of(args, args.known, OF_FURTHER_FILES, is_truth=True, container="cafa")
            self.known = cafa_records(open_source(source), terms)
            join(self.truth, [self.known], "skip")
        self.readings = Readings(args, [self.truth, *self.runs])
        if self.known is not None:
            self.readings.add(self.known.account)
        self.params = measure_params(args)
        weights = self.params.get("node_weights")
        if weights is not None and terms.isdisjoint(weights):
            raise ValueError(f"{args.ia} has no weight for any term of the ontology.")
        self.facts: dict[str, Any] = self.readings.facts()
        self.settings: dict[str, Any] = {}

    def __iter__(self) -> Iterator[Part]:
        """The namespaces that have targets. Afterwards `facts` and `settings` are complete."""
        args, used, fingerprints = self.args, 0, []
        for name, hierarchy in self.hierarchies.items():
            targets = targets_of(self.truth, hierarchy)
            found = [placed(run, targets, hierarchy) for run in self.runs]
            answered = np.all([np.bincount(x.rows, minlength=len(targets)) for x in found], axis=0)
            used += sum(len(x.rows) for x in found)
            if args.missing == "skip":
                targets = targets.filter(answered)
                found = [placed(run, targets, hierarchy) for run in self.runs]
            if not len(targets):
                continue
            outputs: dict[str, list[Any]] = {
                "y_score": [
                    scores_of(*x, len(targets), hierarchy, args.max_terms)
                    for x in zip(self.runs, found)
                ]
            }
            if self.known is not None:
                known = placed(self.known, targets, hierarchy).as_labels(hierarchy, len(targets))
                outputs["known"] = [known] * len(self.runs)
            params: dict[str, Any] = self.params | {"hierarchy": hierarchy}
            if "node_weights" in params:  # a namespace may have none
                params["node_weights"] = {hierarchy.labels[0]: 0} | params["node_weights"]
            evaluator = Evaluator(Suite("cafa", ("y_score",)), params)
            truth = placed(self.truth, targets, hierarchy).as_labels(hierarchy, len(targets))
            yield Part(name, evaluator, evaluator.prepare(truth, outputs), int((~answered).sum()))
            fingerprints.append(hierarchy.fingerprint)
            self.settings = evaluator.settings()
        if not fingerprints:
            raise self.truth.error(0, "no protein has both a true term and a prediction to score.")
        left_out = sum(len(run.owners) for run in self.runs) - used
        self.facts["Scores left out, for unknown terms or for no target of their namespace"] = (
            left_out
        )
        self.settings |= {
            "hierarchy": "+".join(fingerprints),
            "root": None,
            "unknown": None,
            "node-weights": self.params.get("node_weights"),
            "max-terms": args.max_terms,
            "known": None if self.known is None else self.known.as_dict(),
            "missing": args.missing,
        } | self.readings.settings()
