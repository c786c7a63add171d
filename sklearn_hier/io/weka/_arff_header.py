"""The header of an ARFF file.

liac-arff's own header parser hangs on, skips or refuses declarations that Weka reads, so it only
ever sees a normalised header.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._text import FilePath
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.weka._arff_syntax import quote, tokens, unquote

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


def is_arff(text: str) -> bool:
    """Whether the first thing in the text, comments aside, is @relation."""
    return bool(re.match(r"(?:\s++|%.*+)*+@relation\b", text, re.I))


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
