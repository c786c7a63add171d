"""From labels to indicator columns, and back."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sklearn_hier._arrays import object_array, pattern, row_lists
from sklearn_hier._labels import Label, as_text, listed
from sklearn_hier._targets import class_names, encode_target, resolve
from sklearn_hier.exceptions import UnknownLabelError
from sklearn_hier.hierarchy import Hierarchy


class HierarchicalLabelBinarizer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn labels into indicator columns that are the same for every fold.

    Parameters
    ----------
    hierarchy : Hierarchy
    classes : list, optional
        The classes that get a column, with their ancestors if `include_ancestors`. By default,
        every class but the root. Their order is kept, except that parents come first.
    include_ancestors : bool, default=True
        Also set the columns of each label's ancestors. Flat measures count these as labels.
    handle_unknown : {"error", "isolate", "ignore"}, default="error"
        "ignore" drops labels that would set no column. "isolate" gives a top-level column to
        the entries of `classes` that the hierarchy lacks; the columns never depend on ``y``.
    sparse_output : bool, default=False

    Attributes
    ----------
    classes_ : ndarray
        The label of each column. Pass it to measures and scorers as ``classes``.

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
        hierarchy: Hierarchy,
        *,
        classes: Any = None,
        include_ancestors: bool = True,
        handle_unknown: str = "error",
        sparse_output: bool = False,
    ) -> None:
        self.hierarchy = hierarchy
        self.classes = classes
        self.include_ancestors = include_ancestors
        self.handle_unknown = handle_unknown
        self.sparse_output = sparse_output

    def fit(self, y: Any = None) -> HierarchicalLabelBinarizer:
        """Fix the columns, from the hierarchy and `classes` alone; `y` is not used."""
        if not isinstance(self.hierarchy, Hierarchy):
            raise ValueError(
                "The binarizer needs a Hierarchy, so that its columns do not depend on y. "
                "For paths, pass Hierarchy.from_paths(all_paths)."
            )
        names = self.hierarchy.labels if self.classes is None else self.classes
        names = class_names(names, self.hierarchy._is_paths)
        self._hierarchy, (nodes,) = resolve(self.hierarchy, {"classes": names}, self.handle_unknown)
        wanted = dict.fromkeys(nodes[nodes > 0].tolist())
        if self.classes is not None:
            above = (sorted(self._hierarchy._graph.climb([node]))[1:] for node in wanted)
            wanted = dict.fromkeys(
                node for line in above for node in line if self.include_ancestors or node in wanted
            )
        self._nodes = np.array(list(wanted), dtype=np.int32)
        labels = self._hierarchy._named(wanted)
        integers = all(type(label) is int for label in labels)
        self.classes_ = np.array(labels) if integers else object_array(labels)
        return self

    def fit_transform(self, y: Any) -> Any:
        """Fix the columns, then binarize `y`."""
        return self.fit().transform(y)

    def transform(self, y: Any) -> Any:
        """Binarize `y`, in any form that the measures take."""
        check_is_fitted(self)
        columns = self.classes_ if self.classes is None else self.classes
        _, matrix, hierarchy = encode_target(y, self._hierarchy, columns, self.handle_unknown)
        if self.include_ancestors:
            spread = hierarchy._graph.ancestors()[:, self._nodes]
        else:
            size = hierarchy._graph.size
            spread = pattern(np.arange(size + 1), np.arange(size), size)[:, self._nodes]
        used = np.unique(matrix.indices)
        lost = hierarchy._named(used[(np.diff(spread.indptr)[used] == 0) & (used > 0)])
        if lost and self.handle_unknown != "ignore":
            raise UnknownLabelError(
                f"There is no column for {listed(lost)}. Add them to classes, or drop them with "
                'handle_unknown="ignore".',
                lost,
            )
        result = sparse.csr_matrix(matrix @ spread, dtype=int)
        result.sort_indices()
        return result if self.sparse_output else result.toarray()

    def inverse_transform(self, yt: Any) -> list[tuple[Label, ...]]:
        """The most specific labels of each row of an indicator matrix."""
        check_is_fitted(self)
        target, matrix, hierarchy = encode_target(yt, self._hierarchy, self.classes_)
        if target.form != "indicator":
            raise ValueError(f"yt must be a 0/1 matrix with {len(self.classes_):,} columns.")
        return list(map(tuple, row_lists(hierarchy._graph.most_specific(matrix), hierarchy._names)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The columns' labels as strings; the steps of a path are joined by slashes."""
        check_is_fitted(self)
        return object_array([as_text(label) for label in self.classes_.tolist()])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.two_d_labels = True
        return tags
