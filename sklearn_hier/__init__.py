"""Exact, fast evaluation of hierarchical classifiers for scikit-learn.

Public names load on first use, so that the command starts without scikit-learn or numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sklearn_hier._version import __version__ as __version__

if TYPE_CHECKING:
    from sklearn_hier.comparison import compare
    from sklearn_hier.exceptions import (
        FileFormatError,
        HierarchyError,
        LimitError,
        UnknownLabelError,
    )
    from sklearn_hier.hierarchy import Hierarchy
    from sklearn_hier.inspection import (
        error_analysis,
        explain_sample,
        hierarchical_classification_report,
    )
    from sklearn_hier.metrics.accretion import information_accretion
    from sklearn_hier.metrics.any_correct import any_correct_score
    from sklearn_hier.metrics.average_precision import hierarchical_average_precision_score
    from sklearn_hier.metrics.bioasq import bioasq_flat_scores
    from sklearn_hier.metrics.curves import (
        fmax_score,
        hierarchical_precision_recall_curve,
        smin_loss,
    )
    from sklearn_hier.metrics.distance import mistake_severity, tree_distance
    from sklearn_hier.metrics.flat import (
        flat_f1_score,
        flat_precision_recall_fscore,
        flat_precision_score,
        flat_recall_score,
    )
    from sklearn_hier.metrics.hemkit import hemkit_lca_f1_score, hemkit_scores
    from sklearn_hier.metrics.hierarchical import (
        hierarchical_counts,
        hierarchical_f1_score,
        hierarchical_fbeta_score,
        hierarchical_precision_recall_fscore,
        hierarchical_precision_score,
        hierarchical_recall_score,
    )
    from sklearn_hier.metrics.lca import (
        lca_counts,
        lca_f1_score,
        lca_fbeta_score,
        lca_precision_recall_fscore,
        lca_precision_score,
        lca_recall_score,
    )
    from sklearn_hier.metrics.ranking import label_gmap_score, label_map_score
    from sklearn_hier.metrics.retrieval import (
        geometric_mean_average_precision,
        mean_average_precision,
        mean_reciprocal_rank,
        precision_at_k,
        retrieval_per_query,
        retrieval_precision_recall_fscore,
    )
    from sklearn_hier.model_selection import (
        HierarchicalStratifiedKFold,
        HierarchicalThresholdClassifierCV,
    )
    from sklearn_hier.preprocessing import HierarchicalLabelBinarizer
    from sklearn_hier.scorers import get_scorer, get_scorer_names, get_scorers

_MODULES = {
    "comparison": ["compare"],
    "exceptions": ["FileFormatError", "HierarchyError", "LimitError", "UnknownLabelError"],
    "hierarchy": ["Hierarchy"],
    "inspection": ["error_analysis", "explain_sample", "hierarchical_classification_report"],
    "metrics.accretion": ["information_accretion"],
    "metrics.any_correct": ["any_correct_score"],
    "metrics.average_precision": ["hierarchical_average_precision_score"],
    "metrics.bioasq": ["bioasq_flat_scores"],
    "metrics.curves": ["fmax_score", "hierarchical_precision_recall_curve", "smin_loss"],
    "metrics.distance": ["mistake_severity", "tree_distance"],
    "metrics.flat": [
        "flat_f1_score",
        "flat_precision_recall_fscore",
        "flat_precision_score",
        "flat_recall_score",
    ],
    "metrics.hemkit": ["hemkit_lca_f1_score", "hemkit_scores"],
    "metrics.hierarchical": [
        "hierarchical_counts",
        "hierarchical_f1_score",
        "hierarchical_fbeta_score",
        "hierarchical_precision_recall_fscore",
        "hierarchical_precision_score",
        "hierarchical_recall_score",
    ],
    "metrics.lca": [
        "lca_counts",
        "lca_f1_score",
        "lca_fbeta_score",
        "lca_precision_recall_fscore",
        "lca_precision_score",
        "lca_recall_score",
    ],
    "metrics.ranking": ["label_gmap_score", "label_map_score"],
    "metrics.retrieval": [
        "geometric_mean_average_precision",
        "mean_average_precision",
        "mean_reciprocal_rank",
        "precision_at_k",
        "retrieval_per_query",
        "retrieval_precision_recall_fscore",
    ],
    "model_selection": ["HierarchicalStratifiedKFold", "HierarchicalThresholdClassifierCV"],
    "preprocessing": ["HierarchicalLabelBinarizer"],
    "scorers": ["get_scorer", "get_scorer_names", "get_scorers"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("exceptions", "io", "plot"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
