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

    def learn(self, cell: str, line: int, quoted: bool, may_be_cut: bool) -> int | None:
        """The class of an "index:label" cell. Keeps the fullest spelling of its name."""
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
    explorer = bool(re.match(r"\s*inst#,\s\s+actual", head))
    csv = None if explorer else re.match(r"\s*inst#([,;\t])", head)
    if csv:
        cells = [cell.strip() for cell in head.split(csv[1])][5:]
        names = [unquote(cell) for cell in cells if cell]
        count = 1 + (cells.index(next(filter(None, cells))) if names else 0)
        patterns = [_csv_pattern(csv[1], count if names else None)]
    else:
        names = listed[1].split(",") if (listed := re.search(r"\((.*)\)$", head)) else []
        patterns = _text_patterns(bool(names))
    # Weka 3.9 indents the header by four spaces, and cuts nothing.
    may_be_cut = not csv and not head.startswith("    ")
    matches = []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        if line.lstrip().startswith(("===", "Time taken")):
            break
        if line.strip(" \t,;"):
            found = (
                pattern.fullmatch(line.rstrip())
                for pattern in patterns[not may_be_cut and not csv :]
            )
            if not (match := next(filter(None, found), None)):
                reason = (
                    f"{line.strip()!r:.80} is not a whole row of Weka's predictions. Is the file "
                    "cut off or edited? Use Weka's output as it was written."
                )
                raise FileFormatError(path, number, reason)
            matches.append((number, match))
    may_be_cut &= all(len(m[side].strip()) <= _OLD_WIDTH for _, m in matches for side in (2, 3))

    table = WekaTable(path, names, "distribution" in head)
    for number, match in matches:
        try:
            actual = table.learn(match[2], number, not explorer, may_be_cut)
            predicted = table.learn(match[3], number, False, may_be_cut)
            values = tokens(match[5].replace(csv[1], ",") if csv else match[5])
            if len(values) != len(names):
                raise ValueError(f"the row should end in {', '.join(names)}. Is the file cut off?")
        except ValueError as error:
            raise FileFormatError(path, number, str(error)) from None
        scores = re.findall(rf"{NUMBER}|\?|NaN", match[4])
        table.rows.append(
            Row(number, int(match[1]), actual, predicted, scores, list(map(unquote, values)))
        )
    if not table.rows:
        raise FileFormatError(path, start + 1, "no rows follow this header. Is the file cut off?")
    return table


def _text_patterns(has_attributes: bool) -> list[re.Pattern[str]]:
    """Weka 3.6's fixed columns, then free ones. An error mark stands well clear of the label."""
    tail = rf"(?:\s\s++\+\s++|\s\s++)({_SCORE}(?:[,\s]++{_SCORE})*+)"
    tail += r"\s*+\((.*)\)" if has_attributes else "()"
    column = rf"((?=\s*+(?:{_CLASS}|\?\s)).{{{_OLD_WIDTH}}})"
    actual, predicted = rf"(\?|{_CLASS}(?:{QUOTED}|\S+))", rf"(\?|{_CLASS}.*?\S)"
    return [
        re.compile(rf"\s*([0-9]{{1,18}}) {column} {column}{tail}"),
        re.compile(rf"\s*([0-9]{{1,18}})\s+{actual}\s+{predicted}{tail}"),
    ]


def _csv_pattern(separator: str, score_count: int | None) -> re.Pattern[str]:
    """The actual label is quoted after its index, and the predicted one not at all."""
    gap = f" *{separator} *"
    more = "*" if score_count is None else f"{{{score_count - 1}}}"
    scores = rf"({_SCORE}(?:{gap}{_SCORE}){more}|\?)"
    tail = f"(){separator}*" if score_count is None else f"{gap}(.+)"
    actual = rf"(\?|{_CLASS}(?:{QUOTED}|[^{separator}]+))"
    return re.compile(
        rf" *([0-9]{{1,18}}){gap}{actual}{gap}(\?|{_CLASS}.+?){gap}\+?{gap}{scores}{tail}"
    )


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
