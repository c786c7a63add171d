"""Data sets whose lines hold labels and then features: libsvm's, and fastText's."""

from __future__ import annotations

import numpy as np

from sklearn_hier.io.tables._entries import NUMBER, Entries, entries_of
from sklearn_hier.io.tables._table import OF_LABELS, Fixed, Table, gathered, table_of

_FEATURE = rf"^(\d+|qid):{NUMBER}$"


def without_features(table: Table) -> Table:
    """A table of each line's labels, if the lines have one of these two grammars."""
    if table.source.says("layout") or table.source.named_columns:
        return table
    entries = entries_of(table, range(len(table.columns)))
    is_label = entries.cells.str.starts_with("__label__").to_numpy()
    if is_label.any():
        return _of_labels(table, entries.kept(is_label))
    if not entries.cells.str.contains(_FEATURE).any():
        return table
    entries = entries.kept(~_from_first(entries, entries.cells.str.starts_with("#").to_numpy()))
    if _has_line_of_sizes(table):
        table.source.note(1, "the sizes on the first line are passed over.")
        table = table.taken(slice(1, None))
        entries = Entries(entries.rows - 1, entries.cells).kept(entries.rows > 0)
    is_feature = entries.cells.str.contains(_FEATURE).to_numpy()
    if is_feature.all():  # a sparse matrix of labels, as "class:1"
        return _of_labels(table, entries, "pairs")
    if (_from_first(entries, is_feature) != is_feature).any():
        return table
    return _of_labels(table, entries.kept(~is_feature).split(","))


def _from_first(entries: Entries, mask: np.ndarray) -> np.ndarray:
    """Marks each row's entries from its first marked one on."""
    positions = np.arange(len(mask))
    last_marked = np.maximum.accumulate(np.where(mask, positions, -1))
    return last_marked >= positions - entries.places


def _has_line_of_sizes(table: Table) -> bool:
    """The Extreme Classification Repository starts a file with its numbers of rows and columns."""
    sizes = [cell or "" for cell in table.row(0)]
    return len(sizes) in (2, 3) and "".join(sizes).isdecimal() and sizes[0] == str(table.height - 1)


def _of_labels(table: Table, labels: Entries, layout: str = "rows") -> Table:
    lists = gathered(labels.cells, np.bincount(labels.rows, minlength=table.height))
    about = {"options": OF_LABELS | {"delimiter"}, "delimiter": table.delimiter}
    fixed = Fixed(layout, (0,))
    return table_of(table.source, [lists], table.lines, has_ids=False, fixed=fixed, **about)
