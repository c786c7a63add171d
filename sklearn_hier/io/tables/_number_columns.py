"""Which numbers beside the labels are their scores, ranks or grades?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sklearn_hier._utils.arrays import places_in_rows, row_offsets
from sklearn_hier.io.tables._columns import Column, places_of
from sklearn_hier.io.tables._entries import PAIR_CELL, entries_of, split_pairs
from sklearn_hier.io.tables._roles import Choice, Evidence, Roles, proved
from sklearn_hier.io.tables._table import as_numbers, is_list, is_whole

Columns = Sequence[Column]
_LARGEST_GRADE = 10
_ROWS_FOR_GRAMMAR = 200  # the rest are held to it when they are read


def _is_headed_score(column: Column) -> bool:
    return column.is_headed("score") and (column.is_numeric or is_list(column.cells))


def _is_unknown_real(column: Column, evidence: Evidence) -> bool:
    """Whether it holds fractions that are no codes, such as those of ICD-9."""
    return column.is_probability or (column.is_real and not evidence.known.witnesses(column))


def _could_be_grades(column: Column) -> bool:
    is_of_integers = column.is_numeric and not column.is_real
    return is_of_integers and np.abs(column.given_numbers).max() <= _LARGEST_GRADE


def counts_up(column: Column, evidence: Evidence) -> bool:
    """Whether it numbers each id's rows from 0 or from 1, as ranks do."""
    if evidence.ids is None or not evidence.ids_recur or column.is_real:
        return False
    owners, numbers = evidence.ids.distinct.codes, column.numbers
    if np.isnan(numbers).any() or numbers.min() not in (0, 1):
        return False
    places = places_in_rows(row_offsets(np.sort(owners)))
    if (numbers[np.lexsort((numbers, owners))] != places + numbers.min()).any():
        return False
    # Whole scores can count down; and 0 beside 1 can be "wrong" beside "right".
    steps = np.diff(numbers[np.argsort(owners, kind="stable")])[places[1:] > 0]
    return not (steps < 0).all() and numbers.max() > 1


def _varies_within_ids(column: Column, evidence: Evidence) -> bool:
    if evidence.ids is None or not evidence.ids_recur or not column.is_numeric:
        return False
    owners, one_of_each = evidence.ids.distinct.codes, np.zeros(evidence.ids.n_distinct)
    one_of_each[owners] = column.numbers
    return bool((one_of_each[owners] != column.numbers).any())


def is_no_label(column: Column, columns: Columns, evidence: Evidence) -> bool:
    """Whether its heading or its numbers rule that out."""
    if not column.is_numeric:
        return _is_headed_score(column)
    if column.is_headed("label", "true", "pred") and not column.is_probability:
        return False
    if column.is_headed("score", "order") or column.is_probability or counts_up(column, evidence):
        return True
    is_beside_words = not all(other.is_numeric for other in columns)
    return is_beside_words and _is_unknown_real(column, evidence)


def proved_numbers(labels: Columns, others: Columns, evidence: Evidence) -> list[Columns]:
    """The groups of columns that are shown to hold a number for each label. The first rule that
    finds any decides."""
    if len(labels) > 1:
        headed = [column for column in others if _is_headed_score(column)]
        return [headed] if len(headed) == len(labels) and not evidence.source.is_truth else []
    others = [column for column in others if is_list(column.cells) == is_list(labels[0].cells)]
    rules = [_headed_scores, _numbers_said_to_be_there, _only_column_of_reals, _ranks]
    if evidence.source.is_truth:
        rules = [_grades, _numbers_said_to_be_there, _ranks]
    for rule in rules:
        if found := rule(labels[0], others, evidence):
            return [[column] for column in found]
    return []


def _headed_scores(labels: Column, others: Columns, evidence: Evidence) -> Columns:
    return [column for column in others if _is_headed_score(column)]


def _numbers_said_to_be_there(labels: Column, others: Columns, evidence: Evidence) -> Columns:
    if not evidence.is_said_to_have_numbers:
        return []
    return [x for x in others if x.is_real] or [x for x in others if x.is_numeric]


def _only_column_of_reals(labels: Column, others: Columns, evidence: Evidence) -> Columns:
    reals = [x for x in others if x.is_nameless and _is_unknown_real(x, evidence)]
    if len(reals) != 1:
        return []
    could_be_a_label = labels.is_real and not reals[0].is_probability and not evidence.ids_recur
    return [] if could_be_a_label else reals


def _ranks(labels: Column, others: Columns, evidence: Evidence) -> Columns:
    return [column for column in others if counts_up(column, evidence)][:1]


def _grades(labels: Column, others: Columns, evidence: Evidence) -> Columns:
    """Small whole numbers under a usual heading; in judgements of relevance, also under none."""
    is_judged = evidence.source.ranked
    small = [column for column in others if _could_be_grades(column)]
    return [x for x in small if x.is_headed("score") or (is_judged and x.is_nameless)]


def scores_or_ranks(labels: Columns, numbers: Columns, evidence: Evidence) -> Choice:
    """Which way the numbers run that are known to belong to the labels."""
    source, column = evidence.source, numbers[0]
    if source.layout in ("scores", "ranks"):
        return proved(source.layout, labels, numbers)
    if source.is_truth and (source.score_column or _grades(labels[0], numbers, evidence)):
        return proved("scores", labels, numbers)
    if not column.is_headed("score") and counts_up(column, evidence):
        return proved("ranks", labels, numbers)
    if column.is_headed("order"):
        ways = [Roles(layout, labels, numbers) for layout in ("ranks", "scores")]
        return Choice(ways, f"is a lower number in {column} better?")
    return proved("scores", labels, numbers)


def could_count(column: Column, evidence: Evidence) -> bool:
    """Whether numbers under a heading that proves nothing could yet order or select the labels."""
    if not evidence.source.is_truth:
        return _varies_within_ids(column, evidence) or (evidence.source.is_cut and column.is_real)
    if column.is_headed("score") and column.is_numeric:
        return True
    could_select = _could_be_grades(column) and column.given_numbers.max() <= 2
    return could_select and _varies_within_ids(column, evidence)


def possible_numbers(labels: Columns, unproved: Columns, evidence: Evidence) -> list[Roles]:
    """The readings to offer in which an unproved column has a number for each label."""
    numeric = [column for column in unproved if column.is_numeric and len(labels) == 1]
    if evidence.source.is_truth:
        return [Roles("scores", labels, [x]) for x in numeric if not x.is_real]
    ways = []
    for column in numeric:
        is_lowest_best = column.is_headed("order") and not column.is_probability
        for layout in ("ranks", "scores") if is_lowest_best else ("scores", "ranks"):
            ways.append(Roles(layout, labels, [column]))
    if numeric and len(unproved) > 1:
        ways.append(Roles("pairs", [*labels, *unproved]))
    return ways


def columns_in_turn(columns: Columns, evidence: Evidence) -> Columns:
    """The first columns, as far as labels and reals take turns in them, if they do so twice."""
    count = 0
    for label, number in zip(columns[::2], columns[1::2]):
        is_pair = not label.is_probability and np.array_equal(label.filled, number.filled)
        is_score = number.is_probability
        is_score = is_score or (not label.is_real and _is_unknown_real(number, evidence))
        is_in_the_tail = count > 0 and number.is_numeric and not number.filled.all()
        if not is_pair or not (is_score or is_in_the_tail):
            break
        count += 2
    if count > 2 and count >= len(columns) - 2 and is_list(columns[-1].cells):
        return columns  # the last column holds the ends of very ragged rows
    return columns[:count] if count > 2 else []


def hold_pairs(columns: Columns, evidence: Evidence) -> bool:
    """Whether each label comes with its number, as in a:0.9 or in a list of both."""
    table, known = evidence.table, evidence.known
    entries = entries_of(table.taken(slice(_ROWS_FOR_GRAMMAR)), places_of(columns)).with_values()
    pairs = split_pairs(entries) if len(entries.rows) else None
    if pairs is None:
        return False
    labels, numbers = pairs[0].cells, pairs[1]
    if entries.all_match(PAIR_CELL):  # as codes such as GO:0008150 do too
        if evidence.source.is_truth or any(x in known for x in entries.cells):
            return False
        could_be_scores = not is_whole(numbers) or evidence.is_said_to_have_numbers
        could_be_scores &= not entries.cells.str.contains(r":0\d+$").any()  # as in HP:0000118
        return any(x in known for x in labels) or (could_be_scores and labels.n_unique() > 1)
    if len(columns) > 1:  # columns that take turns have their own rule
        return evidence.is_said_to_have_numbers
    label_numbers = as_numbers(labels)
    if evidence.source.is_truth:
        return table.typed and label_numbers is None and np.abs(numbers).max() <= _LARGEST_GRADE
    if label_numbers is None:
        return not any(cell in known for cell in entries.cells.gather_every(2, 1))
    are_codes = is_whole(label_numbers) or np.abs(numbers).max() <= 1 < label_numbers.max()
    return are_codes and not is_whole(numbers)
