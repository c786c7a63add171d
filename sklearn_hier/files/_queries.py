"""Reads the gold standard and the runs that the options name, and measures their lists."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_hier.evaluation import Evaluator
from sklearn_hier.evaluation.tally import Tally
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.files._options import Options
from sklearn_hier.files._query_lists import Lists, Target
from sklearn_hier.files._readings import Readings
from sklearn_hier.files._sources import open_files
from sklearn_hier.io._advice import option
from sklearn_hier.io._records import Records
from sklearn_hier.io.fields._bioasq import bioasq_records
from sklearn_hier.io.fields._ranked import as_entries, with_pubmed_ids
from sklearn_hier.io.tables._read import read_together
from sklearn_hier.metrics import snippets

_FORMATS: dict[str | None, dict[str, Any]] = {
    "bioasq": {"container": "bioasq"},
    "trec": {"layout": "trec"},
    "table": {"layout": "rows"},
}
_BIOASQ_ITEMS = 10  # that the challenge accepts, from its third edition
Cut = int | None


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
            measures = _of_snippets(measures)
        if k is None:
            measures = [measure for measure in measures if measure != "precision_at_k"]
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


def _of_snippets(measures: Sequence[Any]) -> list[Any]:
    """Snippets have their own measures under some of the usual names."""
    found = []
    for measure in measures:
        if not isinstance(measure, str):
            found.append(measure)
        elif measure in snippets.MEASURES:
            found.append(snippets.MEASURES[measure])
    return found


def load_queries(options: Options) -> Queries:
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
    lists = Lists(options, missing, min(filter(None, cuts), default=None), gold)
    targets, absent = {}, ""
    for name in gold.extras.get("targets", ["documents"]):
        targets[name] = lists.of_items(name, [_of_target(x, name, is_official) for x in files])
        if name == "documents" and is_official:
            _note_spellings(files)
            try:
                targets["snippets"] = lists.of_snippets(files)
            except FileFormatError as fault:  # the other targets do not depend on them
                absent = str(fault)
    if not any(targets.values()):
        raise gold.source.error(None, "no query to be scored has a relevant item.")

    readings = Readings(options, files)
    is_trec = any(layout.startswith("trec") for layout in readings.layouts) and not edition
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
