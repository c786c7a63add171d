"""Files of documents and their labels."""

from __future__ import annotations

import re
import sys
from array import array

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import check_choice, listed
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._delimited import Delimited, heading, is_id_heading, is_label_heading
from sklearn_hier.io._text import FilePath, read_text

Labels = tuple[str, ...] | None
_NOT_LABELS = re.compile(r".*(score|prob|proba|probability|confidence)s?\d*|rank|weight|relevance")
_WEKA = re.compile(r"^[ \t]*(inst#|==\s*Predictions\s*==|@relation\s)", re.M | re.I)


class LabelFile(dict[str, Labels]):
    """A dict from id to labels, in file order, that can say where each entry came from."""

    def __init__(self, path: FilePath) -> None:
        super().__init__()
        self.path = path
        self.lines = array("q")
        self.unfinished = False  # the last row has neither labels nor a line end

    def error(self, doc: str | None, reason: str) -> FileFormatError:
        """An error at a document's first line, or at the file's first row."""
        place = 0 if doc is None else list(self).index(doc)
        return FileFormatError(self.path, self.lines[place], reason)

    def check_finished(self) -> None:
        """Refuse a file that breaks off in its only row without labels."""
        if self.unfinished and sum(labels == () for labels in self.values()) == 1:
            raise self.error(
                next(reversed(self)),
                "the file ends in the middle of a row, so it seems cut off. If this id really has "
                "nothing after it, end its line with a line break.",
            )

    def label_error(self, label: str, reason: str) -> FileFormatError:
        """An error at the first line that has a label."""
        return self.error(
            next((doc for doc, own in self.items() if label in (own or ())), None), reason
        )


@documented
def read_labels(
    path: FilePath,
    *,
    lines: bool = False,
    delimiter: str | None = None,
    label_separator: str | None = None,
    header: bool | None = None,
    repeated: str = "merge",
    encoding: str = "utf-8",
) -> LabelFile:
    """Read rows of ``id<TAB>label<TAB>label...``.

    Parameters
    ----------
    lines : bool, default=False
        There are no ids: each line holds labels between spaces, and its number is its id.
    delimiter : str, optional
        By default tab, comma, semicolon or spaces, chosen once for the file.
    label_separator : str, optional
        Separates several labels in one cell.
    header : bool, optional
        By default a leading row is a header if its first cell is an id heading such as "docId".
    repeated : {"merge", "error"}, default="merge"
        What rows with the same id and different labels mean: one label set, or a mistake.

    Returns
    -------
    dict
        From id to a tuple of labels, or to None where the label is "?". All are text, as typed.

    See Also
    --------
    read_weka_predictions : For Weka's output.

    Examples
    --------
    >>> from sklearn_hier.io import read_labels
    >>> read_labels("examples/files/truth.tsv")["5121"]
    ('Asthma',)
    """
    text = read_text(path, encoding)
    return parse_labels(path, text, lines, delimiter, label_separator, header, repeated)


def parse_labels(
    path: FilePath,
    text: str,
    lines: bool = False,
    delimiter: str | None = None,
    label_separator: str | None = None,
    header: bool | None = None,
    repeated: str = "merge",
) -> LabelFile:
    check_choice("repeated", repeated, ("merge", "error"))
    if weka := _WEKA.search(text, 0, 20_000):
        raise FileFormatError(
            path,
            text.count("\n", 0, weka.end()) + 1,
            "this is a Weka file, not a list of labels. Weka's predictions need -w, or -bw for "
            "the binary filter (read_weka_predictions in Python).",
        )
    if lines:
        table = Delimited(path, text.removesuffix("\n"), delimiter or " ")
        return _read_lines(table, label_separator, bool(header))
    table = Delimited(path, text, delimiter)
    if header is not False:
        _skip_header(table, force=bool(header))
    result = _read_rows(table, label_separator, repeated)
    if header is None and not table.header:
        _check_first_row(result)
    return result


def _skip_header(table: Delimited, force: bool) -> None:
    table.skip_header(
        lambda row: is_id_heading(row[0]), lambda row: any(map(is_label_heading, row[1:])), force
    )
    names = [name for name in table.header[1:] if name]
    stems = [heading(name).rstrip("0123456789ns") for name in names]
    for name, stem in zip(names, stems):
        if _NOT_LABELS.fullmatch(heading(name)) or stem not in (stems[0], ""):
            raise FileFormatError(
                table.path,
                table.start,
                f"the column {name!r} would be read as labels. Remove it; or, if it does hold "
                "labels, name the columns alike, as label1 and label2.",
            )


def _check_first_row(result: LabelFile) -> None:
    """A header with an unknown id heading would be scored as a document."""
    rows = iter(result.items())
    doc, labels = next(rows)
    names = [x for x in labels or () if is_label_heading(x) or is_id_heading(x)]
    if names and len(result) > 1 and not any(names[0] in (own or ()) for _, own in rows):
        raise result.error(
            doc,
            f"is this row a header? {names[0]!r} looks like a heading, but {doc!r} is no known "
            "heading of ids. Pass --header yes or --header no.",
        )


def _labels(cells: tuple[str, ...], separator: str | None) -> Labels:
    if separator:
        cells = tuple(part.strip() for cell in cells for part in cell.split(separator))
    labels = tuple(sys.intern(x) for x in dict.fromkeys(cells) if x and x != "?")
    return labels if labels or "?" not in cells else None


def _read_rows(table: Delimited, separator: str | None, repeated: str) -> LabelFile:
    result = LabelFile(table.path)
    known: dict[tuple[str, ...], Labels] = {}
    merged: dict[str, dict[str, None]] = {}
    for number, doc, cells in table.rows():
        if not doc:
            raise FileFormatError(
                table.path,
                number,
                "the first cell is empty, but should hold an id. Fill it in, or remove the "
                "column if it is only a row index.",
            )
        labels = known.get(cells)
        if labels is None:
            labels = _labels(cells, separator)
            if len(cells) == 1:
                known[cells] = labels
        if doc not in result:
            result[doc] = labels
            result.lines.append(number)
        elif (earlier := result[doc]) != labels:
            if repeated == "error" or earlier is None or labels is None:
                raise FileFormatError(
                    table.path,
                    number,
                    f"the id {doc!r} is repeated with other labels: {listed(labels or '?')} here, "
                    f"{listed(earlier or '?')} on line {result.error(doc, '').line}. "
                    "Give each id one row.",
                )
            merged.setdefault(doc, dict.fromkeys(earlier)).update(dict.fromkeys(labels))
    if not result:
        raise FileFormatError(table.path, table.start or 1, "there are no rows of data.")
    result.update({doc: tuple(labels) for doc, labels in merged.items()})
    result.unfinished = number == len(table.lines) and not cells
    return result


def _read_lines(table: Delimited, separator: str | None, header: bool) -> LabelFile:
    result = LabelFile(table.path)
    if header:
        table.note_skipped(1, "the header")
    for number in range(1 + header, len(table.lines) + 1):
        labels = result[str(number - header)] = _labels(tuple(table.cells(number)), separator)
        result.lines.append(number)
        if labels and labels[0].endswith((",", ";")):
            raise FileFormatError(
                table.path,
                number,
                f"the label {labels[0]!r} ends in a separator. Pass --delimiter '{labels[0][-1]}'.",
            )
    if not result:
        raise FileFormatError(table.path, 1, "there are no rows of data.")
    return result
