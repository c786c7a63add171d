"""The largest causes of error, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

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
    """The decisions most to blame; then, as a flat hierarchy has but one, the commonest slips."""
    graph, total = hierarchy.graph, counted(decisions.weights.sum(), "document")

    def called(label: Any) -> str:
        return captioned(label, hierarchy.title(label))

    for cause in blame:
        parent, detail = cause["parent"], ""
        subject = "The binary filter"
        if parent != FILTER:
            node = hierarchy.node(parent)
            subject = (
                f"The choice within {called(parent)}" if node else "The choice at the top level"
            )
            children = graph.children_of(node)
            missed, picked = (
                turns[children].any()
                and called(hierarchy.names[children[turns[children].argmax()]])
                for turns in decisions.wrong_turns
            )
            slips = [
                f"{verb} {x}" for verb, x in (("misses", missed), ("wrongly picks", picked)) if x
            ]
            slips = [f"errs on {missed}, both ways"] if missed and missed == picked else slips
            detail = f" Most often it {', and '.join(slips)}." if slips else ""
        yield (
            f"{subject} causes {cause['share']:.0%} of the errors, in "
            f"{cause['documents']:,.10g} of {total}.{detail} Mending it alone would raise "
            f"hierarchical F1 from {score:.3f} to {cause['f1_if_mended']:.3f}."
        )
    for pair in confusions:
        yield (
            f"{called(pair['true'])} is taken for {called(pair['predicted'])} in "
            f"{counted(pair['count'], 'document')}."
        )
