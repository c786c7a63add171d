"""A file, with all that its user has said about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_hier._labels import check_choice
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._advice import option
from sklearn_hier.io._text import FilePath, note

LAYOUTS = ("rows", "long", "ranks", "scores", "pairs", "matrix", "trec")


@dataclass(frozen=True)
class Source:
    path: FilePath
    is_truth: bool = False
    ranked: bool = False  # its labels are the items of queries
    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    layout: str | None = None
    lines: bool = False  # it has no ids
    levels: bool = False
    label_separator: str | None = None
    path_separator: str | None = None
    id_columns: Sequence[str] = ()
    label_columns: Sequence[str] = ()
    score_columns: Sequence[str] = ()
    classes: Sequence[str] | None = None
    relevance_level: float = 1
    container: str | None = None  # "weka" or "bioasq", whatever it looks like; or "cafa"
    weka_header: FilePath | None = None
    weka_class: str | None = None  # the attribute that holds the actual class
    alone: bool = False  # it is read without another file, so it may be a truth or a run
    wants_scores: bool = False  # so numbers are not labels

    def __post_init__(self) -> None:
        check_choice("layout", self.layout, (None, *LAYOUTS))

    @property
    def named_columns(self) -> list[str]:
        return [*self.id_columns, *self.label_columns, *self.score_columns]

    def error(self, line: Any, reason: str) -> FileFormatError:
        return FileFormatError(self.path, int(line) if line else None, reason)

    def note(self, line: Any, text: str) -> None:
        note(self.path, int(line) if line else None, text)

    def advice(self, name: str, value: Any) -> str:
        """An option for this file alone."""
        return option(name, value, self.path)

    @property
    def label_option(self) -> str:
        """The option that names this file's column of labels."""
        return option("true_column" if self.is_truth else "pred_column")
