"""Where a hierarchical classifier goes wrong."""

from sklearn_hier.inspection._analysis import ErrorAnalysis, error_analysis
from sklearn_hier.inspection._explain import Explanation, explain_sample
from sklearn_hier.inspection._report import HierarchicalReport, hierarchical_classification_report
from sklearn_hier.inspection._stages import StageAnalysis, stage_analysis
from sklearn_hier.inspection.levels import LevelScores, scores_by_level

__all__ = [
    "ErrorAnalysis",
    "Explanation",
    "HierarchicalReport",
    "LevelScores",
    "StageAnalysis",
    "error_analysis",
    "explain_sample",
    "hierarchical_classification_report",
    "scores_by_level",
    "stage_analysis",
]
