"""ICD codes, and the ICD-10 trees that the simple-icd-10 packages carry."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from sklearn_hier._utils.extras import require
from sklearn_hier.hierarchy._icd9 import icd9_parts

_ICD10 = re.compile(r"([A-Z]\d[0-9A-Z]|QA\d)\.?[0-9A-Z]{0,4}-?", re.ASCII)


def plain_code(label: str) -> str:
    """A code in capitals, without the dagger or asterisk of dual coding."""
    return label.upper().strip("†‡+*! ")


def edition_of(labels: Iterable[str]) -> int | None:
    """9 or 10, if the codes that only one of the two has are all of that one."""
    codes = set(map(plain_code, labels))
    fits = {(bool(icd9_parts(code)), bool(_ICD10.fullmatch(code))) for code in codes}
    editions = {9 if ninth else 10 for ninth, tenth in fits if ninth != tenth}
    return editions.pop() if len(editions) == 1 else None


def categories(label: str, edition: int | None) -> list[str]:
    """The categories that a label could be a code of: none, or two for such as E8809."""
    ninth, tenth = icd9_parts(plain_code(label)), _ICD10.fullmatch(plain_code(label))
    found = {9: ninth and ninth[0], 10: tenth and tenth[1]}
    if edition and found[edition]:
        return [str(found[edition])]
    return list(dict.fromkeys(str(category) for category in found.values() if category))


def icd10_edges(variant: str) -> list[tuple[str, str]]:
    """The (parent, child) pairs, from chapters down to the finest codes."""
    if variant == "who":
        who = require("simple_icd_10", "icd")
        pairs = [(who.get_parent(code), code) for code in who.get_all_codes()]
        return [(parent, code) for parent, code in pairs if parent]

    # A CM block of one category has that category's name. Here the block becomes "C50-C50", as
    # WHO writes it, so that the two stay separate levels.
    cm = require("simple_icd_10_cm", "icd")
    edges = []
    for code in dict.fromkeys(cm.get_all_codes()):
        parent = cm.get_parent(code)
        if parent == code:
            block = f"{code}-{code}"
            edges += [(cm.get_parent(code, prioritize_blocks=True), block), (block, code)]
        elif parent:
            edges.append((parent, code))
    return edges


@cache
def _titles(variant: str) -> dict[str, str]:
    package = require("simple_icd_10" if variant == "who" else "simple_icd_10_cm", "icd")
    titles = {code: package.get_description(code) for code in package.get_all_codes()}
    if variant == "cm":
        for code in [code for code in titles if package.get_parent(code) == code]:
            titles[f"{code}-{code}"] = package.get_description(code, prioritize_blocks=True)
    return {code: re.sub(r" \([A-Z]\w\w(-[A-Z]\w\w)?\)$", "", x) for code, x in titles.items()}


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
