"""Two habits of data that comes in levels: rows of steps, and a word for "no answer".

A hierarchy from `from_delimited` has labels such as "A > a", and takes the row ["A", "a"] for that
label too. A row may also be a set of its labels, so it is read as a path only if it cannot be a
set, and is refused if it could be either.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from sklearn_hier._labels import Label, LabelRows, is_missing
from sklearn_hier._targets._batch import Batch, Output
from sklearn_hier._targets._forms import Target
from sklearn_hier._targets._scores import ScoreTable
from sklearn_hier._utils.arrays import row_numbers
from sklearn_hier._utils.frames import Coded
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._hierarchy import separator_of
from sklearn_hier.hierarchy._marks import Path, marks_among
from sklearn_hier.hierarchy._paths import read_paths

_ROWS_JUDGED = 100
_UNASSIGNED = ("unassigned", "unclassified")  # as QIIME and Kraken write it


def joined_steps(y: Any, what: str, hierarchy: Any, true: Target | None) -> Target | None:
    """Rows of steps as the labels of a delimited hierarchy; None if `y` is anything else."""
    sep = separator_of(hierarchy)
    if sep is None or not _may_be_steps(y, sep):
        return None
    try:
        rows, has_several = read_paths(y)
    except ValueError:  # They are no paths, and the reading as labels will say what is amiss.
        return None
    paths = [tuple(map(str.strip, path or ())) for path in rows.names]
    steps = set(itertools.chain.from_iterable(paths))
    if steps <= {"0", "1"} or any(sep in step for step in steps):  # indicators, or whole labels
        return None
    marks = marks_among(steps)
    paths = [_unpadded(path, marks, hierarchy, sep) for path in paths]
    long_paths = [path for path in paths if len(path) > 1]
    truth_has_steps = true is not None and true.joined
    if all(step in hierarchy for path in paths for step in path):  # Each row is a set of classes.
        if not all(sep.join(path) in hierarchy for path in long_paths):
            return None
        if long_paths and not truth_has_steps:
            raise ValueError(
                f"The row {list(long_paths[0])!r:.80} of {what} could be one path or several "
                f"labels. For paths, pass join_levels({what}, sep={sep!r}); for label sets, pass "
                "a list of sets."
            )
    elif not (truth_has_steps or any(sep.join(path[:2]) in hierarchy for path in long_paths)):
        return None
    if not long_paths and not truth_has_steps and not marks:  # Both readings agree.
        return None
    rows = rows._replace(names=[sep.join(path) or None for path in paths])
    missing = None
    if None in rows.names and not has_several:
        entries = y[:, 0] if getattr(y, "ndim", 1) == 2 else y
        missing = np.fromiter(map(is_missing, entries), dtype=bool, count=len(entries))
    return Target(rows, "sets" if has_several else "labels", missing, joined=True)


def _may_be_steps(y: Any, sep: str) -> bool:
    """A look at the first rows, which spares labels, label sets and indicators a second reading."""
    if getattr(y, "ndim", 1) == 0:
        return False
    if not isinstance(y, list | tuple | np.ndarray) or isinstance(y, LabelRows | Coded):
        return False
    if isinstance(y, np.ndarray) and y.dtype.kind in "biuf" and (y.ndim < 2 or not (y > 1).any()):
        return False
    rows = [row for row in y[:_ROWS_JUDGED] if isinstance(row, list | tuple | np.ndarray)]
    cells = itertools.chain.from_iterable(rows)
    return bool(rows) and not any(isinstance(cell, str) and sep in cell for cell in cells)


def _unpadded(path: Path, marks: set[str], hierarchy: Hierarchy, sep: str) -> Path:
    while path and path[-1] in marks and sep.join(path) not in hierarchy:
        path = path[:-1]
    return path


def unassigned_among(labels: Iterable[Label]) -> set[Label]:
    """Those of the labels, or of the paths of one step, that say that there is no answer."""
    found = set()
    for label in labels:
        word = label[0] if isinstance(label, tuple) and len(label) == 1 else label
        if isinstance(word, str) and word.lower() in _UNASSIGNED:
            found.add(label)
    return found


def without_unassigned(batch: Batch, hierarchy: Any) -> Batch:
    """The batch in which "Unassigned" or "Unclassified", as a whole prediction, is no answer.

    It stays a label if the hierarchy or the truth has it.
    """

    def mended(part: Output) -> Output:
        words = unassigned_among(part.names)
        if words:  # A path of the truth has the word if it starts with it.
            words -= {x[:1] if isinstance(x, tuple) else x for x in batch.true.names}
        if isinstance(hierarchy, Hierarchy):
            words = {word for word in words if word not in hierarchy}
        return _without_words(part, words) if words else part

    outputs = {
        key: list(map(mended, parts)) if key in ("y_pred", "y_score") else parts
        for key, parts in batch.outputs.items()
    }
    return batch._replace(outputs=outputs)


def _without_words(part: Output, words: set[Label]) -> Output:
    """The output without the words, unless they stand beside other labels."""
    if isinstance(part, ScoreTable):
        if not part.listed:
            return part
        indptr, codes = part.matrix.indptr, part.matrix.indices
    else:
        _, indptr, codes = part
    is_word = np.array([name in words for name in part.names])
    is_other = ~is_word & np.array([name is not None for name in part.names])
    rows = row_numbers(indptr)
    if np.isin(rows[is_word[codes]], rows[is_other[codes]]).any():
        return part
    if isinstance(part, ScoreTable):
        return part.columns(np.flatnonzero(~is_word))
    return part._replace(names=[None if name in words else name for name in part.names])
