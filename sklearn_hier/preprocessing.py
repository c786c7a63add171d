"""From labels to indicator columns, and back."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sklearn_hier._docstrings import documented
from sklearn_hier._labels import Label, as_text, listed, row_lists
from sklearn_hier._targets import Reader, encode_target, find_nodes
from sklearn_hier._utils.arrays import object_array, one_hot, row_lengths
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy, as_hierarchy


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

    id2label: Any = None  # also of instances that were stored without one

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
