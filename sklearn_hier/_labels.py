"""What counts as a label, and how labels are numbered, ordered and shown.

A label is a string, an integer, or a tuple of strings for a path. `plain` turns every library's
scalars into those, and every kind of null into None, which is padding and never a label. 1 and "1"
stay different labels: to merge them would be a guess.
"""

from __future__ import annotations

import difflib
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, KeysView, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_hier._utils.arrays import as_list

Label = Any
ROW_TYPES = (list, tuple, set, frozenset, np.ndarray, range, KeysView)
PADDING_ID = -100  # what PyTorch and Hugging Face write where there is no label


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
    # Each new value takes the next number on its first look-up, so the whole loop runs in C.
    index: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(index.__getitem__, values), dtype=np.int32)
    return list(index), codes


def as_integers(labels: Sequence[Any]) -> np.ndarray | None:
    """The labels as an array, if all are built-in integers whose differences fit in 64 bits."""
    if (len(labels) and type(labels[0]) is not int) or not set(map(type, labels)) <= {int}:
        return None
    try:
        numbers = np.fromiter(labels, dtype=np.int64, count=len(labels))
    except OverflowError:
        return None
    return numbers if -(2**62) < numbers.min(initial=0) <= numbers.max(initial=0) < 2**62 else None


def distinct_labels(samples: Any) -> list[Label]:
    """Each label once, in order of appearance, from samples that are labels or sets of them."""
    rows = (sample if isinstance(sample, ROW_TYPES) else [sample] for sample in as_list(samples))
    return list(dict.fromkeys(itertools.chain.from_iterable(rows)))


def plain(value: Any) -> Label:
    """A label as a built-in value, or None for padding ("", None, NaN, pandas' NA)."""
    if type(value) is str:
        return value or None
    if type(value) is int:
        return value
    if getattr(value, "ndim", None) == 0:  # a scalar of NumPy or of a tensor library
        value = None if value is np.ma.masked else value.item()
    elif hasattr(value, "as_py"):
        value = value.as_py()
    # By name, so that pandas need not be imported.
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, complex):
        raise ValueError(f"Complex data not supported: {value!r} is not a label.")
    if isinstance(value, float):
        if value != value:
            return None
        # A column of integers with a gap becomes floats in pandas, so 3.0 is the label 3.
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
    text = unicodedata.normalize("NFKC", text).casefold()
    text = text.replace("\u200b", "").replace("\ufeff", "")  # These have no width.
    return " ".join(text.split()).rstrip(".,;") or text


def captioned(label: Label, title: str | None) -> str:
    """A label with its title, if it has one."""
    return f"{as_text(label)} ({title})" if title else as_text(label)


def _did_you_mean(guesses: Iterable[Label]) -> str:
    text = " or ".join(map(repr, guesses))
    return f" (did you mean {text}?)" if text else ""


def suggestion(word: Any, known: Iterable[Any]) -> str:
    """A " (did you mean ...?)" to follow a mistyped name of ours in a message, or nothing."""
    by_text = {folded(as_text(name)): name for name in known}
    text = folded(as_text(word))[:100]
    close = [text] if text in by_text else difflib.get_close_matches(text, by_text, n=2)
    return _did_you_mean(map(by_text.get, close))


def _skeleton(text: str) -> str:
    """Folded text without what a code often loses or gets wrong: marks, zeros and their twins."""
    if any(map(str.isdigit, text)):
        text = re.sub(r"(?<=\d)l|l(?=\.\d)", "1", text)
        text = re.sub(r"(?<=\d)o|o(?=\d)", "0", text)
    text = re.sub(r"[\W_]", "", text)
    return re.sub(r"(?<!\d)0+(?=\d)", "", text)  # leading zeros


def _is_slip(typed: str, other: str) -> bool:
    """Whether two words differ by little, and neither in their first letter nor in numbers."""
    if typed[:1] != other[:1] or abs(len(other) - len(typed)) > 2:
        return False
    if re.findall(r"\d+", other) != re.findall(r"\d+", typed):
        return False
    is_swap = sorted(other) == sorted(typed) and sum(a != b for a, b in zip(other, typed)) == 2
    return is_swap or difflib.SequenceMatcher(None, typed, other).ratio() >= 0.8


def likely_meant(word: Label, known: Iterable[Label]) -> str:
    """The same for a user's label or id. Codes that differ by one character are all plausible, so
    only another way of writing it counts; or, for words, the only one that is a slip away."""
    typed = folded(as_text(word))[:100]
    candidates = [(folded(as_text(label)), label) for label in known]
    guesses = [label for text, label in candidates if text == typed]
    if guesses:
        return _did_you_mean(guesses)
    skeleton = _skeleton(typed)
    guesses = [label for text, label in candidates if _skeleton(text) == skeleton]
    fewest_letters = 5 if re.search(r"\d", typed) else 3
    is_word = sum(map(str.isalpha, typed)) >= fewest_letters
    if not guesses and is_word:
        guesses = [label for text, label in candidates if _is_slip(typed, text)]
    return _did_you_mean(guesses) if len(guesses) == 1 else ""


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> Any:
    """A parameter's value, which must be among the choices."""
    if not isinstance(value, Hashable) or value not in choices:
        raise ValueError(
            f"{name}={value!r} is not valid{suggestion(value, filter(None, choices))}; "
            f"choose from {listed(choices, len(choices))}."
        )
    return value


# --------------------------------------------------------------------------------------------------
# The one list of texts that stand for "no value", in files and in arrays alike.
# --------------------------------------------------------------------------------------------------


#: The marks that people also use as the name of a class.
WORDLIKE_MARKS = ("-", "NA", "N/A", "None", "null")
# As spreadsheets, pandas and databases write an empty cell.
_PRINTED = ("#N/A", "<NA>", "nan", "NaN", "NULL", "\\N")
# A taxonomic lineage keeps the prefix of a rank that it cannot name, as in "g__Bacillus; s__".
_BARE_RANKS = tuple(f"{rank}__" for rank in "dkpcofgst")

#: A mark that the hierarchy has is a class instead.
MISSING_MARKS = frozenset(("", *WORDLIKE_MARKS, *_PRINTED, *_BARE_RANKS))


# --------------------------------------------------------------------------------------------------
# The order in which people expect to read the names of classes.
# --------------------------------------------------------------------------------------------------


_ROMAN_NINE = re.compile(r"X*IX")
_DIGITS = 20


def name_order(name: str) -> str:
    """Text that sorts as the name does, except that whole numbers and numerals sort by value.

    Chapters are numbered 1 to 22 in ICD-10-CM, and I to XXII in ICD-10. Up to XXXIX, only the
    numerals that end in IX are out of place as text.
    """
    if name.isdecimal():
        return name.zfill(_DIGITS)
    if _ROMAN_NINE.fullmatch(name):
        return name.replace("IX", "VIIII")
    return name
