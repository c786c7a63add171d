"""A reading of a table as plain data, and the options that would ask for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sklearn_hier.io._advice import Option
from sklearn_hier.io.tables._columns import Places, column_names, named_places  # noqa: F401
from sklearn_hier.io.tables._table import Table


@dataclass(frozen=True)
class Reading:
    """Each field has the name of the option that sets it. None and () leave it unsaid."""

    delimiter: str | None = None
    skip_rows: int | None = None
    header: bool | str | None = None
    layout: str = "rows"
    id_column: Places = ()  # none, if the rows go by position
    label_column: Places = ()  # or the columns of a 0/1 matrix
    score_column: Places = ()  # scores, ranks or grades
    parent_column: Places = ()
    label_separator: str | None = None
    missing_marks: str | None = None
    blank_cells: int | None = None
    uncertain_cells: int | None = None

    @property
    def places(self) -> Places:
        """The columns that have a role."""
        return (*self.id_column, *self.label_column, *self.score_column, *self.parent_column)

    def options(self, table: Table, names: Sequence[str]) -> list[Option]:
        """Those of the named fields that say something, and that the file's container takes."""
        options = []
        for name in names:
            if name not in table.options or (name == "layout" and table.source.levels):
                continue
            value: Any = getattr(self, name)
            if name == "id_column" and not value and "parent_column" not in table.options:
                value = "none"
            elif name.endswith("_column"):
                value = column_names(table, value) or None
            if value is not None:
                options.append(Option(table.source.option_name(name), value, table.source.path))
        return options
