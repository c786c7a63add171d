"""TREC runs and relevance judgements."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict

import numpy as np

from sklearn_hier._arrays import offsets
from sklearn_hier._docstrings import documented
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.io._text import FilePath, read_text

_CHUNK = 200_000  # characters parsed at a time
_RUN, _QRELS = "query Q0 document rank score tag", "query 0 document relevance"


@documented
def read_trec_run(path: FilePath, *, encoding: str = "utf-8") -> dict[str, list[str]]:
    """Read ``query Q0 document rank score tag`` rows into a ranked list for each query.

    As in trec_eval the rank is ignored: documents are ordered by falling score, then by falling
    id. A repeated document keeps its best score.

    Returns
    -------
    dict
        From query to its documents, best first.

    See Also
    --------
    read_trec_qrels : The judgements.

    Examples
    --------
    >>> from sklearn_hier.io import read_trec_run
    >>> read_trec_run("examples/files/run.trec")
    {'q1': ['d2', 'd1'], 'q2': ['d3']}
    """
    return parse_run(path, read_text(path, encoding))


@documented
def read_trec_qrels(path: FilePath, *, encoding: str = "utf-8") -> dict[str, set[str]]:
    """Read ``query 0 document relevance`` rows; relevance 1 or more is relevant.

    Returns
    -------
    dict
        From query to the set of its relevant documents.

    See Also
    --------
    read_trec_run : A system's answers.

    Examples
    --------
    >>> from sklearn_hier.io import read_trec_qrels
    >>> read_trec_qrels("examples/files/qrels.trec")
    {'q1': {'d1'}, 'q2': {'d3'}}
    """
    return parse_qrels(path, read_text(path, encoding))


def _columns(
    path: FilePath, text: str, layout: str, numeric: str
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """The distinct queries; and for each row its query's position, its document and its number."""
    kinds = {"query": "O", "document": "O", numeric: "f8"}
    dtype = [(name, kinds.get(name, "U1")) for name in layout.split()]

    def parse(lines: list[str]) -> np.ndarray:
        try:
            table = np.loadtxt(lines, dtype, comments=None, ndmin=1)
        except ValueError:
            found = lines[0].strip()
            raise ValueError(
                f"expected '{layout}', but found {found!r:.80}. Is it cut off?"
            ) from None
        if np.isnan(table[numeric]).any():
            raise ValueError(f"the {numeric} of {table['document'][0]!r} is NaN.")
        return table

    text = re.sub(r"(?m)^#.*", "", text) if "#" in text else text
    if not text or text.isspace():
        raise FileFormatError(path, 1, "there are no rows of data.")
    queries: dict[str, int] = defaultdict(itertools.count().__next__)
    parts, start = [], 0
    while start < len(text):
        stop = text.find("\n", start + _CHUNK) + 1 or len(text)
        lines = text[start:stop].split("\n")
        try:
            if any(map(str.strip, lines)):
                table = parse(lines)
                query = np.fromiter(map(queries.__getitem__, table["query"].tolist()), np.int32)
                parts.append((query, table["document"].copy(), table[numeric].copy()))
        except ValueError:  # go through the chunk again, to find the line
            for number, line in enumerate(lines, text.count("\n", 0, start) + 1):
                try:
                    if line.strip():
                        parse([line])
                except ValueError as error:
                    raise FileFormatError(path, number, str(error)) from None
            raise
        start = stop
    query, documents, numbers = map(np.concatenate, zip(*parts))
    return list(queries), query, documents, numbers


def parse_run(path: FilePath, text: str) -> dict[str, list[str]]:
    queries, query, documents, scores = _columns(path, text, _RUN, "score")
    bounds = offsets(np.bincount(query))
    grouped = np.argsort(query, kind="stable")
    result = {}
    for name, (start, stop) in zip(queries, itertools.pairwise(bounds.tolist())):
        rows = grouped[start:stop]
        rows = rows[scores[rows].argsort()[::-1]]
        values, ranked = scores[rows], documents[rows].tolist()
        if (values[1:] == values[:-1]).any():
            ranked = [doc for _, doc in sorted(zip(values.tolist(), ranked), reverse=True)]
        result[name] = ranked if len(set(ranked)) == len(ranked) else list(dict.fromkeys(ranked))
    return result


def parse_qrels(path: FilePath, text: str) -> dict[str, set[str]]:
    queries, query, documents, grades = _columns(path, text, _QRELS, "relevance")
    verdicts: list[dict[str, bool]] = [{} for _ in queries]
    rows = zip(query.tolist(), documents.tolist(), (grades >= 1).tolist())
    for row, (own, document, relevant) in enumerate(rows):
        if verdicts[own].setdefault(document, relevant) != relevant:
            filled = (n for n, x in enumerate(text.split("\n"), 1) if x.strip() and x[0] != "#")
            reason = f"{document!r} is both relevant and not relevant to {queries[own]!r}."
            raise FileFormatError(path, next(itertools.islice(filled, row, None), None), reason)
    return {name: {doc for doc, yes in own.items() if yes} for name, own in zip(queries, verdicts)}
