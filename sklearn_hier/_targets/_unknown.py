"""The one check for labels that are not in the hierarchy, and what each policy does with them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sklearn_hier._labels import Label, LabelRows, as_text
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy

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
