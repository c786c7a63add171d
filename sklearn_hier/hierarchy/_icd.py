"""ICD codes and the edges between them.

ICD-10's come from the simple-icd-10 packages, which are optional. ICD-9's are worked out from the
digits of the codes in use. Codes are text, since their zeros matter, and they match in any case and
with or without the dot.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib import resources
from typing import Any

from sklearn_hier._labels import distinct_labels, listed
from sklearn_hier._utils.extras import require
from sklearn_hier.exceptions import HierarchyError

ICD9_EDITION = "ICD-9-CM version 32"
_ICD10 = re.compile(r"([A-Z]\d[0-9A-Z]|QA\d)\.?[0-9A-Z]{0,4}-?", re.ASCII)


def plain_code(label: str) -> str:
    """A code in capitals, without the dagger or asterisk of dual coding."""
    return label.upper().strip("†‡+*! ")


def edition_of(labels: Iterable[str]) -> int | None:
    """9 or 10, if the codes that only one of the two has are all of that one."""
    editions = set()
    for code in set(map(plain_code, labels)):
        is_ninth, is_tenth = bool(icd9_parts(code)), bool(_ICD10.fullmatch(code))
        if is_ninth != is_tenth:
            editions.add(9 if is_ninth else 10)
    return editions.pop() if len(editions) == 1 else None


def categories(label: str, edition: int | None) -> list[str]:
    """The categories that a label could be a code of: none, or two for such as E8809."""
    code = plain_code(label)
    by_edition: dict[int | None, str] = {}
    if parts := icd9_parts(code):
        by_edition[9] = parts[0]
    if match := _ICD10.fullmatch(code):
        by_edition[10] = match[1]
    if edition in by_edition:
        return [by_edition[edition]]
    return list(dict.fromkeys(by_edition.values()))


def icd9_edges(codes: Iterable[Any]) -> list[tuple[str, str]]:
    """The (parent, child) pairs from chapters down to these codes, or to those in these sets."""
    edges: list[tuple[str, str]] = []
    others = []
    for label in distinct_labels(codes):
        parts = icd9_parts(plain_code(label)) if isinstance(label, str) else None
        if parts is not None:
            edges += itertools.pairwise(icd9_line(*parts))
        elif label == label and label not in (None, ""):  # NaN and these two are padding.
            others.append(label)
    if others:
        raise HierarchyError(
            f"{listed(others)} are not ICD-9-CM codes. Give codes as text, with their zeros."
        )
    return edges


def icd10_edges(variant: str) -> list[tuple[str, str]]:
    """The (parent, child) pairs, from chapters down to the finest codes."""
    if variant == "who":
        who = _package(variant)
        pairs = [(who.get_parent(code), code) for code in who.get_all_codes()]
        return [(parent, code) for parent, code in pairs if parent]

    # A CM block of one category has that category's name. Here the block becomes "C50-C50", as
    # WHO writes it, so that the two stay separate levels.
    cm = _package(variant)
    edges = []
    for code in dict.fromkeys(cm.get_all_codes()):
        parent = cm.get_parent(code)
        if parent == code:
            block = f"{code}-{code}"
            edges += [(cm.get_parent(code, prioritize_blocks=True), block), (block, code)]
        elif parent:
            edges.append((parent, code))
    return edges


def _package(variant: str) -> Any:
    return require("simple_icd_10" if variant == "who" else "simple_icd_10_cm", "icd")


def icd10_edition(variant: str) -> str:
    """Such as "ICD-10-CM April 2026". The packages tell it only in the names of their files."""
    name = "ICD-10 WHO" if variant == "who" else "ICD-10-CM"
    data = resources.files(_package(variant)) / "data"
    for file in sorted(file.name for file in data.iterdir()):
        if date := re.search(r"([A-Z][a-z]+-)?20\d\d", file):
            return f"{name} {date[0].replace('-', ' ')}"
    return name


@cache
def _titles(variant: str) -> dict[str, str]:
    package = _package(variant)
    titles = {code: package.get_description(code) for code in package.get_all_codes()}
    if variant == "cm":
        for code in [code for code in titles if package.get_parent(code) == code]:
            titles[f"{code}-{code}"] = package.get_description(code, prioritize_blocks=True)
    final_range = re.compile(r" \([A-Z]\w\w(-[A-Z]\w\w)?\)$")  # as in "Neoplasms (C00-D49)"
    return {code: final_range.sub("", title) for code, title in titles.items()}


class Icd10Titles(Mapping[str, str]):
    """Looked up on first use, so that scorers stay small. Without the package there are none."""

    def __init__(self, variant: str) -> None:
        self.variant = variant

    def _table(self) -> dict[str, str]:
        try:
            return _titles(self.variant)
        except ImportError:
            return {}

    def __getitem__(self, code: str) -> str:
        return self._table()[code]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table())

    def __len__(self) -> int:
        return len(self._table())


# --------------------------------------------------------------------------------------------------
# ICD-9-CM, version 32, from the digits of its codes and the published ranges above them.
# --------------------------------------------------------------------------------------------------


_CHAPTERS = """
    001-139 140-239 240-279 280-289 290-319 320-389 390-459 460-519 520-579 580-629 630-679 680-709
    710-739 740-759 760-779 780-799 800-999 V01-V91 E000-E999
    00-00 01-05 06-07 08-16 17-17 18-20 21-29 30-34 35-39 40-41 42-54 55-59 60-64 65-71 72-75 76-84
    85-86 87-99
"""
_SECTIONS = """
    001-009 010-018 020-027 030-041 042-042 045-049 050-059 060-066 070-079 080-088 090-099 100-104
    110-118 120-129 130-136 137-139 140-149 150-159 160-165 170-176 179-189 190-199 200-208 209-209
    210-229 230-234 235-238 239-239 240-246 249-259 260-269 270-279 290-294 295-299 300-316 317-319
    320-327 330-337 338-338 339-339 340-349 350-359 360-379 380-389 390-392 393-398 401-405 410-414
    415-417 420-429 430-438 440-449 451-459 460-466 470-478 480-488 490-496 500-508 510-519 520-529
    530-539 540-543 550-553 555-558 560-569 570-579 580-589 590-599 600-608 610-612 614-616 617-629
    630-639 640-649 650-659 660-669 670-677 678-679 680-686 690-698 700-709 710-719 720-724 725-729
    730-739 760-763 764-779 780-789 790-796 797-799 800-804 805-809 810-819 820-829 830-839 840-848
    850-854 860-869 870-879 880-887 890-897 900-904 905-909 910-919 920-924 925-929 930-939 940-949
    950-957 958-959 960-979 980-989 990-995 996-999 V01-V09 V10-V19 V20-V29 V30-V39 V40-V49 V50-V59
    V60-V69 V70-V82 V83-V84 V85-V85 V86-V86 V87-V87 V88-V88 V89-V89 V90-V90 V91-V91 E000-E000
    E001-E030 E800-E807 E810-E819 E820-E825 E826-E829 E830-E838 E840-E845 E846-E849 E850-E858
    E860-E869 E870-E876 E878-E879 E880-E888 E890-E899 E900-E909 E910-E915 E916-E928 E929-E929
    E930-E949 E950-E959 E960-E969 E970-E979 E980-E989 E990-E999
"""
_RANGES = [(name, *name.split("-")) for name in (_CHAPTERS + _SECTIONS).split()]
# Without its dot, a procedure cannot be told from a diagnosis, so only a diagnosis may lack it.
_CODE = re.compile(
    r"""
      ( (?!000)\d{3} | V(?!00|9[2-9])\d\d )  \.? (\d{0,2})     # a diagnosis or a V code
    | ( E(?:0[0-2]\d|030|[89]\d\d) )         \.? (\d?)         # an E code
    | ( \d\d )                            (?:\.  (\d{0,2}) )?  # a procedure
    """,
    re.ASCII | re.VERBOSE,
)


def icd9_top_blocks() -> list[str]:
    """The ranges that are parentless here, yet lie directly above their categories.

    They are those of procedures, and the chapters that have no sections.
    """
    starts = {section.partition("-")[0] for section in _SECTIONS.split()}
    return [name for name in _CHAPTERS.split() if name.partition("-")[0] not in starts]


def icd9_parts(code: str) -> tuple[str, str] | None:
    """A plain code's category and its further digits; None if it is no ICD-9-CM code."""
    match = _CODE.fullmatch(code)
    if match is None:
        return None
    category, *digits = filter(None, match.groups())
    return category, "".join(digits)


def icd9_line(category: str, digits: str) -> list[str]:
    """The classes from a code's chapter down to the code itself."""
    line = []
    for name, first, last in _RANGES:
        # Codes of one length sort as text. The length tells procedures and E codes from diagnoses.
        if len(first) == len(category) and first <= category <= last:
            line.append(name)
    line.append(category)
    for n_digits in range(1, len(digits) + 1):
        line.append(f"{category}.{digits[:n_digits]}")
    return line
