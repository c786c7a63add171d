"""The ARFF format, with the hierarchies that Clus and Mulan add to it.

Conventions:

- Weka is the authority: a file that it reads should be read alike here.
- As in Weka, every value is held as a number. A nominal or text value is its position in a pool, a
  date is milliseconds, and NaN is missing. What a sparse row leaves out is 0, which for a nominal
  attribute is its first value.
- liac-arff only splits rows that have been normalised here.

The parts go from the words to the header and the rows, and then to the two dialects.
"""

from __future__ import annotations

import itertools
import math
import re
from array import array
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

import arff
import numpy as np
import scipy

from sklearn_hier._labels import check_choice
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._source import FilePath
from sklearn_hier.io.tables._columns import says
from sklearn_hier.io.taxonomies._taxonomy import hierarchy_errors

# --------------------------------------------------------------------------------------------------
# The words of ARFF, as Weka reads and writes them.
# --------------------------------------------------------------------------------------------------


QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
WORD = r"""[^\x00-\x20,%'"{}]+"""
_TOKEN = re.compile(rf"""%.*|{QUOTED}|[{{}}]|{WORD}|['"]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "a": "\a", "v": "\v"}
_WRITTEN = str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", **{char: "\\" + char for char in "\\'\"%"}}
)


def tokens(line: str) -> list[str]:
    """A line's tokens, still quoted. Commas and white space only separate; % starts a comment."""
    found = _TOKEN.findall(line)
    if "'" in found or '"' in found:
        raise ValueError(
            "a quote is never closed. Is the file cut off? Write 'Crohn\\'s' for Crohn's."
        )
    return found[:-1] if found and found[-1].startswith("%") else found


def unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code, 8)) if code and code[0] in "01234567" else _ESCAPES.get(code, code)

    return re.sub(r"\\([0-3][0-7]{0,2}|[4-7][0-7]?|.?)", character, text)


def unquote(token: str) -> str:
    return unescape(token[1:-1]) if token.startswith(("'", '"')) else token


def quote(text: str) -> str:
    """Text as one token that cannot be mistaken for a missing value or a keyword."""
    if re.fullmatch(r"""[^\s\x00-\x20,%'"{}\\?@][^\s\x00-\x20,%'"{}\\]*""", text):
        return text
    return f"'{text.translate(_WRITTEN)}'"


# --------------------------------------------------------------------------------------------------
# The header of an ARFF file.
#
# liac-arff's own header parser hangs on, skips or refuses declarations that Weka reads, so it only
# ever sees a normalised header.
# --------------------------------------------------------------------------------------------------


#: `write_arff` puts this before a first feature that is named like an id.
NO_IDS = "% The first attribute is a feature, not an id."
# Clus takes all up to a space for the name, where Weka would see a comment or a quote.
_BARE_NAME = re.compile(
    r"""(\s*@attribute\s+)([^\s'"%{][^\s{]*)(\s+(?:\{|(?:numeric|real|integer|string)\b).*)""", re.I
)
_JAVA_DATE = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f",
    "a": "%p", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z",
}  # fmt: skip


@dataclass
class Attribute:
    name: str
    kind: str  # numeric, nominal, string, date or hierarchical
    line: int
    declared: list[str] = field(default_factory=list)  # nominal values, or hierarchy entries
    date_format: str = ""

    def milliseconds(self, text: str) -> float:
        """A date as Weka holds it, taken as UTC unless it names a zone."""
        moment = datetime.strptime(text, self.date_format)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


@dataclass
class Header:
    path: FilePath
    relation: str
    attributes: list[Attribute]
    data_line: int
    has_ids: bool = True

    @cached_property
    def positions(self) -> dict[str, int]:
        return {attribute.name: i for i, attribute in enumerate(self.attributes)}

    def id_position(self, taken: list[int]) -> int | None:
        """The attribute with an id heading, or else the first string; none of those `taken`."""
        free = [position for position in range(len(self.attributes)) if position not in taken]
        strings = [position for position in free if self.attributes[position].kind == "string"]
        # Among word features, "id" or "report" is just a word: a number must come first to count.
        candidates = list(strings)
        if self.has_ids and free and len(self.attributes[free[0]].declared) != 2:
            candidates.insert(0, free[0])
        for position in candidates:
            if says(self.attributes[position].name, "id"):
                return position
        return strings[0] if strings else None


def read_header(path: FilePath, lines: list[str]) -> Header:
    relation: str | None = None
    attributes: list[Attribute] = []
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        try:
            bare = _BARE_NAME.fullmatch(line)
            words = tokens(f"{bare[1]}{quote(bare[2])}{bare[3]}" if bare else line)
            if not words:
                continue
            keyword = words[0].lower()
            if relation is None:
                if keyword != "@relation":
                    raise ValueError(f"an ARFF file starts with @relation, not {words[0]!r:.40}.")
                relation = " ".join(map(unquote, words[1:]))
            elif keyword == "@attribute":
                while words[2:3] == ["{"] and "}" not in words:  # a list wrapped over lines
                    more = tokens(next(numbered, (0, "@data"))[1])
                    if more and more[0].lower() in ("@attribute", "@data"):
                        raise ValueError("the list of values has no closing brace.")
                    words += more
                attributes.append(_attribute(words[1:], number))
            elif keyword == "@data" and attributes and len(words) == 1:
                break
            else:
                raise ValueError(f"expected @attribute, or @data alone, but found {line!r:.60}.")
        except ValueError as error:
            raise FileFormatError(path, number, str(error)) from None
    else:
        raise FileFormatError(path, len(lines), "there is no @data line. Is the file cut off?")
    header = Header(path, relation, attributes, number, NO_IDS not in lines[:number])
    # Weka refuses a repeated name, but several of Clus's standard data sets have them.
    if not any(attribute.kind == "hierarchical" for attribute in attributes):
        _check_names_differ(path, attributes)
    return header


def _check_names_differ(path: FilePath, attributes: list[Attribute]) -> None:
    seen = set()
    for attribute in attributes:
        if attribute.name in seen:
            reason = f"the attribute {attribute.name!r} is declared twice."
            raise FileFormatError(path, attribute.line, reason)
        seen.add(attribute.name)


def _attribute(words: list[str], line: int) -> Attribute:
    if len(words) < 2:
        raise ValueError("an attribute needs a name and a type.")
    name, kind, rest = unquote(words[0]), words[1].lower(), words[2:]
    if kind in ("numeric", "real", "integer"):
        return Attribute(name, "numeric", line)
    if kind == "string":
        return Attribute(name, kind, line)
    if kind == "hierarchical":
        return Attribute(name, kind, line, list(map(unquote, rest)))
    if kind == "date":
        pattern = unquote(rest[0]) if rest else "yyyy-MM-dd'T'HH:mm:ss"
        return Attribute(name, kind, line, date_format=_date_format(pattern))
    if kind == "{":
        values = list(map(unquote, rest[: rest.index("}")]))
        for value, count in Counter(values).items():
            if count > 1:
                raise ValueError(f"{name!r} declares the value {value!r} twice.")
        return Attribute(name, "nominal", line, values)
    if kind == "relational":
        raise ValueError(f"{name!r} is a relational attribute, which is not supported. Flatten it.")
    raise ValueError(f"{name!r} has the unknown type {words[1]!r}. Quote a name that has spaces.")


def _date_format(pattern: str) -> str:
    """Java's pattern for a date, as `strptime` takes it."""
    parts = []
    for match in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", pattern):
        piece, quoted_text, letter = match[0], match[1], match[2]
        if not letter:
            parts.append((quoted_text or piece).replace("%", "%%"))
        elif piece in _JAVA_DATE and _JAVA_DATE[piece] not in parts:
            parts.append(_JAVA_DATE[piece])
        else:
            raise ValueError(f"{piece!r} in the date format {pattern!r} is not supported.")
    return "".join(parts)


# --------------------------------------------------------------------------------------------------
# The data rows of an ARFF file, held as Weka holds them: one number for each value.
# --------------------------------------------------------------------------------------------------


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
        # The generator pulls each row from `waiting`, so a fault is raised at a known line.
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
    # Python would also take "inf" and "1_000", which Java does not.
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


# --------------------------------------------------------------------------------------------------
# Clus's ``hierarchical`` attribute.
# --------------------------------------------------------------------------------------------------


def clus_hierarchy(
    rows: Rows,
    position: int,
    hierarchy_type: str | None,
    cycles: str = "error",
    root: str | None = "auto",
) -> Hierarchy:
    """The declared classes. Entries are whole paths in a tree, and parent/child edges in a DAG."""
    check_choice("hierarchy_type", hierarchy_type, (None, "tree", "dag"))
    path, attribute = rows.header.path, rows.header.attributes[position]
    pairs = [entry.split("/") for entry in attribute.declared]
    odd = next((pair for pair in pairs if len(pair) != 2), None)
    if hierarchy_type is None:
        # No keyword tells the two apart. The rows of a tree use paths, and those of a DAG do not.
        used = rows.pools[position]
        parents = {pair[0] for pair in pairs}
        linked = "root" in parents or any(pair[-1] in parents for pair in pairs)
        rows_use_paths = any("/" in text for text in used)
        looks_like_dag = not rows_use_paths if used else linked
        hierarchy_type = "dag" if odd is None and looks_like_dag else "tree"
    if hierarchy_type == "dag" and odd is not None:
        reason = f"{'/'.join(odd)!r} is not a parent/child edge, so this hierarchy is no DAG."
        raise FileFormatError(path, attribute.line, reason)
    with hierarchy_errors(path, lambda cycle: attribute.line):
        if hierarchy_type == "tree":
            return Hierarchy.from_delimited(attribute.declared, check_direction=False)
        return Hierarchy(pairs, cycles=cycles, root=root, check_direction=False)


def clus_labels(rows: Rows, position: int, hierarchy: Hierarchy) -> list[tuple[str, ...] | None]:
    """Each row's classes, which the file joins with @."""
    result: list[tuple[str, ...] | None] = []
    for line, text in zip(rows.lines, rows.texts(position)):
        labels = None if text is None else tuple(dict.fromkeys(filter(None, text.split("@"))))
        for label in labels or ():
            if label not in hierarchy:
                reason = f"the class {label!r} is not in the header{hierarchy.hint(label)}."
                raise FileFormatError(rows.header.path, line, reason)
        result.append(labels)
    return result


# --------------------------------------------------------------------------------------------------
# Mulan's XML list of labels, in which nesting makes a hierarchy.
# --------------------------------------------------------------------------------------------------


def read_mulan(path: FilePath, text: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The labels in file order, and the (parent, child) pairs."""
    try:
        top = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        reason = f"this is not well-formed XML ({error}). Is the file cut off?"
        raise FileFormatError(path, error.position[0], reason) from None
    names = {
        element: element.get("name", "").strip()
        for element in top.iter()
        if element.tag.rpartition("}")[2] == "label"
    }
    if not names or not all(names.values()):
        raise FileFormatError(path, 1, 'Mulan XML lists each label as <label name="...">.')
    edges = [(names[above], names[below]) for above in names for below in above if below in names]
    return list(dict.fromkeys(names.values())), edges
