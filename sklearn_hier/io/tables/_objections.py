"""The ways in which values can speak against the roles that a table's columns were given.

An objection never changes a role. It only asks, and what a flag says is never questioned. Each is
one small function that raises its question, and those named `to_...` say when each is made.
A question costs the user ten seconds, whereas a wrong score may never be noticed.

To stay quick on large files, most of them look only at the first rows.
"""

from __future__ import annotations

import itertools

import numpy as np
import polars as pl

from sklearn_hier._labels import listed, row_labels
from sklearn_hier._utils.arrays import first_of_runs, some_place
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._join import labels_at, no_shared_id
from sklearn_hier.io._source import Offer, Option, option
from sklearn_hier.io.tables._columns import (
    Column,
    Known,
    called,
    counts_up,
    has_digit,
    has_word_of,
    level_number,
    options_for,
)
from sklearn_hier.io.tables._roles import LARGEST_GRADE, Roles
from sklearn_hier.io.tables._table import LIST_CELL, is_list, places_in

_ROWS_JUDGED = 20_000
_DOCUMENTS_COMPARED = 2_000
_NEARLY_ALL = 0.9
_THE_SAME = 0.95  # as a share of the documents, since a truth is often corrected later
_ENOUGH_ROWS = 12  # for values that never meet to be more than chance


def to_ids(file: Roles, truth: Roles | None, known: Known) -> None:
    if file.table.fixed is None and not _ids_are_named(file):
        if file.ids is None:
            _rows_may_be_out_of_step(file, truth, known)
        elif file.has_both_sides:
            _ids_repeat_beside_both_sides(file, file.ids, known)
        else:
            _ids_are_headed_otherwise(file, file.ids, known)
            _ids_are_labels(file, file.ids, known)
            _ids_may_be_an_index(file, file.ids, known)
    if truth is None or file.has_both_sides:
        return
    if truth.ids is None and file.ids is not None and truth.table.fixed is None:
        if not _ids_are_named(truth):
            _rows_may_be_out_of_step(truth, file, known)
    elif truth.ids is not None and file.ids is not None:
        unnamed = [x for x in (file, truth) if x.table.fixed is None and not _ids_are_named(x)]
        if unnamed:
            _ids_are_not_the_truths(file, truth, unnamed[0], known)
            _counters_are_in_another_order(file, truth)
            _counters_start_apart(file, truth, unnamed[0], known)


def to_columns(file: Roles, known: Known) -> None:
    """What can be seen before the cells are read."""
    if file.table.fixed is not None or file.source.container == "filter":
        return
    layout, ids = file.reading.layout, file.ids
    if file.numbers and layout in ("scores", "ranks") and not file.source.score_column:
        _numbers_are_of_another_kind(file, known)
        _scores_run_against_the_ranks(file, known)
    if ids is not None and not (ids.is_unique or file.source.layout or file.has_both_sides):
        _ids_repeat_while_no_label_does(file, ids, known)
        _ids_are_gone_through_again(file, ids, known)
        _spare_column_tells_rows_apart(file, ids, known)
    if _labels_are_named(file):
        return
    if layout == "matrix":
        _another_column_could_be_a_class(file, known)
        _matrix_holds_labels(file, known)
    elif layout == "levels":
        _a_step_is_no_level(file, known)
    elif layout == "rows" and len(file.labels) > 1 and not file.source.lines:
        _list_is_a_path(file, known)
        _list_has_a_stranger(file, known)


def to_records(file: Roles, truth: Roles | None, known: Known) -> None:
    if file.table.fixed is not None or file.source.container == "filter":
        return
    _same_label_twice(file, known)
    # A file that is read alone could be a truth, unless it is read for its scores.
    if truth is not None or file.source.wants_scores:
        _there_are_no_predictions(file, known)


def to_spare_columns(file: Roles, truth: Roles | None, known: Known) -> None:
    """Only when every side has its roles is it known which columns are passed over."""
    if file.table.fixed is not None or file.source.container == "filter" or _labels_are_named(file):
        return
    for column in file.spare:
        _spare_column_could_be_the_labels(file, column, truth, known)
    if truth is not None and not file.has_both_sides:
        _files_are_swapped(file, truth, known)
        _spare_column_differs_between_files(file, truth, known)
        _predictions_are_the_truth(file, truth, known)
        _matrix_is_the_truths_but_for_one_column(file, truth, known)


def _ids_are_named(file: Roles) -> bool:
    source = file.source
    if "id_column" in source.for_all and file.ids is not None:  # This file may lack that column.
        return file.ids.heading in source.named_columns or source.id_column[0][:1].isdigit()
    return bool(source.id_column) or not file.table.has_ids


def _labels_are_named(file: Roles) -> bool:
    source = file.source
    if file.reading.layout in ("matrix", "pairs") and source.score_column:
        return True
    return bool(source.label_column) or source.layout in ("rows", "pairs", "matrix")


def _name_the_ids(file: Roles) -> str:
    advice = f"Name the ids with {file.source.advice('id_column', 'COLUMN')}; two columns as A,B."
    if file.source.ranked:
        return advice
    if file.table.header is None:
        return f"{advice} If the files have no ids, but only labels, pass {option('lines', True)}."
    return f"{advice} If the files have none, pass {option('id_column', 'none')}."


# The ids


def _ids_are_headed_otherwise(file: Roles, ids: Column, known: Known) -> None:
    if file.source.ranked:  # where an id's heading that is not a query's is an item's
        is_odd = ids.is_headed("id") and not ids.is_headed("query") and ids.heading.lower() != "id"
    else:
        is_odd = not ids.is_headed("id") and any(x.is_headed("id") for x in file.spare)
    is_odd |= ids.is_headed("label", "true", "pred", "score", "rank")
    if is_odd or level_number(ids.heading) is not None or is_list(ids.cells):
        doubt = f"it does not say which column holds the ids, and {ids} seems not to."
        raise file.question(doubt, _name_the_ids(file), known)


def _ids_are_labels(file: Roles, ids: Column, known: Known) -> None:
    """Whole numbers and queries are left alone, since those are also labels by chance."""
    if file.source.ranked or ids.is_headed("id") or (ids.is_numeric and not ids.is_real):
        return
    labels = {value for column in file.labels[:50] for value in column.values}
    if ids.share_in(known.classes) == 1 or ids.share_in(labels) > 0.5:
        doubt = f"{ids} would be its ids, but holds labels."
        raise file.question(doubt, _name_the_ids(file), known)


def _ids_may_be_an_index(file: Roles, ids: Column, known: Known) -> None:
    """Without a header, a frame's index can stand before the ids, which then pass for labels."""
    is_a_list = file.reading.layout == "rows" and len(file.labels) > 1
    if file.table.header is not None or not is_a_list or not ids.counts_rows:
        return
    first, second = file.labels[:2]
    is_apart = first.share_in(second.values) < 0.25 and first.share_in(known.classes) < 0.5
    is_full = first.filled.all() and second.filled.all()
    if is_full and is_apart and first.is_grouped and file.table.height > 2:
        doubt = f"column 1 only counts the rows, so the ids could also be {first}."
        raise file.question(doubt, f"{_name_the_ids(file)} {file.name_the_labels()}", known)


def _ids_repeat_beside_both_sides(file: Roles, ids: Column, known: Known) -> None:
    if not ids.is_unique:
        raise file.question(
            f"the ids in {ids} repeat. Is each row a sample?",
            f"If the rows are of several systems, name the column that says which with "
            f"{option('by')}.",
            known,
            file.answer("each row is a sample of its own", id_column="none"),
            file.answer("the rows of one id are one document", id_column=ids.places),
        )


def _rows_may_be_out_of_step(file: Roles, other: Roles | None, known: Known) -> None:
    """To go by position is safe only if there are no ids to go by, and no row has gone missing."""
    if len(file.columns) > 1:
        unique = [x for x in file.spare if x.is_unique and not x.is_real]
        if unique and not file.has_both_sides:
            doubt = f"its rows would go by position, but {unique[0]} could hold ids."
            raise file.question(doubt, _name_the_ids(file), known)
        return
    table, source = file.table, file.source
    answers = []
    if table.whole_lines is not None and table.delimiter == "\t":
        answers.append(file.answer("each line is an id and its labels", delimiter=" "))
    other_ids = None if other is None else other.ids
    if source.ranked or other_ids is not None:
        if other_ids is not None and not source.ranked and table.height == other_ids.n_distinct:
            answers.append(file.answer("its rows are in the other file's order", id_column="none"))
        mend = f"If it has more, say what parts them with {option('delimiter')}."
        raise file.question("it has only one column, and so no ids.", mend, known, *answers)
    gaps = np.flatnonzero(np.diff(table.lines) > 1)
    gaps = gaps[~np.isin(table.lines[gaps] + 1, table.breaks)]
    if len(gaps):
        as_lines = [Option("lines", True), *options_for(table, delimiter=table.delimiter)]
        raise source.error(
            table.lines[gaps[0]] + 1,
            "this line is blank, and there are no ids to show whether a document is missing.",
            [
                Offer(as_lines, "a blank line is a document without a label"),
                file.answer("a blank line is nothing", id_column="none"),
            ],
        )


def _ids_are_not_the_truths(file: Roles, truth: Roles, shown: Roles, known: Known) -> None:
    """A few on either side are for the options `missing` and `extra`, and so is a part of all."""
    assert file.ids is not None and truth.ids is not None
    n_shared = file.ids.n_shared(truth.ids)
    if 2 * n_shared >= min(file.ids.n_distinct, truth.ids.n_distinct) and not _has_sections(file):
        return
    own, others = file.ids.distinct.values, truth.ids.distinct.values
    if not n_shared:
        doubt = no_shared_id(file.source, own, truth.source, others)
    elif _has_sections(file):
        reason = "rows with only an id seem to head sections. Write the id in each row instead."
        raise file.source.error(None, reason)
    else:
        doubt = (
            f"most ids of {file.source.path} are not those of {truth.source.path}: "
            f"{listed(own, 3)} against {listed(others, 3)}."
        )
    raise shown.question(doubt, _name_the_ids(shown), known)


def _has_sections(file: Roles) -> bool:
    """Whether lone cells stand above rows that start with a label and go on with its score."""
    if len(file.labels) != 1 or not file.labels[0].is_real or file.table.header is not None:
        return False
    filled = file.labels[0].filled
    return not filled[0] and bool(filled[1:][~filled[:-1]].all()) and file.labels[0].is_probability


def _counters_are_in_another_order(file: Roles, truth: Roles) -> None:
    """y_test.to_csv() keeps the numbers that the rows had before they were shuffled or split, and
    fresh predictions count from 0."""
    assert file.ids is not None and truth.ids is not None
    sides = (file, file.ids), (truth, truth.ids)
    is_an_index = any(x.table.header is not None and ids.is_headed_as_an_index for x, ids in sides)
    are_numbers = all(ids.is_numeric and ids.is_unique for _, ids in sides)
    if not (is_an_index and are_numbers) or file.ids.counts_rows == truth.ids.counts_rows:
        return
    by_id = [x for side, ids in sides for x in options_for(side.table, id_column=ids.places)]
    answers = [Offer(by_id, "equal numbers are the same document")]
    if file.table.height == truth.table.height and all(
        ids.is_headed_as_an_index for _, ids in sides
    ):
        in_step = [x for side, _ in sides for x in options_for(side.table, id_column="none")]
        answers.append(Offer(in_step, "the rows are in the same order in both files"))
    raise file.source.error(
        None,
        f"its ids and those of {truth.source.path} are row numbers, which are in order in only one "
        "of the two. If they were numbered again after a shuffle or a split, go by position with "
        f"{option('id_column', 'none')}.",
        answers,
    )


def _counters_start_apart(file: Roles, truth: Roles, shown: Roles, known: Known) -> None:
    """R counts rows from 1 and pandas from 0, so each would meet its neighbour's labels."""
    assert file.ids is not None and truth.ids is not None
    are_counters = all(ids.counts_rows and ids.is_unique for ids in (file.ids, truth.ids))
    if are_counters and file.table.height == truth.table.height > 1:
        starts = file.ids.numbers[0], truth.ids.numbers[0]
        doubt = "the ids of both files count the rows, but from {:g} and from {:g}.".format(*starts)
        if starts[0] != starts[1]:
            raise shown.question(doubt, f"Count alike. {_name_the_ids(shown)}", known)


# Ids that repeat


def _or_insist(file: Roles) -> str:
    layout = "long" if file.reading.layout == "rows" else file.reading.layout
    return f"If the rows of an id do add up, pass {file.source.advice('layout', layout)}."


def _rows_are_only_copied(file: Roles) -> bool:
    """Whether ids that are beyond doubt repeat only in equal rows, which changes no score."""
    if file.ids is None or not file.ids.is_headed("id") or file.ids.is_unique:
        return False
    rows = pl.DataFrame({str(column.place): column.text for column in file.columns})
    return rows.n_unique() == file.ids.n_distinct


def _ids_repeat_while_no_label_does(file: Roles, ids: Column, known: Known) -> None:
    """The two columns may be the other way round, or be a class and its subclass."""
    if file.source.ranked or _ids_are_named(file) or len(file.labels) != 1 or file.numbers:
        return
    # A few rows need not repeat a label, if they look like those of p1, p2 and p3.
    is_short = file.table.height < _ENOUGH_ROWS and ids.is_grouped
    if is_short and all(map(has_digit, ids.values)):
        return
    if file.labels[0].is_unique and not file.labels[0].share_in(known.classes):
        doubt = f"{ids} would be its ids, but they repeat while no label does."
        raise file.question(doubt, f"{_name_the_ids(file)} {_or_insist(file)}", known)


def _ids_are_gone_through_again(file: Roles, ids: Column, known: Known) -> None:
    """A truth's rows may be in any order, and so may scores, but a second pass is a second file."""
    if file.numbers or _ids_are_named(file) or not file.source.is_truth:
        return  # A run's rows are its ranking, so `grouped` refuses any that lie apart.
    codes, count = ids.distinct.codes, ids.n_distinct
    is_second_pass = count > 1 and np.array_equal(codes[: 2 * count], np.tile(np.arange(count), 2))
    if is_second_pass and not _rows_are_only_copied(file):
        line = file.table.lines[count]
        doubt = f"it goes through its ids a second time{f', from line {line}' if line else ''}."
        raise file.question(doubt, f"If these are two truths, keep one. {_or_insist(file)}", known)


def _spare_column_tells_rows_apart(file: Roles, ids: Column, known: Known) -> None:
    """It could say whose row each is, which label is better, or which counts at all."""
    if _ids_are_named(file) and _labels_are_named(file):
        return
    rows = slice(_ROWS_JUDGED)
    labels = file.labels[0].text[rows] if file.labels else ids.text[rows]
    n_ids, n_labels = ids.text[rows].n_unique(), labels.n_unique()
    for column in file.spare:
        frame = pl.DataFrame({"id": ids.text[rows], "label": labels, "cell": column.text[rows]})
        n_pairs, n_cells = frame.n_unique(["id", "cell"]), frame["cell"].n_unique()
        if n_pairs == n_ids or (file.numbers and column.is_headed("rank")):
            continue
        # That a number follows from the label shows nothing, if no label comes twice.
        could_follow = not column.is_numeric or 2 * n_labels <= frame.height
        if could_follow and frame.n_unique(["label", "cell"]) == n_labels:
            continue
        if _labels_are_named(file):
            # That passes the column over, but does not say that each id has the rows of one run.
            names_systems = not column.is_numeric and n_pairs >= _NEARLY_ALL * n_ids * n_cells
            is_unused = not file.numbers and column.is_headed("score", "rank")
            is_unsorted = is_unused and not _is_best_first(column, ids)
            if file.source.is_truth or not (names_systems or is_unsorted):
                continue
        doubt = f"{column} is passed over, but differs among the rows of one id."
        mend = (
            f"If it holds scores, ranks or grades, name it with {option('score_column')}. If it is "
            f"part of the id, name both with {option('id_column')}. If it tells systems apart, "
            f"give each its own file. {_or_insist(file)}"
        )
        raise file.question(doubt, mend, known)


def _steps_within_ids(column: Column, ids: Column | None) -> np.ndarray:
    """By how much each row's number exceeds that of the last row with the same id."""
    if ids is None:
        return np.zeros(0)
    codes = ids.distinct.codes[:_ROWS_JUDGED]
    order = np.argsort(codes, kind="stable")
    return np.diff(column.numbers[order])[np.diff(codes[order]) == 0]


def _is_best_first(column: Column, ids: Column) -> bool:
    steps = _steps_within_ids(column, ids)
    return not (steps < 0 if column.is_headed("rank") else steps > 0).any()


def _same_label_twice(file: Roles, known: Known) -> None:
    """Two systems, a truth beside a prediction, or ids that are not the documents'."""
    source, records = file.source, file.records
    has_several_rows = len(records) < file.table.height
    is_said = _labels_are_named(file) and (_ids_are_named(file) or not has_several_rows)
    if source.ranked or source.lines or source.layout or is_said or records.matrix is not None:
        return
    count = int(np.searchsorted(records.owners, _DOCUMENTS_COMPARED))
    # A run that scores every class has millions of entries in so few documents. So each pair of a
    # document and a label becomes one number, which sorts in far less time and memory than text.
    names, codes = records.coded
    pairs = records.owners[:count].astype(np.int64) * len(names) + codes[:count]
    ordered = np.sort(pairs)
    twice = np.unique(ordered[~first_of_runs(ordered)])
    if records.values is None:
        share = len(np.unique(twice // len(names))) / min(len(records), _DOCUMENTS_COMPARED)
    else:  # Long lists of scores have a few repeats in most documents.
        share = len(twice) / max(count, 1)
    if share <= 0.1 or _rows_are_only_copied(file):
        return
    entry = int(np.isin(pairs, twice).argmax())
    document, label = int(records.owners[entry]), records.items[entry]
    doubt = f"many documents have a label twice, as {records.keys[document]!r} has {label!r}."
    if has_several_rows:
        raise file.question(doubt, f"{_name_the_ids(file)} {_or_insist(file)}", known)
    raise file.question(doubt, file.name_the_labels(), known)


# Columns that are passed over


def _spare_column_could_be_the_labels(
    file: Roles, column: Column, truth: Roles | None, known: Known
) -> None:
    source = file.source
    own_side, other_side = ("true", "pred") if source.is_truth else ("pred", "true")
    if column.is_headed("id", "score", "rank") or column.is_probability:
        return
    if column.is_headed(other_side) and not source.alone:
        return
    chosen = set(file.records.classes or (x for own in file.labels for x in own.values))
    # Numbers meet the labels of a truth by chance, so for them only the hierarchy counts.
    holds_classes = column.share_in(known.classes if column.is_numeric else known) > 0.5
    holds_the_chosen = 2 * len(chosen.intersection(column.values)) > len(chosen)
    if not (holds_classes or holds_the_chosen or has_word_of(column.heading, own_side)):
        return
    says_predicted = bool(file.labels) and file.labels[0].is_headed("pred")
    if says_predicted and truth is not None and _is_the_truth(file, column, truth):
        return
    used = called(file.labels or file.numbers)
    doubt = f"it does not say whether the labels are in {used}, or in {column}."
    raise file.question(doubt, file.name_the_labels(), known)


def _is_the_truth(file: Roles, column: Column, truth: Roles) -> bool:
    return any(_share_equal(file, column, truth, x) >= _THE_SAME for x in truth.labels[:10])


def _spare_column_differs_between_files(file: Roles, truth: Roles, known: Known) -> None:
    """What each side has in its own way is likely to be what is predicted."""
    of_truth = {column.heading: column for column in truth.spare if not column.is_headed("id")}
    of_truth.pop("", None)
    for column in file.spare:
        twin = of_truth.get(column.heading)
        if twin is not None and _share_equal(file, column, truth, twin) < _THE_SAME:
            doubt = f"{column} is passed over, but {truth.source.path} has other values in it."
            for_truth = truth.source.advice("label_column", "COLUMN")
            raise file.question(doubt, f"{file.name_the_labels()} See also {for_truth}.", known)


def _shared_documents(file: Roles, truth: Roles) -> tuple[np.ndarray, np.ndarray]:
    """The first documents of a run that the truth has too, and their places there."""
    own = np.arange(min(len(file.records), _DOCUMENTS_COMPARED))
    if file.ids is None or truth.ids is None:
        places = np.where(own < len(truth.records), own, -1)
    else:
        places = places_in(file.records.keys[: len(own)], truth.records.keys)
    return own[places >= 0], places[places >= 0]


def _share_equal(file: Roles, column: Column, truth: Roles, other: Column) -> float:
    """In how many documents a column of a run has the same cell as a column of the truth."""
    cells = []
    for side, own, documents in zip((file, truth), (column, other), _shared_documents(file, truth)):
        rows = documents
        if side.ids is not None and not side.ids.is_unique:
            rows = some_place(side.ids.distinct.codes, side.ids.n_distinct)[documents]
        cells.append(own.text.gather(rows))
    return float((cells[0] == cells[1]).to_numpy().mean()) if len(cells[0]) else 1


# The predictions


def _there_are_no_predictions(file: Roles, known: Known) -> None:
    records = file.records
    is_said = records.classes or records.may_be_empty or file.source.lines
    if not len(records.owners) and not is_said:
        mend = f"Check the step that wrote it. {file.name_the_labels()}"
        raise file.question("it has no predicted label at all.", mend, known)


def _files_are_swapped(file: Roles, truth: Roles, known: Known) -> None:
    """The wrong way round, precision would be given as recall."""
    if not (file.labels and truth.labels):
        return
    if file.labels[0].is_headed("true") and truth.labels[0].is_headed("pred"):
        doubt = f"it is given as the predictions, but has {called(file.labels)}, while the truth "
        doubt += f"has {called(truth.labels)}. The truth comes first: are the files swapped?"
        raise file.question(doubt, file.name_the_labels(), known)


def _predictions_are_the_truth(file: Roles, truth: Roles, known: Known) -> None:
    """A copy of the truth is often saved beside the answers. Two lists of ids are equal too."""
    if not file.labels or file.labels[0].is_headed("pred"):
        return
    is_one_column = len(file.columns) == 1 and not file.source.lines
    could_be_ids = is_one_column and file.labels[0].is_unique and not known.classes
    if not (file.spare or could_be_ids):
        return
    own, true = (
        row_labels(labels_at(side.records.rows, documents))
        for side, documents in zip((file, truth), _shared_documents(file, truth))
    )
    are_equal = [set(labels) == set(others) for labels, others in zip(own, true)]
    if are_equal and np.mean(are_equal) >= _THE_SAME:
        doubt = f"{called(file.labels)} would be its predictions, but is a copy of the truth."
        raise file.question(doubt, file.name_the_labels(), known)


def _matrix_is_the_truths_but_for_one_column(file: Roles, truth: Roles, known: Known) -> None:
    """Features of 0 and 1 that both files keep would pass for classes that are always right."""
    are_matrices = file.reading.layout == truth.reading.layout == "matrix" and not known.classes
    if not are_matrices or file.table.height < _ENOUGH_ROWS:
        return
    of_truth = {column.heading: column for column in truth.labels}
    differing = (
        column
        for column in file.labels
        if column.heading not in of_truth
        or _share_equal(file, column, truth, of_truth[column.heading]) < 1
    )
    if len(file.labels) > 2 and len(found := list(itertools.islice(differing, 2))) == 1:
        doubt = f"its columns of 0 and 1 are copies of the truth's, but for {found[0]}."
        raise file.question(doubt, file.name_the_labels(), known)


# A list of columns


def rows_are_equally_long(file: Roles) -> bool:
    return bool(file.labels[-1].filled.mean() >= _NEARLY_ALL)


def _list_has_a_stranger(file: Roles, known: Known) -> None:
    """Where each row has a cell that is unlike its others, that cell is seldom a label."""
    first, *others = columns = file.labels[:50]
    for column in columns:
        # Small numbers, such as folds, are class ids by chance. But no list has a label twice.
        is_whole = column is not first and column.is_numeric and not column.is_real
        repeats = is_whole and column.filled.all() and (column.text == first.text).any()
        if repeats and not file.source.ranked:
            doubt = f"{column} repeats the label in {first} in some rows, as no list would."
            raise file.question(doubt, file.name_the_labels(), known)
        is_full = column.filled.mean() >= _NEARLY_ALL
        if not (is_full or column.is_probability) or column.share_in(known) >= 0.25:
            continue
        if file.source.ranked:  # Items seldom recur, but those of one kind are made alike.
            is_strange = column.shapes.isdisjoint(first.shapes) or column.is_real != first.is_real
            is_strange |= column.is_numeric and file.ids is not None and not file.ids.is_unique
        elif rows_are_equally_long(file):
            is_strange = column is not first and column.share_in(first.values) < 0.25
            if column is first and others[0].share_in(known) >= 0.25:
                is_strange = first.share_in(others[0].values) < 0.25
        else:
            rest = {value for other in columns if other is not column for value in other.values}
            recurs = file.table.height >= max(_ENOUGH_ROWS, 4 * column.n_distinct)
            is_strange = (recurs or column.is_probability) and not column.share_in(rest)
        if is_strange:
            doubt = f"{column} has little in common with the other columns of labels."
            raise file.question(doubt, file.name_the_labels(), known)


def _list_is_a_path(file: Roles, known: Known) -> None:
    columns = file.labels
    if file.source.ranked or any(is_list(column.cells) for column in columns):
        return
    if known.classes:
        steps = {
            (upper, lower)
            for above, below in itertools.pairwise(columns)
            for upper, lower in zip(above.text[:200], below.text[:200], strict=True)
            if upper in known.classes and lower in known.classes
        }
        is_path = are_steps(steps, known)
    else:
        top, below = sorted(columns[:2], key=lambda column: column.n_distinct)
        recurs = below.filled.sum() >= max(_ENOUGH_ROWS, 3 * below.n_distinct)
        is_path = recurs and top.n_distinct < below.n_distinct and _lies_under(below, top, 1)
    if is_path:
        raise file.question(
            "in every row, each label lies under or above the next. Are they the steps of a path?",
            file.name_the_labels(),
            known,
        )


def are_steps(steps: set[tuple[str, str]], known: Known) -> bool:
    """Whether there are pairs of classes, and all go down the hierarchy, or all go up."""
    hierarchy = known.classes
    if not isinstance(hierarchy, Hierarchy) or not steps:
        return False

    def is_above(upper: str, lower: str) -> bool:
        name = hierarchy.names[hierarchy.node(upper)]
        return name == hierarchy.root or name in hierarchy.ancestors(lower)

    return all(is_above(*step) for step in steps) or all(is_above(*step[::-1]) for step in steps)


def _lies_under(lower: Column, upper: Column, most: float) -> bool:
    """Whether a value stands, on average, beside at most so many values of the other column."""
    steps = pl.DataFrame({"upper": upper.text, "lower": lower.text}).filter(lower.filled).unique()
    return len(steps) <= most * steps["lower"].n_unique()


def _a_step_is_no_level(file: Roles, known: Known) -> None:
    """A flag has said that the labels are steps, but not that every column is one of them."""
    if all(level_number(column.heading) is not None for column in file.labels):
        return
    for upper, lower in itertools.pairwise(file.labels):
        is_own_text = lower.is_unique and lower.n_distinct > 2 * upper.n_distinct  # as a title is
        is_a_measurement = lower.is_numeric and not upper.is_numeric
        has_gap = (lower.filled & ~upper.filled).any()
        # A name such as "Other" may stand under several parents.
        if is_own_text or is_a_measurement or has_gap or not _lies_under(lower, upper, 1.5):
            doubt = f"{lower} does not seem to be the level under {upper}."
            raise file.question(doubt, file.name_the_labels(), known)


# A matrix, and the numbers beside labels


def _as_matrix(file: Roles, meaning: str, columns: list[Column]) -> Offer:
    name = "label_column" if file.labels else "score_column"
    return file.answer(meaning, **{name: tuple(sorted(column.place for column in columns))})


def _another_column_could_be_a_class(file: Roles, known: Known) -> None:
    classes = file.labels or file.numbers
    is_bounded = all(column.is_within_0_and_1 or column.holds_marks for column in classes)

    def could_be_a_class(column: Column) -> bool:
        if not column.is_numeric or column.is_headed("id"):
            return False
        return not is_bounded or (np.abs(column.given_numbers) <= 1).mean() >= 0.5

    others = list(filter(could_be_a_class, file.spare))
    if others and len(classes) > 1:
        answers = [
            _as_matrix(file, "it is a class too", [*classes, *others]),
            _as_matrix(file, "it is no class", classes),
        ]
        doubt = f"it is a matrix, but is {called(others)} a class? No other file has that name."
        raise file.question(
            doubt, f"Or choose the columns. {file.name_the_labels()}", known, *answers
        )
    # `read_scores` takes all the columns for classes, with no other file to tell it otherwise.
    are_mixed = len({column.is_within_0_and_1 for column in classes}) > 1
    if file.source.wants_scores and are_mixed and not all(x.heading in known for x in classes):
        doubt = "it is a matrix, but only some of its columns hold probabilities."
        mend = f"Name the classes' columns with {file.source.advice('score_column', 'COLUMN')}."
        raise file.question(doubt, mend, known)


def _matrix_holds_labels(file: Roles, known: Known) -> None:
    """A frame of each document's best class ids has the headings 0, 1, 2, which are classes too."""
    columns = file.numbers
    if len(columns) < 2 or any(x.is_real for x in columns) or all(x.holds_marks for x in columns):
        return
    if columns[0].share_in(known) > 0.5:
        raise file.question(
            "its headings are classes, but so are its cells. Is it a matrix?",
            "Say which it is.",
            known,
            file.answer("the numbers are the classes' scores", layout="matrix"),
            file.answer("the numbers are labels, best first", layout="rows"),
        )


def _numbers_are_of_another_kind(file: Roles, known: Known) -> None:
    source, column = file.source, file.numbers[0]
    holds_lists = is_list(column.cells) or column.text.head(20).str.contains(LIST_CELL).any()
    if source.layout or holds_lists or len(file.labels) > 1 or not column.filled.any():
        return
    doubt = ""
    if not column.is_numeric:
        doubt = "has the heading of scores, but holds no numbers."
    elif file.reading.layout == "ranks":
        doubt = "has the heading of ranks, but holds fractions." if column.is_real else ""
    elif source.is_truth:
        if column.is_real or np.abs(column.given_numbers).max() > LARGEST_GRADE:
            doubt = "holds no grades, and a truth has no scores. Are the files swapped?"
    elif column.is_nameless and not column.is_within_0_and_1 and column.share_in(known) > 0.5:
        has_one_row_each = file.ids is None or file.ids.is_unique
        doubt = "would be its scores, but holds labels." if has_one_row_each else ""
    if doubt:
        raise file.question(f"{column} {doubt}", file.name_the_labels(), known)


def _scores_run_against_the_ranks(file: Roles, known: Known) -> None:
    """Distances are often saved as scores. Without a header, the rows' order is all the ranks."""
    scores = file.numbers[0]
    if file.reading.layout != "scores" or file.source.layout or file.source.is_truth:
        return
    ranks = [x for x in file.spare if x.is_headed("rank") and x.is_numeric]
    ranks = ranks or [x for x in file.spare if counts_up(x, file.ids)]
    steps = _steps_within_ids(scores, file.ids)
    if ranks:
        steps = steps * np.sign(_steps_within_ids(ranks[0], file.ids))
        is_against = (steps > 0).sum() > (steps < 0).sum()
    else:
        enough = 10 if scores.is_real else 1  # for rising scores to be more than chance
        is_against = scores.is_nameless and (steps > 0).sum() >= enough and not (steps < 0).any()
    if is_against:
        columns = {"label_column": file.reading.label_column, "score_column": scores.places}
        raise file.question(
            f"the scores in {scores} rise towards the end of each list. Is a lower one better?",
            "Say which way they run.",
            known,
            file.answer("the lowest is best", layout="ranks", **columns),
            file.answer("the highest is best", layout="scores", **columns),
        )
