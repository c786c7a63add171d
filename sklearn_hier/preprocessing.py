"""From labels to indicator columns, and from level columns to labels; and back."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, as_text, factorize, listed, plain, row_lists
from sklearn_hier._stored import with_old_defaults
from sklearn_hier._targets import Reader, encode_target, find_nodes
from sklearn_hier._utils.arrays import as_list, object_array, one_hot, padded, row_lengths, unwrap
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy, as_hierarchy
from sklearn_hier.hierarchy._paths import Path, padding_marks, read_paths, without_padding


@with_old_defaults
@documented
class HierarchicalLabelBinarizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn labels into indicator columns that are the same for every fold.

    Parameters
    ----------
    hierarchy : Hierarchy, graph, edges, dict or str
        The classes, in any form but "paths".
    classes : list, optional
        The classes that get a column, with their ancestors if `include_ancestors`. By default,
        every class but the root. Their order is kept, except that parents come first.
    include_ancestors : bool, default=True
        Also set the columns of each label's ancestors. Flat measures count these as labels.
    handle_unknown : {"error", "isolate", "ignore", "prefix"}, default="error"
        "ignore" drops labels that would set no column. "isolate" and "prefix" give a column to
        the entries of `classes` that the hierarchy lacks; the columns never depend on ``y``.
    sparse_output : bool, default=False
        Return a CSR matrix.

    Attributes
    ----------
    classes_ : ndarray
        The label of each column. Pass it to measures and scorers as ``classes``.

    See Also
    --------
    sklearn.preprocessing.MultiLabelBinarizer : Without a hierarchy.

    Examples
    --------
    >>> from sklearn_hier import HierarchicalLabelBinarizer, Hierarchy
    >>> taxa = Hierarchy([("animal", "cat"), ("animal", "dog"), ("plant", "oak")])
    >>> binarizer = HierarchicalLabelBinarizer(taxa)
    >>> binarizer.fit_transform([{"cat", "oak"}, {"animal"}])
    array([[1, 1, 1, 0, 1],
           [1, 0, 0, 0, 0]])
    >>> binarizer.inverse_transform(_)
    [('cat', 'oak'), ('animal',)]
    """

    def __init__(
        self,
        hierarchy: Any,
        *,
        classes: Any = None,
        id2label: Any = None,
        include_ancestors: bool = True,
        handle_unknown: str = "error",
        sparse_output: bool = False,
    ) -> None:
        self.hierarchy = hierarchy
        self.classes = classes
        self.id2label = id2label
        self.include_ancestors = include_ancestors
        self.handle_unknown = handle_unknown
        self.sparse_output = sparse_output

    def fit(self, y: Any = None) -> HierarchicalLabelBinarizer:
        """Fix the columns, from the hierarchy and `classes` alone.

        Parameters
        ----------
        y : ignored
            The columns never depend on it.

        Returns
        -------
        HierarchicalLabelBinarizer
            This one.
        """
        hierarchy = as_hierarchy(self.hierarchy)
        if not isinstance(hierarchy, Hierarchy):
            raise ValueError(
                "The binarizer needs a Hierarchy, so that its columns do not depend on y. "
                "For paths, pass Hierarchy.from_paths(all_paths)."
            )
        names = Reader(hierarchy, self.classes, self.id2label).classes or hierarchy.labels
        self._hierarchy, nodes = find_nodes(hierarchy, names, "classes", self.handle_unknown)
        wanted = dict.fromkeys(nodes[nodes > 0].tolist())
        if self.classes is not None:
            # Each class comes after its ancestors. The first of a line is the root.
            lines = (sorted(self._hierarchy.graph.climb([node]))[1:] for node in wanted)
            ordered = itertools.chain.from_iterable(lines)
            wanted = dict.fromkeys(
                node for node in ordered if self.include_ancestors or node in wanted
            )
        self._nodes = np.array(list(wanted), dtype=np.int32)
        labels = self._hierarchy.named(wanted)
        integers = all(type(label) is int for label in labels)
        self.classes_ = np.array(labels) if integers else object_array(labels)
        return self

    @documented
    def fit_transform(self, y: Any) -> Any:
        """Fix the columns, then binarize.

        Returns
        -------
        ndarray or CSR matrix
            0 or 1, with a column for each of `classes_`.
        """
        return self.fit().transform(y)

    @documented
    def transform(self, y: Any) -> Any:
        """Binarize a target.

        Returns
        -------
        ndarray or CSR matrix
            0 or 1, with a column for each of `classes_`.
        """
        check_is_fitted(self)
        unnamed = self.classes is None and self.id2label is None
        reader = Reader(self._hierarchy, self.classes_ if unnamed else self.classes, self.id2label)
        _, matrix, hierarchy = encode_target(y, reader, self.handle_unknown)
        if self.include_ancestors:
            columns_of_node = hierarchy.graph.ancestors()[:, self._nodes]
        else:
            size = hierarchy.graph.size
            columns_of_node = one_hot(np.arange(size), size)[:, self._nodes]
        used = np.unique(matrix.indices)
        has_no_column = row_lengths(columns_of_node)[used] == 0
        lost = hierarchy.named(used[has_no_column & (used > 0)])
        if lost and self.handle_unknown != "ignore":
            raise UnknownLabelError(
                f"There is no column for {listed(lost)}. Add them to classes, or drop them with "
                'handle_unknown="ignore".',
                lost,
            )
        result = sparse.csr_matrix(matrix @ columns_of_node, dtype=int)
        result.sort_indices()
        return result if self.sparse_output else result.toarray()

    def inverse_transform(self, yt: Any) -> list[tuple[Label, ...]]:
        """Turn indicators back into labels.

        Parameters
        ----------
        yt : array or sparse matrix
            0 or 1, with a column for each of `classes_`.

        Returns
        -------
        list of tuple
            The most specific labels of each row.
        """
        check_is_fitted(self)
        target, matrix, hierarchy = encode_target(yt, Reader(self._hierarchy, self.classes_))
        if target.form != "indicator":
            raise ValueError(f"yt must be a 0/1 matrix with {len(self.classes_):,} columns.")
        return list(map(tuple, row_lists(hierarchy.graph.most_specific(matrix), hierarchy.names)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns' labels as text.

        Parameters
        ----------
        input_features : ignored
            Part of scikit-learn's interface.

        Returns
        -------
        ndarray of str
            The steps of a path are joined by slashes.
        """
        check_is_fitted(self)
        return object_array([as_text(label) for label in self.classes_.tolist()])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.two_d_labels = True
        return tags


def join_levels(rows: Any, sep: str = " > ") -> np.ndarray:
    """Turn level columns into one label for each sample, which any classifier can learn.

    Parameters
    ----------
    rows : frame, array or nested lists
        A path in each row, from the top level down. A short one ends early, or in missing values.
    sep : str, default=" > "
        What is put between the steps. No step may hold it.

    Returns
    -------
    ndarray of objects
        Text, or None for an empty row. `Hierarchy.from_delimited` builds the tree of such labels.

    See Also
    --------
    split_levels : The inverse.

    Examples
    --------
    >>> from sklearn_hier import join_levels
    >>> join_levels([["toys", "dolls"], ["books", None]]).tolist()
    ['toys > dolls', 'books']
    """
    _check_sep(sep)
    values = unwrap(rows).values
    if isinstance(values, str | dict):
        raise ValueError("join_levels takes a frame, or a list with a path for each sample.")
    (paths, _, codes), has_several = read_paths(values)
    if has_several:
        raise ValueError("join_levels takes one path for each sample, but some have several.")
    labels = []
    for path in _without_marks(paths):
        label = sep.join(path)
        if path and tuple(label.split(sep)) != path:
            raise ValueError(f"A step of {list(path)!r:.120} holds {sep!r}. Choose another sep.")
        labels.append(label or None)
    return object_array(labels)[codes]


def split_levels(labels: Any, sep: str = " > ") -> np.ndarray:
    """Turn labels that spell out their path into level columns.

    Parameters
    ----------
    labels : list, array or series
        Text, or None for a sample without a label.
    sep : str, default=" > "
        What stands between the steps. Spaces around a step are dropped.

    Returns
    -------
    ndarray of shape (n_samples, n_levels)
        With None in the levels that a path does not reach.

    See Also
    --------
    join_levels : The inverse.

    Examples
    --------
    >>> from sklearn_hier import split_levels
    >>> split_levels(["toys > dolls", "books"]).tolist()
    [['toys', 'dolls'], ['books', None]]
    """
    _check_sep(sep)
    entries = as_list(labels)
    if isinstance(labels, str) or any(isinstance(entry, list | set) for entry in entries):
        raise ValueError("split_levels takes a list with one label for each sample.")
    distinct, codes = factorize(entries)
    paths: list[Path] = []
    for label in map(plain, distinct):
        if not isinstance(label, str | None):
            raise ValueError(f"The label {label!r:.80} is not text, so it cannot be split.")
        paths.append(tuple(map(str.strip, label.split(sep))) if label else ())
    return padded(_without_marks(paths), max([1, *map(len, paths)]), None)[codes]


def _check_sep(sep: Any) -> None:
    if not isinstance(sep, str) or not sep:
        raise ValueError(f"sep must be some text; got {sep!r}.")


def _without_marks(paths: list[Any]) -> list[Path]:
    """The paths without marks such as "NA" at their ends, by the rule that builds hierarchies."""
    marks = padding_marks(list(filter(None, paths)))
    return [without_padding(path or (), marks) for path in paths]
