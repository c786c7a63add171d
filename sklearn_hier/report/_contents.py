"""What goes into a report, and what comes out of it before it is written in some format.

A report has one or more *sections*, each with its own evaluator and prepared data. Documents are
one section. Queries have one for each kind of item, and CAFA's proteins one for each namespace.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sklearn_hier._output import Table, Wording
from sklearn_hier.comparison import Draws, intervals
from sklearn_hier.evaluation import Evaluator, Prepared, signature
from sklearn_hier.evaluation.tally import Tally

if TYPE_CHECKING:
    from sklearn_hier.inspection import HierarchicalReport
    from sklearn_hier.inspection._catalogue import Catalogue
    from sklearn_hier.plot._base import Display

#: A page and a summary each show things that take time to find, so they are built only on request.
View = Literal["plain", "summary", "page"]


class Section(NamedTuple):
    name: str  # its key in JSON; "" for documents
    title: str
    evaluator: Any  # an Evaluator, or for ranked lists `AtCuts`
    prepared: Prepared
    counts: Mapping[str, int] = MappingProxyType({})  # of what was left out or filled in
    ids: Any = None  # of the samples that count
    left_out: Collection[str] = ()  # those of the default measures that would mislead on this data

    def tallies(self, place: int = 0, only_scores: bool = False) -> dict[str, Tally]:
        """Those of one system. A suite's thresholds and counts are tallies, but no scores."""
        measure = self.evaluator.comparable if only_scores else self.evaluator.tallies
        found = measure(self.prepared.systems[place])
        return {name: tally for name, tally in found.items() if name not in self.left_out}


@dataclass
class Origin:
    """What is known of where the data came from. A report repeats it, and does not look inside."""

    opening: dict[str, Any] = field(default_factory=dict)  # these three are as in `Contents`
    facts: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)  # for JSON
    settings: dict[str, Any] = field(default_factory=dict)  # for the signature
    files: dict[str, str] = field(default_factory=dict)  # by their part, such as "Truth"
    has_implied_hierarchy: bool = False  # it was put together from the labels, predicted ones too


@dataclass
class Contents:
    title: str
    signature: str = ""
    data: dict[str, Any] = field(default_factory=dict)  # the JSON document
    facts: dict[str, Any] = field(default_factory=dict)  # that the scores must not be read without
    tables: list[Table] = field(default_factory=list)
    opening: dict[str, Any] = field(default_factory=dict)  # in which a misreading shows at once
    details: dict[str, Any] = field(default_factory=dict)  # that a brief report can do without
    classes: Table | None = None  # per class: precision, recall, f1, tp, fp, fn, tn
    documents: Callable[[], Iterable[Sequence[str]]] | None = None  # gives each one's cells
    scores: dict[str, Any] = field(default_factory=dict)  # the overall ones
    # The least and the greatest value that each of their measures can take, unless 0 and 1.
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    confidence: float = 0.95
    csv_tables: list[Table] | None = None  # if CSV output has others in place of `tables`
    print_tables: list[Table] = field(default_factory=list)  # first, in LaTeX and Markdown alone
    findings: list[str] = field(default_factory=list)  # in words, before the tables
    # The rest is shown on the page alone.
    files: dict[str, str] = field(default_factory=dict)
    # By section, measure and system, of which only the measure is needed: a score and any interval.
    headline: dict[tuple[str, str, str], tuple[float, ...]] = field(default_factory=dict)
    wordings: dict[str, Wording] = field(default_factory=dict)  # of the findings that name classes
    requests: Mapping[str, Any] = field(default_factory=dict)  # the evaluator's, by their names
    page_tables: list[Table] = field(default_factory=list)  # these come first
    catalogue: Catalogue | None = None
    texts: Sequence[Any] | None = None  # of the documents, by row
    tree: HierarchicalReport | None = None
    figures: dict[str, Display] = field(default_factory=dict)

    @property
    def about_the_input(self) -> dict[str, Any]:
        return self.opening | self.facts | self.details

    @property
    def intervals(self) -> str:
        """What its intervals are called."""
        return f"{100 * self.confidence:g}% intervals"

    def sign(self, origin: Origin, settings: Mapping[str, Any], draws: Draws | None) -> None:
        """Add the origin and the signature. `draws` is given if anything was resampled."""
        self.opening = origin.opening | self.opening
        self.facts, self.details = origin.facts | self.facts, origin.details | self.details
        self.data, self.files = origin.data | self.data, origin.files
        if draws is not None:
            confidence = None if draws.confidence == 0.95 else draws.confidence
            drawn = {"resamples": draws.n_resamples, "seed": draws.seed, "confidence": confidence}
            settings = {**settings, **drawn}
        self.signature = signature(settings)


class Measured(NamedTuple):
    """One system's results in one section."""

    section: Section
    tallies: dict[str, Tally]
    scores: dict[str, float]
    bounds: dict[str, list[float]]  # empty, unless intervals were asked for


def measured(
    report: Contents, sections: Iterable[Section], draws: Draws | None
) -> Iterator[Measured]:
    """Score one section at a time, so that only one need be in memory."""
    for section in sections:
        resampled = {} if draws is None else section.tallies(only_scores=True)
        yield scored(report, section, section.tallies(), draws, resampled)


def scored(
    report: Contents,
    section: Section,
    tallies: dict[str, Tally],
    draws: Draws | None,
    resampled: Mapping[str, Tally] | None = None,
) -> Measured:
    """Some tallies' values; and with `draws`, the intervals of all, or of those `resampled`."""
    prepared, resampled = section.prepared, tallies if resampled is None else resampled
    report.spans |= {name: tally.span for name, tally in tallies.items()}
    scores = {name: tally.value(prepared.weights) for name, tally in tallies.items()}
    bounds = []
    if draws is not None and resampled:
        bounds = intervals(list(resampled.values()), draws.over(prepared), draws.confidence)
    return Measured(section, tallies, scores, dict(zip(resampled, bounds)))


def undefined_among(
    scores: Mapping[str, float], evaluator: Evaluator, prepared: Prepared
) -> set[str]:
    """The measures in which a system scores 0 only because there is nothing to divide by."""
    zeros = [name for name, score in scores.items() if score == 0]
    if not zeros:
        return set()
    strict = evaluator.with_zero_division(math.nan).requests
    system, weights = prepared.systems[0], prepared.weights
    return {name for name in zeros if math.isnan(strict[name].run(system).value(weights))}
