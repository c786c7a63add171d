"""Writes data sets for Weka, Clus and MEKA."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import as_text, listed, row_lists
from sklearn_hier._parameters import check_weights
from sklearn_hier._targets import Reader, Vocabulary, encode_target, tidied, to_matrix
from sklearn_hier._utils.arrays import row_lengths
from sklearn_hier._utils.frames import unwrap
from sklearn_hier._utils.output import FilePath, write_text
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io.tables._headings import says
from sklearn_hier.io.weka._arff_header import NO_IDS
from sklearn_hier.io.weka._arff_syntax import quote

#: Attributes as (name, type); and for each row, its values by position among them.
_Columns = tuple[list[tuple[str, str]], list[dict[int, str]]]

_SPECIAL = {"nan": "?", "inf": "Infinity", "-inf": "-Infinity"}


@documented
def write_arff(
    path: FilePath,
    X: Any,
    y: Any,
    *,
    feature_names: Sequence[str] | None = None,
    classes: Any = None,
    hierarchy: Hierarchy | None = None,
    id2label: Any = None,
    ids: Sequence[Any] | None = None,
    sample_weight: Any = None,
    relation: str = "data",
) -> None:
    """Write numeric features and a target, in a form that `load_arff` reads back.

    With a `hierarchy` the file is for Clus. Otherwise single labels make a plain Weka file, and
    label sets a MEKA file. A sparse `X` gives sparse rows, except for Clus.

    Parameters
    ----------
    path : str or path
        The file to write, whole or not at all; compressed if it ends in .gz.
    X : array, sparse matrix or DataFrame of numbers
        NaN is a missing value.
    feature_names : list of str, optional
        By default a frame's column names, or x0, x1, ...
    classes : list, optional
        The labels to declare, in order. Give the same list for training and test files.
    hierarchy : Hierarchy, optional
        Declared in the header, as Clus reads it.
    ids : list, optional
        Written as the string attribute ``docId``.
    relation : str, default="data"
        The name of the data set.

    See Also
    --------
    load_arff : The reverse.

    Examples
    --------
    >>> from sklearn_hier.io import write_arff
    >>> write_arff("pets.arff", [[4.0], [30.0]], ["cat", "dog"], feature_names=["kg"])
    """
    if feature_names is None:
        feature_names = getattr(X, "column_names", getattr(X, "columns", None))
    X, reader = unwrap(X).values, Reader(hierarchy, classes, id2label)
    is_sparse = scipy.sparse.issparse(X) and hierarchy is None
    matrix = scipy.sparse.csr_array(
        X if scipy.sparse.issparse(X) else np.asarray(X, float), dtype=float, copy=True
    )
    matrix.sum_duplicates()
    if matrix.ndim != 2:
        raise ValueError("X must be 2-D.")
    count, width = matrix.shape
    if feature_names is None:
        feature_names = [f"x{column}" for column in range(width)]
    names = list(map(str, feature_names))
    if len(names) != width:
        raise ValueError(f"X has {width} columns, but there are {len(names)} feature_names.")
    numbers = [_SPECIAL.get(x, x).removesuffix(".0") for x in map(repr, matrix.data.tolist())]
    bounds, places = matrix.indptr.tolist(), matrix.indices.tolist()
    features = [dict(zip(places[a:b], numbers[a:b])) for a, b in pairwise(bounds)]
    parts: list[_Columns] = [([(name, "numeric") for name in names], features)]
    if ids is not None:
        parts.insert(0, ([("docId", "string")], [{0: quote(str(doc))} for doc in ids]))
    if hierarchy is not None:
        parts.append(_clus_target(y, reader))
    else:
        columns, several = _flat_target(y, reader)
        parts.append(columns)
        if several:  # MEKA reads the number of labels from the relation's name
            relation = f"{relation.replace(':', ' ')}: -C -{len(columns[0])}"
    if any(len(rows) != count for _, rows in parts):
        raise ValueError(f"X has {count} rows; y and ids must have as many.")
    write_text(path, _render(relation, parts, check_weights(sample_weight, count), is_sparse))


def _flat_target(y: Any, reader: Reader) -> tuple[_Columns, bool]:
    target = reader.target(y)
    vocabulary = Vocabulary(None, [("y", target.names)])
    vocabulary.check_types()
    names = reader.columns or vocabulary.names
    if undeclared := set(target.names) - {*names, None}:
        raise ValueError(f"y has {listed(undeclared)}, which classes lacks.")
    places = dict(zip(names, range(len(names))))
    columns = np.array([places.get(name, -1) for name in target.names], dtype=int)
    matrix = tidied(to_matrix(target.rows, columns, len(names)))
    texts = [as_text(name) for name in names]
    if target.form == "labels":
        rows = [{0: quote(row[0]) if row else "?"} for row in row_lists(matrix, texts)]
        return ([("class", "{" + ",".join(map(quote, texts)) + "}")], rows), False
    rows = [dict.fromkeys(row, "1") for row in row_lists(matrix, range(len(texts)))]
    return ([(text, "{0,1}") for text in texts], rows), True


def _clus_target(y: Any, reader: Reader) -> _Columns:
    hierarchy = reader.hierarchy
    graph = hierarchy.graph
    texts = ["root" if name is None else as_text(name) for name in hierarchy.names]
    edges = [(parent, node) for node in range(graph.size) for parent in graph.parents_of(node)]
    spelt_as_paths = hierarchy.root is None and all(
        texts[node].rpartition("/")[0] == (texts[parent] if parent else "")
        for parent, node in edges
    )
    root, *classes = texts
    if spelt_as_paths:
        entries = classes
        clashes = [text for text in classes if "@" in text]
    else:
        entries = [f"{texts[parent]}/{texts[node]}" for parent, node in edges]
        clashes = [text for text in classes if "@" in text or "/" in text or text == root]
    if clashes:
        raise ValueError(
            f"Clus gives '/', '@' and 'root' their own meaning, so rename {listed(clashes)}."
        )
    target, matrix, _ = encode_target(y, reader)
    rows = [{0: quote("@".join(row))} for row in row_lists(matrix, texts)]
    if target.form == "labels":
        rows = [row if length else {0: "?"} for row, length in zip(rows, row_lengths(matrix))]
    return [("class", "hierarchical " + ",".join(map(quote, entries)))], rows


def _render(
    relation: str, parts: list[_Columns], weights: np.ndarray | None, is_sparse: bool
) -> str:
    attributes = [attribute for declared, _ in parts for attribute in declared]
    if repeated := [name for name, n in Counter(name for name, _ in attributes).items() if n > 1]:
        raise ValueError(f"Attributes must have distinct names; rename {listed(repeated)}.")
    lines = [f"@relation {quote(relation)}", ""]
    first_name, first_kind = attributes[0]
    if first_kind != "string" and says(first_name, "id"):
        lines.append(NO_IDS)
    lines += [f"@attribute {quote(name)} {kind}" for name, kind in attributes]
    lines += ["", "@data"]
    starts = np.cumsum([0, *(len(declared) for declared, _ in parts)]).tolist()
    for number, pieces in enumerate(zip(*(rows for _, rows in parts))):
        cells = {}
        for start, piece in zip(starts, pieces):
            cells.update({start + place: text for place, text in piece.items()})
        if is_sparse:
            row = "{" + ",".join(f"{place} {text}" for place, text in cells.items()) + "}"
        else:
            row = ",".join(cells.get(place, "0") for place in range(len(attributes)))
        if weights is not None:
            row += ",{" + repr(float(weights[number])) + "}"
        lines.append(row)
    return "\n".join(lines) + "\n"
