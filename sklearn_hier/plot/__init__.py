"""Displays in scikit-learn's manner. They need the ``plot`` extra."""

from sklearn_hier.plot._classes import (
    DepthScoresDisplay,
    HierarchicalConfusionDisplay,
    IcicleDisplay,
)
from sklearn_hier.plot._curves import (
    AccuracySpecificityDisplay,
    HierarchicalPrecisionRecallDisplay,
    ReferralDisplay,
)
from sklearn_hier.plot._intervals import BreakdownDisplay, ComparisonDisplay

__all__ = [
    "AccuracySpecificityDisplay",
    "BreakdownDisplay",
    "ComparisonDisplay",
    "DepthScoresDisplay",
    "HierarchicalConfusionDisplay",
    "HierarchicalPrecisionRecallDisplay",
    "IcicleDisplay",
    "ReferralDisplay",
]
