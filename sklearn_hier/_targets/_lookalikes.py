"""Input that fits one form, but is plainly meant as another, and so would be scored wrongly."""

from __future__ import annotations

import itertools
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from sklearn_hier._labels import PADDING_ID, Label, LabelRows, listed
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._paths import separator_in

_ROWS_JUDGED = 1000
_FEWEST_TOKENS = 3
_SENTENCES_JUDGED = 200
_MANY_TOKENS = 30
_FOR_TOKENS = (
    "For a label for each token, flatten both sides, as with .ravel() or itertools.chain. For "
    "label sets, pass a list of sets."
)


def _some_columns(rows: LabelRows, width: int) -> list[list[Label]]:
    """The columns of a table, over rows spread evenly through it."""
    table = rows.codes.reshape(-1, width)
    columns = table[:: len(table) // _ROWS_JUDGED + 1].T.tolist()
    return [[rows.names[code] for code in column] for column in columns]


def _are_bits(values: set[Label]) -> bool:
    return values <= {0, 1} or values <= {"0", "1"}


def check_not_indicators(
    rows: LabelRows,
    width: int,
    header: Sequence[Label] | None,
    what: str,
    classes: Sequence[Label] | None,
) -> None:
    """Refuse, as label sets, a table of miscoded indicators or one with a column of ids."""
    values = set(rows.names) - {None, PADDING_ID}
    if not values:
        return
    are_bits = _are_bits(values) or values == {-1, 1}
    columns = _some_columns(rows, width)
    if are_bits and PADDING_ID in rows.names:  # padded labels, unlike masked bits, never repeat
        are_bits = any(row.count(value) > 1 for row in zip(*columns) for value in values)
    has_a_column_a_class = classes is not None and len(classes) == width
    are_counts = (
        has_a_column_a_class
        and values.isdisjoint(classes or ())
        and all(type(value) is int for value in values)
    )
    if are_bits or are_counts:
        raise ValueError(
            f"{what} looks like an indicator matrix, but holds {listed(rows.names)}. Indicators "
            "must be the numbers 0 and 1, with none missing; for label sets, pass a list of sets."
        )
    binary = [_are_bits(set(column)) for column in columns]
    repeats = any(len(set(row)) < len(row) for row in zip(*itertools.compress(columns, binary)))
    kinds = [set(map(type, column)) - {type(None)} for column in columns]
    if not all(binary) and (repeats or (header and any(binary))):
        odd, others = binary.index(False), "0/1 indicators"
    elif {int} in kinds and {str} in kinds:
        odd, others = kinds.index({int}), "labels that are text"
    else:
        _check_not_sequences(columns, values, what)
        return
    raise ValueError(
        f"Column {header[odd] if header else odd!r} of {what} holds "
        f"{listed(dict.fromkeys(columns[odd]), 3)}, beside {others}. If these are ids, leave the "
        "column out; for label sets, pass a list of sets."
    )


def _check_not_sequences(columns: list[list[Label]], values: set[Label], what: str) -> None:
    """Refuse rows of class ids with a place for each token, which as sets would nearly all match.

    Such a row has more ids than there are classes, or most of its ids are repeats.
    """
    if not all(type(value) is int for value in values) or len(columns) < _FEWEST_TOKENS:
        return
    rows = [[value for value in row if value in values] for row in zip(*columns)]
    n_ids, n_distinct = sum(map(len, rows)), sum(len(set(row)) for row in rows)
    if max(map(len, rows)) > len(values) or n_ids > 2 * n_distinct:
        raise ValueError(
            f"The rows of {what} repeat their class ids, so they are no label sets. {_FOR_TOKENS}"
        )


def check_not_sentences(true: LabelRows, predictions: Sequence[LabelRows], hierarchy: Any) -> None:
    """Refuse a truth with a tag for each token. As sets, tags in the wrong places would match.

    A list of labels may repeat one by accident. Sentences do so often, and their predictions have
    just their lengths; or, if those were cut short, most of their tags are repeats.
    """
    n_rows = len(true.indptr) - 1
    rows = []
    for row in range(0, n_rows, n_rows // _SENTENCES_JUDGED + 1):
        codes = true.codes[true.indptr[row] : true.indptr[row + 1]].tolist()
        labels = [true.names[code] for code in codes if true.names[code] is not None]
        if len(labels) >= _FEWEST_TOKENS:
            rows.append(labels)
    repeating = [row for row in rows if len(set(row)) < len(row)]
    if not repeating:
        return
    is_aligned = any(np.array_equal(true.indptr, pred.indptr) for pred in predictions)
    n_tokens, n_distinct = sum(map(len, rows)), sum(len(set(row)) for row in rows)
    # A quarter of the rows.
    often_repeats = 4 * len(repeating) >= len(rows)
    mostly_repeats = n_tokens >= _MANY_TOKENS and n_tokens > 2 * n_distinct
    if not (mostly_repeats or (is_aligned and often_repeats)):
        return
    # A short path is often filled up with copies of its last step.
    if not are_levels(list(itertools.zip_longest(*rows)), hierarchy):
        raise ValueError(
            f"The rows of y_true repeat their labels, as in {listed(repeating[0])}, so they look "
            f"like sentences of tags and not like label sets. {_FOR_TOKENS}"
        )


def check_not_grades(true: LabelRows, class_counts: Container[int]) -> None:
    """Refuse a truth with a whole number for each class, such as a grade or a count.

    Read as class ids, each row would hold about every class, so that any ranking is perfect.
    `class_counts` has the number of classes, by each argument that tells it.
    """
    lengths = np.diff(true.indptr)
    width = int(lengths.max(initial=0))
    if width < 2 or lengths.min() < width or not all(type(name) is int for name in true.names):
        return
    has_room_for_all_values = len(lengths) > 1 and width == len(true.names) >= _FEWEST_TOKENS
    if width in class_counts or has_room_for_all_values:
        raise ValueError(
            f"y_true has a whole number for each of {width:,} classes, such as "
            f"{listed(true.names, 3)}, so it looks like grades or counts. Indicators must be 0 and "
            "1, as y_true > 0 gives; mean_ndcg takes grades. For label sets, pass a list of sets."
        )


def check_no_id_column(
    scores: Any, names: Sequence[Label], known: Container[Label], what: str
) -> None:
    """Refuse a column that no sample has as a label, and that counts rows instead of scoring."""
    if not isinstance(scores, np.ndarray) or len(scores) < 2:
        return
    part = scores[:_ROWS_JUDGED]
    counting = np.flatnonzero((part == np.round(part)).all(axis=0) & np.isfinite(part).all(axis=0))
    binary = ((part == 0) | (part == 1)).all(axis=0)
    if len(counting) == len(names) and binary.sum() != len(names) - 1:
        return  # ranks or votes
    for place in counting.tolist():
        all_differ = len(set(part[:, place])) == len(part)
        could_be_scores = binary[place] and len(part) == 2  # one 0 and one 1
        if names[place] not in known and all_differ and not could_be_scores:
            raise ValueError(
                f"Column {names[place]!r} of {what} looks like ids, not scores. Leave it out; or, "
                "if it is a class, list all the classes in classes=."
            )


def are_levels(columns: Sequence[Sequence[Label]], hierarchy: Any = None) -> bool:
    """Whether each column of a table lies under the one before."""
    steps = {
        (upper, lower)
        for left, right in itertools.pairwise(columns)
        for upper, lower in zip(left, right)
        if lower is not None and upper != lower
    }
    if not steps or any(upper is None for upper, _ in steps):
        return False
    if isinstance(hierarchy, Hierarchy):
        return all(low in hierarchy and up in hierarchy.ancestors(low) for up, low in steps)
    tops, lowers = set(columns[0]), {lower for _, lower in steps}
    few_tops = 1 < len(tops) <= len(columns[0]) / 2 and tops.isdisjoint(lowers)
    mostly_filled = 2 * sum(step is not None for step in columns[1]) > len(columns[1])
    return few_tops and mostly_filled and len(steps) <= 1.5 * len(lowers)  # "Other" may recur


def check_not_levels(rows: LabelRows, width: int, what: str, hierarchy: Any) -> None:
    """Refuse the levels of paths as label sets."""
    if are_levels(_some_columns(rows, width), hierarchy):
        raise ValueError(
            f"The columns of {what} look like the levels of paths, which a flat measure would "
            'count as separate labels. Pass hierarchy="paths", or only the last label of each '
            "row; for label sets, pass a list of sets."
        )


def check_not_delimited(labels: list[Any], what: str) -> None:
    for label in dict.fromkeys(labels):
        if isinstance(label, str) and separator_in(label):
            raise ValueError(
                f"{what} holds {label!r}, which would be a path of one step. Split it into a list "
                "of steps, or use Hierarchy.from_delimited."
            )


def check_not_leaves(
    paths: list[Label], others: list[Label], what: str, bare: bool, hierarchy: Any
) -> None:
    """Refuse paths of one step that are rather the last steps of the other side's paths."""
    if any(len(path) > 1 for path in paths) or all(len(path) == 1 for path in others):
        return
    tops = {path[0] for path in others}
    if isinstance(hierarchy, Hierarchy):
        tops.update(path[0] for path in hierarchy.children(None))
    strays = {path[0] for path in paths} - tops
    deeper = strays.intersection(step for path in others for step in path[1:])
    if deeper or (bare and len(strays) == len(paths) > 0):
        raise ValueError(
            f"{what} has the bare labels {listed(sorted(deeper or strays), 3)} where the other "
            "side has whole paths. Write each as its path from the top, or give both sides as "
            "labels, with a Hierarchy of their edges."
        )


def check_not_printed(true_paths: list[Label], paths: list[Label], what: str) -> None:
    """An estimator that casts its target to strings predicts "1.0" for 1."""
    true_tops, tops = ({path[0] for path in side} for side in (true_paths, paths))
    if tops.isdisjoint(true_tops) and any(f"{top}.0" in tops for top in true_tops):
        raise ValueError(
            f"{what} has the steps {listed(sorted(tops), 2)} where y_true has whole numbers: "
            "floats were turned into strings. Train on integers or strings."
        )
