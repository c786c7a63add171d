"""Gives every label in play a number, and finds each a place in the hierarchy.

Every label has a *code*, which is all that flat measures need. Only a class has a *node*, which is
also its code. `handle_unknown` is the *policy* that gives the other labels a node, drops them or
refuses them. It applies only once a measure asks for nodes, so measures with different policies
share one vocabulary. Padding has the code -1.
"""

from __future__ import annotations

import copy
import itertools
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from sklearn_hier._labels import Label, LabelRows, as_integers, as_text, listed, sorted_order
from sklearn_hier._parameters import checked
from sklearn_hier._utils.arrays import distinct_integers, keep_entries, pattern
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.hierarchy._hierarchy import of_path_nodes
from sklearn_hier.hierarchy._other_forms import with_own_paths

_MANY_LABELS = 1_000


def wants_paths(hierarchy: Any) -> bool:
    """Whether targets are to be read as paths under this `hierarchy` argument."""
    if isinstance(hierarchy, str):
        return hierarchy == "paths"
    return getattr(hierarchy, "is_paths", False)


def check_hierarchy(hierarchy: Any) -> None:
    """Refuse None, in a call that cannot do without a hierarchy."""
    if hierarchy is None:
        raise ValueError('hierarchy must be a Hierarchy, its edges or "paths", not None.')


class ColumnNames(list[Label]):
    """The labels of a matrix's columns. Where all are classes, their nodes are looked up once."""

    nodes: np.ndarray | None = None
    from_header = False

    @classmethod
    def of(cls, labels: Sequence[Label], hierarchy: Any) -> ColumnNames:
        names = cls(labels)
        if isinstance(hierarchy, Hierarchy) and not hierarchy.fused:
            nodes = hierarchy.nodes(names)
            names.nodes = nodes if nodes.min(initial=0) >= 0 else None
        return names


class IntegerNames(Sequence[int]):
    """The labels of a matrix's columns, where they are rising integers and there is no hierarchy.

    They stay in their array, since listing a million of them takes longer than scoring does.
    """

    from_header = False

    def __init__(self, integers: np.ndarray) -> None:
        self.integers = integers

    @cached_property
    def _listed(self) -> list[int]:
        return self.integers.tolist()

    def __len__(self) -> int:
        return len(self.integers)

    def __getitem__(self, place: Any) -> Any:
        return self._listed[place]

    def __iter__(self) -> Iterator[int]:
        return iter(self._listed)

    def __contains__(self, label: object) -> bool:
        return label in self._listed

    def __eq__(self, other: object) -> bool:
        if isinstance(other, IntegerNames):
            return np.array_equal(self.integers, other.integers)
        return self._listed == other


def _as_integers(lists: Collection[Sequence[Label]]) -> list[np.ndarray] | None:
    """The lists as arrays, if they hold many labels and all are integers. Those need no look-up."""
    if sum(map(len, lists)) < _MANY_LABELS:
        return None
    arrays = []
    for names in lists:
        if isinstance(names, range):
            arrays.append(np.arange(names.start, names.stop, names.step))
        elif isinstance(names, IntegerNames):
            arrays.append(names.integers)
        elif (numbers := as_integers(names)) is not None:
            arrays.append(numbers)
        else:
            return None
    return arrays


def _numbered_integers(lists: list[np.ndarray]) -> tuple[Sequence[int], list[np.ndarray]]:
    """The distinct integers, rising, as a range if none is missing; and the codes of each list."""
    first = lists[0]
    if len(lists) == 1 and (first[1:] - first[:-1] == 1).all():  # as the columns of a matrix are
        return range(first[0], first[-1] + 1), [np.arange(len(first), dtype=np.int32)]
    values = np.concatenate(lists)
    least, most = int(values.min()), int(values.max())
    values -= least
    occurring, codes = distinct_integers(values, most - least + 1)
    is_range = len(occurring) == most - least + 1
    distinct = range(least, most + 1) if is_range else (occurring + least).tolist()
    return distinct, np.split(codes.astype(np.int32), np.cumsum(list(map(len, lists)))[:-1])


class Vocabulary:
    """A class has its node's number as its *code*. All other labels follow, in sorted order.

    Those are the unknown labels, and the members of merged cycles, which flat measures keep apart.
    `lists` pairs each list of labels with what messages call it; ``codes[i]`` numbers list i, with
    -1 for padding. `headings` name the levels of the tree that "paths" builds.
    """

    def __init__(
        self, hierarchy: Any, lists: Sequence[tuple[str, Sequence[Label]]], headings: Any = None
    ) -> None:
        if isinstance(hierarchy, str):
            # "paths": the tree is that of all the paths on either side, so no label is unknown.
            paths = [path for _, names in lists for path in names if path]
            hierarchy = of_path_nodes(paths or [("no label",)], headings)
        self.hierarchy: Hierarchy | None = hierarchy
        self.lists = list(lists)
        self.derived: dict[Any, Any] = {}  # what measures keep for all systems with these labels
        # Sides often share one list of names, which is then looked up once.
        distinct = {id(names): names for _, names in lists}
        self.others: Sequence[Label]
        integers = _as_integers(distinct.values()) if hierarchy is None else None
        self._are_integers = integers is not None
        if integers is not None:
            self.others, codes = _numbered_integers(integers)
        else:
            self.others, codes = self._numbered(list(distinct.values()))
        by_list = dict(zip(distinct, codes))
        self.codes = [by_list[id(names)] for _, names in lists]
        self.size = self._n_nodes + len(self.others)

    @property
    def _n_nodes(self) -> int:
        return 0 if self.hierarchy is None else self.hierarchy.graph.size

    def _numbered(self, lists: Sequence[Sequence[Label]]) -> tuple[list[Label], list[np.ndarray]]:
        """The labels that have no node, in sorted order; and the codes of each list."""
        codes = list(map(self._nodes, lists))
        unplaced = [np.flatnonzero(nodes < 0).tolist() for nodes in codes]
        strays = [list(map(names.__getitem__, places)) for names, places in zip(lists, unplaced)]
        unsorted = list(set().union(*strays) - {None})
        others = list(map(unsorted.__getitem__, sorted_order(unsorted)))
        self._other_codes = dict(zip(others, itertools.count(self._n_nodes)))
        for own, places, labels in zip(codes, unplaced, strays):
            if places:
                own[places] = self._codes_of_others(labels)
        return others, codes

    @cached_property
    def _other_codes(self) -> dict[Label, int]:
        return dict(zip(self.others, itertools.count(self._n_nodes)))

    def _codes_of_others(self, labels: Sequence[Label]) -> np.ndarray:
        found = map(self._other_codes.get, labels, itertools.repeat(-1))
        return np.fromiter(found, dtype=np.int32, count=len(labels))

    def _nodes(self, names: Sequence[Label]) -> np.ndarray:
        if self.hierarchy is None:
            return np.full(len(names), -1, dtype=np.int32)
        if isinstance(names, ColumnNames) and names.nodes is not None:
            return names.nodes
        nodes, fused = self.hierarchy.nodes(names), self.hierarchy.fused
        if fused:
            # The members of a merged cycle share a node, but need codes of their own.
            nodes[[name in fused for name in names]] = -1
        return nodes

    @cached_property
    def names(self) -> Sequence[Label]:
        """The label of each code."""
        return self.others if self.hierarchy is None else (*self.hierarchy.names, *self.others)

    @cached_property
    def unknown(self) -> np.ndarray:
        """Marks the codes of the labels outside the hierarchy, if there is one."""
        marks = np.zeros(self.size, dtype=bool)
        if self.hierarchy is not None and self.others:
            marks[self.hierarchy.graph.size :] = self.hierarchy.nodes(self.others) < 0
        return marks

    def on_hierarchy(self, hierarchy: Hierarchy) -> Vocabulary:
        """The same lists on another hierarchy; see `Paired.on_hierarchy`."""
        moved = copy.copy(self)
        moved.hierarchy = hierarchy
        if self.hierarchy is not None:
            if hierarchy.graph is not self.hierarchy.graph:
                raise ValueError("The labels are numbered for another hierarchy.")
            return moved
        nodes = hierarchy.nodes(self.others)
        if (nodes < 0).any():
            raise ValueError("The hierarchy that stands in must have every label.")
        nodes = np.append(nodes, np.int32(-1))  # so that padding keeps its code
        moved.codes = [nodes[codes] for codes in self.codes]
        moved.others, moved._other_codes = [], {}
        moved.names, moved.size = hierarchy.names, hierarchy.graph.size
        moved.unknown = np.zeros(moved.size, dtype=bool)
        return moved

    def of_coded_rows(self, sides: Sequence[tuple[str, LabelRows]]) -> Vocabulary:
        """The same numbering, for rows that hold its codes already.

        Only the labels that those rows use are checked, and none is looked up again.
        """
        narrowed = copy.copy(self)
        narrowed.codes = [np.arange(self.size, dtype=np.int32)] * len(sides)
        narrowed.lists = []
        for what, rows in sides:
            used = np.flatnonzero(np.bincount(rows.codes)).tolist()
            narrowed.lists.append((what, [self.names[code] for code in used]))
        return narrowed

    def find(self, labels: Sequence[Label]) -> np.ndarray:
        """The codes of further labels; -1 for one that has none."""
        integers = _as_integers([labels]) if isinstance(self.others, range) else None
        if integers is not None:
            places = integers[0] - self.others[0]
            return np.where((places >= 0) & (places < self.size), places, -1).astype(np.int32)
        codes = np.maximum(self._nodes(labels), self._codes_of_others(labels))
        if (codes < 0).any():
            self.check_types(labels)
        return codes

    def check_types(self, *more: Sequence[Label]) -> None:
        """Labels of different types would just never match, where no hierarchy objects."""
        if (self._are_integers or not self.others) and not more:
            return
        lists = [*(names for _, names in self.lists), *more]
        kinds = [set(map(type, names)) - {type(None)} for names in lists]
        # True and 1 are one label, as they are in a set.
        kinds = [{int if kind is bool else kind for kind in side} for side in kinds]
        if len(set().union(*kinds)) < 2:
            return
        pool = set(itertools.chain(*lists))
        has_twins = any(type(name) is int and str(name) in pool for name in pool)  # as 1 and "1"
        pairs = itertools.combinations(filter(None, kinds), 2)
        if has_twins or any(first.isdisjoint(second) for first, second in pairs):
            sides = ([name for name in names if name is not None] for names in lists)
            shown = " and ".join(listed(side, 3) for side in sides)
            raise ValueError(
                f"The labels are of different types, so they can never match: {shown}. Use "
                "strings throughout or integers throughout; say what class ids stand for with "
                "id2label; and pass (label, score) pairs as y_score."
            )

    def adoptions(self, handle_unknown: str) -> dict[Label, Label]:
        """The parent that the policy gives each unknown label; or the error that refuses them."""
        hierarchy = self.hierarchy
        assert hierarchy is not None
        parents = dict.fromkeys(label for label in self.others if label not in hierarchy)
        if checked("handle_unknown", handle_unknown) == "prefix":
            parents = {label: longest_prefix(label, hierarchy) for label in parents}
        orphans = {label for label, parent in parents.items() if parent is None}
        if orphans:
            for what, names in self.lists:
                among_names = [name for name in names if name in orphans]
                check_known(hierarchy, among_names, what, handle_unknown)
        return {} if handle_unknown == "ignore" else parents

    def placed(self, handle_unknown: str) -> tuple[Hierarchy, np.ndarray]:
        """The hierarchy with any adopted labels, and each code's node in it, or -1."""
        assert self.hierarchy is not None
        parents = self.adoptions(handle_unknown)
        if handle_unknown == "penalize":
            hierarchy = with_own_paths(self.hierarchy, list(parents))
        else:
            hierarchy = self.hierarchy.with_leaves(parents)
        classes = np.arange(self.hierarchy.graph.size, dtype=np.int32)
        return hierarchy, np.append(classes, hierarchy.nodes(self.others))


def find_nodes(
    hierarchy: Any, labels: Sequence[Label], what: str, handle_unknown: str = "error"
) -> tuple[Hierarchy, np.ndarray]:
    """The hierarchy with any adopted labels, and the node of each label, or -1."""
    vocabulary = Vocabulary(hierarchy, [(what, labels)])
    hierarchy, nodes = vocabulary.placed(handle_unknown)
    # Padding has the code -1, which picks the appended -1.
    return hierarchy, np.append(nodes, -1)[vocabulary.codes[0]]


def to_matrix(
    rows: LabelRows | scipy.sparse.csr_array, codes: np.ndarray, width: int
) -> scipy.sparse.csr_array:
    """The rows as a new matrix, with column ``codes[i]`` for name i, or none where that is -1.

    Rows are left in their order, and may repeat a column; see `tidied`.
    """
    columns = codes[rows.codes if isinstance(rows, LabelRows) else rows.indices]
    if not width:
        return pattern(np.zeros(len(rows.indptr), dtype=int), columns[:0], 0)
    matrix = pattern(rows.indptr.copy(), columns, width)
    return keep_entries(matrix, columns >= 0) if codes.min(initial=0) < 0 else matrix


def tidied(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """The same matrix, sorted and without repeats."""
    matrix.sum_duplicates()
    return matrix


def only_columns(matrix: scipy.sparse.csr_array) -> np.ndarray:
    """The column of each row's entry, or -1 if it has none. No row may have several."""
    columns = np.full(matrix.shape[0], -1, dtype=np.int64)
    columns[np.diff(matrix.indptr) > 0] = matrix.indices
    return columns


# --------------------------------------------------------------------------------------------------
# The one check for labels that are not in the hierarchy, and what each policy does with them.
# --------------------------------------------------------------------------------------------------


#: The policies under which no predicted label is refused for being unknown.
TAKE_ANY_LABEL = ("penalize", "isolate", "ignore")
_SHOWN = 5
_IF_CLASS_IDS = (
    "If they are class ids, as XGBoost needs and as RidgeClassifierCV passes to a scorer, give "
    "their labels with id2label, or decode them with the encoder's inverse_transform."
)
_FOR_TRUTH = (
    'Correct them or the hierarchy, or pass handle_unknown="isolate" (each becomes a '
    'top-level class) or "ignore" (they are dropped).'
)
_FOR_PREDICTIONS = (
    'If the model made them up, pass handle_unknown="penalize", which counts them as wrong. If '
    "they are titles or other spellings, see Hierarchy.with_spellings. If the hierarchy lacks "
    'them, correct it, or pass "isolate" (each becomes a top-level class) or "ignore".'
)


def unknown_labels(hierarchy: Hierarchy, labels: Sequence[Label]) -> list[Label]:
    """The distinct labels that are no class in any spelling, in their order. None is padding."""
    places = np.flatnonzero(hierarchy.nodes(labels) < 0).tolist()
    distinct = dict.fromkeys(labels[place] for place in places)
    return [label for label in distinct if label is not None]


def check_known(
    hierarchy: Hierarchy, labels: Sequence[Label], what: str, handle_unknown: str = "error"
) -> None:
    """Refuse the unknown labels that the policy cannot take in; messages call the list `what`.

    No policy takes in labels whose type is the cause.
    """
    unknown = unknown_labels(hierarchy, labels)
    if handle_unknown == "prefix":
        unknown = [label for label in unknown if longest_prefix(label, hierarchy) is None]
    if not unknown:
        return
    mend = _mend_for_types(unknown, hierarchy)
    if mend is None:
        if handle_unknown in TAKE_ANY_LABEL:
            return
        mend = _FOR_PREDICTIONS if what in ("y_pred", "y_score") else _FOR_TRUTH
        if handle_unknown == "prefix":
            mend = f"No class is a prefix of them. {mend}"
    shown = ", ".join(f"{label!r:.80}{hierarchy.hint(label)}" for label in unknown[:_SHOWN])
    if len(unknown) > _SHOWN:
        shown += f" and {len(unknown) - _SHOWN:,} more"
    raise UnknownLabelError(
        f"{what} has labels that are not in the hierarchy: {shown}. {mend}", unknown
    )


def check_truth(hierarchy: Hierarchy, rows: LabelRows, what: str, handle_unknown: str) -> None:
    """The policy "penalize" is for predictions. A column that no row uses is no true label."""
    if handle_unknown == "penalize":
        used = np.flatnonzero(np.bincount(rows.codes)).tolist()
        check_known(hierarchy, [rows.names[code] for code in used], what)


def _mend_for_types(unknown: list[Label], hierarchy: Hierarchy) -> str | None:
    """What to do if the labels are integers where the hierarchy has strings, or the reverse."""
    numbers = [label for label in unknown if isinstance(label, int)]
    for number in numbers:
        if str(number) in hierarchy:
            return (
                f"The hierarchy has {number} as a string, not an integer; convert one of the two. "
                + _IF_CLASS_IDS
            )
    if int not in set(map(type, hierarchy.labels)):
        if not numbers:
            return None
        return f"They are integers, and the hierarchy's labels are strings. {_IF_CLASS_IDS}"
    integer_classes = {str(label) for label in hierarchy.labels if type(label) is int}
    for label in unknown:
        if label in integer_classes:
            return f"The hierarchy has {label} as an integer, not a string; convert one of the two."
    return None


def longest_prefix(label: Label, hierarchy: Hierarchy) -> Label:
    """The class that adopts a label under the policy "prefix", or None.

    A class counts only where names grow downwards: ICD's chapter "I" is no prefix of "I04". And
    it counts only by its own label, since the title "flu" says nothing of "fluid".
    """
    if not isinstance(label, str | tuple):
        return None
    # The longest first, so that the label gets the most specific parent.
    for length in range(len(label) - 1, 0, -1):
        if label[:length] in hierarchy:
            name = hierarchy.names[hierarchy.node(label[:length])]
            if _letters_and_digits(name) != _letters_and_digits(label[:length]):
                continue
            children = hierarchy.children(name)
            if not children or any(child[: len(name)] == name for child in children):
                return name
    return None


def _letters_and_digits(label: Label) -> str:
    """What stays the same when a code is written in another case, or without its dot."""
    return "".join(filter(str.isalnum, as_text(label))).casefold()
