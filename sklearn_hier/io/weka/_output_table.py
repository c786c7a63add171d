"""The table of predictions that Weka prints, as plain text or as its own kind of CSV."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._text import FilePath
from sklearn_hier.io.weka._arff_syntax import QUOTED, tokens, unescape, unquote

NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SCORE = rf"(?:\*?{NUMBER}|\?|NaN)"
_CLASS = r"[0-9]{1,6}:"
_ROW = r"(?P<row>[0-9]{1,18})"
_OLD_WIDTH = 10  # Weka 3.6 cuts "index:label" to this many characters


class Row(NamedTuple):
    line: int
    instance: int
    actual: int | None  # class positions, from 0
    predicted: int | None
    scores: list[str]
    attributes: list[str]


class Name(NamedTuple):
    text: str
    whole: bool  # False: Weka may have cut it
    line: int

    def fits(self, other: str) -> bool:
        return other.strip() == self.text if self.whole else other.lstrip().startswith(self.text)


@dataclass
class WekaTable:
    path: FilePath
    attribute_names: list[str]
    has_distribution: bool
    rows: list[Row] = field(default_factory=list)
    names: dict[int, Name] = field(default_factory=dict)
    _learnt: dict[tuple[str, bool], int | None] = field(default_factory=dict)

    def position(self, cell: str, line: int, quoted: bool, may_be_cut: bool) -> int | None:
        """The class of an "index:label" cell. Most cells repeat an earlier one."""
        if (cell, quoted) not in self._learnt:
            self._learnt[cell, quoted] = self._learn(cell, line, quoted, may_be_cut)
        return self._learnt[cell, quoted]

    def _learn(self, cell: str, line: int, quoted: bool, may_be_cut: bool) -> int | None:
        """The class of a new cell. Keeps the fullest spelling of its name."""
        index, _, text = cell.strip().partition(":")
        if index == "?" or (text == "?" and index == "1" and quoted):
            return None
        whole = not (may_be_cut and len(cell.lstrip()) >= _OLD_WIDTH)
        if quoted and re.fullmatch(QUOTED, text):
            text, whole = unquote(text), True
        elif quoted and text.startswith("'"):
            text = unescape(text[1:])
        position, new = int(index) - 1, Name(text.strip(), whole, line)
        old = self.names.setdefault(position, new)
        if position < 0 or not (old.fits(new.text) or new.fits(old.text)):
            raise ValueError(
                f"class {index} is {new.text!r} here, but {old.text!r} on line {old.line}. Were "
                "several runs joined, or do the training and test headers differ?"
            )
        self.names[position] = max(old, new, key=lambda name: (name.whole, len(name.text)))
        return position


def read_table(path: FilePath, lines: list[str], start: int) -> WekaTable:
    """Read from the "inst#" line at index `start` to the next heading."""
    head = lines[start].rstrip()
    if not re.search("prediction|distribution", head):
        reason = "these are regression results; only predictions of a nominal class can be scored."
        raise FileFormatError(path, start + 1, reason)
    is_explorer = bool(re.match(r"\s*inst#,\s\s+actual", head))
    separated = re.match(r"\s*inst#([,;\t])", head)
    separator = separated[1] if separated and not is_explorer else None
    # Weka 3.9 indents the header by four spaces, and cuts nothing.
    may_be_cut = separator is None and not head.startswith("    ")
    if separator:
        names, patterns = _csv_form(head, separator)
    else:
        names, patterns = _text_form(head, may_be_cut)
    matches = _matched_rows(path, lines, start + 1, patterns)
    for _, match in matches:
        if max(len(match["actual"].strip()), len(match["predicted"].strip())) > _OLD_WIDTH:
            may_be_cut = False

    table = WekaTable(path, names, "distribution" in head)
    for number, match in matches:
        try:
            actual = table.position(match["actual"], number, not is_explorer, may_be_cut)
            predicted = table.position(match["predicted"], number, False, may_be_cut)
            values = tokens(match["attributes"].replace(separator or ",", ","))
            if len(values) != len(names):
                raise ValueError(f"the row should end in {', '.join(names)}. Is the file cut off?")
        except ValueError as error:
            raise FileFormatError(path, number, str(error)) from None
        scores = re.findall(rf"{NUMBER}|\?|NaN", match["scores"])
        attributes = list(map(unquote, values))
        table.rows.append(Row(number, int(match["row"]), actual, predicted, scores, attributes))
    if not table.rows:
        raise FileFormatError(path, start + 1, "no rows follow this header. Is the file cut off?")
    return table


def _matched_rows(
    path: FilePath, lines: list[str], start: int, patterns: list[re.Pattern[str]]
) -> list[tuple[int, re.Match[str]]]:
    """Each row from the index `start` to the next heading, with the number of its line."""
    matches = []
    for number, line in enumerate(lines[start:], start + 1):
        if line.lstrip().startswith(("===", "Time taken")):
            break
        if not line.strip(" \t,;"):
            continue
        for pattern in patterns:
            if match := pattern.fullmatch(line.rstrip()):
                matches.append((number, match))
                break
        else:
            reason = (
                f"{line.strip()!r:.80} is not a whole row of Weka's predictions. Is the file "
                "cut off or edited? Use Weka's output as it was written."
            )
            raise FileFormatError(path, number, reason)
    return matches


def _text_form(head: str, may_be_cut: bool) -> tuple[list[str], list[re.Pattern[str]]]:
    """The printed attributes, and the patterns of a row: in Weka 3.6's fixed columns, or free."""
    in_brackets = re.search(r"\((.*)\)$", head)
    names = in_brackets[1].split(",") if in_brackets else []
    # An error mark stands well clear of the label.
    tail = rf"(?:\s\s++\+\s++|\s\s++)(?P<scores>{_SCORE}(?:[,\s]++{_SCORE})*+)"
    tail += r"\s*+\((?P<attributes>.*)\)" if names else "(?P<attributes>)"
    column = rf"(?=\s*+(?:{_CLASS}|\?\s)).{{{_OLD_WIDTH}}}"
    fixed = re.compile(rf"\s*{_ROW} (?P<actual>{column}) (?P<predicted>{column}){tail}")
    actual = rf"(?P<actual>\?|{_CLASS}(?:{QUOTED}|\S+))"
    predicted = rf"(?P<predicted>\?|{_CLASS}.*?\S)"
    free = re.compile(rf"\s*{_ROW}\s+{actual}\s+{predicted}{tail}")
    return names, [fixed, free] if may_be_cut else [free]


def _csv_form(head: str, separator: str) -> tuple[list[str], list[re.Pattern[str]]]:
    """The printed attributes, and the pattern of a row.

    The actual label is quoted after its index, and the predicted one not at all.
    """
    gap = f" *{separator} *"
    # After the first score's heading comes a blank one for each further score, then the names.
    headings = [cell.strip() for cell in head.split(separator)][5:]
    names = [heading for heading in headings if heading]
    if names:
        further_scores = "{" + str(headings.index(names[0])) + "}"
        tail = f"{gap}(?P<attributes>.+)"
    else:
        further_scores = "*"
        tail = f"(?P<attributes>){separator}*"
    scores = rf"(?P<scores>{_SCORE}(?:{gap}{_SCORE}){further_scores}|\?)"
    actual = rf"(?P<actual>\?|{_CLASS}(?:{QUOTED}|[^{separator}]+))"
    predicted = rf"(?P<predicted>\?|{_CLASS}.+?)"
    pattern = re.compile(rf" *{_ROW}{gap}{actual}{gap}{predicted}{gap}\+?{gap}{scores}{tail}")
    return list(map(unquote, names)), [pattern]


def read_legend(lines: list[str]) -> list[str]:
    """The full class names beside the last confusion matrix, if there is one."""
    legend: list[str] = []
    inside = False
    for line in lines:
        if line.rstrip().endswith("<-- classified as"):
            legend, inside = [], True
        elif inside and (match := re.match(r"[\s\d.,]+\|\s*[a-z]+ = (.*)", line)):
            legend.append(match[1].strip())
        elif line.strip():
            inside = False
    return legend
