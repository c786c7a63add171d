"""Numbers that stand beside labels: scores, ranks and grades, and libsvm's features."""

from __future__ import annotations

from collections.abc import Container

import numpy as np
import polars as pl

from sklearn_hier._arrays import first_of_runs, places_in_rows, row_offsets
from sklearn_hier.io._advice import option
from sklearn_hier.io._entries import Entries, entries_of
from sklearn_hier.io._headings import says, stem
from sklearn_hier.io._roles import Roles
from sklearn_hier.io._table import Table, as_numbers, factorized, is_whole

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = rf"\S+:{_NUMBER}"
_FEATURE = rf"^(\d+|qid):{_NUMBER}$"
_LARGEST_GRADE = 10
_SAMPLE = 2000

#: The labels; a number for each, if there are any; and "rows", "scores", "ranks" or "grades".
Numbered = tuple[Entries, np.ndarray | None, str]


def without_features(table: Table, entries: Entries) -> tuple[Table, Entries]:
    """The labels of a libsvm file, which come first with commas between them; or of fastText's."""
    if (marked := entries.cells.str.starts_with("__label__").to_numpy()).any():
        return table, entries.kept(marked)
    features = entries.cells.str.contains(_FEATURE).to_numpy()
    if not features.any():
        return table, entries
    sizes = entries.cells.filter(pl.Series(entries.rows == 0)).to_list()
    if (
        len(sizes) in (2, 3)
        and all(map(str.isdecimal, sizes))
        and int(sizes[0]) == table.height - 1
    ):
        table.source.note(1, "the sizes on the first line are passed over.")
        table, below = table.taken(slice(1, None)), entries.rows > 0
        entries, features = entries._replace(rows=entries.rows - 1).kept(below), features[below]
    if features.all():  # a sparse matrix of labels
        return table, entries
    after_feature = np.append(False, features[:-1]) & (entries.places > 0)
    if (after_feature & ~features).any():
        return table, entries
    return table, entries.kept(~features).split(",")


def find_numbers(
    table: Table, roles: Roles, ids: pl.Series | None, entries: Entries, known: Container[str]
) -> Numbered:
    """Take the numbers out from among the labels, wherever the layout has put them."""
    source = table.source
    layout = source.layout or table.layout
    if source.is_truth and source.layout in ("scores", "ranks", "pairs"):
        layout = table.layout
    name = ""
    if roles.labels and roles.scores:
        found, name = (
            _beside(table, entries, entries_of(table, roles.scores)),
            table.name(roles.scores[0]),
        )
    elif layout == "rows" or (layout == "long" and len(roles.labels) == 1):
        found = None
    else:
        entries = entries_of(table, roles.scores) if roles.scores else entries
        forced = layout in ("long", "scores", "ranks", "pairs") or bool(
            roles.scores or source.wants_scores
        )
        answers = _without_absent(entries)
        found = _in_pairs(table, answers, known, forced)
        if found is None and (found := _in_turn(table, roles, ids, answers, known, forced)):
            name = table.name(roles.labels[-1]) if len(roles.labels) == 2 else ""
        if found is None and forced and len(answers.rows):
            reason = "expected a number with each label: as a:0.9, or in the cell after it."
            raise source.error(table.lines[answers.rows[0]], reason)
    if found is None:
        return entries, None, "rows"
    entries, numbers = found
    for place in np.flatnonzero(np.isnan(numbers))[:1].tolist():
        reason = f"the score of {entries.cells[place]!r} is NaN."
        raise source.error(table.lines[entries.rows[place]], reason)
    one_a_row = len(entries.rows) == table.height and table.layout != "pairs"
    if source.is_truth:
        return entries, numbers, _as_grades(table, ids, numbers, name, one_a_row)
    if layout in ("scores", "ranks"):
        return entries, numbers, layout
    if says(name, "loss"):
        raise source.error(
            table.lines[0],
            f"is a lower {name!r} better? If so, pass {source.advice('layout', 'ranks')}; if a "
            f"higher one is, {source.advice('layout', 'scores')}.",
        )
    if (
        says(name, "rank", "score")
        or source.wants_scores
        or not one_a_row
        or ids is None
        or not is_whole(numbers)
    ):
        return entries, numbers, "ranks" if says(name, "rank") else "scores"
    return entries, numbers, _ranks_or_scores(table, ids, numbers, name and not roles.chosen)


def _without_absent(entries: Entries) -> Entries:
    """A row that only says "?" has no number, whatever the layout."""
    marks = (entries.cells == "?").to_numpy()
    return (
        entries.kept(~marks | (np.bincount(entries.rows)[entries.rows] > 1))
        if marks.any()
        else entries
    )


def _beside(table: Table, labels: Entries, scores: Entries) -> tuple[Entries, np.ndarray]:
    counts = (np.bincount(side.rows, minlength=table.height) for side in (labels, scores))
    numbers = as_numbers(scores.cells)
    for row in np.flatnonzero(np.not_equal(*counts))[:1] if numbers is not None else [0]:
        raise table.source.error(table.lines[row], "expected one number for each label.")
    assert numbers is not None
    return labels, numbers


def _any_known(cells: pl.Series, known: Container[str]) -> bool:
    return any(cell in known for cell in cells.gather_every(len(cells) // _SAMPLE + 1))


def _in_pairs(
    table: Table, entries: Entries, known: Container[str], forced: bool
) -> tuple[Entries, np.ndarray] | None:
    """``a:0.9 b:0.4``. Codes such as GO:0008150 are made alike, so there must be a sign."""
    if table.layout == "pairs" or not entries.all_match(rf":{_NUMBER}$"):
        return None
    if entries.all_match(rf"^{_PAIR}(?:[\s,;]+{_PAIR})*$"):
        pair = rf"[^\s,;]+?:{_NUMBER}(?:[\s,;]|$)"
        entries = entries.spread_over(entries.cells.str.extract_all(pair))
    parts = entries.cells.str.strip_chars(" \t,;").str.extract_groups("(?s)^(.*):(.*)$")
    labels, texts = parts.struct.field("1").str.strip_chars(), parts.struct.field("2")
    numbers = as_numbers(texts)
    if numbers is None or (not forced and _any_known(entries.cells, known)):
        return None
    if table.source.is_truth:
        signs = (numbers == 1).all() and labels.n_unique() > 1 and entries.all_match(_FEATURE)
    else:
        signs = _any_known(labels, known) or (not is_whole(numbers) and labels.n_unique() > 1)
    return (Entries(entries.rows, labels), numbers) if forced or signs else None


def _in_turn(
    table: Table,
    roles: Roles,
    ids: pl.Series | None,
    entries: Entries,
    known: Container[str],
    forced: bool,
) -> tuple[Entries, np.ndarray] | None:
    """``a, 0.9, b, 0.4``; which, with one pair a row, is the long layout."""
    source, counts = table.source, np.bincount(entries.rows)
    if not len(counts) or (counts % 2).any():
        return None
    labels, cells = (entries.cells.gather_every(2, start) for start in (0, 1))
    names = [table.name(place) for place in roles.labels[:2]]
    if len(roles.labels) == 2 and says(names[0], "score", "rank"):
        labels, cells, names = cells, labels, names[::-1]
    numbers = as_numbers(cells)
    if numbers is None or not len(numbers):
        return None
    found = Entries(entries.rows[::2], labels), numbers
    if not forced and counts.max() > 2 and not _take_turns(table, roles, labels, known):
        return None
    if forced or (len(names) == 2 and len(set(map(stem, names)) - {""}) == 2):
        return found
    if len(names) == 2 and stem(names[0]) == stem(names[1]) != "":
        return None
    recur = ids is not None and counts.max() == 2 and ids.n_unique() < len(ids)
    label_numbers, whole = as_numbers(labels), is_whole(numbers)
    if source.is_truth:
        small = np.abs(numbers).max() <= (_LARGEST_GRADE if whole else 1)
        apart = label_numbers is None or np.abs(label_numbers).max() > _LARGEST_GRADE
        in_lists = table.typed and len(roles.labels) == 1 and label_numbers is None
        sign = recur or label_numbers is None or (source.ranked and np.isin(numbers, (0, 1)).all())
        return found if small and apart and sign and (counts.max() == 2 or in_lists) else None
    if recur or (not whole and label_numbers is not None and is_whole(label_numbers)):
        return found
    if _any_known(cells, known) or (whole and label_numbers is not None):
        return None
    if label_numbers is None or numbers.min() < 0 or numbers.max() <= 1:
        return found
    raise source.error(
        table.lines[0],
        f"is {cells[0]!r} a label, or the score of {labels[0]!r}? Pass "
        f"{source.advice('layout', 'rows')} or {source.advice('layout', 'scores')}.",
    )


def _take_turns(table: Table, roles: Roles, labels: pl.Series, known: Container[str]) -> bool:
    """Whether every other cell is a label, unlike in a label with a score for each class."""
    stems = {stem(table.name(place)) for place in roles.labels} - {""}
    numbers = labels.head(_SAMPLE).cast(pl.Float64, strict=False)
    scores = labels.head(_SAMPLE).filter((numbers > 0) & (numbers < 1))
    return len(stems) <= 2 and not (
        numbers.null_count() and len(scores) and not _any_known(scores, known)
    )


def _by_document(ids: pl.Series, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each document's numbers in the file's order; the same sorted; and their places within it."""
    owners = factorized(ids)[1]
    order = np.argsort(owners, kind="stable")
    places = places_in_rows(row_offsets(owners))
    return numbers[order], numbers[np.lexsort((numbers, owners))], places


def _ranks_or_scores(table: Table, ids: pl.Series, numbers: np.ndarray, named: object) -> str:
    """Whole numbers could be either, and the two order the labels in opposite ways."""
    given, rising, places = _by_document(ids, numbers)
    steps = np.diff(given)[places[1:] > 0]
    is_count = np.ptp(rising - places) == 0 and rising[0] in (0, 1)
    falls = len(steps) > 0 and (steps < 0).all()
    if is_count and not falls and (rising[0] == 1 or places.max() > 1):
        return "ranks"
    distinct = (first_of_runs(rising) | (places == 0)).all()
    if not (is_count or named or (distinct and len(steps) > 0 and (steps > 0).all())):
        return "scores"
    source = table.source
    raise source.error(
        table.lines[0],
        "are these whole numbers ranks, where the lowest is best, or scores, where the highest is? "
        f"Pass {source.advice('layout', 'ranks')} or {source.advice('layout', 'scores')}; if they "
        f"are neither, name the column of labels with {option('pred_column')}.",
    )


def _as_grades(
    table: Table, ids: pl.Series | None, numbers: np.ndarray, name: str, one_a_row: bool
) -> str:
    """A truth's numbers say which labels are true, so they must plainly be grades."""
    source = table.source
    if says(name, "rank"):
        return "ranks"
    if is_whole(numbers) and (numbers.min() >= 1 or says(name, "score") or not one_a_row):
        return "grades"
    if (
        is_whole(numbers)
        and ids is not None
        and (source.ranked or (not name and numbers.max() == 1))
    ):
        _, rising, places = _by_document(ids, numbers)
        if (rising != places).any() or places.max() == 1:
            return "grades"
    raise source.error(
        table.lines[0],
        f"each label has a number, such as {numbers[0]:g}, that is no grade of relevance. If this "
        f"is the truth, name the column of labels with {source.label_option}, or pass "
        f"{source.advice('layout', 'rows')} if the numbers are labels too.",
    )
