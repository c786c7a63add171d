"""Every accepted form of ``y`` becomes a sparse matrix over node numbers, here and nowhere else."""

from sklearn_hier._targets._encode import (
    Encoded,
    check_hierarchy,
    check_weights,
    encode,
    encode_flat,
    encode_target,
    find_nodes,
    resolve,
    to_matrix,
)
from sklearn_hier._targets._forms import Target, class_names, label_rows
from sklearn_hier._targets._naming import read_pair, read_target, wants_paths

__all__ = [
    "Encoded",
    "Target",
    "check_hierarchy",
    "check_weights",
    "class_names",
    "encode",
    "encode_flat",
    "encode_target",
    "find_nodes",
    "label_rows",
    "read_pair",
    "read_target",
    "resolve",
    "to_matrix",
    "wants_paths",
]
