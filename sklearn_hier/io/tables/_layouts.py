"""The readings that each layout could give a table whose rows and ids are settled.

An option only takes readings away. There is no default layout: what is left unproved is offered.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from sklearn_hier.io._advice import Offer, Option
from sklearn_hier.io._layout_names import HIERARCHY_LAYOUTS
from sklearn_hier.io.tables import _class_columns as classes
from sklearn_hier.io.tables import _label_columns as labels
from sklearn_hier.io.tables import _number_columns as numbers
from sklearn_hier.io.tables._candidate import Candidate, Known, Question
from sklearn_hier.io.tables._columns import Column, called, places_of
from sklearn_hier.io.tables._ids import id_column_of, is_index
from sklearn_hier.io.tables._levels import choose_levels, look_like_levels
from sklearn_hier.io.tables._reading import named_places
from sklearn_hier.io.tables._roles import Choice, Evidence, Roles, among, proved

Columns = Sequence[Column]
_AS_LEVELS = Offer([Option("levels", True)], "each row is a path, with a column for each level")


def list_layouts(file: Candidate, known: Known, taken: Collection[int] = ()) -> list[Candidate]:
    """The file's readings. Its columns that are `taken` serve the other side."""
    table, source = file.table, file.source
    if table.fixed is not None:
        return [file.proved(layout=table.fixed.layout, label_column=table.fixed.labels)]
    if source.layout in ("trec", *HIERARCHY_LAYOUTS):
        raise source.error(None, f"a table of labels cannot have the layout {source.layout}.")
    evidence = Evidence(table, id_column_of(file), known)
    named_labels = [file.columns[place] for place in named_places(table, source.label_column)]
    named_numbers = [file.columns[place] for place in named_places(table, source.score_column)]
    used = {*file.reading.id_column, *taken, *places_of([*named_labels, *named_numbers])}
    free = [x for x in file.columns if x.place not in used and not _is_spare(x, file, evidence)]
    if named_numbers:
        choice = _with_named_numbers(named_labels, named_numbers, free, evidence)
    else:
        choice = _choose(named_labels, free, evidence)
    if not choice.unclear:
        return [file.proved(**choice.ways[0].fields)]
    other_answers = [_AS_LEVELS] if choice.could_be_levels else []
    question = Question(choice.unclear, table.lines[0], other_answers)
    return [file.assuming(question, str(way), **way.fields) for way in choice.ways]


def _is_spare(column: Column, file: Candidate, evidence: Evidence) -> bool:
    """Whether it is empty, a frame's index, or said to hold the documents' groups."""
    if column.place in file.table.group_places and not column.is_headed("label", "true"):
        return True
    if column.cells.null_count() == len(column.cells):
        return column.is_nameless or column.is_headed("score", "order")  # a class may be blank
    if len(file.columns) <= 1 + len(file.reading.id_column):
        return False
    if column.place == 0 and file.table.header is not None:
        return is_index(column) or not column.heading
    return evidence.ids is not None and is_index(column)


def _with_named_numbers(
    named_labels: Columns, named: Columns, free: Columns, evidence: Evidence
) -> Choice:
    if named_labels:
        return numbers.scores_or_ranks(named_labels, named, evidence)
    if len(named) == 1 and numbers.hold_pairs(named, evidence):
        return proved("pairs", named)
    is_matrix = len(named) > 1 or evidence.source.layout == "matrix"
    if is_matrix or not free or classes.is_vector(named, evidence):
        return proved("matrix", [], named)
    families = labels.list_families(free, evidence)
    families = labels.proved_families(families, evidence) or families
    choices = [numbers.scores_or_ranks(family, named, evidence) for family in families]
    return among(choices, _which_holds_the_labels(families))


def _choose(named: Columns, free: Columns, evidence: Evidence) -> Choice:
    source, columns = evidence.source, named or free
    if source.levels:
        return proved("levels", named) if named else choose_levels(free, evidence)
    if source.container == "filter":  # its 0 and 1 are verdicts
        return proved("rows", [column for column in columns if not column.is_real] or columns)
    if source.layout in ("rows", "pairs") or not columns:
        return proved(source.layout or "rows", columns)
    if source.layout == "matrix":
        return Choice([classes.as_matrix(columns, evidence)])
    if named and free and evidence.is_said_to_have_numbers:
        return _with_numbers(named, free, evidence)
    if named or source.lines or len(free) == 1:
        return _using_all(columns, evidence)
    if source.layout is None:
        return _matrix_or_labels(free, evidence)
    return _of_labels(free, evidence)


def _using_all(columns: Columns, evidence: Evidence) -> Choice:
    """The layout of columns that are all known to have a role."""
    found = classes.list_classes(columns, evidence).proved
    if len(found) == len(columns) and found[0].is_numeric:
        return Choice([classes.as_matrix(columns, evidence)])
    is_one_pair = len(columns) == 2 and columns[1].is_probability
    take_turns = len(numbers.columns_in_turn(columns, evidence)) == len(columns)
    if (is_one_pair or take_turns) and not evidence.source.is_truth:
        return proved("pairs", columns)
    return _with_numbers(columns, [], evidence)


def _matrix_or_labels(columns: Columns, evidence: Evidence) -> Choice:
    found = classes.list_classes(columns, evidence)
    if not found.proved:
        return _of_labels(columns, evidence)
    matrix = Choice([classes.as_matrix(found.proved, evidence)])
    if found.doubtful:
        matrix.ways.append(classes.as_matrix([*found.proved, *found.doubtful], evidence))
        matrix.unclear = f"is {called(found.doubtful)} a class, as the other numbers are?"
    in_matrix = {*found.proved, *found.doubtful}
    others = [column for column in columns if column not in in_matrix]
    if found.are_known:
        rivals = [column for column in others if classes.could_name_classes(column, found.proved)]
    elif labels.proved_families(labels.list_families(others, evidence), evidence):
        return _of_labels(columns, evidence)
    else:
        rivals = [column for column in others if not column.is_numeric and column.values]
    if not rivals:
        return matrix
    unclear = f"are the labels in {called(rivals)}, or is there a column for each class?"
    return among([_of_labels(rivals, evidence), matrix], unclear)


def _of_labels(columns: Columns, evidence: Evidence) -> Choice:
    """The layouts in which cells are labels."""
    if all(column.is_nameless for column in columns) and not evidence.source.is_truth:
        in_turn = numbers.columns_in_turn(columns, evidence)
        if in_turn and len(in_turn) < len(columns):
            return Choice([Roles("pairs", in_turn)], _has_no_role(columns[len(in_turn) :]))
        if in_turn:
            return proved("pairs", in_turn)
    possible = [x for x in columns if not numbers.is_no_label(x, columns, evidence)]
    families = labels.list_families(possible or columns, evidence)
    best = families
    if len(families) > 1:
        best = labels.proved_families(families, evidence)
        best = best or [family for family in families if not family[0].is_real] or families
    choices = [_with_others(family, columns, families, evidence) for family in best]
    if len(best) > 1:
        together = sorted((x for family in best for x in family), key=lambda x: x.place)
        are_levels = look_like_levels(together, evidence)
        choices.append(Choice([Roles("rows", together)], could_be_levels=are_levels))
    return among(choices, _which_holds_the_labels(best))


def _with_numbers(family: Columns, others: Columns, evidence: Evidence) -> Choice:
    """The columns of labels, with any numbers that are proved to belong to them."""
    if groups := numbers.proved_numbers(family, others, evidence):
        choices = [numbers.scores_or_ranks(family, group, evidence) for group in groups]
        return among(choices, f"which holds the scores: {called([x[0] for x in groups])}?")
    if numbers.hold_pairs(family, evidence):
        return proved("pairs", family)
    if classes.is_vector(family, evidence):
        return Choice([classes.as_matrix(family, evidence)])
    return proved("pairs" if evidence.source.layout in ("scores", "ranks") else "rows", family)


def _with_others(
    family: Columns, columns: Columns, families: Sequence[Columns], evidence: Evidence
) -> Choice:
    """What the table is, if these are its labels. Under a heading, the rest can be passed over."""
    others = [column for column in columns if column not in family]
    choice = _with_numbers(family, others, evidence)
    roles = choice.ways[0]
    others = [x for x in others if x not in roles.numbers and not numbers.counts_up(x, evidence)]
    unproved = [x for x in others if x.is_nameless and x.filled.any()]
    if roles.layout == "rows":
        unproved += [x for x in others if not x.is_nameless and numbers.could_count(x, evidence)]
        for other in families:
            if other is not family and labels.could_add_labels(other, family, evidence):
                unproved += [column for column in other if column not in unproved]
    if choice.unclear:
        return choice
    if unproved:
        return _with_unproved(roles, unproved, evidence)
    if roles.layout == "rows":
        return _as_one_set(family, evidence)
    return choice


def _with_unproved(roles: Roles, unproved: Columns, evidence: Evidence) -> Choice:
    """The reading that passes some columns over, and those that give them a role."""
    unclear = _has_no_role(unproved)
    if evidence.source.is_truth and any(column.is_real for column in unproved):
        unclear += " A truth has no scores: are the files swapped?"
    if roles.layout != "rows":
        return Choice([roles], unclear)
    more = [x for x in unproved if not x.is_probability and not x.is_headed("score", "order")]
    ways = [roles]
    for count in (len(more), len(more) - 1):
        if count > 0:
            ways.append(Roles("rows", [*roles.labels, *more[:count]]))
    with_numbers = numbers.possible_numbers(roles.labels, unproved, evidence)
    ways = with_numbers + ways if len(more) < len(unproved) else ways + with_numbers
    columns = sorted([*roles.labels, *unproved], key=lambda column: column.place)
    return Choice(ways, unclear, look_like_levels(columns, evidence))


def _as_one_set(family: Columns, evidence: Evidence) -> Choice:
    """Columns that all hold labels may yet not be one set of labels."""
    every, first, last = (Roles("rows", part) for part in (family, family[:1], family[-1:]))
    if len(family) > 1 and evidence.ids and family[0].text.equals(evidence.ids.text):
        return Choice([Roles("rows", family[1:]), every], f"{family[0]} repeats the ids.")
    if labels.repeats_too_often(family):
        return Choice([first, every, last], f"{called(family)} often hold the same label.")
    if family[0].heading and look_like_levels(family, evidence):
        return Choice([every, last], f"{called(family)} look like levels.", could_be_levels=True)
    return Choice([every])


def _which_holds_the_labels(families: Sequence[Columns]) -> str:
    return f"which holds the labels: {called([family[0] for family in families], 'or')}?"


def _has_no_role(columns: Columns) -> str:
    if all(column.is_nameless for column in columns):
        return f"no heading, and nothing in the other files, gives a role to {called(columns)}."
    return f"{called(columns)} could belong to the labels, but nothing proves that."
