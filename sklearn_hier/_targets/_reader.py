"""Reads a truth and what systems gave for it, names their columns, and sees that they fit.

`Reader.batch` is the way in. It unwraps each argument, reads its form, drops the samples that do
not count, and decodes class ids. Labels still go by name afterwards.

Names win over positions: a frame's header comes before `classes`, and that before the truth's
columns. Where that leaves a doubt, the call is refused. `what` is always an argument's name, for
messages.
"""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import (
    ROW_TYPES,
    Label,
    LabelRows,
    check_distinct,
    factorize,
    is_missing,
    listed,
    plain,
    plain_list,
)
from sklearn_hier._parameters import check_weights
from sklearn_hier._targets import _forms as lookalikes
from sklearn_hier._targets._batch import Batch, Output, with_every_cell
from sklearn_hier._targets._forms import Padding, Target, layout_of, read_form
from sklearn_hier._targets._scores import (
    RankedLists,
    ScoreTable,
    holds_labels,
    listed_scores,
    read_scores,
)
from sklearn_hier._targets._vocabulary import ColumnNames, IntegerNames, Vocabulary, wants_paths
from sklearn_hier._utils.arrays import (
    Coded,
    Unwrapped,
    as_list,
    check_aligned,
    entry_keys,
    is_numbered,
    keep_values,
    places_among,
    places_in_rows,
    row_numbers,
    unwrap,
)
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy, as_hierarchy
from sklearn_hier.hierarchy._hierarchy import separator_of
from sklearn_hier.hierarchy._paths import Path, as_path, marks_among, read_paths


class Reader:
    """Holds the arguments that say how labels are written, checked once for all its readings."""

    def __init__(self, hierarchy: Any = None, classes: Any = None, id2label: Any = None) -> None:
        hierarchy = as_hierarchy(hierarchy)
        self.hierarchy, self.paths = hierarchy, wants_paths(hierarchy)
        self.id2label = None if id2label is None else self._read_id2label(id2label)
        if isinstance(classes, Mapping):
            classes = in_column_order(classes)
        self.classes = None if classes is None else self._column_names(classes, "classes")
        self.columns = self.classes  # the names of columns that have none of their own
        ids = self.id2label
        # Only ids from 0 without a gap can stand for the columns of a matrix.
        if classes is None and ids and ids.keys() == set(range(len(ids))):
            self.columns = ColumnNames.of([ids[i] for i in range(len(ids))], hierarchy)

    def _read_id2label(self, id2label: Any) -> dict[int, Label]:
        if isinstance(id2label, str | set | frozenset) or not isinstance(id2label, Iterable):
            raise ValueError(f"id2label must be a list or a dict; got {id2label!r:.80}.")
        pairs = id2label.items() if hasattr(id2label, "items") else enumerate(as_list(id2label))
        table = {}
        for key, label in pairs:
            number = as_id(key)
            if not isinstance(number, numbers.Integral):
                raise ValueError(f"id2label must go from integer ids to labels, not from {key!r}.")
            if isinstance(label, ROW_TYPES) and not self.paths:
                raise ValueError(f'id2label has the path {label!r:.80}; pass hierarchy="paths".')
            table[int(number)] = self._paths([label], "id2label")[0] if self.paths else plain(label)
        if not table or None in table.values():
            raise ValueError("id2label must give a label for each of its ids.")
        return table

    @property
    def _padding(self) -> Padding:
        return Padding(self.hierarchy, self.columns, self.id2label)

    def _paths(self, rows: Iterable[Any], what: str) -> list[Any]:
        return Padding(self.hierarchy).out_of_paths(list(map(as_path, rows)), what)

    def _names_for_ids(self, names: Sequence[Label], what: str) -> Any:
        """The names, with the label of each class id."""
        ids = self.id2label
        if ids is None:
            return names
        if lacking := [name for name in names if isinstance(name, int) and name not in ids]:
            raise UnknownLabelError(
                f"{what} has the class ids {listed(lacking)}, which id2label lacks. Add them, or "
                "give samples that are to be left out a truth of None or a weight of 0.",
                lacking,
            )
        return [ids[name] if isinstance(name, int) else name for name in names]

    def labels(self, values: Any, what: str) -> list[Label]:
        """An argument that lists distinct labels."""
        names = self._names_for_ids(plain_list(values, what), what)
        return check_distinct(self._paths(names, what), what) if self.paths else names

    def by_label(self, table: Any, what: str) -> dict[Label, float]:
        """An argument with a number for each label: a dict, or a list in the columns' order."""
        if not isinstance(table, dict):
            if self.columns is not None:
                return dict(zip(_check_width(what, len(table), self.columns), table))
            table = dict(enumerate(table))
            if not (self.id2label or self.paths):
                return table
        named = {key: value for key, value in table.items() if key is not None}
        # None stands for an added root here, though it would be refused as a label.
        root = {None: table[None]} if None in table else {}
        return root | dict(zip(self.labels(list(named), what), named.values()))

    def _column_names(self, values: Any, what: str) -> ColumnNames | IntegerNames:
        if isinstance(values, range):
            values = np.arange(values.start, values.stop, values.step)
        if _are_rising_integers(values) and self.hierarchy is None and not self.id2label:
            return IntegerNames(values.astype(np.int64))
        # Usually nothing is amiss, and one look-up of each name shows that.
        plainly = isinstance(self.hierarchy, Hierarchy) and not (self.paths or self.id2label)
        if plainly and isinstance(values, list | tuple | np.ndarray) and np.ndim(values[:1]) == 1:
            names = ColumnNames.of(as_list(values), self.hierarchy)
            if names and names.nodes is not None and np.bincount(names.nodes).max() == 1:
                return names
        return ColumnNames.of(self.labels(values, what), self.hierarchy)

    def target(self, y: Any, what: str = "y", need_names: bool = True) -> Target:
        """Read one target."""
        target = self._target(unwrap(y), what, None, need_names)
        if not target.size:
            raise ValueError(f"{what} has no samples.")
        return target if target.form == "indicator" else self._with_labels(target, what)

    def _target(self, y: Unwrapped, what: str, true: Target | None, need_names: bool) -> Target:
        if not self.id2label and (joined := joined_steps(y.values, what, self.hierarchy, true)):
            return joined
        paths = self.paths and not (self.id2label and holds_integers(y.values))
        target = read_form(y.values, y.header, what, self.columns, paths)
        if isinstance(y.values, LabelRows):  # whoever made them has dealt with padding
            return target
        if target.form != "indicator":
            return self._padding.out_of_target(target, what)
        return target.with_names(
            self._matrix_column_names(y.header, len(target.names), what, true, need_names)
        )

    def _with_labels(self, part: Any, what: str) -> Any:
        names = self._names_for_ids(part.names, what)
        return part.with_names(names) if isinstance(part, Target) else part._replace(names=names)

    def scores(self, y_score: Any, columns: Sequence[Label] | None = None) -> ScoreTable:
        """Read scores without a truth. `columns` names those that have no names of their own."""
        y = unwrap(y_score)
        if columns is not None and not y.header:
            table = read_scores(y.values)
            if table.names is None:
                return table._replace(names=_check_width("y_score", table.matrix.shape[1], columns))
        return self._with_all_classes(self._scores(y, None, True))

    def _scores(self, y: Unwrapped, true: Target | None, need_names: bool) -> ScoreTable:
        table = read_scores(y.values)
        if table.names is not None:
            _check_width("y_score", table.matrix.shape[1], table.names)
            table = self._padding.out_of_scores(table)
            return table._replace(names=self._column_names(table.names, "y_score"))
        names = self._matrix_column_names(
            y.header, table.matrix.shape[1], "y_score", true, need_names
        )
        if true and y.header and self.classes is None and getattr(names, "nodes", None) is None:
            lookalikes.check_no_id_column(table.matrix, names, set(true.names), "y_score")
        return table._replace(names=names)

    def _with_all_classes(self, table: ScoreTable) -> ScoreTable:
        """Scores that were listed by label get an empty column for each further class."""
        if not table.listed:
            return table
        named = set(table.names)
        names = [*table.names, *(name for name in self.classes or () if name not in named)]
        if len(names) == len(table.names) and isinstance(table.names, ColumnNames):
            return table
        arrays = table.matrix.data, table.matrix.indices, table.matrix.indptr
        matrix = scipy.sparse.csr_array(arrays, (table.size, len(names)))
        return table._replace(matrix=matrix, names=ColumnNames.of(names, self.hierarchy))

    def is_ordered(self, y: Any) -> bool:
        """Whether each sample's labels could be a ranking."""
        given = unwrap(y)
        return _has_order(given, self._target(given, "y_pred", None, False))

    def _ranked(self, y: Unwrapped, true: Target) -> ScoreTable:
        """Ranked lists, as scores that fall with each place."""
        what = "The ranked lists"
        target = self._target(y, what, true, True)
        if not _has_order(y, target):
            raise ValueError(
                "Measures of rankings need an order, which sets and indicators lack. Pass each "
                "sample's labels as a list, best first, or pass scores as y_score."
            )
        if target.width > 1:
            lookalikes.check_not_levels(target.rows, target.width, what, self.hierarchy)
        names, indptr, columns = self._with_labels(target, what).rows
        if None in names or len(set(names)) < len(names):
            # None is put first, so that padding gets the column -1.
            (_, *names), places = factorize([None, *names])
            columns = places[1:][columns] - 1
        kept = np.flatnonzero(columns >= 0)
        # All are above 0, since a score of 0 would mean "not retrieved".
        values = 1 / (1 + places_in_rows(indptr)[kept])
        rows = row_numbers(indptr)[kept]
        return listed_scores(rows, names, columns[kept], values, target.size)

    def _is_meant_as_names(self, header: Any, true: Target | None) -> bool:
        """A frame's default header, 0, 1, 2, ..., names no column if none of those is a label."""
        if not is_numbered(header, ""):
            return True
        known: Any = self.columns
        if not known and isinstance(self.hierarchy, Hierarchy):
            known = self.hierarchy
        if not known and true is not None:
            known = true.names
        return not known or any(name in known for name in header)

    def _matrix_column_names(
        self, header: Any, width: int, what: str, true: Target | None, need_names: bool
    ) -> Any:
        """The names of a matrix's columns; a range if positions have to do."""
        if header and self._is_meant_as_names(header, true):
            names = self._column_names(header, f"The header of {what}")
            names.from_header = True
            if self.classes is not None and (strays := set(names).difference(self.classes)):
                in_order = [name for name in names if name in strays]
                raise ValueError(
                    f"{what} has the columns {listed(in_order)}, which "
                    "are not in classes. Rename the columns after their labels, or pass an array."
                )
            return names
        given: Any = self.columns
        if true is not None and true.form == "indicator" and true.names is not given:
            # Either list could name the columns, and the wrong one would give a plausible score.
            if given is not None and len(given) == len(true.names) and given != true.names:
                raise ValueError(
                    f"{'classes' if self.classes else 'id2label'} and the columns of y_true are in "
                    f"different orders, so it is unclear which names the columns of {what}. Put "
                    "them in one order, or leave one out."
                )
            given = true.names if given is None else given
        if given is None and (need_names or true is not None):
            raise _unnamed_columns_error(what, width)
        return range(width) if given is None else _check_width(what, width, given)

    def batch(
        self,
        y_true: Any,
        outputs: Mapping[str, Sequence[Any]],
        sample_weight: Any = None,
        *,
        need_names: bool = True,
        flat: bool = False,
        ranks: bool = False,
        levels: list[Label] | None = None,
    ) -> Batch:
        """Read a truth and, under "y_pred" and "y_score", each system's output. It may be empty.

        Other keys hold further labels of each sample. With `flat`, refuse too what is harmless
        only once all ancestors are added. With `ranks`, ranked lists will do for scores.
        Frames of paths are matched by name to `levels`, or else to the truth's columns.
        """
        truth = in_level_order(unwrap(y_true, coded=not self.paths), levels, "y_true")
        true = self._target(truth, "y_true", None, need_names)
        levels = truth.header if true.form == "paths" or true.joined else None
        weight_values = weight_index = None
        if sample_weight is not None:
            weight_values, _, weight_index = unwrap(sample_weight)

        read: dict[str, list[Any]] = {what: [] for what in outputs}
        for what, systems in outputs.items():
            for system in systems:
                are_lists = isinstance(system, RankedLists)
                if are_lists:
                    given = unwrap(system.lists)
                else:
                    given = unwrap(system, coded=what != "y_score" and not self.paths)
                check_aligned(
                    {"y_true": truth.index, what: given.index, "sample_weight": weight_index}
                )
                part: Any
                if what != "y_score":
                    part = self._target(in_level_order(given, levels, what), what, true, need_names)
                elif are_lists or (ranks and holds_labels(given.values)):
                    part = self._ranked(given, true)
                else:
                    part = self._scores(given, true, need_names)
                if part.size != true.size:
                    raise ValueError(
                        f"y_true has {true.size:,} samples and {what} has {part.size:,}. "
                        "Pass one entry for each sample, in the same order."
                    )
                read[what].append(part)

        if true.form == "sets" and not isinstance(truth.values, LabelRows):
            self._check_holds_sets(truth, true, read)
        weights = check_weights(weight_values, true.size, partly=True)
        rows = {what: list(map(_rows_or_scores, parts)) for what, parts in read.items()}
        layout = layout_of(truth, true)
        batch = Batch(true.rows, rows, weights, np.arange(true.size), true.size, layout)
        dropped = _uncounted_samples(true.missing, weights)
        # Dropped before ids are decoded and labels checked: what stands in a sample that does not
        # count, such as a placeholder id, must raise no error.
        if dropped is not None and dropped.any():
            batch = batch.without(dropped)
        return self._finished_batch(batch, true, read, flat)

    def _check_holds_sets(
        self, truth: Unwrapped, true: Target, read: Mapping[str, list[Any]]
    ) -> None:
        """Refuse rows in which a label's place has a meaning, which a set would lose."""
        if not _has_order(truth, true):
            return
        predictions, scores = read.get("y_pred", ()), read.get("y_score", ())
        class_counts = {len(self.columns or ())}
        class_counts.update(len(pred.names) for pred in predictions if pred.form == "indicator")
        class_counts.update(len(table.names) for table in scores if not table.listed)
        lookalikes.check_not_grades(true.rows, class_counts)
        lookalikes.check_not_sentences(true.rows, [x.rows for x in predictions], self.hierarchy)

    def of_samples(self, batch: Batch, kept: np.ndarray) -> Batch:
        """The batch that would have been read from the samples at these places."""
        part = batch.of_samples(kept)
        if "y_score" not in part.outputs:
            return part
        tables = list(map(self._with_all_classes, part.outputs["y_score"]))
        return part._replace(outputs={**part.outputs, "y_score": tables})

    def _finished_batch(
        self, batch: Batch, true: Target, read: Mapping[str, list[Any]], flat: bool
    ) -> Batch:
        """The batch with labels for its class ids, once its sides are seen to fit."""

        def finished(part: Any, rows: Any, what: str) -> Any:
            if isinstance(rows, ScoreTable):
                return self._with_all_classes(rows)
            if type(rows.names) is list:
                rows = self._with_labels(rows, what)
            if flat and getattr(part, "width", 0) > 1:
                lookalikes.check_not_levels(rows, part.width, what, self.hierarchy)
            return rows

        true_rows = finished(true, batch.true, "y_true")
        outputs: dict[str, list[Any]] = {what: [] for what in read}
        for what, parts in read.items():
            for part, rows in zip(parts, batch.outputs[what]):
                output = finished(part, rows, what)
                self._check_fit(true, true_rows.names, part, output.names, what)
                outputs[what].append(output)
        return batch._replace(true=true_rows, outputs=outputs)

    def _check_fit(self, true: Target, true_names: Any, part: Any, names: Any, what: str) -> None:
        """Refuse a truth and an output, each with its labels, that name classes differently."""
        if names is true_names:
            return
        if isinstance(true_names, range):
            raise _unnamed_columns_error("y_true", len(true_names))
        if self.paths:
            true_paths, paths = list(filter(None, true_names)), list(filter(None, names))
            lookalikes.check_not_leaves(true_paths, paths, "y_true", _is_bare(true), self.hierarchy)
            lookalikes.check_not_leaves(paths, true_paths, what, _is_bare(part), self.hierarchy)
            lookalikes.check_not_printed(true_paths, paths, what)
        elif self.classes is None:
            if getattr(true_names, "from_header", False):
                self._check_header_matches(true_names, set(names) - {None}, "y_true")
            if getattr(names, "from_header", False):
                self._check_header_matches(names, set(true_names) - {None}, what)

    def _check_header_matches(self, names: ColumnNames, others: set[Label], what: str) -> None:
        known = self.hierarchy is not None and (self.hierarchy.nodes(names) >= 0).any()
        if others and others.isdisjoint(names) and not known:
            raise ValueError(
                f"The columns of {what} ({listed(names, 3)}) match no label of the other side "
                f"({listed(others, 3)}). Rename them after their labels; if they are as meant, "
                "list all the classes in classes=."
            )


def _are_rising_integers(values: Any) -> bool:
    """As a binarizer's classes are. Then they are distinct, without a look at each."""
    if not isinstance(values, np.ndarray) or values.ndim != 1 or values.dtype.kind != "i":
        return False
    return len(values) > 0 and bool((values[1:] > values[:-1]).all())


def _rows_or_scores(part: Target | ScoreTable) -> LabelRows | ScoreTable:
    return part.rows if isinstance(part, Target) else part


def _uncounted_samples(
    is_unlabelled: np.ndarray | None, weights: np.ndarray | None
) -> np.ndarray | None:
    """Marks the samples that have no truth or no weight."""
    if weights is None:
        return is_unlabelled
    if is_unlabelled is None:
        return weights == 0
    return is_unlabelled | (weights == 0)


def _is_bare(part: Target | ScoreTable) -> bool:
    """Whether its labels stand alone, as column names or one a sample, and not as rows of steps."""
    return isinstance(part, ScoreTable) or part.width == 1 or part.form == "indicator"


def _has_order(y: Unwrapped, target: Target) -> bool:
    rows = y.values if isinstance(y.values, list | tuple | np.ndarray) else ()
    if target.form == "indicator":
        return False
    if not any(issubclass(kind, set | frozenset) for kind in set(map(type, rows))):
        return True
    return not any(isinstance(row, set | frozenset) and len(row) > 1 for row in rows)


def _check_width(what: str, width: int, names: Sequence[Label]) -> Sequence[Label]:
    if len(names) != width:
        raise ValueError(
            f"{what} has {width:,} columns, but there are {len(names):,} names for them. "
            "Pass classes= with one name for each column."
        )
    return names


def _unnamed_columns_error(what: str, width: int) -> ValueError:
    return ValueError(
        f"{what} is a matrix whose {width:,} columns have no names. Pass classes= "
        "(a binarizer's classes_, say), or use a DataFrame with the labels as its columns."
    )


def holds_integers(values: Any) -> bool:
    """Whether the first label, however deeply it is nested, is a number."""
    pending = [values]
    while pending:
        item = pending.pop()
        if isinstance(item, ROW_TYPES):
            pending += reversed(list(item))
        elif (label := plain(item)) is not None:
            return isinstance(label, int)
    return False


# --------------------------------------------------------------------------------------------------
# Names win over positions: in a dict of classes, and in a frame's columns of levels.
# --------------------------------------------------------------------------------------------------


def as_id(key: Any) -> Any:
    """A key of an id2label. JSON, in which models keep that table, has only strings as keys."""
    return int(key) if isinstance(key, str) and key.lstrip("-").isdecimal() else key


def _are_positions(values: Iterable[Any]) -> bool:
    values = list(values)
    are_integers = all(isinstance(value, numbers.Integral) for value in values)
    return are_integers and sorted(values) == list(range(len(values)))


def in_column_order(classes: Mapping[Any, Any]) -> list[Label]:
    """The label of each column, from a label2id or an id2label."""
    readings = []
    could_be_label2id = _are_positions(classes.values())
    if could_be_label2id:
        readings.append(sorted(classes, key=classes.__getitem__))
    # Beside values that are positions, keys such as "0" are labels, and no ids kept as JSON.
    keys = list(classes) if could_be_label2id else [as_id(key) for key in classes]
    if _are_positions(keys):
        readings.append([classes[key] for key in sorted(classes, key=as_id)])
    if not readings:
        raise ValueError(
            "A dict of classes must go from each label to its column, or from each column to its "
            f"label, with the columns numbered from 0; got {dict(classes)!r:.80}."
        )
    # A dict of integers can fit both ways, and a guess would silently swap the columns.
    if readings[0] != readings[-1]:
        raise ValueError(
            f"classes={dict(classes)!r:.80} could go from labels to columns, or from columns to "
            "labels. Pass a list with the label of each column."
        )
    return readings[0]


def in_level_order(y: Unwrapped, levels: list[Label] | None, what: str) -> Unwrapped:
    """A frame of paths, with its columns in the order of the `levels` whose names they have."""
    header = y.header
    if not levels or not header:
        return y
    if all(name not in levels or levels.index(name) == i for i, name in enumerate(header)):
        return y
    wanted = levels[: len(header)]
    if set(wanted) != set(header):
        raise ValueError(
            f"The levels of {what} ({listed(header)}) cannot be matched to those of the truth "
            f"({listed(levels)}). Give both the same columns, from the top level down."
        )
    return y._replace(values=y.values[:, list(map(header.index, wanted))], header=wanted)


# --------------------------------------------------------------------------------------------------
# Two habits of data that comes in levels: rows of steps, and a word for "no answer".
#
# A hierarchy from `from_delimited` has labels such as "A > a", and takes the row ["A", "a"] for
# that label too. A row may also be a set of its labels, so it is read as a path only if it cannot
# be a set, and is refused if it could be either.
# --------------------------------------------------------------------------------------------------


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


# --------------------------------------------------------------------------------------------------
# Takes given (row, label) pairs out of the scores, as the LF- data sets of XMC ask.
# --------------------------------------------------------------------------------------------------


def without_pairs(batch: Batch, pairs: Any, reader: Reader) -> Batch:
    """The batch in which no system lists these labels for these rows."""
    given_rows, given_labels = _rows_and_labels(pairs, batch.n_given)
    names, places = factorize(given_labels)
    labels = reader.labels(names, "filter_pairs")
    # The pairs count rows as they were given, but samples without a truth are gone by now.
    rows = places_among(batch.positions, given_rows)
    tables = []
    for table in batch.outputs["y_score"]:
        columns = _columns_of(labels, table, reader.hierarchy)[places]
        is_scored = (rows >= 0) & (columns >= 0)
        dropped = np.unique((rows * len(table.names) + columns)[is_scored])
        # Only a sparse matrix can say that a cell has no score at all.
        matrix = with_every_cell(table.matrix) if table.is_dense else table.matrix
        kept = keep_values(matrix, places_among(dropped, entry_keys(matrix)) < 0)
        tables.append(table._replace(matrix=kept, given_order=None))
    return batch._replace(outputs={**batch.outputs, "y_score": tables})


def _rows_and_labels(pairs: Any, n_samples: int) -> tuple[np.ndarray, list[Label]]:
    rows, labels = [], []
    for pair in as_list(pairs):
        is_pair = isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2
        row = plain(pair[0]) if is_pair else None
        if not isinstance(row, numbers.Integral) or not 0 <= int(row) < n_samples:
            raise ValueError(
                "filter_pairs must hold (row, label) pairs, with rows from 0 to "
                f"{n_samples - 1:,}; got {pair!r:.60}."
            )
        rows.append(row)
        labels.append(tuple(pair[1]) if isinstance(pair[1], list) else plain(pair[1]))
    return np.array(rows, dtype=np.int64), labels


def _columns_of(labels: list[Label], table: ScoreTable, hierarchy: Any) -> np.ndarray:
    """Each label's column, or -1 if no row lists it."""
    vocabulary = Vocabulary(hierarchy, [("y_score", table.names), ("filter_pairs", labels)])
    vocabulary.check_types()
    column_of_code = np.full(vocabulary.size, -1)
    column_of_code[vocabulary.codes[0]] = np.arange(len(table.names))
    columns = column_of_code[vocabulary.codes[1]]
    if not table.listed and (columns < 0).any():
        lacking = [label for label, column in zip(labels, columns) if column < 0]
        raise ValueError(f"filter_pairs has {listed(lacking)}, for which y_score has no column.")
    return columns
