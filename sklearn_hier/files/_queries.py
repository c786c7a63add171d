"""The retrieval job, and the compare job on ranked lists.

A *target* is one kind of item that a run retrieves. Most files have only documents; BioASQ's also
have snippets, concepts and triples, and each edition has its own rules for which queries count. The
lists stay in columns all the way, so each target goes to the report as a section that is prepared
already.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier._output import clipped
from sklearn_hier.comparison import Draws
from sklearn_hier.evaluation import Prepared
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.files._options import Options
from sklearn_hier.files._sources import FileAccounts, check_none_skipped, open_files
from sklearn_hier.io._join import Joined, check_items_agree, join
from sklearn_hier.io._records import Records
from sklearn_hier.io._source import option
from sklearn_hier.io.fields._bioasq import bioasq_records
from sklearn_hier.io.fields._ranked import as_entries, rankings, with_pubmed_ids
from sklearn_hier.io.tables._read import read_together
from sklearn_hier.metrics import bioasq
from sklearn_hier.report._contents import Section
from sklearn_hier.report._fields import COMPARED_OF_RANKED_LISTS, OF_RANKED_LISTS, AtCuts
from sklearn_hier.report._make import on_sections
from sklearn_hier.report._report import Report

_FORMATS: dict[str | None, dict[str, Any]] = {
    "bioasq": {"container": "bioasq"},
    "trec": {"layout": "trec"},
    "table": {"layout": "rows"},
}
_BIOASQ_ITEMS = 10  # that the challenge accepts, from its third edition


def report_on(options: Options) -> Report:
    about = _FORMATS.get(options.input_format, {})
    level = options.relevance_level or 1
    files = read_together(open_files(options, ranked=True, relevance_level=level, **about))
    gold, edition = files[0], options.bioasq_edition or 0
    if options.relevance_level and not gold.graded:
        reason = f"{option('relevance_level')} needs grades, but the layout is {gold.layout}."
        raise gold.error(0, reason)
    cuts = options.k or [_BIOASQ_ITEMS if edition > 2 else None]
    missing = "skip" if edition and "missing" not in options.given else options.missing
    is_official = edition > 0 and all("snippets" in file.extras for file in files)
    rules = QueryRules(options, missing, min(filter(None, cuts), default=None), gold)
    targets, absent = {}, ""
    for name in gold.extras.get("targets", ["documents"]):
        targets[name] = rules.of_items(name, [_of_target(x, name, is_official) for x in files])
        if name == "documents" and is_official:
            _note_spellings(files)
            try:
                targets["snippets"] = rules.of_snippets(files)
            except FileFormatError as fault:  # the other targets do not depend on them
                absent = str(fault)
    if not any(targets.values()):
        raise gold.source.error(None, "no query to be scored has a relevant item.")

    accounts = FileAccounts(options, files)
    is_trec = any(layout.startswith("trec") for layout in accounts.layouts) and not edition
    params: dict[str, Any] = {
        "denominator": options.denominator or "relevant",
        "smoothing": "floor" if is_trec else "add",
    }
    if edition > 2:
        params |= {"denominator": "k" if edition < 8 else "min", "denominator_k": _BIOASQ_ITEMS}
    settings = {
        "bioasq-edition": options.bioasq_edition,
        "k": ",".join(str(k or "all") for k in cuts),
        "denominator": params["denominator"],
        "gmap": params["smoothing"],
        "missing": missing,
        "relevance-level": options.relevance_level,
    }
    origin = accounts.origin(settings | accounts.settings())
    if absent:
        origin.facts["Snippets are absent"] = absent
        origin.data["absent"] = f"Snippets are absent: {absent}"
    origin.opening |= _first_look(gold, files[1])

    names = options.names if options.job == "compare" else []
    measures = options.measures or (COMPARED_OF_RANKED_LISTS if names else OF_RANKED_LISTS)
    sections = []
    for name, target in targets.items():
        if target is None:
            continue
        check_none_skipped(options, missing, target.counts)
        origin.facts |= target.facts(missing)
        at_cuts = AtCuts(measures, cuts, params, are_snippets=name == "snippets")
        sections.append(
            Section(name, target.title, at_cuts, target.prepared, target.counts, target.queries)
        )
    build = on_sections(
        "targets",
        sections,
        len(sections),
        names,
        origin,
        Draws(options.resamples, options.seed),
        ci=options.ci,
        per_query=options.per_query,
        fail_if_worse=options.fail_if_worse,
    )
    return Report(build, options.format, require=options.require)


def _first_look(gold: Records, run: Records) -> dict[str, Any]:
    """The count and the first query, in which a wrong reading is seen at once."""
    query = gold.keys[0]
    sides = []
    for file in (gold, run):
        is_of_the_query = (file.keys == query).to_numpy()[file.owners]
        items = file.items.gather(np.flatnonzero(is_of_the_query)[:5])
        sides.append(clipped(", ".join(map(str, items)), 60) or "nothing")
    first = f"{clipped(str(query), 40)} wants {sides[0]}; the run has {sides[1]}"
    return {"Queries": len(gold), "First query": first}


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


# Which queries count for each target


class KindOfItem(NamedTuple):
    """A target, such as documents or concepts, with its queries and their lists."""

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


def _lengths(file: Records) -> np.ndarray:
    return np.bincount(file.owners, minlength=len(file))


class QueryRules(NamedTuple):
    """Chooses the queries that count for each target, and lines up their lists."""

    options: Options
    missing: str
    shortest_cut: int | None
    gold_documents: Records

    @property
    def _edition(self) -> int:
        return self.options.bioasq_edition or 0

    def of_items(self, name: str, files: Sequence[Records]) -> KindOfItem | None:
        """`files` hold this target's items: the gold standard, and then each run."""
        gold, *runs = files
        joined, counts = self._chosen(name, files, list(map(_lengths, files)))
        if not len(joined.ids):
            return None
        systems = [rankings(gold, joined.truth, *pair) for pair in zip(runs, joined.systems)]
        for run, system in zip(runs, systems):
            if not len(system.grades().ranks):
                self._check_run_without_hits(name, gold, run)
        is_bioasq = name == "documents" and gold.layout.startswith("bioasq")
        title = "documents (articles)" if is_bioasq else name
        return KindOfItem(title, joined.ids, Prepared.of_rankings(systems), counts)

    def _check_run_without_hits(self, name: str, gold: Records, run: Records) -> None:
        if self._edition and name == "documents":  # there, other spellings count as wrong
            gold, run = with_pubmed_ids(gold), with_pubmed_ids(run)
            if run.items.is_in(gold.items.implode()).any():
                return
        check_items_agree(gold, run, name, self.options.literal_labels)

    def of_snippets(self, files: Sequence[Records]) -> KindOfItem | None:
        by_file = [list(file.extras["snippets"]().values()) for file in files]
        lengths = [np.array(list(map(len, lists))) for lists in by_file]
        joined, counts = self._chosen("snippets", files, lengths)
        if not len(joined.ids):
            return None
        aligned: list[list[Any]] = []
        for lists, places in zip(by_file, [joined.truth, *joined.systems]):
            aligned.append([lists[place] if place >= 0 else [] for place in places.tolist()])
        gold, *runs = aligned
        systems: list[Any] = [bioasq.SnippetAnswers(gold, run) for run in runs]
        return KindOfItem("snippets", joined.ids, Prepared.of_rankings(systems), counts)

    def _chosen(
        self, name: str, files: Sequence[Records], lengths: Sequence[np.ndarray]
    ) -> tuple[Joined, dict[str, int]]:
        """The queries that count, and how many did not. `lengths` are of each file's lists."""
        gold, *runs = files
        joined = join(gold, runs, "error" if self.options.extra == "error" else "skip")
        if name == "documents" and joined.counts["n_extra"]:
            _note_extra_queries(gold, runs)
        is_counted = self._are_asked(name, gold, lengths[0])[joined.truth]
        is_answered = np.all([places >= 0 for places in joined.systems], axis=0)
        counts = {
            "n_missing": int((is_counted & ~is_answered).sum()),
            "n_without_relevant": int((~is_counted).sum()) + joined.counts["n_extra"],
        }
        if self.missing == "skip":
            is_counted &= is_answered
        if self._edition:
            pairs = zip(lengths[1:], joined.systems)
            answers = np.array([np.where(places >= 0, own[places], 0) for own, places in pairs])
            if name == "concepts":
                is_blank = is_counted & is_answered & (answers == 0).any(axis=0)
                counts["n_empty_answer"] = int(is_blank.sum())
                is_counted &= ~is_blank
            counts["n_left_out"] = int((~is_counted).sum())
            counts["n_cut"] = int((answers[:, is_counted] > (self.shortest_cut or np.inf)).sum())
        return joined.kept(is_counted), counts

    def _are_asked(self, name: str, gold: Records, lengths: np.ndarray) -> np.ndarray:
        """Marks the gold standard's queries that count for a target."""
        if gold.graded:  # as in trec_eval, a judged query counts even if nothing is relevant
            return np.ones(len(gold), dtype=bool)
        if 0 < self._edition < 9 and name in ("documents", "snippets"):
            return np.full(len(gold), lengths.any())
        is_asked = lengths > 0
        if self._edition >= 9 and name == "concepts":
            is_asked &= _lengths(self.gold_documents) > 0
        if self._edition >= 9 and name == "triples":
            is_asked &= gold.keys.is_in(self.gold_documents.extras["with_snippets"]).to_numpy()
        return is_asked


def _note_extra_queries(gold: Records, runs: Sequence[Records]) -> None:
    for run in runs:
        extra = run.keys.filter(~run.keys.is_in(gold.keys.implode()))
        if len(extra):
            text = f"{gold.source.path} lacks the queries {listed(extra)}; they are left out."
            run.source.note(None, text)
