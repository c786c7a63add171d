"""Mulan's XML list of labels, in which nesting makes a hierarchy."""

from __future__ import annotations

from xml.etree import ElementTree

from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._text import FilePath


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
