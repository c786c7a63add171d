"""Weka's predictions, in each form that it writes them.

There are three: the table under a line "inst#", as text or CSV; a listing under "==Predictions==";
and an ARFF file with an attribute for the predicted class.

In the table a class is printed as "index:label", and Weka 3.6 cuts that to ten characters. So a
class is known by its index. Its full name comes from the ARFF header or from the legend of the
confusion matrix, if there is one, and two classes that were cut to one name are kept apart.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import listed
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._source import FilePath, is_arff, note, option, read_text
from sklearn_hier.io.tables._columns import says
from sklearn_hier.io.weka._arff import (
    QUOTED,
    Header,
    Rows,
    read_header,
    read_rows,
    tokens,
    unescape,
    unquote,
)


@documented
def read_weka_predictions(
    path: FilePath,
    *,
    header: FilePath | None = None,
    target: str | None = None,
    encoding: str = "utf-8",
) -> WekaPredictions:
    """Read Weka's printed predictions, an Explorer buffer, or an ARFF file with predictions.

    Parameters
    ----------
    header : path, optional
        An ARFF file of the same data. It gives the full class names; if it is the supplied test
        set, it also gives ids to rows that have none.
    target : str, optional
        In an ARFF file, the attribute that holds the actual class, where several could.

    Returns
    -------
    WekaPredictions
        The ids, actual and predicted classes, and any distributions.

    See Also
    --------
    load_arff : For data sets.

    Examples
    --------
    >>> from sklearn_hier.io import read_weka_predictions
    >>> weka = read_weka_predictions("examples/files/weka.txt")
    >>> weka.ids[0], weka.y_pred[0]
    ('380770', 'other')
    """
    return parse_weka_predictions(path, read_text(path, encoding), header, target, encoding)


@dataclass
class WekaPredictions:
    """One entry a row, in file order.

    Parameters
    ----------
    ids : list of str or None
        None if the file has none. This and the other parameters are attributes.
    y_true : list of str
        The actual classes, with None for Weka's ``?``.
    y_pred : list of str
        The predicted classes, likewise.
    y_score : ndarray of shape (n_rows, n_classes) or None
        The distributions, if Weka printed them.
    classes : list of str
        In Weka's order. Two names that were cut to the same text end in their index, and a
        class that the file never names is called "(class N)".
    lines : list of int
        Each row's line in the file.
    cut_classes : set of str
        The classes whose names Weka 3.6 may have cut.

    See Also
    --------
    read_weka_predictions : Returns this.

    Examples
    --------
    >>> from sklearn_hier.io import read_weka_predictions
    >>> weka = read_weka_predictions("examples/files/weka.txt")
    >>> weka.ids[0], weka.y_pred[0]
    ('380770', 'other')
    """

    ids: list[str] | None
    y_true: list[str | None]
    y_pred: list[str | None]
    y_score: np.ndarray | None
    classes: list[str]
    lines: list[int] = field(repr=False)
    cut_classes: set[str] = field(default_factory=set)


def parse_weka_predictions(
    path: FilePath, text: str, header: FilePath | None, target: str | None, encoding: str
) -> WekaPredictions:
    lines = text.split("\n")
    if is_arff(text):
        return _from_arff(path, lines, target)
    starts = [i for i, line in enumerate(lines) if line.lstrip().startswith("inst#")]
    marks = [i for i, line in enumerate(lines) if re.fullmatch(r"\s*==Predictions==[\s,;]*", line)]
    if len(starts) + len(marks) > 1:
        reason = "a second table of predictions starts here. Keep only the one to be scored."
        raise FileFormatError(path, sorted(starts + marks)[1] + 1, reason)
    if marks:
        return _from_listing(path, lines, marks[0])
    if starts:
        return _from_table(read_table(path, lines, starts[0]), read_legend(lines), header, encoding)
    if markup := re.search(r"<\?xml|<html", text, re.I):
        raise FileFormatError(
            path,
            text.count("\n", 0, markup.start()) + 1,
            "Weka's XML and HTML output are not supported. Choose PlainText or CSV.",
        )
    raise FileFormatError(
        path,
        1,
        "no Weka predictions found: there is no line 'inst# actual predicted ...' or "
        "'==Predictions=='. A summary is not enough; run Weka with -p 1, or output predictions.",
    )


def _usable_ids(names: list[str], columns: list[list[str]]) -> list[str] | None:
    """The printed attribute with an id heading, or else the first, if it tells rows apart."""
    for name, values in zip(names, columns):
        if says(name, "id"):
            return values
    return columns[0] if columns and len(set(columns[0])) == len(columns[0]) else None


def _from_table(
    table: WekaTable, legend: list[str], header: FilePath | None, encoding: str
) -> WekaPredictions:
    rows = table.rows
    printed = [list(column) for column in zip(*(row.attributes for row in rows))]
    ids = _usable_ids(table.attribute_names, printed)
    y_score = _distribution(table) if table.has_distribution else None
    cut: set[str] = set()
    if header is not None:
        lines = read_text(header, encoding).split("\n")
        declared = read_header(header, lines)
        position = _class_position(table, declared)
        classes = declared.attributes[position].declared
        ids = ids or _ids_by_row(table, declared, lines, position)
    elif legend and _names_fit(table, legend):
        classes = legend
    else:
        classes, cut = _printed_classes(table, 0 if y_score is None else y_score.shape[1])
    if y_score is not None and y_score.shape[1] != len(classes):
        reason = f"the distribution has {y_score.shape[1]} values for {len(classes)} classes."
        raise FileFormatError(table.path, rows[0].line, reason)

    def named(positions: list[int | None]) -> list[str | None]:
        return [None if position is None else classes[position] for position in positions]

    y_true = named([row.actual for row in rows])
    y_pred = named([row.predicted for row in rows])
    return WekaPredictions(ids, y_true, y_pred, y_score, classes, [row.line for row in rows], cut)


def _distribution(table: WekaTable) -> np.ndarray:
    width = max(len(row.scores) for row in table.rows)
    scores = np.full((len(table.rows), width), np.nan)
    for i, row in enumerate(table.rows):
        if row.predicted is not None:
            if len(row.scores) != width:
                reason = f"the distribution should have {width} values. Is the file cut off?"
                raise FileFormatError(table.path, row.line, reason)
            scores[i] = [np.nan if score == "?" else float(score) for score in row.scores]
    return scores


def _names_fit(table: WekaTable, classes: list[str]) -> bool:
    fitting = (i < len(classes) and name.fits(classes[i]) for i, name in table.names.items())
    return all(fitting) and len(set(classes)) == len(classes)


def _printed_classes(table: WekaTable, count: int) -> tuple[list[str], set[str]]:
    """A distinct name for each of at least `count` classes, and those names that may be cut."""
    uses = Counter(name.text for name in table.names.values())
    classes = [f"(class {i + 1})" for i in range(max(count, max(table.names, default=-1) + 1))]
    for i, name in table.names.items():
        classes[i] = name.text if uses[name.text] == 1 and name.text else f"{name.text} [{i + 1}]"
    return classes, {classes[i] for i, name in table.names.items() if not name.whole}


def _class_position(table: WekaTable, header: Header) -> int:
    for position, attribute in reversed(list(enumerate(header.attributes))):
        if attribute.kind == "nominal" and _names_fit(table, attribute.declared):
            return position
    raise FileFormatError(
        header.path,
        header.attributes[-1].line,
        f"no attribute declares the classes of {table.path} in their order. "
        "Give the ARFF file that Weka was run on.",
    )


def _ids_by_row(
    table: WekaTable, header: Header, lines: list[str], position: int
) -> list[str] | None:
    """The ARFF file's ids, but only if its rows are the predicted ones, in the same order."""
    id_position = header.id_position([position])
    if id_position is None or any(row.instance != i for i, row in enumerate(table.rows, 1)):
        return None
    rows = read_rows(header, lines, as_text=id_position)
    actual = [None if math.isnan(code) else int(code) for code in rows.numbers(position).tolist()]
    if actual != [row.actual for row in table.rows]:
        return None
    return [doc or "?" for doc in rows.texts(id_position)]


def _from_listing(path: FilePath, lines: list[str], start: int) -> WekaPredictions:
    """Rows of "docId label p 1-p" below "==Predictions==". Lines that start "Total" are no rows."""
    ids: list[str] = []
    labels: list[str | None] = []
    numbers: list[int] = []
    after_total = False
    for number, line in enumerate(lines[start + 1 :], start + 2):
        cells = [cell.strip() for cell in line.strip().split("\t") if cell.strip()]
        if len(cells) != 4:
            cells = line.split()
        scores = [re.fullmatch(NUMBER, cell.replace(",", ".")) for cell in cells[-2:]]
        is_row = len(cells) > 3 and all(scores) and cells[0].rstrip(":") != "Total"
        if is_row and after_total:  # the last lines may be a summary, whose numbers are counts
            is_row = all(float(score[0]) <= 1 for score in scores if score)
        if is_row:
            ids.append(cells[0].removesuffix(".json"))
            labels.append(None if cells[1:-2] == ["?"] else " ".join(cells[1:-2]))
            numbers.append(number)
            after_total = False
        elif line.lstrip().startswith("Total"):
            after_total = True
        elif cells and (after_total or (not ids and says(cells[0], "id"))):
            note(
                path, number, f"{line.strip()!r:.80} is no row of predictions, and is passed over."
            )
        elif cells:
            reason = f"expected 'docId label p 1-p', but found {line.strip()!r:.80}. Is it cut off?"
            raise FileFormatError(path, number, reason)
    if not ids:
        raise FileFormatError(path, start + 1, "there are no predictions below this line.")
    return WekaPredictions(
        ids, [None] * len(ids), labels, None, sorted(set(filter(None, labels))), numbers
    )


def _from_arff(path: FilePath, lines: list[str], target: str | None) -> WekaPredictions:
    header = read_header(path, lines)
    candidates, predicted = _predicted_pair(header)
    id_position = header.id_position([*candidates, predicted])
    rows = read_rows(header, lines, as_text=id_position)
    actual = _actual_class(rows, candidates, predicted, target)
    if not rows.lines:
        raise FileFormatError(path, header.data_line, "no rows follow. Is the file cut off?")
    if rows.weights is not None:
        note(path, None, "the rows have weights, which are not used: each row counts once.")
    classes = header.attributes[actual].declared
    ids = None
    if id_position is not None:
        values = [doc or "?" for doc in rows.texts(id_position)]
        ids = _usable_ids([header.attributes[id_position].name], [values])
    columns = [header.positions.get(f"distribution_{label}") for label in classes]
    scores = [rows.numbers(column) for column in columns if column is not None]
    y_score = np.column_stack(scores) if len(scores) == len(classes) else None
    return WekaPredictions(
        ids, rows.texts(actual), rows.texts(predicted), y_score, classes, rows.lines
    )


def _actual_class(rows: Rows, candidates: list[int], predicted: int, target: str | None) -> int:
    """The one attribute that is named, or that can be the class; the error column tells."""
    header = rows.header
    names = [header.attributes[position].name for position in candidates]
    if target is not None:
        candidates = [position for position, name in zip(candidates, names) if name == target]
    elif len(candidates) > 1 and header.positions.get("error", -1) > predicted:
        wrong = np.array(rows.texts(header.positions["error"])) == "yes"
        guesses = rows.numbers(predicted)
        candidates = [x for x in candidates if np.array_equal(rows.numbers(x) != guesses, wrong)]
    if len(candidates) != 1:
        raise FileFormatError(
            header.path,
            header.attributes[predicted].line,
            f"the actual class could be any of {listed(names[::-1])}, which have the same values. "
            f"Name it with {option('weka_class')}.",
        )
    return candidates[0]


def _predicted_pair(header: Header) -> tuple[list[int], int]:
    """The positions of the attributes that could be the class, and that of its prediction."""
    attributes = header.attributes
    for position, attribute in reversed(list(enumerate(attributes))):
        if attribute.name == "classification":
            sources = list(reversed(range(position)))
        elif attribute.name.startswith("predicted"):
            name = attribute.name.removeprefix("predicted")
            sources = [header.positions[x] for x in (name[1:], name) if x in header.positions]
        else:
            continue
        if attribute.kind == "numeric" and sources:
            reason = "these are regression results; only a nominal class can be scored."
            raise FileFormatError(header.path, attribute.line, reason)
        alike = [source for source in sources if attributes[source].declared == attribute.declared]
        if attribute.declared and alike:
            return alike, position
    raise FileFormatError(
        header.path,
        header.data_line,
        "this ARFF file has no predictions: no attribute 'classification' or 'predicted <class>'.",
    )


# --------------------------------------------------------------------------------------------------
# The table of predictions that Weka prints, as plain text or as its own kind of CSV.
# --------------------------------------------------------------------------------------------------


NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SCORE = rf"(?:\*?{NUMBER}|\?|NaN)"
_CLASS = r"[0-9]{1,6}:"
_ROW = r"(?P<row>[0-9]{1,18})"
_OLD_WIDTH = 10  # Weka 3.6 cuts "index:label" to this many characters


class PrintedRow(NamedTuple):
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
    rows: list[PrintedRow] = field(default_factory=list)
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
        table.rows.append(
            PrintedRow(number, int(match["row"]), actual, predicted, scores, attributes)
        )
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
