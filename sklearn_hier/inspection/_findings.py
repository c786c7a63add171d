"""The largest causes of error, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from sklearn_hier._labels import captioned
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.inspection._decisions import Decisions

FILTER = "(binary filter)"


def counted(number: float, noun: str) -> str:
    return f"{round(number, 1):,.10g} {noun}{'' if number == 1 else 's'}"


def findings(
    hierarchy: Hierarchy,
    decisions: Decisions,
    blame: list[dict[str, Any]],
    confusions: list[dict[str, Any]],
    score: float,
) -> Iterator[str]:
    """The decisions most to blame, and then the commonest confusions."""
    total = counted(decisions.weights.sum(), "document")
    is_flat = hierarchy.graph.level.max() == 1
    measure = "F1" if is_flat else "hierarchical F1"
    for cause in blame:
        if cause["parent"] == FILTER:
            subject, detail = "The binary filter", ""
        elif is_flat:  # Its only decision is the whole classifier.
            yield _most_confused(hierarchy, decisions)
            continue
        else:
            node = hierarchy.node(cause["parent"])
            where = f"within {_called(hierarchy, cause['parent'])}" if node else "at the top level"
            subject, detail = f"The choice {where}", _commonest_slips(hierarchy, decisions, node)
        yield (
            f"{subject} causes {cause['share']:.0%} of the errors, in "
            f"{cause['documents']:,.10g} of {total}.{detail} If it and every later choice were "
            f"right there, {measure} would rise from {score:.3f} "
            f"to {cause['f1_if_mended']:.3f}."
        )
    for pair in confusions:
        true, predicted = _called(hierarchy, pair["true"]), _called(hierarchy, pair["predicted"])
        yield f"{true} is taken for {predicted} in {counted(pair['count'], 'document')}."


def _called(hierarchy: Hierarchy, label: Any) -> str:
    return captioned(label, hierarchy.title(label))


def _most_confused(hierarchy: Hierarchy, decisions: Decisions) -> str:
    """A sentence on the classes of a flat hierarchy that have most errors."""
    missed, picked = decisions.wrong_turns
    errors = missed + picked
    worst = np.argsort(-errors, kind="stable")[: min(3, np.count_nonzero(errors))]
    parts = [
        f"{_called(hierarchy, hierarchy.names[node])}, missed in "
        f"{counted(missed[node], 'document')} and wrongly predicted in {picked[node]:,.10g}"
        for node in worst
    ]
    opening = "The" if decisions.passed.all() else "Among the documents that pass the filter, the"
    subject = "class is" if len(parts) == 1 else "classes are"
    return f"{opening} most confused {subject} {'; '.join(parts)}."


def _commonest_slips(hierarchy: Hierarchy, decisions: Decisions, parent: int) -> str:
    """A sentence on the children that a parent misses and wrongly picks most, or nothing."""
    children = hierarchy.graph.children_of(parent)

    def commonest(errors_by_node: np.ndarray) -> str | None:
        errors = errors_by_node[children]
        if not errors.any():
            return None
        return _called(hierarchy, hierarchy.names[children[errors.argmax()]])

    missed, picked = map(commonest, decisions.wrong_turns)
    if missed and missed == picked:
        return f" Most often it errs on {missed}, both ways."
    slips = []
    if missed:
        slips.append(f"misses {missed}")
    if picked:
        slips.append(f"wrongly picks {picked}")
    return f" Most often it {', and '.join(slips)}." if slips else ""
