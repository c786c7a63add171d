"""A file, with all that its user has said about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_hier._labels import check_choice
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._advice import Offer, option, with_offers
from sklearn_hier.io._layout_names import HIERARCHY_LAYOUTS, LAYOUTS
from sklearn_hier.io._text import FilePath, note

#: The options that say how a file is read. Each is a field of `Source`.
READING_OPTIONS = (
    "encoding",
    "sheet",
    "delimiter",
    "skip_rows",
    "header",
    "layout",
    "id_column",
    "label_column",
    "score_column",
    "parent_column",
    "label_separator",
    "missing_marks",
    "blank_cells",
    "uncertain_cells",
    "classes",
)


def as_names(columns: str | int | Sequence[str | int]) -> list[str]:
    """One column or several, by heading or by number, as a function's caller may give them."""
    return [str(columns)] if isinstance(columns, str | int) else list(map(str, columns))


@dataclass(frozen=True)
class Source:
    path: FilePath
    is_truth: bool = False
    ranked: bool = False  # its labels are the items of queries
    encoding: str = "utf-8"
    delimiter: str | None = None
    sheet: str | None = None  # of a workbook: its name, or else its number from 1
    skip_rows: int | None = None
    header: bool | str | None = None  # or "row-names", if the first column has no heading
    layout: str | None = None
    id_column: Sequence[str] = ()  # or ["none"]
    label_column: Sequence[str] = ()
    score_column: Sequence[str] = ()
    parent_column: Sequence[str] = ()
    group_column: str | None = None  # the heading of what the documents are to be grouped by
    text_column: str | None = None  # and of what each of them says
    label_separator: str | None = None  # or "none"
    missing_marks: str | None = None
    blank_cells: int | None = None
    uncertain_cells: int | None = None
    classes: Sequence[str] | None = None
    for_all: frozenset[str] = frozenset()  # the options that were given for every file at once
    lines: bool = False  # it has no ids
    levels: bool = False
    literal: bool = False  # its labels are meant as they are written
    path_separator: str | None = None
    relevance_level: float = 1
    container: str | None = None  # "weka" or "bioasq", whatever it looks like; or its role
    weka_header: FilePath | None = None
    weka_class: str | None = None  # the attribute that holds the actual class
    alone: bool = False  # a function of `io` reads it, so it may be a truth or a run
    wants_scores: bool = False  # the caller has said that it holds scores
    is_cut: bool = False  # a threshold is to cut its scores, so it is of no use without any

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, (None, *LAYOUTS, *HIERARCHY_LAYOUTS))
        check_choice("header", self.header, (None, True, False, "row-names"))
        check_choice("missing_marks", self.missing_marks, (None, "labels", "empty", "unlabelled"))
        check_choice("blank_cells", self.blank_cells, (None, 0, 1))
        check_choice("uncertain_cells", self.uncertain_cells, (None, 0, 1))
        if self.skip_rows is not None and self.skip_rows < 0:
            raise ValueError(f"skip_rows must be 0 or more; got {self.skip_rows}.")

    def says(self, name: str) -> bool:
        """Whether the user has given this reading option."""
        return getattr(self, name) not in (getattr(Source, name), [])

    @property
    def named_columns(self) -> list[str]:
        """Every heading that the options may mean. A comma can part headings, or be in one."""
        given = [*self.id_column, *self.label_column, *self.score_column, *self.parent_column]
        return [*given, *(name for names in given for name in names.split(","))]

    def error(self, line: Any, reason: str, offers: Sequence[Offer] = ()) -> FileFormatError:
        return FileFormatError(self.path, int(line) if line else None, with_offers(reason, offers))

    def note(self, line: Any, text: str) -> None:
        note(self.path, int(line) if line else None, text)

    def option_name(self, name: str) -> str:
        """The truth and the predictions each have their own option for the column of labels."""
        if name != "label_column":
            return name
        return "true_column" if self.is_truth else "pred_column"

    def advice(self, name: str, value: Any = ...) -> str:
        """An option for this file alone."""
        return option(self.option_name(name), value, self.path)
