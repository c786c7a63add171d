"""Turns named labels into node numbers."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sklearn_hier._arrays import keep_entries, pattern
from sklearn_hier._labels import Label, LabelRows, check_choice, listed, sorted_order
from sklearn_hier._targets._forms import KnownNames, Target, class_names
from sklearn_hier._targets._naming import read_pair, read_target, wants_paths
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy

UNKNOWN_POLICIES = ("error", "isolate", "ignore")


class Encoded(NamedTuple):
    """Truth and prediction as boolean samples-by-nodes matrices, sorted and without repeats."""

    true: sparse.csr_array
    pred: sparse.csr_array
    hierarchy: Hierarchy  # with any isolated labels added
    chosen: np.ndarray | None = None  # the nodes of the `labels` parameter


def check_hierarchy(hierarchy: Any) -> None:
    """Refuse what is neither a Hierarchy nor "paths"."""
    if not isinstance(hierarchy, Hierarchy) and not wants_paths(hierarchy):
        raise ValueError(
            f'hierarchy must be a Hierarchy or "paths", not {hierarchy!r:.60}. Build one with '
            "Hierarchy(edges), Hierarchy.from_networkx or io.read_hierarchy."
        )


def check_weights(sample_weight: Any, n_samples: int) -> np.ndarray | None:
    """Sample weights as floats, or None."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (n_samples,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but there are {n_samples:,} samples. "
            "Pass one weight for each."
        )
    if not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight must be finite, not negative, and not all zero.")
    return weights


def encode(
    y_true: Any,
    y_pred: Any,
    hierarchy: Any,
    classes: Any = None,
    handle_unknown: str = "error",
    labels: Any = None,
    tidy: bool = True,
) -> Encoded:
    """Encode a truth and a prediction over the nodes of a hierarchy.

    Without `tidy`, the rows are left unsorted and may repeat a node.
    """
    check_hierarchy(hierarchy)
    paths = wants_paths(hierarchy)
    true, pred = read_pair(y_true, y_pred, _recognised(classes, hierarchy), paths)
    lists = {"y_true": true.rows.names, "y_pred": pred.rows.names}
    if labels is not None:
        lists["labels"] = class_names(labels, paths, "labels")
    hierarchy, nodes = resolve(hierarchy, lists, handle_unknown)
    size = hierarchy._graph.size
    return Encoded(
        to_matrix(true.rows, nodes[0], size, tidy),
        to_matrix(pred.rows, nodes[1], size, tidy),
        hierarchy,
        None if labels is None else find_nodes(hierarchy, lists["labels"], "labels"),
    )


def _recognised(classes: Any, hierarchy: Any) -> Any:
    """Check and look up `classes` in one pass, in the usual case that nothing is amiss."""
    if wants_paths(hierarchy) or not isinstance(classes, list | tuple | np.ndarray):
        return classes
    names = KnownNames(classes.tolist() if isinstance(classes, np.ndarray) else classes)
    try:
        names.nodes = _look_up(hierarchy._index, names)
    except TypeError:
        return classes
    sound = names and names.nodes.min() >= 0 and np.bincount(names.nodes).max() == 1
    return names if sound else classes


def encode_target(
    y: Any, hierarchy: Any, classes: Any = None, handle_unknown: str = "error"
) -> tuple[Target, sparse.csr_array, Hierarchy]:
    """Encode one target; also return it as read, and the hierarchy with any isolated labels."""
    check_hierarchy(hierarchy)
    target = read_target(y, classes, wants_paths(hierarchy))
    hierarchy, (nodes,) = resolve(hierarchy, {"y": target.rows.names}, handle_unknown)
    return target, to_matrix(target.rows, nodes, hierarchy._graph.size), hierarchy


def encode_flat(
    y_true: Any, y_pred: Any, hierarchy: Any = None, classes: Any = None, labels: Any = None
) -> tuple[sparse.csr_array, sparse.csr_array, list[Label]]:
    """Encode over the sorted labels of both sides, or over `labels`; return those too.

    A hierarchy only says how to read the labels: as paths, and in which spellings.
    """
    if hierarchy is not None:
        check_hierarchy(hierarchy)
    paths = wants_paths(hierarchy)
    sides = read_pair(y_true, y_pred, classes, paths, need_names=False)
    lists = [side.rows.names for side in sides]
    if labels is not None:
        lists.append(class_names(labels, paths, "labels"))
    if spellings := getattr(hierarchy, "_spellings", None):
        lists = [[spellings.get(name, name) for name in names] for names in lists]
    _check_one_type(*lists)
    if labels is None:
        names = list(set(itertools.chain(*lists)) - {None})
        names = [names[i] for i in sorted_order(names)]
    else:
        names = class_names(lists[2], paths, "labels")
    index = dict(zip(names, range(len(names))))
    true, pred = (
        to_matrix(side.rows, _look_up(index, own), len(names)) for side, own in zip(sides, lists)
    )
    return true, pred, names


def _check_one_type(*lists: list[Label]) -> None:
    """Without a hierarchy, labels of different types would just never match."""
    kinds = [set(map(type, names)) - {type(None)} for names in lists]
    kinds = [{int if kind is bool else kind for kind in own} for own in kinds]
    twins = set()
    if len(set().union(*kinds)) > 1:
        pool = set(itertools.chain(*lists))
        twins = {str(name) for name in pool if type(name) is int} & pool
    if twins or any(a and b and a.isdisjoint(b) for a, b in itertools.combinations(kinds, 2)):
        shown = " and ".join(listed([x for x in names if x is not None], 3) for names in lists)
        raise ValueError(
            f"The labels are of different types, so they can never match: {shown}. Use strings "
            "throughout or integers throughout; decode encoded labels with inverse_transform."
        )


def resolve(
    hierarchy: Any, lists: dict[str, list[Label]], handle_unknown: str
) -> tuple[Hierarchy, list[np.ndarray]]:
    """The node of each name in each list; -1 for padding and for ignored labels.

    The keys of `lists` say where the names come from, for messages. The hierarchy returned has
    the isolated labels too.
    """
    check_choice("handle_unknown", handle_unknown, UNKNOWN_POLICIES)
    if isinstance(hierarchy, str):
        paths = list(filter(None, itertools.chain(*lists.values())))
        hierarchy = Hierarchy._from_path_nodes(paths or [("no label",)])
    nodes: list[np.ndarray] = []
    isolated: dict[Label, None] = {}
    for what, names in lists.items():
        nodes.append(
            names.nodes if isinstance(names, KnownNames) else _look_up(hierarchy._index, names)
        )
        absent = (names[i] for i in np.flatnonzero(nodes[-1] < 0))
        unknown = list(dict.fromkeys(name for name in absent if name is not None))
        if unknown:
            _check_unknown(unknown, what, hierarchy, handle_unknown)
            isolated.update(dict.fromkeys(unknown))
    if isolated and handle_unknown == "isolate":
        extra = list(isolated)
        hierarchy = hierarchy._with_top_level([extra[i] for i in sorted_order(extra)])
        nodes = [_look_up(hierarchy._index, names) for names in lists.values()]
    return hierarchy, nodes


def find_nodes(hierarchy: Hierarchy, labels: Any, what: str) -> np.ndarray:
    """The nodes of a parameter that lists labels, all of which must be in the hierarchy."""
    names = class_names(labels, hierarchy._is_paths, what)
    return resolve(hierarchy, {what: names}, "error")[1][0]


def _look_up(index: dict[Label, int], names: Sequence[Label]) -> np.ndarray:
    found = map(index.get, names, itertools.repeat(-1))
    return np.fromiter(found, dtype=np.int32, count=len(names))


def _check_unknown(unknown: list[Label], what: str, hierarchy: Hierarchy, policy: str) -> None:
    """Raise under the "error" policy, and under any policy if the labels' type is the cause."""
    kinds = set(map(type, hierarchy.labels))
    numbers = [x for x in unknown if isinstance(x, int)]
    as_text = {str(x) for x in hierarchy.labels if type(x) is int} if int in kinds else set()
    if twins := [x for x in numbers if str(x) in hierarchy._index]:
        mend = f"The hierarchy has {twins[0]} as a string, not an integer; convert one of the two."
    elif twins := [x for x in unknown if x in as_text]:
        mend = f"The hierarchy has {twins[0]} as an integer, not a string; convert one of the two."
    elif numbers and int not in kinds:
        mend = (
            "They are integers, and the hierarchy's labels are strings. If they are encoded, "
            "decode them with the encoder's inverse_transform, or train on the names."
        )
    elif policy == "error":
        mend = (
            'Correct them or the hierarchy, or pass handle_unknown="isolate" (each becomes a '
            'top-level class) or "ignore" (they are dropped).'
        )
    else:
        return
    shown = ", ".join(f"{x!r:.80}{hierarchy._hint(x)}" for x in unknown[:5])
    more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
    raise UnknownLabelError(
        f"{what} has labels that are not in the hierarchy: {shown}{more}. {mend}", unknown
    )


def to_matrix(
    rows: LabelRows, nodes: np.ndarray, width: int, tidy: bool = True
) -> sparse.csr_array:
    """The rows as a new matrix, with column ``nodes[i]`` for name i, or none where it is -1."""
    columns = nodes[rows.codes]
    if not width:
        return pattern(np.zeros(len(rows.indptr), dtype=int), columns[:0], 0)
    matrix = pattern(rows.indptr.copy(), columns, width)
    if (nodes < 0).any():
        matrix = keep_entries(matrix, columns >= 0)
    if tidy:
        matrix.sum_duplicates()
    return matrix
