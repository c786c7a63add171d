"""Displays in scikit-learn's manner. They need the ``plot`` extra."""

from sklearn_hier.plot._breakdown import BreakdownDisplay
from sklearn_hier.plot._comparison import ComparisonDisplay
from sklearn_hier.plot._confusion import HierarchicalConfusionDisplay
from sklearn_hier.plot._depth import DepthScoresDisplay
from sklearn_hier.plot._icicle import IcicleDisplay
from sklearn_hier.plot._precision_recall import HierarchicalPrecisionRecallDisplay
from sklearn_hier.plot._referral import ReferralDisplay
from sklearn_hier.plot._specificity import AccuracySpecificityDisplay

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
