"""NCBI's taxonomy, as nodes.dmp."""

from __future__ import annotations

import re

from sklearn_hier.io._source import Source
from sklearn_hier.io.taxonomies._taxonomy import Taxonomy

_NODE = re.compile(r"(\d+)\t\|\t(\d+)\t\|")


def is_ncbi(text: str) -> bool:
    return bool(_NODE.match(text))


def read_ncbi(source: Source, text: str) -> Taxonomy:
    taxonomy = Taxonomy()
    for line, row in enumerate(text.split("\n"), 1):
        if match := _NODE.match(row):
            taxonomy.add(match[2], match[1], line)
        elif row.strip():
            reason = f"expected 'id | parent | ...', but found {row!r:.60}. Is it cut off?"
            raise source.error(line, reason)
    return taxonomy
