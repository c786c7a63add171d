"""The largest causes of error, in words.

A finding states counts, and claims no more than they show. The class that is missed most and the
one that is wrongly picked most need not meet in any document, so a pair is counted by itself.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._labels import as_text, captioned
from sklearn_hier._targets import LabelSets
from sklearn_hier.inspection._decisions import Decisions

FILTER = "(binary filter)"
#: A finding in pieces, so that a page can link its classes: text, or a class's caption and label.
Wording = list[str | tuple[str, str]]


def counted(number: float, noun: str) -> str:
    return f"{round(number, 1):,.10g} {noun}{'' if number == 1 else 's'}"


def plain_text(wording: Wording) -> str:
    return "".join(piece if isinstance(piece, str) else piece[0] for piece in wording)


def findings(
    data: LabelSets,
    decisions: Decisions,
    blame: list[dict[str, Any]],
    confusions: list[dict[str, Any]],
    score: float,
) -> Iterator[Wording]:
    """The decisions most to blame, and then the commonest confusions."""
    hierarchy, total = data.hierarchy, counted(decisions.weights.sum(), "document")
    is_flat = hierarchy.graph.level.max() == 1
    measure = "F1" if is_flat else "hierarchical F1"
    for cause in blame:
        subject: Wording = ["The binary filter"]
        detail: Wording = []
        if cause["parent"] != FILTER:
            node = hierarchy.node(cause["parent"])
            slips = _slips_under(node, data, decisions)
            if is_flat:  # Its only decision is the whole classifier.
                yield _most_confused(hierarchy, slips, bool(decisions.passed.all()))
                continue
            subject = ["The choice at the top level"]
            if node:
                subject = ["The choice within ", _mention(hierarchy, cause["parent"])]
            detail = _commonest_slips(hierarchy, slips)
        yield [
            *subject,
            f" causes {cause['share']:.0%} of the errors, in "
            f"{cause['documents']:,.10g} of {total}.",
            *detail,
            f" If it and every later choice were right there, {measure} would rise from "
            f"{score:.3f} to {cause['f1_if_mended']:.3f}.",
        ]
    for pair in confusions:
        true, predicted = (_mention(hierarchy, pair[side]) for side in ("true", "predicted"))
        yield [true, " is taken for ", predicted, f" in {counted(pair['count'], 'document')}."]


def _mention(hierarchy: Any, label: Any, with_title: bool = True) -> tuple[str, str]:
    return captioned(label, hierarchy.title(label) if with_title else None), as_text(label)


class _Slips(NamedTuple):
    """One parent's wrong choices, counted in documents. The arrays follow `children`."""

    children: list[Any]
    missed: np.ndarray
    picked: np.ndarray
    pairs: Any  # a sparse matrix: the row's child is missed, and the column's is wrongly picked


def _slips_under(parent: int, data: LabelSets, decisions: Decisions) -> _Slips:
    graph = data.hierarchy.graph
    children = graph.children_of(parent)
    # The choice is made only where the parent is both true and predicted, as the root always is.
    weights = decisions.weights * decisions.passed
    if parent:
        is_under = graph.closure[:, [parent]].toarray().ravel()
        weights = weights * (data.true @ is_under) * (data.pred @ is_under)
    rows, to_children = np.flatnonzero(weights), graph.closure[:, children]
    true, pred = (side[rows] @ to_children for side in (data.true, data.pred))
    missed, picked, weights = true > pred, pred > true, weights[rows].astype(float)
    pairs = missed.T.multiply(weights) @ picked
    labels = [data.hierarchy.names[child] for child in children]
    return _Slips(
        labels, weights @ missed, weights @ picked, pairs.tocsr().sorted_indices().tocoo()
    )


def _most_confused(hierarchy: Any, slips: _Slips, is_unfiltered: bool) -> Wording:
    """A sentence on the classes of a flat hierarchy that have most errors."""
    errors = slips.missed + slips.picked
    worst = np.argsort(-errors, kind="stable")[: min(3, np.count_nonzero(errors))]
    opening = "The" if is_unfiltered else "Among the documents that pass the filter, the"
    wording: Wording = [
        f"{opening} most confused {'class is' if len(worst) == 1 else 'classes are'} "
    ]
    for child in worst:
        wording += [
            _mention(hierarchy, slips.children[child]),
            f", missed in {counted(slips.missed[child], 'document')} and wrongly predicted in "
            f"{slips.picked[child]:,.10g}{'.' if child == worst[-1] else '; '}",
        ]
    return wording


def _commonest_slips(hierarchy: Any, slips: _Slips) -> Wording:
    """A parent's commonest pair, and the children that it misses and wrongly picks most."""
    named: set[int] = set()

    def mention(child: int) -> tuple[str, str]:
        is_new = child not in named  # A title is long, so it is given once.
        named.add(child)
        return _mention(hierarchy, slips.children[child], is_new)

    wording: Wording = []
    in_pair = 0.0
    if slips.pairs.nnz:
        place = slips.pairs.data.argmax()
        in_pair = slips.pairs.data[place]
        wording += [" Its commonest confusion is ", mention(slips.pairs.row[place]), " taken for "]
        wording += [mention(slips.pairs.col[place]), f", in {counted(in_pair, 'document')}."]
    lead = " Over all its errors, it" if in_pair else " It"
    for verb, counts in (("misses", slips.missed), ("wrongly picks", slips.picked)):
        if round(counts.max(), 9) > round(in_pair, 9):  # Or else the pair has said it.
            wording += [f"{lead} {verb} ", mention(int(counts.argmax()))]
            wording.append(f" most, in {counted(counts.max(), 'document')}")
            lead = ", and"
    return [*wording, "."] if lead == ", and" else wording
