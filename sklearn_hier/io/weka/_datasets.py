"""`load_arff` and `write_arff`: between ARFF files and the arrays of scikit-learn.

Conventions:

- The columns of the features depend on the header alone, so training and test files line up.
- The target is what the caller names. Otherwise it is Clus's hierarchical attribute, or the labels
  that MEKA counts in the relation's name, or else the last attribute.
- What `write_arff` writes, `load_arff` reads back, in this release and in every later one.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import as_text, check_choice, listed, row_lists, suggestion
from sklearn_hier._output import write_text
from sklearn_hier._parameters import check_weights
from sklearn_hier._targets import Reader, Vocabulary, encode_target, tidied, to_matrix
from sklearn_hier._utils import limits
from sklearn_hier._utils.arrays import object_array, row_lengths, unwrap
from sklearn_hier.exceptions import FileFormatError
from sklearn_hier.hierarchy import Hierarchy
from sklearn_hier.io._source import FilePath, read_text
from sklearn_hier.io.tables._columns import says
from sklearn_hier.io.taxonomies._taxonomy import hierarchy_errors
from sklearn_hier.io.weka._arff import (
    NO_IDS,
    Header,
    Rows,
    clus_hierarchy,
    clus_labels,
    quote,
    read_header,
    read_mulan,
    read_rows,
)

if TYPE_CHECKING:
    from sklearn.utils import Bunch


# --------------------------------------------------------------------------------------------------
# Reading.
# --------------------------------------------------------------------------------------------------


@documented
def load_arff(
    path: FilePath,
    *,
    target: str | Sequence[str] | None = None,
    labels_xml: FilePath | None = None,
    n_labels: int | None = None,
    hierarchy_type: str | None = None,
    id_attribute: str | None = "auto",
    drop: str | None = None,
    drop_unlabelled: bool = False,
    encoding: str = "utf-8",
) -> Bunch:
    """Load a Weka, Clus, MEKA or Mulan data set.

    The columns depend on the header alone, so training and test files line up.

    Parameters
    ----------
    target : str or list of str, optional
        The class attribute, or one attribute for each label. By default, the first that
        applies of: `labels_xml`, `n_labels`, a ``hierarchical`` attribute, MEKA's ``-C``, and
        the last attribute.
    labels_xml : path, optional
        Mulan's list of label attributes.
    n_labels : int, optional
        As MEKA's ``-C``: the first n attributes are labels, or the last ones if it is negative.
    hierarchy_type : {"tree", "dag"}, optional
        How to read a Clus header, instead of judging by its entries and rows.
    id_attribute : str or None, default="auto"
        "auto" takes an attribute named like an id, or else the first string attribute.
    drop : {"if_binary"}, optional
        Give a nominal with two values one column. This keeps sparse word counts sparse.
    drop_unlabelled : bool, default=False
        Leave out rows whose class is ``?``. Otherwise their target is None.

    Returns
    -------
    Bunch
        ``data``: numbers, with nominals one-hot, dates in milliseconds and NaN for missing
        values; sparse if the file is. ``feature_names``. ``target``: labels, or tuples of labels.
        ``classes``: the declared labels. ``ids``, ``sample_weight`` and ``hierarchy``, each None
        if the file has none. ``text``: other string attributes, by name.

    See Also
    --------
    write_arff : The reverse.

    Examples
    --------
    >>> from sklearn_hier.io import load_arff
    >>> load_arff("examples/files/patients.arff").feature_names
    ['temperature', 'cough=no', 'cough=yes', 'nausea=no', 'nausea=yes']
    """
    from sklearn.utils import Bunch

    check_choice("drop", drop, (None, "if_binary"))
    contents = parse_arff(
        path,
        read_text(path, encoding),
        target=target,
        labels_xml=labels_xml,
        n_labels=n_labels,
        hierarchy_type=hierarchy_type,
        id_attribute=id_attribute,
        drop=drop,
        drop_unlabelled=drop_unlabelled,
        encoding=encoding,
    )
    return Bunch(**contents)


def parse_arff(
    path: FilePath,
    text: str,
    target: str | Sequence[str] | None = None,
    labels_xml: FilePath | None = None,
    n_labels: int | None = None,
    hierarchy_type: str | None = None,
    id_attribute: str | None = "auto",
    drop: str | None = "if_binary",
    drop_unlabelled: bool = False,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """The contents of `load_arff`'s result."""
    lines = text.split("\n")
    header, hierarchy = read_header(path, lines), None
    if labels_xml is not None:
        names, edges = read_mulan(labels_xml, read_text(labels_xml, encoding))
        target = names if target is None else target
        with hierarchy_errors(labels_xml):
            hierarchy = (
                Hierarchy(edges, nodes=names, root=None, check_direction=False) if edges else None
            )
    targets, several = _target_positions(header, target, n_labels)
    id_position = header.id_position(targets) if id_attribute == "auto" else None
    if id_attribute not in ("auto", None):
        id_position = _position(header, id_attribute)
    rows = read_rows(header, lines, as_text=id_position)

    first = header.attributes[targets[0]]
    y: Any
    if several:
        y, classes = _label_sets(rows, targets)
    elif first.kind == "hierarchical":
        hierarchy = clus_hierarchy(rows, targets[0], hierarchy_type)
        y = clus_labels(rows, targets[0], hierarchy)
        classes = [label for label in hierarchy.labels if label != hierarchy.root]
    else:
        is_number = first.kind in ("numeric", "date")
        y = rows.numbers(targets[0]) if is_number else rows.texts(targets[0])
        classes = list(rows.pools[targets[0]])
    keep = np.arange(len(y))
    if drop_unlabelled:  # NaN differs from itself
        keep = np.flatnonzero([value is not None and value == value for value in y])

    def texts(position: int) -> np.ndarray:
        return object_array(rows.texts(position))[keep]

    others = sorted(set(range(len(header.attributes))) - {*targets, id_position})
    strings = [i for i in others if header.attributes[i].kind in ("string", "hierarchical")]
    data, feature_names = _features(rows, sorted(set(others) - set(strings)), drop)
    return dict(  # noqa: C408
        data=data[keep] if drop_unlabelled else data,
        feature_names=feature_names,
        target=(y if isinstance(y, np.ndarray) else object_array(y))[keep],
        classes=classes,
        ids=None if id_position is None else texts(id_position),
        sample_weight=None if rows.weights is None else rows.weights[keep],
        hierarchy=hierarchy,
        text={header.attributes[i].name: texts(i) for i in strings},
    )


def _position(header: Header, name: Any) -> int:
    if sum(attribute.name == name for attribute in header.attributes) > 1:
        raise FileFormatError(
            header.path, header.data_line, f"several attributes are named {name!r}."
        )
    if name not in header.positions:
        hint = suggestion(name, header.positions)
        raise FileFormatError(
            header.path, header.data_line, f"no attribute is named {name!r}{hint}."
        )
    return header.positions[name]


def _target_positions(
    header: Header, target: str | Sequence[str] | None, n_labels: int | None
) -> tuple[list[int], bool]:
    """The target's attributes, and whether each of them is one label."""
    everything = list(range(len(header.attributes)))
    if isinstance(target, str):
        return [_position(header, target)], False
    if target is not None and len(target):
        return [_position(header, name) for name in target], True
    if n_labels is None:
        if clus := [i for i in everything if header.attributes[i].kind == "hierarchical"]:
            return clus[-1:], False
        n_labels = _meka_count(header)
    if not n_labels:
        return everything[-1:], False
    if abs(n_labels) > len(everything):
        reason = f"-C {n_labels} asks for more labels than the {len(everything)} attributes."
        raise FileFormatError(header.path, header.data_line, reason)
    return everything[:n_labels] if n_labels > 0 else everything[n_labels:], True


def _meka_count(header: Header) -> int:
    # Weka's filters append their own options, -C among them, to the relation's name.
    name, _, filters = header.relation.partition("-weka.filters.")
    option = re.search(r"(?:^|\s)-[Cc]\s+(-?[0-9]{1,9})(?!\S)", name.partition(":")[2])
    if option and re.search(r"attribute\.(Remove|Reorder)", filters):
        raise FileFormatError(
            header.path,
            header.attributes[0].line,
            f"the relation's name says -C {option[1]}, but also that attributes were moved since. "
            f"Pass labels_xml=, or n_labels={option[1]} if that is still right.",
        )
    return int(option[1]) if option else 0


def _label_sets(rows: Rows, positions: list[int]) -> tuple[list[tuple[str, ...] | None], list[str]]:
    """A 0/1 attribute is one label. Any other nominal gives the labels "name=value"."""
    sets: list[list[str]] = [[] for _ in rows.lines]
    missing = np.zeros(len(sets), dtype=bool)
    classes: list[str] = []
    for position in positions:
        attribute, codes = rows.header.attributes[position], rows.numbers(position)
        missing |= np.isnan(codes)
        if attribute.kind == "numeric" and np.isin(codes[~np.isnan(codes)], (0, 1)).all():
            names = {1: attribute.name}
        elif attribute.kind != "nominal":
            reason = f"{attribute.name!r} should be a label, but is neither nominal nor 0 and 1."
            raise FileFormatError(rows.header.path, attribute.line, reason)
        elif set(attribute.declared) <= {"0", "1"}:
            names = {rows.pools[position].get("1", -1): attribute.name}
        else:
            names = {i: f"{attribute.name}={x}" for i, x in enumerate(attribute.declared)}
        classes += names.values()
        for code, name in names.items():
            for row in np.flatnonzero(codes == code).tolist():
                sets[row].append(name)
    return [None if lost else tuple(row) for lost, row in zip(missing, sets)], classes


def _features(rows: Rows, positions: list[int], drop: str | None) -> tuple[Any, list[str]]:
    """The matrix of the attributes at `positions`, nominals one-hot, and its columns' names."""
    names: list[str] = []
    # Each entry holds some values, their rows and their columns.
    entries = [(np.zeros(0), np.zeros(0, dtype=int), np.zeros(0, dtype=int))]
    size = 0
    for position in positions:
        attribute, values = rows.header.attributes[position], rows.numbers(position)
        if attribute.kind != "nominal" or (drop and len(attribute.declared) == 2):
            filled = np.flatnonzero(values)
            entries.append((values[filled], filled, np.full(len(filled), len(names))))
            names.append("=".join([attribute.name, *attribute.declared[1:]]))
        elif width := len(attribute.declared):
            known, lost = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
            size += len(values) + len(lost) * width
            _check_size(size)
            entries.append((np.ones(len(known)), known, len(names) + values[known].astype(int)))
            spread = np.tile(len(names) + np.arange(width), len(lost))
            entries.append((np.full(len(spread), np.nan), np.repeat(lost, width), spread))
            names += [f"{attribute.name}={value}" for value in attribute.declared]
    values, row, column = map(np.concatenate, zip(*entries))
    data = scipy.sparse.csr_matrix((values, (row, column)), shape=(len(rows.lines), len(names)))
    if rows.all_sparse:
        return data, names
    _check_size(len(rows.lines) * len(names))
    return data.toarray(), names


def _check_size(values: int) -> None:
    mend = 'Pass drop="if_binary", or id_attribute= if a nominal attribute is an id.'
    limits.check(values, limits.ARFF_VALUES, "values after one-hot encoding", mend)


# --------------------------------------------------------------------------------------------------
# Writing, for Weka, Clus and MEKA.
# --------------------------------------------------------------------------------------------------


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
