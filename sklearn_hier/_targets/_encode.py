"""Labels as nodes, for what is not a measure: splitting, binarizing and error analysis."""

from __future__ import annotations

from typing import Any

import scipy

from sklearn_hier._stored import keep_former_names
from sklearn_hier._targets._batch import Batch
from sklearn_hier._targets._forms import Target
from sklearn_hier._targets._prepared import LabelSets, Paired, Truth, labels_in_hierarchy
from sklearn_hier._targets._reader import Reader
from sklearn_hier._targets._unknown import check_truth
from sklearn_hier._targets._vocabulary import check_hierarchy, find_nodes, tidied, to_matrix
from sklearn_hier.hierarchy import Hierarchy


def read_system(y_true: Any, y_pred: Any, reader: Reader, sample_weight: Any = None) -> Paired:
    """Read one system's labels beside the truth, under the reader's hierarchy."""
    check_hierarchy(reader.hierarchy)
    batch = reader.batch(y_true, {"y_pred": [y_pred]}, sample_weight)
    return Paired(Truth(reader.hierarchy, batch, "y_pred"), 0)


def as_nodes(system: Paired, handle_unknown: str) -> LabelSets:
    """Both sides of a prepared system as nodes, sorted and without repeats, with the weights."""
    sets = labels_in_hierarchy(system, depth=None, handle_unknown=handle_unknown).tidied()
    return sets._replace(weights=system.truth.batch.weights)


def encode_pair(
    y_true: Any, y_pred: Any, reader: Reader, handle_unknown: str, sample_weight: Any = None
) -> tuple[LabelSets, Batch]:
    """Encode the samples that count; also return them as read."""
    system = read_system(y_true, y_pred, reader, sample_weight)
    return as_nodes(system, handle_unknown), system.truth.batch


def encode_target(
    y: Any, reader: Reader, handle_unknown: str = "error"
) -> tuple[Target, scipy.sparse.csr_array, Hierarchy]:
    """Encode one target; also return it as read, and the hierarchy with any adopted labels."""
    check_hierarchy(reader.hierarchy)
    target = reader.target(y)
    hierarchy, nodes = find_nodes(reader.hierarchy, target.names, "y", handle_unknown)
    if isinstance(reader.hierarchy, Hierarchy):
        check_truth(reader.hierarchy, target.rows, "y", handle_unknown)
    return target, tidied(to_matrix(target.rows, nodes, hierarchy.graph.size)), hierarchy


keep_former_names(__name__)
