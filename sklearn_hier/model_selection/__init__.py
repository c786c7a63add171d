"""Classifiers that decide for a hierarchical measure, and stratified splitting."""

from sklearn_hier.model_selection._conformal import HierarchicalConformalClassifier
from sklearn_hier.model_selection._decoder import HierarchicalDecoder
from sklearn_hier.model_selection._split import HierarchicalStratifiedKFold
from sklearn_hier.model_selection._threshold import HierarchicalThresholdClassifierCV

__all__ = [
    "HierarchicalConformalClassifier",
    "HierarchicalDecoder",
    "HierarchicalStratifiedKFold",
    "HierarchicalThresholdClassifierCV",
]
