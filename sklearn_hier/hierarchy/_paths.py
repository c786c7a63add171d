"""Paths from the top of a tree, as rows of steps or as delimited text.

A path is a tuple of strings, and each of its prefixes is a class. So "Other" under two parents is
two classes, and the result is always a tree. Padding may end a path. In the middle it is a gap,
which is refused, because closing it would move a class up a level.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Container, Iterable
from typing import Any

import numpy as np

from sklearn_hier._labels import (
    MISSING_MARKS,
    PADDING_ID,
    ROW_TYPES,
    WORDLIKE_MARKS,
    Label,
    LabelRows,
    distinct_labels,
    factorize,
    plain,
    sorted_order,
)
from sklearn_hier._utils.arrays import offsets
from sklearn_hier.exceptions import HierarchyError
from sklearn_hier.hierarchy._edges import NamedGraph, check_depth, check_nodes
from sklearn_hier.hierarchy._graph import Graph

SEPARATORS = ("::", "->", ">", "/")
_RARER_SEPARATORS = ("|", ";", "\\", "--", ".", ":")


def separator_in(label: str, separators: Iterable[str] = SEPARATORS) -> str | None:
    """The first of the separators that stands inside a label."""
    return next((mark for mark in separators if mark in label[1:-1]), None)


def as_path(steps: Any) -> Path | None:
    """A row of steps as a node: a tuple of strings without padding. None if it is empty."""
    if isinstance(steps, set | frozenset):
        raise ValueError(f"The path {steps!r:.80} is a set, which has no order; use a list.")
    path = [plain(step) for step in (steps if isinstance(steps, ROW_TYPES) else [steps])]
    while path and path[-1] is None:
        path.pop()
    if None in path:
        raise ValueError(
            f"The path {list(steps)!r:.120} has a gap. Padding may only end a path: fill the "
            "missing level or close the gap."
        )
    if any(isinstance(step, ROW_TYPES) for step in path):
        raise ValueError(f"{steps!r:.80} is not a path; each step must be a string or an integer.")
    # Steps become text, so that a path is the same from a table of integers as from a file.
    return tuple(map(str, path)) or None


def read_paths(y: Any, kinds: set[type] | None = None) -> tuple[LabelRows, bool]:
    """Read 1-D, 2-D, ragged or 3-D paths; also say whether a sample holds a list of paths.

    `kinds` are the types of the samples, if the caller has found them already.
    """
    if isinstance(y, np.ndarray) and y.ndim in (2, 3) and y.dtype.kind in "Uiu" and y.size:
        per_sample = y.shape[1] if y.ndim == 3 else 1
        distinct, codes = _distinct_rows(y.reshape(-1, y.shape[-1]))
        indptr = np.arange(len(y) + 1) * per_sample
        return LabelRows(_as_paths(distinct), indptr, codes), y.ndim == 3

    is_table = isinstance(y, np.ndarray) and y.ndim == 2 and y.size > 0
    if is_table:
        rows = y
    elif isinstance(y, np.ndarray):
        rows = y.tolist()
    else:
        rows = list(y)
    if is_table or (kinds or set(map(type, rows))) <= {list, tuple}:
        try:
            distinct, codes = factorize(zip(*y.T.tolist()) if is_table else map(tuple, rows))
        except TypeError:  # the steps are lists, so each row holds several paths
            pass
        else:
            if not any(row and isinstance(row[0], tuple) for row in distinct):
                return LabelRows(_as_paths(distinct), np.arange(len(rows) + 1), codes), False
    several = [_holds_paths(row) for row in rows]
    samples = [row if many else [row] for row, many in zip(rows, several)]
    distinct, codes = factorize(map(as_path, itertools.chain.from_iterable(samples)))
    return LabelRows(distinct, offsets([len(sample) for sample in samples]), codes), any(several)


def _holds_paths(row: Any) -> bool:
    if isinstance(row, set | frozenset) and not row:
        return True
    return isinstance(row, ROW_TYPES) and any(isinstance(item, ROW_TYPES) for item in row)


def _distinct_rows(table: np.ndarray) -> tuple[list[tuple[Any, ...]], np.ndarray]:
    # Hashing a row's bytes is several times quicker than making a string of each step.
    raw = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()
    distinct, codes = factorize(raw.tolist())
    rows = np.frombuffer(b"".join(distinct), dtype=table.dtype).reshape(len(distinct), -1)
    return list(zip(*rows.T.astype(str, copy=False).tolist())), codes


def _as_paths(rows: list[tuple[Any, ...]]) -> list[Path | None]:
    if set(map(type, itertools.chain.from_iterable(rows))) == {str}:
        return [row if row and "" not in row else as_path(row) for row in rows]
    return [as_path(row) for row in rows]


def path_tree(paths: Iterable[Path | None]) -> NamedGraph:
    """The tree of all prefixes of the paths, under an added root."""
    rows = list(dict.fromkeys(filter(None, paths)))  # The two sides have most paths in common.
    if not rows:
        raise HierarchyError("The hierarchy is empty; give at least one path.")
    steps, codes = factorize(itertools.chain.from_iterable(rows))
    ranks = np.argsort(sorted_order(steps))[codes]
    bounds = offsets(list(map(len, rows)))
    lengths = np.diff(bounds)
    check_depth(lengths.max())
    names: list[Label] = [None]
    parents, sizes = [], [1]  # by generation
    active = np.arange(len(rows))  # the rows that have a step at this depth
    node = np.zeros(len(rows), dtype=np.int64)  # the one that each row has reached
    for depth in range(1, lengths.max() + 1):
        active = active[lengths[active] >= depth]
        keys = node[active] * len(steps) + ranks[bounds[active] + depth - 1]  # parent, then step
        distinct, first, which = np.unique(keys, return_index=True, return_inverse=True)
        node[active] = len(names) + which
        names += [rows[row][:depth] for row in active[first].tolist()]
        check_nodes(len(names))
        parents.append(distinct // len(steps))
        sizes.append(len(distinct))
    # The root has no parent, and every other node has one.
    indptr = np.append(0, np.arange(len(names)))
    return NamedGraph(names, Graph(indptr, np.concatenate(parents), offsets(sizes)), {})


def declared_paths(rows: Any) -> list[Path]:
    """The paths that rows of steps give to a hierarchy."""
    paths = list(filter(None, read_paths(rows)[0].names))
    marks = padding_marks(paths)
    return [without_padding(path, marks) for path in paths] if marks else paths


def split_delimited(labels: Iterable[Any], sep: str) -> tuple[set[Path], dict[Label, Label]]:
    """The paths in delimited labels, and the spellings that differ from a path's plain one."""
    if isinstance(labels, str) or not sep:
        raise HierarchyError("Give a list of labels and a separator: (['A/a', 'A/b'], sep='/').")
    paths = set()
    spelt: dict[str, Path] = {}
    for label in map(plain, distinct_labels(labels)):
        if label is None:
            continue
        if not isinstance(label, str):
            raise HierarchyError(f"The delimited label {label!r} is not text; pass strings.")
        parts = label.split(sep)
        path: Path = ()
        for count, step in enumerate(map(str.strip, parts), 1):
            if step:
                path = (*path, step)
            elif 1 < count < len(parts):
                raise HierarchyError(f"The label {label!r} has an empty step; fill or remove it.")
            if path:
                typed = sep.join(parts[:count])
                spelt[typed] = spelt[typed.strip()] = path
        paths.add(path)
    _check_separator(paths, sep)
    if marks := padding_marks(paths):
        # A label of marks alone has nothing to stand for, so it stays a class.
        paths = {without_padding(path, marks) or path[:1] for path in paths}
        spelt = {typed: without_padding(path, marks) or path[:1] for typed, path in spelt.items()}
    names = {typed: sep.join(path) for typed, path in spelt.items()}
    return paths, {typed: name for typed, name in names.items() if typed != name}


def _check_separator(paths: set[Path], sep: str) -> None:
    """Refuse a separator if another is in at least twice as many labels."""
    n_split = sum(len(path) > 1 for path in paths)
    if 2 * n_split > len(paths):
        return
    for other in (*SEPARATORS, *_RARER_SEPARATORS):
        having = [path for path in paths if any(other in step[1:-1] for step in path)]
        if having and len(having) >= 2 * n_split:
            found = f"Only {n_split:,} of {len(paths):,} labels have" if n_split else "No label has"
            raise HierarchyError(
                f"{found} the separator {sep!r}, but {sep.join(min(having))!r} has {other!r}. "
                "Pass that separator; or, if it is a part of the names, give the classes and "
                "their edges to Hierarchy(edges, nodes=labels)."
            )


# --------------------------------------------------------------------------------------------------
# Steps of paths that only fill a level, such as "-", "NA" or "s__".
# --------------------------------------------------------------------------------------------------


Path = tuple[str, ...]
_MARKS = MISSING_MARKS | {str(PADDING_ID)}


def marks_among(steps: Iterable[str]) -> set[str]:
    """Those of the steps that stand for no value."""
    return {step for step in set(steps) if step.strip() in _MARKS}


def could_be_a_name(mark: str) -> bool:
    """Whether people also give this name to real classes, as "NA" to North America."""
    return mark in WORDLIKE_MARKS


def without_padding(path: Path, marks: Container[str], classes: Container[Path] = ()) -> Path:
    """The path without the marks that end it. One that makes it one of the `classes` stays."""
    end = len(path)
    while end and path[end - 1] in marks and path[:end] not in classes:
        end -= 1
    return path[:end]


def padding_marks(paths: Collection[Path]) -> set[str]:
    """The marks that are padding in the paths from which a hierarchy is built.

    One that could be a name is a class, unless it somewhere ends a path without a real sibling.
    """
    marks = marks_among(itertools.chain.from_iterable(paths))
    names = set(filter(could_be_a_name, marks))
    if not names:
        return marks
    above_a_class: set[Path] = set()
    for path in paths:
        above_a_class.update(path[:i] for i, step in enumerate(path) if step not in marks)
    for path in paths:
        for i in range(len(without_padding(path, marks)), len(path)):
            if path[:i] not in above_a_class:
                names.discard(path[i])
    return marks - names
