"""Reads the gold standard and the runs that the flags name, and lines up their queries."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier.evaluation import Evaluator, Prepared
from sklearn_hier.evaluator._sources import layout_facts, open_files, reading_settings
from sklearn_hier.io._agreement import check_items_agree
from sklearn_hier.io._inputs import read_together
from sklearn_hier.io._join import join
from sklearn_hier.io._layouts import recognise
from sklearn_hier.io._ranked import as_entries, rankings, with_pubmed_ids
from sklearn_hier.io._records import Records

_LAYOUTS = {"trec": "trec", "table": "rows"}


class Target(NamedTuple):
    title: str
    queries: pl.Series
    prepared: Prepared
    counts: dict[str, int]  # the queries left out or unanswered, by JSON key

    def facts(self, missing: str) -> dict[str, int]:
        words = {
            "n_missing": f"not in the run, {'scored 0' if missing == 'empty' else 'left out'}",
            "n_without_relevant": "without a relevant item, left out",
        }
        return {f"Queries for {self.title} {words[key]}": n for key, n in self.counts.items() if n}


@dataclass
class Queries:
    targets: dict[str, Target]
    layouts: list[str]  # of the gold standard, and of each run
    settings: dict[str, Any]

    def evaluator(self, measures: list[Any]) -> Evaluator:
        k, denominator, smoothing = map(self.settings.get, ("k", "denominator", "gmap"))
        offered = {
            "k": None if k == "all" else k,
            "denominator": denominator,
            "smoothing": smoothing,
        }
        return Evaluator(measures, {}, offered, ranked=True)

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = dict(layout_facts(self.layouts))
        for target in self.targets.values():
            facts |= target.facts(self.settings["missing"])
        return facts


def load_queries(args: Namespace) -> Queries:
    about = {"ranked": True, "relevance_level": args.relevance_level or 1}
    about |= {"layout": _LAYOUTS.get(args.input_format)}
    about |= {"container": "bioasq"} if args.input_format == "bioasq" else {}
    files = read_together(open_files(args, **about))
    gold = files[0]
    if args.relevance_level and not gold.graded:
        raise gold.error(0, f"--relevance-level needs grades, but the layout is {gold.layout}.")
    targets = {}
    for name in gold.extras.get("targets", ["documents"]):
        judged, *answers = (_of_target(file, name) for file in files)
        if target := _scored(args, name, judged, answers):
            targets[name] = target
    if not targets:
        raise gold.source.error(None, "no query to be scored has a relevant item.")
    k, denominator = args.k, args.denominator or "relevant"
    if args.bioasq_edition and args.bioasq_edition > 2:
        k, denominator = 10, "k" if args.bioasq_edition < 8 else "min"
    layouts = [file.layout for file in files]
    trec = any(layout.startswith("trec") for layout in layouts) and not args.bioasq_edition
    settings = {
        "k": k or "all",
        "denominator": denominator,
        "gmap": "floor" if trec else "add",
        "missing": args.missing,
        "relevance-level": args.relevance_level,
    }
    return Queries(targets, layouts, settings | reading_settings(args, layouts))


def _of_target(file: Records, name: str) -> Records:
    if name == "documents":
        return with_pubmed_ids(as_entries(file))
    return recognise(file.extras["targets"][name]) if "targets" in file.extras else file.emptied()


def _scored(args: Namespace, name: str, gold: Records, runs: list[Records]) -> Target | None:
    joined = join(gold, runs, "error" if args.extra == "error" else "skip")
    for run in runs if name == "documents" and joined.counts["n_extra"] else ():
        if len(extra := run.keys.filter(~run.keys.is_in(gold.keys.implode()))):
            text = f"{gold.source.path} lacks the queries {listed(extra)}; they are left out."
            run.source.note(None, text)
    # As in trec_eval, a query that was judged counts even if nothing was found relevant.
    counted = gold.graded | (np.bincount(gold.owners, minlength=len(gold)) > 0)[joined.truth]
    answered = np.all([places >= 0 for places in joined.systems], axis=0)
    counts = {
        "n_missing": int((counted & ~answered).sum()),
        "n_without_relevant": int((~counted).sum()) + joined.counts["n_extra"],
    }
    joined = joined.kept(counted & answered if args.missing == "skip" else counted)
    if not len(joined.ids):
        return None
    systems = [rankings(gold, joined.truth, *pair) for pair in zip(runs, joined.systems)]
    for run, system in zip(runs, systems):
        if not len(system.ranks):
            check_items_agree(gold, run, name, args.literal_labels)
    is_bioasq = name == "documents" and gold.layout.startswith("bioasq")
    title = "documents (articles)" if is_bioasq else name
    return Target(title, joined.ids, Prepared.of_rankings(systems), counts)
