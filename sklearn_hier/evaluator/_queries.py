"""Reads the gold standard and the runs that the flags name, and lines up their queries."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier.evaluation import Evaluator, Prepared
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.evaluator._readings import Readings
from sklearn_hier.evaluator._sources import open_files
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._agreement import check_items_agree
from sklearn_hier.io._join import Joined, join
from sklearn_hier.io._records import Records
from sklearn_hier.io.fields._bioasq import bioasq_records
from sklearn_hier.io.fields._ranked import as_entries, rankings, with_pubmed_ids
from sklearn_hier.io.tables._decision import read_together
from sklearn_hier.metrics import snippets

_LAYOUTS = {"trec": "trec", "table": "rows"}
_BIOASQ_ITEMS = 10  # that the challenge accepts, from its third edition
Cut = int | None


class Target(NamedTuple):
    title: str
    queries: pl.Series
    prepared: Prepared
    counts: dict[str, int]  # the queries left out, unanswered or cut, by JSON key

    def facts(self, missing: str) -> dict[str, int]:
        words = {
            "n_missing": f"not in the run, {'scored 0' if missing == 'empty' else 'left out'}",
            "n_without_relevant": "without a relevant item, left out",
            "n_empty_answer": "with an empty list, left out",
            "n_left_out": "left out in all",
            "n_cut": "whose list was cut",
        }
        return {f"Queries for {self.title} {words[key]}": n for key, n in self.counts.items() if n}


@dataclass
class Queries:
    targets: dict[str, Target]
    readings: Readings
    cuts: Sequence[Cut]
    params: dict[str, Any]
    settings: dict[str, Any]
    why_no_snippets: str  # if they are wanted, but cannot be read

    def measured(
        self, target: str, measures: Sequence[Any], k: Cut, place: int = 0
    ) -> dict[str, Any]:
        """One system's results at one cut, by those of the measures that apply."""
        if target == "snippets":
            measures = [
                snippets.MEASURES[x] if isinstance(x, str) else x
                for x in measures
                if not isinstance(x, str) or x in snippets.MEASURES
            ]
        measures = [x for x in measures if k or x != "precision_at_k"]
        if not measures:
            return {}
        evaluator = Evaluator(measures, {}, self.params | {"k": k}, ranked=True)
        return evaluator.tallies(self.targets[target].prepared.systems[place])

    def key(self, name: str, k: Cut) -> str:
        """Among several cuts, the name under which a measure takes this one."""
        if k is None or len(self.cuts) == 1 or "@" in name or "k=" in name or name == "r_precision":
            return name
        base, bracket, rest = name.removesuffix("_at_k").partition("(")
        return f"precision(k={k})" if name == "precision" else f"{base}@{k}{bracket}{rest}"

    def tallies(self, target: str, names: Sequence[str], place: int = 0) -> dict[str, Tally]:
        """One system's tallies at all cuts."""
        return {
            self.key(name, k): tally
            for k in self.cuts
            for name, tally in self.measured(target, names, k, place).items()
        }

    def data(self) -> dict[str, Any]:
        data = self.readings.data()
        if self.why_no_snippets:
            data["absent"] = f"Snippets are absent: {self.why_no_snippets}"
        return data

    def facts(self) -> dict[str, Any]:
        facts: dict[str, Any] = self.readings.facts()
        if self.why_no_snippets:
            facts["Snippets are absent"] = self.why_no_snippets
        for target in self.targets.values():
            facts |= target.facts(self.settings["missing"])
        return facts


def load_queries(args: Namespace) -> Queries:
    about = {"ranked": True, "relevance_level": args.relevance_level or 1}
    about |= {"layout": _LAYOUTS[args.input_format]} if args.input_format in _LAYOUTS else {}
    about |= {"container": "bioasq"} if args.input_format == "bioasq" else {}
    files = read_together(open_files(args, **about))
    gold, edition = files[0], args.bioasq_edition or 0
    if args.relevance_level and not gold.graded:
        raise gold.error(0, f"--relevance-level needs grades, but the layout is {gold.layout}.")
    cuts = args.k or [_BIOASQ_ITEMS if edition > 2 else None]
    missing = "skip" if edition and "missing" not in args.seen else args.missing
    official = edition > 0 and all("snippets" in file.extras for file in files)
    lists = _Lists(args, missing, min(filter(None, cuts), default=None), gold)
    targets, absent = {}, ""
    for name in gold.extras.get("targets", ["documents"]):
        targets[name] = lists.of_items(name, [_of_target(x, name, official) for x in files])
        if name == "documents" and official:
            _note_spellings(files)
            try:
                targets["snippets"] = lists.of_snippets(files)
            except FileFormatError as fault:  # the other targets do not depend on them
                absent = str(fault)
    if not any(targets.values()):
        raise gold.source.error(None, "no query to be scored has a relevant item.")

    readings = Readings(args, files)
    trec = any(layout.startswith("trec") for layout in readings.layouts) and not edition
    params = {
        "denominator": args.denominator or "relevant",
        "smoothing": "floor" if trec else "add",
    }
    if edition > 2:
        params |= {"denominator": "k" if edition < 8 else "min", "denominator_k": _BIOASQ_ITEMS}
    settings = {
        "bioasq-edition": args.bioasq_edition,
        "k": ",".join(str(k or "all") for k in cuts),
        "denominator": params["denominator"],
        "gmap": params["smoothing"],
        "missing": missing,
        "relevance-level": args.relevance_level,
    }
    found = {name: target for name, target in targets.items() if target}
    return Queries(found, readings, cuts, params, settings | readings.settings(), absent)


def _of_target(file: Records, name: str, as_written: bool) -> Records:
    if name == "documents":
        return file if as_written else with_pubmed_ids(as_entries(file))
    if "targets" not in file.extras:
        return file.emptied()
    return bioasq_records(file.extras["targets"][name])


def _note_spellings(files: list[Records]) -> None:
    gold, plain = files[0].items.implode(), with_pubmed_ids(files[0]).items.implode()
    for run in files[1:]:
        others = run.items.filter(with_pubmed_ids(run).items.is_in(plain) & ~run.items.is_in(gold))
        if len(others):
            run.source.note(
                None,
                f"the gold standard spells {len(others):,} of its documents otherwise, such as "
                f"{others[0]!r}. As in BioASQ's evaluator, they count as wrong.",
            )


def _sizes(file: Records) -> np.ndarray:
    return np.bincount(file.owners, minlength=len(file))


class _Lists(NamedTuple):
    """Chooses each target's queries, and lines up their lists."""

    args: Namespace
    missing: str
    cut: Cut  # the shortest
    gold_documents: Records

    def _chosen(
        self, name: str, gold: Records, runs: list[Records], sizes: list[np.ndarray]
    ) -> tuple[Joined, dict[str, int]]:
        """The queries that count. `sizes` has the lengths of each file's lists."""
        edition = self.args.bioasq_edition or 0
        joined = join(gold, runs, "error" if self.args.extra == "error" else "skip")
        lengths = np.array(
            [x[places] * (places >= 0) for x, places in zip(sizes[1:], joined.systems)]
        )
        # As in trec_eval, a query that was judged counts even if nothing was found relevant.
        empty_counts = gold.graded or (0 < edition < 9 and name in ("documents", "snippets"))
        counted = (sizes[0] > 0)[joined.truth] | (
            empty_counts and bool(gold.graded or sizes[0].any())
        )
        if edition >= 9 and name in ("concepts", "triples"):
            counted &= self._are_asked(name, joined.ids)
        answered = np.all([places >= 0 for places in joined.systems], axis=0)
        counts = {
            "n_missing": int((counted & ~answered).sum()),
            "n_without_relevant": int((~counted).sum()) + joined.counts["n_extra"],
        }
        counted &= answered | (self.missing != "skip")
        if edition and name == "concepts":
            blank = counted & answered & (lengths == 0).any(axis=0)
            counts["n_empty_answer"], counted = int(blank.sum()), counted & ~blank
        if edition:
            counts["n_left_out"] = int((~counted).sum())
            counts["n_cut"] = int((lengths[:, counted] > (self.cut or np.inf)).sum())
        for run in runs if name == "documents" and joined.counts["n_extra"] else ():
            if len(extra := run.keys.filter(~run.keys.is_in(gold.keys.implode()))):
                text = f"{gold.source.path} lacks the queries {listed(extra)}; they are left out."
                run.source.note(None, text)
        return joined.kept(counted), counts

    def _are_asked(self, name: str, questions: pl.Series) -> np.ndarray:
        """From edition 9, concepts need gold documents beside them, and triples snippets."""
        gold = self.gold_documents
        asked = gold.keys.filter(_sizes(gold) > 0).to_list()
        if name == "triples":
            asked = gold.extras["with_snippets"]
        return questions.is_in(asked).to_numpy()

    def of_items(self, name: str, files: list[Records]) -> Target | None:
        gold, *runs = files
        joined, counts = self._chosen(name, gold, runs, list(map(_sizes, files)))
        if not len(joined.ids):
            return None
        systems = [rankings(gold, joined.truth, *pair) for pair in zip(runs, joined.systems)]
        for run, system in zip(runs, systems):
            respelt = self.args.bioasq_edition and name == "documents"
            sides = [with_pubmed_ids(x) if respelt else x for x in (gold, run)]
            if not len(system.grades().ranks) and not (
                respelt and sides[1].items.is_in(sides[0].items.implode()).any()
            ):
                check_items_agree(sides[0], sides[1], name, self.args.literal_labels)
        is_bioasq = name == "documents" and gold.layout.startswith("bioasq")
        title = "documents (articles)" if is_bioasq else name
        return Target(title, joined.ids, Prepared.of_rankings(systems), counts)

    def of_snippets(self, files: list[Records]) -> Target | None:
        lists: list[list[Any]] = [list(file.extras["snippets"]().values()) for file in files]
        sizes = [np.array(list(map(len, each))) for each in lists]
        joined, counts = self._chosen("snippets", files[0], files[1:], sizes)
        if not len(joined.ids):
            return None
        pairs = zip(lists, [joined.truth, *joined.systems])
        sides: list[Any] = [
            [x[i] if i >= 0 else [] for i in places.tolist()] for x, places in pairs
        ]
        systems: list[Any] = [snippets.Answers(sides[0], run) for run in sides[1:]]
        return Target("snippets", joined.ids, Prepared.of_rankings(systems), counts)
