"""Files that say what each class is called."""

from __future__ import annotations

from collections.abc import Container

from sklearn_hier._labels import listed
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._delimited import split_text, without_comments
from sklearn_hier.io._source import Source
from sklearn_hier.io._table import trimmed
from sklearn_hier.io._text import read_text


def read_titles(source: Source, known: Container[str]) -> dict[str, str]:
    """``label title`` rows, or ``title label`` ones. Titles hold commas and spaces, so the
    separator is the one that sets most known labels apart."""
    text = without_comments(source, read_text(source.path, source.encoding))
    readings = []
    for separator in (x for x in "\t,;|= " if x in text):
        try:
            rows = [
                list(map(_text, trimmed(x))) for x in split_text(source, text, separator).rows()
            ]
        except FileFormatError:  # a quote that is open only under this separator
            continue
        rows = [row for row in rows if row[1:]]
        # Where all rows are as long, further cells are further columns, and no part of a title.
        has_columns = separator != " " and (separator == "\t" or len(set(map(len, rows))) == 1)
        glue = separator + " " * (separator in ",;")
        readings.append({x[0]: x[1] if has_columns else glue.join(x[1:]) for x in rows})
        readings.append({x[-1]: x[-2] if has_columns else glue.join(x[:-1]) for x in rows})
    found = [{x: title for x, title in each.items() if x in known} for each in readings]
    if not any(found):
        start = listed([text.strip().partition("\n")[0]])
        raise source.error(
            1, f"expected a class and its title, but no row has one of the classes: {start}."
        )
    return max(found, key=len)


def _text(cell: str | None) -> str:
    return cell or ""
