"""The order in which people expect to read the names of classes."""

from __future__ import annotations

import re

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
