"""The declared measures with their public functions, and their figures for each sample."""

import numpy as np

import sklearn_hier as sh
from sklearn_hier import hemkit_scores
from sklearn_hier._targets import Reader, encode_pair
from sklearn_hier.evaluation import declared
from sklearn_hier.metrics.lca import lca_node_sets

MEASURES = dict(declared())
_PUBLIC = [getattr(sh, name) for name in sh.__all__]
FUNCTIONS = {
    name: next(x for x in _PUBLIC if getattr(x, "declaration", None) is measure)
    for name, measure in MEASURES.items()
}
OF_SCORES = [name for name, measure in MEASURES.items() if measure.takes.output == "y_score"]
CALIBRATION = ["neg_brier", "neg_log_loss", "neg_ece"]
SINGLE_LABEL = ["neg_tree_distance", "neg_mistake_severity", "neg_distance_at_k", *CALIBRATION]


# Those that take any scores of any label sets, and need no parameter.
OF_ANY_SCORES = [
    x for x in OF_SCORES if x not in (*SINGLE_LABEL, "neg_violation_rate") and "_at_k" not in x
]


def required_by(name, label):
    """Values for the parameters that have no default."""
    return taken_by(name, {"k": 1, "train_counts": {label: 3}, "n_train": 9})


def taken_by(name, params):
    taken = {*MEASURES[name].parameters, "sample_weight"}
    if name == "neg_ece":
        taken.add("y_pred")
    return {key: value for key, value in params.items() if key in taken}


def signed_score(name, y_true, output, **params):
    """The function's value under those parameters that it takes, signed as its scorer is."""
    value = FUNCTIONS[name](y_true, output, **taken_by(name, params))
    return -value if name.startswith("neg_") else value


def rows(counts):
    return list(zip(*(column.tolist() for column in counts)))


def by_program(true, pred, hierarchy):
    data, _ = encode_pair(true, pred, Reader(hierarchy), "error")
    sets = [lca_node_sets(data, row, row) for row in range(len(true))]
    return [(len(t & p), len(t), len(p)) for t, p in sets]


def per_sample(*sides, **options):
    values = hemkit_scores(*sides, per_sample=True, **options)
    return np.column_stack([values[name] for name in ("hP", "hR", "LCA-P", "LCA-R")])
