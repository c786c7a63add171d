"""Threshold tuning and stratified splitting for hierarchical targets."""

from sklearn_hier.model_selection._split import HierarchicalStratifiedKFold
from sklearn_hier.model_selection._threshold import HierarchicalThresholdClassifierCV

__all__ = ["HierarchicalStratifiedKFold", "HierarchicalThresholdClassifierCV"]
