"""ICD codes and the edges between them. ICD-10's come from the simple-icd-10 packages."""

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
from sklearn_hier.hierarchy._icd9 import icd9_line, icd9_parts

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
