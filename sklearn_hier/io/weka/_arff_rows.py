"""The data rows of an ARFF file, held as Weka holds them: one number for each value."""

from __future__ import annotations

import itertools
import math
import re
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import arff
import numpy as np
import scipy

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io.weka._arff_header import Attribute, Header
from sklearn_hier.io.weka._arff_syntax import quote, tokens, unquote

_CLEAN_ROW = re.compile(r"""[^\s\x00-\x20,%'"{}]{1,9999}+(?:,[^\s\x00-\x20,%'"{}]{1,9999}+)*+""")


@dataclass
class Rows:
    """A nominal or text value is its position in its attribute's pool; NaN is missing."""

    header: Header
    values: scipy.sparse.csc_array
    pools: list[dict[str, int]]
    weights: np.ndarray | None
    lines: list[int]
    all_sparse: bool

    def numbers(self, position: int) -> np.ndarray:
        entries = slice(*self.values.indptr[position : position + 2])
        column = np.zeros(len(self.lines))
        column[self.values.indices[entries]] = self.values.data[entries]
        return column

    def texts(self, position: int) -> list[str | None]:
        pool = list(self.pools[position]) or [""]
        codes = self.numbers(position).tolist()
        return [None if math.isnan(code) else pool[int(code)] for code in codes]


class _Splitter:
    """Feeds liac-arff one row at a time, under a header in which every attribute is text."""

    def __init__(self, width: int, return_type: int) -> None:
        self.waiting: list[str] = []
        header = ["@relation r", *(f"@attribute a{i} string" for i in range(width)), "@data"]
        lines = itertools.chain(header, iter(self.waiting.pop, None))
        self.rows = arff.load(lines, return_type=return_type)["data"]
        self.width = width

    def __call__(self, row: str) -> Any:
        self.waiting.append(row)
        try:
            return next(self.rows)
        except arff.ArffException:  # its own message crashes on a % in the row
            raise ValueError(
                f"the row does not fit the {self.width} attributes. Is the file cut off, or is a "
                "value empty, or unquoted though it has a space? Write ? for a missing value."
            ) from None


def read_rows(header: Header, lines: list[str], as_text: int | None = None) -> Rows:
    """Read all rows. The numeric attribute at `as_text`, an id, keeps its spelling."""
    width = len(header.attributes)
    split_dense, split_sparse = _Splitter(width, arff.DENSE_GEN), _Splitter(width, arff.LOD_GEN)
    pools, readers = [], []
    for position, attribute in enumerate(header.attributes):
        declared = attribute.declared if attribute.kind == "nominal" else []
        pools.append({value: code for code, value in enumerate(declared)})
        readers.append(_reader(attribute, pools[-1], position == as_text))
    is_clus = any(attribute.kind == "hierarchical" for attribute in header.attributes)
    data, columns, indptr = array("d"), array("i"), [0]
    weights, numbers, all_sparse = [], [], True
    for number, line in enumerate(lines[header.data_line :], header.data_line + 1):
        try:
            row, weight = (line, 1.0) if _CLEAN_ROW.fullmatch(line) else _normalise(line)
            if not row:
                continue
            is_sparse = row.startswith("{")
            if is_sparse and is_clus:
                raise ValueError(
                    "sparse Clus rows are not supported, since they count attributes from 1. "
                    "Save the file with dense rows."
                )
            all_sparse &= is_sparse
            cells = split_sparse(row).items() if is_sparse else enumerate(split_dense(row))
            for column, text in cells:
                value = math.nan if text is None else readers[column](text)
                if value:
                    data.append(value)
                    columns.append(column)
        except ValueError as error:
            raise FileFormatError(header.path, number, str(error)) from None
        indptr.append(len(data))
        weights.append(weight)
        numbers.append(number)
    values = scipy.sparse.csr_array(
        (np.array(data), np.array(columns), indptr), (len(numbers), width)
    )
    weighted = np.array(weights) if set(weights) - {1.0} else None
    return Rows(header, values.tocsc(), pools, weighted, numbers, all_sparse and bool(numbers))


def _normalise(line: str) -> tuple[str, float]:
    """A row as liac-arff takes it, without comment, weight or odd separators; and its weight."""
    words, weight = tokens(line), 1.0
    if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        weight, words = _number(words[-2], "a row's weight"), words[:-3]
        if weight < 0:
            raise ValueError("a row's weight cannot be negative.")
    is_sparse = bool(words) and words[0] == "{" and words[-1] == "}"
    if is_sparse:
        words = words[1:-1]
    if "{" in words or "}" in words:
        raise ValueError("the braces of this row do not match. Is the file cut off?")
    values = [word if word == "?" else _for_liac(unquote(word)) for word in words]
    if not is_sparse:
        return ",".join(values), weight
    places = words[0::2]
    numbered = len(words) % 2 == 0 and all(re.fullmatch("[0-9]{1,9}", place) for place in places)
    if not numbered or len(set(map(int, places))) < len(places):
        raise ValueError("a sparse row is pairs of a position and a value, each position once.")
    return "{" + ",".join(map("{} {}".format, places, values[1::2])) + "}", weight


def _for_liac(text: str) -> str:
    # Its fast path for unquoted rows has a limit on the length of a value.
    quoted = quote(text)
    return f"'{text}'" if quoted == text and len(text) > 9999 else quoted


def _number(text: str, what: str, special: bool = False) -> float:
    if special and text in ("NaN", "Infinity", "-Infinity", "+Infinity"):  # as Java writes them
        return float(text)
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or "_" in text:
        raise ValueError(f"{what} must be a number, not {text!r:.60}. Write ? for a missing value.")
    return value


def _reader(attribute: Attribute, pool: dict[str, int], as_text: bool) -> Callable[[str], float]:
    what = repr(attribute.name)

    def nominal(text: str) -> float:
        if text not in pool:
            raise ValueError(f"{text!r:.60} is not among the declared values of {what}.")
        return pool[text]

    if attribute.kind == "nominal":
        return nominal
    if as_text or attribute.kind in ("string", "hierarchical"):
        if attribute.kind == "numeric":
            pool["0"] = 0  # what a sparse row leaves out
        return lambda text: pool.setdefault(text, len(pool))
    if attribute.kind == "date":
        return attribute.milliseconds
    return lambda text: _number(text, what, special=True)
