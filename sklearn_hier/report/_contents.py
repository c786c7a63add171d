"""What a job found, in a form that every output format can show."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sklearn_hier._tables import Table

if TYPE_CHECKING:
    from sklearn_hier.inspection import HierarchicalReport
    from sklearn_hier.inspection._catalogue import Catalogue
    from sklearn_hier.plot._base import Display

#: The most classes that a page lists.
CATALOGUE_CLASSES = 30_000


@dataclass
class Contents:
    title: str
    signature: str
    data: dict[str, Any]  # the JSON document
    facts: dict[str, Any]  # how the input was taken, in words
    tables: list[Table]
    classes: Table | None = None  # per class: precision, recall, f1, tp, fp, fn, tn
    documents: Callable[[], Iterable[Sequence[str]]] | None = None  # gives each one's cells
    scores: dict[str, Any] = field(default_factory=dict)  # the overall ones
    # The least and the greatest value that each of their measures can take, unless 0 and 1.
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    csv_tables: list[Table] | None = None  # if CSV output has others in place of `tables`
    print_tables: list[Table] = field(default_factory=list)  # first, in LaTeX and Markdown alone
    findings: list[str] = field(default_factory=list)  # in words, before the tables
    # The rest is shown in HTML alone.
    files: dict[str, str] = field(default_factory=dict)  # by their part, such as "Truth"
    headline: dict[str, tuple[float, float, float]] = field(default_factory=dict)  # with intervals
    page_tables: list[Table] = field(default_factory=list)  # these come first
    catalogue: Catalogue | None = None
    tree: HierarchicalReport | None = None
    figures: dict[str, Display] = field(default_factory=dict)
