"""What counts as a label, and how labels are numbered, ordered and shown."""

from __future__ import annotations

import difflib
import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, KeysView, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._frames import as_list

Label = Any
ROW_TYPES = (list, tuple, set, frozenset, np.ndarray, range, KeysView)


class LabelRows(NamedTuple):
    """Sample i has the labels ``names[c] for c in codes[indptr[i]:indptr[i + 1]]``.

    A name of None is padding. Names and codes may repeat.
    """

    names: Any  # a list; or a range, for columns that have only positions
    indptr: np.ndarray
    codes: np.ndarray


def row_labels(rows: LabelRows) -> Iterator[list[Label]]:
    """Each sample's labels."""
    labels = [rows.names[code] for code in rows.codes.tolist()]
    return (labels[start:stop] for start, stop in itertools.pairwise(rows.indptr.tolist()))


def row_lists(matrix: Any, names: Sequence[Label]) -> list[list[Label]]:
    """Each row of a CSR matrix as a list of column names."""
    return list(row_labels(LabelRows(names, matrix.indptr, matrix.indices)))


def factorize(values: Iterable[Hashable]) -> tuple[list[Any], np.ndarray]:
    """The distinct values in order of appearance, and each value's place among them."""
    index: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(index.__getitem__, values), dtype=np.int32)
    return list(index), codes


def plain(value: Any) -> Label:
    """A label as a built-in value, or None for padding ("", None, NaN, pandas' NA)."""
    if type(value) is str:
        return value or None
    if getattr(value, "ndim", None) == 0:  # a scalar of NumPy or of a tensor library
        value = None if value is np.ma.masked else value.item()
    elif hasattr(value, "as_py"):
        value = value.as_py()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, complex):
        raise ValueError(f"Complex data not supported: {value!r} is not a label.")
    if isinstance(value, float):
        if value != value:
            return None
        if not value.is_integer():
            raise ValueError(
                f"{value!r} is continuous, not a label. If these are probabilities or scores, "
                "threshold them or use a score-based measure such as fmax_score; if they are "
                "codes such as '401.9', pass them as strings."
            )
        if abs(value) > 2**53:
            raise ValueError(
                f"The label {value!r} is a float too large to be exact, so it may have been "
                "rounded. Read such labels as strings, or as integers that can be null."
            )
        return int(value)
    return None if value == "" else value


def is_missing(value: Any) -> bool:
    """Whether a value is a null of any library, which "" is not."""
    if isinstance(value, float):
        return value != value
    return not isinstance(value, (str, bytes, *ROW_TYPES)) and plain(value) is None


def plain_list(values: Any, what: str) -> list[Label]:
    """A parameter that lists distinct labels, as built-in values."""
    if isinstance(values, str | bytes | set | frozenset) or not isinstance(values, Iterable):
        raise ValueError(f"{what} must be a list of labels, in order; got {values!r:.80}.")
    labels = as_list(values)
    if set(map(type, labels)) not in ({str}, {int}):
        labels = [plain(tuple(x) if isinstance(x, list | np.ndarray) else x) for x in labels]
    return check_distinct(labels, what)


def check_distinct(labels: list[Label], what: str) -> list[Label]:
    """The labels, unless one is empty or repeated."""
    distinct = set(labels)
    if None in distinct or "" in distinct:
        raise ValueError(f"{what} has an empty label; name every entry.")
    if len(distinct) < len(labels):
        names, codes = factorize(labels)
        repeated = [names[code] for code in np.flatnonzero(np.bincount(codes) > 1)]
        raise ValueError(f"{what} repeats {listed(repeated)}; list each label once.")
    return labels


def sorted_order(labels: Sequence[Label]) -> list[int]:
    """The positions of the labels in sorted order; mixed types sort by type first."""
    positions = range(len(labels))
    try:
        return sorted(positions, key=labels.__getitem__)
    except TypeError:
        return sorted(positions, key=lambda i: (type(labels[i]).__name__, repr(labels[i])))


def as_text(label: Label) -> str:
    """A label for display: paths are joined by slashes, and an added root is "(root)"."""
    if label is None:
        return "(root)"
    return "/".join(map(str, label)) if isinstance(label, tuple) else str(label)


def listed(items: Collection[Any], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(f"{item!r:.80}" for item in itertools.islice(items, most))
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def folded(text: str) -> str:
    """Text without differences of letter case, Unicode form, spacing and final punctuation."""
    text = (
        unicodedata.normalize("NFKC", text).casefold().replace("\u200b", "").replace("\ufeff", "")
    )
    return " ".join(text.split()).rstrip(".,;") or text


def suggestion(word: Label, known: Iterable[Label]) -> str:
    """A " (did you mean ...?)" to follow `word` in a message, or nothing."""
    by_text = {folded(as_text(label)): label for label in known}
    text = folded(as_text(word))
    if text in by_text:
        return f" (did you mean {by_text[text]!r}?)"
    pool = list(by_text) if len(by_text) < 2_000 else [t for t in by_text if t[:2] == text[:2]]
    close = difflib.get_close_matches(text[:100], pool[:20_000], n=2)
    return f" (did you mean {' or '.join(repr(by_text[t]) for t in close)}?)" if close else ""


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> Any:
    """A parameter's value, which must be among the choices."""
    if not isinstance(value, Hashable) or value not in choices:
        raise ValueError(
            f"{name}={value!r} is not valid{suggestion(value, filter(None, choices))}; "
            f"choose from {listed(choices, len(choices))}."
        )
    return value
