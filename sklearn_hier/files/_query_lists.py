"""Chooses the queries that count for each target, and lines up their lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sklearn_hier._labels import listed
from sklearn_hier.evaluation import Prepared
from sklearn_hier.files._options import Options
from sklearn_hier.io._agreement import check_items_agree
from sklearn_hier.io._join import Joined, join
from sklearn_hier.io._records import Records
from sklearn_hier.io.fields._ranked import rankings, with_pubmed_ids
from sklearn_hier.metrics import snippets


class Target(NamedTuple):
    """One kind of item that a run retrieves, such as documents or concepts."""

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


class Lists(NamedTuple):
    options: Options
    missing: str
    shortest_cut: int | None
    gold_documents: Records

    @property
    def _edition(self) -> int:
        return self.options.bioasq_edition or 0

    def of_items(self, name: str, files: Sequence[Records]) -> Target | None:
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
        return Target(title, joined.ids, Prepared.of_rankings(systems), counts)

    def _check_run_without_hits(self, name: str, gold: Records, run: Records) -> None:
        if self._edition and name == "documents":  # there, other spellings count as wrong
            gold, run = with_pubmed_ids(gold), with_pubmed_ids(run)
            if run.items.is_in(gold.items.implode()).any():
                return
        check_items_agree(gold, run, name, self.options.literal_labels)

    def of_snippets(self, files: Sequence[Records]) -> Target | None:
        by_file = [list(file.extras["snippets"]().values()) for file in files]
        lengths = [np.array(list(map(len, lists))) for lists in by_file]
        joined, counts = self._chosen("snippets", files, lengths)
        if not len(joined.ids):
            return None
        aligned: list[list[Any]] = []
        for lists, places in zip(by_file, [joined.truth, *joined.systems]):
            aligned.append([lists[place] if place >= 0 else [] for place in places.tolist()])
        gold, *runs = aligned
        systems: list[Any] = [snippets.Answers(gold, run) for run in runs]
        return Target("snippets", joined.ids, Prepared.of_rankings(systems), counts)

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
